"""A plan or section of the layers, on matplotlib's axes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
lazy from matplotlib.collections import LineCollection, PolyCollection
lazy from matplotlib.figure import Figure
lazy from matplotlib.lines import Line2D
lazy from matplotlib.patches import Patch

from orebox.base.record import Array
from orebox.base.text.numerals import coordinate, numeral
from orebox.display.columns import Numbers
from orebox.display.legend import CategoryLegend, Legend, NumberLegend
from orebox.display.section import AXIS_NAMES, Section
from orebox.geometry.angles import direction
from orebox.project.report.fonts import lettering
from orebox.project.report.layers import Layers
from orebox.project.report.plots import png_and_discard

INK = "#1c2128"
# In points.
NAME_SIZE, GRADE_SIZE, LABEL_CELL = 6.0, 4.5, 1.5
MOST_LABELS, MOST_OUTLINED_BLOCKS, MOST_KEY_LINES = 1500, 20_000, 16
# matplotlib holds the interpreter lock for a whole collection.
BLOCKS_AT_ONCE = 5000


@dataclass(frozen=True)
class Cut:
    """What lies in a section, in coordinates across and up the page."""

    layers: Layers
    section: Section

    @cached_property
    def axes(self) -> Array:
        across = direction(self.section.azimuth + 90, 0).round(14)
        return np.array([across, np.cross(across, self.section.normal)])

    @cached_property
    def limits(self) -> Array:
        """Of all the layers, so that parallel sections share a frame."""
        return np.array([self.layers.span(axis) for axis in self.axes])

    @cached_property
    def blocks(self) -> tuple[Array, Array]:
        rows, corners = self.section.cut_boxes(*self.layers.boxes)
        return rows, corners @ self.axes.T

    @cached_property
    def samples(self) -> tuple[Array, Array]:
        return self._clipped(self.layers.samples)

    @cached_property
    def traces(self) -> tuple[Array, Array]:
        return self._clipped(self.layers.traces)

    @cached_property
    def outlines(self) -> list[tuple[str, Array, str]]:
        return [
            (name, lines @ self.axes.T, colour)
            for name, corners, colour in self.layers.surfaces
            if len(lines := self.section.cut_triangles(corners)[1])
        ]

    def shows_any(self, window: Array) -> bool:
        parts = (own[1] for own in (self.blocks, self.samples, self.traces))
        return any(_inside(part.reshape(-1, 2), window).any() for part in parts)

    def position(self, across: float, up: float) -> Array:
        normal = self.section.normal
        return np.array([across, up]) @ self.axes + normal * (self.section.point @ normal)

    def _clipped(self, ends: Array) -> tuple[Array, Array]:
        rows, parts = self.section.clip(ends[:, 0], ends[:, 1])
        return rows, parts @ self.axes.T


def draw(plot: Any, cut: Cut, window: Array, points: float, grade_labels: bool) -> None:
    """`window` has the limits across and up, and a unit of length is so many `points` on paper."""
    layers = cut.layers
    if layers.block_values:
        rows, corners = cut.blocks
        few = len(rows) <= MOST_OUTLINED_BLOCKS
        look: dict[str, Any] = {
            "edgecolors": "white",
            "linewidths": 0.15 * few,
            "rasterized": not few,
            "antialiased": few,
        }
        colours = layers.block_values.colours(rows)
        for part in np.array_split(np.arange(len(rows)), 1 + len(rows) // BLOCKS_AT_ONCE):
            faces = PolyCollection([*corners[part]], facecolors=colours[part], **look)
            plot.add_collection(faces, autolim=False)
    for _, lines, colour in cut.outlines:
        for ink, width in ("white", 1.9), (colour, 1.1):
            plot.add_collection(LineCollection([*lines], colors=ink, lw=width, capstyle="round"))
    plot.add_collection(LineCollection([*cut.traces[1]], colors=INK, linewidths=0.5))
    rows, ends = cut.samples
    colours, seen = layers.grades.colours(rows), np.abs(np.diff(ends, axis=1)).sum(axis=(1, 2))
    # A point, or a hole that is seen end on, has no length on the page.
    dots = seen * points < 0.3
    plot.add_collection(LineCollection(ends[~dots], colors=INK, linewidths=4.6, zorder=3))
    plot.add_collection(LineCollection(ends[~dots], colors=colours[~dots], lw=3.2, zorder=4))
    plot.scatter(*ends[dots, 0].T, 20, colours[dots], edgecolors=INK, linewidths=0.5, zorder=4)
    labels = _Labels(plot, window, points)
    holes, firsts = np.unique(layers.trace_holes[cut.traces[0]], return_index=True)
    for name, top in zip(layers.names[holes], cut.traces[1][firsts, 0], strict=True):
        shifts = product((4, 11, 18, 25), (-2.2 * len(name), 3, -4.4 * len(name)))
        labels.put(name, top, [(x, y) for y, x in shifts], NAME_SIZE)
    if grade_labels and isinstance(grades := layers.grades.column, Numbers):
        labels.keep_clear(np.linspace(ends[:, 0], ends[:, 1], 3).reshape(-1, 2))
        # Where there is no room for all, the highest grades are the ones to see.
        for place in np.argsort(-grades.values[rows])[: 10 * MOST_LABELS]:
            text = numeral(grades.values[rows[place]], 2, decimals=0)
            sides = [(5, -2), (-5 - 3 * len(text), -2), (-5, 5), (-5, -10)]
            labels.put(text, ends[place].mean(axis=0), sides, GRADE_SIZE)
    plot.set(xlim=window[0], ylim=window[1])
    for drawn, axis in zip((plot.xaxis, plot.yaxis), cut.axes, strict=True):
        _label_axis(drawn, axis)
    plot.grid(color=INK, alpha=0.25, linewidth=0.3)


def _label_axis(drawn: Any, axis: Array) -> None:
    """An axis that is none of the world's has no coordinate to show."""
    along = int(np.abs(axis).argmax())
    if abs(axis[along]) < 1:
        drawn.set_ticks([])
        return
    drawn.set_label_text(AXIS_NAMES[along], fontsize=8)
    drawn.get_major_locator().set_params(steps=[1, 2, 5, 10], nbins=7)
    drawn.set_major_formatter(lambda value, _: coordinate(value * axis[along] + 0.0))
    drawn.set_tick_params(labelsize=7)


