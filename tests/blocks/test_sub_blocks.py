import gzip
import io
import json
import zipfile
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import pyvista as pv
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import orebox as ob
from orebox.grid import grid as lattice
from orebox.grid.sub_blocks import SubBlocks, in_common, packed, unpacked
from orebox.project import export
from tests.blocks.sites import box, counts, holes, pattern, project, rising, stl, table

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

MIDDLE = np.array([40.0, 40, 80])
POINTS = np.random.default_rng(0).normal(size=(300, 3))
HULL = ConvexHull(POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True) * (27, 22, 15) + MIDDLE)
LENS = HULL.points[HULL.simplices]
SIDES = ["dx", "dy", "dz"]


def in_lens(xyz):
    return (np.asarray(xyz) @ HULL.equations[:, :3].T + HULL.equations[:, 3] < 0).all(axis=-1)


def split(solid=LENS, *steps, tables=None, outside=None, method="idw", **grid):
    grid = {"block_size": (10, 10, 10), "sub_blocks": (4, 4, 4)} | grid
    domains = ob.Domaining(wireframes=[stl("ore.stl", solid)], outside_domain=outside)
    return project(tables, domains, ob.Gridding(**grid), *steps, method=method)


def exported(run, path, **settings):
    ob.export_blocks(run, path, ob.ExportSettings(**settings))
    return pd.read_csv(path)


def volume(frame):
    return (frame[SIDES].prod(axis=1) * frame.get("proportion", 1)).sum()


def painted(boxes, parents, splits):
    cells, cover = np.full((parents, *splits), -1), np.zeros((parents, *splits))
    for parent, (low, high), label in zip(boxes.parents, boxes.boxes, boxes.labels, strict=True):
        cells[parent, *map(slice, low, high, strict=True)] = label
        cover[parent, *map(slice, low, high, strict=True)] += 1
    assert cover.max() == 1
    return cells


def random_boxes(rng, splits):
    """Sub-cells on either side of two planes, or in none, and the boxes that they merge to."""
    places = np.indices((3, *splits)).reshape(4, -1).T
    labels = ((places - places.mean(axis=0)) @ rng.normal(size=(4, 2)) > 0).sum(axis=1) - 1
    cells = SubBlocks(places[:, 0], np.stack([places[:, 1:], places[:, 1:] + 1], axis=1), labels)
    return labels.reshape(3, *splits), cells.take(labels >= 0).merged(splits)


@pytest.mark.parametrize("seed", range(15))
def test_merging_keeps_every_sub_cell_and_leaves_no_two_boxes_that_could_join(seed):
    splits = tuple((rng := np.random.default_rng(seed)).integers(1, 7, 3))
    labels, boxes = random_boxes(rng, splits)
    assert (painted(boxes, 3, splits) == labels).all()
    assert (unpacked(packed(boxes.boxes)) == boxes.boxes).all()
    for pair in map(boxes.take, map(list, combinations(range(len(boxes)), 2))):
        if not np.ptp(pair.parents) and not np.ptp(pair.labels):
            assert np.ptp(pair.boxes.astype(int), axis=(0, 1)).prod() > pair.sub_cells.sum()
    sets = [boxes, *(random_boxes(rng, splits)[1] for _ in range(2))]
    common, rows = in_common(sets, splits)
    for own, found in zip(sets, rows, strict=True):
        labelled = SubBlocks(common.parents, common.boxes, np.append(own.labels, -1)[found])
        assert (painted(labelled, 3, splits) == painted(own, 3, splits)).all()


@pytest.fixture(scope="module", params=[{}, {"rotation": 25, "tilt": 40, "pitch": -15}])
def run(request):
    return split(LENS, ob.Assembly(density=2.5), outside="waste", **request.param)


