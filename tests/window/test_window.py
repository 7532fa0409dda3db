"""The whole window, driven as a geologist would, on a small simulated deposit."""

import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import QInputDialog, QLabel

import orebox as ob
from orebox.base.figures import Table
from orebox.base.registry import STEPS, Entry
from orebox.base.shapes import Points
from orebox.project.storage import open_project
from orebox_app.preferences import Preferences, recent_projects
from orebox_app.window import workspace
from orebox_app.window.main import MainWindow


@pytest.fixture
def tables(tmp_path):
    """25 vertical holes, richest in the middle, with one overlap."""
    (folder := tmp_path / "tables").mkdir()
    east, north = (part.ravel() * 40.0 for part in np.mgrid[:5, :5])
    holes = [f"DH{number}" for number in range(25)]
    collars = pd.DataFrame({"hole": holes, "x": east + 5e5, "y": north + 7e6, "z": 300.0})
    collars.assign(depth=60).to_csv(folder / "collar.csv", index=False)
    assays = pd.DataFrame({"hole": np.repeat(holes, 12), "from": np.tile(np.arange(0, 60, 5), 25)})
    assays["to"] = assays["from"] + 5
    assays.loc[14, "to"] += 2
    distance = np.hypot(np.repeat(np.hypot(east - 80, north - 80), 12), assays["from"] - 30)
    noise = np.random.default_rng(0).lognormal(0, 0.1, len(assays))
    assays["Cu_pct"], assays["Mo_ppm"] = 2 * np.exp(-distance / 60) * noise, 100 * noise
    assays.to_csv(folder / "assay.csv", index=False)
    return folder


@pytest.fixture
def open_window(user):
    def make():
        windows.append(window := user.show(MainWindow(), (1366, 700)))
        return window

    windows = []
    user.will_answer("Don't save")
    yield make
    user.will_answer("Don't save")
    for window in windows:
        window.close()
        user.wait_for(window.isHidden)


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def estimated(window, user, tables):
    """The window, with blocks estimated by a quick method."""
    window.session.take(
        ob.Project(
            ob.Tables(collar=tables / "collar.csv", assay=tables / "assay.csv"),
            ob.GradeChoice(grade="Cu_pct"),
            ob.Training(method="idw"),
        )
    )
    window.commands["estimate"].trigger()
    settle(window, user)
    assert window.session.status("blocks") == "current"
    return window


def settle(window, user):
    space, session = window.workspace, window.session
    panels = [space.figures, space.findings, space.inspector, space.layers]
    workers = [session.worker, session.writer, *(panel.worker for panel in panels if panel)]
    user.wait_for(lambda: not any(part and part.busy for part in [*workers, space.scene]))


def set_power(window, user, text):
    window.session.select("model")
    method = window.workspace.step_form.form.rows["method"].editor
    user.type(method.form.rows["power"].editor.line, text)


def test_from_raw_tables_to_the_export_and_the_report(window, user, qtbot, tables, tmp_path):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(tables))])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, dropped, *keys))
    confirm = user.dialog().confirm
    user.wait_for(confirm.isEnabled)
    user.click(confirm)
    settle(window, user)
    space = window.workspace
    assert "choose the grade" in space.guide.message.text()
    assert window.width() == 1366 and window.height() == 700

    user.choose(space.bar.grade.combo, "Cu_pct")
    settle(window, user)
    holes_only = user.coloured(space.scene).mean()
    assert holes_only > 0.001
    user.click(space.guide.buttons["Estimate blocks"])
    settle(window, user)
    assert user.coloured(space.scene).mean() > max(0.05, 2 * holes_only)

    space.scene.block_picked.emit(tuple(window.session.project.result("blocks").centres()[9]), {})
    settle(window, user)
    assert "mean over 8 points" in space.inspector.summary.text()
    assert space.inspector.view.content.model.rowCount() > 0

    user.click(space.guide.buttons["Validate"])
    settle(window, user)
    assert space.figures.tabs.count() > 1

    user.will_pick(tmp_path / "blocks.csv")
    user.click(space.bar.buttons["export"])
    user.click(user.dialog().confirm)
    settle(window, user)
    blocks = pd.read_csv(tmp_path / "blocks.csv")
    assert list(blocks)[:7] == ["x", "y", "z", "dx", "dy", "dz", "Cu_pct"]
    richest = blocks.loc[blocks["Cu_pct"].idxmax(), ["x", "y", "z"]]
    assert np.linalg.norm(richest - [500_080, 7_000_080, 267.5]) < 25

    user.will_pick(tmp_path / "report.html")
    user.click(space.bar.buttons["report"])
    settle(window, user)
    assert "Overlap" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_change_marks_results_stale_and_the_export_updates_them(estimated, user, tmp_path):
    space, session = estimated.workspace, estimated.session
    before = session.project.result("blocks").table["estimate"]
    estimated.session.select("blocks")
    settle(estimated, user)
    set_power(estimated, user, "6")
    assert space.toolbox.items["blocks"].text(1) == "out of date"
    assert "Update all" in space.guide.buttons
    session.select("blocks")
    assert space.figures.banner.isVisible() and space.figures.tabs.count()
    space.scene.block_picked.emit((0.0, 0.0, 0.0), {})
    assert "out of date" in space.inspector.summary.text()

    estimated.commands["undo"].trigger()
    assert session.status("blocks") == "current" and not space.figures.banner.isVisible()
    estimated.commands["redo"].trigger()

    user.will_pick(tmp_path / "blocks.csv")
    estimated.commands["export"].trigger()
    dialog = user.dialog()
    assert dialog.banner.isVisible() and dialog.confirm.text().startswith("Update and export")
    user.click(dialog.confirm)
    settle(estimated, user)
    after = session.project.result("blocks").table["estimate"].dropna()
    exported = pd.read_csv(tmp_path / "blocks.csv")["Cu_pct"]
    assert exported.to_numpy() == pytest.approx(after.to_numpy(), rel=1e-4)
    assert exported.std() > before.std()


