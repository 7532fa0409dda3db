"""Checks that leave an interval table in order, with no length counted twice."""

from dataclasses import replace

import numpy as np

from orebox.base.record import Array
from orebox.drillholes.database import (
    DEEPEST,
    Intervals,
    depth_keys,
    filled,
    first_of_each,
    interleaved,
)
from orebox.drillholes.rows import Rows
from orebox.drillholes.values import is_density


def check_intervals(rows: Rows, hole_depths: Array) -> Intervals:
    tops, bottoms = rows["from"], rows["to"]
    placed = (tops >= 0) & (tops <= DEEPEST) & (bottoms >= 0) & (bottoms <= DEEPEST)
    message = "From or to is missing, negative or not a number. The row was left out."
    rows.drop(~placed, "No depth", message)
    rows.fields["top"] = depth_keys(rows["hole"], rows["from"])
    rows.fields["bottom"] = depth_keys(rows["hole"], rows["to"])
    message = "To is not greater than from. The row was left out."
    rows.drop(rows["bottom"] <= rows["top"], "Reversed or empty intervals", message)
    if (rows["top"][1:] < rows["bottom"][:-1]).any():
        # The values wait where they are, so that they move once and not at every rule.
        values, rows.values = rows.values, {}
        rows.fields["order"] = np.arange(len(rows))
        _sort(rows)
        _merge_repeats(rows, values)
        _resolve_overlaps(rows, values)
        rows.values = rows.taken(values, rows["order"])
    beyond = rows["to"] > hole_depths[rows["hole"]] + 0.01
    message = "The interval ends below the depth of the hole in the collar table. It was kept."
    rows.note(beyond, "Past the end of the hole", message, "warning")
    gaps = np.zeros(len(rows), bool)
    gaps[1:] = rows["top"][1:] > rows["bottom"][:-1]
    message = "The hole has no row for the ground just above this one."
    rows.note(gaps & ~first_of_each(rows["hole"]), "Gaps", message)
    return Intervals(rows["hole"], rows["from"], rows["to"], rows.values)


def uncovered(table: Intervals, hole_depths: Array) -> Intervals:
    """The stretches between each collar and the end of its hole that a table does not cover."""
    every = np.arange(len(hole_depths))
    starts = np.concatenate([np.zeros(len(every)), table.bottoms])
    ends = np.concatenate([table.tops, hole_depths])
    by_start = np.argsort(np.concatenate([every, table.holes]), kind="stable")
    holes = np.concatenate([table.holes, every])
    by_end = np.argsort(holes, kind="stable")
    gaps = Intervals(holes[by_end], starts[by_start], ends[by_end], {})
    return gaps.take(gaps.bottom_keys > gaps.top_keys)


def with_zero_where_unsampled(table: Intervals, hole_depths: Array) -> Intervals:
    """Blank grades, and gaps in the table's own holes, as zero. A density stays missing."""
    gaps = uncovered(table, hole_depths)
    gaps = gaps.take(np.isin(gaps.holes, table.holes))
    whole = interleaved([table, gaps])
    zeroed = {
        name: np.nan_to_num(whole.values[name]) for name in table.grades if not is_density(name)
    }
    return replace(whole, values=whole.values | zeroed)


def _sort(rows: Rows) -> None:
    """By top, then bottom, then place in the file. Only the tied rows need the slower sort."""
    order = np.argsort(rows["top"])
    first = first_of_each(rows["top"][order])
    tied = ~first | np.append(~first[1:], False)
    ties = order[tied]
    order[tied] = ties[np.lexsort((ties, rows["bottom"][ties], rows["top"][ties]))]
    rows.keep(order)


def _merge_repeats(rows: Rows, values: dict[str, Array]) -> None:
    """Rows for one interval become one row, with the first value given in each column."""
    first = first_of_each(rows["top"]) | first_of_each(rows["bottom"])
    repeats = np.flatnonzero(~first)
    if not len(repeats):
        return
    givers = rows["order"][repeats]
    takers = rows["order"][np.flatnonzero(first)[np.cumsum(first)[repeats] - 1]]
    differs = np.zeros(len(rows), bool)
    for column in values.values():
        given = filled(column[givers])
        giver, taker = givers[given], takers[given]
        fills = first_of_each(taker) & ~filled(column[taker])
        column[taker[fills]] = column[giver[fills]]
        differs[repeats[given]] |= column[giver] != column[taker]
    message = "An earlier row gives this interval other values. The earlier values were used."
    rows.note(differs, "Conflicting repeats", message, "warning", left_out=True)
    message = "The interval repeats an earlier row. It counts once, and fills that row's blanks."
    rows.note(~first & ~differs, "Repeated intervals", message, left_out=True)
    rows.keep(np.flatnonzero(first))


def _resolve_overlaps(rows: Rows, values: dict[str, Array]) -> None:
    """Overlapped ground goes to a row that has values, then to the shorter, then to the earlier.

    So a mistyped depth cannot swallow the intervals below it.
    """
    top, bottom = rows["top"], rows["bottom"]
    tangled = np.append(False, top[1:] < np.maximum.accumulate(bottom)[:-1])
    tangled[:-1] |= bottom[:-1] > top[1:]
    if not tangled.any():
        return
    owners, tops, bottoms = _shares(rows, values, np.flatnonzero(tangled))
    kept = np.bincount(owners, bottoms - tops, len(rows))
    lost = tangled & (kept == 0)
    rule = "Overlapped ground goes to the shorter interval, or else to the earlier row."
    cut = tangled & ~lost & (kept < rows["to"] - rows["from"] - 1e-6)
    rows.note(cut, "Overlapping intervals", f"This row was cut short. {rule}", "warning")
    message = f"Other rows cover all of this one, so it was left out. {rule}"
    rows.note(lost, "Overlapping intervals", message, "warning", left_out=True)

    sources = np.repeat(np.arange(len(rows)), ~tangled + np.bincount(owners, minlength=len(rows)))
    rows.keep(sources)
    # The pieces are in order down the holes, and take the places that the tangled rows had.
    places = np.flatnonzero(tangled[sources])
    copies = np.searchsorted(sources, owners)
    for column in rows.fields.values():
        column[places] = column[copies]
    rows["from"][places], rows["to"][places] = tops, bottoms
    rows["top"][places] = depth_keys(rows["hole"][places], tops)
    rows["bottom"][places] = depth_keys(rows["hole"][places], bottoms)


def _shares(rows: Rows, values: dict[str, Array], tangled: Array) -> tuple[Array, Array, Array]:
    """The pieces that overlapping rows end up with: each one's row, top and bottom."""
    top, bottom = rows["top"][tangled], rows["bottom"][tangled]
    edges, given = np.unique(np.append(top, bottom), return_index=True)
    depths = np.append(rows["from"][tangled], rows["to"][tangled])[given]
    empty = np.ones(len(tangled), bool)
    for column in values.values():
        empty &= ~filled(column[rows["order"][tangled]])
    weakest_first = np.lexsort((rows["order"][tangled], bottom - top, empty))[::-1]
    claims = np.column_stack([tangled, *np.searchsorted(edges, [top, bottom])])[weakest_first]
    owners = np.full(len(edges), -1)
    for start in range(0, len(claims), 10_000):
        rows.feedback.check()
        for row, first, last in claims[start : start + 10_000].tolist():
            owners[first:last] = row
    changes = np.flatnonzero(first_of_each(owners))
    starts, ends = changes[:-1], changes[1:]
    owned = owners[starts] >= 0
    return owners[starts[owned]], depths[starts[owned]], depths[ends[owned]]
