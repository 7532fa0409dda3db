"""What people wait for: each command in a fresh process, and the same work in a warm Python.

Run `python -m benchmarks.doors`, or name sizes after it: small, standard, large.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import orebox as ob
from benchmarks.blocks import write_standard_job
from benchmarks.harness import DATA, best_time
from benchmarks.mwd import FILES
from orebox.demo.bench import Bench
from orebox.io.writers.csv import write_csv

SIZES = {"small": "Wolfpass", "standard": "Standard job", "large": "Ten times that"}
BENCH_PATTERNS = {"small": (14, 12), "standard": (20, 20), "large": (63, 63)}
METHODS = {
    "kriged-boxrf": "estimate",
    "boxrf": "estimate --method boxrf",
    "kriging": "estimate --method kriging",
}
# At ten times the size, these would double the length of the benchmark.
ONE_DOOR = tuple(METHODS.values())
NO_DOOR = ("validate",)


def deposit(size, folder):
    """The files, the grade, and the grid with its flags."""
    if size == "small":
        return sorted((DATA / "wolfpass").glob("Wolfpass_*")), "CU_pct", ob.Gridding(), []
    grid = write_standard_job(folder, 1 if size == "standard" else 10)
    return [folder / "collar.csv", folder / "assay.csv"], "Cu", grid, grid_flags(grid)


def grid_flags(grid):
    flags = ["--origin", *grid.origin, "--block-size", *grid.block_size]
    return [*flags, "--block-counts", *grid.block_counts]


def jobs(size, folder):
    """Each job's words on the command line, and the same job in Python."""
    files, grade, grid, of_grid = deposit(size, folder)
    out, saved, bench = folder / "out.csv", folder / "saved.orebox", folder / "bench"
    given = ["--files", *files, "--grade", grade, "--out", out]

    def project(*steps):
        return ob.Project(ob.Tables(files=files), ob.GradeChoice(grade=grade), grid, *steps)

    def samples():
        intervals = project(ob.Compositing(length=0)).run("composites")
        write_csv(intervals.rows(grade, ob.Feedback()), out)

    yield "samples", ["samples", *given], samples
    yield "variogram", ["variogram", *given], lambda: project().run("variogram")
    yield "validate", ["validate", *given], lambda: project().run("validation")
    for method, title in METHODS.items():
        yield (
            title,
            ["estimate", *given, *of_grid, "--method", method],
            lambda method=method: ob.export_blocks(project(ob.Training(method=method)), out),
        )
    finished = project(ob.Training(method="boxrf"), ob.BlockEstimation(block_points=(1, 1, 1)))
    finished.run("resource")
    ob.save_project(finished, saved)
    yield "run", ["run", saved, "--out", out], lambda: ob.export_blocks(ob.open_project(saved), out)
    Bench(pattern=BENCH_PATTERNS[size]).write(bench)
    logs = {name: bench / f"{name}.csv" for name in FILES}
    flags = [word for name, path in logs.items() for word in (f"--{name.replace('_', '-')}", path)]
    yield (
        "mwd",
        ["mwd", *flags, "--out", out],
        lambda: write_csv(ob.label_blast_holes(**logs).readings, out),
    )


def command_seconds(words):
    command = [sys.executable, "-m", "orebox_app", *map(str, words), "--quiet"]
    return best_time(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), 1)


def cells(size):
    """The small size goes first and twice, so that nothing is timed while it compiles."""
    with tempfile.TemporaryDirectory() as folder:
        for title, words, call in jobs(size, Path(folder)):
            if size == "large" and title in NO_DOOR:
                yield title, "not run"
            elif size == "large" and title in ONE_DOOR:
                yield title, f"{command_seconds(words):.3g}"
            else:
                python = best_time(call, 2 if size == "small" else 1)
                yield title, f"{command_seconds(words):.3g} / {python:.3g}"


if __name__ == "__main__":
    sizes = sys.argv[1:] or list(SIZES)
    columns = [dict(cells(size)) for size in sizes]
    print("\nSeconds from files to files, as a fresh command / in a warm Python.\n")
    print("| Command |", *(f"{SIZES[size]} |" for size in sizes))
    print("|---" * (len(sizes) + 1) + "|")
    for title in columns[0]:
        print(f"| `{title}` |", *(f"{column[title]} |" for column in columns))
