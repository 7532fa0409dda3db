"""A dock whose title bar is its row of tabs, which leaves the height to the panels."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QTabBar, QWidget

from orebox_app.theme import icon
from orebox_app.widgets import STRETCH, holding, literal, row, tool

WIDEST, TALLEST = 0.46, 0.72


class Dock(QDockWidget):
    """`header` is the first panel's own row of tabs. A dock that has one can fold down to it."""

    fold_chosen = Signal(bool)

    def __init__(
        self, workspace: QMainWindow, panels: dict[str, QWidget], header: QWidget | None = None
    ) -> None:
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
        bar = row(self.tabs, STRETCH, *buttons, spacing=0)
        self.folded, self._open_size = False, 0
        self.fold_button = tool("down", "Fold this panel away, or open it", self._toggle_fold)
        if header:
            bar = row(holding(row(header)), self.tabs, self.fold_button, *buttons, spacing=0)
            bar.setStretch(0, 1)
            self.tabs.setProperty("role", "segments")
            self.tabs.currentChanged.connect(lambda index: header.setVisible(not index))
            self.tabs.tabBarClicked.connect(self.open_for_user)
        self.setTitleBarWidget(holding(bar))
        self.setWidget(self._stack)
        self.topLevelChanged.connect(self.enlarge.setHidden)
        self.topLevelChanged.connect(lambda: self.fold(False))

    def fold(self, folded: bool) -> None:
        folded = folded and not self.isFloating() and not self._at_side
        if folded == self.folded:
            return
        if folded:
            self._open_size = self._own_size
            self._resize(None)
        self.folded = folded
        self.fold_button.setIcon(icon("up" if folded else "down"))
        self._stack.setMaximumHeight(0 if folded else self._workspace.maximumHeight())
        # The dock's own limits change only with its layout, and would clip the size asked for.
        self.layout().activate()  # type: ignore[union-attr]
        self._workspace.layout().activate()  # type: ignore[union-attr]
        if not folded:
            self._workspace.resizeDocks([self], [self._open_size], Qt.Orientation.Vertical)
            self._workspace.layout().activate()  # type: ignore[union-attr]

    def open_for_user(self) -> None:
        if self.folded:
            self._toggle_fold()

    def holds(self, panel: QWidget) -> bool:
        return self._stack.indexOf(panel) >= 0

    def bring_forward(self, panel: QWidget) -> None:
        self.tabs.setCurrentIndex(self._stack.indexOf(panel))

    def retitle(self, panel: QWidget, title: str) -> None:
        self.tabs.setTabText(self._stack.indexOf(panel), literal(title))

    def make_room(self, wanted: int | None = None) -> None:
        """Grow to a size, or as far as is reasonable, until another tab is chosen."""
        self._borrow(max(min(wanted or self._largest, self._largest), self._own_size))

    def shrink_to(self, height: int) -> None:
        """To a panel of this height, if that is less than usual, until another tab is chosen."""
        if not self._at_side:
            self._borrow(min(height + self._stack.y(), self._own_size))

    def _borrow(self, size: int) -> None:
        if self.isFloating() or self.folded or (self._usual_size and not self._borrowed):
            return
        if size != self._own_size:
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
    def _own_size(self) -> int:
        return self._usual_size or self._size

    @property
    def _largest(self) -> int:
        room = self._workspace.size()
        return round(room.width() * WIDEST if self._at_side else room.height() * TALLEST)

    def _toggle_floating(self) -> None:
        self.setFloating(not self.isFloating())

    def _toggle_fold(self) -> None:
        self.fold(not self.folded)
        self.fold_chosen.emit(self.folded)

    def _toggle_size(self) -> None:
        self.open_for_user()
        self._resize(None if self._usual_size else self._largest)

    def _resize(self, size: int | None) -> None:
        """`None` goes back to the size that the user left it at."""
        usual = self._own_size
        orientation = Qt.Orientation.Horizontal if self._at_side else Qt.Orientation.Vertical
        self._workspace.resizeDocks([self], [size or usual], orientation)
        self._usual_size = usual if size else 0
        self._borrowed = self._borrowed and bool(size)
        self.enlarge.setIcon(icon("shrink" if size else "enlarge"))
