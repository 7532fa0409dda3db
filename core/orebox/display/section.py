"""A plan or section, and the cutting of shapes by it."""

import numpy as np
from pydantic import Field

from orebox.base.record import Array
from orebox.base.settings import Number, Place, Settings
from orebox.base.text.numerals import coordinate
from orebox.geometry.angles import direction
lazy from orebox.drillholes.columns import counting

AXIS_NAMES = ("Easting", "Northing", "Elevation")
# A plane is moved back by this share of a box's depth, to be clear of the face that it lies on.
HAIR = 1e-7

# The six ways along edges from a box's nearest corner to its farthest, in order round the box.
# A plane crosses each once, and the crossings are the corners of the cut, some of them repeated.
_PATHS = ((0, 1, 2), (0, 2, 1), (2, 0, 1), (2, 1, 0), (1, 2, 0), (1, 0, 2))


class Section(Settings):
    """A slab, looked at along an azimuth and dip.

    A drawn section has a point on the line that was drawn, and `position` is its distance beyond
    that line. Otherwise `position` is its easting, northing or elevation. `solid` keeps all that
    lies behind the slab too.
    """

    azimuth: float
    dip: float = Field(ge=-90, le=90)
    position: Number
    thickness: Number = Field(gt=0)
    drawn_through: Place | None = None
    solid: bool = False

    @property
    def normal(self) -> Array:
        return direction(self.azimuth, self.dip).round(14)

    @property
    def axis(self) -> int | None:
        return None if self.drawn_through else int(np.abs(self.normal).argmax())

    @property
    def point(self) -> Array:
        if self.drawn_through:
            return self.drawn_through + self.position * self.normal
        return self.position * np.abs(self.normal)

    @property
    def title(self) -> str:
        reach = f"± {coordinate(self.thickness / 2)}"
        if self.axis is None:
            return f"Section looking to {self.azimuth % 360:03.0f}°, {reach}"
        kind = "Plan" if self.axis == 2 else "Section"
        return f"{kind} at {AXIS_NAMES[self.axis].lower()} {coordinate(self.position)} {reach}"

    def flipped(self) -> Section:
        """The same slab, from its other side."""
        if self.axis == 2:
            return self.replace(dip=-self.dip)
        position = -self.position if self.drawn_through else self.position
        return self.replace(azimuth=(self.azimuth + 180) % 360, position=position)

    def beyond(self, xyz: Array) -> Array:
        """How far behind the middle plane each point is."""
        return (xyz - self.point) @ self.normal

    def holds(self, xyz: Array) -> Array:
        near, far = self._limits
        beyond = self.beyond(xyz)
        return (beyond >= near) & (beyond <= far)

    def met_by(self, start: Array, along: Array) -> Array | None:
        """Where a line meets the middle plane, unless it runs along it."""
        slope = float(along @ self.normal)
        return start - along * self.beyond(start) / slope if abs(slope) > 1e-3 else None

    def clip(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Which segments reach the slab, and the (n, 2, 3) ends of their parts inside it."""
        near, far = self._limits
        first, last = self.beyond(starts), self.beyond(ends)
        rows = np.flatnonzero((np.maximum(first, last) >= near) & (np.minimum(first, last) <= far))
        beyond = np.column_stack([first[rows], last[rows]])
        rise = np.diff(beyond)
        shift = (beyond.clip(near, far) - beyond) / np.where(rise == 0, 1, rise)
        pairs = np.stack([starts[rows], ends[rows]], axis=1)
        return rows, pairs + shift[..., np.newaxis] * np.diff(pairs, axis=1)

    def cut_triangles(self, corners: Array) -> tuple[Array, Array]:
        """Which of (n, 3, 3) triangles the middle plane cuts, and the ends of each cut."""
        beyond = self.beyond(corners)
        rows, sides = np.nonzero((beyond > 0) != np.roll(beyond > 0, -1, axis=1))
        nexts = (sides + 1) % 3
        share = beyond[rows, sides] / (beyond[rows, sides] - beyond[rows, nexts])
        ends = corners[rows, sides] + share[:, None] * (corners[rows, nexts] - corners[rows, sides])
        return rows[::2], ends.reshape(-1, 2, 3)

    def filled(self, lines: Array) -> tuple[Array, Array]:
        """Trapezia, (n, 4, 3), that fill a closed outline on the plane, and a line of each."""
        across = direction(self.azimuth + 90, 0)
        places = ((lines - lines[0, 0]) @ across).round(6)
        stops, ends = np.unique(places, return_inverse=True)
        rows, steps = counting(np.ptp(ends, axis=1))
        strips = ends.min(axis=1)[rows] + steps
        shares = (stops[np.add.outer(strips, [0, 1])] - places[rows, :1]) / np.diff(places[rows])
        sides = lines[rows, :1] + shares[..., None] * np.diff(lines[rows], axis=1)
        order = np.lexsort([sides.sum(axis=1) @ np.cross(across, self.normal), strips])
        # Up each strip, the outline is entered and left in turn.
        ranks = np.arange(len(order)) - np.searchsorted(strips[order], strips[order])
        seconds = np.flatnonzero(ranks % 2)
        floors, roofs = sides[order[seconds - 1]], sides[order[seconds], ::-1]
        return rows[order[seconds]], np.concatenate([floors, roofs], axis=1)

    def cut_boxes(self, centres: Array, edges: Array) -> tuple[Array, Array]:
        """Which boxes the middle plane cuts, and the (n, 6, 3) corners of each cut.

        A plane that lies between two boxes cuts the one behind it.
        """
        rises = edges @ self.normal
        edges = np.broadcast_to(edges * np.where(rises < 0, -1, 1)[..., None], (len(centres), 3, 3))
        rises = np.broadcast_to(np.abs(rises), centres.shape)
        total = rises.sum(axis=1)
        climb = total * (0.5 + HAIR) - self.beyond(centres)
        rows = np.flatnonzero((climb > 0) & (climb <= total))
        edges, rises, climb = edges[rows], rises[rows], climb[rows]
        shares = np.empty((len(rows), len(_PATHS), 3))
        for corner, path in enumerate(_PATHS):
            left = climb
            for side in path:
                shares[:, corner, side] = np.clip(left / np.maximum(rises[:, side], 1e-30), 0, 1)
                left = left - rises[:, side]
        return rows, centres[rows, np.newaxis] + (shares - 0.5) @ edges

    @property
    def _limits(self) -> tuple[float, float]:
        return -self.thickness / 2, np.inf if self.solid else self.thickness / 2
