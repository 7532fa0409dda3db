import numpy as np
import pytest

import orebox as ob
from orebox.variogram.dragging import dragged, handle_points, trend_dragged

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
        (0, 1, 0.5, [[0, 0.7], [20, 0.7], [200, 1]]),
        (0, 1, -9, [[0, 0], [20, 0.5], [200, 1]]),
        (1, 2, 9, [[0, 0.2], [40, 1], [200, 1]]),
        (2, 0.5, 0.25, [[0, 0.2], [20, 0.5], [100, 1.25]]),
    ],
)
def test_a_drag_moves_its_own_point_and_only_those_that_it_passes(point, stretch, rise, expected):
    moved = dragged(MODEL, point, EAST, stretch, rise)
    np.testing.assert_allclose(handle_points(moved, EAST), expected, atol=1e-12)
    assert [part.ranges[0] for part in moved.structures] == [40, 300]


def test_a_variogram_cannot_be_dragged_to_nothing():
    assert dragged(ob.Variogram(nugget=1), 0, EAST, 1, -5).sill > 0


@pytest.mark.parametrize("reach", [10_000, 300, 90], ids=["flat", "rising", "levelled off"])
@pytest.mark.parametrize("rise", [0.02, 0.6])
def test_a_trend_follows_the_mouse_and_stays_smooth(reach, rise):
    before = MODEL.replace(trend={"shape": "gaussian", "sill": 0.2, "ranges": (900, reach, 900)})
    after = trend_dragged(before, 100 * EAST, rise)
    offsets = [100 * EAST, 5 * EAST, (0, 100, 0), (0, 0, 100)]
    gains = after.gamma(offsets) - before.gamma(offsets)
    assert gains == pytest.approx([rise, 0, 0, 0], abs=0.007)


def test_a_trend_dragged_flat_again_and_again_keeps_a_range_that_can_be_read():
    model = MODEL.replace(trend={"shape": "gaussian", "sill": 0.2, "ranges": (900, 300, 900)})
    for _ in range(3):
        model = trend_dragged(model, 100 * EAST, -1)
    assert model.trend.ranges == pytest.approx((900, 10_000, 900), rel=0.1)
