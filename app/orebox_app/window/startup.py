"""Getting a window up at once, and loading the heavy parts behind it."""

import gc
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from orebox.base.registry import ESTIMATORS, STEPS
from orebox_app.theme import icon

# Python's 5 ms would be paid at each of the hundreds of callbacks in one repaint.
SWITCH_SECONDS = 0.0003
COLLECT_MILLISECONDS = 500

_LOADING = threading.Lock()


def application() -> QApplication:
    app = QApplication.instance() or QApplication(["Orebox"])
    assert isinstance(app, QApplication)
    app.setApplicationName("Orebox")
    app.setDesktopFileName("orebox")
    app.setWindowIcon(icon("orebox"))
    sys.setswitchinterval(SWITCH_SECONDS)
    _collect_garbage_on_this_thread(app)
    return app


def load_everything() -> None:
    """Import the steps, plugins, plots and 3D view. A second caller waits for the first."""
    with _LOADING:
        _load()


@cache
def _load() -> None:
    from orebox.project.plugins import load_plugins

    for module in ("window.workspace", "window.dialogs", "importing.dialog"):
        import_module(f"orebox_app.{module}")
    load_plugins()
    for kind in (*STEPS, *ESTIMATORS):
        with suppress(Exception):  # A plugin's fault shows when its form is opened.
            kind.model_rebuild()
    # Modules last for good, and going through them again would pause the window.
    gc.freeze()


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


def _collect_garbage_on_this_thread(app: QApplication) -> None:
    """Qt and OpenGL objects crash if a worker happens to be the thread that frees them."""

    def collect() -> None:
        due = [
            count >= most for count, most in zip(gc.get_count(), gc.get_threshold(), strict=True)
        ]
        if due[0]:
            gc.collect(2 if due[2] else 1 if due[1] else 0)

    gc.disable()
    timer = QTimer(app, interval=COLLECT_MILLISECONDS)
    timer.timeout.connect(collect)
    timer.start()
