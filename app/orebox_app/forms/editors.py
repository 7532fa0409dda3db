"""An editor for each kind of single value."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from orebox.base.errors import InputError
from orebox.base.settings import Settings, in_words
from orebox.base.text.numerals import numeral
from orebox_app.widgets import Combo, Fold, column, label, literal, row


@dataclass(frozen=True)
class Context:
    """What a form may ask of the project: a list by "step.attribute", a unit's symbol, and a
    job that fetches the table which its formulas work on."""

    choices: Callable[[str], Sequence[str]] = lambda name: ()
    unit: Callable[[str], str] = lambda name: ""
    columns: Callable[[], Callable[[Any], Any]] = lambda: lambda feedback: None


class Unfilled(InputError):
    """Something has yet to be entered, which is no fault until the user asks to go on."""


class Editor(QWidget):
    """`edited` is emitted for the user's changes only. A `wide` editor goes under its label."""

    edited = Signal()
    failed = Signal(str)
    wide = False

    def value(self) -> Any:
        """What is entered. Raises `InputError` if it cannot be read."""
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def refresh(self, derived: Any = None) -> None:
        """Catch up with the project. `derived` is what an automatic value came to."""


class SettingsEditor(Editor):
    """An editor of a whole class of settings, with the rarer ones folded away."""

    wide = True
    kind: type[Settings]
    advanced: Fold


def blank_words(blank: str, derived: Any) -> str:
    return blank if derived is None else f"{blank} ({in_words(derived)})"


def parse_number(text: str) -> float | int:
    text = text.strip().replace("−", "-")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise InputError(f"'{text}' could mean two things. Type {whole} or {decimal}.")
    try:
        return int(text) if text.lstrip("-+").isdecimal() else float(text.replace(",", "."))
    except ValueError:
        raise InputError(f"'{text}' is not a number. Type one such as 12.5.") from None


def parse_numbers(text: str) -> tuple[float, ...]:
    """Spaces or semicolons separate numbers. So do commas, unless they can be decimal commas."""
    words = [word.strip(",") for word in re.split(r"[;\s]+", text) if word.strip(",")]
    if len(words) == 1 or "." in text:
        words = [part for word in words for part in word.split(",") if part]
    return tuple(map(parse_number, words))


def parse_words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in re.split("[,;]", text) if word.strip())


def as_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(as_text, value))
    if isinstance(value, float):
        return numeral(value, 5, decimals=2, thousands="")
    return "" if value is None else str(value)


class LineEditor(Editor):
    """Typed text. With `blank`, an empty line is `None`, and shows that word."""

    def __init__(
        self,
        parse: Callable[[str], Any],
        blank: str | None = None,
        show: Callable[[Any], str] = as_text,
        holder: Combo | None = None,
    ) -> None:
        super().__init__()
        self._parse, self._blank, self._show = parse, blank, show
        self._value: Any = None
        self._reported = ""
        self.line = QLineEdit(placeholderText=blank or "")
        self.line.setMinimumWidth(40)
        self.line.editingFinished.connect(self._finish)
        if holder:
            holder.setLineEdit(self.line)
        self.setLayout(row(holder or self.line))
        self.setFocusProxy(self.line)

    def value(self) -> Any:
        text = self.line.text().strip()
        # The text may be rounded, so a value that was not retyped is handed back whole.
        if self._value is not None and text == self._show(self._value):
            return self._value
        if not text and self._blank is not None:
            return None
        if not text and self._parse is parse_number:
            raise (Unfilled if self._value is None else InputError)("Type a number.")
        return self._parse(text)

    def set_value(self, value: Any) -> None:
        self._value = value
        self._reported = "" if value is None else self._show(value)
        self.line.setText(self._reported)
        self.line.setCursorPosition(0)

    def refresh(self, derived: Any = None) -> None:
        if self._blank is not None:
            self.line.setPlaceholderText(blank_words(self._blank, derived))

    def _finish(self) -> None:
        if self.line.text() != self._reported:
            self._reported = self.line.text()
            self.edited.emit()


class NameEditor(LineEditor):
    """A name that can be picked from a list, or typed if it is a new one."""

    def __init__(self, names: Callable[[], Sequence[str]], blank: str | None = None) -> None:
        combo = Combo()
        super().__init__(str, blank, holder=combo)
        self._names, self.combo = names, combo
        self.combo.setInsertPolicy(Combo.InsertPolicy.NoInsert)
        self.combo.setCompleter(None)  # type: ignore[arg-type]
        self.combo.activated.connect(self._finish)
        self.refresh()

    def refresh(self, derived: Any = None) -> None:
        super().refresh(derived)
        names, text = list(self._names()), self.line.text()
        if names != [self.combo.itemText(index) for index in range(self.combo.count())]:
            self.combo.clear()
            self.combo.addItems(names)
            self.combo.setCurrentIndex(-1)
            self.line.setText(text)


