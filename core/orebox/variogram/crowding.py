"""How large a box must be to hold its share of the samples, where drilling is dense or sparse."""

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.record import Array
from orebox.geometry.boxes import points_in_box
from orebox.geometry.kdtree import KDTree

FULL_BOX = 300
BISECTIONS = 24


@kernel
def fill_box(
    tree: KDTree, centre: Array, units: Array, least: Array, most: Array, found: Array
) -> tuple[int, Array]:
    """Grow a box from its `least` sides toward its `most`, until it is full.

    Returns how many rows of the tree it has put in `found`, and its sides. The count exceeds
    `FULL_BOX` only if the box is still crowded at its least.
    """
    sides, frame = least.copy(), np.empty((3, 3))
    grown, count = 0.0, _points_in(tree, centre, units, least, frame, found)
    if count >= FULL_BOX:
        return count, sides
    while count < FULL_BOX and grown < 1:
        wanted = min(2.0, 1.1 * (FULL_BOX / max(count, 1)) ** (1 / 3))
        rate = 1e-9
        for side in range(3):
            rate = max(rate, (most[side] - least[side]) / sides[side])
        grown = min(1.0, grown + (wanted - 1) / rate)
        _between(least, most, grown, sides)
        count = _points_in(tree, centre, units, sides, frame, found)
    if count <= FULL_BOX:
        return count, sides
    entries = np.zeros(count)
    for index in range(count):
        for side in range(3):
            along = 0.0
            for axis in range(3):
                along += units[side, axis] * (tree.points[found[index], axis] - centre[axis])
            entry = (2 * abs(along) - least[side]) / max(most[side] - least[side], 1e-9)
            entries[index] = max(entries[index], entry)
    _between(least, most, keep_lowest(entries, found), sides)
    return FULL_BOX, sides


@kernel
def full_sides(tree: KDTree, centres: Array, units: Array, least: Array, most: Array) -> Array:
    """The sides that `fill_box` gives at each centre."""
    sides, found = np.empty((len(centres), 3)), np.empty(len(tree.points), np.int64)
    for row in range(len(centres)):
        own = fill_box(tree, centres[row], units, least, most, found)[1]
        sides[row, 0], sides[row, 1], sides[row, 2] = own[0], own[1], own[2]
    return sides


@kernel
def keep_lowest(ranks: Array, found: Array) -> float:
    """Move a full box of the rows with the lowest ranks to the front, and give the last rank."""
    low, high = 0.0, 0.0
    for rank in ranks:
        high = max(high, rank)
    for _ in range(BISECTIONS):  # Bisection compiles far faster than a sort.
        middle, inside = 0.5 * (low + high), 0
        for rank in ranks:
            inside += rank <= middle
        low, high = (middle, high) if inside < FULL_BOX else (low, middle)
    # On a regular grid, many tie for the last places.
    kept, spare = 0, FULL_BOX
    for rank in ranks:
        spare -= rank <= low
    for index, rank in enumerate(ranks):
        tied = low < rank <= high and spare > 0
        found[kept] = found[index]
        kept, spare = kept + (rank <= low or tied), spare - tied
    return high


@kernel
def box_frame(units: Array, sides: Array, frame: Array) -> None:
    for side in range(3):
        for axis in range(3):
            frame[side, axis] = 2 * units[side, axis] / sides[side]


@kernel
def _between(least: Array, most: Array, share: float, sides: Array) -> None:
    for side in range(3):
        sides[side] = least[side] + share * (most[side] - least[side])


@kernel
def _points_in(
    tree: KDTree, centre: Array, units: Array, sides: Array, frame: Array, found: Array
) -> int:
    box_frame(units, sides, frame)
    return points_in_box(tree, centre, frame, found)
