from itertools import product

import numpy as np
import pytest
from scipy.spatial import ConvexHull, Delaunay

from orebox import InputError
from orebox.base.source import Source
from orebox.geometry.solids import OUTSIDE, Solids, close
from orebox.geometry.surfaces import triangulate
from orebox.io.meshes import read_mesh
from tests.blocks.sites import box, stl

CUBE = box((0, 0, 0), (10, 10, 10))
MINE = np.array([435_000, 7_500_000, 1000])


def inside(corners, xyz):
    return Solids((close(corners, "ore"),)).containing(np.array(xyz, float)) != OUTSIDE


def lump(seed, size=100):
    points = np.random.default_rng(seed).normal(size=(150, 3))
    return size * points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_qhull_however_the_triangles_face(seed):
    hull = ConvexHull(points := lump(seed))
    xyz = np.random.default_rng(9).uniform(-100, 100, (3000, 3))
    xyz[:150, :2] = points[:, :2]
    xyz[150:300, :2] = points[hull.simplices[:150, :2], :2].mean(axis=1)
    expected = Delaunay(points).find_simplex(xyz) >= 0
    assert np.array_equal(inside(points[hull.simplices], xyz), expected)
    assert close(points[hull.simplices], "ore").volume == pytest.approx(hull.volume)


def test_lines_through_edges_and_vertices():
    tips = np.vstack([np.eye(3), -np.eye(3)]) * 4
    xyz = np.array(list(product(range(-5, 6), range(-5, 6), np.arange(-5.5, 6))))
    octahedron = tips[ConvexHull(tips).simplices]
    assert np.array_equal(inside(octahedron + MINE, xyz + MINE), np.abs(xyz).sum(axis=1) < 4)


def test_a_shared_wall_belongs_to_exactly_one_side():
    solids = [CUBE, CUBE + np.array([10, 0, 0]), CUBE + np.array([0, 0, 10])]
    assert (sum(inside(solid, [(10, 5, 5), (5, 5, 10)]) for solid in solids) == 1).all()
    assert close(np.concatenate(solids), "ore").volume == pytest.approx(3000)


@pytest.mark.parametrize("missing", range(12))
def test_any_missing_triangle_is_patched(missing):
    slab = box((0, 0, 0), (100, 100, 2))
    solid = close(np.delete(slab, missing, axis=0), "ore")
    assert (solid.open_edges, solid.volume) == (3, pytest.approx(20_000))
    xyz = np.random.default_rng(0).uniform(-0.5, 1.5, (500, 3)) * [100, 100, 2]
    assert np.array_equal(Solids((solid,)).containing(xyz) == 0, inside(slab, xyz))


@pytest.mark.parametrize(
    "sheet",
    [
        CUBE[:1],
        CUBE[:2],
        np.concatenate([CUBE[:2], CUBE[:2, ::-1]]),
        triangulate(lump(0) * [1, 1, 0.1]).mesh.corners,
        (corners := lump(1)[ConvexHull(lump(1)).simplices])[corners[:, :, 2].mean(axis=1) < 0],
        CUBE * 0,
    ],
    ids=["triangle", "wall", "two-sided wall", "topography", "pit", "point"],
)
def test_a_sheet_is_refused(sheet):
    with pytest.raises(InputError, match=r"fault\.stl encloses nothing"):
        close(sheet, "fault.stl")


def test_repeats_and_rounding_cracks_are_mended():
    cracked = CUBE + np.random.default_rng(0).uniform(-2e-4, 2e-4, CUBE.shape)
    for corners in (np.concatenate([CUBE, CUBE[:1]]), np.concatenate([CUBE, CUBE]), cracked):
        solid = close(corners, "ore")
        assert (solid.open_edges, solid.volume) == (0, pytest.approx(1000, rel=1e-3))


def test_overlapping_shells_unite_and_an_inward_one_is_a_hollow():
    overlapping = np.concatenate([CUBE, CUBE + 5])
    assert inside(overlapping, [(2, 2, 2), (7, 7, 7), (12, 12, 12)]).all()
    hollow = np.concatenate([CUBE, box((4, 4, 4), (6, 6, 6))[:, ::-1]])
    assert inside(hollow, [(5, 5, 5), (5, 5, 7)]).tolist() == [False, True]


def test_single_precision_at_mine_coordinates_stays_closed():
    points = lump(2, size=8)
    corners = points[ConvexHull(points).simplices] + MINE
    solid = close(read_mesh(stl("ore.stl", corners))[""], "ore")
    assert (solid.open_edges, solid.volume) == (0, pytest.approx(ConvexHull(points).volume, 0.03))
    xyz = np.random.default_rng(0).uniform(-10, 10, (2000, 3))
    found, radii = Solids((solid,)).containing(xyz + MINE) == 0, np.linalg.norm(xyz, axis=1)
    assert found[radii < 7].all()
    assert not found[radii > 8.5].any()


def test_babbitt_agrees_with_solid_angles(data):
    corners = read_mesh(Source.read(data / "babbitt" / "Mpz.stl"))[""]
    rng = np.random.default_rng(0)
    xyz = rng.choice(corners[:, 0], 25) + rng.normal(0, 60, (25, 3))

    def winding(point):
        a, b, c = (
            corner / np.linalg.norm(corner, axis=1)[:, None]
            for corner in (corners - point).swapaxes(0, 1)
        )
        spans = np.arctan2((a * np.cross(b, c)).sum(1), 1 + (a * b + b * c + c * a).sum(1))
        return abs(spans.sum()) / (2 * np.pi)

    assert inside(corners, xyz).tolist() == [winding(point) > 0.5 for point in xyz]


def test_a_surface_follows_its_points_and_carries_on_level():
    plan = np.array(list(product(range(0, 101, 20), repeat=2)))
    surface = triangulate(np.column_stack([plan, plan @ [0.1, 0.2]]) + MINE)
    places = np.random.default_rng(0).uniform(0, 100, (200, 2))
    assert surface.elevations(places + MINE[:2]) == pytest.approx(1000 + places @ [0.1, 0.2])
    assert surface.elevations(np.array([[5000, 5000]]) + MINE[:2]) == pytest.approx(1030)
