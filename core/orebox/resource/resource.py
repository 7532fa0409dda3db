"""Putting several estimates side by side. Each block stands alone, so tiles can go one by one."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.formula import DENSITY_UNIT, Calculation, calculate, columns_in
from orebox.base.record import Array
from orebox.base.registry import ESTIMATORS
from orebox.blocks.model import GEOMETRY, BlockModel, Blocks, aligned, free_name
from orebox.blocks.side_by_side import rows_in_common, taken
from orebox.grid.grid import Grid
from orebox.grid.sub_blocks import SubBlocks
from orebox.resource.classes import Classifier
from orebox.resource.density import HEAVIEST, LIGHTEST, Densities
from orebox.simulation.confidence import ConfidenceTest
lazy from orebox.simulation.result import SimulationResult
lazy from orebox.validation.uncertainty import UncertaintyResult

SHARED = ("domain", "proportion")
MOST_PIECES = 4
ROWS_AT_ONCE = 32_768


class Resource(Blocks):
    """Every estimate in one table, under the names that are exported.

    `grades` gives the grade behind each column of estimates, and `titles` says how it was made.
    `roles` gives the columns of "domain", "proportion", "density" and "class", where there are any.
    `estimates` names the estimate behind each column of them, and `proportions` gives the column
    of its own proportions, if the ground that was assayed for it differs from the first's.
    `class_rule` says how the classes were drawn, and `test` is the user's for confidence.
    `calculated` has the unit, if any, of each column that a formula made, and `formulas` the
    formula.
    """

    grades: dict[str, str]
    titles: dict[str, str]
    roles: dict[str, str]
    estimates: dict[str, str] = field(default_factory=dict)
    proportions: dict[str, str] = field(default_factory=dict)
    automatic_density: bool = False
    class_rule: str = ""
    test: ConfidenceTest | None = None
    calculated: dict[str, str] = field(default_factory=dict)
    formulas: dict[str, str] = field(default_factory=dict)

    @property
    def codes(self) -> list[str]:
        return list(self.table.select_dtypes("category"))

    @property
    def grade_names(self) -> list[str]:
        return list(dict.fromkeys(self.grades.values()))

    def formula_columns(self, rows: Array | slice = slice(None)) -> pd.DataFrame:
        """All that a formula can use."""
        return self.table.iloc[rows].assign(**dict(zip("xyz", self.centres(rows).T, strict=True)))

    def estimates_behind(self, column: str) -> list[str]:
        """The columns of estimates that a column is, or is calculated from."""
        if column not in self.formulas:
            return [column] * (column in self.estimates)
        used = columns_in(self.formulas[column], [*self.table, *"xyz"])
        return list(dict.fromkeys(own for name in used for own in self.estimates_behind(name)))

    def scaled(self, shares: Array) -> Resource:
        """With only these shares of each row counting."""
        name = self.roles.get("proportion") or free_name("proportion", self.table, "block_{}")
        columns = {
            own: self.table.get(own, 1.0) * shares for own in (name, *self.proportions.values())
        }
        table, roles = self.table.assign(**columns), self.roles | {"proportion": name}
        return replace(self, table=table, roles=roles)

    def distance_column(self, column: str) -> str:
        """The column of distances to the samples, for a column of estimates."""
        names = f"{column}_distance", "block_distance", "distance"
        return next(name for name in names if name in self.table)

    def shares(self, column: str) -> Array:
        """The share of each row's block that a column of estimates stands for."""
        own = self.proportions.get(column) or self.roles.get("proportion")
        shares = self.table[own].to_numpy(float).round(6) if own else 1.0
        return np.where(self.table[column].notna(), shares * self.fractions, 0)

    def column(self, role: str) -> pd.Series | None:
        return self.table[self.roles[role]] if role in self.roles else None

    def by_block(self, cells: Array | None = None) -> tuple[Blocks, int]:
        """One row for each block, or for each of these cells, and how many pieces did not fit.

        A divided block's largest piece fills the usual columns, its second those that end in
        "_2", and so on. Sub-blocks keep a row each, and blank ones fill the rest of these cells.
        """
        if isinstance(grid := self.grid, Grid) and self.boxes is not None:
            parents = SubBlocks.whole(self.cells[:0] if cells is None else cells, grid.splits)
            sets = [
                self,
                *[Blocks.bare(grid, parents.parents, False, parents.boxes)] * bool(parents),
            ]
            filled, (rows, *_) = rows_in_common(sets)
            return replace(filled, table=taken(self.table, rows)), 0
        if not self.divided:
            wanted = self.cells if cells is None else cells
            return Blocks(self.grid, wanted, aligned(self.table, self.cells, wanted), False), 0
        ranks = self.ranks(self.table[self.roles["proportion"]])
        wanted = self.cells[ranks == 0] if cells is None else cells
        most = min(MOST_PIECES, len(self.table[self.roles["domain"]].cat.categories))
        columns: dict[str, pd.Series] = {}
        for rank in range(most):
            names = (
                [*self.grades, *self.roles.values(), *self.proportions.values()]
                if rank
                else self.table.columns
            )
            piece = aligned(self.table.loc[ranks == rank, names], self.cells[ranks == rank], wanted)
            for name, values in piece.items():
                title = free_name(f"{name}_{rank + 1}", columns, "piece_{}") if rank else name
                columns[title] = values
        return Blocks(self.grid, wanted, pd.DataFrame(columns), False), int((ranks >= most).sum())


