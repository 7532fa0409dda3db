"""A continuous field through any number of points, from overlapping patches of kriging.

Space is halved until each cell holds few points. A cell's patch kriges those points as they are,
and all the others as the means of groups that grow with their distance. So every patch sees the
whole deposit, and costs the same however large that is. A rough field, which honours no point
exactly, also keeps a cell whole where its values are alike, as they are far from a unit's contacts.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import WIDTH, lane_helper, lane_zeros
from orebox.base.compiled.panels import System
from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record, check_shape, shared_property
from orebox.base.workers import Threads
from orebox.geology.cells import MOST_HALVINGS, OVERLAP, PATCH_POINTS, cells_of, fill_groups, gather
from orebox.geology.patches import COLUMNS, FIRST_VALUE, krige, level, patch_at
from orebox.geometry.kdtree import KDTree, build_tree

PATCHES_AT_ONCE = 256
UNIFORM = 0.01
# With this much nugget, single precision is good to about five digits.
ROUGH_NUGGET = 0.01


class Patches(NamedTuple):
    """A binary tree of cells, and for each leaf its points, dual weights and means.

    `links` is a cell's first child or, in a leaf, -1 - its patch. A cell is halved along its entry
    of `axes`. `terms` is (patch, 5, point).
    """

    lows: Array
    highs: Array
    links: Array
    axes: Array
    terms: Array
    sizes: Array
    means: Array


class Field(Record):
    """One or two columns of `values` at `points`, whose distances are in ranges.

    Where points are averaged, each counts by its weight.
    """

    points: Array
    values: Array
    weights: Array
    smoothness: float = 0.0
    nugget: float = 0.0

    def __post_init__(self) -> None:
        check_shape(self.points, max(len(self.weights), 1), 3)
        check_shape(self.values, len(self.weights), None)

    def at(self, points: Array) -> Array:
        points, patches = np.require(points, float, ["C", "W"]), self.patches
        within = np.ascontiguousarray(points.T).clip(patches.lows[:1].T, patches.highs[:1].T)
        sums = _evaluate(patches, points, within, float(self.smoothness))
        return (sums[: self.values.shape[1]] / sums[2]).T

    def prepare(self, feedback: Feedback) -> None:
        """Krige the patches now, in parallel. Else the first call of `at` does so on one thread."""
        if "patches" not in vars(self):
            vars(self)["patches"] = self._kriged(feedback)

    @shared_property
    def patches(self) -> Patches:
        return self._kriged(Feedback(threads=Threads(1)))

    def _kriged(self, feedback: Feedback) -> Patches:
        tree = build_tree(self.points, 1)
        groups, size = self._groups(tree), min(PATCH_POINTS, len(self.points))
        ranges, rough = np.ptp(groups.T[FIRST_VALUE:].copy(), axis=1), self.nugget >= ROUGH_NUGGET
        least_change = UNIFORM * ranges * (not self.smoothness)
        lows, highs, links = cells_of(tree, groups, least_change * rough)
        leaves = np.flatnonzero(links < 0)
        links[leaves] = -1 - np.arange(len(leaves))
        precision = np.float32 if rough else np.float64
        terms = lane_zeros(len(leaves), 5, -(-size // WIDTH), dtype=precision)
        terms = terms.reshape(len(leaves), 5, -1)
        sizes, means = np.zeros(len(leaves), np.int64), np.empty((len(leaves), 2))

        def batch(start: int, _: Feedback) -> None:
            cells, own = leaves[start : start + PATCHES_AT_ONCE], means[start:]
            systems, varied = gather(tree, groups, lows[cells], highs[cells], least_change, own)
            rows, system = start + varied, System.empty(size, 2, precision)
            krige(systems, rows, float(self.smoothness), system, terms, means)
            sizes[rows] = size
            if not self.smoothness:
                sides = (1 + 2 * OVERLAP) * (highs[cells[varied]] - lows[cells[varied]])
                level(terms, rows, sides, least_change, sizes, means)

        list(feedback.map(batch, range(0, len(leaves), PATCHES_AT_ONCE)))
        return Patches(lows, highs, links, (highs - lows).argmax(axis=1), terms, sizes, means)

    def _groups(self, tree: KDTree) -> Array:
        """Each node of the tree as one point of a kriging system."""
        values = np.broadcast_to(self.values.take(tree.order, axis=0), (len(tree.order), 2))
        groups, weights = np.zeros((len(tree.spans), COLUMNS)), self.weights[tree.order]
        kriging = float(self.nugget), float(self.smoothness)
        fill_groups(tree, values.astype(float, "C"), weights.astype(float), *kriging, groups)
        return groups


@kernel
def _evaluate(patches: Patches, points: Array, within: Array, smoothness: float) -> Array:
    """The sums of both values and of the patches' weights, which go by the places `within`.

    The points go down the tree together: a cell's are at the front of `order`.
    """
    lows, highs, links, axes, terms, sizes, means = patches
    sums, order = np.zeros((3, len(points))), np.arange(len(points)).astype(np.uint64)
    # A cell, the axis along which its parent was halved, and its parent's number of points.
    waiting, count = np.zeros((MOST_HALVINGS + 2, 3), np.int64), 1
    waiting[0, 2] = len(points)
    while count:
        count -= 1
        cell, cut, end = waiting[count, 0], waiting[count, 1], waiting[count, 2]
        low, high = lows[cell], highs[cell]
        end = _to_front(order[:end], within[cut], low[cut], high[cut])
        if links[cell] >= 0:
            for child in range(2 if end else 0):
                waiting[count, 0], waiting[count, 1] = links[cell] + child, axes[cell]
                waiting[count, 2] = end
                count += 1
            continue
        patch = -1 - links[cell]
        for row in order[:end]:
            weight = 1.0
            for axis in range(3):
                inside = min(within[axis, row] - low[axis], high[axis] - within[axis, row])
                rise = min(max(0.5 + inside / (2 * OVERLAP * (high[axis] - low[axis])), 0.0), 1.0)
                weight *= rise * rise * (3 - 2 * rise)
            if weight:
                x, y = (
                    points[row, 0] - (low[0] + high[0]) / 2,
                    points[row, 1] - (low[1] + high[1]) / 2,
                )
                at = x, y, points[row, 2] - (low[2] + high[2]) / 2
                one, other = patch_at(terms[patch], sizes[patch], at, smoothness)
                sums[0, row] += weight * (one + means[patch, 0])
                sums[1, row] += weight * (other + means[patch, 1])
                sums[2, row] += weight
    return sums


@lane_helper
def _to_front(rows: Array, along: Array, low: float, high: float) -> int:
    """Move those that lie in a span or its overlap to the front, and count them."""
    middle, reach, kept = (low + high) / 2, (0.5 + OVERLAP) * (high - low), np.uint64(0)
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[kept] = rows[kept], row
        kept += np.uint64(abs(along[row] - middle) < reach)
    return int(np.int64(kept))
