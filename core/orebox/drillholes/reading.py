"""From a laid-out table to rows of numbers, hole names, grades and codes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from orebox.base.errors import InputError
from orebox.base.findings import Finding
from orebox.drillholes.database import POSITION_COLUMNS
from orebox.drillholes.holes import collar_names, match_holes
from orebox.drillholes.layout import GRADE_UNITS
from orebox.drillholes.rows import Rows
from orebox.drillholes.values import read_code, read_grade
from orebox.io.names import find_name, listed, words
from orebox.io.numbers import Mark, Numbers

if TYPE_CHECKING:
    from orebox.base.feedback import Feedback
    from orebox.base.record import Array
    from orebox.drillholes.layout import Layout
    from orebox.drillholes.tables import Tables
    from orebox.drillholes.units import LengthUnits


@dataclass
class Reader:
    """Reads tables one after another, and gathers the grade units that they state."""

    step: Tables
    units: LengthUnits
    feedback: Feedback
    grade_units: dict[str, str] = field(default_factory=dict)
    _spellings: dict[tuple[str, tuple[str, ...]], str] = field(default_factory=dict)
    _kinds: dict[str, str] = field(default_factory=lambda: dict.fromkeys(POSITION_COLUMNS, ""))

    def rows(self, layout: Layout) -> Rows:
        """The rows of a table that stands alone, as collars and points do."""
        rows = Rows.of(layout, self.feedback)
        rows.names = collar_names(rows.names)
        return self._filled(rows)

    def logged_rows(self, layout: Layout, collars: Array, set_aside: Array) -> Rows:
        """The rows that belong to a collar, with the field "hole" as its index."""
        rows = self._filled(Rows.of(layout, self.feedback))
        spellings = rows.names
        meant = match_holes(spellings, np.append(collars, set_aside))
        if len(rows) and (meant < 0).all() and layout.role != "lithology":
            named = listed((name or "blank" for name in spellings), 5)
            raise InputError(
                f"{layout.table.file}: none of its holes ({named}) is in the collar "
                f"table ({listed(collars, 5)}). Check the files, or give --columns "
                f"{layout.role}:hole=NAME ('Hole name' in the import dialog)."
            )
        known = (meant >= 0) & (meant < len(collars))
        respelt = known & (spellings != collars[np.where(known, meant, 0)])
        message = (
            "The hole's name differs from the collar's in letter case or spaces. They were matched."
        )
        rows.note(respelt[rows["hole"]], "Hole names respelt", message)
        message = "The hole is not in the collar table. The row was left out."
        rows.drop((meant < 0)[rows["hole"]], "No collar", message)
        message = "The hole's collar was left out, and so this row was too."
        rows.drop((meant >= len(collars))[rows["hole"]], "Collar left out", message)
        rows.fields["hole"], rows.names = meant[rows["hole"]], collars
        return rows

    def _filled(self, rows: Rows) -> Rows:
        layout = rows.layouts[0]
        placing = {column: name for name, column in layout.fields.items() if name != "hole"}
        columns = [*placing, *layout.of_kind("grade")]
        parsed = rows.feedback.map(lambda column, _: layout.table.numbers(column), columns)
        for column, numbers in zip(columns, parsed, strict=True):
            if column in placing:
                rows.fields[placing[column]] = self._measures(layout, placing[column], numbers)
            else:
                name = self._name(column, "grade", rows)
                unit = self._grade_unit(layout, column, name, numbers.unit)
                rows.values[name] = read_grade(rows, column, numbers, unit, self.step)
        for column in layout.of_kind("code"):
            rows.values[self._name(column, "code", rows)] = read_code(rows, column, self.step)
        return rows

    def _measures(self, layout: Layout, name: str, numbers: Numbers) -> Array:
        column = layout.fields[name]
        values = numbers.values
        values[numbers.marks != Mark.NUMBER] = np.nan
        if (factor := self.units.factor(layout, name)) != 1:
            message = f"{column} was converted to {self.units.project}. See --length-unit."
            self.feedback.report(Finding("Length unit", message, file=layout.table.file))
            values = (values * factor).round(6)
        return values

    def _name(self, column: str, kind: str, rows: Rows) -> str:
        """One name for a column that tables spell differently, and none that is taken."""
        name = self._spellings.setdefault((kind, words(column)), column)
        name = column if name in rows.values else name
        return name if self._kinds.setdefault(name, kind) == kind else f"{name} ({kind})"

    def _grade_unit(
        self, layout: Layout, column: str, name: str, in_cells: str | None
    ) -> str | None:
        stated = self.step.grade_units
        given = [stated[key] for key in stated if find_name(key, layout.of_kind("grade")) == column]
        unit = given[0] if given else layout.table.unit(column) or in_cells
        if unit in GRADE_UNITS and self.grade_units.setdefault(name, unit) != unit:
            raise InputError(
                f"{layout.table.file}: {column} is in {unit}, but another table has it in "
                f"{self.grade_units[name]}. Convert one, or give the columns different names."
            )
        return unit
