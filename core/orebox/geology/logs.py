"""Logged units as points along the holes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import turned
from orebox.base.record import Array, Record, check_shape
from orebox.geometry.kdtree import KDTree, build_tree, k_nearest, nearest
from orebox.grades.samples import Samples

TWIN_DISTANCE = 0.15
AS_IT_IS = np.eye(3)


class Logs(Record):
    """Points in order down each hole, each with its unit's number and the length it stands for.

    A point is `joined` if it follows the one before it along the core. A sample that was given as
    a point is not, and its hole may be "".
    """

    xyz: Array
    units: Array
    holes: Array
    lengths: Array
    joined: Array

    def __post_init__(self) -> None:
        for column in self.holes, self.lengths, self.joined:
            check_shape(column, len(self))
        check_shape(self.xyz, len(self), 3)

    def __len__(self) -> int:
        return len(self.units)

    def take(self, kept: Array, bridged: bool = False) -> Self:
        """The points under this mask. If `bridged`, core carries on across those left out."""
        if kept.all():
            return self
        traces = np.cumsum(~self.joined | (~kept & (not bridged)))[kept]
        columns = self.xyz[kept], self.units[kept], self.holes[kept], self.lengths[kept]
        return type(self)(*columns, np.diff(traces, prepend=-1) == 0)

    def carried_on(self, rows: Array, xyz: Array, units: Sequence[int]) -> Self:
        """With more points before these rows, in the holes of those that they follow."""
        more: tuple[Any, ...] = xyz, units, self.holes[rows - 1], np.median(self.lengths), True
        given = self.xyz, self.units, self.holes, self.lengths, self.joined
        return type(self)(
            *(np.insert(own, rows, new, 0) for own, new in zip(given, more, strict=True))
        )

    def without(self, train: Samples, test: Samples) -> Self:
        """What would have been logged without the held-out samples, or their holes if whole."""
        holes = pd.Series(self.holes)
        touched = holes.isin(() if test.holes is None else test.holes).to_numpy()
        shared = holes.isin(() if train.holes is None else train.holes).to_numpy()
        rows = np.flatnonzero(touched & shared | (self.holes == ""))
        kept = ~touched
        kept[rows] = nearest(train.tree, self.xyz[rows])[0] < nearest(test.tree, self.xyz[rows])[0]
        return self.take(kept)

    @cached_property
    def tree(self) -> KDTree:
        return build_tree(self.xyz)

    @cached_property
    def hole_codes(self) -> Array:
        nameless = self.holes == ""
        codes = np.where(nameless, -np.cumsum(nameless), pd.factorize(self.holes)[0])
        return pd.factorize(codes)[0]

    @cached_property
    def sites(self) -> Array:
        """A number for each point's hole, which twins share: one says nothing of the ground
        between holes by predicting the other."""
        middles = pd.DataFrame(self.xyz).groupby(self.hole_codes).mean().to_numpy()
        if len(middles) < 5:
            return self.hole_codes
        distances, rows = k_nearest(build_tree(middles), middles, 4)
        twins = distances <= TWIN_DISTANCE * np.median(distances[:, -1])
        return np.where(twins, rows, len(middles)).min(axis=1)[self.hole_codes]

    @cached_property
    def spacing(self) -> float:
        """The median distance to the nearest other hole, twins aside."""
        rows = np.random.default_rng(0).integers(len(self), size=1000)
        gaps = nearest(self.tree, self.xyz[rows], groups=(self.sites, self.sites[rows]))[0]
        gaps = gaps[(gaps > 0) & np.isfinite(gaps)]
        return float(np.median(gaps) if len(gaps) else max(np.ptp(self.xyz, axis=0).max(), 1))

    @cached_property
    def closeness(self) -> Array:
        """How many times closer than usual the holes are about each point."""
        rows = np.arange(0, len(self), 4)
        groups = self.sites, self.sites[rows]
        gaps = nearest(self.tree, self.xyz[rows], within=self.spacing, groups=groups)[0]
        return np.repeat(self.spacing / gaps.clip(self.spacing / 4, self.spacing), 4)[: len(self)]

    @cached_property
    def runs(self) -> tuple[Array, Array]:
        """The first and last point of each stretch of one unit."""
        firsts = np.flatnonzero(~self.joined | (np.diff(self.units, prepend=-1) != 0))
        return firsts, np.append(firsts[1:], len(self)) - 1

    @property
    def continues(self) -> Array:
        """Whether the core goes on past each point."""
        return np.append(self.joined[1:], False)

    def changes(self, inside: Array) -> Array:
        """The points at which `inside` differs from the one before, along the core."""
        return np.flatnonzero(self.joined & (inside != np.roll(inside, 1)))

    def named(self, rows: Array) -> Array:
        """The holes of these points, each once."""
        return pd.unique(self.holes[rows])

    def disputed(self) -> Array:
        """The holes that have a twin which mostly logs something else beside one of their units."""
        groups = self.hole_codes, self.hole_codes
        rows = nearest(self.tree, self.xyz, within=TWIN_DISTANCE * self.spacing, groups=groups)[1]
        twinned = (rows >= 0) & (self.sites[rows] == self.sites)
        differ = pd.Series(self.units[rows] != self.units)[twinned]
        shares = differ.groupby([self.holes[twinned], self.units[twinned]]).agg(["mean", "size"])
        disputed = shares[(shares["mean"] > 0.75) & (shares["size"] > 1)]
        own = twinned & np.isin(self.holes, disputed.index.get_level_values(0))
        return self.named(np.union1d(np.flatnonzero(own), rows[own]))

    def extremes(self) -> Array:
        """Enough of the points to outline them all."""
        ends = ~self.joined | ~self.continues
        points = self.xyz[ends | (np.arange(len(self)) % 25 == 0)]
        ways = np.random.default_rng(0).normal(size=(300, 3)) / np.ptp(points, axis=0).clip(1)
        return points[np.unique([np.argmax(points @ way) for way in ways])]

    def along(self, points: Array, frame: Array = AS_IT_IS, scales: Array | float = 1.0) -> Array:
        """The distance along the core through these points, in a frame. It never falls."""
        return _along(np.require(points, float, ["C", "W"]), frame.copy(), self.joined * scales)

    def to_contact(self, along: Array, inside: Array) -> Array:
        """From each point along its own hole to the nearest change of `inside`, or infinity."""
        after = self.changes(inside)
        traces = np.cumsum(~self.joined)
        depths = np.r_[0, (along[after] + along[after - 1]) / 2, 0]
        owners = np.r_[-1, traces[after], -1]
        passed = np.cumsum(np.bincount(after, minlength=len(self)))
        above, below = (
            np.where(owners[own] == traces, np.abs(along - depths[own]), np.inf)
            for own in (passed, passed + 1)
        )
        return np.minimum(above, below)

    def averaged(self, keys: Array, *tables: Array) -> tuple[Array, ...]:
        """For each stretch of core with one key: its first point, its length and tables' means."""
        opens = ~self.joined | (keys != np.roll(keys, 1))
        owners, lengths = np.cumsum(opens) - 1, self.lengths.astype(float)
        totals = np.bincount(owners, lengths)
        tables = tuple(np.require(own, float, ["C", "W"]) for own in tables)
        return (
            np.flatnonzero(opens),
            totals,
            *(_means(own, owners, lengths, totals) for own in tables),
        )


@kernel
def _along(points: Array, frame: Array, scales: Array) -> Array:
    distances = np.zeros(len(points))
    for row in range(1, len(points)):
        here, last = points[row], points[np.uint64(row - 1)]
        x, y, z = turned(frame, (here[0] - last[0], here[1] - last[1], here[2] - last[2]))
        distances[row] = distances[row - 1] + np.sqrt(x * x + y * y + z * z) * scales[row]
    return distances


@kernel
def _means(table: Array, owners: Array, lengths: Array, totals: Array) -> Array:
    means = np.zeros((len(totals), table.shape[1]))
    for row in range(len(table)):
        own = np.uint64(owners[row])
        share = lengths[row] / totals[own]
        for column in range(table.shape[1]):
            means[own, column] += share * table[row, column]
    return means