def test_nothing_runs_past_a_setting_that_was_refused(estimated, user):
    set_power(estimated, user, "steep")
    estimated.commands["estimate"].trigger()
    assert not estimated.session.worker.busy
    assert "marked in red" in estimated.workspace.guide.message.text()


def test_cancel_then_close_keeps_the_earlier_result(estimated, user, monkeypatch):
    session, running = estimated.session, threading.Event()
    earlier = session.project.result("blocks")

    def endless(self, samples, feedback):
        running.set()
        feedback.cancelled.wait()
        feedback.check()

    monkeypatch.setattr(ob.InverseDistance, "train", endless)
    set_power(estimated, user, "5")
    user.click(estimated.workspace.guide.buttons["Update all"])
    user.wait_for(running.is_set)
    user.click(estimated.status.cancel)
    assert not session.worker.busy and session.failure is None
    session.undo()
    assert session.project.result("blocks") is earlier
    estimated.commands["close"].trigger()
    assert estimated.start_page.isVisible()


def test_a_finding_opens_its_hole_and_a_run_copies_as_a_script(estimated, user):
    space = estimated.workspace
    space.bring_forward(space.findings)
    rules = [space.findings.rules.item(n).text() for n in range(space.findings.rules.count())]
    space.findings.rules.setCurrentRow(next(n for n, rule in enumerate(rules) if "verlap" in rule))
    settle(estimated, user)
    user.click_cell(space.findings.table.grid, 0, 0)
    settle(estimated, user)
    assert space.inspector.title.text() == "Hole DH1"
    assert user.coloured(space.inspector.view).any()

    set_power(estimated, user, "4")
    space.bring_forward(space.log)
    space.log.lines.setCurrentItem(space.log.lines.topLevelItem(len(space.log.events) - 1))
    user.click(space.log.buttons["Copy as a command"])
    command = QGuiApplication.clipboard().text()
    assert "--method idw" in command and "--power" not in command


def test_estimates_are_added_renamed_switched_and_removed(estimated, user, monkeypatch):
    bar, session = estimated.workspace.bar, estimated.session
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Moly", True))
    bar.add_estimate()
    user.choose(bar.grade.combo, "Mo_ppm")
    estimated.commands["estimate"].trigger()
    settle(estimated, user)
    assert session.project.result("blocks").grade == "Mo_ppm"
    user.choose(bar.estimate.combo, "Estimate 1")
    assert bar.grade.combo.currentText() == session.project.result("blocks").grade == "Cu_pct"
    bar.rename_estimate()
    assert "already" in estimated.workspace.guide.message.text()
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Copper", True))
    bar.rename_estimate()
    set_power(estimated, user, "4")
    assert session.status("blocks") == "stale"
    bar.remove_estimate()
    assert list(session.project.plan.estimates) == ["Moly"] and not session.stale()


