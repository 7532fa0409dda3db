"""A leaf's estimate from its samples, for many places at once."""

from typing import NamedTuple

import numpy as np

from orebox.base.kernel import kernel
from orebox.base.record import Array

LANES = 16
MEDIAN = -1.0
# Keeps a weight finite on top of a sample. Distances are in units of the largest box.
TOUCHING = np.float32(1e-18)


class Leaves(NamedTuple):
    """Leaf n's samples are `packed[offsets[n]:offsets[n + 1]]`, as x, y, z and grade.

    They are float32, so positions are from the leaf's centre, times `scale`, and grades are from
    the leaf's `base`: its least grade, or its whole answer when that is the median.
    """

    centres: Array
    offsets: Array
    packed: Array
    bases: Array
    scale: float
    power: float


def pack_leaves(
    xyz: Array,
    values: Array,
    centres: Array,
    offsets: Array,
    members: Array,
    scale: float,
    power: float,
) -> Leaves:
    packed, bases = _pack(xyz, values, centres, offsets, members, scale)
    if power == MEDIAN:
        leaf_of = np.repeat(np.arange(len(centres)), np.diff(offsets))
        ranked = np.append(values[members][np.lexsort((values[members], leaf_of))], 0)
        ends = offsets[:-1] + offsets[1:]
        bases = (ranked[(ends - 1) // 2] + ranked[ends // 2]) / 2
    return Leaves(centres, offsets, packed, bases, float(scale), float(power))


@kernel
def _pack(
    xyz: Array, values: Array, centres: Array, offsets: Array, members: Array, scale: float
) -> tuple[Array, Array]:
    packed, bases = np.empty((len(members), 4), np.float32), np.empty(len(centres))
    for leaf in range(len(centres)):
        least = np.inf if offsets[leaf + 1] > offsets[leaf] else np.nan
        for row in range(offsets[leaf], offsets[leaf + 1]):
            least = min(least, values[members[row]])
        bases[leaf] = least
        for row in range(offsets[leaf], offsets[leaf + 1]):
            for axis in range(3):
                packed[row, axis] = (xyz[members[row], axis] - centres[leaf, axis]) * scale
            packed[row, 3] = values[members[row]] - least
    return packed, bases


@kernel
def estimate_leaf(
    leaves: Leaves, leaf: int, places: Array, rows: Array, scratch: Array, estimates: Array
) -> None:
    """Fill `estimates` for the given columns of `places`, which is (3, n). `scratch` is (5, n)."""
    samples = leaves.packed[leaves.offsets[leaf] : leaves.offsets[leaf + 1]]
    base = leaves.bases[leaf]
    if leaves.power == MEDIAN:
        estimates[: len(rows)] = base
        return
    # Whole vectors only, so that a place's sum is the same wherever it falls among the others.
    padded = (len(rows) + LANES - 1) // LANES * LANES
    for axis in range(3):
        centre = leaves.centres[leaf, axis]
        for index in range(len(rows)):
            scratch[axis, index] = (places[axis, rows[index]] - centre) * leaves.scale
        scratch[axis, len(rows) : padded] = 1
    x, y, z = scratch[0, :padded], scratch[1, :padded], scratch[2, :padded]
    totals, weights = scratch[3, :padded], scratch[4, :padded]
    if leaves.power == 3:
        _cubed(samples, x, y, z, totals, weights)
    else:
        _any_power(samples, leaves.power, x, y, z, totals, weights)
    for index in range(len(rows)):
        estimates[index] = base + totals[index] / weights[index]


@kernel
def _cubed(samples: Array, x: Array, y: Array, z: Array, totals: Array, weights: Array) -> None:
    totals[:], weights[:] = 0, 0
    for sample in range(len(samples)):
        sx, sy, sz = samples[sample, 0], samples[sample, 1], samples[sample, 2]
        grade = samples[sample, 3]
        for index in range(len(x)):
            dx, dy, dz = x[index] - sx, y[index] - sy, z[index] - sz
            squared = dx * dx + dy * dy + dz * dz + TOUCHING
            weight = np.float32(1) / (squared * np.sqrt(squared))
            totals[index] += weight * grade
            weights[index] += weight


@kernel
def _any_power(
    samples: Array, power: float, x: Array, y: Array, z: Array, totals: Array, weights: Array
) -> None:
    """In float64, since a high power overflows float32."""
    whole = int(power) if power == int(power) else -1
    for index in range(len(x)):
        total, weight_sum = 0.0, 0.0
        for sample in range(len(samples)):
            dx, dy = x[index] - samples[sample, 0], y[index] - samples[sample, 1]
            dz = z[index] - samples[sample, 2]
            closeness = 1.0 / np.sqrt(dx * dx + dy * dy + dz * dz + TOUCHING)
            weight = closeness**whole if whole >= 0 else closeness**power
            total += weight * samples[sample, 3]
            weight_sum += weight
        totals[index], weights[index] = total / weight_sum, 1
