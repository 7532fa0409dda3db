"""Round numbers for derived settings, axes, legends and handles."""

import math
from decimal import Decimal

import numpy as np

from orebox.base.record import Array


def significant(value: float, digits: int = 2) -> float:
    return float(f"{value:.{digits}g}")


def to_figures(value: float, digits: int) -> Decimal | float:
    """Rounded, and written with just so many figures: 1.20 to three, and 1.2 to two."""
    return Decimal(f"{Decimal(f'{value:.{digits - 1}e}'):f}") if math.isfinite(value) else value


def round_step(most: float) -> float:
    """The largest 1, 2 or 5 times a power of ten that is no more than `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return significant(max(n for n in (1, 2, 5) if n * power <= most * (1 + 1e-9)) * power)


def round_values(low: float, high: float, most: float) -> Array:
    """Evenly spaced round numbers from `low` to `high`, about `most` of them or fewer."""
    if not high > low:
        return np.array([low])
    step = round_step(2.4 * (high - low) / max(most, 1))
    return np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step + 0.0
