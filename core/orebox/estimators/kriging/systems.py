"""Sixteen kriging systems solved at once, one in each lane.

With C = L L' the covariances between the samples, all that kriging reports follows from dot
products of three vectors: L⁻¹c (c holds the covariances with the target), L⁻¹1 and L⁻¹z. Written
as three more rows under C, they come out of the factorisation itself, with no back substitution.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.lanes import (
    Lanes,
    exp,
    lane_helper,
    lane_kernel,
    lane_zeros,
    lanes_of,
    load,
    load_position,
    minimum,
    multiply_add,
    sqrt,
    squared_length,
    store,
    where,
)
from orebox.base.record import Array
from orebox.estimators.search.finder import Neighbours, gather, reduced_offset
from orebox.variogram.model import EXPONENTIAL, SHAPES, SPHERICAL, Variogram

# A sample with less of its variance unexplained by the nearer ones adds only rounding error.
REDUNDANT = 1e-11


class Covariances(NamedTuple):
    """A variogram scaled to a sill of 1, and the points of a target in each structure's frame.

    `nugget` is what a sample shares with a target that lies on it: nothing, for a block.
    """

    shapes: Array
    sills: Array
    frames: Array
    points: Array
    nugget: float


def covariances_of(variogram: Variogram, offsets: Array) -> Covariances:
    structures = variogram.structures
    frames = np.array([structure.reducing for structure in structures]).reshape(-1, 3, 3)
    return Covariances(
        np.array([SHAPES.index(structure.shape) for structure in structures], np.int64),
        np.array([structure.sill / variogram.sill for structure in structures]),
        frames,
        np.ascontiguousarray(offsets @ frames.transpose(0, 2, 1)),
        variogram.nugget / variogram.sill if len(offsets) == 1 else 0.0,
    )


def products(
    found: Neighbours, xyz: Array, values: Array, model: Covariances, mean: float
) -> Array:
    """c'C⁻¹c, c'C⁻¹1, c'C⁻¹z, 1'C⁻¹1 and 1'C⁻¹z, where z is the values less the mean."""
    packets, most = found.rows.shape[:2]
    # Below C come c, 1, z and three spare rows, since rows are factorised in fours.
    # An odd length of row keeps the rows of a column apart in the cache.
    scratch = lane_zeros(most, 4), lane_zeros(most, 3), lane_zeros(most + 6, most | 1)
    results = lane_zeros(packets, 5)
    _solve(found, xyz, values, model, mean, *scratch, results)
    return results.transpose(1, 0, 2)


@lane_kernel
def _solve(
    found: Neighbours,
    xyz: Array,
    values: Array,
    model: Covariances,
    mean: float,
    near: Array,
    reduced: Array,
    matrix: Array,
    results: Array,
) -> None:
    for packet in range(len(results)):
        size = gather(found, packet, xyz, values, near)
        _start_system(model, mean, near, size, matrix)
        for structure in range(len(model.sills)):
            _add_structure(model, structure, near, size, reduced, matrix)
        _factorise(matrix, size, load(found.counts, packet))
        c, ones, z = matrix[size], matrix[size + 1], matrix[size + 2]
        store(results[packet], 0, _dot(c, c, size))
        store(results[packet], 1, _dot(c, ones, size))
        store(results[packet], 2, _dot(c, z, size))
        store(results[packet], 3, _dot(ones, ones, size))
        store(results[packet], 4, _dot(ones, z, size))


@lane_helper
def _start_system(model: Covariances, mean: float, near: Array, size: int, matrix: Array) -> None:
    """All but the structures: the diagonal, and below it the rows c, 1 and z."""
    for rank in range(size):
        x, y, z = load_position(near[rank])
        store(matrix[rank], rank, 1.0)
        store(matrix[size], rank, where((x == 0) & (y == 0) & (z == 0), model.nugget, 0.0))
        store(matrix[size + 1], rank, 1.0)
        store(matrix[size + 2], rank, load(near[rank], 3) - mean)
        if not len(model.sills):
            for column in range(rank):
                store(matrix[rank], column, 0.0)


@lane_helper
def _dot(left: Array, right: Array, size: int) -> Lanes:
    total = lanes_of(0.0)
    for rank in range(size):
        total = multiply_add(load(left, rank), load(right, rank), total)
    return total


@lane_helper
def _add_structure(
    model: Covariances, structure: int, near: Array, size: int, reduced: Array, matrix: Array
) -> None:
    """The first structure overwrites what the last packet left below the diagonal."""
    shape, sill, points = model.shapes[structure], model.sills[structure], model.points[structure]
    for rank in range(size):
        x, y, z = reduced_offset(near[rank], model.frames[structure])
        row = matrix[rank]
        store(reduced, 3 * rank, x)
        store(reduced, 3 * rank + 1, y)
        store(reduced, 3 * rank + 2, z)
        for other in range(rank):
            dx = x - load(reduced, 3 * other)
            dy = y - load(reduced, 3 * other + 1)
            dz = z - load(reduced, 3 * other + 2)
            so_far = load(row, other) if structure else lanes_of(0.0)
            store(row, other, multiply_add(sill, _correlation(shape, dx, dy, dz), so_far))
        total = lanes_of(0.0)
        for point in range(len(points)):
            dx, dy, dz = x - points[point, 0], y - points[point, 1], z - points[point, 2]
            total += _correlation(shape, dx, dy, dz)
        store(matrix[size], rank, multiply_add(sill / len(points), total, load(matrix[size], rank)))


@lane_helper
def _correlation(shape: int, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    squared = squared_length(x, y, z)
    if shape == SPHERICAL:
        squared = minimum(squared, 1.0)
        return multiply_add(sqrt(squared), multiply_add(squared, 0.5, -1.5), 1.0)
    # Products of far smaller numbers would be subnormal, which processors are slow over.
    return exp(-3.0 * minimum(sqrt(squared) if shape == EXPONENTIAL else squared, 30.0))


@lane_helper
def _factorise(matrix: Array, size: int, counts: Lanes) -> None:
    """Cholesky, four rows at a time, leaving reciprocals on the diagonal.

    A reciprocal of zero empties a column, which takes that sample out of its lane's system.
    """
    for top in range(0, size + 3, 4):
        one, two, three, four = matrix[top], matrix[top + 1], matrix[top + 2], matrix[top + 3]
        for column in range(min(top + 4, size)):
            pivots = matrix[column]
            a, b = load(one, column), load(two, column)
            c, d = load(three, column), load(four, column)
            for earlier in range(column):
                factor = -1.0 * load(pivots, earlier)
                a = multiply_add(factor, load(one, earlier), a)
                b = multiply_add(factor, load(two, earlier), b)
                c = multiply_add(factor, load(three, earlier), c)
                d = multiply_add(factor, load(four, earlier), d)
            if column < top:
                scale = load(pivots, column)
            else:
                rest = (a, b, c, d)[column - top]
                scale = where((counts > column) & (rest > REDUNDANT), 1.0 / sqrt(rest), 0.0)
            store(one, column, a * scale)
            store(two, column, b * scale)
            store(three, column, c * scale)
            store(four, column, d * scale)
            store(pivots, column, scale)
