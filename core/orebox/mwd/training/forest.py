"""Extra trees for interbedded rock, which judge a reading against the rest of its hole.

Thin beds have no order and no surfaces to go by. But a hole that crosses many of them shows its
own baseline, which differs from hole to hole with the tool, the rig and the depth of burial. So
half the trees see only the departures from it, and the others see levels shifted at random.
"""

import numpy as np
import pandas as pd
lazy from sklearn.tree import ExtraTreeClassifier

from orebox.base.compiled.kernel import kernel
from orebox.base.errors import InputError
from orebox.base.record import Array, Record, check_indices, check_shape
from orebox.mwd.profiles import Profiles, group_means
from orebox.mwd.training.calibration import fit_calibration, log_probabilities, sharpened

BASELINES = (5, 100, 10**9)  # in cells, each way
SMOOTHINGS = (0, 1, 4)  # likewise
REPEATS, FOLDS = 20, 3
TREE_CELLS, LEAF_CELLS = 5000, 6
SHIFT = 0.6  # of a level, in standard deviations between holes
MOST_CALIBRATION_CELLS = 10_000
LEAST_VOTE = 0.01


class BedForest(Record):
    """A fork sends a cell to `children[fork, 0]` if its input `inputs[fork]` is at most its cut.

    A root or child below zero is the leaf `-1 - child`, whose row of `votes` has each unit's share.
    `axes` are the principal components of the signals within holes.
    """

    roots: Array
    inputs: Array
    cuts: Array
    children: Array
    votes: Array
    calibration: Array
    axes: Array | None = None

    def __post_init__(self) -> None:
        forks, leaves = len(self.inputs), len(self.votes)
        check_shape(self.cuts, forks)
        check_shape(self.children, forks, 2)
        check_shape(self.votes, None, len(self.calibration) - len(SMOOTHINGS))
        check_indices(np.r_[self.roots, self.children.ravel()] + leaves, forks + leaves)
        if ((self.children >= 0) & (self.children <= np.arange(forks)[:, np.newaxis])).any():
            raise InputError("A tree loops back on itself.")

    def check_channels(self, count: int) -> None:
        if self.axes is not None:
            check_shape(self.axes, count, count)
        check_indices(self.inputs, count * (len(BASELINES) + (1 if self.axes is None else 4)))

    def probabilities(self, signals: Array, profiles: Profiles) -> Array:
        """NaN throughout a hole that lacks one of the channels."""
        inputs = _inputs(signals, profiles, self.axes)
        votes = _votes(inputs, self.roots, self.inputs, self.cuts, self.children, self.votes)
        votes[np.isnan(inputs).any(axis=1)] = np.nan
        return np.exp(log_probabilities(self.calibration, _scores(votes, profiles)))


