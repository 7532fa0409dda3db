"""A project: its plan, the plans before it, and the results made so far."""

import time
from dataclasses import replace
from typing import Any, Literal

from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Track
from orebox.base.findings import Finding
from orebox.base.record import Record
from orebox.base.registry import STEPS
from orebox.base.shapes import Shape
from orebox.base.step import Step
from orebox.project.plan import Node, Plan, nodes_of, parameters, through

Status = Literal["not run", "stale", "current"]

MOST_UNDO = 200
SPARE_OUTCOMES = 6


class Outcome(Record):
    """What one run of a step made of its `inputs`, which are the keys of other outcomes."""

    result: Any
    findings: tuple[Finding, ...]
    seconds: float
    inputs: tuple[str, ...] = ()


class Project:
    """Set steps, then run one: whatever it needs and has no current result runs first.

    A run works from the plan as it stood at the start, so another thread may edit meanwhile.
    """

    def __init__(self, *steps: Step) -> None:
        self.plan = Plan()
        self.outcomes: dict[str, Outcome] = {}
        self.last_keys: dict[Node, str] = {}
        self.view: dict[str, Any] = {}
        self.missing: list[str] = []
        self._past: list[Plan] = []
        self._future: list[Plan] = []
        for step in steps:
            self.plan = self.plan.with_step(step)

    def copy(self) -> "Project":
        """The project as it stands, with its results, but safe from later changes."""
        twin = Project()
        twin.plan, twin.view = self.plan, dict(self.view)
        twin.outcomes, twin.last_keys = dict(self.outcomes), dict(self.last_keys)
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
        if self.key(name) in self.outcomes:
            return "current"
        return "stale" if self.plan.node(name) in self.last_keys else "not run"

    def result(self, name: str) -> Any:
        """The step's current result, or `None`. A stale result is never handed out."""
        plan = self.plan
        return self._result_of(plan, plan.node(name))

    def findings(self, *names: str) -> list[Finding]:
        """The current findings of these steps and all that they need, or of every step."""
        plan = self.plan
        nodes = plan.lineage(*map(plan.node, names)) if names else self.made(plan)
        keys = dict.fromkeys(plan.key_or_none(node) for node in nodes)
        return [
            finding
            for key in keys
            if (outcome := self.outcomes.get(key or ""))
            for finding in outcome.findings
        ]

    def run(self, name: str, feedback: Feedback | None = None) -> Any:
        plan = self.plan
        return self._run(plan, [plan.node(name)], feedback or Feedback())

    def inputs(self, node: Node, feedback: Feedback, without: str = "") -> dict[str, Any]:
        """The results that a step's `run` takes, brought up to date, by parameter."""
        plan = self.plan
        wiring = {name: wire for name, wire in plan.wiring(node).items() if name != without}
        self._run(plan, list(nodes_of(wiring)), feedback)
        return through(wiring, lambda source: self._result_of(plan, source))

    def update(self, feedback: Feedback | None = None) -> None:
        """Bring everything that has been run up to date."""
        plan = self.plan
        runnable = [node for node in self.made(plan) if plan.key_or_none(node)]
        self._run(plan, runnable, feedback or Feedback())

    def figures(self, name: str) -> list[Figure]:
        return self._present(name, "figures")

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
        if (outcome := self.outcomes.get(plan.key_or_none(node) or "")) is None:
            return []
        # A result can outlive an input whose plugin is missing.
        lost = {source for source in plan.inputs(node) if plan.key(source) not in self.outcomes}
        if lost.intersection(plan.inputs(node, method)):
            return []
        return self._call(plan, node, method, result=outcome.result, **given)

    def _call(self, plan: Plan, node: Node, method: str, **given: Any) -> Any:
        step = plan.step(node)
        wanted = parameters(getattr(type(step), method))
        inputs = through(plan.wiring(node, method), lambda source: self._result_of(plan, source))
        needless = [name for name in wanted if not step.needs(name)]
        offered = {name: value for name, value in given.items() if name in wanted}
        return getattr(step, method)(**dict.fromkeys(needless) | inputs | offered)

    def _result_of(self, plan: Plan, node: Node) -> Any:
        outcome = self.outcomes.get(plan.key_or_none(node) or "")
        return outcome.result if outcome else None

    def _run(self, plan: Plan, wanted: list[Node], feedback: Feedback) -> Any:
        nodes = plan.lineage(*wanted)
        needed = plan.lineage(*wanted, skip=lambda node: plan.key(node) in self.outcomes)
        missing = {plan.key(node): node for node in needed}
        for index, (key, node) in enumerate(missing.items()):
            share = index / len(missing), (index + 1) / len(missing)
            stage = replace(feedback.part(*share, STEPS[node.name].title), findings=[])
            started = time.perf_counter()
            result = self._call(plan, node, "run", feedback=stage)
            seconds, inputs = time.perf_counter() - started, map(plan.key, plan.inputs(node))
            self.outcomes[key] = Outcome(result, tuple(stage.findings), seconds, tuple(inputs))
            self.last_keys[node] = key
            feedback.findings.extend(stage.findings)
        self.last_keys.update({node: plan.key(node) for node in nodes})
        self._forget_old_outcomes()
        return self._result_of(plan, wanted[-1]) if wanted else None

    def _forget_old_outcomes(self) -> None:
        """An outcome that is kept keeps its inputs: Undo may bring it back, and plots need them."""
        plan, outcomes = self.plan, dict(self.outcomes)
        in_use = {*self.last_keys.values(), *map(plan.key_or_none, self.made(plan))}
        spare = [key for key in outcomes if key not in in_use][-SPARE_OUTCOMES:]
        kept = [key for key in outcomes if key in in_use or key in spare]
        for key in kept:
            kept += (outcomes.keys() & outcomes[key].inputs).difference(kept)
        for key in outcomes.keys() - kept:
            self.outcomes.pop(key, None)

    def _follow_renaming(self, plan: Plan) -> None:
        """What an estimate has run stays with it under a new name."""
        old, new = self.plan.active, plan.active
        if old not in plan.estimates and new not in self.plan.estimates:
            for node, key in dict(self.last_keys).items():
                if node.estimate == old:
                    self.last_keys[Node(node.name, new)] = key
