"""The .orebox file: source tables, settings, current results and the view."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from orebox.base.errors import InputError
from orebox.base.registry import STEPS
from orebox.base.step import Step
from orebox.estimators.estimator import AbsentMethod
from orebox.io.archive import Reader, UnknownClass, reading, writing
from orebox.project.plan import Node, Plan
from orebox.project.project import Project

SUFFIX = ".orebox"


class AbsentStep(Step[None]):
    """The settings of a step whose plugin is not installed, kept to be saved again."""

    model_config = ConfigDict(extra="allow")


def save_project(project: Project, path: str | Path) -> None:
    """Replace the file whole, or not at all."""
    plan, outcomes, made = project.plan, dict(project.outcomes), list(project.last_keys)
    with writing(path, "project") as (writer, content):
        content["shared"] = {name: writer.dump(step) for name, step in plan.shared.items()}
        content["estimates"] = {
            estimate: {name: writer.dump(step) for name, step in steps.items()}
            for estimate, steps in plan.estimates.items()
        }
        content["active"], content["view"] = plan.active, project.view
        # Results are filed by step, not by key, so that they outlive a change to how keys are made.
        content["results"] = [
            {"step": node.name, "estimate": node.estimate, "outcome": writer.encode(outcome)}
            for node in made
            if node.estimate in plan.estimates
            for outcome in [outcomes.get(plan.key_or_none(node) or "")]
        ]


def open_project(path: str | Path) -> Project:
    project = Project()
    with reading(path, str(path), "project") as reader:
        content = reader.content
        estimates = {name: _steps(reader, steps) for name, steps in content["estimates"].items()}
        if content["active"] not in estimates:
            raise InputError("its active estimate is missing")
        project.plan = plan = Plan(_steps(reader, content["shared"]), estimates, content["active"])
        project.view = dict(content["view"])
        for saved in content["results"]:
            node = Node(saved["step"], saved["estimate"])
            if not STEPS.loads(node.name):
                continue
            project.last_keys[node] = key = plan.key_or_none(node) or ""
            if key and saved["outcome"] and key not in project.outcomes:
                with suppress(UnknownClass):
                    project.outcomes[key] = reader.decode(saved["outcome"])
    project.missing = _missing_plugins(plan)
    return project


def _steps(reader: Reader, saved: dict[str, Any]) -> dict[str, Step]:
    return {
        name: reader.load(STEPS[name] if STEPS.loads(name) else AbsentStep, dumped)
        for name, dumped in saved.items()
    }


def _missing_plugins(plan: Plan) -> list[str]:
    missing = {}
    for steps in (plan.shared, *plan.estimates.values()):
        for name, step in steps.items():
            if isinstance(step, AbsentStep):
                missing[name] = "step"
            if isinstance(method := dict(step).get("method"), AbsentMethod):
                missing[method.method] = "method"
    return [
        f"The {noun} '{name}' needs a plugin that is not installed. Its settings are kept."
        for name, noun in missing.items()
    ]
