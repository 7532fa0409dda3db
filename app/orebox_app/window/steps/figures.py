"""The figures of the selected step. Those of an earlier run stay, marked as out of date."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from orebox.base.figures import Figure, Table
from orebox.base.registry import STEPS
from orebox.base.settings import presentation
from orebox.base.step import Step
from orebox.project.plan import Node, Plan
from orebox_app.figures.by_domain import FiguresByDomain
from orebox_app.figures.table import TableView
from orebox_app.figures.view import FigureTabs
from orebox_app.forms.editors import ChoiceEditor
from orebox_app.jobs import Worker, explained
from orebox_app.session import Session
from orebox_app.widgets import STRETCH, Banner, button, column, holding, label, row, tip
from orebox_app.window.context import choices
from orebox_app.window.steps.own_panels import STEP_PANELS


class StepFigures(QWidget):
    """`header` holds the tabs and the domain picker. `shown` follows a change of figures."""

    shown = Signal()

    def __init__(self, session: Session, scene: Any, run: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._scene, self._run = session, scene, run
        self._made: dict[Node, tuple[object, Sequence[Figure]]] = {}
        self._result_keys: dict[Node, str | None] = {}
        self._asked: object = None
        self._shown: object = None
        self._problems: dict[str, str] = {}
        self.panels: dict[str, QWidget] = {}
        self.worker = Worker(self)
        self.banner, self.tabs = Banner(), FigureTabs()
        self.tabs.applied.connect(self._apply)
        self._domains: Sequence[str] = ()
        self._domain, self.has_plots = "", False
        self.picker = ChoiceEditor(lambda: {name: name for name in self._domains})
        self.picker.combo.setAccessibleName("Domain")
        self.picker.combo.setMinimumContentsLength(10)
        self.picker.setToolTip(tip("The domain whose figures are shown"))
        self.picker.edited.connect(self._choose_domain)
        self.header = holding(row(self.picker, self.tabs.header, spacing=2))
        self.picker.hide()
        self.message = label(role="muted")
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.run_button = button("Run this step", run)
        middle = row(STRETCH, self.run_button, STRETCH)
        self._empty = holding(column(STRETCH, self.message, middle, STRETCH, margin=12, spacing=10))
        layout = column(self.banner, self.tabs, self._empty, spacing=0)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(column(holding(layout, "panel")))
        session.changed.connect(self.refresh)
        session.selected.connect(self.refresh)
        session.replaced.connect(self._forget)

    @property
    def needed_height(self) -> int | None:
        """To show all of the table in front, if one is."""
        table = getattr(self.tabs.currentWidget(), "content", None)
        if not isinstance(table, TableView) or self.banner.isVisible():
            return None
        return table.full_height

    def refresh(self) -> None:
        name = self._session.step_name
        node = self._session.project.plan.node(name)
        key = self._session.presentation_key(name, "figures")
        project, plan = self._session.project, None
        drawn = node in self._made and self._result_keys[node] == project.last_keys.get(node)
        if self._session.status(name) == "stale" and not drawn:
            plan = project.as_last_run(node)
            key = plan and project.last_keys[node]
        if (
            key is not None
            and key != self._made.get(node, (None,))[0]
            and (node, key) != self._asked
        ):
            self._ask(node, key, plan)
        self._show(node)

    def _ask(self, node: Node, key: object, plan: Plan | None) -> None:
        """With a `plan`, the figures are those of the last run, which were never drawn."""
        self._asked = node, key
        self._problems.pop(node.name, None)
        project = self._session.snapshot(plan)

        def made(figures: Sequence[Figure]) -> None:
            self._made[node], self._asked = (key, figures), None
            self._result_keys[node] = project.key(node.name)
            self.refresh()

        def failed(error: Exception) -> None:
            self._problems[node.name] = explained(error)
            made([])

        self.worker.start(lambda _: project.figures(node.name), made, failed)

    def _show(self, node: Node) -> None:
        status = self._session.status(node.name)
        key, figures = self._made.get(node, (None, ()))
        if status in ("not run", "off"):
            key, figures = None, ()
        panel = self._panel(node.name)
        self.has_plots = not all(isinstance(figure, Table) for figure in figures)
        by_domain = FiguresByDomain(figures, choices(self._session, "domains.names"))
        domain = self._show_picker(by_domain.domains)
        if (node, key, domain) != self._shown:
            self._shown = node, key, domain
            self.tabs.show_figures(by_domain.of(domain), panel)
        self.tabs.setVisible(self.tabs.count() > 0)
        self._empty.setVisible(self.tabs.count() == 0)
        old = bool(figures) and status != "current"
        text = "These figures are out of date: a setting has changed since they were made."
        if release := self._session.project.earlier_release(node):
            text = f"Made by Orebox {release}. This release may give other figures."
            self.banner.tell(text, "warning", [("Recompute", self._session.recompute)])
        else:
            self.banner.tell(text if old else "", "warning", [("Run again", self._run)])
        self.message.setText(self._why_empty(node.name, status))
        self.run_button.setVisible(status != "current" and not self._session.worker.busy)
        self.shown.emit()

    @property
    def _studied_domains(self) -> Sequence[str]:
        """The choices of a step that works on one domain at a time, through a setting `domain`."""
        field = STEPS[self._session.step_name].model_fields.get("domain")
        source = field and presentation(field).choices
        return choices(self._session, source) if source else ()

    def _show_picker(self, drawn: Sequence[str]) -> str:
        """The domain to show: the one last chosen in any step, if it has figures here."""
        domain = self._domain if self._domain in drawn else next(iter(drawn), "")
        self._domains = self._studied_domains or drawn
        studied = getattr(self._session.project.result(self._session.step_name), "domain", None)
        self.picker.set_value(studied if self._studied_domains and studied else domain or None)
        self.picker.setVisible(len(self._domains) > 1)
        return domain

    def _choose_domain(self) -> None:
        self._domain, session = self.picker.value(), self._session
        if self._studied_domains:
            step = session.project.step(session.step_name)
            # Axes that were typed for one domain say nothing of another.
            untyped = {"angles": None} if "angles" in dict(step) else {}
            self._apply(step.replace(domain=self._domain, **untyped))
        self.refresh()

    def _why_empty(self, name: str, status: str) -> str:
        title = STEPS[name].title
        if status != "current":
            waiting = self._session.worker.busy
            return "Working…" if waiting else f"Run '{title}' to see its tables and plots here."
        if self.worker.busy:
            return "Drawing…"
        return self._problems.get(name) or f"'{title}' is up to date, and has no tables or plots."

    def _panel(self, name: str) -> QWidget | None:
        if name in STEP_PANELS and name not in self.panels:
            self.panels[name] = STEP_PANELS[name](self._session, self._scene)
        return self.panels.get(name)

    def _apply(self, step: Step) -> None:
        """A dragged marker reruns the step in view. A row may set up a different one."""
        session = self._session
        session.apply(step)
        if step.name == session.step_name:
            session.run(step.name)
        else:
            session.log(f"Applied to '{step.title}'. Undo takes it back.")

    def _forget(self) -> None:
        self.worker.cancel()
        self._made, self._asked, self._shown = {}, None, None
