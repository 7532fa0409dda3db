"""Grades, the ruler and coordinates, as they are written over the view."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from orebox.display.columns import summed_up
from orebox.display.legend import LegendStyle, legend_for, rgb
from orebox_app.scene.geometry.camera import Viewport
from orebox_app.scene.overlay.map_elements import draw_map_elements
from orebox_app.scene.overlay.readout import measured_in_words
from orebox_app.scene.palette import LIGHT

SECTION = {"section": {"azimuth": 0, "dip": 0, "position": 2015, "thickness": 10}}


class Notebook(list):
    """A pen that keeps what is written."""

    def text(self, x, y, text, *looks):
        self.append((x, y, text))

    def measure(self, text, bold=False):
        return 7 * len(text)

    line = fill = lambda *_: None


def written(user, camera=None):
    canvas, pen = user.view.canvas, Notebook()
    viewport = Viewport(camera or canvas.camera, canvas.width(), canvas.height())
    draw_map_elements(pen, viewport, user.view.model.composition, LIGHT)
    return pen


def test_a_section_writes_grades_beside_the_holes_and_in_the_blocks(user, blocks, holes):
    user.show(blocks, holes)
    user.view.restore(SECTION)
    user.wait()

    def near(xyz, across=0):
        x, y = user.place(xyz)
        return [t for at, row, t in written(user) if np.hypot(at - x - across, row - y) < 6]

    assert near((1015, 2015, 335), 8) == ["9"] and near((1065, 2015, 312.5)) == ["7"]
    labelled = user.picture()
    user.push(user.view.toolbar.grades)
    assert not near((1015, 2015, 335), 8) and not np.array_equal(user.picture(), labelled)


def test_the_ruler_measures_on_the_section(user, blocks):
    user.show(blocks)
    user.view.restore(SECTION)
    user.key("M")
    user.drag(user.place((1010, 2015, 320)), user.place((1050, 2015, 290)))
    words = measured_in_words(user.view.gestures.ruler, "m")
    assert words == "50 m, bearing 090°, dip -37°, level 40, vertical 30"
    user.key("Esc")
    assert user.view.gestures.ruler is None and not user.view.toolbar.ruler.isChecked()


def test_no_coordinate_touches_other_text_from_any_side(user, blocks):
    user.show(blocks)
    user.view.restore({})
    user.wait()
    for azimuth, dip in np.random.default_rng(0).uniform((0, -89), (360, 20), (40, 2)):
        texts = written(user, user.view.canvas.camera.turned(azimuth, dip))
        for (x, y, text), (u, v, other) in combinations(texts, 2):
            if text.endswith((" E", " N")):
                assert abs(y - v) >= 11 or x + 7 * len(text) <= u or u + 7 * len(other) <= x


@pytest.mark.parametrize("others", [["Indicated"], ["Measured", "Indicated", "Inferred"], ["A"]])
def test_unclassified_is_the_only_grey(others):
    legend = legend_for("class", [summed_up(pd.Series([*others, "Unclassified"]))], LegendStyle())
    greys = np.ptp(rgb(legend.swatches), axis=1) < 20
    assert np.array(legend.names)[greys].tolist() == ["Unclassified"]
