"""Editors made of other editors: fixed tuples, lists and mappings."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtWidgets import QGridLayout, QWidget

from orebox.base.errors import InputError
from orebox.base.text.numerals import numeral
from orebox_app.forms.editors import Editor, LineEditor, Unfilled, parse_number
from orebox_app.forms.nested import VariantEditor
from orebox_app.widgets import STRETCH, button, column, discard, holding, label, row, tool

LONGEST_BESIDE_AUTO = 5


class NumbersEditor(Editor):
    """A fixed count of numbers side by side. With `blank`, all of them empty is `None`."""

    wide = True

    def __init__(self, parts: Sequence[str], blank: str | None) -> None:
        super().__init__()
        self._blank = blank
        self.editors = [LineEditor(parse_number, "") for _ in parts]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        for index, (part, editor) in enumerate(zip(parts, self.editors, strict=True)):
            if part:
                grid.addWidget(label(part, "help", wrap=False), 0, index)
            grid.addWidget(editor, 1, index)
            grid.setColumnStretch(index, 1)
            editor.edited.connect(self._part_edited)
        self._derived: Sequence[Any] = ()
        self.refresh()

    def value(self) -> Any:
        values = tuple(editor.value() for editor in self.editors)
        if None not in values:
            return values
        if self._blank is None:
            raise Unfilled("Fill in every box.")
        if set(values) != {None}:
            raise Unfilled("Fill in every box, or empty them all.")
        return None

    def set_value(self, value: Any) -> None:
        for editor, part in zip(self.editors, value or [None] * len(self.editors), strict=True):
            editor.set_value(part)

    def refresh(self, derived: Any = None) -> None:
        fits = isinstance(derived, tuple) and len(derived) == len(self.editors)
        self._derived = derived if fits else ()
        texts = [numeral(part, decimals=2, thousands="") for part in self._derived]
        prefix = "Auto " * all(len(text) <= LONGEST_BESIDE_AUTO for text in texts)
        if prefix:
            # There is room for three figures of a fitted value. An exact one stays whole.
            pairs = zip(texts, self._derived, strict=True)
            texts = [t if float(t) == part else numeral(part, 3, thousands="") for t, part in pairs]
        for index, editor in enumerate(self.editors):
            words = prefix + texts[index] if fits else self._blank
            editor.line.setPlaceholderText("" if self._blank is None else words or "")

    def _part_edited(self) -> None:
        """Typing over one automatic value keeps the others as they were derived."""
        edited = self.sender()
        if self._derived and isinstance(edited, LineEditor) and edited.line.text():
            for editor, part in zip(self.editors, self._derived, strict=True):
                if not editor.line.text():
                    editor.set_value(part)
        self.edited.emit()


class PairEditor(Editor):
    """One entry of a mapping."""

    def __init__(self, key: Editor, item: Editor) -> None:
        super().__init__()
        self.key, self.item = key, item
        arrow = label("→", "muted", wrap=False)
        self.setLayout(column(key, item) if item.wide else row(key, arrow, item))
        key.edited.connect(self.edited)
        item.edited.connect(self.edited)

    def value(self) -> tuple[str, Any]:
        if not (key := self.key.value()):
            raise Unfilled("Give each entry a name, or remove it.")
        return key, self.item.value()

    def set_value(self, value: Any) -> None:
        self.key.set_value(value[0])
        self.item.set_value(value[1])

    def refresh(self, derived: Any = None) -> None:
        self.key.refresh()
        self.item.refresh()


class ListEditor(Editor):
    """Any number of items, each with its own editor. With `blank`, no items is `None`."""

    wide = True

    def __init__(self, make: Callable[[], Editor], blank: str | None = None) -> None:
        super().__init__()
        self._make, self._blank = make, blank
        self.items: dict[Editor, QWidget] = {}
        self._list = column(spacing=4)
        self.add = button("Add", self._add_new)
        self.setLayout(column(self._list, row(self.add, STRETCH), spacing=4))

    def value(self) -> Any:
        values = tuple(editor.value() for editor in self.items)
        return values if values or self._blank is None else None

    def set_value(self, value: Any) -> None:
        values = list(value or ())
        for editor in list(self.items)[len(values) :]:
            discard(self.items.pop(editor))
        while len(self.items) < len(values):
            self._append()
        for editor, item in zip(self.items, values, strict=True):
            editor.set_value(item)

    def refresh(self, derived: Any = None) -> None:
        for editor in self.items:
            editor.refresh()

    def _append(self) -> None:
        editor = self._make()
        editor.edited.connect(self.edited)
        remove = tool("close", "Remove", lambda: self._remove(editor))
        layout = row(editor, margin=6 if editor.wide else 0, spacing=2)
        tools = column(remove, spacing=0)
        if isinstance(editor, VariantEditor):
            tools.addWidget(tool("up", "Move up", lambda: self._raise(editor)))
        tools.addStretch(1)
        layout.addLayout(tools)
        self.items[editor] = holding(layout, "card" if editor.wide else "")
        self._list.addWidget(self.items[editor])

    def _add_new(self) -> None:
        self._append()
        self.edited.emit()

    def _raise(self, editor: Editor) -> None:
        order = list(self.items)
        order.insert(place := max(order.index(editor) - 1, 0), order.pop(order.index(editor)))
        self.items = {own: self.items[own] for own in order}
        self._list.insertWidget(place, self.items[editor])
        self.edited.emit()

    def _remove(self, editor: Editor) -> None:
        discard(self.items.pop(editor))
        self.edited.emit()


class MappingEditor(ListEditor):
    def value(self) -> Any:
        if (pairs := super().value()) is None:
            return None
        keys = [key for key, _ in pairs]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise InputError(f"'{repeated[0]}' is listed twice. Remove one.")
        return dict(pairs)

    def set_value(self, value: Any) -> None:
        super().set_value((value or {}).items())
