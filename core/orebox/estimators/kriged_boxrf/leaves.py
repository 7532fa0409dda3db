"""The kriging inside a box: one solve in dual form, then a dot product for each target."""

import numpy as np

from orebox.base.compiled.lanes import WIDTH, lane_kernel, lane_zeros
from orebox.base.compiled.panels import System, factorise_panel, panel_count, solve_about_mean
from orebox.base.record import Array
from orebox.estimators.kriged_boxrf.structures import (
    RUN,
    Single,
    Structures,
    empty_squares,
    fill_covariances,
)

LEAST_NUGGET = 2e-4


def solve_leaves(
    places: Array, values: Array, offsets: Array, members: Array, model: Structures
) -> tuple[Array, Array]:
    """Ordinary kriging in dual form: each member's weight, and each box's own mean.

    `places` has every sample `along_axes`.
    """
    weights, means = np.empty(len(members), Single), np.empty(len(offsets) - 1)
    system = System.empty(int(np.diff(offsets).max(initial=0)), 1, Single)
    near = np.zeros((len(system.duals), *places.shape[1:]), Single)
    scratch = near, lane_zeros(*places.shape[1:], dtype=Single), empty_squares()
    _solve(places, values, offsets, members, model, system, scratch, weights, means)
    return weights, means


@lane_kernel
def _solve(
    places: Array,
    values: Array,
    offsets: Array,
    members: Array,
    model: Structures,
    system: System,
    scratch: tuple[Array, ...],
    weights: Array,
    means: Array,
) -> None:
    near, at, squares = scratch
    for box in range(len(means)):
        own = members[offsets[box] : offsets[box + 1]]
        size, level = len(own), 0.0
        for row in own:
            level += values[row]
        level /= size
        for rank, row in enumerate(own):
            system.sides[1, rank] = values[row] - level
            for turn in range(len(at)):
                source, copy = places[row, turn], near[rank, turn]
                for part in range(model.width):
                    copy[part] = source[part]
        for panel in range(panel_count(system, size)):
            rows, top, end = system.matrix[panel], WIDTH * panel, min(WIDTH * (panel + 1), size)
            for turn in range(len(at)):
                for lane in range(WIDTH):
                    source = near[top + lane, turn]
                    for part in range(model.width):
                        at[turn, part, lane] = source[part]
            for first in range(0, end, RUN):
                fill_covariances(model, near, first, at, squares, rows[first:])
            for rank in range(top, end):
                rows[rank, rank - top] = 1 + max(LEAST_NUGGET - model.nugget, 0)
            factorise_panel(system, panel, size, LEAST_NUGGET / 4)
        means[box] = level + solve_about_mean(system, size, 1, np.inf)
        for rank in range(size):
            weights[offsets[box] + rank] = system.duals[rank]
