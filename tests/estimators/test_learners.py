import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

import orebox as ob

MINE = np.array([640_000.0, 7_500_000.0, 1_200.0])
QUICK = [
    ob.KNearestNeighbours(),
    ob.RandomForest(trees=8),
    ob.ExtraTrees(trees=8),
    ob.ExtraTrees(trees=8, rotated=True),
    ob.XGBoost(trees=30, rate=0.2),
    ob.BackPropagationNetwork(rounds=3),
    ob.RBFNetwork(),
]


@pytest.fixture
def samples():
    rng = np.random.default_rng(0)
    xyz = rng.uniform(-100, 100, (600, 3))
    return ob.Samples(xyz + MINE, 3 + np.sin(xyz[:, 0] / 30) + xyz[:, 2] / 99 + rng.random(600) / 5)


def estimates(method, samples, xyz):
    if method.name == "xgboost":
        pytest.importorskip("xgboost")
    return method.fit(samples).predict(xyz)["estimate"].to_numpy()


@pytest.mark.parametrize("method", QUICK, ids=lambda method: method.name)
def test_the_contract(method):
    if method.name == "xgboost":
        pytest.importorskip("xgboost")
    ob.check_estimator(method)


def test_knn_is_the_mean_of_the_nearest(samples):
    nearest = np.argsort(np.linalg.norm(samples.xyz - MINE, axis=1))[:7]
    found = estimates(ob.KNearestNeighbours(neighbours=7), samples, [MINE])
    assert found == pytest.approx(samples.values[nearest].mean())


@pytest.mark.parametrize(
    ("method", "peer"),
    [
        (
            ob.RandomForest(),
            RandomForestRegressor(max_depth=30, min_samples_leaf=4, random_state=0),
        ),
        (ob.ExtraTrees(), ExtraTreesRegressor(min_samples_leaf=5, random_state=0)),
    ],
)
def test_forests_agree_with_scikit_learn_up_to_their_randomness(method, peer, samples):
    targets = np.random.default_rng(1).uniform(-90, 90, (300, 3))
    expected = peer.fit(samples.xyz - MINE, samples.values).predict(targets)
    reseeded = peer.set_params(random_state=1).fit(samples.xyz - MINE, samples.values)
    noise = np.linalg.norm(reseeded.predict(targets) - expected)
    assert np.linalg.norm(estimates(method, samples, targets + MINE) - expected) < 1.3 * noise


def test_stored_trees_match_xgboost_even_on_their_cuts(samples):
    xgboost = pytest.importorskip("xgboost")
    local = samples.xyz - np.median(samples.xyz, axis=0)
    mean, scale = samples.values.mean(), samples.values.std()
    peer = xgboost.XGBRegressor(n_estimators=80, learning_rate=0.05, base_score=0, n_jobs=1)
    expected = mean + scale * peer.fit(local, (samples.values - mean) / scale).predict(local)
    assert estimates(ob.XGBoost(), samples, samples.xyz) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("rotated", [False, True])
def test_trees_tell_apart_northings_that_float32_would_merge(rotated):
    xyz = MINE + np.outer(np.arange(40), [0, 0.05, 0])
    samples = ob.Samples(xyz, np.arange(40) % 2 * 1e-9)
    method = ob.ExtraTrees(trees=3, leaf_samples=1, rotated=rotated)
    assert estimates(method, samples, xyz) == pytest.approx(samples.values, abs=1e-15)


@pytest.mark.parametrize("method", QUICK, ids=lambda method: method.name)
def test_elevation_is_ignored_for_flat_data(method, samples):
    flat = ob.Samples(samples.xyz[:200, :2], samples.values[:200])
    level, above = estimates(method, flat, [[*MINE[:2], 0], [*MINE[:2], 50]])
    assert level == pytest.approx(above)


@pytest.mark.parametrize(
    "method", [ob.RandomForest(), ob.BackPropagationNetwork(), ob.RBFNetwork()]
)
def test_training_can_be_cancelled_part_way(method, samples):
    seen = []

    def watch(fraction, label):
        seen.append(fraction)
        if fraction > 0:
            feedback.cancel()

    feedback = ob.Feedback(on_progress=watch)
    with pytest.raises(ob.Cancelled):
        method.fit(samples, feedback)
    assert max(seen) < 0.2


def test_a_missing_xgboost_is_explained(samples, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(ob.InputError, match="not installed"):
        ob.XGBoost().fit(samples)


def test_damaged_trees_are_refused(samples):
    trees = ob.ExtraTrees(trees=2).fit(samples).function
    for children in (trees.children * 0, trees.children + 10**6):
        with pytest.raises(ob.InputError):
            replace(trees, children=children)
