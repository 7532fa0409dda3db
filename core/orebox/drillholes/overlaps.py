"""Sorting an interval table, and sharing out the ground that several of its rows claim."""

import numpy as np

from orebox.base.kernel import kernel
from orebox.base.record import Array
from orebox.drillholes.database import depth_keys, filled, first_of_each
from orebox.drillholes.rows import Rows

_RULE = "Overlapped ground goes to the shorter interval, or else to the earlier row."


def untangle(rows: Rows) -> None:
    """Leave the rows in order with no overlaps. Their fields "top" and "bottom" are depth keys."""
    # The values wait where they are, found by "order", so that they move once and not at each rule.
    values, rows.values = rows.values, {}
    rows.fields["order"] = np.arange(len(rows))
    _sort(rows)
    _merge_repeats(rows, values)
    top, bottom = rows["top"], rows["bottom"]
    tangled = np.append(False, top[1:] < np.maximum.accumulate(bottom)[:-1])
    tangled[:-1] |= bottom[:-1] > top[1:]
    shared = _share_out(rows, values, tangled) if tangled.any() else {}
    rows.values = rows.taken(values, rows["order"])
    for name, (places, cells) in shared.items():
        rows.values[name][places] = cells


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


class _Claims:
    """The overlapping rows, on ground cut at every one of their ends.

    A claim is stronger for having values, then for being shorter, then for coming earlier. So a
    mistyped depth cannot swallow the intervals below it.
    """

    def __init__(self, rows: Rows, values: dict[str, Array], tangled: Array) -> None:
        top, bottom, order = (rows[field][tangled] for field in ("top", "bottom", "order"))
        edges, given = np.unique(np.append(top, bottom), return_index=True)
        self.depths = np.append(rows["from"][tangled], rows["to"][tangled])[given]
        empty = np.ones(len(tangled), bool)
        for column in values.values():
            empty &= ~filled(column[order])
        ranks = np.lexsort((order, bottom - top, empty))
        self.rows = tangled[ranks]
        self.firsts, self.lasts = np.searchsorted(edges, [top[ranks], bottom[ranks]])

    def owners(self, among: Array | slice = slice(None)) -> Array:
        """The row that wins the ground below each cut, or -1."""
        return _paint(self.rows[among], self.firsts[among], self.lasts[among], len(self.depths))


@kernel
def _paint(rows: Array, firsts: Array, lasts: Array, count: int) -> Array:
    """Strongest first. `free` leads past ground that is taken, which keeps the time linear."""
    owners, free = np.full(count, -1), np.arange(count)
    for claim in range(len(rows)):
        at = firsts[claim]
        while at < lasts[claim]:
            if free[at] == at:
                owners[at], free[at] = rows[claim], at + 1
            free[at] = free[free[at]]
            at = free[at]
    return owners


def _share_out(
    rows: Rows, values: dict[str, Array], tangled: Array
) -> dict[str, tuple[Array, Array]]:
    """Cut the tangled rows to the pieces that they win. Returns the pieces' places and values."""
    claims = _Claims(rows, values, np.flatnonzero(tangled))
    won = claims.owners()
    cuts = np.flatnonzero(first_of_each(won))
    owned = won[cuts[:-1]] >= 0
    starts, ends = cuts[:-1][owned], cuts[1:][owned]
    owners, tops, bottoms = won[starts], claims.depths[starts], claims.depths[ends]
    _report(rows, tangled, np.bincount(owners, bottoms - tops, len(rows)))

    cells = {}
    for name, column in values.items():
        rows.feedback.check()
        # A piece with a blank takes the value of one weaker row that covers all of it.
        givers = claims.owners(filled(column[rows["order"][claims.rows]]))
        stretch = np.cumsum(first_of_each(givers))
        covered = (givers[starts] >= 0) & (stretch[starts] == stretch[ends - 1])
        cells[name] = column[rows["order"][np.where(covered, givers[starts], owners)]]

    sources = np.repeat(np.arange(len(rows)), ~tangled + np.bincount(owners, minlength=len(rows)))
    rows.keep(sources)
    # The pieces are in order down the holes, and take the places that the tangled rows had.
    places, copies = np.flatnonzero(tangled[sources]), np.searchsorted(sources, owners)
    for column in rows.fields.values():
        column[places] = column[copies]
    rows["from"][places], rows["to"][places] = tops, bottoms
    rows["top"][places] = depth_keys(rows["hole"][places], tops)
    rows["bottom"][places] = depth_keys(rows["hole"][places], bottoms)
    return {name: (places, cells[name]) for name in cells}


def _report(rows: Rows, tangled: Array, kept: Array) -> None:
    lost = tangled & (kept == 0)
    cut = tangled & ~lost & (kept < rows["to"] - rows["from"] - 1e-6)
    rows.note(cut, "Overlapping intervals", f"This row was cut short. {_RULE}", "warning")
    message = f"Other rows cover all of this one, so it only fills their blanks. {_RULE}"
    rows.note(lost, "Overlapping intervals", message, "warning", left_out=True)
