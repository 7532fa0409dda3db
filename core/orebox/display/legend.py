"""From values to colours. One legend serves every layer coloured by a column of its name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from orebox.base.figures import Chart
from orebox.base.record import Array
from orebox.base.settings import Number, Settings
from orebox.base.text.rounding import round_step, round_values, significant
from orebox.display.columns import Categories, Column, Numbers, in_natural_order
from orebox_resources.colours import (
    CATEGORIES,
    CLASSES,
    DEFAULT_RAMP,
    DIVERGING_RAMP,
    GREY,
    NO_VALUE,
    RAMPS,
)

SHADES = 255
# Values are skewed when the top half spreads this many times as far as the bottom half.
SKEWED = 5
WIDEST_LOG_RANGE = 200
# Values of both signs are centred on zero, unless one side reaches this many times as far.
LOPSIDED = 4


Colour = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]
Scale = Literal["linear", "log", "classes"]


class LegendStyle(Settings):
    ramp: str | None = None
    scale: Scale | None = None
    low: Number | None = None
    high: Number | None = None
    breaks: tuple[Number, ...] = ()
    colours: dict[str, Colour] = Field(default_factory=dict)


def rgb(colours: Sequence[str]) -> Array:
    return np.array([tuple(bytes.fromhex(colour[1:7])) for colour in colours], np.uint8)


# When the plain colours run out, paler and then darker ones follow.
SWATCHES = [
    "#" + bytes(colour.astype(np.uint8)).hex()
    for share, added in ((1.0, 0), (0.55, 110), (0.6, 0))
    for colour in share * rgb(CATEGORIES) + added
]


def ramp_colours(ramp: str, count: int) -> Array:
    stops = rgb(RAMPS[ramp])
    places = np.linspace(0, len(stops) - 1, count)
    channels = [np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]
    return np.column_stack(channels).round().astype(np.uint8)


@dataclass(frozen=True)
class NumberLegend:
    """Values past either end take that end's colour. A class includes its lower break."""

    title: str
    ramp: str
    scale: Scale
    low: float
    high: float
    breaks: tuple[float, ...]

    @property
    def shades(self) -> Array:
        return ramp_colours(self.ramp, len(self.breaks) + 1 if self.scale == "classes" else SHADES)

    def share(self, values: Array) -> Array:
        """How far up the legend each value is, from 0 to 1."""
        if self.scale == "classes":
            return np.searchsorted(self.breaks, values, side="right") / (len(self.breaks) + 1)
        values = np.clip(values, self.low, self.high)
        if self.scale == "log":
            return np.log(values / self.low) / math.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low)

    def colours(self, column: Column, rows: Array) -> Array:
        assert isinstance(column, Numbers)
        values, shades = column.values[rows], self.shades
        places = np.minimum(self.share(values) * len(shades) + 1e-9, len(shades) - 1)
        places[np.isnan(values)] = len(shades)
        return np.vstack([shades, rgb([NO_VALUE])]).take(places.astype(np.intp), axis=0)

    def ticks(self) -> Array:
        if self.scale == "classes":
            return np.array(self.breaks)
        inner = round_marks(self.low, self.high, self.scale == "log")
        inner = inner[np.abs(self.share(inner) - 0.5) < 0.42]
        return np.array([self.low, *inner, self.high])


@dataclass(frozen=True)
class CategoryLegend:
    title: str
    names: tuple[str, ...]
    swatches: tuple[str, ...]

    def colours(self, column: Column, rows: Array) -> Array:
        assert isinstance(column, Categories)
        swatches = dict(zip(self.names, self.swatches, strict=True))
        table = rgb([*(swatches[name] for name in column.names), NO_VALUE])
        return table[column.codes[rows]]


Legend = NumberLegend | CategoryLegend


