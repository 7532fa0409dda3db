"""Nothing is changed or dropped silently: each such decision is a finding."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from orebox.base.record import Array, Record
from orebox.base.wording import Wording

Severity = Literal["note", "warning"]


class Finding(Record):
    """One rule, and everything that it touched.

    `rule` is a short heading, such as "Overlapping intervals"; `message` says what was done and
    how to have it otherwise. `rows` are line numbers in `file`, and `holes` runs beside them or
    stands alone. `left_out` marks rows that were not used, so that every row is accounted for.
    `grade` is given if the finding concerns that grade alone. If the message mentions a setting,
    `wordings` holds it as each front end words it. `values` holds what the first of `rows` say.
    """

    rule: str
    message: str
    severity: Severity = "note"
    count: int = 1
    file: str = ""
    rows: Array | None = None
    holes: Array | None = None
    left_out: bool = False
    grade: str = ""
    wordings: dict[str, str] | None = None
    values: Array | None = None

    def __post_init__(self) -> None:
        wording = Wording.of(self.message)
        if wording.python != self.message:
            vars(self).update(message=wording.python, wordings=wording._asdict())

    def worded_for(self, front_end: Literal["command", "window"]) -> Self:
        return replace(self, message=self.wordings[front_end]) if self.wordings else self

    def about(self, subject: str) -> Self:
        wordings = {key: f"{subject}: {text}" for key, text in (self.wordings or {}).items()}
        return replace(self, message=f"{subject}: {self.message}", wordings=wordings or None)

    @property
    def place(self) -> str:
        rows, holes = (10, 25) if self.severity == "warning" else (5, 5)
        places = [
            self.file,
            _first_few("row", self.rows, rows),
            _first_few("hole", self.holes, holes),
            _first_few("value", self.values, 3, "'{}'"),
        ]
        return "; ".join(place for place in places if place)

    def __str__(self) -> str:
        count = f" ({self.count:,})" if self.count != 1 else ""
        return f"{self.rule}{count}: {self.message}" + (f" [{self.place}]" if self.place else "")

    __repr__ = __str__


def findings_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """A line for each row or hole that a finding names."""
    columns = ["severity", "rule", "file", "row", "hole", "count", "message", "value"]
    parts = [_lines(finding) for finding in findings]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def _lines(finding: Finding) -> pd.DataFrame:
    named = finding.rows if finding.rows is not None else finding.holes
    lines = 1 if named is None else len(named)
    return pd.DataFrame(
        {
            "severity": finding.severity,
            "rule": finding.rule,
            "file": finding.file,
            "row": pd.array(
                np.full(lines, np.nan) if finding.rows is None else finding.rows, dtype="Int64"
            ),
            "hole": "" if finding.holes is None else finding.holes,
            "count": finding.count if named is None else 1,
            "message": finding.message,
            "value": pd.Series(finding.values, dtype=object).reindex(range(lines), fill_value=""),
        }
    )


def _first_few(noun: str, items: Array | None, shown: int, form: str = "{}") -> str:
    if items is None or not len(items):
        return ""
    distinct = pd.unique(items)
    more = f" and {len(distinct) - shown:,} more" if len(distinct) > shown else ""
    return (
        f"{noun}{'s' * (len(distinct) > 1)} {', '.join(map(form.format, distinct[:shown]))}{more}"
    )
