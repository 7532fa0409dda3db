"""Every command, with its place in the menus and its key."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from orebox_app.preferences import Preferences, recent_projects
from orebox_app.session import Session
from orebox_app.theme import icon
from orebox_app.widgets import literal
from orebox_app.window.project.files import Files
from orebox_app.window.startup import load_everything
lazy from orebox_app.window.context import choices

if TYPE_CHECKING:
    from orebox_app.window.workspace import Workspace


class Commands(dict[str, QAction]):
    """The actions by name. Toolbars and panels show the same ones as the menus."""

    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        files: Files,
        workspace: Callable[[], Workspace],
        preferences_changed_from: Callable[[Preferences], None],
    ) -> None:
        """The workspace is built when first asked for, so the start page need not wait for it."""
        super().__init__()
        self._window, self._session, self._files, self._space = window, session, files, workspace
        bar = window.menuBar()
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"), preferences_changed_from)
        self._run_menu(bar.addMenu("&Run"))
        self.view_menu = bar.addMenu("&View")
        self._add(
            self.view_menu, "theme", "Switch light and dark", lambda: _dialogs().switch_theme()
        )
        self._add(
            self.view_menu, "layout", "Reset the layout", lambda: self._space().reset_layout()
        )
        self.view_menu.addSeparator()
        self._add(
            bar.addMenu("&Plugins"),
            "plugins",
            "Manage plugins…",
            lambda: _dialogs().plugins(window),
        )
        self._add(bar.addMenu("&Help"), "about", "About Orebox", lambda: _dialogs().about(window))
        self._always = {"new", "folder", "new_bench", "open", "demo", "bench", "quit"}
        self._always |= {"preferences", "theme", "plugins", "about", "import_model"}

    def refresh(self, has_project: bool) -> None:
        session, project = self._session, self._session.project
        possible = {}
        if has_project:
            tables = project.result("tables")
            has_grades = session.given("tables") is not None and (tables is None or tables.grades)
            estimable = bool(has_grades) and project.key("blocks") is not None
            possible = dict.fromkeys(self, True) | {
                "undo": project.can_undo,
                "redo": project.can_redo,
                "update": bool(session.stale()),
                "cancel": session.worker.busy,
                "estimate": estimable,
                "export": estimable,
                "export_labels": project.status("labels") != "not run",
                "keep": estimable,
                "unkeep": bool(getattr(session.given("versions"), "kept", ())),
                "group": bool(choices(session, "domains.codes")),
                "assign": project.status("drillholes") == "current",
                "steer": project.status("solids") != "not run",
                "export_solids": project.status("solids") != "not run",
                "export_outlines": project.status("flitches") != "not run",
                "save_model": project.status("classifier") != "not run",
                "sheets": estimable,
                "report": bool(project.last_keys),
            }
        for name, action in self.items():
            action.setEnabled(name in self._always or possible.get(name, False))

    def _file_menu(self, menu: QMenu) -> None:
        files, add = self._files, partial(self._add, menu)
        add("new", "New from tables…", partial(files.choose_tables, new=True), "Ctrl+N", "table")
        add("folder", "New from a folder…", files.choose_folder)
        add("new_bench", "New from blast holes", files.new_bench)
        add("open", "Open a project…", files.choose_project, "Ctrl+O", "open")
        self._recent = menu.addMenu("Open recent")
        self._recent.aboutToShow.connect(self._list_recent)
        demos = menu.addMenu("Open a demo")
        self._add(demos, "demo", "Simulated porphyry", files.open_demo)
        self._add(demos, "bench", "Simulated blast-hole bench", files.open_bench)
        menu.addSeparator()
        add("tables", "Add or change tables…", files.open_tables, "Ctrl+I", "table")
        add("import_model", "Import a block model…", files.choose_block_model)
        menu.addSeparator()
        add("save", "Save", files.save, "Ctrl+S", "save")
        add("save_as", "Save as…", files.save_as, "Ctrl+Shift+S")
        menu.addSeparator()
        add("export", "Export blocks…", lambda: self._space().exports.blocks(), "Ctrl+E", "export")
        add(
            "export_labels",
            "Export blast-hole labels…",
            lambda: self._space().exports.labels(),
            picture="export",
        )
        add("export_solids", "Export solids…", lambda: self._space().exports.solids())
        add("export_outlines", "Export ore outlines…", lambda: self._space().exports.outlines())
        add("save_model", "Save the blast-hole model…", lambda: self._space().exports.unit_model())
        add("report", "Write a report…", lambda: self._space().exports.report(), "Ctrl+P", "report")
        add(
            "sheets",
            "Print sections and plans…",
            lambda: self._space().exports.sheets(),
            picture="report",
        )
        menu.addSeparator()
        add("close", "Close the project", files.close_project, "Ctrl+W")
        add("quit", "Quit", self._window.close, "Ctrl+Q")

    def _edit_menu(self, menu: QMenu, changed: Callable[[Preferences], None]) -> None:
        window, add = self._window, partial(self._add, menu)
        add("undo", "Undo", self._session.undo, "Ctrl+Z", "undo")
        add("redo", "Redo", self._session.redo, "Ctrl+Shift+Z; Ctrl+Y", "redo")
        menu.addSeparator()
        add("group", "Group codes…", lambda: self._space().geology.group_codes())
        add("assign", "Assign intervals", lambda: self._space().geology.select_intervals())
        add("steer", "Add points and dips", lambda: self._space().geology.steer())
        menu.addSeparator()
        add(
            "preferences", "Preferences…", lambda: _dialogs().preferences(window, changed), "Ctrl+,"
        )

    def _run_menu(self, menu: QMenu) -> None:
        add = partial(self._add, menu)
        add("run", "Run the selected step", lambda: self._space().run_selected(), "Ctrl+R", "run")
        add(
            "estimate",
            "Estimate blocks",
            lambda: self._space().estimate_blocks(),
            "Ctrl+B",
            "blocks",
        )
        add("update", "Update all", lambda: self._space().update_all(), "F5", "update")
        menu.addSeparator()
        add("keep", "Keep this version…", lambda: self._space().versions.keep())
        add("unkeep", "Remove a version…", lambda: self._space().versions.remove())
        menu.addSeparator()
        add("cancel", "Cancel", self._session.worker.cancel, "Ctrl+.")

    def _add(
        self,
        menu: QMenu,
        name: str,
        text: str,
        command: Callable[[], Any],
        keys: str = "",
        picture: str = "",
    ) -> None:
        self[name] = action = QAction(text, self._window)
        if picture:
            action.setIcon(icon(picture))
        if keys:
            action.setShortcuts(QKeySequence.listFromString(keys))
            action.setToolTip(f"{text.rstrip('…')} ({keys.split(';')[0]})")
        action.triggered.connect(lambda: command())
        menu.addAction(action)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_projects():
            self._recent.addAction(literal(str(path)), partial(self._files.open_project, path))
        if self._recent.isEmpty():
            self._recent.addAction("None yet").setEnabled(False)


def _dialogs() -> ModuleType:
    load_everything()
    return import_module("orebox_app.window.dialogs")
