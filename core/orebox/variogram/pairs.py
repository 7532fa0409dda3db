"""Sums over the pairs of samples within reach of one another, by lag or by cell of a map."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.geometry.kdtree import KDTree, build_tree, rows_within

COUNT, DISTANCE, HALF_SQUARED_DIFFERENCE, TOTAL, SQUARES = SUMS = range(5)
LEAF_SIZE = 48
PAIRS_PER_CHUNK = 10_000_000
SURVEYED_ROWS = 64
# Lets a pair that is exactly on a limit count, whatever the rounding of its coordinates.
SLACK = 1 + 1e-7
NARROW_CONE_SINE = 0.6

# An axis, a half-angle in degrees and a bandwidth.
Cone = tuple[Array, float, float]
# The same with the angle's sine, which is infinite if there is no cone.
Limits = tuple[Array, float, float]


@dataclass(frozen=True)
class Pairs:
    """The samples in a tree. Past `most` pairs, only those with the lowest keys start one."""

    tree: KDTree
    values: Array
    most: float
    shuffled: Array

    @classmethod
    def of(
        cls, xyz: Array, values: Array, most: float = np.inf, keys: Array | None = None
    ) -> Pairs:
        tree = build_tree(xyz, LEAF_SIZE)
        keys = np.random.default_rng(0).random(len(xyz)) if keys is None else keys
        return cls(tree, values[tree.order] - values.mean(), most, np.argsort(keys[tree.order]))

    def by_lag(self, lag: float, reach: float, cone: Cone | None, feedback: Feedback) -> Array:
        """Rows of `SUMS` at multiples of `lag`."""
        return self._summed(_by_lag, reach, feedback, float(lag), _limits(cone))

    def by_group(
        self,
        lag: float,
        reach: float,
        cone: Cone | None,
        groups: Array,
        even: bool,
        feedback: Feedback,
    ) -> tuple[Array, Array]:
        """`by_lag` for all pairs, then for those that touch each group; and the pairs at each lag.

        With `even`, the pairs that a sample has at one lag share a weight of 1.
        """
        how = float(lag), _limits(cone), groups[self.tree.order], even
        sums = self._summed(_by_group, reach, feedback, *how)
        return sums[1:], sums[0, :, COUNT]

    def by_cell(
        self, rows: Array, lag: float, cells: int, slab: float, feedback: Feedback
    ) -> Array:
        """`SUMS` on a square of 2 x `cells` + 1 a side, in the plane of the first two `rows`.

        A pair counts if it lies within `slab` of the plane.
        """
        frame = rows / np.array([[lag], [lag], [slab]])
        sums = self._summed(_by_cell, lag * (cells + 0.5), feedback, frame, cells)
        square = sums.reshape(2 * cells + 1, 2 * cells + 1, len(SUMS))
        return square + square[::-1, ::-1]

    def _summed(
        self, add: Callable[..., Array], reach: float, feedback: Feedback, *how: Any
    ) -> Array:
        tree, reach, shuffled = self.tree, float(reach) * SLACK, self.shuffled
        found, squares = np.empty(len(shuffled), np.uint32), np.empty(len(shuffled))
        surveyed = tree.points[shuffled[:SURVEYED_ROWS]]
        counts = [rows_within(tree, point, reach, 0, found, squares) for point in surveyed]
        each = max(float(np.mean(counts)) / 2, 100)
        rows = np.sort(shuffled[: int(min(len(shuffled), 1 + self.most / each))])
        chunks = np.array_split(rows, 1 + int(len(rows) * each / PAIRS_PER_CHUNK))
        parts = feedback.map(lambda chunk, _: add(tree, self.values, chunk, reach, *how), chunks)
        return sum(parts, np.zeros(1))


def _limits(cone: Cone | None) -> Limits:
    axis, degrees, bandwidth = cone or (np.zeros(3), 90.0, np.inf)
    return axis, np.inf if cone is None else np.sin(np.radians(degrees)) * SLACK, bandwidth * SLACK


@kernel
def _by_lag(
    tree: KDTree,
    values: Array,
    rows: Array,
    reach: float,
    lag: float,
    cone: Limits,
) -> Array:
    sums = np.zeros((int(reach / lag) + 2, SQUARES + 1))
    found, squares = np.empty(2 * len(values), np.uint32), np.empty(2 * len(values))
    per_lag = 1 / lag
    for row in rows:
        for index in range(_partners(tree, row, row + 1, reach, cone, found, squares)):
            if squares[index]:
                distance = np.sqrt(squares[index])
                place = np.uint32(distance * per_lag + 0.5)
                _add(sums, place, 1.0, distance, values[row], values[found[index]])
    return sums


@kernel
def _by_group(
    tree: KDTree,
    values: Array,
    rows: Array,
    reach: float,
    lag: float,
    cone: Limits,
    groups: Array,
    even: bool,
) -> Array:
    """The first layer only counts the pairs, and the second sums them all."""
    lags = int(reach / lag) + 2
    sums, counts = np.zeros(((groups.max() + 3) * lags, SQUARES + 1)), np.empty(lags)
    found, squares = np.empty(2 * len(values), np.uint32), np.empty(2 * len(values))
    for row in rows:
        kept, first = 0, 0 if even else row + 1
        counts[:] = 0
        for index in range(_partners(tree, row, first, reach, cone, found, squares)):
            if squares[index]:
                found[kept], squares[kept] = found[index], np.sqrt(squares[index])
                counts[int(squares[kept] / lag + 0.5)] += 1
                kept += 1
        for index in range(kept):
            other, distance = found[index], squares[index]
            place = int(distance / lag + 0.5)
            weight = 1 / counts[place] if even else 1.0
            sums[place, COUNT] += other > row
            layers = 1, groups[row] + 2, groups[other] + 2
            for turn in range(3 if groups[row] != groups[other] else 2):
                at = np.uint32(layers[turn] * lags + place)
                _add(sums, at, weight, distance, values[row], values[other])
    return sums.reshape(-1, lags, SQUARES + 1)


@kernel
def _partners(
    tree: KDTree, row: int, first: int, reach: float, cone: Limits, found: Array, squares: Array
) -> int:
    """As `rows_within` about one of the tree's rows, but only in the cone."""
    (axis, sine, bandwidth), here, kept = cone, tree.points[row], 0
    if sine == np.inf:
        return rows_within(tree, here, reach, first, found, squares)
    # Each half of a narrow cone fits in a sphere through its apex, which is far smaller to search.
    narrow, centre = sine < NARROW_CONE_SINE, np.empty(3)
    radius = SLACK * reach / (2 * np.sqrt(1 - sine * sine)) if narrow else reach
    for half in range(1 + narrow):
        side, start = (2 * half - 1) * narrow, kept
        for part in range(3):
            centre[part] = here[part] + side * radius * axis[part]
        count = rows_within(tree, centre, SLACK * radius, first, found[start:], squares[start:])
        for other in found[start : start + count]:
            there = tree.points[other]
            x, y, z = there[0] - here[0], there[1] - here[1], there[2] - here[2]
            squared, along = x * x + y * y + z * z, axis[0] * x + axis[1] * y + axis[2] * z
            inside = squared - along * along <= min(sine * sine * squared, bandwidth * bandwidth)
            found[kept], squares[kept] = other, squared
            kept += inside & (squared <= reach * reach) & (side * along >= 0) & (squared > 0)
    return kept


