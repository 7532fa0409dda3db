"""A grid's definition as a file, and the grid behind an existing block model."""

import json
import re
from pathlib import Path

import numpy as np
from pydantic import PositiveInt, ValidationError

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.base.settings import Lengths, Settings, Triple, problems
from orebox.base.source import Source
from orebox.grid.centroids import extended, grid_of, grid_through
from orebox.grid.grid import Grid, axes_at
from orebox.io.atomic import replacing
from orebox.io.names import match_columns, words
from orebox.io.positions import placed, read_places
from orebox.io.tables import TextTable, read_table
from orebox.io.text import decoded

SIZES = {
    axis: (f"d{axis}", f"{axis}inc", f"dim{axis}", f"{axis}dim", f"size{axis}", f"{axis}size",
           f"{axis}length", f"blocksize{axis}")
    for axis in "xyz"
}  # fmt: skip
CONVENTION = (
    "The origin is the lowest corner of the first block. The axes run east, north and up before "
    "the rotation, which is in degrees clockwise about the origin, seen from above."
)
TILT_CONVENTION = (
    " The tilt then tips the Y axis down about X, and the pitch turns the grid clockwise about its "
    "own Z."
)


class Definition(Settings):
    origin: Triple
    block_size: Lengths
    counts: tuple[PositiveInt, PositiveInt, PositiveInt]
    rotation: float = 0.0
    tilt: float | None = None
    pitch: float | None = None
    sub_blocks: tuple[PositiveInt, PositiveInt, PositiveInt] | None = None
    length_unit: str | None = None
    codes: dict[str, dict[int, str]] = {}  # noqa: RUF012  (pydantic copies defaults)
    grades: dict[str, str] = {}  # noqa: RUF012
    convention: str = CONVENTION

    def grid(self) -> Grid:
        angles, splits = (self.rotation, self.tilt or 0.0, self.pitch or 0.0), self.sub_blocks
        return Grid(self.origin, self.block_size, self.counts, *angles, splits or (1, 1, 1))


def write_definition(
    grid: Grid,
    path: Path,
    length_unit: str | None,
    codes: dict[str, dict[int, str]],
    grades: dict[str, str],
) -> None:
    """Of the file beside it, `codes` names any numbered columns' values, and `grades` has units."""
    definition = Definition(
        origin=grid.corner,
        block_size=grid.size,
        counts=grid.counts,
        rotation=grid.rotation,
        tilt=grid.tilt or None,
        pitch=grid.pitch or None,
        sub_blocks=grid.splits if grid.is_split else None,
        convention=CONVENTION + TILT_CONVENTION * grid.is_tilted,
        length_unit=length_unit,
        codes=codes,
        grades=grades,
    )
    fields = definition.model_dump(
        mode="json", exclude_none=True, exclude=set() if codes else {"codes"}
    )
    lines = (
        f'  "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items()
    )
    with replacing(path) as scratch:
        scratch.write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_definition(source: Source) -> Definition:
    try:
        return Definition.model_validate(json.loads(decoded(source.data)))
    except ValidationError as error:
        path, reason = problems(error)[0]
        cause = ": ".join([*path[:1], reason])
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise InputError(
        f"{source.name} is not a grid definition, with an origin, block_size and counts ({cause})."
    )


def read_grid(source: Source, size: Triple | None, level: float | None, feedback: Feedback) -> Grid:
    """The grid of a definition or a table of blocks. `size` serves if the table gives none."""
    if source.suffix == ".json":
        return read_definition(source).grid()
    remarks, source = split_remarks(source)
    table = read_table(source, feedback)
    if grid := datamine_grid(table):
        return grid
    xyz = read_places(table, level, feedback)
    whole = placed(table, xyz, "they were not used to find the grid", feedback)
    if grid := stated_grid(remarks, xyz[whole]):
        return grid
    if (sizes := _sizes(table)) is None:
        return grid_through(xyz[whole], size, table.file)
    largest = np.nanmax(sizes, axis=0)
    parents = whole & np.isclose(sizes, largest, rtol=1e-3).all(axis=1)
    grid = grid_through(
        xyz[parents if parents.any() else whole], tuple(largest.tolist()), table.file
    )
    return extended(grid, xyz[whole])


