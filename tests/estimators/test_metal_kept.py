"""Point estimates, integrated over simulated deposits."""

import numpy as np
import pytest
from scipy.stats import qmc

import orebox as ob
from orebox.grades.crowding import ground_shares

pytestmark = pytest.mark.usefixtures("shared_fits")

METHODS = [
    ob.InverseDistance(),
    ob.LSSVR(),
    ob.KrigedBoxRF(trees=3),
    ob.BoxRF(),
    ob.OrdinaryKriging(),
]
DEPTH = 40
UP = np.array([0, 0, 1])
GROUND = qmc.Sobol(3, seed=0).random_base2(14) * [500, 500, -DEPTH]


def pattern(count, spacing):
    line = (np.arange(count) + 0.5) * spacing
    return np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)


def drilled(collars, grade, step=2):
    depths = np.arange(step / 2, DEPTH, step)
    xyz = np.column_stack([collars.repeat(len(depths), axis=0), np.tile(-depths, len(collars))])
    values = np.mean([grade(xyz + UP * step * part) for part in np.arange(-9, 10, 2) / 20], 0)
    return ob.Samples(xyz, values, holes=np.arange(len(xyz)) // len(depths))


def metal_ratio(method, samples, grade):
    estimates = method.fit(samples).predict(GROUND)["estimate"].to_numpy()
    return estimates.clip(min=0).mean() / grade(GROUND).mean()


def dome(xyz):
    return 0.3 + 3 * np.exp(-np.square(xyz[:, :2] - 250).sum(axis=1) / (2 * 70**2))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("top", "folding"), [(2, 0), (18, 0), (18, 12)])
def test_a_thin_seam_keeps_its_metal(method, top, folding):
    def seam(xyz):
        below = -xyz[:, 2] - top - folding * np.sin(xyz[:, 0] / 130) * np.cos(xyz[:, 1] / 170)
        return 5.0 * ((below > 0) & (below < 4))

    assert metal_ratio(method, drilled(pattern(5, 100), seam, step=1), seam) == pytest.approx(
        1, abs=0.05
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("more", [pattern(5, 100) + 1.5, pattern(4, 25) + 200])
def test_twins_and_infill_in_rich_ground_add_no_metal(method, more):
    samples = drilled(np.vstack([pattern(5, 100), more]), dome, step=8)
    # BoxRF's boxes start on samples, so it keeps some of the nearest neighbour's excess of 8%.
    limit = 0.07 if isinstance(method, ob.BoxRF) else 0.05
    assert metal_ratio(method, samples, dome) == pytest.approx(1, abs=limit)


@pytest.mark.parametrize("method", [*METHODS, ob.NearestNeighbour()])
def test_the_ground_between_distant_fences_is_estimated(method):
    collars = np.array([(x, y) for x in range(200, 300, 10) for y in (0, 500)], float)
    model = method.fit(drilled(collars, lambda xyz: 1 + xyz[:, 0] / 100, step=8))
    between = GROUND[:500] * [0.2, 1, 1] + [195, 0, 0]
    assert model.predict(between)["estimate"].notna().all()


def test_lssvr_does_not_carry_a_trend_into_undrilled_ground():
    samples = drilled(pattern(5, 100), lambda xyz: 1 + xyz[:, 0] / 100, step=8)
    beyond = GROUND[:500] + np.array([500, 0, 0])
    plain, held = (ob.LSSVR(restrain=on).fit(samples).predict(beyond) for on in (False, None))
    assert held["estimate"].max() <= samples.values.max() < plain["estimate"].max() - 0.1


@pytest.mark.parametrize("solver", ["exact", "approximate"])
def test_declustered_lssvr_matches_a_direct_weighted_solve(solver):
    samples = drilled(np.vstack([pattern(5, 100), pattern(4, 25) + 200]), dome, step=8)

    def kernel(xyz):
        return np.exp(-np.square(xyz[:, np.newaxis] - samples.xyz).sum(axis=2) / (2 * 80**2))

    system = np.pad(kernel(samples.xyz), (1, 0), constant_values=1)
    system += np.diag([-1, *1 / (2 * ground_shares(samples, ob.Feedback()))])
    bias, *weights = np.linalg.solve(system, [0, *samples.values])
    model = ob.LSSVR(gamma=2, sigma=80, decluster=True, solver=solver).fit(samples)
    expected = kernel(GROUND[:200]) @ weights + bias
    np.testing.assert_allclose(model.predict(GROUND[:200])["estimate"], expected, atol=2e-3)
