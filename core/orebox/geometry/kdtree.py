"""The spatial index: a balanced k-d tree in flat arrays, its one walk and its general queries.

Its memory follows the points, whatever their extent. Positions in plan get an elevation of zero.
A tree may have more axes than three, but the queries here use only those.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import lane_helper, lane_kernel
from orebox.base.record import Array


class KDTree(NamedTuple):
    """Node n has children 2n + 1 and 2n + 2, and holds `points[spans[n, 0]:spans[n, 1]]`.

    The nodes from `len(spans) // 2` on are leaves. `points` is `original[order]`, so a node's
    points are contiguous, and lie between `lows[n]` and `highs[n]`. Kernels take a tree as it is.
    """

    points: Array
    order: Array
    spans: Array
    lows: Array
    highs: Array


def build_tree(xyz: Array, leaf_size: int = 16) -> KDTree:
    points = _positions(xyz).copy()
    return KDTree(points, *_split(points, _levels(len(points), leaf_size), 1))


def order_in_groups(xyz: Array, size: int) -> Array:
    """An order in which the first `size` points lie close together, as do the next, and so on."""
    return _split(_positions(xyz).copy(), _levels(len(xyz), size), size)[0]


def nearest(
    tree: KDTree,
    targets: Array,
    *,
    within: float = np.inf,
    groups: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """The distance to each target's nearest point and its original index, or infinity and -1.

    `groups` gives integer codes for the points and the targets; a target then ignores the points
    of its own group.
    """
    distances, rows = _query(tree, targets, 1, within, groups, False)
    return distances[:, 0], rows[:, 0]


def k_nearest(
    tree: KDTree,
    targets: Array,
    count: int,
    *,
    within: float = np.inf,
    groups: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """As `nearest`, with `count` columns, nearest first. Ties go to the earlier point."""
    return _query(tree, targets, count, within, groups, True)


def pairs_within(tree: KDTree, targets: Array, radius: float | Array) -> tuple[Array, Array]:
    """Each target's index and the original index of each point within its radius, by target."""
    counts, rows = _all_within(tree, _positions(targets), np.full(len(targets), radius, float))
    return np.repeat(np.arange(len(targets)), counts), tree.order[rows]


