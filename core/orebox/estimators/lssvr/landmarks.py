"""Solving (K + I / gamma) x = b with K seen through a few landmark samples (Nyström's method).

Memory follows the landmarks alone, and time the samples times the landmarks squared.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.linalg.lapack import dpstrf

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.estimators.lssvr.cells import cells_of, ends_of, finest_cells
from orebox.estimators.lssvr.kernels import RBF, Kernel
from orebox.estimators.lssvr.lattice import GREATEST_GAMMA

FEW_CELLS, USUAL_CELLS, MOST_CELLS = 400, 750, 6000
MOST_LANDMARKS = 3000
DRAWN_AT_ONCE = 96
PIECE = 1024

# How much of a sample's kernel the landmarks may leave unexplained, times gamma.
LOOSE, TIGHT = 1e-3, 1e-8
FINEST = 1e-13


class Expansion(NamedTuple):
    """For each right-hand side, a row of `weights` on the samples `rows`, and a row of `duals`,
    which is the solution x itself."""

    rows: Array
    weights: Array
    duals: Array


def solve(
    kernel: Kernel, points: Array, gammas: Array, sides: Array, feedback: Feedback, care: float = 1
) -> Expansion:
    """Weights on all the samples converge much sooner than weights on the landmarks, and so need
    fewer landmarks, but a great gamma multiplies their rounding error.

    `care` divides the tolerance.
    """
    gamma = gammas.mean()
    on_samples = kernel.kind == RBF and gamma <= GREATEST_GAMMA
    if kernel.kind == RBF:
        # What each sample leaves unexplained adds up, and a closer fit magnifies it more.
        magnified = care * max(gamma, 1) * max(gamma / 10, 1) ** 0.5 * max(len(points) / 10_000, 1)
        tolerance = max((LOOSE if on_samples else TIGHT) / magnified, FINEST)
        rows, whitening = _pivots(kernel, points, tolerance, feedback.part(0, 0.4))
        signs = np.ones(len(rows))
    else:
        # These kernels are smooth across the whole deposit, so evenly spread landmarks do.
        rows = ends_of(finest_cells(points, USUAL_CELLS, feedback), points)
        whitening, signs = _whitening(kernel, points[rows], feedback)
    found = _fitted(kernel, points, gammas, sides, rows, whitening, signs, feedback.part(0.4, 1))
    if on_samples and len(rows) < MOST_LANDMARKS:
        return Expansion(np.arange(len(points)), found.duals, found.duals)
    return found


def solve_through(
    kernel: Kernel, points: Array, gammas: Array, sides: Array, rows: Array, feedback: Feedback
) -> Expansion:
    """With the samples `rows` as the landmarks."""
    whitening, signs = _whitening(kernel, points[rows], feedback)
    return _fitted(kernel, points, gammas, sides, rows, whitening, signs, feedback)


def _fitted(
    kernel: Kernel,
    points: Array,
    gammas: Array,
    sides: Array,
    rows: Array,
    whitening: Array,
    signs: Array,
    feedback: Feedback,
) -> Expansion:
    landmarks, gamma = points[rows], gammas.mean()
    roots = np.sqrt(gammas / gamma)
    weights = _weights(kernel, points, roots, landmarks, whitening, signs / gamma, sides, feedback)
    duals = gammas * (sides - kernel.many_sums(points, landmarks, weights, feedback.part(1, 1)))
    return Expansion(rows, weights, duals)


def _weights(
    kernel: Kernel,
    points: Array,
    roots: Array,
    landmarks: Array,
    whitening: Array,
    ridge: Array,
    sides: Array,
    feedback: Feedback,
) -> Array:
    """Ridge regression on the features `kernel(points, landmarks) @ whitening`.

    `roots` are the square roots of the samples' weights.
    """
    # Whitening the sums, not each piece, takes a third of the work but squares the rounding error.
    rounding = np.finfo(float).eps * len(points) * np.square(whitening).sum(axis=0).max()
    whiten_last = kernel.kind == RBF and rounding < LOOSE * ridge[0]

    def sums(start: int, _: Feedback) -> tuple[Array, Array]:
        rows = slice(start, start + PIECE)
        features = kernel.matrix(points[rows], landmarks)
        features *= roots[rows, np.newaxis]
        features = features if whiten_last else features @ whitening
        return features.T @ features, (sides[:, rows] * roots[rows]) @ features

    gram, moments = np.zeros((len(ridge), len(ridge))), np.zeros((len(sides), len(ridge)))
    for piece_gram, piece_moments in feedback.map(sums, range(0, len(points), PIECE)):
        gram += piece_gram
        moments += piece_moments
    gram += ridge[0] * kernel.matrix(landmarks, landmarks) if whiten_last else np.diag(ridge)
    weights = _on_a_thread(partial(np.linalg.solve, gram, moments.T), feedback.part(1, 1)).T
    return weights if whiten_last else weights @ whitening.T


def _on_a_thread(work: Callable[[], Any], feedback: Feedback) -> Any:
    """One long call, which the user can cancel without waiting for it."""
    [result] = feedback.map(lambda *_: work(), [None])
    return result


def _pivots(
    kernel: Kernel, points: Array, tolerance: float, feedback: Feedback
) -> tuple[Array, Array]:
    """Pivoted Cholesky: add the samples that the landmarks so far explain least, until none is
    left with more than `tolerance` unexplained. Draws them in batches, by that share."""

    candidates = _candidates(points, tolerance, feedback)
    at, most = points[candidates], min(len(candidates), MOST_LANDMARKS)
    factor, inverse = np.empty((most, len(at))), np.zeros((most, most))
    chosen, unexplained, rng = np.empty(0, int), np.ones(len(at)), np.random.default_rng(0)
    while len(chosen) < most and unexplained.max() > tolerance:
        feedback.progress(len(chosen) / most)
        odds = np.where(unexplained > tolerance, unexplained, 0)
        drawn = np.unique(rng.choice(len(at), DRAWN_AT_ONCE, p=odds / odds.sum()))
        start = len(chosen)
        rest = kernel.matrix(at[drawn], at[drawn]) - factor[:start, drawn].T @ factor[:start, drawn]
        lower, order, rank, _ = dpstrf(rest, lower=1, tol=max(tolerance, rest.max() / 20) / 2)
        drawn = drawn[order[: min(max(rank, 1), most - start)] - 1]
        new, known = slice(start, start + len(drawn)), factor[:start, drawn].T
        inverse[new, new] = np.linalg.inv(np.tril(lower[: len(drawn), : len(drawn)]))
        inverse[new, :start] = -inverse[new, new] @ (known @ inverse[:start, :start])
        factor[new] = inverse[new, new] @ (kernel.matrix(at[drawn], at) - known @ factor[:start])
        unexplained -= np.square(factor[new]).sum(axis=0)
        unexplained[drawn] = 0
        chosen = np.append(chosen, drawn)
    return candidates[chosen], inverse[: len(chosen), : len(chosen)].T.copy()


def _candidates(points: Array, tolerance: float, feedback: Feedback) -> Array:
    """Few enough to pivot among, yet close enough to explain the rest within the tolerance."""
    cells = cells_of(points, 1.6 * tolerance**0.1)
    if cells.max() < FEW_CELLS:
        cells = finest_cells(points, 2 * USUAL_CELLS, feedback)
    elif cells.max() > MOST_CELLS:
        cells = finest_cells(points, MOST_CELLS, feedback)
    return ends_of(cells, points)


def _whitening(kernel: Kernel, landmarks: Array, feedback: Feedback) -> tuple[Array, Array]:
    """With the sign of each feature, since the sigmoid kernel is not positive definite."""
    matrix = kernel.matrix(landmarks, landmarks)
    eigenvalues, vectors = _on_a_thread(partial(np.linalg.eigh, matrix), feedback.part(0, 0))
    kept = np.abs(eigenvalues) > 1e-14 * np.abs(eigenvalues).max()
    return vectors[:, kept] / np.sqrt(np.abs(eigenvalues[kept])), np.sign(eigenvalues[kept])
