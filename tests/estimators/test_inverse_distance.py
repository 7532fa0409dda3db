import numpy as np
import pytest
from scipy.spatial import cKDTree

import orebox as ob

SEARCH = ob.Search(ranges=(300, 300, 300), max_samples=12)
RNG = np.random.default_rng(0)
SAMPLES = ob.Samples(RNG.uniform(0, 100, (300, 3)), RNG.lognormal(size=300))
TARGETS = RNG.uniform(0, 100, (100, 3))


@pytest.mark.parametrize("power", [0, 1, 1.5, 2, 2.7, 3, 20])
def test_matches_weights_from_scipys_neighbours(power):
    distances, rows = cKDTree(SAMPLES.xyz).query(TARGETS, 12)
    expected = np.average(SAMPLES.values[rows], weights=distances**-power, axis=1)
    model = ob.InverseDistance(power=power, search=SEARCH).fit(SAMPLES)
    np.testing.assert_allclose(model.predict(TARGETS)["estimate"], expected, rtol=1e-12)


def test_distance_is_measured_in_the_ellipsoid():
    samples = ob.Samples([[0, 20, 0], [10, 0, 0]], [1, 3])
    model = ob.InverseDistance(search=ob.Search(ranges=(100, 50, 50))).fit(samples)
    assert model.predict([[0, 0, 0]])["estimate"][0] == pytest.approx(2)


@pytest.mark.parametrize("method", [ob.InverseDistance, ob.NearestNeighbour])
def test_a_target_on_a_sample_has_its_grade_and_a_distant_one_is_blank(method):
    estimates = method().fit(SAMPLES).predict([*SAMPLES.xyz, [5000, 0, 0]])["estimate"]
    np.testing.assert_array_equal(estimates, [*SAMPLES.values, np.nan])


def test_nearest_neighbour_matches_scipy():
    estimates = ob.NearestNeighbour(search=SEARCH).fit(SAMPLES).predict(TARGETS)["estimate"]
    np.testing.assert_array_equal(estimates, SAMPLES.values[cKDTree(SAMPLES.xyz).query(TARGETS)[1]])


def test_explain_gives_the_samples_and_their_weights():
    samples = ob.Samples([[2, 0, 0], [1, 0, 0]], [10, 5], holes=["B", "A"], name="Cu")
    model = ob.InverseDistance(search=SEARCH).fit(samples)
    why = model.explain(np.zeros(3))
    assert why.table.round(9).to_dict("list") == {
        "Hole": ["A", "B"],
        "Distance": [1, 2],
        "Cu": [5, 10],
        "Weight": [0.8, 0.2],
    }
    assert "gives 6 at this point, from 2 samples in 2 holes" in why.summary
    assert model.explain(np.full(3, 1e4)).table.empty


def test_a_block_is_the_mean_of_its_points_with_whole_counts():
    model = ob.InverseDistance(search=ob.Search(ranges=(20, 20, 20))).fit(SAMPLES)
    offsets = np.array([[-3.0, 0, 0], [3, 0, 0]])
    blocks = model.evaluate_blocks(TARGETS, offsets)
    points = [model.predict(TARGETS + offset)["estimate"] for offset in offsets]
    np.testing.assert_allclose(blocks["estimate"], np.nanmean(points, axis=0))
    assert (blocks["samples"] % 1 == 0).all()
