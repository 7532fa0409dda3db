import csv
import json

import numpy as np
import pandas as pd
import pytest
import pyvista as pv
from vtkmodules.vtkIOOMF import vtkOMFReader

import orebox as ob
from orebox.grid import grid as lattice
from orebox.project import export
from orebox.resource.formats import MOST_WHOLE_BLOCKS
from tests.blocks.sites import box, counts, holes, pattern, project, rising, stl, table, veined

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

CORNER = (435_000.2, 7_500_000.2, 60)


def mine(rotation=0, *steps):
    tables = holes(
        pattern(corner=CORNER[:2]),
        **{"Cu %": rising, "rock": lambda x, y, z: "=A1+1" if z > 80 else "fresh rock"},
    )
    grid = ob.Gridding(
        origin=CORNER, block_size=(10, 8, 5), block_counts=(16, 7, 9), rotation=rotation
    )
    return project(tables, grid, ob.Domaining(domain_code="rock"), *steps)


@pytest.fixture(scope="module", params=[0, -30])
def run(request):
    return mine(request.param)


def turned(local, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.asarray(local) @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]


def plain(path):
    frame = pd.read_csv(path)
    return frame[["x", "y", "z"]], frame["Cu %"], frame["domain"].str.lstrip("'")


def parquet(path):
    frame = pd.read_parquet(path)
    return frame[["x", "y", "z"]], frame["Cu %"], frame["domain"]


def vulcan(path):
    names, _, types, defaults, *rows = csv.reader(path.read_text().splitlines())
    assert all(name == name.lower() for name in names)
    assert (names[6:9], types[7:9], defaults[1:8]) == (
        ["volume", "cu_pct", "domain"],
        ["double", "name"],
        [""] * 6 + ["-99"],
    )
    numbers = np.array([row[:8] for row in rows], float)
    assert (numbers[:, 3:7] == [10, 8, 5, 400]).all()
    return numbers[:, :3], numbers[:, 7], [row[8].lstrip("'") for row in rows]


