"""Values as they read in a table, in the window and the report alike."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.text.numerals import numeral

MOST_VALUES_MEASURED = 1000
MOST_DECIMALS = 6


def cell_text(value: Any) -> str:
    if value is None or value is pd.NA:
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer | Decimal):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        number = float(value)
        return "" if np.isnan(number) else numeral(number, decimals=int(abs(number) < 1e7))
    return str(value)


def holds_numbers(values: pd.Series) -> bool:
    """A `Decimal` is a number that has been rounded for the reader."""
    return values.dtype.kind in "iuf" or pd.api.types.infer_dtype(values.head(100)) == "decimal"


def column_format(values: pd.Series) -> Callable[[Any], str]:
    """One number of decimals for a column, so that its points line up: four figures of its
    middle value. A value that this would leave with under two figures keeps its own four."""
    if not pd.api.types.is_float_dtype(values):
        return cell_text
    measured = values.iloc[:: len(values) // MOST_VALUES_MEASURED + 1]
    sizes = np.abs(measured.to_numpy(float, na_value=np.nan))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not len(sizes):
        return cell_text
    middle = np.median(sizes)
    decimals = int(np.clip(3 - np.floor(np.log10(middle)), sizes.max() < 1e7, MOST_DECIMALS))
    whole_column = len(measured) == len(values)
    while whole_column and decimals and np.allclose(sizes.round(decimals - 1), sizes, 1e-12, 0):
        decimals -= 1

    def text(value: Any) -> str:
        if pd.isna(value) or (
            abs(value) < 10.0 ** (1 - decimals) and value != round(value, decimals)
        ):
            return cell_text(value)
        return f"{value + 0.0:,.{decimals}f}"

    return text
