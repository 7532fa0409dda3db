"""From a model and a bench's cleaned channels to a unit for every cell.

Each hole is first read on its own, with the logs as its only guide. Then, in a few rounds, the
bias of its rig and bit is taken out, and it is read again knowing where its neighbours met each
contact, and how many lenses and dykes.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record
from orebox.geometry.kdtree import build_tree, k_nearest
from orebox.mwd.labelling import markov_chain
from orebox.mwd.labelling.contact_surfaces import expected_elevations
from orebox.mwd.profiles import Profiles, group_means
from orebox.mwd.readings.channels import is_scaled, to_signals
from orebox.mwd.training.classifier import Evidence
from orebox.mwd.training.model import UnitModel

ROUNDS, SETTLING_ROUNDS = 4, 5
SAMPLED_HOLES = 40
CLEARLY_BETTER = 0.97
STRONGEST = 12.0  # log odds: no one reading is surer than this
CHUNK_CELLS = 20_000
STEEP = -0.5  # a hole that falls at 30 degrees or more crosses layers in their order
CONTACT_DOUBT = 0.15  # metres: no contact, logged or found, is known better
EXPECTATION_VARIANCE = 3.0  # of an expected contact with its long tails, in squared spreads
LEAST_EVIDENCE = 0.05  # the share of a found contact's precision that is always credited to it
BODY_LENGTH = 2.0  # metres down a hole, on average
RAREST_BODY = 1 / 1000  # a metre, of each rock
BODY_NEIGHBOURS = 6


class Decoding(Record):
    thinnest: float
    use_neighbours: bool


@dataclass(frozen=True)
class Decoded:
    """`unfamiliar` is the chance that a cell's rock is unlike any that the model learnt from.

    `drift` is how far each hole's signals lie from those that the model expects of its units.
    """

    units: Array
    probabilities: Array
    unfamiliar: Array
    evidence: Evidence
    drift: Array


@dataclass(frozen=True)
class Expected:
    """What is expected of each hole before it is read. `markov_chain.posterior` has the terms."""

    bases: Array
    spreads: Array
    body_rates: Array

    @classmethod
    def anywhere(cls, model: UnitModel, profiles: Profiles) -> Expected:
        holes, units = len(profiles.holes), len(model.units)
        unknown = np.full((holes, units), np.nan)
        return cls(unknown, unknown, np.full((holes, units + 1), RAREST_BODY / profiles.metre))


@dataclass(frozen=True)
class Found:
    """What reading the holes gives, in the terms of `markov_chain.posterior`."""

    probabilities: Array
    exits: Array
    bodies: Array

    @classmethod
    def nothing(cls, model: UnitModel, profiles: Profiles) -> Found:
        holes, units = len(profiles.holes), len(model.units)
        cells = np.empty((len(profiles.depths), units + 1))
        return cls(cells, np.zeros((holes, units, 3)), np.zeros((holes, units + 1)))

    @property
    def membership(self) -> Array:
        """Each unit's share of a cell, or NaN in unfamiliar rock."""
        known = 1 - self.probabilities[:, -1:]
        return self.probabilities[:, :-1] / np.where(known > 0.5, known, np.nan)


def decode(
    model: UnitModel,
    profiles: Profiles,
    decoding: Decoding,
    feedback: Feedback,
    corrected: Array | None = None,
) -> Decoded:
    """`corrected` has the unit of each cell that the user has set, and -1 elsewhere."""
    classifier, signals = model.classifier, _signals(model, profiles)
    corrected = np.full(len(signals), -1) if corrected is None else corrected
    fixed = corrected >= 0
    certain = np.eye(len(model.units) + 1)[corrected[fixed]]
    # The signatures are far quicker than the process, and can often settle the bias and surfaces.
    quick = classifier.signature_share > 0 or classifier.forest is not None
    rounds = ROUNDS if classifier.forest is None else 2
    drift = _rig_drift(model, profiles, signals, feedback)[profiles.rigs]
    expected, found = Expected.anywhere(model, profiles), Found.nothing(model, profiles)
    steps = classifier.signature.steps(signals)
    for turn in range(rounds):
        stage, levelled = (
            feedback.stage(turn, rounds, "Labelling"),
            signals - drift[profiles.hole_of],
        )
        if decoding.use_neighbours:
            expected = _expected(model, profiles, found, expected, stage)
        if quick and turn + 1 < rounds:
            logs = classifier.signature.evidence(levelled)
        else:
            logs = (evidence := _evidence(model, profiles, levelled, stage)).logs
        likelihoods = _weighed(model, profiles, logs)
        likelihoods[fixed] = certain + np.exp(-STRONGEST)
        found = _posterior(model, profiles, likelihoods, expected, stage, steps)
        drift = classifier.signature.drift(signals, found.membership, profiles)

    known, unfamiliar = found.probabilities[:, :-1], found.probabilities[:, -1:]
    if classifier.forest is not None:
        voted = classifier.forest.probabilities(signals, profiles)
        known = np.where(np.isnan(voted), known, voted * (1 - unfamiliar))
    probabilities = known + unfamiliar * _likeness(likelihoods[:, :-1])
    probabilities[fixed] = certain[:, :-1]
    units = np.where(fixed, corrected, _labels(profiles, probabilities, decoding.thinnest))
    return Decoded(units.astype(np.int16), probabilities, unfamiliar.ravel(), evidence, drift)


