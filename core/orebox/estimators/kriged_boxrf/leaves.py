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
F = np.float32


class Covariance(NamedTuple):
    """A variogram as kernels take it. `reducings[s] @ offset` is structure s's reduced offset."""

    nugget: float
    shapes: Array
    sills: Array
    reducings: Array


def covariance_of(variogram: Variogram, frame: Array) -> Covariance:
    """For positions that have been multiplied by `frame`."""
    parts, back = variogram.structures, np.linalg.inv(frame)
    return Covariance(
        max(variogram.nugget / variogram.sill, LEAST_NUGGET),
        np.array([SHAPES.index(part.shape) for part in parts], np.int64),
        np.array([part.sill / variogram.sill for part in parts], F),
        np.array([part.reducing @ back for part in parts]).reshape(-1, 3, 3),
    )


@vector_kernel
def solve_leaves(
    points: Array,
    values: Array,
    noise: Array,
    centres: Array,
    offsets: Array,
    members: Array,
    covariance: Covariance,
    priors: Array,
    constant: float,
) -> tuple[Array, Array]:
    """Each member's dual weight, and each box's own mean."""
    weights, means = np.empty(len(members), F), np.empty(len(centres))
    for box in range(len(centres)):
        rows = members[offsets[box] : offsets[box + 1]]
        count = len(rows)
        local = reduce_members(points, rows, centres[box], covariance)
        matrix = np.zeros((count, local.shape[2]), F)
        for row in range(count):
            first = row - row % VECTOR
            for part in range(len(local)):
                x, y, z = local[part, 0, row], local[part, 1, row], local[part, 2, row]
                add_row(covariance, local, part, x, y, z, first, matrix[row])
            matrix[row, row] += covariance.nugget + noise[rows[row]]
        _factorise(matrix)
        grades, ones = np.empty(count, F), np.ones(count, F)
        for row in range(count):
            grades[row] = values[rows[row]] - priors[box]
        _solve(matrix, grades)
        _solve(matrix, ones)
        total, precision = 0.0, 1 / constant
        for row in range(count):
            total, precision = total + grades[row], precision + ones[row]
        means[box] = priors[box] + total / precision
        for row in range(count):
            weights[offsets[box] + row] = grades[row] - total / precision * ones[row]
    return weights, means


@vector_kernel
def reduce_members(points: Array, rows: Array, centre: Array, covariance: Covariance) -> Array:
    """Reduced offsets from the centre, as (structure, axis, padded member)."""
    local = np.zeros((len(covariance.sills), 3, -(-len(rows) // VECTOR) * VECTOR), F)
    for index in range(len(rows)):
        for part in range(len(local)):
            x, y, z = reduce_offset(covariance.reducings, part, points, rows[index], centre)
            local[part, 0, index], local[part, 1, index], local[part, 2, index] = x, y, z
    return local


@vector_kernel
def reduce_offset(
    matrices: Array, which: int, points: Array, row: int, centre: Array
) -> tuple[F, F, F]:
    x, y, z = points[row, 0] - centre[0], points[row, 1] - centre[1], points[row, 2] - centre[2]
    return (
        F(matrices[which, 0, 0] * x + matrices[which, 0, 1] * y + matrices[which, 0, 2] * z),
        F(matrices[which, 1, 0] * x + matrices[which, 1, 1] * y + matrices[which, 1, 2] * z),
        F(matrices[which, 2, 0] * x + matrices[which, 2, 1] * y + matrices[which, 2, 2] * z),
    )


@vector_kernel
def add_row(
    covariance: Covariance, local: Array, part: int, x: F, y: F, z: F, first: int, row: Array
) -> None:
    """Add one structure's covariance between a position and the members from `first` on."""
    shape, sill = covariance.shapes[part], covariance.sills[part]
    for index in range(np.uint64(first), np.uint64(local.shape[2])):
        dx, dy, dz = local[part, 0, index] - x, local[part, 1, index] - y, local[part, 2, index] - z
        row[index] += sill * correlation(shape, dx * dx + dy * dy + dz * dz)


@vector_kernel
def correlation(shape: int, squared: F) -> F:
    if shape == SPHERICAL:
        distance = min(np.sqrt(squared), F(1))
        return F(1) - distance * (F(1.5) - F(0.5) * distance * distance)
    # numba cannot vectorise exp, so this is the 4th power of a series for exp(3 t / 4), inverted.
    t = F(0.75) * min(np.sqrt(squared) if shape == EXPONENTIAL else squared, F(30))
    tail = F(1 / 120) + t * (F(1 / 720) + t * (F(1 / 5040) + t * F(1 / 40320)))
    root = F(1) / (F(1) + t * (F(1) + t * (F(1 / 2) + t * (F(1 / 6) + t * (F(1 / 24) + t * tail)))))
    return (root * root) * (root * root)


@vector_kernel
def _factorise(matrix: Array) -> None:
    """Cholesky's upper factor, in place. What lies below the diagonal is ignored."""
    count, width = matrix.shape
    row = np.empty(width, F)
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
        row[i] = max(row[i], F(LEAST_NUGGET / 2))
        scale = F(1) / np.sqrt(row[i])
        for j in columns:
            matrix[i, j] = row[j] * scale if j >= np.uint64(i) else F(0)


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
