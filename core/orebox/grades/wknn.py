"""Weighted K nearest neighbours under the heterogeneous Euclidean-overlap metric (HEOM).

Attributes are encoded so that HEOM is the root of the sum of min(difference², 1): numbers are
scaled to their range, codes are whole numbers, and a missing value lies far from everything.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.kernel import kernel
from orebox.base.record import Array

MISSING_IN_DONOR, MISSING_IN_RECIPIENT = -1.5, -3.0
LEAF_SIZE = 48
CHUNK = 512


class Donors(NamedTuple):
    """For each recipient, its nearest donors' values and squared distances, nearest first."""

    values: Array
    squared: Array

    def plain_mean(self, count: int) -> Array:
        return self.values[:, :count].mean(axis=1)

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


def nearest_donors(
    donors: Array, values: Array, recipients: Array, count: int, feedback: Feedback
) -> Donors:
    """The `count` nearest, or all of them if there are fewer. Ties go to the earlier donor."""
    tree = _build(np.nan_to_num(donors, nan=MISSING_IN_DONOR), feedback)
    wanted = np.ascontiguousarray(np.nan_to_num(recipients, nan=MISSING_IN_RECIPIENT))
    count = min(count, len(donors))
    chunks = np.array_split(wanted, 1 + len(wanted) // CHUNK)
    rows, squared = zip(
        *feedback.map(lambda own, _: _search(tree, own, count), chunks), strict=True
    )
    return Donors(values[np.concatenate(rows)], np.concatenate(squared))


class _Tree(NamedTuple):
    """A node's children are `firsts[node]` and the next node. A leaf has 0 there."""

    points: Array
    order: Array
    spans: Array
    firsts: Array
    lows: Array
    highs: Array


def _build(points: Array, feedback: Feedback) -> _Tree:
    """Cuts are at the mean, which parts missing from present and code from code."""
    order = np.arange(len(points))
    spans, firsts, lows, highs = [(0, len(points))], [], [], []
    for start, end in spans:
        feedback.check()
        rows = order[start:end]
        own = points[rows]
        lows.append(own.min(axis=0))
        highs.append(own.max(axis=0))
        firsts.append(0)
        if len(rows) > LEAF_SIZE:
            column = own[:, own.var(axis=0).argmax()]
            below = column < column.mean()
            if start < (middle := start + int(below.sum())) < end:
                order[start:end] = np.concatenate([rows[below], rows[~below]])
                firsts[-1] = len(spans)
                spans += [(start, middle), (middle, end)]
    bounds = np.array(lows), np.array(highs)
    return _Tree(
        np.ascontiguousarray(points[order]), order, np.array(spans), np.array(firsts), *bounds
    )


@kernel
def _search(tree: _Tree, recipients: Array, count: int) -> tuple[Array, Array]:
    found = np.zeros((len(recipients), count), np.int64)
    squared = np.full((len(recipients), count), np.inf)
    stack, bounds = np.empty(len(tree.firsts) + 1, np.int64), np.empty(len(tree.firsts) + 1)
    for row in range(len(recipients)):
        point, rows, best = recipients[row], found[row], squared[row]
        stack[0], bounds[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if bounds[depth] > best[-1]:
                continue
            first = tree.firsts[node]
            if first:
                left, right = _gap(tree, first, point), _gap(tree, first + 1, point)
                stack[depth], bounds[depth] = first + (left <= right), max(left, right)
                stack[depth + 1], bounds[depth + 1] = first + (left > right), min(left, right)
                depth += 2
                continue
            for donor in range(tree.spans[node, 0], tree.spans[node, 1]):
                distance = 0.0
                for axis in range(len(point)):
                    distance += min((tree.points[donor, axis] - point[axis]) ** 2, 1.0)
                if distance <= best[-1]:
                    _insert(rows, best, tree.order[donor], distance)
    return found, squared


@kernel
def _gap(tree: _Tree, node: int, point: Array) -> float:
    total = 0.0
    for axis in range(len(point)):
        gap = max(tree.lows[node, axis] - point[axis], point[axis] - tree.highs[node, axis], 0.0)
        total += min(gap * gap, 1.0)
    return total


@kernel
def _insert(rows: Array, best: Array, row: int, distance: float) -> None:
    place = len(best)
    while place and (
        distance < best[place - 1] or (distance == best[place - 1] and row < rows[place - 1])
    ):
        if place < len(best):
            rows[place], best[place] = rows[place - 1], best[place - 1]
        place -= 1
    if place < len(best):
        rows[place], best[place] = row, distance
