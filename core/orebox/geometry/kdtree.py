"""A balanced k-d tree in flat arrays. Its memory follows the points, whatever their extent."""

from typing import NamedTuple

import numpy as np

from orebox.base.kernel import kernel
from orebox.base.record import Array

STACK_DEPTH = 64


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
    levels = max(0, int(np.ceil(np.log2(max(len(xyz), 1) / leaf_size))))
    points = np.array(xyz, dtype=np.float64, order="C")
    return KDTree(points, *_split(points, levels))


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
    own, theirs = (np.empty(0),) * 2 if groups is None else (groups[0][tree.order], groups[1])
    targets = np.require(targets, np.float64, ["C", "W"])
    return _nearest(tree, targets, float(within), own.astype(np.int64), theirs.astype(np.int64))


def compact_chunks(xyz: Array, size: int) -> list[Array]:
    """The indices of the points, in groups of at most about `size` that lie close together."""
    if len(xyz) <= size:
        return [np.arange(len(xyz))]
    stride = max(1, size // 128)
    # A regular stride could fall in step with the rows of a grid.
    sample = xyz[np.random.default_rng(0).integers(len(xyz), size=len(xyz) // stride)]
    order, offsets = _route(
        build_tree(sample, size // stride), np.require(xyz, np.float64, ["C", "W"])
    )
    return [
        piece
        for chunk in np.split(order, offsets[1:-1])
        if len(chunk)
        for piece in np.array_split(chunk, 1 + len(chunk) // (2 * size))
    ]


@kernel
def gap_squared(tree: KDTree, node: int, x: float, y: float, z: float) -> float:
    """The squared distance from a position to a node's bounds."""
    dx = max(tree.lows[node, 0] - x, x - tree.highs[node, 0], 0.0)
    dy = max(tree.lows[node, 1] - y, y - tree.highs[node, 1], 0.0)
    dz = max(tree.lows[node, 2] - z, z - tree.highs[node, 2], 0.0)
    return dx * dx + dy * dy + dz * dz


@kernel
def _split(points: Array, levels: int) -> tuple[Array, Array, Array, Array]:
    nodes = 2 ** (levels + 1) - 1
    order = np.arange(len(points))
    spans = np.zeros((nodes, 2), np.int64)
    lows, highs = np.empty((nodes, 3)), np.empty((nodes, 3))
    spans[0, 1] = len(points)
    for node in range(nodes):
        start, end = spans[node, 0], spans[node, 1]
        widest = 0
        for axis in range(3):
            low, high = np.inf, -np.inf
            for row in range(start, end):
                low, high = min(low, points[row, axis]), max(high, points[row, axis])
            lows[node, axis], highs[node, axis] = low, high
            if high - low > highs[node, widest] - lows[node, widest]:
                widest = axis
        if node < nodes // 2:
            middle = (start + end) // 2
            _select(points, order, widest, start, end - 1, middle)
            spans[2 * node + 1, 0], spans[2 * node + 1, 1] = start, middle
            spans[2 * node + 2, 0], spans[2 * node + 2, 1] = middle, end
    return order, spans, lows, highs


@kernel
def _select(points: Array, order: Array, axis: int, first: int, last: int, rank: int) -> None:
    """Quickselect: put row `rank` in its sorted place along the axis."""
    while first < last:
        pivot = points[rank, axis]
        left, right = first, last
        while left <= right:
            while points[left, axis] < pivot:
                left += 1
            while points[right, axis] > pivot:
                right -= 1
            if left <= right:
                for column in range(3):
                    held = points[left, column]
                    points[left, column] = points[right, column]
                    points[right, column] = held
                order[left], order[right] = order[right], order[left]
                left += 1
                right -= 1
        if right < rank:
            first = left
        if rank < left:
            last = right


@kernel
def _nearest(
    tree: KDTree, targets: Array, within: float, groups: Array, target_groups: Array
) -> tuple[Array, Array]:
    distances = np.full(len(targets), np.inf)
    indices = np.full(len(targets), -1)
    stack = np.empty(STACK_DEPTH, np.int64)
    points, first_leaf = tree.points, len(tree.spans) // 2
    for target in range(len(targets)):
        x, y, z = targets[target, 0], targets[target, 1], targets[target, 2]
        best, found = np.nextafter(within * within, np.inf), -1
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if gap_squared(tree, node, x, y, z) >= best:
                continue
            if node < first_leaf:
                left = 2 * node + 1
                right_first = gap_squared(tree, left + 1, x, y, z) < gap_squared(
                    tree, left, x, y, z
                )
                stack[depth], stack[depth + 1] = left + 1 - right_first, left + right_first
                depth += 2
                continue
            for row in range(tree.spans[node, 0], tree.spans[node, 1]):
                squared = (
                    (points[row, 0] - x) ** 2
                    + (points[row, 1] - y) ** 2
                    + (points[row, 2] - z) ** 2
                )
                if squared < best and not (len(groups) and groups[row] == target_groups[target]):
                    best, found = squared, row
        if found >= 0:
            distances[target], indices[target] = np.sqrt(best), tree.order[found]
    return distances, indices


@kernel
def _route(tree: KDTree, xyz: Array) -> tuple[Array, Array]:
    """Sort points by the leaf that each falls in."""
    first_leaf = len(tree.spans) // 2
    cut_axes, cuts = np.zeros(first_leaf, np.int64), np.empty(first_leaf)
    for node in range(first_leaf):
        sides = tree.highs[node] - tree.lows[node]
        cut_axes[node] = np.argmax(sides)
        cuts[node] = tree.lows[2 * node + 2, cut_axes[node]]
    leaves = np.empty(len(xyz), np.int32)
    offsets = np.zeros(first_leaf + 3, np.int64)
    for row in range(len(xyz)):
        node = 0
        while node < first_leaf:
            node = 2 * node + 1 + (xyz[row, cut_axes[node]] >= cuts[node])
        leaves[row] = node - first_leaf
        offsets[node - first_leaf + 2] += 1
    offsets = np.cumsum(offsets)
    order = np.empty(len(xyz), np.int64)
    for row in range(len(xyz)):
        order[offsets[leaves[row] + 1]] = row
        offsets[leaves[row] + 1] += 1
    return order, offsets[:-1]
