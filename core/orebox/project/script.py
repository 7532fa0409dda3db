"""A step, with all that it needs, as a Python script."""

from typing import Any

from orebox.base.settings import Settings
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.estimators.estimator import Estimator
from orebox.project.plan import Plan
from orebox.project.project import Project

# What a script or command calls the project, for what only its file can supply.
SAVED = "project.orebox"


def as_python(project: Project, name: str) -> str:
    plan = project.plan
    nodes = plan.lineage(plan.node(name))
    lines = ["import orebox as ob", ""]
    if any(_from_plugin(plan.step(node)) for node in nodes):
        lines.append("ob.load_plugins()")
    given = {node: step for node in nodes if (step := plan.given(node)) is not None}
    shared = {node.name: step for node, step in given.items() if not step.for_one_estimate}
    lines += ["project = ob.Project(", *map(_argument, shared.values()), ")"]
    estimates = [own for own in plan.estimates if any(node.estimate == own for node in nodes)]
    for estimate in estimates:
        lines += _estimate_lines(estimate, estimates)
        own = [s for node, s in given.items() if s.for_one_estimate and node.estimate == estimate]
        lines += ["project.set(", *map(_argument, own), ")"] if own else []
    if estimates[-1] != plan.active:
        lines.append(f"project.adopt(project.plan.with_estimate({plan.active!r}))")
    return "\n".join([*lines, f"result = project.run({name!r})", ""])


def _estimate_lines(estimate: str, estimates: list[str]) -> list[str]:
    if estimate != estimates[0]:
        return [f"project.adopt(project.plan.with_estimate({estimate!r}, copy=False))"]
    if estimate != Plan().active:
        return [f"project.adopt(project.plan.with_estimate_renamed({estimate!r}))"]
    return []


def _from_plugin(settings: Settings) -> bool:
    kinds = [type(settings), *(type(part) for _, part in settings if isinstance(part, Settings))]
    return any(not kind.__module__.startswith("orebox.") for kind in kinds)


def _argument(step: Step) -> str:
    if step.name == "versions":
        return f'    ob.open_project("{SAVED}").step("versions"),'
    return f"    {_call(step)},"


def _call(settings: Step | Estimator) -> str:
    given = ", ".join(f"{name}={_literal(value)}" for name, value in settings.changed().items())
    if type(settings).__module__.startswith("orebox."):
        return f"ob.{type(settings).__name__}({given})"
    registry = "STEPS" if isinstance(settings, Step) else "ESTIMATORS"
    return f"ob.{registry}[{settings.name!r}]({given})"


def _literal(value: Any) -> str:
    match value:
        case Source():
            return repr(value.path)
        case Estimator():
            return _call(value)
        case Settings():
            return _literal(value.changed())
        case dict():
            return (
                "{" + ", ".join(f"{key!r}: {_literal(part)}" for key, part in value.items()) + "}"
            )
        case tuple():
            return "[" + ", ".join(map(_literal, value)) + "]"
    return repr(value)
