"""The step that fills the grid with grades, under the rules that keep a block model safe."""

import math
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback, Job
from orebox.base.figures import Figure, Table
from orebox.base.findings import Finding
from orebox.base.mentions import mention
from orebox.base.record import Array
from orebox.base.settings import Length, setting
from orebox.base.shapes import IN_HOLES, Shape
from orebox.base.step import Step
from orebox.blocks.averaging import Averaging
from orebox.blocks.cutting import (
    MOST_ERROR,
    ground_errors,
    unsampled_share_and_count,
    whole_block_errors,
)
from orebox.blocks.model import BlockModel, gathered
from orebox.blocks.proportions import Rock
from orebox.blocks.sections import richest_sections
from orebox.blocks.splitting import (
    CENTRES,
    MOST_VOLUME_ERROR,
    SplitRock,
    best_stagger,
    solid_errors,
)
from orebox.blocks.support import Support
from orebox.blocks.tally import BlockWork
from orebox.blocks.tiles import BOX, Drilling, TileJob
from orebox.composites.composites import Composites
from orebox.domains.domains import Domains, solid_layer
from orebox.domains.logged import MOST_UNITS
from orebox.drillholes.database import Database
from orebox.drillholes.reading.values import is_density
from orebox.estimators.boxed import LEAST_VOTES
from orebox.estimators.trained import TrainedModel
from orebox.grades.missing.imputation import ImputationResult
from orebox.grades.samples import Samples
from orebox.grid.grid import Grid, Targets, check_count, roughly
from orebox.grid.gridding import REACH_IN_SPACINGS
from orebox.grid.probes import Probes
from orebox.ground.core import Core, assays_of
from orebox.ground.outlining import Outline
from orebox.ground.topography import TopographyResult

MOST_HELD_BLOCKS = 25_000_000
TRIAL_TILES = 12

PointCount = Annotated[int, Field(ge=1, le=10)]


