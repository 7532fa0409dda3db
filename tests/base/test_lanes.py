import numpy as np
from numba import njit

from orebox.base.compiled.lanes import WIDTH, exp, lane_zeros, load, store


@njit
def exponentials(numbers):
    for row in range(len(numbers)):
        store(numbers, row, exp(load(numbers, row)))


def test_exp_matches_numpy_and_levels_off():
    powers = np.random.default_rng(0).uniform(-1, 1, (500, WIDTH)) ** 3 * 900
    numbers = powers.copy()
    exponentials(numbers)
    np.testing.assert_allclose(numbers, np.exp(powers.clip(-700, 700)), rtol=1e-14)


def test_exp_in_single_precision_is_good_to_six_digits():
    powers = np.random.default_rng(0).uniform(-30, 3, (500, WIDTH)).astype(np.float32)
    numbers = powers.copy()
    exponentials(numbers)
    np.testing.assert_allclose(numbers, np.exp(powers.astype(float)), rtol=1e-6)


def test_rows_of_lanes_start_on_a_cache_line():
    for rows in range(1, 20):
        zeros = lane_zeros(rows, 3)
        assert (zeros.shape, zeros.ctypes.data % 64, zeros.any()) == ((rows, 3, WIDTH), 0, False)
