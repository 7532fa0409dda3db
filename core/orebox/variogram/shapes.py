"""The shapes of a variogram's structures. A new one is a function, marked `@shape`.

Each takes lanes of squared distances, in units of the practical range, and returns the correlation
and its slope with respect to the squared distance.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import register_jitable

from orebox.base.compiled.lanes import (
    Lanes,
    exp_of,
    lane_helper,
    minimum,
    multiply_add,
    sqrt,
)

Shape = Callable[[Lanes], tuple[Lanes, Lanes]]
# Products of numbers far below exp(-30) would be subnormal, which processors are slow over.
STEEPEST = 30.0

_inlined: Any = register_jitable(forceinline=True, error_model="numpy", _nrt=False)
_shapes: list[Shape] = []


def shape(function: Shape) -> Shape:
    _shapes.append(_inlined(function))
    return function


@shape
def spherical(squared: Lanes) -> tuple[Lanes, Lanes]:
    squared = minimum(squared, 1.0)
    distance = sqrt(squared)
    rise = multiply_add(squared, 0.5, -1.5)
    return multiply_add(distance, rise, 1.0), multiply_add(squared, 0.75, -0.75) / distance


@shape
def exponential(squared: Lanes) -> tuple[Lanes, Lanes]:
    distance = sqrt(squared)
    decay = exp_of(-3.0, minimum(distance, STEEPEST / 3))
    return decay, -1.5 * decay / distance


@shape
def gaussian(squared: Lanes) -> tuple[Lanes, Lanes]:
    decay = exp_of(-3.0, minimum(squared, STEEPEST / 3))
    return decay, -3.0 * decay


MATERN_RATE = 4.75


@shape
def matern(squared: Lanes) -> tuple[Lanes, Lanes]:
    """Of order 3/2: smooth at the origin, but less so than the Gaussian."""
    scaled = minimum(MATERN_RATE * sqrt(squared), STEEPEST)
    decay = exp_of(-1.0, scaled)
    return (1.0 + scaled) * decay, -0.5 * MATERN_RATE**2 * decay


def _by_number(shapes: list[Shape]) -> Any:
    if not shapes:
        return _inlined(lambda _, squared: (squared * np.nan, squared * np.nan))
    first, others = shapes[0], _by_number(shapes[1:])
    return _inlined(lambda n, squared: first(squared) if n == 0 else others(n - 1, squared))


SHAPES = tuple(function.__name__ for function in _shapes)
_numbered = _by_number(_shapes)


@lane_helper
def correlation(number: int, squared: Lanes) -> tuple[Lanes, Lanes]:
    """The shape `SHAPES[number]`. A slope that is not used costs nothing."""
    return _numbered(number, squared)
