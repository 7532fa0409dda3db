"""The controls of one legend."""

from typing import Any

from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from orebox.display.legend import CategoryLegend, Legend, LegendStyle, NumberLegend
from orebox_app.forms.editors import parse_numbers
from orebox_app.scene.widgets.fields import (
    Choice,
    NumberField,
    TextField,
    ask_colour,
    form,
    plain,
    swatch,
)
from orebox_app.scene.widgets.model import SceneModel
from orebox_app.widgets import button, label, row, tip
from orebox_resources.colours import RAMPS

SCALES = [("Even", "linear"), ("Logarithmic", "log"), ("Classes", "classes")]
MOST_BREAKS, MOST_LISTED = 30, 500


class LegendEditor(QWidget):
    def __init__(self, model: SceneModel) -> None:
        super().__init__()
        self._model = model
        self._legend: Legend | None = None
        self.ramp = Choice("Colour map", lambda ramp: self._set(ramp=ramp))
        self.scale = Choice("Legend scale", lambda scale: self._set(scale=scale))
        self.low = NumberField("Legend from", lambda low: self._set(low=low))
        self.high = NumberField("Legend to", lambda high: self._set(high=high))
        self.breaks = TextField("Class breaks", self._set_breaks)
        self.breaks.setToolTip(tip("The values at which the colour changes, with spaces between."))
        self.categories = QListWidget()
        self.categories.setToolTip(tip("Click a name to change its colour."))
        self.categories.itemClicked.connect(self._recolour)
        self.reset = button("Reset legend", lambda: self._set(**dict(LegendStyle())))
        self._range = row(self.low, label("to", wrap=False), self.high, spacing=4)
        self._form = form(self)
        self._form.addRow("Colours", self.ramp)
        self._form.addRow("Scale", self.scale)
        self._form.addRow("From", self._range)
        self._form.addRow("Breaks", self.breaks)
        self._form.addRow(self.categories)
        self._form.addRow(self.reset)

    def show_legend(self, legend: Legend) -> None:
        style = self._model.state.legend(legend.title)
        numbers = isinstance(legend, NumberLegend)
        classes = isinstance(legend, NumberLegend) and legend.scale == "classes"
        shown = (numbers, numbers, numbers and not classes, classes, not numbers)
        for place, visible in enumerate((*shown, style != LegendStyle())):
            self._form.setRowVisible(place, visible)
        if isinstance(legend, NumberLegend):
            self.ramp.show_options([(name, name) for name in RAMPS], style.ramp or legend.ramp)
            self.scale.show_options(SCALES, style.scale or legend.scale)
            self.low.show_value(legend.low)
            self.high.show_value(legend.high)
            self.breaks.show_text("  ".join(map(plain, legend.breaks)))
        elif legend != self._legend:
            self.categories.clear()
            for name, colour in zip(legend.names[:MOST_LISTED], legend.swatches, strict=False):
                self.categories.addItem(QListWidgetItem(swatch(colour), name))
            rows = min(len(legend.names), 6)
            self.categories.setFixedHeight(rows * self.categories.sizeHintForRow(0) + 4)
        self._legend = legend

    def _set(self, **changes: Any) -> None:
        if self._legend:
            self._model.choose(self._model.state.with_legend(self._legend.title, **changes))

    def _set_breaks(self, text: str) -> None:
        self._set(breaks=tuple(sorted(set(parse_numbers(text))))[:MOST_BREAKS])

    def _recolour(self, item: QListWidgetItem) -> None:
        legend, place = self._legend, self.categories.row(item)
        assert isinstance(legend, CategoryLegend)
        if colour := ask_colour(self, legend.swatches[place]):
            chosen = self._model.state.legend(legend.title).colours
            self._set(colours=chosen | {legend.names[place]: colour})
