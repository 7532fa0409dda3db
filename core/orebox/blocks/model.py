"""A block model: the blocks that have an estimate."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from orebox.base.record import Array, Record, check_indices, check_shape
from orebox.base.shapes import Cells, Points, Shape
from orebox.blocks.lattice import Grid, Targets
from orebox.blocks.tiles import Part
from orebox.estimators.estimator import Columns

GEOMETRY = ("x", "y", "z", "dx", "dy", "dz")


class Blocks(Record):
    """A table with a row for each of some cells, which ascend."""

    grid: Grid | Targets
    cells: Array
    table: pd.DataFrame

    def __post_init__(self) -> None:
        check_shape(self.cells, len(self.table))
        check_indices(self.cells, self.grid.count)

    def __len__(self) -> int:
        return len(self.cells)

    def centres(self, rows: Array | slice = slice(None)) -> Array:
        return self.grid.centres(self.cells[rows])

    def take(self, rows: Array | slice) -> "Blocks":
        return Blocks(self.grid, self.cells[rows], self.table.iloc[rows])

    def spread(self, cells: Array) -> "Blocks":
        """With a blank row for each of these cells that it lacks."""
        if len(cells) == len(self):
            return self
        table = self.table.set_axis(np.searchsorted(cells, self.cells))
        return Blocks(self.grid, cells, table.reindex(range(len(cells))))

    def shape(self, name: str, table: pd.DataFrame, colour_by: str, visible: bool = True) -> Shape:
        shared = {"name": name, "attributes": table, "colour_by": colour_by, "visible": visible}
        if isinstance(grid := self.grid, Targets):
            return Points(xyz=self.centres(), **shared)  # type: ignore[arg-type]
        return Cells(
            corner=grid.corner, steps=grid.steps, counts=grid.counts, cells=self.cells, **shared
        )  # type: ignore[arg-type]


class BlockModel(Blocks):
    """One grade by one method.

    `table` has "estimate" and "distance", the method's own columns and, where they apply,
    "domain", "proportion" and "domain_proportion". An estimate is the mean over the points at
    `offsets` from the block's centre. `tally` counts what became of all the grid's blocks.
    """

    grade: str
    method: str
    offsets: Array
    tally: dict[str, int]

    def __repr__(self) -> str:
        return f"<{len(self):,} estimates of {self.grade}>"

    def domain_of(self, row: int) -> str | None:
        return str(self.table["domain"].iloc[row]) if "domain" in self.table else None

    def named_table(self) -> pd.DataFrame:
        """The table with the grade under its own name."""
        grade = free_name(self.grade, GEOMETRY, "{}_grade")
        others = [free_name(name, [grade], "block_{}") for name in self.table.columns[1:]]
        return self.table.set_axis([grade, *others], axis=1)

    def to_frame(self) -> pd.DataFrame:
        """The centroids and the table."""
        centres = pd.DataFrame(self.centres(), columns=list("xyz"))
        return pd.concat([centres, self.named_table()], axis=1)


def free_name(name: str, taken: Iterable[str], pattern: str) -> str:
    """The name, changed by the pattern until it is not taken in any letter case."""
    spoken_for = {other.casefold() for other in taken}
    while name.casefold() in spoken_for:
        name = pattern.format(name)
    return name


def as_table(columns: Columns, domains: Sequence[str]) -> pd.DataFrame:
    if "domain" in columns:
        columns = columns | {"domain": pd.Categorical.from_codes(columns["domain"], list(domains))}
    return pd.DataFrame(columns, copy=False)


def gathered(parts: Iterable[Part]) -> tuple[Array, Columns]:
    """The cells in order, and their columns, without ever holding two copies of everything."""
    cell_pieces, pieces = [], dict[str, list[Array]]()
    for part in parts:
        cell_pieces.append(part.cells)
        for name, values in part.columns.items():
            pieces.setdefault(name, []).append(values)
    cells = np.concatenate([np.empty(0, np.int64), *cell_pieces])
    cell_pieces.clear()
    order = np.argsort(cells, kind="stable")
    return cells[order], {name: np.concatenate(pieces.pop(name))[order] for name in list(pieces)}
