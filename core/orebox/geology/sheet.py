"""A vein, dyke or seam: a middle surface through its intercepts, with a wall on either side.

The walls are offsets from that surface, so they never cross, however thin the sheet.
"""

from functools import cached_property
from typing import Self

import numpy as np
lazy from scipy.special import ndtr

from orebox.base.record import Array, Record, check_shape
from orebox.geology.intercepts import Intercepts
from orebox.geology.logs import TWIN_DISTANCE, Logs
from orebox.geology.relief import NO_POINTS, Relief, flat, reconciled, usual_gap
from orebox.geometry.booleans import lattice_over, slab, triangles_over
from orebox.geometry.kdtree import nearest
from orebox.geometry.mesh import Mesh

# In distances between intercepts.
MIDDLE_RANGE, WALL_RANGE = 6.0, 0.5
TAPER = 0.1
THINNEST = 0.05
OUTLINE_SIDES = 24
STEP = 0.15
MOST_NODES = 60_000
# With a greater doubt, as a share of its width, a sheet would nowhere be the likeliest unit.
MOST_DOUBT = 0.55


class Plane(Record):
    """The rows of `axes` are two directions in the plane, then its pole."""

    origin: Array
    axes: Array

    def __post_init__(self) -> None:
        check_shape(self.origin, 3)
        check_shape(self.axes, 3, 3)

    @classmethod
    def through(cls, points: Array, pole: Array, trust: float) -> Self:
        """The best fit. Where the points spread less than `trust`, it stays square to `pole`."""
        offsets = points - points.mean(axis=0)
        scatter = offsets.T @ offsets + trust**2 * (np.eye(3) - np.outer(pole, pole))
        _, middle, longest = np.linalg.eigh(scatter)[1].T
        middle = middle if np.cross(longest, middle)[2] >= 0 else -middle
        return cls(points.mean(axis=0), np.array([longest, middle, np.cross(longest, middle)]))

    def local(self, xyz: Array) -> Array:
        return (xyz - self.origin) @ self.axes.T

    def world(self, points: Array) -> Array:
        return points @ self.axes + self.origin


