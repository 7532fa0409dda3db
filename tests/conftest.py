import os
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of public drillhole data, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"the public data sets are not at {DATA}")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep tests away from the user's preferences, plugins and recovery files."""
    os.environ["OREBOX_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """The simulated porphyry's tables, and the simulated bench's in bench/."""
    from orebox.demo import write_demo

    write_demo(folder := tmp_path_factory.mktemp("demo"))
    return folder


@pytest.fixture
def small_project(demo_folder):
    """The simulated porphyry, set up coarsely so that every step is quick."""
    import orebox as ob

    tables = {
        name: demo_folder / f"{name}.csv" for name in ("collar", "survey", "assay", "lithology")
    }
    return ob.Project(
        ob.Tables(**tables),
        ob.Compositing(length=15),
        ob.GradeChoice(grade="Cu_pct"),
        ob.Training(method="boxrf"),
        ob.Gridding(block_size=(40, 40, 30)),
    )
