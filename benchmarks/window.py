"""How soon the window appears, the longest that a job stalls it, and how soon a job cancels.

Each measurement is a fresh process, on a virtual display if there is no other.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

BARE = """
from PySide6.QtWidgets import QApplication, QMainWindow
from pyvistaqt import QtInteractor
app, window = QApplication([]), QMainWindow()
window.setCentralWidget(QtInteractor(window))
window.resize(1366, 768)
window.show()
while not window.windowHandle().isExposed():
    app.processEvents()
app.processEvents()
print(time.time(), flush=True)
"""
OURS = """
from orebox_app.window.main import MainWindow
from orebox_app.window.startup import application
app, window = application(), MainWindow()
window.show()
while not window.windowHandle().isExposed():
    app.processEvents()
app.processEvents()
print(time.time(), flush=True)
while not window.has_workspace:
    app.processEvents()
    time.sleep(0.01)
print(time.time(), flush=True)
"""
STALL_LIMIT, CANCEL_LIMIT = 0.1, 0.5
JOBS = ("statistics", "variogram", "model", "blocks", "validation", "swaths")


def rows():
    from benchmarks.harness import Row

    (bare,), (shown, loaded) = _start_times(BARE), _start_times(OURS)
    waits = json.loads(_python("from benchmarks.window import main; main()").splitlines()[-1])
    (job, stall), cancel = max(waits["stalls"].items(), key=lambda item: item[1]), waits["cancel"]
    return [
        Row("The window appears", shown, "a bare pyvistaqt window", bare, 1 / 1.5),
        Row("Every step and the 3D view are loaded", loaded, "a bare pyvistaqt window", bare),
        Row(f"Longest stall on the standard job ({job})", stall, "the limit", STALL_LIMIT, 1),
        Row("Slowest cancel of a block estimate", cancel, "the limit", CANCEL_LIMIT, 1),
        *(
            Row(f"Statistics to swaths in the window, {name}", ours, "the same in Python", python)
            for name, (ours, python) in waits["jobs"].items()
        ),
    ]


def _python(code):
    display = [] if os.environ.get("DISPLAY") or sys.platform != "linux" else ["xvfb-run", "-a"]
    with tempfile.TemporaryDirectory() as home:
        return subprocess.run(
            [*display, sys.executable, "-c", f"import os, time\n{code}\nos._exit(0)"],
            env={**os.environ, "OREBOX_HOME": home},
            cwd=Path(__file__).parents[1],
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout


def _start_times(code, repeats=3):
    """The least time from the first line of a program to each moment that it prints."""
    runs = [map(float, _python(f"print(time.time())\n{code}").split()) for _ in range(repeats)]
    waits = [[moment - start for moment in moments] for start, *moments in runs]
    return [min(each) for each in zip(*waits, strict=True)]


def _standard_project(folder):
    from benchmarks.blocks import standard_project

    return standard_project(folder, 1, (10, 10, 10), "kriged-boxrf")


def _small_project(folder):
    import orebox as ob
    from benchmarks.harness import DATA

    return ob.Project(ob.Tables(files=sorted((DATA / "wolfpass").glob("Wolfpass_*"))))


def _waits(window, make_project, folder):
    """The seconds for the steps of the main job, with drawing, and for the same in Python."""
    from benchmarks.harness import best_time

    def in_python():
        project = make_project(folder)
        return best_time(lambda: [project.run(name) for name in JOBS], 1)

    def in_window(name):
        _stall(window, lambda: window.session.select(name))
        _stall(window, window.workspace.run_selected)

    python = in_python()
    window.session.take(make_project(folder))
    return best_time(lambda: list(map(in_window, JOBS)), 1), python


def _stall(window, action, seconds=None):
    """The longest gap between the beats of a timer, from the action until all work is done."""
    from PySide6.QtCore import QEventLoop, QTimer

    from orebox_app.jobs import Worker

    beats, loop, timer = [time.perf_counter()], QEventLoop(), QTimer(interval=5)
    workers, scene = window.findChildren(Worker), window.workspace.scene

    def beat():
        beats.append(time.perf_counter())
        idle = not any(part and part.busy for part in [*workers, scene])
        if idle or (seconds and beats[-1] - beats[0] > seconds):
            loop.quit()

    timer.timeout.connect(beat)
    timer.start()
    action()
    loop.exec()
    timer.stop()
    assert window.session.failure is None, window.session.failure
    return max(later - earlier for earlier, later in pairwise(beats))


def _cancel_time(window, seed, after):
    session = window.session
    training = session.project.step("model")
    session.apply(training.replace(method=training.method.replace(seed=seed)))
    _stall(window, lambda: session.run("blocks"), seconds=after)
    started = time.perf_counter()
    session.worker.stop(seconds=60)
    return time.perf_counter() - started


def main():
    from orebox_app.window.main import MainWindow
    from orebox_app.window.startup import application, load_everything

    app, window, folder = application(), MainWindow(), Path(os.environ["OREBOX_HOME"])
    window.show()
    load_everything()
    session, space = window.session, window.workspace
    session.take(_standard_project(folder))
    app.processEvents()
    window.setUpdatesEnabled(False)  # The limit leaves drawing aside.
    stalls = {}
    for name in JOBS:
        _stall(window, lambda name=name: session.select(name))  # Opening a form is no job.
        stalls[name] = _stall(window, space.run_selected)
    actions = {
        "export": lambda: space.exports.write_blocks(folder / "blocks.csv"),
        "report": lambda: space.exports.write_report(folder / "report.html"),
        "save": lambda: window.files.save_to(folder / "job.orebox"),
        "open": lambda: window.files.open_project(folder / "job.orebox"),
    }
    stalls |= {name: _stall(window, action) for name, action in actions.items()}
    cancel = max(_cancel_time(window, n + 1, after) for n, after in enumerate([0.2, 0.7, 1.5, 3]))
    window.setUpdatesEnabled(True)
    projects = {"Wolfpass": _small_project, "the standard job": _standard_project}
    jobs = {name: _waits(window, project, folder) for name, project in projects.items()}
    print(json.dumps({"stalls": stalls, "cancel": cancel, "jobs": jobs}), flush=True)


if __name__ == "__main__":
    print(*rows(), sep="\n")
