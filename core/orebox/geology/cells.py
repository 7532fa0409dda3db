"""The cells of a field, and the points and groups of points that each cell's patch kriges."""

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import lane_helper
from orebox.base.record import Array
from orebox.geology.kriging import NUGGET, covariance
from orebox.geology.patches import COLUMNS, FIRST_VALUE
from orebox.geometry.kdtree import KDTree, walk

PATCH_POINTS = 160
CELL_POINTS = 120
KEY_STEP = 1 << PATCH_POINTS.bit_length()
OVERLAP = 0.15
# In a cell's longest side. If the values this near are all alike, it is not halved.
CLEARANCE = 0.5
MOST_HALVINGS = 60
GROUP_NUGGET = 0.1


@kernel
def fill_groups(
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
def _scatters(tree: KDTree, groups: Array) -> Array:
    """For each node and value, a bound on how far its points are from their mean."""
    scatters = np.zeros((len(groups), 2))
    for node in range(len(groups) - 1, 0, -1):
        parent = (node - 1) // 2
        for column in range(2 if tree.spans[node, 1] > tree.spans[node, 0] else 0):
            step = abs(groups[node, FIRST_VALUE + column] - groups[parent, FIRST_VALUE + column])
            scatters[parent, column] = max(scatters[parent, column], scatters[node, column] + step)
    return scatters


@lane_helper
def _varies(
    tree: KDTree, groups: Array, scatters: Array, least_change: Array, low: Array, high: Array
) -> bool:
    """Whether the values in a cell and within its clearance differ."""
    node, pending, first, reach = 0, 0, -1, CLEARANCE * _longest_side(low, high)
    while node >= 0:
        near = _squared_gap(tree, node, low, high) <= reach * reach
        mixed = scatters[node, 0] > least_change[0] or scatters[node, 1] > least_change[1]
        if near and not mixed:
            first = node if first < 0 else first
            for column in range(2):
                change = groups[node, FIRST_VALUE + column] - groups[first, FIRST_VALUE + column]
                if abs(change) >= least_change[column]:
                    return True
        node, pending = walk(tree, node, pending, near and mixed)
    return False


@lane_helper
def _longest_side(low: Array, high: Array) -> float:
    return float(max(high[0] - low[0], high[1] - low[1], high[2] - low[2]))


@kernel
def cells_of(tree: KDTree, groups: Array, least_change: Array) -> tuple[Array, Array, Array]:
    """The corners of each cell, and its first child or -1.

    With a `least_change` of zero, every crowded cell is halved.
    """
    scatters = _scatters(tree, groups)
    room = 2 * len(tree.points) + 64 * MOST_HALVINGS
    lows, highs = np.empty((room, 3)), np.empty((room, 3))
    links, depths = np.full(room, -1), np.zeros(room, np.int64)
    for axis in range(3):
        lows[0, axis], highs[0, axis] = tree.lows[0, axis] - 1e-6, tree.highs[0, axis] + 1e-6
    cell, count = 0, 1
    while cell < count and count + 2 <= room and len(tree.points) > PATCH_POINTS:
        low, high = lows[cell], highs[cell]
        crowded = depths[cell] < MOST_HALVINGS and _crowded(tree, low, high)
        if crowded and _varies(tree, groups, scatters, least_change, low, high):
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
    side = _longest_side(low, high)
    return int(1e6 * (min(_spread(tree, node) / (gap + OVERLAP * side), 1e6) + 1e6 * (gap == 0)))


@kernel
def gather(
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
        place = most % KEY_STEP
        left = 2 * nodes[place] + 1
        nodes[place], keys[place] = left, KEY_STEP * _urgency(tree, left, low, high) + place
        nodes[count], keys[count] = left + 1, KEY_STEP * _urgency(tree, left + 1, low, high) + count
