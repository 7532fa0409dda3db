"""The step that sums tonnes, grade and metal above each cut-off."""

from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.settings import setting
from orebox.base.shapes import Shape, Triangles
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.blocks.checks import against_samples, report_gaps, volumes
from orebox.blocks.model import BlockModel
from orebox.blocks.proportions import Rock
from orebox.domains.domains import Domains
from orebox.grades.declustering import DeclusteringResult, declustering_weights
from orebox.grades.samples import Samples
from orebox.grid.grid import Grid
from orebox.ground.outlining import Outline
from orebox.ground.topography import read_surface
from orebox.io.names import find_name, listed, unit_named
from orebox.resource.density import Density
from orebox.resource.reporting.constraint import Constraint, read_bounds
from orebox.resource.reporting.recoverable import (
    Mining,
    recoverable,
)
from orebox.resource.reporting.tabulation import Tabulation
from orebox.resource.reporting.tonnage import DISTANCES, MEANS, VOLUMES, Tonnage
from orebox.resource.reporting.totals import (
    TOTAL,
    round_cutoffs,
)
from orebox.resource.reporting.units import GradeUnit, MassUnit, StatedUnits, Units
from orebox.resource.resource import Resource
lazy from orebox.drillholes.database import Database
lazy from orebox.simulation.result import SimulationResult

TABLE_STEPS = 12
CURVE_STEPS = 120
MOST_CUTOFFS = 200
CONSTRAINT = "#5a4632"
MOST_NEAR = 10_000


