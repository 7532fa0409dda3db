"""The step that holds a model against the blast holes drilled after it."""

from contextlib import suppress
from typing import Any, Literal

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.findings import Finding
from orebox.base.formula import Calculation
from orebox.base.mentions import mention
from orebox.base.question import Question
from orebox.base.record import Array, Record
from orebox.base.settings import REQUIRED, Lengths, setting
from orebox.base.shapes import Points, Shape
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.blocks.model import Blocks
from orebox.comparison import tables as shown
from orebox.comparison.factors import NAMES, by_bench, factors, misclassification, outcomes
from orebox.comparison.grade_control import BlastHoles, grade_control, samples_of, unit_grid
from orebox.comparison.layers import layer
from orebox.comparison.overlay import apart, filled, overlay
from orebox.comparison.reported import GROUP, ReportedModel, conversion, matching_grade
from orebox.comparison.versions import CURRENT_MODEL, NOW, KeptVersions, current_model
from orebox.domains.domains import Domains
from orebox.drillholes.calculated import with_column
from orebox.drillholes.database import Database
from orebox.drillholes.tables import Tables
from orebox.grid.grid import times
from orebox.ground.outlining import Outline
from orebox.io.names import find_name
from orebox.project.plan import Plan
from orebox.resource.reporting.tonnage import Tonnage
from orebox.resource.reporting.units import GradeUnit
from orebox.resource.resource import Resource

PART_FILLED, MANY = 0.9, 0.2
NEAR_A_FLOOR, MOST = 0.1, 0.6
UNLIKELY_RATIO = 10


class ReconciliationResult(Record):
    """`units` has both grades, the mass and the outcome of each mining unit."""

    cutoff: float
    unit_size: tuple[float, ...]
    reach: float
    blast_grade: str
    factors: pd.DataFrame
    by_cutoff: pd.DataFrame
    by_bench: pd.DataFrame
    misclassification: pd.DataFrame
    units: Blocks
    xyz: Array
    grades: Array
    axis: str
    note: str


