"""Any table file as named columns of text, from which numbers and labels are then read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from orebox.base.errors import InputError
from orebox.base.findings import Finding
from orebox.base.question import Answer, Question
from orebox.base.record import Array
from orebox.io.names import split_unit, unit_named
from orebox.io.tables.numbers import (
    Mark,
    Numbers,
    UnclearComma,
    UnclearNumber,
    decimal_marks,
    parse_numbers,
)
from orebox.io.tables.sheet import Analysis

SAMPLE_ROWS = 1000


@dataclass(frozen=True, eq=False)
class TextTable:
    """`file` names it in messages, with its sheet if any; `title` is the sheet or the file's stem.

    `lines` numbers the rows as the user's editor does. `units` holds a row of units as written.
    `notes` are findings about the reading, for the caller to report. `cell_lines` is given for
    a column whose cells came from other rows than `lines` says.
    """

    file: str
    title: str
    columns: dict[str, pa.Array]
    lines: Array
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[Finding, ...] = ()
    usual_decimal: str | None = None
    stated_decimal: str | None = None
    analyses: dict[str, Analysis] = field(default_factory=dict)
    cell_lines: dict[str, Array] = field(default_factory=dict)
    _labels: dict[str, tuple[Array, Array]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark: as stated, else as the table's cells show, else as is usual."""
        if self.stated_decimal or self.usual_decimal == "." or not self.columns:
            return self.stated_decimal or self.usual_decimal
        cells = pa.concat_arrays([self.sample(name) for name in self.columns])
        marks = decimal_marks(cells)
        if len(marks) == 1:
            return marks[0]
        has_commas = pc.any(pc.match_substring_regex(cells, r"^[\s<>+-]*[\d.]+,\d+\s*$")).as_py()
        return self.usual_decimal if has_commas and not marks else None

    def with_decimal(self, mark: str | None) -> TextTable:
        return replace(self, stated_decimal=mark) if mark else self

    def sample(self, name: str) -> pa.Array:
        """Cells from all along a column."""
        return self.columns[name].take(np.arange(0, len(self), len(self) // SAMPLE_ROWS + 1))

    def filled_sample(self, name: str) -> pa.Array:
        """Cells that are not blank, even of a column that has few."""
        cells = _filled(self.sample(name))
        return cells if len(cells) >= 20 else _filled(self.columns[name])[:SAMPLE_ROWS]

    def numbers(self, name: str) -> Numbers:
        try:
            return parse_numbers(self.columns[name], self.decimal)
        except UnclearNumber as error:
            cell, why = error.args
            row = max(0, pc.index(pc.match_substring(self.columns[name], cell), True).as_py())
            line = self.cell_lines.get(name, self.lines)[row]
            cause = f"{self.file}, row {line}, column '{name}': '{cell}' is unclear, because {why}."
            if not isinstance(error, UnclearComma):
                raise InputError(cause) from None
            answers = [
                Answer(f"{cell} is {cell.replace(',', mark)}", {"decimal": choice})
                for choice, mark in (("comma", "."), ("point", ""))
            ]
            raise Question("tables", cause, answers) from None

    def measures(self, name: str) -> Array:
        """A column of lengths or angles, with NaN for all but plain numbers."""
        numbers = self.numbers(name)
        numbers.values[numbers.marks != Mark.NUMBER] = np.nan
        return numbers.values

    def complete(self, names: Sequence[str]) -> Array:
        """These columns side by side, where every cell must be a number."""
        values = np.column_stack([self.measures(name) for name in names])
        if len(faults := np.argwhere(np.isnan(values))):
            row, name = int(faults[0, 0]), names[faults[0, 1]]
            cell = self.columns[name][row].as_py().strip()[:40]
            raise InputError(
                f"{self.file}, row {self.lines[row]}, column '{name}': "
                f"{f"'{cell}' is not a number" if cell else 'it is blank'}. Correct the row, or "
                "delete it."
            )
        return values

    def labels(self, name: str) -> tuple[Array, Array]:
        """Each row's place among the column's distinct texts, and those texts exactly as given."""
        if name not in self._labels:
            encoded = self.columns[name].dictionary_encode()
            distinct = encoded.dictionary.to_numpy(zero_copy_only=False)
            self._labels[name] = encoded.indices.to_numpy(), distinct
        return self._labels[name]

    def texts(self, name: str) -> Array:
        """Each row's text, without spaces or padding round it."""
        codes, distinct = self.labels(name)
        return np.array([text.strip("\0").strip() for text in distinct], dtype=object)[codes]

    def unit(self, name: str) -> str | None:
        """The unit that a row of units or the column's name states."""
        return unit_named(self.units.get(name, "")) or split_unit(name)[1]

    def unit_in_cells(self, name: str) -> str | None:
        """The unit of cells such as "1.2%"."""
        try:
            return parse_numbers(self.filled_sample(name), self.decimal).unit
        except UnclearNumber:
            return None

    def quoted(self, names: list[str], lines: Array, most: int) -> tuple[Array, Array | None]:
        """Where the cells of these columns and lines are in the file, and what the first say."""
        if not (names := [name for name in names if name in self.columns]):
            return lines, None
        if names[0] in self.cell_lines:
            own = self.cell_lines[names[0]][np.searchsorted(self.lines, lines)]
        else:
            own = lines
        rows = np.searchsorted(self.lines, lines[:most])
        cells = (pc.utf8_slice_codeunits(self.columns[name].take(rows), 0, 60) for name in names)
        return own, pc.binary_join_element_wise(*cells, ", ").to_numpy(zero_copy_only=False)

    def head(self, rows: int) -> pd.DataFrame:
        cells = {name: column[:rows].to_pylist() for name, column in self.columns.items()}
        return pd.DataFrame(cells, index=self.lines[:rows])


def _filled(cells: pa.Array) -> pa.Array:
    return cells.filter(pc.not_equal(cells, ""))
