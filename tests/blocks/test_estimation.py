from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

import orebox as ob
from orebox.base.source import Source
from orebox.geometry.mesh import Mesh
from orebox.grid.grid import Grid
from tests.blocks.sites import box, counts, holes, pattern, project, rising, stl, table, veined

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

METHODS = ["idw", "kriging", "boxrf", "kriged-boxrf", "lssvr"]
UNBOUNDED = ob.InverseDistance(search=ob.Search(ranges=(9000, 9000, 9000)))
WIDE = ob.Gridding(origin=(-3000, 0, 60), block_size=(20, 20, 20), block_counts=(300, 4, 3))


def estimates(run, xyz):
    return run.run("model").predict(xyz)["estimate"].to_numpy()


@pytest.mark.parametrize("rotation", [0, 25])
def test_a_given_discretisation_is_used(rotation):
    grid = ob.Gridding(block_size=(12, 8, 4), rotation=rotation)
    run = project(holes(), grid, ob.BlockEstimation(block_points=(2, 2, 2)))
    blocks, turn = run.run("blocks"), np.radians(rotation)
    offsets = [
        (x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn), z)
        for x, y, z in product((-3, 3), (-2, 2), (-1, 1))
    ]
    expected = np.nanmean([estimates(run, blocks.centres() + offset) for offset in offsets], axis=0)
    assert blocks.table["estimate"].to_numpy() == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_far_block_is_blank_and_every_block_is_accounted_for(method):
    run = project(holes(), WIDE, method=method)
    assert run.run("blocks").tally == {
        "Estimated": 32,
        "Outside the drilled ground": 3552,
        "Above the ground": 16,
    }
    run.set(ob.BlockEstimation(max_distance=60))
    blocks = run.run("blocks")
    gaps = KDTree(run.run("samples").xyz).query(blocks.centres())[0]
    assert 40 <= gaps.max() <= 60
    assert blocks.table["distance"].to_numpy() == pytest.approx(gaps, abs=0.01)
    assert sum(blocks.tally.values()) == 3600


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("by_wireframes", [False, True])
def test_domains_are_hard_boundaries(method, by_wireframes):
    tables = holes(
        Cu=lambda x, y, z: 1.0 if z > 80 else 10.0, rock=lambda x, y, z: "AB"[int(z < 80)]
    )
    solids = [
        stl(f"{name}.stl", box((0, 0, z), (80, 80, z + 20))) for name, z in (("A", 80), ("B", 60))
    ]
    domaining = (
        ob.Domaining(wireframes=solids) if by_wireframes else ob.Domaining(domain_code="rock")
    )
    training = ob.Training(method=method, uncertain_contacts="likeliest")
    blocks = project(tables, domaining, training).run("blocks").to_frame()
    assert len(blocks) > 240
    assert (blocks["domain"] == np.where(blocks["z"] > 80, "A", "B")).all()
    assert blocks["Cu"].to_numpy() == pytest.approx(np.where(blocks["z"] > 80, 1, 10), rel=1e-5)


def test_a_wireframe_gives_proportions_or_whole_blocks():
    ore = ob.Domaining(wireframes=(stl("ore.stl", box((7, 0, 71), (52, 60, 88))),))
    partial = project(holes(), ore).run("blocks").to_frame().set_index(["x", "y", "z"])
    assert partial["proportion"].sum() * 1000 == pytest.approx(45 * 60 * 17)
    assert partial["proportion"][5, 5, 75] == pytest.approx(0.3 * 0.9)
    whole = project(holes(), ore, ob.BlockEstimation(partial_blocks=False)).run("blocks")
    assert sorted(set(whole.centres()[:, 0])) == [15, 25, 35, 45]
    assert (len(whole), whole.table["domain"][0]) == (4 * 6 * 2, "ore")


