"""The covariances of a run of four samples with sixteen places, in single precision.

Structures mostly share their axes, so the offsets along those are squared once for them all.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import (
    Lanes,
    any_of,
    lane_helper,
    lane_zeros,
    load,
    load_position,
    minimum,
    multiply_add,
    store,
)
from orebox.base.record import Array
from orebox.geometry.angles import axes
from orebox.variogram.model import Variogram
from orebox.variogram.shapes import SHAPES, correlation

RUN = 4
# In shortest ranges. Within this of the origin, single precision alone places a sample well enough.
CLOSE_TO_ORIGIN = 1000
# Of the longest range. A spherical structure shorter than this is zero for most pairs in a box.
SHORT = 1 / 3
Single = np.float32


class Structures(NamedTuple):
    """Structure s has the axes `turns[turn_of[s]]`, and `rates[s]` is one over its squared ranges.

    The sills and the nugget sum to 1. The first `long` are not short. A position along the axes
    has `width` numbers.
    """

    nugget: float
    shapes: Array
    sills: Array
    rates: Array
    long: int
    width: int
    turn_of: Array
    turns: Array
    origin: Array

    @classmethod
    def of(cls, variogram: Variogram, xyz: Array) -> Structures:
        """For samples at `xyz`."""
        model, parts = variogram.covariance(), variogram.parts
        reaches = np.array([max(part.ranges) for part in parts])
        spherical = model.shapes == SHAPES.index("spherical")
        short = spherical & (reaches < SHORT * reaches.max(initial=0))
        order = np.argsort(short, kind="stable")
        parts = tuple(parts[number] for number in order)
        shortest = min((min(part.ranges) for part in parts), default=np.inf)
        far = np.abs(xyz - xyz[0]).max() > CLOSE_TO_ORIGIN * shortest
        angles = list(dict.fromkeys(part.angles for part in parts))
        return cls(
            model.nugget,
            model.shapes[order],
            model.sills[order].astype(Single),
            np.array([np.power(part.ranges, -2.0) for part in parts], Single).reshape(-1, 3),
            int(np.sum(~short)),
            6 if far else 3,
            np.array([angles.index(part.angles) for part in parts], np.int64),
            np.array([axes(*own) for own in angles], float).reshape(-1, 3, 3),
            xyz[0].copy(),
        )


@kernel
def along_axes(model: Structures, xyz: Array) -> Array:
    """As (position, turn, width), in single precision.

    A width of 6 adds what the rounding lost, which keeps differences precise far from the origin.
    """
    places, origin = np.empty((len(xyz), len(model.turns), model.width), Single), model.origin
    for row in range(len(xyz)):
        x, y, z = xyz[row, 0] - origin[0], xyz[row, 1] - origin[1], xyz[row, 2] - origin[2]
        for turn in range(len(model.turns)):
            for axis in range(3):
                unit = model.turns[turn, axis]
                places[row, turn, axis] = exact = unit[0] * x + unit[1] * y + unit[2] * z
                if model.width > 3:
                    places[row, turn, axis + 3] = exact - places[row, turn, axis]
    return places


def empty_squares() -> Array:
    return lane_zeros(RUN, 3, dtype=Single)


@lane_helper
def fill_covariances(
    model: Structures, places: Array, first: int, at: Array, squares: Array, shared: Array
) -> None:
    """Of the run that starts at row `first` of `places` with the lanes `at`, all `along_axes`."""
    for sample in range(RUN):
        store(shared, sample, 0.0)
    turn = -1
    for part in range(len(model.sills)):
        if model.turn_of[part] != turn:
            turn = model.turn_of[part]
            for sample in range(RUN):
                place = places[np.uint64(first + sample), np.uint64(turn)]
                square_offsets(place, at[np.uint64(turn)], squares[sample])
        shape, sill, rates = model.shapes[part], model.sills[part], model.rates[part]
        a, b = in_ranges(squares[0], rates), in_ranges(squares[1], rates)
        c, d = in_ranges(squares[2], rates), in_ranges(squares[3], rates)
        if part < model.long or any_of(minimum(minimum(a, b), minimum(c, d)) < 1.0):
            store(shared, 0, multiply_add(sill, correlation(shape, a)[0], load(shared, 0)))
            store(shared, 1, multiply_add(sill, correlation(shape, b)[0], load(shared, 1)))
            store(shared, 2, multiply_add(sill, correlation(shape, c)[0], load(shared, 2)))
            store(shared, 3, multiply_add(sill, correlation(shape, d)[0], load(shared, 3)))


@lane_helper
def square_offsets(place: Array, at: Array, squares: Array) -> None:
    for axis in range(3):
        offset = load(at, axis) - place[axis]
        if len(place) > 3:
            offset += load(at, axis + 3) - place[axis + 3]
        store(squares, axis, offset * offset)


@lane_helper
def in_ranges(squares: Array, rates: Array) -> Lanes:
    """The squared distance."""
    x, y, z = load_position(squares)
    return multiply_add(x, rates[0], multiply_add(y, rates[1], z * rates[2]))