def test_a_cap_does_not_follow_to_another_grade(estimated, user):
    session = estimated.session
    session.apply(ob.Capping(cap=1.5))
    user.choose(estimated.workspace.bar.grade.combo, "Mo_ppm")
    assert session.project.step("samples").cap is None
    session.undo()
    assert (session.project.step("grade").grade, session.project.step("samples").cap) == (
        "Cu_pct",
        1.5,
    )


def test_a_dropped_surface_becomes_the_topography(estimated, user, tmp_path):
    corners = [(499e3, 6999e3), (502e3, 6999e3), (499e3, 7002e3)]
    text = "".join(f"v {x} {y} 270\n" for x, y in corners) + "f 1 2 3\n"
    (tmp_path / "pit.obj").write_text(text)
    user.will_answer("Topography")
    estimated.files.open_dropped([tmp_path / "pit.obj"])
    user.will_answer("Don't save")
    user.wait_for(estimated.session.stale)
    estimated.commands["update"].trigger()
    settle(estimated, user)
    blocks = estimated.session.project.result("blocks")
    assert (blocks.centres()[:, 2] - blocks.grid.size[2] / 2).max() < 270


def test_an_opt_in_step_switches_on_and_off_again(estimated, user):
    session, form = estimated.session, estimated.workspace.step_form
    session.select("imputation")
    user.tick(form.use)
    assert session.status("blocks") == "stale"
    user.tick(form.use)
    assert session.status("imputation") == "off" and not session.stale()


def test_closing_asks_saves_and_reopens_as_it_was(estimated, user, open_window, tmp_path):
    estimated.session.select("grid")
    user.will_answer("Cancel")
    estimated.close()
    assert estimated.isVisible()
    user.will_answer("Save")
    user.will_pick(tmp_path / "no such folder" / "pit.orebox")
    estimated.close()
    settle(estimated, user)
    assert estimated.isVisible() and "Cannot write" in estimated.workspace.guide.message.text()
    estimated.workspace.docks["layers"].close()
    user.will_pick(tmp_path / "pit")
    estimated.close()
    user.wait_for(estimated.isHidden)
    assert recent_projects() == [tmp_path / "pit.orebox"]

    again = open_window()
    again.files.open_project(recent_projects()[0])
    settle(again, user)
    assert again.windowTitle() == "pit - Orebox" and again.session.step_name == "grid"
    assert again.workspace.docks["layers"].isHidden()
    assert user.coloured(again.workspace.scene).mean() > 0.05


def test_work_is_recovered_after_a_crash_and_only_then(estimated, user, open_window):
    estimated.autosave.save()
    user.wait_for(lambda: not estimated.autosave.worker.busy)
    copy, again = estimated.autosave.copy, open_window()
    assert open_project(copy.path).status("blocks") == "current"
    assert not again.autosave.banner.isVisible()
    estimated.autosave._lock.unlock()
    again.autosave.offer()
    user.click(again.autosave.banner.buttons["Recover it"])
    settle(again, user)
    assert again.session.status("blocks") == "current" and again.session.modified
    assert copy.path.exists()
    again.commands["close"].trigger()
    assert not copy.path.exists()


def test_a_damaged_project_is_named_on_the_start_page(window, user, tmp_path):
    (path := tmp_path / "<b>bad.orebox").write_text("not a project")
    window.files.open_project(path)
    user.wait_for(window.start_page.problem.isVisible)
    message = window.start_page.problem.message
    assert path.name in message.text() and message.textFormat() == Qt.TextFormat.PlainText


def test_without_opengl_it_explains_itself_and_still_exports(monkeypatch, user, tmp_path, request):
    monkeypatch.setattr(workspace, "opengl_problem", lambda: "The 3D view needs OpenGL 3.2.")
    window = request.getfixturevalue("estimated")
    shown = [text.text() for text in window.findChildren(QLabel) if text.isVisible()]
    assert "The 3D view needs OpenGL 3.2." in shown
    user.will_pick(tmp_path / "blocks.parquet")
    window.commands["export"].trigger()
    dialog = user.dialog()
    user.choose(dialog.forms[0].rows["format"].editor.combo, "Parquet")
    user.click(dialog.confirm)
    settle(window, user)
    assert pd.read_parquet(tmp_path / "blocks.parquet")["Cu_pct"].notna().all()


