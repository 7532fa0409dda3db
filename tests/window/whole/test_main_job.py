"""From raw tables to exports, driven as a geologist would."""

import numpy as np
import pandas as pd
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication, QPainter, QPicture
from PySide6.QtWidgets import QLabel

from orebox_app.window import workspace
from tests.blocks.sites import box
from tests.io.mine_files import surpac
from tests.window.whole.actions import set_power, settle


def test_from_raw_tables_to_the_export_and_the_report(window, user, qtbot, tables, tmp_path):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(tables))])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, dropped, *keys))
    confirm = user.dialog().confirm
    user.wait_for(confirm.isEnabled)
    user.click(confirm)
    settle(window, user)
    space = window.workspace
    assert "choose the grade" in space.guide.message.text()
    assert window.width() == 1366 and window.height() == 700

    user.choose(space.bar.grade.combo, "Cu_pct")
    settle(window, user)
    holes_only = user.coloured(space.scene).mean()
    assert holes_only > 0.001
    user.click(space.guide.buttons["Estimate blocks"])
    settle(window, user)
    assert user.coloured(space.scene).mean() > max(0.05, 2 * holes_only)

    space.scene.block_picked.emit(tuple(window.session.project.result("blocks").centres()[9]), {})
    settle(window, user)
    assert "mean over 4 points" in space.inspector.summary.text()
    holes = space.inspector.tables.currentWidget().content
    assert holes.table.frame["Weight (%)"].sum() == pytest.approx(100, abs=1)

    user.click(space.guide.buttons["Validate"])
    settle(window, user)
    assert space.figures.tabs.count() > 1

    user.will_pick(tmp_path / "blocks.csv")
    user.click(space.bar.buttons["export"])
    user.click(user.dialog().confirm)
    settle(window, user)
    blocks = pd.read_csv(tmp_path / "blocks.csv")
    assert list(blocks)[:7] == ["x", "y", "z", "dx", "dy", "dz", "Cu_pct"]
    richest = blocks.loc[blocks["Cu_pct"].idxmax(), ["x", "y", "z"]]
    assert np.linalg.norm(richest - [500_080, 7_000_080, 267.5]) < 25

    user.will_pick(tmp_path / "report.html")
    user.click(space.bar.buttons["report"])
    settle(window, user)
    assert "Overlap" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_finding_opens_its_hole_and_a_run_copies_as_a_script(estimated, user):
    space = estimated.workspace
    space.bring_forward(space.findings)
    rules = [space.findings.rules.item(n).text() for n in range(space.findings.rules.count())]
    space.findings.rules.setCurrentRow(next(n for n, rule in enumerate(rules) if "verlap" in rule))
    settle(estimated, user)
    user.click_cell(space.findings.table.grid, 0, 0)
    settle(estimated, user)
    assert space.inspector.title.text() == "Hole DH1"
    assert user.coloured(space.inspector.view).any()

    set_power(estimated, user, "4")
    space.bring_forward(space.log)
    space.log.lines.setCurrentItem(space.log.lines.topLevelItem(len(space.log.events) - 1))
    user.click(space.log.buttons["Copy as a command"])
    command = QGuiApplication.clipboard().text()
    assert "--method idw" in command and "--power" not in command


def test_a_dropped_surface_becomes_the_topography(estimated, user, tmp_path):
    corners = [(499e3, 6999e3), (502e3, 6999e3), (499e3, 7002e3)]
    text = "".join(f"v {x} {y} 270\n" for x, y in corners) + "f 1 2 3\n"
    (tmp_path / "pit.obj").write_text(text)
    user.will_answer("Topography")
    estimated.files.open_dropped([tmp_path / "pit.obj"])
    user.will_answer("Don't save")
    user.wait_for(estimated.session.stale)
    estimated.commands["update"].trigger()
    settle(estimated, user)
    blocks = estimated.session.project.result("blocks")
    assert (blocks.centres()[:, 2] - blocks.grid.size[2] / 2).max() < 270


