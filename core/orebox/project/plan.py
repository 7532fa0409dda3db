"""A plan is every setting in a project. It never changes, so undo is a list of plans."""

import hashlib
import inspect
import json
from annotationlib import Format
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from pydantic import ValidationError

from orebox.base.errors import InputError
from orebox.base.registry import BUILT_IN_STEPS, STEPS
from orebox.base.step import Step

FIRST_ESTIMATE = "Estimate 1"
EACH, SETTINGS_OF = "each_", "settings_of_"


class NotSetUp(InputError):
    """A step is needed, and has a setting with no default."""

    def __init__(self, kind: type[Step]) -> None:
        super().__init__(f"Set up '{kind.title}' first.")
        self.step_name = kind.name


class Node(NamedTuple):
    """A step as one estimate sees it. Estimates with equal keys for it share its result."""

    name: str
    estimate: str


Wiring = dict[str, Node | dict[str, Node]]


@dataclass(frozen=True, eq=False)
class Plan:
    shared: dict[str, Step] = field(default_factory=dict)
    estimates: dict[str, dict[str, Step]] = field(default_factory=lambda: {FIRST_ESTIMATE: {}})
    active: str = FIRST_ESTIMATE
    _keys: dict[Node, str] = field(default_factory=dict, init=False, repr=False)

    def node(self, name: str) -> Node:
        return Node(name, self.active)

    def given(self, node: Node) -> Step | None:
        """The step, if the user has set it up."""
        return self.estimates[node.estimate].get(node.name, self.shared.get(node.name))

    def step(self, node: Node) -> Step:
        """The step as the user set it up, or else with its defaults."""
        if (given := self.given(node)) is not None:
            return given
        kind = STEPS[node.name]
        try:
            return kind()
        except ValidationError:
            raise NotSetUp(kind) from None

    def with_step(self, step: Step) -> Plan:
        shared, own = self.shared, self.estimates[self.active]
        if step.for_one_estimate:
            own = {**own, step.name: step}
        else:
            shared, own = {**shared, step.name: step}, _without(own, step.name)
        return Plan(shared, {**self.estimates, self.active: own}, self.active)

    def without_step(self, name: str) -> Plan:
        own = self.estimates[self.active]
        shared = self.shared if name in own else _without(self.shared, name)
        return Plan(shared, {**self.estimates, self.active: _without(own, name)}, self.active)

    def with_estimate(self, name: str, copy: bool = True) -> Plan:
        """With this estimate active. A new one starts as a copy of the one that was, or empty."""
        steps = self.estimates.get(name, self.estimates[self.active] if copy else {})
        return Plan(self.shared, {**self.estimates, name: steps}, name)

    def without_estimate(self, name: str) -> Plan:
        if not (kept := _without(self.estimates, name)):
            raise InputError("A project needs at least one estimate.")
        return Plan(self.shared, kept, self.active if self.active in kept else next(iter(kept)))

    def with_estimate_renamed(self, name: str) -> Plan:
        if name != self.active and name in self.estimates:
            raise InputError(f"There is already an estimate named '{name}'.")
        renamed = {name if old == self.active else old: own for old, own in self.estimates.items()}
        return Plan(self.shared, renamed, name)

    def wiring(self, node: Node, method: str = "run") -> Wiring:
        """The nodes that feed each parameter of one of the step's methods."""
        if node.name not in BUILT_IN_STEPS and node.name in upstream(node.name):
            raise InputError(f"The step '{node.name}' needs its own result. Correct its plugin.")
        wires: Wiring = {}
        step = self.given(node)
        for parameter, optional in parameters(getattr(STEPS[node.name], method)).items():
            if (name := step_named(parameter)) not in STEPS:
                continue
            if step is not None and not step.needs(name):
                continue
            each = parameter.startswith(EACH)
            sources = {
                estimate: Node(name, estimate)
                for estimate in (self.estimates if each else [node.estimate])
                if not optional or self.given(Node(name, estimate)) is not None
            }
            if sources:
                wires[parameter] = sources if each else sources[node.estimate]
        return wires

    def inputs(self, node: Node) -> Iterator[Node]:
        """The nodes whose results it takes."""
        return nodes_of(of_results(self.wiring(node)))

    def lineage(self, *nodes: Node, run: bool = False) -> list[Node]:
        """The nodes and all that bear on them, or only all that must `run`, sources first."""
        ordered: dict[Node, None] = {}

        def visit(node: Node) -> None:
            if node not in ordered:
                for source in self.inputs(node) if run else nodes_of(self.wiring(node)):
                    visit(source)
                ordered[node] = None

        for node in nodes:
            visit(node)
        return list(ordered)

    def key(self, node: Node) -> str:
        """A hash of the step's settings and its inputs' keys."""
        if node not in self._keys:
            inputs = through(self.wiring(node), self.key)
            text = json.dumps([node.name, self.step(node).model_dump(mode="json"), inputs])
            self._keys[node] = hashlib.sha256(text.encode()).hexdigest()[:32]
        return self._keys[node]

    def key_or_none(self, node: Node) -> str | None:
        """`None` while the step, or one that it needs, is not set up."""
        try:
            return self.key(node)
        except InputError:
            return None


def nodes_of(wiring: Wiring) -> Iterator[Node]:
    for wire in wiring.values():
        yield from wire.values() if isinstance(wire, dict) else [wire]


def of_results(wiring: Wiring) -> Wiring:
    """Without the parameters that take only a step's settings."""
    return {name: wire for name, wire in wiring.items() if not name.startswith(SETTINGS_OF)}


def through(wiring: Wiring, read: Callable[[Node], Any]) -> dict[str, Any]:
    """The wiring, with each node replaced by what is read from it."""
    return {
        parameter: {name: read(node) for name, node in wire.items()}
        if isinstance(wire, dict)
        else read(wire)
        for parameter, wire in wiring.items()
    }


def upstream(name: str) -> set[str]:
    """Every step that can feed this one, however indirectly, the optional ones included."""
    found, waiting = set[str](), [name]
    while waiting:
        names = set(map(step_named, parameters(STEPS[waiting.pop()].run)))
        waiting += (fresh := {source for source in names - found if source in STEPS})
        found |= fresh
    return found


def opt_in_steps() -> frozenset[str]:
    """The steps that others use only once the user has set them up."""
    return _opt_in(tuple(STEPS.entries))


@cache
def _opt_in(_registered: tuple[str, ...]) -> frozenset[str]:
    uses = [
        (step_named(name), optional)
        for kind in STEPS
        for name, optional in parameters(kind.run).items()
    ]
    needed = {name for name, optional in uses if not optional}
    return frozenset(name for name, _ in uses if name in STEPS and name not in needed)


@cache
def parameters(method: Callable[..., Any]) -> dict[str, bool]:
    """A method's parameters, and whether each is optional."""
    signature = inspect.signature(method, annotation_format=Format.STRING).parameters
    return {name: parameter.default is None for name, parameter in signature.items()}


def step_named(parameter: str) -> str:
    return parameter.removeprefix(EACH).removeprefix(SETTINGS_OF)


def _without(steps: dict[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in steps.items() if key != name}
