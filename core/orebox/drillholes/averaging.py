"""What composites take from the intervals that they cross: mean grades and majority codes.

The composites are in order by top, and may overlap each other.
"""

import numpy as np
import pandas as pd

from orebox.base.compiled.kernel import kernel
from orebox.base.record import Array
from orebox.drillholes.columns import for_kernel
from orebox.drillholes.database import Intervals

Ends = tuple[Array, Array, Array, Array]

TIE = 1e-6


def mean_grades(pieces: Intervals, table: Intervals, grade: str) -> tuple[Array, Array]:
    """Each piece's length-weighted mean, and the assayed length behind it."""
    means, lengths = np.empty(len(pieces.holes)), np.empty(len(pieces.holes))
    _means(_ends(pieces), _ends(table), for_kernel(table.values[grade]), means, lengths)
    return means, lengths


def majority(pieces: Intervals, table: Intervals, column: str) -> Array:
    """The code that covers the most of each piece, the upper one on a tie, or "" for none."""
    places, names = pd.factorize(table.values[column])
    winners = np.full(len(pieces.holes), -1)
    _majorities(_ends(pieces), _ends(table), places, names != "", winners)
    return np.append(names, "")[winners]


def _ends(table: Intervals) -> Ends:
    return table.top_keys, table.bottom_keys, for_kernel(table.tops), for_kernel(table.bottoms)


@kernel
def _crossed(pieces: Ends, piece: int, table: Ends, first: int) -> tuple[int, int]:
    """The range of rows that a piece crosses, searched for from the last piece's `first`."""
    top_keys, bottom_keys, _, _ = pieces
    row_top_keys, row_bottom_keys, _, _ = table
    while first < len(row_top_keys) and row_bottom_keys[first] <= top_keys[piece]:
        first += 1
    end = first
    while end < len(row_top_keys) and row_top_keys[end] < bottom_keys[piece]:
        end += 1
    return first, end


@kernel
def _shared(pieces: Ends, piece: int, table: Ends, row: int) -> float:
    _, _, tops, bottoms = pieces
    _, _, row_tops, row_bottoms = table
    return min(bottoms[piece], row_bottoms[row]) - max(tops[piece], row_tops[row])


@kernel
def _means(pieces: Ends, table: Ends, grades: Array, means: Array, lengths: Array) -> None:
    """Running means, which keep a lone grade exact."""
    first = np.int64(0)
    for piece in range(len(means)):
        first, end = _crossed(pieces, piece, table, first)
        mean = length = 0.0
        for row in range(first, end):
            if not np.isnan(grades[row]):
                shared = _shared(pieces, piece, table, row)
                length += shared
                mean += (grades[row] - mean) * (shared / length)
        means[piece], lengths[piece] = mean if length else np.nan, length


@kernel
def _majorities(pieces: Ends, table: Ends, codes: Array, named: Array, winners: Array) -> None:
    covered = np.zeros(len(named))
    first = np.int64(0)
    for piece in range(len(winners)):
        first, end = _crossed(pieces, piece, table, first)
        for row in range(first, end):
            covered[codes[row]] += _shared(pieces, piece, table, row)
        most = 0.0
        for row in range(first, end):
            code = codes[row]
            if named[code] and covered[code] > most + TIE:
                winners[piece], most = code, covered[code]
            covered[code] = 0.0
