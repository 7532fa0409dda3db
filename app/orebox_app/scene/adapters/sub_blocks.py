"""Sub-blocked models: each box that passes, without the faces that full parents hide."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orebox.base.record import Array
from orebox.display.section import HAIR
from orebox_app.scene.adapters.request import Request
from orebox_app.scene.geometry.grid import Grid
from orebox_app.scene.geometry.mesh import BEHIND, BOX_CORNERS, BOX_FACES, Mesh
from orebox_app.scene.geometry.picking import Hit, Pointer
lazy from orebox_app.scene.adapters.faces import exposed_sides


@dataclass(frozen=True, eq=False)
class ShownSubBlocks:
    """`grid` holds the parents."""

    grid: Grid
    kept: Array
    request: Request

    @property
    def faces(self) -> int:
        return len(self.rows) if self.request.slice else int(self._exposed.sum())

    @cached_property
    def rows(self) -> Array:
        """Those that pass, and that a section touches or, if it is solid, has behind it."""
        rows, shape = np.flatnonzero(self.kept), self.grid.shape
        if not (section := self.request.section):
            return rows
        rises, (lows, highs) = shape.steps @ section.normal, self._extents(rows)
        middles = self.grid.indices(shape.cells[rows]) + (lows + highs) / 2
        beyond = section.beyond(np.array(shape.corner)) + middles @ rises
        depths = (highs - lows) @ np.abs(rises)
        return rows[(beyond >= (HAIR - 0.5) * depths) & (section.solid | (beyond <= 0.51 * depths))]

    @cached_property
    def cuts(self) -> tuple[Array, Array]:
        """The polygons on the section, and the shape's row for each."""
        assert self.request.slice
        cut, polygons = self.request.slice.cut_boxes(*self.grid.boxes(self.rows))
        return polygons, self.rows[cut]

    def mesh(self) -> Mesh:
        request, shape = self.request, self.grid.shape
        if request.slice:
            polygons, colours = self.cuts[0], request.colours(self.cuts[1])
            return Mesh.at(polygons, colours, opacity=request.opacity, lit=False, tier=BEHIND)
        places, sides = np.nonzero(self._exposed)
        rows, order = self.rows[places], 1 if np.linalg.det(shape.steps) > 0 else -1
        lows, highs = (ends[:, np.newaxis] for ends in self._extents(rows))
        shares = np.where(BOX_CORNERS.astype(bool)[BOX_FACES[:, ::order]][sides], highs, lows)
        corners = (self.grid.indices(shape.cells[rows])[:, np.newaxis] + shares) @ shape.steps
        looks = {"opacity": request.opacity, "closed": True}
        return Mesh.at(corners + shape.corner, request.colours(rows), **looks)

    def picker(self) -> Callable[[Pointer], Hit | None]:
        grid, section = self.grid, self.request.slice
        shown = self.cuts[1] if section else self.rows
        cells, inverse = grid.shape.cells[shown], np.linalg.inv(grid.shape.steps)
        rank = 1 if section or self.request.opacity < 0.6 else 0

        def pick(pointer: Pointer) -> Hit | None:
            start, forward = pointer.start, pointer.viewport.forward
            rows = shown[np.isin(cells, grid.cells[grid.along(start, forward)[0]])]
            origins = (start - grid.shape.corner) @ inverse - grid.indices(grid.shape.cells[rows])
            rates = np.where(np.abs(rate := forward @ inverse) > 1e-12, rate, 1e-12)
            times = np.sort([(ends - origins) / rates for ends in self._extents(rows)], axis=0)
            entries, exits = times[0].max(axis=1), times[1].min(axis=1)
            if section:
                if (point := section.met_by(start, forward)) is None:
                    return None
                time = (point - start) @ forward
                entries = np.where(entries <= time + 1e-4, time, np.inf)
                exits = exits + 1e-4
            if not len(met := np.flatnonzero(entries < exits)):
                return None
            first = met[entries[met].argmin()]
            return Hit(int(rows[first]), start + entries[first] * forward, rank)

        return pick

    def _extents(self, rows: Array) -> Array:
        assert self.grid.shape.extents is not None
        return self.grid.shape.extents[rows].transpose(1, 0, 2)

    @cached_property
    def _exposed(self) -> Array:
        """For each row, whether each of its `BOX_FACES` may be seen."""

        lows, highs = self._extents(self.rows)
        cells, parents = np.unique(self.grid.shape.cells[self.rows], return_inverse=True)
        full = np.bincount(parents, (highs - lows).prod(axis=1)) > 1 - 1e-5
        sides = np.zeros(len(cells), np.uint8)
        sides[full] = exposed_sides(cells[full].astype(np.int64), self.grid.counts)[0]
        open_sides = np.unpackbits(sides[parents, np.newaxis], axis=1, count=6, bitorder="little")
        outermost = np.stack([lows == 0, highs == 1], axis=2).reshape(-1, 6)
        return ~full[parents, np.newaxis] | (outermost & (open_sides == 1))
