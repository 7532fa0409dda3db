"""Probes: samples set aside one at a time, each with the neighbours that are to predict it."""

from dataclasses import dataclass

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.geometry.kdtree import build_tree, nearest

NEIGHBOURS = 32
FARTHEST_SHARE = 1 / 40
ABSENT = -1


@dataclass(frozen=True)
class Ground:
    """Positions, and the group whose members may not predict one another."""

    xyz: Array
    groups: Array


def neighbours_of(
    probes: Array, ground: Ground, donors: Array, rng: np.random.Generator, feedback: Feedback
) -> Array:
    """For each probe, rows of near and far donors from other groups, or `ABSENT`.

    The donors are dealt into piles of shrinking size, and each pile gives its nearest. A few
    neighbours thus span the scales that several hundred would.
    """
    shares = np.geomspace(1, FARTHEST_SHARE, NEIGHBOURS)
    spare = max(len(donors) - NEIGHBOURS, 0)
    ends = np.arange(1, NEIGHBOURS + 1) + np.round(spare * np.cumsum(shares) / shares.sum())
    rows = np.full((len(probes), NEIGHBOURS), ABSENT)
    for slot, pile in enumerate(np.split(rng.permutation(donors), ends[:-1].astype(int))):
        feedback.check()
        if len(pile):
            groups = ground.groups[pile], ground.groups[probes]
            found = nearest(build_tree(ground.xyz[pile]), ground.xyz[probes], groups=groups)[1]
            rows[:, slot] = np.where(found < 0, ABSENT, pile[found])
    return rows
