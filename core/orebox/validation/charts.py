"""Plots that the validation steps share."""

import numpy as np
import pandas as pd

from orebox.base.figures import Axis, Chart, Series
from orebox.base.record import Array

MOST_POINTS = 5000


def thinned(table: pd.DataFrame) -> pd.DataFrame:
    """As many rows as a plot can show."""
    return table.sample(MOST_POINTS, random_state=0) if len(table) > MOST_POINTS else table


def classes(values: Array, count: int) -> Array:
    """Each value's class from 0, among at most `count` of about equal size. Ties stay together."""
    cuts = np.quantile(values, np.linspace(0, 1, count + 1)[1:-1])
    return np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]


def class_means(values: Array, of: Array) -> Array:
    return np.bincount(of, values) / np.bincount(of)


def true_against_estimated(title: str, grade: str, table: pd.DataFrame) -> Chart:
    estimates, shown = table["estimate"].to_numpy(), thinned(table)
    of = classes(estimates, int(np.clip(len(table) // 30, 1, 15)))
    ends = np.array([estimates.min(), estimates.max()])
    means = class_means(estimates, of), class_means(table["true"].to_numpy(), of)
    series = [
        Series("points", shown["estimate"].to_numpy(), shown["true"].to_numpy(), "Samples"),
        Series("line", *means, "Mean true grade"),
        Series("guide", ends, ends),
    ]
    note = "For unbiased estimates the line follows the diagonal."
    if len(shown) < len(table):
        note += f" {len(shown):,} of {len(table):,} samples are drawn."
    return Chart(title, Axis(f"Estimated {grade}"), Axis(f"True {grade}"), series, note=note)
