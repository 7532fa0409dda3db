"""Columns that formulas add to the samples, before they are composited."""

from dataclasses import replace

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.formula import PREVIEW_ROWS, Calculation, calculate, columns_in
from orebox.base.record import Array
from orebox.drillholes.averaging import majority, mean_grades
from orebox.drillholes.database import POSITION_COLUMNS, Database, Intervals

DEPTH = "depth"


def with_column(tables: Database, calculation: Calculation, feedback: Feedback) -> Database:
    """Numbers make a grade, and texts a code. Core that was never assayed gets no grade."""
    name, formula = calculation.name, calculation.formula
    known = (*tables.grades, *tables.synonyms, *tables.codes)
    if name.casefold() in (own.casefold() for own in (*known, *POSITION_COLUMNS, DEPTH)):
        raise InputError(f"The tables have a column '{name}' already. Name the formula otherwise.")
    used = columns_in(formula, list(dict.fromkeys([*known, "hole", DEPTH])))
    intervals, points, values = list(tables.intervals), tables.points, None
    blanks = 0
    if (host := _host(tables, used)) is not None:
        table = intervals[host]
        table_rows = _beside(tables, table, used)
        rows = table.assayed if table.grades else np.full(len(table.holes), True)
        values = _plain(found := calculate(formula, table_rows[rows]), rows)
        blanks += int(pd.isna(found).sum())
        intervals[host] = replace(table, values=table.values | {name: values})
    if points is not None and set(used) <= set(points):
        values = _plain(found := calculate(formula, points), np.full(len(points), True))
        blanks += int(pd.isna(found).sum())
        points = points.assign(**{name: values})
    if values is None:
        raise InputError(f"No sample has all of {', '.join(used)}, which '{name}' needs.")
    message = (
        f"These samples lack one of the columns in {name}, so it is blank there. To count a grade "
        "as zero, write (Au if known(Au) else 0)."
    )
    feedback.report(Finding("Formula left blank", message, "warning", blanks))
    tables = replace(tables, intervals=tuple(intervals), points=points)
    if values.dtype == object:
        return replace(tables, codes=(*tables.codes, name))
    units = tables.grade_units | ({name: calculation.unit} if calculation.unit else {})
    return replace(tables, grades=(*tables.grades, name), grade_units=units)


def sample_columns(tables: Database) -> pd.DataFrame:
    """All that a formula can use, on the first table of assays, or else on the points.

    Only a spread of the rows is given.
    """
    logged = ["hole", DEPTH, *(name for table in tables.intervals for name in table.values)]
    if (host := _host(tables, [])) is None:
        table = pd.DataFrame(tables.points)
    else:
        table = _beside(tables, own := tables.intervals[host], logged)[own.assayed]
    return table.iloc[:: 1 + len(table) // PREVIEW_ROWS]


def _host(tables: Database, used: list[str]) -> int | None:
    """The table of the first grade that is used, or else the first table of assays."""
    places = {name: n for n, table in enumerate(tables.intervals) for name in table.values}
    assays = [places[name] for name in (*used, *tables.grades) if name in places]
    if not set(used) <= {*places, "hole", DEPTH}:
        return None
    return next((place for place in assays if tables.intervals[place].grades), None)


def _beside(tables: Database, host: Intervals, names: list[str]) -> pd.DataFrame:
    """These columns on the host's intervals: another table's mean grade, or its main code."""
    columns = {
        "hole": pd.Categorical.from_codes(host.holes, tables.collars["hole"]),
        DEPTH: (host.tops + host.bottoms) / 2,
    }
    for table in tables.intervals:
        for name in (name for name in table.values if name in names):
            if name in table.grades:
                columns[name] = mean_grades(host, table, name)[0]
            else:
                codes = table.categories[name]
                places = pd.Index(codes).get_indexer(majority(host, table, name))
                columns[name] = pd.Categorical.from_codes(places, codes)
    return pd.DataFrame(columns)


def _plain(values: Array | pd.Categorical, rows: Array) -> Array:
    if isinstance(values, pd.Categorical):
        column = np.full(len(rows), "", object)
        column[rows] = np.append(values.categories, "")[values.codes]
    else:
        column = np.full(len(rows), np.nan)
        column[rows] = values
    return column