class BlockEstimation(Step[BlockModel]):
    """Estimate every block from the trained model.

    A block's grade is the mean over its volume. Only the drilled ground is estimated: under the
    surface, inside the domains, and beside core that was assayed.
    """

    name = "blocks"
    title = "Estimate blocks"
    group = "Estimate"
    per_estimate = True
    version = 2

    block_points: tuple[PointCount, PointCount, PointCount] | None = setting(
        None,
        "Discretisation",
        "A block's grade is the mean over this many points along each side. Left automatic, the "
        "points are as close as the samples are down the holes.",
        parts=("X", "Y", "Z"),
        advanced=True,
    )
    max_distance: Length | None = setting(
        None,
        "Maximum distance",
        "Estimate this far from the samples of a block's domain, in place of the drilled ground's "
        "own margin. For points instead of blocks, automatic is 3 hole spacings.",
        unit="length",
    )
    min_trees: int = setting(
        3,
        "Minimum trees voting",
        "With a method made of trees, a block stays blank if fewer than this reach it.",
        ge=0,
    )
    blank_unsampled: bool = setting(
        True,
        "Leave out unsampled ground",
        "Ground beside core with no assay of this grade is not counted, since core is usually "
        "left unsampled because it looks barren. Switch off if the assays represent it, as for "
        "an element assayed only now and then.",
    )
    blank_below_drilling: bool = setting(
        True,
        "Stop at the ends of the holes",
        "Switch off to go as far past the ends of the holes as beside them. Wireframes that "
        "enclose every domain always may.",
    )
    partial_blocks: bool | None = setting(
        None,
        "Partial blocks",
        "Keep the blocks that are cut, each with the proportion that counts. Otherwise a block's "
        "centre decides. Left automatic, this is on only if whole blocks would misstate a volume "
        f"or the metal by over {MOST_ERROR:.0%}.",
    )

    estimate_at: Literal["parent", "sub-block"] = setting(
        "parent",
        "Estimate sub-blocks at",
        "At parent size, a parent's sub-blocks in one domain share a grade. At sub-block size each "
        "has its own, which shows more detail than the drilling may support.",
        labels={"parent": "Parent size", "sub-block": "Sub-block size"},
    )

    # The grid comes first, so that a mistyped block size is refused before any training.
    def run(
        self,
        grid: Grid | Targets,
        tables: Database,
        topography: TopographyResult,
        outline: Outline,
        domains: Domains,
        composites: Composites,
        samples: Samples,
        model: TrainedModel,
        feedback: Feedback,
        imputation: ImputationResult | None = None,
    ) -> BlockModel:
        given = grid, tables, topography, outline, domains, composites, samples, model
        work = self.prepare(*given, feedback, imputation)
        feedback.check()
        if work.expected > MOST_HELD_BLOCKS and isinstance(grid, Grid):
            raise InputError(
                f"There are about {roughly(work.expected)} blocks to estimate, and a project "
                f"holds at most {MOST_HELD_BLOCKS:,}. Choose larger blocks, or export the model, "
                "which writes it straight to a file."
            )
        stage, split = feedback.part(0, 0.95), isinstance(work.job.rock, SplitRock)
        parts = map(work.count, stage.map(work.job, work.tiles, remote=True))
        cells, columns = gathered(parts, work.job.columns | ({BOX: np.int64} if split else {}))
        work.report(feedback)
        return work.model_of(cells, columns)

    def prepare(
        self,
        grid: Grid | Targets,
        tables: Database,
        topography: TopographyResult,
        outline: Outline,
        domains: Domains,
        composites: Composites,
        samples: Samples,
        model: TrainedModel,
        feedback: Feedback,
        imputation: ImputationResult | None = None,
    ) -> BlockWork:
        """The work of `run`, for a caller that takes it tile by tile."""
        if model.geology:
            model.geology.prepare(feedback.part(0, 0))
        reach = self.max_distance or REACH_IN_SPACINGS * samples.spacing
        if isinstance(grid, Targets):
            # A surface through the collars is too rough to overrule a distance that was given.
            known = topography.given or (len(tables.collars) and not self.max_distance)
            rock = Rock(None, topography.surface if known else None, domains)
            averaging = Averaging(model, np.zeros((1, 3)))
            tiles, expected = np.arange(len(grid.tiles)), grid.count
        else:
            past_ends = domains.bounded or not self.blank_below_drilling
            ground = outline.ground(feedback.part(0, 0.02), self.max_distance or 0.0, past_ends)
            core = None
            if self.blank_unsampled and not is_density(samples.name):
                assays = assays_of(samples.name, tables, outline.paths, composites, imputation)
                core = Core.of(outline.paths, assays, domains)
            rock = Rock(
                ground, outline.surface, domains, None if not core or core.is_whole else core
            )
            probes = Probes.over(grid.upright, ground)
            unsampled, expected = unsampled_share_and_count(rock, grid.upright, probes)
            check_count(grid, expected := min(expected, grid.count), outline.spacing)
            by_share = unsampled > MOST_ERROR and self.partial_blocks is not False
            rock = replace(rock, assayed_share=by_share)
            # Ground beside a hole's vein may be host rock, so each unit answers for itself.
            by_unit = None
            if by_share and model.geology:
                by_unit = Core.of(outline.paths, assays, domains, by_unit=True)
            choices: list[Job[Any]] = [
                partial(self._divided, rock, grid, probes, composites),
                lambda _: self._averaging(Support.of(grid, samples), model, samples, by_unit),
            ]
            rock, averaging = feedback.part(0.02, 0.02).overlapped(choices)
            if self.max_distance:
                tiles = grid.near(samples.tree, reach)
                if not rock.core and (past_ends or not outline.surface):
                    rock = replace(rock, ground=None)
            else:
                (tree, radius), half = ground.cover, math.hypot(*grid.size) / 2
                tiles = grid.near(tree, radius + half)
                # Assays that are said to represent all the core still reach only so far.
                reach = np.inf if self.blank_unsampled else max(reach, radius) + half
            if grid.is_split and expected * math.prod(grid.splits) > MOST_HELD_BLOCKS // 2:
                expected = round(expected * _sub_blocks_to_a_parent(rock, grid, tiles, feedback))
            feedback.check()
            if by_unit:
                rock = replace(rock, core=None, assayed_share=False)
        numbers = (
            np.zeros(len(samples), int)
            if samples.domains is None
            else domains.numbered(samples.domains)
        )
        drilling = Drilling(samples.xyz, numbers, samples.tree)
        columns = _column_types(averaging, samples, rock)
        job = TileJob(grid, averaging, drilling, rock, reach, self.min_trees, columns)
        return BlockWork(job, tiles.tolist(), expected, samples.name)

    def _divided(
        self, rock: Rock, grid: Grid, probes: Probes, composites: Composites, feedback: Feedback
    ) -> Rock:
        """Into sub-blocks, partial blocks or whole ones."""
        if grid.is_split:
            return self._split(rock, grid, probes, composites, feedback)
        if (cut := self.partial_blocks) is None:
            cut = _too_great(whole_block_errors(rock, grid, probes, composites), feedback)
        return replace(rock, partial=cut)

    def _split(
        self, rock: Rock, grid: Grid, probes: Probes, composites: Composites, feedback: Feedback
    ) -> SplitRock:
        own_grades = self.estimate_at == "sub-block"
        if self.partial_blocks:
            raise InputError(
                f"Choose {mention('grid.sub_blocks')} or {mention('blocks.partial_blocks')}, "
                "not both."
            )
        if own_grades and self.block_points:
            raise InputError(
                f"{mention('blocks.block_points')} is for whole parents. Leave it automatic to "
                "estimate at sub-block size."
            )
        finer = replace(probes, places=probes.places * grid.splits[:2])
        ground = pd.Series(ground_errors(rock, grid.finest, finer, composites), dtype=float)
        solids = solid_errors(rock.domains, grid)
        errors = dict(ground[ground.abs() > MOST_ERROR])
        errors |= dict(solids[solids.abs() > MOST_VOLUME_ERROR])
        if errors:
            worst = max(errors, key=lambda name: abs(errors[name]))
            message = (
                f"Going by their centres, sub-blocks of this size would misstate {worst} by about "
                f"{errors[worst]:+.1%}. Those on a contact are shared out between its two sides "
                "instead, so a flat contact looks ragged. Smaller sub-blocks follow it better."
            )
            feedback.report(Finding("Sub-blocks shared out", message))
        stagger = best_stagger(rock.domains, grid) if errors else CENTRES
        return SplitRock(**vars(rock), stagger=stagger, own_grades=own_grades)

    def _averaging(
        self, support: Support, model: TrainedModel, samples: Samples, core: Core | None
    ) -> Averaging:
        if self.block_points:
            return Averaging(model, support.offsets(self.block_points), core=core)
        if core:
            averaging = Averaging(model, support.offsets(), support, core=core)
        else:
            averaging = Averaging.quickest(model, support, samples)
        # A coarsened model knows only roughly how many trees vote.
        return averaging if self.min_trees > LEAST_VOTES else averaging.coarsened()

    def derived(self, result: BlockModel) -> dict[str, Any]:
        if not isinstance(result.grid, Grid):
            return {}
        return {
            "block_points": f"{len(result.offsets)} points in all",
            "max_distance": "none",
            "partial_blocks": result.partial,
        }

    def figures(self, result: BlockModel) -> list[Figure]:
        noun = "Blocks" if isinstance(result.grid, Grid) else "Targets"
        table = result.table
        shares = result.shares()
        parts = table[["estimate"]].assign(share=shares, metal=table["estimate"] * shares)
        groups = parts.groupby(table.get("domain", np.zeros(len(table), np.int8)), observed=True)
        sums, grades = groups[["share", "metal"]].sum(), groups["estimate"]
        summary = pd.DataFrame(
            {
                noun if result.boxes is None else "Sub-blocks": grades.size(),
                "Mean": sums["metal"] / sums["share"],
                "Minimum": grades.min(),
                "Maximum": grades.max(),
            }
        ).reset_index(drop="domain" not in table, names="Domain")
        if isinstance(result.grid, Grid):
            summary["Volume"] = sums["share"].to_numpy(float) * np.prod(result.grid.size)
        tally = pd.DataFrame(result.tally.items(), columns=["Outcome", noun])
        return [
            Table(f"Estimates of {result.grade}", summary),
            *richest_sections(result),
            Table("Estimated and blank", tally),
        ]

    def shapes(self, result: BlockModel, domains: Domains | None) -> list[Shape]:
        table, proportions = result.named_table(), result.table.get("proportion")
        # A wireframe would tint the grades inside it.
        covers = (IN_HOLES, *domains.layers(), *map(solid_layer, domains.names)) if domains else ()
        shown = {"name": "Blocks", "colour_by": table.columns[0], "covers": covers}
        return [result.shape(table, proportions, **shown)]


