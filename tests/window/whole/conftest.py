"""The whole window, on a small simulated deposit."""

import numpy as np
import pandas as pd
import pytest

import orebox as ob
from orebox.ground import shell
from orebox_app.window.main import MainWindow
from tests.window.whole.actions import settle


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
def open_window(user, monkeypatch):
    # Every window draws the drilled ground, in a layer that is hidden.
    monkeypatch.setattr(shell, "SHELL_LINES", 1000)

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
