"""Turning scores into probabilities that hold on holes which the scores never saw."""

import numpy as np
lazy from scipy.optimize import minimize

from orebox.base.record import Array

WIDEST_GAP = 0.1  # that one hole can claim between its mean probability and its share right


def log_probabilities(calibration: Array, scores: Array) -> Array:
    """`scores[kind, cell, unit]` is weighed by a slope for each kind. Intercepts follow those."""
    kinds = len(scores)
    sums = np.tensordot(calibration[:kinds], scores, 1) + calibration[kinds:]
    sums -= sums.max(axis=1, keepdims=True)
    return sums - np.log(np.exp(sums).sum(axis=1, keepdims=True))


def fit_calibration(scores: Array, indicators: Array, start: Array, firmness: float = 1) -> Array:
    """By the likelihood of held-out scores, with a pull towards `start`."""

    def loss(calibration: Array) -> tuple[float, Array]:
        logs = log_probabilities(calibration, scores)
        errors = np.exp(logs) - indicators
        pull = firmness * (calibration - start)
        gradient = np.r_[np.tensordot(scores, errors, 2), errors.sum(axis=0)]
        return pull @ (calibration - start) / 2 - np.sum(logs * indicators), gradient + pull

    bounds = [(0, None)] * len(scores) + [(None, None)] * indicators.shape[1]
    options = {"ftol": 1e-6}
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


def sharpened(calibration: Array, scores: Array, units: Array, holes: Array) -> Array:
    """Scaled until the likeliest unit's mean probability is the share of cells where it is right.

    The likelihood alone is too cautious, for fear of the few holes where everything is wrong. Such
    holes would sway a plain mean too, so this is Huber's mean of the holes' gaps.
    """
    scales, counts = np.geomspace(0.7, 2, 12), np.bincount(holes)
    logs = log_probabilities(calibration, scores)
    right, behind = logs.argmax(axis=1) == units, logs - logs.max(axis=1, keepdims=True)
    said = [1 / np.exp(scale * behind).sum(axis=1) for scale in scales]
    gaps = np.array([np.bincount(holes, each - right) for each in said]) / counts.clip(1)
    return calibration * np.interp(0, gaps.clip(-WIDEST_GAP, WIDEST_GAP) @ counts, scales)
