import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import polynomial_kernel, sigmoid_kernel

import orebox as ob
from orebox.base.figures import HeatMap
from orebox.estimators.lssvr import iterative, tuning

ORIGIN = np.array([640_000.0, 7_500_000.0, 900.0])


def drilled(holes, side, per_hole=20, seed=0):
    """Simulated samples, and targets among and around them."""
    rng = np.random.default_rng(seed)
    collars = np.column_stack([rng.uniform(0, side, (holes, 2)), np.zeros(holes)])
    down = np.column_stack([rng.normal(0, 1, (holes, 2)), np.full(holes, -5)])
    xyz = (collars[:, None] + np.arange(per_hole)[:, None] * down[:, None]).reshape(-1, 3)
    grades = 3 + np.sin(xyz[:, 0] / 70) * np.cos(xyz[:, 1] / 90) + xyz[:, 2] / 100
    grades += rng.normal(0, 0.3, len(xyz))
    targets = rng.uniform([-20, -20, -5 * per_hole], [side + 20, side + 20, 20], (500, 3))
    samples = ob.Samples(ORIGIN + xyz, grades, holes=np.arange(len(xyz)) // per_hole)
    return samples, ORIGIN + targets


def rbf(sigma):
    return lambda a, b: np.exp(-cdist(a, b, "sqeuclidean") / (2 * sigma**2))


def paper(kernel, gamma, xyz, grades, targets):
    """A direct solve of the paper's bordered system."""
    ones = np.ones((len(xyz), 1))
    system = np.block([[0, ones.T], [ones, kernel(xyz, xyz) + np.eye(len(xyz)) / gamma]])
    bias, *alpha = np.linalg.solve(system, [0, *grades])
    return kernel(targets, xyz) @ alpha + bias


def estimates(method, samples, targets):
    return method.fit(samples).predict(targets)["estimate"].to_numpy()


@pytest.mark.parametrize(
    ("holes", "gamma", "sigma"),
    [(1, 10, 80), (32, 10, 80), (70, 10, 80), (70, 1000, 150), (70, 1e5, 60), (70, 0.1, 4)],
)
def test_matches_a_direct_solve(holes, gamma, sigma):
    samples, targets = drilled(holes, 500)
    expected = paper(rbf(sigma), gamma, samples.xyz, samples.values, targets)
    found = estimates(ob.LSSVR(gamma=gamma, sigma=sigma), samples, targets)
    np.testing.assert_allclose(found, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("solver", ["exact", "approximate"])
@pytest.mark.parametrize(
    ("name", "kernel"), [("polynomial", polynomial_kernel), ("sigmoid", sigmoid_kernel)]
)
def test_other_kernels_match_scikit_learns_on_standardised_positions(name, kernel, solver):
    samples, targets = drilled(80, 500)
    xyz, at = ((p - samples.xyz.mean(0)) / samples.xyz.std(0) for p in (samples.xyz, targets))
    expected = paper(kernel, 2, xyz, samples.values, at)
    method = ob.LSSVR(kernel=name, gamma=2, kernel_scale=1 / 3, solver=solver)
    tolerance = 1e-6 if solver == "exact" else 0.01
    np.testing.assert_allclose(estimates(method, samples, targets), expected, atol=tolerance)


def test_a_polynomial_trend_is_blank_well_beyond_the_samples():
    samples, _ = drilled(15, 300)
    method = ob.LSSVR(kernel="polynomial", gamma=1, kernel_scale=0.3)
    found = estimates(method, samples, ORIGIN + np.array([[320, 150, -50], [900, 150, -50]]))
    assert np.isnan(found).tolist() == [False, True]


def test_anisotropy_comes_from_the_variogram_unless_sigma_is_given_alone():
    samples, targets = drilled(15, 300)
    structure = ob.Structure(sill=1, ranges=(200, 100, 20), angles=(90, 0, 0))
    variogram, given = ob.Variogram(structures=[structure]), ob.LSSVR(gamma=10, sigma=80)
    stretch = np.array([1, 2, 10])
    expected = paper(rbf(80), 10, samples.xyz * stretch, samples.values, targets * stretch)
    found = estimates(given.replace(variogram=variogram), samples, targets)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert given.with_variogram(variogram) == given
    assert ob.LSSVR().with_variogram(variogram).variogram == variogram


def test_the_error_surface_matches_refitting_without_each_hole():
    samples, _ = drilled(9, 200, per_hole=12)
    samples = samples.replace(imputed=np.arange(len(samples)) % 5 == 0)
    gammas, sigmas = (0.1, 30), (8, 50, 400)
    model = ob.LSSVR(gammas=gammas, sigmas=sigmas, anisotropic=False).fit(samples)
    expected = np.empty((2, 3))
    for row, column in np.ndindex(expected.shape):
        held_out = []
        for hole in range(9):
            rest, own = (samples.take((samples.hole_codes == hole) == side) for side in (0, 1))
            held_out += [*paper(rbf(sigmas[column]), gammas[row], rest.xyz, rest.values, own.xyz)]
        errors = (held_out - samples.values)[~samples.imputed]
        expected[row, column] = np.sqrt(np.mean(errors**2))
    np.testing.assert_allclose(model.surface.errors, expected, rtol=1e-5)
    row, column = np.unravel_index(expected.argmin(), expected.shape)
    assert (model.settings.gamma, model.settings.sigma) == (gammas[row], sigmas[column])
    assert isinstance(model.figures()[0], HeatMap)
    assert model.figures()[0].best == (column, row)


def test_tuning_on_merged_patches_finds_nearly_the_best_settings(monkeypatch):
    samples, _ = drilled(60, 500)
    method = ob.LSSVR(anisotropic=False, sigmas=(20, 40, 80, 160, 320))
    whole = method.fit(samples).surface
    monkeypatch.setattr(tuning, "SOLVED_WHOLE", 300)
    monkeypatch.setattr(tuning, "PATCH", 200)
    assert whole.errors[method.fit(samples).surface.best] < 1.03 * whole.errors.min()


def test_tuning_passes_over_unstable_sigmoid_settings_and_given_ones_are_flagged():
    samples, _ = drilled(20, 200)
    feedback = ob.Feedback()
    model = ob.LSSVR(kernel="sigmoid").fit(samples, feedback)
    assert np.isnan(model.surface.errors).any()
    assert np.nanmin(model.surface.errors) < 0.8 * samples.values.std()
    assert not feedback.findings
    ob.LSSVR(kernel="sigmoid", gamma=10, kernel_scale=3).fit(samples, feedback)
    assert feedback.findings[0].rule == "LS-SVR is unstable"


@pytest.mark.parametrize(
    ("side", "gamma", "name"),
    [(500, 10, "Nyström"), (500, 1e4, "Nyström"), (1500, 10, "iteration"), (9000, 10, "local")],
)
def test_the_approximation_is_close_and_is_named(side, gamma, name):
    samples, targets = drilled(100 if side == 500 else 600, side, 30 if side == 500 else 6)
    exact, feedback = ob.LSSVR(gamma=gamma, sigma=80 if side == 500 else 12), ob.Feedback()
    targets = targets if side == 500 else samples.xyz + 9
    model = exact.replace(memory=0.01).fit(samples, feedback)
    gaps = model.predict(targets)["estimate"] - estimates(exact, samples, targets)
    assert np.sqrt(np.mean(gaps**2)) < 0.005 * samples.values.std()
    assert name in feedback.findings[0].message
    assert name in model.figures()[-1].frame["Solution"][0]
    assert model.settings.solver == "approximate"


@pytest.mark.parametrize("gamma", [0.1, 100])
def test_iteration_solves_points_that_fill_a_volume_alike_on_any_threads(gamma, monkeypatch):
    rng = np.random.default_rng(0)
    xyz, targets = rng.uniform(0, 300, (3600, 3)), rng.uniform(-200, 500, (2000, 3))
    samples = ob.Samples(xyz, np.sin(xyz[:, 0] / 40) + rng.normal(0, 0.3, len(xyz)))
    monkeypatch.setattr(iterative, "SAMPLES_PER_THREAD", 1000)
    method = ob.LSSVR(gamma=gamma, sigma=20, solver="approximate")
    one, three = (method.fit(samples, ob.Feedback(threads=ob.Threads(n))) for n in (1, 3))
    assert one.terms.solution == "iterative"
    np.testing.assert_array_equal(one.terms.weights, three.terms.weights)
    gaps = one.predict(targets)["estimate"] - paper(rbf(20), gamma, xyz, samples.values, targets)
    assert np.sqrt(np.mean(gaps**2)) < 0.02 * samples.values.std()
    constant = samples.replace(values=np.full(len(xyz), 0.1))
    np.testing.assert_allclose(estimates(method, constant, targets), 0.1)


def test_one_mistyped_coordinate_costs_no_huge_lattice():
    samples, targets = drilled(600, 1500, 6)
    method = ob.LSSVR(gamma=10, sigma=12, solver="approximate")
    mistyped = samples.replace(xyz=np.vstack([samples.xyz[0] * [1, 1000, 1], samples.xyz[1:]]))
    found, expected = (estimates(method, one, targets) for one in (mistyped, samples))
    assert np.median(np.abs(found - expected)) < 0.01


def test_local_models_have_no_seams_and_ignore_their_chunk(monkeypatch):
    samples, targets = drilled(400, 700, per_hole=20)
    monkeypatch.setattr(iterative, "WORST_CONDITION", 0)
    model = ob.LSSVR(gamma=10, sigma=30, solver="approximate").fit(samples)
    assert len(model.terms.boxes) > 4
    line = ORIGIN + np.linspace([0, 0, -40], [700, 690, -50], 20_000)
    along = model.predict(line)["estimate"].to_numpy()
    assert np.abs(np.diff(along, 2)).max() < 2e-5
    np.testing.assert_array_equal(model.predict(line[::997])["estimate"], along[::997])
    assert np.isfinite(model.predict(targets * 3)["estimate"]).all()


def test_the_approximation_keeps_the_r_squared_of_a_real_deposit(data):
    table = pd.read_csv(data / "copper-creek" / "composites.csv").iloc[:8000]
    train, test = table[table["fold"] != 0], table[table["fold"] == 0]
    samples = ob.Samples(train[["x", "y", "z"]], train["cu"], holes=train["hole"])
    methods = [ob.LSSVR(gamma=10, sigma=80, solver=way) for way in ("exact", "approximate")]
    errors = [estimates(one, samples, test[["x", "y", "z"]]) - test["cu"] for one in methods]
    exact, approximate = np.mean(np.square(errors), axis=1) / test["cu"].var()
    assert approximate == pytest.approx(exact, abs=0.005)


def test_a_job_too_large_for_memory_is_refused_before_it_starts():
    rng = np.random.default_rng(0)
    samples = ob.Samples(rng.random((1_000_000, 3)), rng.random(1_000_000))
    feedback = ob.Feedback(on_progress=lambda *_: pytest.fail("work began"))
    with pytest.raises(ob.InputError, match=r"needs 1\.68 GB.*budget is 0\.5 GB"):
        ob.LSSVR(solver="exact").fit(samples.take(np.arange(20_000)), feedback)
    with pytest.raises(ob.InputError, match="this computer"):
        ob.LSSVR(solver="exact", memory=1e6).fit(samples, feedback)


@pytest.mark.parametrize("solver", ["exact", "approximate"])
def test_progress_rises_and_cancel_stops_the_fit(solver):
    samples, _ = drilled(120, 500)
    method, seen = ob.LSSVR(gamma=10, sigma=80, solver=solver), []
    method.fit(samples, ob.Feedback(on_progress=lambda share, _: seen.append(share)))
    assert len(set(seen)) > 1
    assert np.diff(seen).min() > -1e-9
    assert seen[-1] == 1
    feedback = ob.Feedback(on_progress=lambda *_: feedback.cancel())
    with pytest.raises(ob.Cancelled):
        method.fit(samples, feedback)


@pytest.mark.parametrize(
    "method",
    [ob.LSSVR(kernel="polynomial", solver="approximate"), ob.LSSVR(kernel="sigmoid")],
)
def test_other_kernels_keep_the_contract(method):
    ob.check_estimator(method)
