"""The directions and sizes of box that a variogram and the drilling suggest."""

import numpy as np

from orebox.base.record import Array
from orebox.base.text.rounding import round_step, significant
from orebox.geometry.angles import axes
from orebox.grades.folds import has_holes
from orebox.grades.samples import Samples
from orebox.variogram.crowding import full_sides
from orebox.variogram.draws import rekeyed, sample_keys, strays
from orebox.variogram.drilling import extents, hole_direction, sample_step
from orebox.variogram.model import Variogram

COARSEST_DEGREES, DEGREES_WHEN_ROUND = 10.0, 30.0
SURVEYED = 256
CROWDED, SPARSE = 0.03, 0.9
# Just under three quarters, to allow for rounding.
LARGEST_SHARE = 0.71
LEAST_SPACINGS = 3.0
# A box is to hold all of so few holes.
FEW_HOLES, SPACINGS_OF_FEW = 8, 20.0
LEAST_STEPS = 3.0
LEAST_RATIO = 1.5


def box_axes(variogram: Variogram) -> tuple[Array, Array]:
    """The directions of length, width and height as rows, and their proportions.

    They are rounded, the less the flatter the boxes, so that a trifle does not lay them afresh.
    """
    ranges, angles = variogram.ellipsoid() or ((1.0, 1.0, 1.0), (0.0, 0.0, 0.0))
    proportions = np.vectorize(significant)(np.array(ranges) / max(ranges))
    step = round_step(min(COARSEST_DEGREES, DEGREES_WHEN_ROUND * proportions.min()))
    return axes(*np.round(np.divide(angles, step)) * step), proportions


def full_box_ranges(variogram: Variogram, samples: Samples) -> Array:
    """The sides of a full box where drilling is crowded and where it is sparse, as (3, 2)."""
    units, proportions = box_axes(variogram)
    keys = rekeyed(sample_keys(samples), SURVEYED)
    homes = np.resize(np.argsort(keys)[:SURVEYED], SURVEYED)
    places = strays(
        samples.xyz[homes],
        rekeyed(keys[homes], np.arange(SURVEYED)),
        samples.spacing * (units.T * proportions).T,
    )
    largest = largest_sides(samples, units)
    most = proportions * (largest / proportions).max()
    least = np.minimum(LEAST_STEPS * min(sample_step(samples), samples.spacing / 10), most / 2)
    crowded, sparse = (
        full_sides(samples.tree, own, units, least, most) for own in (samples.xyz[homes], places)
    )
    spans = np.quantile(crowded, CROWDED, axis=0), np.quantile(sparse, SPARSE, axis=0)
    return within_drilling(np.column_stack(spans), largest)


def largest_sides(samples: Samples, units: Array) -> Array:
    """Inside the drilling, unless that is too small for a box to reach the next sample."""
    gaps = np.full(3, samples.spacing)
    if has_holes(samples):
        down = np.square(units @ hole_direction(samples)).clip(max=1)
        gaps = np.sqrt(down * sample_step(samples) ** 2 + (1 - down) * gaps**2)
    spacings = LEAST_SPACINGS if samples.hole_count > FEW_HOLES else SPACINGS_OF_FEW
    return np.maximum(LARGEST_SHARE * extents(samples, units), spacings * gaps)


def within_drilling(spans: Array, largest: Array) -> Array:
    """The bands cut back to the largest sides, in round numbers."""
    highs = np.minimum(np.maximum(spans[:, 1], LEAST_RATIO * spans[:, 0]), largest)
    lows = np.minimum(spans[:, 0], highs / LEAST_RATIO)
    return np.vectorize(significant)(np.column_stack([lows, highs]))
