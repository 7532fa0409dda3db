"""Where holes pass through a unit."""

from dataclasses import fields
from typing import Self

import numpy as np

from orebox.base.record import Array, Record, check_shape
from orebox.geology.logs import Logs


class Intercepts(Record):
    """Each runs from the point `firsts` of the logs to the point `lasts`."""

    entries: Array
    exits: Array
    holes: Array
    firsts: Array
    lasts: Array

    def __post_init__(self) -> None:
        check_shape(self.entries, len(self), 3)
        check_shape(self.exits, len(self), 3)

    @classmethod
    def of(cls, logs: Logs, inside: Array, parting: float = 0.0) -> Self:
        """Stretches that are `inside`, carried across any other rock up to `parting` long.

        One in which its hole starts or ends is taken to be at least as long as the others.
        """
        traces, along = np.cumsum(~logs.joined), logs.along(logs.xyz)
        rows = np.flatnonzero(inside)
        apart = (np.diff(rows) > 1) & (np.diff(along[rows]) > parting) | (np.diff(traces[rows]) > 0)
        firsts, lasts = rows[np.r_[True, apart][: len(rows)]], rows[np.r_[apart, True][: len(rows)]]
        long_enough = along[lasts] > along[firsts]
        firsts, lasts = firsts[long_enough], lasts[long_enough]
        entries, exits = logs.xyz[firsts], logs.xyz[lasts]
        at_collar, at_toe = ~logs.joined[firsts], ~logs.continues[lasts]
        lengths = np.linalg.norm(exits - entries, axis=1, keepdims=True)
        if (whole := ~at_collar & ~at_toe).any():
            missing = (exits - entries) * (np.median(lengths[whole]) / lengths - 1).clip(0)
            entries = entries - missing * (at_collar & ~at_toe)[:, np.newaxis]
            exits = exits + missing * at_toe[:, np.newaxis]
        return cls(entries, exits, logs.hole_codes[firsts], firsts, lasts)

    def __len__(self) -> int:
        return len(self.holes)

    def take(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, own.name)[rows] for own in fields(self)))

    @property
    def middles(self) -> Array:
        return (self.entries + self.exits) / 2

    @property
    def lengths(self) -> Array:
        return np.linalg.norm(self.exits - self.entries, axis=1)

    @property
    def headings(self) -> Array:
        return (self.exits - self.entries) / self.lengths[:, np.newaxis]

    def best_in_each_hole(self, costs: Array) -> Array:
        """The rows of those that cost least."""
        order = np.lexsort([costs, self.holes])
        return np.sort(order[np.diff(self.holes[order], prepend=-1) != 0])

    def covered(self, count: int) -> Array:
        """Which of the logs' points lie in any of them."""
        starts, ends = (np.bincount(own, None, count + 1) for own in (self.firsts, self.lasts + 1))
        return np.cumsum(starts - ends)[:-1] > 0
