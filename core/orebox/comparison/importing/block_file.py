"""The geometry of a file of blocks: from its definition, its header or its centroids."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.mentions import mention
from orebox.base.record import Array
from orebox.base.settings import Triple
from orebox.base.source import Source, definition_of
from orebox.comparison.importing.columns import Columns
from orebox.comparison.importing.lattice import fits, parent_grid
from orebox.grid.centroids import grid_through
from orebox.grid.grid import Grid, times
from orebox.grid.grid_file import (
    SIZES,
    datamine_grid,
    read_definition,
    split_remarks,
    stated_grid,
)
from orebox.io.names import ALIASES, find_name, listed, match_columns
from orebox.io.positions import POSITIONS, placed, read_places
from orebox.io.tables import read_table
from orebox.io.tables.files import TEXT_SUFFIXES

DEFINING = re.compile(r"ijk|[xyz]morig|n[xyz]|[xyz]0|(angle|rotaxis)[123]|volume", re.IGNORECASE)
_SIDES = {f"d{axis}": names for axis, names in SIZES.items()}
GLANCE_BYTES, MOST_BYTES_GLANCED = 100_000, 20_000_000


class BlockFile(NamedTuple):
    """`places` are the centroids, in blocks from the grid's corner. `grades` has their units."""

    columns: Columns
    grid: Grid
    places: Array
    sizes: Array
    length_unit: str | None
    grades: dict[str, str]


def holds_blocks(path: Path) -> bool:
    """Whether a file lists sizes and positions and no holes, or is a large export of ours."""
    try:
        if path.suffix.lower() in TEXT_SUFFIXES:
            with path.open("rb") as file:
                source = Source.of(path.name, file.read(GLANCE_BYTES).rpartition(b"\n")[0])
        elif path.stat().st_size < MOST_BYTES_GLANCED:
            source = Source.read(path)
        else:
            return bool(definition_of(path))
        names = read_table(split_remarks(source)[1]).names
    except OSError, InputError:
        return False
    found = match_columns(names, POSITIONS | _SIDES | {"hole": ALIASES["hole"]})
    return found.keys() == {*POSITIONS, *_SIDES}


def read_block_file(
    source: Source, size: Triple | None, decimal: str | None, feedback: Feedback
) -> BlockFile:
    remarks, body = split_remarks(source)
    table = read_table(body, feedback.part(0, 0.5))
    table = table.with_decimal({"point": ".", "comma": ","}.get(decimal or ""))
    xyz = read_places(table, None, feedback)
    geometry = match_columns(table.names, POSITIONS | _SIDES)
    # Vulcan describes its variables in three rows under the header.
    first = table.columns[table.names[0]][:3].to_pylist()
    described = np.flatnonzero([text.startswith("Variable ") for text in first])
    xyz[described] = 0
    whole = placed(table, xyz, "the blocks were left out", feedback)
    whole[described] = False
    names = [
        name
        for name in table.names
        if name not in geometry.values() and not DEFINING.fullmatch(name)
    ]
    columns, xyz = Columns(table, np.flatnonzero(whole), names, {}, feedback), xyz[whole]
    sides = [geometry[side] for side in _SIDES if side in geometry]
    if 0 < len(sides) < 3 and not size:
        raise InputError(f"{table.file} has {listed(sides)}, but needs all of dx, dy and dz.")
    sizes = None if size is None else np.tile(size, (len(xyz), 1))
    if len(sides) == 3:
        sizes = np.column_stack([columns.numbers(name) for name in sides])
        columns.refuse(~(sizes > 0).all(axis=1), f"{listed(sides)} must all be above zero.")
    length_unit = next((own for own in [table.unit(geometry["x"])] if own in ("m", "ft")), None)
    if grid := datamine_grid(table):
        origin = (find_name(f"{axis}morig", table.names) or "" for axis in "xyz")
        start = np.array([columns.numbers(name)[0] for name in origin])
        xyz = grid.positions((xyz - start) / grid.size)
    grades: dict[str, str] = {}
    if beside := source.definition:
        given = read_definition(beside)
        own = given.grid()
        if sizes is not None and fits(own, own.measured(xyz), sizes):
            grid, grades, length_unit = own, given.grades, given.length_unit
            columns.codes.update(given.codes)
        else:
            message = f"{beside.name} does not describe these blocks, and was not used."
            feedback.report(Finding("Another grid's definition", message, "warning"))
    grid = grid or stated_grid(remarks, xyz)
    if sizes is None:
        grid = grid or _grid_of_centroids(xyz, table.file, feedback)
        sizes = np.tile(grid.size, (len(xyz), 1))
    grid = grid or parent_grid(xyz, sizes, table.file)
    return BlockFile(columns, grid, grid.measured(xyz), sizes, length_unit, grades)


def _grid_of_centroids(xyz: Array, file: str, feedback: Feedback) -> Grid:
    try:
        grid = grid_through(xyz, None, file)
    except InputError:
        raise InputError(
            f"{file} has no block sizes, and its centroids do not show them. Add columns dx, dy "
            f"and dz or, if the blocks are all alike, give {mention('imported.size')}."
        ) from None
    message = (
        f"{file} has no block sizes. From the centroids, they were taken as {times(grid.size)}. "
        f"See {mention('imported.size')}."
    )
    feedback.report(Finding("Block size", message, "warning"))
    return grid
