"""Getting a window up at once, and loading the heavy parts behind it."""

import gc
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from noto_cjk_sans_otc import FONT_PATH
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent, QFontDatabase
from PySide6.QtWidgets import QApplication

from orebox.base.registry import ESTIMATORS, STEPS
from orebox_app.jobs import JOB_THREAD
from orebox_app.theme import icon
lazy from orebox.project.plugins import load_plugins

# Python's 5 ms would be paid at each of the hundreds of callbacks in one repaint.
SWITCH_SECONDS = 0.0003
# A collection takes as long as what was made since the last one.
COLLECT_MILLISECONDS = 50
MANY_MODULES = 10

_LOADING = threading.Lock()


def application() -> QApplication:
    app = QApplication.instance() or QApplication(["Orebox"])
    assert isinstance(app, QApplication)
    app.setApplicationName("Orebox")
    app.setDesktopFileName("orebox")
    app.setWindowIcon(icon("orebox"))
    if not QFontDatabase.families(QFontDatabase.WritingSystem.SimplifiedChinese):
        QFontDatabase.addApplicationFont(str(FONT_PATH))
    sys.setswitchinterval(SWITCH_SECONDS)
    _Collector(app)
    return app


def load_everything() -> None:
    """Import the steps, plugins, plots and 3D view. A second caller waits for the first."""
    with _LOADING:
        _load()


@cache
def _load() -> None:

    for module in ("window.workspace", "window.dialogs", "importing.dialog"):
        import_module(f"orebox_app.{module}")
    load_plugins()
    for kind in (*STEPS, *ESTIMATORS):
        with suppress(Exception):  # A plugin's fault shows when its form is opened.
            kind.model_rebuild()


def report_errors_to(report: Callable[[BaseException], None]) -> None:
    """An error in a button's code is shown in the window, where there may be no terminal."""
    reporting = threading.Lock()

    def hook(kind: type[BaseException], error: BaseException, trace: object) -> None:
        sys.__excepthook__(kind, error, error.__traceback__)
        if reporting.acquire(blocking=False):
            try:
                report(error)
            finally:
                reporting.release()

    sys.excepthook = hook


class OpenRequests(QObject):
    """macOS gives a file that was double-clicked to the application, not to its command line."""

    def __init__(self, parent: QObject, open_files: Callable[[list[Path]], None]) -> None:
        super().__init__(parent)
        self._open_files = open_files

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._open_files([Path(event.file())])
            return True
        return False


class _Collector(QTimer):
    """Collects garbage on the GUI thread: Qt and OpenGL objects crash if a worker frees them."""

    def __init__(self, app: QApplication) -> None:
        super().__init__(app, interval=COLLECT_MILLISECONDS)
        self._modules = 0
        gc.disable()
        self.timeout.connect(self._collect)
        self.start()

    def _collect(self) -> None:
        due = [now >= most for now, most in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if len(sys.modules) > self._modules + MANY_MODULES:
            # Modules last for good, and going through their objects would pause the window.
            self._modules = len(sys.modules)
            gc.freeze()
        elif due[0]:
            idle = all(thread.name != JOB_THREAD for thread in threading.enumerate())
            gc.collect(2 if due[2] and idle else 1 if due[1] else 0)
