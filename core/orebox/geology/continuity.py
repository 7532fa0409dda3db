"""Each unit's direction of continuity: the one that best predicts its logs in held-out holes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
lazy from scipy.optimize import least_squares

from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record, check_shape
from orebox.geology.kriging import neighbourhoods, weights_of
from orebox.geology.logs import Logs
from orebox.geometry.angles import direction
from orebox.geometry.kdtree import build_tree, k_nearest, nearest
from orebox.geometry.packing import transformed
from orebox.geometry.surfaces import Surface

NEIGHBOURS = 24
LEAF_SIZE = 64
NUGGET = 0.04
# Core is averaged over this share of the distance between holes.
SUPPORT = 0.4
PROBES = 2000
UNIT_PROBES = 640
LEAST_HOLES = 4
ROUNDS = 2
USUAL_RANGE = 3.0
TRIED_FLATNESS = 5.0
# The spread of the logarithms of the ranges: of the deposit's, and of a unit's about those.
FREEDOM, OWN_FREEDOM = 1.5, 0.6
MOST_EVIDENCE = 200
MOST_SEARCHED = 120_000
POLES = direction(
    [0, *range(0, 360, 60), *range(15, 375, 36), *range(0, 180, 30)],
    [90] + [60] * 6 + [28] * 10 + [0] * 6,
)
UPPER = np.triu_indices(3)
TWICE = np.sqrt(np.where(UPPER[0] == UPPER[1], 1, 2))


class Continuity(Record):
    """`frame @ offset` is in ranges. With a `ground`, heights are measured from it."""

    origin: Array
    frame: Array
    ground: Surface | None = None

    def __post_init__(self) -> None:
        check_shape(self.origin, 3)
        check_shape(self.frame, 3, 3)

    def reduced(self, xyz: Array) -> Array:
        xyz = np.require(_unfolded(xyz, self.ground), float, ["C", "W"])
        return transformed(xyz, self.origin.copy(), self.frame.copy())

    def restored(self, points: Array) -> Array:
        xyz = points @ np.linalg.inv(self.frame).T + self.origin
        return 2 * xyz - _unfolded(xyz, self.ground) if self.ground else xyz

    @property
    def ellipsoid(self) -> tuple[Array, Array]:
        """The ranges, longest first, and their axes as rows."""
        _, inverses, axes = np.linalg.svd(self.frame)
        return 1 / inverses[::-1], axes[::-1]


def _unfolded(xyz: Array, ground: Surface | None) -> Array:
    if ground:
        xyz = xyz.astype(float)
        xyz[:, 2] -= ground.elevations(xyz)
    return xyz


@dataclass(frozen=True)
class Guess:
    """The logarithm of a frame, as its upper triangle, and whether it follows the ground."""

    logarithm: Array
    draped: bool = False

    @classmethod
    def flattened(cls, pole: Array, flatness: float, draped: bool = False) -> Guess:
        matrix = np.log(flatness) * (np.outer(pole, pole) - np.eye(3) / 3)
        return cls(matrix[UPPER] * TWICE, draped)

    def frame(self, spacing: float) -> Array:
        matrix = np.zeros((3, 3))
        matrix[UPPER] = self.logarithm / TWICE
        logs, axes = np.linalg.eigh(matrix, "U")
        return axes * np.exp(logs) @ axes.T / (USUAL_RANGE * spacing)


@dataclass(frozen=True)
class Probes:
    """Points of the logs, which are predicted from the other holes. Rare units get more than
    their share, and `weights` makes up for that."""

    logs: Logs
    ground: Surface | None
    rows: Array
    weights: Array

    @classmethod
    def of(cls, logs: Logs, ground: Surface | None, count: int = PROBES) -> Probes:
        totals = np.bincount(logs.units, logs.lengths)[logs.units]
        return cls(logs, ground, np.arange(len(logs)), logs.lengths).drawn(totals**-0.5, count)

    def drawn(self, interest: Array, count: int) -> Probes:
        """Some of the probes, at even steps of weight times interest."""
        running = np.cumsum(self.weights * interest)
        places = np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1])
        places, repeats = np.unique(places, return_counts=True)
        weights = repeats / interest[places]
        return replace(self, rows=self.rows[places], weights=weights / weights.sum())

    @cached_property
    def _to_next_hole(self) -> tuple[Array, Array]:
        """Of each probe's nearest point in another hole: the offset, and the step to it."""
        logs, at = self.logs, self.logs.xyz[self.rows]
        found = nearest(logs.tree, at, groups=(logs.sites, logs.sites[self.rows]))[1]
        steps = (logs.xyz[found] - logs.xyz[found - 1]) * logs.joined[found, np.newaxis]
        return logs.xyz[found] - at, steps

    def gap(self, frame: Array) -> float:
        """The usual distance between holes, in ranges."""
        offsets, steps = (own @ frame.T for own in self._to_next_hole)
        along = np.sum(offsets * steps, axis=1) / np.sum(steps**2, axis=1).clip(1e-30)
        gaps = np.linalg.norm(offsets - along[:, np.newaxis] * steps, axis=1)
        return max(float(np.median(gaps)), 0.1 * self.logs.spacing * np.linalg.norm(frame, -2))

    def neighbours(self, points: Array, frame: Array, values: Array) -> tuple[Array, Array]:
        """Each probe's system, and its neighbours' means of the `values` at the `points`."""
        logs = self.logs
        keys = np.floor(logs.along(points, frame, logs.closeness) / (SUPPORT * self.gap(frame)))
        firsts, _, middles, means = logs.averaged(keys, points, values)
        tree, targets = build_tree(middles @ frame.T, LEAF_SIZE), points[self.rows]
        groups = logs.sites[firsts], logs.sites[self.rows]
        rows = k_nearest(tree, targets @ frame.T, NEIGHBOURS, groups=groups)[1]
        offsets = middles.take(rows, axis=0) - targets[:, np.newaxis]
        return neighbourhoods(offsets, rows >= 0, NUGGET), means.take(rows, axis=0)

    def predicted(self, points: Array, frame: Array, values: Array) -> Array:
        return _kriged(*self.neighbours(points, frame, values), frame)


