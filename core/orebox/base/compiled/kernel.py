"""How numba is used everywhere: serial, cached, and free of the interpreter lock."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, types
from numba.core.runtime import rtsys
from numba.extending import is_jitted

from orebox.base.home import home

IN_CHECKOUT = Path(__file__).parents[3].name == "core"
# Any kernel may be built on these, without calling a kernel in their file.
INTRINSICS = str(Path(__file__).with_name("lanes.py"))


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    if is_jitted(compiled):
        vars(compiled)["_cache"] = _CalleeAwareCache(function)
        vars(compiled)["get_call_template"] = partial(_by_plain_types, compiled.get_call_template)
    return compiled


def vector_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be reordered to vectorise. NaN and infinity keep their meaning.

    It is inlined, because each caller's copy is reordered differently, and which copy a call
    reached would otherwise depend on what had been loaded before.
    """
    return kernel(function, forceinline=True, fastmath={"reassoc", "contract", "arcp", "nsz"})


def _by_plain_types(resolve: Callable[..., Any], arguments: Any, named: dict[str, Any]) -> Any:
    """numba would compile a kernel again for each constant that another kernel passes to it."""
    return resolve(tuple(map(types.unliteral, arguments)), named)


class _InHome(caching.UserWideCacheLocator):
    """Writing beside installed code breaks the seal of a macOS app, and can hang on Windows."""

    def get_cache_path(self) -> str:
        return str(home() / "compiled" / self.get_suitable_cache_subpath(vars(self)["_py_file"]))


class _Places(caching.CompileResultCacheImpl):
    """The first that can be written to is used."""

    _locator_classes: Any = (
        caching.UserProvidedCacheLocator,
        *([] if IN_CHECKOUT else [_InHome]),
        *caching.CacheImpl._locator_classes,
    )


class _FileForEach(caching.IndexDataCacheFile):
    """A file for each signature and processor, which says what code it was compiled from.

    numba's numbered files and their index get mixed up if two processes compile at once.
    """

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), (key[2:], data))

    def load(self, key: Any) -> Any:
        try:
            code, data = self._load_data(self._name(key))
        except OSError, ImportError, AttributeError:
            # After an update, a file may name a type that has moved.
            return None
        return data if code == key[2:] else None

    def _name(self, key: Any) -> str:
        digest = hashlib.sha256(repr((key[:2], numba.__version__)).encode())
        return str(self._data_name(int(digest.hexdigest()[:10], 16)))


class _CalleeAwareCache(caching.FunctionCache):
    """numba watches only a kernel's own file, though it compiles in what the kernel calls."""

    _impl_class = _Places

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        _as_imported(inspect.getfile(function))
        place = self.cache_path, vars(self)["_impl"].filename_base
        vars(self)["_cache_file"] = _FileForEach(*place, None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first load all of its compiler, which takes half a second. Running a kernel
        # needs only the allocator.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        function: Any = vars(self)["_py_func"]
        return *super()._index_key(signature, codegen), _fingerprint(function)


@cache
def _as_imported(file: str) -> bytes:
    """A hash taken at import, since the file may have changed by the time that it is compiled."""
    return hashlib.sha256(Path(file).read_bytes()).digest()


@cache
def _fingerprint(function: Any) -> str:
    """A hash of the files of every kernel that this one reaches, and of the numbers they use."""
    digest, reached = hashlib.sha256(_as_imported(INTRINSICS)), [function]
    for caller in reached:
        digest.update(_as_imported(inspect.getfile(caller)))
        for used in map(caller.__globals__.get, caller.__code__.co_names):
            if is_jitted(used) and used.py_func not in reached:
                reached.append(used.py_func)
            elif isinstance(used, int | float):
                digest.update(repr(used).encode())
    return digest.hexdigest()
