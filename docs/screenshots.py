"""Write images/*.png from the real window on the simulated demo: `python -m docs.screenshots`.

It does what the tutorials say and labels the demo bench, on a virtual display if need be.
"""

import os
import sys
import tempfile
from pathlib import Path

from PIL import ImageQt
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import orebox as ob
from orebox.demo import TABLES, write_demo
from orebox_app.jobs import Worker
from orebox_app.preferences import Preferences
from orebox_app.window.main import MainWindow
from orebox_app.window.startup import application

IMAGES = Path(__file__).with_name("images")
SIZE = (1500, 900)


class Tour:
    def __init__(self):
        self.window = MainWindow()
        self.window.showNormal()
        self.window.resize(*SIZE)
        self.session, self.space = self.window.session, self.window.workspace

    def wait(self):
        """Until two looks in a row find nothing at work."""
        quiet = 0
        while quiet < 2:
            loop = QEventLoop()
            QTimer.singleShot(200, loop.quit)
            loop.exec()
            busy = any(part.busy for part in [*self.window.findChildren(Worker), self.space.scene])
            quiet = 0 if busy else quiet + 1
        assert self.session.failure is None, self.session.failure

    def picture(self, name, widget=None):
        QCursor.setPos(0, 0)
        self.wait()
        image = ImageQt.fromqpixmap((widget or self.window).grab()).convert("RGB")
        image.save(IMAGES / f"{name}.png", optimize=True)

    def follow(self, advice):
        self.wait()
        self.space.guide.buttons[advice].click()
        self.wait()

    def field(self, step, name):
        self.session.select(step)
        return self.space.step_form.form.rows[name].editor

    def show_figure(self, title):
        self.wait()
        tabs = self.space.figures.tabs
        tabs.setCurrentIndex([tabs.tabText(index) for index in range(tabs.count())].index(title))

    def press(self, keys, times=1):
        """A key of the 3D view, whose shortcuts need a window manager to give it the focus."""
        actions = self.space.scene.canvas.overlay.actions()
        action = next(action for action in actions if action.shortcut().toString() == keys)
        for _ in range(times):
            action.trigger()
            self.wait()

    def switch_off(self, layer):
        layers = self.space.scene.layer_panel.list
        layers.findItems(layer, Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Unchecked)


def choose(editor, text):
    editor.combo.setCurrentIndex(index := editor.combo.findText(text))
    editor.combo.activated.emit(index)


def type_in(editor, text):
    QTest.keyClicks(editor.line, text)
    QTest.keyClick(editor.line, Qt.Key.Key_Return)


def first_model(tour, folder):
    space = tour.space
    tour.window.files.open_tables([folder / f"{name}.csv" for name in TABLES], new=True)
    tour.wait()
    dialog = QApplication.activeModalWidget()
    choose(dialog.rules.rows["length_unit"].editor, "m")
    tour.picture("import", dialog)
    dialog.confirm.click()
    tour.wait()

    choose(space.bar.grade, "Cu_pct")
    tour.wait()
    type_in(tour.field("samples", "cap"), "2")
    space.run_selected()
    tour.picture("cap")
    space.update_all()

    tour.follow("Draw the boxes")
    tour.switch_off("Variogram ellipsoid")
    tour.press("Left", times=3)
    tour.picture("boxes")

    tour.follow("Estimate blocks")
    tour.follow("Validate")
    tour.press("O")
    tour.press("Home")
    tour.press("+")
    tour.show_figure("True against estimated")
    tour.picture("window")

    tour.follow("Swath plots")
    tour.show_figure("Swath along east")
    tour.press("Shift+N")
    tour.press("+")
    tour.picture("section")


def first_statement(tour, folder):
    rules = [("Measured", 50, 3), ("Indicated", 70, 2), ("Inferred", 120, 1)]
    project = ob.demo_project()
    project.set(
        ob.Domaining(domain_code="rock"),
        ob.Compositing(length=15),
        ob.Gridding(block_size=(30, 30, 15)),
        ob.Assembly(
            density=2.6,
            calculated=["CuEq(%)=Cu_pct + 0.0004 * Mo_ppm"],
            classes=[ob.ClassRule(name=n, distance=d, holes=h) for n, d, h in rules],
        ),
        ob.GradeTonnage(cutoff_grade="CuEq", stated_cutoff=0.3, within=[folder / "mine/pit.dxf"]),
    )
    tour.session.take(project)
    tour.space.run_step("tables")
    tour.wait()
    tour.space.bar.add_grade("Mo_ppm")
    tour.wait()
    tour.space.run_step("tonnage")
    tour.picture("statement")


def bench(tour):
    tour.window.files.open_bench()
    tour.follow("Label the holes")
    holes = tour.session.project.result("labels").holes
    tour.space.figures.tabs.hole_clicked.emit(holes["hole"][holes["uncertain (%)"].idxmax()])
    tour.picture("bench")


def main():
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        display = ["xvfb-run", "-a", "-s", "-screen 0 1920x1200x24"]
        os.execvp(display[0], [*display, sys.executable, "-m", "docs.screenshots"])
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["OREBOX_HOME"] = scratch
        write_demo(folder := Path(scratch, "demo"))
        application()
        Preferences(theme="light").save()
        tour = Tour()
        first_model(tour, folder)
        first_statement(tour, folder)
        tour.window.files.save_to(Path(scratch, "demo.orebox"))
        tour.wait()
        bench(tour)
        tour.window.files.save_to(Path(scratch, "bench.orebox"), tour.window.close)
        tour.wait()


if __name__ == "__main__":
    main()