def compact_chunks(xyz: Array, size: int) -> list[Array]:
    """The indices of the points, in groups of at most about `size` that lie close together."""
    if len(xyz) <= size:
        return [np.arange(len(xyz))]
    stride = max(1, size // 128)
    # A regular stride could fall in step with the rows of a grid.
    sample = xyz[np.random.default_rng(0).integers(len(xyz), size=len(xyz) // stride)]
    order, offsets = _route(build_tree(sample, size // stride), _positions(xyz))
    return [
        piece
        for chunk in np.split(order, offsets[1:-1])
        if len(chunk)
        for piece in np.array_split(chunk, 1 + len(chunk) // (2 * size))
    ]


@lane_helper
def walk(
    tree: KDTree, node: int, pending: int, wanted: bool, right_first: bool = False
) -> tuple[int, int]:
    """One step through the tree, depth first, passing over the children of a node not `wanted`.

    A walk starts with `node` and `pending` at 0, and is over when the node is -1. `pending` has a
    bit for each level above, which is set while a sibling there is still to be visited.
    """
    if wanted and not is_leaf(tree, node):
        return 2 * node + 1 + right_first, 2 * pending + 1
    if not pending:
        return -1, 0
    levels: int = trailing_zeros(pending)  # type: ignore[call-arg]
    return ((node + 1) >> levels ^ 1) - 1, (pending >> levels) - 1


@lane_helper
def is_leaf(tree: KDTree, node: int) -> bool:
    return node >= len(tree.spans) // 2


@kernel
def rows_within(
    tree: KDTree, centre: Array, radius: float, first: int, found: Array, squares: Array
) -> int:
    """List the rows of `tree.points` within the radius, from row `first` on, with their squared
    distances. Return their count."""
    points, limit = tree.points, radius * radius
    x, y, z = centre[0], centre[1], centre[2]
    node, pending, count = 0, 0, np.uint64(0)
    while node >= 0:
        start, end = max(tree.spans[node, 0], first), tree.spans[node, 1]
        near = start < end and gap_squared(tree, node, x, y, z) <= limit
        if near and is_leaf(tree, node):
            for row in range(np.uint64(start), np.uint64(end)):
                dx, dy, dz = points[row, 0] - x, points[row, 1] - y, points[row, 2] - z
                squared = dx * dx + dy * dy + dz * dz
                found[count], squares[count] = row, squared
                count += np.uint64(squared <= limit)
        node, pending = walk(tree, node, pending, near)
    return int(np.int64(count))


@kernel
def gap_squared(tree: KDTree, node: int, x: float, y: float, z: float) -> float:
    """The squared distance from a position to a node's bounds."""
    dx = max(tree.lows[node, 0] - x, x - tree.highs[node, 0], 0.0)
    dy = max(tree.lows[node, 1] - y, y - tree.highs[node, 1], 0.0)
    dz = max(tree.lows[node, 2] - z, z - tree.highs[node, 2], 0.0)
    return dx * dx + dy * dy + dz * dz


def _levels(count: int, leaf_size: int) -> int:
    return max(0, int(np.ceil(np.log2(max(count, 1) / leaf_size))))


def _positions(xyz: Array) -> Array:
    points = np.require(xyz, np.float64, ["C", "W"])
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1]))) if points.shape[1] < 3 else points


def _query(
    tree: KDTree,
    targets: Array,
    count: int,
    within: float,
    groups: tuple[Array, Array] | None,
    ties_in_order: bool,
) -> tuple[Array, Array]:
    own, theirs = (np.empty(0),) * 2 if groups is None else (groups[0][tree.order], groups[1])
    squared = np.full((len(targets), count), np.nextafter(within * within, np.inf))
    rows, codes = np.full(squared.shape, -1), (own.astype(np.int64), theirs.astype(np.int64))
    _nearest(tree, _positions(targets), *codes, ties_in_order, squared, rows)
    squared[rows < 0] = np.inf
    return np.sqrt(squared, out=squared), rows


@kernel
def _split(points: Array, levels: int, group: int) -> tuple[Array, Array, Array, Array]:
    """Each node is halved at a whole number of groups of points."""
    nodes, axes = 2 ** (levels + 1) - 1, points.shape[1]
    order = np.arange(len(points))
    spans = np.zeros((nodes, 2), np.int64)
    lows, highs = np.empty((nodes, axes)), np.empty((nodes, axes))
    spans[0, 1] = len(points)
    for node in range(nodes):
        start, end = spans[node, 0], spans[node, 1]
        widest = 0
        for axis in range(axes):
            low, high = np.inf, -np.inf
            for row in range(np.uint64(start), np.uint64(end)):
                low, high = min(low, points[row, axis]), max(high, points[row, axis])
            lows[node, axis], highs[node, axis] = low, high
            if high - low > highs[node, widest] - lows[node, widest]:
                widest = axis
        if node < nodes // 2:
            middle = start + (end - start + group - 1) // group // 2 * group
            _select(points, order, widest, start, end - 1, middle)
            spans[2 * node + 1, 0], spans[2 * node + 1, 1] = start, middle
            spans[2 * node + 2, 0], spans[2 * node + 2, 1] = middle, end
    return order, spans, lows, highs


@lane_helper
def _select(points: Array, order: Array, axis: int, first: int, last: int, rank: int) -> None:
    """Quickselect: put row `rank` in its sorted place along the axis."""
    while first < last:
        pivot = points[rank, axis]
        left, right = first, last
        while left <= right:
            while points[np.uint64(left), axis] < pivot:
                left += 1
            while points[np.uint64(right), axis] > pivot:
                right -= 1
            if left <= right:
                one, other = points[np.uint64(left)], points[np.uint64(right)]
                for column in range(len(one)):
                    one[column], other[column] = other[column], one[column]
                order[left], order[right] = order[right], order[left]
                left += 1
                right -= 1
        if right < rank:
            first = left
        if rank < left:
            last = right


@lane_kernel
def _nearest(
    tree: KDTree,
    targets: Array,
    groups: Array,
    target_groups: Array,
    ties_in_order: bool,
    squared: Array,
    rows: Array,
) -> None:
    for target in range(len(targets)):
        at, best, found = targets[target], squared[target], rows[target]
        node, pending, limit = 0, 0, best[-1]
        while node >= 0:
            near = _gap(tree, node, at) < limit
            while near and not is_leaf(tree, node):
                left, right = _gap(tree, 2 * node + 1, at), _gap(tree, 2 * node + 2, at)
                node, pending = walk(tree, node, pending, True, right < left)
                near = min(left, right) < limit
            if near:
                for row in range(np.uint64(tree.spans[node, 0]), np.uint64(tree.spans[node, 1])):
                    gap = _squared_distance(tree.points[row], at)
                    if gap < limit and not (len(groups) and groups[row] == target_groups[target]):
                        _insert(best, found, gap, tree.order[row], ties_in_order)
                        limit = best[-1] * (1 + 1e-15) + 1e-300 if ties_in_order else best[-1]
            node, pending = walk(tree, node, pending, False)


@lane_helper
def _gap(tree: KDTree, node: int, at: Array) -> float:
    total, lows, highs = 0.0, tree.lows[np.uint64(node)], tree.highs[np.uint64(node)]
    for axis in range(3):
        total += max(lows[axis] - at[axis], at[axis] - highs[axis], 0.0) ** 2
    return total


@lane_helper
def _squared_distance(point: Array, at: Array) -> float:
    total = 0.0
    for axis in range(3):
        total += (point[axis] - at[axis]) ** 2
    return total


@lane_helper
def _insert(best: Array, found: Array, squared: float, row: int, ties_in_order: bool) -> None:
    for place in range(len(best) - 1, -1, -1):
        if not (
            squared < best[place]
            or (ties_in_order and squared == best[place] and row < found[place])
        ):
            return
        if place + 1 < len(best):
            best[place + 1], found[place + 1] = best[place], found[place]
        best[place], found[place] = squared, row


@kernel
def _all_within(tree: KDTree, targets: Array, radii: Array) -> tuple[Array, Array]:
    counts, size = np.empty(len(targets), np.int64), len(tree.points)
    rows, squares, total = np.empty(size, np.int64), np.empty(size), 0
    for target in range(len(targets)):
        if total + size > len(rows):
            rows = np.concatenate((rows, rows))
        counts[target] = rows_within(tree, targets[target], radii[target], 0, rows[total:], squares)
        total += counts[target]
    return counts, rows[:total]


@kernel
def _route(tree: KDTree, xyz: Array) -> tuple[Array, Array]:
    """Sort points by the leaf that each falls in."""
    first_leaf = len(tree.spans) // 2
    cut_axes, cuts = np.zeros(first_leaf, np.uint64), np.empty(first_leaf)
    for parent in range(first_leaf):
        cut_axes[parent] = np.argmax(tree.highs[parent] - tree.lows[parent])
        cuts[parent] = tree.lows[2 * parent + 2, cut_axes[parent]]
    leaves, offsets = np.empty(len(xyz), np.uint32), np.zeros(first_leaf + 3, np.int64)
    for row in range(len(xyz)):
        node = np.uint32(0)
        while node < first_leaf:
            node = np.uint32(2 * node + 1 + (xyz[row, cut_axes[node]] >= cuts[node]))
        leaves[row] = node - first_leaf
        offsets[np.uint32(node - first_leaf + 2)] += 1
    offsets = np.cumsum(offsets)
    order, ends = np.empty(len(xyz), np.int64), offsets[1:]
    for row in range(len(xyz)):
        order[np.uint64(ends[leaves[row]])] = row
        ends[leaves[row]] += 1
    return order, offsets[:-1]
