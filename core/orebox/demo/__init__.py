"""Simulated data to try Orebox on, as ordinary tables and as projects that are set up to run."""

import tempfile
from pathlib import Path

from orebox.base.errors import InputError
from orebox.base.registry import STEPS
from orebox.demo.bench import Bench, write_bench
from orebox.demo.porphyry import HOLE_SPACING, write_pit, write_porphyry
from orebox.io.atomic import replacing
from orebox.project.project import Project

TABLES = ("collar", "survey", "assay", "lithology")


def write_demo(folder: Path) -> None:
    """The porphyry's tables, with a pit in a folder named mine and the bench's tables in bench.

    They have the names that real tables often have, so no other file is ever replaced.
    """
    with tempfile.TemporaryDirectory() as scratch:
        write_porphyry(Path(scratch))
        write_pit(Path(scratch, "mine", "pit.dxf"))
        write_bench(Path(scratch, "bench"))
        made = {folder / file.relative_to(scratch): file for file in Path(scratch).rglob("*.*")}
        try:
            for path, file in made.items():
                if path.exists() and path.read_bytes() != file.read_bytes():
                    raise InputError(f"The demo would replace {path}. Give it an empty folder.")
            for path, file in made.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as copy:
                    copy.write_bytes(file.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot write the demo in {folder}: {error.strerror}.") from error


def demo_project(hole_spacing: float = HOLE_SPACING) -> Project:
    """The simulated porphyry. Holes farther apart than the usual 70 m make every step quicker."""
    with tempfile.TemporaryDirectory() as scratch:
        write_porphyry(folder := Path(scratch), hole_spacing=hole_spacing)
        files = {name: folder / f"{name}.csv" for name in TABLES}
        return Project(STEPS["tables"](**files, length_unit="m"), STEPS["grade"](grade="Cu_pct"))


def bench_project(bench: Bench | None = None) -> Project:
    """The simulated bench of blast holes, or another."""
    with tempfile.TemporaryDirectory() as scratch:
        (bench or Bench()).write(folder := Path(scratch))
        logs = {name: folder / f"{name}.csv" for name in ("collar", "lithology")}
        blast_holes = {name: folder / f"{name}.csv" for name in ("readings", "blast_collar")}
        return Project(STEPS["tables"](**logs), STEPS["readings"](**blast_holes))
