"""From the channels at one place to the evidence for each unit there."""

from dataclasses import replace
from typing import Literal

import numpy as np

from orebox.base.record import Array, Record, check_shape
from orebox.mwd.channels import to_signals
from orebox.mwd.gaussian_process import GaussianProcess, best_hyperparameters, condition
from orebox.mwd.profiles import Profiles, group_means

Approach = Literal["multivariate", "apr"]

# Where each approach looks, in metres below the place being labelled.
WINDOWS = {"multivariate": (0.0,), "apr": (-0.9, -0.6, -0.3, 0.0, 0.3, 0.6, 0.9)}
MOST_TRAINING_CELLS = 20_000
CALIBRATION_FOLDS = 5
RIG_DOUBT = 3  # a rig's bias is half believed once it has drilled this many holes


class Signature(Record):
    """What each unit typically reads, and how holes stray from that."""

    means: Array
    hole_weights: Array

    def drift(self, signals: Array, membership: Array, profiles: Profiles) -> Array:
        """How far each hole reads from what its units lead one to expect, by rig and bit wear."""
        holes = len(profiles.holes)
        strays = group_means(signals - membership @ self.means, profiles.hole_of, holes)
        rigs = len(profiles.rig_names)
        drilled = np.bincount(profiles.rigs, np.isfinite(strays).any(axis=1), rigs)[:, np.newaxis]
        by_rig = np.nan_to_num(group_means(strays, profiles.rigs, rigs))
        by_rig = (by_rig * drilled / (drilled + RIG_DOUBT))[profiles.rigs]
        return by_rig + self.hole_weights * np.nan_to_num(strays - by_rig)


class UnitClassifier(Record):
    """A Gaussian process on the units' indicators, with what it takes to feed it and read it.

    `calibration` turns its outputs into log odds. `memory` is the length of hole, in metres, over
    which its errors hang together, which gives one independent opinion.
    """

    approach: str
    channels: tuple[str, ...]
    signature: Signature
    centre: Array
    spread: Array
    correlation: Array
    process: GaussianProcess
    calibration: Array
    shares: Array
    memory: float

    def __post_init__(self) -> None:
        inputs = len(self.channels) * len(WINDOWS.get(self.approach, ()))
        check_shape(self.process.centres, None, inputs)
        check_shape(self.correlation, inputs, inputs)
        check_shape(self.process.weights, None, len(self.shares))
        check_shape(self.signature.means, len(self.shares), len(self.channels))

    def standardised(self, inputs: Array) -> Array:
        return _filled((inputs - self.centre) / self.spread, self.correlation)

    def evidence(self, inputs: Array) -> Array:
        """For rows of `window_inputs`, each unit's log probability less that of its share."""
        outputs = self.process.predict(self.standardised(inputs))
        return _log_probabilities(self.calibration, outputs) - np.log(self.shares)


def window_inputs(signals: Array, profiles: Profiles, approach: str, cells: Array) -> Array:
    """For some cells, the mean signals about each place in the approach's window."""
    per_metre = profiles.metre / profiles.cell_length
    holes = profiles.hole_of[cells]
    start, end = profiles.offsets[holes], profiles.offsets[holes + 1]
    reach = int(np.diff(WINDOWS[approach]).max(initial=0) * per_metre / 2)
    columns = []
    for below in WINDOWS[approach]:
        totals, counts = np.zeros((2, len(cells), signals.shape[1]))
        for shift in round(below * per_metre) + np.arange(-reach, reach + 1):
            inside = (start <= cells + shift) & (cells + shift < end)
            values = signals[np.where(inside, cells + shift, cells)]
            known = inside[:, np.newaxis] & np.isfinite(values)
            totals += np.where(known, values, 0)
            counts += known
        columns.append(totals / np.where(counts > 0, counts, np.nan))
    return np.hstack(columns)