def test_without_opengl_it_explains_itself_and_still_exports(monkeypatch, user, tmp_path, request):
    monkeypatch.setattr(workspace, "opengl_problem", lambda: "The 3D view needs OpenGL 3.2.")
    window = request.getfixturevalue("estimated")
    shown = [text.text() for text in window.findChildren(QLabel) if text.isVisible()]
    assert "The 3D view needs OpenGL 3.2." in shown
    user.will_pick(tmp_path / "blocks.parquet")
    window.commands["export"].trigger()
    dialog = user.dialog()
    user.choose(dialog.forms[0].rows["format"].editor.combo, "Parquet")
    user.click(dialog.confirm)
    settle(window, user)
    assert pd.read_parquet(tmp_path / "blocks.parquet")["Cu_pct"].notna().all()


def test_the_demo_bench_is_labelled_and_exported_by_following_the_guide(window, user, tmp_path):
    user.click(window.start_page.tiles["Demo bench"])
    settle(window, user)
    space = window.workspace
    assert not space.bar.buttons["estimate"].isEnabled()
    user.click(space.guide.buttons["Label the holes"])
    settle(window, user)
    user.will_pick(tmp_path / "labels.csv")
    user.click(space.bar.buttons["export"])
    user.click(user.dialog().confirm)
    user.will_pick(tmp_path / "units")
    window.commands["save_model"].trigger()
    settle(window, user)
    assert set(pd.read_csv(tmp_path / "labels.csv")["label"]) == {"BIF", "ORE", "SHALE"}
    assert (tmp_path / "units.mwdmodel").stat().st_size


def written_on_axes(canvas):
    picture = QPicture()
    with QPainter(picture) as painter:
        axes = [item for item in canvas.scene().items() if isinstance(item, pg.AxisItem)]
        specs = [axis.generateDrawSpecs(painter) for axis in axes if axis.isVisible()]
    return [text for spec in specs if spec for *_, text in spec[2]]


def test_a_dropped_bench_is_labelled_corrected_and_outlined(window, user, small_folder, tmp_path):
    window.files.open_dropped([small_folder / "bench"])
    settle(window, user)
    space, project = window.workspace, window.session.project
    assert not space.bar.method.isVisible()
    user.click(space.guide.buttons["Label the holes"])
    settle(window, user)
    space.figures.tabs.hole_clicked.emit("BH0078")
    settle(window, user)
    log = space.inspector.view.content
    user.wait_for(lambda: log.canvas.width() <= log.width())
    assert {"1240", "1230"} <= {*written_on_axes(log.canvas)}
    user.click(space.inspector.correct)
    dialog = user.dialog()
    for name, value in (("top", 2.0), ("bottom", 5.0), ("unit", "ORE")):
        dialog.forms[0].rows[name].editor.set_value(value)
    user.click(dialog.confirm)
    settle(window, user)
    corrected = project.result("labels").readings.query("corrected")
    assert set(corrected["label"]) == {"ORE"} and len(corrected) == 30
    space.run_step("flitches")
    settle(window, user)
    user.will_pick(tmp_path / "ore.dxf")
    window.commands["export_outlines"].trigger()
    settle(window, user)
    assert "Ore_1228" in (tmp_path / "ore.dxf").read_text()


def test_a_folder_offers_its_wireframes(window, user, tables):
    low, high = np.array([(5e5, 7e6, 250), (5e5 + 100, 7e6 + 100, 280)])
    for name, data in zip(["lode.str", "lode.dtm"], surpac(box(low, high)), strict=True):
        (tables / name).write_bytes(data)
    (tables / "topo.asc").write_text(
        "ncols 2\nnrows 2\nxllcorner 499500\nyllcorner 6999500\ncellsize 600\n" + "301 " * 4
    )
    window.files.open_dropped([tables])
    confirm = user.dialog().confirm
    user.wait_for(confirm.isEnabled)
    user.click(confirm)
    offer = user.dialog()
    ground, lode = (row.editor.combo for row in offer.forms[0].rows.values())
    assert (ground.currentText(), lode.currentText()) == ("Topography", "Leave out")
    user.choose(lode, "Domain")
    user.click(offer.confirm)
    settle(window, user)
    project = window.session.project
    assert window.session.status("drillholes") == "current"
    assert list(project.run("domains").names) == ["lode"]
    assert project.run("topography").surface.lowest == 301
