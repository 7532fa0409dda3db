"""Every conversion between angles, in degrees, and vectors, as east, north and up.

Azimuth runs clockwise from north, and a downward dip is negative. Three angles follow GSLIB: the
major axis's azimuth and dip, then a turn about that axis.
"""

import numpy as np
from numpy.typing import ArrayLike

from orebox.base.record import Array
from orebox.base.settings import Triple


def direction(azimuth: ArrayLike, dip: ArrayLike) -> Array:
    """Unit vectors, with shape (..., 3)."""
    turn, tilt = np.broadcast_arrays(np.radians(azimuth), np.radians(dip))
    level = np.cos(tilt)
    return np.stack([level * np.sin(turn), level * np.cos(turn), np.sin(tilt)], axis=-1)


def azimuth_and_dip(vectors: Array) -> tuple[Array, Array]:
    east, north, up = np.moveaxis(vectors, -1, 0)
    azimuth = np.degrees(np.arctan2(east, north)) % 360
    return azimuth, np.degrees(np.arctan2(up, np.hypot(east, north)))


def axes(azimuth: ArrayLike, dip: ArrayLike, rake: ArrayLike = 0.0) -> Array:
    """Right-handed major, middle and minor unit vectors, as the rows of (..., 3, 3)."""
    angles = np.radians(np.broadcast_arrays(azimuth, dip, rake))
    (east, up, sine), (north, level, cosine) = np.sin(angles), np.cos(angles)
    major = np.array([level * east, level * north, up])
    left, above = np.array([-north, east, 0 * up]), np.array([-up * east, -up * north, level])
    rows = np.array([major, cosine * left + sine * above, cosine * above - sine * left])
    return np.ascontiguousarray(rows.transpose(*range(2, rows.ndim), 0, 1))


def angles_of(rows: Array) -> Triple:
    """The GSLIB angles whose `axes` lie along the given three, with the major axis not rising."""
    major = -rows[0] if rows[0, 2] > 0 else rows[0]
    azimuth, dip = azimuth_and_dip(major)
    _, left, above = axes(azimuth, dip)
    rake = np.degrees(np.arctan2(rows[1] @ above, rows[1] @ left))
    return float(azimuth), float(dip), float((rake + 90) % 180 - 90)


def reducing(ranges: ArrayLike, angles: Triple) -> Array:
    """The matrix M for which |M @ offset| is 1 on the ellipsoid of these ranges."""
    return axes(*angles) / np.asarray(ranges, dtype=float)[:, np.newaxis]
