"""The picture: VTK's rendering, with the overlay in a transparent widget above it."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor

from orebox.base.record import Array
from orebox_app.scene.geometry.camera import Camera, Viewport
from orebox_app.scene.overlay.legends import framing
from orebox_app.scene.overlay.map_elements import draw_map_elements
from orebox_app.scene.overlay.pen import Pen
from orebox_app.scene.renderer import Renderer
from orebox_app.scene.widgets.model import SceneModel
from orebox_app.scene.widgets.qt_pen import QtPen

REST_MILLISECONDS = 250
SCREENSHOT_PIXELS = 4000


class Canvas(QWidget):
    """Until the user moves the camera, it keeps the data framed."""

    redrawn = Signal()

    def __init__(self, model: SceneModel, multisampled: bool) -> None:
        super().__init__()
        self.setMinimumSize(200, 140)
        self.camera = Camera()
        self.camera_chosen = self._turned = False
        self.marks: Callable[[Pen], None] = lambda pen: None
        self._model, self._multisampled = model, multisampled
        self._framed: object = None
        self._revealed: str | None = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self.redraw)
        self._rendered: object = None
        # The plotter renders at each new size, and a layout tries several before it settles.
        self.resizing = QTimer(self, singleShot=True)
        self.resizing.timeout.connect(self.redraw)
        self._plotter = QtInteractor(self, multi_samples=8 if multisampled else 0)
        self._plotter.setAcceptDrops(False)
        self._plotter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.renderer = Renderer(self._plotter.renderer)
        self.overlay = _Overlay(self)
        model.composed.connect(self._show_composition)

    @property
    def viewport(self) -> Viewport:
        return Viewport(self.camera, max(self.width(), 1), max(self.height(), 1))

    @property
    def has_moved(self) -> bool:
        """Whether the user has left the first view."""
        return self.camera_chosen or self._turned

    @property
    def moving(self) -> bool:
        return self._rest.isActive()

    def look(self, camera: Camera, *, moving: bool = False) -> None:
        """Move the camera for the user. While it is `moving`, large layers are drawn roughly."""
        self.camera, self.camera_chosen = camera, True
        if moving:
            self._rest.start()
        self.redraw()

    def face(self, azimuth: float, dip: float) -> None:
        """Turn the camera, keeping the data framed if it was."""
        self.camera, self._turned = self.camera.turned(azimuth, dip), True
        self.keep_framed()

    def reset(self) -> None:
        self.camera_chosen = self._turned = False
        self._framed = None
        self.keep_framed()

    def frame(self, xyz: Array) -> None:
        self.look(framing(self.viewport, self._model.composition, xyz))

    def frame_all(self) -> None:
        composition = self._model.composition
        self.frame(composition.extent)
        self._turned = True
        self.camera_chosen = len(composition.bulk) < len(composition.extent)

    def redraw(self) -> None:
        """Rendering in software takes a good part of a second, so the same picture is kept."""
        if self.resizing.isActive():
            return
        scale, renderer = self.devicePixelRatioF(), self.renderer
        picture = self.camera, self.size(), self.moving, scale, renderer.contents
        if picture != self._rendered:
            self._rendered = picture
            renderer.aim(self.viewport, moving=self.moving, scale=scale)
            self._plotter.renderer.SetUseFXAA(not (self._multisampled or self.moving))
            if self._plotter.size() == self.size():
                self._plotter.update()
            self._plotter.resize(self.size())
        self.overlay.update()
        self.redrawn.emit()

    def draw_overlay(self, painter: QPainter) -> Pen:
        pen = QtPen(painter)
        draw_map_elements(pen, self.viewport, self._model.composition, self.renderer.palette)
        return pen

    def screenshot(self) -> QImage:
        """The view as it stands, some thousands of pixels across."""
        scale = max(1, SCREENSHOT_PIXELS // max(self.width(), self.height()))
        self._plotter.GetRenderWindow().MakeCurrent()
        pixels = self.renderer.capture(self.viewport, scale)
        height, width, _ = pixels.shape
        image = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            self.draw_overlay(painter)
        self._rendered = None
        self.redraw()
        return image

    def shut(self) -> None:
        self._rest.stop()
        self.resizing.stop()
        self._plotter.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resizing.start()
        self.overlay.setGeometry(self.rect())
        self.keep_framed()

    def keep_framed(self) -> None:
        if not self.camera_chosen:
            composition = self._model.composition
            self.camera = self.camera if self._turned else composition.first_view
            self.camera = framing(self.viewport, composition, composition.bulk)
        self.redraw()

    def _reveal(self, traces: list[Array]) -> None:
        """Move to a hole, unless some of it is in view."""
        if traces:
            along = np.vstack(
                [np.linspace(xyz[::2], xyz[1::2], 20).reshape(-1, 3) for xyz in traces]
            )
            if not self.viewport.holds(along).any():
                self.look(self.camera.moved(np.median(along, axis=0)))

    def _show_composition(self) -> None:
        composition = self._model.composition
        scene, extent = composition.scene, composition.extent
        self.renderer.show(composition.meshes, veiled=bool(scene.highlights))
        inside = scene.box_centre and not scene.state.section and not scene.highlights
        self.renderer.depth_around = np.array(scene.box_centre) if inside else None
        if scene.hole != self._revealed:
            self._revealed = scene.hole
            self._reveal([part.extent for part in composition.selection if part.count])
        if scene.layers == self._framed or not len(extent):
            self.redraw()
            return
        self._framed = scene.layers
        reach = 3 * np.ptp(extent, axis=0).max() + 3 * self.camera.height
        if np.abs(extent - self.camera.focus).max(axis=1).min() > reach:
            self.camera_chosen = False  # These are the data of another place.
        self.keep_framed()


class _Overlay(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAccessibleName("3D view")

    def paintEvent(self, event: QPaintEvent) -> None:
        canvas = self.parent()
        assert isinstance(canvas, Canvas)
        with QPainter(self) as painter:
            canvas.marks(canvas.draw_overlay(painter))
