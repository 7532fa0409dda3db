"""What a form learns from the project: lists to choose from, units, and automatic values."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from orebox.base.settings import Settings
from orebox.blocks.lattice import Grid
from orebox.estimators.driver import Trained
from orebox_app.forms.editors import Context
from orebox_app.session import Session


def form_context(session: Session) -> Context:
    def choices(name: str) -> Sequence[str]:
        step, _, attribute = name.partition(".")
        return [str(item) for item in getattr(latest(session, step), attribute, None) or ()]

    def unit(name: str) -> str:
        tables = latest(session, "tables")
        if name == "length":
            known = (getattr(r, "length_unit", None) for r in (tables, latest(session, "readings")))
            return next(filter(None, known), "")
        if tables is None:
            return ""
        return tables.grade_units.get(getattr(session.given("grade"), "grade", None), "")

    return Context(choices, unit)


def latest(session: Session, name: str) -> Any:
    """A step's current result, or else its last one. Only for filling in forms."""
    project = session.project
    last = project.outcomes.get(project.last_keys.get(project.plan.node(name), ""))
    current = project.result(name)
    return last.result if current is None and last else current


def derived_values(session: Session, name: str) -> Any:
    """What the step's automatic settings came to, by field, while its result is current.

    A result tells us through its `settings`, or through fields named as the settings are.
    """
    result = session.project.result(name)
    if isinstance(result, Trained):
        models = list(result.models.values())
        return {"method": models[0].settings} if len(models) == 1 else None
    if isinstance(result, Grid):
        return {"block_size": result.size, "origin": result.corner, "block_counts": result.counts}
    if isinstance(settings := getattr(result, "settings", None), Settings):
        return settings
    values = (
        {f.name: getattr(result, f.name) for f in fields(result)} if is_dataclass(result) else {}
    )
    return {name: value for name, value in values.items() if _is_plain(value)}


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return len(value) <= 12 and all(map(_is_plain, value))
    return isinstance(value, int | float | str | Settings)
