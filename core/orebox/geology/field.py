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
PLACES = 1 << PATCH_POINTS.bit_length()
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
        lows, highs, links = _cells(tree)
        leaves = np.flatnonzero(links < 0)
        links[leaves] = -1 - np.arange(len(leaves))
        groups, size = self._groups(tree), min(PATCH_POINTS, len(self.points))
        precision = np.float32 if self.nugget >= ROUGH_NUGGET else np.float64
        terms = lane_zeros(len(leaves), 5, -(-size // WIDTH), dtype=precision)
        terms = terms.reshape(len(leaves), 5, -1)
        sizes, means = np.zeros(len(leaves), np.int64), np.empty((len(leaves), 2))
        ranges = [np.ptp(column) for column in groups.T[FIRST_VALUE:]]
        least_change = UNIFORM * np.array(ranges) * (not self.smoothness)

        def batch(start: int, _: Feedback) -> None:
            cells, own = leaves[start : start + PATCHES_AT_ONCE], means[start:]
            systems, varied = _gather(tree, groups, lows[cells], highs[cells], least_change, own)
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
        _fill_groups(tree, values.astype(float, "C"), weights.astype(float), *kriging, groups)
        return groups


@kernel
def _fill_groups(
    tree: KDTree, values: Array, weights: Array, nugget: float, smoothness: float, groups: Array
) -> None:
    totals = np.zeros(len(groups))
    for node in range(len(groups) - 1, -1, -1):
        start, end, own = tree.spans[node, 0], tree.spans[node, 1], groups[node]
        if end - start == 1:
            totals[node], own[NUGGET] = weights[start], nugget
            own[FIRST_VALUE], own[FIRST_VALUE + 1] = values[start, 0], values[start, 1]
            for axis in range(3):
                own[axis] = tree.points[start, axis]
        elif end > start:
            totals[node] = totals[2 * node + 1] + totals[2 * node + 2]
            left, right = groups[2 * node + 1], groups[2 * node + 2]
            share = totals[2 * node + 2] / totals[node]
            for column in range(COLUMNS):
                own[column] = left[column] + (right[column] - left[column]) * share
            own[NUGGET] = nugget + GROUP_NUGGET * (1 - covariance(_spread(tree, node), smoothness))


@lane_helper
def _spread(tree: KDTree, node: int) -> float:
    squared, lows, highs = 0.0, tree.lows[np.uint64(node)], tree.highs[np.uint64(node)]
    for axis in range(3):
        squared += (highs[axis] - lows[axis]) ** 2
    return float(np.sqrt(squared))


@lane_helper
def _squared_gap(tree: KDTree, node: int, low: Array, high: Array) -> float:
    """From a node's bounds to a cell with its overlap."""
    squared, lows, highs = 0.0, tree.lows[np.uint64(node)], tree.highs[np.uint64(node)]
    for axis in range(3):
        margin = OVERLAP * (high[axis] - low[axis])
        outside = max(lows[axis] - high[axis], low[axis] - highs[axis])
        squared += max(outside - margin, 0.0) ** 2
    return squared


@lane_helper
def _crowded(tree: KDTree, low: Array, high: Array) -> bool:
    """Whether to have the cell's own points singly would take too much of its patch."""
    node, pending, count = 0, 0, 0
    while node >= 0 and count <= CELL_POINTS:
        touches = _squared_gap(tree, node, low, high) == 0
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


@lane_helper
def _urgency(tree: KDTree, node: int, low: Array, high: Array) -> int:
    """How large a node looks from a cell. Those that reach into it come before any other."""
    if tree.spans[node, 1] - tree.spans[node, 0] < 2:
        return -1
    gap = np.sqrt(_squared_gap(tree, node, low, high))
    side = max(high[0] - low[0], high[1] - low[1], high[2] - low[2])
    return int(1e6 * (min(_spread(tree, node) / (gap + OVERLAP * side), 1e6) + 1e6 * (gap == 0)))


@kernel
def _gather(
    tree: KDTree, groups: Array, lows: Array, highs: Array, least_change: Array, means: Array
) -> tuple[Array, Array]:
    """Fill each cell's `means`. Give the systems of those whose values vary, and those cells."""
    size = min(PATCH_POINTS, len(tree.points))
    systems, varied = np.empty((len(lows), size, COLUMNS)), np.empty(len(lows), np.int64)
    nodes, keys, count = np.zeros(size, np.int64), np.zeros(size, np.int64), 0
    for cell in range(len(lows)):
        low, high, system, varies = lows[cell], highs[cell], systems[count], False
        _split_most_urgent(tree, low, high, nodes, keys)
        for place in range(size):
            group = groups[np.uint64(nodes[place])]
            for column in range(COLUMNS):
                middle = (low[column] + high[column]) / 2 if column < 3 else 0.0
                system[place, column] = group[column] - middle
        for column in range(2):
            values, least, most, total = system[:, FIRST_VALUE + column], np.inf, -np.inf, 0.0
            for value in values:
                least, most, total = min(least, value), max(most, value), total + value
            means[cell, column] = mean = total / size
            for place in range(size):
                values[place] -= mean
            varies |= most - least > least_change[column]
        varied[count] = cell
        count += varies
    return systems[:count], varied[:count]


@lane_helper
def _split_most_urgent(tree: KDTree, low: Array, high: Array, nodes: Array, keys: Array) -> None:
    """Until `nodes` is full. A key holds an urgency and a place, so a maximum finds both."""
    nodes[0] = keys[0] = 0
    for count in range(1, len(nodes)):
        most = 0
        for other in range(count):
            most = max(most, keys[other])
        place = most % PLACES
        left = 2 * nodes[place] + 1
        nodes[place], keys[place] = left, PLACES * _urgency(tree, left, low, high) + place
        nodes[count], keys[count] = left + 1, PLACES * _urgency(tree, left + 1, low, high) + count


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
