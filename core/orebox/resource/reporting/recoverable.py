"""The tonnes, grade and metal that mining should recover, with their ranges."""

from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.figures import Series
from orebox.base.formula import evaluate
from orebox.base.record import Array, Record
from orebox.domains.domains import Domains
from orebox.grades.samples import Samples
from orebox.grid.grid import Grid, times
from orebox.resource.reporting.totals import TOTAL, least_passing
from orebox.resource.reporting.units import CUBIC_METRES, TONNES, GradeUnit, Units, metal_in
from orebox.resource.resource import Resource
from orebox.simulation.checks import band
from orebox.simulation.fields.field import SimulatedField
from orebox.simulation.fields.support import Support
from orebox.simulation.places import (
    Places,
    drawn,
    low_and_high,
    matched,
    matching,
    realised,
    room_in,
)
from orebox.simulation.recovery import Recovery, recovery
from orebox.simulation.result import SimulationResult
from orebox.simulation.simulation import Simulation, report_mismatch

QUICK_REALISATIONS = 48
MOST_BENCHES = 100
EXPECTED = "Recoverable"


class Recoverable(Record):
    """Each amount has a column for its mean over the realisations, then its P10 and its P90.

    `table` is by domain and by class, `benches` by bench, and `curves` is of the whole model.
    """

    table: pd.DataFrame
    benches: pd.DataFrame
    curves: pd.DataFrame
    note: str

    def series(self, cutoff: str, column: str, divisor: float) -> list[Series]:
        cutoffs = self.curves[cutoff].to_numpy()
        mean, low, high = (self.curves[column + end] / divisor for end in ("", " P10", " P90"))
        return [
            band(cutoffs, low, high, EXPECTED),
            Series("line", cutoffs, mean.to_numpy(), EXPECTED),
        ]


class Mining(NamedTuple):
    field: SimulatedField
    support: Support
    match_estimate: bool

    @classmethod
    def of(
        cls,
        simulation: SimulationResult | None,
        each: dict[str, Samples],
        grid: Grid,
        domains: Domains,
        feedback: Feedback,
    ) -> Mining:
        """As the simulation was set up, or else with the defaults and for these grades."""
        settings = Simulation(realisations=QUICK_REALISATIONS)
        if simulation:
            kept = "mining_block", "grade_control", "match_estimate"
            settings = settings.replace(**{name: getattr(simulation, name) for name in kept})
        if simulation and set(each) <= set(simulation.field.grades):
            field = simulation.field
        else:
            field = settings.fitted(each, domains, feedback)
        return cls(field, settings.mining(grid), settings.match_estimate)

    def in_words(self, length: str) -> str:
        size = tuple(np.linalg.norm(self.support.edges, axis=1).round(6))
        control = self.support.control
        selected = f"by holes {control:g} {length} apart" if control else "perfectly"
        return (
            f"Recoverable is the mean of {self.field.realisations} realisations of mining blocks "
            f"of {times(size)} {length}, selected {selected}. "
            "'Simulate' sets these. The range is from P10 to P90."
        )


