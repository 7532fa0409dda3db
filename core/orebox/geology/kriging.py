"""The small kriging systems of geological fields, sixteen at a time.

The covariance at a reduced distance h is q + smoothness q (1 - q), where q = 1 / (1 + h). That is
a mixture of exponential structures of every range at a smoothness of 0, and of Matérn 3/2 ones at
1, so one range serves both thin beds and the trend of a whole deposit.
"""

import numpy as np

from orebox.base.compiled.cholesky import back_substitute, empty_systems, factorise
from orebox.base.compiled.lanes import (
    WIDTH,
    in_lanes,
    lane_helper,
    lane_kernel,
    lane_zeros,
    lanes_of,
    load,
    load_position,
    sqrt,
    squared_length,
    store,
    turned,
)
from orebox.base.record import Array

# Added to every covariance, so that each system finds its own mean.
MEAN_VARIANCE = 20.0
ABSENT = 1e12
JITTER = 1e-10
NUGGET = 3


@lane_helper
def covariance(distance: float, smoothness: float) -> float:
    near = 1.0 / (1.0 + distance)
    return near * (1.0 + smoothness * (1.0 - near))


@lane_kernel
def _solve(
    systems: Array, frame: Array, smoothness: float, reduced: Array, matrix: Array, weights: Array
) -> None:
    size = systems.shape[1]
    for packet in range(len(systems)):
        for rank in range(size):
            point, row = systems[packet, rank], matrix[rank]
            x, y, z = turned(frame, load_position(point))
            store(reduced[rank], 0, x)
            store(reduced[rank], 1, y)
            store(reduced[rank], 2, z)
            for other in range(rank):
                u, v, w = load_position(reduced[other])
                gap = sqrt(squared_length(u - x, v - y, w - z))
                store(row, other, covariance(gap, smoothness) + MEAN_VARIANCE)
            store(row, rank, load(point, NUGGET) + (1.0 + MEAN_VARIANCE + JITTER))
            gap = sqrt(squared_length(x, y, z))
            store(matrix[size], rank, covariance(gap, smoothness) + MEAN_VARIANCE)
        factorise(matrix, size, lanes_of(size), JITTER / 10)
        back_substitute(matrix, size, matrix[size])
        for rank in range(size):
            store(weights[packet], rank, load(matrix[size], rank))


def neighbourhoods(offsets: Array, present: Array, nugget: float) -> Array:
    """The systems of targets whose neighbours are at these offsets, (target, neighbour, 3).

    A neighbour that is not `present` gets so great a nugget that it takes no part.
    """
    nuggets = np.where(present, nugget, ABSENT)
    return in_lanes(np.dstack([offsets * present[..., np.newaxis], nuggets]))


def weights_of(systems: Array, frame: Array, smoothness: float, count: int) -> Array:
    """The weights of the first `count` systems' neighbours. They sum to 1, if there are any.

    `frame` reduces the offsets.
    """
    size = systems.shape[1]
    found, scratch = lane_zeros(len(systems), size), (lane_zeros(size, 3), empty_systems(size))
    _solve(systems, np.ascontiguousarray(frame, float), float(smoothness), *scratch, found)
    weights = found.swapaxes(1, 2).reshape(len(systems) * WIDTH, size)[:count]
    return weights / weights.sum(axis=1, keepdims=True).clip(1e-3)
