"""Units of length, as the user or the headers state them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from orebox.base.findings import Finding

if TYPE_CHECKING:
    from orebox.base.feedback import Feedback
    from orebox.drillholes.layout import Layout
    from orebox.drillholes.tables import Tables

METRES = {"m": 1.0, "ft": 0.3048}
PLAN = ("x", "y")
DEPTHS = ("from", "to", "depth")


@dataclass(frozen=True)
class LengthUnits:
    """`project` is the unit of east and north, which are never converted."""

    project: str | None
    stated_depths: str | None
    misnamed: str | None

    @classmethod
    def of(cls, layouts: list[Layout], step: Tables, feedback: Feedback) -> LengthUnits:
        plan = {_stated(layout, PLAN) for layout in layouts} - {None}
        depths = {_stated(layout, DEPTHS) for layout in layouts} - {None}
        heights = {_stated(layout, ("z",)) for layout in layouts} - {None}
        named = plan or heights or depths
        found = "m" if len(named) > 1 else next(iter(named), None)
        if not step.length_unit and not plan and (found == "ft" or len(depths) > 1):
            message = (
                f"The headers give no unit for east and north, so they were taken to be in {found} "
                "like other lengths. If they are not, give --length-unit."
            )
            feedback.report(Finding("Length unit", message, "warning"))
        for layout in layouts:
            if len(_units(layout, DEPTHS)) > 1:
                message = "From and to name different units. Both were read as they are written."
                feedback.report(Finding("Length unit", message, "warning", file=layout.table.file))
        project = step.length_unit or found or step.depth_unit
        return cls(project, step.depth_unit, found if plan else None)

    def factor(self, layout: Layout, field: str) -> float:
        """What turns a column's numbers into the project's unit."""
        if field in DEPTHS and self.stated_depths:
            unit: str | None = self.stated_depths
        else:
            unit = _stated(layout, DEPTHS if field in DEPTHS else ("z",))
            unit = None if unit == self.misnamed else unit
        if field not in (*DEPTHS, "z") or not unit or not self.project:
            return 1.0
        return METRES[unit] / METRES[self.project]


def _stated(layout: Layout, fields: tuple[str, ...]) -> str | None:
    """The unit of these fields in one table, if those that state one agree."""
    units = _units(layout, fields)
    return units.pop() if len(units) == 1 else None


def _units(layout: Layout, fields: tuple[str, ...]) -> set[str]:
    stated = (layout.table.unit(layout.fields[field]) for field in fields if field in layout.fields)
    return {unit for unit in stated if unit and unit in METRES}
