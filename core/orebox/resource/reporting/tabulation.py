"""A block model's sums as tables, in the user's units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.blocks.checks import by_distance
from orebox.blocks.model import free_name
from orebox.grid.grid import Grid
from orebox.io.names import find_name, listed
from orebox.resource.reporting.recoverable import benches_of
from orebox.resource.reporting.totals import TOTAL, block_masses, least_passing, totals
from orebox.resource.reporting.units import CUBIC_METRES, TONNES, GradeUnit, Units, metal_in
from orebox.resource.resource import Resource

WHOLLY_COVERED = 0.995
NO_CODE = "No code"


@dataclass(frozen=True)
class Tabulation:
    """The cut-offs apply to `grade`. A `density` takes the place of the model's."""

    resource: Resource
    grid: Grid
    grade: str
    density: float | None
    units: Units

    @cached_property
    def columns(self) -> dict[str, str]:
        """The first column of each grade, starting with the cut-off's."""
        found: dict[str, str] = {}
        for column, grade in self.resource.grades.items():
            found.setdefault(grade, column)
        return {self.grade: found[self.grade]} | found

    @property
    def column(self) -> str:
        return self.columns[self.grade]

    @cached_property
    def masses(self) -> Array:
        whole = block_masses(self.resource, self.grid, self.density)
        return whole * self.resource.shares(self.column)

    @property
    def axes(self) -> tuple[str, str, str]:
        """The headings of the cut-off, the mass and the grade."""
        unit = self.units.grades[self.grade]
        return f"Cut-off ({unit})", self.units.mass.capitalize(), f"{self.grade} ({unit})"

    def by_estimate(self, cutoffs: Array, feedback: Feedback) -> pd.DataFrame:
        """`table` for each estimate of the grade."""
        compared = [name for name, own in self.resource.grades.items() if own == self.grade]
        tables = {
            self.resource.titles[name]: self._table(name, cutoffs, feedback.stage(n, len(compared)))
            for n, name in enumerate(compared)
        }
        return pd.concat(tables, names=["Estimate"]).reset_index(level=0)

    def by_bench(self, cutoffs: Array, feedback: Feedback) -> pd.DataFrame:
        levels, floors = benches_of(self.resource, self.grid)
        benches = pd.Categorical.from_codes(levels, [f"{floor:.12g}" for floor in floors])
        table = self._by("Bench floor", benches, cutoffs, feedback)
        return table[table["Class"] == TOTAL].drop(columns="Class")

    def by_code(self, given: str, cutoffs: Array, feedback: Feedback) -> pd.DataFrame:
        if not (name := find_name(given, codes := self.resource.codes)):
            raise InputError(
                f"The blocks have no code '{given}'. They have: {listed(codes) or 'none'}. A "
                "calculated column can make one, as in 'Oxide' if z > 2900 else 'Fresh'."
            )
        labels = self.resource.table[name].array
        if labels.isna().any():
            labels = labels.set_categories([*labels.categories.drop(NO_CODE, "ignore"), NO_CODE])
        table = self._by(name, labels.fillna(labels.categories[-1]), cutoffs, feedback)
        if name == self.resource.roles.get("class") or (table["Class"] == TOTAL).all():
            return table[table["Class"] == TOTAL].drop(columns="Class")
        return table

    def by_distance(self, distances: pd.Series, cutoff: float, spacing: float) -> pd.DataFrame:
        grades, (length, units, mass) = self.resource.table[self.column], self.units
        passed = grades >= float(least_passing(cutoff))
        bands = by_distance(distances[passed], self.masses[passed], grades[passed], spacing, length)
        columns = {
            "Distance to a sample": bands["band"],
            mass.capitalize(): bands["mass"] * CUBIC_METRES[length] / TONNES[mass],
            f"{self.grade} ({units[self.grade]})": bands["metal"] / bands["mass"],
            **self._metal(self.grade, bands["metal"]),
            "Share of the metal (%)": 100 * bands["metal"] / bands["metal"].sum(),
        }
        return pd.DataFrame(columns).reset_index(drop=True)

    def _by(
        self, title: str, labels: pd.Categorical, cutoffs: Array, feedback: Feedback
    ) -> pd.DataFrame:
        """With these labels in place of the domains."""
        table, roles = self.resource.table, self.resource.roles
        name = free_name("group", table, "block_{}")
        grouped = replace(
            self.resource, table=table.assign(**{name: labels}), roles=roles | {"domain": name}
        )
        found = replace(self, resource=grouped)._table(self.column, cutoffs, feedback)
        heading = f"{title} code" if title in found else title
        return found[found[self.axes[1]] > 0].rename(columns={"Domain": heading})

    def _table(self, column: str, cutoffs: Array, feedback: Feedback) -> pd.DataFrame:
        """A row for each domain, class and cut-off. Of the empty ones, only totals are kept."""
        columns = [*(self.columns | {self.grade: column}).values()]
        sums = totals(self.resource, self.grid, columns, cutoffs, self.density, feedback)
        (cutoff, mass, _), length = self.axes, self.units.length
        table = {
            "Domain": sums["domain"],
            "Class": sums["class"],
            cutoff: sums["cutoff"],
            f"Volume ({length}³)": sums["volume"],
            mass: sums["mass"] * CUBIC_METRES[length] / TONNES[self.units.mass],
        }
        for place, grade in enumerate(self.columns):
            covered, unit = sums[f"mass {place}"], self.units.grades.get(grade, "unit not stated")
            table[f"{grade} ({unit})"] = sums[place] / covered
            table |= self._metal(grade, sums[place])
            if (covered < WHOLLY_COVERED * sums["mass"]).iloc[0]:
                table[f"{grade} known in (%)"] = 100 * covered / sums["mass"]
        whole = sums["whole_domain"] & sums["whole_class"]
        return pd.DataFrame(table)[whole | (sums["volume"] > 0)]

    def _metal(self, grade: str, sums: pd.Series) -> dict[str, pd.Series]:
        """No column for a value, such as NSR, that is not a concentration."""
        if (unit := self.units.grades.get(grade, "")) not in get_args(GradeUnit):
            return {}
        metal = metal_in(unit, self.units.mass)
        size = CUBIC_METRES[self.units.length]
        return {f"{grade} metal ({metal.unit})": sums * size * metal.per_tonne}
