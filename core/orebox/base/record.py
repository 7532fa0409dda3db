"""Results are records: plain frozen data, which a project file holds as JSON and arrays."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from threading import Lock
from typing import Any, ClassVar, cast, dataclass_transform
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from orebox.base.errors import InputError

Array = NDArray[Any]


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Record:
    """Subclasses become frozen dataclasses, and are stored under their class name.

    A field holds a number, text, `None`, an array, a DataFrame, settings, a record, or a tuple or
    text-keyed dict of these. Anything else, such as a search tree, is a `cached_property`.
    A record that feeds a kernel checks its shapes and indices in `__post_init__`, because it may
    have come from a damaged file.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, eq=False, repr=False, init="__init__" not in vars(cls))


def shared_property[Owner, Value](work: Callable[[Owner], Value]) -> cached_property[Value]:
    """A `cached_property` that is worked out only once, however many threads ask together."""
    locks: WeakKeyDictionary[Owner, Lock] = WeakKeyDictionary()

    @wraps(work)
    def once(owner: Owner) -> Value:
        with locks.setdefault(owner, Lock()):
            if work.__name__ not in vars(owner):
                vars(owner)[work.__name__] = work(owner)
            return cast(Value, vars(owner)[work.__name__])

    return cached_property(once)


def concatenated(parts: Iterable[Sequence[Array]]) -> list[Array]:
    """The first arrays of one or more parts end to end, then their second, and so on.

    Each later part is let go as it comes, so there are never two copies of everything.
    """
    parts = iter(parts)
    first = next(parts)
    buffers = [bytearray(array.tobytes()) for array in first]
    for part in parts:
        for buffer, like, array in zip(buffers, first, part, strict=True):
            buffer += array.astype(like.dtype, casting="equiv", copy=False).tobytes()
    return [
        np.frombuffer(buffer, like.dtype).reshape(-1, *like.shape[1:])
        for buffer, like in zip(buffers, first, strict=True)
    ]


def check_shape(array: Array, *shape: int | None) -> None:
    """Insist on a shape, in which `None` stands for any size."""
    sizes = zip(shape, np.shape(array), strict=False)
    if np.ndim(array) != len(shape) or any(want not in (None, got) for want, got in sizes):
        raise InputError(f"An array has shape {np.shape(array)} where {shape} is needed.")


def check_indices(indices: Array, count: int) -> None:
    """Insist that every index points into an array of `count` items."""
    if indices.dtype.kind not in "iu" or (
        indices.size and (indices.min() < 0 or indices.max() >= count)
    ):
        raise InputError(f"An index points outside its {count} items.")


def check_offsets(offsets: Array, groups: int, count: int) -> None:
    """Insist that `offsets` cuts `count` items into `groups` consecutive slices."""
    check_shape(offsets, groups + 1)
    check_indices(offsets, count + 1)
    if (offsets[1:] < offsets[:-1]).any():
        raise InputError("An array of offsets is out of order.")
