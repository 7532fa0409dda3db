"""Sums over the blocks at or above each cut-off, by domain and class."""

import math

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.grid.grid import Grid
from orebox.resource.resource import Resource

TOTAL = "Total"
ROWS_AT_ONCE = 500_000
CUTOFF_TOLERANCE = 1e-6


def least_passing(cutoffs: Array | float) -> Array:
    """A block of 0.3 must pass a cut-off of 0.3, whatever rounding its estimate went through."""
    return np.subtract(cutoffs, CUTOFF_TOLERANCE * np.abs(cutoffs))


def totals(
    resource: Resource,
    grid: Grid,
    columns: list[str],
    cutoffs: Array,
    density: float | None,
    feedback: Feedback,
) -> pd.DataFrame:
    """A row for each domain, class and cut-off on the first column, with totals over each.

    "volume" is in the grid's own unit, and "mass" is volume x density. Under each column's place
    in `columns` is its sum of mass x grade, and under "mass" and that place the mass it covers.
    """
    labels = [_several_names(resource.column(role)) for role in ("domain", "class")]
    shape = (*(max(1, len(names)) for names in labels), len(cutoffs) + 1)
    thresholds = least_passing(cutoffs)

    def sums_of(start: int, _: Feedback) -> Array:
        part = resource.rows(slice(start, start + ROWS_AT_ONCE))
        table = part.table
        own = {role: table[name] for role, name in resource.roles.items()}
        grades = table[columns[0]].to_numpy()
        passed = np.where(np.isnan(grades), 0, np.searchsorted(thresholds, grades, side="right"))
        codes = [own[role].cat.codes if role in own else 0 * passed for role in ("domain", "class")]
        bins = np.ravel_multi_index((*codes, passed), shape)
        shares, whole = part.shares(columns[0]), block_masses(part, grid, density)
        covered = [whole * np.minimum(shares, part.shares(name)) for name in columns]
        metals = [own * table[name].fillna(0) for own, name in zip(covered, columns, strict=True)]
        weights = [math.prod(grid.size) * shares, whole * shares, *metals, *covered]
        return np.array([np.bincount(bins, weight, math.prod(shape)) for weight in weights])

    sums = np.asarray(sum(feedback.map(sums_of, range(0, len(resource), ROWS_AT_ONCE))))
    sums = sums.reshape(-1, *shape)[..., ::-1].cumsum(axis=-1)[..., -2::-1]
    for axis, names in enumerate(labels, 1):
        if names:
            sums = np.concatenate([sums.sum(axis=axis, keepdims=True), sums], axis=axis)
    places = range(len(columns))
    index = pd.MultiIndex.from_product(
        [*(range(-1, len(names)) for names in labels), cutoffs], names=["domain", "class", "cutoff"]
    )
    table = pd.DataFrame(
        sums.reshape(len(sums), -1).T,
        index,
        ["volume", "mass", *places, *(f"mass {n}" for n in places)],
    )
    table = table.reset_index()
    for role, names in zip(("domain", "class"), labels, strict=True):
        table[f"whole_{role}"] = table[role] < 0
        table[role] = np.array([*names, TOTAL], dtype=object)[table[role]]
    return table


def block_masses(resource: Resource, grid: Grid, density: float | None) -> Array:
    """Each row's whole block x its density, which is the model's own unless one is given."""
    densities = np.full(len(resource), density) if density else resource.column("density")
    return math.prod(grid.size) * np.asarray(densities, float)


def _several_names(column: pd.Series | None) -> list[str]:
    """A lone domain needs no rows of its own, since they would repeat the totals."""
    names = [] if column is None else list(column.cat.categories)
    return names if len(names) > 1 else []


def round_cutoffs(grades: Array, steps: int) -> Array:
    """Round cut-offs from zero to near the highest grades, in about this many steps."""
    spread = grades[:: 1 + len(grades) // 200_000]
    top = float(np.nanquantile(np.append(spread, np.nanmax(grades)), 0.995))
    if top <= 0:
        return np.zeros(1)
    power = 10.0 ** math.floor(math.log10(top / steps))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= top / steps)
    return np.array([float(f"{place * step:.10g}") for place in range(int(top / step + 1e-6) + 1)])
