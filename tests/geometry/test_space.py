import numpy as np
import pytest
from scipy.spatial import KDTree

from orebox.geometry.angles import angles_of, axes, direction, reducing
from orebox.geometry.boxes import frames_of, points_in_box
from orebox.geometry.kdtree import (
    build_tree,
    compact_chunks,
    k_nearest,
    nearest,
    order_in_groups,
    pairs_within,
)


def test_angles_by_hand():
    np.testing.assert_allclose(100 * direction(90, -60), [50, 0, -86.603], atol=1e-3)
    np.testing.assert_allclose(axes(90, -30, 0)[0], [0.866, 0, -0.5], atol=1e-3)
    unit_steps = np.linalg.norm(reducing((50, 25, 5), (30, -30, 30)), axis=0)
    np.testing.assert_allclose(unit_steps, [0.1326, 0.0391, 0.1513], atol=1e-4)


def test_angles_can_be_read_back_from_their_axes():
    for angles in np.random.default_rng(0).uniform([0, -89, -89], [360, 0, 89], (50, 3)):
        assert angles_of(axes(*angles)) == pytest.approx(angles)


@pytest.mark.parametrize("groups", [1, 7, 48])
def test_points_in_clusters_of_a_group_are_ordered_cluster_by_cluster(groups):
    rng = np.random.default_rng(groups)
    clusters = rng.permutation(np.arange(groups).repeat(4)[:-1])
    xyz = np.outer(clusters, [10, 0, 0]) + rng.uniform(0, 1, (len(clusters), 3))
    assert clusters[order_in_groups(xyz, 4)].tolist() == sorted(clusters)


@pytest.mark.parametrize("count", [1, 17, 3000])
def test_nearest_agrees_with_scipy(count):
    rng = np.random.default_rng(count)
    points, targets = rng.integers(0, 30, (count, 3)) * 1.0, rng.uniform(-5, 35, (300, 3))
    distances, rows = nearest(build_tree(points), targets, within=4)
    np.testing.assert_allclose(distances, KDTree(points).query(targets, distance_upper_bound=4)[0])
    found = rows >= 0
    np.testing.assert_allclose(
        np.linalg.norm(points[rows] - targets, axis=1)[found], distances[found]
    )


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("count", [0, 3, 900])
def test_the_k_nearest_are_those_of_a_stable_sort(count, axes):
    rng = np.random.default_rng(count)
    points, targets = rng.integers(0, 9, (count, axes)), rng.integers(-2, 11, (100, axes))
    groups = rng.integers(0, 4, count), rng.integers(0, 4, 100)
    gaps = np.linalg.norm(targets[:, None] - points, axis=2)
    gaps[(gaps > 4) | (groups[1][:, None] == groups[0])] = np.inf
    gaps = np.column_stack([gaps, np.full((100, 5), np.inf)])
    tree = build_tree(points)
    distances, rows = k_nearest(tree, targets, 5, within=4, groups=groups)
    np.testing.assert_allclose(distances, np.sort(gaps)[:, :5])
    expected = np.argsort(gaps, kind="stable")[:, :5]
    np.testing.assert_array_equal(rows, np.where(np.isinf(distances), -1, expected))


@pytest.mark.parametrize("count", [0, 3, 900])
def test_pairs_within_a_radius_are_those_of_a_plain_search(count):
    rng = np.random.default_rng(count)
    points, targets = rng.integers(0, 9, (count, 3)), rng.integers(-2, 11, (100, 3))
    radii = rng.integers(0, 9, 100)
    expected = np.linalg.norm(targets[:, None] - points, axis=2) <= radii[:, None]
    found = np.column_stack(pairs_within(build_tree(points), targets, radii))
    assert sorted(found.tolist()) == np.argwhere(expected).tolist()


def test_a_skewed_box_finds_what_a_plain_search_finds():
    rng = np.random.default_rng(1)
    points = rng.uniform(-10, 10, (4000, 3))
    tree, found = build_tree(points), np.empty(4000, np.int64)
    for edges, centre in zip(rng.normal(0, 8, (20, 3, 3)), points, strict=False):
        count = points_in_box(tree, centre, frames_of(edges), found)
        inside = (np.abs(np.linalg.solve(edges.T, (points - centre).T)) <= 0.5).all(axis=0)
        assert sorted(tree.order[found[:count]]) == list(np.flatnonzero(inside))


@pytest.mark.parametrize("spread", [0, 1])
def test_chunks_cover_every_point_once_and_stay_small(spread):
    points = spread * np.random.default_rng(2).normal(size=(20_000, 3))
    chunks = compact_chunks(points, 1000)
    assert sorted(np.concatenate(chunks)) == list(range(20_000))
    assert max(map(len, chunks)) <= 2000