def split_remarks(source: Source) -> tuple[str, Source]:
    """The opening lines that start with #, and the file with those left blank.

    One that is followed by numbers is the header.
    """
    opening = rb"(\xef\xbb\xbf)?(sep=.[\r\n]+)?"
    found = re.match(opening + rb'("?#[^\r\n]*[\r\n]+)+(?=[ "]*[A-Za-z_#])', source.data)
    if not found:
        return "", source
    rest = b"\n" * len(found[0].splitlines()) + source.data[found.end() :]
    return decoded(found[0]), source.replace(data=rest)


def stated_grid(remarks: str, xyz: Array) -> Grid | None:
    """The grid that Leapfrog's remarks describe, if it holds these centroids."""

    def stated(key: str, count: int) -> Array:
        line = re.search(rf"#\s*{key}\s*:(.*)", remarks, re.IGNORECASE)
        return np.array(
            re.findall(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?", line[1] if line else "")[:count], float
        )

    corner, size, counts = (
        stated(key, 3)
        for key in ("minimum corner", "(?:parent )?block size", "size in (?:parent )?blocks")
    )
    if len(corner) + len(size) + len(counts) < 9:
        return None
    angles = np.array([stated(key, 1).sum() for key in ("azimuth", "dip", "pitch")])
    grid = grid_of(corner, size, counts, *_angles(angles, np.array([3, 1, 3])))
    indices = (xyz - corner) @ np.linalg.inv(grid.steps)
    return grid if ((indices > 0) & (indices < counts)).all() else None


def _sizes(table: TextTable) -> Array | None:
    """Each row's sides. They differ where blocks are split, and the largest are the parents."""
    columns = match_columns(table.names, SIZES)
    if len(columns) < 3:
        return None
    sizes = np.column_stack([table.numbers(name).values for name in columns.values()])
    return sizes if (sizes > 0).any(axis=0).all() else None


def datamine_grid(table: TextTable) -> Grid | None:
    """Datamine repeats its model's definition on every row."""
    names = {"".join(words(name)): name for name in table.names}

    def first(*keys: str) -> Array:
        found = [table.numbers(names[key]).values[0] if key in names else 0 for key in keys]
        return np.nan_to_num(found)

    if not {"xmorig", "ymorig", "zmorig"} <= set(names) or (sizes := _sizes(table)) is None:
        return None
    size = np.nanmax(sizes, axis=0)
    about = first("rotaxis1", "rotaxis2", "rotaxis3")
    angles = _angles(first("angle1", "angle2", "angle3"), about)
    start = first("xmorig", "ymorig", "zmorig")
    corner = first("x0", "y0", "z0") + start @ axes_at(*angles)
    counts = first("nx", "ny", "nz")
    if counts.min() < 1:
        counts = np.ceil((np.nanmax(read_places(table, None, Feedback()), axis=0) - start) / size)
    return grid_of(corner, size, counts, *angles)


def _angles(turns: Array, about: Array) -> Triple:
    """The rotation, tilt and pitch that equal clockwise turns about a grid's own axes, 1 to 3."""
    if not turns[about != 3].any():
        return float(turns.sum()), 0.0, 0.0
    if about.tolist() == [3, 1, 3]:
        return tuple(turns.tolist())
    axes = np.eye(3)
    for turn, axis in zip(turns, about.astype(int), strict=True):
        axes = np.roll(axes_at(turn), axis, axis=(0, 1)) @ axes
    (_, _, x_up), (_, _, y_up), (east, north, up) = axes
    angles = np.arctan2([east, np.hypot(east, north), x_up], [north, up, -y_up])
    return tuple(np.degrees(angles).round(9).tolist())
