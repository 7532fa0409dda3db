"""One side of the boxes: its plot, and its two number fields."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from orebox.base.errors import InputError
from orebox.base.settings import Span
from orebox_app.forms.editors import LineEditor, parse_number
from orebox_app.variogram.plot import AxisPlot
from orebox_app.widgets import column, holding, label, row


class SideView(QWidget):
    typed = Signal(object)
    mistyped = Signal(str)

    def __init__(self, side: str, colour: str) -> None:
        super().__init__()
        self.heading = label(role="help", wrap=False)
        self.plot = AxisPlot(f"Box {side}", QColor(colour))
        self.heading.setMinimumWidth(1)
        self.fields = [LineEditor(parse_number), LineEditor(parse_number)]
        for field, end in zip(self.fields, ("Least", "Greatest"), strict=True):
            field.line.setAccessibleName(f"{end} box {side}")
            field.edited.connect(self._read_fields)
        name, to = label(side.capitalize(), wrap=False), label("to", wrap=False)
        self._numbers = holding(row(name, self.fields[0], to, self.fields[1], spacing=4))
        layout = column(self.heading, self.plot, self._numbers, spacing=1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_span(self, span: Span | None) -> None:
        self.plot.show_band(span)
        self._numbers.setVisible(span is not None)
        for field, end in zip(self.fields, span or (None, None), strict=True):
            field.set_value(end)

    def _read_fields(self) -> None:
        """An end typed past the other takes that one with it, as on the band."""
        try:
            least, most = (field.value() for field in self.fields)
            if not all(0 < end < float("inf") for end in (least, most)):
                raise InputError("A box's side must be a length above zero.")
        except InputError as error:
            self.mistyped.emit(str(error))
            return
        typed = least if self.sender() is self.fields[0] else most
        self.typed.emit((least, most) if least <= most else (typed, typed))
