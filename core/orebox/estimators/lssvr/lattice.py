"""A sum of many RBF kernels, moved onto a lattice so that its cost no longer depends on how many.

The kernel is a convolution: exp(-|a - b|² / 2) is proportional to the sum, over the nodes g of a
fine lattice, of exp(-|a - g|²) exp(-|b - g|²). The samples' half is summed once, and the target's
half splits into a factor for each axis. The error is about 1e-10 of the weights.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.lanes import (
    WIDTH,
    any_of,
    exp,
    lane_helper,
    lane_kernel,
    lane_zeros,
    lanes_of,
    load,
    multiply_add,
    store,
    where,
)
from orebox.base.record import Array
from orebox.geometry.packing import packed

STEP, MARGIN = 0.45, 4.5
PIECE = 512
# The weights grow with gamma, and the error with them.
GREATEST_GAMMA = 1e3


class Lattice(NamedTuple):
    """`nodes[i, j, k]` is at `corner + STEP * (i, j, k)`."""

    corner: Array
    nodes: Array

    def at(self, targets: Array) -> Array:
        packets = packed(targets, np.arange(len(targets)))
        sums = np.empty(len(packets) * WIDTH)
        _sum(self, packets, lane_zeros(3, max(self.nodes.shape)), sums)
        return sums[: len(targets)]


def lattice_of(points: Array, weights: Array, box: Array, most_nodes: float) -> Lattice | None:
    """For targets in the box. `None` if the points are spread too widely."""
    corner = np.maximum(points.min(axis=0), box[0]) - MARGIN
    counts = np.ceil((np.minimum(points.max(axis=0), box[1]) + MARGIN - corner) / STEP) + 1
    if counts.min() < 1 or counts.prod() > most_nodes:
        return None
    nodes = np.zeros(counts.astype(int))
    for start in range(0, len(points), PIECE):
        piece = points[start : start + PIECE] - corner
        firsts = ((piece.min(axis=0) - MARGIN) // STEP).clip(0, counts).astype(int)
        ends = ((piece.max(axis=0) + MARGIN) // STEP + 1).clip(0, counts).astype(int)
        x, y, z = (
            np.exp(-np.square(along - STEP * np.arange(first, end)[:, np.newaxis]).clip(max=100))
            for along, first, end in zip(piece.T, firsts, ends, strict=True)
        )
        x *= weights[start : start + PIECE] * (STEP * np.sqrt(2 / np.pi)) ** 3
        nodes[tuple(map(slice, firsts, ends))] += (x[:, np.newaxis] * y) @ z.T
    return Lattice(corner, nodes)


@lane_kernel
def _sum(lattice: Lattice, packets: Array, factors: Array, sums: Array) -> None:
    nodes = lattice.nodes
    for packet in range(len(packets)):
        first_i, end_i = _factors(lattice, 0, packets[packet], factors[0])
        first_j, end_j = _factors(lattice, 1, packets[packet], factors[1])
        first_k, end_k = _factors(lattice, 2, packets[packet], factors[2])
        total = lanes_of(0.0)
        for i in range(first_i, end_i):
            for j in range(first_j, end_j):
                across = load(factors[0], i) * load(factors[1], j)
                if any_of(across > 0):
                    column = lanes_of(0.0)
                    for k in range(first_k, end_k):
                        column = multiply_add(
                            nodes[i, j, np.uint64(k)], load(factors[2], k), column
                        )
                    total = multiply_add(across, column, total)
        store(sums, packet, total)


@lane_helper
def _factors(lattice: Lattice, axis: int, packet: Array, factors: Array) -> tuple[int, int]:
    """Each lane's factor is exactly 0 past the margin, so its neighbours cannot change its sum."""
    along = load(packet, axis) - lattice.corner[axis]
    first, end = lattice.nodes.shape[axis], 0
    for node in range(lattice.nodes.shape[axis]):
        squared = (along - STEP * node) * (along - STEP * node)
        store(factors, node, 0.0)
        if any_of(squared < MARGIN**2):
            store(factors, node, where(squared < MARGIN**2, exp(-1.0 * squared), 0.0))
            first, end = min(first, node), node + 1
    return first, end
