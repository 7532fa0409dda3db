"""One large kriging system, factorised in panels of sixteen rows, a row to each lane.

Sixteen systems of hundreds of unknowns, as `cholesky` would take them, do not fit in the cache.
As there, a vector v written as a further row comes out of the factorisation as L⁻¹v.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.compiled.lanes import (
    WIDTH,
    Lanes,
    lane_helper,
    lane_zeros,
    load,
    multiply_add,
    store,
    sum_of,
    zeros_like,
)
from orebox.base.record import Array


class System(NamedTuple):
    """Entry (i, j) is at `matrix[i // WIDTH, j, i % WIDTH]`.

    The rows of `sides` go under the covariances: first ones, then each set of values.
    `scales` has the reciprocals of the factor's diagonal.
    """

    matrix: Array
    sides: Array
    scales: Array
    duals: Array

    @classmethod
    def empty(cls, most: int, value_sets: int, dtype: type) -> System:
        panels = (most + value_sets) // WIDTH + 1
        sides: Array = np.ones((1 + value_sets, most), dtype)
        scales, duals = (lane_zeros(panels, dtype=dtype).ravel() for _ in range(2))
        return cls(lane_zeros(panels, panels * WIDTH + 1, dtype=dtype), sides, scales, duals)


@lane_helper
def panel_count(system: System, size: int) -> int:
    return (size + len(system.sides) - 1) // WIDTH + 1


@lane_helper
def factorise_panel(system: System, panel: int, size: int, redundant: float) -> None:
    """Its rows of the lower factor, in place, once the panels above it are done.

    An unknown is left out if the earlier ones leave no more than `redundant` of it unexplained.
    """
    matrix, sides = system.matrix, system.sides
    for row in range(max(size, WIDTH * panel), min(size + len(sides), WIDTH * (panel + 1))):
        for column in range(size):
            matrix[panel, column, row % WIDTH] = sides[row - size, column]
    rows = matrix[panel]
    for first in range(0, min(WIDTH * (panel + 1), size), 4):
        pivots, lane = matrix[first // WIDTH], first % WIDTH
        a = b = c = d = zeros_like(matrix)
        for earlier in range(np.uint64(first)):
            own, factors = load(rows, earlier), pivots[earlier, np.uint64(lane) :]
            a, b = multiply_add(factors[0], own, a), multiply_add(factors[1], own, b)
            c, d = multiply_add(factors[2], own, c), multiply_add(factors[3], own, d)
        a = _finished(system, panel, first, size, redundant, a)
        b = multiply_add(pivots[first, lane + 1], a, b)
        b = _finished(system, panel, first + 1, size, redundant, b)
        c = multiply_add(
            pivots[first + 1, lane + 2], b, multiply_add(pivots[first, lane + 2], a, c)
        )
        c = _finished(system, panel, first + 2, size, redundant, c)
        d = multiply_add(
            pivots[first + 1, lane + 3], b, multiply_add(pivots[first, lane + 3], a, d)
        )
        d = multiply_add(pivots[first + 2, lane + 3], c, d)
        _finished(system, panel, first + 3, size, redundant, d)


@lane_helper
def _finished(
    system: System, panel: int, column: int, size: int, redundant: float, explained: Lanes
) -> Lanes:
    rows, scales = system.matrix[panel], system.scales
    rest = load(rows, column) - explained
    if column // WIDTH == panel:
        store(rows, column, rest)
        variance = rows[column, column % WIDTH]
        scales[column] = 1 / np.sqrt(variance) if column < size and variance > redundant else 0
    store(rows, column, rest * scales[column])
    return load(rows, column)


@lane_helper
def solve_about_mean(system: System, size: int, side: int, mean_variance: float) -> float:
    """Fill `duals` for one of the sides, and give its mean, which has this prior variance."""
    matrix, _, scales, duals = system
    ones = matrix[size // WIDTH, :, size % WIDTH]
    values = matrix[(size + side) // WIDTH, :, (size + side) % WIDTH]
    crossed, squared = 0.0, 1 / mean_variance
    for column in range(size):
        crossed += ones[column] * values[column]
        squared += ones[column] * ones[column]
    mean, last = crossed / squared, (size - 1) // WIDTH
    for panel in range(last + 1):
        store(duals, panel, 0.0)
    for column in range(size - 1, -1, -1):
        later = zeros_like(matrix)
        for panel in range(last, column // WIDTH - 1, -1):
            later = multiply_add(load(matrix[panel], column), load(duals, panel), later)
        duals[column] = (values[column] - mean * ones[column] - sum_of(later)) * scales[column]
    return mean
