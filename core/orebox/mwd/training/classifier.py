"""From the channels at one place to the evidence for each unit there."""

from typing import Literal, NamedTuple

import numpy as np

from orebox.base.record import Array, Record, check_shape
from orebox.mwd.profiles import Profiles, group_means
from orebox.mwd.readings.channels import to_signals
from orebox.mwd.training.calibration import fit_calibration, log_probabilities
from orebox.mwd.training.forest import BedForest, grow_forest
from orebox.mwd.training.gaussian_process import GaussianProcess, best_hyperparameters, condition
from orebox.mwd.training.signature import Signature, fit_signature

Approach = Literal["multivariate", "apr"]

# Where each approach looks, in metres below the place being labelled.
WINDOWS = {"multivariate": (0.0,), "apr": (-0.9, -0.6, -0.3, 0.0, 0.3, 0.6, 0.9)}
MOST_TRAINING_CELLS = 20_000
FOLDS = 5
INTERBEDDED = 8  # contacts in the average hole that is learnt from
NEARLY_AS_RIGHT, CLEAR_SKILL = 0.02, 0.3
USUAL_SHARE = 0.99
UNFAMILIARITY = 3.0  # log odds of unfamiliar rock, for each factor of e in the variance


class Evidence(NamedTuple):
    """The log likelihood of each unit and then of unfamiliar rock, give or take a constant; and
    the Gaussian process's own probabilities and predictive variance."""

    logs: Array
    probabilities: Array
    variances: Array


class UnitClassifier(Record):
    """A Gaussian process on the units' indicators, with what it takes to feed it and read it.

    `calibration` turns its outputs into log odds. `memory` is the length of hole, in metres, over
    which its errors hang together, which gives one independent opinion. `usual_variances` are the
    highest that the process commonly gives in each unit, and `skill` is the share of the errors of
    always naming the commonest unit that it avoids. Both are from held-out logs.

    The process's odds level off in clear rock, where the signature's keep growing. So the signature
    has a `signature_share` of the evidence, if it tells the units apart clearly, and as well as
    the process does. Interbedded rock has a `forest` too.
    """

    approach: str
    channels: tuple[str, ...]
    signature: Signature
    centre: Array
    spread: Array
    process: GaussianProcess
    calibration: Array
    shares: Array
    memory: float
    usual_variances: Array | None = None
    skill: float | None = None
    signature_share: float = 0.0
    forest: BedForest | None = None

    def __post_init__(self) -> None:
        inputs = len(self.channels) * len(WINDOWS.get(self.approach, ()))
        check_shape(self.process.centres, None, inputs)
        check_shape(self.process.weights, None, len(self.shares))
        check_shape(self.signature.means, len(self.shares), len(self.channels))
        if self.usual_variances is not None:
            check_shape(self.usual_variances, len(self.shares))
        if self.forest is not None:
            self.forest.check_channels(len(self.channels))
            check_shape(self.forest.votes, None, len(self.shares))

    def evidence(self, signals: Array, profiles: Profiles, cells: Array) -> Evidence:
        """For some cells. The process needs every channel: a cell that lacks one goes by the
        signature of the rest."""
        whole = np.isfinite(signals[cells]).all(axis=1)
        evidence, variances = self.signature.evidence(signals[cells]), np.full(len(cells), np.nan)
        inputs = window_inputs(signals, profiles, self.approach, cells[whole])
        means, doubts = self.process.predict((inputs - self.centre) / self.spread)
        logs = log_probabilities(self.calibration, self._moderated(means, doubts)[np.newaxis])
        probabilities = np.full((len(cells), len(self.shares)), np.nan, np.float32)
        probabilities[whole], variances[whole] = np.exp(logs), doubts + self.process.noise

        typical, units = evidence[whole], logs - np.log(self.shares)
        odds = typical[:, -1] - typical[:, :-1].max(axis=1)
        if self.usual_variances is not None:
            odds = UNFAMILIARITY * np.log(doubts / self.usual_variances[units.argmax(axis=1)])
        own = np.column_stack([units, units.max(axis=1) + odds])
        evidence[whole] = own + self.signature_share * (typical - own)
        return Evidence(evidence, probabilities, variances)

    def _moderated(self, means: Array, variances: Array) -> Array:
        """Averaging the odds over the predictive distribution comes close to shrinking its mean."""
        widening = 1 + np.pi / 8 * self.calibration[0] ** 2 * np.nan_to_num(variances)
        return means / np.sqrt(widening)[:, np.newaxis]


