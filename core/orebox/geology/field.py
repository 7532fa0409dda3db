"""A continuous field through any number of points, from overlapping patches of kriging.

Space is halved until each cell holds few points. A cell's patch kriges those points as they are,
and all the others as the means of groups that grow with their distance. So every patch sees the
whole deposit, and costs the same however large that is.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import WIDTH, lane_helper, lane_zeros
from orebox.base.compiled.panels import System
from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record, check_shape, shared_property
from orebox.base.workers import Threads
from orebox.geology.kriging import NUGGET, covariance
from orebox.geology.patches import COLUMNS, FIRST_VALUE, krige, level, patch_at
from orebox.geometry.kdtree import KDTree, build_tree, walk

PATCH_POINTS = 160
CELL_POINTS = 120
OVERLAP = 0.15
MOST_HALVINGS = 60
GROUP_NUGGET = 0.1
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
        return sums[:, : self.values.shape[1]] / sums[:, 2:]

    def prepare(self, feedback: Feedback) -> None:
        """Krige the patches now, in parallel. Else the first call of `at` does so on one thread."""
        if "patches" not in vars(self):
            vars(self)["patches"] = self._kriged(feedback)

    @shared_property
    def patches(self) -> Patches:
        return self._kriged(Feedback(threads=Threads(1)))

    def _kriged(self, feedback: Feedback) -> Patches:
        tree = build_tree(self.points, 1)
        lows, highs, links = _cells(tree)
        leaves = np.flatnonzero(links < 0)
        links[leaves] = -1 - np.arange(len(leaves))
        groups, size = self._groups(tree), min(PATCH_POINTS, len(self.points))
        precision = np.float32 if self.nugget >= ROUGH_NUGGET else np.float64
        terms = lane_zeros(len(leaves), 5, -(-size // WIDTH), dtype=precision)
        terms = terms.reshape(len(leaves), 5, -1)
        sizes, means = np.zeros(len(leaves), np.int64), np.empty((len(leaves), 2))
        least_change = UNIFORM * np.ptp(groups[:, FIRST_VALUE:], axis=0) * (not self.smoothness)

        def batch(start: int, _: Feedback) -> None:
            cells = leaves[start : start + PATCHES_AT_ONCE]
            systems = _gather(tree, groups, lows[cells], highs[cells], size)
            values = systems[..., FIRST_VALUE:]
            means[start : start + len(cells)] = middles = values.mean(axis=1)
            values -= middles[:, np.newaxis]
            varied = np.flatnonzero((np.ptp(values, axis=1) > least_change).any(axis=1))
            rows, system = start + varied, System.empty(size, 2, precision)
            krige(systems[varied], rows, float(self.smoothness), system, terms, means)
            sizes[rows] = size
            if not self.smoothness:
                sides = (1 + 2 * OVERLAP) * (highs - lows)[cells[varied]]
                level(terms, rows, sides, least_change, sizes, means)

        list(feedback.map(batch, range(0, len(leaves), PATCHES_AT_ONCE)))
        return Patches(lows, highs, links, (highs - lows).argmax(axis=1), terms, sizes, means)

    def _groups(self, tree: KDTree) -> Array:
        """Each node of the tree as one point of a kriging system."""
        rows = np.zeros((len(self.points), COLUMNS))
        rows[:, :3], rows[:, FIRST_VALUE:] = tree.points, self.values[tree.order]
        groups = _node_means(tree, rows, self.weights[tree.order].astype(float))
        spreads = np.linalg.norm((tree.highs - tree.lows).clip(0), axis=1)
        lost = 1 - covariance.py_func(spreads, self.smoothness)
        groups[:, NUGGET] = self.nugget + GROUP_NUGGET * lost
        return groups


@kernel
def _node_means(tree: KDTree, rows: Array, weights: Array) -> Array:
    means, totals = np.zeros((len(tree.spans), rows.shape[1])), np.zeros(len(tree.spans))
    for node in range(len(tree.spans) - 1, -1, -1):
        start, end = tree.spans[node, 0], tree.spans[node, 1]
        if end - start == 1:
            totals[node] = weights[start]
        elif end > start:
            totals[node] = totals[2 * node + 1] + totals[2 * node + 2]
        for column in range(rows.shape[1] if end > start else 0):
            if end - start == 1:
                means[node, column] = rows[start, column]
            else:
                left, right = means[2 * node + 1, column], means[2 * node + 2, column]
                means[node, column] = left + (right - left) * totals[2 * node + 2] / totals[node]
    return means


@kernel
def _gap(tree: KDTree, node: int, low: Array, high: Array) -> float:
    """From a node's bounds to a cell with its overlap."""
    squared = 0.0
    for axis in range(3):
        margin = OVERLAP * (high[axis] - low[axis])
        outside = max(tree.lows[node, axis] - high[axis], low[axis] - tree.highs[node, axis])
        squared += max(outside - margin, 0.0) ** 2
    return float(np.sqrt(squared))


