"""From samples to kernel terms: exactly, or by the approximation that suits them.

Each sample has its own gamma, which is the one setting times its weight.
"""

from collections.abc import Iterable

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.estimators.lssvr import exact, iterative, landmarks
from orebox.estimators.lssvr.kernels import RBF, Kernel
from orebox.estimators.lssvr.landmarks import Expansion
from orebox.estimators.lssvr.terms import KernelTerms, Solution
from orebox.estimators.lssvr.tiles import EVERYWHERE, Tile, is_one_tile, tiles_of

SOLVED_WHOLE = 2500
PRUNED_AT_ONCE = 0.1


def exact_terms(
    kernel: Kernel, points: Array, values: Array, gammas: Array, feedback: Feedback
) -> KernelTerms:
    solved = _exactly(kernel, points, gammas, _sides(values), feedback)
    return _joined("exact", [_whole(points)], [solved], points, values)


def pruned_terms(
    kernel: Kernel, points: Array, values: Array, gammas: Array, feedback: Feedback, share: float
) -> KernelTerms:
    """Solve, drop the samples of least weight, and solve again, until this share has gone.

    Those left are the worst fitted, and a model of them alone is a model of the noise. So they
    keep the kernels, but their weights are fitted to all the samples.
    """
    rows, wanted = np.arange(len(points)), max(1, round(len(points) * (1 - share)))
    while len(rows) > wanted:
        done = (len(points) - len(rows)) / len(points)
        terms = exact_terms(
            kernel, points[rows], values[rows], gammas[rows], feedback.part(done, done)
        )
        kept = max(wanted, int(len(rows) * (1 - PRUNED_AT_ONCE)))
        rows = np.sort(rows[np.argsort(-np.abs(terms.weights), kind="stable")[:kept]])
    last = feedback.part(share, 1)
    solved = landmarks.solve_through(kernel, points, gammas, _sides(values), rows, last)
    return _joined("exact", [_whole(points)], [solved], points, values)


def approximate_terms(
    kernel: Kernel, points: Array, values: Array, gammas: Array, feedback: Feedback
) -> KernelTerms:
    sides = _sides(values)
    if kernel.kind != RBF or is_one_tile(points):
        # With only one model to solve, there is time to do it more closely.
        only = landmarks.solve(kernel, points, gammas, sides, feedback, care=10)
        return _joined("low-rank", [_whole(points)], [only], points, values)
    if terms := _iterated(points, values, gammas, feedback):
        return terms

    def solve(tile: Tile, inner: Feedback) -> Expansion:
        way = landmarks.solve if len(tile.rows) > SOLVED_WHOLE else _exactly
        return way(kernel, points[tile.rows], gammas[tile.rows], sides[:, tile.rows], inner)

    tiles = tiles_of(points, feedback)
    return _joined("local", tiles, feedback.map(solve, tiles), points, values)


def _iterated(
    points: Array, values: Array, gammas: Array, feedback: Feedback
) -> KernelTerms | None:
    if not (solved := iterative.solve(points, values, gammas, feedback)):
        return None
    offsets, rows = np.array([0, len(points)]), np.arange(len(points), dtype=np.int32)
    return KernelTerms("iterative", points, EVERYWHERE[np.newaxis], offsets, rows, *solved)


def _whole(points: Array) -> Tile:
    return Tile(EVERYWHERE, np.arange(len(points)))


def _exactly(
    kernel: Kernel, points: Array, gammas: Array, sides: Array, feedback: Feedback
) -> Expansion:
    duals = exact.solve(kernel, points, gammas, sides, feedback)
    return Expansion(np.arange(len(points)), duals, duals)


def _sides(values: Array) -> Array:
    """The paper's bordered system is two plain ones, for the grades and for a column of ones."""
    return np.array([values - np.median(values), np.ones(len(values))])


def _joined(
    solution: Solution, tiles: list[Tile], solved: Iterable[Expansion], points: Array, values: Array
) -> KernelTerms:
    """The bias is the mean of the grades, weighted by the solution for the column of ones."""
    rows, weights, influence = [], [], np.zeros(len(points))
    for tile, expansion in zip(tiles, solved, strict=True):
        own = tile.holds(points[tile.rows])
        influence[tile.rows[own]] = expansion.duals[1, own]
        rows.append(tile.rows[expansion.rows].astype(np.int32))
        weights.append(expansion.weights)
    shift = influence @ _sides(values)[0] / influence.sum()
    return KernelTerms(
        solution,
        points,
        np.array([tile.box for tile in tiles]),
        np.cumsum([0, *map(len, rows)]),
        np.concatenate(rows),
        np.concatenate([grades - shift * ones for grades, ones in weights]),
        float(np.median(values) + shift),
    )