def window_inputs(signals: Array, profiles: Profiles, approach: str, cells: Array) -> Array:
    """For some cells, the mean signals about each place in the approach's window.

    Where the window runs off the hole, or into a gap, the cell's own signals stand in.
    """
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
        columns.append(np.divide(totals, counts, out=signals[cells], where=counts > 0))
    return np.hstack(columns)


def fit_classifier(
    profiles: Profiles,
    channels: tuple[str, ...],
    approach: str,
    units: Array,
    sources: Array,
    hyperparameters: Array | None = None,
) -> tuple[UnitClassifier, Array]:
    """Learn from the cells whose unit is not -1, which must have every channel.

    `sources` is the log that gave each its unit. Also gives the unit that each cell is like with
    its own log held out, or -1 if it is like none that is known.
    """
    signals = to_signals(profiles.values[list(channels)])
    cells = np.flatnonzero(units >= 0)
    indicators = np.eye(units.max() + 1)[units]
    indicators[units < 0] = np.nan
    signature = fit_signature(signals, indicators, profiles)
    holes = profiles.hole_of[cells]
    contacts = np.sum((np.diff(units[cells]) != 0) & (np.diff(holes) == 0))
    interbedded = contacts >= INTERBEDDED * len(np.unique(holes))
    forest = grow_forest(signals, profiles, units, sources) if interbedded else None
    signals -= signature.drift(signals, indicators, profiles)[profiles.hole_of]

    spared = np.arange(len(cells)) // 100 % (1 + len(cells) // MOST_TRAINING_CELLS) > 0
    cells, spare = cells[~spared], cells[spared & (forest is None)]
    inputs = window_inputs(signals, profiles, approach, cells)
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0).clip(1e-6)
    inputs = (inputs - centre) / spread

    indicators = indicators[cells]
    shares = (indicators.sum(axis=0) + 1) / (len(cells) + indicators.shape[1])
    outputs = indicators - shares
    folds = _folds(sources[cells])
    if hyperparameters is None:
        hyperparameters = best_hyperparameters(inputs, outputs)
    process, held_out, variances = condition(hyperparameters, inputs, outputs, folds)
    calibration = fit_calibration(held_out[np.newaxis], indicators, np.r_[3.0, np.log(shares)])
    wrong = np.mean((held_out + shares).argmax(axis=1) != units[cells])
    likeliest = (signature.evidence(signals[cells])[:, :-1] + np.log(shares)).argmax(axis=1)
    skill = float(1 - wrong / (1 - shares.max())) if len(shares) > 1 else None
    fits = np.mean(likeliest != units[cells]) <= wrong + NEARLY_AS_RIGHT
    usual = [
        np.quantile(variances[own] if own.any() else variances, USUAL_SHARE)
        for own in indicators.T > 0
    ]
    memory = _memory(held_out, profiles.hole_of[cells] * len(shares) + units[cells])
    classifier = UnitClassifier(
        approach,
        channels,
        signature,
        centre,
        spread,
        process,
        calibration,
        shares,
        # Cells whose windows overlap have readings in common.
        max(memory * profiles.cell_length / profiles.metre, float(np.ptp(WINDOWS[approach]))),
        np.array(usual),
        skill,
        0.5 if fits and (skill or 0) > CLEAR_SKILL else 0.0,
        forest,
    )
    others = process.predict((window_inputs(signals, profiles, approach, spare) - centre) / spread)
    likenesses = np.full(len(units), -1)
    for own, (means, doubts) in ((cells, (held_out, variances)), (spare, others)):
        likest = (means + shares).argmax(axis=1)
        likenesses[own] = np.where(doubts <= np.array(usual)[likest], likest, -1)
    return classifier, likenesses


def _folds(sources: Array) -> Array:
    logs, log_of = np.unique(sources, return_inverse=True)
    if len(logs) >= FOLDS:
        return log_of % FOLDS
    # Too few logs to spare one: hold out short runs of cells instead.
    return np.arange(len(sources)) // 5 % FOLDS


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
