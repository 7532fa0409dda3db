"""The steps in numbered stages, each with its status, and a search that ranks them."""

from itertools import count

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from orebox.base.registry import STEPS
from orebox.base.step import Step
from orebox_app.session import Session
from orebox_app.theme import THEME, icon
from orebox_app.widgets import column, help_text, holding, row, tip

NAME = Qt.ItemDataRole.UserRole
WORDS_FROM_WIDTH = 300
STATUS_WORDS = {
    "not run": "not run",
    "stale": "out of date",
    "current": "up to date",
    "off": "off",
    "failed": "failed",
}

# The steps that no model goes without, or that no one should sign without. They are in bold.
MAIN_PATH = (
    *("tables", "composites", "grade", "variogram", "blocks", "validation", "resource", "tonnage"),
    *("readings", "labels", "label_validation"),
)
# These study a method, and would push the statement off a small screen.
STUDIES, STUDY_STEPS = "Studies of the methods", ("tuning", "boxrf_paper", "lssvr_paper")


def ranked(text: str) -> list[str]:
    """The steps that have every word: first in their titles, then their settings, then help."""
    words, ranks = text.lower().split(), {}
    for kind in STEPS:
        title = kind.title.lower()
        fields = " ".join(field.title or "" for field in kind.model_fields.values())
        places = [title, fields.lower(), kind.group.lower(), help_text(kind).lower()]
        found = [[n for n, place in enumerate(places) if word in place] for word in words]
        if all(found):
            ranks[kind.name] = sum(own[0] for own in found), not title.startswith(" ".join(words))
    return sorted(ranks, key=ranks.__getitem__)


class Toolbox(QWidget):
    run_asked = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.items: dict[str, QTreeWidgetItem] = {}
        self._groups: dict[str, QTreeWidgetItem] = {}
        self.search = QLineEdit(placeholderText="Find a step", clearButtonEnabled=True)
        self.search.textChanged.connect(self._filter)
        self.matches = QListWidget()
        self.matches.hide()
        self.search.returnPressed.connect(lambda: self.matches.setCurrentRow(0))
        self.matches.currentItemChanged.connect(self._choose_match)
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setProperty("role", "steps")
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(10)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.tree.header().setMinimumSectionSize(0)
        self.tree.currentItemChanged.connect(self._choose)
        self.tree.itemDoubleClicked.connect(self._run)
        search = holding(row(self.search, margin=5), "panel")
        self.setLayout(column(search, self.tree, self.matches, spacing=0))
        self._fill()
        session.changed.connect(self.refresh)
        session.selected.connect(self._follow)
        session.replaced.connect(self._fold_other_work)
        THEME.changed.connect(self.refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The icons tell the status too, so the words give way to the titles."""
        self.tree.setColumnHidden(1, self.width() < WORDS_FROM_WIDTH)

    def refresh(self) -> None:
        colours = THEME.colours
        inks = {"stale": colours.warning_text, "failed": colours.error_text, "off": colours.muted}
        for group in self._groups.values():
            group.setForeground(0, QColor(colours.accent_hover))
        for name, item in self.items.items():
            status = self._session.status(name)
            item.setIcon(0, icon(status.replace(" ", "-")))
            item.setText(1, STATUS_WORDS[status] if status in inks else "")
            item.setForeground(1, QColor(inks.get(status, colours.muted)))
            summary = help_text(STEPS[name]).split("\n")[0]
            item.setToolTip(0, tip(f"{item.text(0)}: {STATUS_WORDS[status]}\n{summary}"))

        for match in map(self.matches.item, range(self.matches.count())):
            match.setIcon(self.items[match.data(NAME)].icon(0))

    def _fill(self) -> None:
        groups, bold = self._groups, self.font()
        bold.setBold(True)
        stages = count(1)
        for kind in sorted(STEPS, key=lambda kind: kind.name in STUDY_STEPS):
            name = STUDIES if kind.name in STUDY_STEPS else kind.group
            if name not in groups:
                on_path = name not in (Step.group, STEPS["readings"].group, STUDIES)
                title = f"{next(stages)}  {name}" if on_path else name
                groups[name] = group = QTreeWidgetItem(self.tree, [title])
                group.setFlags(Qt.ItemFlag.ItemIsEnabled)
                group.setFont(0, bold)
            self.items[kind.name] = QTreeWidgetItem(groups[name], [kind.title])
            self.items[kind.name].setData(0, NAME, kind.name)
            self.items[kind.name].setFont(0, bold if kind.name in MAIN_PATH else self.font())
        self.tree.expandAll()
        groups[STUDIES].setExpanded(False)

    def _fold_other_work(self) -> None:
        """Blast holes are a path of their own, which most projects never take."""
        bench = self._session.given("readings") is not None
        self._groups[STEPS["readings"].group].setExpanded(bench)

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item and (name := item.data(0, NAME)) and name != self._session.step_name:
            self._session.select(name)

    def _run(self, item: QTreeWidgetItem) -> None:
        if item.data(0, NAME):
            self.run_asked.emit()

    def _follow(self, name: str) -> None:
        if (item := self.items[name]) is not self.tree.currentItem():
            self.tree.setCurrentItem(item)
            self.tree.scrollToItem(item, QTreeWidget.ScrollHint.EnsureVisible)

    def _filter(self, text: str) -> None:
        searching = bool(text.strip())
        self.tree.setVisible(not searching)
        self.matches.setVisible(searching)
        with QSignalBlocker(self.matches):  # or each match in turn would become the selected step
            self.matches.clear()
        for name in ranked(text) if searching else ():
            match = QListWidgetItem(self.items[name].icon(0), STEPS[name].title, self.matches)
            match.setData(NAME, name)

    def _choose_match(self, match: QListWidgetItem | None) -> None:
        if match:
            self._session.select(match.data(NAME))
