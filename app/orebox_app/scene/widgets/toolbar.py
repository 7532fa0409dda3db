"""The view's own toolbar and keys: standard views, sections and screenshots."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QMenu, QToolButton

from orebox.base.errors import InputError
from orebox.base.record import Array
from orebox.display.section import Section
from orebox.io.atomic import replacing
from orebox_app.prompts import file_to_write
from orebox_app.scene.first_section import section_along, section_through
from orebox_app.scene.geometry.camera import STANDARD_VIEWS
from orebox_app.scene.widgets.bars import SectionBar
from orebox_app.scene.widgets.canvas import Canvas
from orebox_app.scene.widgets.gestures import ZOOM_PER_NOTCH, Gestures
from orebox_app.scene.widgets.model import SceneModel
from orebox_app.widgets import Banner, column, row, tip, tool

VIEW_KEYS = "OPNESWU"
SECTIONS = {
    "Plan": ("Shift+P", 0, -90),
    "East–west section": ("Shift+N", 0, 0),
    "North–south section": ("Shift+E", 90, 0),
}
ARROW_DEGREES = 5
MOUSE_HELP = (
    "Drag to turn. Drag with the right button, or with Shift, to move.\n"
    "Scroll to zoom, and double-click to centre on a point.\n"
    "Click a hole for its strip log, or a block to see why it has its grade."
)


class Toolbar(QFrame):
    def __init__(self, model: SceneModel, canvas: Canvas, gestures: Gestures) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._model, self._canvas, self._gestures = model, canvas, gestures
        self.section_bar, self.banner = SectionBar(model), Banner()
        self.section_bar.flip.clicked.connect(self._flip)
        self.views, self.sections = _menu("view", "View"), _menu("section", "Section")
        self.views.setToolTip(tip(MOUSE_HELP))
        self._add_actions()
        self.axes = self._switch("axes", "Show coordinates", "axes")
        self.in_front = self._switch("see-through", "Show holes through blocks", "holes_in_front")
        fit = tool("fit", "Fit all in the view (Home)", canvas.frame_all)
        self.camera = tool("camera", "Save a high-resolution picture…", self._ask_screenshot)
        self.grades = self._switch(
            "grades", "Write grades on a section, once zoomed in", "grade_labels"
        )
        self.ruler = tool("ruler", "Measure: drag between two places (M)")
        self.ruler.setCheckable(True)
        self.ruler.clicked.connect(gestures.measure)
        gestures.measuring_changed.connect(self.ruler.setChecked)
        self.add_key("M", self.ruler.click)
        self._grid = QGridLayout()
        self._grid.setSpacing(0)
        self._grid.addLayout(
            row(self.views, self.sections, fit, self.ruler, margin=2, spacing=2), 0, 0
        )
        self._grid.addLayout(
            row(self.grades, self.in_front, self.axes, self.camera, margin=2, spacing=2), 0, 2
        )
        self._grid.addWidget(self.section_bar, 0, 1)
        self._grid.setColumnStretch(1, 1)
        self.setLayout(column(self._grid, self.banner, spacing=0))
        gestures.line_drawn.connect(self._cut_along)
        model.changed.connect(self._refresh)
        self._refresh()

    def add_key(self, keys: str, action: Callable[[], Any], text: str = "") -> QAction:
        """An action whose keys, parted by spaces, work while the picture has the focus."""
        made = QAction(text, self)
        made.setShortcuts([QKeySequence(key) for key in keys.split()])
        made.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        made.triggered.connect(lambda: action())
        self._canvas.overlay.addAction(made)
        return made

    def save_screenshot(self, path: Path) -> None:
        with replacing(path) as scratch:
            if not self._canvas.screenshot().save(str(scratch)):
                raise InputError(f"Cannot write {path}. Check that the disk is not full.")

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The section's controls share the one row if they fit, since height is scarce."""
        ends = (self._grid.itemAtPosition(0, place) for place in (0, 2))
        needed = sum(end.sizeHint().width() for end in ends if end)
        fits = needed + self.section_bar.sizeHint().width() <= self.width()
        self._grid.addWidget(self.section_bar, *((0, 1, 1, 1) if fits else (1, 0, 1, 3)))

    def _add_actions(self) -> None:
        views, sections, key = self.views.menu(), self.sections.menu(), self.add_key
        for letter, (name, angles) in zip(VIEW_KEYS, STANDARD_VIEWS.items(), strict=True):
            views.addAction(key(letter, partial(self._canvas.face, *angles), name))
        views.addSeparator()
        views.addAction(key("Home", self._canvas.frame_all, "Fit all"))
        for name, (keys, azimuth, dip) in SECTIONS.items():
            sections.addAction(key(keys, partial(self._cut_through, azimuth, dip), name))
        sections.addAction(key("L", self._draw_section, "Draw a section"))
        sections.addSeparator()
        self._of_section = [
            key("PgUp .", partial(self.section_bar.step, 1), "Step on"),
            key("PgDown ,", partial(self.section_bar.step, -1), "Step back"),
            key("F", lambda: self._cut(self._model.state.section), "Face the section"),
            key("X", lambda: self._cut(None), "Remove the section"),
        ]
        sections.addActions(self._of_section)
        for name, turn, tilt in (("Left", -1, 0), ("Right", 1, 0), ("Up", 0, 1), ("Down", 0, -1)):
            key(name, partial(self._turn, ARROW_DEGREES * turn, ARROW_DEGREES * tilt))
        key("+ =", partial(self._zoom, ZOOM_PER_NOTCH))
        key("-", partial(self._zoom, 1 / ZOOM_PER_NOTCH))
        for menu in (views, sections):
            menu.triggered.connect(lambda: self._canvas.overlay.setFocus())

    def _switch(self, icon: str, text: str, field: str) -> QToolButton:
        switch = tool(icon, text)
        switch.setCheckable(True)
        model = self._model
        switch.clicked.connect(lambda on: model.choose(model.state.replace(**{field: on})))
        return switch

    def _refresh(self) -> None:
        state = self._model.state
        self.grades.setChecked(state.grade_labels)
        self.grades.setVisible(state.section is not None)
        self.axes.setChecked(state.axes)
        self.in_front.setChecked(state.holes_in_front)
        for action in self._of_section:
            action.setEnabled(state.section is not None)

    def _turn(self, turn: float, tilt: float) -> None:
        camera = self._canvas.camera
        self._canvas.look(camera.turned(camera.azimuth + turn, camera.dip + tilt), moving=True)

    def _zoom(self, factor: float) -> None:
        viewport = self._canvas.viewport
        self._canvas.look(viewport.zoomed(factor, np.array(viewport.camera.focus)), moving=True)

    def _cut(self, section: Section | None) -> None:
        self._model.choose(self._model.state.replace(section=section))
        if section:
            focus = np.array(self._canvas.camera.focus)
            on_plane = focus - section.normal * section.beyond(focus)
            self._canvas.camera = self._canvas.camera.moved(on_plane)
            self._canvas.face(section.azimuth, section.dip)

    def _cut_through(self, azimuth: float, dip: float) -> None:
        """Through the picked block, or the pivot, or if neither was chosen, the middle."""
        composition, near = self._model.composition, np.array(self._canvas.camera.focus)
        if self._gestures.block is not None:
            near = self._gestures.block.mean(axis=0)
        elif not self._canvas.camera_chosen and len(composition.extent):
            near = np.quantile(composition.extent, 0.5, axis=0, method="lower")
        self._cut(section_through(composition, near, azimuth, dip))

    def _draw_section(self) -> None:
        section = self._model.state.section
        if section and section.axis != 2:
            self._cut(None)
        if self._canvas.camera.dip != -90:
            self._canvas.face(*STANDARD_VIEWS["Plan"])
        self._gestures.draw_line()

    def _cut_along(self, start: Array, end: Array) -> None:
        composition = self._model.composition
        self._cut(section_along(composition, start, end))
        if len(composition.extent):
            levels = composition.bulk[:, 2]
            self._canvas.frame(np.array([(*start[:2], levels.min()), (*end[:2], levels.max())]))

    def _flip(self) -> None:
        if section := self._model.state.section:
            self._cut(section.flipped())

    def _ask_screenshot(self) -> None:
        if path := file_to_write(self, "Save a picture", "view.png", "Picture"):
            try:
                self.save_screenshot(path)
                self.banner.tell("")
            except InputError as error:
                self.banner.tell(str(error), "error", [("Close", self.banner.hide)])


def _menu(icon: str, text: str) -> QToolButton:
    button = tool(icon, text)
    button.setText(f"{text} ▾")
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setMenu(QMenu(button))
    return button