def _likeness(likelihoods: Array) -> Array:
    """Unfamiliar rock could be any of the units. The one most like it has a little more chance."""
    shares = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    return 0.1 * shares + 0.9 / shares.shape[1]


def from_contacts(model: UnitModel, profiles: Profiles, feedback: Feedback) -> Array:
    """Each unit's probability by the same rounds, had the readings said nothing."""
    expected, found = Expected.anywhere(model, profiles), Found.nothing(model, profiles)
    silence = np.ones_like(found.probabilities)
    for _ in range(ROUNDS):
        expected = _expected(model, profiles, found, expected, feedback)
        found = _posterior(model, profiles, silence, expected, feedback)
    return found.membership


def rig_changes(model: UnitModel, profiles: Profiles, drift: Array) -> pd.DataFrame:
    """For each rig that the model knows, the share by which each scaled channel has moved since."""
    relevelling = _relevelling(model, profiles).reindex(profiles.rig_names)
    by_rig = group_means(drift, profiles.rigs, len(profiles.rig_names))
    changes = relevelling - relevelling.mean() + by_rig
    return np.expm1(changes[list(filter(is_scaled, changes))].dropna(how="all"))


def _relevelling(model: UnitModel, profiles: Profiles) -> pd.DataFrame:
    """The logarithm of each rig's factors now over those in training. NaN unless it has both."""
    then = np.log(model.rig_factors.set_axis(model.rig_names))
    now = np.log(profiles.rig_factors.set_axis(profiles.rig_names))
    return (now - then).reindex(columns=list(model.classifier.channels))


def _signals(model: UnitModel, profiles: Profiles) -> Array:
    """The model's channels, on the scale of the rigs that it learnt from."""
    signals = to_signals(profiles.values.reindex(columns=list(model.classifier.channels)))
    signals += _relevelling(model, profiles).mean().fillna(0).to_numpy()
    return signals


