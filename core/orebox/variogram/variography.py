"""The step that measures one domain's variograms and fits a model to them."""

from typing import ClassVar

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.settings import Triple, setting
from orebox.base.shapes import Shape
from orebox.base.step import Step
from orebox.geometry.angles import axes
from orebox.grades.folds import has_holes
from orebox.grades.samples import Samples
from orebox.variogram import pairs
from orebox.variogram.box_ranges import starting_box_ranges
from orebox.variogram.experimental import (
    LAGS,
    View,
    curve,
    gamma_of,
    half_extent,
    holes_apart,
    usual_reach,
    viewed,
)
from orebox.variogram.fitting import fit_variogram
from orebox.variogram.pairs import Pairs
from orebox.variogram.study import PLANES, VariogramStudy, ellipsoid_shapes, study_figures

MOST_PAIRS = 20e6
MAP_CELLS = 10
LEAST_MAP_PAIRS = 5
DOWNHOLE_LAGS = 25


class Variography(Step[VariogramStudy]):
    """Measure how grades differ with distance and direction, and fit a variogram to them.

    The fit is the one that every method uses unless you edit it.
    """

    name: ClassVar[str] = "variogram"
    title: ClassVar[str] = "Variograms"
    group: ClassVar[str] = "Estimate"
    per_estimate: ClassVar[bool] = True

    domain: str | None = setting(
        None,
        "Domain",
        "The domain to study. Automatic: the one with the most samples.",
        flag="variogram-domain",
        choices="variogram.domains",
    )
    view: View = setting(
        "correlogram",
        "View",
        "What the points show. The correlogram and normal scores are steadier than plain grades "
        "when a few grades are very high. Both are scaled to the variance of the grades.",
        flag="variogram-view",
    )
    angles: Triple | None = setting(
        None,
        "Axes",
        "The three directions to measure along, as in GSLIB. Automatic: those of the fit.",
        unit="degrees",
        flag="variogram-axes",
        parts=("Azimuth", "Dip", "Rake"),
    )
    lag: float | None = setting(
        None, "Lag", "The step between points on the plots.", unit="length", gt=0
    )
    max_lag: float | None = setting(
        None, "Longest lag", "How far the plots reach.", unit="length", gt=0
    )
    tolerance: float = setting(
        22.5,
        "Angle tolerance",
        "How far a pair of samples may turn from an axis and still count for it.",
        unit="degrees",
        flag="angle-tolerance",
        advanced=True,
        gt=0,
        le=90,
    )
    bandwidth: float | None = setting(
        None,
        "Bandwidth",
        "How far a pair may stray sideways from an axis. Automatic: two hole spacings.",
        unit="length",
        advanced=True,
        gt=0,
    )

    def run(self, samples: Samples, feedback: Feedback) -> VariogramStudy:
        domains = samples.by_domain()
        domain = self.domain or max(domains, key=lambda name: len(domains[name]))
        if domain not in domains:
            raise InputError(f"There is no domain '{domain}'. Choose from {', '.join(domains)}.")
        own = domains[domain]
        fitted = fit_variogram(own, feedback.part(0, 0.4, "Fitting a variogram"))
        ellipsoid = fitted.ellipsoid()
        angles = self.angles or (ellipsoid[1] if ellipsoid else (0.0, 0.0, 0.0))
        rows, measuring = axes(*angles), feedback.part(0.4, 1, "Measuring pairs")
        values = viewed(own.values, self.view)
        paired = Pairs.of(own.xyz, values, MOST_PAIRS)
        reach = self.max_lag or usual_reach(own)
        box_ranges = starting_box_ranges(fitted, own.spacing)
        reaches = [self.max_lag or min(1.25 * side, half_extent(own)) for side in box_ranges[:, 0]]
        if self.angles is not None:
            reaches = [max(reaches)] * 3
        cones = [(axis, self.tolerance, self.bandwidth or 2 * own.spacing) for axis in rows]
        scale = 1.0 if self.view == "grades" else float(own.values.var())

        def measured(job: tuple, inner: Feedback) -> pd.DataFrame:
            table = curve(*job, self.view, inner)
            return table.assign(gamma=table["gamma"] * scale)

        jobs = [
            (paired, self.lag or far / LAGS, far, cone)
            for far, cone in zip([*reaches, reach], [*cones, None], strict=True)
        ]
        if has_holes(own):
            step = _sample_step(own)
            apart = Pairs.of(holes_apart(own, DOWNHOLE_LAGS * step), values, MOST_PAIRS)
            jobs.append((apart, step, DOWNHOLE_LAGS * step, None))
        curves = list(measuring.part(0, 0.6).map(measured, jobs))
        cell = reach / 2 / MAP_CELLS
        maps = measuring.part(0.6, 1).map(
            lambda plane, inner: self._map(paired, np.eye(3)[list(plane.axes)], cell, inner), PLANES
        )
        if not len(curves[3]):
            message = "No two samples lie within the longest lag, so the plots have no points."
            feedback.report(Finding("No pairs of samples", message, "warning"))
        return VariogramStudy(
            domain=domain,
            domains=tuple(domains),
            view=self.view,
            fitted=fitted,
            angles=angles,
            along_axes=tuple(curves[:3]),
            all_directions=curves[3],
            downhole=curves[4] if has_holes(own) else None,
            hole_direction=_hole_direction(own),
            maps=np.array(list(maps)) * scale,
            map_cell=cell,
            variance=float(own.values.var()),
            spacing=own.spacing,
            box_ranges=box_ranges,
            centre=own.xyz[np.square(own.xyz - np.median(own.xyz, axis=0)).sum(axis=1).argmin()],
        )

    def _map(self, paired: Pairs, rows: Array, cell: float, feedback: Feedback) -> Array:
        sums = paired.by_cell(rows, cell, MAP_CELLS, cell, feedback)
        return np.where(sums[..., pairs.COUNT] < LEAST_MAP_PAIRS, np.nan, gamma_of(sums, self.view))

    def figures(self, result: VariogramStudy) -> list[Figure]:
        return study_figures(result)

    def shapes(self, result: VariogramStudy) -> list[Shape]:
        return ellipsoid_shapes("Variogram ellipsoid", result.fitted, result.centre)


def _steps_down_holes(samples: Samples) -> Array:
    order = np.argsort(samples.hole_codes, kind="stable")
    steps = np.diff(samples.xyz[order], axis=0)[np.diff(samples.hole_codes[order]) == 0]
    return steps[steps.any(axis=1)]


def _sample_step(samples: Samples) -> float:
    lengths = np.linalg.norm(_steps_down_holes(samples), axis=1)
    return float(np.median(lengths)) if len(lengths) else samples.spacing


def _hole_direction(samples: Samples) -> Array:
    """The line along which the holes mostly run."""
    steps = _steps_down_holes(samples)
    units = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    return np.linalg.eigh(units.T @ units)[1][:, -1].copy()
