"""The holes, blocks and solids that a section shows, coloured as in the 3D view."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np
import pandas as pd

from orebox.base.record import Array
from orebox.base.shapes import Cells, Segments, Shape, Triangles
from orebox.display.columns import Column, summed_up
from orebox.display.legend import CategoryLegend, Legend, legend_for
from orebox.drillholes.desurvey import Drillholes
from orebox.project.project import Project
from orebox_resources.colours import SURFACES

STEPS_WITH_SURFACES = ("domains", "solids", "topography", "tonnage")


@dataclass(frozen=True)
class Coloured:
    column: Column
    legend: Legend

    def colours(self, rows: Array) -> Array:
        return self.legend.colours(self.column, rows) / 255


@dataclass(frozen=True)
class Layers:
    """`traces` and `samples` are (n, 2, 3) ends, which coincide for a point sample.

    `trace_holes` are places in `names`. `surfaces` has each one's name, corners and colour.
    """

    collars: Array
    names: Array
    traces: Array
    trace_holes: Array
    samples: Array
    grades: Coloured
    blocks: Cells | None
    block_values: Coloured | None
    surfaces: list[tuple[str, Array, str]]
    units: dict[str, str]

    @classmethod
    def of(cls, project: Project, grade: str, blocks: Cells | None) -> Layers:
        """Only current results are drawn. The blocks are coloured by their own `colour_by`."""
        holes, composites = project.run("drillholes"), project.run("composites")
        rows = composites.measured(grade)
        table, indices = composites.table[rows], composites.hole_indices[rows]
        samples = table[["x", "y", "z"]].to_numpy(float)[:, np.newaxis].repeat(2, axis=1)
        if (cored := indices >= 0).any():
            depths = (table[end].to_numpy()[cored] for end in ("from", "to"))
            samples[cored] = _ends(holes, indices[cored], *depths)
        columns = [(grade, summed_up(table[grade]))]
        if blocks and blocks.attributes is not None and blocks.colour_by:
            columns.append((blocks.colour_by, summed_up(blocks.attributes[blocks.colour_by])))
        coloured = [
            Coloured(own, _legend(project, name, [c for n, c in columns if n == name]))
            for name, own in columns
        ]
        pieces = holes.traces.pieces(holes.collars["depth"].to_numpy())
        calculated = getattr(project.result("resource"), "calculated", {})
        return cls(
            holes.collars[["x", "y", "z"]].to_numpy(float),
            holes.names,
            _ends(holes, *pieces),
            pieces[0],
            samples,
            coloured[0],
            blocks,
            coloured[1] if blocks else None,
            _surfaces(project),
            project.run("tables").grade_units | calculated,
        )

    @cached_property
    def boxes(self) -> tuple[Array, Array]:
        """The blocks' centres, and their sides as (3, 3) or, for sub-blocks, (n, 3, 3)."""
        if not (blocks := self.blocks):
            return np.empty((0, 3)), np.eye(3)
        places = np.column_stack(np.unravel_index(blocks.cells, blocks.counts, order="F"))
        if blocks.extents is None:
            return blocks.corner + (places + 0.5) @ blocks.steps, blocks.steps
        centres = blocks.corner + (places + blocks.extents.mean(axis=1)) @ blocks.steps
        return centres, np.ptp(blocks.extents, axis=1)[..., np.newaxis] * blocks.steps

    def span(self, along: Array) -> tuple[float, float]:
        """Of the holes and blocks. A surface may reach much farther."""
        centres, sides = self.boxes
        reach = np.abs(sides @ along).sum(axis=-1) / 2
        parts = (
            self.traces @ along,
            self.samples @ along,
            centres @ along - reach,
            centres @ along + reach,
        )
        places = np.concatenate([part.ravel() for part in parts])
        return float(places.min()), float(places.max())

    @property
    def legends(self) -> list[Legend]:
        return list(dict.fromkeys(own.legend for own in (self.block_values, self.grades) if own))

    def heading(self, legend: Legend) -> str:
        users = {"blocks": self.block_values, "holes": self.grades}
        what = " and ".join(name for name, own in users.items() if own and own.legend == legend)
        unit = self.units.get(legend.title)
        return f"{legend.title}{f' ({unit})' if unit else ''}: {what}"


def _ends(holes: Drillholes, indices: Array, tops: Array, bottoms: Array) -> Array:
    return np.stack(list(holes.segments(indices, tops, bottoms).values()), axis=1)


def _legend(project: Project, name: str, columns: list[Column]) -> Legend:
    return legend_for(name, columns, project.legend_style(name))


def _surfaces(project: Project) -> list[tuple[str, Array, str]]:
    shapes: list[Shape] = [own for name in STEPS_WITH_SURFACES for own in project.shapes(name)]
    tables = [own.attributes for own in shapes if isinstance(own, Triangles | Segments)]
    named = [summed_up(own["domain"]) for own in tables if own is not None and "domain" in own]
    legend = _legend(project, "domain", named)
    assert isinstance(legend, CategoryLegend)
    swatches = dict(zip(legend.names, legend.swatches, strict=True))
    covered, found = {name for own in shapes for name in own.covers}, []
    meshes = [own for own in shapes if isinstance(own, Triangles)]
    for mesh, usual in zip(meshes, cycle(SURFACES), strict=False):
        domains = pd.DataFrame(mesh.attributes).get("domain", ())
        colour = mesh.colour or swatches.get(next(iter(domains), ""), usual)
        if mesh.name not in covered:
            found.append((mesh.name, mesh.vertices[mesh.triangles], colour))
    return found
