"""Layers and weathering surfaces: contacts in order from the top, which may meet but not cross."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.geology.guides import Guide, agreeing, points_of
from orebox.geology.logs import Logs
from orebox.geology.relief import Relief, reconciled, usual_gap
from orebox.geometry.booleans import lattice_over, slab, triangles_over
from orebox.geometry.mesh import Mesh
from orebox.geometry.surfaces import Surface

# In distances between holes.
RANGE, STEP, CLEARANCE = 3.0, 0.2, 0.02
SMOOTHNESS = 0.8
MOST_NODES = 40_000
PASSES = 4


@dataclass(frozen=True)
class Crossings:
    """Where holes cross a contact, and places that it must pass above or below."""

    on: Array
    above: Array
    below: Array


def stages(logs: Logs, count: int) -> Array:
    """Each point's place in the sequence: 0 over it, then its layer, then `count` + 1 under it.

    The logs' units are the layers from 1, and 0 for other rock. Each hole takes the order that
    agrees with most of its length.
    """
    firsts, lasts = logs.runs
    lengths, found = np.add.reduceat(logs.lengths, firsts), np.zeros(len(firsts), int)
    agrees = logs.units[firsts, np.newaxis] == np.r_[0 : count + 1, 0]
    for runs in np.split(np.arange(len(firsts)), np.flatnonzero(~logs.joined[firsts])[1:]):
        runs = runs if logs.xyz[firsts[runs[0]], 2] >= logs.xyz[lasts[runs[-1]], 2] else runs[::-1]
        totals = np.zeros((len(runs) + 1, count + 2))
        for place, run in enumerate(runs):
            totals[place + 1] = np.maximum.accumulate(totals[place]) + agrees[run] * lengths[run]
        stage = count + 1
        for place in range(len(runs), 0, -1):
            # A hole that meets no layer counts as under them all.
            found[runs[place - 1]] = stage = stage - int(totals[place, stage::-1].argmax())
    return np.repeat(found, lasts - firsts + 1)


def crossings(logs: Logs, stage: Array, contact: int) -> Crossings:
    """Of the contact under this stage. A hole that lacks the stage only limits the contact."""
    upper = stage <= contact
    after = logs.changes(upper)
    places = (logs.xyz[after] + logs.xyz[after - 1]) / 2
    present = np.minimum(stage[after], stage[after - 1]) == contact
    traces = np.cumsum(~logs.joined)
    ends = (~logs.joined | ~logs.continues) & ~np.isin(traces, traces[after])
    above = np.vstack([places[~present], logs.xyz[ends & ~upper]])
    return Crossings(places[present], above, logs.xyz[ends & upper])


@dataclass(frozen=True)
class Contact:
    """Heights over a `base`, which is an earlier contact, the ground, or else a tilted plane."""

    base: Contact | Surface | Array
    relief: Relief | None = None

    def elevations(self, places: Array) -> Array:
        if isinstance(self.base, np.ndarray):
            heights = places[:, :2] @ self.base[:2] + self.base[2]
        else:
            heights = self.base.elevations(places)
        return heights + self.relief.at(places) if self.relief else heights


def layer_meshes(
    logs: Logs,
    stage: Array,
    guides: Sequence[Sequence[Guide]],
    ground: Surface | None,
    bounds: Mesh,
    feedback: Feedback,
) -> list[Mesh]:
    """A solid for each layer, with `guides` holding points on the base of each."""
    low, high = bounds.vertices.min(axis=0) - 1, bounds.vertices.max(axis=0) + 1
    found = [crossings(logs, stage, contact) for contact in range(len(guides) + 1)]
    points = [found[0].on]
    for own, given in zip(found[1:], guides, strict=True):
        given = agreeing(given, own.on, np.eye(3)[2], usual_gap(own.on, logs.spacing), feedback)
        points.append(np.vstack([own.on, points_of(given, logs.spacing)]))
    nodes = lattice_over(low, high, STEP * logs.spacing, MOST_NODES)
    places = np.unique(np.vstack([nodes, np.vstack(points)[:, :2]]).round(2), axis=0)
    triangles, roofs = triangles_over(places), np.full(len(places), high[2])
    bases: list[Contact | Surface] = [ground] if ground else []
    meshes = []
    for number, (own, through) in enumerate(zip(found, points, strict=True)):
        if len(through):
            contact = _fitted(own, through, bases, logs.spacing)
            floors = contact.elevations(places).clip(low[2])
            bases = [*bases[: bool(ground)], contact]
        else:
            floors = np.full(len(places), low[2] if (stage == number).any() else np.inf)
            floors = np.minimum(floors, roofs + 1)
        meshes.append(slab(places, triangles, floors, roofs))
        roofs = np.minimum(roofs, floors)
    return meshes[1:]


def _fitted(
    limits: Crossings, points: Array, bases: Sequence[Contact | Surface], spacing: float
) -> Contact:
    """Over whichever base best predicts each crossing from the others, and within the limits."""
    gap, middle = usual_gap(points, spacing), points.mean(axis=0)
    offsets = points - middle
    scatter = offsets[:, :2].T @ offsets[:, :2] + (0.3 * spacing) ** 2 * np.eye(2)
    slopes = np.linalg.solve(scatter, offsets[:, :2].T @ offsets[:, 2])
    plane = np.r_[slopes, middle[2] - slopes @ middle[:2]]

    def over(base: Contact | Surface | Array, through: Array) -> Contact:
        heights = reconciled(through, through[:, 2] - Contact(base).elevations(through), gap)
        return Contact(base, Relief.through(through, heights, RANGE * gap, SMOOTHNESS))

    def error(contact: Contact) -> float:
        return float(np.abs(contact.relief.held_out()[0]).mean()) if contact.relief else 0.0

    tried = [over(base, points) for base in [*bases[::-1], plane]]
    contact = min(tried, key=error) if len(points) > 3 else tried[0]
    signs = np.repeat([1, -1], [len(limits.above), len(limits.below)])
    bounds = np.vstack([limits.above, limits.below])
    for _ in range(PASSES):
        broken = signs * (contact.elevations(bounds) - bounds[:, 2]) < 0
        if not broken.any():
            break
        cleared = bounds[broken] + np.outer(signs[broken] * CLEARANCE * spacing, (0, 0, 1))
        points, bounds, signs = np.vstack([points, cleared]), bounds[~broken], signs[~broken]
        contact = over(contact.base, points)
    return contact
