"""How the samples lie: their step down a hole, the holes' direction, and their extent."""

import numpy as np

from orebox.base.record import Array
from orebox.grades.samples import Samples

OUTLYING_SHARE = 0.002


def sample_step(samples: Samples) -> float:
    """The usual distance between neighbours in a hole, or else the spacing."""
    lengths = np.linalg.norm(samples.steps_down_holes, axis=1)
    return float(np.median(lengths)) if len(lengths) else samples.spacing


def hole_direction(samples: Samples) -> Array:
    """The line along which the holes mostly run."""
    steps = samples.steps_down_holes
    units = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    return np.linalg.eigh(units.T @ units)[1][:, -1].copy()


def extents(samples: Samples, directions: Array) -> Array:
    """The size of the drilling along each row of `directions`, without a few stray samples."""
    along = directions @ (samples.xyz - samples.xyz[0]).T
    return np.ptp(np.quantile(along, [OUTLYING_SHARE, 1 - OUTLYING_SHARE], axis=1), axis=0)
