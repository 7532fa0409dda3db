"""The drilled ground as convex prisms, one round each short length of a hole.

Holes of like direction are cut by a stack of planes. In each slice they form a pattern, whose cells
are the prisms' cross-sections. Steep holes, flat holes and the arms of a fan each get their own
stack, and the ground is the union of them all.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import groupby

import numpy as np

from orebox.base.compiled.lanes import lane_kernel
from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record, check_offsets, check_shape
from orebox.drillholes.columns import counting
from orebox.geometry.mesh import distinct_rows
from orebox.geometry.spacing import usual_spacing
from orebox.ground.cells import cells_of
from orebox.ground.paths import DOWN, Paths
from orebox.ground.pattern import Pattern, least_sharing

SLICES_IN_A_SPACING = 3
MOST_SLICES = 80
MOST_PRISMS = 300_000
STEEP = np.sin(np.radians(35))
SERVED_COSINE = np.cos(np.radians(42))
MEMBER_COSINE = np.cos(np.radians(60))
TRACE_POINTS = 33
SAME_DECIMALS = 6
# Past each end, a hole holds back its neighbours' cells for this many local spacings. Among holes
# of like depth each then ends the ground at its own toe, while a short one leaves no pit.
HELD_BACK = 0.75


class Prisms(Record):
    """Prism p sweeps a polygon from `starts[p]` to `ends[p]`, which are at `depths[p]` in its hole.

    The polygon is square to `axes[p]`, and has `counts[p]` of the `corners`, measured from the
    hole. Ground that lies over or under the prism, in a gap thinner than `gaps[p]`, counts too.
    """

    holes: Array
    depths: Array
    starts: Array
    ends: Array
    axes: Array
    gaps: Array
    counts: Array
    corners: Array

    def __post_init__(self) -> None:
        count = len(self.holes)
        for vectors in (self.starts, self.ends, self.axes):
            check_shape(vectors, count, 3)
        check_shape(self.depths, count, 2)
        check_shape(self.gaps, count)
        check_shape(self.corners, None, 3)
        check_offsets(self.offsets, count, len(self.corners))

    @cached_property
    def offsets(self) -> Array:
        return np.append(0, np.cumsum(self.counts))

    @cached_property
    def bounds(self) -> Array:
        """The lowest and the highest corner of a box round each: (2, prisms, 3)."""
        return self.bounds_along(np.eye(3))

    def meeting(self, low: Array, high: Array) -> Array:
        """In order, those whose bounds, with their gaps above and below, meet a box."""
        order, lows, highs, easts = self._eastward
        strip = slice(np.searchsorted(easts, low[0]), np.searchsorted(lows[0], high[0], "right"))
        near = (lows[:, strip] <= high[:, np.newaxis]) & (highs[:, strip] >= low[:, np.newaxis])
        return np.sort(order[strip][near.all(axis=0)])

    @cached_property
    def _eastward(self) -> tuple[Array, Array, Array, Array]:
        """The order of their western sides, their bounds in it, and the farthest east so far."""
        order, slack = np.argsort(self.bounds[0, :, 0]), np.outer([0, 0, 1], self.gaps)
        lows, highs = self.bounds[0].T - slack, self.bounds[1].T + slack
        lows, highs = lows.take(order, axis=1), highs.take(order, axis=1)
        return order, lows, highs, np.maximum.accumulate(highs[0])

    def bounds_along(self, axes: Array) -> Array:
        starts, ends, corners = self.starts @ axes.T, self.ends @ axes.T, axes @ self.corners.T
        return np.array(
            [
                extreme(starts, ends) + extreme.reduceat(corners, self.offsets[:-1], axis=1).T
                for extreme in (np.minimum, np.maximum)
            ]
        )

    def faces(self, rows: Array) -> tuple[Array, Array]:
        """Where each prism's sides start, of which only these prisms have any; and each side's
        outward normal and, last, its distance from the hole in the same measure.

        Those of every prism would take more memory than the prisms do.
        """
        counts = np.zeros_like(self.offsets)
        counts[rows + 1] = self.counts[rows]
        offsets = np.cumsum(counts)
        faces = np.empty((offsets[-1], 4))
        _faces(self.corners, self.offsets, self._sweeps, rows, offsets, faces)
        return offsets, faces

    @cached_property
    def _sweeps(self) -> Array:
        sweeps = self.ends - self.starts
        return sweeps * np.sign(np.sum(sweeps * self.axes, axis=1, keepdims=True))


@lane_kernel
def _faces(
    corners: Array, firsts: Array, sweeps: Array, rows: Array, offsets: Array, faces: Array
) -> None:
    for prism in rows:
        own, found = corners[firsts[prism] : firsts[prism + 1]], faces[offsets[prism] :]
        u, v, w = sweeps[prism, 0], sweeps[prism, 1], sweeps[prism, 2]
        for corner in range(len(own)):
            here, there = own[corner], own[corner + 1 if corner + 1 < len(own) else 0]
            x, y, z = there[0] - here[0], there[1] - here[1], there[2] - here[2]
            # Corners that all but coincide give no direction.
            if x * x + y * y + z * z < 1e-12:
                x = y = z = 0.0
            face = found[corner]
            face[0], face[1], face[2] = y * w - z * v, z * u - x * w, x * v - y * u
            face[3] = face[0] * here[0] + face[1] * here[1] + face[2] * here[2]


@dataclass(frozen=True)
class Widening:
    """How far the ground goes past the holes.

    Sideways it is `margin` local spacings, or else the distance `reach`. `collars` and `toes` give
    each hole's distance past those ends.
    """

    margin: float
    reach: float
    collars: Array
    toes: Array


def prisms_of(
    paths: Paths, groups: list[Array], spacings: Array, widening: Widening, feedback: Feedback
) -> Prisms:
    """The prisms of each group of holes, on its own. `spacings` has one for each hole."""
    headings = paths.toes - paths.collars
    headings /= np.maximum(np.linalg.norm(headings, axis=1, keepdims=True), 1e-300)
    stacks = [
        (group[members], axis, usual_spacing(spacings[group], group))
        for group in groups
        for members, axis in _directions(headings[group], paths.lengths[group])
    ]
    parts = [
        _stack(paths, *own, spacings, widening, feedback.stage(place, len(stacks)))
        for place, own in enumerate(stacks)
    ]
    names = [field.name for field in fields(Prisms)]
    return Prisms(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def _directions(headings: Array, lengths: Array) -> Iterator[tuple[Array, Array]]:
    """Axes, until every hole is near one, each with the holes that cut its planes well."""
    left = np.ones(len(headings), bool)
    chosen = np.abs(headings[:, 2]) >= STEEP
    axis = (headings * -np.sign(headings[:, 2:]))[chosen].T @ lengths[chosen]
    while left.any():
        if not axis.any():
            spread = (headings[left] * lengths[left, np.newaxis]).T @ headings[left]
            axis = np.linalg.eigh(spread)[1][:, -1]
        cosines = np.abs(headings @ axis) / np.linalg.norm(axis)
        if not (cosines[left] >= SERVED_COSINE).any():
            axis = headings[left][cosines[left].argmax()]
            continue
        yield np.flatnonzero(cosines >= MEMBER_COSINE), axis / np.linalg.norm(axis)
        left, axis = left & (cosines < SERVED_COSINE), 0 * DOWN


def _stack(
    paths: Paths,
    holes: Array,
    axis: Array,
    usual: float,
    spacings: Array,
    widening: Widening,
    feedback: Feedback,
) -> Prisms:
    depths = np.outer(paths.lengths[holes], np.linspace(0, 1, TRACE_POINTS))
    levels = paths.at(holes[:, np.newaxis], depths) @ axis
    backward = levels[:, -1] < levels[:, 0]
    depths[backward], levels[backward] = depths[backward, ::-1], levels[backward, ::-1]
    levels = np.maximum.accumulate(levels - levels.min(), axis=1)
    low, high, held = levels[:, 0], levels[:, -1], HELD_BACK * spacings[holes]
    thinnest = max(high.max() / MOST_SLICES, (high - low).sum() / MOST_PRISMS)
    count = int(np.ceil(high.max() / max(usual / SLICES_IN_A_SPACING, thinnest) - 1e-6))
    step = high.max() / count

    entered, left = np.floor(low / step + 1e-6), np.ceil(high / step - 1e-6)
    left = np.maximum(left, entered + 1)
    firsts = np.minimum(entered, np.round((low - held) / step)).clip(min=0).astype(int)
    lasts = np.maximum(left, np.round((high + held) / step)).clip(max=count).astype(int)
    own, place = counting(lasts - firsts)
    slices = firsts[own] + place
    real = (slices >= entered[own]) & (slices < left[own])

    between = (step * (slices[:, np.newaxis] + [0, 1])).clip(low[own, None], high[own, None])
    apart = np.arange(len(holes))[:, np.newaxis] * (high.max() + 1)
    along = np.interp(between + apart[own], (levels + apart).ravel(), depths.ravel())
    starts, ends = (paths.at(holes[own], end) for end in along.T)
    plane = np.linalg.svd(axis[np.newaxis])[2][1:]
    plane[1] = np.cross(axis, plane[0])
    sites, drifts = (starts + ends) / 2 @ plane.T, (ends - starts) @ plane.T
    sharing = least_sharing(len(holes))

    def cells(rows: Array, _: Feedback) -> tuple[Array, Array, Array]:
        distinct, which = distinct_rows(np.round(sites[rows] / usual * 500) + 0.0)
        widest = np.inf if len(distinct) >= sharing else usual
        pattern = Pattern.of(sites[rows[distinct]], sharing, widest, usual)
        counts, corners = cells_of(
            pattern, drifts[rows[distinct]], widening.margin, usual, widening.reach
        )
        return (np.cumsum(counts) - counts)[which], counts[which], corners @ plane

    def taken(rows: Array, firsts: Array, counts: Array, corners: Array) -> tuple[Array, ...]:
        kept = real[rows] & (counts > 2)
        cell, corner = counting(counts[kept])
        return rows[kept], counts[kept], corners[firsts[kept][cell] + corner]

    by_slice = [np.flatnonzero(slices == number) for number in np.unique(slices[real])]
    # Parallel holes make the same pattern in slice after slice.
    shapes = np.round(np.hstack([sites, drifts]) / usual, SAME_DECIMALS) + 0.0
    alike = [list(own) for _, own in groupby(by_slice, lambda rows: shapes[rows].tobytes())]
    found = zip(alike, feedback.map(cells, [own[0] for own in alike]), strict=True)
    parts = [taken(rows, *shared) for own, shared in found for rows in own]
    rows, counts, corners = map(np.concatenate, zip(*parts, strict=True))
    own, along, starts, ends = own[rows], along[rows], starts[rows], ends[rows]
    past = np.column_stack([widening.collars[holes], widening.toes[holes]])
    past[backward] = past[backward, ::-1]
    outer = np.column_stack([slices[rows] == entered[own], slices[rows] == left[own] - 1])
    stretch = past[own] * outer / np.abs(along[:, 1:] - along[:, :1]).clip(min=1e-9) * [-1, 1]
    return Prisms(
        holes[own],
        along + stretch * (along[:, 1:] - along[:, :1]),
        starts + stretch[:, :1] * (ends - starts),
        ends + stretch[:, 1:] * (ends - starts),
        np.tile(axis, (len(rows), 1)),
        held[own] + step,
        counts,
        corners,
    )
