"""A project: its plan, the plans before it, and the results made so far."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from orebox.base.feedback import Feedback
from orebox.base.figures import Chart, Figure, Track
from orebox.base.findings import Finding
from orebox.base.registry import STEPS
from orebox.base.shapes import Shape
from orebox.base.step import Step
from orebox.base.wording import Wording
from orebox.display.legend import LegendStyle, category_colours
from orebox.project.outcome import RELEASE, Outcome, forget_unused
from orebox.project.plan import Node, Plan, nodes_of, of_results, parameters, step_named, through

Status = Literal["not run", "stale", "current"]

MOST_UNDO = 200
RECOMPUTE = Wording("project.recompute()", "orebox run --recompute", "'Recompute'")


class Project:
    """Set steps, then run one: whatever it needs and has no current result runs first.

    A run works from the plan as it stood at the start, so another thread may edit meanwhile.

    `earlier` holds the saved results of earlier versions of their steps. They stay current until
    `recompute`. New work makes its inputs afresh, unless it rests on such block models: then it
    takes the inputs that they were saved with, and counts as earlier itself.
    """

    def __init__(self, *steps: Step) -> None:
        self.plan = Plan()
        self.outcomes: dict[str, Outcome] = {}
        self.earlier: dict[str, Outcome] = {}
        self.last_keys: dict[Node, str] = {}
        self.view: dict[str, Any] = {}
        self.opening_notices: list[Finding] = []
        self._past: list[Plan] = []
        self._future: list[Plan] = []
        for step in steps:
            self.plan = self.plan.with_step(step)

    def copy(self) -> Project:
        """The project as it stands, with its results, but safe from later changes."""
        twin = Project()
        twin.plan, twin.view = self.plan, dict(self.view)
        twin.outcomes, twin.last_keys = dict(self.outcomes), dict(self.last_keys)
        twin.earlier, twin.opening_notices = dict(self.earlier), list(self.opening_notices)
        return twin

    def set(self, *steps: Step) -> None:
        """Set up steps, as one change."""
        plan = self.plan
        for step in steps:
            plan = plan.with_step(step)
        self.adopt(plan)

    def adopt(self, plan: Plan) -> None:
        """Make any change to the plan, in a way that can be undone."""
        if (plan.shared, plan.estimates) != (self.plan.shared, self.plan.estimates):
            self._past = [*self._past[-MOST_UNDO:], self.plan]
            self._future = []
        self._follow_renaming(plan)
        self.plan = plan

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        if self._past:
            self._future.append(self.plan)
            self.plan = self._past.pop()

    def redo(self) -> None:
        if self._future:
            self._past.append(self.plan)
            self.plan = self._future.pop()

    def step(self, name: str) -> Any:
        return self.plan.step(self.plan.node(name))

    def key(self, name: str) -> str | None:
        """The key of the step's result, or `None` while the step cannot run."""
        return self.plan.key_or_none(self.plan.node(name))

    def status(self, name: str) -> Status:
        if self.outcome(self.plan.node(name)):
            return "current"
        return "stale" if self.plan.node(name) in self.last_keys else "not run"

    def outcome(self, node: Node, plan: Plan | None = None) -> Outcome | None:
        key = (plan or self.plan).key_or_none(node) or ""
        outcome = self.outcomes.get(key) or self.earlier.get(key)
        return outcome if outcome and not outcome.lost else None

    def result(self, name: str) -> Any:
        """The step's current result, or `None`. A stale result is never handed out."""
        outcome = self.outcome(self.plan.node(name))
        return outcome.result if outcome else None

    def latest(self, node: Node) -> Any:
        """The current result, or else the last one: for lists and previews, never for figures."""
        outcome = self.outcome(node) or self.outcomes.get(self.last_keys.get(node, ""))
        return outcome.result if outcome else None

    def as_last_run(self, node: Node) -> Plan | None:
        """The plan under which a step's last result was made, while Undo or Redo still has it."""
        key = self.last_keys.get(node)
        plans = (plan for plan in (*self._past[::-1], *self._future) if key in self.outcomes)
        known = (plan for plan in plans if node.estimate in plan.estimates)
        found = next((plan for plan in known if plan.key_or_none(node) == key), None)
        return found and found.with_estimate(node.estimate)

    def earlier_release(self, node: Node) -> str | None:
        """The release that made the current result, if this one would make another."""
        outcome = self.outcome(node)
        return outcome.release if outcome and outcome in self.earlier.values() else None

    def notices(self) -> list[Finding]:
        """What could not be restored from the file, and which releases its results are from."""
        made, notices = self.made() if self.earlier else [], []
        if releases := sorted(set(filter(None, map(self.earlier_release, made)))):
            message = (
                f"Some results were made by Orebox {' and '.join(releases)}, and are shown as "
                f"they were saved. This release may give other figures: use {RECOMPUTE} for them."
            )
            notices.append(Finding("Results of an earlier release", message, "warning"))
        saved = [node for node in made if self.plan.key_or_none(node) in self.earlier]
        if lost := {f"'{STEPS[node.name].title}'": 0 for node in saved if not self.outcome(node)}:
            message = f"The saved work of {', '.join(lost)} will be done again when it is needed."
            notices.append(Finding("Work not restored", message))
        return notices + self.opening_notices

    def findings(self, *names: str) -> list[Finding]:
        """The notices, and the findings of these steps and all that they need, or of every step."""
        plan = self.plan
        nodes = plan.lineage(*map(plan.node, names)) if names else self.made(plan)
        outcomes = dict.fromkeys(self.outcome(node, plan) for node in nodes)
        found = [finding for own in outcomes if own for finding in own.findings]
        # Steps that take the same settings give the same warning about them.
        distinct = {(own.message, own.count, id(own.rows), id(own.holes)): own for own in found}
        return self.notices() + list(distinct.values())

    def run(self, name: str, feedback: Feedback | None = None) -> Any:
        plan = self.plan
        self._run(plan, [node := plan.node(name)], feedback or Feedback())
        outcome = self.outcome(node, plan)
        return outcome.result if outcome else None

    def inputs(self, node: Node, feedback: Feedback, *without: str) -> dict[str, Any]:
        """The results that a step's `run` takes, as this release makes them, by parameter."""
        plan = self.plan
        wires = of_results(plan.wiring(node))
        wiring = {name: wire for name, wire in wires.items() if name not in without}
        self._run(plan, list(nodes_of(wiring)), feedback, afresh=True)
        return through(wiring, lambda source: self.outcomes[plan.key(source)].result)

    def stale(self) -> list[Node]:
        """What has been run, can run, and has had a setting changed since."""
        plan, known = self.plan, {None, *self.outcomes, *self.earlier}
        return [node for node in self.made(plan) if plan.key_or_none(node) not in known]

    def update(self, feedback: Feedback | None = None) -> None:
        """Bring everything that has been run up to date."""
        self._run(self.plan, self.stale(), feedback or Feedback())

    def recompute(self, feedback: Feedback | None = None) -> None:
        """Replace the results of earlier releases. If that fails or is cancelled, they are kept."""
        twin = self.copy()
        twin.earlier = {}
        twin.update(feedback)
        self.outcomes.update(twin.outcomes)
        self.last_keys.update(twin.last_keys)
        self.earlier.clear()

    def figures(self, name: str) -> list[Figure]:
        """In every chart, a domain has its colour in the 3D view."""
        domains = getattr(self.result("domains"), "names", ())
        colours = category_colours(domains, self.legend_style("domain"))
        return [
            replace(own, colours=colours) if isinstance(own, Chart) else own
            for own in self._present(name, "figures")
        ]

    def legend_style(self, column: str) -> LegendStyle:
        """As the user left it in the 3D view."""
        return LegendStyle(**self.view.get("scene", {}).get("legends", {}).get(column, {}))

    def shapes(self, name: str) -> list[Shape]:
        return self._present(name, "shapes")

    def tracks(self, hole: str) -> list[Track]:
        """Everything that the current results know of one hole."""
        names = [node.name for node in self.made(self.plan) if node.estimate == self.plan.active]
        return [track for name in names for track in self._present(name, "tracks", hole=hole)]

    def made(self, plan: Plan | None = None) -> list[Node]:
        """The nodes that have ever been run, in the order of the toolbox."""
        plan = plan or self.plan
        nodes = (Node(name, estimate) for name in STEPS.entries for estimate in plan.estimates)
        return [node for node in nodes if node in self.last_keys]

    def _present(self, name: str, method: str, **given: Any) -> list[Any]:
        plan = self.plan
        node = plan.node(name)
        if (outcome := self.outcome(node, plan)) is None:
            return []
        earlier = self.earlier_release(node) is not None

        def read(source: Node) -> Any:
            key = plan.key_or_none(source) or ""
            found = (earlier and self.earlier.get(key)) or self.outcome(source, plan)
            return found.result if found else None

        try:
            return self._call(plan, node, method, read, result=outcome.result, **given)
        except Exception:
            # A saved result may predate what is drawn of it, or outlive one of its inputs.
            if earlier or not all(self.outcome(source, plan) for source in plan.inputs(node)):
                return []
            raise

    def _call(
        self, plan: Plan, node: Node, method: str, read: Callable[[Node], Any], /, **given: Any
    ) -> Any:
        step = plan.step(node)
        wanted = parameters(getattr(type(step), method))
        needless = [name for name in wanted if not step.needs(step_named(name))]
        offered = {name: value for name, value in given.items() if name in wanted}
        wiring = plan.wiring(node, method)
        inputs = through(wiring, plan.step) | through(of_results(wiring), read)
        return getattr(step, method)(**dict.fromkeys(needless) | inputs | offered)

    def _held(self, key: str, earlier: bool) -> Outcome | None:
        saved = self.earlier.get(key) if earlier else None
        return saved if saved and not saved.lost else self.outcomes.get(key)

    def _rests_on(self, plan: Plan, node: Node) -> str | None:
        """The earlier release whose block models, and no others, the node's result comes from."""
        models = [source for source in plan.lineage(node) if source.name == "blocks"]
        keys = [plan.key(source) for source in models]
        if keys and all(key not in self.outcomes and self._held(key, True) for key in keys):
            return self.earlier[keys[0]].release
        return None

    def _run(
        self, plan: Plan, wanted: list[Node], feedback: Feedback, afresh: bool = False
    ) -> None:
        work: dict[tuple[str, str | None], Node] = {}

        def schedule(node: Node, earlier: bool) -> None:
            if self._held(key := plan.key(node), earlier):
                return
            release = self._rests_on(plan, node) if earlier else None
            if (key, release) not in work:
                for source in plan.inputs(node):
                    schedule(source, release is not None)
                work[key, release] = node

        for node in wanted:
            schedule(node, not afresh)
        for index, ((key, release), node) in enumerate(work.items()):
            share = index / len(work), (index + 1) / len(work)
            stage = replace(feedback.part(*share, STEPS[node.name].title), findings=[])
            if key in self.earlier:
                made = f"'{STEPS[node.name].title}' was saved by Orebox {self.earlier[key].release}"
                feedback.report(Finding("Run again", f"{made}, and new work needs it afresh."))
            held = {own: self._held(plan.key(own), bool(release)) for own in plan.inputs(node)}
            results = {source: outcome.result for source, outcome in held.items() if outcome}
            started = time.perf_counter()
            result = self._call(plan, node, "run", results.get, feedback=stage, plan=plan)
            seconds, inputs = time.perf_counter() - started, tuple(map(plan.key, held))
            outcome = Outcome(result, tuple(stage.findings), seconds, inputs, release or RELEASE)
            (self.earlier if release else self.outcomes)[key] = outcome
            self.last_keys[node] = key
            feedback.findings.extend(stage.findings)
        nodes = plan.lineage(*wanted)
        self.last_keys.update({node: plan.key(node) for node in nodes if self.outcome(node, plan)})
        in_use = {*self.last_keys.values(), *map(self.plan.key_or_none, self.made())}
        for outcomes in (self.outcomes, self.earlier):
            forget_unused(outcomes, in_use)

    def _follow_renaming(self, plan: Plan) -> None:
        """What an estimate has run stays with it under a new name."""
        old, new = self.plan.active, plan.active
        if old not in plan.estimates and new not in self.plan.estimates:
            for node, key in dict(self.last_keys).items():
                if node.estimate == old:
                    self.last_keys[Node(node.name, new)] = key
