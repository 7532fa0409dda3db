"""Thinning and merging points on a lattice of cubes."""

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.grades.folds import cell_numbers


def cells_of(points: Array, side: float, groups: Array | None = None) -> Array:
    """Each point's cube as a number from 0. Points of different groups never share a number."""
    cubes = np.floor((points - points.min(axis=0)) / side)
    return cell_numbers(cubes if groups is None else np.column_stack([cubes, groups]))


def finest_cells(
    points: Array, most: int, feedback: Feedback, groups: Array | None = None
) -> Array:
    """About the smallest cubes of which no more than `most` are occupied."""
    side = 2 * float(np.ptp(points, axis=0).max()) or 1.0
    cells = cells_of(points, side, groups)
    for shrink in (16, 4, 4, 4, 2, 2**0.5, 2**0.25):
        feedback.check()
        finer = cells_of(points, side / shrink, groups)
        if finer.max() < most:
            cells, side = finer, side / shrink
    return cells


def ends_of(cells: Array, points: Array) -> Array:
    """The two points of each cell that lie about farthest apart: for a hole, where it enters and
    leaves. The points between are then interpolated, never extrapolated."""
    ends, opposite = [], means_in(cells, points)
    for _ in range(2):
        distances = np.square(points - opposite[cells]).sum(axis=1)
        farthest = np.zeros(len(opposite))
        np.maximum.at(farthest, cells, distances)
        rows = np.flatnonzero(distances == farthest[cells])
        ends.append(rows[np.unique(cells[rows], return_index=True)[1]])
        opposite = points[ends[-1]]
    return np.union1d(*ends)


def means_in(cells: Array, columns: Array) -> Array:
    sums = np.column_stack([np.bincount(cells, column) for column in columns.T])
    return sums / np.bincount(cells)[:, np.newaxis]
