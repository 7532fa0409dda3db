"""Where vertical lines pass through the drilled ground, and the core that stands for each part."""

import numpy as np

from orebox.base.compiled.lanes import lane_helper, lane_kernel
from orebox.base.record import Array
from orebox.drillholes.database import Intervals
from orebox.geometry.kdtree import build_tree, pairs_within
from orebox.geometry.spans import Spans
from orebox.ground.prisms import Prisms

# A crossing: its prism, its two elevations, the depths down the prism's hole beside those, and
# its squared distance from that hole.
PRISM, LOW, HIGH, UNDER, OVER, DISTANCE = range(6)


def spans_through(prisms: Prisms, core: Intervals, lines: Array, low: float, high: float) -> Spans:
    """The ground along columns of lines, (columns, lines, 2), at least between two elevations.

    `core` covers every hole from end to end, and each span takes the "label" of the run beside it.
    """
    lines, (lows, highs) = np.ascontiguousarray(lines), prisms.bounds
    west, east = lines.min(axis=(0, 1)), lines.max(axis=(0, 1))
    rows = prisms.meeting(np.append(west, low), np.append(east, high))
    rows = rows[np.argsort(lows[rows, 2], kind="stable")]
    middles, halves = lines.mean(axis=1), (highs[rows, :2] - lows[rows, :2]) / 2
    radii = np.hypot(*halves.T) + np.linalg.norm(lines - middles[:, np.newaxis], axis=2).max()
    own, columns = pairs_within(build_tree(middles), lows[rows, :2] + halves, radii + 1e-6)
    order = np.argsort(columns.astype(np.min_scalar_type(len(lines))), kind="stable")
    starts = np.searchsorted(columns[order], np.arange(len(lines) + 1))
    shapes = prisms.starts, prisms.ends, prisms.axes, prisms.depths, *prisms.faces(rows)
    firsts = np.searchsorted(core.holes, np.arange(prisms.holes.max() + 2))
    runs = prisms.holes, firsts, core.bottoms, core.values["label"]
    given = shapes, prisms.bounds, prisms.gaps, runs, lines, starts, rows[own[order]]
    crossed, found = np.empty((np.diff(starts).max() + 1, 6)), np.empty((4 * lines.size, 4))
    while (count := _spans(*given, crossed, found)) == len(found):
        found = np.empty((4 * len(found), 4))
    numbers, bottoms, tops, labels = np.ascontiguousarray(found[:count].T)
    return Spans(numbers.astype(np.int64), bottoms, tops, labels.astype(np.int64))


@lane_kernel
def _spans(
    shapes: tuple[Array, ...],
    bounds: Array,
    gaps: Array,
    runs: tuple[Array, ...],
    lines: Array,
    starts: Array,
    near: Array,
    crossed: Array,
    found: Array,
) -> int:
    """Fill `found` with each span's line, low, high and label, and count them."""
    count = np.int64(0)
    for column in range(lines.shape[0]):
        for place in range(lines.shape[1]):
            x, y = lines[column, place, 0], lines[column, place, 1]
            total = _cross(shapes, bounds, near[starts[column] : starts[column + 1]], x, y, crossed)
            line = column * lines.shape[1] + place
            count = _along(crossed[:total], gaps, runs, line, found, count)
    return int(count)