class Sheet(Record):
    """`presence` is 1 at the intercepts and -1 at the holes that miss. The sheet ends between
    them, or `margin` beyond the outer intercepts."""

    plane: Plane
    middle: Relief
    half_width: Relief
    presence: Relief
    gap: float
    margin: float

    @classmethod
    def through(
        cls,
        intercepts: Intercepts,
        logs: Logs,
        margin: float,
        guides: Array = NO_POINTS,
    ) -> Self:
        """Through one intercept a hole, and any `guides`. `margin` is in distances between them."""
        plane = plane_of(intercepts, logs.spacing, guides)
        middles = plane.local(np.vstack([intercepts.middles, guides]))
        gap = usual_gap(middles[: len(intercepts)], logs.spacing)
        heights = reconciled(middles, middles[:, 2], gap)
        middle = Relief.through(middles, heights, MIDDLE_RANGE * gap)
        walls = plane.local(np.vstack([intercepts.entries, intercepts.exits]))
        moved = np.tile((middles[:, 2] - heights)[: len(intercepts)], 2)
        widths = reconciled(walls, np.abs(walls[:, 2] - moved - middle.at(walls)), gap)
        points = plane.local(logs.xyz)
        above = points[:, 2] > middle.at(points)
        after = logs.changes(above)
        misses = points[after[~np.isin(logs.hole_codes[after], intercepts.holes)]]
        misses = misses[nearest(middle.tree, flat(misses))[0] > TWIN_DISTANCE * gap]
        signs = np.repeat([1, -1], [len(middles), len(misses)])
        presence = Relief.through(np.vstack([middles, misses]), signs, gap, 0.5)
        half_width = Relief.through(walls, widths, WALL_RANGE * gap, 0.5)
        return cls(plane, middle, half_width, presence, gap, margin * gap)

    @property
    def hits(self) -> Array:
        return self.middle.field.points * self.middle.reach

    @property
    def misses(self) -> Array:
        return self.presence.field.points[len(self.hits) :] * self.presence.reach

    @cached_property
    def thickness(self) -> float:
        return 2 * float(np.median(self.half_width.field.values))

    @cached_property
    def outline(self) -> Array:
        """For each side of the outline, its outward normal and its distance from the origin."""
        turns = np.linspace(0, 2 * np.pi, OUTLINE_SIDES, endpoint=False)
        normals = np.column_stack([np.cos(turns), np.sin(turns)])
        return np.column_stack([normals, (self.hits[:, :2] @ normals.T).max(axis=0)])

    def beyond(self, places: Array) -> Array:
        """How far outside the outer intercepts each place on the plane is."""
        return (places[:, :2] @ self.outline[:, :2].T - self.outline[:, 2]).max(axis=1)

    def fullness(self, places: Array) -> Array:
        """The share of its width that the sheet keeps: above 1 within, and under 0 outside."""
        within = np.minimum(
            self.presence.at(places) / 2, (self.margin - self.beyond(places)) / self.gap
        )
        return 0.5 + within / (2 * TAPER)

    def half_widths(self, places: Array) -> Array:
        least = max(self.half_width.field.values.min() / 2, THINNEST * self.thickness / 2)
        return self.half_width.at(places).clip(least)

    def flattened(self, xyz: Array) -> Array:
        """Two coordinates along the sheet, and the height above its middle."""
        points = self.plane.local(xyz)
        points[:, 2] -= self.middle.at(points)
        return points

    def probabilities(self, xyz: Array) -> Array:
        """That each place is in the sheet, whose position is less sure away from the holes."""

        points, found = self.flattened(xyz), np.zeros(len(xyz))
        widest = 6 * self.half_width.field.values.max()
        rows = np.flatnonzero(np.abs(points[:, 2]) < widest)
        points = points[rows]
        distances = nearest(self.middle.tree, flat(points))[0] / self.gap
        widths = self.half_widths(points)
        doubt = np.minimum(self.middle.error * distances, MOST_DOUBT * 2 * widths).clip(1e-9)
        between = ndtr((widths - points[:, 2]) / doubt) - ndtr((-widths - points[:, 2]) / doubt)
        present = np.minimum(0.5 + 0.75 * self.presence.at(points), self.fullness(points) + 1)
        found[rows] = between * present.clip(0, 1)
        return np.where(found > 0.005, found, 0)

    def mesh(self) -> Mesh:
        reach = self.margin + 2 * TAPER * self.gap
        low, high = self.hits.min(axis=0) - reach, self.hits.max(axis=0) + reach
        walls = self.half_width.field.points[:, :2] * self.half_width.reach
        places = np.vstack([lattice_over(low, high, STEP * self.gap, MOST_NODES), walls])
        widths = self.half_widths(places) * self.fullness(places).clip(max=1)
        flat_lying = slab(places, triangles_over(places), -widths, widths)
        points = flat_lying.vertices
        points = points + np.outer(self.middle.at(points), (0, 0, 1))
        return Mesh(self.plane.world(points), flat_lying.triangles)


def plane_of(intercepts: Intercepts, spacing: float, guides: Array = NO_POINTS) -> Plane:
    """Where the intercepts are too few to show it, the holes are taken to cross it squarely."""
    headings = intercepts.headings
    pole = np.linalg.eigh(headings.T @ headings)[1][:, -1]
    points = np.vstack([intercepts.middles, guides])
    plane = Plane.through(points, pole, 0.1 * spacing)
    if np.median(np.abs(headings @ plane.axes[2])) < 0.1:
        # The intercepts lie in the plane of one fence of holes.
        return Plane.through(points, pole, 0.5 * spacing * len(headings))
    return plane
