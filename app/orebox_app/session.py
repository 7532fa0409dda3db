"""The open project, as the panels see it: every change goes through here, and is announced."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.registry import STEPS
from orebox.base.step import Step
from orebox.project.grade_change import chosen_grade, without_settings_of_grade
from orebox.project.plan import Node, Plan, of_results, opt_in_steps, through
from orebox.project.project import Project
from orebox_app.jobs import Worker, explained
from orebox_app.workers import with_preferred_workers

Status = Literal["not run", "stale", "current", "off", "failed"]


@dataclass(frozen=True)
class Event:
    """A line of the log. One about a step's run keeps the plan that it ran under."""

    text: str
    detail: str = ""
    step: str = ""
    plan: Plan | None = None
    seconds: float | None = None
    failed: bool = False


@dataclass(frozen=True)
class Failure:
    message: str
    step: str = ""


class Session(QObject):
    """`changed` follows any change to the settings or results, and `replaced` a new project.

    `worker` runs steps, where a new job cancels the old. `writer` saves and exports, in turn.
    """

    changed = Signal()
    replaced = Signal()
    selected = Signal(str)
    logged = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = Project()
        self.path: Path | None = None
        self.step_name = "tables"
        self.failure: Failure | None = None
        self.worker, self.writer = Worker(self), Worker(self)
        self._saved: object = self.contents()
        self._known: set[str] = set()
        self._running_plan = self.project.plan
        self.worker.progressed.connect(self._notice_results)
        self.worker.started.connect(self.changed)
        self.worker.ended.connect(self._finish)
        for worker in (self.worker, self.writer):
            worker.failed.connect(self.fail)
            worker.cancelled.connect(self._note_cancelled)

    def take(self, project: Project, path: Path | None = None, *, saved: bool = True) -> None:
        """Put another project in the place of this one."""
        self.worker.cancel()
        self.project, self.path, self.failure = project, path, None
        self._saved = self.contents() if saved else None
        self._running_plan = project.plan
        self._known = set(project.outcomes) - set(map(project.plan.key_or_none, project.made()))
        self.replaced.emit()
        self._finish()

    def contents(self) -> object:
        """Compares equal while there is nothing new to save."""
        plan = self.project.plan
        return plan.shared, plan.estimates, dict(self.project.last_keys), set(self.project.earlier)

    @property
    def modified(self) -> bool:
        return self.contents() != self._saved

    def mark_saved(self, path: Path, contents: object) -> None:
        self.path, self._saved = path, contents
        self.changed.emit()

    def snapshot(self, plan: Plan | None = None) -> Project:
        """A copy that another thread can read while this project is edited."""
        project = self.project.copy()
        project.plan = plan or project.plan
        return project

    def absorb(self, snapshot: Project) -> None:
        """Keep what was run in a snapshot, where it is still up to date here."""
        project = self.project
        for node, key in snapshot.last_keys.items():
            wanted = node.estimate in project.plan.estimates and node.name in STEPS
            if wanted and key in snapshot.outcomes and key == project.plan.key_or_none(node):
                project.outcomes[key], project.last_keys[node] = snapshot.outcomes[key], key
        if not self.worker.busy:
            self._running_plan = project.plan
        self._finish()

    def select(self, name: str) -> None:
        self.step_name = name
        self.selected.emit(name)

    def apply(self, *steps: Step) -> None:
        """Set up steps, as one change that can be undone."""
        plan = self.project.plan
        for step in steps:
            plan = plan.with_step(step)
        old, new = (chosen_grade(self.project, each) for each in (self.project.plan, plan))
        if old and old != new and (cleared := without_settings_of_grade(plan)) is not plan:
            plan = cleared
            self.log(f"The caps and variograms that were set for {old} were cleared.")
        self.adopt(plan)

    def adopt(self, plan: Plan) -> None:
        self._edit(lambda: self.project.adopt(plan))

    def undo(self) -> None:
        self._edit(self.project.undo)

    def redo(self) -> None:
        self._edit(self.project.redo)

    def unset(self, name: str) -> None:
        """Return a step to its defaults, which switches off one that is opt-in."""
        self.adopt(self.project.plan.without_step(name))

    def forget(self, name: str) -> None:
        """Treat a step that is out of date as never run, so that updates pass it by."""
        self._edit(lambda: self.project.last_keys.pop(self.project.plan.node(name), None))

    def given(self, name: str) -> Any:
        """The step, if the user has set it up."""
        return self.project.plan.given(self.project.plan.node(name))

    def status(self, name: str) -> Status:
        if self.failure and self.failure.step == name:
            return "failed"
        if name in opt_in_steps() and self.given(name) is None:
            return "off"
        return self.project.status(name)

    def stale(self) -> list[str]:
        """The steps whose results are out of date in any estimate, and that can run."""
        return list(dict.fromkeys(node.name for node in self.project.stale()))

    def presentation_key(self, name: str, method: str) -> object:
        """Changes whenever a step's "figures" or "shapes" would. `None` while it has none."""
        plan = self.project.plan
        if self.status(name) != "current":
            return None

        def made(node: Node) -> object:
            outcome = self.project.outcome(node)
            return outcome and (plan.key(node), self.project.earlier_release(node))

        wiring = plan.wiring(node := plan.node(name), method)
        return made(node), through(wiring, plan.key_or_none), through(of_results(wiring), made)

    def run(self, *names: str, then: Callable[[], Any] | None = None) -> None:
        """Run steps, and whatever they need. `then` is called if all goes well."""
        project = self.project

        def work(feedback: Feedback) -> None:
            for index, name in enumerate(names):
                project.run(name, feedback.stage(index, len(names)))

        self._start(work, names, STEPS[names[-1]].title, then)

    def update(self, then: Callable[[], Any] | None = None) -> None:
        """Bring everything that has been run up to date."""
        self._start(self.project.update, self.stale(), "Update all", then)

    def recompute(self, then: Callable[[], Any] | None = None) -> None:
        self._start(self.project.recompute, (), "Recompute", then)

    def fail(self, error: BaseException, step: str = "") -> None:
        self.failure = Failure(explained(error), step)
        trace = "" if isinstance(error, InputError) else "".join(traceback.format_exception(error))
        self.logged.emit(Event(self.failure.message, trace, failed=True))
        self.changed.emit()

    def dismiss_failure(self) -> None:
        self._edit(lambda: None)

    def log(self, text: str) -> None:
        self.logged.emit(Event(text))

    def _edit(self, change: Callable[[], Any]) -> None:
        change()
        project = self.project
        for node in project.made():
            if node.name in opt_in_steps() and project.plan.given(node) is None:
                del project.last_keys[node]
        self.failure = None
        self.changed.emit()

    def _start(
        self,
        work: Callable[[Feedback], Any],
        names: Sequence[str],
        title: str,
        then: Callable[[], Any] | None,
    ) -> None:
        plan = self.project.plan
        self.worker.cancel()
        self.failure, self._running_plan = None, plan
        self.worker.start(
            with_preferred_workers(work),
            lambda _: then and then(),
            lambda error: self.fail(error, self._blame(error, plan, names)),
            title=title,
        )

    def _blame(self, error: Exception, plan: Plan, names: Sequence[str]) -> str:
        """The step at which a run stopped."""
        unmade = (
            node.name
            for node in plan.lineage(*map(plan.node, names), run=True)
            if not self.project.outcome(node, plan)
        )
        return getattr(error, "step_name", None) or next(unmade, "")

    def _notice_results(self) -> bool:
        """Log the results that have arrived, and announce them while the job goes on."""
        outcomes, plan = dict(self.project.outcomes), self._running_plan
        nodes = {key: node for node, key in dict(self.project.last_keys).items()}
        fresh = [key for key in outcomes if key not in self._known and key in nodes]
        self._known = (self._known & set(outcomes)) | set(fresh)
        for key in fresh:
            name, estimate = nodes[key]
            kind = STEPS[name]
            several = kind.per_estimate and len(plan.estimates) > 1
            title = f"{kind.title} ({estimate})" if several else kind.title
            ran = plan.with_estimate(estimate)
            self.logged.emit(Event(title, step=name, plan=ran, seconds=outcomes[key].seconds))
        if fresh:
            self.changed.emit()
        return bool(fresh)

    def _finish(self) -> None:
        if not self._notice_results():
            self.changed.emit()

    def _note_cancelled(self, title: str) -> None:
        self.log(f"Cancelled: {title}")
