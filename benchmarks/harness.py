"""What the benchmarks share: the standard job, the public data, timing and memory."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import orebox as ob

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
DEPOSITS = ("copper-creek", "babbitt", "wolfpass")


@dataclass(frozen=True)
class Row:
    """One line of the results: our time against a peer's, measured in the same run."""

    work: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float | None = None
    peak_gb: float | None = None

    def __str__(self):
        ratio = self.peer_seconds / self.seconds
        warning = f" below the target of {self.target:.3g}x" if ratio < (self.target or 0) else ""
        cells = [
            self.work,
            f"{self.seconds:.3g} s",
            self.peer,
            f"{self.peer_seconds:.3g} s",
            f"{ratio:.3g}x",
            f"{self.peak_gb:.2f} GB" if self.peak_gb else "",
        ]
        return f"| {' | '.join(cells)} |{warning}"


def standard_job(scale=1, seed=0):
    """Simulated: 2,000 holes of 45 samples of 5 m, and 1,008,000 targets, times `scale`."""
    rng = np.random.default_rng(seed)
    holes, side = round(2000 * scale), np.sqrt(scale) * np.array([2400.0, 2100.0])
    collars = np.column_stack([rng.uniform(0, side, (holes, 2)), rng.uniform(240, 250, holes)])
    azimuth, dip = rng.uniform(0, 2 * np.pi, holes), np.radians(rng.uniform(60, 90, holes))
    down = np.column_stack(
        [np.cos(dip) * np.sin(azimuth), np.cos(dip) * np.cos(azimuth), -np.sin(dip)]
    )
    xyz = (collars[:, None] + np.arange(2.5, 225, 5)[:, None] * down[:, None]).reshape(-1, 3)
    waves = rng.normal(size=(3, 64)) / np.array([[110.0], [70.0], [45.0]])
    phases = rng.uniform(0, 2 * np.pi, 64)
    field = sum(np.cos(xyz @ wave + phase) for wave, phase in zip(waves.T, phases, strict=True))
    grades = np.exp(0.7 * field / np.sqrt(32) + rng.normal(-1.2, 0.35, len(xyz)))
    z, y, x = np.meshgrid(
        np.arange(25, 225, 10.0),
        np.arange(5, side[1], 10.0),
        np.arange(5, side[0], 10.0),
        indexing="ij",
    )
    origin = np.array([435_000.0, 5_428_000.0, 1100.0])
    targets = np.column_stack([x.ravel(), y.ravel(), z.ravel()]) + origin
    return xyz + origin, grades, np.repeat(np.arange(holes), 45), targets


def deposit(name):
    """A public deposit's Cu composites, and the fold of each."""
    table = pd.read_csv(DATA / name / "composites.csv", dtype={"hole": str})
    samples = ob.Samples(table[["x", "y", "z"]], table["cu"], holes=table["hole"], name="Cu")
    return samples, table["fold"].to_numpy()


def r_squared(truth, estimates):
    return 1 - np.sum((truth - estimates) ** 2) / np.sum((truth - truth.mean()) ** 2)


def best_time(work, repeats=3):
    """The least of several times, which leaves out compilation."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def peak_gb(work, *arguments):
    """The peak resident memory of a fresh process that calls a module-level function."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measured, work, *arguments).result()


def _measured(work, *arguments):
    import resource  # Windows lacks it, and the tests import this module.

    work(*arguments)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
