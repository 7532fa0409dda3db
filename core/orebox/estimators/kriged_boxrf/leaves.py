"""The kriging inside a box: one solve in dual form, then a dot product for each target.

Sums are in single precision, about the box's own centre, with the sill scaled to 1.
"""

import numpy as np

from orebox.base.compiled.lanes import (
    WIDTH,
    lane_helper,
    lane_kernel,
    lane_zeros,
    load,
    load_position,
    multiply_add,
    squared_length,
    store,
    turned,
)
from orebox.base.compiled.panels import back_substitute, empty_system, factorise_panel
from orebox.base.record import Array
from orebox.variogram.covariance import Covariance
from orebox.variogram.shapes import correlation

LEAST_NUGGET = 2e-4
Single = np.float32


def solve_leaves(
    xyz: Array, values: Array, centres: Array, offsets: Array, members: Array, model: Covariance
) -> tuple[Array, Array]:
    """Ordinary kriging in dual form: each member's weight, and each box's own mean."""
    weights, means = np.empty(len(members), Single), np.empty(len(centres))
    matrix = empty_system(int(np.diff(offsets).max(initial=0)) + 2, Single)
    reduced = lane_zeros(len(model.sills), len(matrix), 3, dtype=Single)
    scratch = reduced, matrix, *(lane_zeros(len(matrix) + 1, dtype=Single).ravel() for _ in "ab")
    _solve(xyz, values, centres, offsets, members, model, *scratch, weights, means)
    return weights, means


@lane_kernel
def _solve(
    xyz: Array,
    values: Array,
    centres: Array,
    offsets: Array,
    members: Array,
    model: Covariance,
    reduced: Array,
    matrix: Array,
    scales: Array,
    duals: Array,
    weights: Array,
    means: Array,
) -> None:
    """Under the covariances come a row of ones, and a row of the grades less their mean."""
    for box in range(len(centres)):
        own, centre = members[offsets[box] : offsets[box + 1]], centres[box]
        size, level = len(own), 0.0
        for rank, row in enumerate(own):
            level += (values[row] - level) / (rank + 1)
            offset = xyz[row, 0] - centre[0], xyz[row, 1] - centre[1], xyz[row, 2] - centre[2]
            for part in range(len(model.sills)):
                place = turned(model.frames[part], offset)
                for axis in range(3):
                    reduced[part, rank // WIDTH, axis, rank % WIDTH] = place[axis]
        ones = matrix[size // WIDTH, :size, size % WIDTH]
        grades = matrix[(size + 1) // WIDTH, :size, (size + 1) % WIDTH]
        for panel in range((size + 1) // WIDTH + 1):
            _fill(model, reduced, panel, size, matrix[panel])
            for rank in range(size * (panel == size // WIDTH)):
                ones[rank] = 1
            for rank in range(size * (panel == (size + 1) // WIDTH)):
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


@lane_helper
def _fill(model: Covariance, reduced: Array, panel: int, size: int, rows: Array) -> None:
    """The covariances of a panel's samples with those that come no later."""
    columns = min(WIDTH * (panel + 1), size)
    for column in range(columns):
        store(rows, column, 0.0)
    for part in range(len(model.sills)):
        shape, sill, own = model.shapes[part], model.sills[part], reduced[part]
        x, y, z = load_position(own[panel])
        for column in range(np.uint64(columns)):
            other = own[column // np.uint64(WIDTH), :, column % np.uint64(WIDTH)]
            squared = squared_length(x - other[0], y - other[1], z - other[2])
            store(
                rows, column, multiply_add(sill, correlation(shape, squared)[0], load(rows, column))
            )
    for column in range(WIDTH * panel, columns):
        rows[column, column % WIDTH] = 1 + max(LEAST_NUGGET - model.nugget, 0)
