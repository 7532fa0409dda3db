import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold

import orebox as ob

RNG = np.random.default_rng(0)
HOLES = np.arange(300) // 10
XYZ = np.column_stack([RNG.uniform(0, 200, (30, 2))[HOLES], np.arange(300) % 10 * 5.0])
GRADES = 1 + XYZ[:, 0] / 50


def test_a_grid_search_over_whole_holes_matches_our_own_validation():
    splitter, fold = GroupKFold(3), np.empty(300, int)
    grid = {"power": [0.5, 3]}
    search = GridSearchCV(ob.Regressor("idw"), grid, cv=splitter, scoring="neg_mean_squared_error")
    search.fit(XYZ, GRADES, groups=HOLES, holes=HOLES)
    for number, (_, test) in enumerate(splitter.split(XYZ, groups=HOLES)):
        fold[test] = number
    best = search.best_estimator_.method
    assert best == ob.InverseDistance(power=3)
    ours = ob.cross_validate(best, ob.Samples(XYZ, GRADES, holes=HOLES), fold)
    assert -search.best_score_ == pytest.approx(ours.scores["RMSE"] ** 2)


def test_nested_settings_and_other_methods_are_parameters():
    original = ob.Regressor(ob.InverseDistance(search=ob.Search(ranges=(50, 50, 50))))
    changed = clone(original).set_params(search__max_samples=7, power=1)
    assert (changed.method.search.max_samples, changed.get_params()["power"]) == (7, 1)
    assert changed.method.search.ranges == (50, 50, 50)
    assert original.method.power != 1
    assert clone(original).set_params(method="boxrf", trees=3).method == ob.BoxRF(trees=3)
    with pytest.raises(ValueError, match="colour"):
        original.set_params(colour=1)


def test_a_blank_is_the_training_mean():
    fitted = ob.Regressor("boxrf").fit(XYZ, GRADES, holes=HOLES)
    assert fitted.predict([[9e5, 0, 0]]) == pytest.approx(GRADES.mean())
