"""Rows on their way through the checks. None leaves without a finding."""

from dataclasses import dataclass

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.findings import Finding, Severity
from orebox.base.record import Array
from orebox.drillholes.database import stacked
from orebox.drillholes.layout import Layout


@dataclass
class Rows:
    """Rows of one or more tables. `fields` holds what places a row, and `values` what it logs.

    Every row has the fields "source" (an index into `layouts`) and "line", and may have "name",
    which is its hole as spelt. `left_out` counts each table's rows that findings have explained.
    """

    layouts: list[Layout]
    fields: dict[str, Array]
    values: dict[str, Array]
    feedback: Feedback
    left_out: list[int]

    @classmethod
    def of(cls, layout: Layout, feedback: Feedback) -> "Rows":
        lines = layout.table.lines
        fields = {"source": np.zeros(len(lines), np.int16), "line": lines}
        return cls([layout], fields, {}, feedback, [0])

    @classmethod
    def joined(cls, parts: list["Rows"]) -> "Rows":
        """Single tables' rows, end to end."""
        counts = list(map(len, parts))
        fields = stacked([part.fields for part in parts], counts)
        fields["source"] = np.repeat(np.arange(len(parts), dtype=np.int16), counts)
        values = stacked([part.values for part in parts], counts)
        layouts = [part.layouts[0] for part in parts]
        return cls(layouts, fields, values, parts[0].feedback, [part.left_out[0] for part in parts])

    def __len__(self) -> int:
        return len(self.fields["line"])

    def __getitem__(self, field: str) -> Array:
        return self.fields[field]

    @property
    def files(self) -> str:
        return ", ".join(layout.table.file for layout in self.layouts)

    def keep(self, rows: Array) -> None:
        """Reorder or select the rows. The caller answers for any that are lost."""
        for columns in (self.fields, self.values):
            for name, column in columns.items():
                self.feedback.check()
                columns[name] = column[rows]

    def note(
        self,
        where: Array,
        rule: str,
        message: str,
        severity: Severity = "note",
        left_out: bool = False,
    ) -> None:
        self.feedback.check()
        if not where.any():
            return
        touched = np.flatnonzero(where)
        for source, layout in enumerate(self.layouts):
            rows = touched[self["source"][touched] == source]
            rows = rows[np.unique(self["line"][rows], return_index=True)[1]]
            holes = self["name"][rows] if "name" in self.fields else None
            self.left_out[source] += left_out * len(rows)
            file, lines = layout.table.file, self["line"][rows]
            self.feedback.report(
                Finding(rule, message, severity, len(rows), file, lines, holes, left_out)
            )

    def drop(self, where: Array, rule: str, message: str, severity: Severity = "warning") -> None:
        if where.any():
            self.note(where, rule, message, severity, left_out=True)
            self.keep(np.flatnonzero(~where))

    def used(self) -> list[int]:
        """How many of each table's rows are still here, whole or in part."""
        return [
            int(np.count_nonzero(np.bincount(self["line"][self["source"] == source])))
            for source in range(len(self.layouts))
        ]
