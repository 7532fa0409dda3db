import numpy as np
import pytest

from orebox.base.record import concatenated


def test_parts_are_joined_as_numpy_joins_them():
    rng = np.random.default_rng(0)
    parts = [(rng.random((3, n)).T, rng.integers(9, size=n, dtype=np.int32)) for n in (0, 4, 0, 2)]
    for found, own in zip(concatenated(iter(parts)), zip(*parts, strict=True), strict=True):
        np.testing.assert_array_equal(found, np.concatenate(own), strict=True)


def test_parts_of_different_types_are_refused():
    with pytest.raises(TypeError):
        concatenated([[np.ones(2, np.float32)], [np.ones(1)]])
