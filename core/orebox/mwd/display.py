"""Blast holes as segments and tracks, for the steps that show them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from orebox.base.figures import Track
from orebox.base.record import Array
from orebox.base.shapes import Segments, Shape
from orebox.mwd.profiles import Profiles, run_ends, run_starts

MOST_SEGMENTS = 300_000


def segments(
    name: str, profiles: Profiles, cells: pd.DataFrame, colour_by: str, visible: bool = True
) -> list[Shape]:
    """The holes that have a position, with the columns of `cells` to colour by.

    On a large site a segment stands for several cells, but never for two units.
    """
    stride = 1 + len(cells) // MOST_SEGMENTS
    keys = [cells[column].to_numpy() for column in cells.select_dtypes(bool)]
    keys += [cells[column].cat.codes.to_numpy() for column in cells.select_dtypes("category")]
    first = run_starts(profiles, np.arange(len(cells)) // stride, *keys)
    last = run_ends(first, len(cells))
    placed = np.isfinite(profiles.collars[profiles.hole_of[first]]).all(axis=1)
    if not placed.any():
        return []
    first, last = first[placed], last[placed]
    holes = profiles.hole_of[first]
    attributes = cells.iloc[(first + last) // 2].reset_index(drop=True)
    attributes.insert(0, "hole", pd.Categorical.from_codes(holes, profiles.holes))
    tops, bottoms = profiles.edges
    return [
        Segments(
            name=name,
            starts=profiles.positions(holes, tops[first]),
            ends=profiles.positions(holes, bottoms[last]),
            attributes=attributes,
            colour_by=colour_by,
            visible=visible,
        )
    ]


def block_track(
    title: str, column: str, tops: Array, bottoms: Array, codes: Array, names: Sequence[str]
) -> Track:
    """Runs of one of the names as blocks. A code of -1 is left blank."""
    first = np.flatnonzero(np.r_[True, (codes[1:] != codes[:-1]) | (tops[1:] > bottoms[:-1])])
    last = run_ends(first, len(codes))
    shown = codes[first] >= 0
    values = pd.DataFrame({column: pd.Categorical.from_codes(codes[first][shown], list(names))})
    return Track(title, tops[first][shown], bottoms[last][shown], values)
