"""Probes: samples set aside one at a time, each with the neighbours that are to predict it."""

from typing import NamedTuple

import numpy as np

from orebox.base.compiled.lanes import WIDTH
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.geometry.kdtree import build_tree, nearest
from orebox.geometry.packing import packing_order
from orebox.variogram.draws import rekeyed, uniform

ABSENT = -1
NEIGHBOURS = 32
SMALLEST_PILE_SHARE = 1 / 40
# On a regular grid, rounding would otherwise choose between neighbours that are equally near.
JITTER = 1e-3


class Kind(NamedTuple):
    """The most probes of a kind, its weight in the fit, and the share of holes that each sees."""

    most: int
    weight: float
    one_hole_in: int = 1
    own_hole: bool = False


# Most probes are predicted from other holes, as a block is. Those that may use their own hole
# settle the nugget, and those that see only some of the holes settle the long ranges.
KINDS = Kind(2048, 0.15, own_hole=True), Kind(6144, 1.0), Kind(2048, 1.0, one_hole_in=4)


class Probes(NamedTuple):
    """A row of sample indices for each probe, which comes last in it, and each probe's weight."""

    rows: Array
    weights: Array


def choose_probes(
    xyz: Array, keys: Array, holes: Array, feedback: Feedback, share: float = 1.0
) -> Probes:
    """`xyz` is in about hole spacings. `keys` and `holes` are those of `draws`."""
    xyz = xyz + JITTER * uniform(keys, 3)

    def chosen(job: tuple[int, int], inner: Feedback) -> tuple[Array, Array]:
        number, part = job
        kind, own = KINDS[number], rekeyed(keys, number)
        count = min(int(share * kind.most), len(xyz))
        probes = np.argsort(rekeyed(own, part))[: count // kind.one_hole_in]
        donors = np.flatnonzero(rekeyed(holes, number) % np.uint64(kind.one_hole_in) == part)
        donors = donors[np.argsort(own[donors])]
        groups = (keys if kind.own_hole else holes).view(np.int64)
        near = _neighbours(probes, _piles(donors, own[donors]), xyz, groups, inner)
        return np.column_stack([near, probes]), np.full(len(probes), kind.weight / count)

    jobs = [(number, part) for number, kind in enumerate(KINDS) for part in range(kind.one_hole_in)]
    table, weights = map(np.concatenate, zip(*feedback.map(chosen, jobs), strict=True))
    usable = weights * (table[:, :-1] != ABSENT).any(axis=1)
    spare = -len(table) % WIDTH
    return Probes(
        np.pad(table, ((0, spare), (0, 0)), "edge"), np.pad(usable / usable.sum(), (0, spare))
    )


def _piles(donors: Array, keys: Array) -> list[Array]:
    """The donors, which are in the order of their keys, cut into piles of shrinking size.

    The cuts are at fixed keys, so that another hole moves no sample to another pile.
    """
    shares, least = np.geomspace(1, SMALLEST_PILE_SHARE, NEIGHBOURS), np.arange(1, NEIGHBOURS)
    cuts = np.searchsorted(keys / 2.0**64, np.cumsum(shares[:-1]) / shares.sum())
    spare = np.maximum.accumulate(cuts - least).clip(0, max(len(donors) - NEIGHBOURS, 0))
    return np.split(donors, least + spare)


def _neighbours(
    probes: Array, piles: list[Array], xyz: Array, groups: Array, feedback: Feedback
) -> Array:
    """For each probe, each pile's nearest donor from another group, or `ABSENT`.

    A few neighbours thus span the scales that several hundred would.
    """
    # Queries are quicker where each lies near the last.
    order, rows = packing_order(xyz[probes]), np.full((NEIGHBOURS, len(probes)), ABSENT)
    places, own = xyz[probes[order]], groups[probes[order]]
    for slot, pile in enumerate(piles):
        feedback.check()
        if len(pile):
            tree = build_tree(xyz.take(pile, axis=0))
            found = nearest(tree, places, groups=(groups[pile], own))[1]
            rows[slot, order] = np.append(pile, ABSENT)[found]
    return rows.T
