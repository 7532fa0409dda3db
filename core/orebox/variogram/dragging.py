"""What dragging a point on a plot along one direction does to a variogram.

Point 0 is the nugget. Point n is where structure n, counted from 1, reaches its sill.
"""

import numpy as np

from orebox.base.record import Array
from orebox.geometry.angles import axes
from orebox.variogram.model import Variogram

LEAST_SHARE = 1e-4
FLATTEST = 0.01


def handle_points(variogram: Variogram, direction: Array) -> Array:
    """Each point's distance and semivariance."""
    ranges = [1 / np.linalg.norm(part.reducing @ direction) for part in variogram.structures]
    return np.column_stack([[0, *ranges], np.cumsum(_sills(variogram))])


def dragged(
    variogram: Variogram, point: int, direction: Array, stretch: float, rise: float
) -> Variogram:
    """With a point's range times `stretch`, and its sill raised by `rise`.

    The next structure gives up what this one gains, so the points above stay where they are
    unless this one passes them. Only the last point changes the total sill.
    """
    sills, structures = _sills(variogram), list(variogram.structures)
    rise = max(rise, -sills[point], (LEAST_SHARE - 1) * variogram.sill)
    if point < len(structures):
        owed = rise = min(rise, sum(sills[point + 1 :]))
        for above in range(point + 1, len(sills)):
            given = min(owed, sills[above])
            sills[above] -= given
            owed -= given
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
    """With the trend steeper or flatter along the offset, so that the curve there gains `rise`.

    Its range is cut no shorter than the offset, or it would become a step near the origin. To go
    higher its sill grows, and its other ranges with it, so that it starts as before along those.
    """
    trend = variogram.trend
    assert trend
    side = np.abs(axes(*trend.angles) @ offset).argmax()
    reached = float(np.linalg.norm(trend.reducing @ offset))
    # The offset as a share of each range that is tried.
    tried = np.geomspace(min(reached, FLATTEST), max(reached, 1), 1000)
    unit = Variogram(structures=(trend.replace(sill=1),))
    shares = unit.gamma(np.outer(tried / reached, offset))
    wanted = trend.sill * float(unit.gamma(offset)) + rise
    sill = max(trend.sill, wanted / shares[-1])
    ranges = list(trend.rescaled(sill / trend.sill if trend.sill else 1).ranges)
    ranges[side] = trend.ranges[side] * reached / tried[np.abs(sill * shares - wanted).argmin()]
    return variogram.replace(trend=trend.replace(sill=sill, ranges=tuple(ranges)))


def _sills(variogram: Variogram) -> list[float]:
    return [variogram.nugget, *(part.sill for part in variogram.structures)]
