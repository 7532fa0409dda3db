"""The error on held-out holes for each width and gamma, without refitting.

One eigendecomposition of K gives A = (K + I / gamma)⁻¹ for every gamma. With a hole h left out
and no bias, its errors are A_hh⁻¹ (A y)_h. The same for a column of ones brings in the bias that
the other holes would have given.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg.lapack import dpstrf

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.estimators.lssvr.cells import cells_of, finest_cells, means_in
from orebox.estimators.lssvr.kernels import RBF, Kernel
from orebox.geometry.kdtree import build_tree

SOLVED_WHOLE = 1500
PATCH = 1000
MERGED_WITHIN = 0.7
MOST_SAMPLES, REGIONS = 40_000, 4
MOST_HOLES = 500
NEGLIGIBLE = 1e-5


class Trial(NamedTuple):
    """`weights` scale each sample's gamma, and `scored` its squared error."""

    points: Array
    values: Array
    holes: Array
    weights: Array
    scored: Array


class Merged(NamedTuple):
    """The samples as one width sees them: sample i is in `cells[i]`, and the rest is by cell.

    Past one matrix, close samples of a hole merge, and distant patches count as unrelated.
    """

    cells: Array
    centres: Array
    sizes: Array
    holes: Array
    sides: Array
    patches: list[Array]


def held_out_errors(
    kernel: Kernel, trial: Trial, widths: Sequence[float], gammas: Array, feedback: Feedback
) -> Array:
    """The root mean squared error, as (gamma, width). NaN marks an unstable pair."""
    rows = _affordable(kernel, trial)
    # Where whole holes are thinned out, those that remain must count for the rest.
    gammas = gammas if kernel.kind == RBF else gammas * len(trial.values) / len(rows)
    trial = Trial(*(part[rows] for part in trial))
    merges = list(feedback.part(0, 0.05).map(partial(_merged, kernel, trial), widths))
    solved = feedback.part(0.05, 1).map(
        lambda task, inner: _without_each_hole(kernel, *task, gammas, inner),
        [(merged, patch) for merged in merges for patch in merged.patches],
    )
    scored, truth = np.flatnonzero(trial.scored), trial.values - trial.values.mean()
    surface = np.empty((len(gammas), len(widths)))
    for column, merged in enumerate(merges):
        duals, errors = np.empty((2, len(gammas), len(merged.centres), 2))
        for patch in merged.patches:
            duals[:, patch], errors[:, patch] = next(solved)
        estimates = merged.sides[:, 0] - _with_bias(duals, errors, merged.holes)
        misses = estimates[:, merged.cells[scored]] - truth[scored]
        surface[:, column] = np.sqrt(np.average(misses**2, axis=1, weights=trial.scored[scored]))
    return surface


def _affordable(kernel: Kernel, trial: Trial) -> Array:
    """Large data is tuned on a part: a few whole regions, or for a smooth kernel, some holes."""
    rng = np.random.default_rng(0)
    if kernel.kind != RBF:
        return np.flatnonzero(rng.permutation(trial.holes.max() + 1)[trial.holes] < MOST_HOLES)
    regions = _patches(trial.points, MOST_SAMPLES // REGIONS)
    return np.sort(
        np.concatenate([regions[one] for one in rng.permutation(len(regions))[:REGIONS]])
    )


def _merged(kernel: Kernel, trial: Trial, width: float, feedback: Feedback) -> Merged:
    points, values = trial.points / width, trial.values
    cells = _cells(kernel, points, trial.holes, feedback)
    centres, holes = means_in(cells, points), np.empty(cells.max() + 1, int)
    holes[cells] = trial.holes
    sides = means_in(cells, np.column_stack([values - values.mean(), np.ones(len(values))]))
    patches = _patches(centres, SOLVED_WHOLE if len(centres) <= SOLVED_WHOLE else PATCH)
    by_hole = [rows[np.argsort(holes[rows], kind="stable")] for rows in patches]
    return Merged(cells, centres, np.bincount(cells, trial.weights), holes, sides, by_hole)


def _cells(kernel: Kernel, points: Array, holes: Array, feedback: Feedback) -> Array:
    if len(points) <= SOLVED_WHOLE:
        return np.arange(len(points))
    if kernel.kind == RBF and (cells := cells_of(points, MERGED_WITHIN, holes)).max() >= PATCH:
        return cells
    return finest_cells(points, SOLVED_WHOLE, feedback, holes)


def _without_each_hole(
    kernel: Kernel, merged: Merged, patch: Array, gammas: Array, feedback: Feedback
) -> tuple[Array, Array]:
    """A y over gamma, and the held-out errors with no bias, each as (gamma, sample, side).

    A point that stands for several samples has as many times their weight.
    """
    points, holes, sides = merged.centres[patch], merged.holes[patch], merged.sides[patch]
    roots = np.sqrt(merged.sizes[patch])[:, np.newaxis]
    matrix = roots * kernel.matrix(points, points) * roots.T
    basis, eigenvalues = _spectrum(kernel, matrix, NEGLIGIBLE / gammas.max())
    shifted = eigenvalues + 1 / gammas[:, np.newaxis]
    # The sigmoid kernel has negative eigenvalues. Where one nearly cancels the ridge, a good
    # score is luck.
    unstable = np.abs(shifted).min(axis=1) * gammas < 0.5
    gains = np.where(unstable[:, np.newaxis], 0, np.sign(eigenvalues) / shifted)
    left = roots * sides - basis @ (gains[..., np.newaxis] * (basis.T @ (roots * sides)))
    errors = np.empty_like(left)
    starts = np.flatnonzero(np.diff(holes, prepend=-1, append=-1))
    for hole in map(slice, starts[:-1], starts[1:], strict=True):
        feedback.check()
        own = basis[hole]
        echo = (own * gains[:, np.newaxis]) @ own.T
        errors[:, hole] = np.linalg.solve(np.eye(len(own)) - echo, left[:, hole])
    errors[unstable] = np.nan
    return roots * left, errors / roots


def _spectrum(kernel: Kernel, matrix: Array, tolerance: float) -> tuple[Array, Array]:
    """Eigenvectors times the roots of their eigenvalues' sizes, and the eigenvalues.

    A wide kernel has low rank, and then a much smaller matrix has the same eigenvalues.
    """

    if kernel.kind == RBF:
        lower, order, rank, _ = dpstrf(matrix, lower=1, tol=min(tolerance, NEGLIGIBLE))
        if rank < 0.85 * len(matrix):
            factor = np.tril(lower[:, :rank])[np.argsort(order)]
            eigenvalues, vectors = np.linalg.eigh(factor.T @ factor)
            return factor @ vectors, eigenvalues
    eigenvalues, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(np.abs(eigenvalues)), eigenvalues


def _with_bias(duals: Array, errors: Array, holes: Array) -> Array:
    of_grades, of_ones = errors[..., 0], errors[..., 1]
    grades, ones = (
        duals[..., side].sum(axis=1, keepdims=True)
        - np.array([np.bincount(holes, row)[holes] for row in duals[..., 1] * errors[..., side]])
        for side in (0, 1)
    )
    return of_grades - grades / ones * of_ones


def _patches(points: Array, most: int) -> list[Array]:
    tree = build_tree(points, most)
    return [tree.order[start:end] for start, end in tree.spans[len(tree.spans) // 2 :]]
