"""The step that reports an imported block model as ours is reported."""

from typing import Any, Literal, get_args

from orebox.base.feedback import Feedback
from orebox.base.figures import Figure
from orebox.base.settings import setting
from orebox.base.shapes import Shape
from orebox.comparison.importing.block_import import ImportedModel
from orebox.comparison.reported import GROUP, ReportedModel
from orebox.resource.reporting.grade_tonnage import GradeTonnage
from orebox.resource.reporting.units import GradeUnit


def _from_import(name: str, **lists: Any) -> Any:
    """A setting of `GradeTonnage`, with lists to pick from that are the imported model's."""
    field = GradeTonnage.model_fields[name]
    return setting(field.default, field.title or "", field.description or "", **lists)


class ImportedTonnage(GradeTonnage):
    """Tonnes, grade and metal of the imported block model, with its resource statement.

    It needs the length unit, the grade's unit and a density, unless the file has them.
    """

    name = "imported_tonnage"
    title = "Imported tonnage"
    group = GROUP
    version = 1

    cutoff_grade: str | None = _from_import("cutoff_grade", choices="imported.grades")
    group_by: tuple[str, ...] = _from_import("group_by", choices="imported.codes")
    other_grade_units: dict[str, str] = _from_import(
        "other_grade_units",
        advanced=True,
        suggest="imported.grades",
        suggest_values=get_args(GradeUnit),
    )
    recoverable: Literal[False] = setting(
        False, "Recoverable resources", "They need the samples.", hidden=True, advanced=True
    )

    @classmethod
    def doc_example(cls) -> list[str]:
        return [
            'project = ob.Project(ob.BlockImport(file="blocks.csv"))',
            "project.set(ob.ImportedTonnage(density=2.6))",
            'result = project.run("imported_tonnage")',
        ]

    def run(self, imported: ImportedModel, feedback: Feedback) -> ReportedModel:  # type: ignore[override]
        resource = self.constrained(imported.resource, feedback.part(0, 0.5))
        sums = self.tabulation(resource, imported, feedback)
        tonnage = self.tabulated(sums, feedback.part(0.5, 1))
        return ReportedModel.of(imported.name, imported.resource, sums, tonnage)

    def derived(self, result: Any) -> dict[str, Any]:
        return super().derived(result.tonnage)

    def figures(self, result: Any) -> list[Figure]:
        return super().figures(result.tonnage)

    def shapes(self, *_: Any) -> list[Shape]:
        return []