def _too_great(errors: pd.Series, feedback: Feedback) -> bool:
    if not (errors.abs() > MOST_ERROR).any():
        return False
    worst = errors.abs().idxmax()
    message = (
        f"Whole blocks of this size would misstate {worst} by about {errors[worst]:+.0%}, so "
        "blocks are cut. A block's volume is dx x dy x dz x proportion."
    )
    feedback.report(Finding("Partial blocks", message, "warning"))
    return True


def _sub_blocks_to_a_parent(rock: Rock, grid: Grid, tiles: Array, feedback: Feedback) -> float:
    def counts(tile: int, _: Feedback) -> tuple[int, int]:
        boxes = rock.in_tile(grid, tile).sub_blocks
        return (len(boxes), len(np.unique(boxes.parents))) if boxes else (0, 0)

    tried = np.random.default_rng(0).permutation(tiles)[:TRIAL_TILES].tolist()
    boxes, parents = np.sum([(1, 1), *feedback.part(0.02, 0.02).map(counts, tried)], axis=0)
    return boxes / parents


def _column_types(averaging: Averaging, samples: Samples, rock: Rock) -> dict[str, type]:
    """Every column, known beforehand so that all tiles agree."""
    columns: dict[str, type] = {"estimate": np.float64}
    if rock.domains.names:
        columns["domain"] = np.int16
    if rock.partial or rock.assayed_share or averaging.core:
        columns["proportion"] = np.float32
    columns["distance"] = np.float32
    for own in averaging.model.models.values():
        for name in own.evaluate_blocks(samples.xyz[:1], averaging.offsets):
            columns.setdefault(name, np.float32)
    shares = averaging.model.share_columns
    return columns | dict.fromkeys(shares if len(shares) <= MOST_UNITS else (), np.float32)
