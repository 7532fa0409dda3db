import numpy as np
import pytest

import orebox as ob

RNG = np.random.default_rng(0)
ORIGIN = np.array([640_000.0, 7_500_000.0, 900.0])
COLLARS = np.column_stack([RNG.uniform(0, 200, (30, 2)), np.zeros(30)])
XYZ = ORIGIN + (COLLARS[:, None] + np.arange(12)[:, None] * [1, 2, -5]).reshape(-1, 3)
SAMPLES = ob.Samples(XYZ, RNG.lognormal(size=360), holes=np.arange(360) // 12)
TARGETS = ORIGIN + RNG.uniform([0, 0, -60], [200, 200, 0], (40, 3))
CORNERS = (np.argwhere(np.ones((2, 2, 2))) - 0.5) * [10, 8, 4]
NESTED = ob.Variogram(
    nugget=0.3,
    structures=[
        ob.Structure(shape="spherical", sill=1.0, ranges=(90, 50, 20), angles=(30, -30, 30)),
        ob.Structure(shape="exponential", sill=0.7, ranges=(200, 150, 60), angles=(100, 10, 0)),
        ob.Structure(shape="gaussian", sill=0.4, ranges=(60, 60, 60)),
    ],
)


def isotropic(reach, shape="spherical", nugget=0.0):
    structure = ob.Structure(shape=shape, sill=1, ranges=(reach,) * 3)
    return ob.Variogram(nugget=nugget, structures=[structure])


def textbook(variogram, used, points, mean):
    """The usual system, solved for one target: its weights, and then its columns."""

    def covariance(model, a, b):
        return model.sill - model.gamma(a[:, None] - b)

    support = variogram if len(points) == 1 else variogram.replace(nugget=0)
    among, count = covariance(variogram, used.xyz, used.xyz), len(used)
    toward = covariance(support, used.xyz, points).mean(axis=1)
    within = covariance(support, points, points).mean()
    if mean is None:
        bordered = np.block([[among, np.ones((count, 1))], [np.ones(count), 0]])
        weights = np.linalg.solve(bordered, [*toward, 1])[:-1]
    else:
        weights = np.linalg.solve(among, toward)
    variance = within - 2 * weights @ toward + weights @ among @ weights
    return weights, {
        "estimate": weights @ used.values + (1 - weights.sum()) * (mean or 0),
        "variance": variance,
        "slope": weights @ toward / (weights @ among @ weights),
        "efficiency": 1 - variance / within,
        "samples": count,
    }


@pytest.mark.parametrize("mean", [None, 1.4])
@pytest.mark.parametrize("offsets", [np.zeros((1, 3)), CORNERS])
@pytest.mark.parametrize("most", [1, 6, 23, 70])
def test_points_and_blocks_match_the_textbook_system(mean, offsets, most):
    settings = {"variogram": NESTED, "search": ob.Search(ranges=(55, 55, 55), max_samples=most)}
    method = ob.SimpleKriging(mean=mean, **settings) if mean else ob.OrdinaryKriging(**settings)
    model = method.fit(SAMPLES)
    columns = model.evaluate_blocks(TARGETS, offsets)
    for row, target in enumerate(TARGETS[:12]):
        distances = np.linalg.norm(XYZ - target, axis=1)
        used = SAMPLES.take(np.argsort(distances)[: min(most, (distances <= 55).sum())])
        weights, expected = textbook(NESTED, used, target + offsets, mean)
        assert {name: columns[name][row] for name in columns} == pytest.approx(expected, rel=1e-7)
        if len(offsets) == 1 and row < 2:
            assert model.explain(target).table["Weight"].tolist() == pytest.approx(
                weights, abs=1e-9
            )


@pytest.mark.parametrize("shape", ["spherical", "exponential", "gaussian"])
@pytest.mark.parametrize("mean", [None, 1.4])
def test_agrees_with_boitata(shape, mean):
    boitata = pytest.importorskip("boitata")
    structure = ob.Structure(shape=shape, sill=0.8, ranges=(150, 90, 45), angles=(30, -20, 10))
    settings = {
        "variogram": ob.Variogram(nugget=0.2, structures=[structure]),
        "search": ob.Search(ranges=(300, 180, 90), max_samples=24, max_per_hole=5),
    }
    rotation = (30, 20, 10)  # boitata takes a downward dip as positive.
    theirs = (
        boitata.Variogram(
            [boitata.Structure(shape, 0.8, 150)], nugget=0.2, rotation=rotation, ratios=(0.6, 0.3)
        ),
        boitata.Search(ranges=(300, 180, 90), rotation=rotation, max_samples=24, max_per_hole=5),
    )
    method = ob.SimpleKriging(mean=mean, **settings) if mean else ob.OrdinaryKriging(**settings)
    peer = boitata.SimpleKriging(*theirs, mean=mean) if mean else boitata.OrdinaryKriging(*theirs)
    peer = peer.fit(XYZ, SAMPLES.values, holes=SAMPLES.hole_codes)
    expected, table = peer.predict(TARGETS, diagnostics=True), method.fit(SAMPLES).predict(TARGETS)
    np.testing.assert_allclose(table["estimate"], expected["value"], atol=1e-6, rtol=0)
    for name in ("variance", "slope", "efficiency"):
        np.testing.assert_allclose(table[name], expected[name], atol=1e-6, rtol=0)


def test_duplicates_are_merged_with_a_finding():
    samples, feedback = ob.Samples([[0, 0], [-0.0, 0], [10, 0]], [1, 3, 4]), ob.Feedback()
    model = ob.OrdinaryKriging(variogram=isotropic(20)).fit(samples, feedback)
    row = model.predict([[5, 0]]).iloc[0]
    assert (row["estimate"], row["variance"]) == pytest.approx((3.0, 0.390625))
    assert [(one.rule, one.count) for one in feedback.findings] == [("Coincident samples", 2)]


def test_samples_a_hair_apart_stay_sound():
    samples = ob.Samples([[0, 0], [1e-12, 0], [10, 0]], [1, 3, 4])
    model = ob.OrdinaryKriging(variogram=isotropic(20), search=ob.Search(ranges=(50,) * 3))
    assert 2.49 < model.fit(samples).predict([[5, 1]])["estimate"][0] < 3.51


def test_raw_kriging_can_be_negative_and_the_driver_raises_it():
    samples = ob.Samples([[10, 0], [-10, 0], [0, 10], [0, -10], [20, 0]], [0.1] * 4 + [50])
    method, feedback = ob.OrdinaryKriging(variogram=isotropic(100)), ob.Feedback()
    assert method.fit(samples).predict([[0, 0]])["estimate"][0] == pytest.approx(-2.356, abs=5e-4)
    trained = ob.Training(method=method).run(samples, feedback)
    assert trained.predict([[0, 0]], feedback=feedback)["estimate"][0] == 0
    assert feedback.findings[-1].rule == "Negative estimates"


def test_a_target_on_a_sample_has_its_grade_and_a_distant_one_is_blank():
    model = ob.OrdinaryKriging(variogram=NESTED).fit(SAMPLES)
    table = model.predict(XYZ)
    np.testing.assert_allclose(table["estimate"], SAMPLES.values, rtol=1e-10)
    assert table["variance"].between(0, 1e-12).all()
    assert model.predict([ORIGIN + 5000]).isna().all(axis=None)


def test_a_pure_nugget_gives_the_local_mean():
    search = ob.Search(ranges=(500,) * 3, max_samples=8)
    model = ob.OrdinaryKriging(variogram=ob.Variogram(nugget=2), search=search).fit(SAMPLES)
    means = ob.InverseDistance(power=0, search=search).fit(SAMPLES).predict(TARGETS)["estimate"]
    for columns, variance in (
        (model.evaluate(TARGETS), 2 + 2 / 8),
        (model.evaluate_blocks(TARGETS, CORNERS), 2 / 8),
    ):
        np.testing.assert_allclose(columns["estimate"], means)
        np.testing.assert_allclose(columns["variance"], variance)
        np.testing.assert_array_equal(columns["slope"], 0)


def test_a_gaussian_model_without_a_nugget_gets_one_that_suits_the_samples():
    method, feedback = ob.OrdinaryKriging(variogram=isotropic(150, "gaussian")), ob.Feedback()
    estimates = method.fit(SAMPLES, feedback).predict(TARGETS)["estimate"]
    assert estimates.between(SAMPLES.values.min(), np.quantile(SAMPLES.values, 0.95)).all()
    assert feedback.findings[0].rule == "Gaussian variogram without a nugget"
    smooth = method.fit(SAMPLES.replace(values=XYZ[:, 0] - ORIGIN[0]))
    assert smooth.settings.variogram.nugget < 0.01
    given = isotropic(150, "gaussian", nugget=0.001)
    assert method.replace(variogram=given).fit(SAMPLES).settings.variogram == given


def test_one_sample_is_the_estimate():
    model = ob.OrdinaryKriging().fit(ob.Samples([[0, 0, 0]], [7]))
    assert model.predict([[1, 1, 1]])["estimate"][0] == 7


def test_simple_kriging_declusters_its_mean():
    sparse = np.argwhere(np.ones((10, 10))) * 100.0
    cluster = 450 + np.argwhere(np.ones((10, 10)))
    samples = ob.Samples(np.vstack([sparse, cluster]), np.repeat([1.0, 9.0], 100))
    assert ob.SimpleKriging(variogram=isotropic(50)).fit(samples).settings.mean < 1.5