def test_blocks_stay_whole_where_they_fill_a_wireframe_well_so_that_a_plain_sum_is_right(tmp_path):
    turn = np.radians(30)
    turned = np.array(
        [[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
    )
    ore = stl("ore.stl", box((-25, -20, 70), (25, 20, 90)) @ turned + (41, 39, 0))
    run = project(holes(Cu=lambda *_: 2), ob.Domaining(wireframes=(ore,)), size=(5, 5, 5))
    ob.export_blocks(run, tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    metal = found[["dx", "dy", "dz", "Cu"]].prod(axis=1).sum()
    assert metal == pytest.approx(50 * 40 * 20 * 2, rel=0.02)
    assert "proportion" not in found and "Partial blocks" not in counts(run)


def test_a_vein_that_whole_blocks_would_miss_is_cut_with_a_warning():
    run = veined()
    assert run.run("blocks").divided
    (warning,) = [own for own in run.findings() if own.rule == "Partial blocks"]
    assert "volume of vein by about -100%" in warning.message


def test_a_blanket_on_a_hill_gets_no_blocks_below_its_holes():
    tables = holes(pattern(6, 100, elevation=lambda x, y: 100 + x / 10), depth=12)
    run = project(tables, size=(25, 25, 2))
    assert len(run.run("blocks")) * 25 * 25 * 2 == pytest.approx(600 * 600 * 12, rel=0.1)
    run.set(ob.BlockEstimation(blank_below_drilling=False))
    assert len(run.run("blocks")) * 25 * 25 * 2 > 2 * 600 * 600 * 12
    run.set(ob.Gridding())
    assert run.run("grid").size == (50, 50, 2.5)


def test_the_ground_under_a_short_hole_among_long_ones_is_estimated():
    def grade(x, y, z):
        return None if (x, round(y)) == (30, 30) and z < 90 else 1.5

    run = project(holes(Cu=grade), ob.BlockEstimation(blank_unsampled=False))
    assert len(run.run("blocks")) == 256


def test_a_damaged_grid_or_mesh_never_reaches_a_kernel():
    with pytest.raises(ob.InputError, match="must be numbers"):
        Grid((0, 0, 0), (1, np.nan, 1), (9, 9, 9))
    with pytest.raises(ob.InputError, match="no position"):
        Mesh(np.full((3, 3), np.nan), np.array([[0, 1, 2]]))


def test_distance_is_to_the_blocks_own_domain():
    solids = [
        stl("A.stl", box((0, 0, 60), (200, 20, 100))),
        stl("B.stl", box((0, 20, 60), (200, 60, 100))),
    ]
    collars = [(10, 10, 100), *((x, y, 100) for x in range(10, 200, 20) for y in (30, 50))]
    run = project(
        holes(collars),
        ob.Domaining(wireframes=solids),
        ob.BlockEstimation(max_distance=30),
        method=UNBOUNDED,
    )
    assert run.run("blocks").to_frame().groupby("domain")["x"].max().tolist() == [35, 195]


def test_ground_beside_a_long_unsampled_run_is_blank():
    def grade(x, y, z):
        return None if ((x, round(y)) == (30, 30) and z > 80) or z == 71 else 1.5

    run = project(holes(Cu=grade))
    assert len(run.run("blocks")) == 256 - counts(run)["Beside unsampled core"] == 256 - 8
    run.set(ob.BlockEstimation(blank_unsampled=False))
    assert len(run.run("blocks")) == 256


def test_too_few_trees():
    small = {"length": (15, 25), "width": (10, 20), "height": (5, 10)}
    run = project(holes(), ob.Gridding(block_size=(4, 4, 10)), method=ob.BoxRF(**small))
    assert run.run("blocks").table["trees"].min() >= 3
    blanked = counts(run)["Too few trees voting"]
    run.set(ob.BlockEstimation(min_trees=0))
    assert (run.run("blocks").table["trees"] < 3).sum() == pytest.approx(blanked, rel=0.1)
    assert len(project(method=ob.BoxRF(trees=1)).run("blocks")) > 100


def test_no_negative_grade_reaches_a_block():
    places = [(10, 0, 0.1), (-10, 0, 0.1), (0, 10, 0.1), (0, -10, 0.1), (20, 0, 50)]
    structure = ob.Structure(shape="spherical", sill=1, ranges=(100, 100, 100))
    run = project(
        ob.Tables(points=table("p.csv", places, ["x", "y", "Cu"])),
        ob.Gridding(origin=(-1, -1, -1), block_size=(2, 2, 2), block_counts=(1, 1, 1)),
        method=ob.OrdinaryKriging(variogram=ob.Variogram(nugget=0, structures=[structure])),
    )
    assert run.run("blocks").table["estimate"].tolist() == [0]
    assert counts(run)["Negative estimates"] == 1


def test_flat_data_get_one_layer_in_their_own_plane():
    places = [(x, y, rising(x, y, 0)) for x, y, _ in pattern()]
    blocks = project(ob.Tables(points=table("p.csv", places, ["x", "y", "Cu"]))).run("blocks")
    assert (len(blocks), set(blocks.centres()[:, 2]), set(blocks.offsets[:, 2])) == (64, {0}, {0})


def test_prospects_far_apart_cost_no_more_than_their_blocks():
    run = project(holes(pattern() + pattern(corner=(100_000, 100_000))), size=(5, 5, 10))
    blocks = run.run("blocks")
    assert blocks.grid.count > 1e9
    assert (blocks.centres()[:, 0] > 50_000).sum() == len(blocks) / 2 > 1000


def test_a_grid_away_from_the_drilling_is_refused():
    with pytest.raises(ob.InputError, match=r"No block has an estimate of Cu \(outside the"):
        project(holes(), WIDE.replace(origin=(0, 9000, 0))).run("blocks")


def test_cancelling_keeps_the_earlier_result():
    run = project()
    earlier = run.run("blocks")
    run.set(ob.BlockEstimation(block_points=(3, 3, 3)))
    feedback = ob.Feedback(lambda fraction, label: feedback.cancel())
    with pytest.raises(ob.Cancelled):
        run.run("blocks", feedback)
    run.undo()
    assert run.result("blocks") is earlier


def test_targets_keep_their_rows(tmp_path):
    text = "Z,X,Y\n71,10,10\n75,oops,5\n75,33,44\n75,9000,0\n120,30,30\n,30,30\n71,10,10\n"
    run = project(holes(), ob.Gridding(targets=Source.of("t.csv", text.encode())))
    ob.export_blocks(run, tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert list(found)[:4] == ["x", "y", "z", "Cu"]
    on_sample, between = rising(10, 10, 71), estimates(run, [(33, 44, 75)])[0]
    expected = [on_sample, np.nan, between, np.nan, np.nan, np.nan, on_sample]
    assert found["Cu"].tolist() == pytest.approx(expected, nan_ok=True)
    assert found["y"].tolist() == [10, 5, 44, 0, 30, 30, 10]
    assert [own.rows.tolist() for own in run.findings() if own.file == "t.csv"] == [[3, 7]]


def test_targets_need_an_elevation_and_may_all_be_blank(tmp_path):
    with pytest.raises(ob.InputError, match="no column for z"):
        project(holes(), ob.Gridding(targets=table("t.csv", {"x": [1], "y": 2}))).run("grid")
    run = project(holes(), ob.Gridding(targets=table("t.csv", {"x": [9000], "y": 2, "z": 3})))
    ob.export_blocks(run, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("9000,2,3,,")
    assert run.figures("blocks") and run.shapes("blocks")


def test_babbitt_is_estimated_inside_its_wireframe(data):
    run = project(
        ob.Tables(files=(data / "babbitt",)),
        ob.GradeChoice(grade="CU"),
        ob.Domaining(wireframes=(data / "babbitt" / "Mpz.stl",)),
        ob.BlockEstimation(max_distance=5000, blank_unsampled=False, partial_blocks=True),
        ob.Topography(collar_surface=False),
        size=(400, 400, 100),
        method=UNBOUNDED,
    )
    blocks, domains = run.run("blocks"), run.run("domains")
    volume = blocks.table["proportion"].sum() * 400 * 400 * 100
    assert volume == pytest.approx(domains.solids.members[0].volume, rel=0.02)
    assert (domains.at(run.run("samples").xyz) == "Mpz").mean() > 0.999
    assert counts(run)["Open edges"] == 3


def test_blocks_clear_of_the_holes_are_still_their_own_means():
    tables = holes(Cu=lambda x, y, z: 2 + np.sin(x / 30) * np.cos(y / 25) + z / 100)
    run = project(tables, ob.Gridding(block_size=(4, 4, 4)), method="kriged-boxrf")
    blocks, offsets = run.run("blocks"), list(product((-1.5, -0.5, 0.5, 1.5), repeat=3))
    centres, found = blocks.centres()[::20], blocks.table["estimate"].to_numpy()[::20]
    assert np.isclose(found, estimates(run, centres), rtol=1e-12).mean() > 0.5
    points = (centres[:, np.newaxis] + offsets).reshape(-1, 3)
    assert found == pytest.approx(estimates(run, points).reshape(-1, 64).mean(axis=1), rel=0.01)
