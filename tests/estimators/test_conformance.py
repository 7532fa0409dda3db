import numpy as np
import pytest

import orebox as ob
from orebox.base.registry import BUILT_IN_ESTIMATORS

pytestmark = pytest.mark.usefixtures("shared_fits")


@pytest.mark.parametrize("name", BUILT_IN_ESTIMATORS)
def test_every_built_in_estimator_keeps_the_contract(name):
    assert ob.check_estimator(ob.ESTIMATORS[name]()) is None


class Guess(ob.Model):
    def evaluate(self, xyz):
        return {"estimate": np.full(len(xyz), 99.0)}


class Guessing(ob.Estimator):
    """Ignores the samples."""

    name, title = "guess", "Guess"

    def train(self, samples, feedback):
        return Guess(self)


def test_a_bad_estimator_is_told_which_rule_it_breaks():
    with pytest.raises(AssertionError, match="beat the mean"):
        ob.check_estimator(Guessing())
