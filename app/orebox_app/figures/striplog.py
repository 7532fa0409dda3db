"""A strip log: tracks side by side, on one depth axis."""

import html
import textwrap
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QScrollArea

from orebox.base.figures import StripLog, Track
from orebox.base.record import Array
from orebox_app.figures.chart import faded
from orebox_app.figures.plot import Canvas, plot_item, series_colour
from orebox_app.theme import THEME
from orebox_resources.colours import CATEGORIES

TRACK_WIDTH = 104
DEPTH_AXIS_WIDTH = 70


class Units(pg.GraphicsObject):
    """Blocks of text down a hole, each named wherever its name fits."""

    def __init__(self, tops: Array, bottoms: Array, names: Array, colours: dict[str, QColor]):
        super().__init__()
        breaks = (names[1:] != names[:-1]) | ~np.isclose(tops[1:], bottoms[:-1])
        first = np.flatnonzero(np.r_[True, breaks])
        last = np.r_[first[1:], len(names)] - 1
        self._runs = [
            (QRectF(0, top, 1, bottom - top), name)
            for top, bottom, name in zip(tops[first], bottoms[last], names[first], strict=True)
            if name
        ]
        self._bounds = QRectF(0, tops.min(), 1, bottoms.max() - tops.min())
        self._colours = colours

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: Any) -> None:
        transform, view = painter.transform(), self.viewRect() or self._bounds
        painter.resetTransform()
        painter.setPen(QColor(THEME.colours.text))
        for block, name in self._runs:
            area = transform.mapRect(block.intersected(view))
            painter.fillRect(area, faded(self._colours[name], 150))
            if area.height() >= painter.fontMetrics().height():
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, name)


class StripCanvas(Canvas):
    def __init__(self, log: StripLog) -> None:
        super().__init__(log.title)
        self.ci.setSpacing(8)
        tracks = [track for track in log.tracks if len(track.tops)]
        self.plots: list[pg.PlotItem] = []
        for track in tracks:
            self._add_track(track)
        ends = np.concatenate([[0.0], *(np.r_[track.tops, track.bottoms] for track in tracks)])
        self._depths = (np.nanmin(ends[1:]) if tracks else 0, np.nanmax(ends))
        self.setMinimumWidth(DEPTH_AXIS_WIDTH + TRACK_WIDTH * len(self.plots))
        self.reset_view()
        self.restyle()

    def reset_view(self) -> None:
        for plot in self.plots[:1]:
            plot.setYRange(*self._depths, padding=0.01)

    def _add_track(self, track: Track) -> None:
        tops, bottoms = np.asarray(track.tops, float), np.asarray(track.bottoms, float)
        curves = track.values.select_dtypes(["number", "bool"])
        if curves.shape[1]:
            keys = [
                f'<span style="color:{series_colour(index).name()}">{_brief(str(name))}</span>'
                for index, name in enumerate(curves.columns[:6] if curves.shape[1] > 1 else ())
            ]
            plot = self._add_plot(track.title, keys)
            plot.showGrid(x=True, alpha=0.2)
            for index, (_, values) in enumerate(curves.items()):
                numbers = values.to_numpy(float, na_value=np.nan)
                plot.addItem(_curve(tops, bottoms, numbers, series_colour(index)))
        for name, texts, colours in _texts(track):
            plot = self._add_plot(track.title if track.values.shape[1] == 1 else name, [])
            plot.getAxis("bottom").setTicks([[]])
            plot.setXRange(0, 1, padding=0)
            plot.addItem(Units(tops, bottoms, texts, colours))

    def _add_plot(self, title: str, keys: list[str]) -> pg.PlotItem:
        plot, place = plot_item(), len(self.plots) + 1
        heading = self.addLabel("<br>".join([_brief(title), *keys]), row=0, col=place, size="8pt")
        heading.setToolTip(f"<p>{html.escape(title)}</p>")
        self.addItem(plot, row=1, col=place)
        self.ci.layout.setColumnStretchFactor(place, 1)
        self.ci.layout.setColumnPreferredWidth(place, TRACK_WIDTH)
        plot.invertY()
        plot.setMouseEnabled(x=False, y=True)
        plot.getAxis("bottom").setHeight(24)
        plot.getAxis("bottom").setStyle(maxTextLevel=0)
        if self.plots:
            plot.getAxis("left").setTicks([[]])
            plot.getAxis("left").setWidth(1)
            plot.setYLink(self.plots[0])
        else:
            plot.getAxis("left").setLabel("Depth")
            self.ci.layout.setColumnPreferredWidth(place, TRACK_WIDTH + DEPTH_AXIS_WIDTH - 20)
        self.plots.append(plot)
        return plot


class StripLogView(QScrollArea):
    def __init__(self, log: StripLog) -> None:
        super().__init__(widgetResizable=True)
        self.canvas = StripCanvas(log)
        self.setWidget(self.canvas)


def _brief(title: str) -> str:
    """A title in lines that fit a track."""
    return "<br>".join(map(html.escape, textwrap.wrap(title, 15, max_lines=3, placeholder="…")))


def _texts(track: Track) -> Iterator[tuple[str, Array, dict[str, QColor]]]:
    """Each text column. One that is categorical has the same colours in every hole."""
    for name, values in track.values.select_dtypes(exclude=["number", "bool"]).items():
        kinds = sorted(filter(None, map(str, values.astype("category").cat.categories)))
        colours = dict(zip(kinds, map(QColor, cycle(CATEGORIES)), strict=False))
        texts = np.array(["" if pd.isna(text) else str(text) for text in values], object)
        yield str(name), texts, colours


def _curve(tops: Array, bottoms: Array, values: Array, colour: QColor) -> pg.PlotCurveItem:
    """Each value holds over its interval, and the line breaks where there is a gap."""
    joined = np.r_[np.isclose(tops[1:], bottoms[:-1], atol=1e-3), False] | (tops == bottoms)
    x = np.column_stack([values, values, np.where(joined, values, np.nan)]).ravel()
    y = np.column_stack([tops, bottoms, bottoms]).ravel()
    return pg.PlotCurveItem(x, y, pen=pg.mkPen(colour), connect="finite")
