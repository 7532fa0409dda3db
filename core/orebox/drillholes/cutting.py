"""Where composites start and end, and what they take from the intervals that they cross."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.kernel import kernel
from orebox.base.record import Array
from orebox.drillholes.database import TICKS, Intervals, counting, first_of_each, interleaved

Residual = Literal["merge", "keep", "drop"]

MOST_COMPOSITES = 10_000_000


def commonest_length(tables: list[Intervals]) -> float:
    """The commonest length of the assayed intervals, nearest to the median if there are several."""
    lengths = np.concatenate([table.lengths[table.assayed] for table in tables])
    if not len(lengths):
        return 0.0
    sizes, counts = np.unique(lengths.round(2), return_counts=True)
    commonest = sizes[counts == counts.max()]
    median = sizes[np.searchsorted(np.cumsum(counts), len(lengths) / 2)]
    return float(commonest[np.abs(commonest - median).argmin()] or lengths.mean())


def sampled_runs(tables: list[Intervals], gap: float) -> Intervals:
    """The stretches that the tables cover, bridging unassayed ground shorter than `gap`."""
    parts = [
        table if kept.all() else replace(table, values={}).take(kept)
        for table in tables
        for kept in [table.assayed | (table.lengths < gap - 1 / TICKS)]
    ]
    rows = parts[0] if len(parts) == 1 else interleaved([replace(p, values={}) for p in parts])
    holes, tops, bottoms = rows.holes, rows.tops, rows.bottoms
    reached = np.maximum.accumulate(rows.bottom_keys)
    first = first_of_each(holes)
    first[1:] |= rows.top_keys[1:] - reached[:-1] >= max(1, round(gap * TICKS))
    starts = np.flatnonzero(first)
    return Intervals(holes[starts], tops[starts], np.maximum.reduceat(bottoms, starts), {})


def split_at_contacts(runs: Intervals, domains: Intervals) -> Intervals:
    """The parts of the runs inside each domain, with its name as the value "domain"."""
    names = domains.values["domain"]
    first = first_of_each(names)
    first[1:] |= domains.top_keys[1:] > domains.bottom_keys[:-1]
    last = np.roll(first, -1)
    whole = Intervals(domains.holes[first], domains.tops[first], domains.bottoms[last], {})
    run, domain, _ = overlaps(runs, whole)
    return Intervals(
        runs.holes[run],
        np.maximum(runs.tops[run], whole.tops[domain]),
        np.minimum(runs.bottoms[run], whole.bottoms[domain]),
        {"domain": names[first][domain]},
    )


def cut(runs: Intervals, length: float, residual: Residual) -> Intervals:
    """Each run in pieces of one length. The rule is for last pieces under half of that."""
    spans = runs.lengths
    if (total := spans.sum() / length) > MOST_COMPOSITES:
        raise InputError(
            f"A composite length of {length:g} would make {total:,.0f} composites, and the limit "
            f"is {MOST_COMPOSITES:,}. Give a longer one with --composite."
        )
    whole = np.floor((spans + 0.5 / TICKS) / length)
    rest = spans - whole * length
    short = (rest > 0.5 / TICKS) & (rest < length / 2 - 0.5 / TICKS)
    extra = (rest > 0.5 / TICKS) & (~short | (residual == "keep"))
    counts = np.maximum(whole + extra, residual != "drop").astype(int)
    run, place = counting(counts)
    tops = (runs.tops[run] + place * length).round(8)
    bottoms = (runs.tops[run] + (place + 1) * length).round(8)
    to_the_end = (counts > 0) & ~(short & (residual == "drop"))
    bottoms[np.cumsum(counts)[to_the_end] - 1] = runs.bottoms[to_the_end]
    values = {name: column[run] for name, column in runs.values.items()}
    return Intervals(runs.holes[run], tops, bottoms, values)


def overlaps(pieces: Intervals, table: Intervals) -> tuple[Array, Array, Array]:
    """Every piece and table row that share ground, in order by piece, with the shared length."""
    return _pairs(*((t.top_keys, t.bottom_keys, *_writeable(t)) for t in (pieces, table)))


def _writeable(table: Intervals) -> list[Array]:
    return [np.require(ends, float, ["C", "W"]) for ends in (table.tops, table.bottoms)]


@kernel
def _pairs(pieces: tuple[Array, ...], table: tuple[Array, ...]) -> tuple[Array, Array, Array]:
    """The pieces are in order by top, and may overlap each other. One pass counts, one fills."""
    top_keys, bottom_keys, tops, bottoms = pieces
    row_top_keys, row_bottom_keys, row_tops, row_bottoms = table
    pairs, shared = np.empty((2, 0), np.int32), np.empty(0)
    for filling in (False, True):
        count = first = 0
        for piece in range(len(tops)):
            while first < len(row_tops) and row_bottom_keys[first] <= top_keys[piece]:
                first += 1
            row = first
            while row < len(row_tops) and row_top_keys[row] < bottom_keys[piece]:
                if filling:
                    pairs[0, count], pairs[1, count] = piece, row
                    bottom = min(bottoms[piece], row_bottoms[row])
                    shared[count] = bottom - max(tops[piece], row_tops[row])
                count, row = count + 1, row + 1
        if not filling:
            pairs, shared = np.empty((2, count), np.int32), np.empty(count)
    return pairs[0], pairs[1], shared


@kernel
def weighted_means(
    piece: Array, row: Array, shared: Array, grades: Array, means: Array, lengths: Array
) -> None:
    """Running means, which keep a lone grade exact. `means` and `lengths` start at zero."""
    for pair in range(len(piece)):
        at, grade = piece[pair], grades[row[pair]]
        if grade == grade:
            lengths[at] += shared[pair]
            means[at] += (grade - means[at]) * (shared[pair] / lengths[at])


def majority(pieces: Intervals, table: Intervals, column: str) -> Array:
    """The code that covers the most of each piece, the upper one on a tie, or "" for none."""
    piece, row, shared = overlaps(pieces, table)
    places, names = pd.factorize(table.values[column])
    coded = (names != "")[places[row]]
    piece, code, shared = piece[coded], places[row[coded]], shared[coded]
    winners = np.full(len(pieces.holes), -1)
    winners[piece] = code
    contested = np.zeros(len(winners), bool)
    contested[piece[winners[piece] != code]] = True
    if len(mixed := np.flatnonzero(contested[piece])):
        pairs, seen, pair = np.unique(
            piece[mixed].astype(np.int64) * len(names) + code[mixed],
            return_index=True,
            return_inverse=True,
        )
        order = np.lexsort((seen, -np.bincount(pair, shared[mixed]).round(6), pairs // len(names)))
        best = pairs[order][first_of_each(pairs[order] // len(names))]
        winners[best // len(names)] = best % len(names)
    return np.append(names, "")[winners]
