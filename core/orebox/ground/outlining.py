"""The step that outlines the ground that the drilling supports."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table
from orebox.base.findings import Finding
from orebox.base.mentions import mention
from orebox.base.record import Array, Record, check_shape
from orebox.base.settings import setting
from orebox.base.shapes import Shape, Triangles
from orebox.base.step import Step
from orebox.drillholes.database import Database
from orebox.drillholes.desurvey import Drillholes
from orebox.geometry.kdtree import build_tree, nearest
from orebox.geometry.spacing import TWIN_RATIO, local_spacings, usual_spacing
from orebox.geometry.surfaces import Surface
from orebox.ground.ground import Ground
from orebox.ground.outlying import prospects
from orebox.ground.paths import HOLE_POINTS, Paths, hole_paths
from orebox.ground.prisms import Widening, prisms_of
from orebox.ground.shell import plan_and_volume, shell
from orebox.ground.topography import TopographyResult
from orebox.ground.underground import LEAST_COVER, least_cover

LEFT_OUT = -1
DRILLED_GROUND = "#6f9fc8"
# Shallow drilling from the surface follows the hills.
DRAPED_SHARE, DRAPED_DEPTH_IN_SPACINGS = 0.9, 1.5


class Outline(Record):
    """For each of the holes: its prospect or `LEFT_OUT`, and its local spacing."""

    paths: Paths
    prospects: Array
    spacings: Array
    surface: Surface | None
    margin: float
    level: float | None

    def __post_init__(self) -> None:
        check_shape(self.prospects, len(self.paths))
        check_shape(self.spacings, len(self.paths))

    def __repr__(self) -> str:
        return f"<the ground round {len(self.used):,} holes>"

    @cached_property
    def used(self) -> Array:
        return np.flatnonzero(self.prospects != LEFT_OUT)

    @cached_property
    def spacing(self) -> float:
        return usual_spacing(self.spacings[self.used], self.used)

    def ground(
        self, feedback: Feedback | None = None, reach: float = 0.0, past_ends: bool = False
    ) -> Ground:
        """A `reach` replaces the margin. With `past_ends`, it goes as far past the holes' ends."""
        made = vars(self).setdefault("_grounds", {})
        if (reach, past_ends) not in made:
            made[reach, past_ends] = self._built(feedback or Feedback(), reach, past_ends)
        return made[reach, past_ends]

    def _built(self, feedback: Feedback, reach: float, past_ends: bool) -> Ground:
        paths, drape = self.paths, None
        spacings = self.spacings.clip(self.spacing, TWIN_RATIO * self.spacing)
        toes = past_ends * (reach or self.margin * spacings) + np.zeros(len(paths))
        collars = toes
        if self.surface:
            heights = paths.xyz[:, 2] - self.surface.elevations(paths.xyz)
            at_surface = paths.collared & (
                -heights[paths.offsets[:-1]] <= 2 * least_cover(paths.lengths)
            )
            # Up to the surface, wherever that rises between the collars.
            collars = np.where(at_surface, np.maximum(spacings + reach, LEAST_COVER), toes)
            shallow = np.median(paths.lengths[self.used]) < DRAPED_DEPTH_IN_SPACINGS * self.spacing
            if shallow and at_surface[self.used].mean() >= DRAPED_SHARE:
                paths = replace(paths, xyz=np.column_stack([paths.xyz[:, :2], heights]))
                drape = self.surface
        groups = list(pd.Series(self.used).groupby(self.prospects[self.used]).indices.values())
        widening = Widening(self.margin, reach, collars, toes)
        members = [self.used[group] for group in groups]
        return Ground(prisms_of(paths, members, spacings, widening, feedback), drape, self.level)


