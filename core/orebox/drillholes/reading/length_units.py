"""Units of length, as the user or the headers state them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.figures import Table
from orebox.base.findings import Finding
from orebox.base.mentions import mention
from orebox.base.question import Answer, Question
from orebox.drillholes.recognition.layout import Layout
from orebox.drillholes.recognition.vocabulary import METRIC_GRIDS
from orebox.drillholes.settings import ImportSettings
from orebox.drillholes.terms import METRES
from orebox.io.names import words

PLAN = ("x", "y")
DEPTHS = ("from", "to", "depth")
UTM_EAST, UTM_NORTH = (1e5, 9e5), (1e5, 1e7)


@dataclass(frozen=True)
class LengthUnits:
    """`project` is the unit of east and north, which are never converted.

    `given_depths` is the user's unit for every depth, and `usual_depths` that of a depth whose
    header states none. `headers_call_it` is the headers' word for the project's unit, which the
    user may have corrected.
    """

    project: str | None
    given_depths: str | None
    usual_depths: str | None
    headers_call_it: str | None

    @classmethod
    def of(cls, layouts: list[Layout], step: ImportSettings, feedback: Feedback) -> LengthUnits:
        plan = {_stated(layout, PLAN) for layout in layouts} - {None}
        depths = {_stated(layout, DEPTHS) for layout in layouts} - {None}
        heights = {_stated(layout, ("z",)) for layout in layouts} - {None}
        named = plan or heights or depths
        found = "m" if len(named) > 1 else next(iter(named), None)
        unstated = not step.length_unit and not plan
        if unstated and found == "ft" and _is_metric_grid(layouts):
            found = "m"
            message = (
                "East and north are named after a grid in metres, so lengths in feet were "
                f"converted. If they are in feet too, give {mention('tables.length_unit', 'ft')}."
            )
            feedback.report(Finding("Length unit", message, "warning"))
        elif unstated and (found == "ft" or len(depths) > 1):
            message = (
                f"The headers give no unit for east and north, so they were taken to be in {found} "
                f"like other lengths. If they are not, give {mention('tables.length_unit')}."
            )
            feedback.report(Finding("Length unit", message, "warning"))
        for layout in layouts:
            if len(_units(layout, DEPTHS)) > 1:
                message = "From and to name different units. Both were read as they are written."
                feedback.report(Finding("Length unit", message, "warning", file=layout.table.file))
        project = step.length_unit or found or step.depth_unit
        usual = depths.pop() if len(depths) == 1 else None
        return cls(project, step.depth_unit, usual, found if plan else None)

    def factor(self, layout: Layout, field: str) -> float:
        """What turns a column's numbers into the project's unit."""
        if field in DEPTHS:
            unit = _stated(layout, DEPTHS) if _units(layout, DEPTHS) else self.usual_depths
        else:
            unit = _stated(layout, ("z",)) if field == "z" else None
        unit = None if unit == self.headers_call_it else unit
        if field in DEPTHS and self.given_depths:
            unit = self.given_depths
        return METRES[unit] / METRES[self.project] if unit and self.project else 1.0


def _is_metric_grid(layouts: list[Layout]) -> bool:
    """Whether east and north are in metres, among lengths in feet. If they may be, a question."""
    layout = next(layout for layout in layouts if layout.role in ("collar", "points"))
    names = [layout.fields[axis] for axis in PLAN]
    places = pd.DataFrame({name: layout.table.measures(name) for name in names})
    east, north = places.median()
    if not (UTM_EAST[0] < east < UTM_EAST[1] and UTM_NORTH[0] < north < UTM_NORTH[1]):
        return False
    if any(word.startswith(METRIC_GRIDS) for word in words(names[0])):
        return True
    answers = []
    for unit, label in (("m", "Metres"), ("ft", "Feet")):
        sizes = np.ptp(places.quantile([0.02, 0.98]).to_numpy(), axis=0) * METRES[unit]
        frame = pd.DataFrame({"Collars spread": ["East", "North"], "Metres": sizes.round()})
        answers.append(Answer(label, {"length_unit": unit}, Table(label, frame)))
    cause = (
        f"{layout.table.file}: other lengths are in feet, but {' and '.join(names)} "
        f"({east:.0f}, {north:.0f}) could be UTM, in metres. What is their unit?"
    )
    raise Question("tables", cause, answers)


def _stated(layout: Layout, fields: tuple[str, ...]) -> str | None:
    """The unit of these fields in one table, if those that state one agree."""
    units = _units(layout, fields)
    return units.pop() if len(units) == 1 else None


def _units(layout: Layout, fields: tuple[str, ...]) -> set[str]:
    stated = (layout.table.unit(layout.fields[field]) for field in fields if field in layout.fields)
    return {unit for unit in stated if unit and unit in METRES}
