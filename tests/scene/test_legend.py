from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from orebox.display.columns import summed_up
from orebox.display.legend import LegendStyle, legend_for, ramp_colours, rgb
from orebox_resources.colours import NO_VALUE, RAMPS

ALL = slice(None)


def legend_of(values, **style):
    column = summed_up(pd.Series(values))
    legend = legend_for("Cu", [column], LegendStyle(**style))
    return legend, legend.colours(column, ALL)


def test_skewed_grades_use_the_whole_ramp_whatever_their_outliers():
    grades = np.append(np.random.default_rng(0).lognormal(-2, 1.2, 5000), 500)
    legend, _ = legend_of(grades)
    assert legend.scale == "log"
    assert legend.high < 5
    assert np.histogram(legend.share(grades), 4, (0, 1))[0].min() > 0.05 * len(grades)


def test_even_grades_get_an_even_scale_with_round_ends():
    legend, _ = legend_of(np.linspace(41.3, 66.8, 1000))
    assert (legend.scale, legend.low, legend.high) == ("linear", 40, 68)


def test_residuals_are_centred_on_zero():
    legend, _ = legend_of(np.random.default_rng(0).normal(0.1, 1, 1000))
    assert legend.low == -legend.high
    assert legend.ramp == "Blue, grey, red"


def test_a_class_includes_its_lower_break_and_blanks_are_grey():
    _, colours = legend_of(
        [0.0, 0.29, 0.3, 0.99, 1.0, 7.0, np.nan], scale="classes", breaks=(1, 0.3)
    )
    expected = [*ramp_colours("Blue to red", 3).repeat(2, axis=0), *rgb([NO_VALUE])]
    assert np.array_equal(colours, expected)


@pytest.mark.parametrize(
    "values",
    [
        [0.0],
        [5.0] * 9,
        [-2.0] * 3,
        [np.nan],
        [0.0] * 999 + [3.0],
        [1, 2, 3],
        [1e-9, 1e9, np.inf],
        [],
    ],
)
@pytest.mark.parametrize(
    "style",
    [{}, {"scale": "log", "low": -1}, {"scale": "classes"}, {"low": 9, "high": 2}, {"high": -4}],
)
def test_any_values_and_choices_give_a_usable_legend(values, style):
    legend, colours = legend_of(np.array(values), **style)
    assert legend.low < legend.high
    assert colours.shape == (len(values), 3)
    assert (np.diff(legend.share(legend.ticks())) > 0).all()


def test_categories_of_two_layers_share_their_colours():
    columns = [summed_up(pd.Series(names)) for names in (["D10", None, "D2"], ["D10", "D1"])]
    legend = legend_for("domain", columns, LegendStyle(colours={"D2": "#010203"}))
    first, second = (legend.colours(column, ALL).tolist() for column in columns)
    assert legend.names == ("D1", "D2", "D10")
    assert first == [second[0], rgb([NO_VALUE])[0].tolist(), [1, 2, 3]]


@pytest.mark.parametrize("ramp", sorted(RAMPS.keys() - {"Rainbow"}))
def test_ramps_can_be_read_without_telling_red_from_green(ramp):
    red, green, blue = ramp_colours(ramp, 5).T.astype(float)
    for red_share in (0.11, 0.29):
        seen = np.column_stack([red_share * red + (1 - red_share) * green, blue])
        assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 25


def test_long_numeric_codes_stay_apart():
    codes = summed_up(pd.Series([1000001.0, 1000002.0], dtype="category"))
    assert codes.names == ("1000001", "1000002")
