import threading

import pytest

import orebox as ob
from orebox_app.importing import draft
from orebox_app.importing.dialog import ImportDialog

FILES = {
    "collar.csv": "hole,x,y,z\nA,0,0,0\nB,50,0,0",
    "survey.csv": "hole,depth,azimuth,dip\nA,0,0,60\nB,0,0,60",
    "assay.csv": "hole,from,to,Cu,zone\nA,0,2,<1,1\nB,0,2,3,2\nC,0,2,3,2",
    "composites.csv": "hole,x,y,z,cu\nA,0,0,-1,1\nA,0,0,-2,1",
    "report.pdf": "%PDF",
}


@pytest.fixture
def opened(user, tmp_path):
    def open_dialog(current=None, **changes):
        folder = tmp_path / "tables"
        folder.mkdir(exist_ok=True)
        for name, text in (FILES | {f"{k}.csv": text for k, text in changes.items()}).items():
            (folder / name).write_text(text)
        dialog = ImportDialog([] if current else [folder], current, None)
        return settled(user, user.show(dialog, (1200, 670)))

    return open_dialog


def settled(user, dialog):
    user.wait_for(lambda: not dialog.worker.busy)
    return dialog


def choose(user, dialog, editor, text):
    user.choose(editor.combo, text)
    settled(user, dialog)


def database(dialog):
    return ob.Project(dialog.step()).run("tables")


def test_a_folder_is_recognised_previewed_and_imported(user, opened, monkeypatch):
    threads, read = [], draft.read_tables
    monkeypatch.setattr(
        draft, "read_tables", lambda *given: threads.append(threading.get_ident()) or read(*given)
    )
    dialog = opened()
    assert len(threads) == 4 and threading.get_ident() not in threads
    roles = [editor.combo.currentText() for editor in dialog.listing.roles.values()]
    assert roles == ["Collars", "Surveys", "Assays", "Not used"]
    assert "2 holes, 2 assays" in dialog.banner.message.text()
    assert [dialog.listing.topLevelItem(2).text(place) for place in (2, 3, 4)] == ["3", "2", "1"]
    assert dialog.rules.rows["dip_down"].editor.combo.currentText() == "Automatic (positive)"
    user.click_cell(dialog.listing, 2, 0)
    assert dialog.preview.item(2, 3).text() == "<1"
    assert (user.pixels(dialog.preview.viewport()).sum(axis=2) < 300).sum() > 200
    assert dialog.minimumSizeHint().width() < 1366 and dialog.minimumSizeHint().height() < 700
    user.click(dialog.confirm)
    assert dialog.result() and set(dialog.step().changed()) == {"collar", "survey", "assay"}


def test_columns_units_rules_and_roles_can_be_changed(user, opened):
    dialog = opened()
    dialog.listing.pick("assay.csv")
    choose(user, dialog, dialog.preview.uses["zone"], "Grade")
    choose(user, dialog, dialog.preview.units["Cu"], "ppm")
    choose(user, dialog, dialog.rules.rows["below_detection"].editor, "The limit")
    choose(user, dialog, dialog.rules.rows["length_unit"].editor, "ft")
    dialog.listing.pick("collar.csv")
    choose(user, dialog, dialog.preview.uses["y"], "East")
    assert not dialog.confirm.isEnabled() and "choose the north" in dialog.banner.message.text()
    choose(user, dialog, dialog.preview.uses["x"], "North")
    choose(user, dialog, dialog.listing.roles["survey.csv"], "Not used")
    result = database(dialog)
    assert (result.grades, result.grade_units) == (("Cu", "zone"), {"Cu": "ppm"})
    assert (result.length_unit, result.log("Cu")["value"][0]) == ("ft", 1)
    assert result.collars["y"].tolist() == [0, 50] and set(result.stations.dips) == {-90}
    assert opened(dialog.step()).step() == dialog.step()


def test_the_dip_sign_is_asked_when_there_is_no_majority(user, opened):
    dialog = opened(survey="hole,depth,azimuth,dip\nA,0,0,60\nB,0,0,-60")
    assert not dialog.confirm.isEnabled()
    user.wait_for(dialog.banner.buttons["Positive is down"].isVisible)
    user.click(dialog.banner.buttons["Positive is down"])
    assert settled(user, dialog).confirm.isEnabled()
    assert database(dialog).stations.dips.tolist() == [-60, 60]


def test_an_unreadable_file_can_be_left_out_and_another_added(user, opened, tmp_path):
    dialog = opened(survey="")
    assert "survey.csv is empty" in dialog.banner.message.text()
    user.wait_for(dialog.banner.buttons["Leave it out"].isVisible)
    user.click(dialog.banner.buttons["Leave it out"])
    assert settled(user, dialog).confirm.isEnabled() and dialog.step().survey is None
    (newer := tmp_path / "assay.csv").write_text("hole,from,to,Au\nA,0,1,1")
    dialog.add([newer])
    assert database(settled(user, dialog)).grades == ("Au",)
    dialog.add([tmp_path / "gone.csv"])
    assert "Cannot read" in settled(user, dialog).banner.message.text()