def json_editor(annotation: Any, blank: str | None) -> LineEditor:
    """For a type that has no editor of its own."""

    def parse(text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError:
            return text

    return LineEditor(parse, blank, lambda value: TypeAdapter(annotation).dump_json(value).decode())


class CheckEditor(Editor):
    wide = True

    def __init__(self, title: str) -> None:
        super().__init__()
        self.box = QCheckBox(literal(title))
        self.box.clicked.connect(self.edited)
        self.setLayout(row(self.box))

    def value(self) -> bool:
        return self.box.isChecked()

    def set_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class ChoiceEditor(Editor):
    """One of some options, given as values with their words. They may change with the project."""

    def __init__(self, options: Callable[[], dict[Any, str]], blank: str | None = None) -> None:
        super().__init__()
        self._options, self._blank = options, blank
        self._value: Any = None
        self._derived: Any = None
        self.shown: dict[Any, str] = {}
        self.combo = Combo()
        self.combo.setPlaceholderText("Choose…")
        self.combo.activated.connect(self._choose)
        self.setLayout(row(self.combo))
        self.refresh()

    def value(self) -> Any:
        if self._value is None and self._blank is None:
            raise Unfilled("Choose one from the list.")
        return self._value

    def set_value(self, value: Any) -> None:
        self._value = value
        self.refresh(self._derived)

    def refresh(self, derived: Any = None) -> None:
        self._derived = derived
        options = {} if self._blank is None else {None: blank_words(self._blank, derived)}
        options |= self._options()
        if self._value is not None:
            options.setdefault(self._value, str(self._value))
        if options != self.shown:
            self.shown = options
            self.combo.clear()
            self.combo.addItems(list(options.values()))
        self.combo.setCurrentIndex(
            list(options).index(self._value) if self._value in options else -1
        )

    def _choose(self, index: int) -> None:
        self._value = list(self.shown)[index]
        self.edited.emit()


class TickEditor(Editor):
    """Any of some options, in the order of ticking. With `blank`, none ticked is `None`."""

    wide = True

    def __init__(self, options: Callable[[], dict[Any, str]], blank: str | None = None) -> None:
        super().__init__()
        self._options, self._blank = options, blank
        self._ticked: tuple[Any, ...] = ()
        self.boxes: dict[Any, QCheckBox] = {}
        self._grid = QGridLayout()
        self._grid.setSpacing(3)
        self._note = label(role="muted")
        self.setLayout(column(self._grid, self._note, spacing=2))
        self.refresh()

    def value(self) -> Any:
        return self._ticked or (() if self._blank is None else None)

    def set_value(self, value: Any) -> None:
        self._ticked = tuple(value or ())
        self.refresh()

    def refresh(self, derived: Any = None) -> None:
        options = self._options()
        options |= {value: str(value) for value in self._ticked if value not in options}
        if list(options) != list(self.boxes):
            self._rebuild(options)
        for value, box in self.boxes.items():
            box.setChecked(value in self._ticked)
        unticked = f"None ticked: {blank_words(self._blank, derived)}" if self._blank else ""
        self._note.setText(unticked if options else "The list fills once earlier steps have run.")
        in_order = self._ticked == tuple(value for value in options if value in self._ticked)
        if self._ticked:
            words = ", then ".join(options[value] for value in self._ticked)
            self._note.setText("" if in_order else words)
        self._note.setVisible(bool(self._note.text()))

    def _rebuild(self, options: dict[Any, str]) -> None:
        for box in self.boxes.values():
            box.hide()
            box.deleteLater()
        across = 2 if max(map(len, options.values()), default=0) <= 16 else 1
        self.boxes = {value: QCheckBox(literal(words)) for value, words in options.items()}
        for index, box in enumerate(self.boxes.values()):
            box.clicked.connect(self._tick)
            self._grid.addWidget(box, *divmod(index, across))

    def _tick(self) -> None:
        order = dict.fromkeys([*self._ticked, *self.boxes])
        self.set_value([value for value in order if self.boxes[value].isChecked()])
        self.edited.emit()
