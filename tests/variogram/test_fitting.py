import numpy as np
import pytest
from scipy.stats import t as student

import orebox as ob
from benchmarks import simulated
from orebox.base.figures import Chart
from orebox.geometry.angles import axes
from orebox.variogram.draws import hole_keys, sample_keys
from orebox.variogram.fits.fitting import fit_variogram
from orebox.variogram.fits.likelihood import LOCAL_MEAN_VARIANCE, gathered, misfit
from orebox.variogram.fits.probes import ABSENT, choose_probes

RNG = np.random.default_rng(0)
CLOUD = RNG.uniform(0, 100, (300, 3))
TREND = CLOUD[:, 0] / 50 + RNG.normal(0, 0.1, 300)
AWKWARD = {
    "one sample": ob.Samples(CLOUD[:1], [2]),
    "nine samples": ob.Samples(CLOUD[:9], TREND[:9]),
    "constant": ob.Samples(CLOUD, np.full(300, 0.1)),
    "one nonzero": ob.Samples(CLOUD, np.arange(300) == 7),
    "flat": ob.Samples(CLOUD[:, :2], TREND),
    "one hole": ob.Samples(CLOUD * (0, 0, 1), TREND, holes=np.zeros(300)),
    "duplicates": ob.Samples(CLOUD[np.arange(300) // 3], TREND),
    "one place": ob.Samples(CLOUD * 0, TREND),
    "far prospects": ob.Samples(CLOUD + (np.arange(300) % 2 * 25_000)[:, None], TREND),
}


@pytest.fixture(scope="module")
def porphyry():
    return simulated.porphyry()[0]


def plain_loss(xyz, values, rows, weights, sills, frame):
    total = 0
    for row, weight in zip(rows, weights, strict=True):
        own = row[row != ABSENT]
        offsets = xyz[own, None] - xyz[own]
        r = np.linalg.norm(offsets @ frame.T, axis=2).clip(max=1)
        matrix = sills[0] * np.eye(len(own)) + sills[1] * (1 - 1.5 * r + 0.5 * r**3)
        precision = np.linalg.inv(matrix + LOCAL_MEAN_VARIANCE)[-1]
        error = student(8, scale=np.sqrt(6 / 8 / precision[-1]))
        total -= weight * error.logpdf(precision @ values[own] / precision[-1])
    return total + student(8, scale=np.sqrt(6 / 8)).logpdf(0)


def test_the_likelihood_and_its_gradient_match_plain_algebra():
    xyz, values = CLOUD[:30] / 30, TREND[:30]
    samples = ob.Samples(xyz, values, np.arange(30) // 3)
    rows, weights = choose_probes(xyz, sample_keys(samples), hole_keys(samples), ob.Feedback())
    sills, frame = np.array([0.2, 0.7]), np.diag([0.3, 0.5, 0.4]) + np.tri(3) / 20
    found = misfit(gathered(xyz, values, rows), "spherical", sills, frame[None])
    plain = plain_loss(xyz, values, rows, weights, sills, frame)
    assert weights @ found.losses == pytest.approx(plain, rel=1e-4)
    sill_step, frame_step = np.array([1, 2]) * 1e-6, np.outer([1, -2, 3], [2, -1, 3]) * 1e-6
    for one, other in ((sill_step, 0 * frame_step), (0 * sill_step, frame_step)):
        change = plain_loss(xyz, values, rows, weights, sills + one, frame + other) - plain
        each = found.by_sill @ one + np.sum(found.by_frame[:, 0] * other, axis=(1, 2))
        assert weights @ each == pytest.approx(change, rel=2e-3)


def test_it_finds_the_directions_and_level_of_a_simulated_body(porphyry):
    fitted = fit_variogram(porphyry)
    ranges, angles = fitted.ellipsoid()
    assert abs(axes(*angles)[2] @ axes(40, -35, 20)[2]) > 0.9
    assert 1.4 < ranges[0] / ranges[2] < 4
    major = axes(*angles)[1]
    points = ob.experimental_variogram(porphyry, 100, 150)
    assert fitted.gamma(100 * major) == pytest.approx(points["gamma"][1], rel=0.35)


def test_units_do_not_matter():
    one, other = (fit_variogram(ob.Samples(CLOUD * k, TREND * k**2)) for k in (1, 100))
    assert other.sill == pytest.approx(one.sill * 1e8, rel=0.05)
    assert other.ellipsoid()[0] == pytest.approx(np.multiply(one.ellipsoid()[0], 100), rel=0.05)


def test_noise_is_fitted_as_noise():
    fitted = fit_variogram(ob.Samples(CLOUD, np.random.default_rng(1).normal(size=300)))
    assert fitted.gamma([5, 5, 5]) > 0.8 * fitted.sill


def test_flat_data_have_a_vertical_minor_axis():
    assert abs(axes(*fit_variogram(AWKWARD["flat"]).ellipsoid()[1])[2, 2]) == pytest.approx(1)


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_samples_give_a_sound_study(case):
    step = ob.Variography()
    study = step.run(AWKWARD[case], ob.Feedback())
    assert 0 < study.fitted.sill < np.inf
    assert np.isfinite(study.box_ranges).all()
    assert np.isfinite(step.shapes(study)[0].semi_axes).all()
    for chart in step.figures(study):
        if isinstance(chart, Chart):
            assert all(np.isfinite(series.y).all() for series in chart.series)


def test_a_study_follows_its_settings(porphyry):
    samples = porphyry.replace(domains=np.where(porphyry.hole_codes < 30, "cap", "core"))
    step = ob.Variography(domain="cap", view="grades", angles=(90, 0, 0), lag=40, max_lag=400)
    study = step.run(samples, ob.Feedback())
    cap = samples.by_domain()["cap"]
    east = ob.experimental_variogram(cap, 40, 400, azimuth=90, bandwidth=2 * cap.spacing)
    assert (study.domain, study.domains, study.angles) == ("cap", ("cap", "core"), (90, 0, 0))
    assert np.allclose(study.along_axes[0].drop(columns="error"), east)
    assert study.downhole["distance"][0] == pytest.approx(simulated.COMPOSITE)
    with pytest.raises(ob.InputError, match="Choose from cap, core"):
        ob.Variography(domain="rim").run(samples, ob.Feedback())


def test_the_curve_passes_through_the_points_of_a_vein_which_rise_highest_across_it():
    study = ob.Variography().run(simulated.vein(seed=7)[0], ob.Feedback())
    for model in study.fitted, study.fitted_to_points:
        for points, axis in zip(study.along_axes, axes(*study.angles), strict=True):
            curve = model.gamma(np.outer(points["distance"], axis))
            misses = np.abs(curve - points["gamma"]) - 2 * points["error"]
            assert np.mean(misses < 0.05 * study.variance) > 0.85
    assert np.argmin(study.fitted.trend.ranges) == 2
    assert max(max(part.ranges) for part in study.fitted.structures) < 1.5 * study.extents.max()


def test_figures_give_a_trends_numbers_and_draw_it_only_where_it_rises(porphyry):
    given = ob.Variogram(
        nugget=0.1,
        structures=[{"sill": 0.3, "ranges": (200, 150, 100)}],
        trend={"shape": "gaussian", "sill": 0.5, "ranges": (400, 300, 90_000)},
    )
    step = ob.Variography()
    major, _, minor, *_, table = step.figures(step.study(porphyry, ob.Feedback(), given))
    assert (len(major.series), len(minor.series)) == (4, 3)
    assert "Gaussian structure, with a sill of 0.5 and ranges of 400 × 300 × 90,000" in table.note