class Reconciliation(Step[ReconciliationResult]):
    """Hold a model against later blast holes: tonnes, grade and metal, and ore taken for waste.

    Both are averaged over the mining units that the blast holes reach. F1 is grade control over
    the model. With the mill's figures, F2 is the mill over grade control, and F3 over the model.
    """

    name = "reconciliation"
    title = "Reconcile"
    group = GROUP

    blast_holes: tuple[Source, ...] = setting(
        REQUIRED,
        "Blast holes",
        "A table of x, y, z and grades, or tables of collars and assays.",
        min_length=1,
    )
    against: Literal["ours", "imported"] = setting(
        "ours", "Model", "Whose model to reconcile.", flag="reconcile"
    )
    kept_version: str | None = setting(
        None,
        "Version of ours",
        "The model as it was before mining.",
        choices="versions.names",
        blank="The model now",
    )
    cutoff: float | None = setting(
        None,
        "Ore cut-off",
        "What parts ore from waste. Automatic: that of the model's statement or, if that is zero, "
        "the one in its table nearest the median grade.",
        unit="grade",
        flag="waste-below",
    )
    unit_size: Lengths | None = setting(
        None,
        "Mining unit",
        "The smallest volume that goes to one place, a bench high. Automatic: the model's block.",
        unit="length",
        parts=("X", "Y", "Z"),
        flag="mining-unit",
    )
    floor: float | None = setting(
        None,
        "A bench floor",
        "The elevation of any one. Automatic: the base of the model's grid.",
        unit="length",
        flag="bench-floor",
    )
    drop: float = setting(
        0,
        "Sample below z by",
        "Half the bench height, if z is at the collars and not at the middle of the samples.",
        unit="length",
        flag="sample-drop",
    )
    blast_grade: str | None = setting(
        None,
        "Blast-hole grade",
        "Its column. Automatic: the one of the model's metal.",
        advanced=True,
    )
    blast_unit: GradeUnit | None = setting(
        None,
        "Blast-hole grade unit",
        "Automatic: as the column's name states, or else the model's.",
        advanced=True,
    )
    reach: float | None = setting(
        None,
        "Reach of a hole",
        "A unit counts as mined if a hole on its bench is this near its centre. Automatic: three "
        "quarters of the holes' spacing.",
        unit="length",
        gt=0,
        advanced=True,
        flag="blast-reach",
    )
    milled: tuple[float, float] | None = setting(
        None,
        "Received at the mill",
        "The dry tonnes and head grade of the ore from this ground, in the model's units.",
        parts=("Tonnes", "Grade"),
        blank="Not known",
        advanced=True,
    )

    @classmethod
    def doc_example(cls) -> list[str]:
        return [
            'project = ob.open_project("ours.orebox")',
            'project.set(ob.Reconciliation(blast_holes=["blast_holes.csv"], cutoff=0.3))',
            'result = project.run("reconciliation")',
        ]

    def needs(self, name: str) -> bool:
        used: tuple[str, ...] = ("versions",) if self.kept_version else CURRENT_MODEL
        used = ("imported_tonnage",) if self.against == "imported" else used
        return name in used or name not in (*CURRENT_MODEL, "versions", "imported_tonnage")

    def run(
        self,
        imported_tonnage: ReportedModel,
        versions: KeptVersions,
        tonnage: Tonnage,
        resource: Resource,
        tables: Database,
        domains: Domains,
        outline: Outline,
        plan: Plan,
        feedback: Feedback,
    ) -> ReconciliationResult:
        if self.against == "imported":
            model = imported_tonnage
        elif self.kept_version:
            model = versions.named(self.kept_version).model
        else:
            model = current_model(plan, tonnage, resource, tables, domains, outline, feedback)
        # The statement may leave out mined ground, which is just what is wanted here.
        return self.reconciled(model.unconstrained(), feedback)

    def reconciled(self, model: ReportedModel, feedback: Feedback) -> ReconciliationResult:
        name, holes = self._holes(model, feedback.part(0, 0.4))
        size = np.array(self.unit_size or model.grid.size, float)
        grid = unit_grid(model.grid, size, self.floor, holes.xyz)
        mined, reach = grade_control(holes, grid, self.reach, feedback)
        if not len(mined):
            raise InputError(
                f"No blast hole is within {reach:.3g} of a mining unit's centre. Give a smaller "
                f"{mention('reconciliation.unit_size')} or more {mention('reconciliation.reach')}."
            )
        rows, units, volumes = overlay(model.resource, mined, feedback.part(0.4, 1))
        volumes = volumes * filled(model)[rows]
        masses = volumes * model.densities(model.mass_unit)[rows]
        volume, mass, metal = (
            np.bincount(units, own, len(mined))
            for own in (volumes, masses, masses * np.nan_to_num(model.grades())[rows])
        )
        if not (held := mass > 0).any():
            raise apart(("The model", "the blast holes"), (model.whole.centres(), holes.xyz))
        actual = mined.table["grade"].to_numpy()
        self._check_cover(actual, volume / size.prod(), grid.measured(holes.xyz), model, feedback)
        mined, mass, actual = mined.rows(np.flatnonzero(held)), mass[held], actual[held]
        predicted = metal[held] / mass
        if not 1 / UNLIKELY_RATIO < (mass @ actual) / max(metal.sum(), 1e-12) < UNLIKELY_RATIO:
            message = f"The grades differ tenfold. Check {mention('reconciliation.blast_unit')}."
            feedback.report(Finding("Grades far apart", message, "warning"))
        cutoff = self._cutoff(model, predicted)
        sides = {NAMES[0]: (predicted, mass), NAMES[1]: (actual, mass)}
        table = pd.DataFrame(
            {
                "Outcome": outcomes(predicted, actual, cutoff),
                NAMES[0]: predicted,
                NAMES[1]: actual,
                model.mass: mass,
                "Blast holes": mined.table["holes"].to_numpy(),
            }
        )
        note = (
            f"{'The model' if model.name == NOW else model.name} against {name}, in {len(mined):,} "
            f"mining units of {times(grid.size)} {model.length_unit}. Ore is at or above "
            f"{cutoff:g} {model.unit}. Both sides take the model's density."
        )
        above = shown.above_cutoffs(sides, np.union1d(model.cutoffs, cutoff), model)
        return ReconciliationResult(
            cutoff,
            grid.size,
            reach,
            name,
            factors(sides, cutoff, self.milled, model),
            shown.with_ratios(above, "F1"),
            by_bench(sides, mined.centres()[:, 2] - size[2] / 2, cutoff, model),
            misclassification(sides, cutoff, model),
            Blocks(grid, mined.cells, table, False),
            *holes,
            f"{model.grade} ({model.unit})",
            note,
        )

    def _holes(self, model: ReportedModel, feedback: Feedback) -> tuple[str, BlastHoles]:
        """Their column, and their grades in the model's unit."""
        try:
            tables = Tables(files=self.blast_holes, far_collars="keep").run(feedback)
        except Question as question:
            # Its answers are settings of the project's own tables.
            raise InputError(
                f"{question.cause} Make that clear in the blast holes' file."
            ) from None
        remedy, file = mention("reconciliation.blast_grade"), self.blast_holes[-1].name
        if not self.blast_grade:
            tables = _with_formulas(tables, model, file)
        name = matching_grade(self.blast_grade or model.grade, list(tables.grades), file, remedy)
        if name != model.grade and name in model.sums.columns:
            raise InputError(
                f"The model's cut-off is on {model.grade}, which cannot be held against {name}. "
                f"Change {mention('tonnage.cutoff_grade')} to {name}."
            )
        xyz, grades = samples_of(tables, name)
        if not len(grades):
            raise InputError(f"No blast hole has both a position and a value of {name}.")
        unit = self.blast_unit or tables.grade_units.get(name)
        if unit is None:
            message = f"{name} was taken to be in {model.unit}, as the model is."
            feedback.report(Finding("Unit of the blast holes", message))
        elif unit != model.unit:
            if model.grade not in model.metals:
                raise InputError(f"{name} is in {unit}, but {model.grade} is in {model.unit}.")
            grades = grades * conversion(unit, model.unit)
        return name, BlastHoles(xyz - [0, 0, self.drop], grades)

    def _cutoff(self, model: ReportedModel, predicted: Array) -> float:
        if self.cutoff is not None:
            return self.cutoff
        levels = model.cutoffs[model.cutoffs > 0]
        if model.cutoff > 0 or not len(levels):
            return model.cutoff
        return float(levels[np.abs(levels - np.median(predicted)).argmin()])

    def _check_cover(
        self, grades: Array, shares: Array, places: Array, model: ReportedModel, feedback: Feedback
    ) -> None:
        if (outside := shares == 0).any():
            message = (
                "The model has no estimate in these mining units, so they are in no table. Their "
                f"blast holes average {grades[outside].mean():.3g} {model.unit}."
            )
            feedback.report(Finding("Mined outside the model", message, "warning", outside.sum()))
        if (part := shares[~outside] < PART_FILLED).mean() > MANY:
            message = (
                "The model fills only part of these units, but their blast holes sample all of "
                "them. Waste beside a narrow orebody then lowers the grade-control grade."
            )
            feedback.report(Finding("Part-filled units", message, "warning", part.sum()))
        if (np.abs(places[:, 2] % 1 - 0.5) > 0.5 - NEAR_A_FLOOR).mean() > MOST:
            message = (
                "Most samples lie on a floor of the mining units, and may be put on the wrong "
                f"bench. See {mention('reconciliation.drop')} and "
                f"{mention('reconciliation.floor')}."
            )
            feedback.report(Finding("Samples between benches", message, "warning"))

    def figures(self, result: ReconciliationResult) -> list[Figure]:
        note, whole = result.note, shown.in_whole_numbers
        benches = result.by_bench.iloc[:-1]
        floors = benches.iloc[:, 0].to_numpy(float)
        lines = [
            Series("line", floors, benches[f"F1 {measure}"].to_numpy(), measure.capitalize())
            for measure in ("tonnes", "grade", "metal")
        ]
        guide = Series("guide", floors, np.ones(len(floors)))
        pairs = result.units.table[list(NAMES)]
        return [
            Table("Factors", result.factors, note),
            Table("Ore and waste", whole(result.misclassification), note),
            Table("By bench", whole(result.by_bench), f"Of the ore. {note}"),
            Table("By cut-off", whole(result.by_cutoff), note),
            *[Chart("F1 by bench", Axis("Bench floor"), Axis("F1"), [*lines, guide], note=note)]
            * (len(floors) > 1),
            shown.scatter(pairs, result.axis, "Each point is a mining unit."),
            *shown.curves(result.by_cutoff, NAMES, note),
        ]

    def shapes(self, result: ReconciliationResult) -> list[Shape]:
        grades = pd.DataFrame({result.blast_grade: result.grades})
        look: dict[str, Any] = {"colour_by": result.blast_grade, "visible": False}
        return [
            *layer(result.units, "Mining units"),
            Points(name="Blast-hole grades", xyz=result.xyz, attributes=grades, **look),
        ]


def _with_formulas(tables: Database, model: ReportedModel, file: str) -> Database:
    """With each of the model's calculated columns that the blast holes lack and can give."""
    formulas, units = model.whole.formulas, model.grade_units
    for name, formula in formulas.items():
        with suppress(InputError):
            calculation = Calculation(name=name, formula=formula, unit=units.get(name, ""))
            tables = with_column(tables, calculation, Feedback())
    if model.grade in formulas and not find_name(model.grade, tables.grades):
        raise InputError(
            f"The model's cut-off is on {model.grade} = {formulas[model.grade]}, which cannot be "
            f"worked out from {file}. Name its columns as the formula does, or change "
            f"{mention('tonnage.cutoff_grade')}."
        )
    return tables
