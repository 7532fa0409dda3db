"""The workspace: the 3D view in the middle, and the docks round it."""

from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from orebox.base.errors import InputError
from orebox.base.registry import STEPS
from orebox.base.shapes import Cuboids
from orebox.base.step import Step
from orebox.project.plugins import list_plugins
from orebox_app.preferences import store
from orebox_app.scene.opengl import opengl_problem
from orebox_app.scene.view import SceneView
from orebox_app.session import Session
from orebox_app.theme import THEME
from orebox_app.widgets import TALL_WINDOW, Banner, column, holding, label
from orebox_app.window.dock import Dock
from orebox_app.window.panels.findings import FindingsPanel
from orebox_app.window.panels.geology import GeologyBar
from orebox_app.window.panels.guide import Guide
from orebox_app.window.panels.inspector import Inspector
from orebox_app.window.panels.layers import Layers
from orebox_app.window.panels.log import LogPanel
from orebox_app.window.panels.toolbar import MainBar
from orebox_app.window.project.exports import Exports
from orebox_app.window.project.files import Files
from orebox_app.window.project.versions import VersionDialogs
from orebox_app.window.steps.figures import StepFigures
from orebox_app.window.steps.form import StepForm
from orebox_app.window.steps.toolbox import Toolbox

Area = Qt.DockWidgetArea
WIDE_WINDOW = 1650
SIDE_BY_SIDE_FROM = 460
STEP_LIST_WIDTH = 200
OWN_PANEL_HEIGHT = 340
LAYOUT_VERSION = 2
READ_AS_TABLES = ("tonnage", "changes", "model_comparison", "reconciliation")
STEP_COMMANDS = {
    "tables": ["tables"],
    "domains": ["group", "assign", "steer"],
    "solids": ["assign", "steer", "export_solids"],
    "blocks": ["export"],
    "resource": ["export"],
    "tonnage": ["report", "sheets"],
    "versions": ["keep", "unkeep"],
    "changes": ["keep"],
    "classifier": ["save_model"],
    "labels": ["export_labels"],
    "flitches": ["export_outlines"],
}


