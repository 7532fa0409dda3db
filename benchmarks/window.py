"""How soon the window appears, the longest that a job stalls it, and how soon a job cancels.

Each measurement is a fresh process, on a virtual display if there is no other.
`python -m benchmarks.window large` runs only ten times the standard job.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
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
    waits = _measured("main")
    (job, stall), cancel = _longest(waits["stalls"]), waits["cancel"]
    found = [
        Row("The window appears", shown, "a bare pyvistaqt window", bare, 1 / 1.5),
        Row("Every step and the 3D view are loaded", loaded, "a bare pyvistaqt window", bare),
        Row(f"Longest stall on the standard job ({job})", stall, "the limit", STALL_LIMIT, 1),
        Row("Slowest cancel of a block estimate", cancel, "the limit", CANCEL_LIMIT, 1),
    ]
    for name, (ours, scores, python) in waits["jobs"].items():
        work, peer = f"Statistics to swaths in the window, {name}", "the same in Python"
        found.append(Row(work, ours, peer, sum(python.values()), 1 / 1.3))
        work = f"All the variogram panel's scores, {name}"
        found.append(Row(work, scores, "validation in Python", python["validation"]))
    large = _measured("large")
    (job, stall), seconds = _longest(large["stalls"]), sum(large["seconds"].values())
    work, standard = "Statistics to swaths, ten times the job", waits["jobs"]["the standard job"][0]
    return [
        *found,
        Row(work, seconds, "12 x the standard job", 12 * standard, 1, large["peak_gb"]),
        Row(f"Longest stall at ten times the job ({job})", stall, "the limit", STALL_LIMIT, 1),
    ]


def _measured(function):
    return json.loads(_python(f"from benchmarks.window import *; {function}()").splitlines()[-1])


def _longest(stalls):
    return max(stalls.items(), key=lambda item: item[1])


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


def _standard_project(folder, scale=1):
    from benchmarks.blocks import standard_project

    return standard_project(folder, scale, (10, 10, 10), "kriged-boxrf")


def _small_project(folder):
    import orebox as ob
    from benchmarks.harness import DATA

    return ob.Project(ob.Tables(files=sorted((DATA / "wolfpass").glob("Wolfpass_*"))))


def _waits(window, make_project, folder):
    """The seconds for the steps of the main job, with drawing; for the variogram panel's scores
    when it is left open; and for each step in Python."""
    from benchmarks.harness import best_time

    def in_python():
        project = make_project(folder)
        return {name: best_time(partial(project.run, name), 1) for name in JOBS}

    def in_window(name):
        _stall(window, lambda: window.session.select(name), scores=False)
        _stall(window, window.workspace.run_selected, scores=False)

    python = in_python()
    window.session.take(make_project(folder))
    steps = best_time(lambda: list(map(in_window, JOBS)), 1)
    scores = best_time(lambda: _stall(window, lambda: window.session.select("variogram")), 1)
    return steps, scores, python


def _stall(window, action, seconds=None, scores=True):
    """The longest gap between the beats of a timer, from the action until all work is done.

    Without `scores`, that leaves out the variogram panel's, for which no step waits.
    """
    from PySide6.QtCore import QEventLoop, QTimer

    from orebox_app.jobs import Worker
    from orebox_app.variogram.trials import Trials

    beats, loop, timer = [time.perf_counter()], QEventLoop(), QTimer(interval=5)
    workers, scene = window.findChildren(Worker), window.workspace.scene
    workers = [own for own in workers if scores or not isinstance(own.parent(), Trials)]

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


def _opened(scale):
    from orebox_app.window.main import MainWindow
    from orebox_app.window.startup import application, load_everything

    app, window, folder = application(), MainWindow(), Path(os.environ["OREBOX_HOME"])
    window.show()
    load_everything()
    window.session.take(_standard_project(folder, scale))
    app.processEvents()
    return window, folder


def large(scale=10):
    """Each step is drawn once it has run, so that one run gives its time and its stall."""
    window, _ = _opened(scale)
    seconds, stalls, drawing = {}, {}, {}
    for name in JOBS:
        started = time.perf_counter()
        _stall(window, partial(window.session.select, name), scores=False)
        window.setUpdatesEnabled(False)
        stalls[name] = _stall(window, window.workspace.run_selected, scores=False)
        window.setUpdatesEnabled(True)
        drawing[name] = _stall(window, window.repaint, scores=False)
        seconds[name] = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    found = {"seconds": seconds, "stalls": stalls, "drawing": drawing, "peak_gb": peak}
    print(json.dumps(found), flush=True)


def main():
    window, folder = _opened(1)
    session, space = window.session, window.workspace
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
    print(*(_measured("large").items() if sys.argv[1:] == ["large"] else rows()), sep="\n")
