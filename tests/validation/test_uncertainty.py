import numpy as np
import pytest
from sklearn.linear_model import QuantileRegressor

import orebox as ob
from orebox.validation.quantiles import _regress

KNN = ob.KNearestNeighbours(neighbours=12)


@pytest.fixture(scope="module")
def calibration(drilled):
    return ob.calibrate(KNN, drilled(150))


@pytest.mark.parametrize("level", [0.1, 0.9])
def test_the_regression_matches_linear_programming(level):
    rng = np.random.default_rng(0)
    terms = np.column_stack([np.ones(800), rng.random(800)])
    errors = rng.lognormal(0, 0.7, 800) * (1 + terms[:, 1])
    exact = QuantileRegressor(quantile=level, alpha=0, fit_intercept=False).fit(terms, errors)
    assert terms @ _regress(terms, errors, level) == pytest.approx(exact.predict(terms), rel=0.03)


def test_it_covers_eight_in_ten_of_new_holes_at_low_and_high_grades(drilled):
    new, thirds = drilled(300, seed=99), []
    for seed in range(4):
        samples = drilled(100, seed)
        estimates = KNN.fit(samples).predict(new.xyz)["estimate"].to_numpy()
        low, high = ob.calibrate(KNN, samples).bounds(new.xyz, estimates)
        inside = ((low <= new.values) & (new.values <= high))[np.argsort(estimates)]
        thirds.append(inside.reshape(3, -1).mean(axis=1))
    assert 0.77 < np.mean(thirds) < 0.83
    assert np.mean(thirds, axis=0) == pytest.approx([0.8] * 3, abs=0.05)


def test_bounds_hold_the_estimate_and_blanks_stay_blank(calibration):
    estimates = np.array([0, 0.5, 3, 500, np.nan])
    low, high = calibration.bounds(np.zeros((5, 3)), estimates)
    assert (low[:4] >= 0).all() and (low <= estimates)[:4].all() and (high >= estimates)[:4].all()
    assert high[3] - low[3] > 100
    assert np.isnan([low[4], high[4]]).all()
    assert [len(side) for side in calibration.bounds(np.empty((0, 3)), [], [])] == [0, 0]


def test_the_calibration_plot_follows_the_diagonal(calibration):
    line = ob.Uncertainty().figures(calibration)[0].series[0]
    assert line.y == pytest.approx(line.x, abs=4)


def test_each_domain_has_its_own_spread(drilled):
    base = drilled()
    deep = base.xyz[:, 2] < -35
    domains = np.where(np.arange(len(base)) < 20, "sliver", np.where(deep, "even", "rough"))
    samples, feedback = (
        base.replace(values=np.where(deep, 1, base.values), domains=domains),
        ob.Feedback(),
    )
    result = ob.calibrate(KNN, samples, feedback)
    low, high = result.bounds(np.zeros((3, 3)), [1, 1, 1], ["even", "rough", "sliver"])
    assert (high - low)[0] < 0.4 * (high - low)[2]
    assert (high - low)[1] > 0.5
    assert any("sliver" in finding.message for finding in feedback.findings)


def test_too_few_samples_are_refused(drilled):
    with pytest.raises(ob.InputError, match="at least 30"):
        ob.calibrate(KNN, drilled(5).take(np.arange(0, 75, 3)))
