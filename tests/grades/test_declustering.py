import numpy as np
import pandas as pd
import pytest

import orebox as ob


def infilled(rich, extra):
    """A 20 m grid over a grade of 1, with a patch of another grade drilled closely."""
    rng = np.random.default_rng(0)
    grid = 10 + 20.0 * np.indices((15, 15)).reshape(2, -1).T
    xy = np.vstack([grid, rng.uniform(100, 200, (extra, 2))])
    return ob.Samples(xy, np.where(((xy > 100) & (xy < 200)).all(axis=1), rich, 1))


def test_samples_in_one_place_share_a_weight():
    result = ob.decluster(ob.Samples([[0, 0], [0, 0], [0, 0], [99, 0]], [9, 9, 9, 1]), 10)
    assert result.weights == pytest.approx([2 / 3, 2 / 3, 2 / 3, 2])
    assert result.mean == pytest.approx(5)


@pytest.mark.parametrize("rich", [0.1, 3])
@pytest.mark.parametrize("extra", [200, 1500])
def test_the_true_mean_is_found_whether_rich_or_poor_ground_was_infilled(rich, extra):
    result = ob.decluster(infilled(rich, extra))
    assert result.cell_size == 20
    assert result.mean == pytest.approx(1 + (rich - 1) / 9, rel=0.07)


def test_walker_lake(data):
    table = pd.read_csv(data / "walker-lake" / "walker.dat", skiprows=8, sep=r"\s+", header=None)
    assert table[3].mean() == pytest.approx(435.3, abs=0.1)
    assert ob.decluster(ob.Samples(table[[1, 2]], table[3])).mean == pytest.approx(278, rel=0.1)


def test_domains_keep_their_share_of_the_ground():
    samples = infilled(3, 400)
    result = ob.decluster(samples.replace(domains=samples.values))
    assert result.table["Declustered mean"].tolist()[:2] == pytest.approx([1, 3])
    assert result.mean == pytest.approx(ob.decluster(samples).mean)


def test_dragging_sets_the_cell_size_and_the_curve_passes_through_the_result():
    samples = infilled(3, 100)
    result = ob.decluster(samples, 33)
    chart = ob.Declustering(cell_size=33).figures(result, samples)[0]
    assert np.interp(33, chart.series[0].x, chart.series[0].y) == pytest.approx(result.mean)
    assert chart.markers[0].moved(41.234) == ob.Declustering(cell_size=41.2)


def test_one_far_off_sample_does_not_set_the_cell_size():
    samples = infilled(3, 200)
    stray = ob.Samples(np.vstack([samples.xyz, [0, 8e9, 0]]), [*samples.values, 1])
    assert ob.decluster(stray).cell_size == 20
