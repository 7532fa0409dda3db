import numpy as np
import pytest

import orebox as ob
from orebox.variogram.dragging import dragged, handle_points

EAST = np.array([1.0, 0, 0])
MODEL = ob.Variogram(
    nugget=0.2,
    structures=[{"sill": 0.3, "ranges": (40, 20, 10)}, {"sill": 0.5, "ranges": (300, 200, 100)}],
)


@pytest.mark.parametrize(
    ("point", "stretch", "rise", "expected"),
    [
        (0, 1, 0, [[0, 0.2], [20, 0.5], [200, 1]]),
        (0, 1, 0.1, [[0, 0.3], [20, 0.5], [200, 1]]),
        (0, 1, -9, [[0, 0], [20, 0.5], [200, 1]]),
        (1, 2, 9, [[0, 0.2], [40, 1], [200, 1]]),
        (2, 0.5, 0.25, [[0, 0.2], [20, 0.5], [100, 1.25]]),
    ],
)
def test_a_drag_moves_its_own_point_and_no_other(point, stretch, rise, expected):
    moved = dragged(MODEL, point, EAST, stretch, rise)
    np.testing.assert_allclose(handle_points(moved, EAST), expected, atol=1e-12)
    assert [part.ranges[0] for part in moved.structures] == [40, 300]


def test_a_variogram_cannot_be_dragged_to_nothing():
    assert dragged(ob.Variogram(nugget=1), 0, EAST, 1, -5).sill > 0
