"""A block model: the blocks that have an estimate."""

from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from orebox.base.record import Array, Record, check_indices, check_shape, concatenated
from orebox.base.shapes import Cells, Points, Shape
from orebox.blocks.tiles import Part
from orebox.drillholes.columns import counting
from orebox.estimators.model import Columns
from orebox.grid.grid import Grid, Targets

GEOMETRY = ("x", "y", "z", "dx", "dy", "dz")


class Blocks(Record):
    """A table with a row for each of some cells, which ascend.

    If `divided`, a block that several wireframes share has a row for its piece in each domain.
    On a grid that is split, a row is a sub-block, and `boxes` gives each as `SubBlocks` does.
    """

    grid: Grid | Targets
    cells: Array
    table: pd.DataFrame
    divided: bool
    boxes: Array | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        check_shape(self.cells, len(self.table))
        check_indices(self.cells, self.grid.count)
        if self.boxes is not None:
            check_shape(self.boxes, len(self.table), 2, 3)

    @staticmethod
    def bare(
        grid: Grid | Targets, cells: Array, divided: bool, boxes: Array | None = None
    ) -> Blocks:
        """With no columns."""
        return Blocks(grid, cells, pd.DataFrame(index=range(len(cells))), divided, boxes=boxes)

    def __len__(self) -> int:
        return len(self.cells)

    def centres(self, rows: Array | slice = slice(None)) -> Array:
        if isinstance(grid := self.grid, Targets) or self.boxes is None:
            return grid.centres(self.cells[rows])
        return grid.positions(grid.indices(self.cells[rows]) + self.extents(rows).mean(axis=1))

    def extents(self, rows: Array | slice = slice(None)) -> Array:
        """The lowest and highest corners, as shares of the parent's sides: (n or 1, 2, 3)."""
        if isinstance(grid := self.grid, Targets) or self.boxes is None:
            return np.array([[np.zeros(3), np.ones(3)]])
        return self.boxes[rows] / grid.splits

    @property
    def sides(self) -> Array:
        """Each row's length along the grid's axes: (3, n) for sub-blocks, and otherwise (3,)."""
        grid = self.grid
        assert isinstance(grid, Grid)
        if self.boxes is None:
            return np.array(grid.size)
        return ((self.boxes[:, 1] - self.boxes[:, 0]) * np.array(grid.finest.size)).round(9).T

    @property
    def fractions(self) -> Array | float:
        """The share of its parent that each sub-block is."""
        if isinstance(grid := self.grid, Targets) or self.boxes is None:
            return 1.0
        return (self.boxes[:, 1] - self.boxes[:, 0]).prod(axis=1, dtype=int) / np.prod(grid.splits)

    def within(self, cells: Array) -> Self:
        """The rows of these cells, which ascend."""
        starts, ends = (np.searchsorted(self.cells, cells, side) for side in ("left", "right"))
        owners, places = counting(ends - starts)
        return self.rows(starts[owners] + places)

    def rows(self, rows: Array | slice) -> Self:
        boxes = None if self.boxes is None else self.boxes[rows]
        return replace(self, cells=self.cells[rows], table=self.table.iloc[rows], boxes=boxes)

    def ranks(self, proportions: pd.Series) -> Array:
        """Each row's place among the pieces of its block, from 0 for the largest."""
        repeats = np.flatnonzero(np.diff(self.cells) == 0)
        shared = np.union1d(repeats, repeats + 1)
        cells, ranks = self.cells[shared], np.zeros(len(self), np.int16)
        order = np.lexsort([-proportions.to_numpy()[shared], cells])
        ranks[shared[order]] = np.arange(len(cells)) - np.searchsorted(cells, cells)
        return ranks

    def shape(self, table: pd.DataFrame, proportions: pd.Series | None, **shown: Any) -> Shape:
        """The table as a layer, in which a divided block shows its largest piece."""
        if isinstance(grid := self.grid, Targets):
            return Points(xyz=self.centres(), attributes=table, **shown)
        cells = self.cells
        if self.divided and proportions is not None:
            largest = self.ranks(proportions) == 0
            cells, table = cells[largest], table[largest].reset_index(drop=True)
        return Cells(
            corner=grid.corner,
            steps=grid.steps,
            counts=grid.counts,
            cells=cells,
            extents=None if self.boxes is None else self.extents().astype(np.float32),
            attributes=table,
            **shown,
        )


class BlockModel(Blocks):
    """One grade by one method.

    `table` has "estimate" and "distance", the method's own columns and, where they apply, "domain"
    and "proportion", which is the row's share of its block. If `assayed_only`, that leaves out the
    ground beside unsampled core. An estimate is the mean over points like those at `offsets` from
    the block's centre. `tally` counts what became of the grid's blocks, and `volumes` has each
    "domain" with its "estimated", "unsampled" and otherwise "blank" volume. If `partial`, blocks
    were cut by the ground and the wireframes.
    """

    grade: str
    method: str
    offsets: Array
    tally: dict[str, int]
    volumes: pd.DataFrame | None = None
    assayed_only: bool = False
    partial: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_shape(self.offsets, None, 3)

    def __repr__(self) -> str:
        return f"<{len(self):,} estimates of {self.grade}>"

    def shares(self) -> Array:
        """The share of its whole block that each row counts for."""
        proportions = np.asarray(self.table.get("proportion", 1.0), float).round(6)
        return np.broadcast_to(proportions * self.fractions, len(self))

    def named_table(self) -> pd.DataFrame:
        """The table with the grade under its own name."""
        grade = free_name(self.grade, GEOMETRY, "{}_grade")
        others = [free_name(name, [grade], "block_{}") for name in self.table.columns[1:]]
        return self.table.set_axis([grade, *others], axis=1)

    def to_frame(self) -> pd.DataFrame:
        """The centroids, the sides of any sub-blocks, and the table."""
        centres = pd.DataFrame(self.centres(), columns=list("xyz"))
        if self.boxes is not None:
            centres[list(GEOMETRY[3:])] = self.sides.T
        return pd.concat([centres, self.named_table()], axis=1)


def free_name(name: str, taken: Iterable[str], pattern: str) -> str:
    """The name, changed by the pattern until it is not taken in any letter case."""
    spoken_for = {other.casefold() for other in taken}
    while name.casefold() in spoken_for:
        name = pattern.format(name)
    return name


def aligned(table: pd.DataFrame, keys: Array, wanted: Array) -> pd.DataFrame:
    """The table, whose rows have these ascending keys, with a blank row for each one it lacks."""
    if len(wanted) == len(keys):
        return table.reset_index(drop=True)
    return table.set_axis(np.searchsorted(wanted, keys)).reindex(range(len(wanted)))


def as_table(columns: Columns, domains: Sequence[str]) -> pd.DataFrame:
    if "domain" in columns:
        columns = columns | {"domain": pd.Categorical.from_codes(columns["domain"], list(domains))}
    return pd.DataFrame(columns, copy=False)


def gathered(parts: Iterable[Part], kinds: dict[str, type]) -> tuple[Array, Columns]:
    """The cells in order, and their columns."""
    none: list[Array] = [np.empty(0, kind) for kind in (np.int64, *kinds.values())]
    given = ([part.cells.astype(np.int64), *(part.columns[own] for own in kinds)] for part in parts)
    cells, *arrays = concatenated(chain([none], given))
    columns = dict(zip(kinds, arrays, strict=True))
    order = np.argsort(cells, kind="stable")
    for values in (cells, *columns.values()):
        values[:] = values[order]
    return cells, columns
