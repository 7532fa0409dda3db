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
