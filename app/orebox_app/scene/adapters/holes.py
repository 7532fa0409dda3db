"""Dots and lines: samples, collars, hole traces and the intervals along them."""

from collections.abc import Callable

import numpy as np

from orebox.base.record import Array
from orebox.base.shapes import Labels, Points, Segments
from orebox.display.columns import HOLE, UNCERTAIN
from orebox.display.legend import CategoryLegend
from orebox_app.scene.adapters.request import Drawing, Request
from orebox_app.scene.geometry.mesh import EDGE_COLOUR, IN_PLACE, ON_TOP, Mesh, thinned
from orebox_app.scene.geometry.picking import Hit, Pointer, nearest_line

# A wide line takes about as long to draw as this many faces.
FACES_PER_LINE = 5
JOINED = 0.05
HEAVIEST_PIXELS = 20


def draw_labels(shape: Labels, request: Request) -> Drawing:
    """The overlay writes them."""
    return Drawing(thinned(np.asarray(shape.xyz, float)), count=len(shape.xyz))


def draw_points(shape: Points, request: Request) -> Drawing:
    kept = request.kept(len(shape.xyz)) & np.isfinite(shape.xyz).all(axis=1)
    if request.section:
        kept &= request.section.holds(shape.xyz)
    rows = np.flatnonzero(kept)
    dots = shape.xyz[rows, np.newaxis]
    mesh = _mesh(request, dots, rows)
    parts = [mesh] if shape.weights is None else _by_weight(mesh, shape.weights[rows])
    meshes = _within_budget(request, _cased(request, parts))
    return Drawing(
        thinned(shape.xyz),
        meshes,
        _picker(mesh, dots, rows),
        len(rows),
        values=request.values(dots, rows),
    )


def draw_segments(shape: Segments, request: Request) -> Drawing:
    rows, lines = _lines(shape, request, request.kept(len(shape.starts)))
    mesh = _mesh(request, lines, rows)
    doubted = _uncertain(request, rows)
    parts = [mesh]
    if doubted.any():
        marked = mesh.taken(doubted).but(colours="ink", size=mesh.size + 1, lit=False)
        parts = [mesh.taken(~doubted), marked]
    meshes = _cased(request, [*parts, *(_caps(part) for part in parts)])
    return Drawing(
        np.vstack([thinned(shape.starts), thinned(shape.ends)]),
        _within_budget(request, meshes),
        _picker(mesh, lines, rows),
        len(rows),
        hole_tops=_hole_tops(request, lines, rows) if request.section else {},
        has_uncertain=bool(doubted.any()),
        values=request.values(lines, rows),
    )


def draw_selected(shape: Segments, request: Request, hole: str) -> Drawing:
    """One hole, wide and glowing, over all else. Its extent is its own."""
    rows, lines = _lines(shape, request, request.categories(HOLE).among((hole,)))
    mesh = _mesh(request, lines, rows)
    mesh = mesh.but(size=mesh.size + 2, tier=ON_TOP, opacity=1.0)
    meshes = [mesh, _caps(mesh), mesh.casing("accent", 2), _caps(mesh).casing("accent", 2)]
    return Drawing(lines.reshape(-1, 3), meshes, count=len(rows))


def _lines(shape: Segments, request: Request, kept: Array) -> tuple[Array, Array]:
    rows = np.flatnonzero(kept & np.isfinite(shape.starts + shape.ends).all(axis=1))
    if request.section is None:
        return rows, np.stack([shape.starts[rows], shape.ends[rows]], axis=1)
    inside, lines = request.section.clip(shape.starts[rows], shape.ends[rows])
    return rows[inside], lines


def _mesh(request: Request, corners: Array, rows: Array) -> Mesh:
    """Wider layers are lifted further, so that assays cover the trace that they lie on."""
    return Mesh.at(
        corners,
        request.colours(rows),
        size=request.size,
        opacity=request.opacity,
        lit=corners.shape[1] == 1,
        lift=request.size / 2 + request.order,
        tier=request.tier,
    )


def _by_weight(dots: Mesh, weights: Array) -> list[Mesh]:
    """A mesh for each size of dot, with the heavier in front. The lightest are left out."""
    shares = np.abs(weights) / np.abs(weights).max(initial=1e-300)
    sizes = 2 * np.round(HEAVIEST_PIXELS / 2 * np.sqrt(shares))
    return [
        dots.taken(sizes == size).but(size=size, lift=size) for size in np.unique(sizes) if size
    ]


def _run_starts(mesh: Mesh) -> Array:
    """Which lines do not carry on from the one before."""
    starts = np.ones(len(mesh), bool)
    starts[1:] = np.abs(mesh.corners[1:, 0] - mesh.corners[:-1, -1]).max(axis=1) > JOINED
    return starts


def _caps(lines: Mesh) -> Mesh:
    """A dot where each unbroken run starts, since a line seen end on is not drawn at all."""
    caps = lines.taken(_run_starts(lines))
    return caps.but(corners=caps.corners[:, :1])


def _cased(request: Request, meshes: list[Mesh]) -> list[Mesh]:
    over_blocks = request.section or request.tier != IN_PLACE
    if not over_blocks or request.size == 1 or request.opacity < 1:
        return meshes
    wider = isinstance(request.layer.shape, Segments)
    raised = [
        mesh.but(size=mesh.size + wider, lift=mesh.lift + 2 * (mesh.size + 3)) for mesh in meshes
    ]
    return [*raised, *(mesh.casing(EDGE_COLOUR) for mesh in raised)]


def _within_budget(request: Request, meshes: list[Mesh]) -> list[Mesh]:
    stride = -(-FACES_PER_LINE * sum(map(len, meshes)) // request.budget.moving)
    if stride <= 1:
        return meshes
    rough = [_rough(mesh, stride).but(shown="moving") for mesh in meshes]
    return [*(mesh.but(shown="still") for mesh in meshes), *rough]


def _rough(mesh: Mesh, stride: int) -> Mesh:
    """Every so many dots, or lines joined end to end."""
    kept = np.arange(len(mesh)) % stride == 0
    if mesh.corners.shape[1] == 1 or not len(mesh):
        return mesh.taken(kept)
    firsts = np.flatnonzero(kept | _run_starts(mesh))
    joined = mesh.taken(firsts)
    joined.corners[:, 1] = mesh.corners[np.append(firsts[1:], len(mesh)) - 1, 1]
    return joined


def _uncertain(request: Request, rows: Array) -> Array:
    """The stretches whose category is in doubt, when categories are shown."""
    legend = request.legend
    marked = request.layer.has_categories(UNCERTAIN)
    if not (marked and isinstance(legend, CategoryLegend)) or legend.title == UNCERTAIN:
        return np.zeros(len(rows), bool)
    return request.categories(UNCERTAIN).among(("yes",))[rows]


def _hole_tops(request: Request, lines: Array, rows: Array) -> dict[str, Array]:
    if not request.layer.has_categories(HOLE):
        return {}
    holes = request.categories(HOLE)
    codes, firsts = np.unique(holes.codes[rows], return_index=True)
    tops = zip(codes, lines[firsts, 0], strict=True)
    return {holes.names[code]: top for code, top in tops if code >= 0}


def _picker(mesh: Mesh, corners: Array, rows: Array) -> Callable[[Pointer], Hit | None]:
    def pick(pointer: Pointer) -> Hit | None:
        found = nearest_line(pointer, corners, mesh.size)
        return found and Hit(int(rows[found[0]]), found[1], -mesh.tier, mesh.lift)

    return pick
