"""The window: a start page, then a workspace of docks round the 3D view."""

import os
import sys
from pathlib import Path

lazy from orebox_app.warmup import warm_up_in_background
lazy from orebox_app.window.main import MainWindow
lazy from orebox_app.window.startup import OpenRequests, application, report_errors_to


def has_display() -> bool:
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(map(os.environ.get, screens))


def launch(project_path: Path | None = None, demo: bool = False) -> int:
    """Open the window, and return the exit status once it is closed."""

    app = application()
    window = MainWindow()
    report_errors_to(window.session.fail)
    if sys.platform == "darwin":  # Elsewhere the filter would only slow every event.
        app.installEventFilter(OpenRequests(window, window.files.open_dropped))
    window.show()
    if project_path:
        window.files.open_project(project_path)
    elif demo:
        window.files.open_demo()
    warm_up_in_background()
    return app.exec()
