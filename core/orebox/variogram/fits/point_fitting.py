"""Drawing a variogram toward the plotted points, with a smooth trend for what it cannot follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
lazy from scipy.optimize import least_squares

from orebox.base.record import Array
from orebox.base.settings import Triple
from orebox.geometry.angles import axes
from orebox.grades.samples import Samples
from orebox.variogram.drilling import hole_direction
from orebox.variogram.fits.family import NUDGE, Family, nudges
from orebox.variogram.model import Structure, Variogram

LEAST_POINTS = 6
# Of a point's height, and of the variance. Points that agree exactly would have all the weight.
LEAST_ERRORS = 0.03, 0.015
# This many lags out, a point has half the weight of the first.
HALVING_LAGS = 5
# By eye, the structures take all that they can, so that the boxes have the shape that is plotted.
WEAK_STIFFNESS, STRONG_TREND_PULL = 3.0, 4.0
# Points at zero, as along a uniform seam, would otherwise leave the structures no sill.
MOST_RESCALING = 3.0
# The trend's sill is a share of the variance, and its rates are plotted reaches over its ranges.
TREND_START, TREND_PULLS = np.array([0.2, 0.5, 0.5, 0.5]), np.array([2.0, 1.0, 1.0, 1.0])
SLOWEST, FASTEST = 0.01, 1.2
NEGLIGIBLE_RISE = 0.02


@dataclass(frozen=True)
class Points:
    """Heights and doubts are shares of the variance. `reaches` is the longest lag on each axis."""

    offsets: Array
    heights: Array
    doubts: Array
    weights: Array
    angles: Triple
    reaches: Array
    variance: float

    @classmethod
    def of(
        cls,
        samples: Samples,
        angles: Triple,
        along_axes: Sequence[pd.DataFrame],
        downhole: pd.DataFrame | None,
    ) -> Points | None:
        """None if they are too few to fit to."""
        columns = "distance", "gamma", "error"
        given = [table for table in (*along_axes, downhole) if table is not None]
        curves = [np.column_stack([table[name].to_numpy() for name in columns]) for table in given]
        curves = [curve[~np.isnan(curve).any(axis=1)] for curve in curves]
        if sum(map(len, curves)) < LEAST_POINTS or not np.ptp(samples.values):
            return None
        lines = zip(curves, [*axes(*angles), hole_direction(samples)], strict=False)
        offsets = np.vstack([np.outer(curve[:, 0], line) for curve, line in lines])
        variance = float(samples.values.var())
        heights, errors = np.vstack(curves)[:, 1:].T / variance
        doubts = np.hypot(errors, LEAST_ERRORS[0] * heights + LEAST_ERRORS[1])
        ranks = np.concatenate([np.arange(len(curve)) for curve in curves])
        reaches = np.array([own[:, 0].max() if len(own) else samples.spacing for own in curves[:3]])
        weights = (1 + ranks / HALVING_LAGS) ** -0.5
        return cls(offsets, heights, doubts, weights, angles, reaches, variance)


def drawn_to_points(
    points: Points,
    family: Family,
    start: Array,
    scale: float,
    stiffness: Array,
    trend_pull: float = 1,
) -> Variogram:
    """Least squares in standard errors, against the `stiffness` of the parameters about `start`.

    The sills' common scale changes no estimate, so it is only bounded. The trend is nearly free:
    it is Gaussian, with ranges of its own, and too smooth to change much between nearby holes.
    """
    pull, count = np.linalg.cholesky(stiffness).T, len(start)
    squares = np.square(points.offsets @ axes(*points.angles).T / points.reaches)

    def rises(trends: Array) -> Array:
        return -trends[..., :1] * np.expm1(-3 * (trends[..., 1:] ** 2 + SLOWEST**2) @ squares.T)

    def misses(trials: Array) -> Array:
        own, levels, trends = trials[:, :count], trials[:, count : count + 1], trials[:, -4:]
        curves = np.exp(levels) * family.gamma(own, points.offsets) + rises(trends)
        errors = (curves - points.heights) / points.doubts
        # Beyond a standard error a miss counts in proportion, so a few strays decide nothing.
        errors *= np.sqrt(8 / (1 + np.hypot(errors, 1)))
        pulls = (own - start) @ pull.T, trend_pull * TREND_PULLS * trends
        return np.hstack([points.weights * errors, *pulls])

    def slopes(trial: Array) -> Array:
        nudged = misses(nudges(trial))
        return (nudged[1:] - nudged[0]).T / NUDGE

    first = np.r_[start, np.log(scale), TREND_START]
    room = np.r_[[8.0] * count, np.log(MOST_RESCALING)]
    bounds = np.r_[first[:-4] - room, [0] * 4], np.r_[first[:-4] + room, np.inf, [FASTEST] * 3]
    best = least_squares(lambda trial: misses(trial[None])[0], first, slopes, bounds, max_nfev=60).x
    own, level, trend = np.split(best, [count, count + 1])
    model = family.variogram(own, points.variance * np.exp(level[0]))
    if rises(trend).max() < NEGLIGIBLE_RISE:
        return model
    ranges = tuple(points.reaches / np.hypot(trend[1:], SLOWEST))
    sill = trend[0] * points.variance
    return model.replace(
        trend=Structure(shape="gaussian", sill=sill, ranges=ranges, angles=points.angles)
    )


def fit_to_points(samples: Samples, fitted: Variogram, points: Points | None) -> Variogram:
    """The variogram that passes nearest the points, as one would fit it by eye."""
    if not points or not fitted.structures:
        return fitted
    family = Family.of(samples, points.angles, fitted.structures[0].shape)
    longest = max(max(part.ranges) for part in fitted.structures)
    family = replace(family, layered=longest > family.length * family.spacing)
    start = family.stretched(fitted)
    near = drawn_to_points(
        points, family, start, 1.0, WEAK_STIFFNESS * np.eye(len(start)), STRONG_TREND_PULL
    )
    return near.replace(unfolded=fitted.unfolded)
