"""How numba is used everywhere: serial, cached, and free of the interpreter lock."""

from typing import Any

from numba import njit

kernel: Any = njit(nogil=True, cache=True, error_model="numpy")

# Sums may be reordered so that they vectorise. NaN and infinity keep their meaning.
vector_kernel: Any = njit(
    nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"}
)
