import numpy as np
import pytest
from scipy import stats

import orebox as ob
from orebox.simulation.fields.field import Realiser
from orebox.simulation.fields.support import Support
from orebox.simulation.fields.waves import random_waves
from orebox.variogram.shapes import SHAPES

pytestmark = pytest.mark.usefixtures("shared_fits")


def variogram(shape="spherical", nugget=0.2, ranges=(90, 60, 30)):
    structure = ob.Structure(shape=shape, sill=1 - nugget, ranges=ranges, angles=(30, -20, 10))
    return ob.Variogram(nugget=nugget, structures=[structure])


def covariances(model, left, right):
    return model.sill - model.gamma(left[:, np.newaxis] - right)


def gaussian(xyz, rng, model=None):
    """An exact draw, which shares no code with the simulation."""
    factor = np.linalg.cholesky(covariances(model or variogram(), xyz, xyz))
    return factor @ rng.standard_normal(len(xyz))


def drilled(rng, count=40, width=250):
    collars = rng.uniform(0, width, (count, 2)).repeat(15, axis=0)
    return np.column_stack([collars, np.tile(np.arange(0, -60, -4), count)]), np.arange(
        15 * count
    ) // 15


RNG = np.random.default_rng(0)
XYZ, HOLES = drilled(RNG)
SCORES = gaussian(XYZ, RNG)
SAMPLES = ob.Samples(XYZ, np.exp(SCORES), holes=HOLES, name="Cu")
TARGETS = RNG.uniform((0, 0, -56), (250, 250, 0), (1500, 3))
GIVEN = ob.Simulation(realisations=20, variogram=variogram())


@pytest.mark.parametrize("shape", SHAPES)
def test_waves_have_the_variogram(shape):
    model, xyz = variogram(shape), TARGETS[:40] / 3
    fields = random_waves(model, np.zeros(3), 3000, [0]).at(xyz)
    np.testing.assert_allclose(np.cov(fields), covariances(model, xyz, xyz), atol=0.1)
    assert np.mean(fields**2) == pytest.approx(1, abs=0.03)


def test_conditional_mean_and_variance_match_an_exact_gaussian_solve():
    xyz, targets, model = TARGETS[:25] / 2, TARGETS[25:45] / 2, variogram()
    samples = ob.Samples(xyz, gaussian(xyz, np.random.default_rng(1)))
    field = ob.Simulation(realisations=4000, variogram=model).fit(samples).domains["All"]
    toward = covariances(model, xyz, targets)
    weights = np.linalg.solve(covariances(model, xyz, xyz), toward)
    scores = field.scores(targets)["grade"]
    np.testing.assert_allclose(
        scores.mean(axis=1), field.models["grade"].scores @ weights, atol=0.06
    )
    np.testing.assert_allclose(
        np.cov(scores), covariances(model, targets, targets) - toward.T @ weights, atol=0.08
    )


def test_realisations_honour_the_samples_and_stay_within_their_grades():
    field = ob.Simulation(realisations=20).fit(SAMPLES)
    np.testing.assert_array_equal(
        field.realise(XYZ), SAMPLES.values[:, np.newaxis].repeat(20, axis=1)
    )
    grades = field.realise([*TARGETS, [1e7, -1e7, 0]])
    assert SAMPLES.values.min() <= grades.min() < grades.max() <= SAMPLES.values.max()
    assert stats.ks_2samp(grades.ravel(), SAMPLES.values).statistic < 0.06
    assert field.realise(np.empty((0, 3))).shape == (0, 20)


def test_results_depend_on_the_seed_but_not_on_threads_chunks_or_the_count():
    field, many = GIVEN.fit(SAMPLES), np.random.default_rng(2).uniform(0, 250, (40_000, 3))
    whole = field.realise(many, feedback=ob.Feedback(threads=ob.Threads(3)))
    alone = field.realise(many[:50][::-1], feedback=ob.Feedback(threads=ob.Threads(1)))
    np.testing.assert_array_equal(alone, whole[:50][::-1])
    np.testing.assert_array_equal(
        GIVEN.replace(realisations=3).fit(SAMPLES).realise(many[:50]), whole[:50, :3]
    )
    assert (GIVEN.replace(seed=1).fit(SAMPLES).realise(many[:50]) != whole[:50]).mean() > 0.9


def test_held_out_holes_have_the_right_ore_and_ranges():
    rng, found = np.random.default_rng(3), []
    for _ in range(10):
        xyz, holes = drilled(rng, 100, 400)
        grades, kept = np.exp(0.8 * gaussian(xyz, rng)), holes % 5 < 3
        field = ob.Simulation(realisations=49).fit(ob.Samples(xyz[kept], grades[kept], holes[kept]))
        runs = field.realise(xyz[~kept]).reshape(-1, 3, 49).mean(axis=1)
        found.append((grades[~kept].reshape(-1, 3).mean(axis=1), runs))
    truth, runs = map(np.concatenate, zip(*found, strict=True))
    for cutoff in np.quantile(truth, [0.25, 0.5, 0.75]):
        assert (runs > cutoff).mean() == pytest.approx((truth > cutoff).mean(), rel=0.15)
        assert np.mean(runs * (runs > cutoff)) == pytest.approx(
            np.mean(truth * (truth > cutoff)), rel=0.15
        )
    assert 0.72 < np.mean(np.abs((runs < truth[:, np.newaxis]).mean(axis=1) - 0.5) < 0.41) < 0.88


