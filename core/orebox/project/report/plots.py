"""Charts and heat maps as pictures."""

import io
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from orebox.base.figures import Axis, Chart, HeatMap, Series
from orebox.base.text.numerals import numeral
from orebox.display.legend import round_marks, series_colours
from orebox.project.report.fonts import lettering
from orebox_resources.colours import GREY

POINTS_AT_ONCE = 500


def png_of(figure: Chart | HeatMap) -> bytes:
    with lettering():
        return png_and_discard(_drawn(figure), 140)


def png_and_discard(canvas: Figure, dpi: float) -> bytes:
    """Its parts refer to each other, and collecting them all at once would stall the window."""
    canvas.savefig(picture := io.BytesIO(), format="png", dpi=dpi)
    for artist in canvas.findobj():
        vars(artist).clear()
    return picture.getvalue()


def _drawn(figure: Chart | HeatMap) -> Figure:
    canvas = Figure(figsize=(4, 3.1))
    plot = canvas.subplots(gridspec_kw={"left": 0.2, "right": 0.95, "bottom": 0.15, "top": 0.97})
    if isinstance(figure, Chart):
        _chart(plot, figure)
    else:
        # A colour bar must know of the layout from the start.
        canvas.set_layout_engine("constrained")
        _heat_map(plot, figure)
    _axis(plot.xaxis, plot.set_xscale, figure.x)
    _axis(plot.yaxis, plot.set_yscale, figure.y)
    # Measuring the labels would double the time, so it is done only where they are long.
    named = figure.x.ticks or figure.y.ticks or isinstance(figure, HeatMap)
    if named or not 0.01 < np.abs(plot.get_ylim()).max() < 10_000:
        canvas.set_layout_engine("constrained")
    else:
        plot.xaxis.set_label_coords(0.5, -0.11)
        plot.yaxis.set_label_coords(-0.195, 0.5)
    if figure.equal_axes:
        plot.set_aspect("equal", adjustable="datalim")
    if sum(len(text) + 2 for _, text in figure.x.ticks) > 44:
        canvas.autofmt_xdate(rotation=35)
    return canvas


def _chart(plot: Any, chart: Chart) -> None:
    colours = series_colours(chart)
    drawn = {
        series.label: _series(
            plot, series, GREY if series.kind == "guide" else colours[series.label]
        )
        for series in chart.series
    }
    for marker in chart.markers:
        line = plot.axvline if marker.axis == "x" else plot.axhline
        drawn[marker.label] = line(marker.position, color="black", linewidth=1, linestyle=":")
    drawn.pop("", None)
    if drawn:
        plot.legend(drawn.values(), list(drawn), fontsize=7)
    plot.grid(color="#e6eaee")
    plot.set_axisbelow(True)
    plot.spines[["top", "right"]].set_visible(False)


def _series(plot: Any, series: Series, colour: str) -> Any:
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    match series.kind:
        case "points" if series.counts is not None:
            areas = 8 + 50 * series.counts / np.max(series.counts, initial=1)
            return plot.scatter(x, y, areas, color=colour, linewidths=0)
        case "points":
            size, alpha = (5, 1) if len(x) < 300 else (2.5, 0.4)
            return _in_pieces(plot, x, y, "o", color=colour, markersize=size, alpha=alpha, mew=0)
        case "bars":
            return plot.bar(x[:-1], y, np.diff(x), align="edge", color=colour, alpha=0.7)
        case "band":
            return plot.fill_between(x, y[:, 0], y[:, 1], color=colour, alpha=0.25, linewidth=0)
        case "box":
            plot.vlines(x, y[:, 0], y[:, 4], color=colour)
            plot.hlines(y[:, 2], x - 0.3, x + 0.3, color="black")
            return plot.bar(x, y[:, 3] - y[:, 1], 0.6, y[:, 1], color=colour, alpha=0.7)
    style = "--" if series.kind == "guide" else "-"
    return _in_pieces(plot, x, y, style, color=colour, linewidth=1.5)


def _in_pieces(plot: Any, x: Any, y: Any, style: str, **look: Any) -> Any:
    """matplotlib holds the interpreter lock for a whole path, which would stall the window."""
    size = POINTS_AT_ONCE + (style != "o")
    starts = range(0, max(len(x), 1), POINTS_AT_ONCE)
    pieces = [plot.plot(x[at : at + size], y[at : at + size], style, **look) for at in starts]
    return pieces[0][0]


def _heat_map(plot: Any, heat: HeatMap) -> None:
    cells = plot.pcolormesh(heat.columns, heat.rows, heat.values, shading="nearest")
    plot.figure.colorbar(cells, label=heat.label)
    if heat.best:
        plot.plot(*heat.best, "o", color="white", markeredgecolor="black")


def _axis(drawn: Any, set_scale: Any, axis: Axis) -> None:
    drawn.set_label_text(axis.label, fontsize=9)
    if axis.log:
        set_scale("log")
        low, high = drawn.get_view_interval()
        marks = round_marks(low, high, log=True)
        drawn.set_ticks(marks[:: 1 + len(marks) // 7])
        drawn.set_minor_formatter("")
    else:
        drawn.get_major_locator().set_params(nbins=5 if drawn.axis_name == "y" else 4)
    drawn.set_major_formatter(lambda value, _: numeral(round(value, 12), 10))
    if axis.from_zero:
        drawn.set_view_interval(0, drawn.get_view_interval()[1], ignore=True)
        drawn.axes.autoscale(False, drawn.axis_name)
    if axis.ticks:
        drawn.set_ticks([at for at, _ in axis.ticks], [text for _, text in axis.ticks])
    drawn.set_tick_params(labelsize=8)
