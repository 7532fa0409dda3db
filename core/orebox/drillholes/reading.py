"""From a laid-out table to rows of numbers, hole names, grades and codes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from orebox.base.errors import InputError
from orebox.base.findings import Finding
from orebox.drillholes.database import POSITION_COLUMNS
from orebox.drillholes.holes import collar_names, match_holes
from orebox.drillholes.layout import FIELDS, GRADE_UNITS
from orebox.drillholes.rows import Rows
from orebox.drillholes.values import read_code, read_grade
from orebox.io.names import find_name, listed, words
from orebox.io.numbers import Mark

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
        rows = Rows.of(layout, self.feedback)
        if "hole" in layout.fields:
            places, spellings = layout.table.labels(layout.fields["hole"])
            rows.fields.update(spelling=places, name=collar_names(spellings)[places])
        for name in FIELDS[layout.role]:
            if name in layout.fields and name != "hole":
                rows.fields[name] = self._lengths_or_angles(layout, name)
        for column in layout.of_kind("grade"):
            name = self._name(column, "grade", rows)
            numbers = layout.table.numbers(column)
            unit = self._grade_unit(layout, column, name, numbers.unit)
            rows.values[name] = read_grade(rows, column, numbers, unit, self.step)
        for column in layout.of_kind("code"):
            rows.values[self._name(column, "code", rows)] = read_code(rows, column, self.step)
        return rows

    def logged_rows(self, layout: Layout, collars: Array, set_aside: Array) -> Rows:
        """The rows that belong to a collar, with the field "hole" as its index."""
        rows = self.rows(layout)
        spellings = layout.table.labels(layout.fields["hole"])[1]
        meant = match_holes(spellings, np.append(collars, set_aside))
        if len(rows) and (meant < 0).all() and layout.role != "lithology":
            raise InputError(
                f"{layout.table.file}: none of its holes ({listed(spellings, 5)}) is in the collar "
                f"table ({listed(collars, 5)}). Check the files, or give --columns "
                f"{layout.role}:hole=NAME ('Hole name' in the import dialog)."
            )
        known = (meant >= 0) & (meant < len(collars))
        respelt = known & (spellings != collars[np.where(known, meant, 0)])
        message = (
            "The hole's name differs from the collar's in letter case or spaces. They were matched."
        )
        rows.note(respelt[rows["spelling"]], "Hole names respelt", message)
        rows.fields["hole"] = meant[rows.fields.pop("spelling")]
        message = "The hole is not in the collar table. The row was left out."
        rows.drop(rows["hole"] < 0, "No collar", message)
        message = "The hole's collar was left out, and so this row was too."
        rows.drop(rows["hole"] >= len(collars), "Collar left out", message)
        if respelt.any():
            rows.fields["name"] = collars[rows["hole"]]
        return rows

    def _lengths_or_angles(self, layout: Layout, name: str) -> Array:
        self.feedback.check()
        column = layout.fields[name]
        numbers = layout.table.numbers(column)
        values = numbers.values
        values[numbers.marks != Mark.NUMBER] = np.nan
        if (factor := self.units.factor(layout, name)) != 1:
            message = f"{column} was converted to {self.units.project}. See --length-unit."
            self.feedback.report(Finding("Length unit", message, file=layout.table.file))
            values = (values * factor).round(6)
        return values

    def _name(self, column: str, kind: str, rows: Rows) -> str:
        """One name for a column that tables spell differently, and none that means another thing."""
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
