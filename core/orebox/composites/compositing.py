"""The step that brings assays to one length."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Marker, Series, Table
from orebox.base.findings import Finding, Severity
from orebox.base.mentions import mention
from orebox.base.record import Array
from orebox.base.settings import setting
from orebox.base.step import Step
from orebox.base.text.rounding import significant
from orebox.composites.composites import Composites, metal_balance
from orebox.composites.cutting import (
    Residual,
    commonest_length,
    cut,
    sampled_runs,
    split_at_contacts,
)
from orebox.drillholes.averaging import majority, mean_grades
from orebox.drillholes.columns import frame, stacked, titled
from orebox.drillholes.database import POSITION_COLUMNS, Database, Intervals, interleaved
from orebox.drillholes.desurvey import Drillholes

if TYPE_CHECKING:
    from orebox.domains.domains import Domains


class Compositing(Step[Composites]):
    """Averages the assays over equal lengths, so that each sample stands for as much core.

    A composite never crosses a domain contact. Ground with no assay does not dilute it, unless
    the tables count such ground as zero. Points pass through unchanged.
    """

    name = "composites"
    title = "Compositing"
    group = "Samples"

    length: float | None = setting(
        None,
        "Composite length",
        "By default, the commonest length of the assays. 0 keeps the intervals as they are.",
        unit="length",
        flag="--composite",
        ge=0,
    )
    residual: Residual = setting(
        "merge",
        "Short end pieces",
        "What becomes of a last piece under half the length: it is merged with the one above, "
        "kept as its own, or dropped.",
    )
    min_coverage: float = setting(
        50.0,
        "Minimum coverage",
        "A composite has a grade only if this much of its length was assayed.",
        unit="percent",
        ge=0,
        le=100,
    )

    def run(
        self, tables: Database, drillholes: Drillholes, domains: Domains, feedback: Feedback
    ) -> Composites:
        assays = [table for table in tables.intervals if table.grades and len(table.holes)]
        usual = commonest_length(assays) if assays else 0.0
        length = 0.0 if not usual else usual if self.length is None else self.length
        zones = None if domains.intervals is None else _zones(domains.intervals, drillholes)
        if length:
            runs = sampled_runs(assays, length)
            pieces = cut(split_at_contacts(runs, zones) if zones else runs, length, self.residual)
            pieces, lengths = self._averaged(pieces, length, assays, drillholes, feedback)
        else:
            pieces, lengths = _raw(assays, zones)
        balance = metal_balance(assays, pieces.values, lengths)
        balance = balance[~balance["grade"].isin(list(tables.synonyms))].reset_index(drop=True)
        self._report(length, balance, feedback)
        has_domains = zones is not None or domains.point_domains is not None
        codes = tuple(name for name in tables.codes if not (has_domains and name == "domain"))
        parts = [_located(pieces, drillholes, codes, feedback)] if assays else []
        if tables.points is not None:
            parts.append(_points(tables.points, domains.point_domains, feedback))
        counts = [len(part["x"]) for part in parts]
        columns = stacked(parts, counts) if parts else {axis: np.empty(0) for axis in "xyz"}
        grades = (*tables.grades, *tables.synonyms)
        columns |= {g: np.full(sum(counts), np.nan) for g in grades if g not in columns}
        codes = tuple(name for name in codes if name in columns)
        order = [*POSITION_COLUMNS, *["domain"] * has_domains, *grades, *codes]
        points = np.full(sum(counts) - len(pieces.holes), -1)
        return Composites(
            table=frame({name: columns[name] for name in order if name in columns}),
            grades=tables.grades,
            codes=codes,
            has_domains=has_domains,
            length=length,
            typical_length=length or usual,
            hole_indices=np.append(pieces.holes, points),
            assayed_lengths={} if len(points) else lengths,
            metal_balance=balance,
            synonyms=tables.synonyms,
        )

    def figures(self, result: Composites, tables: Database) -> list[Figure]:
        listing = Table("Composites" if result.length else "Samples", result.table)
        if not (result.hole_indices >= 0).any():
            return [listing]
        raw = np.concatenate([table.lengths[table.assayed] for table in tables.intervals])
        made = (result.table["to"] - result.table["from"]).to_numpy()[result.hole_indices >= 0]
        longest = max(np.quantile(raw, 0.99) if len(raw) else 0, 1.5 * result.typical_length, 1e-3)
        edges = np.linspace(0, 1.07 * longest, 61)
        marker = Marker(
            "x",
            result.typical_length,
            "Composite length" if result.length else "Commonest length",
            lambda position: self.replace(length=max(0.0, significant(position, 2))),
        )
        across = Axis(f"Length ({tables.length_unit})" if tables.length_unit else "Length")
        note = "Drag the line to change the length. The last bar includes anything longer."

        def histogram(title: str, sizes: Array) -> Chart:
            bars = Series("bars", edges, np.histogram(np.minimum(sizes, edges[-1]), edges)[0])
            return Chart(title, across, Axis("Count"), [bars], [marker], note)

        return [
            histogram("Assay lengths", raw),
            *([histogram("Composite lengths", made)] if result.length else []),
            Table("Metal balance", titled(result.metal_balance), "Metal is length times grade."),
            listing,
        ]

    def _averaged(
        self,
        pieces: Intervals,
        length: float,
        assays: list[Intervals],
        drillholes: Drillholes,
        feedback: Feedback,
    ) -> tuple[Intervals, dict[str, Array]]:
        values, lengths = dict(pieces.values), {}
        # A merged end piece must not cost a composite the grade that it would have had alone.
        needed = np.minimum(pieces.lengths, length) * (self.min_coverage / 100) - 1e-6
        tables = {name: table for table in assays for name in table.grades}

        def average(name: str, _: Feedback) -> tuple[Array, Array, Array]:
            means, assayed = mean_grades(pieces, tables[name], name)
            thin = np.flatnonzero((assayed < needed) & (assayed > 0))
            means[thin] = np.nan
            return means, assayed, thin

        results = feedback.part(0.2, 0.7).map(average, list(tables))
        for name, (values[name], lengths[name], thin) in zip(tables, results, strict=True):
            message = (
                f"Less than {self.min_coverage:g}% of the composite was assayed for {name}, so it "
                f"has no such grade. See {mention('composites.min_coverage')}."
            )
            holes = drillholes.names[pieces.holes[thin]]
            feedback.report(
                Finding("Low coverage", message, count=len(holes), holes=holes, grade=name)
            )
        graded = Intervals(pieces.holes, pieces.tops, pieces.bottoms, values)
        if graded.assayed.all():
            return graded, lengths
        kept = np.flatnonzero(graded.assayed)
        return graded.take(kept), {name: part[kept] for name, part in lengths.items()}

    def _report(self, length: float, balance: pd.DataFrame, feedback: Feedback) -> None:
        if length and self.length is None:
            message = (
                f"The assays' commonest length, {length:g}, was used. See "
                f"{mention('composites.length')}."
            )
            feedback.report(Finding("Composite length", message))
        for name, kept in zip(balance["grade"], balance["metal kept, %"], strict=True):
            if abs(kept - 100) > 0.005:
                message = (
                    f"The composites hold {kept:.2f}% of {name}. The rest had low coverage, "
                    "lay outside the domains or was in dropped end pieces."
                )
                severity: Severity = "warning" if kept < 95 else "note"
                feedback.report(Finding("Metal balance", message, severity, grade=name))


def _zones(intervals: pd.DataFrame, drillholes: Drillholes) -> Intervals:
    tops, bottoms = (intervals[end].to_numpy(float) for end in ("from", "to"))
    names = {"domain": intervals["domain"].to_numpy(object)}
    zones = Intervals(drillholes.indices(intervals["hole"]), tops, bottoms, names)
    zones = zones.take(zones.bottom_keys > zones.top_keys)
    return zones.take(np.argsort(zones.top_keys, kind="stable"))


def _raw(assays: list[Intervals], zones: Intervals | None) -> tuple[Intervals, dict[str, Array]]:
    """Every table's own intervals, each in the domain that holds most of it."""
    if not assays:
        return Intervals(np.empty(0, int), np.empty(0), np.empty(0), {}), {}
    pieces = interleaved([replace(table, values=table.grades) for table in assays])
    if zones:
        pieces.values["domain"] = majority(pieces, zones, "domain")
        pieces = pieces.take(pieces.values["domain"] != "")
    return pieces, dict.fromkeys(pieces.grades, pieces.lengths)


