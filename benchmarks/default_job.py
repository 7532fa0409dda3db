"""The whole default command on the standard job's 1M blocks, and the same with more asked of it."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.blocks import write_standard_job
from benchmarks.doors import command_seconds, grid_flags
from benchmarks.harness import Row, best_time, standard_job
from benchmarks.kriged_boxrf import PEER, PEER_NAME
from benchmarks.kriging import with_boitata

THREE_STRUCTURES = {
    "nugget": 0.02,
    "structures": [
        {"shape": "exponential", "sill": 0.03, "ranges": [reach, 0.65 * reach, 0.4 * reach]}
        for reach in (40, 200, 600)
    ],
}


def write_logs(folder):
    """Three units: a rolling cover, and beneath it pods of one rock in another."""
    x, y, z = (xyz := standard_job()[0] - [435_000, 5_428_000, 1100]).T
    pods = np.sin(x / 130) * np.cos(y / 90) + 0.4 * np.sin(z / 60) > 0.3
    units = np.where(z > 200 + 20 * np.sin(x / 300 + y / 200), "Cover", np.where(pods, "A", "B"))
    logs = pd.read_csv(folder / "assay.csv").drop(columns="Cu")[: len(xyz)]
    logs.assign(rock=units).to_csv(folder / "lithology.csv", index=False)


def rows():
    with tempfile.TemporaryDirectory() as name:
        grid = write_standard_job(folder := Path(name), 1)
        write_logs(folder)
        words = ["estimate", "--files", folder / "collar.csv", folder / "assay.csv"]
        words += ["--grade", "Cu", "--out", folder / "out.csv", *grid_flags(grid)]
        plain = min(command_seconds(words) for _ in range(2))
        more = {
            "three exponential structures": ["--variograms", f"All={json.dumps(THREE_STRUCTURES)}"],
            "three logged units": ["--lithology", folder / "lithology.csv", "--domain", "rock"],
        }
        peer = best_time(partial(with_boitata, PEER, standard_job()), 1)
        return [Row("`orebox estimate`, 1M blocks", plain, PEER_NAME, peer, 5)] + [
            Row(f"The same with {work}", command_seconds(words + own), "the plain job", plain, 0.5)
            for work, own in more.items()
        ]


if __name__ == "__main__":
    print(*rows(), sep="\n")
