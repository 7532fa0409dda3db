"""Exporting a project's block model, from memory or straight from the estimators."""

from copy import copy
from itertools import chain
from pathlib import Path
from typing import cast

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.blocks.block_estimation import MOST_HELD_BLOCKS, BlockEstimation
from orebox.blocks.tally import BlockWork
from orebox.grid.grid import Grid, Targets
from orebox.project.plan import Node
from orebox.project.project import Project
from orebox.resource.formats import (
    MOST_WHOLE_BLOCKS,
    ExportSettings,
    check_size,
    format_of,
    write_blocks,
)
from orebox.resource.stream import held_tiles, rows_of, streamed_tiles

__all__ = ["ExportSettings", "export_blocks"]

MOST_KEPT_BLOCKS = MOST_HELD_BLOCKS // 5
WRITING = "Writing blocks"


def export_blocks(
    project: Project,
    path: str | Path,
    settings: ExportSettings | None = None,
    feedback: Feedback | None = None,
) -> None:
    """Bring every estimate up to date, and write them as one block model.

    A model too large to keep is estimated and written tile by tile. The file is the same.
    """
    path, settings, feedback = Path(path), settings or ExportSettings(), feedback or Feedback()
    # GSLIB's programs place a block by its row, so they need every one.
    kind, blanks = format_of(path, settings), settings.blanks or path.suffix.lower() == ".gslib"
    # The copy shares the project's results, but keeps its plan whatever the user edits meanwhile.
    project = copy(project)
    nodes = [Node("blocks", estimate) for estimate in project.plan.estimates]
    if project.plan.given(project.plan.node("simulation")):
        project.run("simulation", feedback.part(0, 0.7))
        feedback = feedback.part(0.7, 1)
    held = all(map(project.outcome, nodes))
    if held:
        grid = project.result("blocks").grid
    else:
        others = project.plan.wiring(nodes[0]).keys() - {"grid"}
        grid = project.inputs(nodes[0], feedback.part(0, 0.05), *others)["grid"]
    if path.suffix.lower() == ".gslib" and isinstance(grid, Grid) and grid.is_split:
        raise InputError("A GSLIB grid cannot hold sub-blocks. End the name with .dat or .csv.")
    check_size(kind, grid, 0, blanks)
    room = min(MOST_KEPT_BLOCKS, MOST_WHOLE_BLOCKS.get(kind, MOST_KEPT_BLOCKS))
    preparing = feedback.part(0.05, 0.3)
    if not held and isinstance(grid, Grid) and (works := _beyond(room, project, grid, preparing)):
        check_size(kind, grid, max(work.expected for work in works.values()), blanks)
        node = project.plan.node("resource")
        inputs = project.inputs(node, feedback.part(0.3, 0.35), "each_blocks")
        assembler = project.step("resource").prepare(**inputs, feedback=feedback.part(0.35, 0.35))
        tiles = streamed_tiles(works, assembler, grid, blanks, feedback.part(0.35, 1, WRITING))
    else:
        ready = 0.3 if project.status("resource") == "current" else 0.85
        resource = project.run("resource", feedback.part(0.3, ready))
        check_size(kind, grid, len(resource), blanks)
        tiles = held_tiles(resource, blanks, feedback.part(ready, 1, WRITING))
    tables, first = project.run("tables"), next(tiles)
    units = tables.grade_units | first[1].calculated
    grades = {column: units.get(grade, "") for column, grade in first[1].grades.items()}
    parts = rows_of(chain([first], tiles), blanks or isinstance(grid, Targets), feedback)
    write_blocks(parts, path, settings, tables.length_unit, grades, feedback)


def _beyond(room: int, project: Project, grid: Grid, feedback: Feedback) -> dict[str, BlockWork]:
    """Each estimate's work, or nothing if there is room for the blocks."""
    plan, works = project.plan, dict[str, BlockWork]()
    nodes = [Node("blocks", estimate) for estimate in plan.estimates]
    if grid.finest.count * len(nodes) <= room:
        return {}
    trial = feedback.quiet()
    for place, node in enumerate(nodes):
        inputs = project.inputs(node, feedback.stage(place, len(nodes)))
        step = cast(BlockEstimation, plan.step(node))
        works[node.estimate] = step.prepare(**inputs, feedback=trial)
    if sum(work.expected for work in works.values()) <= room:
        return {}
    feedback.findings.extend(dict.fromkeys(trial.findings))
    return works
