"""How likely the probes are under a model, and the gradient of that, all probes at once.

Arrays end in an axis of `LANES` probes, so that every loop is one vector operation. A probe comes
last among its neighbours. The structures are spherical, each given as a sill and a metric: the
matrix A for which offset @ A @ offset is the squared reduced distance.
"""

from dataclasses import dataclass

import numpy as np

from orebox.base.kernel import vector_kernel
from orebox.base.record import Array
from orebox.variogram.probes import ABSENT

LANES = 64
ZERO, HALF, ONE, ONE_AND_HALF = (np.float32(number) for number in (0, 0.5, 1, 1.5))
TINY = np.float32(1e-6)
# Added to every covariance, so that each probe's neighbours find their own mean.
LOCAL_MEAN_VARIANCE = 3.0
ABSENT_NOISE = 1e8


@dataclass(frozen=True)
class Likelihood:
    """`sills` starts with the nugget, and `values` have been through `in_lanes`."""

    positions: Array
    absence: Array
    weights: Array

    @classmethod
    def of(cls, xyz: Array, rows: Array, weights: Array) -> "Likelihood":
        present = rows != ABSENT
        offsets = (xyz[rows] - xyz[rows[:, -1:]]) * present[..., np.newaxis]
        return cls(in_lanes(offsets), in_lanes(~present * ABSENT_NOISE), in_lanes(weights))

    def loss(self, values: Array, sills: Array, metrics: Array) -> tuple[float, Array, Array]:
        """The mean negative log-likelihood, then its gradient by sill and by metric."""
        sills, metrics = sills.astype(np.float32), metrics.astype(np.float32)
        noise = self.absence + sills[0]
        contrasts, duals = _krige(self.positions, values, noise, sills[1:], metrics)
        errors = (contrasts * values).sum(axis=1)
        losses = self.weights * (errors**2 / 2 - np.log(contrasts[:, -1]))
        pulls = (self.weights * (1 - errors**2) / 2)[:, np.newaxis] * contrasts
        pulls -= (self.weights * errors)[:, np.newaxis] * duals
        by_sill, by_metric = _covariance_gradient(
            self.positions, contrasts, pulls, sills[1:], metrics
        )
        return float(losses.sum(dtype=float)), np.r_[np.sum(contrasts * pulls), by_sill], by_metric


def in_lanes(array: Array) -> Array:
    """From (probe, ...) to (batch, ..., lane), in single precision."""
    batches = array.reshape(-1, LANES, *array.shape[1:])
    return np.ascontiguousarray(np.moveaxis(batches, 1, -1), np.float32)


@vector_kernel
def _krige(
    positions: Array, values: Array, noise: Array, sills: Array, metrics: Array
) -> tuple[Array, Array]:
    """Each probe's contrast, and the dual weights of its neighbours.

    The contrast's dot product with the values is the error over its standard deviation, and its
    last member is one over that deviation.
    """
    size = values.shape[1]
    contrasts, duals = np.zeros_like(values), values.copy()
    matrix = np.empty((size, size, LANES), np.float32)
    for batch in range(len(values)):
        _fill(matrix, positions[batch], noise[batch], sills, metrics)
        _factorise(matrix)
        contrast, dual = contrasts[batch], duals[batch]
        for row in range(size):
            for column in range(row):
                for lane in range(LANES):
                    dual[row, lane] -= matrix[row, column, lane] * dual[column, lane]
            for lane in range(LANES):
                dual[row, lane] *= matrix[row, row, lane]
        for lane in range(LANES):
            contrast[size - 1, lane], dual[size - 1, lane] = ONE, ZERO
        _back_substitute(matrix, contrast)
        _back_substitute(matrix, dual)
    return contrasts, duals


