"""Experimental variograms: half the mean squared difference of pairs of samples, by distance."""

from typing import Literal, get_args

import numpy as np
import pandas as pd
lazy from scipy.special import ndtri

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.geometry.angles import direction
from orebox.grades.samples import Samples
from orebox.variogram import pairs
from orebox.variogram.pairs import Cone, Pairs

View = Literal["as-fitted", "grades", "correlogram", "normal-scores"]

# The lag, reach and cone of one curve.
Line = tuple[float, float, Cone | None]

LAGS = 20
MOST_LAGS = 10_000
REACH_IN_SPACINGS = 10
CLIPPED_QUANTILE = 0.995
TAMING_POWER = 1 / 3


def experimental_variogram(
    samples: Samples,
    lag: float | None = None,
    max_lag: float | None = None,
    *,
    azimuth: float | None = None,
    dip: float | None = None,
    tolerance: float = 22.5,
    bandwidth: float | None = None,
    downhole: bool = False,
    view: View = "grades",
    feedback: Feedback | None = None,
) -> pd.DataFrame:
    """A row for each lag that has pairs: `lag`, their mean `distance`, `gamma` and `pairs`.

    A pair no longer than `max_lag` goes to the nearest multiple of `lag`. With `azimuth` or `dip`
    it must lie within `tolerance` degrees and `bandwidth` of that line, and with `downhole` in one
    hole. The "correlogram" (one minus the correlation), "normal-scores" and "as-fitted" (with the
    high grades drawn in) views have a sill of 1.
    """
    for name, number in {"lag": lag, "max_lag": max_lag, "bandwidth": bandwidth}.items():
        if number is not None and not 0 < number < np.inf:
            raise InputError(f"The {name} must be above zero, not {number}.")
    if not 0 < tolerance <= 90:
        raise InputError(f"The tolerance must be above 0 and at most 90 degrees, not {tolerance}.")
    axis = direction(azimuth or 0, dip or 0)
    if not np.isfinite(axis).all():
        raise InputError("The azimuth and dip must be finite numbers of degrees.")
    cone = None if azimuth is None and dip is None else (axis, tolerance, bandwidth or np.inf)
    reach = max_lag or (LAGS * lag if lag else usual_reach(samples))
    xyz = holes_apart(samples, reach) if downhole else samples.xyz
    paired = Pairs.of(xyz, viewed(samples.values, view))
    lag = _checked(lag or reach / LAGS, reach)
    sums = paired.by_lag(lag, reach, cone, feedback or Feedback())
    return _points(lag, sums, sums[:, pairs.COUNT], view).reset_index(drop=True)


def curve_with_errors(
    paired: Pairs, groups: Array, line: Line, view: View, feedback: Feedback
) -> pd.DataFrame:
    """With a jackknife's `error`: how gamma moves when each group of samples is left out.

    As fitted, every sample counts alike, however crowded, as it does in the fit.
    """
    lag = _checked(*line[:2])
    sums, counts = paired.by_group(*line, groups, view == "as-fitted", feedback)
    table = _points(lag, sums[0], counts, view)
    whole, parts, gamma = sums[0, table.index], sums[1:, table.index], table["gamma"].to_numpy()
    moves = gamma_of(whole - parts, view) - gamma
    # A point that rests on one group is wholly unsure, and none is surer than its pairs allow.
    known = (parts[..., pairs.COUNT] < 0.999 * whole[:, pairs.COUNT]) & np.isfinite(moves)
    scatter = np.square(np.where(known, moves, gamma)).sum(axis=0) * (1 - 1 / max(len(parts), 2))
    errors = np.sqrt(np.maximum(scatter, 2 * gamma**2 / table["pairs"].to_numpy()))
    return table.assign(error=errors).reset_index(drop=True)


def _checked(lag: float, reach: float) -> float:
    if round(reach / lag, 6) > MOST_LAGS:
        raise InputError(
            f"A lag of {lag:g} out to {reach:g} makes over {MOST_LAGS:,} lags. Use a longer lag."
        )
    return float(lag)


def _points(lag: float, sums: Array, counts: Array, view: View) -> pd.DataFrame:
    filled = np.flatnonzero(counts)
    columns = {
        "lag": filled * lag,
        "distance": sums[filled, pairs.DISTANCE] / sums[filled, pairs.COUNT],
        "gamma": gamma_of(sums[filled], view),
        "pairs": counts[filled].astype(np.int64),
    }
    return pd.DataFrame(columns, index=filled)


def gamma_of(sums: Array, view: View) -> Array:
    """NaN where there are no pairs."""
    with np.errstate(invalid="ignore", divide="ignore"):
        means = sums / sums[..., [pairs.COUNT]]
        gamma = means[..., pairs.HALF_SQUARED_DIFFERENCE]
        if view != "correlogram":
            return gamma
        variance = means[..., pairs.SQUARES] - means[..., pairs.TOTAL] ** 2
        return np.where(gamma == 0, 0, gamma / variance)


def viewed(values: Array, view: View) -> Array:
    """The values whose pairs are summed. Equal grades share one normal score."""
    if view not in get_args(View):
        raise InputError(f"There is no view '{view}'. Choose from {', '.join(get_args(View))}.")
    if view == "as-fitted":
        return tamed(values)
    if view != "normal-scores":
        return values

    scores = ndtri((pd.Series(values).rank().to_numpy() - 0.5) / len(values))
    return scores / (scores.std() or 1.0)


def tamed(values: Array) -> Array:
    """Standardised grades with their high tail drawn in, so that a few do not decide the fit."""
    above = values - values.min()
    if not above.any():
        return above
    above = np.minimum(above, np.quantile(above[above > 0], CLIPPED_QUANTILE))
    drawn_in = (above + 0.1 * above.mean()) ** TAMING_POWER
    return (drawn_in - drawn_in.mean()) / drawn_in.std()


def holes_apart(samples: Samples, reach: float) -> Array:
    """The positions, with each hole moved out of reach of every other."""
    if samples.holes is None:
        raise InputError("A downhole variogram needs samples that name their holes.")
    codes = samples.hole_codes
    local = samples.xyz - samples.xyz[np.unique(codes, return_index=True)[1]][codes]
    local[:, 0] += codes * 2 * (reach + np.ptp(local[:, 0]))
    return local


def usual_reach(samples: Samples) -> float:
    """Ten hole spacings, or twenty samples down a lone hole, and at most half the ground's size."""
    spacings = REACH_IN_SPACINGS if 1 < samples.hole_count < len(samples) else LAGS
    return min(spacings * samples.spacing, half_extent(samples))


def half_extent(samples: Samples) -> float:
    """Half the diagonal of the sampled ground, beyond which pairs are too few to trust."""
    return max(float(np.linalg.norm(np.ptp(samples.xyz, axis=0))) / 2, 2 * samples.spacing)
