"""A grid's definition as a file, and the grid behind an existing block model."""

import json
from pathlib import Path

import numpy as np
from pydantic import PositiveInt, ValidationError

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.base.settings import Lengths, Settings, Triple
from orebox.base.source import Source
from orebox.blocks.lattice import Grid, axes_at
from orebox.blocks.places import placed, read_places
from orebox.geometry.kdtree import build_tree, nearest
from orebox.geometry.mesh import distinct_rows
from orebox.io.atomic import replacing
from orebox.io.names import match_columns, words
from orebox.io.tables import TextTable, read_table

SIZES = {
    axis: (f"d{axis}", f"{axis}inc", f"dim{axis}", f"{axis}dim", f"size{axis}", f"{axis}size",
           f"{axis}length", f"blocksize{axis}")
    for axis in "xyz"
}  # fmt: skip
MOST_MISFIT = 0.05
CONVENTION = (
    "The origin is the lowest corner of the first block. The axes run east, north and up before "
    "the rotation, which is in degrees clockwise about the origin, seen from above."
)


class _Definition(Settings):
    origin: Triple
    block_size: Lengths
    counts: tuple[PositiveInt, PositiveInt, PositiveInt]
    rotation: float = 0.0
    length_unit: str | None = None
    codes: dict[str, dict[int, str]] = {}  # noqa: RUF012  (pydantic copies defaults)
    convention: str = CONVENTION


def write_definition(
    grid: Grid, path: Path, length_unit: str | None, codes: dict[str, dict[int, str]]
) -> None:
    """`codes` gives the names behind any numbered columns of the file that this one lies beside."""
    definition = _Definition(
        origin=grid.corner,
        block_size=grid.size,
        counts=grid.counts,
        rotation=grid.rotation,
        length_unit=length_unit,
        codes=codes,
    )
    fields = definition.model_dump(
        mode="json", exclude_none=True, exclude=set() if codes else {"codes"}
    )
    lines = (
        f'  "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items()
    )
    with replacing(path) as scratch:
        scratch.write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_grid(source: Source, size: Triple | None, level: float | None, feedback: Feedback) -> Grid:
    """The grid of a definition or a table of blocks. `size` serves if the table gives none."""
    if source.suffix == ".json":
        try:
            given = _Definition.model_validate(json.loads(source.data))
        except (ValidationError, ValueError, RecursionError):
            raise InputError(
                f"{source.name} is not a grid definition, with an origin, block_size and counts."
            ) from None
        return Grid(given.origin, given.block_size, given.counts, given.rotation)
    table = read_table(source, feedback)
    if grid := _datamine_grid(table):
        return grid
    xyz = read_places(table, level, feedback)
    whole = placed(table, xyz, "they were not used to find the grid", feedback)
    if (sizes := _sizes(table)) is None:
        return _grid_through(xyz[whole], size, table.file)
    largest = np.nanmax(sizes, axis=0)
    parents = whole & np.isclose(sizes, largest, rtol=1e-3).all(axis=1)
    grid = _grid_through(
        xyz[parents if parents.any() else whole], tuple(largest.tolist()), table.file
    )
    return _extended(grid, xyz[whole])


def _sizes(table: TextTable) -> Array | None:
    """Each row's sides. They differ where blocks are split, and the largest are the parents."""
    columns = match_columns(table.names, SIZES)
    if len(columns) < 3:
        return None
    sizes = np.column_stack([table.numbers(name).values for name in columns.values()])
    return sizes if (sizes > 0).any(axis=0).all() else None


def _extended(grid: Grid, xyz: Array) -> Grid:
    indices = np.floor((xyz - grid.corner) @ np.linalg.inv(grid.steps))
    corner, counts = grid.positions(indices.min(axis=0)), np.ptp(indices, axis=0) + 1
    return _grid(corner, np.array(grid.size), counts, grid.rotation)


