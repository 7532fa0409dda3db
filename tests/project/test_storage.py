import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import orebox as ob
from orebox.base.figures import Table
from orebox.demo.tour import tour

pytestmark = pytest.mark.usefixtures("shared_fits")


@pytest.fixture
def saved(small_estimate, tmp_path):
    small_estimate.view = {"step": "blocks"}
    ob.save_project(small_estimate, path := tmp_path / "deposit.orebox")
    return path


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["orebox.json"] = json.loads(members["orebox.json"])
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, json.dumps(data) if name == "orebox.json" else data)
    return path


def replace_model_array(members, field, change):
    results = members["orebox.json"]["content"]["results"]
    trained = next(r for r in results if r["step"] == "model")["outcomes"][0]["result"]
    name = trained["fields"]["models"]["items"][0][1]["fields"][field]["file"]
    np.save(changed := io.BytesIO(), change(np.load(io.BytesIO(members[name]))))
    members[name] = changed.getvalue()


def test_every_steps_result_survives_saving_and_can_be_reported(tmp_path, coarse_solids):
    projects = {id(project): project for project, _ in tour(ob.Feedback(), backward=True)}
    for project in projects.values():
        ob.save_project(project, tmp_path / "all.orebox")
        opened = ob.open_project(tmp_path / "all.orebox")
        assert opened.made() == project.made()
        assert list(map(str, opened.findings())) == list(map(str, project.findings()))
        for name, _ in project.made():
            assert len(opened.shapes(name)) == len(project.shapes(name))
            for before, after in zip(project.figures(name), opened.figures(name), strict=True):
                if isinstance(before, Table):
                    pd.testing.assert_frame_equal(before.frame, after.frame, check_dtype=False)
        ob.write_report(opened, tmp_path / "report.html")
        assert "<img" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_project_needs_none_of_its_source_files(tmp_path):
    project = ob.demo_project()
    ob.save_project(project, tmp_path / "demo.orebox")
    assert len(ob.open_project(tmp_path / "demo.orebox").run("samples")) > 10_000


def test_stale_steps_are_still_stale_when_opened(small_estimate, saved):
    small_estimate.set(ob.Capping(cap=1))
    ob.save_project(small_estimate, saved)
    opened = ob.open_project(saved)
    assert (opened.status("grid"), opened.status("blocks")) == ("current", "stale")
    assert opened.view == {"step": "blocks"}


def test_a_newer_file_is_refused(saved):
    rewritten(saved, lambda members: members["orebox.json"].update(format=3))
    with pytest.raises(ob.InputError, match="newer Orebox"):
        ob.open_project(saved)


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("members", lambda members: members + 10**6),
        ("offsets", lambda offsets: offsets[::-1]),
        ("edges", lambda edges: edges[:-1]),
        ("members", lambda members: members.astype(object)),
    ],
)
def test_arrays_are_checked_before_a_kernel_sees_them(saved, field, change):
    rewritten(saved, lambda members: replace_model_array(members, field, change))
    with pytest.raises(ob.InputError, match="damaged"):
        ob.open_project(saved)


def test_damage_is_reported_and_the_file_left_alone(saved):
    whole, rng = saved.read_bytes(), np.random.default_rng(0)
    for cut in rng.integers(1000, len(whole) - 20_000, 5):
        for damaged in (whole[:cut], whole[:cut] + rng.bytes(999) + whole[cut + 999 :]):
            saved.write_bytes(damaged)
            with pytest.raises(ob.InputError, match=r"deposit\.orebox is damaged"):
                ob.open_project(saved)
            assert saved.read_bytes() == damaged


def test_a_file_cannot_make_us_read_another(saved, demo_folder):
    def point_outside(members):
        members["orebox.json"]["content"]["shared"]["tables"]["files"] = [str(demo_folder)]

    with pytest.raises(ob.InputError, match="damaged"):
        ob.open_project(rewritten(saved, point_outside))


MISHAPS = {
    "killed": "import numpy; numpy.save = lambda *_, **__: os.kill(os.getpid(), 9)",
    "disk full": "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))",
}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_failed_save_leaves_the_last_project(saved, mishap):
    before = saved.read_bytes()
    script = (
        "import os, sys, orebox as ob; project = ob.open_project(sys.argv[1]);"
        f"{MISHAPS[mishap]}; ob.save_project(project, sys.argv[1])"
    )
    run = subprocess.run([sys.executable, "-c", script, saved], capture_output=True, text=True)
    assert run.returncode == -9 if mishap == "killed" else "Cannot write" in run.stderr
    assert saved.read_bytes() == before
