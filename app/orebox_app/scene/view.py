"""The 3D view as the window sees it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError
from PySide6.QtCore import Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from orebox.base.shapes import Cells, Cuboids, Shape
from orebox.display.columns import HOLE
from orebox_app.scene.adapters.request import HARDWARE_BUDGET, SOFTWARE_BUDGET
from orebox_app.scene.compose import Found
from orebox_app.scene.geometry.mesh import box_corners
from orebox_app.scene.highlights import highlights_of
from orebox_app.scene.layer import Layer
from orebox_app.scene.opengl import drawn_in_software
from orebox_app.scene.overlay.box_ranges import BoxRanges
from orebox_app.scene.palette import DARK, LIGHT
from orebox_app.scene.state import ViewState
from orebox_app.scene.widgets.background import BackgroundTask
from orebox_app.scene.widgets.bars import CutoffBar, GrowthBar, RealisationBar
from orebox_app.scene.widgets.box_framer import BoxFramer
from orebox_app.scene.widgets.canvas import Canvas
from orebox_app.scene.widgets.gestures import Gestures
from orebox_app.scene.widgets.layer_panel import LayerPanel
from orebox_app.scene.widgets.model import SceneModel
from orebox_app.scene.widgets.toolbar import Toolbar
from orebox_app.widgets import column

if TYPE_CHECKING:
    from orebox.estimators.model import Explanation


class SceneView(QWidget):
    """Ask `opengl_problem` before making one. Put `layer_panel` wherever it should be shown."""

    hole_picked = Signal(str)
    block_picked = Signal(object, object)
    box_picked = Signal(object, int)
    escaped = Signal()
    box_ranges_changed = Signal(object)
    box_ranges_released = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        software = drawn_in_software()
        self.model = SceneModel(self, SOFTWARE_BUDGET if software else HARDWARE_BUDGET)
        self.canvas = Canvas(self.model, multisampled=not software)
        self.gestures = Gestures(self.canvas, self.model)
        self.toolbar = Toolbar(self.model, self.canvas, self.gestures)
        self.cutoff_bar = CutoffBar(self.model)
        self.growth_bar = GrowthBar(self.model)
        self.realisation_bar = RealisationBar(self.model)
        self.layer_panel = LayerPanel(self.model)
        self._framer = BoxFramer(self.canvas, self.gestures, self.model)
        self._picked_from: Layer | None = None
        layout = column(
            self.toolbar,
            self.canvas,
            self.cutoff_bar,
            self.growth_bar,
            self.realisation_bar,
            spacing=0,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.canvas.overlay)
        self.toolbar.add_key("Esc", self._escape)
        self.gestures.clicked.connect(self._pick)
        self.gestures.boxes_changed.connect(self.box_ranges_changed)
        self.gestures.boxes_released.connect(self.box_ranges_released)
        self.layer_panel.zoom_asked.connect(self._zoom_to)

    @property
    def busy(self) -> bool:
        """Whether the picture is still catching up with what was asked."""
        working = self.model.worker.busy or self.gestures.clicks.busy
        settling = self.canvas.resizing.isActive() or self._framer.settling.isActive()
        return working or settling or self.canvas.moving

    def set_shapes(self, group: str, shapes: Sequence[Shape], stale: bool = False) -> None:
        """Replace a group's layers. The user's choices stay with layers of the same name."""
        self.model.set_shapes(group, shapes, stale)
        if self._picked_from and self._picked_from not in self.model.scene.layers:
            self._picked_from = self.gestures.block = None

    def select_group(self, group: str) -> None:
        """Favour the layers of the selected step, where the user has not chosen."""
        self.model.update(step=group)

    def select_hole(self, hole: str | None) -> None:
        """Light up a hole, and bring it into view if it is out of sight."""
        self.model.update(hole=hole)

    def highlight(self, explanation: Explanation | None) -> None:
        """Light up the boxes and samples behind an estimate."""
        shapes = [] if explanation is None else highlights_of(explanation)
        self.model.update(
            highlights=tuple(Layer(f"highlight {n}", s) for n, s in enumerate(shapes))
        )

    def show_selection(self, shape: Shape | None) -> None:
        """Draw the intervals that the user is choosing, over all else."""
        self.model.update(chosen=(Layer("chosen", shape),) if shape else ())

    def state(self) -> dict[str, Any]:
        camera = self.canvas.camera if self.canvas.has_moved else None
        return self.model.state.replace(camera=camera).model_dump(
            mode="json", exclude_defaults=True
        )

    def restore(self, state: object) -> None:
        """Go back to what `state` gave, or to the defaults for `{}`. A damaged one is ignored."""
        try:
            restored = ViewState.model_validate(state)
        except ValidationError:
            return
        self.model.choose(restored.replace(camera=None))
        if restored.camera:
            self.canvas.look(restored.camera)
        else:
            self.canvas.reset()

    def set_dark(self, dark: bool) -> None:
        self.canvas.renderer.palette = DARK if dark else LIGHT
        self.canvas.redraw()

    def set_length_unit(self, unit: str | None) -> None:
        """For the scale bar."""
        self.model.update(length_unit=unit or "")

    def show_box_ranges(self, centre: ArrayLike, axes: ArrayLike, ranges: ArrayLike) -> None:
        """Draw the smallest and largest box. `ranges` is a (least, most) for each axis."""
        if self.gestures.holding_handle:
            return
        pairs = tuple((low, high) for low, high in np.asarray(ranges, float).tolist())
        boxes = BoxRanges(np.array(centre, float), np.array(axes, float), pairs)
        self._framer.show(boxes)
        self.model.update(box_centre=tuple(boxes.centre.tolist()))

    def hide_box_ranges(self) -> None:
        self._framer.hide()
        self.model.update(box_centre=None)

    def closeEvent(self, event: QCloseEvent) -> None:
        for worker in (
            *self.findChildren(BackgroundTask),
            *self.layer_panel.findChildren(BackgroundTask),
        ):
            worker.stop()
        self._framer.settling.stop()
        self.canvas.shut()
        super().closeEvent(event)

    def _pick(self, found: Found | None) -> None:
        if found is None or found.layer is None:
            self._deselect()
        elif isinstance(found.layer.shape, Cells):
            (centroid,), (sides,) = found.layer.grid.boxes(np.array([found.row]))
            self._picked_from = found.layer
            self.gestures.block = box_corners(centroid, sides)
            self.canvas.overlay.update()
            self.block_picked.emit(tuple(centroid.tolist()), found.attributes)
        elif isinstance(boxes := found.layer.shape, Cuboids):
            self._deselect()
            self.box_picked.emit(boxes, found.row)
        elif isinstance(hole := found.attributes.get(HOLE), str | int):
            self.select_hole(str(hole))
            self.hole_picked.emit(str(hole))

    def _escape(self) -> None:
        if not self.gestures.cancel():
            self.escaped.emit()
            self._deselect()

    def _deselect(self) -> None:
        self._picked_from = self.gestures.block = None
        self.select_hole(None)
        self.highlight(None)
        self.canvas.overlay.update()

    def _zoom_to(self, layer: Layer) -> None:
        if part := self.model.part(layer):
            self.canvas.frame(part[1].extent)
