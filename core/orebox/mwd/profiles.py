"""Cleaned channels down blast holes, on cells of one length."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from orebox.base.compiled.kernel import kernel
from orebox.base.errors import InputError
from orebox.base.record import Array, Record, check_indices, check_offsets, check_shape
from orebox.geometry.kdtree import build_tree, k_nearest

LONGEST_BRIDGE = 10  # in cells, each way: a longer gap in the readings stays a gap


class Profiles(Record):
    """Hole `h` has the cells `offsets[h]:offsets[h + 1]`, by increasing depth.

    Only cells that hold a reading exist. `collars` is NaN for a hole with no position. `values`
    has been divided by `rig_factors`, which has a row for each of `rig_names`. `metre` is one metre
    in the unit of length.
    """

    holes: Array
    rigs: Array
    collars: Array
    directions: Array
    offsets: Array
    depths: Array
    values: pd.DataFrame
    rig_names: tuple[str, ...]
    rig_factors: pd.DataFrame
    cell_length: float
    metre: float

    def __post_init__(self) -> None:
        check_offsets(self.offsets, len(self.holes), len(self.depths))
        check_shape(self.depths, len(self.values))
        if self.offsets[0] or self.offsets[-1] < len(self.depths) or 0 in np.diff(self.offsets):
            raise InputError("A blast hole has no cells, or a cell has no hole.")
        check_shape(self.collars, len(self.holes), 3)
        check_shape(self.directions, len(self.holes), 3)

    @property
    def length_unit(self) -> str:
        return "m" if self.metre == 1 else "ft"

    @cached_property
    def hole_of(self) -> Array:
        return np.repeat(np.arange(len(self.holes), dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def elevations(self) -> Array:
        return self.collars[self.hole_of, 2] + self.depths * self.directions[self.hole_of, 2]

    @cached_property
    def edges(self) -> tuple[Array, Array]:
        """The depths of each cell's top and bottom."""
        return edges_around(self.depths, self.offsets, self.cell_length)

    def positions(self, holes: Array, depths: Array) -> Array:
        return self.collars[holes] + depths[:, np.newaxis] * self.directions[holes]

    def cells_of(self, hole: str) -> slice:
        """Empty for a hole that is not one of these."""
        found = np.flatnonzero(self.holes == hole)
        return slice(*self.offsets[found[0] : found[0] + 2]) if len(found) else slice(0, 0)

    def only(self, wanted: Array) -> Profiles:
        """The holes marked in `wanted`."""
        cells = wanted[self.hole_of]
        return replace(
            self,
            holes=self.holes[wanted],
            rigs=self.rigs[wanted],
            collars=self.collars[wanted],
            directions=self.directions[wanted],
            offsets=np.r_[0, np.cumsum(np.diff(self.offsets)[wanted])],
            depths=self.depths[cells],
            values=self.values[cells].reset_index(drop=True),
        )


def pattern_spacing(collars: Array) -> float:
    """In plan, the usual distance to the third nearest hole, which is in the next row. Or 0."""
    if len(plan := np.unique(collars[:, :2], axis=0)) < 2:
        return 0.0
    return float(np.median(k_nearest(build_tree(plan), plan, min(4, len(plan)))[0][:, -1]))


def run_starts(profiles: Profiles, *keys: Array) -> Array:
    """The first cell of each run that has one hole, no gap, and one value of each key."""
    tops, bottoms = profiles.edges
    breaks = tops[1:] > bottoms[:-1]
    for key in (profiles.hole_of, *keys):
        breaks |= key[1:] != key[:-1]
    return np.flatnonzero(np.r_[True, breaks])


def run_ends(starts: Array, count: int) -> Array:
    return np.r_[starts[1:], count] - 1


def edges_around(depths: Array, offsets: Array, length: float) -> tuple[Array, Array]:
    """Tops and bottoms that meet halfway between depths, from the collar to the last reading."""
    halfway = (depths[:-1] + depths[1:]) / 2
    tops, bottoms = np.r_[0.0, halfway], np.r_[halfway, 0.0]
    first, last = offsets[:-1], offsets[1:] - 1
    tops[first] = np.where(depths[first] <= 1.5 * length, 0, depths[first] - length / 2)
    bottoms[last] = np.maximum(depths[last], tops[last] + length / 2)
    reach = LONGEST_BRIDGE * length
    return np.maximum(tops, depths - reach), np.minimum(bottoms, depths + reach)


def group_means(values: Array, groups: Array, count: int) -> Array:
    """The mean of each column in each group, leaving out NaN. NaN where nothing is left."""
    check_shape(groups, len(values))
    check_indices(groups, count)
    return _group_means(np.ascontiguousarray(values, float), groups.astype(np.int64), int(count))


@kernel
def _group_means(values: Array, groups: Array, count: int) -> Array:
    totals, counts = np.zeros((2, count, values.shape[1]))
    for row, group in enumerate(groups):
        for column in range(values.shape[1]):
            if np.isfinite(values[row, column]):
                totals[group, column] += values[row, column]
                counts[group, column] += 1
    return totals / np.where(counts > 0, counts, np.nan)
