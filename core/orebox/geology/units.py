"""The probability of each logged unit at any place, from what is kriged for all of them.

Held-out holes show how far to trust each kind of evidence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
lazy from scipy.optimize import minimize

from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array, Record, check_shape
from orebox.base.settings import in_words
from orebox.geology.continuity import LEAST_HOLES, Continuity, Probes, fit_continuity
from orebox.geology.guides import Guide
from orebox.geology.logs import Logs
from orebox.geology.steering import Bend
from orebox.geology.unit import Kriged, Unit
from orebox.geometry.booleans import cut
from orebox.geometry.isosurface import isosurface, lattice_nodes
from orebox.geometry.mesh import Mesh
from orebox.geometry.surfaces import Surface

FLOOR, TRACE = 0.3, 0.01
USUAL_TRUST = np.array([0.9, 0.7])
# Enough that a unit is the likeliest where it was logged, however little the holes agree.
LEAST_TRUST, MOST_OFFSET = (0.5, 0.0), 0.3
CALIBRATION_PROBES = 4000
LEAST_PROBABILITY = 0.01
# A near tie goes to the rarer unit, or thin units would be the likeliest almost nowhere. The choice
# gets the most length right, plus FAVOUR times the mean over the units of each one's share right.
FAVOUR, MOST_FAVOURED = 0.1, 3.0
# In distances between holes: a solid's finest detail, and how far past its logs it can reach.
FINEST, BEYOND = 0.12, 2.0
FAR_OUTSIDE = -4.0
BODY_TRUST, BODY_NUGGET = np.array([0.4, 1.2]), 1e-4


class Units(Record):
    """`trust` weights the evidence for any unit, and `offsets` keeps each one's proportion."""

    members: tuple[Unit, ...]
    trust: Array
    offsets: Array
    bends: tuple[Bend, ...] = ()

    def __post_init__(self) -> None:
        check_shape(self.trust, len(USUAL_TRUST))
        check_shape(self.offsets, len(self.members))

    @property
    def numbers(self) -> list[int]:
        return [unit.number for unit in self.members]

    @property
    def _favours(self) -> Array:
        shares = np.array([unit.share for unit in self.members]).clip(1e-9)
        return np.log(np.minimum(1 + FAVOUR / (len(shares) * shares), MOST_FAVOURED))

    def scores(self, xyz: Array) -> tuple[Array, Array]:
        """As (place, member): scores, of which the likeliest has the highest, and kriged shares."""
        xyz = self._unbent(xyz)
        shares, contacts = np.stack([unit.at(xyz).T for unit in self.members], axis=1).mT
        scores = self.trust[0] * _log_shares(shares, self.members) + self.trust[1] * contacts
        return scores + (self.offsets + self._favours), shares

    def probabilities(self, xyz: Array) -> Array:
        scores, shares = self.scores(xyz)
        best, favours = scores.argmax(axis=1), self._favours
        lags = scores - scores.max(axis=1, keepdims=True)
        # The favour fades away from a tie, so that each unit keeps its proportion.
        unfavoured = lags + (favours[best] - favours[:, np.newaxis]).T * (1 - np.exp(2 * lags))
        odds = np.exp(np.minimum(unfavoured, 0.2 * lags))
        odds *= (lags == 0) | (shares > TRACE) & (odds > LEAST_PROBABILITY)
        return odds / odds.sum(axis=1, keepdims=True)

    def lead(self, place: int, xyz: Array) -> Array:
        """By how much a member's score is above all the others'."""
        found = np.full(len(xyz), FAR_OUTSIDE)
        rows = np.flatnonzero(self.members[place].at(self._unbent(xyz))[:, 0] > 3 * TRACE)
        scores = self.scores(xyz[rows])[0]
        others = np.delete(scores, place, axis=1).max(axis=1, initial=-1e9)
        found[rows] = (scores[:, place] - others).clip(FAR_OUTSIDE, -FAR_OUTSIDE)
        return found

    def mesh(self, place: int, bounds: Mesh, most_nodes: int, exact: bool = False) -> Mesh:
        """Where a member is the likeliest. The lattice is finest across its continuity."""
        unit = self.members[place].own
        axes = np.linalg.svd(unit.continuity.frame)[0].T
        axes[2] *= np.sign(np.linalg.det(axes))
        bent = [unit.continuity.reduced(bend.centre[np.newaxis]) for bend in self.bends]
        own = np.vstack([unit.field.points[unit.field.values[:, 0] > 0.5], *bent]) @ axes.T
        allowed = unit.continuity.reduced(np.vstack([bounds.vertices, bounds.corners.mean(axis=1)]))
        allowed = np.vstack([allowed @ axes.T, own])
        low = np.maximum(own.min(axis=0) - BEYOND * unit.gap, allowed.min(axis=0) - unit.gap / 4)
        high = np.minimum(own.max(axis=0) + BEYOND * unit.gap, allowed.max(axis=0) + unit.gap / 4)
        step = max(FINEST * unit.gap, np.cbrt(np.prod(high - low) / most_nodes))
        nodes = lattice_nodes(low @ axes, step * axes, np.ceil((high - low) / step).astype(int) + 1)

        def lead(points: Array) -> Array:
            return self.lead(place, unit.continuity.restored(points))

        values = lead(nodes.reshape(-1, 3)).reshape(nodes.shape[:3])
        found = isosurface(values, low @ axes, step * axes, lead if exact else None)
        mesh = Mesh(unit.continuity.restored(found.vertices), found.triangles)
        return cut(mesh, [bounds], tolerance=0.03 * step * unit.continuity.ellipsoid[0][2])

    def steered(
        self, guides: Mapping[int, Sequence[Guide]], logs: Logs, feedback: Feedback
    ) -> Self:
        """With each unit's contact bent through its guides."""
        units, fixed = self, logs.xyz
        for place, unit in enumerate(self.members):
            for guide in guides.get(unit.number, ()):
                pole = unit.own.across(guide.point) if guide.pole is None else guide.pole
                bend = Bend.through(guide, pole, partial(units.lead, place), fixed, logs.spacing)
                message = (
                    f"The point at {in_words(guide.point)} is on a hole, or far from any contact "
                    f"of {guide.unit}. To carry a unit farther, add points step by step."
                )
                feedback.report(Finding("Point not used", message, "warning", int(not bend)))
                if bend:
                    units = replace(units, bends=(bend, *units.bends))
                    fixed = np.vstack([fixed, guide.point])
        return units

    def _unbent(self, xyz: Array) -> Array:
        for bend in self.bends:
            xyz = bend.sources(xyz)
        return xyz


