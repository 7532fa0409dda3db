"""The sizes of box that a variogram suggests."""

import numpy as np

from orebox.base.record import Array
from orebox.base.rounding import significant
from orebox.variogram.model import Variogram

LEAST_SPACINGS = 6.0
LARGEST_OVER_SMALLEST = 2.5


def starting_box_ranges(variogram: Variogram, spacing: float) -> Array:
    """The least and greatest length, width and height, as (3, 2).

    The least are the variogram's ranges, enlarged together if they would span too few holes.
    """
    ellipsoid = variogram.ellipsoid()
    ranges = np.array(ellipsoid[0] if ellipsoid else (spacing,) * 3)
    least = ranges * max(1.0, LEAST_SPACINGS * spacing / np.prod(ranges) ** (1 / 3))
    return np.vectorize(lambda side: significant(side, 3))(
        np.outer(least, [1, LARGEST_OVER_SMALLEST])
    )
