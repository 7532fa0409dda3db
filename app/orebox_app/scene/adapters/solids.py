"""Wireframes, surfaces, ellipsoids and boxes. On a section each is the line of its cut."""

from __future__ import annotations

import numpy as np

from orebox.base.record import Array, check_indices
from orebox.base.shapes import Cuboids, Ellipsoid, Triangles
from orebox_app.scene.adapters.request import Drawing, Request
from orebox_app.scene.columns import BRANCH
from orebox_app.scene.layer import thinned
from orebox_app.scene.mesh import BOX_EDGES, BOX_FACES, IN_PLACE, Mesh, box_corners
from orebox_app.scene.picking import Hit, Pointer, nearest_line, nearest_triangle

SURFACE_COLOUR = "#b59b72"
ELLIPSOID_COLOUR = "#9a6fd6"
SEEN_THROUGH_RANK = 3
# More translucent boxes than this are a fog, and slow to draw.
MOST_FILLED_BOXES = 3000


def draw_triangles(shape: Triangles, request: Request, colour: str = SURFACE_COLOUR) -> Drawing:
    check_indices(shape.triangles, len(shape.vertices))
    rows = np.flatnonzero(request.kept(len(shape.triangles)))
    corners = np.asarray(shape.vertices, float)[shape.triangles[rows]]
    extent, section = thinned(shape.vertices), request.section
    meshes = []
    if section:
        cut, lines = section.cut_triangles(corners)
        meshes.append(Mesh.at(lines, request.colours(rows[cut], colour), size=2, lit=False, lift=2))
    if request.slice:
        return Drawing(extent, meshes, count=len(rows))
    faces = Mesh.at(corners, request.colours(rows, colour), opacity=request.opacity)
    meshes.append(faces.but(clipped_by=section))
    if request.style.outlines:
        meshes.append(meshes[-1].outlines(opacity=1.0))

    def pick(pointer: Pointer) -> Hit | None:
        found = nearest_triangle(pointer, corners)
        if found is None or (section and section.beyond(found[1]) < 0):
            return None
        return Hit(int(rows[found[0]]), found[1], SEEN_THROUGH_RANK * (request.opacity < 0.9))

    return Drawing(extent, meshes, pick, len(rows))


def draw_ellipsoid(shape: Ellipsoid, request: Request) -> Drawing:
    rings, spokes = 33, 65
    tilt, turn = np.mgrid[0 : np.pi : rings * 1j, 0 : 2 * np.pi : spokes * 1j]  # type: ignore[misc]
    sphere = np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)], -1)
    surface = shape.centre + sphere @ shape.semi_axes
    firsts = np.arange(rings * spokes).reshape(rings, spokes)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack([firsts + np.array(n) for n in ((0, spokes, 1), (1, spokes, spokes + 1))])
    skin = Triangles(name=shape.name, vertices=surface.reshape(-1, 3), triangles=triangles)
    drawing = draw_triangles(skin, request, ELLIPSOID_COLOUR)
    if request.section:
        return drawing
    curves = [surface[rings // 2], *(surface[:, spoke] for spoke in range(0, 64, 16))]
    lines = [np.stack([curve[:-1], curve[1:]], axis=1) for curve in curves]
    lines.append(shape.centre + np.stack([-shape.semi_axes, shape.semi_axes], axis=1))
    ribs = Mesh.at(np.vstack(lines), request.style.colour or ELLIPSOID_COLOUR, size=2, lit=False)
    return Drawing(drawing.extent, [*drawing.meshes, ribs], drawing.pick, 1)


def draw_cuboids(shape: Cuboids, request: Request) -> Drawing:
    rows = _chosen_boxes(shape, request)
    # Boxes may reach far past the data, which is what the view should frame.
    extent, count, section = thinned(shape.centres), len(rows), request.section
    if section and not section.solid:
        cut, polygons = section.cut_boxes(shape.centres[rows], shape.edges[rows])
        rows, per_box = rows[cut], 6
        lines = np.stack([polygons, np.roll(polygons, -1, axis=1)], axis=2).reshape(-1, 2, 3)
        meshes = []
    else:
        corners, per_box = box_corners(shape.centres[rows], shape.edges[rows]), 12
        lines = corners[:, BOX_EDGES].reshape(-1, 2, 3)
        colours = request.colours(rows.repeat(6), "accent")
        faces = Mesh.at(corners[:, BOX_FACES].reshape(-1, 4, 3), colours, opacity=request.opacity)
        filled = request.opacity == 1 or (request.opacity > 0 and count <= MOST_FILLED_BOXES)
        meshes = [faces.but(clipped_by=section, tier=request.tier)] if filled else []
    edges = Mesh.at(lines, request.colours(rows.repeat(per_box), "accent"), lit=False)
    wide = request.tier != IN_PLACE or len(rows) < 200
    clipped_by = None if request.slice else section
    meshes.append(edges.but(size=1.5 if wide else 1, tier=request.tier, clipped_by=clipped_by))

    def pick(pointer: Pointer) -> Hit | None:
        found = nearest_line(pointer, lines, 1)
        return found and Hit(int(rows[found[0] // per_box]), found[1], SEEN_THROUGH_RANK)

    return Drawing(extent, meshes, pick, count)


def _chosen_boxes(shape: Cuboids, request: Request) -> Array:
    rows = np.flatnonzero(request.kept(len(shape.centres)))
    if BRANCH in request.layer.numeric and request.style.branch:
        branches = request.categories(BRANCH)
        return rows[branches.codes[rows] == min(request.style.branch, len(branches.names)) - 1]
    return rows
