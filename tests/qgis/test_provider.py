"""The plugin's zip, in the system's real QGIS."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orebox as ob
from installer.qgis_zip import build
from orebox.base.registry import ESTIMATORS

SYSTEM_PYTHON = Path(os.environ.get("QGIS_PYTHON", "/usr/bin/python3"))
SOLID_NODES = 10_000


@pytest.fixture(scope="module")
def seen(small_folder, tmp_path_factory):
    if not SYSTEM_PYTHON.exists() or subprocess.call([SYSTEM_PYTHON, "-c", "import qgis.core"]):
        pytest.skip("QGIS is not installed (on Debian: python3-qgis and qgis-providers)")
    folder = tmp_path_factory.mktemp("qgis")
    build(folder / "plugin.zip")
    zipfile.ZipFile(folder / "plugin.zip").extractall(folder)
    # The plugin drops PYTHONPATH, and this checkout's code is what must run.
    (program := folder / "orebox").write_text(
        f"#!{sys.executable}\nimport sys\nsys.path[:] = {sys.path!r}\n"
        f"from orebox.domains import logged\nlogged.SOLID_NODES = {SOLID_NODES}\n"
        "from orebox_app.cli.main import main\nsys.exit(main())"
    )
    program.chmod(0o755)
    path = f"{folder}{os.pathsep}{os.environ['PATH']}"
    places = {"QT_QPA_PLATFORM": "offscreen", "PATH": path, "QGIS_CUSTOM_CONFIG_PATH": str(folder)}
    command = [SYSTEM_PYTHON, Path(__file__).with_name("in_qgis.py"), small_folder]
    run = subprocess.run(
        command, cwd=folder, env=os.environ | places, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout.splitlines()[-1])


def test_holes_become_3d_lines_in_the_layers_crs(seen, small_project):
    drillholes = small_project.run("drillholes")
    lines, holes = zip(*seen["traces"]["rows"], strict=True)
    assert seen["traces"]["crs"] == "EPSG:32719" and list(holes) == list(drillholes.names)
    ends = drillholes.positions(holes, drillholes.collars["depth"])
    np.testing.assert_allclose(
        [line[0] for line in lines], drillholes.collars[["x", "y", "z"]], rtol=0, atol=1e-3
    )
    np.testing.assert_allclose([line[-1] for line in lines], ends, rtol=0, atol=1e-3)


def test_blocks_are_those_of_the_same_settings_in_python(seen, small_project):
    small_project.set(
        ob.Training(method=ob.BoxRF(trees=5, first_hit=False)),
        ob.Gridding(block_size=(40, 50, 30), rotation=30),
    )
    expected = small_project.run("blocks").to_frame()["Cu_pct"]
    grades = [grade for _, grade in seen["blocks"]["rows"]]
    np.testing.assert_allclose(sorted(grades), sorted(expected), rtol=1e-5)
    assert seen["blocks"]["crs"] == "EPSG:32719" and seen["progress"]


def test_bench_rasters_lie_under_their_blocks_on_a_rotated_grid(seen):
    np.testing.assert_allclose(
        seen["pixels"], [g for _, g in seen["blocks"]["rows"][::97]], rtol=1e-6
    )
    assert seen["raster_crs"] == "32719"


def test_blast_holes_are_labelled(seen, small_folder):
    truth = pd.read_csv(small_folder / "bench" / "truth.csv").iloc[:, 2]
    assert (truth == seen["labels"]["units"]).mean() > 0.9
    assert seen["labels"]["crs"] == "EPSG:28350"


def test_an_error_names_its_cause_and_cancel_delivers_nothing(seen):
    assert "Zn" in seen["error"] and seen["cancelled"] == {}


def test_every_untouched_dialog_sends_only_its_tables(seen):
    """So each algorithm runs as its command does by default."""
    methods = {f"estimate_{name.replace('-', '_')}" for name in ESTIMATORS.entries}
    assert set(seen["words"]) == {"traces", "solids", "tonnage", "mwd", "mwd_outlines", *methods}
    plain = {"--out", "--method", "--collar", "--readings", "--blast-collar", "--lithology"}
    for words in seen["words"].values():
        assert {word.partition("=")[0] for word in words[1:]} <= plain, words


def test_what_is_changed_in_a_dialog_is_sent(seen):
    files, *others, optional = " ".join(seen["chosen"][4:]).split(" --")
    assert (files, others) == ("--wireframes a b.dxf c.dtm", ["variogram-nugget=0.25"])
    assert optional.startswith("with=")


def test_kriging_fits_its_own_variogram_under_the_dialogs_defaults(seen, small_project):
    small_project.set(ob.Training(method="kriging"), ob.Gridding(block_size=(40, 50, 30)))
    expected = small_project.run("blocks").to_frame()["Cu_pct"]
    grades = [grade for _, grade in seen["kriged"]["rows"]]
    np.testing.assert_allclose(sorted(grades), sorted(expected), rtol=1e-4)


def test_tonnes_within_a_polygon_are_those_of_its_blocks_and_not_of_its_hole(seen):
    blocks = pd.DataFrame(seen["frame"]["blocks"])
    rings = (abs(blocks[["x", "y"]] - seen["frame"]["centre"]) / [40, 50]).max(axis=1)
    shares = blocks[rings.between(0.5, 2.5)].apply(lambda row: row.get("proportion", 1), axis=1)
    (row,) = seen["frame"]["rows"]
    assert row["Tonnes"] == pytest.approx(shares.sum() * 40 * 50 * 30 * 2.5, rel=1e-4)


def test_outlines_have_the_areas_that_orebox_reports(seen, small_folder):
    bench = small_folder / "bench"
    project = ob.Project(
        ob.Tables(collar=bench / "collar.csv", lithology=bench / "lithology.csv"),
        ob.Readings(readings=[bench / "readings.csv"], blast_collar=bench / "blast_collar.csv"),
    )
    table = project.run("flitches").table
    expected = {(row.Material, row.Floor): row.Area for row in table.itertuples() if row.Area}
    areas = {(row["material"], row["floor"]): row["area"] for row in seen["outlines"]}
    assert areas == pytest.approx(expected, rel=1e-3)


def test_solids_enclose_the_domains_volumes(seen, small_project, monkeypatch):
    monkeypatch.setattr("orebox.domains.logged.SOLID_NODES", SOLID_NODES)
    small_project.set(ob.Compositing(), ob.Domaining(domain_code="rock"))
    solids = small_project.run("solids").solids
    assert list(seen["solids"]) == list(solids)
    for name, corners in seen["solids"].items():
        triangles = np.reshape(corners, (-1, 4, 3))[:, :3] - corners[0]
        assert np.linalg.det(triangles).sum() / 6 == pytest.approx(solids[name].volume, rel=1e-4)
