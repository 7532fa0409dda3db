"""The variogram panel, under a real mouse."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

import orebox as ob
from orebox.geometry.angles import axes
from orebox_app.scene.view import SceneView
from orebox_app.session import Session
from orebox_app.variogram.panel import VariogramPanel

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

SIDES = {"length": (200, 400), "width": (150, 300), "height": (100, 250)}


@pytest.fixture
def open_panel(user, small_project):
    def make(*steps):
        session = Session()
        small_project.set(ob.Compositing(length=40), *steps)
        session.take(small_project)
        scene = user.show(SceneView(), (500, 400))
        panels.append(panel := user.show(VariogramPanel(session, scene), (900, 320)))
        panel.move(520, 0)
        panel.session, panel.scene = session, scene
        user.click(panel.fit_button)
        user.wait_for(lambda: "Held-out R² 0." in panel.status.message.text())
        return panel

    panels = []
    yield make
    for panel in panels:
        panel.hide()
        panel.trials.worker.stop()


@pytest.fixture
def panel(open_panel):
    return open_panel(ob.Training(method=ob.BoxRF(**SIDES, trees=3)))


def settle(panel, user):
    user.wait_for(lambda: not (panel.session.worker.busy or panel.trials.worker.busy))
    assert panel.session.failure is None and panel.trials.problem is None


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


def kept(panel):
    return panel.session.project.step("model").variograms.get("All")


def test_a_dragged_band_sets_the_fields_the_3d_boxes_and_the_method(panel, user):
    side, before = panel.sides[0], user.coloured(panel.sides[0].plot).sum()
    view = side.plot.plot.viewRange()
    drag(side.plot, (400, 0.1 * view[1][1]), (300, 0.1 * view[1][1]))
    assert method(panel).length == pytest.approx((200, 300), abs=6)
    assert method(panel).width == SIDES["width"]
    assert side.fields[1].value() == method(panel).length[1]
    assert panel.scene.gestures.boxes.ranges[0] == method(panel).length
    assert user.coloured(side.plot).sum() != before
    user.wait_for(lambda: "(was 0." in panel.status.message.text())
    assert "at random" in panel.status.message.text()
    assert side.plot.plot.viewRange() == view
    bars = side.plot.strip.bars.opts
    assert 190 < bars["x1"][bars["height"] > 0].min() < bars["x0"][bars["height"] > 0].max() < 306
    assert "One tree's boxes" in [layer.shape.name for layer in panel.scene.model.scene.layers]
    panel.session.undo()
    assert side.plot.band.getRegion() == SIDES["length"]


def test_typed_numbers_and_3d_handles_move_the_bands(panel, user):
    user.type(panel.sides[1].fields[0].line, "220")
    assert panel.sides[1].plot.band.getRegion() == method(panel).width == (220, 300)
    user.type(panel.sides[1].fields[0].line, "-4")
    assert "above zero" in panel.status.message.text() and method(panel).width == (220, 300)
    panel.scene.box_ranges_released.emit(((5, 10), (220, 9000), (5, 10)))
    assert panel.sides[0].plot.band.getRegion() == method(panel).length == (5, 10)
    headings = [side.heading.text() for side in panel.sides]
    assert "axis" in headings[1] and "Too small to reach the next hole" in headings
    user.wait_for(lambda: panel.sides[1].plot.plot.viewRange()[0][1] > 9000)


def test_a_dragged_structure_or_trend_becomes_the_variogram_that_training_uses(panel, user):
    shape = {"shape": "exponential", "angles": panel.study.angles}
    given = ob.Variogram(
        structures=[ob.Structure(sill=0.04, ranges=(160, 120, 80), **shape)],
        trend=ob.Structure(sill=0.05, ranges=(4000, 4000, 4000), **shape),
    )
    panel.choices.keep(given)
    settle(panel, user)
    QTest.qWait(50)
    plot = panel.sides[0].plot
    drag(plot, (160, 0.04), (80, 0.03))
    assert kept(panel).sill == pytest.approx(0.03, rel=0.05)
    assert kept(panel).structures[0].ranges == pytest.approx((80, 120, 80), rel=0.05)
    settle(panel, user)
    x, y = plot.trend_handle.pos()
    drag(plot, (x, y), (x, y + 0.015))
    assert kept(panel).gamma(x * axes(*shape["angles"])[0]) == pytest.approx(y + 0.015, rel=0.04)
    assert kept(panel).trend.ranges[1:] == (4000, 4000)
    user.click(panel.bar.refit)
    assert panel.variogram == panel.study.fitted and kept(panel) is None


@pytest.mark.parametrize("kind", [ob.BoxRF, ob.KrigedBoxRF])
def test_the_bands_on_show_are_those_that_train_and_one_click_takes_the_best(
    open_panel, user, kind
):
    panel = open_panel(ob.Training(method=kind(trees=1)))
    project = panel.session.project
    settle(panel, user)
    assert list(project.run("model").models["All"].settings.sides) == panel.spans
    assert all(len(side.plot.strip.scores.getData()[0]) > 2 for side in panel.sides)
    before = float(panel.bar.fits[0].text().split()[-1])
    user.click(panel.bar.best)
    assert list(method(panel).sides) == panel.spans
    settle(panel, user)
    assert float(panel.bar.fits[0].text().split()[-1]) >= before


def test_either_fit_is_one_click_and_an_accepted_one_outlasts_new_samples(open_panel, user):
    panel = open_panel(ob.Training(method="kriging"))
    session, (to_predict, to_points) = panel.session, panel.bar.fits
    assert not panel.sides[0].plot.band.isVisible() and panel.scene.gestures.boxes is None
    assert "uses no boxes" in panel.status.message.text()
    settle(panel, user)
    assert all(float(fit.text().split()[-1]) > 0.2 for fit in panel.bar.fits)
    user.click(to_points)
    assert kept(panel) == panel.study.fitted_to_points and not to_predict.isChecked()
    assert to_points.text().split()[-1] in panel.status.message.text()
    user.click(to_predict)
    user.click(panel.bar.accept)
    accepted = panel.study.fitted
    session.apply(ob.Capping(cap=0.5))
    session.run("variogram")
    user.wait_for(lambda: not session.worker.busy)
    assert panel.variogram == accepted != panel.study.fitted
    user.click(panel.bar.refit)
    assert panel.variogram == panel.study.fitted and kept(panel) is None


def test_typed_axes_refit_the_estimates_variogram_and_a_level_side_is_no_height(panel, user):
    panel.session.apply(ob.Variography(angles=(30, 0, 90)))
    panel.session.run("variogram")
    user.wait_for(lambda: not panel.session.worker.busy)
    assert all(part.angles == pytest.approx((30, 0, 90)) for part in kept(panel).structures)
    assert abs(panel.scene.gestures.boxes.axes[0] @ (0.5, 0.866, 0)) == pytest.approx(1, abs=1e-3)
    assert panel.sides[2].name.text() == "Thickness"
    panel.session.undo()
    assert kept(panel) is None and "Accept it" in panel.status.message.text()


def test_bands_drawn_in_one_domain_are_its_alone(open_panel, user):
    common = ob.BoxRF(**SIDES, trees=2)
    panel = open_panel(ob.Domaining(domain_code="rock"), ob.Training(method=common))
    user.type(panel.sides[0].fields[1].line, "450")
    training = panel.session.project.step("model")
    assert training.method == common and list(training.methods) == [panel.study.domain]
    assert training.methods[panel.study.domain].length == (200, 450)


def test_scoring_stops_for_the_users_job_and_then_goes_on(panel, user):
    def scoring():
        return panel.trials.worker.busy and panel.trials._running[0] in ("score", "sizes")

    settle(panel, user)
    panel.choices.set_bands([(2 * least, 2 * most) for least, most in panel.spans])
    user.wait_for(scoring)
    panel.session.run("statistics")
    assert not scoring()
    user.wait_for(lambda: "(was 0." in panel.status.message.text())