def _located(
    pieces: Intervals, drillholes: Drillholes, codes: tuple[str, ...], feedback: Feedback
) -> dict[str, Array]:
    logs = {name: log for log in drillholes.intervals for name in log.values if name in codes}
    middles = (pieces.tops + pieces.bottoms) / 2
    jobs = [partial(drillholes.traces.at, pieces.holes, middles)]
    jobs += [partial(majority, pieces, log, name) for name, log in logs.items()]
    xyz, *logged = feedback.part(0.7, 1).map(lambda job, _: job(), jobs)
    columns = {"hole": drillholes.names[pieces.holes], "from": pieces.tops, "to": pieces.bottoms}
    return columns | dict(zip([*"xyz", *logs], [*xyz.T, *logged], strict=True)) | pieces.values


def _points(points: pd.DataFrame, domains: Array | None, feedback: Feedback) -> dict[str, Array]:
    columns = {name: points[name].to_numpy() for name in points}
    if domains is None:
        return columns
    names = np.asarray(domains, dtype=object)
    inside = pd.notna(names) & (names != "")
    message = "These points are in no domain, and are not used."
    feedback.report(Finding("Points outside the domains", message, count=int(np.sum(~inside))))
    return {name: column[inside] for name, column in (columns | {"domain": names}).items()}
