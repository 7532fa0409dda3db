"""Where composites start and end, and what they take from the intervals that they cross."""

from typing import Literal

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.record import Array
from orebox.drillholes.database import TICKS, Intervals, counting, depth_keys, first_of_each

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
    holes, tops, bottoms = (
        np.concatenate(parts)
        for parts in zip(
            *(
                (table.holes[kept], table.tops[kept], table.bottoms[kept])
                for table in tables
                for kept in [table.assayed | (table.lengths < gap - 1 / TICKS)]
            ),
            strict=True,
        )
    )
    if len(tables) > 1:
        order = np.argsort(depth_keys(holes, tops), kind="stable")
        holes, tops, bottoms = holes[order], tops[order], bottoms[order]
    first = first_of_each(holes)
    reached = np.maximum.accumulate(depth_keys(holes, bottoms))
    first[1:] |= depth_keys(holes, tops)[1:] - reached[:-1] >= max(1, round(gap * TICKS))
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
    firsts = np.searchsorted(table.bottom_keys, pieces.top_keys, "right")
    counts = np.maximum(np.searchsorted(table.top_keys, pieces.bottom_keys) - firsts, 0)
    piece, place = counting(counts)
    row = firsts[piece] + place
    shared = np.minimum(pieces.bottoms[piece], table.bottoms[row])
    shared -= np.maximum(pieces.tops[piece], table.tops[row])
    return piece, row, shared


def weighted_means(piece: Array, shared: Array, grades: Array, count: int) -> tuple[Array, Array]:
    """Each piece's length-weighted grade, and the length that has one."""
    absent = np.isnan(grades)
    weights = np.where(absent, 0, shared)
    lengths = np.bincount(piece, weights, count)
    with np.errstate(invalid="ignore"):
        means = np.bincount(piece, np.where(absent, 0, grades) * (weights / lengths[piece]), count)
    return np.where(lengths > 0, means, np.nan), lengths


def majority(pieces: Intervals, table: Intervals, column: str) -> Array:
    """The code that covers the most of each piece, the upper one on a tie, or "" for none."""
    piece, row, shared = overlaps(pieces, table)
    places, names = pd.factorize(table.values[column])
    coded = (names != "")[places[row]]
    piece, code, shared = piece[coded], places[row[coded]], shared[coded]
    winners = np.full(len(pieces.holes), -1)
    winners[piece] = code
    if (mixed := np.isin(piece, piece[winners[piece] != code], kind="table")).any():
        pairs, seen, pair = np.unique(
            piece[mixed] * len(names) + code[mixed], return_index=True, return_inverse=True
        )
        order = np.lexsort((seen, -np.bincount(pair, shared[mixed]).round(6), pairs // len(names)))
        best = pairs[order][first_of_each(pairs[order] // len(names))]
        winners[best // len(names)] = best % len(names)
    return np.append(names, "")[winners]
