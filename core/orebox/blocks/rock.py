"""How much of each block is rock that is to be estimated, and which domain it is in."""

from dataclasses import dataclass

import numpy as np

from orebox.base.record import Array
from orebox.blocks.lattice import Grid
from orebox.blocks.nearest import nearest_to_blocks
from orebox.drillholes.domains import Domains
from orebox.geometry.surfaces import Surface

PROPORTION_DECIMALS = 4
AT_THE_SURFACE = 1e-6

# Vertical lines through a block. No two share an x or a y, so a contact along either axis is
# placed to a twentieth of the block.
LINES = (np.column_stack([np.arange(20), np.arange(20) * 7 % 20]) + 0.5) / 20


@dataclass(frozen=True)
class RockInPlaces:
    """`proportions` is the share in any domain, and `own_proportions` that in the main one."""

    in_air: Array
    domains: Array
    proportions: Array
    own_proportions: Array


@dataclass(frozen=True)
class Rock:
    """With `partial`, a block is cut by the ground and the wireframes; else its centre decides."""

    surface: Surface | None
    domains: Domains
    partial: bool

    def at(self, xyz: Array, on_sample: Array) -> RockInPlaces:
        in_air = np.zeros(len(xyz), bool)
        if self.surface:
            in_air = (xyz[:, 2] > self.surface.elevations(xyz) + AT_THE_SURFACE) & ~on_sample
        return RockInPlaces(in_air, self.domains.numbers_at(xyz), *np.ones((2, len(xyz))))

    def in_tile(
        self, grid: Grid, tile: int, near: Array, centres: Array, reach: float
    ) -> RockInPlaces:
        """For the blocks at the places `near` among the tile's cells."""
        first, shape = grid.tile_box(tile)
        layers, in_plan = np.divmod(near, shape[0] * shape[1])
        used = np.bincount(in_plan, minlength=1) > 0
        columns = (np.cumsum(used) - 1)[in_plan]
        corners = first[:2] + np.column_stack(np.divmod(np.flatnonzero(used), shape[0])[::-1])
        inside = LINES if self.partial else np.array([[0.5, 0.5]])
        places = np.pad(corners[:, np.newaxis] + inside, [(0, 0), (0, 0), (0, 1)])
        lines = np.ascontiguousarray(grid.positions(places)[:, :, :2])
        levels = grid.corner[2] + (first[2] + np.arange(shape[2] + 1.0)) * grid.size[2]
        ground = np.full(lines.shape[:2], np.inf)
        if self.surface and levels[-1] > self.surface.lowest:
            ground = self.surface.elevations(lines.reshape(-1, 2)).reshape(ground.shape)
        if self.partial and self.domains.solids:
            labels = np.append(
                self.domains.numbers[:-1], [len(self.domains.names), self.domains.numbers[-1]]
            )
            return _by_shares(
                self.domains.solids.shares(lines, ground, levels, labels)[layers, columns]
            )
        if self.partial:
            filled = (ground[columns] - levels[layers, np.newaxis]) / grid.size[2]
            shares = filled.clip(0, 1).mean(axis=1).round(PROPORTION_DECIMALS)
        else:
            shares = 1.0 * (centres[:, 2] <= ground[columns, 0] + AT_THE_SURFACE)
        return RockInPlaces(
            shares == 0, self._domains_of(grid, tile, near, centres, reach), shares, shares
        )

    def _domains_of(
        self, grid: Grid, tile: int, near: Array, centres: Array, reach: float
    ) -> Array:
        if not len(self.domains.markers) or not len(near):
            return self.domains.numbers_at(centres)
        closest = nearest_to_blocks(self.domains.tree, grid, tile, reach)[near]
        numbers = self.domains.numbers[closest]
        numbers[closest < 0] = self.domains.numbers_at(centres[closest < 0])
        return numbers


def _by_shares(shares: Array) -> RockInPlaces:
    """From each block's share in each domain and, last, in none."""
    own = shares[:, :-1].max(axis=1).round(PROPORTION_DECIMALS)
    domains = np.where(own > 0, shares[:, :-1].argmax(axis=1), shares.shape[1] - 1)
    total = shares[:, :-1].sum(axis=1).round(PROPORTION_DECIMALS)
    return RockInPlaces((own == 0) & (shares[:, -1] == 0), domains, total, own)