class Outlining(Step[Outline]):
    """The ground that the drilling supports: between neighbouring holes, and a little beyond.

    Blocks are estimated only here. The spacing is measured round each hole, so infill and twins
    change little, and a lone hole supports little.
    """

    name = "outline"
    title = "Drilled ground"
    group = "Estimate"
    slow_surface = title

    margin: float = setting(
        0.5,
        "Margin (hole spacings)",
        "How far the ground goes past the outer holes, in local hole spacings.",
        ge=0.05,
        le=10,
    )
    keep_outlying: bool = setting(
        False,
        "Use outlying collars",
        "Let a hole support ground even if its collar is out of line with its neighbours, in "
        "height or in place.",
        advanced=True,
    )

    def run(
        self,
        tables: Database,
        drillholes: Drillholes,
        topography: TopographyResult,
        feedback: Feedback,
    ) -> Outline:
        paths = hole_paths(tables, drillholes)
        drilled = np.flatnonzero(paths.lengths > 0)
        if not len(drilled):
            raise InputError("No hole has a depth or an interval, so no ground was drilled.")
        traces, spacings = paths.spread(HOLE_POINTS), np.ones(len(paths))
        spacings[drilled] = _spacings(traces[drilled], paths.lengths[drilled])
        feedback.progress(0.4)
        groups, alone = np.full(len(paths), LEFT_OUT), np.zeros(len(paths), bool)
        groups[drilled], alone[drilled] = prospects(traces[drilled], spacings[drilled])
        groups[_unassayed_twins(tables, traces, spacings)] = LEFT_OUT
        outlying = {"height": np.isin(paths.names, topography.outlying), "place": alone}
        for what, holes in outlying.items():
            feedback.report(self._finding(what, paths.names[holes]))
            groups[holes & (not self.keep_outlying)] = LEFT_OUT
        level, points = None, tables.points
        if points is not None and not paths.collared.any() and np.ptp(points["z"]) < 1e-6:
            level = float(points["z"].iloc[0])
        return Outline(paths, groups, spacings, topography.surface, self.margin, level)

    def _finding(self, what: str, holes: Array) -> Finding:
        fault = {"height": "far above or below its neighbours", "place": "far from all the others"}
        outcome = (
            "It supports ground all the same."
            if self.keep_outlying
            else f"It supports no ground. Correct it, or see {mention('outline.keep_outlying')}."
        )
        message = f"The collar is {fault[what]}, and may be mistyped. {outcome}"
        return Finding(f"Collar out of {what}", message, "warning", len(holes), holes=holes)

    def figures(self, result: Outline) -> list[Figure]:
        plan, area, volume = plan_and_volume(result.ground(), result.surface)
        rows = {
            "Holes": f"{len(result.used):,} of {len(result.paths):,}",
            "Usual hole spacing": f"{result.spacing:,.3g}",
            "Area in plan": f"{area:,.0f}",
        } | ({"Volume": f"{volume:,.0f}"} if result.level is None else {})
        return [plan, Table("Drilled ground", pd.DataFrame(rows.items(), columns=["", "Value"]))]

    def shapes(self, result: Outline) -> list[Shape]:
        mesh = shell(result.ground(), result.surface, result.spacing)
        shown: dict[str, Any] = {"colour": DRILLED_GROUND, "opacity": 0.25, "visible": False}
        return [
            Triangles(name=self.title, vertices=mesh.vertices, triangles=mesh.triangles, **shown)
        ]


def _spacings(traces: Array, lengths: Array) -> Array:
    """Each hole's usual distance from the next. That of a single hole is a tenth of its length."""
    xyz, holes = traces.reshape(-1, 3), np.repeat(np.arange(len(traces)), traces.shape[1])
    if len(traces) > 1 and np.ptp(traces, axis=0).any():
        probes = np.flatnonzero(np.arange(len(xyz)) % traces.shape[1] % 3 == 1)
        gaps = local_spacings(build_tree(xyz), xyz, holes, probes).reshape(len(traces), -1)
        gaps = np.median(gaps, axis=1)
        return np.where(gaps > 0, gaps, usual_spacing(gaps, np.arange(len(gaps))))
    return np.maximum(lengths / 10, 1)


def _unassayed_twins(tables: Database, traces: Array, spacings: Array) -> Array:
    """Holes with no assay at all that run beside an assayed one, which speaks for their ground."""
    assayed = np.arange(len(traces)) >= len(tables.collars)
    for table in tables.intervals:
        assayed[table.holes[table.assayed]] = True
    if assayed.all() or not assayed.any():
        return assayed & False
    starts, ends = traces[assayed, :-1, np.newaxis], traces[assayed, 1:, np.newaxis]
    along = starts + np.linspace(0, 1, HOLE_POINTS)[:, np.newaxis] * (ends - starts)
    gaps = nearest(build_tree(along.reshape(-1, 3)), traces[~assayed].reshape(-1, 3))[0]
    twins = ~assayed
    twins[twins] = np.median(gaps.reshape(-1, HOLE_POINTS), axis=1) < spacings[twins] / TWIN_RATIO
    return twins
