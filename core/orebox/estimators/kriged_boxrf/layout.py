"""Laying one tree's boxes over the drilled ground, in the frame where grades are isotropic."""

from typing import NamedTuple

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.kernel import kernel
from orebox.base.record import Array
from orebox.geometry.boxes import box_distance, points_in_box
from orebox.geometry.kdtree import KDTree, build_tree

O = dict(most=300, core=0.8, jit=(0.3, 6.0))  # fmt: skip
BOXES_AT_ONCE = 128
SAMPLES_PER_SITE = 4
LEAST_SITES = 2000


class Boxes(NamedTuple):
    """Box b holds the rows `members[offsets[b]:offsets[b + 1]]` of the samples' tree."""

    centres: Array
    edges: Array
    offsets: Array
    members: Array


def scatter_sites(xyz: Array, spacing: float, rng: np.random.Generator) -> KDTree:
    """Places among and around the samples, which every tree is to cover."""
    count = max(LEAST_SITES, len(xyz) // SAMPLES_PER_SITE)
    low, high = O["jit"]
    strays = spacing * low * (high / low) ** (rng.random((count, 1)) ** 2)
    return build_tree(
        np.resize(rng.permutation(xyz), (count, 3)) + strays * rng.normal(size=(count, 3))
    )


def lay_boxes(
    samples: KDTree, sites: KDTree, sides: Array, rng: np.random.Generator, feedback: Feedback
) -> list[Boxes]:
    """One tree, in batches. `sides` holds the least and greatest of each side, as (3, 2)."""
    waiting = rng.permutation(len(sites.points))
    covered = np.zeros(len(waiting), bool)
    batches = []
    while len(waiting):
        feedback.check()
        turns = np.linalg.qr(rng.normal(size=(BOXES_AT_ONCE, 3, 3)))[0].swapaxes(1, 2)
        edges = np.ascontiguousarray(turns * rng.uniform(*sides.T, (BOXES_AT_ONCE, 3))[..., None])
        frames = 2 * edges / np.square(edges).sum(axis=2, keepdims=True)
        used, starts, scales, offsets, members = _lay(
            samples, sites, waiting, covered, frames, O["most"], O["core"]
        )
        waiting = waiting[used:]
        edges = edges[: len(starts)] * scales[:, None, None]
        batches.append(Boxes(sites.points[starts], edges, offsets, members))
    return batches


@kernel
def _lay(
    samples: KDTree,
    sites: KDTree,
    waiting: Array,
    covered: Array,
    frames: Array,
    most: int,
    core: float,
) -> tuple[int, Array, Array, Array, Array]:
    """Centre each frame on the next site that no box covers yet."""
    starts, scales = np.empty(len(frames), np.int64), np.empty(len(frames))
    offsets, members = np.zeros(len(frames) + 1, np.int64), np.empty(len(frames) * most, np.int32)
    found = np.empty(max(len(samples.points), len(sites.points)), np.int64)
    used, box, scale = 0, 0, 1.0
    while used < len(waiting) and box < len(frames):
        site = waiting[used]
        used += 1
        if covered[site]:
            continue
        centre = sites.points[site]
        count, scale = _shrink(samples, centre, frames[box], scale, most, found)
        if not count:
            continue
        for index in range(count):
            members[offsets[box] + index] = found[index]
        starts[box], scales[box], offsets[box + 1] = site, scale, offsets[box] + count
        for index in range(points_in_box(sites, centre, frames[box] / (scale * core), found)):
            covered[found[index]] = True
        box += 1
    return used, starts[:box], scales[:box], offsets[: box + 1], members[: offsets[box]].copy()


@kernel
def _shrink(
    samples: KDTree, centre: Array, frame: Array, guess: float, most: int, found: Array
) -> tuple[int, float]:
    """Find the samples of a box, shrunk if it is crowded. Returns their count and its scale."""
    scale = guess
    count = points_in_box(samples, centre, frame / scale, found)
    while count <= most and scale < 1:
        scale = min(1.0, 1.3 * scale)
        count = points_in_box(samples, centre, frame / scale, found)
    if count <= most:
        return count, scale
    distances = np.empty(count)
    for index in range(count):
        point = samples.points[found[index]]
        distances[index] = box_distance(centre, frame, point[0], point[1], point[2])
    low = 0.0
    for _ in range(24):
        middle, inside = 0.5 * (low + scale), 0
        for index in range(count):
            inside += distances[index] <= middle
        low, scale = (middle, scale) if inside < most else (low, middle)
    kept = 0
    for index in range(count):
        if distances[index] <= scale and kept < most:
            found[kept] = found[index]
            kept += 1
    return kept, scale
