"""Columns as plain arrays: numbers with NaN for missing, and texts with ""."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from orebox.base.record import Array


def for_kernel(column: Array, dtype: type = float) -> Array:
    """In the one form that kernels are compiled for."""
    return np.require(column, dtype, ["C", "W"])


def filled(column: Array) -> Array:
    return ~np.isnan(column) if column.dtype.kind == "f" else column != ""


def _blanks(like: Array, count: int) -> Array:
    return np.full(count, np.nan) if like.dtype.kind == "f" else np.full(count, "", object)


def stacked(parts: list[dict[str, Array]], counts: list[int]) -> dict[str, Array]:
    """Columns end to end, blank where a part lacks them."""
    if len(parts) == 1:
        return dict(parts[0])
    like = {name: column for part in parts for name, column in part.items()}
    return {
        name: np.concatenate(
            [
                part[name] if name in part else _blanks(like[name], count)
                for part, count in zip(parts, counts, strict=True)
            ]
        )
        for name in like
    }


def frame(columns: Mapping[str, Array]) -> pd.DataFrame:
    """A DataFrame over these arrays, with no copying and no conversion of text."""
    series = {name: pd.Series(part, dtype=part.dtype, copy=False) for name, part in columns.items()}
    return pd.DataFrame(series, copy=False)


def titled(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=str.capitalize)


def categorical(codes: Array, categories: list[str]) -> pd.Categorical:
    places, distinct = pd.factorize(codes)
    return pd.Categorical.from_codes(pd.Index(categories).get_indexer(distinct)[places], categories)


def first_of_each(keys: Array) -> Array:
    """Whether each item differs from the one before it."""
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    return first


def counting(counts: Array) -> tuple[Array, Array]:
    """For groups of these sizes: each member's group, and its place in the group."""
    groups = np.repeat(np.arange(len(counts)), counts)
    return groups, np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]
