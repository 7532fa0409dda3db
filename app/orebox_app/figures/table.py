"""A table of any length, which sorts, filters, copies and exports."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableView, QWidget

from orebox.base.figures import Table
from orebox.base.record import Array
from orebox.base.text.table_text import column_format, holds_numbers
from orebox.io.writers.csv import lines, write_csv
from orebox_app.jobs import Worker, explained
from orebox_app.prompts import file_to_write
from orebox_app.theme import THEME
from orebox_app.widgets import Banner, column, holding, label, row, tip, tool
lazy from orebox.io.writers.tables import write_workbook

Role = Qt.ItemDataRole
ROOT = QModelIndex()
APPLY = "Use this"
WIDEST_COLUMN = 420
LONGEST_UNBROKEN = 8
SCROLL_BAR_ROOM = 14
ROWS_MEASURED = 40
FILTER_FROM_ROWS = 12
MOST_ROWS_COPIED = 20_000


def arranged(frame: pd.DataFrame, words: str, by: int, ascending: bool) -> Array:
    """The rows whose text holds all the words, sorted by a column unless `by` is negative."""
    kept = np.ones(len(frame), bool)
    texts = frame.select_dtypes(exclude="floating")
    coded = [pd.factorize(values) for _, values in texts.items()] if words else []
    for word in words.lower().split():
        found = np.zeros(len(frame), bool)
        for codes, distinct in coded:
            found |= np.array([*(word in str(text).lower() for text in distinct), False])[codes]
        kept &= found
    rows = np.flatnonzero(kept)
    if by < 0:
        return rows
    values = frame.iloc[rows, by].reset_index(drop=True)
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("mixed", "mixed-integer"):
        values = values.astype(str)
    return rows[values.sort_values(ascending=ascending, kind="stable").index]


def _in_two_lines(heading: str) -> str:
    spaces = [at for at, letter in enumerate(heading) if letter == " "]
    if len(heading) <= LONGEST_UNBROKEN or not spaces:
        return heading
    at = min(spaces, key=lambda at: abs(at - len(heading) / 2))
    return f"{heading[:at]}\n{heading[at + 1 :]}"


class FrameModel(QAbstractTableModel):
    """Some rows of a frame, in some order. With `applies`, a first column offers each row.

    While it is `narrow`, long headings take two lines.
    """

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.narrow = False
        self.show_rows(pd.DataFrame(), np.arange(0), False)

    def show_rows(self, frame: pd.DataFrame, rows: Array, applies: bool) -> None:
        self.beginResetModel()
        self.frame, self.rows, self.lead = frame, rows, int(applies)
        self._columns = [values.array for _, values in frame.items()]
        self._formats = [column_format(values) for _, values in frame.items()]
        self._numeric = [holds_numbers(values) for _, values in frame.items()]
        self.endResetModel()

    def rowCount(self, parent: Any = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = ROOT) -> int:
        return len(self._columns) + self.lead

    def text(self, line: int, place: int) -> str:
        if place < self.lead:
            return APPLY
        place -= self.lead
        return self._formats[place](self._columns[place][self.rows[line]])

    def heading(self, place: int) -> str:
        name = "" if place < self.lead else str(self.frame.columns[place - self.lead])
        return _in_two_lines(name) if self.narrow else name

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return self.text(index.row(), index.column())
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role == Role.ForegroundRole and index.column() < self.lead:
            return QColor(THEME.colours.accent_hover)
        if role == Role.ToolTipRole and len(text := self.text(index.row(), index.column())) > 25:
            return tip(text)
        return None

    def headerData(self, section: int, orientation: Any, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= self.columnCount():
            return None
        if role == Role.TextAlignmentRole:
            return self._alignment(section)
        return self.heading(section) if role == Role.DisplayRole else None

    def _alignment(self, place: int) -> Any:
        right = place >= self.lead and self._numeric[place - self.lead]
        side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


class TableView(QWidget):
    """`row_clicked` gives a row's position in the frame, `hole_clicked` the hole that it names,
    and `applied` the step that it offers."""

    row_clicked = Signal(int)
    hole_clicked = Signal(str)
    applied = Signal(object)

    def __init__(self, table: Table | None = None) -> None:
        super().__init__()
        self.model = FrameModel(self)
        self._sorter, self._writer = Worker(self), Worker(self)
        self.grid = self._make_grid()
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setFixedWidth(140)
        self.filter.textChanged.connect(self._arrange)
        self.note = label(role="help")
        self.count = label(role="help", wrap=False)
        self.export = tool("export", "Export this table as CSV or Excel", self._ask_export)
        self.banner = Banner()
        self.footer = row(self.note, self.count, self.filter, self.export)
        self.footer.setContentsMargins(8, 2, 4, 2)
        self.footer.setStretch(0, 1)
        self.setLayout(column(self.banner, self.grid, holding(self.footer, "panel"), spacing=0))
        self.show_table(table or Table("", pd.DataFrame()))

    def show_table(self, table: Table) -> None:
        self.table = table
        self._sorter.cancel()
        self.note.setText(table.note)
        self.filter.setVisible(len(table.frame) >= FILTER_FROM_ROWS or bool(self.filter.text()))
        self._show_rows(np.arange(len(table.frame)))
        self._fit_columns(narrow=False)
        self._full_width = self.grid.horizontalHeader().length() + SCROLL_BAR_ROOM
        self.resizeEvent(None)
        self._arrange()

    def sizeHint(self) -> QSize:
        return QSize(self._full_width, super().sizeHint().height())

    @property
    def full_height(self) -> int:
        """With every row and the note in sight."""
        grid, heading = self.grid, self.grid.horizontalHeader()
        scrolls = heading.length() > self.width()
        return (
            heading.sizeHint().height()
            + grid.verticalHeader().length()
            + scrolls * grid.horizontalScrollBar().sizeHint().height()
            + max(self.footer.heightForWidth(self.width()), self.footer.minimumSize().height())
        )

    def resizeEvent(self, event: object) -> None:
        stretched = self.grid.horizontalHeader().stretchLastSection()
        if (narrow := self._full_width > self.width() and not stretched) != self.model.narrow:
            self._fit_columns(narrow)

    def write(self, path: Path) -> None:
        """Write the rows as they are shown, at full precision."""
        frame, rows, notes = self.model.frame, self.model.rows, {path.stem: self.note.text()}
        self._writer.start(
            lambda _: (
                write_workbook({path.stem: frame.iloc[rows]}, path, notes)
                if path.suffix.lower() == ".xlsx"
                else write_csv(frame.iloc[rows], path)
            ),
            lambda _: self.count.setText(f"Saved {path.name}"),
            self._complain,
            queued=True,
        )

    def _make_grid(self) -> QTableView:
        grid = QTableView(showGrid=False, wordWrap=False)
        grid.setAlternatingRowColors(True)
        grid.setModel(self.model)
        grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        grid.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        grid.verticalHeader().hide()
        grid.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        grid.verticalHeader().setDefaultSectionSize(grid.fontMetrics().height() + 7)
        header = grid.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        # A header asks of every row whether its column is selected, so it gets no selection.
        header.setSelectionModel(QItemSelectionModel(self.model, header))
        header.sortIndicatorChanged.connect(self._arrange)
        grid.clicked.connect(self._click)
        copy = QAction("Copy", grid)
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(self._copy)
        grid.addAction(copy)
        grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        return grid

    def _arrange(self) -> None:
        header, frame, words = self.grid.horizontalHeader(), self.table.frame, self.filter.text()
        by = header.sortIndicatorSection() - self.model.lead
        by = by if by < frame.shape[1] else -1
        ascending = header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
        if by < 0 and not words:
            self._sorter.cancel()
            self._show_rows(np.arange(len(frame)))
        else:
            self._sorter.start(
                lambda _: arranged(frame, words, by, ascending), self._show_rows, self._complain
            )

    def _show_rows(self, rows: Array) -> None:
        self.model.show_rows(self.table.frame, rows, len(self.table.choices) > 0)
        total = len(self.table.frame)
        shown = f"{len(rows):,} of " if len(rows) < total else ""
        self.count.setText(f"{shown}{total:,} rows" if total >= FILTER_FROM_ROWS else "")

    def _fit_columns(self, narrow: bool) -> None:
        model, metrics = self.model, self.grid.fontMetrics()
        model.narrow = narrow
        count = model.rowCount()
        sampled = np.linspace(0, count - 1, min(count, ROWS_MEASURED)).astype(int)
        for place in range(model.columnCount()):
            texts = [f"{part} " for part in model.heading(place).split("\n")]
            texts += [model.text(line, place) for line in sampled]
            width = max(map(metrics.horizontalAdvance, texts)) + 22
            last = place == model.columnCount() - 1
            self.grid.setColumnWidth(place, width if last else min(width, WIDEST_COLUMN))
            model.headerDataChanged.emit(Qt.Orientation.Horizontal, place, place)
        self.grid.updateGeometries()

    def _click(self, index: QModelIndex) -> None:
        position = int(self.model.rows[index.row()])
        self.row_clicked.emit(position)
        for name, values in self.model.frame.items():
            if (
                str(name).lower() == "hole"
                and pd.notna(hole := values.iloc[position])
                and hole != ""
            ):
                self.hole_clicked.emit(str(hole))
        selecting = QGuiApplication.keyboardModifiers() != Qt.KeyboardModifier.NoModifier
        if self.model.lead and not selecting:
            self.applied.emit(self.table.choices[position])

    def _copy(self) -> None:
        selection = self.grid.selectionModel().selection()
        ranges = map(selection.at, range(selection.count()))
        spans = [np.arange(part.top(), part.bottom() + 1) for part in ranges]
        chosen = np.unique(np.concatenate([np.arange(0), *spans]))
        if len(chosen) > MOST_ROWS_COPIED:
            self.count.setText("Too many rows to copy: export them")
        elif len(chosen):
            frame = self.model.frame.iloc[self.model.rows[chosen]]
            parts = (lines(part, "\t") for part in (pd.DataFrame([frame.columns]), frame))
            QGuiApplication.clipboard().setText(b"".join(parts).decode())

    def _ask_export(self) -> None:
        if path := file_to_write(
            self, "Export the table", f"{self.table.title}.csv", "CSV", xlsx="Excel"
        ):
            self.write(path)

    def _complain(self, error: Exception) -> None:
        self.banner.tell(explained(error), "error", [("Close", self.banner.hide)])
