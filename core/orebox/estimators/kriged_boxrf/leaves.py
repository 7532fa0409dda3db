"""The kriging inside a box: one solve in dual form, then a dot product for each target."""

import numpy as np

from orebox.base.compiled.lanes import WIDTH, lane_kernel, lane_zeros
from orebox.base.compiled.panels import back_substitute, empty_system, factorise_panel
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
    matrix = empty_system(int(np.diff(offsets).max(initial=0)) + 2, Single)
    near = np.zeros((len(matrix) * WIDTH, *places.shape[1:]), Single)
    scales, duals = (lane_zeros(len(matrix) + 1, dtype=Single).ravel() for _ in range(2))
    room = near, lane_zeros(*places.shape[1:], dtype=Single), empty_squares(), matrix, scales, duals
    _solve(places, values, offsets, members, model, room, weights, means)
    return weights, means


@lane_kernel
def _solve(
    places: Array,
    values: Array,
    offsets: Array,
    members: Array,
    model: Structures,
    room: tuple[Array, ...],
    weights: Array,
    means: Array,
) -> None:
    """Under the covariances come a row of ones, and a row of the grades less their mean."""
    near, at, squares, matrix, scales, duals = room
    for box in range(len(means)):
        own = members[offsets[box] : offsets[box + 1]]
        size, level = len(own), 0.0
        for rank, row in enumerate(own):
            level += (values[row] - level) / (rank + 1)
            for turn, part in np.ndindex(at.shape[:2]):
                near[rank, turn, part] = places[row, turn, part]
        ones = matrix[size // WIDTH, :size, size % WIDTH]
        grades = matrix[(size + 1) // WIDTH, :size, (size + 1) % WIDTH]
        for panel in range((size + 1) // WIDTH + 1):
            rows, top, end = matrix[panel], WIDTH * panel, min(WIDTH * (panel + 1), size)
            for turn, part, lane in np.ndindex(at.shape):
                at[turn, part, lane] = near[top + lane, turn, part]
            for first in range(0, end, RUN):
                fill_covariances(model, near, first, at, squares, rows[first:])
            for rank in range(top, end):
                rows[rank, rank - top] = 1 + max(LEAST_NUGGET - model.nugget, 0)
            if panel == size // WIDTH:
                ones[:] = 1
            if panel == (size + 1) // WIDTH:
                for rank in range(size):
                    grades[rank] = values[own[rank]] - level
            factorise_panel(matrix, panel, size, LEAST_NUGGET / 4, scales)
        crossed = squared = 0.0
        for rank in range(size):
            crossed += ones[rank] * grades[rank]
            squared += ones[rank] * ones[rank]
        means[box] = level + crossed / squared
        for rank in range(size):
            grades[rank] -= crossed / squared * ones[rank]
        back_substitute(matrix, size, scales, grades, duals)
        for rank in range(size):
            weights[offsets[box] + rank] = duals[rank]