@kernel
def _crowded(tree: KDTree, low: Array, high: Array) -> bool:
    """Whether to have the cell's own points singly would take too much of its patch."""
    node, pending, count = 0, 0, 0
    while node >= 0 and count <= CELL_POINTS:
        touches = _gap(tree, node, low, high) == 0
        count += touches and tree.spans[node, 1] - tree.spans[node, 0] > 1
        node, pending = walk(tree, node, pending, touches)
    return count > CELL_POINTS


@kernel
def _cells(tree: KDTree) -> tuple[Array, Array, Array]:
    room = 2 * len(tree.points) + 64 * MOST_HALVINGS
    lows, highs = np.empty((room, 3)), np.empty((room, 3))
    links, depths = np.full(room, -1), np.zeros(room, np.int64)
    for axis in range(3):
        lows[0, axis], highs[0, axis] = tree.lows[0, axis] - 1e-6, tree.highs[0, axis] + 1e-6
    cell, count = 0, 1
    while cell < count and count + 2 <= room and len(tree.points) > PATCH_POINTS:
        low, high = lows[cell], highs[cell]
        if depths[cell] < MOST_HALVINGS and _crowded(tree, low, high):
            longest = 0
            for axis in range(3):
                lows[count, axis] = lows[count + 1, axis] = low[axis]
                highs[count, axis] = highs[count + 1, axis] = high[axis]
                if high[axis] - low[axis] > high[longest] - low[longest]:
                    longest = axis
            highs[count, longest] = lows[count + 1, longest] = (low[longest] + high[longest]) / 2
            depths[count] = depths[count + 1] = depths[cell] + 1
            links[cell] = count
            count += 2
        cell += 1
    return lows[:count].copy(), highs[:count].copy(), links[:count].copy()


@kernel
def _urgency(tree: KDTree, node: int, low: Array, high: Array) -> float:
    """How large a node looks from a cell. Those that reach into it come before any other."""
    if tree.spans[node, 1] - tree.spans[node, 0] < 2:
        return -1.0
    spread = side = 0.0
    for axis in range(3):
        spread += (tree.highs[node, axis] - tree.lows[node, axis]) ** 2
        side = max(side, high[axis] - low[axis])
    gap = _gap(tree, node, low, high)
    return float(np.sqrt(spread) / (gap + OVERLAP * side) + (1e6 if gap == 0 else 0.0))


@kernel
def _gather(tree: KDTree, groups: Array, lows: Array, highs: Array, size: int) -> Array:
    """Each cell's system, from splitting the most urgent node until there are enough."""
    systems = np.empty((len(lows), size, COLUMNS))
    nodes, urgencies = np.zeros(size, np.int64), np.zeros(size)
    for cell in range(len(lows)):
        low, high = lows[cell], highs[cell]
        nodes[0], urgencies[0] = 0, 0.0
        for count in range(1, size):
            place, most = 0, urgencies[0]
            for other in range(1, count):
                if urgencies[other] > most:
                    place, most = other, urgencies[other]
            left = 2 * nodes[place] + 1
            nodes[place], urgencies[place] = left, _urgency(tree, left, low, high)
            nodes[count], urgencies[count] = left + 1, _urgency(tree, left + 1, low, high)
        for place in range(size):
            for column in range(COLUMNS):
                middle = (low[column] + high[column]) / 2 if column < 3 else 0.0
                systems[cell, place, column] = groups[nodes[place], column] - middle
    return systems


@kernel
def _evaluate(patches: Patches, points: Array, within: Array, smoothness: float) -> Array:
    """The sums of both values and of the patches' weights, which go by the places `within`.

    The points go down the tree together: a cell's are at the front of `order`.
    """
    lows, highs, links, axes, terms, sizes, means = patches
    sums, order = np.zeros((len(points), 3)), np.arange(len(points)).astype(np.uint64)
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
                sums[row, 0] += weight * (one + means[patch, 0])
                sums[row, 1] += weight * (other + means[patch, 1])
                sums[row, 2] += weight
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
