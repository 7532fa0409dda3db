"""Charts of lines, points, bars and boxes, with markers that can be dragged."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter

from orebox.base.figures import Axis, Chart, Marker, Series
from orebox.base.record import Array
from orebox.base.text.rounding import significant
from orebox.display.legend import series_colours
from orebox_app.figures.plot import (
    Canvas,
    placed,
    plot_item,
    position_in_words,
    set_axis,
)
from orebox_resources.colours import GREY

MARKER = "#d5452b"
FEW_POINTS, MANY_POINTS = 300, 3000


class Cloud(pg.GraphicsObject):
    """Any number of points as small dots, in one call to the painter."""

    def __init__(self, x: Array, y: Array, colour: QColor) -> None:
        super().__init__()
        self._points = pg.functions.create_qpolygonf(len(x))
        pg.functions.ndarray_from_qpolygonf(self._points)[:] = np.column_stack([x, y])
        self._limits = [(x.min(), x.max()), (y.min(), y.max())]
        self._pen = pg.mkPen(faded(colour, 120), width=2)

    def dataBounds(self, axis: int, frac: float = 1.0, orthoRange: Any = None) -> Any:
        return self._limits[axis]

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(self._pen)
        # Qt draws a point as a short line in the item's units, so it is given pixels.
        pixels = painter.transform().map(self._points)
        painter.resetTransform()
        painter.drawPoints(pixels)


def faded(colour: QColor, alpha: int) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), alpha)


class ChartView(Canvas):
    """`applied` gives the step that a dragged marker asks for."""

    applied = Signal(object)

    def __init__(self, chart: Chart) -> None:
        super().__init__(chart.title)
        self.chart, self.plot = chart, plot_item()
        self.addItem(self.plot)
        set_axis(self.plot, "bottom", chart.x)
        set_axis(self.plot, "left", chart.y)
        self.plot.showGrid(x=True, y=True, alpha=0.2)
        self.plot.setAspectLocked(chart.equal_axes)
        colours = {name: QColor(own) for name, own in series_colours(chart).items()}
        self._drawn: list[tuple[Series, Any]] = []
        for series in chart.series:
            colour = QColor(GREY) if series.kind == "guide" else colours[series.label]
            for item in self._items(series, colour) if len(series.x) else ():
                self.plot.addItem(item)
                self._drawn.append((series, item))
        self._reach_zero()
        self.markers = [self._add_marker(marker) for marker in chart.markers]
        self.legend = {name: colour for name, colour in colours.items() if name}
        self.restyle()

    def show_only(self, names: Sequence[str]) -> None:
        """With no names, show everything. Guides and unnamed series always stay."""
        for series, item in self._drawn:
            stays = series.kind == "guide" or not series.label
            item.setVisible(stays or not names or series.label in names)

    def reading_at(self, point: QPointF) -> str:
        return position_in_words(self.plot, point, self.chart.x, self.chart.y)

    def _reach_zero(self) -> None:
        """An unseen point holds the zero in view, also after a double click."""
        x, y = self.chart.x.from_zero, self.chart.y.from_zero
        if x or y:
            (left, _), (bottom, _) = (span or (0, 0) for span in self.plot.vb.childrenBounds())
            corner = [0 if x else left], [0 if y else bottom]
            self.plot.addItem(pg.ScatterPlotItem(*corner, pen=None, brush=None))

    def _items(self, series: Series, colour: QColor) -> list[Any]:
        x, y = placed(series.x, self.chart.x), placed(series.y, self.chart.y)
        if series.kind == "points":
            most = max(len(other.x) for other in self.chart.series if other.kind == "points")
            return point_items(x, y, series.counts, colour, crowded=most >= FEW_POINTS)
        if series.kind == "bars":
            return _bars(x, y, self.chart.y, colour)
        if series.kind == "box":
            return _boxes(x, y, colour)
        if series.kind == "band":
            return _band(x, y, colour)
        few = len(x) < MANY_POINTS
        style = Qt.PenStyle.DashLine if series.kind == "guide" else Qt.PenStyle.SolidLine
        pen = pg.mkPen(colour, width=2 if few and series.kind == "line" else 1, style=style)
        return [pg.PlotCurveItem(x, y, pen=pen, connect="finite", antialias=few)]

    def _add_marker(self, marker: Marker) -> pg.InfiniteLine:
        axis = self.chart.x if marker.axis == "x" else self.chart.y
        movable = marker.moved is not None
        colour = MARKER if movable else GREY
        line = pg.InfiniteLine(
            angle=90 if marker.axis == "x" else 0,
            movable=movable,
            pen=pg.mkPen(colour, width=2 if movable else 1),
            hoverPen=pg.mkPen(colour, width=4),
        )
        order = list(self.chart.markers).index(marker)
        text = marker.label.replace("{", "{{").replace("}", "}}")
        line.label = pg.InfLineLabel(line, text, position=0.92 - 0.12 * (order % 6), color=colour)
        if np.isfinite(position := float(placed(marker.position, axis))):
            line.setValue(position)
            self.plot.addItem(line)
        if moved := marker.moved:

            def value() -> float:
                return significant(10 ** line.value() if axis.log else line.value(), 4)

            across = marker.axis == "x"
            line.setCursor(Qt.CursorShape.SizeHorCursor if across else Qt.CursorShape.SizeVerCursor)
            line.addMarker("<|>", 0.5, 9)
            line.sigDragged.connect(lambda: self.plot.disableAutoRange())
            line.sigDragged.connect(lambda: line.label.setFormat(f"{value():g}"))
            line.sigPositionChangeFinished.connect(lambda: self._drop(line, marker, moved, value()))
        return line

    def _drop(self, line: pg.InfiniteLine, marker: Marker, moved: Any, value: float) -> None:
        try:
            step = moved(value)
        except ValueError:
            axis = self.chart.x if marker.axis == "x" else self.chart.y
            line.setValue(float(placed(marker.position, axis)))
            line.label.setFormat(f"{value:g} is out of range")
        else:
            self.applied.emit(step)


def point_items(
    x: Array,
    y: Array,
    counts: Array | None,
    colour: QColor,
    crowded: bool = False,
    largest: int = 12,
) -> list[Any]:
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if len(x) > MANY_POINTS:
        return [Cloud(x, y, colour)]
    size: Any = 4 if crowded else 7
    if counts is not None and len(x):
        weights = np.asarray(counts, float)[known]
        size = np.round(4 + (largest - 4) * np.sqrt(weights / max(weights.max(), 1)))
    return [pg.ScatterPlotItem(x, y, size=size, pen=None, brush=faded(colour, 200), antialias=True)]


def _bars(edges: Array, heights: Array, axis: Axis, colour: QColor) -> list[Any]:
    known = np.isfinite(edges[:-1]) & np.isfinite(edges[1:]) & np.isfinite(heights)
    if not known.any():
        return []
    floor = np.floor(heights[known].min() - 0.1) if axis.log else 0
    sides = {"x0": edges[:-1][known], "x1": edges[1:][known], "y0": floor, "y1": heights[known]}
    return [pg.BarGraphItem(**sides, brush=faded(colour, 150), pen=pg.mkPen(colour))]


def _band(x: Array, y: Array, colour: QColor) -> list[Any]:
    known = np.isfinite(y).all(axis=1)
    low, high = (pg.PlotCurveItem(x[known], edge[known], pen=faded(colour, 90)) for edge in y.T)
    return [pg.FillBetweenItem(low, high, brush=faded(colour, 55)), low, high]


def _boxes(x: Array, y: Array, colour: QColor) -> list[Any]:
    """On a log axis, a part at or below zero is drawn at the lowest part that can be shown."""
    y = y.reshape(-1, 5)
    shown = np.isfinite(y).any(axis=1)
    if not shown.any():
        return []
    x, y = x[shown], np.where(np.isfinite(y), y, np.nanmin(y))[shown]
    half = 0.25 * (np.diff(np.unique(x)).min() if len(np.unique(x)) > 1 else 1)
    low, first, median, third, high = y.T
    strokes = [
        (x, low, x, first),
        (x, third, x, high),
        (x - half, median, x + half, median),
        (x - half / 2, low, x + half / 2, low),
        (x - half / 2, high, x + half / 2, high),
    ]
    ends = np.concatenate([np.column_stack(stroke).reshape(-1, 2) for stroke in strokes])
    pen = pg.mkPen(colour, width=2)
    return [
        pg.BarGraphItem(x=x, width=2 * half, y0=first, y1=third, brush=faded(colour, 90), pen=pen),
        pg.PlotCurveItem(ends[:, 0], ends[:, 1], connect="pairs", pen=pen),
        pg.PlotCurveItem([x.min() - 2 * half, x.max() + 2 * half], [median[0]] * 2, pen=None),
    ]
