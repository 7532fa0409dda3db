"""One sheet: the section to scale, with its key, its location and a title block."""

import textwrap
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import numpy as np
lazy from matplotlib.figure import Figure

from orebox.base.record import Array
from orebox.base.text.numerals import coordinate, numeral
from orebox.base.text.rounding import round_step
from orebox.project.outcome import RELEASE
from orebox.project.report.section_plot import INK, Cut, draw, draw_key

Paper = Literal["A4", "A3", "A2", "A1", "A0", "letter", "tabloid"]
# All in millimetres.
PAPERS = {
    **{"A4": (297, 210), "A3": (420, 297), "A2": (594, 420), "A1": (841, 594), "A0": (1189, 841)},
    **{"letter": (279.4, 215.9), "tabloid": (431.8, 279.4)},
}
MARGIN, LEFT, BOTTOM, TOP, PANEL, GAP = 10, 24, 22, 18, 64, 4
TITLE_BLOCK, SCALE_BAR, LOCATION = 58, 14, 38
INCH = 25.4
COMPASS = str.split("N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW")


@dataclass(frozen=True)
class SheetPage:
    paper: Paper
    title: str
    author: str
    unit: str

    @property
    def size(self) -> Array:
        return np.array(PAPERS[self.paper], float)

    @property
    def frame(self) -> Array:
        return self.size - (LEFT + GAP + PANEL + MARGIN, BOTTOM + TOP)

    def drawn(self, cut: Cut, window: Array, scale: int, place: str, grade_labels: bool) -> Figure:
        page = Figure(figsize=tuple(self.size / INCH), dpi=72)

        def axes(*box: float) -> Any:
            return page.add_axes(tuple(box / np.tile(self.size, 2)))

        millimetres = self.frame[0] / np.ptp(window[0])
        plot = axes(LEFT, BOTTOM, *self.frame)
        draw(plot, cut, window, millimetres * 72 / INCH, grade_labels)
        for label in plot.get_yticklabels():
            label.set(rotation=90, verticalalignment="center")
        if cut.section.axis == 2:
            _north_arrow(plot, cut)
        else:
            _ends(plot, cut, window)
        left, floor = self.size[0] - MARGIN - PANEL, MARGIN + TITLE_BLOCK
        self._title_block(axes(left, MARGIN, PANEL, TITLE_BLOCK), cut, scale, place)
        self._scale_bar(axes(left, floor, PANEL, SCALE_BAR), millimetres)
        floor += SCALE_BAR
        _location(axes(left, floor, PANEL, LOCATION), cut, window)
        floor += LOCATION + GAP
        draw_key(axes(left, floor, PANEL, self.size[1] - TOP - floor), cut)
        return page

    def _title_block(self, plot: Any, cut: Cut, scale: int, place: str) -> None:
        section = cut.section
        what = section.title.partition("±")[0].strip(" ,")
        if section.axis in (0, 1):
            what += f", looking\N{NO-BREAK SPACE}{_compass(section.azimuth)}"
        shown = f"Holes within {coordinate(section.thickness / 2)} {self.unit} either side."
        rows = [
            (self.title, 10, 13),
            (what, 8, 10),
            (shown + " Blocks and outlines on the plane." * bool(cut.layers.blocks), 6.5, 9),
            (f"Scale 1:{scale:,} on {self.paper}. Sheet {place}", 7.5, 6.5),
            (f"Drawn by: {self.author}", 7, 6.5),
            ("Checked by:", 7, 6.5),
            (f"{date.today()}. Orebox {RELEASE}", 7, 6.5),
        ]
        plot.set(xlim=(0, PANEL), ylim=(TITLE_BLOCK, 0), xticks=[], yticks=[])
        top = 0.0
        for text, size, height in rows:
            # A Chinese character is twice as wide, and any long text shrinks to fit its row.
            wide = 1 + sum(ord(letter) > 0x2E7F for letter in text) / max(len(text), 1)
            while len(lines := textwrap.wrap(text, int(290 / size / wide))) * size > 2.2 * height:
                size *= 0.9
            plot.text(2, top + height / 2, "\n".join(lines), size=size, va="center", color=INK)
            plot.axhline(top := top + height, color=INK, linewidth=0.4)

    def _scale_bar(self, plot: Any, millimetres: float) -> None:
        length = round_step((PANEL - 14) / millimetres)
        edges = 3 + np.linspace(0, length * millimetres, 6)
        fills = [INK, "white", INK, "white", INK]
        plot.bar(edges[:-1], 1.6, np.diff(edges), 4, align="edge", color=fills, ec=INK, lw=0.5)
        for at, text in (edges[0], "0"), (edges[-1], f"{numeral(length)} {self.unit}"):
            plot.text(at, 6.8, text, size=7, ha="center")
        plot.set(xlim=(0, PANEL), ylim=(0, SCALE_BAR))
        plot.set_axis_off()


def _compass(azimuth: float) -> str:
    return COMPASS[round(azimuth / 22.5) % len(COMPASS)]


def _ends(plot: Any, cut: Cut, window: Array) -> None:
    for side, across, turn in zip(("left", "right"), window[0], (-90, 90), strict=True):
        east, north, _ = (coordinate(round(own)) for own in cut.position(across, window[1].mean()))
        plot.set_title(
            f"{_compass(cut.section.azimuth + turn)}  ({east} E, {north} N)", size=8, loc=side
        )


def _north_arrow(plot: Any, cut: Cut) -> None:
    north = cut.axes[:, 1]
    tip = plot.transAxes.transform((1, 1)) - 34 + 18 * north
    tip, tail = plot.transAxes.inverted().transform([tip, tip - 38 * north])
    arrow = {"facecolor": INK, "width": 1.5, "headwidth": 8, "linewidth": 0}
    plot.annotate("N", tip, tail, "axes fraction", arrowprops=arrow, ha="center", va="center")


def _location(plot: Any, cut: Cut, window: Array) -> None:
    """A small plan of the collars, with this sheet's place among them."""
    layers = cut.layers
    places = layers.collars if len(layers.collars) else layers.samples[:, 0]
    plot.plot(*places[:: 1 + len(places) // 3000, :2].T, ".", color=INK, markersize=1.5)
    (left, right), (low, high) = np.clip(window, cut.limits[:, :1], cut.limits[:, 1:])
    corners = [(left, low), (right, low), (right, high), (left, high), (left, low)]
    plot.plot(*np.array([cut.position(*own)[:2] for own in corners]).T, color="#c2189c", lw=1)
    plot.set(xticks=[], yticks=[])
    plot.set_aspect("equal", adjustable="datalim")
    plot.margins(0.1)
    plot.text(0.02, 0.97, "Location, north up", size=6, va="top", transform=plot.transAxes)
