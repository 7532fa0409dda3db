"""Another package's blocks, placed on a grid of parents and sub-blocks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from orebox.base.errors import InputError
from orebox.base.record import Array
from orebox.drillholes.columns import counting
from orebox.grid.centroids import grid_of, grid_through
from orebox.grid.grid import Grid
from orebox.grid.sub_blocks import MOST_SPLITS

# As a share of a parent's side, how far rounding may have moved a face.
MISFIT = 0.003
# Some fine lattice lies near any face, so it must also be near as a share of a sub-block.
SUB_BLOCK_MISFIT = 0.02
FREE_SPLITS = 1000


class Placed(NamedTuple):
    """In order of cell. `rows` gives each one's block: one that crosses parents is cut there."""

    grid: Grid
    rows: Array
    cells: Array
    boxes: Array | None


def parent_grid(xyz: Array, sizes: Array, file: str) -> Grid:
    """The lattice of the largest blocks. If there is none, a level one from the lowest corner."""
    largest = sizes.max(axis=0)
    parents = np.isclose(sizes, largest, rtol=1e-3).all(axis=1)
    try:
        return grid_through(xyz[parents if parents.any() else ...], tuple(largest.tolist()), file)
    except InputError:
        corner = (xyz - sizes / 2).min(axis=0)
        if not all(_splits(faces) for faces in ((xyz - sizes / 2 - corner) / largest).T[:2]):
            raise off_grid(file) from None
        return grid_of(corner, largest, np.ones(3), 0.0)


def off_grid(file: str) -> InputError:
    return InputError(
        f"The blocks in {file} do not lie on one grid that can be found from their centroids. "
        "Export a tilted model with its definition, and centroids with more decimals."
    )


def fits(grid: Grid, places: Array, sizes: Array) -> bool:
    """Whether each block is a parent of the grid, or one of its sub-blocks."""
    faces = (places + np.array([-0.5, 0.5])[:, None, None] * sizes / grid.size) * grid.splits
    on_lattice = np.abs(faces - faces.round()).max() < 0.05
    return bool(on_lattice and ((places > 0) & (places < grid.counts)).all())


def place(grid: Grid, places: Array, sizes: Array) -> Placed:
    """`places` are the centroids in blocks from the corner. The grid grows to hold them."""
    halves = sizes / grid.size / 2
    if np.abs(places % 1 - 0.5).max() < 0.05 and np.abs(halves - 0.5).max() < MISFIT:
        places, halves = np.floor(places) + 0.5, np.full_like(places, 0.5)
    faces = np.stack([places - halves, places + halves], axis=1)
    splits = np.array([_splits(faces[..., axis].ravel()) or FREE_SPLITS for axis in range(3)])
    ticks = np.rint(faces * splits).astype(np.int64)
    low, high = ticks[:, 0] // splits, -(-ticks[:, 1] // splits)
    spans = (high - low) * (ticks[:, 1] > ticks[:, 0])
    rows, within = counting(spans.prod(axis=1))
    within, i = np.divmod(within, spans[rows, 0])
    k, j = np.divmod(within, spans[rows, 1])
    indices = low[rows] + np.column_stack([i, j, k])
    boxes = (ticks[rows] - (indices * splits)[:, np.newaxis]).clip(0, splits).astype(np.int16)
    start = np.minimum(0, indices.min(axis=0))
    counts = np.maximum(grid.counts, indices.max(axis=0) + 1) - start
    grid = grid_of(grid.positions(start), np.array(grid.size), counts, *grid.angles)
    grid = replace(grid, splits=tuple(splits.tolist()))
    cells = np.ravel_multi_index(tuple((indices - start).T), grid.counts, order="F")
    order = np.argsort(cells, kind="stable")
    return Placed(grid, rows[order], cells[order], boxes[order] if grid.is_split else None)


def _splits(faces: Array) -> int | None:
    """The fewest equal parts of a parent's side that have these faces, if any do."""
    distinct = np.unique((faces % 1).round(5))
    for count in range(1, MOST_SPLITS + 1):
        misfit = np.abs(distinct * count - np.rint(distinct * count)).max()
        if misfit <= min(MISFIT * count, SUB_BLOCK_MISFIT):
            return count
    return None
