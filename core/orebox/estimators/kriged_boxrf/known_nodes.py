"""Values at a lattice's nodes, kept because neighbouring tiles need many of the same ones."""

from collections import OrderedDict
from collections.abc import Callable

import numpy as np

from orebox.base.record import Array

SIDE = 8
MOST_BRICKS = 4096


class KnownNodes:
    """They are kept in cubic bricks, of which the oldest go first.

    Threads need no lock: at worst, two of them work out the same values.
    """

    def __init__(self, columns: int) -> None:
        self._columns = columns
        self._bricks: OrderedDict[bytes, tuple[Array, Array]] = OrderedDict()

    def at(self, nodes: Array, work_out: Callable[[Array], Array]) -> Array:
        """A row for each node, given as three whole numbers. `work_out` gives those not known."""
        corners, within = np.divmod(nodes, SIDE)
        order, places = np.lexsort(corners.T), within @ [1, SIDE, SIDE * SIDE]
        groups = np.split(order, 1 + np.flatnonzero(np.diff(corners[order], axis=0).any(axis=1)))
        bricks = [self._brick(corners[rows[0]].tobytes()) for rows in groups]
        missing = [
            rows[~known[places[rows]]] for rows, (known, _) in zip(groups, bricks, strict=True)
        ]
        found, wanted = np.empty((len(nodes), self._columns)), np.concatenate(missing)
        found[wanted] = work_out(nodes[wanted].astype(float))
        for rows, new, (known, values) in zip(groups, missing, bricks, strict=True):
            values[places[new]] = found[new]
            known[places[new]] = True
            found[rows] = values[places[rows]]
        return found

    def _brick(self, key: bytes) -> tuple[Array, Array]:
        if len(self._bricks) > MOST_BRICKS:
            self._bricks.popitem(last=False)
        empty = np.zeros(SIDE**3, bool), np.empty((SIDE**3, self._columns))
        return self._bricks.setdefault(key, empty)
