"""The step that lays out the blocks."""

import math
from dataclasses import replace
from itertools import product
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.settings import Lengths, Triple, setting
from orebox.base.shapes import Points, Segments, Shape
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.composites.composites import Composites
from orebox.domains.domains import Domains
from orebox.grid.block_size import bench_of, block_sizes
from orebox.grid.grid import MOST_TINY_BLOCKS, Grid, Targets, axes_at, check_count, times
from orebox.grid.grid_file import read_grid
from orebox.grid.probes import ground_blocks
from orebox.grid.sub_blocks import MOST_SPLITS, MOST_SUB_CELLS
from orebox.ground.ground import Ground
from orebox.ground.outlining import Outline
from orebox.io.positions import placed, read_places
from orebox.io.tables import read_table

REACH_IN_SPACINGS = 3
MOST_AUTOMATIC_BLOCKS = 2_000_000
AXES = ("X", "Y", "Z")

Split = Annotated[int, Field(ge=1, le=MOST_SPLITS)]


class Gridding(Step[Grid | Targets]):
    """Lay out the blocks: round the drilling, on the mine's own grid, or as in another model.

    Ground far from any drilling is skipped, so a grid may span prospects that lie far apart.
    Instead of blocks, you can give a list of points to estimate.
    """

    name = "grid"
    title = "Block grid"
    group = "Estimate"
    version = 2

    block_size: Lengths | None = setting(
        None,
        "Block size",
        "The sides of a block. Left automatic, it is about half the hole spacing, "
        "and thin for a seam or one bench high for blast holes.",
        unit="length",
        parts=("DX", "DY", "DZ"),
    )
    sub_blocks: tuple[Split, Split, Split] | None = setting(
        None,
        "Sub-blocks",
        "Split each block that a solid or the ground cuts into so many along each side. Those in "
        "the same domain are then merged where they can be.",
        parts=("NX", "NY", "NZ"),
        blank="None",
    )
    origin: Triple | None = setting(
        None,
        "Origin",
        "The lowest corner of the first block, not its centre. Left automatic, the grid is "
        "fitted round the drilling.",
        unit="length",
        parts=AXES,
    )
    block_counts: tuple[PositiveInt, PositiveInt, PositiveInt] | None = setting(
        None,
        "Number of blocks",
        "How many blocks lie along each axis. Left automatic, enough to cover the drilling.",
        parts=("NX", "NY", "NZ"),
    )
    rotation: float = setting(
        0.0,
        "Rotation",
        "The grid's turn about its origin, clockwise in plan: the azimuth of its Y axis.",
        unit="degrees",
        ge=-360,
        le=360,
    )
    tilt: float = setting(
        0.0,
        "Tilt",
        "After the rotation, how far the grid's Y axis is tipped down. For blocks that lie along "
        "a vein, give its dip direction as the rotation and its dip here.",
        unit="degrees",
        ge=-90,
        le=90,
    )
    pitch: float = setting(
        0.0,
        "Pitch",
        "After the tilt, a turn clockwise about the grid's own Z axis.",
        unit="degrees",
        advanced=True,
        ge=-360,
        le=360,
    )
    grid_from: Source | None = setting(
        None,
        "Take the grid from",
        "A table of an existing model's blocks, or the .grid.json file beside an export.",
    )
    targets: Source | None = setting(
        None,
        "Points instead of blocks",
        "A table with x, y and z. Each row gets an estimate at that very point.",
        advanced=True,
    )

    def run(
        self, composites: Composites, domains: Domains, outline: Outline, feedback: Feedback
    ) -> Grid | Targets:
        self._check_choices()
        elevations = composites.table["z"]
        level = float(elevations.iloc[0]) if np.ptp(elevations) < 1e-6 else None
        if self.targets:
            table = read_table(self.targets, feedback)
            xyz = read_places(table, level, feedback)
            placed(table, xyz, "these targets stay blank", feedback)
            return Targets(xyz)
        ground = outline.ground(feedback.part(0, 0.8), past_ends=domains.bounded)
        if self.grid_from:
            grid = read_grid(self.grid_from, self.block_size, level, feedback)
            if self.block_size not in (None, grid.size):
                raise InputError(
                    f"The blocks in {self.grid_from.name} are {times(grid.size)}. Leave the block "
                    "size automatic, or give an origin instead of the file."
                )
        else:
            extent = _extent(outline, ground, domains, self._angles)
            bench = bench_of(composites, outline)
            sizes = (
                [self.block_size] if self.block_size else block_sizes(composites, outline, bench)
            )
            for size in sizes:
                grid = self._fitted(extent, size, bench.floor if bench else 0, outline.level)
                if self.block_size or ground_blocks(grid, ground) <= MOST_AUTOMATIC_BLOCKS:
                    break
            message = f"Blocks are {times(size)}, for a hole spacing of {outline.spacing:.3g}."
            feedback.report(Finding("Block size chosen", message, count=int(not self.block_size)))
        if grid.is_tilted and outline.level is not None:
            raise InputError("The samples all lie at one elevation, so the grid cannot be tilted.")
        grid = replace(grid, splits=self.sub_blocks or grid.splits)
        if max(grid.splits) > MOST_SPLITS or math.prod(grid.splits) > MOST_SUB_CELLS:
            raise InputError(
                f"A block may have {MOST_SPLITS} sub-blocks along a side and {MOST_SUB_CELLS:,} in "
                f"all, not {times(grid.splits)}. Choose fewer, or smaller blocks."
            )
        if grid.count > MOST_TINY_BLOCKS:
            check_count(grid, ground_blocks(grid, ground), outline.spacing)
        return grid

    @property
    def _angles(self) -> Triple:
        return self.rotation, self.tilt, self.pitch

    def _check_choices(self) -> None:
        own = bool(self.origin or self.block_counts or any(self._angles))
        if self.targets and (own or self.grid_from or self.block_size or self.sub_blocks):
            raise InputError("Give either points to estimate or a grid of blocks, not both.")
        if self.grid_from and own:
            raise InputError("A grid taken from a file has its own origin, counts and rotation.")
        if self.block_counts and not (self.origin and self.block_size):
            raise InputError("With a number of blocks, give the origin and the block size too.")

    def _fitted(self, extent: Array, size: Triple, floor: float, level: float | None) -> Grid:
        """On multiples of the size, counted up from a bench's `floor`, or centred on a `level`."""
        if self.origin and self.block_counts:
            return Grid(self.origin, size, self.block_counts, *self._angles)
        axes, anchor = axes_at(*self._angles), np.array(self.origin or (0, 0, floor), float)
        low, high = extent - anchor @ axes.T
        firsts = np.zeros(3) if self.origin else np.floor(low / size + 1e-4)
        counts = np.maximum(np.ceil(high / size - 1e-4) - firsts, 1)
        corner = (anchor + firsts * size @ axes).round(6) + 0.0
        if level is not None and not self.origin:
            corner[2], counts[2] = level - size[2] / 2, 1
        nx, ny, nz = (int(min(number, 1e30)) for number in counts)
        return Grid(tuple(corner.tolist()), size, (nx, ny, nz), *self._angles)

    def derived(self, result: Grid | Targets) -> dict[str, tuple[float, ...]]:
        if isinstance(result, Targets):
            return {}
        return {"block_size": result.size, "origin": result.corner, "block_counts": result.counts}

    def figures(self, result: Grid | Targets) -> list[Figure]:
        rows = {"Points to estimate": f"{result.count:,}"}
        if isinstance(result, Grid):
            rows = {
                "Origin (lowest corner)": ", ".join(f"{part:.12g}" for part in result.corner),
                "Block size": times(result.size),
                "Number of blocks": f"{times(result.counts)} = {result.count:,}",
                "Rotation": f"{result.rotation:g}° clockwise",
            }
            if result.is_tilted:
                rows["Tilt and pitch"] = f"{result.tilt:g}° and {result.pitch:g}°"
            if result.is_split:
                rows["Smallest sub-block"] = times(result.finest.size)
        return [Table("Block grid", pd.DataFrame(rows.items(), columns=["Grid", "Value"]))]

    def shapes(self, result: Grid | Targets) -> list[Shape]:
        if isinstance(result, Targets):
            xyz = result.xyz[np.isfinite(result.xyz).all(axis=1)]
            return [Points(name="Targets", xyz=xyz, visible=False)]
        corners = np.array(list(product((0, 1), repeat=3)))
        first, second = np.nonzero(np.triu(np.abs(corners[:, None] - corners).sum(axis=2) == 1))
        places = result.positions(corners * np.array(result.counts, float))
        return [
            Segments(name="Grid outline", starts=places[first], ends=places[second], visible=False)
        ]


def _extent(outline: Outline, ground: Ground, domains: Domains, angles: Triple) -> Array:
    """Along each axis: the drilled ground, or the wireframes in and near it."""
    level, axes = axes_at(angles[0]), axes_at(*angles)
    extent = ground.extent(level)
    if outline.level is not None:
        extent[:, 2] = outline.level
    elif outline.surface:
        extent[1, 2] = min(extent[1, 2], ground.highest(outline.surface))
    if any(angles[1:]):
        corners = np.array(list(product(*extent.T))) @ level @ axes.T
        extent = np.array([corners.min(axis=0), corners.max(axis=0)])
    reach = extent + np.array([[-1], [1]]) * REACH_IN_SPACINGS * outline.spacing
    return domains.extent(axes, extent).clip(*reach)
