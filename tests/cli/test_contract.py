"""The commands and files that outside scripts rely on."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from orebox import InputError
from orebox.demo.porphyry import true_copper

pytestmark = pytest.mark.usefixtures("shared_fits")

QUICK = "--grade Cu_pct --composite 15 --block-size 40 40 30"


@pytest.fixture
def one_hole(orebox):
    Path("collar.csv").write_text("hole,x,y,z\n001,5000,8000,100\n")
    Path("survey.csv").write_text("hole,depth,azimuth,dip\n001,0,90,-60\n")
    Path("assay.csv").write_text("hole,from,to,Cu\n001,0,1,1\n001,1,2,3\n001,99,101,<0.01\n")
    return "--collar collar.csv --survey survey.csv --assay assay.csv --grade Cu"


def test_samples_are_the_intervals_at_their_midpoints(orebox, one_hole):
    run = orebox("samples", one_hole, "--out samples.csv")
    table = pd.read_csv("samples.csv", dtype={"hole": str})
    assert (run.status, run.out) == (0, "")
    assert list(table)[:7] == ["hole", "from", "to", "x", "y", "z", "Cu"]
    assert table["Cu"].tolist() == [1, 3, 0.005]
    assert table.iloc[2, :6].tolist() == pytest.approx(
        ["001", 99, 101, 5050, 8000, 13.397], abs=1e-3
    )
    assert "detection" in run.err


def test_samples_are_composited_when_asked(orebox, one_hole):
    orebox("samples", one_hole, "--composite 2 --out samples.csv")
    assert pd.read_csv("samples.csv").loc[0, ["from", "to", "Cu"]].tolist() == [0, 2, 2]


def test_the_default_block_model_follows_the_true_grades(orebox, tables):
    assert orebox("estimate", tables, QUICK, "--out blocks.csv").status == 0
    blocks = pd.read_csv("blocks.csv")
    assert list(blocks)[:7] == ["x", "y", "z", "dx", "dy", "dz", "Cu_pct"]
    assert (blocks[["dx", "dy", "dz"]] == [40, 40, 30]).all(axis=None)
    truth = true_copper(blocks[["x", "y", "z"]].to_numpy())
    assert np.corrcoef(truth, blocks["Cu_pct"])[0, 1] > 0.85
    assert blocks["Cu_pct"].mean() == pytest.approx(truth.mean(), rel=0.25)


def test_targets_keep_their_order_and_far_ones_are_blank(orebox):
    Path("points.csv").write_text("x,y,z,Au\n1000,0,0,1\n1010,0,0,3\n1000,10,0,5\n1010,10,0,7\n")
    Path("targets.csv").write_text("x,y,z\n1005,5,0\n9000,0,0\n1000,0,0\n")
    orebox(
        "estimate --points points.csv --grade Au --method idw --targets targets.csv --out out.csv"
    )
    table = pd.read_csv("out.csv")
    assert list(table)[:4] == ["x", "y", "z", "Au"]
    np.testing.assert_allclose(table[["x", "Au"]], [[1005, 4], [9000, np.nan], [1000, 1]])


def test_a_saved_project_gives_the_same_bytes(orebox, small_folder):
    saving = "--domain rock --out a.csv --save-project deposit.orebox"
    orebox("estimate --files", small_folder, QUICK, saving)
    for out, again in ("b.csv", ""), ("c.csv", "--recompute --threads 1"):
        assert orebox("run deposit.orebox --out", out, again).status == 0
        assert Path("a.csv").read_bytes() == Path(out).read_bytes()


def test_mwd_labels_every_reading(orebox, demo_folder):
    bench = demo_folder / "bench"
    files = {
        name: bench / f"{name.replace('-', '_')}.csv"
        for name in ("readings", "blast-collar", "collar", "lithology")
    }
    flags = [word for name, path in files.items() for word in (f"--{name}", path)]
    assert orebox("mwd", flags, "--out labels.csv --save-model rock.mwdmodel").status == 0
    labels, truth = pd.read_csv("labels.csv"), pd.read_csv(bench / "truth.csv")
    assert list(labels)[:4] == ["hole", "depth", "label", "probability"]
    assert (labels["label"] == truth.iloc[:, 2]).mean() > 0.9
    orebox("mwd", flags[:4], "--saved-model rock.mwdmodel --out again.csv")
    assert (pd.read_csv("again.csv")["label"] == truth.iloc[:, 2]).mean() > 0.9


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--collar absent.csv", "absent.csv"),
        ("--grade Zn", "Zn"),
        ("--method magic", "no estimator named 'magic'"),
        ("--method boxrf --trees 0", "--trees"),
        ("--method boxrf --length 90 30", "--length: Give the smaller value first"),
        ("--method idw --trees 3", "--trees"),
        ("--method boxrf --preset best", "as in the paper"),
        ("--block-size 10 10 nan", "--block-size"),
        ("--block-size 0.01 0.01 0.01", "limit"),
        ("--variogram-structures {oops", "--variogram-structures"),
        ("--layout surpac", "--layout"),
        ("--out assay.csv", "would replace"),
        ("--out nowhere/blocks.csv", "no folder"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(orebox, one_hole, flags, message):
    Path("blocks.csv").write_text("the last good model")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = orebox("estimate", one_hole, "--out blocks.csv", flags)
    assert run.status == 2
    assert message in run.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_mistyped_command_gets_a_suggestion(orebox):
    assert "orebox estimate" in orebox("estimat --grade Cu").err


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "orebox_app", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "estimate" in run.stdout
    assert not [name for name in ("PySide6", "numba", "pandas") if name in run.stderr]


@pytest.mark.parametrize(
    ("folder", "grade", "size"),
    [("copper-creek", "Cu_pct", 60), ("babbitt", "CU", 300), ("wolfpass", "CU_pct", 40)],
)
def test_real_deposits_need_no_column_flags(orebox, data, folder, grade, size):
    roles = ("collar", "survey", "assay")
    flags = [word for role in roles for word in (f"--{role}", *(data / folder).glob(f"*{role}*"))]
    run = orebox(
        "estimate",
        flags,
        f"--grade {grade} --method boxrf --out blocks.csv --block-size",
        [size] * 3,
    )
    blocks, peer = pd.read_csv("blocks.csv"), pd.read_csv(data / folder / "composites.csv")
    assert run.status == 0 and len(blocks) > 1000
    assert blocks[grade].between(0, 30).all()
    assert peer["z"].quantile(0.05) < blocks["z"].median() < peer["z"].quantile(0.95)
    assert 0.3 < blocks[grade].mean() / peer["cu"].mean() < 1.2


def test_the_demo_never_replaces_a_users_tables(orebox, one_hole):
    before = Path("assay.csv").read_text()
    run = orebox("demo --folder .")
    assert run.status == 2 and "empty folder" in run.err
    assert Path("assay.csv").read_text() == before and not Path("bench").exists()
    assert orebox("demo --folder assay.csv").status == 2


def test_a_projects_cap_is_not_used_on_another_grade(orebox, tables):
    orebox("decluster", tables, "--composite 15 --cap 0.5 --save-project cu.orebox")
    means = {}
    for grade in ("cu_pct", "Mo_ppm"):
        run = orebox(f"decluster --project cu.orebox --grade {grade} --out means.csv")
        assert ("caps and variograms" in run.err) == (grade == "Mo_ppm")
        means[grade] = pd.read_csv("means.csv")["Mean as sampled"][0]
    assert means["cu_pct"] < 0.3 and means["Mo_ppm"] > 10


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes")
def test_a_reader_that_stops_early_causes_no_traceback(tables):
    command = [sys.executable, "-m", "orebox_app", "check", "--quiet", *tables]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_demo_does_without_its_picture(orebox, small_estimate, monkeypatch):
    def no_graphics(*_, **__):
        raise InputError("There is no OpenGL.")

    monkeypatch.setattr("orebox_app.cli.demo.demo_project", lambda: small_estimate)
    monkeypatch.setattr("orebox_app.cli.demo.save_picture", no_graphics)
    run = orebox("demo --folder out")
    assert run.status == 0 and "no OpenGL" in run.err
    assert "blocks.csv" in run.out and "blocks.png" not in run.out
