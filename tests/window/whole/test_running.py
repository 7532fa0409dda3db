"""Running, cancelling and results that go out of date."""

import subprocess
import sys
import threading

import pandas as pd
import pytest

import orebox as ob
from orebox_app.preferences import Preferences
from tests.window.whole.actions import set_power, settle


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


def test_a_silent_stage_is_named_though_it_began_just_after_another(window, user):
    status, named = window.status.message, threading.Event()

    def work(feedback):
        feedback.progress(0.1, "Sorting")
        named.wait()
        feedback.progress(0.2, "Solving")
        feedback.cancelled.wait()

    window.session.worker.start(work)
    user.wait_for(lambda: status.text() == "Sorting…")
    named.set()
    user.wait_for(lambda: status.text() == "Solving…")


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


def test_blocks_go_to_the_preferred_scheduler_and_an_absent_one_is_named(
    estimated, user, monkeypatch
):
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
    monkeypatch.setattr(f"{ob.Cluster.__module__}.CONNECT_SECONDS", 0.3)
    set_power(estimated, user, "6")
    estimated.commands["estimate"].trigger()
    settle(estimated, user)
    assert "No Dask scheduler answers" in estimated.workspace.guide.message.text()


def test_the_program_ends_quietly_when_closed_in_the_middle_of_a_job():
    script = """
import sys
from PySide6.QtCore import QTimer
from orebox_app import window as program
from orebox_app.window import launch, main
from orebox_app.window.project import files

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

files.ask, program.warm_up_in_background, main.MainWindow = lambda *_: "Don't save", bool, Closing
sys.exit(launch(demo=True))
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=600
    )
    assert ended.returncode == 0 and "Traceback" not in ended.stderr, ended.stderr
