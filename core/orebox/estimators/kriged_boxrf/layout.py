"""Laying one tree's boxes over the drilled ground, in the frame where grades are isotropic."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from orebox.base.kernel import kernel
from orebox.base.record import Array
from orebox.geometry.boxes import box_distance, points_in_box
from orebox.geometry.kdtree import KDTree, build_tree

MOST_SAMPLES = 300
# A box covers the sites within this share of its size. Its rim is left for others to overlap.
CORE = 0.9
LEAST_STRAY, GREATEST_STRAY = 0.3, 6.0
SMALLEST_TRIAL = 2e-4
BOXES_AT_ONCE = 64
SAMPLES_PER_STRAY = 4
LEAST_STRAYS = 2000


class Boxes(NamedTuple):
    """Box b holds the rows `members[offsets[b]:offsets[b + 1]]` of the samples' tree."""

    centres: Array
    edges: Array
    offsets: Array
    members: Array


def scatter_sites(xyz: Array, spacing: float, rng: np.random.Generator) -> KDTree:
    """The places that a tree is to cover: the samples, and strays up to several spacings away.

    Without the strays, shrunken boxes would hug crowded holes and leave the ground between bare.
    """
    count = max(LEAST_STRAYS, len(xyz) // SAMPLES_PER_STRAY)
    reaches = LEAST_STRAY * (GREATEST_STRAY / LEAST_STRAY) ** (rng.random((count, 1)) ** 2)
    homes = xyz[rng.integers(len(xyz), size=count)]
    strays = homes + spacing * reaches * rng.normal(size=(count, 3))
    return build_tree(np.vstack([xyz, strays]), leaf_size=64)


def lay_boxes(
    samples: KDTree, sites: KDTree, sides: Array, rng: np.random.Generator
) -> Iterator[Boxes]:
    """One tree, in batches. `sides` holds the least and greatest of each side, as (3, 2)."""
    waiting = rng.permutation(len(sites.points))
    covered = np.zeros(len(waiting), bool)
    while len(waiting):
        turns = np.linalg.qr(rng.normal(size=(BOXES_AT_ONCE, 3, 3)))[0].swapaxes(1, 2)
        lengths = rng.uniform(sides[:, 0], sides[:, 1], (BOXES_AT_ONCE, 3))
        edges = np.ascontiguousarray(turns * lengths[..., np.newaxis])
        frames = 2 * edges / np.square(edges).sum(axis=2, keepdims=True)
        used, starts, scales, offsets, members = _lay(samples, sites, waiting, covered, frames)
        waiting = waiting[used:]
        edges = edges[: len(starts)] * scales[:, None, None]
        yield Boxes(sites.points[starts], edges, offsets, members)


@kernel
def _lay(
    samples: KDTree, sites: KDTree, waiting: Array, covered: Array, frames: Array
) -> tuple[int, Array, Array, Array, Array]:
    """Centre each frame on the next site that no box covers yet."""
    starts, scales = np.empty(len(frames), np.int64), np.empty(len(frames))
    offsets = np.zeros(len(frames) + 1, np.int64)
    members = np.empty(len(frames) * MOST_SAMPLES, np.int32)
    found = np.empty(max(len(samples.points), len(sites.points)), np.int64)
    used, box = 0, 0
    while used < len(waiting) and box < len(frames):
        site = waiting[used]
        used += 1
        if covered[site]:
            continue
        centre = sites.points[site]
        count, scale = _shrink(samples, centre, frames[box], found)
        if not count:
            continue
        for index in range(count):
            members[offsets[box] + index] = found[index]
        starts[box], scales[box], offsets[box + 1] = site, scale, offsets[box] + count
        for index in range(points_in_box(sites, centre, frames[box] / (scale * CORE), found)):
            covered[found[index]] = True
        box += 1
    return used, starts[:box], scales[:box], offsets[: box + 1], members[: offsets[box]].copy()


@kernel
def _shrink(samples: KDTree, centre: Array, frame: Array, found: Array) -> tuple[int, float]:
    """Find the samples of a box, shrunk if it is crowded. Returns their count and its scale."""
    scale = SMALLEST_TRIAL
    count = points_in_box(samples, centre, frame / scale, found)
    while count <= MOST_SAMPLES and scale < 1:
        scale = min(1.0, scale * (2.0 if 16 * count < MOST_SAMPLES else 1.25))
        count = points_in_box(samples, centre, frame / scale, found)
    if count <= MOST_SAMPLES:
        return count, scale
    distances = np.empty(count)
    for index in range(count):
        point = samples.points[found[index]]
        distances[index] = box_distance(centre, frame, point[0], point[1], point[2])
    low = 0.0  # Bisection compiles far faster than a sort.
    for _ in range(24):
        middle, inside = 0.5 * (low + scale), 0
        for index in range(count):
            inside += distances[index] <= middle
        low, scale = (middle, scale) if inside < MOST_SAMPLES else (low, middle)
    kept = 0
    for index in range(count):
        if distances[index] <= scale and kept < MOST_SAMPLES:
            found[kept] = found[index]
            kept += 1
    return kept, scale
