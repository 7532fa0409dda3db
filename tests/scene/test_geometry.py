"""Faces, cuts and picks, against slow references."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import pyvista as pv

from orebox.base.shapes import Cells, Cuboids, Labels, Points, Segments, Triangles
from orebox.display.section import Section
from orebox.geometry.angles import axes
from orebox_app.scene.adapters.request import Budget
from orebox_app.scene.compose import compose
from orebox_app.scene.geometry.camera import Camera, Viewport
from orebox_app.scene.geometry.picking import Pointer
from orebox_app.scene.layer import Layer
from orebox_app.scene.scene import Scene
from orebox_app.scene.state import ViewState

EVERY_BLOCK = ViewState(cutoffs={"Cu": None})


def random_blocks(rng, counts, share=0.6, steps=None):
    total = int(np.prod(counts))
    cells = np.sort(rng.permutation(total)[: max(1, int(share * total))])
    return Cells(
        name="Blocks",
        corner=(435_000.0, 7_500_000.0, 100.0),
        steps=np.diag([4.0, 3.0, 2.0]) if steps is None else steps,
        counts=tuple(map(int, counts)),
        cells=cells,
        attributes=pd.DataFrame({"Cu": rng.random(len(cells))}),
        colour_by="Cu",
    )


def indices_of(blocks):
    nx, ny, _ = blocks.counts
    return np.array([(c % nx, c // nx % ny, c // (nx * ny)) for c in blocks.cells.tolist()])


def composed(*shapes, state=EVERY_BLOCK, **scene):
    return compose(Scene([Layer(shape.name, shape) for shape in shapes], state, **scene))


def world(mesh):
    return mesh.corners.astype(float) + mesh.origin


def vector_areas(polygons):
    polygons = polygons - polygons[:, :1]
    return np.cross(polygons, np.roll(polygons, -1, axis=1)).sum(axis=1) / 2


@pytest.mark.parametrize("seed", range(12))
def test_exactly_the_exposed_faces_are_drawn_and_they_face_outward(seed):
    rng = np.random.default_rng(seed)
    steps = axes(*rng.uniform(0, 90, 3)) * [[4], [3], [2 if seed % 2 else -2]]
    blocks = random_blocks(rng, rng.integers(1, 7, 3), rng.uniform(0.3, 1), steps)
    cutoff = blocks.attributes["Cu"].quantile(0.2)
    shown = set(map(tuple, indices_of(blocks)[blocks.attributes["Cu"] >= cutoff]))
    expected = sorted(
        tuple(2 * np.array(block) + 1 + step)
        for block in shown
        for step in np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
        if tuple(block + step) not in shown
    )
    (mesh,) = composed(blocks, state=ViewState(cutoffs={"Cu": cutoff})).meshes
    middles = world(mesh).mean(axis=1) - blocks.corner
    assert sorted(map(tuple, np.round(2 * middles @ np.linalg.inv(steps)))) == expected
    volume = (middles * vector_areas(world(mesh))).sum() / 3
    assert volume == pytest.approx(24 * len(shown), rel=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_a_section_cuts_the_same_area_of_blocks_as_vtk(seed):
    rng = np.random.default_rng(seed)
    blocks = replace(random_blocks(rng, (7, 6, 5)), corner=(0.0, 0.0, 0.0))
    azimuth, dip = rng.uniform(0, 360), rng.uniform(-90, 90) * (seed % 2)
    section = Section(azimuth=azimuth, dip=dip, position=1, thickness=9, drawn_through=(13, 9, 5))
    (mesh,) = composed(blocks, state=ViewState(section=section)).meshes
    image = pv.ImageData(dimensions=(8, 7, 6), spacing=(4, 3, 2)).extract_cells(blocks.cells)
    expected = image.slice(normal=section.normal, origin=section.point).area
    assert np.abs(vector_areas(world(mesh)) @ section.normal).sum() == pytest.approx(expected, 1e-4)
    assert np.abs(section.beyond(world(mesh))).max() < 1e-4


@pytest.mark.parametrize(("dip", "grade"), [(-90, 0), (90, 1)])
def test_a_plan_between_two_benches_shows_the_one_behind_it(blocks, dip, grade):
    blocks.attributes["Cu"] = blocks.cells // 80
    state = ViewState(section=Section(azimuth=0, dip=dip, position=305, thickness=5))
    composition = composed(blocks, state=state)
    viewport = Viewport(Camera(focus=(1050.5, 2040.5, 0), azimuth=0, dip=dip), 100, 100)
    assert len(composition.meshes[0]) == 80
    assert composition.pick(Pointer(viewport, 50, 50)).attributes["Cu"] == grade


def sub_blocked(rng):
    """Random blocks, most of them cut in two along one axis, and the volume of each row."""
    blocks = random_blocks(rng, (5, 4, 4), 0.9, axes(*rng.uniform(0, 90, 3)) * [[4], [3], [2]])
    extents = np.tile([[0.0], [1.0]], (len(blocks.cells), 2, 1, 3))
    for pair in extents:
        axis = rng.integers(3)
        pair[0, 1, axis] = pair[1, 0, axis] = rng.choice([0.25, 0.5, 1])
    volumes = 24 * np.diff(extents := extents.reshape(-1, 2, 3), axis=1).prod(axis=(1, 2))
    real, grades = volumes > 0, pd.DataFrame({"Cu": rng.random((volumes > 0).sum())})
    cells = blocks.cells.repeat(2)[real]
    return replace(blocks, cells=cells, extents=extents[real], attributes=grades), volumes[real]


@pytest.mark.parametrize("seed", range(4))
def test_sub_blocks_are_drawn_with_their_own_volumes(seed):
    blocks, volumes = sub_blocked(np.random.default_rng(seed))
    (mesh,) = composed(blocks, state=ViewState(cutoffs={"Cu": 0.1})).meshes
    middles, passed = world(mesh).mean(axis=1) - blocks.corner, blocks.attributes["Cu"] >= 0.1
    volume = (middles * vector_areas(world(mesh))).sum() / 3
    assert volume == pytest.approx(volumes[passed].sum(), rel=1e-4)
    assert len(mesh) < 5 * passed.sum()


@pytest.mark.parametrize("sliced", [False, True])
def test_the_sub_block_under_the_pointer_is_picked(sliced):
    blocks, _ = sub_blocked(rng := np.random.default_rng(0))
    lows, highs = (indices_of(blocks)[:, np.newaxis] + blocks.extents).transpose(1, 0, 2)
    for row in rng.permutation(len(blocks.cells))[:8]:
        point = blocks.corner + (0.3 * lows[row] + 0.7 * highs[row]) @ blocks.steps
        section = Section(azimuth=20, dip=0, position=0, thickness=1, drawn_through=tuple(point))
        state = ViewState(section=section if sliced else None, cutoffs={"Cu": None})
        viewport = Viewport(Camera(focus=tuple(point), azimuth=20, dip=0), 100, 100)
        if not sliced:
            ray = point + np.outer(np.arange(-30, 0.01, 0.005), viewport.forward) - blocks.corner
            local = (ray @ np.linalg.inv(blocks.steps))[:, np.newaxis]
            row = np.argwhere(((local > lows) & (local < highs)).all(axis=2))[0, 1]
        assert composed(blocks, state=state).pick(Pointer(viewport, 50, 50)).row == row


def test_a_solid_section_keeps_the_blocks_behind_it(blocks):
    section = Section(azimuth=0, dip=0, position=2035, thickness=10, solid=True)
    (mesh,) = composed(blocks, state=ViewState(section=section)).meshes
    assert (world(mesh)[..., 1].min(), world(mesh)[..., 1].max()) == (2030, 2080)


@pytest.mark.parametrize("seed", range(4))
def test_a_pick_finds_the_first_shown_block_on_the_line_of_sight(seed):
    rng = np.random.default_rng(seed)
    blocks = random_blocks(rng, (6, 5, 4), 0.3, axes(*rng.uniform(0, 90, 3)) * 3)
    composition = composed(blocks, state=ViewState(cutoffs={"Cu": 0.3}))
    camera = Camera(azimuth=rng.uniform(0, 360), dip=rng.uniform(-90, 90))
    viewport = Viewport(Viewport(camera, 99, 99).framing(composition.extent), 99, 99)
    rows = {
        tuple(b): n for n, b in enumerate(indices_of(blocks)) if blocks.attributes["Cu"][n] >= 0.3
    }
    for x, y in rng.uniform(25, 75, (8, 2)):
        line = viewport.unproject(x, y) + np.outer(np.arange(-20, 20, 0.002), viewport.forward)
        passed = np.floor((line - blocks.corner) @ np.linalg.inv(blocks.steps)).tolist()
        expected = next((rows[b] for b in map(tuple, passed) if b in rows), None)
        found = composition.pick(Pointer(viewport, x, y))
        assert (found and found.row) == expected


def test_prospects_100_km_apart_cost_only_their_blocks_and_keep_their_places():
    counts = (100_000, 100_000, 1000)
    blocks = Cells(
        name="Blocks",
        corner=(400_000.0, 7_500_000.0, 0.0),
        steps=np.eye(3),
        counts=counts,
        cells=np.array([0, 1, 10**13 - 1]),
    )
    composition = composed(blocks)
    corners = world(composition.meshes[0]).reshape(-1, 3)
    assert len(corners) == 16 * 4
    assert corners.max(axis=0) == pytest.approx((500_000, 7_600_000, 1000), abs=0.01)
    viewport = Viewport(Camera(focus=(499_999.5, 7_599_999.5, 999.5), height=10), 100, 100)
    assert composition.pick(Pointer(viewport, 50, 50)).row == 2


def test_noisy_grades_stay_within_the_budget_and_keep_their_volume():
    blocks = random_blocks(np.random.default_rng(0), (40, 40, 40), 1)
    state = ViewState(cutoffs={"Cu": 0.7})
    composition = composed(blocks, state=state, budget=Budget(still=20_000, moving=3000))
    still, moving = composition.meshes
    assert len(moving) <= 3000 < len(still) <= 20_000
    volume = (still.corners.mean(axis=1) * vector_areas(world(still))).sum() / 3
    assert volume == pytest.approx(0.3 * 40**3 * 24, rel=0.05)
    drawing = composition.parts["Blocks"][1]
    assert drawing.count == (blocks.attributes["Cu"] >= 0.7).sum()
    assert "one stands for each 2 × 2 × 2" in drawing.note


def test_a_plan_clips_holes_to_its_thickness_and_their_names_follow(holes):
    names = Labels(name="Names", xyz=holes.starts[[0, 6]], texts=np.array(["A", "other"]))
    state = ViewState(section=Section(azimuth=0, dip=-90, position=312, thickness=10))
    composition = composed(holes, names, state=state)
    levels = world(composition.meshes[0])[..., 2]
    assert levels.tolist() == [[317, 310], [310, 307]] * 2
    assert composition.labels[0].tolist() == [[1015, 2015, 317]]
    assert composition.labels[1] == ["A"]


def test_a_section_shows_a_wireframe_as_the_line_of_its_cut():
    sphere = pv.Sphere(radius=10, theta_resolution=80, phi_resolution=80)
    shape = Triangles(name="Solid", vertices=sphere.points, triangles=sphere.regular_faces)
    state = ViewState(section=Section(azimuth=90, dip=0, position=6, thickness=1))
    (mesh,) = composed(shape, state=state).meshes
    length = np.linalg.norm(np.diff(world(mesh), axis=1), axis=2).sum()
    assert length == pytest.approx(2 * np.pi * 8, rel=0.01)


def test_boxes_and_their_orphans_follow_the_chosen_tree():
    boxes = Cuboids(
        name="Boxes",
        centres=np.zeros((6, 3)),
        edges=np.tile(np.eye(3), (6, 1, 1)),
        attributes=pd.DataFrame({"tree": [1, 2, 2, 10, 10, 10], "branch": [1, 1, 2, 1, 2, 2]}),
    )
    orphans = Points(name="Orphans", xyz=np.eye(3), attributes=pd.DataFrame({"tree": [2, 10, 10]}))

    def counts(state):
        return [part.count for _, part in composed(boxes, orphans, state=state).parts.values()]

    assert counts(ViewState()) == [1, 0]
    assert counts(ViewState(tree=2)) == [2, 1]
    assert counts(ViewState(tree=99)) == [3, 2]
    assert counts(ViewState(tree=None)) == [6, 3]
    assert counts(ViewState(tree=3).with_style("Boxes", branch=1)) == [1, 2]


def test_a_faulty_shape_is_named_and_the_rest_is_drawn(holes):
    broken = Triangles(name="Pit", vertices=np.eye(3), triangles=np.array([[0, 1, 7]]))
    composition = composed(broken, holes)
    assert composition.parts["Pit"][1].note.startswith("Pit cannot be drawn")
    assert composition.parts["Assays"][1].count == 12


def test_a_far_flung_hole_is_left_out_of_the_first_view_but_a_second_prospect_is_not():
    near = np.random.default_rng(0).uniform(0, 500, (300, 3))
    for far_count, framed in ((2, 300), (60, 360)):
        xyz = np.vstack([near, near[:far_count] + np.array([100_000, 0, 0])])
        assert len(composed(Points(name="Collars", xyz=xyz)).bulk) == framed


def test_holes_drawn_roughly_keep_their_whole_length(holes):
    meshes = composed(holes, budget=Budget(still=1000, moving=20)).meshes
    (rough,) = [mesh for mesh in meshes if mesh.shown == "moving" and mesh.corners.shape[1] == 2]
    assert len(rough) < 6
    assert np.diff(rough.corners, axis=1).sum(axis=(0, 1)).tolist() == [0, 0, -120]


def test_very_many_holes_give_way_to_the_blocks_except_on_section():
    xyz = (rng := np.random.default_rng(0)).random((2000, 3))
    names = pd.DataFrame({"hole": np.arange(2000).astype(str)})
    holes = [
        Segments(name="Traces", starts=xyz, ends=xyz + 1, attributes=names),
        Points(name="Collars", xyz=xyz, attributes=names),
        Labels(name="Hole names", xyz=xyz, texts=names["hole"], visible=False),
    ]
    blocks = random_blocks(rng, (3, 3, 3))
    section = Section(azimuth=0, dip=0, position=0, thickness=10)
    assert list(composed(*holes).parts) == ["Traces"]
    assert list(composed(*holes, blocks).parts) == ["Blocks"]
    assert "Traces" in composed(*holes, blocks, state=ViewState(section=section)).parts
