"""Boxes as light outlines, grown branch by branch. On a section each is the outline of its cut."""

import numpy as np

from orebox.base.record import Array
from orebox.base.shapes import Cuboids
from orebox.display.columns import BRANCH, TREE
from orebox_app.scene.adapters.request import Drawing, Request
from orebox_app.scene.adapters.solids import face_picker
from orebox_app.scene.geometry.mesh import (
    BOX_EDGES,
    BOX_FACES,
    EDGE_COLOUR,
    Mesh,
    box_corners,
    thinned,
)
from orebox_app.scene.geometry.picking import Hit, Pointer, nearest_line

# More outlines than this are a tangle: a tree opens grown only so far, and more are drawn fainter.
FEW_BOXES, AMONG_HANDLES = 12, 3
FAINTEST = 0.15
# A thin line of a legend's palest colours would vanish against the background.
LINE_SHADE = 0.8
# More translucent boxes than this are a fog, and slow to draw.
MOST_FILLED_BOXES = 3000


def draw_cuboids(shape: Cuboids, request: Request) -> Drawing:
    rows, newest, growth = _grown(request, np.flatnonzero(request.kept(len(shape.centres))))
    count = len(rows)
    if request.slice:
        cut, polygons = request.slice.cut_boxes(shape.centres[rows], shape.edges[rows])
        rows, newest = rows[cut], newest[cut]
        lines = np.stack([polygons, np.roll(polygons, -1, axis=1)], axis=2)
        triangles, meshes = polygons[:, [[0, n, n + 1] for n in range(1, 5)]], []
    else:
        corners = box_corners(shape.centres[rows], shape.edges[rows])
        lines, quads = corners[:, BOX_EDGES], corners[:, BOX_FACES]
        triangles = quads[:, :, [0, 1, 2, 0, 2, 3]].reshape(-1, 12, 3, 3)
        meshes = _faces(request, rows, quads)
    meshes += _outlines(request, rows, lines, newest)
    inside = face_picker(request, triangles.reshape(-1, 3, 3), rows.repeat(triangles.shape[1]))

    def pick(pointer: Pointer) -> Hit | None:
        edge = nearest_line(pointer, lines.reshape(-1, 2, 3), 2)
        if edge is None or (request.section and not request.section.holds(edge[1])):
            return inside(pointer)
        return Hit(int(rows[edge[0] // lines.shape[1]]), edge[1])

    # Boxes may reach far past the data, which is what the view should frame.
    return Drawing(thinned(shape.centres), meshes, pick, count, growth=growth)


def _grown(request: Request, rows: Array) -> tuple[Array, Array, tuple[int, int] | None]:
    """The boxes so far, which of them are the newest branch, and the branches shown and in all.

    In a tree that has no branches, each box counts as one.
    """
    columns = request.layer.numeric
    if not len(rows) or not (BRANCH in columns or TREE in columns):
        return rows, np.zeros(len(rows), bool), None
    order = request.categories(BRANCH).codes[rows] if BRANCH in columns else rows
    _, ranks, sizes = np.unique(order, return_inverse=True, return_counts=True)
    room = AMONG_HANDLES if request.among_handles else FEW_BOXES
    few = max(1, int(np.searchsorted(np.cumsum(sizes), room, side="right")))
    shown = min(request.style.branch or (len(sizes) if request.slice else few), len(sizes))
    growing = request.style.branch is not None and shown < len(sizes)
    kept = ranks < shown
    return rows[kept], (ranks[kept] == shown - 1) & growing, (shown, len(sizes))


def _faces(request: Request, rows: Array, quads: Array) -> list[Mesh]:
    if not request.opacity or (request.opacity < 1 and len(rows) > MOST_FILLED_BOXES):
        return []
    faces = Mesh.at(quads.reshape(-1, 4, 3), request.colours(rows.repeat(6), "accent"))
    return [faces.but(opacity=request.opacity, tier=request.tier, clipped_by=request.section)]


def _outlines(request: Request, rows: Array, lines: Array, newest: Array) -> list[Mesh]:
    """The newest branch is bold. Solid boxes have dark edges."""
    each, clip = lines.shape[1], None if request.slice else request.section
    colours = request.colours(rows.repeat(each), "accent")
    edges = Mesh.at(lines.reshape(-1, 2, 3), colours, lit=False, lift=2)
    edges = edges.but(tier=request.tier, clipped_by=clip)
    if request.opacity == 1 and not request.slice:
        return [edges.but(colours=EDGE_COLOUR if isinstance(colours, str) else colours // 2)]
    if not isinstance(colours, str):
        edges = edges.but(colours=(LINE_SHADE * colours).astype(np.uint8))
    # A cut has a third of a box's lines, and they cross far less.
    readable = FEW_BOXES * (3 if request.slice else 1)
    opacity = float(np.clip(0.7 * np.sqrt(readable / max(len(rows), 1)), FAINTEST, 0.9))
    bold = newest.repeat(each) | (len(rows) == 1)
    return [edges.taken(~bold).but(opacity=opacity), edges.taken(bold).but(size=2.5, lift=3)]
