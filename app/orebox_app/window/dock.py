"""A dock whose title bar is its row of tabs, which leaves the height to the panels."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QTabBar, QWidget

from orebox_app.theme import icon
from orebox_app.widgets import STRETCH, holding, literal, row, tool

WIDEST, TALLEST = 0.46, 0.72


class Dock(QDockWidget):
    def __init__(self, workspace: QMainWindow, panels: dict[str, QWidget]) -> None:
        super().__init__(", ".join(panels), workspace)
        self.setObjectName(next(iter(panels)))
        self._workspace = workspace
        self._usual_size = 0
        self._borrowed = False
        self.tabs, self._stack = QTabBar(expanding=False, usesScrollButtons=False), QStackedWidget()
        for title, panel in panels.items():
            self.tabs.addTab(title)
            self._stack.addWidget(panel)
        self.tabs.currentChanged.connect(self._stack.setCurrentIndex)
        self.tabs.currentChanged.connect(self.give_room_back)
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

    def make_room(self, wanted: int | None = None) -> None:
        """Grow to a size, or as far as is reasonable, until another tab is chosen."""
        if self.isFloating() or (self._usual_size and not self._borrowed):
            return
        size = min(wanted or self._largest, self._largest)
        if size > (self._usual_size or self._size):
            self._borrowed = True
            self._resize(size)
        else:
            self.give_room_back()

    def give_room_back(self) -> None:
        if self._borrowed:
            self._resize(None)

    @property
    def _at_side(self) -> bool:
        sides = Qt.DockWidgetArea.LeftDockWidgetArea | Qt.DockWidgetArea.RightDockWidgetArea
        return bool(self._workspace.dockWidgetArea(self) & sides)

    @property
    def _size(self) -> int:
        return self.width() if self._at_side else self.height()

    @property
    def _largest(self) -> int:
        room = self._workspace.size()
        return round(room.width() * WIDEST if self._at_side else room.height() * TALLEST)

    def _toggle_floating(self) -> None:
        self.setFloating(not self.isFloating())

    def _toggle_size(self) -> None:
        self._resize(None if self._usual_size else self._largest)

    def _resize(self, size: int | None) -> None:
        """`None` goes back to the size that the user left it at."""
        usual = self._usual_size or self._size
        orientation = Qt.Orientation.Horizontal if self._at_side else Qt.Orientation.Vertical
        self._workspace.resizeDocks([self], [size or usual], orientation)
        self._usual_size = usual if size else 0
        self._borrowed = self._borrowed and bool(size)
        self.enlarge.setIcon(icon("shrink" if size else "enlarge"))