def legend_for(
    title: str, columns: Sequence[Column], style: LegendStyle, *, second_set: bool = False
) -> Legend:
    """The legend of some columns, all of one kind, with the user's choices applied.

    `second_set` keeps categories off the colours that other legends use first.
    """
    numbers = [column for column in columns if isinstance(column, Numbers)]
    if numbers:
        return _number_legend(title, numbers, style)
    names = in_natural_order({n for c in columns if isinstance(c, Categories) for n in c.names})
    swatches = (
        style.colours.get(name) or CLASSES.get(name.lower(), SWATCHES[place % len(SWATCHES)])
        for place, name in enumerate(names, len(CATEGORIES) // 2 if second_set else 0)
    )
    return CategoryLegend(title, names, tuple(swatches))


def category_colours(names: Sequence[str], style: LegendStyle) -> dict[str, str]:
    legend = legend_for("", [Categories(np.empty(0), tuple(names))], style)
    assert isinstance(legend, CategoryLegend)
    return dict(zip(legend.names, legend.swatches, strict=True))


def series_colours(chart: Chart) -> dict[str, str]:
    """By label. Guides are grey, and labels with no colour of their own take the unused in turn."""
    guides = {own.label: GREY for own in chart.series if own.kind == "guide"}
    labels = dict.fromkeys(own.label for own in chart.series if own.kind != "guide")
    taken = set(chart.colours.values()) if labels.keys() & chart.colours else set()
    free = cycle([own for own in SWATCHES if own not in taken] or SWATCHES)
    return guides | {label: chart.colours.get(label) or next(free) for label in labels}


def _number_legend(title: str, columns: Sequence[Numbers], style: LegendStyle) -> NumberLegend:
    low, high = _bulk(columns)
    signed = any(column.quantile(0.15) < 0 < column.quantile(0.85) for column in columns)
    skewed = low >= 0 and any(map(_is_skewed, columns))
    # A rise and a fall keep their colours, however few there are of either.
    difference = title.endswith((" change", " difference"))
    log = style.scale == "log" or (skewed and not difference and style.scale != "linear")
    if log:
        low, high = _log_range(columns, high)
    elif difference or (signed and high / LOPSIDED < -low < high * LOPSIDED):
        high = significant(max(-low, high))
        low = -high
    else:
        step = round_step((high - low) / 10)
        low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    usual = DIVERGING_RAMP if low == -high else DEFAULT_RAMP
    ramp = style.ramp if style.ramp and style.ramp in RAMPS else usual
    low, high = _chosen_range(low, high, style, log)
    marks = round_marks(low, high, log)
    breaks = sorted(set(style.breaks)) or [significant(mark, 12) for mark in marks[marks > low]]
    scale = style.scale or ("log" if log else "linear")
    return NumberLegend(title, ramp, scale, low, high, tuple(breaks or [high]))


def _bulk(columns: Sequence[Numbers]) -> tuple[float, float]:
    """A range that outliers do not stretch, and that is never empty."""
    for tail in (0.01, 0):
        low = min(column.quantile(tail) for column in columns)
        high = max(column.quantile(1 - tail) for column in columns)
        if high - low > 1e-9 * abs(high):
            return low, high
    return (0, 2 * high) if high > 0 else (low, low + max(1, -low))


def _is_skewed(column: Numbers) -> bool:
    low, middle, high = map(column.quantile, (0.01, 0.5, 0.99))
    return high - middle > SKEWED * (middle - low) and middle > 0 and high > 10 * low


def _log_range(columns: Sequence[Numbers], high: float) -> tuple[float, float]:
    high = significant(high, 1) if high > 0 else 1.0
    low = max(min(column.quantile(0.1) for column in columns), high / WIDEST_LOG_RANGE)
    return round_step(min(low, high / 2)), high


def _chosen_range(low: float, high: float, style: LegendStyle, log: bool) -> tuple[float, float]:
    """The user's ends where they make sense. The other end gives way to keep a range."""
    usable = [end if end is None or end > 0 or not log else None for end in (style.low, style.high)]
    new_low = low if usable[0] is None else usable[0]
    new_high = high if usable[1] is None else usable[1]
    if new_low < new_high:
        return new_low, new_high
    if usable[0] is None:
        return (new_high * low / high if log else new_high - (high - low)), new_high
    return new_low, (new_low * high / low if log else new_low + (high - low))


def round_marks(low: float, high: float, log: bool) -> Array:
    if not log or high < 8 * low:
        return round_values(low, high, 7)
    powers = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    marks = np.outer(powers, (1, 2, 5) if high < 2000 * low else (1,)).ravel()
    return marks[(marks >= low * 0.999) & (marks <= high * 1.001)]