def grow_forest(signals: Array, profiles: Profiles, units: Array, sources: Array) -> BedForest:
    """The holes are split into folds afresh for every few trees, and each goes without one.
    So each hole has trees that never saw it, whose votes are the ones to calibrate by."""

    cells, count, width = np.flatnonzero(units >= 0), units.max() + 1, signals.shape[1]
    learnt, holes = np.unique(profiles.hole_of[cells], return_inverse=True)
    within = signals[cells] - group_means(signals[cells], holes, len(learnt))[holes]
    spreads = within.std(axis=0).clip(1e-9)
    axes = np.linalg.eigh((within / spreads).T @ (within / spreads))[1] / spreads[:, np.newaxis]
    inputs, levels = _inputs(signals, profiles, axes), np.r_[:width, -width:0]
    shifts = SHIFT * group_means(inputs[cells][:, levels], holes, len(learnt)).std(axis=0)
    groups = np.unique(sources[cells], return_inverse=True)[1]
    if groups.max() + 1 < FOLDS:
        groups = np.arange(len(cells)) * 2 * FOLDS // len(cells)
    rng, trees = np.random.default_rng(0), []
    held_out = np.full((len(units), count), np.nan)
    held_out[cells] = 0
    for repeat in range(REPEATS):
        folds = (rng.permutation(groups.max() + 1) % FOLDS)[groups]
        for fold in range(FOLDS):
            own, rest = cells[folds == fold], cells[folds != fold]
            rows = rng.choice(rest, min(len(rest), TREE_CELLS), replace=False)
            tree = ExtraTreeClassifier(
                min_samples_leaf=LEAF_CELLS, max_features=0.5, random_state=rng.integers(2**31)
            )
            seen = inputs[rows]
            shifted = seen[:, levels] + shifts * rng.normal(size=(len(rows), len(levels)))
            seen[:, levels] = 0 if repeat % 2 else shifted
            trees.append(tree.fit(seen, units[rows]))
            held_out[own] += _votes(inputs[own], *_flattened([tree], count)) / REPEATS
    cells = cells[:: 1 + len(cells) // MOST_CALIBRATION_CELLS]
    start = np.r_[np.full(len(SMOOTHINGS), 1 / len(SMOOTHINGS)), np.zeros(count)]
    scores, indicators = _scores(held_out, profiles)[:, cells], np.eye(count)[units[cells]]
    # A hole's cells err together, so they are worth far fewer than their number.
    calibration = fit_calibration(scores, indicators, start, firmness=len(cells) / 100)
    calibration = sharpened(calibration, scores, units[cells], profiles.hole_of[cells])
    return BedForest(*_flattened(trees, count), calibration, axes)


def _flattened(trees: list, count: int) -> tuple[Array, Array, Array, Array, Array]:
    parts, forks, leaves = [], 0, 0
    for fitted in trees:
        tree = fitted.tree_
        leaf = tree.children_left < 0
        places = np.where(leaf, -leaves - np.cumsum(leaf), forks + np.cumsum(~leaf) - 1)
        children = places[np.column_stack([tree.children_left, tree.children_right])[~leaf]]
        votes = np.zeros((leaf.sum(), count), np.float32)
        votes[:, fitted.classes_] = tree.value[leaf, 0]
        parts.append((places[:1], tree.feature[~leaf], tree.threshold[~leaf], children, votes))
        forks, leaves = forks + len(children), leaves + len(votes)
    roots, inputs, cuts, children, votes = map(np.concatenate, zip(*parts, strict=True))
    return roots, inputs, cuts, children, votes


def _inputs(signals: Array, profiles: Profiles, axes: Array | None) -> Array:
    """Each signal, and how far it stands from each baseline. A gap takes the value above it.

    With `axes`, also its roughness, and the components of the last departure and of the signals.
    """
    filled = pd.DataFrame(signals).groupby(profiles.hole_of).ffill().to_numpy()
    means = group_means(signals, profiles.hole_of, len(profiles.holes))[profiles.hole_of]
    filled = np.where(np.isnan(filled), means, filled)
    departures = [filled - _running_means(filled, profiles, reach) for reach in BASELINES]
    columns = [filled, *departures]
    if axes is not None:
        squares = _running_means(departures[0] ** 2, profiles, BASELINES[0])
        columns += [np.sqrt(squares.clip(0)), departures[-1] @ axes, filled @ axes]
    return np.ascontiguousarray(np.hstack(columns, dtype=np.float32))


def _scores(votes: Array, profiles: Profiles) -> Array:
    return np.log([_running_means(votes, profiles, reach) + LEAST_VOTE for reach in SMOOTHINGS])


def _running_means(values: Array, profiles: Profiles, reach: int) -> Array:
    """Over the cells of the same hole within reach, leaving out NaN."""
    cells, holes = np.arange(len(values)), profiles.hole_of
    first = np.maximum(cells - reach, profiles.offsets[holes])
    end = np.minimum(cells + reach + 1, profiles.offsets[holes + 1])
    totals, counts = (
        np.pad(np.cumsum(each, axis=0, dtype=float), ((1, 0), (0, 0)))
        for each in (np.nan_to_num(values), np.isfinite(values))
    )
    known = counts[end] - counts[first]
    return (totals[end] - totals[first]) / np.where(known > 0, known, np.nan)


@kernel
def _votes(
    values: Array, roots: Array, inputs: Array, cuts: Array, children: Array, votes: Array
) -> Array:
    totals = np.zeros((len(values), votes.shape[1]))
    for root in roots:
        for row in range(len(values)):
            node = root
            while node >= 0:
                node = children[node, int(values[row, inputs[node]] > cuts[node])]
            for unit in range(votes.shape[1]):
                totals[row, unit] += votes[-1 - node, unit]
    return totals / len(roots)
