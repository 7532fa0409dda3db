import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
SOURCE_ROOTS = ("core/orebox", "app/orebox_app", "resources/orebox_resources")


def test_the_wheel_is_whole_and_runs_the_main_job_outside_the_checkout(tmp_path, demo_folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(site := tmp_path / "site")
    sources = {
        path.relative_to((ROOT / root).parent)
        for root in SOURCE_ROOTS
        for path in (ROOT / root).rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert [path for path in sources if not (site / path).exists()] == []
    # -S leaves out the .pth file that points at the checkout.
    places = {"PYTHONPATH": f"{site}{os.pathsep}{sysconfig.get_path('purelib')}"}
    job = ["estimate", "--files", demo_folder, "--method", "boxrf", "--out", "blocks.csv"]
    subprocess.run(
        [sys.executable, "-Sm", "orebox_app", *job],
        cwd=tmp_path,
        env=os.environ | places,
        check=True,
    )
    assert pd.read_csv(tmp_path / "blocks.csv")["Cu_pct"].between(0, 5).sum() > 10_000
