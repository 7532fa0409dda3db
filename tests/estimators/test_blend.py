import numpy as np
import pytest

import orebox as ob
from benchmarks import simulated
from orebox.estimators.blend import blend_weights

pytestmark = pytest.mark.usefixtures("shared_fits")

LIGHT = ob.Blend(members=[ob.KrigedBoxRF(trees=2), ob.ExtraTrees(trees=6, rotated=True)])


def test_it_keeps_the_contract():
    ob.check_estimator(LIGHT)


def test_independent_errors_are_weighted_by_their_precision():
    errors = np.random.default_rng(0).normal(size=(40_000, 2)) * [1, 2]
    assert blend_weights(errors, np.arange(40_000) // 20, 0) == pytest.approx([0.8, 0.2], abs=0.015)


def test_no_weight_is_negative_and_few_holes_move_them_less():
    errors = np.random.default_rng(0).normal(size=(3000, 1)) * [1, 2]
    many, few = (blend_weights(errors, np.arange(3000) % holes, 0) for holes in (1000, 10))
    assert many.sum() == pytest.approx(1)
    assert 0 < many[1] < 0.01
    assert few[1] == pytest.approx(0.3)


def test_the_member_that_suits_the_deposit_takes_the_weight():
    samples, truth = simulated.laterite()
    model = LIGHT.fit(samples)
    votes = np.array([member.predict(truth.xyz[:50])["estimate"] for member in model.models])
    assert model.weights[0] > 0.9
    assert np.allclose(model.predict(truth.xyz[:50])["estimate"], model.weights @ votes)
    assert model.figures()[0].series[0].y == pytest.approx(100 * model.weights)
    assert model.predict([[1e6, 0, 0]])["estimate"].notna().all()


def test_few_holes_weigh_equally():
    feedback = ob.Feedback()
    model = LIGHT.fit(simulated.laterite()[0].take(np.arange(48)), feedback)
    assert model.weights.tolist() == [0.5, 0.5]
    assert "Equal weights" in [finding.rule for finding in feedback.findings]


def test_an_edited_variogram_reaches_the_members():
    variogram = ob.Variogram(nugget=1)
    assert ob.Blend().with_variogram(variogram).members[0].variogram == variogram
