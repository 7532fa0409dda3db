"""The filters of one layer: categories to leave out, and limits on numbers."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from orebox.base.text.numerals import numeral
from orebox.display.columns import HOLE, Categories, Column, Numbers
from orebox_app.scene.layer import Layer
from orebox_app.scene.widgets.background import BackgroundTask
from orebox_app.scene.widgets.fields import Choice, NumberField, form
from orebox_app.scene.widgets.model import SceneModel
from orebox_app.widgets import button, label, row

MOST_LISTED = 5000


class FilterEditor(QWidget):
    def __init__(self, model: SceneModel) -> None:
        super().__init__()
        self._model = model
        self._layer: Layer | None = None
        self._name = ""
        self._listed: Column | None = None
        self.worker = BackgroundTask(self)
        self.worker.done.connect(self._refresh)
        self.column = Choice("Filter by", self._choose_column)
        self.low = NumberField("Filter from", lambda value: self._limit(0, value))
        self.high = NumberField("Filter to", lambda value: self._limit(1, value))
        self.categories = QListWidget()
        self.categories.setUniformItemSizes(True)
        self.categories.itemChanged.connect(self._tick)
        self.all = button("All", lambda: self._hide(()))
        self.none = button("None", lambda: self._hide(self._names()))
        self.clear = button("Clear filters", lambda: self._set(hidden={}, limits={}))
        self._form = form(self)
        self._form.addRow("By", self.column)
        self._form.addRow("From", row(self.low, label("to", wrap=False), self.high, spacing=4))
        self._form.addRow(self.categories)
        self._form.addRow(row(self.all, self.none))
        self._form.addRow(self.clear)

    def show_layer(self, layer: Layer) -> None:
        if self._layer is None or layer.key != self._layer.key or self._name not in layer.numeric:
            style = self._model.style(layer)
            codes = [
                name for name, numeric in layer.numeric.items() if not numeric and name != HOLE
            ]
            likely = (*style.hidden, *style.limits, *codes, style.colour_by, *layer.numeric)
            self._name = next(name for name in likely if name)
        self._layer = layer
        self._refresh()

    def _choose_column(self, name: str) -> None:
        self._name = name
        self._refresh()

    def _refresh(self) -> None:
        layer, name = self._layer, self._name
        if layer is None:
            return
        style, column = self._model.style(layer), layer.known.get(name)
        if column is None:
            self.worker.submit(lambda: layer.column(name))
        active = {*style.hidden, *style.limits}
        self.column.show_options([(n + " ✓" * (n in active), n) for n in layer.numeric], name)
        listed = isinstance(column, Categories)
        for place, shown in enumerate((isinstance(column, Numbers), listed, listed, active), 1):
            self._form.setRowVisible(place, bool(shown))
        if isinstance(column, Numbers):
            low, high = style.limits.get(name, (None, None))
            self.low.show_value(low, numeral(column.quantile(0), 3))
            self.high.show_value(high, numeral(column.quantile(1), 3))
        elif column:
            self._list(column, set(style.hidden.get(name, ())))

    def _list(self, column: Categories, hidden: set[str]) -> None:
        with QSignalBlocker(self.categories):
            if column is not self._listed:
                self._listed = column
                self.categories.clear()
                self.categories.addItems([name or "(blank)" for name in column.names[:MOST_LISTED]])
                rows = min(len(column.names), 6)
                self.categories.setFixedHeight(rows * (self.fontMetrics().height() + 6) + 4)
            for place, name in enumerate(column.names[:MOST_LISTED]):
                ticked = Qt.CheckState.Unchecked if name in hidden else Qt.CheckState.Checked
                self.categories.item(place).setCheckState(ticked)

    def _names(self) -> tuple[str, ...]:
        return self._listed.names if isinstance(self._listed, Categories) else ()

    def _tick(self, item: QListWidgetItem) -> None:
        assert self._layer is not None
        hidden = set(self._model.style(self._layer).hidden.get(self._name, ()))
        self._hide(tuple(sorted(hidden ^ {self._names()[self.categories.row(item)]})))

    def _hide(self, names: tuple[str, ...]) -> None:
        assert self._layer is not None
        hidden = self._model.style(self._layer).hidden | {self._name: names}
        self._set(hidden={name: left for name, left in hidden.items() if left})

    def _limit(self, end: int, value: float | None) -> None:
        assert self._layer is not None
        limits = self._model.style(self._layer).limits
        low, high = limits.get(self._name, (None, None))
        limits = limits | {self._name: (low, value) if end else (value, high)}
        self._set(limits={name: ends for name, ends in limits.items() if ends != (None, None)})

    def _set(self, **changes: Any) -> None:
        assert self._layer is not None
        self._model.choose(self._model.state.with_style(self._layer.key, **changes))
