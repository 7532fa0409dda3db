"""The step that measures one domain's variograms and fits a model to them."""

from dataclasses import dataclass
from functools import partial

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
from orebox.grades.coincident import without_duplicates
from orebox.grades.folds import has_holes, spatial_blocks
from orebox.grades.samples import Samples
from orebox.variogram import pairs
from orebox.variogram.box_ranges import box_axes, full_box_ranges
from orebox.variogram.drilling import extents, hole_direction, sample_step
from orebox.variogram.experimental import (
    LAGS,
    Line,
    View,
    curve_with_errors,
    gamma_of,
    holes_apart,
    usual_reach,
    viewed,
)
from orebox.variogram.fits.fitting import fit_variogram, fitted_samples
from orebox.variogram.fits.point_fitting import fit_to_points
from orebox.variogram.folding import unfolded
from orebox.variogram.model import StructureShape, Variogram
from orebox.variogram.pairs import Cone, Pairs
from orebox.variogram.study import PLANES, Plane, VariogramStudy, ellipsoid_shapes, study_figures

MOST_PAIRS = 20e6
MAP_CELLS = 10
LEAST_MAP_PAIRS = 5
DOWNHOLE_LAGS = 25
PAST_THE_BAND = 1.15
HOLE_GROUPS = 24


class Variography(Step[VariogramStudy]):
    """Measure how grades differ with distance and direction, and fit a variogram to them.

    The fit is the one that every method uses unless you edit it.
    """

    name = "variogram"
    title = "Variograms"
    group = "Estimate"
    per_estimate = True
    version = 2

    domain: str | None = setting(
        None,
        "Domain",
        "The domain to study. Automatic: the one with the most samples.",
        flag="variogram-domain",
        choices="variogram.domains",
    )
    view: View = setting(
        "as-fitted",
        "View",
        "What the points show. As fitted, they measure what the curve does: high grades are drawn "
        "in, and directions are judged in the ellipsoid. All are scaled to the grades' variance.",
        flag="variogram-view",
    )
    angles: Triple | None = setting(
        None,
        "Axes",
        "The three directions to measure and fit along, as in GSLIB. Automatic: the best found.",
        unit="degrees",
        flag="variogram-axes",
        parts=("Azimuth", "Dip", "Rake"),
    )
    shape: StructureShape | None = setting(
        None,
        "Shape",
        "Of the fitted structures. Automatic: exponential; Matern for very smooth grades; or "
        "spherical with over 50,000 samples.",
        flag="variogram-shape",
    )
    lag: float | None = setting(
        None, "Lag", "The step between points on the plots.", unit="length", gt=0
    )
    max_lag: float | None = setting(
        None, "Maximum lag", "How far the plots reach.", unit="length", gt=0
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
        "How far a pair may stray sideways from an axis. Automatic: two hole spacings, or no limit "
        "when the view is as fitted.",
        unit="length",
        advanced=True,
        gt=0,
    )

    def run(self, samples: Samples, feedback: Feedback) -> VariogramStudy:
        return self.study(samples, feedback)

    def study(
        self, samples: Samples, feedback: Feedback, given: Variogram | None = None
    ) -> VariogramStudy:
        """A `given` model takes the place of the fit."""
        domains = samples.by_domain()
        domain = self.domain or max(domains, key=lambda name: len(domains[name]))
        if domain not in domains:
            raise InputError(f"There is no domain '{domain}'. Choose from {', '.join(domains)}.")
        flat, unfolding = (
            (domains[domain], None) if given and not given.unfolded else unfolded(domains[domain])
        )
        message = "The grades follow folded beds, so the variograms are measured along those."
        with feedback.about(domain if len(domains) > 1 else ""):
            feedback.report(Finding("Local orientation", message, count=int(bool(unfolding))))
        own = fitted_samples(flat)
        stage = feedback.part(0, 0.4, "Fitting a variogram")
        fitted = given or fit_variogram(own, stage, angles=self.angles, shape=self.shape)
        angles = self.angles or (fitted.ellipsoid() or (None, (0.0, 0.0, 0.0)))[1]
        box_ranges = full_box_ranges(fitted, without_duplicates(flat, feedback.quiet()))
        survey = _Survey.of(own, self.view)
        reach = self.max_lag or usual_reach(own)
        cell = reach / 2 / MAP_CELLS
        along_axes = self._along_axes(own, fitted, angles, box_ranges, feedback.part(0.4, 0.65))
        all_directions = survey.curve(self._line(reach, None), feedback.part(0.65, 0.7))
        maps = list(feedback.part(0.7, 0.95).map(partial(survey.map, cell), PLANES))
        downhole = survey.downhole(feedback.part(0.95, 1)) if has_holes(own) else None
        down = hole_direction(own)
        curves = zip([*along_axes, downhole], [*axes(*angles), down], strict=True)
        to_points = fit_to_points(own, fitted, angles, list(curves))
        middle = own.xyz[[np.square(own.xyz - np.median(own.xyz, axis=0)).sum(axis=1).argmin()]]
        if not len(all_directions):
            message = "No two samples lie within the longest lag, so the plots have no points."
            feedback.report(Finding("No pairs of samples", message, "warning"))
        return VariogramStudy(
            domain=domain,
            domains=tuple(domains),
            view=self.view,
            fitted=fitted,
            fitted_to_points=to_points.replace(unfolded=fitted.unfolded),
            angles=angles,
            extents=extents(own, axes(*angles)),
            along_axes=tuple(along_axes),
            all_directions=all_directions,
            downhole=downhole,
            hole_direction=down,
            maps=np.array(maps),
            map_cell=cell,
            variance=float(own.values.var()),
            spacing=own.spacing,
            box_ranges=box_ranges,
            centre=(unfolding.folded(middle) if unfolding else middle)[0],
        )

    def _along_axes(
        self, samples: Samples, fitted: Variogram, angles: Triple, bands: Array, feedback: Feedback
    ) -> list[pd.DataFrame]:
        """Each reaches a little past the largest box, so that its band lies among the points.

        As fitted, pairs are chosen and measured where the ellipsoid is a sphere. A cone round a
        seam would otherwise fill with pairs that cross it.
        """
        as_fitted = self.view == "as-fitted"
        shrinks = box_axes(fitted)[1] if as_fitted else np.ones(3)
        local = (samples.xyz - samples.xyz[0]) @ axes(*angles).T / shrinks
        survey = _Survey.of(samples.replace(xyz=local), self.view)
        bandwidth = self.bandwidth or (np.inf if as_fitted else 2 * samples.spacing)

        def along(axis: int, inner: Feedback) -> pd.DataFrame:
            cone, shrink = (np.eye(3)[axis], self.tolerance, bandwidth), shrinks[axis]
            lag, reach, _ = self._line(self.max_lag or PAST_THE_BAND * bands[axis, 1], cone)
            table = survey.curve((lag / shrink, reach / shrink, cone), inner)
            return table.assign(lag=table["lag"] * shrink, distance=table["distance"] * shrink)

        return list(feedback.map(along, range(3)))

    def _line(self, reach: float, cone: Cone | None) -> Line:
        return self.lag or reach / LAGS, reach, cone

    def figures(self, result: VariogramStudy) -> list[Figure]:
        return study_figures(result)

    def shapes(self, result: VariogramStudy) -> list[Shape]:
        return ellipsoid_shapes("Variogram ellipsoid", result.fitted, result.centre)


