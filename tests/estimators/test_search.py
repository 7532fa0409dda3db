"""The search against a plain reference that sorts every sample for every target."""

import numpy as np
import pytest
from pydantic import ValidationError

import orebox as ob
from orebox.estimators.search.finder import Finder
from orebox.geometry.angles import reducing

pytestmark = pytest.mark.usefixtures("shared_fits")

ORIGIN = np.array([640_000.0, 7_500_000.0, 900.0])


def fans(rng, holes=25):
    """Holes of unequal length from five stations, with their rows shuffled."""
    hole = np.repeat(np.arange(holes), rng.integers(1, 40, holes))
    depth = np.concatenate([np.arange(count) for count in np.bincount(hole)]) * 3.0 + 2
    down = rng.normal(size=(holes, 3)) - [0, 0, 1]
    down /= np.linalg.norm(down, axis=1, keepdims=True)
    xyz = ORIGIN + rng.uniform(0, 150, (5, 3))[hole % 5] + depth[:, None] * down[hole]
    order = rng.permutation(len(hole))
    return ob.Samples(xyz[order], rng.lognormal(size=len(hole)), holes=hole[order])


def first_of_each(rows, groups, most):
    return [row for n, row in enumerate(rows) if (groups[rows[:n]] == groups[row]).sum() < most]


def reference(samples, search, target):
    offsets = (samples.xyz - target) @ reducing(search.ranges, search.angles).T
    distances, octants = np.linalg.norm(offsets, axis=1), (offsets < 0) @ [1, 2, 4]
    for number, reach in enumerate(search.passes, 1):
        rows = [row for row in np.argsort(distances, kind="stable") if distances[row] <= reach]
        rows = first_of_each(rows, samples.hole_codes, search.max_per_hole or np.inf)
        rows = first_of_each(rows, octants, search.max_per_octant or np.inf)
        enough = min(len(rows), search.max_samples) >= search.min_samples
        if enough and len(set(octants[rows])) >= search.min_octants:
            return rows[: search.max_samples], number
    return [], 0


def found_by(samples, search, targets):
    found = {}
    for batch in Finder(samples, search).batches(targets):
        rows = batch.rows.transpose(0, 2, 1).reshape(len(batch.targets), -1)
        for target, own, number in zip(batch.targets, rows, batch.passes.ravel(), strict=True):
            found[target] = own[own >= 0].tolist(), number
    return [found[target] for target in range(len(targets))]


@pytest.mark.parametrize("seed", range(24))
def test_any_mix_of_rules_matches_the_reference(seed):
    rng = np.random.default_rng(seed)
    samples = fans(rng)
    most = int(rng.choice([1, 7, 24, 60]))
    search = ob.Search(
        ranges=rng.uniform(20, 120, 3),
        angles=rng.uniform(-90, 90, 3),
        max_samples=most,
        min_samples=min(most, int(rng.choice([1, 5]))),
        max_per_hole=[0, 3, 11][seed % 3],
        max_per_octant=[0, 2][seed // 3 % 2],
        min_octants=int(rng.choice([1, 1, 3])),
        passes=[(1,), (0.5, 1, 2)][seed // 6 % 2],
    )
    targets = ORIGIN + rng.uniform(-60, 190, (37, 3))
    expected = [reference(samples, search, target) for target in targets]
    assert found_by(samples, search, targets) == expected
    assert any(rows for rows, _ in expected)


def test_ties_go_to_the_earlier_sample_and_the_edge_is_inside():
    grid = np.random.default_rng(0).permutation(np.argwhere(np.ones((8, 8, 8)))).astype(float)
    samples = ob.Samples(grid, np.zeros(len(grid)))
    for search in (
        ob.Search(ranges=(7, 7, 7), max_samples=10).derived(samples),
        ob.Search(ranges=(2, 2, 2), max_samples=100).derived(samples),
    ):
        for target, (rows, _) in zip(grid, found_by(samples, search, grid), strict=True):
            squared = np.square(grid - target).sum(axis=1)
            inside = (squared <= search.ranges[0] ** 2).sum()
            assert (
                rows == np.argsort(squared, kind="stable")[:inside][: search.max_samples].tolist()
            )


def test_the_major_axis_follows_gslib_angles():
    major = np.array([0.866, 0, -0.5])
    samples = ob.Samples([90 * major, 20 * major * [1, 1, -1], [0, 20, 0]], [1, 2, 3])
    search = ob.Search(ranges=(100, 10, 10), angles=(90, -30, 0), max_samples=3)
    model = ob.InverseDistance(search=search).fit(samples)
    assert model.predict([[0, 0, 0]]).iloc[0].to_dict() == {"estimate": 1, "samples": 1}
    assert model.shapes()[0].semi_axes[0] == pytest.approx(100 * major, abs=0.01)


def test_a_given_search_is_taken_as_given_and_an_empty_one_is_derived():
    samples = fans(np.random.default_rng(0))
    trend = ob.Variogram(structures=[ob.Structure(sill=1, ranges=(90, 45, 3), angles=(40, 0, 0))])
    given = ob.Search(ranges=(300, 300, 300), max_samples=24)
    assert given.derived(samples, trend) == given.replace(
        angles=(0, 0, 0), max_per_hole=0, max_per_octant=0, fallback=0
    )
    derived = ob.Search().derived(samples, trend)
    assert (derived.max_samples, derived.max_per_hole, derived.angles) == (48, 6, (40, 0, 0))
    assert derived.ranges == pytest.approx(np.array([100, 50, 10]) * samples.spacing, rel=0.01)
    assert ob.Search().derived(samples.take(samples.hole_codes < 2)).max_per_hole == 24
    assert ob.Search().derived(samples.replace(holes=None)).max_per_hole == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_samples": 9, "max_samples": 8}, "more than the maximum"),
        ({"min_samples": 9, "max_per_octant": 1}, "eight octants"),
        ({"passes": (2, 1)}, "reach farther"),
        ({"max_samples": 100_000}, "500"),
    ],
)
def test_a_search_that_cannot_succeed_is_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        ob.Search(**settings)


