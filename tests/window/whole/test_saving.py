"""What the window keeps: projects, recovered work and preferences."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFileOpenEvent

from orebox.project.storage import open_project, save_project
from orebox_app.preferences import Preferences, recent_projects
from orebox_app.window.startup import OpenRequests
from tests.window.whole.actions import settle


def test_closing_asks_saves_and_reopens_as_it_was(estimated, user, open_window, tmp_path):
    estimated.session.select("grid")
    user.will_answer("Cancel")
    estimated.close()
    assert estimated.isVisible()
    user.will_answer("Save")
    user.will_pick(tmp_path / "no such folder" / "pit.orebox")
    estimated.close()
    settle(estimated, user)
    assert estimated.isVisible() and "Cannot write" in estimated.workspace.guide.message.text()
    estimated.workspace.docks["layers"].close()
    user.will_pick(tmp_path / "pit")
    estimated.close()
    user.wait_for(estimated.isHidden)
    assert recent_projects() == [tmp_path / "pit.orebox"]

    again = open_window()
    again.files.open_project(recent_projects()[0])
    settle(again, user)
    assert again.windowTitle() == "pit - Orebox" and again.session.step_name == "grid"
    assert again.workspace.docks["layers"].isHidden()
    assert user.coloured(again.workspace.scene).mean() > 0.05


def test_work_is_recovered_after_a_crash_and_only_then(estimated, user, open_window):
    estimated.autosave.save()
    user.wait_for(lambda: not estimated.autosave.worker.busy)
    copy, again = estimated.autosave.copy, open_window()
    assert open_project(copy.path).status("blocks") == "current"
    assert not again.autosave.banner.isVisible()
    estimated.autosave._lock.unlock()
    again.autosave.offer()
    user.click(again.autosave.banner.buttons["Recover it"])
    settle(again, user)
    assert again.session.status("blocks") == "current" and again.session.modified
    assert copy.path.exists()
    again.commands["close"].trigger()
    assert not copy.path.exists()


def test_a_damaged_project_is_named_on_the_start_page(window, user, tmp_path):
    (path := tmp_path / "<b>bad.orebox").write_text("not a project")
    window.files.open_project(path)
    user.wait_for(window.start_page.problem.isVisible)
    message = window.start_page.problem.message
    assert path.name in message.text() and message.textFormat() == Qt.TextFormat.PlainText


def test_preferences_change_the_theme_and_are_kept(window, user):
    assert user.pixels(window).mean() > 200
    window.commands["preferences"].trigger()
    dialog = user.dialog()
    user.choose(dialog.forms[0].rows["theme"].editor.combo, "Dark")
    dialog.forms[0].rows["threads"].editor.line.setText("1")
    user.click(dialog.confirm)
    assert user.pixels(window).mean() < 60
    assert Preferences.load() == Preferences(theme="dark", threads=1)


def test_a_project_opens_when_macos_sends_it(window, user, small_project, qapp, tmp_path):
    save_project(small_project, path := tmp_path / "pit.orebox")
    qapp.installEventFilter(requests := OpenRequests(window, window.files.open_dropped))
    qapp.sendEvent(qapp, QFileOpenEvent(str(path)))
    qapp.removeEventFilter(requests)
    settle(window, user)
    assert window.windowTitle() == "pit - Orebox"
