"""A block model on the terms of its tonnage table: what every comparison starts from."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.record import Array, Record
from orebox.base.wording import Wording
from orebox.drillholes.recognition.analytes import grade_name
from orebox.drillholes.terms import PPM
from orebox.grid.grid import Grid
from orebox.io.names import find_name, listed
from orebox.resource.reporting.tabulation import Tabulation
from orebox.resource.reporting.tonnage import Tonnage
from orebox.resource.reporting.totals import least_passing
from orebox.resource.reporting.units import CUBIC_METRES, TONNES, Units, metal_in
from orebox.resource.resource import Resource

GROUP = "Compare"


class ReportedModel(Record):
    """`resource` is the part of the `whole` model that its `tonnage` counts.

    The cut-offs apply to `grade`, and a `density` takes the place of the model's.
    """

    name: str
    whole: Resource
    resource: Resource
    grade: str
    density: float | None
    length_unit: str
    grade_units: dict[str, str]
    mass_unit: str
    tonnage: Tonnage

    @classmethod
    def of(cls, name: str, whole: Resource, sums: Tabulation, tonnage: Tonnage) -> Self:
        terms = sums.grade, sums.density, *sums.units
        return cls(name, whole, sums.resource, *terms, tonnage)

    @property
    def grid(self) -> Grid:
        assert isinstance(self.resource.grid, Grid)
        return self.resource.grid

    @cached_property
    def sums(self) -> Tabulation:
        units = Units(self.length_unit, self.grade_units, self.mass_unit)  # type: ignore[arg-type]
        return Tabulation(self.resource, self.grid, self.grade, self.density, units)

    @property
    def cutoff(self) -> float:
        """That of the statement."""
        assert self.tonnage.stated is not None
        return float(self.tonnage.stated[self.tonnage.axes[0]].iloc[0])

    @property
    def cutoffs(self) -> Array:
        return np.unique(self.tonnage.table[self.tonnage.axes[0]])

    @property
    def metals(self) -> list[str]:
        """The grades that are concentrations."""
        return [name for name in self.sums.columns if self.grade_units.get(name) in PPM]

    def on(self, grade: str) -> Self:
        return replace(self, grade=grade)

    def unconstrained(self) -> Self:
        return replace(self, resource=self.whole)

    @cached_property
    def volumes(self) -> Array:
        """Of the rock that counts in each row."""
        return np.prod(self.grid.size) * self.resource.shares(self.sums.column)

    def densities(self, mass_unit: str) -> Array:
        """Each row's mass in one unit of the grid's volume."""
        own = self.density or np.asarray(self.resource.column("density"), float)
        scaled = own * CUBIC_METRES[self.length_unit] / TONNES[mass_unit]
        return np.broadcast_to(scaled, len(self.resource))

    def grades(self, grade: str | None = None, unit: str | None = None) -> Array:
        """In another unit, if one is given. NaN where there is no estimate."""
        grade = grade or self.grade
        values = self.resource.table[self.sums.columns[grade]].to_numpy(float)
        own = self.grade_units.get(grade, "")
        return values if unit in (None, own) else values * conversion(own, str(unit))

    def contents(self, grade: str, unit: str) -> Array:
        """A grade over all of each row's rock, though it may be known in only a part."""
        counted, known = map(self.resource.shares, (self.sums.column, self.sums.columns[grade]))
        part = np.minimum(known, counted) / np.where(counted > 0, counted, 1)
        return np.nan_to_num(self.grades(grade, unit)) * part

    def labels(self, role: str, usual: str) -> pd.Categorical:
        if (column := self.resource.column(role)) is None:
            return pd.Categorical.from_codes(np.zeros(len(self.resource), np.int8), [usual])
        return column.array

    def metal(self, grade: str) -> tuple[str, float]:
        """The heading of a grade's metal, and the metal in a unit of mass at a grade of 1."""
        if grade not in self.metals:
            return f"{grade} x {self.mass_unit}", 1.0
        metal = metal_in(self.grade_units[grade], self.sums.units.mass)
        return f"{grade} metal ({metal.unit})", metal.per_tonne * TONNES[self.mass_unit]

    @property
    def mass(self) -> str:
        return self.mass_unit.capitalize()

    @property
    def unit(self) -> str:
        return self.grade_units[self.grade]


def conversion(unit: str, other: str) -> float:
    return PPM[unit] / PPM[other]


def passes(grades: Array, cutoff: float) -> Array:
    return grades >= least_passing(cutoff)


def above(grades: Array, masses: Array, cutoffs: Array) -> tuple[Array, Array]:
    """The mass, and the mass x grade, at or above each of some ascending cut-offs."""
    bins = np.searchsorted(least_passing(cutoffs), grades, side="right")
    mass, metal = (
        np.bincount(bins, weights, len(cutoffs) + 1)[::-1].cumsum()[-2::-1]
        for weights in (masses, masses * grades)
    )
    return mass, metal


def ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.nan)


def matching_grade(wanted: str, names: list[str], file: str, remedy: Wording) -> str:
    """The column of that name, or else the only one of the same metal."""
    metal = grade_name(wanted)
    alike = [
        name
        for name in names
        for own in [grade_name(name)]
        if metal.analyte and (own.analyte, own.others) == (metal.analyte, metal.others)
    ]
    if found := find_name(wanted, names) or (len(alike) == 1 and alike[0]):
        return found
    raise InputError(
        f"{file} has no one column of {wanted}. Choose from {listed(names)} with {remedy}."
    )