def _kriged(systems: Array, values: Array, frame: Array) -> Array:
    return np.einsum("pn,pnv->pv", weights_of(systems, frame, 0, len(values)), values)


def fit_continuity(
    logs: Logs, ground: Surface | None, units: Array, feedback: Feedback
) -> list[Continuity]:
    """For each of these units. One that is in few holes keeps close to the whole deposit's."""
    origin, best = logs.xyz.mean(axis=0), [Guess(np.zeros(6))] * len(units)
    if len(logs) > MOST_SEARCHED:
        distances = np.linalg.norm((logs.xyz - np.median(logs.xyz, axis=0))[:, :2], axis=1)
        logs = logs.take(distances <= np.partition(distances, MOST_SEARCHED)[MOST_SEARCHED])
    if len(units) > 1 and len(np.unique(logs.sites)) >= LEAST_HOLES:
        frames = logs.xyz - origin, _unfolded(logs.xyz, ground) - origin
        best = _Search(Probes.of(logs, ground), *frames).best(units, feedback)
    return [
        Continuity(origin, own.frame(logs.spacing), ground if own.draped else None) for own in best
    ]


@dataclass(frozen=True)
class _Search:
    probes: Probes
    upright: Array
    draped: Array

    def best(self, units: Array, feedback: Feedback) -> list[Guess]:
        """The errors have many hollows, so planes of every attitude are tried first."""
        logs, usual = self.probes.logs, Guess(np.zeros(6))
        inside = (logs.units[:, np.newaxis] == units).astype(float)
        tried = [usual, *(Guess.flattened(pole, TRIED_FLATNESS) for pole in POLES)]
        for flatness in (TRIED_FLATNESS, TRIED_FLATNESS**2) if self.probes.ground else ():
            tried += [Guess.flattened(POLES[0], flatness, draped) for draped in (False, True)]
        some = replace(self, probes=self.probes.drawn(np.ones(len(self.probes.rows)), 1200))
        errors = list(feedback.part(0, 0.3).map(lambda own, _: some.errors(own, inside), tried))
        holes = len(np.unique(logs.sites))
        start = _likeliest(tried, np.sum(errors, axis=1), usual, FREEDOM, holes)
        common = some.refined(start, inside, usual, FREEDOM, holes)
        if len(units) < 3:
            return [common] * len(units)
        tried, errors = [*tried, common], [*errors, some.errors(common, inside)]
        expected = self.probes.predicted(*self.frame_of(common), inside)

        def own_best(place: int, _: Feedback) -> Guess:
            own = inside[:, [place]]
            holes = len(np.unique(logs.sites[own[:, 0] > 0]))
            if holes < LEAST_HOLES:
                return common
            start = _likeliest(tried, np.array(errors)[:, place], common, OWN_FREEDOM, holes)
            doubt = np.abs(own[self.probes.rows, 0] - expected[:, place])
            interest = doubt + 0.5 * doubt @ self.probes.weights + 1e-6
            near = replace(self, probes=self.probes.drawn(interest, UNIT_PROBES))
            return near.refined(start, own, common, OWN_FREEDOM, holes)

        return list(feedback.part(0.4, 1).map(own_best, range(len(units))))

    def frame_of(self, guess: Guess) -> tuple[Array, Array]:
        return self.draped if guess.draped else self.upright, guess.frame(self.probes.logs.spacing)

    def errors(self, guess: Guess, inside: Array) -> Array:
        """Each unit's mean squared error."""
        predicted = self.probes.predicted(*self.frame_of(guess), inside)
        return self.probes.weights @ (predicted.clip(0, 1) - inside[self.probes.rows]) ** 2

    def refined(
        self, guess: Guess, inside: Array, usual: Guess, freedom: float, holes: int
    ) -> Guess:
        """By least squares, with the neighbours found afresh in each round."""

        probes, spacing = self.probes, self.probes.logs.spacing

        def misfits(logarithm: Array, near: tuple[Array, Array]) -> Array:
            predicted = _kriged(*near, Guess(logarithm).frame(spacing))
            return ((predicted - inside[probes.rows]).T * np.sqrt(probes.weights)).ravel()

        def residuals(logarithm: Array, near: tuple[Array, Array], scale: float) -> Array:
            return np.r_[scale * misfits(logarithm, near), (logarithm - usual.logarithm) / freedom]

        for _ in range(ROUNDS):
            start, near = guess.logarithm, probes.neighbours(*self.frame_of(guess), inside)
            scale = np.sqrt(_evidence(holes) / (np.sum(misfits(start, near) ** 2) + 1e-6))
            limits = {"bounds": (start - 1, start + 1), "max_nfev": 4}
            found = least_squares(residuals, start, args=(near, scale), **limits)
            guess = Guess(found.x, guess.draped)
        return guess


def _evidence(holes: int) -> float:
    """About how many independent tests so many holes amount to."""
    return min(2 * holes, MOST_EVIDENCE)


def _likeliest(
    guesses: list[Guess], errors: Array, usual: Guess, freedom: float, holes: int
) -> Guess:
    departures = [
        np.sum((own.logarithm - usual.logarithm) ** 2) / freedom**2 + (own.draped != usual.draped)
        for own in guesses
    ]
    return guesses[np.argmin(_evidence(holes) * np.log(errors + 1e-6) + departures)]