@dataclass
class Assembler:
    calibrations: dict[str, UncertaintyResult] = field(default_factory=dict)
    classifier: Classifier | None = None
    densities: Densities | None = None
    density_estimate: str | None = None
    simulation: SimulationResult | None = None
    test: ConfidenceTest | None = None
    formulas: tuple[Calculation, ...] = ()
    unmeasured: int = 0
    left_blank: Counter[str] = field(default_factory=Counter)

    def combine(self, models: dict[str, BlockModel], feedback: Feedback) -> Resource:
        """The blocks that any estimate has, by the estimates' names."""
        if len({model.divided for model in models.values()}) > 1:
            raise InputError("Give every estimate the same choice of 'Partial blocks'.")
        first = next(iter(models.values()))
        graded = {name: model for name, model in models.items() if name != self.density_estimate}
        base, rows = rows_in_common(list(models.values()))
        tables = {
            name: taken(models[name].table, own) for name, own in zip(models, rows, strict=True)
        }
        shared = _shared([tables[name] for name in graded | models])
        base = replace(base, table=pd.DataFrame(shared, range(len(base))))
        derived = self._derived(base, tables, feedback)
        if self.densities:
            shared["density"] = self._density(self.densities, base, tables, feedback)
        if self.classifier:
            shared["class"] = pd.Categorical.from_codes(derived["", "class"], self.classifier.names)

        titles = _column_names(models)
        columns: dict[str, Any] = {titles[name]: tables[name]["estimate"] for name in models}

        def add(name: str, values: Any) -> str:
            name = free_name(name, [*GEOMETRY, *columns], "block_{}")
            columns[name] = values
            return name

        roles = {role: add(role, values) for role, values in shared.items()}
        cut = {("proportion" in own.table, own.assayed_only) for own in graded.values()}
        proportions = {
            titles[name]: add(f"{titles[name]}_proportion", _proportions(tables[name]))
            for name in list(graded)[1:]
            if len(cut) > 1 or (True, True) in cut
        }
        for (name, bound), values in derived.items():
            if name:
                add(f"{titles[name]}_{bound}", values)
        for name, table in tables.items():
            for own in table.columns.drop(["estimate", *SHARED], errors="ignore"):
                add(f"{titles[name]}_{own}" if len(models) > 1 else own, table[own])
        for own, values in self.simulation.beside(base).items() if self.simulation else ():
            add(str(own), values)
        resource = Resource(
            first.grid,
            base.cells,
            pd.DataFrame(columns, copy=False),
            first.divided,
            {titles[name]: model.grade for name, model in graded.items()},
            {
                titles[name]: f"{name} ({ESTIMATORS[model.method].title})"
                for name, model in graded.items()
            },
            roles,
            {titles[name]: name for name in graded},
            proportions,
            bool(self.densities and self.densities.model),
            self.classifier.in_words() if self.classifier else "",
            self.test,
            boxes=base.boxes,
        )
        resource = reduce(_with_column, self.formulas, resource)
        for name in resource.formulas:
            some = resource.table[resource.estimates_behind(name)].notna().any(axis=1)
            self.left_blank[name] += int((some & resource.table[name].isna()).sum())
        return resource

    def report(self, feedback: Feedback) -> None:
        message = "These blocks take the density stated for their domain, or else its mean."
        feedback.report(Finding("No estimated density", message, count=self.unmeasured))
        for name, count in self.left_blank.items():
            message = (
                f"These blocks lack one of the grades in {name}, so it is blank there, and they "
                "pass no cut-off on it. To count a grade as zero, write (Au if known(Au) else 0)."
            )
            feedback.report(Finding("Formula left blank", message, "warning", count))

    def _density(
        self,
        densities: Densities,
        base: Blocks,
        tables: dict[str, pd.DataFrame],
        feedback: Feedback,
    ) -> Array:
        domains = base.table["domain"].array if "domain" in base.table else None
        estimated = densities.interpolated(base, domains, feedback)
        if self.density_estimate:
            estimated = tables[self.density_estimate]["estimate"].to_numpy()
        if estimated is not None:
            self.unmeasured += int((~(estimated > 0)).sum())
        return densities.at(len(base), domains, estimated)

    def _derived(
        self, base: Blocks, tables: dict[str, pd.DataFrame], feedback: Feedback
    ) -> dict[tuple[str, str], Array]:
        """The columns that need a search round each block: bounds by estimate, and the class."""
        grades = {name: tables[name]["estimate"].to_numpy() for name in self.calibrations}
        found = {
            (name, bound): np.empty(len(base), np.float32)
            for name in self.calibrations
            for bound in ("p10", "p90")
        }
        if self.classifier:
            found["", "class"] = np.empty(len(base), np.int16)
        labels = base.table["domain"].array if "domain" in base.table else None

        def fill(start: int, _: Feedback) -> None:
            rows = slice(start, start + ROWS_AT_ONCE)
            xyz = base.centres(rows)
            domains = None if labels is None else np.asarray(labels[rows], dtype=object)
            for name, calibration in self.calibrations.items():
                bounds = calibration.bounds(xyz, grades[name][rows], domains)
                found[name, "p10"][rows], found[name, "p90"][rows] = bounds
            if self.classifier:
                found["", "class"][rows] = self.classifier.classes(xyz, domains)

        if found:
            list(feedback.map(fill, range(0, len(base), ROWS_AT_ONCE)))
        return found


