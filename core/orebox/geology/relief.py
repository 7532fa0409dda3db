"""A quantity that varies smoothly over a plane, such as the height of a surface above it."""

from functools import cached_property
from typing import Self

import numpy as np

from orebox.base.record import Array, Record
from orebox.geology.field import Field
from orebox.geology.kriging import neighbourhoods, weights_of
from orebox.geology.logs import TWIN_DISTANCE
from orebox.geometry.kdtree import KDTree, build_tree, k_nearest, pairs_within

NEIGHBOURS = 16
# Just enough that twins which disagree by little bend the surface by little.
NUGGET = 1e-8
SPREAD_OF_DEVIATIONS = 1.4826
STEEPEST_BETWEEN_TWINS = 0.5
NO_POINTS = np.empty((0, 3))


class Relief(Record):
    """Places have two coordinates, and any third is ignored."""

    field: Field
    reach: float

    @classmethod
    def through(cls, places: Array, values: Array, reach: float, smoothness: float = 1.0) -> Self:
        """`reach` is the range, within which the values are taken to be alike."""
        weights = np.ones(len(values))
        return cls(
            Field(flat(places) / reach, 1.0 * values[:, None], weights, smoothness, NUGGET), reach
        )

    def at(self, places: Array) -> Array:
        return self.field.at(flat(places) / self.reach)[:, 0]

    @cached_property
    def tree(self) -> KDTree:
        return build_tree(self.field.points * self.reach)

    def held_out(self) -> tuple[Array, Array]:
        """Each value's error when kriged from the others, and its distance to the nearest."""
        points, values = self.field.points, self.field.values[:, 0]
        own = np.arange(len(values))
        gaps, rows = k_nearest(self.tree, points * self.reach, NEIGHBOURS, groups=(own, own))
        systems = neighbourhoods(points[rows] - points[:, np.newaxis], rows >= 0, NUGGET)
        weights = weights_of(systems, np.eye(3), self.field.smoothness, len(values))
        return np.sum(weights * values[rows], axis=1) - values, gaps[:, 0]

    @cached_property
    def error(self) -> float:
        return spread(self.held_out()[0])


def flat(places: Array) -> Array:
    return np.column_stack([places[:, :2], np.zeros(len(places))])


def reconciled(places: Array, heights: Array, gap: float) -> Array:
    """With twins that disagree given their mean: a surface through both would swing wildly."""
    own, other = pairs_within(build_tree(flat(places)), flat(places), TWIN_DISTANCE * gap)
    apart = np.linalg.norm(places[own, :2] - places[other, :2], axis=1)
    steep = np.abs(heights[own] - heights[other]) > STEEPEST_BETWEEN_TWINS * apart
    means = np.bincount(own, heights[other]) / np.bincount(own)
    return np.where(np.bincount(own, steep) > 0, means, heights)


def spread(errors: Array) -> float:
    """A standard deviation that a few wild errors do not sway."""
    return SPREAD_OF_DEVIATIONS * float(np.median(np.abs(errors)))


def usual_gap(places: Array, otherwise: float) -> float:
    """The spacing of some places. It is that to the second nearest, which twins do not sway."""
    if len(places) < 3:
        return otherwise
    gaps = k_nearest(build_tree(flat(places)), flat(places), 3)[0][:, -1]
    return max(float(np.median(gaps)), otherwise / 4)