@lane_helper
def _cross(
    shapes: tuple[Array, ...], bounds: Array, near: Array, x: float, y: float, crossed: Array
) -> int:
    """Fill `crossed` with the line's crossings, the lowest first, and count them."""
    starts, ends, axes, depths, offsets, faces = shapes
    count = 0
    for own in near:
        lows, highs = bounds[0, np.uint64(own)], bounds[1, np.uint64(own)]
        if max(lows[0] - x, x - highs[0], lows[1] - y, y - highs[1]) > 1e-6:
            continue
        east, north = x - starts[own, 0], y - starts[own, 1]
        dx, dy = ends[own, 0] - starts[own, 0], ends[own, 1] - starts[own, 1]
        dz = ends[own, 2] - starts[own, 2]
        length = dx * axes[own, 0] + dy * axes[own, 1] + dz * axes[own, 2]
        # The share of the way from start to end is `share + rate * z`.
        share, rate = (east * axes[own, 0] + north * axes[own, 1]) / length, axes[own, 2] / length
        low, high = _narrowed(-np.inf, np.inf, -rate, share)
        low, high = _narrowed(low, high, rate, 1 - share)
        for face in range(np.uint64(offsets[own]), np.uint64(offsets[own + 1])):
            room = faces[face, 3] - faces[face, 0] * east - faces[face, 1] * north
            low, high = _narrowed(low, high, faces[face, 2], room)
        if not low < high:
            continue
        row, middle = count, share + rate * (low + high) / 2
        while row and crossed[row - 1, LOW] > starts[own, 2] + low:
            for part in range(6):
                crossed[row, part] = crossed[row - 1, part]
            row -= 1
        first, span = depths[own, 0], depths[own, 1] - depths[own, 0]
        crossed[row, PRISM], count = own, count + 1
        crossed[row, LOW], crossed[row, HIGH] = starts[own, 2] + low, starts[own, 2] + high
        crossed[row, UNDER] = first + span * (share + rate * low)
        crossed[row, OVER] = first + span * (share + rate * high)
        east, north, up = east - middle * dx, north - middle * dy, (low + high) / 2 - middle * dz
        crossed[row, DISTANCE] = east * east + north * north + up * up
    return count


@lane_helper
def _narrowed(low: float, high: float, slope: float, room: float) -> tuple[float, float]:
    """The part of a range of z in which slope x z is no more than the room."""
    if abs(slope) < 1e-9:
        return (low, high) if room >= -1e-6 else (np.inf, -np.inf)
    # With no branch on the sign, which is as often one as the other.
    limit, side = room / slope, np.copysign(np.inf, slope)
    return max(low, min(limit, -side)), min(high, max(limit, -side))


@lane_helper
def _along(
    crossed: Array, gaps: Array, runs: tuple[Array, ...], line: int, found: Array, count: int
) -> int:
    """Add a line's spans. Where prisms overlap, the nearer hole's core stands for the ground."""
    first, last, reached = 0, -1, -np.inf
    while first < len(crossed):
        if crossed[first, HIGH] <= reached:
            first += 1
            continue
        start = max(reached, crossed[first, LOW])
        best, row = first, first + 1
        while row < len(crossed) and crossed[row, LOW] <= start:
            if crossed[row, HIGH] > start and crossed[row, DISTANCE] < crossed[best, DISTANCE]:
                best = row
            row += 1
        end = min(crossed[best, HIGH], crossed[row, LOW] if row < len(crossed) else np.inf)
        prism = int(crossed[best, PRISM])
        if last >= 0 and 0 < start - reached <= max(gaps[last], gaps[prism]):
            start = (start + reached) / 2
            found[count - 1, 2] = start
        count = _beside_core(crossed[best], runs, start, end, line, found, count)
        last, reached = prism, end
    return count


@lane_helper
def _beside_core(
    crossing: Array,
    runs: tuple[Array, ...],
    start: float,
    end: float,
    line: int,
    found: Array,
    count: int,
) -> int:
    """Add the part of a crossing between two elevations, cut where the core's label changes."""
    holes, firsts, bottoms, labels = runs
    hole, low, under = holes[int(crossing[PRISM])], crossing[LOW], crossing[UNDER]
    first, last = firsts[hole], firsts[hole + 1] - 1
    rate = (crossing[OVER] - under) / (crossing[HIGH] - low)
    run = first + np.searchsorted(bottoms[first:last], under + rate * max(start - low, 0.0))
    while start < end:
        top = end
        if rate > 0 and run < last:
            top = min(end, low + (bottoms[run] - under) / rate)
        elif rate < 0 and run > first:
            top = min(end, low + (bottoms[run - 1] - under) / rate)
        if top > start and count < len(found):
            before = found[max(count - 1, 0)]
            if not (
                count and before[0] == line and before[2] == start and before[3] == labels[run]
            ):
                found[count, 0], found[count, 1], found[count, 3] = line, start, labels[run]
                count += 1
            found[count - 1, 2] = top
        start, run = max(start, top), run + (1 if rate > 0 else -1)
    return count
