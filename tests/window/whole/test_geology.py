import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QToolButton

import orebox as ob
from orebox.display.section import Section
from orebox.domains import logged
from tests.domains.deposits import beds, drilled, pattern
from tests.window.whole.actions import settle

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def modelled(window, user, monkeypatch):
    """Layered ground with its solids built, on a section through the holes H1, H4 and H7."""
    monkeypatch.setattr(logged, "SOLID_NODES", 10_000)
    tables = drilled(beds, pattern(3, 3), 40)
    window.session.take(ob.Project(tables, ob.Domaining(domain_code="rock")))
    window.workspace.run_step("solids")
    settle(window, user)
    scene = window.workspace.scene
    section = Section(azimuth=0, dip=0, position=40, thickness=10)
    scene.model.choose(scene.model.state.replace(section=section))
    scene.canvas.face(0, 0)
    settle(window, user)
    return window


def pixel(window, *xyz):
    x, y, _ = window.workspace.scene.canvas.viewport.project(np.array(xyz, float))
    return QPoint(round(x), round(y))


def drag(user, widget, start, end):
    user.qtbot.mousePress(widget, LEFT, pos=start)
    user.qtbot.mouseRelease(widget, LEFT, pos=end)


def answer(window, user, unit):
    editor = (dialog := user.dialog()).forms[0].rows["unit"].editor
    if hasattr(editor, "line"):
        editor.line.setText(unit)
    else:
        user.choose(editor.combo, unit)
    user.click(dialog.confirm)
    settle(window, user)


def test_intervals_are_assigned_in_3d_and_on_a_strip_log(modelled, user, tmp_path):
    window, space = modelled, modelled.workspace
    window.commands["assign"].trigger()
    settle(window, user)
    for east in (0, 80, 80, 40):
        user.qtbot.mouseClick(space.scene.canvas.overlay, LEFT, pos=pixel(window, east, 40, 92))
        settle(window, user)
    assert space.geology.selection == [("H1", 7, 19.5), ("H4", 7, 14.5)]
    log = space.inspector.view.content.canvas
    ends = [log.mapFromScene(log.plots[0].vb.mapViewToScene(QPointF(0.5, at))) for at in (20, 30)]
    drag(user, log.viewport(), *ends)
    settle(window, user)
    assert space.geology.selection[2][1:] == pytest.approx((20, 30), abs=0.2)
    red, green, _ = np.moveaxis(user.pixels(space.scene.canvas), 2, 0)
    assert ((red > 200) & (green < 30)).sum() > 200

    user.click(space.geology.buttons["Assign to a unit…"])
    answer(window, user, "Sill")
    assert window.session.project.result("solids").solids["Sill"].volume > 0
    ob.save_project(window.session.project, tmp_path / "a.orebox")
    assigned = ob.open_project(tmp_path / "a.orebox").step("domains").assigned
    assert [own.hole for own in assigned] == ["H1", "H4", "H4"]
    window.commands["undo"].trigger()
    assert not window.session.project.step("domains").assigned


def test_a_dip_drawn_on_section_steers_a_filled_solid(modelled, user, tmp_path):
    window, canvas = modelled, modelled.workspace.scene.canvas

    def fill(*xyz):
        at = pixel(window, *xyz)
        return user.pixels(canvas)[at.y(), at.x()]

    window.commands["steer"].trigger()
    settle(window, user)
    clay, rock = fill(20, 40, 88), fill(20, 40, 68)
    assert np.abs(clay - rock).max() > 50 and fill(20, 40, 80) == pytest.approx(rock, abs=10)
    drag(user, canvas.overlay, pixel(window, 10, 40, 78), pixel(window, 30, 40, 74))
    answer(window, user, "Clay")
    (guide,) = window.session.project.step("domains").guides
    assert guide.point == pytest.approx((20, 40, 76), abs=0.5)
    assert (guide.dip, guide.dip_direction) == pytest.approx((11, 90), abs=2)
    assert fill(20, 40, 80) == pytest.approx(clay, abs=10)

    user.will_pick(tmp_path / "solids.dxf")
    window.commands["export_solids"].trigger()
    user.click(user.dialog().confirm)
    settle(window, user)
    assert "Clay" in (tmp_path / "solids.dxf").read_text()


def test_codes_are_grouped_and_shapes_ordered_by_picking(modelled, user):
    window, session = modelled, modelled.session
    window.commands["group"].trigger()
    for code in ("Soil", "Clay"):
        user.tick(user.dialog().forms[0].rows["codes"].editor.boxes[code])
    answer(window, user, "Cover")
    assert session.project.result("domains").names == ("Cover", "Rock")

    session.select("domains")
    shapes = window.workspace.step_form.form.rows["built"].editor
    for title, units in ("Layers", ["Rock", "Cover"]), ("Vein or dyke", ["Cover"]):
        shapes.add.click()
        user.choose((editor := list(shapes.items)[-1]).kinds.combo, title)
        for unit in units:
            user.tick(editor.form.rows["units"].editor.boxes[unit])
    tools = shapes.items[editor].findChildren(QToolButton)
    next(own for own in tools if "Move up" in own.toolTip()).click()
    built = session.project.step("domains").built
    assert built == (ob.Vein(units=["Cover"]), ob.Layers(units=["Rock", "Cover"]))
