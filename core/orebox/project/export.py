"""Exporting a project's block model, from memory or straight from the estimators."""

import math
from collections.abc import Iterator
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.blocks.estimation import MOST_HELD_BLOCKS
from orebox.blocks.lattice import Grid, Targets
from orebox.blocks.model import Blocks
from orebox.blocks.tiles import Part, TileJob
from orebox.blocks.work import BlockWork
from orebox.project.plan import Node
from orebox.project.project import Project
from orebox.resource.assembler import Assembler
from orebox.resource.formats import ExportSettings, check_size, format_of, write_blocks

__all__ = ["ExportSettings", "export_blocks"]

MOST_KEPT_BLOCKS = MOST_HELD_BLOCKS // 2
TARGETS_AT_ONCE = 100_000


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
    pending = [
        name for name in project.plan.estimates if _as(project, name).status("blocks") != "current"
    ]
    grid = project.run("grid", feedback.part(0, 0.1))
    check_size(kind, grid, 0, settings.blanks)
    works = _works(project, feedback.part(0.1, 0.3)) if pending else {}
    expected = sum(work.expected for work in works.values())
    if isinstance(grid, Grid) and expected > MOST_KEPT_BLOCKS:
        check_size(kind, grid, max(work.expected for work in works.values()), settings.blanks)
        assembler = project.step("resource").prepare(
            **_inputs(project, "resource", feedback.part(0.3, 0.3), "each_blocks")
        )
        parts = _streamed(
            works, assembler, grid, settings.blanks, feedback.part(0.3, 1, "Writing blocks")
        )
    else:
        del works
        writing = 0.8 if pending else 0.1
        resource = project.run("resource", feedback.part(0.3 if pending else 0.1, writing))
        check_size(kind, grid, len(resource), settings.blanks)
        parts = _held(resource, settings.blanks, feedback.part(writing, 1, "Writing blocks"))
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


def _held(blocks: Blocks, blanks: bool, feedback: Feedback) -> Iterator[Blocks]:
    """In the same parts as if it were streamed. Every target has a row."""
    grid = blocks.grid
    if isinstance(grid, Targets):
        for start in range(0, grid.count, TARGETS_AT_ONCE):
            feedback.progress(start / grid.count)
            cells = np.arange(start, min(start + TARGETS_AT_ONCE, grid.count))
            yield blocks.take(_rows_of(blocks.cells, cells)).spread(cells)
        return
    pieces = np.array_split(blocks.cells, 1 + len(blocks) // 1_000_000)
    filled = np.unique(np.concatenate([np.unique(grid.tiles_of(piece)) for piece in pieces]))
    tiles = range(math.prod(grid.tile_counts)) if blanks else filled
    for done, tile in enumerate(tiles):
        feedback.progress(done / len(tiles))
        cells = grid.cells_of(tile)
        part = blocks.take(_rows_of(blocks.cells, cells))
        yield part.spread(cells) if blanks else part


def _rows_of(held: Array, wanted: Array) -> Array:
    rows = np.searchsorted(held, wanted[wanted <= held[-1]] if len(held) else [])
    return rows[held[rows] == wanted[: len(rows)]]


def _streamed(
    works: dict[str, BlockWork], assembler: Assembler, grid: Grid, blanks: bool, feedback: Feedback
) -> Iterator[Blocks]:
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
        blocks = assembler.combine(models, silent)
        if blanks or len(blocks):
            yield blocks.spread(grid.cells_of(tile)) if blanks else blocks
    for work in works.values():
        work.report(feedback)
    assembler.report(feedback)


def _every_estimate(jobs: list[TileJob], tile: int, feedback: Feedback) -> list[Part]:
    return [job(tile, feedback) for job in jobs]
