"""Labelled blast holes, which shape the units beside the logs."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.source import Source
from orebox.domains.intervals import as_logs
from orebox.geology.logs import Logs
from orebox.io.names import find_name, listed
from orebox.io.tables import read_table

STARTS, ENDS = ([f"{axis}_{end}" for axis in "xyz"] for end in ("from", "to"))
NUMBERS = ["from", "to", "probability", *STARTS, *ENDS]
LEAST_PROBABILITY = 0.8


def read_blast_labels(files: Sequence[Source], feedback: Feedback) -> pd.DataFrame:
    """The sure intervals, down each hole. Holes of one name in two files stay two holes."""
    parts = []
    for number, source in enumerate(files, 1):
        table = read_table(source, feedback)
        columns = {name: find_name(name, table.names) or "" for name in ("hole", "unit", *NUMBERS)}
        if lacking := [name for name, column in columns.items() if not column]:
            raise InputError(
                f"{table.file} lacks the columns {listed(lacking)}. Export the blast-hole labels "
                "as 'Intervals with positions'."
            )
        part = pd.DataFrame({name: table.measures(columns[name]) for name in NUMBERS})
        names = table.texts(columns["hole"])
        holes = pd.Series(names + f" (bench {number})").mask(names == "")
        parts.append(part.assign(hole=holes, domain=table.texts(columns["unit"])))
    runs = pd.concat(parts).sort_values(["hole", "from"])
    whole = runs.notna().all(axis=1) & (runs["to"] > runs["from"]) & (runs["domain"] != "")
    sure = whole & (runs["probability"] >= LEAST_PROBABILITY)
    message = f"They are incomplete, or have a probability under {LEAST_PROBABILITY:g}."
    feedback.report(Finding("Labelled intervals not used", message, count=int((~sure).sum())))
    return runs[sure].reset_index(drop=True)


def with_blast_labels(logs: Logs, runs: pd.DataFrame, units: Array, step: float) -> Logs:
    """`units` has a number for each run. Blast holes are straight."""
    firsts, lasts = (runs.drop_duplicates("hole", keep=end) for end in ("first", "last"))
    tops, starts = firsts["from"].to_numpy(), firsts[STARTS].to_numpy()
    ways = (lasts[ENDS].to_numpy() - starts) / (lasts["to"].to_numpy() - tops)[:, np.newaxis]

    def positions(holes: Array, depths: Array) -> Array:
        rows = pd.Index(firsts["hole"]).get_indexer(holes)
        return starts[rows] + (depths - tops[rows])[:, np.newaxis] * ways[rows]

    own = as_logs(runs, units, positions, step, pd.DataFrame(columns=["x", "y", "z"]))
    return Logs(
        *(np.concatenate([getattr(part, f.name) for part in (logs, own)]) for f in fields(own))
    )
