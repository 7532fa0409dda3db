import numpy as np
import pytest

import orebox as ob


@pytest.fixture(scope="session")
def drilled():
    """Makes simulated holes through a smooth, skewed grade, with noise in proportion to it."""

    def make(holes=40, seed=0):
        rng = np.random.default_rng(seed)
        hole = np.repeat(np.arange(holes), 15)
        collars = rng.uniform(0, 300, (holes, 2))
        xyz = np.column_stack([collars[hole], np.tile(np.arange(0, -75, -5.0), holes)])
        field = np.sin(xyz[:, 0] / 60) + 0.5 * np.cos(xyz[:, 1] / 50 + xyz[:, 2] / 40)
        return ob.Samples(xyz, np.exp(field + rng.normal(0, 0.3, len(hole))), hole, name="Cu")

    return make
