import numpy as np
import pytest

import orebox as ob
from orebox.geometry.angles import direction
from orebox.variogram.pairs import COUNT, HALF_SQUARED_DIFFERENCE, Pairs


@pytest.fixture(scope="module")
def cloud():
    rng = np.random.default_rng(0)
    xyz = rng.uniform(0, 100, (400, 3)) + np.array([640_000, 7_500_000, 0])
    return ob.Samples(xyz, rng.lognormal(size=400), holes=rng.integers(8, size=400))


def test_alternating_grades():
    samples = ob.Samples([[0, 0, -depth] for depth in range(4)], [0, 2, 0, 2])
    table = ob.experimental_variogram(samples, lag=1, max_lag=2)
    assert table.to_numpy().tolist() == [[1, 1, 2, 3], [2, 2, 0, 2]]


@pytest.mark.parametrize(("azimuth", "pairs"), [(90, 4), (0, 3), (270, 4)])
def test_pairs_on_a_grid(azimuth, pairs):
    samples = ob.Samples([[x, y] for x in range(3) for y in range(2)], range(6))
    table = ob.experimental_variogram(samples, lag=1, max_lag=1, azimuth=azimuth, tolerance=5)
    assert table["pairs"].tolist() == [pairs]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"downhole": True},
        {"view": "correlogram"},
        {"azimuth": 40, "dip": -25, "tolerance": 30, "bandwidth": 15},
    ],
)
def test_against_every_pair(cloud, options):
    i, j = np.triu_indices(len(cloud), 1)
    offsets = cloud.xyz[j] - cloud.xyz[i]
    distance = np.linalg.norm(offsets, axis=1)
    kept = distance <= 60
    if "downhole" in options:
        kept &= cloud.holes[i] == cloud.holes[j]
    if "azimuth" in options:
        aside = np.linalg.norm(np.cross(offsets, direction(40, -25)), axis=1)
        kept &= (aside <= 15) & (aside <= distance / 2)
    table = ob.experimental_variogram(cloud, 7, 60, **options)
    assert table["pairs"].sum() == kept.sum()
    for row in table.itertuples():
        own = kept & (np.round(distance / 7) * 7 == row.lag)
        a, b = cloud.values[i[own]], cloud.values[j[own]]
        gamma = np.mean((a - b) ** 2) / 2
        if "view" in options:
            gamma = 1 - np.corrcoef(np.r_[a, b], np.r_[b, a])[0, 1]
        assert (row.pairs, row.distance, row.gamma) == pytest.approx(
            (own.sum(), distance[own].mean(), gamma)
        )


def test_normal_scores_ignore_the_scale_of_the_grades(cloud):
    tables = [
        ob.experimental_variogram(cloud.replace(values=values), 20, 80, view="normal-scores")
        for values in (cloud.values, cloud.values**5)
    ]
    assert tables[0].equals(tables[1])
    assert tables[0]["gamma"].iloc[2] == pytest.approx(1, abs=0.05)


def test_a_map_shows_the_direction_of_continuity():
    xyz = np.mgrid[0:9, 0:9, 0:1].reshape(3, -1).T.astype(float)
    sums = Pairs.of(xyz, xyz[:, 0]).by_cell(np.eye(3), 1.0, 3, 1.0, ob.Feedback())
    assert sums[3, 5, COUNT] == 7 * 9
    assert sums[3, 5, HALF_SQUARED_DIFFERENCE] == pytest.approx(2 * 7 * 9)
    assert sums[5, 3, HALF_SQUARED_DIFFERENCE] == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"lag": 0}, "above zero"),
        ({"max_lag": np.nan}, "above zero"),
        ({"lag": 1e-6, "max_lag": 300}, "longer lag"),
        ({"tolerance": 120}, "at most 90"),
        ({"view": "logs"}, "Choose from"),
        ({"downhole": True}, "name their holes"),
    ],
)
def test_bad_settings_are_named(cloud, options, words):
    with pytest.raises(ob.InputError, match=words):
        ob.experimental_variogram(cloud.replace(holes=None), **options)
