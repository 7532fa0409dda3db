"""What an adapter is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from orebox.base.record import Array
from orebox.display.columns import TREE, Categories, Numbers
from orebox.display.legend import Legend, NumberLegend, rgb
from orebox.display.section import Section
from orebox_app.scene.geometry.mesh import IN_PLACE, Mesh
from orebox_app.scene.geometry.picking import Hit, Pointer
from orebox_app.scene.layer import Layer
from orebox_app.scene.state import LayerStyle
from orebox_resources.colours import NO_VALUE

STALE_COLOUR_SHARE = 0.4


@dataclass(frozen=True)
class Budget:
    """The most faces or lines of one layer to draw at rest, and while the view moves."""

    still: int
    moving: int


SOFTWARE_BUDGET = Budget(still=600_000, moving=100_000)
HARDWARE_BUDGET = Budget(still=1_500_000, moving=1_500_000)


@dataclass(frozen=True)
class Request:
    """Equal requests give equal drawings. The style is settled: see `Layer.settled`."""

    layer: Layer
    style: LayerStyle
    legend: Legend | None = None
    section: Section | None = None
    cutoff: float | None = None
    tree: str | None = None
    tier: int = IN_PLACE
    order: int = 0
    stale: bool = False
    among_handles: bool = False
    budget: Budget = HARDWARE_BUDGET

    @property
    def opacity(self) -> float:
        return self.style.opacity or 0.0

    @property
    def size(self) -> int:
        return self.style.size or 1

    @property
    def slice(self) -> Section | None:
        return self.section if self.section and not self.section.solid else None

    def kept(self, count: int) -> Array:
        """Which of the shape's items pass the filters and the cut-off."""
        kept = np.ones(count, bool)
        limits = list(self.style.limits.items())
        if self.style.cutoff_by:
            limits.append((self.style.cutoff_by, (self.cutoff, None)))
        for name, (low, high) in limits:
            values = self.numbers(name).values
            if low is not None:
                kept &= values >= low
            if high is not None:
                kept &= values <= high
        for name, hidden in self.style.hidden.items():
            kept &= ~self.categories(name).among(hidden)
        if self.tree is not None:
            kept &= self.categories(TREE).among((self.tree,))
        return kept

    def colours(self, rows: Array, plain: str = "muted") -> Array | str:
        """The colour of each of these items, or one for all. Stale colours are washed out."""
        if self.legend is None:
            return self.style.colour or plain
        colours = self.legend.colours(self.layer.column(self.legend.title), rows)
        if self.stale:
            washed = STALE_COLOUR_SHARE * colours + (1 - STALE_COLOUR_SHARE) * rgb([NO_VALUE])
            return washed.astype(np.uint8)
        return colours

    def values(self, corners: Array, rows: Array) -> Values | None:
        """The numbers that these items are coloured by, if they lie on a section."""
        if not (self.slice and isinstance(self.legend, NumberLegend)):
            return None
        numbers = self.numbers(self.legend.title)
        return Values(corners, numbers.values[rows], self.legend.colours(numbers, rows))

    def numbers(self, name: str) -> Numbers:
        column = self.layer.column(name)
        assert isinstance(column, Numbers)
        return column

    def categories(self, name: str) -> Categories:
        column = self.layer.column(name)
        assert isinstance(column, Categories)
        return column


def _nothing(pointer: Pointer) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Values:
    """Numbers to write on a section. `corners` is (items, corners, 3): dots, lines or polygons."""

    corners: Array
    numbers: Array
    colours: Array


@dataclass(frozen=True, eq=False)
class Drawing:
    """`extent` is a few points that span the whole shape, whatever is filtered or cut away.

    `hole_tops` says where each hole enters a section, and `growth` how many of a tree's branches
    are drawn, and of how many.
    """

    extent: Array
    meshes: Sequence[Mesh] = ()
    pick: Callable[[Pointer], Hit | None] = _nothing
    count: int = 0
    note: str = ""
    hole_tops: dict[str, Array] = field(default_factory=dict)
    has_uncertain: bool = False
    growth: tuple[int, int] | None = None
    values: Values | None = None
