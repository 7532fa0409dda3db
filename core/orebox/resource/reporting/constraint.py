"""A pit, a lease or mined-out ground, and the share of each block that it lets count."""

from dataclasses import dataclass

import numpy as np

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.base.source import Source
from orebox.blocks.model import Blocks
from orebox.blocks.proportions import Rock
from orebox.domains.wireframes import read_wireframes
from orebox.geometry.mesh import Mesh, distinct_rows
from orebox.geometry.solids import OUTSIDE, Solid, Solids
from orebox.geometry.spans import Spans
from orebox.geometry.surfaces import Surface
from orebox.grid.grid import Grid, scrambled
from orebox.grid.probes import EVEN_STEPS
from orebox.io.positions import placed, read_places
from orebox.io.tables import read_table

LINES_AT_ONCE, LINES_IN_ALL = 300_000, 1_000_000
LINES_IN_A_BLOCK = 20, 200
POLYGON_ENDINGS = (".csv", ".txt", ".xlsx", ".xls")
FAR = 1e6


@dataclass(frozen=True)
class Constraint:
    """The ground within any of some solids, outside others, and between surfaces."""

    within: Solids | None = None
    outside: Solids | None = None
    below: Surface | None = None
    above: Surface | None = None

    def spans(self, lines: Array) -> Spans:
        kept = Spans.whole(len(lines))
        for solids, inside in (self.within, True), (self.outside, False):
            if solids:
                own = solids.spans(lines)
                kept = kept.overlap(own.take((own.labels != OUTSIDE) == inside))[0]
        for surface, side in (self.below, 0), (self.above, 1):
            if surface:
                own = Spans.split_at(surface.elevations(lines))
                kept = kept.overlap(own.take(own.labels == side))[0]
        return kept

    def meshes(self, elevations: Array) -> list[Mesh]:
        """One for each side that is given. A polygon's walls end just past these elevations."""
        margin = 0.25 * np.ptp(elevations) + 1
        parts = [[own.mesh for own in side.members] for side in (self.within, self.outside) if side]
        parts += [[side.mesh] for side in (self.below, self.above) if side]
        meshes = []
        for part in parts:
            heights = (corners := np.concatenate([own.corners for own in part]))[..., 2]
            heights[heights == -FAR] = elevations.min() - margin
            heights[heights == FAR] = elevations.max() + margin
            meshes.append(Mesh.from_corners(corners))
        return meshes

    def shares(
        self, blocks: Blocks, rock: Rock | None, domains: Array, feedback: Feedback
    ) -> Array:
        """Of each row's `rock` in its numbered domain, measured along vertical lines."""
        grid = blocks.grid
        assert isinstance(grid, Grid)
        count = int(np.clip(LINES_IN_ALL // len(blocks), *LINES_IN_A_BLOCK))
        order = np.argsort(blocks.cells % (grid.counts[0] * grid.counts[1]), kind="stable")

        def shares_of(rows: Array, _: Feedback) -> Array:
            places, lines, lows, highs = _lines_through(blocks, grid, rows, count)
            kept = self.spans(places)

            def share(spans: Spans, own: Array) -> Array:
                lengths = spans.lengths_between(lines[own], lows[own], highs[own])
                return (lengths / (highs - lows)[own]).mean(axis=1)

            shares = share(kept, np.arange(len(rows)))
            crossed = (shares > 1e-6) & (shares < 1 - 1e-6)
            if not (rock and rock.partial and crossed.any()):
                return shares
            found = rock.spans(places[:, np.newaxis], lows.min(), highs.max())[0]
            for domain in np.unique(domains[rows[crossed]]):
                own, piece = crossed & (domains[rows] == domain), found.take(found.labels == domain)
                whole, part = share(piece, own), share(piece.overlap(kept)[0], own)
                shares[own] = np.divide(part, whole, out=shares[own], where=whole > 1e-6)
            return shares

        shares, chunks = (
            np.empty(len(order)),
            np.array_split(order, 1 + count * len(order) // LINES_AT_ONCE),
        )
        shares[order] = np.concatenate(list(feedback.map(shares_of, chunks)))
        return shares.round(6)


def _lines_through(
    blocks: Blocks, grid: Grid, rows: Array, count: int
) -> tuple[Array, Array, Array, Array]:
    """The lines in plan, and for each row: its own, and where they leave its floor and roof."""
    indices, (first, last) = grid.indices(blocks.cells[rows]), blocks.extents(rows).swapaxes(0, 1)
    even = np.outer(np.arange(count), [1 / count, *EVEN_STEPS])
    inner = (even + scrambled(indices[:, :2], 3)[:, np.newaxis]) % 1 * (1 - 2e-6) + 1e-6
    sides = (last - first)[:, np.newaxis]
    xyz = grid.positions(((indices + first)[:, np.newaxis] + inner * sides).reshape(-1, 3))
    with np.errstate(divide="ignore"):
        rates = np.linalg.inv(grid.steps)[2].round(12) / sides
        ends = np.sort([-inner / rates, (1 - inner) / rates], axis=0)
    heights = xyz[:, 2].reshape(len(rows), -1)
    firsts, lines = distinct_rows(xyz[:, :2] + 0.0)
    lows, highs = heights + ends[0].max(axis=2), heights + ends[1].min(axis=2)
    return xyz[firsts, :2], lines.reshape(len(rows), -1), lows, highs


def read_bounds(sources: tuple[Source, ...], feedback: Feedback) -> Solids | None:
    """Closed wireframes, and tables of a polygon's corners in plan."""
    polygons = [own for own in sources if own.suffix in POLYGON_ENDINGS and not own.partner]
    solids = [_prism(source, feedback) for source in polygons]
    if meshes := tuple(own for own in sources if own not in polygons):
        solids += read_wireframes(meshes, feedback)[1].members
    return Solids(tuple(solids)) if solids else None


def _prism(source: Source, feedback: Feedback) -> Solid:
    """Where the polygon is concave, the triangles of its fan cancel by their windings."""
    table = read_table(source, feedback)
    corners = read_places(table, 0.0, feedback)[:, :2]
    # Without one of its corners a polygon would hold other ground. A row of text is no corner.
    if (broken := np.isfinite(corners).sum(axis=1) == 1).any():
        raise InputError(
            f"{table.file}, row {table.lines[broken][0]}: this corner of the polygon lacks a "
            "number for x or y. Correct the row, or delete it."
        )
    corners = corners[placed(table, corners, "they are not corners of the polygon", feedback)]
    if len(corners) < 3 or np.linalg.matrix_rank(corners - corners[0]) < 2:
        raise InputError(f"{source.name} is no polygon. List its corners in order, as x and y.")
    ring = np.arange(len(corners))
    fan = np.column_stack([0 * ring, ring, np.roll(ring, -1)])[1:-1]
    walls = np.column_stack(
        [ring, np.roll(ring, -1), np.roll(ring, -1) + len(ring), ring + len(ring)]
    )
    vertices = np.vstack([np.column_stack([corners, 0 * ring + z]) for z in (-FAR, FAR)])
    faces = [fan[:, ::-1], fan + len(ring), walls[:, :3], walls[:, [0, 2, 3]]]
    return Solid(Mesh(vertices, np.vstack(faces)), 0, np.inf)