@kernel
def _by_cell(
    tree: KDTree, values: Array, rows: Array, reach: float, frame: Array, cells: int
) -> Array:
    side = 2 * cells + 1
    sums = np.zeros((side * side, SQUARES + 1))
    found, squares = np.empty(len(values), np.uint32), np.empty(len(values))
    for row in rows:
        for index in range(rows_within(tree, tree.points[row], reach, row + 1, found, squares)):
            other = found[index]
            across = _along(frame[2, 0], frame[2, 1], frame[2, 2], tree.points, row, other)
            if abs(across) > 1 or not squares[index]:
                continue
            cell = 0
            for k in (1, 0):
                along = _along(frame[k, 0], frame[k, 1], frame[k, 2], tree.points, row, other)
                cell = cell * side + min(max(int(along + cells + 0.5), 0), side - 1)
            _add(sums, np.uint32(cell), 1.0, np.sqrt(squares[index]), values[row], values[other])
    return sums


@kernel
def _add(sums: Array, place: int, weight: float, distance: float, one: float, other: float) -> None:
    sums[place, COUNT] += weight
    sums[place, DISTANCE] += weight * distance
    sums[place, HALF_SQUARED_DIFFERENCE] += weight * 0.5 * (one - other) ** 2
    sums[place, TOTAL] += weight * 0.5 * (one + other)
    sums[place, SQUARES] += weight * 0.5 * (one * one + other * other)


@kernel
def _along(east: float, north: float, up: float, points: Array, row: int, other: int) -> float:
    return (
        east * (points[other, 0] - points[row, 0])
        + north * (points[other, 1] - points[row, 1])
        + up * (points[other, 2] - points[row, 2])
    )
