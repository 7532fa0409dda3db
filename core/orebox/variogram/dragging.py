"""What dragging a point on a plot along one direction does to a variogram.

Point 0 is the nugget. Point n is where structure n, counted from 1, reaches its sill.
"""

import numpy as np

from orebox.base.record import Array
from orebox.geometry.angles import axes
from orebox.variogram.model import Variogram

LEAST_SHARE = 1e-4
MOST_STRETCH = 1000


def handle_points(variogram: Variogram, direction: Array) -> Array:
    """Each point's distance and semivariance."""
    ranges = [1 / np.linalg.norm(part.reducing @ direction) for part in variogram.structures]
    return np.column_stack([[0, *ranges], np.cumsum(_sills(variogram))])


def dragged(
    variogram: Variogram, point: int, direction: Array, stretch: float, rise: float
) -> Variogram:
    """With a point's range times `stretch`, and its sill raised by `rise`.

    The next structure gives up what this one gains, so the points above stay where they are.
    """
    sills, structures = _sills(variogram), list(variogram.structures)
    rise = max(rise, -sills[point], (LEAST_SHARE - 1) * variogram.sill)
    if point < len(structures):
        rise = min(rise, sills[point + 1])
        sills[point + 1] -= rise
    sills[point] += rise
    if point:
        part = structures[point - 1]
        ranges = list(part.ranges)
        ranges[np.abs(axes(*part.angles) @ direction).argmax()] *= stretch
        structures[point - 1] = part.replace(ranges=ranges)
    return variogram.replace(
        nugget=sills[0],
        structures=tuple(
            part.replace(sill=sill) for part, sill in zip(structures, sills[1:], strict=True)
        ),
    )


def trend_dragged(variogram: Variogram, offset: Array, rise: float) -> Variogram:
    """With the trend steeper or flatter along the offset, so that the curve there gains `rise`."""
    trend = variogram.trend
    assert trend
    side = np.abs(axes(*trend.angles) @ offset).argmax()
    stretches = np.geomspace(1 / MOST_STRETCH, MOST_STRETCH, 1201)
    heights = Variogram(structures=(trend,)).gamma(np.outer(1 / stretches, offset))
    wanted = heights[len(heights) // 2] + rise
    ranges = list(trend.ranges)
    ranges[side] *= stretches[np.abs(heights - wanted).argmin()]
    return variogram.replace(trend=trend.replace(ranges=ranges))


def _sills(variogram: Variogram) -> list[float]:
    return [variogram.nugget, *(part.sill for part in variogram.structures)]