def fit_classifier(
    profiles: Profiles, channels: tuple[str, ...], approach: str, units: Array, sources: Array
) -> UnitClassifier:
    """Learn from the cells whose unit is not -1. `sources` is the log that gave each its unit."""
    signals = to_signals(profiles.values[list(channels)])
    cells = np.flatnonzero(units >= 0)
    indicators = np.eye(units.max() + 1)[units]
    indicators[units < 0] = np.nan
    signature = _signature(signals, indicators, profiles)
    signals -= signature.drift(signals, indicators, profiles)[profiles.hole_of]

    cells = cells[np.arange(len(cells)) // 100 % (1 + len(cells) // MOST_TRAINING_CELLS) == 0]
    inputs = window_inputs(signals, profiles, approach, cells)
    centre = np.nan_to_num(group_means(inputs, np.zeros(len(cells), int), 1)[0])
    spread = np.sqrt(np.mean(np.nan_to_num(inputs - centre) ** 2, axis=0)).clip(1e-6)
    inputs = (inputs - centre) / spread
    correlation = np.nan_to_num(inputs).T @ np.nan_to_num(inputs) / len(cells)
    inputs = _filled(inputs, correlation)

    indicators = indicators[cells]
    shares = (indicators.sum(axis=0) + 1) / (len(cells) + indicators.shape[1])
    outputs = indicators - shares
    folds = _folds(sources[cells])
    process, held_out = condition(best_hyperparameters(inputs, outputs), inputs, outputs, folds)
    calibration = _calibration(held_out, indicators, shares)
    memory = _memory(held_out, profiles.hole_of[cells] * len(shares) + units[cells])
    return UnitClassifier(
        approach,
        channels,
        signature,
        centre,
        spread,
        correlation,
        process,
        calibration,
        shares,
        memory * profiles.cell_length / profiles.metre,
    )


def _signature(signals: Array, indicators: Array, profiles: Profiles) -> Signature:
    known = np.isfinite(indicators[:, 0])
    units = indicators[known].argmax(axis=1)
    overall = np.nan_to_num(group_means(signals[known], np.zeros_like(units), 1))
    signature = Signature(overall.repeat(indicators.shape[1], 0), np.zeros(signals.shape[1]))
    levelled = signals
    for _ in range(3):
        means = group_means(levelled[known], units, indicators.shape[1])
        signature = replace(signature, means=np.where(np.isnan(means), overall, means))
        levelled = signals - signature.drift(signals, indicators, profiles)[profiles.hole_of]

    # What a hole's upper and lower halves have in common is the hole's, and not noise.
    middles = (profiles.offsets[:-1] + profiles.offsets[1:]) // 2
    halves = 2 * profiles.hole_of + (np.arange(len(signals)) >= middles[profiles.hole_of])
    strays = group_means(levelled - indicators @ signature.means, halves, 2 * len(middles))
    upper, lower = np.nan_to_num(strays[::2]), np.nan_to_num(strays[1::2])
    shared = np.sum(upper * lower, axis=0) / (np.sum((upper + lower) ** 2, axis=0) / 4 + 1e-12)
    return replace(signature, hole_weights=shared.clip(0, 0.8))


def _filled(inputs: Array, correlation: Array) -> Array:
    """Standardised inputs, with each gap filled by regression on the inputs that are there."""
    missing = np.isnan(inputs)
    rows = np.flatnonzero(missing.any(axis=1))
    patterns = missing[rows] @ 2.0 ** np.arange(inputs.shape[1])
    for pattern in np.unique(patterns):
        alike = rows[patterns == pattern]
        gaps = missing[alike[0]]
        among = correlation[np.ix_(~gaps, ~gaps)] + 1e-3 * np.eye(np.sum(~gaps))
        slopes = np.linalg.solve(among, correlation[np.ix_(~gaps, gaps)])
        inputs[np.ix_(alike, gaps)] = inputs[np.ix_(alike, ~gaps)] @ slopes
    return inputs


def _folds(sources: Array) -> Array:
    logs, log_of = np.unique(sources, return_inverse=True)
    if len(logs) >= CALIBRATION_FOLDS:
        return log_of % CALIBRATION_FOLDS
    # Too few logs to spare one: hold out short runs of cells instead.
    return np.arange(len(sources)) // 5 % CALIBRATION_FOLDS


def _log_probabilities(calibration: Array, outputs: Array) -> Array:
    scores = calibration[0] * outputs + calibration[1:]
    scores -= scores.max(axis=1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))


def _calibration(outputs: Array, indicators: Array, shares: Array) -> Array:
    """One slope, and an intercept for each unit, by the likelihood of held-out outputs."""
    from scipy.optimize import minimize

    start = np.r_[3.0, np.log(shares)]

    def loss(calibration: Array) -> tuple[float, Array]:
        logs = _log_probabilities(calibration, outputs)
        errors = np.exp(logs) - indicators
        pull = calibration - start
        gradient = np.r_[np.sum(errors * outputs), errors.sum(axis=0)]
        return pull @ pull / 2 - np.sum(logs * indicators), gradient + pull

    bounds = [(0, None), *[(None, None)] * len(shares)]
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x


def _memory(outputs: Array, groups: Array) -> float:
    """The sum over all lags of the outputs' autocorrelation within a unit of one hole."""
    errors = outputs - group_means(outputs, groups, groups.max() + 1)[groups]
    total, variance = 1.0, np.sum(errors**2) + 1e-12
    for lag in range(1, min(50, len(errors))):
        products = np.sum(errors[lag:] * errors[:-lag], axis=1)
        correlation = products[groups[lag:] == groups[:-lag]].sum() / variance
        if correlation < 0.1:
            break
        total += 2 * correlation
    return total
