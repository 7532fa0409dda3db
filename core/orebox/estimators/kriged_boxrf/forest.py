"""A fitted Kriged BoxRF."""

from functools import cached_property

import numpy as np
import pandas as pd

from orebox.base.compiled.lanes import WIDTH, in_lanes, lane_zeros
from orebox.base.record import Array, check_indices, check_offsets, check_shape, shared_property
from orebox.base.shapes import Cuboids, Shape
from orebox.estimators.boxed import BoxModel
from orebox.estimators.kriged_boxrf.lattice import LatticeForest
from orebox.estimators.kriged_boxrf.leaves import LEAST_NUGGET
from orebox.estimators.kriged_boxrf.runs import Runs
from orebox.estimators.kriged_boxrf.structures import Single, Structures, along_axes
from orebox.estimators.kriged_boxrf.votes import Scratch, Voters, cast_votes, mean_duals
from orebox.estimators.model import Columns, Explanation, Model
from orebox.geometry.boxes import frames_of
from orebox.geometry.kdtree import order_in_groups
from orebox.variogram.box_ranges import box_axes

# A box's weight falls to zero at this multiple of its size.
REACH = 1.05
EXPLAINED_WEIGHT = 0.95
# A lattice has this many steps along the least box. It is used where a cell would hold enough
# points to save time, and where trial points agree closely with the votes.
STEPS_IN_A_BOX, LEAST_POINTS_IN_A_CELL, MOST_LATTICE_ERROR = 6, 6, 0.01
FEW_SAMPLES, FEW_TREES = 3000, 6


