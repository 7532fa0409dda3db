"""Any figure as a widget, and several as tabs."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QMenu,
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QWidget,
)

from orebox.base.figures import Chart, Figure, HeatMap, StripLog, Table
from orebox_app.figures.chart import ChartView
from orebox_app.figures.heatmap import HeatMapView
from orebox_app.figures.legend import Legend
from orebox_app.figures.striplog import StripLogView
from orebox_app.figures.table import TableView
from orebox_app.jobs import explained
from orebox_app.widgets import STRETCH, column, discard, holding, label, literal, row, tip, tool

LOW_SHAPE = 3
SIDE_WIDTH = 204
LISTED_FROM_TABS = 4


class FigureView(QWidget):
    """A figure with its note. `applied` gives the step that a click or a drag asks for.

    It is drawn when first shown, so a step with many figures opens at once.
    """

    applied = Signal(object)
    hole_clicked = Signal(str)
    row_clicked = Signal(int)

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.figure = figure
        self.content: QWidget | None = None
        note = "" if isinstance(figure, Table) else figure.note
        self._note = label(note, "help")
        self._note.setToolTip(tip(note))
        self._note.setContentsMargins(8, 3, 8, 3)
        self.legend: Legend | None = None
        self._side = column(STRETCH, self._note, STRETCH, spacing=0)
        self._margin = holding(self._side)
        self._layout = column(self._margin, spacing=0)
        self.setLayout(self._layout)
        self._note.setVisible(bool(note))
        self._margin.setVisible(bool(note))

    def resizeEvent(self, event: object) -> None:
        """A legend goes beside the plot. So does the note, where the plot needs the height."""
        beside = self.legend is not None or self.width() > LOW_SHAPE * self.height()
        direction, policy = QBoxLayout.Direction, QSizePolicy.Policy
        self._layout.setDirection(direction.LeftToRight if beside else direction.TopToBottom)
        self._margin.setMinimumWidth(SIDE_WIDTH if beside else 0)
        self._margin.setMaximumWidth(SIDE_WIDTH if beside else self.maximumWidth())
        self._margin.setSizePolicy(policy.Preferred, policy.Ignored if beside else policy.Maximum)

    def showEvent(self, event: object) -> None:
        if self.content is not None:
            return
        try:
            self.content = _widget(self.figure)
        except Exception as error:  # A plugin's figure may hold anything.
            self.content = label(f"This figure cannot be drawn. {explained(error)}", "error")
        if isinstance(self.content, TableView | ChartView):
            self.content.applied.connect(self.applied)
        if isinstance(self.content, TableView):
            self.content.hole_clicked.connect(self.hole_clicked)
            self.content.row_clicked.connect(self.row_clicked)
        if (
            isinstance(chart := self.content, ChartView)
            and len(chart.legend)
            and len(chart.chart.series) > 1
        ):
            self.legend = Legend(chart.legend)
            self.legend.chosen.connect(chart.show_only)
            self._side.insertWidget(1, self.legend)
            self._margin.show()
            self.legend.show()
            self.resizeEvent(None)
        self._layout.insertWidget(0, self.content, 1)
        self.content.show()
        self._layout.activate()


def _widget(figure: Figure) -> QWidget:
    match figure:
        case Table():
            return TableView(figure)
        case Chart():
            return ChartView(figure)
        case HeatMap():
            return HeatMapView(figure)
        case StripLog():
            return StripLogView(figure)


class FigureTabs(QStackedWidget):
    """Keeps the same tab in front when the figures are replaced by newer ones.

    Its tabs are in `header`, which the caller places.
    """

    applied = Signal(object)
    hole_clicked = Signal(str)
    row_clicked = Signal(object, int)

    def __init__(self) -> None:
        super().__init__()
        self.bar = QTabBar(expanding=False, usesScrollButtons=True)
        self.bar.currentChanged.connect(self.setCurrentIndex)
        self.currentChanged.connect(self.bar.setCurrentIndex)
        self._menu, self._list = QMenu(self), tool("down", "List the figures")
        self._menu.aboutToShow.connect(self._fill_menu)
        self._list.setMenu(self._menu)
        self._list.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.header = holding(row(self.bar, self._list, STRETCH, spacing=0))

    def tabText(self, index: int) -> str:
        return self.bar.tabText(index)

    def show_figures(self, figures: Sequence[Figure], panel: QWidget | None = None) -> None:
        """`panel`, which stays the caller's, comes first, under its window title."""
        front = self.tabText(self.currentIndex())
        old = [self.widget(index) for index in range(self.count())]
        pages: list[tuple[QWidget, str]] = [] if panel is None else [(panel, panel.windowTitle())]
        for figure in sorted(figures, key=lambda own: not getattr(own, "leads", False)):
            pages.append((view := FigureView(figure), figure.title))
            view.applied.connect(self.applied)
            view.hole_clicked.connect(self.hole_clicked)
            view.row_clicked.connect(partial(self.row_clicked.emit, figure))
        with QSignalBlocker(self.bar):
            for page, _ in pages:
                if page not in old:
                    self.addWidget(page)
            # The new front page is chosen before the old ones go, so that no other is drawn.
            same = [page for page, title in pages if literal(title) == front]
            if pages:
                self.setCurrentWidget(same[0] if same else pages[0][0])
            for stale in reversed(old):
                if stale is not None and stale is not panel:
                    self.removeWidget(stale)
                    if isinstance(stale, FigureView):
                        discard(stale)
            while self.bar.count():
                self.bar.removeTab(0)
            for _, title in pages:
                self.bar.addTab(literal(title))
            self.bar.setCurrentIndex(self.currentIndex())
        self._list.setVisible(self.count() >= LISTED_FROM_TABS)

    def _fill_menu(self) -> None:
        self._menu.clear()
        for index in range(self.count()):
            self._menu.addAction(self.tabText(index), partial(self._choose, index))

    def _choose(self, index: int) -> None:
        self.bar.tabBarClicked.emit(index)
        self.setCurrentIndex(index)
