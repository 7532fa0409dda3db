"""Points in packets of close neighbours, one to a lane."""

import numpy as np

from orebox.base.compiled.kernel import kernel
from orebox.base.compiled.lanes import WIDTH, lane_helper
from orebox.base.record import Array

CURVE_BITS = 20


def packing_order(points: Array) -> Array:
    """An order that keeps neighbours together."""
    return np.argsort(_curve_positions(points))


@kernel
def transformed(xyz: Array, origin: Array, frame: Array) -> Array:
    """`(xyz - origin) @ frame.T`, with rounding that does not depend on how many rows there are."""
    moved = np.zeros((len(xyz), 3))
    for row in range(len(xyz)):
        x, y, z = xyz[row, 0] - origin[0], xyz[row, 1] - origin[1], xyz[row, 2] - origin[2]
        for axis in range(3):
            moved[row, axis] = frame[axis, 0] * x + frame[axis, 1] * y + frame[axis, 2] * z
    return moved


@kernel
def packed(xyz: Array, order: Array) -> Array:
    """The points in this order, as (packets, 3, WIDTH). The last repeats to fill its packet."""
    packets = np.empty((-(-len(order) // WIDTH), 3, WIDTH))
    for place in range(len(packets) * WIDTH):
        row = order[min(place, len(order) - 1)]
        for axis in range(3):
            packets[place // WIDTH, axis, place % WIDTH] = xyz[row, axis]
    return packets


@lane_helper
def lane_bounds(row: Array) -> tuple[float, float]:
    """The least and the greatest of a packet's positions along one axis."""
    low = high = row[0]
    for lane in range(1, WIDTH):
        low, high = min(low, row[lane]), max(high, row[lane])
    return low, high


@kernel
def _curve_positions(points: Array) -> Array:
    """Each point's place along a Z-order curve, on which points close in order lie close."""
    lows, extent = np.empty(3), 0.0
    for axis in range(3):
        low, high = np.inf, -np.inf
        for row in range(len(points)):
            low, high = min(low, points[row, axis]), max(high, points[row, axis])
        lows[axis], extent = low, max(extent, high - low)
    scale = (2**CURVE_BITS - 1) / extent if extent else 0.0
    positions = np.zeros(len(points), np.int64)
    for row in range(len(points)):
        for axis in range(3):
            bits = int((points[row, axis] - lows[axis]) * scale)
            bits = (bits | bits << 32) & 0x1F00000000FFFF
            bits = (bits | bits << 16) & 0x1F0000FF0000FF
            bits = (bits | bits << 8) & 0x100F00F00F00F00F
            bits = (bits | bits << 4) & 0x10C30C30C30C30C3
            positions[row] |= ((bits | bits << 2) & 0x1249249249249249) << axis
    return positions
