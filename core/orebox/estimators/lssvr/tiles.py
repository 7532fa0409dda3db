"""Cutting space into boxes for local models. Lengths are in sigmas.

Each box is solved with the samples in a halo around it, since farther ones barely matter.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.estimators.lssvr.cells import cells_of, means_in

SIDE = 4.0
HALO, WIDEST_HALO = 2.7, 6.0
# The cost of a tile follows the cells that its samples occupy.
CELL = 0.35
FEW_CELLS, MOST_CELLS = 1000, 8000
ONE_TILE_CELLS = 3000
EVERYWHERE = np.array([[-np.inf] * 3, [np.inf] * 3])


class Tile(NamedTuple):
    """The low and high corners of a box, and the samples in and around it."""

    box: Array
    rows: Array

    def holds(self, points: Array) -> Array:
        return ((points >= self.box[0]) & (points < self.box[1])).all(axis=1)


def is_one_tile(points: Array) -> bool:
    """Whether the kernel is so wide beside the deposit that there is nothing to gain by cutting."""
    return bool(cells_of(points, CELL).max() < ONE_TILE_CELLS)


def tiles_of(points: Array, feedback: Feedback) -> list[Tile]:
    cells = cells_of(points, CELL)
    centres, sizes = means_in(cells, points), np.bincount(cells)
    by_cell, ends = np.argsort(cells, kind="stable").astype(np.int32), np.cumsum(sizes)
    tiles = []
    for box, near in _cut(EVERYWHERE, np.arange(len(centres)), centres, feedback):
        counts = sizes[near]
        places = np.repeat(ends[near] - np.cumsum(counts), counts) + np.arange(counts.sum())
        tiles.append(Tile(box, np.sort(by_cell[places])))
    return tiles


def _cut(
    box: Array, near: Array, centres: Array, feedback: Feedback
) -> Iterator[tuple[Array, Array]]:
    """Halve a box until it is small or cheap. Yields each box and the cells in its halo."""
    feedback.check()
    at = centres[near]
    gaps = np.linalg.norm(at - at.clip(*box), axis=1)
    core, needed = at[gaps == 0], np.count_nonzero(gaps < HALO)
    near, gaps = near[gaps < WIDEST_HALO], gaps[gaps < WIDEST_HALO]
    sides = np.ptp(core, axis=0)
    if needed <= FEW_CELLS or sides.max() <= SIDE:
        yield box, near[np.argsort(gaps, kind="stable")[: np.clip(needed, FEW_CELLS, MOST_CELLS)]]
        return
    axis, pieces = sides.argmax(), np.ceil(sides.max() / SIDE)
    for face in (1, 0):
        half = box.copy()
        half[face, axis] = core[:, axis].min() + sides[axis] * (pieces // 2) / pieces
        yield from _cut(half, near, centres, feedback)