class StepsSplitter(QSplitter):
    """The toolbox sits beside the form where there is room, and otherwise above it."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide = event.size().width() >= SIDE_BY_SIDE_FROM
        orientation = Qt.Orientation.Horizontal if wide else Qt.Orientation.Vertical
        if orientation != self.orientation() or not event.oldSize().isValid():
            self.setOrientation(orientation)
            listed = max(STEP_LIST_WIDTH, round(0.37 * event.size().width()))
            self.setSizes([listed, event.size().width() - listed] if wide else [3600, 6400])
        super().resizeEvent(event)


class Workspace(QMainWindow):
    def __init__(self, session: Session, files: Files, commands: dict[str, QAction]) -> None:
        super().__init__(animated=False)
        self.setWindowFlags(Qt.WindowType.Widget)
        self._session = session
        self._laid_out = False
        self._folded_by_step: dict[str, bool] = {}
        self.scene = None if opengl_problem() else SceneView()
        self.layers = Layers(session, self.scene) if self.scene else None
        self.bar = MainBar(session, commands)
        self.guide = Guide(session, commands, self.run_step, self.bar.grade.combo.showPopup)
        self.notice = Banner()
        self.toolbox = Toolbox(session)
        extras = {step: [commands[n] for n in names] for step, names in STEP_COMMANDS.items()}
        self.step_form = StepForm(session, extras)
        self._steps = StepsSplitter(childrenCollapsible=False)
        self._steps.addWidget(self.toolbox)
        self._steps.addWidget(self.step_form)
        self.figures = StepFigures(session, self.scene, self.run_selected)
        self.findings, self.log = FindingsPanel(session), LogPanel(session)
        self.inspector = Inspector(session)
        self.geology = GeologyBar(session, self.scene, self.inspector)
        self.exports = Exports(session, files, self._settled, self)
        self.versions = VersionDialogs(session, self._settled, self)
        self.addToolBar(self.bar)
        centre = column(self.notice, self.guide, self.geology, spacing=0)
        centre.addWidget(self.scene or _explanation(), 1)
        self.setCentralWidget(holding(centre, "panel"))
        self.docks = self._make_docks()
        self._connect(files)

    def show_project(self) -> None:
        """Start afresh on the session's project, as it was last seen."""
        project = self._session.project
        if not self._laid_out:
            self._restore_layout()
        self.inspector.clear()
        if self.scene and self.layers:
            self.layers.clear()
            self.scene.restore(project.view.get("scene", {}))
        name = project.view.get("step")
        self.step_form.rebuild(name if name and name in list(self.toolbox.items) else "tables")
        self._session.select(self.step_form.name)
        broken = ", ".join(plugin.name for plugin in list_plugins() if plugin.problem)
        warning = [f"A plugin would not load: {broken}. See the Plugins menu."] * bool(broken)
        notices = [notice.worded_for("window").message for notice in project.notices()]
        offer = [("Recompute", self._recompute)] * bool(project.earlier)
        actions = [*offer, ("Close", self.notice.hide)]
        self.notice.tell(" ".join([*notices, *warning]), "warning", actions)

    def _recompute(self) -> None:
        self._session.recompute(then=self.notice.hide)

    def run_selected(self) -> None:
        self.step_form.run()

    def run_step(self, name: str) -> None:
        if self._settled():
            self._session.select(name)
            self.step_form.run()

    def estimate_blocks(self) -> None:
        """The statistics come too: choosing a grade ran them, unasked."""
        if self._settled():
            self._session.select("blocks")
            also = ["statistics"] if self._session.status("statistics") == "stale" else []
            self._session.run(*also, "blocks")

    def update_all(self) -> None:
        if self._settled():
            self._session.update()

    def bring_forward(self, panel: QWidget) -> None:
        for dock in self.docks.values():
            if dock.holds(panel):
                dock.bring_forward(panel)
                dock.fold(dock.folded and panel is self.figures)
                dock.show()

    def reset_layout(self) -> None:
        docks, wide = self.docks, self.window().width() >= WIDE_WINDOW
        areas = Area.LeftDockWidgetArea, Area.RightDockWidgetArea, Area.BottomDockWidgetArea
        for area, dock in zip(areas, docks.values(), strict=True):
            dock.fold(False)
            dock.give_room_back()
            dock.setFloating(False)
            self.addDockWidget(area, dock)
            dock.show()
        self._folded_by_step.clear()
        self.setCorner(Qt.Corner.BottomLeftCorner, areas[0 if wide else 2])
        docks["layers"].setVisible(self.scene is not None)
        sides = [docks["layers"], docks["toolbox"]]
        self.resizeDocks(sides, [270, 600] if wide else [200, 490], Qt.Orientation.Horizontal)
        height = round(self.window().height() * (0.36 if self.scene else 0.65))
        self.resizeDocks([docks["figures"]], [height], Qt.Orientation.Vertical)

    def shut_down(self) -> None:
        self.inspector.clear()
        if self._laid_out:
            for dock in self.docks.values():
                dock.fold(False)
                dock.give_room_back()
            store().setValue(self._layout_key, self.saveState(LAYOUT_VERSION))
        for panel in (self.figures, self.findings, self.inspector, self.layers):
            if panel is not None:
                panel.worker.stop()
        if self.scene:
            self.scene.close()

    @property
    def _layout_key(self) -> str:
        return "layout" if self.scene else "layout_without_3d"

    def _restore_layout(self) -> None:
        self._laid_out = True
        self.reset_layout()
        if isinstance(state := store().value(self._layout_key), QByteArray):
            self.restoreState(state, LAYOUT_VERSION)

    def _make_docks(self) -> dict[str, Dock]:
        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        below = {"Figures": self.figures, "Findings": self.findings, "Log": self.log}
        layers = self.scene.layer_panel if self.scene else _explanation()
        return {
            "layers": Dock(self, {"Layers": layers}),
            "toolbox": Dock(self, {"Toolbox": self._steps, "Inspector": self.inspector}),
            "figures": Dock(self, below, self.figures.header),
        }

    def _connect(self, files: Files) -> None:
        files.settling.connect(self.step_form.settle)
        files.offered.connect(self.step_form.take_files)
        files.gathering.connect(self._gather)
        self._session.selected.connect(self._follow_step)
        self.exports.written.connect(self._announce)
        self.toolbox.run_asked.connect(self.run_selected)
        self.findings.table.hole_clicked.connect(self._find_hole)
        self.figures.tabs.hole_clicked.connect(self._find_hole)
        self.inspector.cramped.connect(self.docks["toolbox"].make_room)
        self.findings.counted.connect(self._count_findings)
        self.figures.tabs.bar.tabBarClicked.connect(self.docks["figures"].open_for_user)
        self.docks["figures"].fold_chosen.connect(self._remember_fold)
        if self.layers:
            figures = self.figures
            for signal in (figures.shown, figures.tabs.currentChanged, self.layers.worker.ended):
                signal.connect(self._share_height, Qt.ConnectionType.QueuedConnection)
        if scene := self.scene:
            scene.hole_picked.connect(self._inspect_hole)
            scene.block_picked.connect(self._inspect_block)
            scene.box_picked.connect(self._inspect_box)
            self.inspector.explained.connect(scene.highlight)
            THEME.changed.connect(self._follow_theme)
            self._follow_theme()

    def _settled(self) -> bool:
        """Nothing runs or is exported while the form shows something that it has not applied."""
        if not (settled := self.step_form.settle()):
            self.bring_forward(self._steps)
            title = STEPS[self.step_form.name].title
            self._session.fail(InputError(f"First correct the setting marked in red in '{title}'."))
        return settled

    def _gather(self) -> None:
        view = self._session.project.view
        view["step"] = self._session.step_name
        if self.scene:
            view["scene"] = self.scene.state()

    def _follow_step(self, name: str) -> None:
        self.bring_forward(self._steps)
        self.docks["figures"].bring_forward(self.figures)

    def _remember_fold(self, folded: bool) -> None:
        self._folded_by_step[self._session.step_name] = folded
        self._share_height()

    def _share_height(self) -> None:
        """The figures make way for the 3D view when they have less to show, and it for them."""
        session, dock, layers = self._session, self.docks["figures"], self.layers
        if not layers or layers.worker.busy or self.figures.worker.busy or dock.tabs.currentIndex():
            return
        name = session.step_name
        no_view = layers.empty and bool(session.project.last_keys)
        short = self.window().height() < TALL_WINDOW
        view_first = short and layers.has_bodies(name) and name not in READ_AS_TABLES
        if not (session.worker.busy and self.figures.tabs.count() == 0):
            usual = not no_view and (view_first or self.figures.tabs.count() == 0)
            dock.fold(self._folded_by_step.get(name, usual))
        if no_view and not session.worker.busy:
            dock.make_room()
        elif name in self.figures.panels:
            dock.make_room(max(OWN_PANEL_HEIGHT, round(0.45 * self.height())))
        elif self.figures.has_plots and STEPS[name].shapes is Step.shapes:
            dock.make_room(round(0.5 * self.height()))
        elif not no_view and short and (needed := self.figures.needed_height):
            dock.shrink_to(needed + 4)
        elif not no_view:
            dock.give_room_back()

    def _follow_theme(self) -> None:
        if self.scene:
            self.scene.set_dark(THEME.dark)

    def _announce(self, path: Path) -> None:
        page = path.suffix in (".html", ".pdf")

        def show() -> None:
            self.notice.hide()
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(path if page else path.parent)))

        actions = [("Open it" if page else "Show the folder", show), ("Close", self.notice.hide)]
        self.notice.tell(f"Wrote {path.name}.", "done", actions)

    def _count_findings(self, count: int) -> None:
        title = f"Findings ({count})" if count else "Findings"
        self.docks["figures"].retitle(self.findings, title)

    def _find_hole(self, hole: str) -> None:
        if self.scene:
            self.scene.select_hole(hole)
        self._inspect_hole(hole)

    def _inspect_hole(self, hole: str) -> None:
        self.bring_forward(self.inspector)
        self.inspector.show_hole(hole)

    def _inspect_box(self, boxes: Cuboids, row: int) -> None:
        self.bring_forward(self.inspector)
        self.inspector.show_box(boxes, row)

    def _inspect_block(self, centroid: tuple[float, float, float], attributes: dict) -> None:
        if self.scene:
            self.scene.select_hole(None)
        self.bring_forward(self.inspector)
        self.inspector.show_block(centroid, attributes)


def _explanation() -> QWidget:
    text = label(opengl_problem() or "", "muted")
    text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    text.setMargin(24)
    return text
