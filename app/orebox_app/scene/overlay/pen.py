"""The few marks that an overlay is made of."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from orebox.base.record import Array

TEXT_PIXELS = 12
LINE_PIXELS = 17


class Pen(Protocol):
    """Places are pixels from the top left. A colour is "#rrggbb" or "#rrggbbaa"."""

    def line(self, points: ArrayLike, colour: str, width: float = 1) -> None: ...

    def fill(self, points: ArrayLike, colour: str) -> None: ...

    def text(self, x: float, y: float, text: str, colour: str, bold: bool = False) -> None:
        """Write from `x`, centred on `y`."""

    def measure(self, text: str, bold: bool = False) -> float: ...


def rectangle(x: float, y: float, width: float, height: float) -> Array:
    return np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])


def circle(x: float, y: float, radius: float) -> Array:
    turns = np.linspace(0, 2 * np.pi, 33)
    return np.column_stack([x + radius * np.cos(turns), y + radius * np.sin(turns)])


def tag(
    pen: Pen, x: float, y: float, text: str, colour: str, paper: str, align: float = 0.0
) -> None:
    """Text that can be read over anything. `align` is 0 to start at `x`, and 1 to end there."""
    width = pen.measure(text)
    pen.fill(rectangle(x - align * width - 3, y - 8, width + 6, 16), paper + "c0")
    pen.text(x - align * width, y, text, colour)
