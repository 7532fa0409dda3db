"""Room, help and finding things, on a 1366 x 768 screen."""

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt

import orebox as ob
from orebox_app.window.steps.toolbox import ranked
from tests.window.whole.actions import settle


def test_the_view_has_the_room_until_a_figure_is_asked_for(estimated, user):
    space = estimated.workspace
    user.wait_for(lambda: space.scene.canvas.height() > 450)
    assert not space.toolbox.tree.visualItemRect(space.toolbox.items["blocks"]).isEmpty()
    assert space.toolbox.tree.viewport().height() > 24 * space.toolbox.tree.sizeHintForRow(0)
    bar = space.figures.tabs.bar
    user.qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(1).center())
    user.wait_for(lambda: space.figures.height() > 200)
    assert user.coloured(space.figures).any()
    user.click(space.docks["figures"].fold_button)
    user.wait_for(lambda: space.scene.canvas.height() > 450)


def test_a_step_opens_its_figures_at_their_usual_height_and_shows_its_own_surface(estimated, user):
    space, dock = estimated.workspace, estimated.workspace.docks["figures"]
    user.wait_for(lambda: dock.folded and dock.height() < 50)
    estimated.session.select("outline")
    settle(estimated, user)
    user.wait_for(lambda: dock.height() > 230)
    item = space.scene.layer_panel.list.findItems("Drilled ground", Qt.MatchFlag.MatchExactly)[0]
    assert item.checkState() == Qt.CheckState.Checked


def test_a_slow_surface_is_built_only_once_it_is_ticked(estimated, user):
    scene = estimated.workspace.scene

    def triangles():
        shapes = {layer.shape.name: layer.shape for layer in scene.model.scene.layers}
        return len(shapes["Drilled ground"].triangles)

    assert triangles() == 0
    item = scene.layer_panel.list.findItems("Drilled ground", Qt.MatchFlag.MatchExactly)[0]
    item.setCheckState(Qt.CheckState.Checked)
    user.wait_for(triangles)
    assert not scene.model.scene.stale


def test_help_comes_on_demand_and_a_search_finds_a_step_by_its_title(estimated, user):
    space = estimated.workspace
    brief = space.step_form.form.sizeHint().height()
    user.click(space.step_form.help)
    assert space.step_form.form.sizeHint().height() > 1.3 * brief
    user.type(space.toolbox.search, "swath")
    assert estimated.session.step_name == "swaths"
    assert ranked("estimate blocks")[0] == "blocks" and ranked("no such words") == []


def test_one_picker_chooses_the_domain_in_every_step_and_names_are_offered(window, user, tables):
    holes = np.repeat([f"DH{number}" for number in range(25)], 2)
    log = {"hole": holes, "from": [0, 20] * 25, "to": [20, 60] * 25, "rock": ["OX", "FR"] * 25}
    pd.DataFrame(log).to_csv(tables / "lithology.csv", index=False)
    files = {role: tables / f"{role}.csv" for role in ("collar", "assay", "lithology")}
    window.session.take(ob.Project(ob.Tables(**files), ob.Domaining(domain_code="rock")))
    space = window.workspace
    tabs, picker = space.figures.tabs, space.figures.picker.combo
    space.run_step("statistics")
    settle(window, user)
    titles = [tabs.tabText(index) for index in range(tabs.count())]
    assert {"Histogram", "Scatter plot", "Q-Q plot"} <= set(titles)
    assert not any(":" in title for title in titles)
    place = titles.index("Histogram")
    everything = tabs.widget(place).figure.series[0].y
    user.choose(picker, "OX")
    assert not np.array_equal(tabs.widget(place).figure.series[0].y, everything)
    space.run_step("samples")
    settle(window, user)
    assert picker.isVisible() and picker.currentText() == "OX"

    caps = space.step_form.form.rows["domain_caps"]
    user.click(caps.editor.add)
    assert caps.problem.property("role") == "muted"
    user.click(space.step_form.run_button)
    assert caps.problem.property("role") == "error"
    (pair,) = caps.editor.items
    user.choose(pair.key.combo, "FR")
    assert caps.problem.property("role") == "muted"
    user.type(pair.item.line, "1.5")
    assert window.session.project.step("samples").domain_caps == {"FR": 1.5}


def test_a_short_table_leaves_its_spare_height_to_the_view(estimated, user):
    space, tabs = estimated.workspace, estimated.workspace.figures.tabs
    stated = ob.GradeTonnage(length_unit="m", grade_unit="%", density=2.6, recoverable=False)
    estimated.session.apply(stated)
    space.run_step("tonnage")
    settle(estimated, user)
    grid = tabs.currentWidget().content.grid
    rows = grid.verticalHeader().length()
    user.wait_for(lambda: grid.viewport().height() >= rows and space.figures.height() < 110)
    tabs.setCurrentIndex(2)
    user.wait_for(lambda: space.figures.height() > 200)


def test_the_drilled_ground_is_built_only_once_it_is_ticked(estimated, user):
    scene = estimated.workspace.scene

    def triangles():
        (layer,) = (own for own in scene.model.scene.layers if own.shape.name == "Drilled ground")
        return len(layer.shape.triangles)

    assert not triangles()
    item = scene.layer_panel.list.findItems("Drilled ground", Qt.MatchFlag.MatchExactly)[0]
    item.setCheckState(Qt.CheckState.Checked)
    settle(estimated, user)
    assert triangles() > 100