def recoverable(
    mining: Mining,
    resource: Resource,
    grid: Grid,
    columns: dict[str, str],
    masses: Array,
    enclosed: bool,
    cutoffs: Array,
    levels: Array,
    units: Units,
    feedback: Feedback,
) -> Recoverable:
    """`columns` has each grade's estimates, the cut-off's first. The curves are at `levels`."""
    drawn_columns = {own for grade, own in columns.items() if grade in mining.field.grades}
    columns = {
        grade: own
        for grade, own in columns.items()
        if (behind := set(resource.estimates_behind(own))) and behind <= drawn_columns
    }
    estimates = {grade: resource.table[own].to_numpy() for grade, own in columns.items()}
    solids = resource.column("domain") if enclosed else None
    places = Places.of(resource.centres(), masses, estimates, solids)
    labels = {role.title(): resource.column(role) for role in ("domain", "class")}
    groups = {
        title: (own.cat.codes.to_numpy(), list(own.cat.categories))
        for title, own in labels.items()
        if own is not None and len(own.cat.categories) > 1
    }
    benches, floors = benches_of(resource, grid)
    strata = benches, *(codes for codes, _ in groups.values())
    rows, some = drawn(places, room_in(grid, mining.support), mining.field.realisations, *strata)
    simulated = realised(mining.field, mining.support, some, feedback)
    grades = {
        grade: np.where(np.isnan(own[:, np.newaxis]), np.nan, simulated[grade])
        for grade, own in some.estimates.items()
        if grade in simulated
    }
    factors = matching(some, grades)
    report_mismatch(factors, some.names, mining.match_estimate, feedback)
    matched(grades, factors if mining.match_estimate else {}, some.domains)
    grades = _with_formulas(grades, columns, resource, rows)

    def table(title: str, codes: Array, names: list[Any], at: Array) -> pd.DataFrame:
        feedback.check()
        sums = recovery(grades, some.weights, codes[rows], len(names), least_passing(at))
        found = _in_units(sums, at, units)
        found.insert(0, title, np.repeat(names, len(at)))
        return found[(sums.masses.mean(axis=2).ravel() > 0) | (len(names) == 1)]

    whole = table("Part", np.zeros(len(places.xyz), int), [TOTAL], levels)
    parts = [
        whole[np.isin(levels, cutoffs)],
        *(table("Part", *own, cutoffs) for own in groups.values()),
    ]
    return Recoverable(
        pd.concat(parts, ignore_index=True).drop(columns=[] if groups else "Part"),
        table("Bench floor", benches, floors, cutoffs).reset_index(drop=True),
        whole.drop(columns="Part"),
        mining.in_words(units.length),
    )


def _with_formulas(
    grades: dict[str, Array], columns: dict[str, str], resource: Resource, rows: Array
) -> dict[str, Array]:
    """Every one of `columns`, with each formula worked out on each realisation of these rows."""
    if columns.keys() <= grades.keys():
        return grades
    table, shape = resource.formula_columns(rows), next(iter(grades.values())).shape
    found = {grade: grades.get(grade, np.empty(shape)) for grade in columns}
    for realisation in range(shape[1]):
        for grade, values in grades.items():
            table[columns[grade]] = values[:, realisation]
        for name, formula in resource.formulas.items():
            table[name] = evaluate(formula, table)
        for name in columns.keys() - grades.keys():
            found[name][:, realisation] = table[name].replace([np.inf, -np.inf], np.nan)
    return found


def benches_of(resource: Resource, grid: Grid) -> tuple[Array, list[float]]:
    """Each row's level of blocks from the top, and their floors. Very thin levels are joined."""
    levels = ((resource.centres()[:, 2] - grid.corner[2]) // grid.size[2]).astype(int)
    top, joined = levels.max(), 1 + np.ptp(levels) // MOST_BENCHES
    benches = (top - levels) // joined
    floors = grid.corner[2] + (top + 1 - joined * np.arange(1, benches.max() + 2)) * grid.size[2]
    return benches, floors.round(6).tolist()


def _in_units(sums: Recovery, cutoffs: Array, units: Units) -> pd.DataFrame:
    size, first = CUBIC_METRES[units.length], next(iter(sums.metals))
    columns = {f"Cut-off ({units.grades[first]})": np.tile(cutoffs, len(sums.masses))}

    def add(title: str, values: Array, mean: Array | None = None) -> None:
        mean = values.mean(axis=2) if mean is None else mean
        for end, own in zip(("", " P10", " P90"), (mean, *low_and_high(values)), strict=True):
            columns[title + end] = own.ravel()

    add(units.mass.capitalize(), sums.masses * size / TONNES[units.mass])
    for grade, metal in sums.metals.items():
        with np.errstate(invalid="ignore"):
            known = sums.known[grade]
            mean = metal.sum(axis=2) / known.sum(axis=2)
            grades = np.where(known > 0, metal / known, mean[..., np.newaxis])
        add(f"{grade} ({units.grades.get(grade, 'unit not stated')})", grades, mean)
        if units.grades.get(grade) in get_args(GradeUnit):
            contained = metal_in(units.grades[grade], units.mass)
            add(f"{grade} metal ({contained.unit})", metal * size * contained.per_tonne)
    return pd.DataFrame(columns)