def _datamine_grid(table: TextTable) -> Grid | None:
    """Datamine repeats its model's definition on every row."""
    names = {"".join(words(name)): name for name in table.names}

    def first(*keys: str) -> Array:
        found = [table.numbers(names[key]).values[0] if key in names else 0 for key in keys]
        return np.nan_to_num(found)

    if not {"xmorig", "ymorig", "zmorig"} <= set(names) or (sizes := _sizes(table)) is None:
        return None
    size = np.nanmax(sizes, axis=0)
    angles, about = first("angle1", "angle2", "angle3"), first("rotaxis1", "rotaxis2", "rotaxis3")
    if angles[about != 3].any():
        raise InputError(
            f"{table.file} is a tilted model. A grid can turn only about the vertical."
        )
    rotation, start = float(angles.sum()), first("xmorig", "ymorig", "zmorig")
    corner = first("x0", "y0", "z0") + start @ axes_at(rotation)
    counts = first("nx", "ny", "nz")
    if counts.min() < 1:
        counts = np.ceil((np.nanmax(read_places(table, None, Feedback()), axis=0) - start) / size)
    return _grid(corner, size, counts, rotation)


def _grid_through(xyz: Array, size: Triple | None, file: str) -> Grid:
    """The least turned grid that has a block centred on each position."""
    plan = xyz[distinct_rows(xyz[:, :2])[0]] * [1, 1, 0]
    turn = _turn(plan)
    for rotation in (0.0, turn, turn - np.copysign(90, turn), 90.0):
        axes = axes_at(rotation)
        local = (xyz - xyz[0]) @ axes.T
        sides = np.array(size or [_step(column) for column in local.T])
        if np.isnan(sides).any():
            raise InputError(f"{file} is one block thick and has no sizes. Give the block size.")
        indices = np.round(local / sides)
        misfits = local - indices * sides
        if (np.abs(misfits) < MOST_MISFIT * sides).all() and (size or _compact(indices)):
            start = (indices.min(axis=0) - 0.5) * sides + misfits.mean(axis=0)
            corner = (xyz[0] + start @ axes).round(4)
            counts = np.ptp(indices, axis=0) + 1
            return _grid(corner, sides, counts, rotation)
    raise InputError(
        f"The centroids in {file} do not lie on one regular, level grid. "
        "Give the origin, block size and counts instead."
    )


def _grid(corner: Array, size: Array, counts: Array, rotation: float) -> Grid:
    whole = counts.astype(int)
    return Grid(
        tuple(corner.tolist()), tuple(size.tolist()), tuple(whole.tolist()), float(rotation)
    )


def _turn(plan: Array) -> float:
    """The rotation, within 45 degrees of none, that lines up the rows of blocks."""
    if len(plan) < 2:
        return 0.0
    own = np.arange(len(plan))
    gaps, neighbours = nearest(build_tree(plan), plan, groups=(own, own))
    east, north, _ = (plan[neighbours] - plan)[gaps < 1.02 * gaps.min()].T
    turn = float(np.degrees(np.angle(((north + 1j * east) ** 4).sum())) / 4)
    # Neighbours give the angle only roughly, since centroids are rounded. Long rows give it well.
    for radius in gaps.min() * 4.0 ** np.arange(2, 9):
        local = (plan - plan[gaps.argmin()]) @ axes_at(turn).T
        near = local[np.abs(local).max(axis=1) < radius]
        for along, across, sense in ((0, 1, -1), (1, 0, 1)):
            if (
                np.ptp(row := near[np.abs(near[:, across]) < 0.3 * gaps.min()], axis=0)[along]
                > gaps.min()
            ):
                turn += sense * float(np.degrees(np.polyfit(row[:, along], row[:, across], 1)[0]))
                break
    return round(turn, 3) if abs(turn - round(turn, 3)) < 1e-4 else round(turn, 6)


def _step(coordinates: Array) -> float:
    """The spacing of the rows, or NaN if there is only one."""
    gaps = np.diff(np.unique(coordinates))
    if not (gaps := gaps[gaps > 0.05]).size:
        return np.nan
    step = np.median(gaps[gaps < 1.5 * gaps.min()])
    return round(float(np.ptp(coordinates) / np.round(gaps / step).sum()), 3)


def _compact(indices: Array) -> bool:
    """Whether most blocks touch another. If not, some finer grid merely happens to fit."""
    own = np.arange(len(indices))
    gaps = nearest(
        build_tree(indices * [1, 1, 2]), (indices * [1, 1, 2])[:1000], groups=(own, own[:1000])
    )[0]
    return bool(np.median(gaps) <= 1)