def test_sub_blocks_follow_a_solid_and_fill_the_ground(run, tmp_path):
    frame = exported(run, tmp_path / "b.csv")
    assert "proportion" not in frame and "Sub-blocks shared out" not in counts(run)
    ore = frame["domain"] == "ore"
    assert volume(frame[ore]) == pytest.approx(HULL.volume, rel=0.01)
    assert volume(frame) == pytest.approx(80 * 80 * 40, rel=0.01)
    assert (in_lens(frame[[*"xyz"]]) == ore).all()
    assert frame["z"].max() < 100
    assert set(frame[SIDES].to_numpy().ravel()) == {2.5, 5, 7.5, 10}
    assert len(frame) < volume(frame) / 2.5**3 / 5
    run.set(ob.GradeTonnage(cutoffs=[0], length_unit="m", grade_unit="%"))
    total = run.run("tonnage").table.iloc[0]
    tonnes = 2.5 * frame[SIDES].prod(axis=1)
    assert total["Tonnes"] == pytest.approx(tonnes.sum(), rel=1e-9)
    assert total["Cu metal (t)"] == pytest.approx(tonnes @ frame["Cu"] / 100, rel=1e-9)
    assert total["Cu (%)"] == pytest.approx(rising(40, 40, 80), rel=0.01)


@pytest.mark.parametrize("method", ["idw", "kriging"])
def test_grades_are_the_parents_or_the_sub_blocks_own(method):
    errors, metals = [], []
    for size in ("parent", "sub-block"):
        run = split(LENS, ob.BlockEstimation(estimate_at=size), method=method, block_size=(20,) * 3)
        frame = (blocks := run.run("blocks")).to_frame()
        grades = frame.groupby(blocks.cells)["Cu"].nunique()
        assert (grades.max() == 1) == (size == "parent")
        truth = [rising(*xyz) for xyz in frame[[*"xyz"]].to_numpy()]
        errors.append((frame["Cu"] - truth).std())
        metals.append(frame[SIDES].prod(axis=1) @ frame["Cu"])
    assert errors[1] < errors[0]
    assert metals == pytest.approx([HULL.volume * rising(*MIDDLE)] * 2, rel=0.015)


@pytest.mark.parametrize(
    ("low", "high"), [((2, 2, 80.4), (78, 78, 83.4)), ((28.6, 2, 62), (31.6, 78, 97))]
)
def test_a_flat_or_upright_vein_between_the_sub_cells_keeps_its_volume(low, high):
    run, sides = split(box(low, high)), np.subtract(high, low)
    found = volume(run.run("blocks").to_frame())
    assert found == pytest.approx(sides.prod(), rel=0.01)
    assert counts(run)["Sub-blocks shared out"] == 1


def dipping_vein():
    """3 m thick, dipping 65° toward 120°, and rich."""
    turn = Rotation.from_euler("ZX", [-120, -65], degrees=True)
    solid = turn.apply(box((-30, -15, -1.5), (30, 15, 1.5)).reshape(-1, 3)) + MIDDLE

    def grade(*xyz):
        return 8.0 if (np.abs(turn.inv().apply(xyz - MIDDLE)) < (30, 15, 1.5)).all() else 0.1

    return solid.reshape(-1, 3, 3), holes(pattern(8, 10), Cu=grade), turn


@pytest.mark.parametrize(
    "grid",
    [
        {},
        {"rotation": 120, "tilt": 65, "block_size": (10, 10, 4)},
        {"rotation": 120, "tilt": 65, "block_size": (10, 10, 4), "sub_blocks": None},
    ],
)
def test_a_dipping_vein_in_level_and_tilted_blocks(grid):
    solid, tables, turn = dipping_vein()
    blocks = split(solid, tables=tables, **grid).run("blocks")
    assert blocks.shares().sum() * np.prod(blocks.grid.size) == pytest.approx(5400, rel=0.01)
    assert blocks.table["estimate"].mean() > 5
    if grid:
        assert blocks.grid.axes == pytest.approx(turn.apply(np.eye(3)))


def test_the_topography_splits_blocks_with_no_domains():
    ground = table(
        "topo.csv", [(x, y, 84 + x / 7) for x in (-99, 199) for y in (-99, 199)], [*"xyz"]
    )
    run = project(
        holes(),
        ob.Topography(surface=ground),
        ob.Gridding(block_size=(10,) * 3, sub_blocks=(2, 1, 10)),
    )
    frame = run.run("blocks").to_frame()
    assert volume(frame) == pytest.approx(80 * 80 * (24 + 40 / 7), rel=0.005)
    assert (frame["z"] + frame["dz"] / 2 - 84 - frame["x"] / 7).max() <= 0.5
    assert (frame.loc[frame["z"] < 80, SIDES] == 10).all(axis=None)


