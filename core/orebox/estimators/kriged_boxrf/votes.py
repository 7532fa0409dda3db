"""The votes of the boxes on a chunk of targets, sixteen neighbouring targets at a time.

The boxes that reach a place hold each sample about six times over, so its covariance with the
targets is worked out once and shared.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import (
    Lanes,
    any_of,
    in_double,
    lane_empty,
    lane_helper,
    lane_kernel,
    load,
    load_position,
    maximum,
    multiply_add,
    store,
    turned,
    zeros_like,
)
from orebox.base.record import Array
from orebox.estimators.kriged_boxrf.runs import Runs
from orebox.estimators.kriged_boxrf.structures import (
    RUN,
    Single,
    Structures,
    empty_squares,
    fill_covariances,
)
from orebox.geometry.packing import lane_bounds

# A third of a box, along its edges, would carry almost no weight, so it does not vote there.
RIM = 0.1


class Voters(NamedTuple):
    """A forest's boxes. `reaches` are their frames, and `lows` and `highs` their bounds by axis."""

    centres: Array
    reaches: Array
    means: Array
    lows: Array
    highs: Array

    def take(self, boxes: Array) -> Voters:
        bounds = self.lows.take(boxes, axis=1), self.highs.take(boxes, axis=1)
        return Voters(self.centres[boxes], self.reaches[boxes], self.means[boxes], *bounds)


class Scratch(NamedTuple):
    """For one packet: the boxes that reach it and their weights; the runs that those hold, each
    once; and the covariances of those runs, in the rows of `shared` that `row_of_run` gives.
    """

    reaching: Array
    depths: Array
    found: Array
    row_of_run: Array
    shared: Array
    squares: Array

    @classmethod
    def of(cls, boxes: int, runs: Runs) -> Scratch:
        count = len(runs.places) // RUN
        return cls(
            np.empty(boxes + 1, np.uint32),
            lane_empty(boxes),
            np.empty(count + 2, np.uint32),
            np.zeros(count, np.uint32),
            lane_empty(count + 1, RUN, dtype=Single),
            empty_squares(),
        )


@kernel
def mean_duals(voters: Voters, offsets: Array, members: Array, weights: Array, xyz: Array) -> Array:
    """Each sample's dual weight, averaged over its boxes as their votes beside it are."""
    sums, totals = np.zeros(len(xyz)), np.full(len(xyz), 1e-12)
    for box in range(len(voters.means)):
        centre = voters.centres[box]
        for member in range(offsets[box], offsets[box + 1]):
            row = members[member]
            offset = xyz[row, 0] - centre[0], xyz[row, 1] - centre[1], xyz[row, 2] - centre[2]
            u, v, w = turned(voters.reaches[box], offset)
            weight = max((1 - u * u) * (1 - v * v) * (1 - w * w) - RIM, 0.0) ** 2
            sums[row] += weight * weights[member]
            totals[row] += weight
    return sums / totals


@lane_kernel
def cast_votes(
    xyz: Array,
    places: Array,
    boxes: Array,
    ballots: Array,
    voters: Voters,
    runs: Runs,
    model: Structures,
    scratch: Scratch,
    tallies: Array,
) -> None:
    """Add the n-th box's weights and weighted votes to `tallies[:, ballots[n], packet]`.

    `voters` has only these `boxes`.
    """
    for packet in range(len(xyz)):
        reaching = scratch.reaching[: _find_boxes(xyz[packet], voters, scratch)]
        found = _find_runs(boxes, reaching, runs, scratch)
        for row in range(1, found):
            run, at, shared = scratch.found[row], places[packet], scratch.shared[row]
            fill_covariances(model, runs.places, RUN * run, at, scratch.squares, shared)
        for turn, number in enumerate(reaching):
            box, weights, votes = (
                boxes[number],
                tallies[0, ballots[number]],
                tallies[1, ballots[number]],
            )
            vote = in_double(_weighted_sum(box, runs, scratch)) + voters.means[number]
            weight = load(scratch.depths, turn)
            store(weights, packet, load(weights, packet) + weight)
            store(votes, packet, load(votes, packet) + weight * vote)
        for run in scratch.found[1:found]:
            scratch.row_of_run[run] = 0


@lane_helper
def _find_boxes(xyz: Array, voters: Voters, scratch: Scratch) -> int:
    (west, east), (south, north), (base, top) = (
        lane_bounds(xyz[0]),
        lane_bounds(xyz[1]),
        lane_bounds(xyz[2]),
    )
    lows, highs, near = voters.lows, voters.highs, np.uint64(0)
    # In two loops, so that the first is vectorised.
    for box in range(len(voters.means)):
        below = (lows[0, box] <= east) & (lows[1, box] <= north) & (lows[2, box] <= top)
        above = (highs[0, box] >= west) & (highs[1, box] >= south) & (highs[2, box] >= base)
        scratch.reaching[box] = below & above
    for box in range(len(voters.means)):
        meets, scratch.reaching[near] = scratch.reaching[box], box
        near += meets
    (x, y, z), count = load_position(xyz), 0
    for number in scratch.reaching[:near]:
        centre, frame = voters.centres[number], voters.reaches[number]
        u, v, w = turned(frame, (x - centre[0], y - centre[1], z - centre[2]))
        depth = maximum(1.0 - u * u, 0.0) * maximum(1.0 - v * v, 0.0) * (1.0 - w * w)
        depth = maximum(depth - RIM, 0.0)
        scratch.reaching[count] = number
        store(scratch.depths, count, depth * depth)
        count += any_of(depth > 0.0)
    return count


@lane_helper
def _find_runs(boxes: Array, reaching: Array, runs: Runs, scratch: Scratch) -> int:
    """A run's row is 0 until it is found, so row 0 is spare. A branch would be slower."""
    found = np.uint32(1)
    for number in reaching:
        box = boxes[number]
        for run in runs.held[runs.offsets[box] : runs.offsets[box + 1]]:
            scratch.found[found], row = run, scratch.row_of_run[run]
            scratch.row_of_run[run] = 1
            found = np.uint32(found + (row ^ 1))
    for row in range(1, found):
        scratch.row_of_run[scratch.found[row]] = row
    return int(found)


@lane_helper
def _weighted_sum(box: int, runs: Runs, scratch: Scratch) -> Lanes:
    a = b = c = d = zeros_like(scratch.shared)
    for entry in range(np.uint64(runs.offsets[box]), np.uint64(runs.offsets[box + 1])):
        weights, shared = runs.weights[entry], scratch.shared[scratch.row_of_run[runs.held[entry]]]
        a = multiply_add(weights[0], load(shared, 0), a)
        b = multiply_add(weights[1], load(shared, 1), b)
        c = multiply_add(weights[2], load(shared, 2), c)
        d = multiply_add(weights[3], load(shared, 3), d)
    return (a + b) + (c + d)
