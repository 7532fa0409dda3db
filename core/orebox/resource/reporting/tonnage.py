"""A grade-tonnage report, and its tables and curves."""

from dataclasses import field

import pandas as pd

from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.record import Record
from orebox.resource.reporting.recoverable import (
    Recoverable,
)
from orebox.resource.reporting.statement import statement

VOLUMES, DISTANCES, MEANS = "Volume left out", "Metal by distance", "Blocks against samples"
CHECK_NOTES = {
    VOLUMES: "Unsampled is drilled ground beside core with no assay. It is not in the tonnes.",
    DISTANCES: "At the lowest cut-off, from each block's centre to a sample of its domain.",
    MEANS: "By volume, with no cut-off. Gaps within 5% are good.",
}


class Tonnage(Record):
    """`table` has a row for each estimate, domain, class and cut-off, with "Total" over each.

    `curves` has the same columns for the whole model at many cut-offs. `axes` names the columns
    of the cut-off, the mass and the grade. `checks` has the tables that stand beside it, by title.
    `stated` has a row for each class at the statement's cut-off, on those `terms`.
    """

    table: pd.DataFrame
    curves: pd.DataFrame
    axes: tuple[str, str, str]
    note: str
    checks: dict[str, pd.DataFrame] = field(default_factory=dict)
    recoverable: Recoverable | None = None
    stated: pd.DataFrame | None = None
    terms: str = ""

    def statement(self) -> Table:
        assert self.stated is not None
        return statement(self.stated, self.axes[1], self.terms)

    def figures(self) -> list[Figure]:
        cutoff, mass, grade = self.axes
        curves = self.curves.groupby("Estimate", sort=False)
        most, mined = self.curves[mass].max(), self.recoverable
        scale, words = (
            (1e6, " (millions)")
            if most >= 5e6
            else (1e3, " (thousands)")
            if most >= 5e3
            else (1, "")
        )

        def chart(title: str, column: str, label: str, divisor: float = 1) -> Chart:
            series = [
                Series("line", own[cutoff].to_numpy(), own[column].to_numpy() / divisor, str(name))
                for name, own in curves
            ]
            note = self.note
            if mined:
                series, note = (
                    series + mined.series(cutoff, column, divisor),
                    f"{note} {mined.note}",
                )
            return Chart(title, Axis(cutoff), Axis(label), series, note=note)

        table = self.table.drop(columns=["Estimate"] * (curves.ngroups == 1))
        figures: list[Figure] = [
            Table("Grade and tonnage", _in_whole_numbers(table, mass), self.note),
            chart("Tonnage above cut-off", mass, mass + words, scale),
            chart("Grade above cut-off", grade, grade),
            *(
                Table(title, _in_whole_numbers(own, mass), CHECK_NOTES.get(title, self.note))
                for title, own in self.checks.items()
            ),
        ]
        if mined:
            for metal in [name for name in mined.curves if " metal (" in name][:1]:
                figures.insert(3, chart("Metal above cut-off", metal, metal))
            tables = {"Recoverable resources": mined.table, "Recoverable by bench": mined.benches}
            figures += [
                Table(title, _in_whole_numbers(own, mass), mined.note)
                for title, own in tables.items()
            ]
        if self.stated is not None:
            figures.insert(1, self.statement())
        return figures


def _in_whole_numbers(table: pd.DataFrame, mass: str) -> pd.DataFrame:
    amounts = [name for name in table if name.startswith((mass, "Volume (")) or " metal (" in name]
    whole = {name: "int64" for name in amounts if table[name].max() >= 1e4}
    return table.round(dict.fromkeys(whole, 0)).astype(whole)