class GradeTonnage(Step[Tonnage]):
    """Tonnes, grade and metal at or above each cut-off, by domain and by class.

    Estimates of one grade are compared on one plot, and other grades are reported for the same
    blocks. Beside the estimate stands what mining should recover. It needs the length unit, the
    grade's unit and a density.
    """

    name = "tonnage"
    title = "Grade and tonnage"
    group = "Results"
    version = 2

    length_unit: Literal["m", "ft"] | None = setting(
        None,
        "Length unit",
        "The unit of the coordinates, if the import left it open.",
        blank="As imported",
    )
    grade_unit: GradeUnit | None = setting(
        None,
        "Grade unit",
        "The unit of the cut-off grade, if the import left it open. oz/t is troy ounces per "
        "short ton.",
        blank="As imported",
    )
    density: Density | None = setting(
        None,
        "Density",
        "In tonnes per cubic metre (the specific gravity), if the block model has none.",
        blank="The block model's",
    )
    cutoffs: tuple[float, ...] = setting(
        (),
        "Cut-offs",
        "The cut-offs for the table. With none, round ones span the grades.",
        blank="Round numbers",
        unit="grade",
        max_length=MOST_CUTOFFS,
    )
    cutoff_grade: str | None = setting(
        None,
        "Cut-off on",
        "The grade or calculated column that the cut-offs apply to. Automatic: the first grade.",
        suggest="resource.calculated_names resource.grade_names tables.grades",
    )
    stated_cutoff: float | None = setting(
        None,
        "Cut-off of the statement",
        "For the resource statement. Automatic: the lowest of the table.",
        unit="grade",
    )
    within: tuple[Source, ...] = setting(
        (),
        "Only within",
        "Closed wireframes, such as a pit or stopes, or tables with the x and y of a polygon, such "
        "as a lease. A block counts by its share within any of them.",
    )
    outside: tuple[Source, ...] = setting(
        (), "Only outside", "Wireframes or polygons to leave out, such as mined-out ground."
    )
    below: Source | None = setting(None, "Only below", "A surface, such as today's pit floor.")
    above: Source | None = setting(None, "Only above", "A surface, such as an open pit shell.")
    by_bench: bool = setting(False, "By bench", "Add a table with a row for each level of blocks.")
    group_by: tuple[str, ...] = setting(
        (),
        "Also group by",
        "Add a table for each of these codes of the blocks. A calculated column can make one.",
        choices="resource.codes",
    )
    other_grade_units: dict[str, str] = setting(
        {},
        "Units of other grades",
        "For each other grade whose unit the import left open: %, ppm, g/t, ppb or oz/t.",
        advanced=True,
        suggest="tables.grades",
        suggest_values=get_args(GradeUnit),
    )
    mass_unit: MassUnit = setting(
        "tonnes", "Report in", "Metric tonnes, or short tons of 2,000 lb."
    )
    recoverable: bool = setting(
        True,
        "Recoverable resources",
        "Simulate what mining will recover above each cut-off, with a range from P10 to P90.",
    )

    def run(
        self,
        resource: Resource,
        tables: Database,
        domains: Domains,
        outline: Outline,
        each_blocks: dict[str, BlockModel],
        each_samples: dict[str, Samples],
        feedback: Feedback,
        each_declustering: dict[str, DeclusteringResult] | None = None,
        simulation: SimulationResult | None = None,
    ) -> Tonnage:
        sums = self.tabulation(resource, tables, feedback)
        resource = self.constrained(resource, feedback.part(0, 0), domains, outline)
        sums, grid, units = replace(sums, resource=resource), sums.grid, sums.units
        tonnage = self.tabulated(sums, feedback.part(0, 0.2))
        cutoffs, _, levels = self._cutoffs(resource.table[sums.column].to_numpy())
        checks, mined = dict(tonnage.checks), None
        behind = {own: resource.estimates[own] for own in resource.estimates_behind(sums.column)}
        for column, name in list(behind.items())[:1]:
            distances = resource.table[resource.distance_column(column)]
            checks[VOLUMES] = volumes(each_blocks[name], domains, units.length)
            checks[DISTANCES] = sums.by_distance(distances, cutoffs[0], each_samples[name].spacing)
            stage, weighted = feedback.part(0.2, 0.3), each_declustering or {}
            means = {
                own: _means(each_blocks[name], each_samples[name], weighted.get(name), stage)
                for own, name in behind.items()
            }
            named = pd.concat(means, names=["Grade"]).reset_index(level=0).reset_index(drop=True)
            checks[MEANS] = means.get(sums.column, named)
        if self.recoverable and _can_be_simulated(sums, feedback):
            stage = feedback.part(0.3, 1, "Simulating")
            each = {each_samples[name].name: each_samples[name] for name in behind.values()}
            mining = Mining.of(simulation, each, grid, domains, stage.part(0, 0.7))
            model = resource, grid, sums.columns, sums.masses, domains.enclosed
            mined = recoverable(mining, *model, cutoffs, levels, units, stage.part(0.7, 1))
        checks = {title: own for title, own in checks.items() if own is not None}
        return replace(tonnage, checks=checks, recoverable=mined)

    def tabulation(self, resource: Resource, tables: StatedUnits, feedback: Feedback) -> Tabulation:
        if not isinstance(grid := resource.grid, Grid):
            raise InputError("Points have no volume. Estimate a grid of blocks to get tonnes.")
        grade = self._grade(resource)
        units = Units(*self._units(grade, resource, tables, feedback), self.mass_unit)
        return Tabulation(resource, grid, grade, self._density(resource), units)

    def tabulated(self, sums: Tabulation, feedback: Feedback) -> Tonnage:
        """All that the blocks alone can tell."""
        cutoffs, stated_at, levels = self._cutoffs(sums.resource.table[sums.column].to_numpy())
        every = sums.by_estimate(levels, feedback)
        table, curves, stated = _parts(every, sums.axes[0], cutoffs, stated_at)
        groups, terms = (
            self._groups(sums, cutoffs, feedback.part(1, 1)),
            self._terms(sums, stated_at),
        )
        return Tonnage(table, curves, sums.axes, self._note(sums), groups, None, stated, terms)

    def derived(self, result: Tonnage) -> dict[str, Any]:
        cutoff, _, grade = result.axes
        unit = cutoff.removeprefix("Cut-off (").removesuffix(")")
        stated = () if result.stated is None else result.stated[cutoff]
        return {
            "cutoff_grade": grade.removesuffix(f" ({unit})"),
            "grade_unit": unit,
            "stated_cutoff": next(iter(stated), None),
        }

    def _cutoffs(self, grades: Array) -> tuple[Array, float, Array]:
        """Those of the table, of the statement, and of the curves."""
        cutoffs = np.unique(self.cutoffs) if self.cutoffs else round_cutoffs(grades, TABLE_STEPS)
        stated_at = cutoffs[0] if self.stated_cutoff is None else self.stated_cutoff
        cutoffs = np.union1d(cutoffs, stated_at)
        return cutoffs, stated_at, np.union1d(cutoffs, round_cutoffs(grades, CURVE_STEPS))

    def _groups(self, sums: Tabulation, cutoffs: Array, feedback: Feedback) -> dict[str, Any]:
        tables = {"By bench": sums.by_bench(cutoffs, feedback)} if self.by_bench else {}
        for code in self.group_by:
            table = sums.by_code(code, cutoffs, feedback)
            tables[f"By {table.columns[0]}"] = table
        return tables

    def constrained(
        self,
        resource: Resource,
        feedback: Feedback,
        domains: Domains | None = None,
        outline: Outline | None = None,
    ) -> Resource:
        """With no `domains` and `outline`, the rock of a part-filled block is spread through it."""
        if not self._constraint():
            return resource
        rock, numbers = None, np.zeros(len(resource), int)
        if domains is not None and outline is not None:
            cut = "proportion" in resource.roles and resource.boxes is None
            ground = outline.ground(past_ends=domains.bounded)
            rock = Rock(ground, outline.surface, domains, partial=cut)
            if domains.enclosed and (labels := resource.column("domain")) is not None:
                numbers = domains.numbered(labels.to_numpy())
        shares = self._read_constraint(resource, feedback).shares(resource, rock, numbers, feedback)
        if not shares.any():
            raise InputError(
                f"No estimated block lies {self._constraint()}. Check that those files use the "
                "same coordinates and length unit as the holes."
            )
        return resource.scaled(shares)

    def _read_constraint(self, resource: Resource, feedback: Feedback) -> Constraint:
        near = resource.centres(slice(None, None, 1 + len(resource) // MOST_NEAR))
        below, above = (
            read_surface(own, None, near, feedback) if own else None
            for own in (self.below, self.above)
        )
        within, outside = (read_bounds(own, feedback) for own in (self.within, self.outside))
        return Constraint(within, outside, below, above)

    def _constraint(self) -> str:
        return " and ".join(self._sides())

    def _sides(self) -> list[str]:
        files = {"within": self.within, "outside": self.outside}
        files |= {side: (own,) for side in ("below", "above") if (own := getattr(self, side))}
        return [
            f"{side} {listed([file.name for file in own])}" for side, own in files.items() if own
        ]

    def _terms(self, sums: Tabulation, cutoff: float) -> str:
        unit, formula = sums.units.grades[sums.grade], sums.resource.formulas.get(sums.column)
        defined = f", where {sums.grade} = {formula}" if formula else ""
        return (
            f"At a cut-off of {cutoff:g} {unit} {sums.grade}{defined}. {self._basis(sums.resource)}"
        )

    def _basis(self, resource: Resource) -> str:
        density = f"{self.density:g} t/m³" if self._density(resource) else "the block model's"
        if not self._density(resource) and (own := resource.column("density")) is not None:
            density += (
                f", {own.min():.3g}" + f" to {own.max():.3g}" * bool(np.ptp(own) > 0.005) + " t/m³"
            )
        where = (
            f"Only ground {own} counts."
            if (own := self._constraint())
            else "No pit or other constraint is applied."
        )
        return f"The density is {density}. {where}"

    def _density(self, resource: Resource) -> float | None:
        """The one stated here, unless the user gave the block model its own."""
        own = "density" in resource.roles and not resource.automatic_density
        return None if own else self.density

    def _grade(self, resource: Resource) -> str:
        grades = resource.grade_names
        if grade := find_name(self.cutoff_grade or grades[0], grades):
            return grade
        raise InputError(
            f"There is no estimate of '{self.cutoff_grade}', only of {listed(grades)}."
        )

    def _units(
        self, grade: str, resource: Resource, tables: StatedUnits, feedback: Feedback
    ) -> tuple[str, dict[str, str]]:
        """The length unit and the grades' units, once all that tonnes and metal need is stated."""
        length, units = self.length_unit or tables.length_unit, dict(tables.grade_units)
        for given, text in self.other_grade_units.items():
            name = find_name(given, tables.grades) or find_name(given, tables.synonyms)
            unit = unit_named(text)
            if name is None or unit not in get_args(GradeUnit):
                raise InputError(
                    f"Cannot give '{given}' the unit '{text}'. The grades are "
                    f"{listed(tables.grades)}, and the units {listed(get_args(GradeUnit))}."
                )
            units[name] = str(unit)
        units |= {name: unit for name, unit in resource.calculated.items() if unit}
        units |= {grade: self.grade_unit} if self.grade_unit else {}
        stated = {
            "the length unit (m or ft)": length,
            f"the unit of {grade} ({listed(get_args(GradeUnit))})": units.get(grade),
            "the density": self.density or "density" in resource.roles,
        }
        if missing := [what for what, value in stated.items() if not value]:
            raise InputError(
                f"Tonnes and metal wait until you state {' and '.join(missing)}. Do so under "
                f"'{self.title}': the estimates stay as they are."
            )
        clashes = {
            "length unit": tables.length_unit not in (None, length),
            "grade unit": any(units[name] != unit for name, unit in tables.grade_units.items()),
        }
        for what in (what for what, clash in clashes.items() if clash):
            message = f"The {what} stated here is used, but the import has another."
            feedback.report(Finding("Units disagree", message, "warning"))
        if self.density and "density" in resource.roles:
            message = "The block model's own densities are used, not the one stated here."
            if resource.automatic_density:
                message = (
                    "The density stated here is used. The exported model has the measured ones."
                )
            feedback.report(Finding("Two densities", message, "warning"))
        return str(length), units

    def _note(self, sums: Tabulation) -> str:
        roles = sums.resource.roles
        return (
            f"Blocks at or above each cut-off. Lengths are in {sums.units.length}. "
            + self._basis(sums.resource)
            + " A total over the classes is not a resource: see the statement." * ("class" in roles)
            + " Cut blocks count by their proportions." * ("proportion" in roles)
            + " Another grade and its metal are for the part in which it is known."
            * (len(sums.columns) > 1)
        )

    def figures(self, result: Tonnage) -> list[Figure]:
        return result.figures()

    def shapes(self, resource: Resource) -> list[Shape]:
        if not self._constraint():
            return []
        meshes = self._read_constraint(resource, Feedback()).meshes(resource.centres()[:, 2])
        look: dict[str, Any] = {"colour": CONSTRAINT, "opacity": 0.15}
        return [
            Triangles(
                name=f"Reported {words}", vertices=own.vertices, triangles=own.triangles, **look
            )
            for words, own in zip(self._sides(), meshes, strict=True)
        ]


def _parts(
    every: pd.DataFrame, cutoff: str, cutoffs: Array, stated_at: float
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The rows of the table, of the curves and of the statement."""
    totalled = every[["Domain", "Class"]] == TOTAL
    first = every["Estimate"] == every["Estimate"].iloc[0]
    stated = every[first & totalled["Domain"] & (every[cutoff] == stated_at)]
    every = every.drop(columns=totalled.columns[totalled.all()])
    table, curves = every[every[cutoff].isin(cutoffs)], every[totalled.all(axis=1)]
    return table.reset_index(drop=True), curves.reset_index(drop=True), stated


def _means(
    blocks: BlockModel, samples: Samples, chosen: DeclusteringResult | None, feedback: Feedback
) -> pd.DataFrame:
    weights = chosen.weights if chosen else declustering_weights(samples, feedback)
    means = against_samples(blocks, samples, weights)
    report_gaps(means.set_index("Domain")["Gap (%)"], blocks, feedback)
    return means.round({"Gap (%)": 1})


def _can_be_simulated(sums: Tabulation, feedback: Feedback) -> bool:
    behind = set(sums.resource.estimates_behind(sums.column))
    if not (possible := bool(behind) and behind <= set(sums.columns.values())):
        message = (
            f"Only a grade's first estimate is simulated, and {sums.grade} is not calculated from "
            "those, so it has no recoverable tables."
        )
        feedback.report(Finding("No recoverable resources", message))
    return possible
