"""A dock whose title bar is its row of tabs, which leaves the height to the panels."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QTabBar, QWidget

from orebox_app.theme import icon
from orebox_app.widgets import STRETCH, holding, literal, row, tool

ENLARGED_SHARE = 0.72


class Dock(QDockWidget):
    def __init__(self, workspace: QMainWindow, panels: dict[str, QWidget]) -> None:
        super().__init__(", ".join(panels), workspace)
        self.setObjectName(next(iter(panels)))
        self._workspace = workspace
        self._usual_size = 0
        self.tabs, self._stack = QTabBar(expanding=False, usesScrollButtons=False), QStackedWidget()
        for title, panel in panels.items():
            self.tabs.addTab(title)
            self._stack.addWidget(panel)
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self.enlarge = tool("enlarge", "Enlarge this panel, or shrink it again", self._toggle_size)
        detach = tool("float", "Float this panel, or dock it again", self._toggle_floating)
        buttons = self.enlarge, detach, tool("close", "Close. The View menu reopens it", self.close)
        self.setTitleBarWidget(holding(row(self.tabs, STRETCH, *buttons, spacing=0)))
        self.setWidget(self._stack)
        self.topLevelChanged.connect(self.enlarge.setHidden)

    def holds(self, panel: QWidget) -> bool:
        return self._stack.indexOf(panel) >= 0

    def bring_forward(self, panel: QWidget) -> None:
        self.tabs.setCurrentIndex(self._stack.indexOf(panel))

    def retitle(self, panel: QWidget, title: str) -> None:
        self.tabs.setTabText(self._stack.indexOf(panel), literal(title))

    def _toggle_floating(self) -> None:
        self.setFloating(not self.isFloating())

    def _toggle_size(self) -> None:
        sides = Qt.DockWidgetArea.LeftDockWidgetArea | Qt.DockWidgetArea.RightDockWidgetArea
        across = bool(self._workspace.dockWidgetArea(self) & sides)
        size, room = (part.width() if across else part.height() for part in (self, self._workspace))
        enlarged = round(room * (0.5 if across else ENLARGED_SHARE))
        orientation = Qt.Orientation.Horizontal if across else Qt.Orientation.Vertical
        self._workspace.resizeDocks([self], [self._usual_size or enlarged], orientation)
        self._usual_size = 0 if self._usual_size else size
        self.enlarge.setIcon(icon("shrink" if self._usual_size else "enlarge"))
