"""Splitting the blocks that are cut into sub-blocks, each wholly in one domain or in the air."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from orebox.base.record import Array
from orebox.blocks.proportions import AIR, PROPORTION_DECIMALS, Cuts, Pieces, Rock, tile_columns
from orebox.blocks.support import GOLDEN
from orebox.domains.domains import Domains
from orebox.domains.wireframes import Wireframes
from orebox.geometry.solids import Solid
from orebox.geometry.spans import Spans
from orebox.grid.grid import Grid
from orebox.grid.probes import EVEN_STEPS
from orebox.grid.sub_blocks import SubBlocks

TRIAL_LINES, TRIAL_POINTS = 20_000, 600_000
# Under 1%, by more than the trial that measures it can err.
MOST_VOLUME_ERROR = 0.007
# Few lines meet a thin, steep solid. More are tried while chance could decide against the centres.
EFFORTS = 1, 6, 36


@dataclass(frozen=True)
class Stagger:
    """Which point of a sub-cell says where it belongs: with no `start`, its centre.

    Otherwise the points cover a sub-cell evenly, so that a contact along the grid is shared between
    the sub-cells on it. Each stack of those has some `lines`, which take its parents in turn.
    """

    start: float | None = None
    lines: int = 1

    def places(self, stacks: Array) -> tuple[Array, Array]:
        """For columns of stacks, their lines, and each stack's share of the way up a sub-cell."""
        if self.start is None:
            return stacks + 0.5, np.full(stacks.size // 2, 0.5)
        phases = (self.start + (stacks * EVEN_STEPS).sum(axis=-1)) % 1
        stacks = stacks.repeat(self.lines, axis=1)
        turns = np.arange(stacks.shape[1])[:, np.newaxis] % self.lines
        across = (self.start + (stacks[..., ::-1] * self.lines + turns) * GOLDEN) % 1
        return stacks + across, phases.ravel()

    def along(self, rock: Rock, grid: Grid, stacks: Array, low: float, high: float) -> Stacks:
        fine, (places, phases) = grid.finest, self.places(stacks)
        spans, weights = rock.along(fine, places, low, high, 1, phases.repeat(self.lines))
        spans = _in_sub_cells(spans, low, fine)
        lines = spans.lines
        if self.lines > 1:
            base = round((fine.corner[2] - low) / fine.size[2])
            spans, rows, layers = spans.layered(base, grid.splits[2])
            stack, turn = np.divmod(spans.lines, self.lines)
            kept = np.flatnonzero(layers % self.lines == turn)
            kept = kept[np.lexsort([spans.lows[kept], stack[kept]])]
            lines, weights = spans.lines[kept], weights[rows[kept]]
            spans = replace(spans, lines=stack).take(kept)
        shifts = 0.5 - phases[spans.lines]
        shifted = replace(spans, lows=spans.lows + shifts, highs=spans.highs + shifts)
        held = spans if grid.is_tilted else shifted.snapped(0, 1)
        return Stacks(spans, held, weights, lines, fine.in_plan(places).reshape(-1, 2))


class Stacks(NamedTuple):
    """Up stacks of sub-cells and counted in those: the `true` spans, and the sub-cells `held` by
    each. A span has its assayed share in `weights`, and was found on one of the `lines` in `plan`.
    """

    true: Spans
    held: Spans
    weights: Array
    lines: Array
    plan: Array


CENTRES = Stagger()
STAGGERS = [Stagger((0.5 + own * GOLDEN) % 1, lines) for lines in (1, 4) for own in range(8)]


@dataclass(frozen=True)
class SplitRock(Rock):
    """With `own_grades`, each sub-block is a piece. Otherwise a parent has one for each domain."""

    stagger: Stagger = CENTRES
    own_grades: bool = False

    def in_tile(self, grid: Grid, tile: int) -> Pieces:
        corners, low, high = tile_columns(grid, tile)
        splits, step = grid.splits, grid.finest.size[2]
        within = np.indices(splits[1::-1]).reshape(2, -1)[::-1].T
        stacks = corners[:, np.newaxis] * splits[:2] + within
        spans, held, weights, lines, plan = self.stagger.along(self, grid, stacks, low, high)
        boxes = SubBlocks.along(held.labelled(held.labels - AIR), len(corners), splits)
        keys = boxes.parents * (len(self.domains.names) + 2) + boxes.labels
        _, firsts, owners = np.unique(
            np.arange(len(boxes)) if self.own_grades else keys,
            return_index=True,
            return_inverse=True,
        )
        domains, cells = boxes.labels[firsts] + AIR, np.prod(splits)
        volumes = np.bincount(owners, boxes.sub_cells, len(firsts)) / cells

        # A piece's grade, and its assayed share, are those of the domain's true ground within it.
        inside, rows = boxes.spans(len(corners), splits).overlap(
            spans.labelled(np.arange(len(spans)))
        )
        own = np.flatnonzero(spans.labels[rows] == domains[owners[inside.labels]])
        inside = replace(inside, lines=lines[rows], labels=owners[inside.labels]).take(own)
        weights = weights[rows[own]]
        true, assayed = (
            np.bincount(inside.labels, inside.lengths * each, len(firsts)) for each in (1, weights)
        )
        shares = np.divide(assayed, true, out=np.ones(len(firsts)), where=true > 0)
        shares = shares.round(PROPORTION_DECIMALS) if self.assayed_share else 1.0 * (shares >= 0.5)
        kept = np.flatnonzero((assayed < cells - 1e-3)[inside.labels] & (weights > 0))
        inside = replace(inside, lows=low + inside.lows * step, highs=low + inside.highs * step)
        cuts = Cuts(plan, inside.take(kept), weights[kept])
        sub_blocks = replace(boxes, labels=owners)
        return Pieces(boxes.parents[firsts], domains, volumes, volumes * shares, cuts, sub_blocks)


def solid_errors(domains: Domains, grid: Grid, stagger: Stagger = CENTRES) -> pd.Series:
    """By what share the grid's sub-cells would overstate each domain's solids."""
    if not isinstance(domains, Wireframes):
        return pd.Series(dtype=float)
    rock, solids = Rock(None, None, domains), domains.solids.members
    volumes = np.zeros((len(domains.names) + 1, 2))
    efforts = EFFORTS if stagger == CENTRES and not grid.is_tilted else EFFORTS[:1]
    for solid, number in zip(solids, domains.numbers, strict=False):
        for effort in efforts:
            true, held = _volumes(rock, solid, number, grid, stagger, effort / len(solids))
            excess = abs(np.sum(held - true)) - MOST_VOLUME_ERROR * true.sum()
            if not -1 < excess / (np.linalg.norm(held - true) + 1e-9) < 3:
                break
        volumes[number] += true.sum(), held.sum()
    true, held = volumes[:-1].T
    return (
        pd.Series(held, [f"the volume of {name}" for name in domains.names]) / true - 1
    ).dropna()


def _volumes(
    rock: Rock, solid: Solid, number: int, grid: Grid, stagger: Stagger, effort: float
) -> Array:
    """What each trial line finds of a solid's domain: as it is, and as sub-cells would hold it."""
    fine = grid.finest
    vertices = fine.measured(solid.mesh.vertices)
    first, last = np.floor(vertices.min(axis=0)), np.ceil(vertices.max(axis=0))
    count = TRIAL_POINTS / (last - first)[2] if grid.is_tilted else np.inf
    trials = np.arange(100 + int(min(count, TRIAL_LINES) * effort))
    places = first[:2] + (last - first)[:2] * ((0.5 + trials[:, None] * EVEN_STEPS) % 1)
    low, high = fine.corner[2] + np.array([first[2], last[2]]) * fine.size[2]
    true, _ = rock.along(fine, places[:, None], low, high, 1, trials * GOLDEN % 1)
    held = stagger.along(rock, grid, np.floor(places[:, None]), low, high).held
    lengths = [
        np.bincount(own.lines, own.lengths * (own.labels == number), len(trials))
        for own in (_in_sub_cells(true, low, fine), held)
    ]
    return np.multiply(lengths, np.prod((last - first)[:2]) / len(trials))


def best_stagger(domains: Domains, grid: Grid) -> Stagger:
    """A small solid meets too few sub-cells for every stagger to keep its volume."""
    errors = {}
    for stagger in STAGGERS:
        errors[stagger] = solid_errors(domains, grid, stagger).abs().to_numpy().max(initial=0)
        if errors[stagger] <= MOST_VOLUME_ERROR:
            break
    return min(errors, key=errors.__getitem__)


def _in_sub_cells(spans: Spans, low: float, fine: Grid) -> Spans:
    step = fine.size[2]
    return replace(spans, lows=(spans.lows - low) / step, highs=(spans.highs - low) / step)
