"""What forms and views learn from the project: lists to choose from, and units."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from orebox.base.feedback import Feedback
from orebox.base.step import Step
from orebox.project.plan import Node
from orebox_app.forms.editors import Context
from orebox_app.session import Session
lazy from orebox.project.formula_columns import formula_columns


def form_context(session: Session, kind: type[Step]) -> Context:
    def unit(name: str) -> str:
        return length_unit(session) if name == "length" else _grade_unit(session, kind)

    def columns() -> Callable[[Feedback], Any]:
        project = session.snapshot()
        return lambda _: formula_columns(project, kind.name)

    return Context(partial(choices, session), unit, columns)


def choices(session: Session, name: str) -> Sequence[str]:
    """The list that a setting names as "step.attribute": of its result, or else its settings.

    In "step.attribute:step.setting" the attribute holds several lists, and the setting picks one.
    """
    source, _, key = name.partition(":")
    step, _, attribute = source.partition(".")
    owners = _latest(session, step), session.given(step)
    found: Any = (
        next((getattr(own, attribute) for own in owners if hasattr(own, attribute)), ()) or ()
    )
    if key and found:
        step, _, field = key.partition(".")
        found = found.get(getattr(session.given(step), field, None), ())
    return [str(item) for item in found]


def length_unit(session: Session) -> str:
    """As imported, or else as stated for the tonnes."""
    sources = _latest(session, "tables"), _latest(session, "readings"), session.given("tonnage")
    return next(filter(None, (getattr(source, "length_unit", None) for source in sources)), "")


def _grade_unit(session: Session, kind: type[Step]) -> str:
    """A step that all the estimates share has a unit only if their grades agree on one."""
    plan, stated = session.project.plan, getattr(_latest(session, "tables"), "grade_units", {})
    estimates = [plan.active] if kind.per_estimate else plan.estimates
    grades = (getattr(plan.given(Node("grade", name)), "grade", None) for name in estimates)
    first, *others = {stated.get(grade, "") for grade in grades}
    return "" if others else first


def _latest(session: Session, name: str) -> Any:
    return session.project.latest(session.project.plan.node(name))
