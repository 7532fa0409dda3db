"""One patch of a field: the kriging of its points, and its value at a place.

A patch's `terms` are rows of its points' three offsets from its middle, and of their dual weights
for two values. The rows are a whole number of lanes long.
"""

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import (
    WIDTH,
    Lanes,
    lane_helper,
    lane_kernel,
    load,
    multiply_add,
    sqrt,
    squared_length,
    store,
    sum_of,
    zeros_like,
)
from orebox.base.compiled.panels import System, factorise_panel, panel_count, solve_about_mean
from orebox.base.record import Array
from orebox.geology.kriging import JITTER, MEAN_VARIANCE, NUGGET, covariance

# A point is its offsets, its nugget and its two values.
FIRST_VALUE, COLUMNS = 4, 6
# In sides of a cell, from its middle.
LATTICE = np.indices((4, 4, 4)).reshape(3, -1).T / 3 - 0.5


@lane_kernel
def krige(
    points: Array, rows: Array, smoothness: float, system: System, terms: Array, means: Array
) -> None:
    """Fill the terms of the patches in `rows` from their `points`, and add to their means."""
    size = points.shape[1]
    for number, patch in enumerate(rows):
        own, found = points[number], terms[patch]
        for rank in range(size):
            for axis in range(3):
                found[axis, rank] = own[rank, axis]
            for column in range(2):
                system.sides[1 + column, rank] = own[rank, FIRST_VALUE + column]
        for panel in range(panel_count(system, size)):
            matrix, lanes = system.matrix[panel], min(panel, (size - 1) // WIDTH)
            for rank in range(min(WIDTH * (panel + 1), size)):
                at = found[0, rank], found[1, rank], found[2, rank]
                store(matrix, rank, _covariances(found, lanes, at, smoothness))
                if rank // WIDTH == panel:
                    matrix[rank, rank % WIDTH] = 1 + JITTER + own[rank, NUGGET]
            factorise_panel(system, panel, size, JITTER / 10)
        for column in range(2):
            means[patch, column] += solve_about_mean(system, size, 1 + column, MEAN_VARIANCE)
            for rank in range(size):
                found[3 + column, rank] = system.duals[rank]


@lane_helper
def patch_at(
    terms: Array, size: int, at: tuple[float, float, float], smoothness: float
) -> tuple[float, float]:
    """Both values, less the patch's means."""
    first = second = zeros_like(terms)
    for lanes in range((size + WIDTH - 1) // WIDTH):
        shared = _covariances(terms, lanes, at, smoothness)
        first = multiply_add(shared, load(terms[3], lanes), first)
        second = multiply_add(shared, load(terms[4], lanes), second)
    return sum_of(first), sum_of(second)


@lane_helper
def _covariances(
    terms: Array, lanes: int, at: tuple[float, float, float], smoothness: float
) -> Lanes:
    x, y, z = load(terms[0], lanes), load(terms[1], lanes), load(terms[2], lanes)
    return covariance(sqrt(squared_length(x - at[0], y - at[1], z - at[2])), smoothness)


@kernel
def level(
    terms: Array, rows: Array, sides: Array, least_change: Array, sizes: Array, means: Array
) -> None:
    """Make a constant of each patch that hardly varies in its cell, as a unit's does far from it.

    It is tried on a lattice, and at the place in the cell that is nearest to each of its points.
    """
    places = np.empty(3)
    for patch, side in zip(rows, sides):  # noqa: B905  (numba's zip has no `strict`)
        size, low, high = sizes[patch], np.full(2, np.inf), np.full(2, -np.inf)
        for probe in range(len(LATTICE) + size):
            for axis in range(3):
                if probe < len(LATTICE):
                    places[axis] = LATTICE[probe, axis] * side[axis]
                else:
                    own = terms[patch, axis, probe - len(LATTICE)]
                    places[axis] = min(max(own, -side[axis] / 2), side[axis] / 2)
            found = patch_at(terms[patch], size, (places[0], places[1], places[2]), 0.0)
            for column in range(2):
                low[column] = min(low[column], found[column])
                high[column] = max(high[column], found[column])
            if high[0] - low[0] > least_change[0] or high[1] - low[1] > least_change[1]:
                break
        else:
            sizes[patch] = 0
            for column in range(2):
                means[patch, column] += (low[column] + high[column]) / 2
