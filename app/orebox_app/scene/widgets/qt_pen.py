"""The overlay's marks, made with Qt."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from orebox_app.scene.overlay.pen import TEXT_PIXELS


class QtPen:
    def __init__(self, painter: QPainter) -> None:
        self._painter = painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._fonts = [QFont(), QFont()]
        for bold, font in enumerate(self._fonts):
            font.setPixelSize(TEXT_PIXELS)
            font.setBold(bool(bold))
        self._metrics = [QFontMetricsF(font) for font in self._fonts]

    def line(self, points: ArrayLike, colour: str, width: float = 1) -> None:
        self._painter.setPen(QPen(_colour(colour), width))
        self._painter.drawPolyline(_points(points))

    def fill(self, points: ArrayLike, colour: str) -> None:
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(_colour(colour))
        self._painter.drawPolygon(_points(points))

    def text(self, x: float, y: float, text: str, colour: str, bold: bool = False) -> None:
        self._painter.setPen(_colour(colour))
        self._painter.setFont(self._fonts[bold])
        self._painter.drawText(QPointF(x, y + self._metrics[bold].capHeight() / 2), text)

    def measure(self, text: str, bold: bool = False) -> float:
        return self._metrics[bold].horizontalAdvance(text)


def _colour(colour: str) -> QColor:
    return QColor(*bytes.fromhex(colour[1:]))


def _points(points: ArrayLike) -> list[QPointF]:
    return [QPointF(x, y) for x, y in np.asarray(points, float).tolist()]
