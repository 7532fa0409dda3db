"""Probes: samples set aside one at a time, each with the neighbours that are to predict it."""

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.geometry.kdtree import build_tree, nearest

ABSENT = -1
NEIGHBOURS = 32
SMALLEST_PILE_SHARE = 1 / 40

# The most probes of each kind, and the weight of the kind in the fit.
DOWN_THE_HOLE = 1024, 0.25
BETWEEN_HOLES = 3072, 1.0
BETWEEN_SPARSE_HOLES = 1024, 1.0
SPARSE_ONE_IN = 4


def choose_probes(
    xyz: Array, holes: Array, multiple: int, feedback: Feedback
) -> tuple[Array, Array]:
    """A row of sample indices for each probe, which comes last in it, and each probe's weight.

    Most are predicted from other holes, as a block is. Those that may use their own hole settle
    the nugget, and those that see only some of the holes settle the long ranges.
    """
    rng, everyone = np.random.default_rng(0), np.arange(len(xyz))
    enough = -(-2 * len(xyz) // multiple) * multiple
    rows, weights = [], []
    for (most, weight), groups, parts in (
        (DOWN_THE_HOLE, everyone, 1),
        (BETWEEN_HOLES, holes, 1),
        (BETWEEN_SPARSE_HOLES, holes, SPARSE_ONE_IN),
    ):
        probes = np.resize(rng.permutation(everyone), min(most, enough))
        part_of = rng.permutation(holes.max() + 1)[holes] % parts
        for part, share in enumerate(np.array_split(probes, parts)):
            donors = rng.permutation(everyone[part_of == part])
            rows.append(np.column_stack([_neighbours(share, donors, xyz, groups, feedback), share]))
        weights.append(np.full(len(probes), weight / len(probes)))
    table = np.vstack(rows)
    usable = np.concatenate(weights) * (table[:, :-1] != ABSENT).any(axis=1)
    return table, usable / usable.sum()


def _neighbours(
    probes: Array, donors: Array, xyz: Array, groups: Array, feedback: Feedback
) -> Array:
    """For each probe, near and far donors from other groups, or `ABSENT`.

    The shuffled donors are cut into piles of shrinking size, and each pile gives its nearest.
    A few neighbours thus span the scales that several hundred would.
    """
    shares = np.geomspace(1, SMALLEST_PILE_SHARE, NEIGHBOURS)
    spare = max(len(donors) - NEIGHBOURS, 0)
    ends = np.arange(1, NEIGHBOURS + 1) + np.round(spare * np.cumsum(shares) / shares.sum())
    rows = np.full((len(probes), NEIGHBOURS), ABSENT)
    for slot, pile in enumerate(np.split(donors, ends[:-1].astype(int))):
        feedback.check()
        if len(pile):
            apart = groups[pile], groups[probes]
            found = nearest(build_tree(xyz[pile]), xyz[probes], groups=apart)[1]
            rows[:, slot] = np.where(found < 0, ABSENT, pile[found])
    return rows
