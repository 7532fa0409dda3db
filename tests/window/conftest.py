import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from orebox_app.theme import THEME

PATIENCE = 180_000


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch, qapp):
    monkeypatch.setenv("OREBOX_HOME", str(tmp_path / "home"))
    THEME.apply(False)


class User:
    """Does what a person would, to real widgets, and sees what they would."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self._shown = qtbot, []
        self._monkeypatch = monkeypatch

    def show(self, widget, size=(700, 420)):
        self.qtbot.addWidget(widget)
        self._shown.append(widget)
        widget.resize(*size)
        widget.show()
        self.qtbot.waitExposed(widget)
        return widget

    def wait_for(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    def tick(self, box):
        self.qtbot.keyClick(box, Qt.Key.Key_Space)

    def click_cell(self, view, row, column):
        centre = view.visualRect(view.model().index(row, column)).center()
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=centre)

    def type(self, line, text):
        line.clear()
        self.qtbot.keyClicks(line, text)
        self.qtbot.keyClick(line, Qt.Key.Key_Return)

    def choose(self, combo, text):
        index = combo.findText(text)
        assert index >= 0, [combo.itemText(item) for item in range(combo.count())]
        combo.setCurrentIndex(index)
        combo.activated.emit(index)

    def will_pick(self, *paths):
        """Answer the system's file dialogs."""
        names = list(map(str, paths))
        self._monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
        self._monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: names[0])
        for dialog in ("getOpenFileName", "getSaveFileName"):
            self._monkeypatch.setattr(QFileDialog, dialog, lambda *_: (names[0], ""))

    def will_answer(self, answer):
        def press(box):
            next(button for button in box.buttons() if button.text() == answer).click()

        self._monkeypatch.setattr(QMessageBox, "exec", press)

    def dialog(self):
        self.wait_for(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()

    def pixels(self, widget):
        QApplication.processEvents()
        image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        flat = np.frombuffer(image.constBits(), np.uint8)
        return flat.reshape(image.height(), image.width(), 4)[..., :3].astype(int)

    def coloured(self, widget):
        """Where the widget shows a colour, as opposed to a grey."""
        return np.ptp(self.pixels(widget), axis=2) > 50


@pytest.fixture
def user(qtbot, monkeypatch):
    return User(qtbot, monkeypatch)
