"""LS-SVR as overlapping local models, for an RBF kernel that is narrow beside the deposit.

Space is cut into boxes. Each is solved with the samples in a halo around it, since farther ones
barely matter, and all share one bias. Lengths are in sigmas.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.estimators.lssvr import exact, landmarks
from orebox.estimators.lssvr.cells import cells_of, means_in
from orebox.estimators.lssvr.kernels import RBF, Kernel
from orebox.estimators.lssvr.landmarks import Expansion
from orebox.estimators.lssvr.terms import KernelTerms

SIDE = 4.0
HALO, WIDEST_HALO = 2.7, 6.0
# The cost of a tile follows the cells that its samples occupy.
CELL = 0.35
FEW_CELLS, MOST_CELLS = 1000, 8000
ONE_TILE_CELLS = 3000
SOLVED_WHOLE = 2500
EVERYWHERE = np.array([[-np.inf] * 3, [np.inf] * 3])


class Tile(NamedTuple):
    """The low and high corners of a box, and the samples in and around it."""

    box: Array
    rows: Array


def exact_terms(
    kernel: Kernel, points: Array, values: Array, gamma: float, feedback: Feedback
) -> KernelTerms:
    whole = Tile(EVERYWHERE, np.arange(len(points)))
    solved = _exactly(kernel, points, gamma, _sides(values), feedback)
    return _joined([whole], [solved], points, values)


def approximate_terms(
    kernel: Kernel, points: Array, values: Array, gamma: float, feedback: Feedback
) -> KernelTerms:
    sides, whole = _sides(values), Tile(EVERYWHERE, np.arange(len(points)))
    tiles = _tiles(points, feedback) if kernel.kind == RBF else [whole]

    if len(tiles) == 1:
        # With only one model to solve, there is time to do it more closely.
        only = landmarks.solve(kernel, points, gamma, sides, feedback, care=10)
        return _joined([whole], [only], points, values)

    def solve(tile: Tile, inner: Feedback) -> Expansion:
        way = landmarks.solve if len(tile.rows) > SOLVED_WHOLE else _exactly
        return way(kernel, points[tile.rows], gamma, sides[:, tile.rows], inner)

    return _joined(tiles, feedback.map(solve, tiles), points, values)


def _exactly(
    kernel: Kernel, points: Array, gamma: float, sides: Array, feedback: Feedback
) -> Expansion:
    duals = exact.solve(kernel, points, gamma, sides, feedback)
    return Expansion(np.arange(len(points)), duals, duals)


def _sides(values: Array) -> Array:
    """The paper's bordered system is two plain ones, for the grades and for a column of ones."""
    return np.array([values - np.median(values), np.ones(len(values))])


def _joined(
    tiles: list[Tile], solved: Iterable[Expansion], points: Array, values: Array
) -> KernelTerms:
    """The bias is the mean of the grades, weighted by the solution for the column of ones."""
    rows, weights, influence = [], [], np.zeros(len(points))
    for tile, expansion in zip(tiles, solved, strict=True):
        own = _inside(points[tile.rows], tile.box)
        influence[tile.rows[own]] = expansion.duals[1, own]
        rows.append(tile.rows[expansion.rows].astype(np.int32))
        weights.append(expansion.weights)
    shift = influence @ _sides(values)[0] / influence.sum()
    return KernelTerms(
        points,
        np.array([tile.box for tile in tiles]),
        np.cumsum([0, *map(len, rows)]),
        np.concatenate(rows),
        np.concatenate([grades - shift * ones for grades, ones in weights]),
        float(np.median(values) + shift),
    )


def _tiles(points: Array, feedback: Feedback) -> list[Tile]:
    cells = cells_of(points, CELL)
    centres, sizes = means_in(cells, points), np.bincount(cells)
    if len(centres) <= ONE_TILE_CELLS:
        return [Tile(EVERYWHERE, np.arange(len(points)))]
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


def _inside(points: Array, box: Array) -> Array:
    return ((points >= box[0]) & (points < box[1])).all(axis=1)
