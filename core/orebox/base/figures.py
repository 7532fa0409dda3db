"""Tables and plots as plain data. The window, the terminal and the report each draw them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

    from orebox.base.record import Array
    from orebox.base.step import Step

TrackKind = Literal["values", "readings", "remarks", "scale"]


@dataclass(frozen=True)
class Table:
    """`choices`, if given, holds for each row the step that a click on it applies. The window
    opens on a table that `leads`, wherever it stands in the list."""

    title: str
    frame: pd.DataFrame
    note: str = ""
    choices: Sequence[Step] = ()
    leads: bool = False


@dataclass(frozen=True)
class Axis:
    """`ticks` replaces the numbers with labels at given positions."""

    label: str
    log: bool = False
    ticks: Sequence[tuple[float, str]] = ()
    from_zero: bool = False


@dataclass(frozen=True)
class Series:
    """Series that share a label share a colour and a legend entry.

    A "guide" is a dashed grey line, such as the diagonal. A line breaks at NaN. For "bars", `x` is
    the n + 1 edges. For "box", `y` is (n, 5): whisker, quartile, median, quartile, whisker.
    For "band", it is (n, 2): the low and the high edge.
    `counts` sizes the points, as pair counts do on a variogram.
    """

    kind: Literal["line", "points", "bars", "box", "guide", "band"]
    x: Array
    y: Array
    label: str = ""
    counts: Array | None = None


@dataclass(frozen=True)
class Marker:
    """A line across a chart. With `moved`, it can be dragged, which applies the step returned."""

    axis: Literal["x", "y"]
    position: float
    label: str
    moved: Callable[[float], Step] | None = None


@dataclass(frozen=True)
class Chart:
    """`colours` holds those of labels, such as domains, that keep one colour everywhere."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    markers: Sequence[Marker] = ()
    note: str = ""
    equal_axes: bool = False
    colours: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class HeatMap:
    """`values[row, column]` is at (`columns[column]`, `rows[row]`), evenly spaced on each axis."""

    title: str
    x: Axis
    y: Axis
    columns: Array
    rows: Array
    values: Array
    label: str
    best: tuple[float, float] | None = None
    note: str = ""
    equal_axes: bool = False


@dataclass(frozen=True)
class Track:
    """One column of a strip log: a curve for each numeric column, or blocks for a text column.

    Blocks of "remarks" and curves of "readings" have no hue, so that none is taken for a unit:
    the last such curve stands out from the others. A "scale", such as elevation, is written beside
    the depths, and has its values at `tops`. A track with `new_row` goes under those before it.
    """

    title: str
    tops: Array
    bottoms: Array
    values: pd.DataFrame
    kind: TrackKind = "values"
    new_row: bool = False


@dataclass(frozen=True)
class StripLog:
    title: str
    tracks: Sequence[Track]
    note: str = ""


Figure = Table | Chart | HeatMap | StripLog