class KrigedForest(BoxModel):
    """Box b holds the samples `members[offsets[b]:offsets[b + 1]]`, each with a dual weight."""

    trees: Array
    centres: Array
    edges: Array
    means: Array
    offsets: Array
    members: Array
    weights: Array

    chunk_size = 8192

    def __post_init__(self) -> None:
        count = len(self.trees)
        check_shape(self.trees, count)
        check_shape(self.centres, count, 3)
        check_shape(self.edges, count, 3, 3)
        check_shape(self.means, count)
        check_shape(self.members, len(self.weights))
        check_shape(self.weights, len(self.members))
        check_offsets(self.offsets, count, len(self.members))
        check_indices(self.members, len(self.samples))
        check_indices(self.trees, self.settings.trees)

    def vote(self, xyz: Array) -> Columns:
        boxes, order = self._boxes_near(xyz), order_in_groups(xyz, WIDTH)
        weights, votes = self._tally(xyz[order], boxes, self.trees[boxes], self.settings.trees)
        total = weights.sum(axis=0)
        with np.errstate(invalid="ignore"):
            estimate = votes.sum(axis=0) / total
            scatter = (votes - weights * estimate) ** 2 / weights.clip(1e-300)
            spread = np.sqrt(scatter.sum(axis=0) / total)
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        columns = {"estimate": estimate, "spread": spread, "trees": (weights > 0).sum(axis=0)}
        return {name: column[places] for name, column in columns.items()}

    def coarsened(self, density: float) -> Model:
        least_sides = np.array(self.settings.sides)[:, :1]
        steps = box_axes(self.settings.variogram)[0] * least_sides / STEPS_IN_A_BOX
        in_a_cell = density * abs(np.linalg.det(steps))
        few = len(self.samples) < FEW_SAMPLES or self.settings.trees < FEW_TREES
        if few or in_a_cell < LEAST_POINTS_IN_A_CELL:
            return self
        duals = mean_duals(self._voters, self.offsets, self.members, self.weights, self.samples.xyz)
        lattice = LatticeForest(self.settings, self, self.samples, duals, steps)
        return lattice if lattice.error() <= MOST_LATTICE_ERROR else self

    def explain_votes(self, point: Array) -> Explanation:
        xyz = point.reshape(1, 3)
        near = self._boxes_near(xyz)
        weights, votes = self._tally(xyz, near, np.arange(len(near)), len(near))[..., 0]
        if not weights.any():
            return Explanation("No box reaches this place.", self._attributes(near[:0]))
        shares = weights / weights.sum()
        order = np.argsort(-shares, kind="stable")
        order = order[: 1 + np.searchsorted(np.cumsum(shares[order]), EXPLAINED_WEIGHT)]
        boxes = near[order]
        table = self._attributes(boxes).drop(columns="branch")
        table = table.set_axis(["Tree", "Samples", "Box mean"], axis=1)
        table = table.assign(Vote=votes[order] / weights[order], Weight=shares[order])
        by_sample = np.zeros(len(self.samples))
        for box, share in zip(near[shares > 0], shares[shares > 0], strict=True):
            by_sample[self._members_of(box)] += share * self._kriging_weights(box, point)
        rows = np.flatnonzero(by_sample)
        summary = (
            f"The estimate of {votes.sum() / weights.sum():.4g} is the weighted mean of the votes "
            f"of {np.count_nonzero(weights):,} boxes, each of which kriges its own samples and "
            f"weighs most at its centre. The {len(boxes):,} listed carry "
            f"{shares[order].sum():.0%} of the weight."
        )
        samples = self.samples.take(rows)
        return Explanation(summary, table, samples, self._cuboids(boxes, table), by_sample[rows])

    def shapes(self) -> list[Shape]:
        boxes = np.arange(len(self.trees))
        return [self._cuboids(boxes, self._attributes(boxes))]

    def _tally(self, xyz: Array, boxes: Array, ballots: Array, count: int) -> Array:
        """The summed weights and weighted votes, as (2, ballot, target)."""
        targets, runs, model = in_lanes(xyz), self._runs, self._structures
        tallies, scratch = lane_zeros(2, count, len(targets)), Scratch.of(len(boxes), runs)
        places, voters = in_lanes(along_axes(model, xyz), Single), self._voters.take(boxes)
        cast_votes(targets, places, boxes, ballots, voters, runs, model, scratch, tallies)
        return tallies.reshape(2, count, len(targets) * WIDTH)[..., : len(xyz)]

    def _boxes_near(self, xyz: Array) -> Array:
        lows, highs, by_axis = self._voters.lows, self._voters.highs, xyz.T.copy()
        low, high = by_axis.min(axis=1, initial=np.inf), by_axis.max(axis=1, initial=-np.inf)
        return np.flatnonzero(((lows <= high[:, None]) & (highs >= low[:, None])).all(axis=0))

    def _members_of(self, box: int) -> Array:
        return self.members[self.offsets[box] : self.offsets[box + 1]]

    def _kriging_weights(self, box: int, point: Array) -> Array:
        """What the box's vote takes from each of its samples."""
        xyz, model = self.samples.xyz[self._members_of(box)], self.settings.variogram.covariance()
        system = np.ones((len(xyz) + 1,) * 2)
        system[:-1, :-1] = model.across((xyz[:, None] - xyz).reshape(-1, 3)).reshape(len(xyz), -1)
        np.fill_diagonal(system, [*[1 + max(LEAST_NUGGET - model.nugget, 0)] * len(xyz), 0])
        return np.linalg.solve(system, np.append(model.across(xyz - point), 1))[:-1]

    def _attributes(self, boxes: Array) -> pd.DataFrame:
        grades = np.array([self.samples.values[self._members_of(box)].mean() for box in boxes])
        counts = np.diff(self.offsets)[boxes]
        return pd.DataFrame(
            {
                "tree": self.trees[boxes] + 1,
                "branch": boxes - np.searchsorted(self.trees, self.trees[boxes]) + 1,
                "samples": counts,
                self.samples.name: grades,
            }
        )

    def _cuboids(self, boxes: Array, attributes: pd.DataFrame) -> Cuboids:
        return Cuboids(
            name="Boxes",
            centres=self.centres[boxes],
            edges=self.edges[boxes],
            attributes=attributes,
            colour_by=self.samples.name,
            visible=False,
            samples_in=lambda row: self.samples.take(self._members_of(boxes[row])),
        )

    @shared_property
    def _voters(self) -> Voters:
        half = np.abs(self.edges).sum(axis=1) * REACH / 2
        bounds = (self.centres - half).T.copy(), (self.centres + half).T.copy()
        return Voters(self.centres, frames_of(self.edges * REACH), self.means, *bounds)

    @shared_property
    def _runs(self) -> Runs:
        return Runs.of(self.samples.xyz, self._structures, self.offsets, self.members, self.weights)

    @cached_property
    def _structures(self) -> Structures:
        return Structures.of(self.settings.variogram, self.samples.xyz)
