"""Blast holes, and the grade that they give each mining unit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.blocks.model import Blocks
from orebox.drillholes.database import Database
from orebox.drillholes.desurvey import Desurvey
from orebox.geometry.kdtree import build_tree, k_nearest, nearest
from orebox.grid.centroids import grid_of
from orebox.grid.grid import Grid, axes_at

# In spacings: just past the centre of a square of four holes.
USUAL_REACH = 0.75
MOST_UNITS = 20_000_000


class BlastHoles(NamedTuple):
    xyz: Array
    grades: Array


class GradeControl(NamedTuple):
    """`units` are those that were mined, with a "grade" and the count of "holes" in each."""

    units: Blocks
    reach: float


def samples_of(tables: Database, grade: str) -> BlastHoles:
    """Points as given, and intervals at their middles."""
    parts = []
    if tables.points is not None and grade in tables.points:
        parts.append(tables.points[[*"xyz", grade]].to_numpy(float))
    for own in (own for own in tables.intervals if grade in own.values):
        xyz = Desurvey().run(tables).traces.at(own.holes, (own.tops + own.bottoms) / 2)
        parts.append(np.column_stack([xyz, own.values[grade]]))
    rows = np.vstack(parts)
    rows = rows[np.isfinite(rows).all(axis=1)]
    return BlastHoles(rows[:, :3], rows[:, 3])


def unit_grid(model: Grid, size: Array, floor: float | None, xyz: Array) -> Grid:
    """Level units in line with the model's blocks, with room round these places."""
    axes, corner = axes_at(model.rotation), np.array(model.corner)
    corner[2] = corner[2] if floor is None else floor
    indices = np.floor((xyz - corner) @ axes.T / size)
    room = np.ceil(np.ptp(indices, axis=0).max()) + 1
    start = indices.min(axis=0) - [room, room, 0]
    counts = indices.max(axis=0) + [room, room, 0] + 1 - start
    return grid_of(corner + start * size @ axes, size, counts, model.rotation)


def grade_control(
    holes: BlastHoles, grid: Grid, reach: float | None, feedback: Feedback
) -> GradeControl:
    """A unit was mined if a hole on its bench is within reach of its centre.

    It takes the mean of the holes in it or, with none, the nearest.
    """
    indices = np.floor(grid.measured(holes.xyz)).astype(np.int64)
    cells = np.ravel_multi_index(tuple(indices.T), grid.counts, order="F")
    apart = 2 * np.linalg.norm(np.multiply(grid.size, grid.counts))

    def by_bench(xyz: Array, benches: Array) -> Array:
        return np.column_stack([xyz[:, :2], benches * apart])

    places = by_bench(holes.xyz, indices[:, 2])
    tree = build_tree(places)
    reach = reach or USUAL_REACH * _spacing(places, apart, max(grid.size[:2]))
    steps = np.minimum(np.ceil(reach / np.array(grid.size[:2])), np.array(grid.counts[:2]) // 3)
    drilled = np.unique(cells)
    if len(drilled) * np.prod(2 * steps + 1) > MOST_UNITS:
        raise InputError(
            "The mining unit is far smaller than the blast pattern. Give a larger one."
        )
    i, j = (np.arange(-step, step + 1, dtype=np.int64) for step in steps)
    near = np.unique(drilled[:, None, None] + i[:, None] + grid.counts[0] * j)
    feedback.check()
    centres = by_bench(grid.centres(near), grid.indices(near)[:, 2])
    closest = nearest(tree, centres, within=reach)[1]
    near, closest = near[closest >= 0], closest[closest >= 0]
    inside = pd.Series(holes.grades).groupby(cells).agg(["mean", "size"]).reindex(near)
    table = pd.DataFrame(
        {
            "grade": np.where(inside["size"] > 0, inside["mean"], holes.grades[closest]),
            "holes": inside["size"].fillna(0).to_numpy(int),
        }
    )
    return GradeControl(Blocks(grid, near, table, False), reach)


def _spacing(places: Array, within: float, usual: float) -> float:
    """That of a square pattern as dense: its fourth neighbour is one spacing away."""
    places = np.unique(places.round(1), axis=0)
    gaps = k_nearest(build_tree(places), places, 5, within=within / 2)[0][:, -1]
    return float(np.median(gaps[np.isfinite(gaps)])) if np.isfinite(gaps).any() else usual
