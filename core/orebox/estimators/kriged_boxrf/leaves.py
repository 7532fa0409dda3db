"""The kriging inside a box: one solve in dual form, then a dot product for each target.

Sums are in single precision, about the box's own centre, with the sill scaled to 1.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.kernel import vector_kernel
from orebox.base.record import Array
from orebox.variogram.model import EXPONENTIAL, SHAPES, SPHERICAL, Variogram

# Rows are padded to whole vectors, so that no loop ends in scalar steps.
VECTOR = 16
LEAST_NUGGET = 2e-4
Single = np.float32


class Covariance(NamedTuple):
    """A variogram as kernels take it. `reducings[s] @ offset` is structure s's reduced offset."""

    nugget: float
    shapes: Array
    sills: Array
    reducings: Array


def covariance_of(variogram: Variogram) -> Covariance:
    parts = variogram.structures
    return Covariance(
        max(variogram.nugget / variogram.sill, LEAST_NUGGET),
        np.array([SHAPES.index(part.shape) for part in parts], np.int64),
        np.array([part.sill / variogram.sill for part in parts], Single),
        np.array([part.reducing for part in parts]).reshape(-1, 3, 3),
    )


@vector_kernel
def solve_leaves(
    points: Array,
    values: Array,
    centres: Array,
    offsets: Array,
    members: Array,
    covariance: Covariance,
) -> tuple[Array, Array]:
    """Ordinary kriging in dual form: each member's weight, and each box's own mean."""
    weights, means = np.empty(len(members), Single), np.empty(len(centres))
    for box in range(len(centres)):
        rows = members[offsets[box] : offsets[box + 1]]
        factor = _matrix(
            reduce_members(points, rows, centres[box], covariance), len(rows), covariance
        )
        _factorise(factor)
        level = 0.0
        for row in rows:
            level += values[row] - values[rows[0]]
        level = values[rows[0]] + level / len(rows)
        grades, ones = np.empty(len(rows), Single), np.empty(len(rows), Single)
        for index in range(len(rows)):
            grades[index], ones[index] = values[rows[index]] - level, 1
        _solve(factor, grades)
        _solve(factor, ones)
        total, precision = 0.0, 0.0
        for index in range(len(rows)):
            total, precision = total + grades[index], precision + ones[index]
        means[box] = level + total / precision
        for index in range(len(rows)):
            weights[offsets[box] + index] = grades[index] - total / precision * ones[index]
    return weights, means


@vector_kernel
def reduce_members(points: Array, rows: Array, centre: Array, covariance: Covariance) -> Array:
    """Reduced offsets from the centre, as (structure, axis, padded member)."""
    local = np.zeros((len(covariance.sills), 3, -(-len(rows) // VECTOR) * VECTOR), Single)
    for index in range(len(rows)):
        for part in range(len(local)):
            x, y, z = reduce_offset(covariance.reducings, part, points, rows[index], centre)
            local[part, 0, index], local[part, 1, index], local[part, 2, index] = x, y, z
    return local


@vector_kernel
def reduce_offset(
    matrices: Array, which: int, points: Array, row: int, centre: Array
) -> tuple[Single, Single, Single]:
    x, y, z = points[row, 0] - centre[0], points[row, 1] - centre[1], points[row, 2] - centre[2]
    return (
        Single(matrices[which, 0, 0] * x + matrices[which, 0, 1] * y + matrices[which, 0, 2] * z),
        Single(matrices[which, 1, 0] * x + matrices[which, 1, 1] * y + matrices[which, 1, 2] * z),
        Single(matrices[which, 2, 0] * x + matrices[which, 2, 1] * y + matrices[which, 2, 2] * z),
    )


@vector_kernel
def _matrix(local: Array, count: int, covariance: Covariance) -> Array:
    """The upper triangle of the members' covariances."""
    matrix = np.zeros((count, local.shape[2]), Single)
    for row in range(count):
        matrix[row, row] = covariance.nugget
        for part in range(len(local)):
            shape, sill = covariance.shapes[part], covariance.sills[part]
            x, y, z = local[part, 0, row], local[part, 1, row], local[part, 2, row]
            for other in range(np.uint64(row - row % VECTOR), np.uint64(local.shape[2])):
                dx, dy = local[part, 0, other] - x, local[part, 1, other] - y
                dz = local[part, 2, other] - z
                matrix[row, other] += sill * correlation(shape, dx * dx + dy * dy + dz * dz)
    return matrix


@vector_kernel
def correlation(shape: int, squared: Single) -> Single:
    if shape == SPHERICAL:
        distance = min(np.sqrt(squared), Single(1))
        return Single(1) - distance * (Single(1.5) - Single(0.5) * distance * distance)
    # numba cannot vectorise exp, so exp(-3 r) is one over the fourth power of a short series.
    quarter = Single(0.75) * min(np.sqrt(squared) if shape == EXPONENTIAL else squared, Single(10))
    series = Single(1)
    for power in range(10, 0, -1):
        series = Single(1) + series * quarter * Single(1 / power)
    root = Single(1) / series
    return (root * root) * (root * root)


@vector_kernel
def _factorise(matrix: Array) -> None:
    """Cholesky's upper factor, in place. What lies below the diagonal is ignored."""
    count, width = matrix.shape
    row = np.empty(width, Single)
    for i in range(count):
        columns = range(np.uint64(i - i % VECTOR), np.uint64(width))
        for j in columns:
            row[j] = matrix[i, j]
        for k in range(0, i - 3, 4):
            a, b, c, d = matrix[k, i], matrix[k + 1, i], matrix[k + 2, i], matrix[k + 3, i]
            for j in columns:
                row[j] -= (
                    a * matrix[k, j]
                    + b * matrix[k + 1, j]
                    + c * matrix[k + 2, j]
                    + d * matrix[k + 3, j]
                )
        for k in range(i - i % 4, i):
            a = matrix[k, i]
            for j in columns:
                row[j] -= a * matrix[k, j]
        row[i] = max(row[i], Single(LEAST_NUGGET / 2))
        scale = Single(1) / np.sqrt(row[i])
        for j in columns:
            matrix[i, j] = row[j] * scale if j >= np.uint64(i) else Single(0)


@vector_kernel
def _solve(factor: Array, vector: Array) -> None:
    count = len(vector)
    for i in range(count):
        solved = vector[i] / factor[i, i]
        vector[i] = solved
        for j in range(np.uint64(i + 1), np.uint64(count)):
            vector[j] -= solved * factor[i, j]
    for i in range(count - 1, -1, -1):
        rest = vector[i]
        for j in range(np.uint64(i + 1), np.uint64(count)):
            rest -= factor[i, j] * vector[j]
        vector[i] = rest / factor[i, i]
