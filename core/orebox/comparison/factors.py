"""The tables of a reconciliation."""

from typing import Any

import numpy as np
import pandas as pd

from orebox.base.record import Array
from orebox.comparison.reported import ReportedModel, passes, ratio
from orebox.comparison.tables import Sides, paired, with_ratios
from orebox.resource.reporting.totals import TOTAL

NAMES = MODEL, CONTROL = "Model", "Grade control"
OUTCOMES = ("Ore", "Ore was waste", "Waste was ore", "Waste")


def outcomes(predicted: Array, actual: Array, cutoff: float) -> pd.Categorical:
    codes = 2 * ~passes(predicted, cutoff) + ~passes(actual, cutoff)
    return pd.Categorical.from_codes(codes, list(OUTCOMES))


def factors(
    sides: Sides, cutoff: float, milled: tuple[float, float] | None, model: ReportedModel
) -> pd.DataFrame:
    """The mass, grade and metal of the ore, as each source has them."""
    metal, scale = model.metal(model.grade)
    ore: dict[str, tuple[Any, Any]] = {}
    for name, (grades, masses) in sides.items():
        masses = masses * passes(grades, cutoff)
        ore[name] = masses.sum(), masses @ grades
    if milled:
        ore["Mill"] = milled[0], milled[0] * milled[1]
    table = {
        name: np.array([m, ratio(total, m), total * scale]) for name, (m, total) in ore.items()
    }
    pairs = {"F1": (CONTROL, MODEL), "F2": ("Mill", CONTROL), "F3": ("Mill", MODEL)}
    ratios = {
        name: ratio(table[top], table[bottom]).round(3)
        for name, (top, bottom) in pairs.items()
        if top in table
    }
    measures = {"Ore": [model.mass, f"{model.grade} ({model.unit})", metal]}
    return pd.DataFrame(measures | table | ratios)


def by_bench(sides: Sides, floors: Array, cutoff: float, model: ReportedModel) -> pd.DataFrame:
    """The ore on each bench from the top, then on all, and the share that was misclassified."""
    levels, benches = np.unique(-floors.round(4), return_inverse=True)

    def summed(values: Array) -> Array:
        return np.append(np.bincount(benches, values), values.sum())

    ore = {name: passes(grades, cutoff) for name, (grades, _) in sides.items()}
    sums = {
        name: (summed(masses * ore[name]), summed(masses * ore[name] * grades))
        for name, (grades, masses) in sides.items()
    }
    names = np.array([*(f"{-level + 0.0:.10g}" for level in levels), TOTAL])
    masses = sides[MODEL][1]
    wrong = 100 * summed(masses * (ore[MODEL] != ore[CONTROL])) / summed(masses)
    table = with_ratios(paired(sums, model, {"Bench floor": names}), "F1")
    return table.assign(**{"Misclassified (%)": wrong})


def misclassification(sides: Sides, cutoff: float, model: ReportedModel) -> pd.DataFrame:
    (predicted, masses), (actual, _) = sides.values()
    found = outcomes(predicted, actual, cutoff)
    mass, expected, held = (
        np.bincount(found.codes, masses * own, len(found.categories))
        for own in (1, predicted, actual)
    )
    grade, (metal, scale) = f"{model.grade} ({model.unit})", model.metal(model.grade)
    columns = {
        "Outcome": list(found.categories),
        model.mass: mass,
        "Share (%)": 100 * mass / mass.sum(),
        f"{grade}: {MODEL}": ratio(expected, mass),
        f"{grade}: {CONTROL}": ratio(held, mass),
        f"{metal}: {CONTROL}": held * scale,
    }
    return pd.DataFrame(columns)
