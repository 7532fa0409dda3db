"""The votes of the boxes on a chunk of targets."""

import numpy as np

from orebox.base.kernel import vector_kernel
from orebox.base.record import Array
from orebox.estimators.kriged_boxrf.leaves import (
    Covariance,
    Single,
    correlation,
    reduce_members,
    reduce_offset,
)
from orebox.geometry.boxes import points_in_box
from orebox.geometry.kdtree import KDTree


@vector_kernel
def cast_votes(
    targets: KDTree,
    in_range: Array,
    boxes: Array,
    ballots: Array,
    leaves: tuple[Array, ...],
    covariance: Covariance,
    tallies: Array,
) -> None:
    """Add the n-th box's weights and weighted votes to `tallies[ballots[n]]`, as (target, 2).

    `in_range[target, structure]` is false where that structure can add nothing.
    """
    points, centres, reaches, offsets, members, weights, means = leaves
    _, shapes, sills, reducings = covariance
    at, found = targets.points, np.empty(len(targets.points), np.int64)
    for turn in range(len(boxes)):
        box = boxes[turn]
        centre = centres[box]
        count = points_in_box(targets, centre, reaches[box], found)
        if not count:
            continue
        local = reduce_members(points, members[offsets[box] : offsets[box + 1]], centre, covariance)
        duals = np.zeros(local.shape[2], Single)
        for index in range(offsets[box + 1] - offsets[box]):
            duals[index] = weights[offsets[box] + index]
        for target in found[:count]:
            vote = means[box]
            for part in range(len(local)):
                if not in_range[target, part]:
                    continue
                x, y, z = reduce_offset(reducings, part, at, target, centre)
                shape, total = shapes[part], Single(0)
                for index in range(len(duals)):
                    dx, dy = local[part, 0, index] - x, local[part, 1, index] - y
                    dz = local[part, 2, index] - z
                    total += duals[index] * correlation(shape, dx * dx + dy * dy + dz * dz)
                vote += sills[part] * total
            u, v, w = reduce_offset(reaches, box, at, target, centre)
            weight = ((1.0 - u * u) * (1.0 - v * v) * (1.0 - w * w)) ** 2
            tallies[ballots[turn], target, 0] += weight
            tallies[ballots[turn], target, 1] += weight * vote
