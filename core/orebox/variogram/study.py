"""What variography finds in one domain, and its tables and plots."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from orebox.base.figures import Axis, Chart, Figure, HeatMap, Marker, Series, Table
from orebox.base.record import Array, Record
from orebox.base.settings import Triple
from orebox.base.shapes import Ellipsoid, Shape
from orebox.base.text.numerals import numeral
from orebox.base.text.rounding import significant
from orebox.geometry.angles import axes, azimuth_and_dip
from orebox.grades.samples import WHOLE_DEPOSIT
from orebox.variogram.model import Variogram

AXIS_NAMES = ("Major", "Middle", "Minor")
COMPASS = ("East", "North", "Up")
# A share of the variance. Any nearer, the curve without its trend would hide the model's.
VISIBLE_RISE = 0.01
GAMMA_LABELS = {
    "as-fitted": "Variogram (high grades drawn in)",
    "grades": "Variogram",
    "correlogram": "Gamma (correlogram)",
    "normal-scores": "Gamma (normal scores)",
}


class Plane(NamedTuple):
    """`axes` picks from east, north and up: across the map, up the map, and out of it."""

    name: str
    axes: tuple[int, int, int]


PLANES = (
    Plane("plan", (0, 1, 2)),
    Plane("east-west section", (0, 2, 1)),
    Plane("north-south section", (1, 2, 0)),
)


class VariogramStudy(Record):
    """Curves have the columns lag, distance, gamma, pairs and error, in the model's units.

    The error is gamma's standard error, from resampling the holes. `along_axes` and the drilling's
    `extents` follow the rows of `axes(*angles)`, and `maps` follows `PLANES`. `box_ranges` is the
    least and greatest length, width and height for `fitted`, as (3, 2).
    """

    domain: str
    domains: tuple[str, ...]
    view: str
    fitted: Variogram
    fitted_to_points: Variogram
    angles: Triple
    extents: Array
    along_axes: tuple[pd.DataFrame, ...]
    all_directions: pd.DataFrame
    downhole: pd.DataFrame | None
    hole_direction: Array
    maps: Array
    map_cell: float
    variance: float
    spacing: float
    box_ranges: Array
    centre: Array


def study_figures(study: VariogramStudy) -> list[Figure]:
    figures: list[Figure] = [
        _chart(study, title, points, axis)
        for title, points, axis in zip(
            axis_titles(study), study.along_axes, axes(*study.angles), strict=True
        )
        if len(points)
    ]
    if study.downhole is not None:
        figures.append(_chart(study, "Down the holes", study.downhole, study.hole_direction))
    figures.append(_chart(study, "All directions", study.all_directions, None))
    figures += [
        _heat_map(study, plane, values)
        for plane, values in zip(PLANES, study.maps, strict=True)
        if min(np.isfinite(values).any(axis=side).sum() for side in (0, 1)) > 1
    ]
    return [*figures, _model_table(study)]


def axis_titles(study: VariogramStudy) -> list[str]:
    rows = zip(AXIS_NAMES, axes(*study.angles), strict=True)
    return [f"{name} axis ({_bearing(axis)})" for name, axis in rows]


def ellipsoid_shapes(name: str, variogram: Variogram, centre: Array) -> list[Shape]:
    if not (ellipsoid := variogram.ellipsoid()):
        return []
    semi_axes = axes(*ellipsoid[1]) * np.array(ellipsoid[0])[:, np.newaxis]
    return [Ellipsoid(name=name, centre=centre, semi_axes=semi_axes)]


def _chart(study: VariogramStudy, title: str, points: pd.DataFrame, axis: Array | None) -> Chart:
    distance, gamma, pairs = (points[name].to_numpy() for name in ("distance", "gamma", "pairs"))
    lags = np.linspace(1e-6, 1, 200) * (distance.max() if len(points) else study.spacing)
    series = [
        Series("points", distance, gamma, "Pairs of samples", pairs),
        Series("guide", lags[[0, -1]], np.full(2, study.variance), "Variance"),
    ]
    if axis is not None:
        offsets = np.outer(lags, axis)
        curve, level = study.fitted.gamma(offsets), study.fitted.replace(trend=None).gamma(offsets)
        series.append(Series("line", lags, curve, "Fitted model"))
        if (curve - level).max() > VISIBLE_RISE * study.variance:
            series.append(Series("line", lags, level, "Without its trend"))
    markers = [Marker("x", study.spacing, "Hole spacing")] if study.spacing <= lags[-1] else []
    note = f"{pairs.sum():,} pairs; larger points have more."
    y = Axis(GAMMA_LABELS[study.view], from_zero=True)
    return Chart(_titled(study, title), Axis("Distance"), y, series, markers, note)


def _heat_map(study: VariogramStudy, plane: Plane, values: Array) -> HeatMap:
    offsets = (np.arange(len(values)) - len(values) // 2) * study.map_cell
    x, y = (Axis(f"{COMPASS[axis]} offset") for axis in plane.axes[:2])
    note = "Grades are most continuous in the direction in which low values stretch farthest."
    title = _titled(study, f"Variogram map, {plane.name}")
    return HeatMap(title, x, y, offsets, offsets, values, "Variogram", note=note, equal_axes=True)


def _model_table(study: VariogramStudy) -> Table:
    model = study.fitted
    columns = ["Structure", "Sill", "Share (%)", *(f"{name} range" for name in AXIS_NAMES)]
    rows = [["Nugget", model.nugget, 100 * model.nugget / model.sill, *[np.nan] * 6]] + [
        [part.shape.title(), part.sill, 100 * part.sill / model.sill, *part.ranges, *part.angles]
        for part in model.structures
    ]
    note = "Fitted to the points, and to predict held-out holes."
    if model.trend:
        rows.append(["Trend", *[np.nan] * 5, *model.trend.angles])
        rises = zip(AXIS_NAMES, axes(*study.angles), study.extents, strict=True)
        trend = Variogram(structures=(model.trend,))
        note += " The trend is a broad, smooth change in grade. Across the drilling it adds "
        note += ", ".join(
            f"{trend.gamma(extent * axis):.3g} along the {name.lower()} axis"
            for name, axis, extent in rises
        )
        ranges = " × ".join(numeral(significant(length, 3)) for length in model.trend.ranges)
        note += (
            f". Other software can take it as one more {model.trend.shape.title()} structure, with "
            f"a sill of {model.trend.sill:.3g} and ranges of {ranges}."
        )
    frame = pd.DataFrame(rows, columns=[*columns, "Azimuth", "Dip", "Rake"])
    return Table(_titled(study, "Fitted variogram"), frame, note)


def _bearing(axis: Array) -> str:
    azimuth, dip = azimuth_and_dip(-axis if axis[2] > 0 else axis)
    return f"azimuth {round(float(azimuth)) % 360}°, dip {round(float(dip))}°"


def _titled(study: VariogramStudy, title: str) -> str:
    return title if study.domain == WHOLE_DEPOSIT else f"{title}: {study.domain}"