def test_unsampled_core_keeps_its_share_of_each_sub_block():
    tables = holes(Cu=lambda x, y, z: 5.0 if z % 10 < 2 else np.nan)
    frame = split(tables=tables).run("blocks").to_frame()
    places = np.random.default_rng(0).uniform((10, 15, 60), (70, 65, 100), (60_000, 3))
    places = places[in_lens(places)]
    # Four holes cut the lens. Where the core beside it is outside, they give their assayed share.
    beside = np.column_stack([places[:, :2] // 20 * 20 + 10, places[:, 2]])
    cut, assayed = in_lens(beside), places[:, 2] % 10 < 2
    core = np.column_stack([np.full((400, 2), 30), np.arange(60.05, 100, 0.1)])
    share = np.mean(core[in_lens(core), 2] % 10 < 2)
    expected = HULL.volume * np.where(cut, assayed, share).mean()
    assert volume(frame) == pytest.approx(expected, rel=0.03)
    partial = split(tables=tables, sub_blocks=None).run("blocks")
    assert volume(frame) == pytest.approx(1000 * partial.shares().sum(), rel=0.02)
    assert frame[SIDES].prod(axis=1).sum() <= 1.01 * HULL.volume


def test_estimates_with_different_sub_blocks_share_one_file(tmp_path, monkeypatch):
    monkeypatch.setattr(lattice, "TILE_BLOCKS", 64)
    files = []
    for most in (1e9, 0):
        monkeypatch.setattr(export, "MOST_KEPT_BLOCKS", most)
        run = split(outside="waste", origin=(-13, -13, 53))
        run.adopt(run.plan.with_estimate("Far").with_step(ob.BlockEstimation(max_distance=21)))
        frame = exported(run, tmp_path / "b.csv", blanks=True)
        files.append((tmp_path / "b.csv").read_bytes())
    assert files[0] == files[1]
    assert volume(frame) == 1000 * run.run("grid").count
    for column, estimate in zip(["Cu", "Cu_idw"], run.plan.estimates, strict=True):
        run.adopt(run.plan.with_estimate(estimate))
        own = run.run("blocks").to_frame()
        metal = (frame[SIDES].prod(axis=1) * frame[column]).sum()
        assert metal == pytest.approx(own[SIDES].prod(axis=1) @ own["Cu"])
    assert frame["Cu"].count() != frame["Cu_idw"].count()


def datamine(path):
    frame = pd.read_csv(path)
    local, sides, origin, shape = (
        frame[[name.format(axis) for axis in "XYZ"]].to_numpy()
        for name in ("{}C", "{}INC", "{}MORIG", "N{}")
    )
    i, j, k = ((local - origin) // 10).T
    assert (frame["IJK"] == shape[:, 2] * shape[:, 1] * i + shape[:, 2] * j + k).all()
    if "ANGLE1" in frame:
        turn = Rotation.from_euler("ZXZ", -frame.loc[0, "ANGLE1":"ANGLE3"].to_numpy(float), True)
        local = turn.apply(local) + frame[["X0", "Y0", "Z0"]].to_numpy()
    return local, sides.prod(axis=1), frame["CU"]


def vulcan(path):
    frame = pd.read_csv(path, skiprows=[1, 2, 3])
    assert frame["volume"].to_numpy() == pytest.approx(frame.iloc[:, 3:6].prod(axis=1))
    return frame.iloc[:, :3], frame["volume"], frame["cu"]


def vtk(path):
    mesh = pv.read(path)
    return mesh.cell_centers().points, mesh.compute_cell_sizes()["Volume"], mesh["Cu"]


def geoeas(path):
    rows = np.loadtxt(path, skiprows=2 + int(path.read_text().splitlines()[1]))
    return rows[:, :3], rows[:, 3:6].prod(axis=1), rows[:, 6]


def omf_2(path):
    archive = zipfile.ZipFile(path)
    assert archive.comment == b"Open Mining Format 2.0"
    assert not any(member.compress_type for member in archive.filelist)
    (element,) = json.loads(gzip.decompress(archive.read("index.json.gz")))["elements"]
    model, (grades, domains, *_) = element["geometry"], element["attributes"]

    def array(entry, first_field):
        file = pq.ParquetFile(io.BytesIO(archive.read(entry["filename"])))
        assert first_field in str(file.schema).replace("field_id=-1 ", "")
        assert file.metadata.num_rows == entry["item_count"]
        return file.read().to_pandas().to_numpy()

    rows = array(
        model["subblocks"]["subblocks"], "required int32 parent_u (Int(bitWidth=32, isSigned=false"
    )
    lows, highs = (
        rows[:, 3:6] / model["subblocks"]["count"],
        rows[:, 6:] / model["subblocks"]["count"],
    )
    local = (rows[:, :3] + (lows + highs) / 2) * model["grid"]["size"]
    xyz = model["orient"]["origin"] + local @ [model["orient"][axis] for axis in "uvw"]
    names = array(domains["data"]["names"], "required binary name (String)")[:, 0]
    assert (
        (names[array(domains["data"]["values"], "optional int32 index")[:, 0]] == "ore")
        == in_lens(xyz)
    ).all()
    return (
        xyz,
        1000 * (highs - lows).prod(axis=1),
        array(grades["data"]["values"], "optional double number")[:, 0],
    )


@pytest.mark.parametrize(
    ("name", "layout", "read"),
    [
        ("b.csv", "datamine", datamine),
        ("b.csv", "vulcan", vulcan),
        ("b.vtk", "plain", vtk),
        ("b.dat", "plain", geoeas),
        ("b.omf", "plain", omf_2),
    ],
)
def test_every_export_holds_the_sub_blocks(run, tmp_path, name, layout, read):
    ob.export_blocks(run, tmp_path / name, ob.ExportSettings(layout=layout))
    found, frame = np.column_stack(read(tmp_path / name)), run.run("blocks").to_frame()
    expected = np.column_stack([frame[[*"xyz"]], frame[SIDES].prod(axis=1), frame["Cu"]])
    found, expected = (own[np.argsort(own[:, :3] @ [1, np.pi, np.e])] for own in (found, expected))
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("name", ["b.csv", "b.grid.json"])
def test_the_grid_comes_back_from_an_export(run, tmp_path, name):
    ob.export_blocks(run, tmp_path / "b.csv", ob.ExportSettings(layout="datamine"))
    again = ob.Gridding(
        grid_from=tmp_path / name, sub_blocks=(4, 4, 4) if name == "b.csv" else None
    )
    assert (
        vars(project(holes(), again).run("grid")).items()
        >= {
            key: getattr(run.run("grid"), key)
            for key in ("corner", "size", "counts", "tilt", "pitch", "splits")
        }.items()
    )


def test_a_datamine_model_turned_about_any_axes():
    row = dict.fromkeys(["XC", "YC", "ZC", "XINC", "YINC", "ZINC", "NX", "NY", "NZ"], 10)
    row |= dict.fromkeys(["XMORIG", "YMORIG", "ZMORIG"], 0) | {
        "ANGLE1": 30,
        "ANGLE2": 50,
        "ANGLE3": -20,
    }
    row |= {"ROTAXIS1": 3, "ROTAXIS2": 2, "ROTAXIS3": 1}
    grid = project(holes(), ob.Gridding(grid_from=table("m.csv", [row]))).run("grid")
    assert grid.axes == pytest.approx(
        Rotation.from_euler("ZYX", [-30, -50, 20], True).apply(np.eye(3))
    )


def test_a_saved_project_keeps_its_sub_blocks(run, tmp_path):
    frame = run.run("blocks").to_frame()
    ob.save_project(run, tmp_path / "p.orebox")
    assert ob.open_project(tmp_path / "p.orebox").result("blocks").to_frame().equals(frame)


@pytest.mark.parametrize(
    ("steps", "grid", "name", "message"),
    [
        ([], {}, "b.gslib", "cannot hold sub-blocks"),
        ([], {"sub_blocks": (30, 30, 30)}, "b.csv", "8,000 in all"),
        ([ob.BlockEstimation(partial_blocks=True)], {}, "b.csv", "not both"),
    ],
)
def test_what_cannot_be_split_is_refused(tmp_path, steps, grid, name, message):
    with pytest.raises(ob.InputError, match=message):
        ob.export_blocks(split(LENS, *steps, **grid), tmp_path / name)
