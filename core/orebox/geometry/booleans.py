"""Closed meshes: making simple ones, and cutting one with another."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
lazy from manifold3d import Manifold, Mesh64
lazy from scipy.spatial import Delaunay

from orebox.base.errors import InputError
from orebox.base.record import Array
from orebox.geometry.mesh import Mesh, normals
from orebox.geometry.surfaces import Surface

EMPTY = Mesh(np.empty((0, 3)), np.empty((0, 3), np.int64))
THINNEST = 1e-3
GROUND_NODES = 120
MOST_GROUND_CORNERS = 100_000
ALL_WAYS = np.array([way for way in product((-1, 0, 1), repeat=3) if any(way)])
ALL_WAYS = ALL_WAYS / np.linalg.norm(ALL_WAYS, axis=1, keepdims=True)


def volume_of(mesh: Mesh) -> float:
    """Of a mesh whose triangles all face outward."""
    corners = mesh.corners - mesh.vertices[:1, np.newaxis]
    return float(np.sum(corners[:, 0] * normals(corners)) / 3)


def triangles_over(places: Array) -> Array:
    """Anticlockwise triangles that join places on a plane."""

    return Delaunay(places[:, :2] - places[:, :2].mean(axis=0)).simplices.astype(np.int64)


def lattice_over(low: Array, high: Array, step: float, most: int) -> Array:
    """Places that cover a rectangle, `step` apart or as close as `most` of them can be."""
    sides = high[:2] - low[:2]
    counts = np.ceil(sides / max(step, np.sqrt(sides.prod() / most))).astype(int) + 1
    axes = map(np.linspace, low[:2], high[:2], counts, strict=True)
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)


def slab(places: Array, triangles: Array, floors: Array, roofs: Array) -> Mesh:
    """The solid between two heights at each place. It pinches out where the roof is the lower."""
    places, thickness = places[:, :2], roofs - floors
    inside = thickness > 0
    triangles = triangles[inside[triangles].any(axis=1)]
    if not len(triangles):
        return EMPTY
    starts, ends = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    starts, ends = np.r_[starts, ends], np.r_[ends, starts]
    crossing = ~inside[starts] & inside[ends]
    starts, ends = starts[crossing], ends[crossing]
    shares = (thickness[starts] / (thickness[starts] - thickness[ends])).clip(0, 0.9)
    lower = np.column_stack([places, floors])
    # A corner that is outside moves in to where the roof meets the floor.
    moves = np.zeros(lower.shape)
    np.add.at(moves, starts, shares[:, np.newaxis] * (lower[ends] - lower[starts]))
    moved = lower + moves / np.bincount(starts, minlength=len(lower)).clip(1)[:, np.newaxis]
    while (folded := triangles[normals(moved[triangles])[:, 2] < 0]).size:
        if (moved[folded] == lower[folded]).all():
            break
        moved[folded] = lower[folded]
    upper = moved + np.outer(thickness.clip(THINNEST), (0, 0, 1))
    left, right = Mesh(moved, triangles).open_edges.T
    count = len(lower)
    walls = np.r_[np.c_[left, right, right + count], np.c_[left, right + count, left + count]]
    used, faces = np.unique(
        np.r_[triangles[:, ::-1], triangles + count, walls], return_inverse=True
    )
    return Mesh(np.vstack([moved, upper])[used], faces.reshape(-1, 3))


def under(ground: Surface, low: Array, high: Array) -> Mesh:
    """The solid under the ground, over a box."""
    low, high = low - 1, high + 1
    corners = ground.mesh.vertices[:, :2]
    corners = corners[((corners > low[:2]) & (corners < high[:2])).all(axis=1)]
    corners = corners[:: 1 + len(corners) // MOST_GROUND_CORNERS]
    places = np.vstack([lattice_over(low, high, 0, GROUND_NODES**2), corners])
    roofs = ground.elevations(places)
    floors = np.full(len(places), min(low[2], roofs.min() - 1))
    return slab(places, triangles_over(places), floors, roofs)


def hull(points: Array, margin: float) -> Mesh:
    """The convex solid that holds the points, with about this much to spare."""

    around = (points[:, np.newaxis] + margin * ALL_WAYS).reshape(-1, 3)
    return _mesh(Manifold.hull_points(around - points[0]), points[0])


def cut(
    mesh: Mesh, within: Iterable[Mesh] = (), without: Iterable[Mesh] = (), tolerance: float = 0
) -> Mesh:
    """The part of a solid inside some others and outside the rest.

    It is simplified wherever that moves it by less than the tolerance.
    """
    if not len(mesh.triangles):
        return mesh
    origin = mesh.vertices[0]
    solid = _manifold(mesh, origin)
    solid = solid.simplify(tolerance) if tolerance else solid
    for other in within:
        solid ^= _manifold(other, origin)
    for other in without:
        solid -= _manifold(other, origin)
    return _mesh(solid, origin)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
    return Mesh(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(triangles))


def can_be_cut(mesh: Mesh) -> bool:
    """Whether its triangles agree on which side is out."""
    return not mesh.edges[1].any()


def _manifold(mesh: Mesh, origin: Array) -> Any:

    if not len(mesh.triangles):
        return Manifold()
    if not can_be_cut(mesh):
        raise InputError("A solid whose triangles do not all face one way cannot be cut.")
    triangles = mesh.triangles if volume_of(mesh) > 0 else mesh.triangles[:, ::-1]
    vertices = np.ascontiguousarray(mesh.vertices - origin, float)
    return Manifold(Mesh64(vertices, np.ascontiguousarray(triangles, np.uint64)))


def _mesh(solid: Any, origin: Array) -> Mesh:
    found = solid.to_mesh64()
    vertices = np.array(found.vert_properties)[:, :3].reshape(-1, 3) + origin
    return Mesh(vertices, np.array(found.tri_verts, np.int64).reshape(-1, 3))
