import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
SOURCE_ROOTS = ("core/orebox", "app/orebox_app", "resources/orebox_resources")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(*folder.glob("*.whl")) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_is_whole(site):
    sources = {
        path.relative_to((ROOT / root).parent)
        for root in SOURCE_ROOTS
        for path in (ROOT / root).rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert [path for path in sources if not (site / path).exists()] == []


def test_it_runs_the_main_job_to_the_same_bits_when_just_compiled_and_when_cached(
    site, small_folder, tmp_path
):
    places = {
        "PYTHONPATH": f"{site}{os.pathsep}{sysconfig.get_path('purelib')}",
        "OREBOX_HOME": str(tmp_path),
    }

    def estimate(out):
        job = ["estimate", "--files", small_folder, "--block-size", "20", "20", "20", "--out", out]
        # -S leaves out the .pth file that points at the checkout.
        command = [sys.executable, "-Sm", "orebox_app", *job]
        subprocess.run(command, cwd=tmp_path, env=os.environ | places, check=True)
        kernels = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
        return pd.read_parquet(tmp_path / out), kernels

    (cold, compiled), (cached, kept) = map(estimate, ["cold.parquet", "cached.parquet"])
    assert compiled and kept == compiled
    assert cold["Cu_pct"].between(0, 5).sum() == len(cold) > 10_000
    pd.testing.assert_frame_equal(cold, cached, check_exact=True)
