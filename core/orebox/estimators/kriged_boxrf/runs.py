"""A forest's samples in runs of four neighbours.

Boxes mostly hold whole runs, so there is a quarter as much to look up as with single samples.
"""

from typing import NamedTuple

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.record import Array
from orebox.estimators.kriged_boxrf.structures import RUN, Single, Structures, along_axes
from orebox.geometry.kdtree import order_in_groups


class Runs(NamedTuple):
    """Box b has the runs `held[offsets[b]:offsets[b + 1]]`, each with a row of dual `weights`.

    `places` has the samples `along_axes`, run by run.
    """

    offsets: Array
    held: Array
    weights: Array
    places: Array

    @classmethod
    def of(
        cls, xyz: Array, model: Structures, offsets: Array, members: Array, weights: Array
    ) -> Runs:
        order, starts = order_in_groups(xyz, RUN), np.zeros(len(offsets), np.int64)
        boxes = np.argsort(order), offsets, members, weights
        _list_runs(*boxes, starts, np.empty(0, np.uint32), np.empty((0, RUN), Single))
        held, rows = np.empty(starts[-1], np.uint32), np.zeros((starts[-1], RUN), Single)
        _list_runs(*boxes, starts, held, rows)
        xyz = xyz.take(np.pad(order, (0, -len(order) % RUN), "edge"), axis=0)
        return cls(starts, held, rows, along_axes(model, xyz))


@kernel
def _list_runs(
    ranks: Array,
    offsets: Array,
    members: Array,
    weights: Array,
    starts: Array,
    held: Array,
    rows: Array,
) -> None:
    """Given no room in `held`, it only counts."""
    latest, count = np.full(len(ranks) // RUN + 1, -1), 0
    for box in range(len(offsets) - 1):
        for member in range(offsets[box], offsets[box + 1]):
            run, place = divmod(ranks[members[member]], RUN)
            if latest[run] < starts[box]:
                latest[run] = count
                count += 1
            if len(held):
                held[latest[run]] = run
                rows[latest[run], place] += weights[member]
        starts[box + 1] = count
