"""The holes and settings behind a model, and how they differ from another's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.settings import Settings
from orebox.base.source import Source, sources_in
from orebox.drillholes.database import Database
from orebox.project.plan import Plan
from orebox.resource.resource import Resource

NO_HOLE = "Points with no hole"
SETTING = ["Step", "Estimate", "Setting"]


def hole_digests(tables: Database) -> pd.DataFrame:
    """For each hole, a hash of its collar, its survey and each column. Row order plays no part."""
    names, stations = tables.collars["hole"].to_numpy(object), tables.stations
    parts = [
        ("collar", names, tables.collars[[*"xyz", "depth"]]),
        (
            "survey",
            names[stations.holes],
            _frame(stations.depths, stations.azimuths, stations.dips),
        ),
    ]
    for table in tables.intervals:
        for name, values in table.values.items():
            parts.append((name, names[table.holes], _frame(table.tops, table.bottoms, values)))
    if (points := tables.points) is not None:
        holes = np.asarray(points["hole"] if "hole" in points else [NO_HOLE] * len(points), object)
        for name in points.columns.intersection([*tables.grades, *tables.codes]):
            parts.append((name, holes, points[[*"xyz", name]]))
    digests: dict[str, pd.Series] = {}
    for name, holes, rows in parts:
        known = (rows.iloc[:, -1].notna() & (rows.iloc[:, -1] != "")).to_numpy()
        hashes = pd.util.hash_pandas_object(rows[known], index=False) // 2**24
        own = hashes.astype(np.int64).groupby(holes[known]).sum() % 2**40
        digests[name] = own.add(digests[name], fill_value=0) if name in digests else own
    return pd.DataFrame(digests).fillna(0).astype(np.int64)


def holes_that_differ(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    both, columns = (
        after.index.intersection(before.index),
        after.columns.union(before.columns, sort=False),
    )
    old, new = (own.reindex(index=both, columns=columns, fill_value=0) for own in (before, after))
    differs = (old != new).to_numpy()
    rows = [
        *((hole, "Added", "") for hole in after.index.difference(both)),
        *((hole, "Removed", "") for hole in before.index.difference(both)),
        *(
            (hole, "Changed", ", ".join(columns[own]))
            for hole, own in zip(both, differs, strict=True)
            if own.any()
        ),
    ]
    return pd.DataFrame(rows, columns=["hole", "Change", "What differs"])


def settings_used(plan: Plan, resource: Resource) -> pd.DataFrame:
    """Every setting behind the tonnes. An estimate goes by its column, which outlives renaming."""
    columns = {estimate: column for column, estimate in resource.estimates.items()}
    rows = [
        (step.title, columns.get(node.estimate, node.estimate) * step.for_one_estimate, *own)
        for node in plan.lineage(plan.node("tonnage"))
        for step in [plan.step(node)]
        for own in _flattened(step)
    ]
    table = pd.DataFrame(rows, columns=[*SETTING, "Value", "Default"])
    return table.drop_duplicates(SETTING, ignore_index=True)


def settings_that_differ(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """A setting that only one version has is listed unless it is at its default."""
    table = before.merge(after, "outer", SETTING, suffixes=(" before", " after"))
    given = table[["Default before", "Default after"]].eq(False).any(axis=1)
    table = table[given & (table["Value before"] != table["Value after"])]
    table = table[[*SETTING, "Value before", "Value after"]].fillna("not used")
    return table.set_axis([*SETTING, "Before", "After"], axis=1).reset_index(drop=True)


def _frame(*columns: Any) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(columns)))


def _flattened(settings: Settings, within: str = "") -> Iterator[tuple[str, str, bool]]:
    given, words = settings.changed(), settings.described()
    for name, field in type(settings).model_fields.items():
        title, value = within + (field.title or name), getattr(settings, name)
        if isinstance(value, Settings) and not isinstance(value, Source):
            yield title, getattr(value, "title", "given"), name not in given
            yield from _flattened(value, f"{title}: ")
            continue
        for own in sources_in(value):
            yield f"{title}: {own.name}", f"{len(own.data):,} bytes ({own.digest[:6]})", False
        parts = value if isinstance(value, tuple) else (value,)
        if not any(isinstance(own, Source) for own in parts):
            yield title, words[field.title or name], name not in given
