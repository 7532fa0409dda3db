"""Simulated data to try Orebox on, as ordinary tables and as projects that are set up to run."""

import tempfile
from pathlib import Path

from orebox.base.registry import STEPS
from orebox.project.project import Project

TABLES = ("collar", "survey", "assay", "lithology")


def write_demo(folder: Path) -> None:
    """The porphyry's tables, and the bench's in a folder named bench."""
    from orebox.demo.bench import write_bench
    from orebox.demo.porphyry import write_porphyry

    write_porphyry(folder)
    write_bench(folder / "bench")


def demo_project(folder: Path | None = None) -> Project:
    """The simulated porphyry, from tables written to the folder or else thrown away."""
    from orebox.demo.porphyry import write_porphyry

    with tempfile.TemporaryDirectory() as scratch:
        write_porphyry(place := folder or Path(scratch))
        files = {name: place / f"{name}.csv" for name in TABLES}
        tables = STEPS["tables"](**files, length_unit="m")
    return Project(tables, STEPS["grade"](grade="Cu_pct"))


def bench_project(folder: Path | None = None) -> Project:
    """The simulated bench of blast holes."""
    from orebox.demo.bench import write_bench

    with tempfile.TemporaryDirectory() as scratch:
        write_bench(place := folder or Path(scratch))
        return Project(
            STEPS["tables"](collar=place / "collar.csv", lithology=place / "lithology.csv"),
            STEPS["readings"](
                readings=[place / "readings.csv"], blast_collar=place / "blast_collar.csv"
            ),
        )