class _Labels:
    """Texts that never overlap: each takes the first of its places that is free."""

    def __init__(self, plot: Any, window: Array, points: float) -> None:
        self.plot, self.corner, self.points = plot, window[:, 0], points
        cells = np.ptp(window, axis=1) * points / LABEL_CELL
        self.taken, self.count = np.zeros(cells.astype(int), bool), 0

    def keep_clear(self, places: Array) -> None:
        cells = ((places - self.corner) * self.points // LABEL_CELL).astype(int)
        self.taken[*cells[((cells >= 0) & (cells < self.taken.shape)).all(axis=1)].T] = True

    def put(self, text: str, at: Array, shifts: Any, size: float) -> None:
        width = size * sum(0.66 if letter.isascii() else 1 for letter in text)
        for shift in shifts if self.count < MOST_LABELS else ():
            start = (at - self.corner) * self.points + shift
            low, high = (np.array([start, start + np.array([width, size])]) // LABEL_CELL).astype(
                int
            )
            room = self.taken[low[0] : high[0] + 1, low[1] : high[1] + 1]
            if low.min() >= 0 and (high < self.taken.shape).all() and not room.any():
                room[:], self.count = True, self.count + 1
                backing = {"facecolor": "white", "alpha": 0.7, "pad": 0.3, "linewidth": 0}
                x, y = at + np.divide(shift, self.points)
                self.plot.text(x, y, text, size=size, color=INK, bbox=backing, zorder=5)
                return


def _inside(places: Array, window: Array) -> Array:
    return ((places >= window[:, 0]) & (places <= window[:, 1])).all(axis=1)


def draw_key(plot: Any, cut: Cut) -> None:
    """The legends and the outlines' names, down axes that hold nothing else."""
    entries: list[tuple[Any, str]] = []
    blank = Patch(visible=False)
    for legend in cut.layers.legends:
        entries.append((blank, cut.layers.heading(legend)))
        entries += [(Patch(color=colour), text) for colour, text in _swatches(legend)]
    entries += [(blank, "Outlines")] * bool(cut.outlines)
    outlines = cut.outlines[:MOST_KEY_LINES]
    entries += [(Line2D([], [], color=colour, lw=1.5), name) for name, _, colour in outlines]
    plot.set_axis_off()
    room = 72 * plot.get_position().height * plot.figure.get_figheight() / len(entries)
    look = {"frameon": False, "fontsize": min(7.5, room / 1.6), "labelspacing": 0.35}
    key = plot.legend(*zip(*entries, strict=True), loc="upper left", borderaxespad=0, **look)
    for text, (handle, _) in zip(key.get_texts(), entries, strict=True):
        if handle is blank:
            text.set_x(-2.8 * look["fontsize"] * plot.figure.dpi / 72)


def _swatches(legend: Legend) -> list[tuple[Any, str]]:
    if isinstance(legend, CategoryLegend):
        return list(zip(legend.swatches, legend.names, strict=True))[:MOST_KEY_LINES]
    marks = legend.ticks()
    texts = [numeral(mark) for mark in marks]
    if legend.scale == "classes":
        marks = np.append(-np.inf, marks)
        texts = [f"below {texts[0]}", *(f"from {text}" for text in texts)]
    else:
        texts[0], texts[-1] = f"{texts[0]} or less", f"{texts[-1]} or more"
    return list(zip(_colours_at(legend, marks), texts, strict=True))[::-1]


def _colours_at(legend: NumberLegend, values: Array) -> Array:
    return legend.colours(Numbers(values, values), np.arange(len(values))) / 255


def png_of_section(cut: Cut) -> bytes:
    """Fitted to a page's width, and so to no set scale."""
    spans = 1.12 * np.ptp(cut.limits, axis=1).clip(1e-3 + np.ptp(cut.limits, axis=1).max() / 4)
    inches = min(7.6 / spans[0], 6 / spans[1])
    spans[1] = max(spans[1], 3 / inches)
    (width, height), size = spans * inches, np.array([10.6, spans[1] * inches + 0.6])
    window = cut.limits.mean(axis=1)[:, np.newaxis] + np.outer(spans, [-0.5, 0.5])
    with lettering():
        page = Figure(figsize=tuple(size), dpi=130)
        boxes = [0.9, 0.5, width, height], [1.05 + width, 0.5, 1.9, height]
        plot, key = (page.add_axes(tuple(box / np.tile(size, 2))) for box in boxes)
        draw(plot, cut, window, 72 * inches, grade_labels=False)
        draw_key(key, cut)
        return png_and_discard(page, page.dpi)
