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
    lane_helper,
    lane_kernel,
    lane_zeros,
    load,
    load_position,
    maximum,
    multiply_add,
    squared_length,
    store,
    turned,
    zeros_like,
)
from orebox.base.record import Array
from orebox.variogram.covariance import Covariance
from orebox.variogram.shapes import SHAPES, correlation

# A third of a box, along its edges, would carry almost no weight, so it does not vote there.
RIM = 0.1
SPHERICAL = SHAPES.index("spherical")


class Voters(NamedTuple):
    """A forest's arrays. `reaches` are the boxes' frames, and `places` are from `in_ranges`."""

    centres: Array
    reaches: Array
    means: Array
    offsets: Array
    members: Array
    weights: Array
    places: Array


class Scratch(NamedTuple):
    """For one packet: the boxes that reach it and their weights; the `held` samples that those
    hold, each once, with their covariances; and for each member, its row in `held`.
    """

    reaching: Array
    depths: Array
    held: Array
    shared: Array
    rows: Array
    row_of_sample: Array

    @classmethod
    def of(cls, boxes: int, members: int, samples: int) -> Scratch:
        most = min(members, samples) + 1
        return cls(
            np.empty(boxes, np.uint32),
            lane_zeros(boxes + 1),
            np.zeros(most, np.uint32),
            lane_zeros(most, dtype=np.float32),
            np.empty(members, np.uint32),
            np.zeros(samples, np.uint32),
        )


def in_ranges(offsets: Array, model: Covariance) -> Array:
    """As (position, structure, 6): each in the structure's ranges, then what rounding that to
    single precision lost. Differences are then precise however far they are from the origin.
    """
    exact = sum(offsets[:, axis, None, None] * model.frames[:, :, axis] for axis in range(3))
    rounded = np.asarray(exact, np.float32)
    return np.concatenate([rounded, exact - rounded], axis=2, dtype=np.float32)


@kernel
def mean_duals(voters: Voters, xyz: Array) -> Array:
    """Each sample's dual weight, averaged over its boxes as their votes beside it are."""
    sums, totals = np.zeros(len(xyz)), np.full(len(xyz), 1e-12)
    for box in range(len(voters.means)):
        centre = voters.centres[box]
        for member in range(voters.offsets[box], voters.offsets[box + 1]):
            row = voters.members[member]
            offset = xyz[row, 0] - centre[0], xyz[row, 1] - centre[1], xyz[row, 2] - centre[2]
            u, v, w = turned(voters.reaches[box], offset)
            weight = max((1 - u * u) * (1 - v * v) * (1 - w * w) - RIM, 0.0) ** 2
            sums[row] += weight * voters.weights[member]
            totals[row] += weight
    return sums / totals


@lane_kernel
def cast_votes(
    xyz: Array,
    places: Array,
    boxes: Array,
    ballots: Array,
    voters: Voters,
    model: Covariance,
    scratch: Scratch,
    tallies: Array,
) -> None:
    """Add the n-th box's weights and weighted votes to `tallies[packet, ballots[n]]`."""
    for packet in range(len(xyz)):
        count = _find_boxes(xyz[packet], boxes, voters, scratch)
        held = _find_samples(boxes, count, voters, scratch)
        for row in range(held):
            store(scratch.shared, row, 0.0)
        for part in range(len(model.sills)):
            _add_structure(places[packet, part], voters.places, model, part, held, scratch)
        done = 0
        for turn in range(count):
            box, tally = (
                boxes[scratch.reaching[turn]],
                tallies[packet, ballots[scratch.reaching[turn]]],
            )
            weights = voters.weights[voters.offsets[box] : voters.offsets[box + 1]]
            vote = in_double(_weighted_sum(weights, scratch.rows[done:], scratch.shared))
            weight = load(scratch.depths, turn)
            store(tally, 0, load(tally, 0) + weight)
            store(tally, 1, load(tally, 1) + weight * (vote + voters.means[box]))
            done += len(weights)


@lane_helper
def _find_boxes(xyz: Array, boxes: Array, voters: Voters, scratch: Scratch) -> int:
    (x, y, z), count = load_position(xyz), 0
    for number, box in enumerate(boxes):
        centre = voters.centres[box]
        u, v, w = turned(voters.reaches[box], (x - centre[0], y - centre[1], z - centre[2]))
        depth = maximum(1.0 - u * u, 0.0) * maximum(1.0 - v * v, 0.0) * (1.0 - w * w)
        depth = maximum(depth - RIM, 0.0)
        if any_of(depth > 0.0):
            scratch.reaching[count] = number
            store(scratch.depths, count, depth * depth)
            count += 1
    return count


@lane_helper
def _find_samples(boxes: Array, count: int, voters: Voters, scratch: Scratch) -> int:
    """A sample's row is 0 until it is found, so row 0 is spare."""
    held, row_of, rows = scratch.held, scratch.row_of_sample, scratch.rows
    found, done = np.uint32(1), np.uint64(0)
    for turn in range(count):
        box = boxes[scratch.reaching[turn]]
        for member in voters.members[voters.offsets[box] : voters.offsets[box + 1]]:
            sample = np.uint32(member)
            if not row_of[sample]:
                row_of[sample], held[found] = found, sample
                found = np.uint32(found + 1)
            rows[done] = row_of[sample]
            done += np.uint64(1)
    for sample in held[1:found]:
        row_of[sample] = 0
    return int(found)


@lane_helper
def _add_structure(
    at: Array, places: Array, model: Covariance, part: int, held: int, scratch: Scratch
) -> None:
    shape, sill = model.shapes[part], model.sills[part]
    (x, y, z), (rest_x, rest_y, rest_z) = load_position(at), load_position(at[3:])
    reach = _squared_reach(at) if shape == SPHERICAL else np.float32(np.inf)
    east, north, up = at[0, 0], at[1, 0], at[2, 0]
    for row in range(1, held):
        own = places[scratch.held[np.uint32(row)], np.uint32(part)]
        if (own[0] - east) ** 2 + (own[1] - north) ** 2 + (own[2] - up) ** 2 < reach:
            squared = squared_length(
                (x - own[0]) + (rest_x - own[3]),
                (y - own[1]) + (rest_y - own[4]),
                (z - own[2]) + (rest_z - own[5]),
            )
            total = multiply_add(sill, correlation(shape, squared)[0], load(scratch.shared, row))
            store(scratch.shared, row, total)


@lane_helper
def _squared_reach(at: Array) -> np.float32:
    """From a packet's first target, beyond which a sample is out of range of them all."""
    farthest = 0.0
    for lane in range(at.shape[1]):
        x, y, z = at[0, lane] - at[0, 0], at[1, lane] - at[1, 0], at[2, lane] - at[2, 0]
        farthest = max(farthest, x * x + y * y + z * z)
    return np.float32((1.05 + np.sqrt(farthest)) ** 2)


@lane_helper
def _weighted_sum(weights: Array, rows: Array, shared: Array) -> Lanes:
    """In three running sums, so that one addition need not wait for the last."""
    a = b = c = zeros_like(shared)
    one, two = np.uint64(1), np.uint64(2)
    for index in range(0, len(weights) - 2, 3):
        at = np.uint64(index)
        a = multiply_add(weights[at], load(shared, rows[at]), a)
        b = multiply_add(weights[at + one], load(shared, rows[at + one]), b)
        c = multiply_add(weights[at + two], load(shared, rows[at + two]), c)
    for index in range(len(weights) - len(weights) % 3, len(weights)):
        a = multiply_add(weights[index], load(shared, rows[index]), a)
    return a + b + c
