"""The ground that two block models share, whatever their block sizes, origins and bearings."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.blocks.model import Blocks
from orebox.comparison.reported import ReportedModel, ratio
from orebox.drillholes.columns import counting
from orebox.drillholes.terms import METRES
from orebox.grid.grid import Grid

PAIRS_AT_ONCE = 500_000
POINTS_ALONG = 3
TOP_UPS = 20
SLIVER, ROUNDING = 1e-6, 1e-9
FOOT = METRES["ft"]


class Pieces(NamedTuple):
    """Each is the volume that a row of the first model shares with a row of the second."""

    first: Array
    second: Array
    volumes: Array


def shared_rock(first: ReportedModel, second: ReportedModel, feedback: Feedback) -> Pieces:
    """Where in a part-filled block its rock lies is not known, so as much as can be is shared."""
    rows, others, space = overlay(first.resource, second.resource, feedback)
    own, theirs = space * filled(first)[rows], space * filled(second)[others]
    if first.resource.divided or second.resource.divided:
        volumes = _matched_by_domain(first, second, Pieces(rows, others, space), own, theirs)
    else:
        volumes = np.minimum(own, theirs)
    volumes = _topped_up(first, second, Pieces(rows, others, volumes), space)
    return Pieces(*(part[volumes > 0] for part in (rows, others, volumes)))


def unshared(model: ReportedModel, rows: Array, shared: Array) -> Array:
    """The volume of each row that the other model lacks."""
    left = model.volumes - np.bincount(rows, shared, len(model.resource))
    return np.where(np.abs(left) > ROUNDING * model.volumes, left, 0)


def filled(model: ReportedModel) -> Array:
    """The share of each row's box that counts."""
    return model.resource.shares(model.sums.column) / model.resource.fractions


def overlay(first: Blocks, second: Blocks, feedback: Feedback) -> Pieces:
    """Exact if the grids are parallel. Otherwise the second's blocks are measured by points."""
    grid, other = _grid(first), _grid(second)
    parallel = np.allclose(grid.axes, other.axes, rtol=0, atol=1e-9)
    parts = (_crossings if parallel else _sampled)(first, second, feedback)
    return Pieces(*map(np.concatenate, zip(*parts, strict=True)))


def same_lattice(grid: Grid, other: Grid) -> bool:
    shift = grid.measured(np.array(other.corner))
    return np.allclose(grid.steps, other.steps) and np.allclose(shift, shift.round(), atol=SLIVER)


def apart(names: tuple[str, str], places: tuple[Array, Array]) -> InputError:
    """The error for two sets of positions that have no ground in common."""
    spans = [
        ", ".join(
            f"{axis} {low:,.0f} to {high:,.0f}"
            for axis, low, high in zip("xyz", xyz.min(axis=0), xyz.max(axis=0), strict=True)
        )
        for xyz in places
    ]
    own, other = places
    trials = {
        "They meet in plan, so check the datum of the elevations.": other,
        "They would meet with x and y swapped.": other[:, [1, 0, 2]],
        "They would meet if the first were in metres and the second in feet.": other * FOOT,
        "They would meet if the first were in feet and the second in metres.": other / FOOT,
    }
    hints = [hint for hint, moved in trials.items() if meet(own[:, :2], moved[:, :2])]
    if meet(own, other):
        hints = ["Their extents meet, but not where there are grades."]
    return InputError(
        f"{names[0]} and {names[1]} have no ground in common, and may be in other coordinates. "
        f"The first spans {spans[0]}; the second {spans[1]}. "
        + (hints[0] if hints else "Export both on one grid and in one length unit.")
    )


def meet(own: Array, other: Array) -> bool:
    """Whether the extents of two sets of positions do."""
    return bool(((own.min(0) <= other.max(0)) & (other.min(0) <= own.max(0))).all())


def _grid(blocks: Blocks) -> Grid:
    assert isinstance(blocks.grid, Grid)
    return blocks.grid


def _corners(blocks: Blocks, rows: Array) -> Array:
    """The lowest and highest, in blocks from the grid's corner: (n, 2, 3)."""
    return _grid(blocks).indices(blocks.cells[rows])[:, np.newaxis] + blocks.extents(rows)


def _chunks(first: Blocks, second: Blocks, each: float, feedback: Feedback) -> Iterator[Array]:
    """Rows of the second model, where each meets so many of the first's cells."""
    crowding = len(first) / (1 + np.count_nonzero(np.diff(first.cells)))
    count = 1 + int(len(second) * each * crowding / PAIRS_AT_ONCE)
    for done, rows in enumerate(np.array_split(np.arange(len(second)), min(count, len(second)))):
        feedback.progress(done / count)
        yield rows


