import numpy as np
import pytest

import orebox as ob
from benchmarks import simulated
from benchmarks.boxes import as_drawn, steadiness
from benchmarks.harness import deposit, r_squared
from orebox.geometry.boxes import frames_of

pytestmark = pytest.mark.usefixtures("shared_fits")


@pytest.fixture(scope="module")
def porphyry():
    samples, truth = simulated.porphyry()
    return samples, truth, ob.KrigedBoxRF(trees=4).fit(samples)


def test_it_keeps_the_contract():
    ob.check_estimator(ob.KrigedBoxRF(trees=3))


# The counts put the rows of ones and grades at every place about the edge of a panel.
@pytest.mark.parametrize(
    ("shape", "count"),
    [
        ("spherical", 150),
        ("exponential", 143),
        ("gaussian", 144),
        ("matern", 142),
        ("spherical", 5),
    ],
)
def test_a_box_that_holds_every_sample_is_ordinary_kriging(shape, count):
    rng = np.random.default_rng(0)
    xyz = rng.uniform(0, 100, (190, 3)) + np.array([640_000, 7_500_000, 0])
    xyz, targets, grades = xyz[:count], xyz[150:], rng.lognormal(size=count)
    structures = [
        ob.Structure(shape=shape, sill=2, ranges=(90, 40, 20), angles=(30, -30, 30)),
        ob.Structure(sill=1, ranges=(200, 200, 100)),
        ob.Structure(sill=0.5, ranges=(30, 20, 12)),
    ]
    variogram, huge = ob.Variogram(nugget=0.3, structures=structures), (1e4, 1e4)
    method = ob.KrigedBoxRF(variogram=variogram, length=huge, width=huge, height=huge, trees=2)
    system = np.pad(variogram.gamma(xyz[:, None] - xyz), (0, 1), constant_values=1)
    system[-1, -1] = 0
    sides = np.vstack([variogram.gamma(xyz[:, None] - targets), np.ones(len(targets))])
    expected = grades @ np.linalg.solve(system, sides)[:-1]
    found = method.fit(ob.Samples(xyz, grades)).predict(targets)
    assert found["estimate"].to_numpy() == pytest.approx(expected, abs=2e-4)
    assert (found["trees"] == 2).all()


def test_duplicates_are_merged():
    variogram = ob.Variogram(structures=[ob.Structure(sill=1, ranges=(20, 20, 20))])
    samples, feedback = ob.Samples([[0, 0], [0, 0], [10, 0]], [1, 3, 4]), ob.Feedback()
    model = ob.KrigedBoxRF(variogram=variogram).fit(samples, feedback)
    assert model.predict([[5, 0]])["estimate"][0] == pytest.approx(3, abs=0.01)
    assert [finding.rule for finding in feedback.findings] == ["Coincident samples"]


def test_a_pure_nugget_gives_the_mean():
    samples = ob.Samples([[0, 0], [1, 0], [0, 1]], [1, 2, 6])
    model = ob.KrigedBoxRF(variogram=ob.Variogram(nugget=1)).fit(samples)
    assert model.predict([[0.3, 0.3]])["estimate"][0] == pytest.approx(3, abs=0.01)


def test_a_gaussian_model_with_no_nugget_stays_stable():
    xyz = np.random.default_rng(0).uniform(0, 100, (700, 3))
    smooth = ob.Structure(shape="gaussian", sill=1, ranges=(300, 300, 300))
    method = ob.KrigedBoxRF(variogram=ob.Variogram(structures=[smooth]), trees=2)
    model = method.fit(ob.Samples(xyz[:600], xyz[:600, 0] / 100))
    assert model.predict(xyz[600:])["estimate"].to_numpy() == pytest.approx(
        xyz[600:, 0] / 100, abs=0.02
    )


def test_it_is_accurate_and_unbiased_between_clustered_holes(porphyry):
    samples, truth, model = porphyry
    found = model.predict(truth.xyz)
    plain = ob.InverseDistance().fit(samples).predict(truth.xyz)["estimate"]
    assert (found["trees"] >= 3).mean() > 0.98
    assert r_squared(truth.values, found["estimate"]) > r_squared(truth.values, plain)
    assert found["estimate"].mean() == pytest.approx(truth.values.mean(), rel=0.05)
    assert samples.values.mean() > 1.2 * truth.values.mean()


