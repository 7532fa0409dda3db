"""How likely the probes are under a model, and the gradient of that, sixteen probes at a time.

A probe comes last among its neighbours. A structure's frame is the matrix that turns an offset into
ranges.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from orebox.base.compiled.cholesky import back_substitute, dot, empty_systems, factorise
from orebox.base.compiled.lanes import (
    WIDTH,
    Lanes,
    lane_helper,
    lane_kernel,
    lane_zeros,
    lanes_of,
    load,
    load_position,
    maximum,
    multiply_add,
    squared_length,
    store,
    zeros_like,
)
from orebox.base.record import Array
from orebox.variogram.covariance import Covariance, fill_below_diagonal, reduce
from orebox.variogram.fits.probes import ABSENT
from orebox.variogram.shapes import SHAPES, correlation

PRECISION = np.float32
TINY = 1e-6
# Added to every covariance, so that each probe's neighbours find their own mean.
LOCAL_MEAN_VARIANCE = 3.0
ABSENT_NOISE = 1e8
# Errors follow Student's t, so that a few twins that disagree do not decide the fit.
FREEDOM = 8.0


class Misfit(NamedTuple):
    """Each probe's negative log-likelihood and its gradients. `by_sill` starts with the nugget.

    `by_position` is in lanes, as (packet, sample, 3, WIDTH).
    """

    losses: Array
    by_sill: Array
    by_frame: Array
    by_position: Array


def gathered(xyz: Array, values: Array, rows: Array) -> Array:
    """(packet, sample, 5, WIDTH): each sample's offset from its probe, its value and its noise."""
    near = lane_zeros(len(rows) // WIDTH, rows.shape[1], 5, dtype=PRECISION)
    _gather(xyz, values, rows, near)
    return near


def misfit(near: Array, shape: str, sills: Array, frames: Array) -> Misfit:
    """`sills` starts with the nugget."""
    (packets, size), parts = near.shape[:2], len(frames)
    shapes = np.full(parts, SHAPES.index(shape))
    model = Covariance(
        float(sills[0]), shapes, sills[1:].astype(PRECISION), frames.astype(PRECISION, "C")
    )
    zeros = partial(lane_zeros, dtype=PRECISION)
    scratch = zeros(parts, size, 3), empty_systems(size, PRECISION), zeros(size, 3)
    results = zeros(packets, 2), zeros(packets, 1 + parts), zeros(packets, parts, 3, 3)
    by_position = zeros(packets, size, 3)
    _score(near, model, *scratch, *results, by_position)
    fits, by_sill, by_frame = (
        np.moveaxis(own, -1, 1).astype(float, "C").reshape(-1, *own.shape[1:-1]) for own in results
    )
    surprise = (FREEDOM + 1) / 2 * np.log1p(fits[:, 0] ** 2 / (FREEDOM - 2))
    return Misfit(surprise - np.log(fits[:, 1]), by_sill, by_frame, by_position)


@lane_kernel
def _gather(xyz: Array, values: Array, rows: Array, near: Array) -> None:
    for probe in range(len(rows)):
        packet, lane = divmod(probe, WIDTH)
        for rank in range(rows.shape[1]):
            row = rows[probe, rank]
            if row == ABSENT:
                near[packet, rank, 4, lane] = ABSENT_NOISE
                continue
            near[packet, rank, 3, lane] = values[row]
            for axis in range(3):
                near[packet, rank, axis, lane] = xyz[row, axis] - xyz[rows[probe, -1], axis]


@lane_kernel
def _score(
    probes: Array,
    model: Covariance,
    reduced: Array,
    matrix: Array,
    forces: Array,
    fits: Array,
    by_sill: Array,
    by_frame: Array,
    by_position: Array,
) -> None:
    """`fits` gets each probe's error over its standard deviation, and one over that deviation.

    The loss changes as contrast @ covariance @ pull does.
    """
    size, last = probes.shape[1], probes.shape[1] - 1
    variance = LOCAL_MEAN_VARIANCE + model.nugget
    for sill in model.sills:
        variance += sill
    duals, contrast, pull = matrix[size], matrix[size + 1], matrix[size + 2]
    for packet in range(len(probes)):
        near = probes[packet]
        reduce(model, near, size, reduced)
        fill_below_diagonal(model, reduced, size, LOCAL_MEAN_VARIANCE, matrix)
        for rank in range(size):
            store(matrix[rank], rank, load(near[rank], 4) + variance)
            store(duals, rank, load(near[rank], 3))
            store(contrast, rank, 0.0)
            store(pull, rank, 0.0)
        factorise(matrix, size, lanes_of(size), TINY)
        error = load(duals, last)
        store(fits[packet], 0, error)
        store(fits[packet], 1, load(matrix[last], last))
        store(duals, last, 0.0)
        store(contrast, last, 1.0)
        back_substitute(matrix, size, duals)
        back_substitute(matrix, size, contrast)
        slope = (FREEDOM + 1) * error / (error * error + (FREEDOM - 2))
        for rank in range(size):
            own = 0.5 * (1.0 - slope * error) * load(contrast, rank) - slope * load(duals, rank)
            store(pull, rank, own)
        diagonal = dot(contrast, pull, size)
        store(by_sill[packet], 0, diagonal)
        for part in range(len(model.sills)):
            rest = _forces(model.shapes[part], reduced[part], contrast, pull, forces)
            store(by_sill[packet], part + 1, diagonal + rest)
            _spread(model, part, near, forces, by_frame[packet, part], by_position[packet])


@lane_helper
def _forces(shape: int, at: Array, left: Array, right: Array, forces: Array) -> Lanes:
    """left @ correlation @ right off the diagonal. `forces` gets half its gradient by `at`."""
    total = zeros_like(left)
    for i in range(len(at)):
        here = load_position(at[i])
        east = north = up = zeros_like(left)
        for j in range(i):
            there, force = load_position(at[j]), forces[j]
            x, y, z = there[0] - here[0], there[1] - here[1], there[2] - here[2]
            shared, slope = correlation(shape, maximum(squared_length(x, y, z), TINY * TINY))
            weight = multiply_add(load(left, i), load(right, j), load(left, j) * load(right, i))
            total = multiply_add(weight, shared, total)
            x, y, z = weight * slope * x, weight * slope * y, weight * slope * z
            east, north, up = east - x, north - y, up - z
            store(force, 0, load(force, 0) + x)
            store(force, 1, load(force, 1) + y)
            store(force, 2, load(force, 2) + z)
        store(forces[i], 0, east)
        store(forces[i], 1, north)
        store(forces[i], 2, up)
    return total


@lane_helper
def _spread(
    model: Covariance, part: int, near: Array, forces: Array, by_frame: Array, by_position: Array
) -> None:
    """From one structure's forces in its own frame to gradients by that frame and by position."""
    frame, scale = model.frames[part], 2 * model.sills[part]
    for rank in range(len(forces)):
        for row in range(3):
            force = scale * load(forces[rank], row)
            for axis in range(3):
                so_far = load(by_frame[row], axis)
                store(by_frame[row], axis, multiply_add(force, load(near[rank], axis), so_far))
                so_far = load(by_position[rank], axis)
                store(by_position[rank], axis, multiply_add(force, frame[row, axis], so_far))