def datamine(path):
    frame = pd.read_csv(path)
    local, sizes, origin, shape = (
        frame[[pattern.format(axis) for axis in "XYZ"]].to_numpy()
        for pattern in ("{}C", "{}INC", "{}MORIG", "N{}")
    )
    i, j, k = ((local - origin) // sizes).T
    assert (frame["IJK"] == shape[:, 2] * shape[:, 1] * i + shape[:, 2] * j + k).all()
    if "ANGLE1" in frame:
        assert (frame["ROTAXIS1"] == 3).all()
        local = turned(local, frame["ANGLE1"][0]) + frame[["X0", "Y0", "Z0"]].to_numpy()
    return local, frame["CU_PCT"], frame["DOMAIN"].str.lstrip("'")


def named(path, codes):
    names = json.loads(path.with_suffix(".grid.json").read_text())["codes"]["domain"]
    return [names[str(int(code))] for code in codes]


def geoeas(path):
    _, count, *lines = path.read_text().splitlines()
    columns = dict(zip(lines[: int(count)], np.loadtxt(lines[int(count) :]).T, strict=True))
    xyz = np.column_stack([columns[axis] for axis in "xyz"])
    return xyz, columns["Cu %"], named(path, columns["domain"])


def vtk(path):
    mesh = pv.read(path)
    assert mesh.compute_cell_sizes()["Volume"] == pytest.approx(400, rel=1e-4)
    return mesh.cell_centers().points, mesh["Cu %"], named(path, mesh["domain"])


def omf(path):
    import omf

    element = omf.OMFReader(str(path)).get_project().elements[0]
    grid, (grades, domains) = element.geometry, element.data[:2]
    middles = [np.cumsum(own) - own / 2 for own in (grid.tensor_u, grid.tensor_v, grid.tensor_w)]
    local = np.stack(np.meshgrid(*middles, indexing="ij"), axis=-1).reshape(-1, 3)
    xyz = np.array(grid.origin) + local @ np.array([grid.axis_u, grid.axis_v, grid.axis_w])
    filled = ~np.isnan(grades.array.array)
    names = np.array(list(domains.legends[0].values))[domains.array.array]
    return xyz[filled], grades.array.array[filled], names[filled]


FILES = {
    ("b.csv", "plain"): plain,
    ("b.csv", "leapfrog"): plain,
    ("b.csv", "vulcan"): vulcan,
    ("b.csv", "datamine"): datamine,
    ("b.parquet", "plain"): parquet,
    ("b.dat", "plain"): geoeas,
    ("b.vtk", "plain"): vtk,
    ("b.OMF", "plain"): omf,
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("name", "layout"), FILES)
def test_every_block_lands_in_its_place(run, tmp_path, name, layout):
    ob.export_blocks(run, tmp_path / name, ob.ExportSettings(layout=layout))
    assert {path.name for path in tmp_path.iterdir()} == {name, "b.grid.json"}
    xyz, grades, domains = map(np.asarray, FILES[name, layout](tmp_path / name))
    blocks = run.run("blocks")
    indices = turned(xyz - CORNER, -blocks.grid.rotation) / (10, 8, 5) - 0.5
    assert indices == pytest.approx(indices.round(), abs=1e-6)
    cells = indices.round() @ [1, 16, 16 * 7]
    order = np.argsort(cells)
    assert cells[order].tolist() == blocks.cells.tolist()
    assert grades[order] == pytest.approx(blocks.table["estimate"].to_numpy(), rel=1e-12)
    assert domains[order].tolist() == blocks.table["domain"].tolist()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("order", ["z-first", "x-first"])
def test_vtk_reads_omf_in_either_order(run, tmp_path, order):
    ob.export_blocks(run, tmp_path / "b.omf", ob.ExportSettings(omf_order=order))
    reader = vtkOMFReader(column_major_ordering=order == "z-first")
    reader.SetFileName(str(tmp_path / "b.omf"))
    reader.Update()
    mesh, blocks = pv.wrap(reader.GetOutput().GetPartition(0, 0)), run.run("blocks")
    assert np.abs(mesh.cell_centers().points[blocks.cells] - blocks.centres()).max() < 0.5
    assert mesh["Cu %"][blocks.cells].tolist() == blocks.table["estimate"].tolist()


def test_a_divided_block_has_one_row_with_every_piece(tmp_path, monkeypatch):
    monkeypatch.setattr(lattice, "TILE_BLOCKS", 32)
    files = []
    for most in (1e9, 0):
        monkeypatch.setattr(export, "MOST_KEPT_BLOCKS", most)
        run = veined(ob.Assembly(density=2))
        run.adopt(run.plan.with_estimate("Near").with_step(ob.BlockEstimation(max_distance=8)))
        ob.export_blocks(run, tmp_path / "b.csv")
        files.append((tmp_path / "b.csv").read_bytes())
    assert files[0] == files[1]
    frame = pd.read_csv(tmp_path / "b.csv")
    assert len(frame.drop_duplicates(["x", "y", "z"])) == len(frame) == 256
    second = frame.dropna(subset="domain_2")
    assert second[
        ["domain", "proportion", "domain_2", "proportion_2", "density_2"]
    ].drop_duplicates().to_numpy().tolist() == [["halo", 0.8, "vein", 0.2, 2]]
    assert second[["Cu", "Cu_2", "Cu_idw_2"]].to_numpy() == pytest.approx(
        np.tile([1, 10, 10], (64, 1))
    )


def test_pieces_that_do_not_fit_are_reported(tmp_path):
    seams = [stl(f"s{z}.stl", box((0, 0, z), (80, 80, z + 2))) for z in range(80, 90, 2)]
    run = project(holes(), ob.Domaining(wireframes=seams))
    ob.export_blocks(run, tmp_path / "b.csv", feedback=(feedback := ob.Feedback()))
    assert [(own.rule, own.count) for own in feedback.findings[-2:]] == [
        ("Smaller pieces of blocks", 192),
        ("Pieces not exported", 64),
    ]


def test_the_plain_file_is_as_promised(tmp_path):
    ob.export_blocks(mine(), tmp_path / "b.csv")
    text = (tmp_path / "b.csv").read_text()
    assert text.startswith(
        "x,y,z,dx,dy,dz,Cu %,domain,distance,samples,share_=A1+1,share_fresh rock\n"
        "435005.2,7500004.2,62.5,10,8,5,"
    )
    assert ",'=A1+1," in text
    assert ",=A1+1" not in text


def test_blank_blocks_are_written_only_if_asked_for(run, tmp_path):
    ob.export_blocks(run, tmp_path / "b.csv", ob.ExportSettings(blanks=True))
    frame = pd.read_csv(tmp_path / "b.csv")
    assert len(frame.drop_duplicates(["x", "y", "z"])) == len(frame) == 16 * 7 * 9
    assert frame["Cu %"].count() == len(run.run("blocks")) < len(frame)


@pytest.mark.parametrize("source", ["plain", "vulcan", "datamine", "definition"])
def test_an_export_gives_its_grid_back(run, tmp_path, source):
    layout = "plain" if source == "definition" else source
    ob.export_blocks(run, tmp_path / "b.csv", ob.ExportSettings(layout=layout, blanks=True))
    path = tmp_path / ("b.grid.json" if source == "definition" else "b.csv")
    grid = ob.Project(run.step("tables"), ob.Gridding(grid_from=path)).run("grid")
    assert (grid.corner, grid.size, grid.counts) == (CORNER, (10, 8, 5), (16, 7, 9))
    assert grid.rotation == run.step("grid").rotation


@pytest.mark.parametrize(
    ("name", "blanks"), [("b.csv", False), ("b.csv", True), ("b.parquet", False), ("b.vtk", False)]
)
def test_streamed_or_held_and_on_any_threads_the_bytes_are_the_same(
    tmp_path, monkeypatch, name, blanks
):
    monkeypatch.setattr(lattice, "TILE_BLOCKS", 128)
    rules = [{"name": "Near", "distance": 15, "holes": 2}]

    def written(threads):
        run = mine(20, ob.Assembly(density=2.7, classes=rules), ob.BlockEstimation(max_distance=25))
        run.adopt(run.plan.with_estimate("Boxes").with_step(ob.Training(method="boxrf")))
        run.set(ob.BlockEstimation(max_distance=40))
        feedback = ob.Feedback(threads=ob.Threads(threads))
        ob.export_blocks(run, tmp_path / name, ob.ExportSettings(blanks=blanks), feedback)
        return (
            (tmp_path / name).read_bytes(),
            sorted(map(str, feedback.findings)),
            run.status("blocks"),
        )

    held = written(1)
    monkeypatch.setattr(export, "MOST_KEPT_BLOCKS", 0)
    streamed = written(3)
    assert held[:2] == streamed[:2]
    assert (held[2], streamed[2]) == ("current", "not run")


def test_a_stale_model_is_never_exported(tmp_path):
    run = project()
    run.run("blocks")
    run.set(holes(Cu=lambda x, y, z: 7.5))
    ob.export_blocks(run, tmp_path / "b.csv")
    assert pd.read_csv(tmp_path / "b.csv")["Cu"].to_numpy() == pytest.approx(7.5)
    assert counts(run)["Blocks estimated"] == 256


def test_a_saved_project_exports_the_same_bytes(run, tmp_path):
    ob.export_blocks(run, tmp_path / "a.csv")
    ob.save_project(run, tmp_path / "p.orebox")
    ob.export_blocks(ob.open_project(tmp_path / "p.orebox"), tmp_path / "b.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


@pytest.mark.parametrize(
    ("grade", "columns"),
    [
        ("Distance", ["Distance", "block_distance"]),
        ("DX", ["DX_grade", "distance"]),
        ("estimate", ["estimate", "distance"]),
    ],
)
def test_a_grade_named_like_one_of_our_columns(tmp_path, grade, columns):
    tables = holes(**{grade: lambda x, y, z: 7.5}).replace(column_kinds={grade: "grade"})
    run = project(tables)
    ob.export_blocks(run, tmp_path / "b.csv")
    frame = pd.read_csv(tmp_path / "b.csv")
    assert list(frame)[6:8] == columns == list(run.shapes("blocks")[0].attributes)[:2]
    assert frame[columns[0]].to_numpy() == pytest.approx(7.5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_targets_in_other_formats(tmp_path):
    import omf

    run = project(
        holes(), ob.Gridding(targets=table("t.csv", {"x": [10, None, 900], "y": 10, "z": 71}))
    )
    for name in ("t.vtk", "t.omf", "t.dat"):
        ob.export_blocks(run, tmp_path / name)
    expected = pytest.approx([rising(10, 10, 71), np.nan], nan_ok=True)
    assert pv.read(tmp_path / "t.vtk")["Cu"].tolist() == expected
    points = omf.OMFReader(str(tmp_path / "t.omf")).get_project().elements[0]
    assert points.data[0].array.array.tolist() == expected
    assert (tmp_path / "t.dat").read_text().splitlines()[-1].startswith("900 10 71 -999")


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("b.xlsx", {}, "End the name with"),
        ("b.parquet", {"layout": "vulcan"}, "is for CSV"),
        ("b.omf", {}, "counting blank ones.*limit for OMF"),
        ("b.csv", {"blanks": True}, "counting blank ones.*limit for CSV"),
    ],
)
def test_what_cannot_be_written_is_refused_at_once(tmp_path, name, settings, message):
    run = project(holes(pattern() + pattern(corner=(100_000, 100_000))))
    with pytest.raises(ob.InputError, match=message):
        ob.export_blocks(run, tmp_path / name, ob.ExportSettings(**settings))
    assert run.status("model") == "not run"
    assert not list(tmp_path.iterdir())


def test_cancelling_a_stream_leaves_the_earlier_file(tmp_path, monkeypatch):
    monkeypatch.setattr(lattice, "TILE_BLOCKS", 128)
    monkeypatch.setattr(export, "MOST_KEPT_BLOCKS", 0)
    (tmp_path / "b.csv").write_text("earlier")
    feedback = ob.Feedback(lambda fraction, label: fraction > 0.6 and feedback.cancel())
    with pytest.raises(ob.Cancelled):
        ob.export_blocks(mine(), tmp_path / "b.csv", feedback=feedback)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("most_kept", [1e9, 0])
def test_gslib_rows_run_x_then_y_then_z(tmp_path, monkeypatch, most_kept):
    monkeypatch.setattr(lattice, "TILE_BLOCKS", 32)
    monkeypatch.setattr(export, "MOST_KEPT_BLOCKS", most_kept)
    run = mine()
    for name in ("b.gslib", "b.dat"):
        ob.export_blocks(run, tmp_path / name)
    xyz, grades, _ = geoeas(tmp_path / "b.dat")
    count, blocks = int((tmp_path / "b.gslib").read_text().splitlines()[1]), run.run("blocks")
    rows = np.loadtxt(tmp_path / "b.gslib", skiprows=2 + count)
    k, j, i = np.mgrid[:9, :7, :16].reshape(3, -1) + 0.5
    assert rows[:, :3] == pytest.approx(np.column_stack([10 * i, 8 * j, 5 * k]) + CORNER, abs=1e-6)
    assert rows[blocks.cells, 6].tolist() == grades.tolist() == blocks.table["estimate"].tolist()
    assert (np.delete(rows[:, 6], blocks.cells) == -999).all()
    assert (rows[blocks.cells, :3] == xyz).all()


@pytest.mark.parametrize("kind", ["stated", "remarks only", "commented header"])
def test_a_grid_from_a_file_that_opens_with_remarks(run, tmp_path, kind):
    ob.export_blocks(run, tmp_path / "b.csv", ob.ExportSettings(blanks=kind != "stated"))
    remarks = f"""# model.csv
#   exported from Leapfrog Geo
#   rotation type: Leapfrog
#   azimuth: {run.step("grid").rotation} degrees (rotate clockwise around the Z axis)
#   dip: 0 degrees (then rotate around the X' axis, down from the horizontal plane)
#   pitch: 0 degrees
#   parent block size: 10 8 5
#   size in parent blocks: 16 7 9 = 1008
"""
    remarks += {
        "stated": "#   minimum corner: 435000.2 7500000.2 60\n",
        "commented header": "# ",
    }.get(kind, "")
    (tmp_path / "b.csv").write_text(remarks + (tmp_path / "b.csv").read_text())
    grid = ob.Project(run.step("tables"), ob.Gridding(grid_from=tmp_path / "b.csv")).run("grid")
    assert (grid.corner, grid.size, grid.counts) == (CORNER, (10, 8, 5), (16, 7, 9))
    assert grid.rotation == run.step("grid").rotation


def test_too_many_blocks_for_a_format_are_refused_before_they_are_estimated(tmp_path, monkeypatch):
    monkeypatch.setitem(MOST_WHOLE_BLOCKS, "VTK", 100)
    own = project(size=(5, 5, 5))
    with pytest.raises(ob.InputError, match="limit for VTK is 100"):
        ob.export_blocks(own, tmp_path / "b.vtk")
    assert own.result("blocks") is None
