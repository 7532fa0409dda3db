"""All that the user has chosen about the view, as plain models. `None` leaves it to the data."""

from typing import Any

from pydantic import Field

from orebox.base.settings import Number, Settings
from orebox.display.legend import Colour, LegendStyle
from orebox.display.section import Section
from orebox_app.scene.geometry.camera import Camera

ONE_COLOUR = ""


class LayerStyle(Settings):
    """`hidden` lists the categories left out of a column, and `limits` its least and most value."""

    visible: bool | None = None
    colour_by: str | None = None
    colour: Colour | None = None
    opacity: float | None = Field(default=None, ge=0, le=1)
    size: int | None = Field(default=None, ge=1, le=20)
    outlines: bool = False
    branch: int | None = Field(default=None, ge=1)
    cutoff_by: str | None = None
    hidden: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    limits: dict[str, tuple[Number | None, Number | None]] = Field(default_factory=dict)


class ViewState(Settings):
    """Layers are known by group and name, and legends and cut-offs by their column's name.

    A cut-off of `None` shows every block. A column with no entry gets a suggested cut-off.
    Boxes and samples are shown for the `tree`th tree, or for all.
    """

    camera: Camera | None = None
    section: Section | None = None
    layers: dict[str, LayerStyle] = Field(default_factory=dict)
    legends: dict[str, LegendStyle] = Field(default_factory=dict)
    cutoffs: dict[str, Number | None] = Field(default_factory=dict)
    tree: int | None = Field(default=1, ge=1)
    axes: bool = True
    grade_labels: bool = True
    holes_in_front: bool = False

    def style(self, key: str) -> LayerStyle:
        return self.layers.get(key) or LayerStyle()

    def legend(self, column: str) -> LegendStyle:
        return self.legends.get(column) or LegendStyle()

    def with_style(self, key: str, **changes: Any) -> ViewState:
        return self.replace(layers=self.layers | {key: self.style(key).replace(**changes)})

    def with_legend(self, column: str, **changes: Any) -> ViewState:
        return self.replace(legends=self.legends | {column: self.legend(column).replace(**changes)})

    def with_cutoff(self, column: str, cutoff: float | None) -> ViewState:
        return self.replace(cutoffs=self.cutoffs | {column: cutoff})