def _rig_drift(model: UnitModel, profiles: Profiles, signals: Array, feedback: Feedback) -> Array:
    """Each rig's bias, from a sample of its holes, by the units' signatures alone.

    Bias and labels are settled together, which can go wrong from a poor start. So two are tried:
    that the rig reads true, and that it met the units in the shares that the model learnt from.
    Holes through many beds do meet them so.
    """
    places = pd.Series(profiles.rigs).groupby(profiles.rigs).cumcount().to_numpy()
    wanted = places % (1 + np.bincount(profiles.rigs) // SAMPLED_HOLES)[profiles.rigs] == 0
    sample, signals = profiles.only(wanted), signals[wanted[profiles.hole_of]]
    signature, rigs = model.classifier.signature, len(sample.rig_names)
    rig_of = sample.rigs[sample.hole_of]
    anywhere = Expected.anywhere(model, sample)

    def settled(bias: Array) -> tuple[Array, Array]:
        for _ in range(SETTLING_ROUNDS):
            evidence = signature.evidence(signals - bias[rig_of])
            likelihoods = _weighed(model, sample, evidence)
            membership = _posterior(model, sample, likelihoods, anywhere, feedback).membership
            strays = signals - membership @ signature.means
            bias = np.nan_to_num(group_means(strays, rig_of, rigs))
        misfits = np.sum(-evidence[:, :-1] * membership, axis=1, keepdims=True)
        misfits = np.fmin(misfits, -evidence[:, -1:])
        return bias, group_means(misfits, rig_of, rigs)

    means, typical = group_means(signals, rig_of, rigs), signature.means
    usual_mix = np.nan_to_num(means - model.classifier.shares @ typical)
    if model.classifier.forest is not None:
        return usual_mix
    beyond_any_mix = means - means.clip(typical.min(axis=0), typical.max(axis=0))
    true, true_misfit = settled(np.nan_to_num(beyond_any_mix))
    mixed, mixed_misfit = settled(usual_mix)
    return np.where(mixed_misfit < CLEARLY_BETTER * true_misfit, mixed, true)


def _evidence(model: UnitModel, profiles: Profiles, signals: Array, feedback: Feedback) -> Evidence:
    def of_chunk(start: int, _: Feedback) -> Evidence:
        cells = np.arange(start, min(start + CHUNK_CELLS, len(signals)))
        return model.classifier.evidence(signals, profiles, cells)

    parts = feedback.map(of_chunk, range(0, len(signals), CHUNK_CELLS))
    return Evidence(*map(np.concatenate, zip(*parts, strict=True)))


def _weighed(model: UnitModel, profiles: Profiles, evidence: Array) -> Array:
    """Cells within one memory of each other repeat one opinion, so they share its weight."""
    weight = min(1.0, profiles.cell_length / (model.classifier.memory * profiles.metre))
    return markov_chain.likelihoods_of(evidence, weight, STRONGEST)


def _expected(
    model: UnitModel, profiles: Profiles, found: Found, before: Expected, feedback: Feedback
) -> Expected:
    bases, spreads = _expected_bases(model, profiles, found.exits, before.spreads, feedback)
    return Expected(bases, spreads, _expected_bodies(profiles, found.bodies))


def _expected_bodies(profiles: Profiles, bodies: Array) -> Array:
    """Bodies are as common in a hole as they are in the holes next to it, and on the bench."""
    lengths = np.diff(profiles.offsets)[:, np.newaxis] * profiles.cell_length
    shares = np.tile(bodies.sum(axis=0) / lengths.sum(), (len(bodies), 1))
    placed = np.flatnonzero(np.isfinite(profiles.collars).all(axis=1))
    if len(placed) > BODY_NEIGHBOURS:
        collars = profiles.collars[placed]
        around = placed[k_nearest(build_tree(collars), collars, BODY_NEIGHBOURS + 1)[1][:, 1:]]
        shares[placed] = 0.2 * shares[placed] + 0.8 * (bodies / lengths)[around].mean(axis=1)
    return (shares / BODY_LENGTH).clip(RAREST_BODY) / profiles.metre


def _expected_bases(
    model: UnitModel, profiles: Profiles, exits: Array, earlier_spreads: Array, feedback: Feedback
) -> tuple[Array, Array]:
    """For each hole and layer, the elevation of the layer's base as the other holes have it.

    `exits` were found with the help of the round before, whose spreads are `earlier_spreads`.
    """
    bases, spreads = np.full((2, len(profiles.holes), len(model.units)), np.nan)
    steep = np.isfinite(profiles.collars).all(axis=1) & (profiles.directions[:, 2] <= STEEP)
    holes = np.flatnonzero(steep)
    if not len(holes):
        return bases, spreads
    stratigraphy, doubt = model.stratigraphy, (CONTACT_DOUBT * profiles.metre) ** 2
    middles = profiles.depths[(profiles.offsets[holes] + profiles.offsets[holes + 1]) // 2]
    for unit in np.flatnonzero(stratigraphy.layers):
        chance, moment, square = exits[holes, unit].T
        found = np.abs(chance - 1) < 0.2
        depths = np.divide(moment, chance, middles.copy(), where=found)
        places = profiles.positions(holes, depths)
        variances = (square[found] / chance[found] - depths[found] ** 2).clip(0)
        variances /= _share_of_evidence(variances, earlier_spreads[holes[found], unit])
        logged = stratigraphy.contacts[stratigraphy.contact_units == unit]
        bases[holes, unit], spreads[holes, unit] = expected_elevations(
            np.vstack([places[found], logged]),
            np.r_[variances, np.zeros(len(logged))] + doubt,
            places,
            np.where(found, np.cumsum(found) - 1, -1),
            feedback,
        )
    return bases, np.sqrt(spreads**2 + doubt)


def _share_of_evidence(variances: Array, spreads: Array) -> Array:
    """How much of each contact's precision comes from its own hole's readings.

    The rest echoes its neighbours. Passed back to them, it would make a bench sure of a guess.
    """
    echoed = np.nan_to_num(variances / (EXPECTATION_VARIANCE * spreads**2))
    return np.maximum(1 - echoed, LEAST_EVIDENCE)


def _posterior(
    model: UnitModel,
    profiles: Profiles,
    likelihoods: Array,
    expected: Expected,
    feedback: Feedback,
    steps: tuple[Array, Array] | None = None,
) -> Found:
    found = Found.nothing(model, profiles)
    pulls, costs = steps or np.empty((2, 0, 0))
    thickness = model.stratigraphy.thickness * profiles.metre / model.metre

    def read(batch: tuple[int, int, Array], _: Feedback) -> None:
        start, end, follows = batch
        markov_chain.posterior(
            likelihoods,
            pulls,
            costs,
            profiles.depths,
            profiles.elevations,
            profiles.offsets[start : end + 1],
            follows,
            thickness,
            model.classifier.shares,
            expected.bases[start:end],
            expected.spreads[start:end],
            expected.body_rates[start:end],
            BODY_LENGTH * profiles.metre,
            found.probabilities,
            found.exits[start:end],
            found.bodies[start:end],
        )

    list(feedback.map(read, _batches(model, profiles)))
    return found


def _labels(profiles: Profiles, probabilities: Array, thinnest: float) -> Array:
    labels = np.empty(len(probabilities), np.int16)
    markov_chain.best_labels(probabilities, profiles.edges[0], profiles.offsets, thinnest, labels)
    return labels


def _batches(model: UnitModel, profiles: Profiles) -> list[tuple[int, int, Array]]:
    """Runs of holes, with what may follow what in them. A flat or rising hole has no order."""
    flat = profiles.directions[:, 2] > STEEP
    changes = np.diff(flat) | (np.diff(profiles.offsets[:-1] // CHUNK_CELLS) > 0)
    cuts = [0, *(np.flatnonzero(changes) + 1), len(flat)]
    follows, anything = np.array(model.stratigraphy.follows), model.stratigraphy.unordered().follows
    return [(start, end, anything if flat[start] else follows) for start, end in pairwise(cuts)]
