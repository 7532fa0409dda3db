import pytest

import orebox as ob
from orebox.base.registry import Entry

pytestmark = pytest.mark.usefixtures("shared_fits")


def statuses(project):
    return [project.status(name) for name in ("composites", "model", "grid", "blocks")]


def test_a_change_makes_stale_only_what_depends_on_it(small_project):
    assert set(statuses(small_project)) == {"not run"}
    first = small_project.run("blocks")
    composites = small_project.result("composites")
    small_project.set(ob.Capping(cap=0.5))
    assert statuses(small_project) == ["current", "stale", "current", "stale"]
    assert small_project.result("blocks") is None
    small_project.update()
    assert small_project.result("composites") is composites
    assert small_project.result("blocks").table["estimate"].max() <= 0.5 + 1e-6
    small_project.undo()
    assert small_project.result("blocks") is first
    small_project.redo()
    assert small_project.step("samples").cap == 0.5


def test_a_changed_file_is_a_changed_setting(small_project, small_folder, tmp_path):
    assay = tmp_path / "assay.csv"
    assay.write_bytes((small_folder / "assay.csv").read_bytes())
    small_project.set(small_project.step("tables").replace(assay=assay))
    small_project.run("composites")
    assay.write_bytes(assay.read_bytes().replace(b",0.5", b",0.6"))
    assert small_project.status("composites") == "current"
    small_project.set(small_project.step("tables").replace(assay=assay))
    assert small_project.status("composites") == "stale"


def test_estimates_share_what_they_have_in_common(small_project):
    copper, composites = small_project.run("samples"), small_project.result("composites")
    small_project.adopt(small_project.plan.with_estimate("Mo"))
    small_project.set(ob.GradeChoice(grade="Mo_ppm"))
    assert small_project.run("samples").name == "Mo_ppm"
    assert small_project.result("composites") is composites
    small_project.adopt(small_project.plan.with_estimate("Estimate 1"))
    assert small_project.result("samples") is copper


def test_cancelling_keeps_the_earlier_result(small_project):
    first = small_project.run("blocks")
    small_project.set(ob.Training(method=ob.BoxRF(seed=1)))
    feedback = ob.Feedback(lambda fraction, _: fraction > 0.2 and feedback.cancel())
    with pytest.raises(ob.Cancelled):
        small_project.run("blocks", feedback)
    small_project.undo()
    assert small_project.result("blocks") is first


def test_a_result_that_undo_brings_back_still_has_its_inputs(small_project):
    small_project.set(ob.Training(method="idw"))
    small_project.run("validation")
    for length in (16, 17, 18):
        small_project.set(ob.Compositing(length=length))
        small_project.run("model")
    for _ in range(3):
        small_project.undo()
    assert small_project.status("validation") == small_project.status("samples") == "current"
    assert small_project.figures("validation")


def test_old_results_do_not_pile_up(small_project):
    for length in range(10, 30):
        small_project.set(ob.Compositing(length=length))
        small_project.run("samples")
    assert len(small_project.outcomes) <= 15


def test_a_renamed_estimate_keeps_its_results(small_project, tmp_path):
    small_project.run("model")
    small_project.adopt(small_project.plan.with_estimate_renamed("Cu"))
    ob.save_project(small_project, tmp_path / "renamed.orebox")
    assert ob.open_project(tmp_path / "renamed.orebox").status("model") == "current"


def test_a_step_that_needs_itself_is_refused(small_project, monkeypatch):
    class Circular(ob.Step):
        name, title = "circular", "Circular"

        def run(self, samples, circular): ...

    monkeypatch.setitem(ob.STEPS.entries, "circular", Entry(Circular, "a test"))
    assert small_project.status("circular") == "not run"
    with pytest.raises(ob.InputError, match="its own result"):
        small_project.run("circular")
