"""Estimates, and the forms of their steps."""

import pandas as pd
from PySide6.QtWidgets import QInputDialog

import orebox as ob
from orebox.base.figures import Table
from orebox.base.registry import STEPS, Entry
from orebox.base.shapes import Points
from tests.window.whole.actions import set_power, settle


def test_estimates_are_added_renamed_switched_and_removed(estimated, user, monkeypatch):
    bar, session = estimated.workspace.bar, estimated.session
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Moly", True))
    bar.add_estimate()
    user.choose(bar.grade.combo, "Mo_ppm")
    estimated.commands["estimate"].trigger()
    settle(estimated, user)
    assert session.project.result("blocks").grade == "Mo_ppm"
    user.choose(bar.estimate.combo, "Estimate 1")
    assert bar.grade.combo.currentText() == session.project.result("blocks").grade == "Cu_pct"
    bar.rename_estimate()
    assert "already" in estimated.workspace.guide.message.text()
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Copper", True))
    bar.rename_estimate()
    set_power(estimated, user, "4")
    assert session.status("blocks") == "stale"
    bar.remove_estimate()
    assert list(session.project.plan.estimates) == ["Moly"] and not session.stale()


def test_a_cap_does_not_follow_to_another_grade(estimated, user):
    session = estimated.session
    session.apply(ob.Capping(cap=1.5))
    user.choose(estimated.workspace.bar.grade.combo, "Mo_ppm")
    assert session.project.step("samples").cap is None
    session.undo()
    assert (session.project.step("grade").grade, session.project.step("samples").cap) == (
        "Cu_pct",
        1.5,
    )


def test_an_opt_in_step_switches_on_and_off_again(estimated, user):
    session, form = estimated.session, estimated.workspace.step_form
    session.select("imputation")
    user.tick(form.use)
    assert session.status("blocks") == "stale"
    user.tick(form.use)
    assert session.status("imputation") == "off" and not session.stale()


def test_a_shared_step_claims_no_unit_when_the_grades_differ(estimated, user):
    session, step_form = estimated.session, estimated.workspace.step_form
    session.select("tonnage")
    assert step_form.form.rows["cutoffs"].title.text() == "Cut-offs (%)"
    session.adopt(session.project.plan.with_estimate("Molybdenum"))
    session.apply(ob.GradeChoice(grade="Mo_ppm"))
    assert step_form.form.rows["cutoffs"].title.text() == "Cut-offs"
    session.select("samples")
    assert step_form.form.rows["cap"].title.text() == "Cap (ppm)"


def test_a_plugin_step_gets_its_form_figures_and_layer(monkeypatch, user, request):
    class Richest(ob.Step):
        """The richest samples."""

        name = "richest"
        title = "Richest"
        count: int = ob.setting(5, "Count", "How many.")

        def run(self, samples):
            return samples.take(samples.values.argsort()[-self.count :])

        def figures(self, result):
            return [Table("Richest", pd.DataFrame({"hole": result.holes}))]

        def shapes(self, result):
            return [Points(name="Richest samples", xyz=result.xyz)]

    monkeypatch.setitem(STEPS.entries, "richest", Entry(Richest, "a test"))
    window = request.getfixturevalue("estimated")
    space = window.workspace
    space.toolbox.tree.setCurrentItem(space.toolbox.items["richest"])
    user.type(space.step_form.form.rows["count"].editor.line, "2")
    user.click(space.step_form.run_button)
    settle(window, user)
    table = space.figures.tabs.currentWidget().content
    assert table.model.rowCount() == 2
    assert "Richest samples" in [layer.shape.name for layer in space.scene.model.scene.layers]
    user.click_cell(table.grid, 1, 0)
    assert space.inspector.title.text() == "Hole DH12"


def test_another_grade_is_added_stated_and_printed(estimated, user, tmp_path):
    space, session = estimated.workspace, estimated.session
    space.bar.more.menu().aboutToShow.emit()
    (offer,) = space.bar.other_grades.actions()
    offer.trigger()
    assert session.project.plan.active == session.given("grade").grade == "Mo_ppm"
    session.apply(ob.GradeTonnage(length_unit="m", density=2.5, recoverable=False))
    space.run_step("tonnage")
    settle(estimated, user)
    assert space.figures.tabs.tabText(0) == "Resource statement"
    user.wait_for(lambda: not space.docks["figures"].folded)
    user.will_pick(path := tmp_path / "sheets.pdf")
    estimated.commands["sheets"].trigger()
    dialog = user.dialog()
    user.type(dialog.forms[0].rows["spacing"].editor.line, "500")
    settle(estimated, user)
    assert path.read_bytes().startswith(b"%PDF")


def test_formulas_on_samples_and_blocks_are_previewed_as_they_are_typed(estimated, user):
    for step, name in ("resource", "Double"), ("tables", "Twice"):
        estimated.session.select(step)
        editor = estimated.workspace.step_form.form.rows["calculated"].editor
        editor.add.click()
        (form,) = editor.items
        user.wait_for(form.picker.count)
        line = form.rows["formula"].editor.line
        user.qtbot.keyClicks(line, "2 + 0 * ")
        user.choose(form.picker, "Cu_pct")
        assert "from 2 to 2" in form.preview.text()
        user.qtbot.keyClicks(line, "x")
        assert "no column 'Cu_pctx'" in form.preview.text()
        user.type(line, "2 * Cu_pct")
        user.type(form.rows["name"].editor.line, name)
    estimated.session.run("tables")
    settle(estimated, user)
    assert estimated.workspace.bar.grade.combo.findText("Twice") >= 0
