"""Writing a block model, which arrives in parts, in the format that a file's name asks for."""

from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.settings import Settings, setting
from orebox.blocks.model import Blocks
from orebox.grid.grid import MOST_BLOCKS, Grid, Targets, times
from orebox.grid.grid_file import write_definition
from orebox.io.writers import omf, omf_2
from orebox.io.writers.csv import write_csv
from orebox.io.writers.tables import write_geoeas, write_parquet
from orebox.io.writers.vtk import HEXAHEDRON, write_vtk
from orebox.resource.layouts import Layout, laid_out, vulcan_header

Format = Literal["CSV", "Parquet", "OMF", "VTK", "Geo-EAS"]

FORMATS: dict[str, Format] = {
    ".parquet": "Parquet",
    ".pq": "Parquet",
    ".omf": "OMF",
    ".vtk": "VTK",
    ".dat": "Geo-EAS",
    ".gslib": "Geo-EAS",
    ".eas": "Geo-EAS",
}
NOT_WRITTEN = (
    ".xlsx",
    ".xls",
    ".ods",
    ".vtu",
    ".vti",
    ".dm",
    ".bmf",
    ".dxf",
    ".gz",
    ".zip",
    ".orebox",
)
MOST_WHOLE_BLOCKS = {"OMF": 25_000_000, "VTK": 10_000_000}


class ExportSettings(Settings):
    """How the block model is written. The file name's ending sets the format."""

    layout: Layout = setting("plain", "CSV layout", "The package that will read a CSV file.")
    blanks: bool = setting(
        False,
        "Include blank blocks",
        "Write every block of the grid, with or without a grade. A .gslib file always has them.",
    )
    omf_order: Literal["z-first", "x-first"] = setting(
        "z-first",
        "OMF block order",
        "Readers disagree: omfvista expects z-first, and omf-rust and ParaView x-first. If an OMF "
        "model looks scrambled, choose the other.",
        advanced=True,
    )


def format_of(path: Path, settings: ExportSettings) -> Format:
    if path.suffix.lower() in NOT_WRITTEN:
        raise InputError(
            f"Cannot write {path.name} as a {path.suffix} file. End the name with .csv, .parquet, "
            ".omf, .vtk, or .dat for Geo-EAS."
        )
    kind = FORMATS.get(path.suffix.lower(), "CSV")
    if kind != "CSV" and settings.layout != "plain":
        raise InputError(f"The {settings.layout.title()} layout is for CSV files, not {kind}.")
    return kind


def check_size(kind: Format, grid: Grid | Targets, estimated: int, blanks: bool) -> None:
    """Refuse a file that is too large to make, before any time is spent on it."""
    whole_grid = blanks or (kind == "OMF" and not (isinstance(grid, Grid) and grid.is_split))
    count = grid.count if whole_grid else estimated
    if count > (limit := MOST_WHOLE_BLOCKS.get(kind, MOST_BLOCKS)):
        raise InputError(
            f"That is {count:,} blocks{', counting blank ones' * whole_grid}, and the limit for "
            f"{kind} is {limit:,}. Choose larger blocks, or write only the estimated ones to CSV "
            "or Parquet."
        )


def write_blocks(
    parts: Iterator[Blocks],
    path: Path,
    settings: ExportSettings,
    length_unit: str | None,
    grades: dict[str, str],
    feedback: Feedback,
) -> None:
    """Write the parts, and the grid's definition beside them, with the units of the `grades`."""
    kind, first = format_of(path, settings), next(parts)
    parts = chain([first], parts)
    frames = (laid_out(part, settings.layout) for part in parts)
    match kind:
        case "CSV":
            header = vulcan_header(first.table) if settings.layout == "vulcan" else ()
            write_csv(frames, path, header, feedback.threads)
        case "Parquet":
            write_parquet(frames, path)
        case "Geo-EAS":
            write_geoeas(_in_cell_order(parts), path, _title(first.grid))
        case "OMF":
            _write_omf(
                _whole(parts), path, "C" if settings.omf_order == "z-first" else "F", feedback
            )
        case "VTK":
            _write_vtk(_whole(parts), path, feedback)
    if isinstance(first.grid, Grid):
        numbered = first.table.select_dtypes("category")
        codes = {name: dict(enumerate(own.cat.categories, 1)) for name, own in numbered.items()}
        write_definition(first.grid, path.with_suffix(".grid.json"), length_unit, codes, grades)


