"""A forest's estimate at many close points, from its votes on a coarse lattice.

The estimate is rough only where a sample's covariance comes to a point. That part is summed at
every point from the few samples nearby, and the smooth rest is interpolated between the nodes.
"""

from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import (
    any_of,
    in_double,
    in_lanes,
    lane_zeros,
    load_position,
    minimum,
    multiply_add,
    squared_length,
    store,
    zeros_like,
)
from orebox.base.record import Array, shared_property
from orebox.estimators.boxed import LEAST_VOTES
from orebox.estimators.kriged_boxrf.known_nodes import KnownNodes
from orebox.estimators.kriged_boxrf.structures import (
    Single,
    Structures,
    along_axes,
    empty_squares,
    in_ranges,
    square_offsets,
)
from orebox.estimators.model import Columns, Model
from orebox.geometry.kdtree import KDTree, build_tree, nearest, rows_within
from orebox.geometry.packing import lane_bounds, packed, packing_order, transformed
from orebox.grades.samples import Samples
from orebox.variogram.draws import sample_keys, uniform
from orebox.variogram.shapes import correlation

# In steps of the lattice.
NEAR = 2.0
AROUND_A_CELL = np.array(list(product(range(4), repeat=3)))
TRIAL_CELLS, TRIALS_IN_A_CELL = 96, 8
# Beside a sample whose dual weight is this many times the usual one, the votes are exact.
OUTLYING = 10
ORIGIN = np.zeros(3)


class Near(NamedTuple):
    """The samples in a tree, measured in steps, with their `places` and `duals` in its order.

    Each structure's limit is the squared distance, in its ranges, that is near.
    """

    tree: KDTree
    places: Array
    duals: Array
    model: Structures
    limits: Array


class LatticeForest(Model):
    """The nodes are at whole multiples of the rows of `steps`.

    `duals` holds each sample's dual weight, which is much the same in every box that holds it.
    """

    forest: Model
    samples: Samples
    duals: Array
    steps: Array

    chunk_size = 131_072

    def evaluate(self, xyz: Array) -> Columns:
        if not len(xyz):
            return self.forest.evaluate(xyz)
        places = transformed(xyz, ORIGIN, self._frame)
        nodes, around, cells = _nodes_around(places)
        values = self._known.at(nodes, self._at_nodes)
        estimate, spread = _cubic(places, cells, around, values).T
        columns = {
            "estimate": estimate + self._rough_part(xyz, places),
            "spread": spread.clip(min=0),
            "trees": values[around, 2].mean(axis=1).round()[cells],
        }
        if len(outer := np.flatnonzero(np.isnan(estimate))):
            for name, own in self.forest.evaluate(xyz[outer]).items():
                columns[name][outer] = own
        return columns

    def unsupported(self, columns: Columns, least_votes: int) -> Array:
        return self.forest.unsupported(columns, least_votes)

    def error(self) -> float:
        """Its scatter about the forest among the samples, as a share of the mean estimate."""
        keys = sample_keys(self.samples)
        homes = np.argsort(keys)[:TRIAL_CELLS]
        corners = np.floor(transformed(self.samples.xyz[homes], ORIGIN, self._frame))
        within = uniform(keys[homes], 3 * TRIALS_IN_A_CELL).reshape(len(homes), -1, 3)
        xyz = (corners[:, np.newaxis] + within).reshape(-1, 3) @ self.steps
        exact, own = (model.evaluate(xyz)["estimate"] for model in (self.forest, self))
        return float(np.sqrt(np.nanmean((own - exact) ** 2)) / (np.nanmean(np.abs(exact)) or 1))

    def _at_nodes(self, nodes: Array) -> Array:
        """The smooth part, or NaN where the votes are to be exact; the spread; the trees."""
        voted = self.forest.evaluate(xyz := transformed(nodes, ORIGIN, self.steps.T.copy()))
        exact = (voted["trees"] < LEAST_VOTES) | (nearest(self._outliers, nodes, within=1)[1] >= 0)
        smooth = np.where(exact, np.nan, voted["estimate"]) - self._rough_part(xyz, nodes)
        return np.column_stack([smooth, voted["spread"], voted["trees"]])

    def _rough_part(self, xyz: Array, places: Array) -> Array:
        order, near = packing_order(places), self._near
        packets, sums = packed(places, order), np.empty(len(places))
        at, totals = in_lanes(along_axes(near.model, xyz[order]), Single), lane_zeros(len(packets))
        _sum_near(packets, at, near, empty_squares(), totals)
        sums[order] = totals.ravel()[: len(places)]
        return sums

    @cached_property
    def _known(self) -> KnownNodes:
        return KnownNodes(columns=3)

    @cached_property
    def _outliers(self) -> KDTree:
        outlying = np.abs(self.duals) > OUTLYING * self.duals.std()
        return build_tree(transformed(self.samples.xyz[outlying], ORIGIN, self._frame))

    @cached_property
    def _frame(self) -> Array:
        return np.linalg.inv(self.steps).T.copy()

    @shared_property
    def _near(self) -> Near:
        xyz, variogram = self.samples.xyz, self.settings.variogram
        tree, rough = (
            build_tree(transformed(xyz, ORIGIN, self._frame)),
            variogram.replace(trend=None),
        )
        model = Structures.of(rough, xyz)
        frames = np.sqrt(model.rates)[..., np.newaxis] * model.turns[model.turn_of] @ self.steps.T
        duals = variogram.sill / variogram.ceiling * self.duals[tree.order]
        limits = (NEAR * np.linalg.svdvals(frames)[:, -1]) ** 2
        return Near(tree, along_axes(model, xyz[tree.order]), duals, model, limits)


