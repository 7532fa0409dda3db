"""A shape's attribute, summed up for colouring and filtering."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from orebox.base.record import Array
from orebox_resources.colours import CLASSES

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_SIZE = 100_000
# pandas holds the interpreter lock while it reads text, so it is given a little at a time.
TEXT_CHUNK = 100_000

# Columns that mean something to the view. See `Shape`.
HOLE, TREE, BRANCH, UNCERTAIN = "hole", "tree", "branch", "uncertain"


@dataclass(frozen=True, eq=False)
class Numbers:
    """`sample` ascends, and holds finite values only, with the least and most among them."""

    values: Array
    sample: Array

    def quantile(self, share: float) -> float:
        return float(self.sample[round(share * (len(self.sample) - 1))])


@dataclass(frozen=True, eq=False)
class Categories:
    """`codes` point into `names`, and are -1 where there is no value."""

    codes: Array
    names: tuple[str, ...]

    def among(self, names: tuple[str, ...]) -> Array:
        wanted = set(names)
        return np.array([*(name in wanted for name in self.names), False])[self.codes]


Column = Numbers | Categories


def is_numeric(series: pd.Series) -> bool:
    return series.dtype.kind in "iuf" and series.name not in (TREE, BRANCH)


def summed_up(series: pd.Series) -> Column:
    return _numbers(series) if is_numeric(series) else _categories(series)


def in_natural_order(names: set[str]) -> tuple[str, ...]:
    """Sorted so that 2 comes before 10, and resource classes come first, from the surest."""
    ranks = {name: rank for rank, name in enumerate(CLASSES)}

    def key(name: str) -> tuple[int, str, str]:
        return ranks.get(name.lower(), len(ranks)), re.sub(r"\d+", _padded, name), name

    return tuple(sorted(names, key=key))


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(20)


def _numbers(series: pd.Series) -> Numbers:
    plain = isinstance(series.dtype, np.dtype)
    values = series.to_numpy() if plain else series.to_numpy(float, na_value=np.nan)
    known = np.isfinite(values)
    finite = values if known.all() else values[known]
    if len(finite) > SAMPLE_SIZE:
        rows = np.random.default_rng(0).integers(len(finite), size=SAMPLE_SIZE)
        finite = np.append(finite[rows], [finite.min(), finite.max()])
    return Numbers(values, np.sort(finite).astype(float) if len(finite) else np.zeros(1))


def _categories(series: pd.Series) -> Categories:
    starts = range(0, len(series), TEXT_CHUNK)
    parts = [series.iloc[start : start + TEXT_CHUNK].factorize() for start in starts]
    labels = [[_label(value) for value in found.tolist()] for _, found in parts]
    names = in_natural_order({label for part in labels for label in part})
    places = {name: place for place, name in enumerate(names)}
    codes = np.empty(len(series), np.int32)
    for start, (local, _), part in zip(starts, parts, labels, strict=True):
        codes[start : start + TEXT_CHUNK] = np.array([*map(places.get, part), -1])[local]
    return Categories(codes, names)


def _label(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.15g}" if isinstance(value, float) else str(value)
