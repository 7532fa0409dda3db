"""The step that measures one domain's variograms and fits a model to them."""

from functools import partial

import numpy as np

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure
from orebox.base.findings import Finding
from orebox.base.settings import Triple, setting
from orebox.base.shapes import Shape
from orebox.base.step import Step
from orebox.geometry.angles import axes
from orebox.grades.coincident import without_duplicates
from orebox.grades.samples import Samples
from orebox.variogram.box_ranges import full_box_ranges
from orebox.variogram.drilling import extents, hole_direction
from orebox.variogram.experimental import (
    View,
    usual_reach,
)
from orebox.variogram.fits.fitting import fit_variogram, fitted_samples
from orebox.variogram.fits.point_fitting import Points, fit_to_points
from orebox.variogram.folding import unfolded
from orebox.variogram.model import StructureShape, Variogram
from orebox.variogram.study import PLANES, VariogramStudy, ellipsoid_shapes, study_figures
from orebox.variogram.survey import MAP_CELLS, TOLERANCE, Survey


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
        TOLERANCE,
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
        survey = Survey(own, self.view, self.lag, self.max_lag, self.tolerance, self.bandwidth)
        reach = self.max_lag or usual_reach(own)
        cell = reach / 2 / MAP_CELLS
        along_axes = survey.along_axes(fitted, angles, box_ranges, feedback.part(0.4, 0.65))
        all_directions = survey.all_directions(reach, feedback.part(0.65, 0.7))
        orders = [plane.axes for plane in PLANES]
        maps = list(feedback.part(0.7, 0.95).map(partial(survey.map, cell), orders))
        downhole = survey.downhole(feedback.part(0.95, 1))
        points = Points.of(own, angles, along_axes, downhole)
        middle = own.xyz[[np.square(own.xyz - np.median(own.xyz, axis=0)).sum(axis=1).argmin()]]
        if not len(all_directions):
            message = "No two samples lie within the longest lag, so the plots have no points."
            feedback.report(Finding("No pairs of samples", message, "warning"))
        return VariogramStudy(
            domain=domain,
            domains=tuple(domains),
            view=self.view,
            fitted=fitted,
            fitted_to_points=fit_to_points(own, fitted, points),
            angles=angles,
            extents=extents(own, axes(*angles)),
            along_axes=tuple(along_axes),
            all_directions=all_directions,
            downhole=downhole,
            hole_direction=hole_direction(own),
            maps=np.array(maps),
            map_cell=cell,
            variance=float(own.values.var()),
            spacing=own.spacing,
            box_ranges=box_ranges,
            centre=(unfolding.folded(middle) if unfolding else middle)[0],
        )

    def figures(self, result: VariogramStudy) -> list[Figure]:
        return study_figures(result)

    def shapes(self, result: VariogramStudy) -> list[Shape]:
        return ellipsoid_shapes("Variogram ellipsoid", result.fitted, result.centre)
