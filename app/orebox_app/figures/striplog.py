"""A strip log: tracks side by side, on one depth axis."""

import html
import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, product
from typing import Any

import numpy as np
import pandas as pd
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter
from PySide6.QtWidgets import QRubberBand, QScrollArea
lazy from scipy.interpolate import make_interp_spline

from orebox.base.figures import StripLog, Track
from orebox.base.record import Array
from orebox.base.text.table_text import cell_text
from orebox_app.figures.chart import faded
from orebox_app.figures.plot import Canvas, plot_item, series_colour
from orebox_app.theme import THEME, text_points
from orebox_resources.colours import CATEGORIES, GREY

CURVE_WIDTH, TEXT_WIDTH, DEPTH_WIDTH, GAP = 84, 62, 52, 6
SQUEEZED = 0.74  # the share of its width that a log shrinks to, before it scrolls
LETTER_WIDTH = 7.5
CLICK_PIXELS = 2
MOST_KEYS = 6


class Units(pg.GraphicsObject):
    """Blocks of text down a hole, each named wherever its name fits.

    A categorical column has the same colours in every hole.
    """

    def __init__(
        self, tops: Array, bottoms: Array, values: pd.Series, remarks: bool = False
    ) -> None:
        super().__init__()
        coded = values.astype("category").cat
        distinct = [str(name) for name in coded.categories]
        kinds = sorted(filter(None, distinct))
        self._colours = dict(
            zip(kinds, map(QColor, cycle([GREY] if remarks else CATEGORIES)), strict=False)
        )
        names = np.array([*distinct, ""], object)[coded.codes]
        breaks = (names[1:] != names[:-1]) | ~np.isclose(tops[1:], bottoms[:-1])
        first = np.flatnonzero(np.r_[True, breaks])
        last = np.r_[first[1:], len(names)] - 1
        self._runs = [
            (QRectF(0, top, 1, bottom - top), name)
            for top, bottom, name in zip(tops[first], bottoms[last], names[first], strict=True)
            if name
        ]
        self._bounds = QRectF(0, tops.min(), 1, bottoms.max() - tops.min())

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: Any) -> None:
        transform, view, font = painter.transform(), self.viewRect() or self._bounds, painter.font()
        painter.resetTransform()
        painter.setPen(QColor(THEME.colours.text))
        font.setPointSize(text_points("small"))
        painter.setFont(font)
        metrics = painter.fontMetrics()
        for block, name in self._runs:
            area = transform.mapRect(block.intersected(view))
            painter.fillRect(area, faded(self._colours[name], 160))
            if room := int(area.height() // metrics.height()):
                lines = name.split() if len(name.split()) <= room else [name]
                elide, width = Qt.TextElideMode.ElideRight, int(area.width())
                text = "\n".join(metrics.elidedText(line, elide, width) for line in lines)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


class StripCanvas(Canvas):
    """Resting the pointer on a track tells its values at that depth."""

    def __init__(self, log: StripLog) -> None:
        super().__init__(log.title)
        self.ci.setSpacing(0)
        self.plots: list[pg.PlotItem] = []
        self._tracks: list[Track] = []
        self._scales = [track for track in log.tracks if track.kind == "scale"]
        self._row: Any = None
        self._axes: list[pg.PlotItem] = []
        self._widths: list[list[int]] = []
        self._bands: list[tuple[pg.PlotItem, pg.LinearRegionItem]] = []
        self._dragged: Callable[[float, float], None] | None = None
        self._pressed: QPoint | None = None
        self._rubber = QRubberBand(QRubberBand.Shape.Rectangle, self)
        for track in log.tracks:
            if len(track.tops) and track.kind != "scale":
                self._add_track(track)
        for plot in [*self._axes, *self.plots[1:]]:
            plot.setYLink(self.plots[0])
        self.roomy_width = 24 + max((sum(row) + GAP * len(row) for row in self._widths), default=0)
        headings = self.ci.layout.effectiveSizeHint(Qt.SizeHint.MinimumSize).width()
        self.setMinimumWidth(round(max(SQUEEZED * self.roomy_width, headings)))
        self.reset_view()
        self.restyle()

    def reset_view(self) -> None:
        if self.plots:
            top = min(np.nanmin(track.tops) for track in self._tracks)
            bottom = max(np.nanmax(track.bottoms) for track in self._tracks)
            self.plots[0].setYRange(top, bottom, padding=0.01)

    def select(
        self,
        stretches: Sequence[tuple[float, float]],
        colour: str,
        dragged: Callable[[float, float], None] | None,
    ) -> None:
        """Tint these depths. With `dragged`, the left button gives it depths, and does not pan."""
        for plot, band in self._bands:
            plot.removeItem(band)
        looks = {"brush": faded(QColor(colour), 70), "pen": colour, "movable": False}
        self._dragged, self._bands = (
            dragged,
            [
                (plot, pg.LinearRegionItem(depths, "horizontal", **looks))
                for plot, depths in product(self.plots, stretches)
            ],
        )
        for plot, band in self._bands:
            plot.addItem(band, ignoreBounds=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._dragged and event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.position().toPoint()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            super().mouseMoveEvent(event)
        else:
            top, bottom = sorted([self._pressed.y(), round(event.position().y())])
            self._rubber.setGeometry(0, top, self.width(), bottom - top)
            self._rubber.show()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, self._pressed = self._pressed, None
        self._rubber.hide()
        if start is None or not self._dragged:
            super().mouseReleaseEvent(event)
            return
        end = event.position().toPoint()
        ends = start, end if abs(end.y() - start.y()) > CLICK_PIXELS else start
        boxes = (plot.vb for plot in self.plots)
        box = min(boxes, key=lambda own: abs(own.sceneBoundingRect().center().y() - start.y()))
        self._dragged(*(max(box.mapSceneToView(self.mapToScene(at)).y(), 0) for at in ends))

    def reading_at(self, point: QPointF) -> str:
        for plot, track in zip(self.plots, self._tracks, strict=True):
            if plot.vb.sceneBoundingRect().contains(point):
                depth = plot.vb.mapSceneToView(point).y()
                rows = np.flatnonzero((track.tops <= depth) & (depth <= track.bottoms))[:1]
                values = [
                    f"{n}: {cell_text(v)}" for r in rows for n, v in track.values.iloc[r].items()
                ]
                return "\n".join([f"{track.title} at {depth:,.2f}", *values])
        return ""

    def _add_track(self, track: Track) -> None:
        tops, bottoms = np.asarray(track.tops, float), np.asarray(track.bottoms, float)
        curves = track.values.select_dtypes(["number", "bool"])
        if curves.shape[1]:
            names = [_brief(name, CURVE_WIDTH, 1) for name in curves.columns[:MOST_KEYS]]
            colours = _curve_colours(track, curves.shape[1])
            keys = [
                f'<span style="color:{colour.name()}">{name}</span>'
                for colour, name in zip(colours, names if len(names) > 1 else [], strict=False)
            ]
            plot = self._add_plot(track, track.title, keys, CURVE_WIDTH)
            numbers = curves.to_numpy(float, na_value=np.nan)
            for colour, values in zip(colours, numbers.T, strict=True):
                plot.addItem(_curve(tops, bottoms, values, colour))
            _scale(plot, numbers[np.isfinite(numbers)])
        for name, values in track.values.select_dtypes(exclude=["number", "bool"]).items():
            title = track.title if track.values.shape[1] == 1 else str(name)
            plot = self._add_plot(track, title, [], TEXT_WIDTH)
            plot.getAxis("bottom").setTicks([[]])
            plot.setXRange(0, 1, padding=0)
            plot.addItem(Units(tops, bottoms, values, track.kind == "remarks"))

    def _add_plot(self, track: Track, title: str, keys: list[str], width: int) -> pg.PlotItem:
        if track.new_row or not self.plots:
            self._start_row()
        plot, place, grid = plot_item(), len(self._widths[-1]), self._row.layout
        words = f'<div align="center">{"<br>".join([_brief(title, width, 4), *keys])}</div>'
        heading = self._row.addLabel(words, row=0, col=place, size=f"{text_points('small')}pt")
        heading.item.document().setDocumentMargin(0)
        heading.setText(words)
        self._row.addItem(plot, row=1, col=place)
        grid.setColumnStretchFactor(place, width)
        grid.setColumnPreferredWidth(place, width)
        grid.setColumnMaximumWidth(place, 2.5 * width)
        self._widths[-1].append(width)
        plot.invertY()
        plot.setMouseEnabled(x=False, y=True)
        plot.getAxis("left").setTicks([[]])
        plot.getAxis("left").setWidth(1)
        plot.getAxis("bottom").setHeight(20)
        plot.getAxis("bottom").setStyle(tickFont=QFont(self.font().family(), text_points("small")))
        self.plots.append(plot)
        self._tracks.append(track)
        return plot

    def _start_row(self) -> None:
        self._row = self.addLayout(row=len(self._widths), col=0)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(0)
        self._row.layout.setHorizontalSpacing(GAP)
        self._widths.append([])
        self._add_axis("Depth", DEPTH_WIDTH)
        for scale in () if self.plots else self._scales:
            self._add_axis(scale.title, TEXT_WIDTH).tickStrings = partial(_on_scale, scale)

    def _add_axis(self, title: str, width: int) -> pg.AxisItem:
        depths, place = plot_item(), len(self._widths[-1])
        self._row.addLabel(title, row=0, col=place, size=f"{text_points('small')}pt")
        self._row.addItem(depths, row=1, col=place)
        self._row.layout.setColumnFixedWidth(place, width)
        self._widths[-1].append(width)
        depths.invertY()
        depths.getAxis("left").setWidth(width - 4)
        depths.getAxis("bottom").setTicks([[]])
        depths.getAxis("bottom").setHeight(20)
        self._axes.append(depths)
        return depths.getAxis("left")


class StripLogView(QScrollArea):
    def __init__(self, log: StripLog) -> None:
        super().__init__(widgetResizable=True)
        self.canvas = StripCanvas(log)
        self.setWidget(self.canvas)

    def sizeHint(self) -> QSize:
        return QSize(self.canvas.roomy_width, super().sizeHint().height())


def _curve_colours(track: Track, count: int) -> list[QColor]:
    if track.kind == "readings":
        return [QColor(GREY)] * (count - 1) + [QColor(THEME.colours.text)]
    return [series_colour(index) for index in range(count)]


def _on_scale(scale: Track, depths: list[float], *_: Any) -> list[str]:
    line = make_interp_spline(scale.tops, scale.values.iloc[:, 0], k=1)
    return [f"{round(value, 1):g}" for value in line(depths)]


def _brief(title: object, width: int, most_lines: int) -> str:
    """A title in lines that fit a track."""
    lines = textwrap.wrap(str(title).replace("_", "_ "), int(width / LETTER_WIDTH))
    more = "…" * (len(lines) > most_lines)
    return "<br>".join(html.escape(line.replace("_ ", "_")) for line in lines[:most_lines]) + more


def _scale(plot: pg.PlotItem, known: Array) -> None:
    """A narrow track has room for two numbers, which are kept clear of its edges."""
    low, high = (known.min(), known.max()) if known.size else (0.0, 1.0)
    span = high - low or abs(high) or 1.0
    digit = 10 ** np.floor(np.log10(span / 5))
    ticks = np.round((low + span * np.array([0.2, 0.8])) / digit) * digit
    plot.setXRange(low, low + span, padding=0.04)
    plot.getAxis("bottom").setTicks([[(tick, _short(tick)) for tick in ticks]])
    plot.showGrid(x=True, alpha=0.25)


def _short(number: float) -> str:
    return f"{number / 1000:.6g}k" if abs(number) >= 10_000 else f"{number + 0.0:.6g}"


def _curve(tops: Array, bottoms: Array, values: Array, colour: QColor) -> pg.PlotCurveItem:
    """Each value holds over its interval, and the line breaks where there is a gap."""
    joined = np.r_[np.isclose(tops[1:], bottoms[:-1], atol=1e-3), False] | (tops == bottoms)
    x = np.column_stack([values, values, np.where(joined, values, np.nan)]).ravel()
    y = np.column_stack([tops, bottoms, bottoms]).ravel()
    return pg.PlotCurveItem(x, y, pen=pg.mkPen(colour), connect="finite")