def fit_units(logs: Logs, ground: Surface | None, feedback: Feedback) -> Units:
    numbers = np.unique(logs.units)
    continuities = fit_continuity(logs, ground, numbers, feedback.part(0, 0.6))
    probes = Probes.of(logs, ground, CALIBRATION_PROBES)
    work = list(zip(numbers.tolist(), continuities, strict=True))
    fitted = feedback.part(0.6, 1).map(lambda job, _: Unit.fitted(*job, probes), work)
    members, predicted = zip(*fitted, strict=True)
    logged = logs.units[probes.rows, np.newaxis] == numbers
    if len(np.unique(logs.sites)) < LEAST_HOLES:
        return Units(members, USUAL_TRUST, np.zeros(len(members)))
    shares, contacts = np.transpose(predicted)
    evidence = np.stack([_log_shares(shares, members), contacts], axis=-1)
    return Units(members, *_calibrated(evidence, logged, probes))


def fit_body(logs: Logs, continuity: Continuity) -> Units:
    """Units 0 and 1, outside and inside, which meet at the logged contacts themselves."""
    inside, gap = logs.units == 1, Probes.of(logs, None).gap(continuity.frame)
    after = logs.changes(inside)
    body = Kriged.of(logs, inside, continuity, gap, BODY_NUGGET)[0]
    body = body.with_contacts((logs.xyz[after] + logs.xyz[after - 1]) / 2)
    outside = replace(body, field=replace(body.field, values=(1, 0) - body.field.values))
    return Units((Unit(0, 0.5, outside), Unit(1, 0.5, body)), BODY_TRUST, np.zeros(2))


def _log_shares(shares: Array, members: Sequence[Unit]) -> Array:
    return np.log(shares.clip(0, 1) + FLOOR * np.array([unit.share + 0.01 for unit in members]))


def _normalised(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _calibrated(evidence: Array, logged: Array, probes: Probes) -> tuple[Array, Array]:
    """The trust and offsets under which the probes' logs are likeliest. With few holes they stay
    near the usual ones, unless the held-out logs are all but exact."""
    kinds, holes = len(USUAL_TRUST), len(np.unique(probes.logs.sites))
    usual = np.r_[USUAL_TRUST, np.zeros(logged.shape[1])]

    def loss(parameters: Array) -> tuple[float, Array]:
        shares = _normalised(evidence @ parameters[:kinds] + parameters[kinds:])
        excess = (shares - logged) * probes.weights[:, np.newaxis]
        departure = np.sum((parameters - usual) ** 2)
        pull = (parameters - usual) / (5 * holes * (1 + departure))
        misfit = -probes.weights @ np.log(shares[logged] + 1e-300)
        slope = np.r_[np.tensordot(excess, evidence, 2), excess.sum(axis=0)]
        return misfit + np.log1p(departure) / (10 * holes), slope + pull

    bounds = [(least, None) for least in LEAST_TRUST] + [
        (-MOST_OFFSET, MOST_OFFSET)
    ] * logged.shape[1]
    found = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
    return found[:kinds], found[kinds:]
