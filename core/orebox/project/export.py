"""Exporting a project's block model, from memory or straight from the estimators."""

import math
from collections.abc import Iterator
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.blocks.estimation import MOST_HELD_BLOCKS
from orebox.blocks.lattice import Grid, Targets
from orebox.blocks.model import Blocks
from orebox.blocks.tiles import Part, TileJob
from orebox.blocks.work import BlockWork
from orebox.project.plan import Node
from orebox.project.project import Project
from orebox.resource.assembler import MOST_PIECES, Assembler, Resource
from orebox.resource.formats import ExportSettings, check_size, format_of, write_blocks

__all__ = ["ExportSettings", "export_blocks"]

MOST_KEPT_BLOCKS = MOST_HELD_BLOCKS // 2
TARGETS_AT_ONCE = 100_000
WRITING = "Writing blocks"

# A tile's cells, and the estimates that it has.
Tiles = Iterator[tuple[Array, Resource]]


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
    kind = format_of(path, settings)
    # The copy shares the project's results, but keeps its plan whatever the user edits meanwhile.
    project = copy(project)
    grid = project.run("grid", feedback.part(0, 0.05))
    check_size(kind, grid, 0, settings.blanks)
    estimates = project.plan.estimates
    pending = any(_as(project, name).status("blocks") != "current" for name in estimates)
    large = pending and isinstance(grid, Grid) and grid.count * len(estimates) > MOST_KEPT_BLOCKS
    works = _works(project, feedback.part(0.05, 0.3)) if large else {}
    counts = [work.expected for work in works.values()]
    if isinstance(grid, Grid) and sum(counts) > MOST_KEPT_BLOCKS:
        check_size(kind, grid, max(counts), settings.blanks)
        inputs = _inputs(project, "resource", feedback.part(0.3, 0.3), without="each_blocks")
        assembler = project.step("resource").prepare(**inputs)
        tiles = _streamed(works, assembler, grid, settings.blanks, feedback.part(0.3, 1, WRITING))
    else:
        works.clear()
        start, end = 0.3 if large else 0.05, 0.85 if pending else 0.1
        resource = project.run("resource", feedback.part(start, end))
        check_size(kind, grid, len(resource), settings.blanks)
        tiles = _held(resource, settings.blanks, feedback.part(end, 1, WRITING))
    parts = _rows(tiles, settings.blanks or isinstance(grid, Targets), feedback)
    write_blocks(parts, path, settings, project.run("tables").length_unit, feedback)


def _as(project: Project, estimate: str) -> Project:
    view = copy(project)
    view.plan = project.plan.with_estimate(estimate)
    return view


def _works(project: Project, feedback: Feedback) -> dict[str, BlockWork]:
    works, count = {}, len(project.plan.estimates)
    for place, estimate in enumerate(project.plan.estimates):
        view = _as(project, estimate)
        inputs = _inputs(view, "blocks", feedback.part(place / count, (place + 1) / count))
        works[estimate] = view.step("blocks").prepare(**inputs)
    return works


def _inputs(project: Project, step: str, feedback: Feedback, without: str = "") -> dict[str, Any]:
    """A step's inputs, each brought up to date."""
    wiring = project.plan.wiring(project.plan.node(step))
    wiring.pop(without, None)
    stages = iter(np.linspace([0, 1 / len(wiring)], [1 - 1 / len(wiring), 1], len(wiring)))

    def result(node: Node, stage: Feedback) -> Any:
        return _as(project, node.estimate).run(node.name, stage)

    inputs = {}
    for parameter, wire in wiring.items():
        stage = feedback.part(*next(stages))
        inputs[parameter] = (
            {name: result(node, stage) for name, node in wire.items()}
            if isinstance(wire, dict)
            else result(wire, stage)
        )
    return inputs


def _rows(tiles: Tiles, blanks: bool, feedback: Feedback) -> Iterator[Blocks]:
    divided, left_out = 0, 0
    for cells, resource in tiles:
        if blanks or len(resource):
            blocks, spare = resource.by_block(cells if blanks else None)
            divided += int((np.diff(resource.cells) == 0).sum()) - spare
            left_out += spare
            yield blocks
    message = (
        "Wireframes divide some blocks. The usual columns hold a block's largest piece, and those "
        "ending in _2, _3 and _4 its smaller ones. Count them all, each by its proportion."
    )
    feedback.report(Finding("Smaller pieces of blocks", message, count=divided))
    message = (
        f"The file has room for {MOST_PIECES} domains in a block, so it lacks the smallest pieces "
        "of some. Grade and tonnage includes them. Smaller blocks would avoid this."
    )
    feedback.report(Finding("Pieces not exported", message, "warning", left_out))


def _held(resource: Resource, blanks: bool, feedback: Feedback) -> Tiles:
    """In the same tiles as if it were streamed."""
    if isinstance(grid := resource.grid, Targets):
        for cells in np.array_split(np.arange(grid.count), 1 + grid.count // TARGETS_AT_ONCE):
            feedback.progress(cells[0] / grid.count)
            yield cells, resource.within(cells)
        return
    filled = np.empty(0, np.int64)
    for cells in np.array_split(resource.cells, 1 + len(resource) // 1_000_000):
        feedback.check()
        filled = np.union1d(filled, pd.unique(grid.tiles_of(cells)))
    tiles = range(math.prod(grid.tile_counts)) if blanks else filled.tolist()
    for done, tile in enumerate(tiles):
        feedback.progress(done / len(tiles))
        cells = grid.cells_of(tile)
        yield cells, resource.within(cells)


def _streamed(
    works: dict[str, BlockWork], assembler: Assembler, grid: Grid, blanks: bool, feedback: Feedback
) -> Tiles:
    near = sorted({tile for work in works.values() for tile in work.tiles})
    tiles = range(math.prod(grid.tile_counts)) if blanks else near
    results = feedback.map(
        partial(_every_estimate, [work.job for work in works.values()]), tiles, remote=True
    )
    silent = Feedback(threads=feedback.threads, cancelled=feedback.cancelled)
    for tile, parts in zip(tiles, results, strict=True):
        models = {
            name: work.model_of(work.count(part).cells, part.columns)
            for (name, work), part in zip(works.items(), parts, strict=True)
        }
        yield grid.cells_of(tile), assembler.combine(models, silent)
    for work in works.values():
        work.report(feedback)
    assembler.report(feedback)


def _every_estimate(jobs: list[TileJob], tile: int, feedback: Feedback) -> list[Part]:
    return [job(tile, feedback) for job in jobs]
