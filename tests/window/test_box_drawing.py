"""The variogram panel, under a real mouse."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

import orebox as ob
from orebox_app.scene.view import SceneView
from orebox_app.session import Session
from orebox_app.variogram.panel import VariogramPanel

SIDES = {"length": (200, 400), "width": (150, 300), "height": (100, 250)}


@pytest.fixture
def panel(user, small_project):
    session = Session()
    small_project.set(ob.Training(method=ob.BoxRF(**SIDES)))
    session.take(small_project)
    scene = user.show(SceneView(), (500, 400))
    panel = user.show(VariogramPanel(session, scene), (900, 260))
    panel.move(520, 0)
    panel.session, panel.scene = session, scene
    user.click(panel.fit_button)
    user.wait_for(lambda: "Held-out R²" in panel.preview.text())
    yield panel
    panel.hide()
    panel.preview.worker.stop()


def drag(plot, start, end):
    """Between two places given as distance and semivariance."""
    first, last = (
        plot.mapFromScene(plot.plot.vb.mapViewToScene(QPointF(*at))) for at in (start, end)
    )
    QTest.mouseMove(plot.viewport(), first + QPoint(0, 1))
    QTest.qWait(30)
    QTest.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=first)
    for share in (0.4, 0.7, 1):
        QTest.qWait(30)
        QTest.mouseMove(plot.viewport(), first + (last - first) * share)
    QTest.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=last)


def method(panel):
    return panel.session.project.step("model").method


def test_a_dragged_band_sets_the_fields_the_3d_boxes_and_the_method(panel, user):
    side, before = panel.sides[0], user.coloured(panel.sides[0].plot).sum()
    height = 0.1 * side.plot.plot.viewRange()[1][1]
    drag(side.plot, (400, height), (300, height))
    assert method(panel).length == pytest.approx((200, 300), abs=6)
    assert method(panel).width == SIDES["width"]
    assert side.fields[1].value() == method(panel).length[1]
    assert panel.scene.gestures.boxes.ranges[0] == method(panel).length
    assert user.coloured(side.plot).sum() != before
    user.wait_for(lambda: "(was 0." in panel.preview.text())
    assert "One tree's boxes" in [layer.shape.name for layer in panel.scene.model.scene.layers]
    panel.session.undo()
    assert side.plot.band.getRegion() == SIDES["length"]


def test_typed_numbers_and_3d_handles_move_the_bands(panel, user):
    user.type(panel.sides[1].fields[0].line, "220")
    assert panel.sides[1].plot.band.getRegion() == method(panel).width == (220, 300)
    user.type(panel.sides[1].fields[0].line, "-4")
    assert "above zero" in panel.preview.text() and method(panel).width == (220, 300)
    panel.scene.box_ranges_released.emit(((210, 410), (220, 300), (30, 40)))
    assert panel.sides[0].plot.band.getRegion() == method(panel).length == (210, 410)
    warnings = [side.plot.warning.toPlainText() for side in panel.sides]
    assert warnings[0] == "" and "Too small to reach" in warnings[2]


def test_a_dragged_structure_becomes_the_variogram_that_training_uses(panel):
    plot, fitted = panel.sides[0].plot, panel.study.fitted
    x, y = plot.handles[len(fitted.structures)].pos()
    drag(plot, (x, y), (x / 2, 0.9 * y))
    edited = panel.session.project.step("model").variograms["All"]
    assert edited.sill == pytest.approx(fitted.sill - 0.1 * y, rel=0.03)
    shrunk = np.divide(edited.structures[-1].ranges, fitted.structures[-1].ranges)
    assert sorted(shrunk) == pytest.approx([0.5, 1, 1], abs=0.05)
    next(a for a in panel.edit_button.menu().actions() if "fitted" in a.text()).trigger()
    assert panel.variogram == fitted and not panel.session.project.step("model").variograms


def test_a_method_without_boxes_has_no_bands(panel):
    panel.session.apply(ob.Training(method="kriging"))
    assert not panel.sides[0].plot.band.isVisible() and panel.scene.gestures.boxes is None
    assert "uses no boxes" in panel.preview.text()
