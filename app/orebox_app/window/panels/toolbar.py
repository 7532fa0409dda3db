"""The main path in one line: estimate, grade, method, Estimate blocks, Export."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import count

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QInputDialog, QMenu, QToolBar, QToolButton

from orebox.base.errors import InputError
from orebox.base.registry import ESTIMATORS, STEPS
from orebox.blocks.model import free_name
from orebox.project.grade_change import chosen_grade, without_settings_of_grade
from orebox.project.plan import Plan
from orebox_app.forms.editors import ChoiceEditor
from orebox_app.session import Session
from orebox_app.widgets import label, literal, tool
from orebox_app.window.context import choices


class MainBar(QToolBar):
    def __init__(self, session: Session, commands: dict[str, QAction]) -> None:
        super().__init__("Toolbar", movable=False)
        self.setObjectName("toolbar")
        self._session = session
        self.setIconSize(QSize(20, 20))
        self.toggleViewAction().setVisible(False)
        self.addActions([commands[name] for name in ("open", "save", "tables", "undo", "redo")])
        self.addSeparator()
        first = len(self.actions())
        self.estimate = self._choice("", 12, lambda: _named(session.project.plan.estimates))
        self.addWidget(self._estimate_menu())
        self.grade = self._choice("Grade", 9, lambda: _named(choices(session, "tables.grades")))
        self.method = self._choice("Method", 17, lambda: {k.name: k.title for k in ESTIMATORS})
        self.estimate.edited.connect(self._switch_estimate)
        self.grade.edited.connect(self._choose_grade)
        self.method.edited.connect(self._choose_method)
        self.addWidget(label(" ", wrap=False))
        self.buttons = {"estimate": self._labelled(commands, "estimate")}
        self._for_grades = self.actions()[first:]
        self.buttons["update"] = self._labelled(commands, "update")
        self.addSeparator()
        self.buttons |= {name: self._labelled(commands, name) for name in ("export", "report")}
        self._exports = commands["export"], commands["export_labels"]
        for action in self._exports:
            action.setIconText("Export")
        commands["report"].setIconText("Report")
        session.changed.connect(self.refresh)

    def refresh(self) -> None:
        session = self._session
        self.estimate.set_value(session.project.plan.active)
        grade = session.project.result("grade")
        chosen = getattr(session.given("grade"), "grade", None)
        self.grade.set_value(chosen or getattr(grade, "name", None))
        self.grade.setEnabled(self.grade.combo.count() > 0)
        self.method.set_value(session.project.step("model").method.name)
        self.method.setEnabled(self.grade.isEnabled())
        bench_only = session.given("readings") is not None and not self.grade.isEnabled()
        for action in self._for_grades:
            action.setVisible(not bench_only)
        blocks, labels = self._exports
        button = self.buttons["export"]
        wanted = labels if labels.isEnabled() and not blocks.isEnabled() else blocks
        if (shown := button.defaultAction()) is not wanted:
            button.removeAction(shown)
            button.setDefaultAction(wanted)
        self.remove.setEnabled(len(session.project.plan.estimates) > 1)

    def add_estimate(self) -> None:
        plan = self._session.project.plan
        free = (f"Estimate {n}" for n in count(2) if f"Estimate {n}" not in plan.estimates)
        name = self._ask_name("Add an estimate", "It starts as a copy of this one.", next(free))
        if name in plan.estimates:
            self._session.fail(InputError(f"There is already an estimate named '{name}'."))
        elif name:
            self._session.adopt(plan.with_estimate(name))

    def add_grade(self, grade: str) -> None:
        """A new estimate, named after its grade, by the same method."""
        session, plan = self._session, self._session.project.plan
        plan = plan.with_estimate(free_name(grade, plan.estimates, "{} again"))
        choice = session.project.step("grade").replace(grade=grade)
        session.adopt(without_settings_of_grade(plan).with_step(choice))
        session.run("statistics")
        session.select("statistics")

    def _list_other_grades(self) -> None:
        project = self._session.project
        taken = {
            chosen_grade(project, project.plan.with_estimate(own)) for own in project.plan.estimates
        }
        self.other_grades.clear()
        for grade in choices(self._session, "tables.grades"):
            if grade not in taken:
                self.other_grades.addAction(literal(grade), partial(self.add_grade, grade))
        self.other_grades.setEnabled(not self.other_grades.isEmpty())

    def rename_estimate(self) -> None:
        old = self._session.project.plan.active
        if name := self._ask_name("Rename the estimate", "It names columns and curves.", old):
            self._change(lambda plan: plan.with_estimate_renamed(name))

    def remove_estimate(self) -> None:
        name = self._session.project.plan.active
        self._change(lambda plan: plan.without_estimate(name))
        self._session.log(f"Removed '{name}'. Undo brings it back.")

    def _change(self, edit: Callable[[Plan], Plan]) -> None:
        try:
            plan = edit(self._session.project.plan)
        except InputError as error:
            self._session.fail(error)
            return
        self._session.adopt(plan)

    def _ask_name(self, title: str, hint: str, name: str) -> str:
        text, accepted = QInputDialog.getText(self, title, f"Name. {hint}", text=name)
        return text.strip() if accepted else ""

    def _switch_estimate(self) -> None:
        self._session.adopt(self._session.project.plan.with_estimate(self.estimate.value()))

    def _choose_grade(self) -> None:
        session, grade = self._session, self.grade.value()
        given = session.given("grade")
        session.apply(given.replace(grade=grade) if given else STEPS["grade"](grade=grade))
        session.run("statistics")
        if session.step_name in ("tables", "drillholes"):
            session.select("statistics")

    def _choose_method(self) -> None:
        training = self._session.project.step("model")
        if training.method.name != self.method.value():
            # A domain that differed only in its boxes or search follows the rest.
            others = {d: m for d, m in training.methods.items() if m.name != training.method.name}
            self._session.apply(training.replace(method=self.method.value(), methods=others))
            if reset := ", ".join(training.methods.keys() - others.keys()):
                self._session.log(
                    f"The settings of {reset} went with the method. Undo restores them."
                )
        if self._session.step_name != "variogram":
            self._session.select("model")

    def _choice(self, title: str, width: int, options: Callable[[], dict]) -> ChoiceEditor:
        if title:
            self.addWidget(label(f"  {title} ", "muted", wrap=False))
        editor = ChoiceEditor(options)
        editor.combo.setMinimumContentsLength(width)
        editor.combo.setAccessibleName(title or "Estimate")
        editor.setFixedWidth(editor.sizeHint().width())
        self.addWidget(editor)
        return editor

    def _estimate_menu(self) -> QToolButton:
        menu = QMenu(self)
        self.other_grades = menu.addMenu("Estimate another grade")
        menu.aboutToShow.connect(self._list_other_grades)
        menu.addAction("Add an estimate…", self.add_estimate)
        menu.addAction("Rename this estimate…", self.rename_estimate)
        self.remove = menu.addAction("Remove this estimate", self.remove_estimate)
        self.more = more = tool(
            "more", "Add, rename or remove an estimate: one for each grade or method"
        )
        more.setMenu(menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return more

    def _labelled(self, commands: dict[str, QAction], name: str) -> QToolButton:
        widget = QToolButton()
        widget.setDefaultAction(commands[name])
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.addWidget(widget)
        return widget


def _named(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}
