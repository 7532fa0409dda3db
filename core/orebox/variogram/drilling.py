"""How the samples lie: their step down a hole, the holes' direction, and their extent."""

import numpy as np

from orebox.base.record import Array
from orebox.grades.samples import Samples

OUTLYING_SHARE = 0.002


def sample_step(samples: Samples) -> float:
    """The usual distance between neighbours in a hole, or else the spacing."""
    lengths = np.linalg.norm(_steps_down_holes(samples), axis=1)
    return float(np.median(lengths)) if len(lengths) else samples.spacing


def hole_direction(samples: Samples) -> Array:
    """The line along which the holes mostly run."""
    steps = _steps_down_holes(samples)
    units = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    return np.linalg.eigh(units.T @ units)[1][:, -1].copy()


def extents(samples: Samples, directions: Array) -> Array:
    """The size of the drilling along each row of `directions`, without a few stray samples."""
    along = directions @ (samples.xyz - samples.xyz[0]).T
    return np.ptp(np.quantile(along, [OUTLYING_SHARE, 1 - OUTLYING_SHARE], axis=1), axis=0)


def _steps_down_holes(samples: Samples) -> Array:
    order = samples.down_holes
    steps = np.diff(samples.xyz[order], axis=0)[np.diff(samples.hole_codes[order]) == 0]
    return steps[steps.any(axis=1)]
