"""Block models: the exposed faces of the blocks that pass, or their exact cut on a section."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orebox.base.record import Array
from orebox.base.shapes import Cells
from orebox.display.section import HAIR, Section
from orebox_app.scene.adapters.request import Drawing, Request
from orebox_app.scene.adapters.sub_blocks import ShownSubBlocks
from orebox_app.scene.geometry.grid import Grid
from orebox_app.scene.geometry.mesh import BEHIND, BOX_CORNERS, BOX_FACES, EDGE_COLOUR, Mesh
from orebox_app.scene.geometry.picking import Hit, Pointer
lazy from orebox_app.scene.adapters.faces import between, exposed_sides, face_corners


def draw_cells(shape: Cells, request: Request) -> Drawing:
    if not len(shape.cells):
        return Drawing(np.empty((0, 3)))
    grid, budget = request.layer.grid, request.budget
    kept = request.kept(len(shape.cells))
    finest = (_Shown if shape.extents is None else ShownSubBlocks)(grid, kept, request)
    still = _within(finest, budget.still)
    moving = _within(still, budget.moving)
    meshes = [still.mesh()]
    if moving is not still:
        meshes = [meshes[0].but(shown="still"), moving.mesh().but(shown="moving")]
    if request.style.outlines:
        lines = meshes[0].outlines(colours=EDGE_COLOUR, lift=1, opacity=request.opacity)
        meshes.append(lines)
    note = ""
    if (group := still.grid.group) > 1:
        note = (
            f"Too many blocks to draw singly: one stands for each {group} × {group} × {group}. "
            "A section or a higher cut-off shows more detail."
        )
    elif still is not finest:
        note = "Too many sub-blocks to draw singly. A section or a higher cut-off shows them."
    values = request.values(*still.cuts) if request.slice and group == 1 else None
    count = int(np.count_nonzero(kept))
    return Drawing(grid.extent, meshes, still.picker(), count, note, values=values)


def _within(shown: _Shown | ShownSubBlocks, budget: int) -> _Shown | ShownSubBlocks:
    """These blocks, as parents or as groups large enough to need no more than `budget` faces."""
    while shown.faces > budget:
        grid = shown.grid.coarser if isinstance(shown, _Shown) else shown.grid
        shown = _Shown(grid, shown.kept, shown.request)
    return shown


@dataclass(frozen=True, eq=False)
class _Shown:
    """The blocks or groups of one grid that are to be drawn."""

    grid: Grid
    kept: Array
    request: Request

    @property
    def faces(self) -> int:
        return len(self.places) if self.request.slice else self._sides[1]

    @cached_property
    def places(self) -> Array:
        rows = self.grid.rows
        if section := self.request.section:
            places = _reached(self.grid, section)
            return places[self.kept[self.grid.shape_rows(places)]]
        return np.flatnonzero(self.kept if rows is None else self.kept[rows])

    @cached_property
    def cuts(self) -> tuple[Array, Array]:
        """The polygons on the section, and the shape's row for each."""
        assert self.request.slice
        cut, polygons = self.request.slice.cut_boxes(
            self.grid.centres(self.places), self.grid.steps
        )
        return polygons, self.grid.shape_rows(self.places[cut])

    def mesh(self) -> Mesh:
        request, grid = self.request, self.grid
        if request.slice:
            polygons, colours = self.cuts[0], request.colours(self.cuts[1])
            return Mesh.at(polygons, colours, opacity=request.opacity, lit=False, tier=BEHIND)

        steps = np.require(grid.steps, float, "C")
        order = 1 if np.linalg.det(steps) > 0 else -1
        quads = BOX_CORNERS[BOX_FACES[:, ::order]] @ steps
        origin = grid.centres(np.array([len(grid.cells) // 2]))[0]
        shift = grid.shape.corner - origin
        corners, owners = face_corners(self._cells, *self._sides, grid.counts, steps, shift, quads)
        colours = request.colours(grid.shape_rows(self.places[owners]))
        return Mesh(origin, corners, colours, opacity=request.opacity, closed=True)

    def picker(self) -> Callable[[Pointer], Hit | None]:
        grid, section = self.grid, self.request.slice
        drawn = np.zeros(len(grid.cells) + 1, bool)
        drawn[self.places] = True
        rank = 1 if section or self.request.opacity < 0.6 else 0

        def pick(pointer: Pointer) -> Hit | None:
            if section is None:
                places, entries = grid.along(pointer.start, pointer.viewport.forward)
            elif (point := section.met_by(pointer.start, pointer.viewport.forward)) is not None:
                entries = point[np.newaxis]
                places = grid.at(entries + section.normal * HAIR * _depth(grid, section))
            else:
                return None
            met = np.flatnonzero(drawn[places])
            if not len(met):
                return None
            return Hit(int(grid.shape_rows(places[met])[0]), entries[met[0]], rank)

        return pick

    @cached_property
    def _cells(self) -> Array:
        return self.grid.cells[self.places]

    @cached_property
    def _sides(self) -> tuple[Array, int]:

        return exposed_sides(self._cells, self.grid.counts)


def _depth(grid: Grid, section: Section) -> float:
    """How far one block reaches through a section."""
    return float(np.abs(grid.steps @ section.normal).sum())


def _reached(grid: Grid, section: Section) -> Array:
    """The blocks that a section's middle plane touches and, if it is solid, those behind."""

    first = float(section.beyond(grid.shape.corner + grid.steps.sum(axis=0) / 2))
    depth = _depth(grid, section)
    low, high = (HAIR - 0.5) * depth - first, np.inf if section.solid else 0.51 * depth - first
    return between(grid.cells, grid.counts, grid.steps @ section.normal, low, high)
