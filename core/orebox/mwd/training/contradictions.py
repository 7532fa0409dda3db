"""Stretches of paired holes that drill like another unit than the one logged beside them.

A log can miss a band that a blast hole a few metres away crosses. Learnt as the logged unit, the
band would teach the model that such readings prove nothing.
"""

import numpy as np
import pandas as pd

from orebox.base.record import Array
from orebox.mwd.profiles import Profiles

SHORTEST = 1.2  # metres
FEWEST_CELLS = 4
CLEAR_SHARE = 0.8  # of a stretch's cells, that must be like one other unit
WELL_KNOWN = 0.7  # the share of a unit's cells that must be recognised, for any to be doubted


def contradicted(profiles: Profiles, units: Array, likenesses: Array) -> Array:
    """For each cell of such a stretch, the unit that it drills like, and -1 for any other cell.

    `likenesses` are by a model that did not see the cell's log. It is no judge of a unit that it
    often misses, as it does one that few logs meet.
    """
    cells = np.flatnonzero(units >= 0)
    own, like = units[cells], likenesses[cells]
    judged = (np.bincount(own, own == like) >= WELL_KNOWN * np.bincount(own))[own]
    width = max(FEWEST_CELLS, round(SHORTEST * profiles.metre / profiles.cell_length))
    found, holes = np.full(len(units), -1), profiles.hole_of[cells]
    if len(cells) <= width:
        return found
    # A window may span the few cells that cleaning took out, but not two holes.
    firsts, lasts = slice(1 - width), slice(width - 1, None)
    whole = (holes[firsts] == holes[lasts]) & (cells[lasts] - cells[firsts] < 2 * width)
    for unit in range(units.max() + 1):
        against = (like == unit) & (own != unit) & judged
        clear = whole & (np.convolve(against, np.ones(width), "valid") >= CLEAR_SHARE * width)
        found[cells[(np.convolve(clear, np.ones(width)) > 0) & (own != unit)]] = unit
    return found


def stretches(
    profiles: Profiles, units: Array, found: Array, names: tuple[str, ...]
) -> pd.DataFrame:
    """A row for each stretch that `contradicted` found."""
    cells = np.flatnonzero(found >= 0)
    tops, bottoms = (edge[cells] for edge in profiles.edges)
    table = pd.DataFrame(
        {
            "hole": profiles.holes[profiles.hole_of[cells]],
            "from": tops.round(2),
            "to": bottoms.round(2),
            "logged as": np.array(names, object)[units[cells]],
            "drills like": np.array(names, object)[found[cells]],
        }
    )
    kinds = table.drop(columns=["from", "to"])
    apart = table["from"] - table["to"].shift() > SHORTEST * profiles.metre
    runs = ((kinds != kinds.shift()).any(axis=1) | apart).cumsum()
    rules = dict.fromkeys(table, "first") | {"to": "last"}
    return table.groupby(runs).agg(rules).reset_index(drop=True)
