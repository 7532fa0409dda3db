"""Block models: the cost of the safety rules, growth with size, streaming, and writing CSV."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import orebox as ob
from benchmarks.harness import Row, best_time, peak_gb, standard_job
from orebox.io.csv import write_csv


def in_fresh_process(work, *arguments):
    """The seconds that the work reports, and the peak memory of a process that did only that."""
    with tempfile.TemporaryDirectory() as folder:
        note = Path(folder) / "seconds"
        peak = peak_gb(noting, note, work, *arguments)
        return float(note.read_text()), peak


def noting(note, work, *arguments):
    note.write_text(str(work(*arguments)))


def standard_project(folder, scale, block_size):
    """The standard job as drillhole tables, on the grid of its targets."""
    xyz, grades, holes, targets = standard_job(scale)
    down = xyz[1::45] - xyz[::45]
    tops = np.tile(np.arange(0, 225, 5), len(down))
    collars = pd.DataFrame(xyz[::45] - down / 2, columns=list("xyz")).assign(
        hole=np.arange(len(down)),
        azimuth=np.degrees(np.arctan2(down[:, 0], down[:, 1])) % 360,
        dip=np.degrees(np.arcsin(down[:, 2] / 5)),
    )
    write_csv(collars, folder / "collar.csv")
    assays = pd.DataFrame({"hole": holes, "from": tops, "to": tops + 5, "Cu": grades})
    write_csv(assays, folder / "assay.csv")
    counts = np.round((np.ptp(targets, axis=0) + 10) / block_size).astype(int)
    return ob.Project(
        ob.Tables(collar=folder / "collar.csv", assay=folder / "assay.csv"),
        ob.Training(method="boxrf"),
        ob.Gridding(
            origin=(targets[0] - 5).tolist(), block_size=block_size, block_counts=counts.tolist()
        ),
    )


def fit_and_fill(scale, repeats):
    """Seconds from samples to the finished block model."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            project = standard_project(Path(folder), scale, (10, 10, 10))
        project.run("samples")
        times.append(best_time(lambda project=project: project.run("blocks"), repeats=1))
    return min(times)


def warmed_fit_and_fill(scale):
    fit_and_fill(0.01, repeats=1)
    return fit_and_fill(scale, repeats=3 if scale == 1 else 1)


def stream(name, block_size):
    """Seconds to estimate the standard job's ground in these blocks, straight to a file."""
    with tempfile.TemporaryDirectory() as folder:
        project = standard_project(Path(folder), 1, block_size)
        project.run("model")
        started = time.perf_counter()
        ob.export_blocks(project, Path(folder) / name)
        return time.perf_counter() - started


def rules_row():
    with tempfile.TemporaryDirectory() as folder:
        project = standard_project(Path(folder), 1, (10, 10, 10))
    blocks, model = project.run("blocks"), project.run("model")
    points = (blocks.centres()[:, np.newaxis] + blocks.offsets).reshape(-1, 3)
    inputs = [
        project.run(name) for name in ("grid", "topography", "domains", "composites", "samples")
    ]
    ours = best_time(lambda: ob.BlockEstimation().run(*inputs, model, ob.Feedback()))
    bare = best_time(lambda: model.predict(points))
    return Row("1M blocks with every blanking rule", ours, "BoxRF alone on their 8M points", bare)


def csv_row(count=5_000_000):
    rng = np.random.default_rng(0)
    k, j, i = np.unravel_index(np.arange(count), (100, 200, count // 20_000))
    frame = pd.DataFrame({"x": 435_005.0 + 10 * i, "y": 5_428_005.0 + 10 * j, "z": 802.5 + 5 * k})
    frame = frame.assign(dx=10.0, dy=10.0, dz=5.0, Cu=rng.lognormal(-1, 0.7, count))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "blocks.csv"
        ours = best_time(lambda: write_csv(frame, path), repeats=2)
        peer = best_time(lambda: frame.to_csv(path, index=False), repeats=1)
    return Row("Block CSV, 5M rows", ours, "DataFrame.to_csv", peer, 5)


def rows():
    standard, _ = in_fresh_process(warmed_fit_and_fill, 1)
    large, peak = in_fresh_process(warmed_fit_and_fill, 10)
    found = [
        csv_row(),
        rules_row(),
        Row(
            "900,000 samples into 10M blocks",
            large,
            "12 x the standard job",
            12 * standard,
            1,
            peak,
        ),
    ]
    for kind in ("csv", "parquet"):
        seconds, peak = in_fresh_process(stream, f"blocks.{kind}", (2, 2, 2.5))
        work = f"100M blocks streamed to .{kind}"
        found.append(Row(work, seconds, "100 x the standard job", 100 * standard, None, peak))
    return found


if __name__ == "__main__":
    print(*rows(), sep="\n")