def test_zeros_stay_zeros_in_their_proportion():
    samples = SAMPLES.replace(values=np.expm1(SCORES.clip(0.2) - 0.2))
    grades = ob.Simulation(realisations=32).fit(samples).realise(TARGETS)
    assert grades.min() == 0
    assert (grades == 0).mean() == pytest.approx((samples.values == 0).mean(), abs=0.05)
    assert grades.mean() == pytest.approx(samples.values.mean(), rel=0.15)


def test_a_block_is_the_mean_of_its_points():
    field, size = GIVEN.replace(realisations=64).fit(SAMPLES), np.array([20, 20, 10])
    inside = (np.mgrid[:5, :5, :5].reshape(3, -1).T - 2) / 5 * size
    points = field.realise((TARGETS[:200, np.newaxis] + inside).reshape(-1, 3))
    means = points.reshape(200, -1, 64).mean(axis=1)
    blocks, selected = (
        Realiser(field, Support(np.diag(size), control)).at(TARGETS[:200])["Cu"]
        for control in (0, 20)
    )
    assert np.corrcoef(blocks.ravel(), means.ravel())[0, 1] > 0.95
    shares = [0.1, 0.5, 0.9]
    np.testing.assert_allclose(np.quantile(blocks, shares), np.quantile(means, shares), rtol=0.08)
    assert selected.mean() == pytest.approx(blocks.mean(), rel=0.05)
    assert selected.std() < 0.95 * blocks.std()


def test_grades_keep_their_correlation_where_only_some_samples_have_both():
    other = -0.8 * SCORES + 0.6 * gaussian(XYZ, np.random.default_rng(4))
    gold = ob.Samples(XYZ, np.exp(other), holes=HOLES, name="Au").take(HOLES > 10)
    field = GIVEN.fit(SAMPLES, gold)
    pairs = [field.realise(TARGETS, grade=name).ravel() for name in ("Cu", "Au")]
    assert stats.spearmanr(*pairs)[0] == pytest.approx(stats.spearmanr(SCORES, other)[0], abs=0.08)
    np.testing.assert_array_equal(field.realise(gold.xyz, grade="Au")[:, 0], gold.values)


def test_each_domain_has_its_own_grades_and_contacts_vary_between_the_logs():
    rich = XYZ[:, 0] + 40 * np.sin(XYZ[:, 1] / 30) > 125
    names = np.where(rich, "ore", "waste")
    samples = SAMPLES.replace(values=SAMPLES.values + 100 * rich, domains=names)
    field = GIVEN.fit(samples)
    assert (field.realise(TARGETS, ["ore"] * len(TARGETS)) > 100).all()
    assert np.isnan(field.realise(TARGETS[:2], ["air", "air"])).all()
    np.testing.assert_array_equal(field.realise(XYZ)[:, 3], samples.values)
    ore, beyond = (field.realise(TARGETS) > 100).mean(axis=1), TARGETS[:, 0] - 125
    assert ore[beyond > 80].mean() > 0.95
    assert ore[beyond < -80].mean() < 0.05
    assert ((ore > 0) & (ore < 1))[np.abs(beyond) < 20].mean() > 0.5


@pytest.mark.parametrize("rows", [[0], [0, 1], [0, 20, 40], range(15), range(len(XYZ))])
def test_tiny_domains_and_constant_grades_are_sound(rows):
    samples = SAMPLES.take(np.array(rows))
    assert np.isfinite(ob.Simulation(realisations=2).fit(samples).realise(TARGETS[:20])).all()
    constant = samples.replace(values=np.full(len(samples), 0.3))
    assert (ob.Simulation(realisations=2).fit(constant).realise(TARGETS[:20]) == 0.3).all()


def test_a_pure_nugget_draws_each_place_on_its_own():
    field = ob.Simulation(realisations=16, variogram=ob.Variogram(nugget=1)).fit(SAMPLES)
    here, beside = (np.log(field.realise(TARGETS + step)).ravel() for step in (0, 0.01))
    assert abs(np.corrcoef(here, beside)[0, 1]) < 0.03
    assert here.std() == pytest.approx(SCORES.std(), rel=0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda field: field.realise([[0, 0, np.nan]]), "missing or infinite"),
        (lambda field: field.realise(XYZ, grade="Zn"), "'Zn' was not simulated"),
        (lambda field: field.realise(XYZ, ["A"]), "but 1 domains"),
        (lambda _: GIVEN.fit(SAMPLES, SAMPLES), "its own name"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ob.InputError, match=message):
        call(GIVEN.fit(SAMPLES))
