"""Calculated columns, each with what it gives, shown as it is typed."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.formula import calculate, columns_in, spelled
from orebox.base.text.table_text import cell_text
from orebox_app.forms.editors import Context, Editor
from orebox_app.forms.groups import ListEditor
from orebox_app.jobs import Worker, explained
from orebox_app.widgets import Combo, label, set_look

MOST_CODES_SHOWN = 6


class CalculationsEditor(ListEditor):
    def __init__(self, make: Callable[[], Editor], context: Context) -> None:
        super().__init__(lambda: self._with_preview(make()))
        self._context, self._worker = context, Worker(self)
        self._table: pd.DataFrame | None = None
        self.edited.connect(self.refresh)

    def refresh(self, derived: Any = None) -> None:
        super().refresh(derived)
        if self.items:
            self._worker.start(self._context.columns(), self._take, self._fail)

    def _with_preview(self, form: Any) -> Editor:
        line = form.rows["formula"].editor.line
        form.picker, form.preview = Combo(), label(role="help")
        form.picker.setPlaceholderText("Insert a column…")

        def insert(index: int) -> None:
            line.insert(spelled(form.picker.itemText(index)))
            line.setFocus()
            line.deselect()
            form.picker.setCurrentIndex(-1)

        form.picker.activated.connect(insert)
        line.textChanged.connect(self._preview)
        for part in form.picker, form.preview:
            form.rows["formula"].layout().addWidget(part)
        return form

    def _take(self, table: pd.DataFrame | None) -> None:
        self._table = table
        self._preview()

    def _fail(self, error: Exception) -> None:
        self._take(None)
        form: Any
        for form in self.items:
            form.preview.setText(f"No preview. {explained(error)}")

    def _preview(self) -> None:
        """Each formula can use those above it."""
        table = self._table
        form: Any
        for form in self.items:
            name, formula = (form.rows[key].editor.line.text() for key in ("name", "formula"))
            names = [] if table is None else list(table)
            if names != [form.picker.itemText(n) for n in range(form.picker.count())]:
                form.picker.clear()
                form.picker.addItems(names)
            words, role = "The preview comes once there are values to work on.", "help"
            if table is not None and formula.strip():
                try:
                    values = pd.Series(calculate(formula, table), table.index)
                    words = _in_words(values, table[columns_in(formula, names)])
                    table = table.assign(**{name.strip(): values} if name.strip() else {})
                except InputError as error:
                    words, role = explained(error), "warning"
            elif table is not None:
                words = "As in Cu + 0.6 * Au, or 2.9 if Fe > 50 else 2.6."
            form.preview.setText(words)
            set_look(form.preview, "role", role)


def _in_words(values: pd.Series, used: pd.DataFrame) -> str:
    """The spread of the results, and one row worked through."""
    if not len(known := values.dropna()):
        return "Every row is blank."
    if values.dtype == "category":
        shares = known.value_counts(normalize=True).head(MOST_CODES_SHOWN)
        words = ", ".join(f"{code} {share:.0%}" for code, share in shares.items())
    else:
        low, high, mean = map(cell_text, (known.min(), known.max(), known.mean()))
        words = f"from {low} to {high}, mean {mean}"
    words = f"On {len(values):,} rows: {words}."
    if blank := len(values) - len(known):
        words += f" Blank in {blank:,}."
    row = known.index[np.argsort(known.to_numpy(), kind="stable")[len(known) // 2]]
    given = ", ".join(f"{name} {cell_text(own[row]) or 'blank'}" for name, own in used.items())
    return f"{words}\n{given} gives {cell_text(known[row])}." if given else words
