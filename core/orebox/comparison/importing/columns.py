"""What the columns of another package's block model are, and their values."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding, Severity
from orebox.base.record import Array
from orebox.drillholes.recognition.analytes import grade_name, is_density, is_signed
from orebox.io.names import each_of, find_name, listed, match_columns, split_unit
from orebox.io.tables import TextTable
from orebox.io.tables.numbers import Mark, is_sentinel
from orebox.simulation.confidence import CLASSES

ROLES = {
    "domain": ("domain", "estdom", "dom", "dominio", "domaine", "zone", "rocktype", "lithology"),
    "class": ("class", "resclass", "rescat", "classification", "category", "categoria", "clase"),
    "proportion": ("proportion", "blockproportion"),
}
# Beside a metal's name, these mark a measure of its estimate, and not a grade.
NOT_GRADES = frozenset(
    each_of(
        "distance dist variance var kv ke slope sor samples nsamp ns holes nholes pass count num "
        "p proportion weight sd std probability prob error domain flag"
    )
)
NO_NAME = ("", "none", "-", "-99", "-999", "-9999")


@dataclass(frozen=True)
class Columns:
    """The `rows` of a table that are blocks. `codes` names the numbers of any coded columns."""

    table: TextTable
    rows: Array
    names: list[str]
    codes: dict[str, dict[int, str]]
    feedback: Feedback

    def named(self, given: str) -> str:
        if name := self.find(given):
            return name
        raise InputError(
            f"{self.table.file} has no column '{given}'. It has: {listed(self.names)}."
        )

    def find(self, given: str) -> str | None:
        return find_name(given, self.names)

    def roles(self) -> dict[str, str]:
        densities = [name for name in self.names if is_density(name) and self.is_numeric(name)]
        density = {"density": min(densities, key=len)} if densities else {}
        return match_columns(self.names, ROLES) | density

    def grades(self, taken: list[str]) -> list[str]:
        """Those named after a metal or with a unit, or else the first column of numbers."""
        numeric = [name for name in self.names if name not in taken and self.is_numeric(name)]
        found = [
            name
            for name in numeric
            if (grade_name(name).analyte or self.table.unit(name) in ("%", "ppm", "g/t", "oz/t"))
            and NOT_GRADES.isdisjoint(split_unit(name)[0][1:])
            and not is_density(name)
        ]
        return found or numeric[:1]

    def is_numeric(self, name: str) -> bool:
        marks = self.table.numbers(name).marks[self.rows]
        return np.sum(marks == Mark.NUMBER) > np.sum(marks == Mark.TEXT)

    def numbers(self, name: str) -> Array:
        values = self.table.measures(name)[self.rows]
        return np.where(is_sentinel(values), np.nan, values)

    def grade(self, name: str) -> Array:
        """Packages mark a block that has no estimate with a negative number."""
        values, marks = self.numbers(name), self.table.numbers(name).marks[self.rows]
        text = np.isin(marks, (Mark.TEXT, Mark.BELOW, Mark.ABOVE))
        self.note(text, "Text in a grade", f"{name} is not a number, and was read as missing.")
        if not is_signed(name):
            self.note(
                values < 0, "Negative grades", f"{name} is negative, and was read as missing."
            )
            values[values < 0] = np.nan
        return values

    def labels(self, name: str, blank: str | None = None) -> pd.Categorical:
        places, texts = self.table.labels(name)
        known = next((own for key, own in self.codes.items() if self.find(key) == name), {})
        names = {str(number): label for number, label in known.items()}
        plain = [re.sub(r"^(-?\d+)\.0+$", r"\1", text.strip()) for text in texts]
        plain = [text if text in known.values() else names.get(text, text) for text in plain]
        if not known:
            plain = self._respelt(name, plain, places)
        absent = {text for text in plain if text.lower() in NO_NAME} - {*known.values()}
        labels = pd.Categorical([blank if text in absent else text for text in plain])
        return labels[places[self.rows]].remove_unused_categories()

    def _respelt(self, name: str, codes: list[str], places: Array) -> list[str]:
        """Codes that differ only in letter case or in Unicode form take the commonest spelling."""
        keys = [unicodedata.normalize("NFKC", code).casefold() for code in codes]
        uses = np.bincount(places, minlength=len(codes))
        usual = {keys[place]: codes[place] for place in np.argsort(uses, kind="stable")}
        merged = [usual[key] for key in keys]
        message = f"{name} has codes that differ only in letter case. They were made alike."
        self.note(np.not_equal(merged, codes)[places[self.rows]], "Codes respelt", message)
        return merged

    def note(self, where: Array, rule: str, message: str, severity: Severity = "warning") -> None:
        lines = self.table.lines[self.rows][where]
        self.feedback.report(Finding(rule, message, severity, len(lines), self.table.file, lines))

    def refuse(self, where: Array, message: str) -> None:
        if where.any():
            more = f" and {where.sum() - 1:,} more" * bool(where.sum() > 1)
            line = self.table.lines[self.rows][where][0]
            raise InputError(f"{self.table.file}, row {line}{more}: {message}")


def as_classes(labels: pd.Categorical, given: dict[str, str]) -> pd.Categorical:
    """With the user's names for codes, and "MEAS", "Ind" and the like spelt out."""

    def spelt(code: str) -> str:
        code = given.get(code, code)
        full = (own for own in CLASSES if len(code) > 2 and own.lower().startswith(code.lower()))
        return next(full, code)

    names = [spelt(code) for code in labels.categories]
    order = dict.fromkeys([*(own for own in CLASSES if own in names), *names])
    return pd.Categorical(names, list(order))[labels.codes]
