import numpy as np
import pandas as pd
import pytest

import orebox as ob
from orebox.grades.folds import folds, has_holes, spatial_blocks


def drilled(holes, seed=0):
    rng = np.random.default_rng(seed)
    hole = np.repeat(np.arange(holes), rng.integers(2, 40, holes))
    xyz = np.column_stack([rng.uniform(0, 900, (holes, 2))[hole], -rng.uniform(0, 99, len(hole))])
    return ob.Samples(xyz, rng.random(len(hole)), holes=hole)


@pytest.mark.parametrize("seed", range(5))
def test_holes_stay_whole_in_folds_of_like_size(seed):
    samples = drilled(80, seed)
    fold = folds(samples, seed=seed)
    assert (pd.Series(fold).groupby(samples.holes).nunique() == 1).all()
    assert np.bincount(fold) == pytest.approx(np.full(5, len(samples) / 5), rel=0.25)


def test_the_seed_decides():
    samples = drilled(40)
    assert (folds(samples, seed=1) == folds(samples, seed=1)).all()
    assert (folds(samples, seed=1) != folds(samples, seed=2)).any()


def test_three_holes_give_three_folds():
    assert set(folds(drilled(3))) == {0, 1, 2}


@pytest.mark.parametrize("holes", [None, np.arange(900)])
def test_points_are_held_out_in_blocks(holes):
    grid = np.indices((30, 30)).reshape(2, -1).T
    samples = ob.Samples(grid, np.ones(900), holes=holes)
    fold = folds(samples).reshape(30, 30)
    assert not has_holes(samples)
    assert set(fold.ravel()) == set(range(5))
    assert (fold[1:] == fold[:-1]).mean() > 0.55  # A random deal gives 0.2.


def test_one_hole_is_held_out_in_stretches():
    samples = ob.Samples(np.outer(np.arange(200), [0, 0, -1]), np.ones(200), holes=["A"] * 200)
    assert (np.diff(folds(samples)) == 0).mean() > 0.6


def test_blocks_hold_several_whole_holes():
    samples = drilled(90)
    blocks = spatial_blocks(samples)
    assert (pd.Series(blocks).groupby(samples.holes).nunique() == 1).all()
    assert 20 < blocks.max() < 60


def test_a_far_off_point_and_repeated_points_still_give_folds():
    xyz = np.vstack([np.indices((6, 6)).reshape(2, -1).T.repeat(30, axis=0), [[0, 8e9]]])
    assert set(folds(ob.Samples(xyz, np.ones(len(xyz))))) == set(range(5))


def test_samples_at_one_place_are_refused():
    with pytest.raises(ob.InputError, match="one place"):
        folds(ob.Samples(np.zeros((9, 3)), np.arange(9)))
