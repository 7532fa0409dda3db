import numpy as np
import pytest

import orebox as ob
from orebox.geometry.angles import axes


def single(shape="spherical", nugget=0.0, sill=1.0, ranges=(100, 100, 100), angles=(0, 0, 0)):
    structure = ob.Structure(shape=shape, sill=sill, ranges=ranges, angles=angles)
    return ob.Variogram(nugget=nugget, structures=[structure])


def test_nugget_and_spherical():
    gamma = single(nugget=0.2, sill=0.8).gamma([[0, 0, 0], [50, 0, 0], [0, 100, 0]])
    assert gamma == pytest.approx([0, 0.75, 1])


@pytest.mark.parametrize("shape", ["exponential", "gaussian"])
def test_the_range_is_the_practical_range(shape):
    assert single(shape).gamma([0, 0, 100]) == pytest.approx(0.9502, abs=1e-4)


@pytest.mark.parametrize("shape", ["spherical", "exponential", "gaussian", "matern"])
def test_a_rescaled_structure_rises_from_the_origin_as_it_did(shape):
    whole = single(shape, sill=2)
    quarter = ob.Variogram(structures=[whole.structures[0].rescaled(0.25)])
    assert quarter.sill == 0.5
    assert quarter.gamma([0.1, 0, 0]) == pytest.approx(whole.gamma([0.1, 0, 0]), rel=0.01)


def test_gslib_angles_point_the_major_axis():
    model = single(ranges=(100, 10, 10), angles=(90, -30, 0))
    assert model.gamma(50 * np.array([0.866025, 0, -0.5])) == pytest.approx(0.6875, abs=1e-5)


def test_gslib_angles_reduce_distances():
    reducing = single(ranges=(50, 25, 5), angles=(30, -30, 30)).structures[0].reducing
    assert np.linalg.norm(reducing, axis=0) == pytest.approx([0.1326, 0.0391, 0.1513], abs=1e-4)


def test_one_structure_is_its_own_ellipsoid():
    ranges, angles = single(ranges=(20, 50, 5), angles=(30, -30, 30)).ellipsoid()
    assert ranges == pytest.approx((20, 50, 5))
    assert angles == (30, -30, 30)


def test_the_ellipsoid_of_crossed_structures_lies_between_them():
    parts = [ob.Structure(sill=1, ranges=(100, 50, 10), angles=(turn, 0, 0)) for turn in (20, 60)]
    ranges, angles = ob.Variogram(structures=parts).ellipsoid()
    assert abs(axes(*angles)[0] @ axes(40, 0)[0]) == pytest.approx(1)
    assert np.prod(ranges) == pytest.approx(100 * 50 * 10)