def test_blocks_go_to_the_preferred_scheduler_and_an_absent_one_is_named(estimated, user):
    distributed = pytest.importorskip("distributed")
    session = estimated.session
    local = session.project.result("blocks").table["estimate"]
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        Preferences(scheduler=cluster.scheduler_address).save()
        session.apply(ob.Training(method="idw", allow_negative=True))
        estimated.commands["estimate"].trigger()
        settle(estimated, user)
        assert session.project.result("blocks").table["estimate"].equals(local)
        assert cluster.scheduler.n_tasks > 0
    set_power(estimated, user, "6")
    estimated.commands["estimate"].trigger()
    settle(estimated, user)
    assert "No Dask scheduler answers" in estimated.workspace.guide.message.text()


def test_a_shared_step_claims_no_unit_when_the_grades_differ(estimated, user):
    session, step_form = estimated.session, estimated.workspace.step_form
    session.select("tonnage")
    assert step_form.form.rows["cutoffs"].title.text() == "Cut-offs (%)"
    session.adopt(session.project.plan.with_estimate("Molybdenum"))
    session.apply(ob.GradeChoice(grade="Mo_ppm"))
    assert step_form.form.rows["cutoffs"].title.text() == "Cut-offs"
    session.select("samples")
    assert step_form.form.rows["cap"].title.text() == "Cap (ppm)"


def test_preferences_change_the_theme_and_are_kept(window, user):
    assert user.pixels(window).mean() > 200
    window.commands["preferences"].trigger()
    dialog = user.dialog()
    user.choose(dialog.forms[0].rows["theme"].editor.combo, "Dark")
    dialog.forms[0].rows["threads"].editor.line.setText("1")
    user.click(dialog.confirm)
    assert user.pixels(window).mean() < 60
    assert Preferences.load() == Preferences(theme="dark", threads=1)


def test_a_plugin_step_gets_its_form_figures_and_layer(monkeypatch, user, request):
    class Richest(ob.Step):
        """The richest samples."""

        name = "richest"
        title = "Richest"
        count: int = ob.setting(5, "Count", "How many.")

        def run(self, samples):
            return samples.take(samples.values.argsort()[-self.count :])

        def figures(self, result):
            return [Table("Richest", pd.DataFrame({"hole": result.holes}))]

        def shapes(self, result):
            return [Points(name="Richest samples", xyz=result.xyz)]

    monkeypatch.setitem(STEPS.entries, "richest", Entry(Richest, "a test"))
    window = request.getfixturevalue("estimated")
    space = window.workspace
    space.toolbox.tree.setCurrentItem(space.toolbox.items["richest"])
    user.type(space.step_form.form.rows["count"].editor.line, "2")
    user.click(space.step_form.run_button)
    settle(window, user)
    table = space.figures.tabs.currentWidget().content
    assert table.model.rowCount() == 2
    assert "Richest samples" in [layer.shape.name for layer in space.scene.model.scene.layers]
    user.click_cell(table.grid, 1, 0)
    assert space.inspector.title.text() == "Hole DH12"


def test_the_demo_bench_is_labelled_and_exported_by_following_the_guide(window, user, tmp_path):
    user.click(window.start_page.tiles["Demo bench"])
    settle(window, user)
    space = window.workspace
    assert not space.bar.buttons["estimate"].isEnabled()
    user.click(space.guide.buttons["Label the holes"])
    settle(window, user)
    user.will_pick(tmp_path / "labels.csv")
    user.click(space.bar.buttons["export"])
    user.click(user.dialog().confirm)
    user.will_pick(tmp_path / "units")
    window.commands["save_model"].trigger()
    settle(window, user)
    assert set(pd.read_csv(tmp_path / "labels.csv")["label"]) == {"BIF", "ORE", "SHALE"}
    assert (tmp_path / "units.mwdmodel").stat().st_size


def test_the_program_ends_quietly_when_closed_in_the_middle_of_a_job():
    script = """
import sys
from PySide6.QtCore import QTimer
from orebox_app import warmup
from orebox_app.window import files, launch, main

def close_during_a_job(window):
    session = window.session
    if session.status("composites") == "current" and not session.worker.busy:
        session.run("blocks")
        QTimer.singleShot(300, window.close)
    else:
        QTimer.singleShot(50, lambda: close_during_a_job(window))

class Closing(main.MainWindow):
    def __init__(self):
        super().__init__()
        self.session.replaced.connect(lambda: close_during_a_job(self))

files.ask, warmup.warm_up_in_background, main.MainWindow = lambda *_: "Don't save", bool, Closing
sys.exit(launch(demo=True))
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=600
    )
    assert ended.returncode == 0 and "Traceback" not in ended.stderr, ended.stderr
