"""The step that sets an imported block model beside ours."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table
from orebox.base.findings import Finding
from orebox.base.mentions import mention
from orebox.base.record import Array, Record
from orebox.base.settings import setting
from orebox.base.shapes import Shape
from orebox.base.step import Step
from orebox.blocks.model import Blocks
from orebox.comparison import tables as shown
from orebox.comparison.layers import blocks_of, largest, layer, mean_by_row
from orebox.comparison.overlay import Pieces, apart, shared_rock, unshared
from orebox.comparison.reported import GROUP, ReportedModel, matching_grade, ratio
from orebox.comparison.versions import current_model, tonnage_step
from orebox.domains.domains import Domains
from orebox.drillholes.database import Database
from orebox.ground.outlining import Outline
from orebox.project.plan import Plan
from orebox.resource.reporting.tonnage import Tonnage
from orebox.resource.resource import Resource

NAMES = OURS, THEIRS = "Ours", "Imported"
LITTLE_IN_COMMON = 0.5


class ModelComparisonResult(Record):
    """`ground` has the totals of the ground that both models hold, and that only one does.

    `whole` and `common` are above cut-offs. `pairs` has both grades in the larger blocks.
    """

    imported_grade: str
    ground: pd.DataFrame
    whole: pd.DataFrame
    common: pd.DataFrame
    swaths: pd.DataFrame
    pairs: pd.DataFrame
    blocks: Blocks
    axis: str
    note: str


class ModelComparison(Step[ModelComparisonResult]):
    """Set the imported block model beside ours, by swath, scatter and grade-tonnage curve.

    The block sizes and grids may differ. The grade, the cut-offs and any pit are those of 'Grade
    and tonnage'. Swaths and scatter take only the ground that both models hold.
    """

    name = "model_comparison"
    title = "Compare models"
    group = GROUP

    imported_grade: str | None = setting(
        None,
        "Imported grade",
        "The imported model's column for our grade. Automatic: the one of the same metal.",
        choices="imported.grades",
    )

    @classmethod
    def doc_example(cls) -> list[str]:
        return [
            'project = ob.open_project("ours.orebox")',
            'project.set(ob.BlockImport(file="theirs.csv"))',
            'result = project.run("model_comparison")',
        ]

    def run(
        self,
        imported_tonnage: ReportedModel,
        tonnage: Tonnage,
        resource: Resource,
        tables: Database,
        domains: Domains,
        outline: Outline,
        plan: Plan,
        feedback: Feedback,
    ) -> ModelComparisonResult:
        ours = current_model(plan, tonnage, resource, tables, domains, outline, feedback)
        theirs = self._on_our_grade(imported_tonnage.unconstrained(), ours)
        pieces = shared_rock(ours, theirs, feedback.part(0, 0.5))
        if not len(pieces.volumes):
            raise apart(("Our model", theirs.name), (resource.centres(), theirs.whole.centres()))
        if ours.resource is not ours.whole:
            within = tonnage_step(plan).constrained(theirs.whole, feedback.part(0.5, 0.5).quiet())
            theirs = replace(theirs, resource=within)
            pieces = shared_rock(ours, theirs, feedback.part(0.5, 1))
        return compared(ours, theirs, pieces, feedback)

    def _on_our_grade(self, theirs: ReportedModel, ours: ReportedModel) -> ReportedModel:
        remedy = mention("model_comparison.imported_grade")
        names = list(theirs.sums.columns)
        grade = matching_grade(self.imported_grade or ours.grade, names, theirs.name, remedy)
        unit = theirs.grade_units.get(grade)
        if unit != ours.unit and not (grade in theirs.metals and ours.grade in ours.metals):
            raise InputError(
                f"Our {ours.grade} is in {ours.unit}, but the unit of {grade} in {theirs.name} is "
                f"{unit or 'not stated'}. State it under 'Imported tonnage'."
            )
        if theirs.length_unit != ours.length_unit:
            raise InputError(
                f"{theirs.name} is in {theirs.length_unit} and our model in {ours.length_unit}, so "
                "they are in other coordinates. Export both on one grid and in one length unit."
            )
        return theirs.on(grade)

    def figures(self, result: ModelComparisonResult) -> list[Figure]:
        note, both = result.note, "In the ground that both models hold, by tonnes."
        larger = "Each point is a block of the coarser model, against the other's mean in it."
        ratios = "Each ratio is the imported model's figure over ours."
        return [
            Table("Ground", shown.in_whole_numbers(result.ground), f"With no cut-off. {note}"),
            *shown.swath_charts(result.swaths, result.axis, both),
            shown.scatter(result.pairs, result.axis, larger),
            *shown.curves(result.whole, NAMES, f"Of all of each model. {note}"),
            Table("Whole models", shown.in_whole_numbers(result.whole), f"{ratios} {note}"),
            Table("Common ground", shown.in_whole_numbers(result.common), f"{both} {ratios}"),
        ]

    def shapes(self, result: ModelComparisonResult) -> list[Shape]:
        return [
            *layer(result.blocks, "Imported less ours", visible=False),
            *layer(largest(result.blocks), "Largest differences"),
        ]


def compared(
    ours: ReportedModel, theirs: ReportedModel, pieces: Pieces, feedback: Feedback
) -> ModelComparisonResult:
    models, rows = {OURS: ours, THEIRS: theirs}, {OURS: pieces.first, THEIRS: pieces.second}
    grades = {name: np.nan_to_num(own.grades(unit=ours.unit)) for name, own in models.items()}
    densities = {name: own.densities(ours.mass_unit) for name, own in models.items()}
    sides = {
        name: (grades[name][own], densities[name][own] * pieces.volumes)
        for name, own in rows.items()
    }
    sums = {}
    for name, model in models.items():
        alone = unshared(model, rows[name], pieces.volumes) * densities[name]
        both = np.array([sides[name][1].sum(), np.dot(*sides[name])])
        own = np.array([alone.sum(), alone @ grades[name]])
        mass, metal = np.array([both, own * (name == OURS), own * (name == THEIRS), both + own]).T
        sums[name] = mass, metal
    ground: Any = ["In both", "Only in ours", "Only in the imported", "All"]
    if (share := max(mass[0] / mass[-1] for mass, _ in sums.values())) < LITTLE_IN_COMMON:
        message = (
            f"At most {share:.0%} of either model is in the other. Check that they are in the same "
            "coordinates."
        )
        feedback.report(Finding("Little ground in common", message, "warning"))
    coarse, fine = sorted(NAMES, key=lambda name: -np.prod(models[name].grid.size))
    parents = models[coarse].resource.cells[rows[coarse]]
    parents = np.unique(parents, return_inverse=True)[1]
    pairs = {
        name: ratio(np.bincount(parents, values * masses), np.bincount(parents, masses))
        for name, (values, masses) in sides.items()
    }
    centres: Array = models[fine].resource.centres()[rows[fine]]
    imported = mean_by_row(ours, pieces.first, pieces.volumes, sides[THEIRS][0])
    columns = {
        f"{ours.grade} difference": imported - grades[OURS],
        f"{ours.grade} ours": grades[OURS],
        f"{ours.grade} imported": imported,
    }
    constrained = " Both are cut to the ground of 'Grade and tonnage'."
    return ModelComparisonResult(
        theirs.grade,
        shown.paired(sums, ours, {"Ground": ground}),
        shown.with_ratios(shown.side_by_side(models, ours), "Ratio of"),
        shown.with_ratios(shown.above_cutoffs(sides, ours.cutoffs, ours), "Ratio of"),
        shown.swaths(centres, sides, np.array(models[coarse].grid.size)),
        pd.DataFrame(pairs).dropna(),
        blocks_of(ours, columns, np.isfinite(imported)),
        f"{ours.grade} ({ours.unit})",
        f"Our {ours.grade} against {theirs.grade} in {theirs.name}."
        + constrained * (ours.resource is not ours.whole),
    )
