"""Laying one tree's boxes over the drilled ground."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy.spatial.transform import Rotation

from orebox.base.compiled.kernel import kernel
from orebox.base.record import Array
from orebox.geometry.boxes import box_distance, points_in_box
from orebox.geometry.kdtree import KDTree, build_tree
from orebox.variogram.crowding import FULL_BOX, box_frame, fill_box, keep_lowest
from orebox.variogram.draws import rekeyed, strays, uniform

# A box covers the sites within this share of its size. Its rim is left for others to overlap.
CORE = 0.9
# The most of a band that a box gives up at each end, which varies the boxes' proportions.
NARROWING = 0.3
PATTERNS = 256
BOXES_AT_ONCE = 64
SAMPLES_PER_STRAY = 4
LEAST_STRAYS = 2000


class Patterns(NamedTuple):
    """The kinds of box in a tree: the directions of their sides, and the least and most of each."""

    units: Array
    least: Array
    most: Array

    @classmethod
    def drawn(cls, units: Array, bands: Array, turn: float, rng: np.random.Generator) -> Patterns:
        """A box turns less about an axis the flatter it is across it, to stay in its layer."""

        middles = np.sqrt(bands.prod(axis=1))
        ratios = np.roll(middles, 1) / np.roll(middles, 2)
        turns = rng.normal(size=(PATTERNS, 3))
        turns *= np.cbrt(rng.random((PATTERNS, 1))) / np.linalg.norm(turns, axis=1, keepdims=True)
        turns *= turn * np.minimum(ratios, 1 / ratios)
        ends = (bands[:, 1] / bands[:, 0]) ** (NARROWING * rng.random((2, PATTERNS, 3)))
        turned = Rotation.from_rotvec(turns, degrees=True).as_matrix() @ units
        return cls(turned, bands[:, 0] * ends[0], bands[:, 1] / ends[1])


class Sites(NamedTuple):
    """The places that a tree is to cover: the rows of the samples' tree, then of the strays'."""

    xyz: Array
    kinds: Array
    covered: Array
    strays: KDTree


class Boxes(NamedTuple):
    """Box b holds the rows `members[offsets[b]:offsets[b + 1]]` of the samples' tree."""

    centres: Array
    edges: Array
    offsets: Array
    members: Array


def scatter_strays(xyz: Array, keys: Array, steps: Array) -> tuple[KDTree, Array]:
    """The places round the samples that a tree is to cover too, and their keys.

    Without them, small boxes would hug crowded holes and leave the ground between bare.
    """
    each = max(LEAST_STRAYS / len(xyz), 1 / SAMPLES_PER_STRAY)
    offered = rekeyed(keys[:, np.newaxis], np.arange(np.ceil(each)))
    homes, turns = np.nonzero(offered / 2.0**64 < each - np.arange(np.ceil(each)))
    own = rekeyed(offered[homes, turns], 0)
    tree = build_tree(strays(xyz[homes], own, steps), leaf_size=32)
    return tree, own[tree.order]


def lay_boxes(samples: KDTree, keys: Array, steps: Array, patterns: Patterns) -> Iterator[Boxes]:
    """One tree, in batches. `keys` goes with the rows of the samples' tree."""
    around, stray_keys = scatter_strays(samples.points, keys, steps)
    site_keys = np.append(keys, stray_keys)
    xyz, kinds = np.vstack([samples.points, around.points]), site_keys % np.uint64(PATTERNS)
    sites = Sites(xyz, kinds.astype(np.int64), np.zeros(len(xyz), bool), around)
    waiting, luck = np.argsort(site_keys), uniform(keys, 1)[:, 0].copy()
    while len(waiting):
        used, starts, sides, *held = _lay(samples, luck, sites, patterns, waiting)
        waiting = waiting[used:]
        yield Boxes(xyz[starts], patterns.units[kinds[starts]] * sides[..., np.newaxis], *held)


@kernel
def _lay(
    samples: KDTree, luck: Array, sites: Sites, patterns: Patterns, waiting: Array
) -> tuple[int, Array, Array, Array, Array]:
    """Centre a box on each site in turn that no box covers yet."""
    starts, sizes = np.empty(BOXES_AT_ONCE, np.int64), np.empty((BOXES_AT_ONCE, 3))
    offsets = np.zeros(BOXES_AT_ONCE + 1, np.int64)
    members = np.empty(BOXES_AT_ONCE * FULL_BOX, np.int32)
    found, frame = np.empty(len(sites.xyz), np.int64), np.empty((3, 3))
    used, box, covered = 0, 0, sites.covered
    while used < len(waiting) and box < BOXES_AT_ONCE:
        site = waiting[used]
        used += 1
        if covered[site]:
            continue
        centre, kind = sites.xyz[site], sites.kinds[site]
        units = patterns.units[kind]
        count, sides = fill_box(
            samples, centre, units, patterns.least[kind], patterns.most[kind], found
        )
        if not count:
            continue
        box_frame(units, sides, frame)
        for row in found[:count]:
            x, y, z = samples.points[row, 0], samples.points[row, 1], samples.points[row, 2]
            covered[row] |= box_distance(centre, frame, x, y, z) <= CORE
        if count > FULL_BOX:
            _thin(samples, luck, centre, frame, found[:count])
            count = FULL_BOX
        for index in range(count):
            members[offsets[box] + index] = found[index]
        starts[box], offsets[box + 1] = site, offsets[box] + count
        for side in range(3):
            sizes[box, side] = sides[side]
        for index in range(points_in_box(sites.strays, centre, frame / CORE, found)):
            covered[len(samples.points) + found[index]] = True
        box += 1
    return used, starts[:box], sizes[:box], offsets[: box + 1], members[: offsets[box]].copy()


@kernel
def _thin(samples: KDTree, luck: Array, centre: Array, frame: Array, found: Array) -> None:
    """Choose a full box at random, favouring the middle, where the box's vote weighs most."""
    ranks = np.empty(len(found))
    for index, row in enumerate(found):
        point = samples.points[row]
        ranks[index] = (
            luck[row] * (0.2 + box_distance(centre, frame, point[0], point[1], point[2])) ** 3
        )
    keep_lowest(ranks, found)
