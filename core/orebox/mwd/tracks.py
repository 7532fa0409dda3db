"""The strip log of a blast hole. The last step that has run draws it all, its own tracks first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from orebox.base.figures import Track
from orebox.mwd.channels import APR, SPECIFIC_ENERGY
from orebox.mwd.faults import REMOVALS
from orebox.mwd.profiles import edges_around, run_ends
from orebox.mwd.transfer import ENDS, STARTS

if TYPE_CHECKING:
    from orebox.base.record import Array
    from orebox.mwd.blast_holes import BlastHoles
    from orebox.mwd.cleaning import CleanedReadings
    from orebox.mwd.labels import Labels
    from orebox.mwd.pairing import Pairs
    from orebox.mwd.profiles import Profiles

DERIVED_TRACKS = {APR: (f"{APR} × 1000", 1000), SPECIFIC_ENERGY: (f"{SPECIFIC_ENERGY} (MPa)", 1)}


def raw_tracks(readings: BlastHoles, hole: str) -> list[Track]:
    if not len(rows := readings.readings_of(hole)):
        return []
    edges = edges_around(readings.depths[rows], np.array([0, len(rows)]), readings.spacing)
    return [
        Track(readings.titled(name), *edges, pd.DataFrame({"Raw": _within_view(raw, raw)}))
        for name, raw in zip(readings.values, readings.values.iloc[rows].to_numpy().T, strict=True)
    ]


def cleaned_tracks(readings: BlastHoles, cleaned: CleanedReadings, hole: str) -> list[Track]:
    if not len(rows := readings.readings_of(hole)):
        return []
    profiles = cleaned.profiles
    edges = edges_around(readings.depths[rows], np.array([0, len(rows)]), profiles.cell_length)
    causes, worst = [name for name, _ in REMOVALS.values()], cleaned.faults[rows].max(axis=1)
    tracks = [_blocks("Removed", "cause", *edges, worst - 1, causes)]
    for name, values in profiles.values.items():
        kept = values.to_numpy()[cleaned.cell_of[rows]]
        if name in readings.values:
            raw = _within_view(readings.values[name].to_numpy()[rows], kept)
            title, curves = readings.titled(name), {"Raw": raw, "Cleaned": kept}
        else:
            # These are ratios, which run away wherever the bit is barely loaded.
            title, scale = DERIVED_TRACKS[name]
            curves = {title: scale * _within_view(kept, kept, tail=0.15)}
        tracks.append(Track(title, *edges, pd.DataFrame(curves)))
    return tracks


def log_tracks(profiles: Profiles, pairs: Pairs, hole: str) -> list[Track]:
    """The nearest log, level with the blast hole."""
    found = np.flatnonzero((profiles.holes == hole) & (pairs.nearest["log"] != "").to_numpy())
    if not len(found):
        return []
    name, distance = pairs.nearest.iloc[found[0]]
    log = pairs.logs[pairs.logs["hole"] == name]
    collar, down = profiles.collars[found[0]], profiles.directions[found[0]]
    depths = np.sort([(log[end].to_numpy() - collar) @ down for end in (STARTS, ENDS)], axis=0)
    depths = depths.clip(0, profiles.edges[1][profiles.cells_of(hole)][-1])
    run = ((log["unit"] != log["unit"].shift()) | (log["from"] > log["to"].shift())).cumsum()
    blocks = (
        log.assign(top=depths[0], bottom=depths[1])
        .groupby(run)
        .agg({"top": "min", "bottom": "max", "unit": "first"})
        .query("bottom > top")
    )
    units = pd.DataFrame({"unit": pd.Categorical(blocks["unit"], unit_names(pairs))})
    title = f"Log {name}, {distance:.1f} {profiles.length_unit} away"
    return [Track(title, blocks["top"].to_numpy(), blocks["bottom"].to_numpy(), units)]


def label_tracks(labels: Labels, pairs: Pairs | None, hole: str) -> list[Track]:
    cells = labels.profiles.cells_of(hole)
    if cells.start == cells.stop:
        return []
    tops, bottoms = (edge[cells] for edge in labels.profiles.edges)
    # A unit takes its colour from its place among the names, so the log's units count too.
    names = sorted({*labels.model.units, *(unit_names(pairs) if pairs else ())})
    units = labels.names(labels.units[cells]).set_categories(names).codes
    probabilities = pd.DataFrame(labels.probabilities[cells], columns=labels.model.units)
    doubts = labels.uncertain[cells].astype(int) - 1
    return [
        _blocks("Label", "unit", tops, bottoms, units, names),
        *(log_tracks(labels.profiles, pairs, hole) if pairs else ()),
        Track("Probability", tops, bottoms, probabilities),
        _blocks("Uncertain", "doubt", tops, bottoms, doubts, ["Uncertain"]),
    ]


def unit_names(pairs: Pairs) -> list[str]:
    return sorted(pairs.logs["unit"].unique())


def _blocks(
    title: str, column: str, tops: Array, bottoms: Array, codes: Array, names: Sequence[str]
) -> Track:
    """Runs of one of the names as blocks. A code of -1 is left blank."""
    first = np.flatnonzero(np.r_[True, (codes[1:] != codes[:-1]) | (tops[1:] > bottoms[:-1])])
    last = run_ends(first, len(codes))
    shown = codes[first] >= 0
    values = pd.DataFrame({column: pd.Categorical.from_codes(codes[first][shown], list(names))})
    return Track(title, tops[first][shown], bottoms[last][shown], values)


def _within_view(curve: Array, usual: Array, tail: float = 0.03) -> Array:
    """A spike is cut off at the edge of the track, or it would flatten the rest of the curve."""
    if np.isnan(usual).all():
        return curve
    low, high = np.nanquantile(usual, [tail, 1 - tail])
    margin = 2 * (high - low) or np.inf
    return curve.clip(low - margin, high + margin)
