"""A forest's samples in runs of four neighbours, and the covariances of a run with the targets.

Boxes mostly hold whole runs, so there is a quarter as much to look up as with single samples.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import (
    Lanes,
    any_of,
    lane_helper,
    load,
    load_position,
    minimum,
    multiply_add,
    store,
)
from orebox.base.record import Array
from orebox.geometry.angles import axes
from orebox.geometry.kdtree import order_in_groups
from orebox.variogram.model import Variogram
from orebox.variogram.shapes import SHAPES, correlation

RUN = 4
SPHERICAL = SHAPES.index("spherical")


class Runs(NamedTuple):
    """Box b has the runs `held[offsets[b]:offsets[b + 1]]`, each with a row of dual `weights`.

    Structures mostly share their axes. Structure s has those of `turns[turn_of[s]]`, and along
    them `rates[s]` is one over each squared range. `places` is the runs' samples `along_axes`.
    """

    offsets: Array
    held: Array
    weights: Array
    places: Array
    origin: Array
    turns: Array
    turn_of: Array
    rates: Array
    shapes: Array
    sills: Array

    @classmethod
    def of(
        cls, xyz: Array, variogram: Variogram, offsets: Array, members: Array, weights: Array
    ) -> Runs:
        order, parts = order_in_groups(xyz, RUN), variogram.parts
        angles = list(dict.fromkeys(part.angles for part in parts))
        turns, origin = np.reshape([axes(*own) for own in angles], (-1, 3, 3)), xyz[0].copy()
        filled = np.pad(order, (0, -len(order) % RUN), "edge")
        model = variogram.covariance(np.float32)
        return cls(
            *_in_runs(np.argsort(order), offsets, members, weights),
            _along_axes(xyz[filled], origin, turns),
            origin,
            turns,
            np.array([angles.index(part.angles) for part in parts], np.int64),
            np.reshape([np.power(part.ranges, -2.0) for part in parts], (-1, 3)).astype(np.float32),
            model.shapes,
            model.sills,
        )

    def along_axes(self, xyz: Array) -> Array:
        return _along_axes(xyz, self.origin, self.turns)


@kernel
def _along_axes(xyz: Array, origin: Array, turns: Array) -> Array:
    """As (position, turn, 6): each in single precision, then what that rounding lost.

    Differences are then precise however far they are from the origin.
    """
    places = np.empty((len(xyz), len(turns), 6), np.float32)
    for row in range(len(xyz)):
        x, y, z = xyz[row, 0] - origin[0], xyz[row, 1] - origin[1], xyz[row, 2] - origin[2]
        for turn in range(len(turns)):
            for axis in range(3):
                unit = turns[turn, axis]
                places[row, turn, axis] = exact = unit[0] * x + unit[1] * y + unit[2] * z
                places[row, turn, axis + 3] = exact - places[row, turn, axis]
    return places


def _in_runs(
    ranks: Array, offsets: Array, members: Array, weights: Array
) -> tuple[Array, Array, Array]:
    starts, none = np.zeros(len(offsets), np.int64), np.empty((0, RUN), np.float32)
    _list_runs(ranks, offsets, members, weights, starts, np.empty(0, np.uint32), none)
    held, rows = np.empty(starts[-1], np.uint32), np.zeros((starts[-1], RUN), np.float32)
    _list_runs(ranks, offsets, members, weights, starts, held, rows)
    return starts, held, rows


@kernel
def _list_runs(
    ranks: Array,
    offsets: Array,
    members: Array,
    weights: Array,
    starts: Array,
    held: Array,
    rows: Array,
) -> None:
    """Given no room in `held`, it only counts."""
    latest, count = np.full(len(ranks) // RUN + 1, -1), 0
    for box in range(len(offsets) - 1):
        for member in range(offsets[box], offsets[box + 1]):
            run, place = divmod(ranks[members[member]], RUN)
            if latest[run] < starts[box]:
                latest[run] = count
                count += 1
            if len(held):
                held[latest[run]] = run
                rows[latest[run], place] += weights[member]
        starts[box + 1] = count


@lane_helper
def fill_covariances(runs: Runs, run: int, at: Array, squares: Array, shared: Array) -> None:
    """Of a run's samples with a packet of targets. `squares` is room for their offsets."""
    for sample in range(RUN):
        store(shared, sample, 0.0)
    turn = -1
    for part in range(len(runs.sills)):
        if runs.turn_of[part] != turn:
            turn = runs.turn_of[part]
            for axis in range(3):
                rounded, rest = load(at[turn], axis), load(at[turn], axis + 3)
                for sample in range(RUN):
                    own = runs.places[np.uint64(RUN * run + sample), np.uint64(turn)]
                    offset = (rounded - own[axis]) + (rest - own[axis + 3])
                    store(squares, 3 * sample + axis, offset * offset)
        shape, sill, rates = runs.shapes[part], runs.sills[part], runs.rates[part]
        a, b = _in_ranges(squares[0], rates), _in_ranges(squares[1], rates)
        c, d = _in_ranges(squares[2], rates), _in_ranges(squares[3], rates)
        if shape != SPHERICAL or any_of(minimum(minimum(a, b), minimum(c, d)) < 1.0):
            store(shared, 0, multiply_add(sill, correlation(shape, a)[0], load(shared, 0)))
            store(shared, 1, multiply_add(sill, correlation(shape, b)[0], load(shared, 1)))
            store(shared, 2, multiply_add(sill, correlation(shape, c)[0], load(shared, 2)))
            store(shared, 3, multiply_add(sill, correlation(shape, d)[0], load(shared, 3)))


@lane_helper
def _in_ranges(squares: Array, rates: Array) -> Lanes:
    x, y, z = load_position(squares)
    return multiply_add(x, rates[0], multiply_add(y, rates[1], z * rates[2]))
