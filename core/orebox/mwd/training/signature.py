"""The typical readings of each unit, against which the bias of a rig or a worn bit shows."""

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.record import Array, Record
from orebox.mwd.profiles import Profiles, group_means

RIG_DOUBT = 1  # a rig's bias is half believed once it has drilled this many holes
FAR_OUT = 1.5  # standard deviations beyond the usual misfit
SMOOTHED = 0.1  # the correlation between one step and the next


class Signature(Record):
    """What each unit typically reads, and how cells and whole holes stray from that.

    `step_weights` weigh the squared step in each signal from one cell to the next.
    """

    means: Array
    noise: Array
    hole_weights: Array
    step_weights: Array | None = None

    def evidence(self, signals: Array) -> Array:
        """Each unit's log likelihood, were the signals that are there normal and independent.

        A last column is for unfamiliar rock, which is likeliest where every unit fits badly.
        """
        return _evidence(np.ascontiguousarray(signals / self.noise), self.means / self.noise)

    def steps(self, signals: Array) -> tuple[Array, Array]:
        """`pulls` and `costs`, of which `pulls[cell, b] / pulls[cell, a] * costs[a, b]` is how much
        likelier the step into a cell is if the rock changes there from a to b than if it does not.

        Noise that persists down a hole hides a unit's level, but not the step at its edge.
        `pulls` is NaN where the step is not known.
        """
        weights = np.zeros_like(self.noise) if self.step_weights is None else self.step_weights
        read = np.isfinite(signals).any(axis=0)
        means, weights = (self.means - self.means.mean(axis=0))[:, read], weights[read]
        logs = np.diff(signals[:, read], axis=0, prepend=np.nan) @ (means * weights).T
        gaps = (means[:, np.newaxis] - means) ** 2 @ weights
        return np.exp(logs.clip(-300, 300)), np.exp(-gaps / 2)

    def drift(self, signals: Array, membership: Array, profiles: Profiles) -> Array:
        """How far each hole reads from what its units lead one to expect, by rig and bit wear."""
        holes = len(profiles.holes)
        strays = group_means(signals - membership @ self.means, profiles.hole_of, holes)
        rigs = len(profiles.rig_names)
        drilled = np.bincount(profiles.rigs, np.isfinite(strays).any(axis=1), rigs)[:, np.newaxis]
        by_rig = np.nan_to_num(group_means(strays, profiles.rigs, rigs))
        by_rig = (by_rig * drilled / (drilled + RIG_DOUBT))[profiles.rigs]
        return by_rig + self.hole_weights * np.nan_to_num(strays - by_rig)


@kernel
def _evidence(signals: Array, means: Array) -> Array:
    logs = np.zeros((len(signals), len(means) + 1))
    for cell in range(len(signals)):
        known = 0
        for channel in range(means.shape[1]):
            if np.isfinite(signals[cell, channel]):
                known += 1
                for unit in range(len(means)):
                    logs[cell, unit] -= (signals[cell, channel] - means[unit, channel]) ** 2 / 2
        logs[cell, -1] = -((np.sqrt(known) + FAR_OUT) ** 2) / 2
    return logs


def fit_signature(signals: Array, indicators: Array, profiles: Profiles) -> Signature:
    """From the cells whose indicators are not NaN."""
    known = np.isfinite(indicators[:, 0])
    units, unknown = indicators[known].argmax(axis=1), np.zeros(signals.shape[1])
    levelled = signals
    for _ in range(3):
        means = group_means(levelled[known], units, indicators.shape[1])
        drift = Signature(means, unknown, unknown).drift(signals, indicators, profiles)
        levelled = signals - drift[profiles.hole_of]
    strays = levelled - indicators @ means

    # What a hole's upper and lower halves have in common is the hole's, and not noise.
    middles = (profiles.offsets[:-1] + profiles.offsets[1:]) // 2
    halves = 2 * profiles.hole_of + (np.arange(len(signals)) >= middles[profiles.hole_of])
    by_half = np.nan_to_num(group_means(strays, halves, 2 * len(middles)))
    upper, lower = by_half[::2], by_half[1::2]
    shared = np.sum(upper * lower, axis=0) / (np.sum((upper + lower) ** 2, axis=0) / 4 + 1e-12)
    noise = np.maximum(strays[known].std(axis=0), 0.1 * signals[known].std(axis=0))
    noise = noise.clip(1e-6)
    step_weights = _step_weights(strays / noise, profiles) / noise**2
    return Signature(means, noise, shared.clip(0, 0.8), step_weights)


def _step_weights(strays: Array, profiles: Profiles) -> Array:
    """A squared step weighs r / (1 - r²), in standard noise whose correlation between cells is r.

    Where one step tends to carry on into the next, the rig has smoothed its readings, and a
    contact has no step of its own.
    """
    steps = np.diff(strays, axis=0)
    steps[np.diff(profiles.hole_of) != 0] = np.nan
    pairs = np.stack([steps[:-1], steps[1:]])
    first, second = pairs[:, np.isfinite(pairs).all(axis=(0, 2))]
    if not len(first):
        return np.zeros(strays.shape[1])
    squares = np.mean(first**2, axis=0)
    r = (1 - squares / 2).clip(0, 0.9)
    return np.where(np.mean(first * second, axis=0) < SMOOTHED * squares, r / (1 - r**2), 0)
