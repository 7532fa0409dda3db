"""One large symmetric system, factorised in panels of sixteen rows, a row to each lane.

Sixteen systems of hundreds of unknowns, as `cholesky` would take them, do not fit in the cache.
Entry (i, j) is at `matrix[i // WIDTH, j, i % WIDTH]`. As there, a vector written as a further row
comes out of the factorisation as L⁻¹v.
"""

import numpy as np

from orebox.base.compiled.lanes import (
    WIDTH,
    lane_helper,
    lane_zeros,
    load,
    multiply_add,
    store,
    zeros_like,
)
from orebox.base.record import Array


def empty_system(rows: int, dtype: type) -> Array:
    panels = -(-rows // WIDTH)
    return lane_zeros(panels, panels * WIDTH + 1, dtype=dtype)


@lane_helper
def factorise_panel(matrix: Array, panel: int, size: int, redundant: float, scales: Array) -> None:
    """Its rows of the lower factor, in place, once the panels above it are done.

    `scales` gets the reciprocals of the diagonal, or zero for an unknown of which the earlier ones
    leave no more than `redundant` unexplained.
    """
    rows = matrix[panel]
    for first in range(0, min(WIDTH * (panel + 1), size), 4):
        pivots, lane = matrix[first // WIDTH], np.uint64(first % WIDTH)
        a = b = c = d = zeros_like(matrix)
        for earlier in range(np.uint64(first)):
            own, factors = load(rows, earlier), pivots[earlier, lane:]
            a, b = multiply_add(factors[0], own, a), multiply_add(factors[1], own, b)
            c, d = multiply_add(factors[2], own, c), multiply_add(factors[3], own, d)
        for step, explained in enumerate((a, b, c, d)):
            store(rows, first + step, load(rows, first + step) - explained)
        for column in range(first, min(first + 4, size)):
            rest = load(rows, column)
            for earlier in range(first, column):
                rest = rest - pivots[earlier, column % WIDTH] * load(rows, earlier)
            if column // WIDTH == panel:
                store(rows, column, rest)
                variance = rows[column, column % WIDTH]
                scales[column] = 1 / np.sqrt(variance) if variance > redundant else 0
            store(rows, column, rest * scales[column])


@lane_helper
def back_substitute(matrix: Array, size: int, scales: Array, vector: Array, solved: Array) -> None:
    """`solved` needs a panel to spare."""
    spare = (size + WIDTH - 1) // WIDTH
    for panel in range(spare):
        store(solved, panel, 0.0)
    for column in range(size - 1, -1, -1):
        later = zeros_like(matrix)
        for panel in range(spare - 1, column // WIDTH - 1, -1):
            later = multiply_add(load(matrix[panel], column), load(solved, panel), later)
        store(solved, spare, later)
        rest = vector[column]
        for lane in range(WIDTH):
            rest -= solved[spare * WIDTH + lane]
        solved[column] = rest * scales[column]
