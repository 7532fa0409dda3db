"""The ground that the drilling supports, as a shape that can be measured and drawn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orebox.base.record import Array
from orebox.drillholes.database import Intervals
from orebox.geometry.kdtree import KDTree, build_tree
from orebox.geometry.spans import Spans
from orebox.geometry.surfaces import Surface
from orebox.ground.crossings import spans_through
from orebox.ground.prisms import Prisms

FIRST_PROBES, MOST_PROBES = 200, 20_000


@dataclass(frozen=True)
class Ground:
    """The prisms, before the surface cuts them.

    With a `drape`, their elevations are measured from that surface, so they follow the hills.
    With a `level`, the data are flat, and what holds at that level holds at every elevation.
    """

    prisms: Prisms
    drape: Surface | None = None
    level: float | None = None

    def spans(
        self,
        lines: Array,
        low: float = -np.inf,
        high: float = np.inf,
        core: Intervals | None = None,
    ) -> Spans:
        """Along columns of lines, (columns, lines, 2), and between two elevations.

        Each span takes the "label" of the run of `core` beside it, or else 0.
        """
        if not lines.size:
            return Spans.whole(0)
        core = self._unlabelled if core is None else core
        count = lines.shape[0] * lines.shape[1]
        lifts = self._lifts(lines.reshape(-1, 2))
        if self.level is None:
            own = spans_through(self.prisms, core, lines, low - lifts.max(), high - lifts.min())
            lows, highs = own.lows + lifts[own.lines], own.highs + lifts[own.lines]
            own = Spans(own.lines, lows, highs, own.labels)
        else:
            own = spans_through(self.prisms, core, lines, self.level, self.level)
            labels = own.labels_at(np.full(count, self.level), -1)
            own = Spans.whole(count).labelled(labels).take(labels >= 0)
        return own.overlap(Spans.whole(count, low, high))[0]

    def holds(self, xyz: Array) -> Array:
        return self.spans(xyz[:, np.newaxis, :2]).labels_at(xyz[:, 2], -1) == 0

    def extent(self, axes: Array) -> Array:
        """The lowest and the highest of the ground along each axis, of which the last is up."""
        lows, highs = self.prisms.bounds_along(axes)
        lows[:, 2], highs[:, 2] = lows[:, 2] + self._relief[0], highs[:, 2] + self._relief[1]
        return np.array([lows.min(axis=0), highs.max(axis=0)])

    def highest(self, surface: Surface) -> float:
        """The highest that a surface rises over the ground, as far as its corners show."""
        prisms = self.prisms
        corners = np.repeat(prisms.starts, prisms.counts, axis=0) + prisms.corners
        places = np.vstack([corners[:: 1 + len(corners) // MOST_PROBES], surface.mesh.vertices])
        places = places[np.argsort(-surface.elevations(places))]
        for chunk in np.split(places, range(FIRST_PROBES, len(places), MOST_PROBES)):
            if len(lines := self.spans(chunk[:, np.newaxis, :2]).lines):
                return float(surface.elevations(chunk[lines[:1]])[0])
        return np.inf

    @cached_property
    def cover(self) -> tuple[KDTree, float]:
        """Points, and a distance from them within which all the ground lies."""
        lows, highs = self.prisms.bounds + self._relief[:, :, np.newaxis] * [0, 0, 1]
        radii = np.linalg.norm(highs - lows, axis=1) / 2
        return build_tree((lows + highs) / 2), float(radii.max())

    @cached_property
    def _relief(self) -> Array:
        """The least and the most by which each prism is lifted."""
        prisms = self.prisms
        if not self.drape:
            return np.zeros((2, len(prisms.holes)))
        lifts = self._lifts(np.repeat(prisms.ends, prisms.counts, axis=0) + prisms.corners)
        own = self._lifts(prisms.ends)
        extremes = np.minimum, np.maximum
        return np.array([most(own, most.reduceat(lifts, prisms.offsets[:-1])) for most in extremes])

    @cached_property
    def _unlabelled(self) -> Intervals:
        holes = np.arange(self.prisms.holes.max() + 1)
        return Intervals(holes, 0.0 * holes, holes + np.inf, {"label": 0 * holes})

    def _lifts(self, places: Array) -> Array:
        return self.drape.elevations(places) if self.drape else np.zeros(len(places))