@dataclass(frozen=True)
class _Survey:
    """One domain's pairs, measured in a view and multiplied by `scale` to suit the model."""

    samples: Samples
    paired: Pairs
    groups: Array
    view: View
    scale: float

    @classmethod
    def of(cls, samples: Samples, view: View) -> _Survey:
        holes = samples.hole_codes if has_holes(samples) else spatial_blocks(samples)
        paired = Pairs.of(samples.xyz, viewed(samples.values, view), MOST_PAIRS)
        return cls(
            samples,
            paired,
            holes % HOLE_GROUPS,
            view,
            1.0 if view == "grades" else float(samples.values.var()),
        )

    def curve(self, line: Line, feedback: Feedback) -> pd.DataFrame:
        table = curve_with_errors(self.paired, self.groups, line, self.view, feedback)
        return table.assign(gamma=table["gamma"] * self.scale, error=table["error"] * self.scale)

    def downhole(self, feedback: Feedback) -> pd.DataFrame:
        step = sample_step(self.samples)
        reach = DOWNHOLE_LAGS * step
        apart = self.samples.replace(xyz=holes_apart(self.samples, reach))
        return _Survey.of(apart, self.view).curve((step, reach, None), feedback)

    def map(self, cell: float, plane: Plane, feedback: Feedback) -> Array:
        sums = self.paired.by_cell(np.eye(3)[list(plane.axes)], cell, MAP_CELLS, cell, feedback)
        gamma = gamma_of(sums, self.view) * self.scale
        return np.where(sums[..., pairs.COUNT] < LEAST_MAP_PAIRS, np.nan, gamma)
