"""Samples indexed for one search, and targets packed for it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from orebox.base.compiled.lanes import WIDTH, lane_helper, lane_zeros, load, store
from orebox.base.record import Array
from orebox.estimators.search.packets import OCTANT_BITS, Index, Lists, Rules, search
from orebox.estimators.search.settings import Search
from orebox.geometry.angles import reducing
from orebox.geometry.kdtree import KDTree, build_tree
from orebox.geometry.packing import packed, packing_order, transformed
from orebox.grades.samples import Samples

RUN_LENGTH = 8
BATCH = 16_384
# Any share of a key's resolution would do that is far from a simple fraction. See `Rules.nudge`.
UNROUND_SHARE = 0.382


class Neighbours(NamedTuple):
    """What a search found for a batch of targets, which lie in packets along the last axis.

    `targets` are their indices, of which the last may repeat to fill a packet, and `xyz` is
    (packets, 3, WIDTH). `rows` is (packets, most, WIDTH): samples, nearest first, and then -1.
    `counts` and `passes` are (packets, WIDTH), and zero where the search failed.
    """

    targets: Array
    xyz: Array
    rows: Array
    counts: Array
    passes: Array


@lane_helper
def gather(found: Neighbours, packet: int, xyz: Array, values: Array, near: Array) -> int:
    """Fill `near`, (most, 4, WIDTH), with each sample's offset from its target, and its value.

    Returns the most samples that any lane has. The other lanes get arbitrary ones to make it up.
    """
    size = 0
    for lane in range(WIDTH):
        size = max(size, int(found.counts[packet, lane]))
    for rank in range(size):
        for lane in range(WIDTH):
            row = max(found.rows[packet, rank, lane], 0)
            near[rank, 0, lane], near[rank, 1, lane] = xyz[row, 0], xyz[row, 1]
            near[rank, 2, lane], near[rank, 3, lane] = xyz[row, 2], values[row]
    for rank in range(size):
        for axis in range(3):
            offset = load(near[rank], axis) - load(found.xyz[packet], axis)
            store(near[rank], axis, offset)
    return size


class Finder:
    """Takes a search that has been derived. Any number of threads may share one."""

    def __init__(self, samples: Samples, settings: Search) -> None:
        self.frame = reducing(settings.ranges or (1, 1, 1), settings.angles or (0, 0, 0))
        self.origin = samples.xyz[0]
        self.rules = _rules(samples, settings)
        self.attempts = [self.rules]
        if (settings.fallback or 0) > settings.passes[-1]:
            wider = settings.replace(passes=(*settings.passes, settings.fallback))
            self.attempts.append(_rules(samples, wider))
        holes = samples.hole_codes if self.rules.per_hole else None
        self.index = _index(transformed(samples.xyz, self.origin, self.frame), holes)

    def batches(self, xyz: Array) -> Iterator[Neighbours]:
        """At least one batch, even for no targets."""
        rules, reduced = self.rules, transformed(xyz, self.origin, self.frame)
        order = packing_order(reduced)
        order = np.append(order, order[-1:].repeat(-len(order) % WIDTH))
        lists = (
            lane_zeros(rules.most),
            lane_zeros(8 * rules.per_octant),
            lane_zeros(rules.per_hole),
        )
        for start in range(0, len(order) or 1, BATCH):
            targets = order[start : start + BATCH]
            rows = np.empty((len(targets) // WIDTH, rules.most, WIDTH), np.int64)
            counts, passes = np.zeros((2, len(rows), WIDTH))
            packets = packed(reduced, targets)
            # The fallback is slower, so only the packets that need it are searched again.
            for tried in self.attempts:
                scratch = Lists(*lists, np.full(len(self.index.first_runs), -1))
                search(self.index, tried, scratch, packets, rows, counts, passes)
                if counts.all():
                    break
            yield Neighbours(targets, packed(xyz, targets), rows, counts, passes)


def _rules(samples: Samples, settings: Search) -> Rules:
    most = min(settings.max_samples or 1, len(samples))
    per_hole = settings.max_per_hole or 0
    if per_hole >= np.bincount(samples.hole_codes).max():
        per_hole = 0
    per_octant = settings.max_per_octant or (most if settings.min_octants > 1 else 0)
    mask = (1 << len(samples).bit_length() + OCTANT_BITS) - 1
    nudge = 1 + UNROUND_SHARE * mask * np.finfo(float).eps
    limits = ((np.square(settings.passes) * nudge).view(np.int64) | mask).view(np.float64)
    least, octants = settings.min_samples, settings.min_octants
    return Rules(least, most, per_hole, min(per_octant, most), octants, mask, nudge, limits)


def _index(points: Array, holes: Array | None) -> Index:
    tree = build_tree(points)
    cut_axes = (tree.highs - tree.lows)[: len(tree.spans) // 2].argmax(axis=1)
    if holes is None:
        unused = np.zeros(0, np.int64)
        return Index(tree, cut_axes, tree, unused, unused, unused)
    holes = holes[tree.order].astype(np.int64)
    # Within a hole, the tree's order keeps neighbours together, whatever the order of the rows.
    by_hole, sizes = np.argsort(holes, kind="stable"), np.bincount(holes)
    opens_run = (np.arange(len(holes)) - np.repeat(sizes.cumsum() - sizes, sizes)) % RUN_LENGTH == 0
    starts, along = np.flatnonzero(opens_run), tree.points[by_hole]
    spans = np.column_stack([starts, np.append(starts[1:], len(holes))])
    bounds = np.minimum.reduceat(along, starts), np.maximum.reduceat(along, starts)
    own_runs = np.empty_like(holes)
    own_runs[by_hole] = opens_run.cumsum() - 1
    first_runs = np.append(0, np.cumsum(-(-sizes // RUN_LENGTH)))
    runs = KDTree(along, tree.order[by_hole], spans, *bounds)
    return Index(tree, cut_axes, runs, first_runs, holes, own_runs)