def _rows_in(blocks: Blocks, indices: Array) -> tuple[Array, Array]:
    """The rows in each of these cells, each with its cell's place among them."""
    counts = _grid(blocks).counts
    cells = np.ravel_multi_index(tuple(indices.T), counts, mode="clip", order="F")
    starts, ends = (np.searchsorted(blocks.cells, cells, side) for side in ("left", "right"))
    owners, places = counting((ends - starts) * ((indices >= 0) & (indices < counts)).all(axis=1))
    return owners, starts[owners] + places


def _crossings(first: Blocks, second: Blocks, feedback: Feedback) -> Iterator[Pieces]:
    grid, other = _grid(first), _grid(second)
    start, scale = grid.measured(np.array(other.corner)), np.divide(other.size, grid.size)
    for rows in _chunks(first, second, np.prod(scale + 1), feedback):
        boxes = start + _corners(second, rows) * scale
        low = np.floor(boxes[:, 0] + SLIVER).clip(0, grid.counts).astype(np.int64)
        spans = np.ceil(boxes[:, 1] - SLIVER).clip(0, grid.counts).astype(np.int64) - low
        near, places = counting(spans.clip(0).prod(axis=1))
        places, i = np.divmod(places, spans[near, 0])
        k, j = np.divmod(places, spans[near, 1])
        owners, found = _rows_in(first, low[near] + np.column_stack([i, j, k]))
        own, theirs = _corners(first, found), boxes[near[owners]]
        sides = np.minimum(own[:, 1], theirs[:, 1]) - np.maximum(own[:, 0], theirs[:, 0])
        met = (sides > SLIVER).all(axis=1)
        yield Pieces(found[met], rows[near[owners]][met], (sides[met] * grid.size).prod(axis=1))


def _sampled(first: Blocks, second: Blocks, feedback: Feedback) -> Iterator[Pieces]:
    grid, other = _grid(first), _grid(second)
    along = np.ceil(POINTS_ALONG * np.maximum(1, np.divide(other.size, grid.size))).astype(int)
    shares = np.array(list(product(*((np.arange(count) + 0.5) / count for count in along))))
    for rows in _chunks(first, second, len(shares), feedback):
        low, high = _corners(second, rows).swapaxes(0, 1)
        places = low[:, np.newaxis] + shares * (high - low)[:, np.newaxis]
        points = grid.measured(other.positions(places.reshape(-1, 3)))
        owners, found = _rows_in(first, np.floor(points).astype(np.int64))
        boxes = _corners(first, found)
        inside = ((points[owners] >= boxes[:, 0]) & (points[owners] < boxes[:, 1])).all(axis=1)
        keys = (owners // len(shares) * len(first) + found)[inside]
        pairs, counts = np.unique_counts(keys)
        near, found = np.divmod(pairs, len(first))
        volumes = ((high - low) * other.size).prod(axis=1)
        yield Pieces(found, rows[near], volumes[near] * counts / len(shares))


def _topped_up(first: ReportedModel, second: ReportedModel, pieces: Pieces, space: Array) -> Array:
    """Rock that is left over in two blocks moves into the `space` where they cross.

    Otherwise a mere shift of the grid would show the edge of the model as lost and gained.
    """
    volumes = pieces.volumes.copy()
    roomy = np.flatnonzero(space - volumes > SLIVER * space)
    sides = (first, pieces.first), (second, pieces.second)
    for _ in range(TOP_UPS):
        left = [unshared(model, rows, volumes)[rows[roomy]] for model, rows in sides]
        both = (left[0] > 0) & (left[1] > 0)
        roomy, room = roomy[both], (space - volumes)[roomy[both]].clip(0)
        offers = [
            own[both] * ratio(room, np.bincount(rows[roomy], room)[rows[roomy]])
            for own, (_, rows) in zip(left, sides, strict=True)
        ]
        volumes[roomy] += np.nan_to_num(np.min([room, *offers], axis=0))
    return volumes


def _matched_by_domain(
    first: ReportedModel, second: ReportedModel, pieces: Pieces, own: Array, theirs: Array
) -> Array:
    """Within a divided block a domain keeps what it can, and the rest is shared out pro rata."""
    models, rows = (first, second), pieces[:2]
    domains = [np.asarray(m.labels("domain", ""))[r] for m, r in zip(models, rows, strict=True)]
    site, other_site = (
        m.resource.cells[r] if m.resource.divided else r for m, r in zip(models, rows, strict=True)
    )

    def summed(values: Array, *keys: Array) -> Array:
        return pd.Series(values).groupby(list(keys), sort=False).transform("sum").to_numpy()

    kept = np.where(domains[0] == domains[1], np.minimum(own, theirs), 0)
    left = own - summed(kept, pieces.first, other_site)
    wanted = theirs - summed(kept, pieces.second, site)
    most = np.maximum(summed(left, pieces.second, site), summed(wanted, pieces.first, other_site))
    return kept + left * wanted / np.where(most > 0, most, 1)