@vector_kernel
def _covariance_gradient(
    positions: Array, left: Array, right: Array, sills: Array, metrics: Array
) -> tuple[Array, Array]:
    """The gradient of the sum of left @ covariance @ right, by sill and by metric."""
    by_sill, by_metric = np.zeros(len(sills)), np.zeros((len(sills), 3, 3))
    for batch in range(len(left)):
        at, u, v = positions[batch], left[batch], right[batch]
        for part in range(len(sills)):
            xx, yy, zz, xy, xz, yz = _terms(metrics[part])
            sums = np.zeros((7, LANES), np.float32)
            for i in range(len(u)):
                for lane in range(LANES):
                    sums[6, lane] += u[i, lane] * v[i, lane]
                for j in range(i):
                    for lane in range(LANES):
                        x = at[i, 0, lane] - at[j, 0, lane]
                        y = at[i, 1, lane] - at[j, 1, lane]
                        z = at[i, 2, lane] - at[j, 2, lane]
                        squared = (
                            x * (xx * x + xy * y + xz * z) + y * (yy * y + yz * z) + zz * z * z
                        )
                        r = min(np.sqrt(max(squared, TINY * TINY)), ONE)
                        weight = u[i, lane] * v[j, lane] + u[j, lane] * v[i, lane]
                        slope = weight * (r - ONE / r)
                        sums[0, lane] += slope * x * x
                        sums[1, lane] += slope * x * y
                        sums[2, lane] += slope * y * y
                        sums[3, lane] += slope * x * z
                        sums[4, lane] += slope * y * z
                        sums[5, lane] += slope * z * z
                        sums[6, lane] += weight * (ONE - r * (ONE_AND_HALF - HALF * r * r))
            for lane in range(LANES):
                by_sill[part] += sums[6, lane]
                for a in range(3):
                    for b in range(3):
                        term = max(a, b) * (max(a, b) + 1) // 2 + min(a, b)
                        by_metric[part, a, b] += 0.75 * sills[part] * sums[term, lane]
    return by_sill, by_metric


@vector_kernel
def _terms(metric: Array) -> tuple[float, float, float, float, float, float]:
    xy, xz, yz = metric[0, 1], metric[0, 2], metric[1, 2]
    return metric[0, 0], metric[1, 1], metric[2, 2], xy + xy, xz + xz, yz + yz


@vector_kernel
def _fill(matrix: Array, at: Array, noise: Array, sills: Array, metrics: Array) -> None:
    for i in range(len(matrix)):
        for j in range(i):
            for lane in range(LANES):
                matrix[i, j, lane] = LOCAL_MEAN_VARIANCE
        for lane in range(LANES):
            matrix[i, i, lane] = LOCAL_MEAN_VARIANCE + noise[i, lane]
    for part in range(len(sills)):
        sill = sills[part]
        xx, yy, zz, xy, xz, yz = _terms(metrics[part])
        for i in range(len(matrix)):
            for j in range(i + 1):
                for lane in range(LANES):
                    x = at[i, 0, lane] - at[j, 0, lane]
                    y = at[i, 1, lane] - at[j, 1, lane]
                    z = at[i, 2, lane] - at[j, 2, lane]
                    squared = x * (xx * x + xy * y + xz * z) + y * (yy * y + yz * z) + zz * z * z
                    r = min(np.sqrt(max(squared, ZERO)), ONE)
                    matrix[i, j, lane] += sill * (ONE - r * (ONE_AND_HALF - HALF * r * r))


@vector_kernel
def _factorise(matrix: Array) -> None:
    """Cholesky's lower factor in place, with its diagonal inverted."""
    total = np.empty(LANES, np.float32)
    for i in range(len(matrix)):
        for j in range(i + 1):
            for lane in range(LANES):
                total[lane] = matrix[i, j, lane]
            for k in range(j):
                for lane in range(LANES):
                    total[lane] -= matrix[i, k, lane] * matrix[j, k, lane]
            if j < i:
                for lane in range(LANES):
                    matrix[i, j, lane] = total[lane] * matrix[j, j, lane]
        for lane in range(LANES):
            matrix[i, i, lane] = ONE / np.sqrt(max(total[lane], TINY))


@vector_kernel
def _back_substitute(matrix: Array, vector: Array) -> None:
    for row in range(len(matrix) - 1, -1, -1):
        for lane in range(LANES):
            vector[row, lane] *= matrix[row, row, lane]
        for column in range(row):
            for lane in range(LANES):
                vector[column, lane] -= matrix[row, column, lane] * vector[row, lane]
