"""What a project saved today does in a later release, which these tests pretend to be."""

import dataclasses
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import orebox as ob
from orebox.io.schema import SCHEMA
from orebox.project.outcome import RELEASE
from orebox.project.storage import ProjectNotice
from orebox_app.cli.main import main

pytestmark = pytest.mark.usefixtures("shared_fits")


@pytest.fixture(scope="module")
def stated(small_run):
    project = small_run.copy()
    project.set(ob.GradeTonnage(length_unit="m", density=2.7))
    project.run("tonnage")
    return project


@pytest.fixture
def saved(stated, tmp_path):
    ob.export_blocks(stated, tmp_path / "saved.csv")
    ob.save_project(stated, path := tmp_path / "deposit.orebox")
    return path


@pytest.fixture
def doubling(saved, monkeypatch):
    """A release whose capping doubles every grade."""
    run = ob.Capping.run

    def doubled(self, grade, feedback):
        samples = run(self, grade, feedback)
        return ob.Samples(samples.xyz, 2 * samples.values, holes=samples.holes, name=samples.name)

    monkeypatch.setattr(ob.Capping, "run", doubled)
    monkeypatch.setattr(ob.Capping, "version", ob.Capping.version + 1)


def with_text_replaced(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    text = members["orebox.json"].decode()
    assert old in text
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"orebox.json": text.replace(old, new)}).items():
            archive.writestr(name, data)
    return ob.open_project(path)


def exports_the_same(project, folder):
    ob.export_blocks(project, folder / "again.csv")
    return (folder / "again.csv").read_bytes() == (folder / "saved.csv").read_bytes()


def mean(project):
    return project.run("blocks").table["estimate"].mean()


def test_the_schema_lists_every_field_and_the_manual_every_kind():
    assert list(ob.STEPS)
    records = [ob.Record]
    for kind in records:
        records += kind.__subclasses__()
    classes = {kind.__name__: kind for kind in records if kind.__module__.startswith("orebox.")}
    manual = (Path(__file__).parents[2] / "docs" / "file-format.md").read_text(encoding="utf-8")
    for name, kind in SCHEMA.items():
        fields = {field.name for field in dataclasses.fields(classes[kind.class_name])}
        assert fields == set(kind.attributes.values()), name
        assert f"`{name}`" in manual


@pytest.mark.parametrize("old", ['"BoxForest"', '"non_negative"', '"Composites"', '"Database"'])
def test_renaming_an_internal_record_loses_nothing_of_the_users(stated, saved, old):
    project = with_text_replaced(saved, old, '"renamed"')
    assert [notice.rule for notice in project.notices()] == ["Work not restored"]
    assert project.plan.estimates == stated.plan.estimates
    pd.testing.assert_frame_equal(project.result("tonnage").table, stated.run("tonnage").table)
    assert project.shapes("blocks") and exports_the_same(project, saved.parent)
    project.run("model"), project.run("composites")
    assert not project.notices()


def test_a_setting_that_is_gone_is_named(saved):
    project = with_text_replaced(saved, '"first_hit"', '"old_switch"')
    assert "old_switch, which was yes" in project.notices()[0].message


def test_an_earlier_result_stays_as_saved_until_it_is_recomputed(stated, saved, doubling):
    with pytest.warns(ProjectNotice, match=f"Orebox {RELEASE}"):
        project = ob.open_project(saved)
    project.run("validation")
    assert project.result("samples").values.mean() > 1.9 * stated.run("samples").values.mean()
    ob.save_project(project, saved)
    project = ob.open_project(saved)
    assert project.status("blocks") == "current" and exports_the_same(project, saved.parent)
    dated = {node.name for node in project.made() if project.earlier_release(node)}
    assert dated == {"model", "blocks", "resource", "tonnage"}
    project.recompute()
    assert mean(project) == pytest.approx(2 * mean(stated), rel=0.01)
    assert not project.notices()


def test_earlier_work_feeds_no_new_blocks(stated, saved, request):
    (finer := stated.copy()).set(ob.Gridding(block_size=(40, 40, 15)))
    before = mean(finer)
    request.getfixturevalue("doubling")
    project, feedback = ob.open_project(saved), ob.Feedback()
    project.set(finer.step("grid"))
    project.run("blocks", feedback)
    assert mean(project) == pytest.approx(2 * before, rel=0.01)
    assert "Run again" in {finding.rule for finding in feedback.findings}
    project.undo()
    assert mean(project) == mean(stated)


def test_new_tables_of_earlier_blocks_are_marked_as_earlier(stated, saved, doubling):
    project = ob.open_project(saved)
    project.set(project.step("tonnage").replace(density=5.4))
    tonnes = project.run("tonnage").table["Tonnes"]
    assert list(tonnes) == pytest.approx(list(2 * stated.run("tonnage").table["Tonnes"]))
    assert project.earlier_release(project.plan.node("tonnage")) == RELEASE


def test_models_of_two_releases_are_never_combined(stated, saved, doubling):
    project = ob.open_project(saved)
    project.adopt(project.plan.with_estimate("Second"))
    project.set(ob.Training(method=ob.BoxRF(seed=1)))
    first = project.run("resource").table["Cu_pct"]
    assert first.mean() == pytest.approx(2 * mean(stated), rel=0.01)


def test_the_command_line_and_the_report_name_the_release(saved, monkeypatch, capsys):
    monkeypatch.setattr(ob.BoxRF, "version", ob.BoxRF.version + 1)
    out, report = saved.with_name("out.csv"), saved.with_name("report.html")
    assert main(["run", str(saved), "--out", str(out), "--report", str(report)]) == 0
    assert out.read_bytes() == saved.with_name("saved.csv").read_bytes()
    assert f"Orebox {RELEASE}" in (printed := capsys.readouterr().err) and "--recompute" in printed
    assert f"were made by Orebox {RELEASE}" in report.read_text(encoding="utf-8")