def test_too_few_samples_for_the_search_is_explained():
    samples = ob.Samples(np.arange(30).reshape(10, 3), np.arange(10), holes=np.arange(10) // 5)
    with pytest.raises(ob.InputError, match="no more than 4 at 2 per hole"):
        ob.InverseDistance(search=ob.Search(min_samples=5, max_per_hole=2)).fit(samples)


@pytest.mark.parametrize("method", [ob.OrdinaryKriging, ob.InverseDistance, ob.NearestNeighbour])
def test_a_result_does_not_depend_on_its_chunk(method):
    rng = np.random.default_rng(1)
    model = method(search=ob.Search(ranges=(60, 40, 30), passes=(1, 2))).fit(fans(rng))
    targets = ORIGIN + rng.uniform(-100, 250, (5000, 3))
    together = model.predict(targets).to_numpy()
    alone = np.vstack([model.predict(targets[[row]]) for row in range(40)])
    np.testing.assert_array_equal(alone, together[:40])
    np.testing.assert_array_equal(model.predict(targets[::-3]), together[::-3])
    assert set(np.nan_to_num(together[:, -1])) == {0, 1, 2}


@pytest.mark.parametrize("method", [ob.OrdinaryKriging, ob.InverseDistance, ob.NearestNeighbour])
@pytest.mark.parametrize("holes", [1, 9])
def test_the_automatic_search_reaches_between_holes_that_have_no_names(method, holes):
    xyz = np.mgrid[0:300:100, 0:300:100, 0:100].reshape(3, -1).T[: 100 * holes]
    model = method().fit(ob.Samples(xyz, np.sin(xyz.sum(axis=1) / 30)))
    found = model.predict([[50, 50, 50], [5000, 0, 0]])["estimate"]
    assert found.notna().tolist() == [True, False]


def test_the_automatic_search_reaches_as_far_as_the_variogram():
    variogram = ob.Variogram(structures=[ob.Structure(sill=1, ranges=(200, 100, 80))])
    model = ob.OrdinaryKriging(variogram=variogram).fit(ob.Samples([[0, 0, 0]], [3]))
    assert model.settings.search.ranges == (200, 100, 80)


def test_a_measured_grade_is_not_mixed_with_an_imputed_one_at_its_position():
    samples = ob.Samples([[0, 0, 0], [-0.0, 0, 0], [9, 0, 0]], [1, 3, 4], imputed=[1, 0, 0])
    assert ob.NearestNeighbour().fit(samples).predict([[1, 0, 0]])["estimate"][0] == 3


def test_a_stored_model_that_lacks_a_setting_is_refused():
    model = ob.SimpleKriging().fit(ob.Samples([[0, 0, 0], [9, 0, 0]], [1, 3]))
    for blank in ({"mean": None}, {"variogram": None}, {"search": ob.Search()}):
        with pytest.raises(ob.InputError, match="not filled in"):
            type(model)(model.settings.replace(**blank), model.samples)
