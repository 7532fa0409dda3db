"""Weighted K nearest neighbours under the heterogeneous Euclidean-overlap metric (HEOM).

Attributes are encoded so that HEOM is the root of the sum of min(difference², 1): numbers are
scaled to their range, codes are whole numbers, and a missing value lies far from everything.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from orebox.base.compiled.kernel import vector_kernel
from orebox.base.compiled.lanes import lane_helper, lane_kernel
from orebox.base.record import Array
from orebox.geometry.kdtree import KDTree, build_tree, is_leaf, walk

MISSING_IN_DONOR, MISSING_IN_RECIPIENT = -1.5, -3.0
LEAF_SIZE = 48
# Far above the rounding of a sum of squared differences.
SLACK = 1e-9


class Donors(NamedTuple):
    """For each recipient, its nearest donors' values and squared distances, nearest first.

    Where there are too few donors, the rest are infinitely far.
    """

    values: Array
    squared: Array

    def plain_mean(self, count: int) -> Array:
        return self.values[:, :count].mean(axis=1, where=np.isfinite(self.squared[:, :count]))

    def weighted_mean(self, count: int) -> Array:
        """Weights of 1/d². Donors at no distance take all the weight."""
        squared = self.squared[:, :count]
        with np.errstate(divide="ignore"):
            weights = np.where(squared[:, :1] == 0, squared == 0, 1 / squared)
        return np.average(self.values[:, :count], axis=1, weights=weights)


def encode(numbers: pd.DataFrame, codes: pd.DataFrame) -> Array:
    """A row of attributes for each row, with NaN where one is missing."""
    scaled = (numbers - numbers.min()) / (numbers.max() - numbers.min()).replace(0, 1)
    coded = [pd.factorize(codes[name].mask(codes[name] == ""))[0] for name in codes]
    columns = [np.where(column < 0, np.nan, column) for column in coded]
    return np.column_stack([scaled.to_numpy(np.float64), *columns])


class DonorSearch(NamedTuple):
    """Donors of several grades, which one walk of their tree finds together.

    `values` has a row for each of the tree's points, and `offered` says which grades each node has.
    A grade that is itself an attribute plays no part in its own distances: `axes` has its place
    among the attributes, or -1.
    """

    tree: KDTree
    values: Array
    offered: Array
    axes: Array

    @classmethod
    def of(cls, attributes: Array, values: Array, axes: Array) -> DonorSearch:
        tree = build_tree(np.nan_to_num(attributes, nan=MISSING_IN_DONOR), LEAF_SIZE)
        values = np.ascontiguousarray(values[tree.order])
        counts = np.pad(np.cumsum(~np.isnan(values), axis=0, dtype=np.int32), ((1, 0), (0, 0)))
        return cls(tree, values, counts[tree.spans[:, 1]] > counts[tree.spans[:, 0]], axes)

    def nearest(self, attributes: Array, takers: Array, grades: Array, count: int) -> Donors:
        """For each of these rows of the attributes, in order, the donors of the grade beside it.
        Ties go to the earlier donor."""
        rows, firsts = np.unique(takers, return_index=True)
        targets = np.ascontiguousarray(np.nan_to_num(attributes[rows], nan=MISSING_IN_RECIPIENT))
        squared, found = np.full((len(takers), count), np.inf), np.zeros((len(takers), count), int)
        _search(self, targets, np.append(firsts, len(takers)), grades.copy(), squared, found)
        return Donors(np.nan_to_num(self.values[found, grades[:, np.newaxis]]), squared)


@lane_kernel
def _search(
    donors: DonorSearch, targets: Array, offsets: Array, grades: Array, squared: Array, found: Array
) -> None:
    tree, values, offered, axes = donors
    for target in range(len(targets)):
        at, wanted = targets[target], range(offsets[target], offsets[target + 1])
        node, pending = 0, 0
        while node >= 0:
            low, high = tree.lows[node], tree.highs[node]
            total, near, right_first = _gap(at, low, high), False, False
            for own in wanted:
                if offered[node, grades[own]]:
                    near |= (
                        total - _term(at, low, high, axes[grades[own]]) < squared[own, -1] + SLACK
                    )
            if near and not is_leaf(tree, node):
                left, right = 2 * node + 1, 2 * node + 2
                to_left = _gap(at, tree.lows[left], tree.highs[left])
                right_first = _gap(at, tree.lows[right], tree.highs[right]) < to_left
            elif near:
                farthest = 0.0
                for own in wanted:
                    if offered[node, grades[own]]:
                        farthest = max(farthest, squared[own, -1] + SLACK)
                for row in range(tree.spans[node, 0], tree.spans[node, 1]):
                    point = tree.points[row]
                    total = _distance(at, point)
                    if total - 1 > farthest:
                        continue
                    for own in wanted:
                        axis, limit = axes[grades[own]], squared[own, -1] + SLACK
                        closer = total - _term(at, point, point, axis) < limit
                        if closer and not np.isnan(values[row, grades[own]]):
                            _insert(tree, row, at, axis, squared[own], found[own])
            node, pending = walk(tree, node, pending, near, right_first)


@lane_helper
def _term(at: Array, low: Array, high: Array, axis: int) -> float:
    """What one attribute, if any, adds to the squared distance to the box from `low` to `high`."""
    if axis < 0:
        return 0.0
    return float(min(max(low[axis] - at[axis], at[axis] - high[axis], 0.0) ** 2, 1.0))


@vector_kernel
def _gap(at: Array, low: Array, high: Array) -> float:
    total = 0.0
    for axis in range(len(at)):
        below, above = low[axis] - at[axis], at[axis] - high[axis]
        outside = below if below > above else above
        squared = outside * outside if outside > 0.0 else 0.0
        total += squared if squared < 1.0 else 1.0
    return total


@vector_kernel
def _distance(at: Array, point: Array) -> float:
    total = 0.0
    for axis in range(len(at)):
        squared = (at[axis] - point[axis]) ** 2
        total += squared if squared < 1.0 else 1.0
    return total


@lane_helper
def _insert(tree: KDTree, row: int, at: Array, left_out: int, best: Array, found: Array) -> None:
    """The distance is summed afresh and in order, so that ties and twins are exact."""
    squared, point = 0.0, tree.points[row]
    for axis in range(len(at)):
        squared += min((point[axis] - at[axis]) ** 2, 1.0) * (axis != left_out)
    for place in range(len(best) - 1, -1, -1):
        tied = squared == best[place] and tree.order[row] < tree.order[found[place]]
        if not (squared < best[place] or tied):
            return
        if place + 1 < len(best):
            best[place + 1], found[place + 1] = best[place], found[place]
        best[place], found[place] = squared, row