def test_boxes_are_drawn_at_their_real_size(porphyry):
    samples, _, model = porphyry
    (boxes,) = model.shapes()
    assert boxes.attributes["samples"].max() == 300
    for box in range(0, len(boxes.centres), 40):
        local = (samples.xyz - boxes.centres[box]) @ frames_of(boxes.edges[box]).T
        distances, row = np.abs(local).max(axis=1), boxes.attributes.iloc[box]
        least = min((distances < 1 - 1e-6).sum(), 300)
        assert least <= row["samples"] <= (distances < 1 + 1e-6).sum()
        if (inside := distances < 1 + 1e-6).sum() == row["samples"]:
            assert samples.values[inside].mean() == pytest.approx(row["grade"])


def test_there_are_no_seams(porphyry):
    line = np.linspace([300, 400, 150], [600, 450, 170], 6000)
    estimates = porphyry[2].predict(line)["estimate"]
    assert np.abs(np.diff(estimates, 2)).max() < 1e-3 * np.ptp(estimates)


def test_the_votes_explain_the_estimate(porphyry):
    model, point = porphyry[2], np.array([450.0, 450, 150])
    explanation = model.explain(point)
    table = explanation.table
    assert len(explanation.boxes.centres) == len(table)
    assert np.average(table["Vote"], weights=table["Weight"]) == pytest.approx(
        model.predict([point])["estimate"][0], rel=0.02
    )
    assert explanation.weights @ explanation.samples.values == pytest.approx(
        model.predict([point])["estimate"][0], rel=1e-3
    )
    assert explanation.by_hole()["Weight"].sum() == pytest.approx(1)


def test_the_ground_between_far_prospects_is_blank():
    near = simulated.laterite()[0].take(np.arange(1200))
    both = ob.Samples(
        np.vstack([near.xyz, near.xyz + np.array([25_000, 0, 0])]),
        np.r_[near.values, near.values + 5],
        np.r_[near.hole_codes, near.hole_codes + 100],
    )
    model = ob.KrigedBoxRF(trees=3).fit(both)
    targets = np.array([[east, 400, -15.0] for east in (100, 12_500, 25_100)])
    west, between, east = model.predict(targets)["estimate"]
    assert np.isnan(between)
    assert east - west == pytest.approx(5, abs=0.1)
    assert model.explain(targets[1]).table.empty


def test_it_beats_the_best_kriging_on_wolfpass(data):
    samples, fold = deposit("wolfpass")
    estimates = np.empty(len(samples))
    for held in (fold == number for number in range(5)):
        model = ob.KrigedBoxRF(trees=3).fit(samples.take(~held))
        estimates[held] = model.predict(samples.xyz[held])["estimate"]
    assert r_squared(samples.values, estimates) > 0.526


def test_boxes_keep_to_their_bands_and_the_model_holds_still():
    samples = simulated.porphyry()[0]
    samples = samples.take(np.arange(0, len(samples), 3))
    model = ob.KrigedBoxRF().fit(samples)
    within, aligned, largest = as_drawn(model, samples)
    assert within >= 0.95 and aligned >= 0.9 and largest <= 0.75
    assert steadiness(model, samples, holes_left_out=1)[0] < 0.005


def test_on_an_exact_grid_a_full_box_drops_only_samples_that_tie_on_its_faces():
    xyz = np.indices((12, 12, 40)).reshape(3, -1).T * np.array([20.0, 20, 2])
    variogram = ob.Variogram(nugget=0.1, structures=[ob.Structure(sill=1, ranges=(90, 90, 30))])
    bands = {"length": (30, 200), "width": (30, 200), "height": (10, 60)}
    method = ob.KrigedBoxRF(variogram=variogram, trees=1, turn=0, **bands)
    model = method.fit(ob.Samples(xyz, np.random.default_rng(0).random(len(xyz))))
    held = np.split(model.members, model.offsets[1:-1])
    assert max(map(len, held)) == 300
    for centre, frame, members in zip(model.centres, frames_of(model.edges), held, strict=True):
        inside = np.abs((model.samples.xyz - centre) @ frame.T).max(axis=1) < 0.999
        assert np.isin(np.flatnonzero(inside), members).all()


def test_two_prospects_far_apart_are_each_as_precise_as_one_alone():
    rng = np.random.default_rng(0)
    xyz, targets, grades = rng.uniform(0, 50, (99, 3)), rng.uniform(0, 50, (30, 3)), rng.random(99)
    variogram = ob.Variogram(nugget=0.01, structures=[ob.Structure(sill=1, ranges=(40, 40, 8))])
    band, shift = (300, 300), np.array([2e5, 2e5, 0])
    method = ob.KrigedBoxRF(variogram=variogram, length=band, width=band, height=band, turn=0)
    model = method.fit(ob.Samples(np.vstack([xyz, xyz + shift]), np.tile(grades, 2)))
    near, far = (model.predict(own)["estimate"].to_numpy() for own in (targets, targets + shift))
    assert far == pytest.approx(near, abs=1e-4)
