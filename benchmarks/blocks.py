"""Block models: the cost of the safety rules, growth with size, streaming, and writing CSV."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import orebox as ob
from benchmarks.harness import Row, best_time, peak_gb, standard_job
from orebox.io.writers.csv import write_csv


def in_fresh_process(work, *arguments):
    """The seconds that the work reports, and the peak memory of a process that did only that."""
    with tempfile.TemporaryDirectory() as folder:
        note = Path(folder) / "seconds"
        peak = peak_gb(noting, note, work, *arguments)
        return float(note.read_text()), peak


def noting(note, work, *arguments):
    note.write_text(str(work(*arguments)))


def write_standard_job(folder, scale, block_size=(10, 10, 10)):
    """Write the standard job as drillhole tables, and give the grid of its targets."""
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
    origin = (targets[0] - 5).tolist()
    return ob.Gridding(origin=origin, block_size=block_size, block_counts=counts.tolist())


def standard_project(folder, scale, block_size, method="boxrf"):
    return project_in(folder, write_standard_job(folder, scale, block_size), method)


def project_in(folder, grid, method):
    tables = ob.Tables(collar=folder / "collar.csv", assay=folder / "assay.csv")
    return ob.Project(tables, ob.Training(method=method), grid)


def fit_and_fill(folder, grid, method):
    """Seconds from samples to the finished block model, once the kernels are loaded."""
    with tempfile.TemporaryDirectory() as small:
        standard_project(Path(small), 0.01, (10, 10, 10), method).run("blocks")
    project = project_in(folder, grid, method)
    project.run("samples")
    return best_time(lambda: project.run("blocks"), repeats=1)


def growth_row(method):
    def measured(scale):
        with tempfile.TemporaryDirectory() as name:
            grid = write_standard_job(Path(name), scale)
            return in_fresh_process(fit_and_fill, Path(name), grid, method.name)

    (standard, _), (large, peak) = measured(1), measured(10)
    work = f"{method.title}: 900,000 samples into 10M blocks"
    return Row(work, large, "12 x the standard job", 12 * standard, 1, peak)


def stream(name, block_size):
    """Seconds to estimate the standard job's ground at these blocks' centres, to a file."""
    with tempfile.TemporaryDirectory() as folder:
        project = standard_project(Path(folder), 1, block_size)
        project.set(ob.BlockEstimation(block_points=(1, 1, 1)))
        project.run("model")
        return best_time(lambda: ob.export_blocks(project, Path(folder) / name), repeats=1)


def stream_row(name):
    tenth, _ = in_fresh_process(stream, name, (4, 5, 5))
    seconds, peak = in_fresh_process(stream, name, (2, 2, 2.5))
    work = f"BoxRF at the centres of 100M blocks, to {Path(name).suffix}"
    return Row(work, seconds, "10 x the time for 10M", 10 * tenth, None, peak)


def rules_row():
    with tempfile.TemporaryDirectory() as folder:
        project = standard_project(Path(folder), 1, (10, 10, 10))
    blocks, model = project.run("blocks"), project.run("model")
    points = (blocks.centres()[:, np.newaxis] + blocks.offsets).reshape(-1, 3)
    inputs = project.inputs(project.plan.node("blocks"), ob.Feedback())
    ours = best_time(lambda: ob.BlockEstimation().run(**inputs, feedback=ob.Feedback()))
    bare = best_time(lambda: model.predict(points))
    return Row("1M blocks with every blanking rule", ours, "BoxRF alone on their points", bare)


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
    growth = [growth_row(ob.BoxRF), growth_row(ob.KrigedBoxRF)]
    return [csv_row(), rules_row(), *growth, stream_row("blocks.csv"), stream_row("blocks.parquet")]


if __name__ == "__main__":
    print(*rows(), sep="\n")
