"""The 3D view as the window sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QListWidget, QVBoxLayout, QWidget
from pyvistaqt import QtInteractor

from orebox.base.shapes import Shape


class SceneView(QWidget):
    hole_picked = Signal(str)
    block_picked = Signal(object, object)
    box_ranges_changed = Signal(object)
    box_ranges_released = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.layer_panel = QListWidget()
        self._groups: dict[str, Sequence[Shape]] = {}
        self._plotter = QtInteractor(self, multi_samples=0)
        QVBoxLayout(self).addWidget(self._plotter)

    def set_shapes(self, group: str, shapes: Sequence[Shape], stale: bool = False) -> None:
        self._groups[group] = shapes
        self.layer_panel.clear()
        self.layer_panel.addItems([s.name for group in self._groups.values() for s in group])

    def select_hole(self, hole: str | None) -> None: ...

    def highlight(self, explanation: Any) -> None: ...

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: Any) -> None: ...

    def set_dark(self, dark: bool) -> None:
        self._plotter.set_background("#20242b" if dark else "white")

    def show_box_ranges(self, centre: Any, axes: Any, ranges: Any) -> None: ...

    def hide_box_ranges(self) -> None: ...