def _nodes_around(places: Array) -> tuple[Array, Array, Array]:
    """The nodes that are needed, the 64 of them round each cell, and each place's cell."""
    corners = np.floor(places.T).astype(np.int64, order="C") - 1
    first = corners.min(axis=1, keepdims=True)
    shape = tuple(corners.max(axis=1) - first[:, 0] + 4)
    cells, keys = pd.factorize(np.ravel_multi_index(tuple(corners - first), shape))
    strides = np.ravel_multi_index(tuple(AROUND_A_CELL.T), shape)
    around, nodes = pd.factorize(np.add.outer(keys, strides).ravel())
    indices = np.column_stack(np.unravel_index(nodes, shape)) + first.T
    return indices, around.reshape(len(keys), -1), cells


@kernel
def _cubic(places: Array, cells: Array, around: Array, values: Array) -> Array:
    """Lagrange's interpolation of the first two columns of values."""
    found, weights = np.empty((len(places), 2)), np.empty((3, 4))
    for row in range(len(places)):
        for axis in range(3):
            t = places[row, axis] - np.floor(places[row, axis])
            weights[axis, 0] = t * (t - 1) * (2 - t) * (1 / 6)
            weights[axis, 1] = (t + 1) * (t - 1) * (t - 2) * 0.5
            weights[axis, 2] = (t + 1) * t * (2 - t) * 0.5
            weights[axis, 3] = (t + 1) * t * (t - 1) * (1 / 6)
        first = second = 0.0
        for number in range(64):
            node = np.uint64(around[cells[row], number])
            weight = weights[0, number >> 4] * weights[1, number >> 2 & 3] * weights[2, number & 3]
            first += weight * values[node, 0]
            second += weight * values[node, 1]
        found[row, 0], found[row, 1] = first, second
    return found


@kernel
def _sum_near(packets: Array, at: Array, near: Near, squares: Array, totals: Array) -> None:
    """Of each covariance, what stands above the parabola that meets it smoothly at its limit."""
    tree, places, duals, model, limits = near
    found, gaps, middle = np.empty(len(duals), np.uint32), np.empty(len(duals)), np.empty(3)
    for packet in range(len(packets)):
        squared_radius = 0.0
        for axis in range(3):
            low, high = lane_bounds(packets[packet, axis])
            middle[axis] = (low + high) / 2
            squared_radius += ((high - low) / 2) ** 2
        (x, y, z), points, count = load_position(packets[packet]), tree.points, 0
        for index in range(rows_within(tree, middle, NEAR + squared_radius**0.5, 0, found, gaps)):
            found[count] = row = found[index]
            squared = squared_length(x - points[row, 0], y - points[row, 1], z - points[row, 2])
            count += any_of(squared < NEAR * NEAR)
        total = zeros_like(squares)
        for part in range(len(limits)):
            shape, turn, rates = model.shapes[part], model.turn_of[part], model.rates[part]
            limit, own = zeros_like(squares) + limits[part], at[packet, turn]
            level, slope = correlation(shape, limit)
            for row in found[:count]:
                square_offsets(places[row, turn], own, squares)
                squared = minimum(in_ranges(squares, rates), limit)
                above = correlation(shape, squared)[0] - level - slope * (squared - limit)
                total = multiply_add(model.sills[part] * duals[row], above, total)
        store(totals, packet, in_double(total))