def _title(grid: Grid | Targets) -> str:
    if isinstance(grid, Targets):
        return "Orebox targets"
    return (
        f"Orebox blocks of {times(grid.size)}, on a grid of {times(grid.counts).replace(',', '')}"
    )


def _in_cell_order(parts: Iterator[Blocks]) -> Iterator[tuple[int, pd.DataFrame]]:
    """Runs of rows, each with its first cell. A row of tiles makes a run on each level."""
    for _, row in groupby(parts, _row_of_tiles):
        held = list(row)
        cells, grid = np.concatenate([part.cells for part in held]), held[0].grid
        frame = pd.concat([laid_out(part, "plain") for part in held], ignore_index=True)
        order = np.argsort(cells, kind="stable")
        levels = grid.indices(cells[order])[:, 2] if isinstance(grid, Grid) else 0 * cells
        for run in np.split(order, np.flatnonzero(np.diff(levels)) + 1):
            yield cells[run[0]], frame.take(run)


def _row_of_tiles(part: Blocks) -> int:
    if isinstance(part.grid, Targets):
        return part.cells[0]
    return part.grid.tiles_of(part.cells[:1])[0] // part.grid.tile_counts[0]


def _whole(parts: Iterator[Blocks]) -> Blocks:
    """The parts as one, without the targets that have no position."""
    held = list(parts)
    grid, cells = held[0].grid, np.concatenate([part.cells for part in held])
    table = pd.concat([part.table for part in held], ignore_index=True)
    if isinstance(grid, Targets):
        placed = np.isfinite(grid.centres(cells)).all(axis=1)
        cells, table = cells[placed], table[placed]
    boxes = [part.boxes for part in held if part.boxes is not None]
    return Blocks(grid, cells, table, False, boxes=np.concatenate(boxes) if boxes else None)


def _write_omf(blocks: Blocks, path: Path, order: Literal["C", "F"], feedback: Feedback) -> None:
    if isinstance(grid := blocks.grid, Targets):
        omf.write_points(blocks.centres(), blocks.table.items(), path)
        return
    if blocks.boxes is not None:
        message = "Only version 2 of OMF holds sub-blocks. For a package that lacks it, write CSV."
        feedback.report(Finding("OMF version 2", message))
        places = np.hstack([grid.indices(blocks.cells), blocks.boxes.reshape(-1, 6)])
        frame, shape = np.vstack([grid.corner, grid.axes]), (grid.size, grid.counts, grid.splits)
        omf_2.write_sub_blocks(frame, *shape, places, blocks.table.items(), path)
        return
    rows = np.full(grid.count, -1)
    rows[blocks.cells] = np.arange(len(blocks))
    rows = rows.reshape(grid.counts, order="F").ravel(order)

    def columns() -> Iterator[tuple[str, pd.Series]]:
        for name, column in blocks.table.items():
            feedback.check()
            yield name, pd.Series(column.array.take(rows, allow_fill=True))

    widths = [
        np.full(count, float(side)) for count, side in zip(grid.counts, grid.size, strict=True)
    ]
    omf.write_volume(np.array(grid.corner, float), grid.axes, widths, columns(), path)


def _write_vtk(blocks: Blocks, path: Path, feedback: Feedback) -> None:
    if isinstance(grid := blocks.grid, Targets):
        write_vtk(blocks.centres(), np.arange(len(blocks))[:, None], blocks.table, path, feedback)
        return
    nodes = tuple(count + 1 for count in grid.finest.counts)
    strides = np.array([nodes[1] * nodes[2], nodes[2], 1])
    boxes = (np.array([[[0] * 3, [1] * 3]]) if blocks.boxes is None else blocks.boxes) * strides
    firsts = grid.indices(blocks.cells) * grid.splits @ strides + boxes[:, 0].sum(axis=1)
    corners, used = pd.factorize(
        (firsts[:, None] + (boxes[:, 1] - boxes[:, 0]) @ HEXAHEDRON.T).ravel()
    )
    points = grid.finest.positions(np.column_stack(np.unravel_index(used, nodes)))
    write_vtk(points, corners.astype(np.int32).reshape(-1, 8), blocks.table, path, feedback)