def _with_column(resource: Resource, calculation: Calculation) -> Resource:
    name, table, unit = calculation.name, resource.table, calculation.unit
    values = calculate(calculation.formula, resource.formula_columns())
    coded = isinstance(values, pd.Categorical)
    if unit == DENSITY_UNIT:
        if coded or not ((values >= LIGHTEST) & (values <= HEAVIEST)).all():
            raise InputError(
                f"'{calculation.formula}' gives some blocks no density, or one that no rock has."
            )
        column = resource.roles.get("density") or free_name(name, [*GEOMETRY, *table], "block_{}")
        roles = resource.roles | {"density": column}
        return replace(
            resource, table=table.assign(**{column: values}), roles=roles, automatic_density=False
        )
    if name in table or name in GEOMETRY:
        raise InputError(f"The model has a column '{name}' already. Give the formula another name.")
    formulas = resource.formulas | {name: calculation.formula}
    resource = replace(resource, table=table.assign(**{name: values}), formulas=formulas)
    if coded:
        return resource
    return replace(
        resource,
        grades=resource.grades | {name: name},
        titles=resource.titles | {name: f"{name} = {calculation.formula}"},
        calculated=resource.calculated | {name: unit},
    )


def _shared(tables: list[pd.DataFrame]) -> dict[str, Any]:
    """The domain and the proportion, each from the first table that has the row."""
    columns = {
        "domain": [table["domain"] for table in tables if "domain" in table],
        "proportion": [*map(_proportions, tables)] * any("proportion" in own for own in tables),
    }
    return {name: reduce(pd.Series.fillna, own) for name, own in columns.items() if own}


def _proportions(table: pd.DataFrame) -> pd.Series:
    whole = pd.Series(np.float32(1), table.index).where(table["estimate"].notna())
    return table.get("proportion", whole)


def _column_names(models: dict[str, BlockModel]) -> dict[str, str]:
    """A grade's first estimate takes its name. Later ones add their method, then a number."""
    names: dict[str, str] = {}
    for estimate, model in models.items():
        grade = free_name(model.grade, GEOMETRY, "{}_grade")
        by_method = f"{grade}_{model.method.replace('-', '_')}"
        choices = [grade, by_method, *(f"{by_method}_{n}" for n in range(2, len(models) + 2))]
        taken = {name.casefold() for name in names.values()}
        names[estimate] = next(name for name in choices if name.casefold() not in taken)
    return names
