"""A resource statement as the reporting codes ask: by class, rounded, and with no grand total."""

from decimal import Decimal

import numpy as np
import pandas as pd

from orebox.base.figures import Table
from orebox.base.text.rounding import to_figures
from orebox.resource.reporting.totals import TOTAL
from orebox.simulation.confidence import CLASSES

TITLE = "Resource statement"
MEASURED, INDICATED, INFERRED = CLASSES
FIGURES, INFERRED_FIGURES = 3, 2


def statement(rows: pd.DataFrame, mass: str, terms: str) -> Table:
    """`rows` are a tonnage table's at one cut-off, for the whole model and for each class."""
    classes = rows["Class"].str.strip().str.capitalize()
    numbers = rows.select_dtypes("number").iloc[:, 2:].set_axis(classes)
    numbers = numbers.drop(columns=numbers.filter(like=" known in ").columns)
    found = {name: numbers.loc[[name]] for name in CLASSES if name in numbers.index}
    if MEASURED in found and INDICATED in found:
        both = {f"{MEASURED} + {INDICATED}": numbers.loc[[MEASURED, INDICATED]]}
        found = {name: found[name] for name in CLASSES[:2]} | both | found
    note = f"{terms} Figures are rounded, so they may not add up."
    if not found:
        found = {"Unclassified: not a resource": numbers.loc[[TOTAL]]}
        note += " No block above the cut-off is Measured, Indicated or Inferred."
    elif left := [name for name in numbers.index if name not in (*CLASSES, TOTAL)]:
        note += f" Left out, as not a resource: {', '.join(left)}."
    table = [{"Class": name} | _rounded(own, mass, name) for name, own in found.items()]
    return Table(TITLE, pd.DataFrame(table), note, leads=True)


def _rounded(parts: pd.DataFrame, mass: str, name: str) -> dict[str, Decimal | float]:
    figures = INFERRED_FIGURES if name == INFERRED else FIGURES

    def combined(column: str) -> float:
        if column == mass or " metal (" in column:
            return parts[column].sum()
        known = parts[parts[column].notna()]
        return np.average(known[column], weights=known[mass]) if len(known) else np.nan

    return {column: to_figures(combined(column), figures) for column in parts}
