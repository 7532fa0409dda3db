"""Carrying the logged units across to the blast holes beside them."""

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.mwd.profiles import Profiles

CHUNK_CELLS = 20_000
STARTS, ENDS = ["x_from", "y_from", "z_from"], ["x_to", "y_to", "z_to"]


def near_bench(logs: pd.DataFrame, low: Array, high: Array) -> pd.DataFrame:
    """The logged intervals that reach into a box."""
    starts, ends = logs[STARTS].to_numpy(), logs[ENDS].to_numpy()
    inside = (np.maximum(starts, ends) >= low) & (np.minimum(starts, ends) <= high)
    return logs[inside.all(axis=1)].reset_index(drop=True)


def cut_up(logs: pd.DataFrame, length: float) -> tuple[Array, Array, Array]:
    """Each interval in pieces no longer than `length`: their rows, and their from and to."""
    spans = (logs["to"] - logs["from"]).to_numpy()
    counts = np.ceil(spans / length).clip(1).astype(int)
    rows = np.repeat(np.arange(len(logs)), counts)
    places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    step = (spans / counts)[rows]
    tops = logs["from"].to_numpy()[rows] + places * step
    return rows, tops, tops + step


def nearest_pieces(
    profiles: Profiles, starts: Array, ends: Array, reach: float, feedback: Feedback
) -> tuple[Array, Array]:
    """For each cell, the nearest short piece of log within reach, or -1, and how far it is.

    The cell must lie beside the piece. A log says nothing of the ground beyond its end, or in a
    gap between its intervals.
    """
    from scipy.spatial import KDTree

    middles, along = (starts + ends) / 2, ends - starts
    tree = KDTree(middles)

    def of_chunk(start: int, _: Feedback) -> tuple[Array, Array]:
        cells = slice(start, start + CHUNK_CELLS)
        xyz = profiles.positions(profiles.hole_of[cells], profiles.depths[cells])
        distances, pieces = np.full(len(xyz), np.inf), np.full(len(xyz), -1)
        placed = np.flatnonzero(np.isfinite(xyz).all(axis=1))
        distances[placed], found = tree.query(xyz[placed], distance_upper_bound=reach * (1 + 1e-4))
        placed, found = placed[found < len(middles)], found[found < len(middles)]
        beyond = np.abs(np.sum((xyz[placed] - middles[found]) * along[found], axis=1))
        beside = beyond <= np.sum(along[found] ** 2, axis=1)
        pieces[placed[beside]] = found[beside]
        return pieces, distances

    parts = list(feedback.map(of_chunk, range(0, len(profiles.depths), CHUNK_CELLS)))
    pieces, distances = (np.concatenate(each) for each in zip(*parts, strict=True))
    return pieces, distances
