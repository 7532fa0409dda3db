"""A command's flags as plain data, from which other programs, such as QGIS, build their forms."""

from typing import Any, Literal, get_args, get_origin

from pydantic_core import to_jsonable_python

from orebox.base.registry import ESTIMATORS, STEPS
from orebox.base.settings import bare_type, presentation
from orebox.base.source import Source
from orebox.project.plan import opt_in_steps
from orebox_app.flags.commands import COMMANDS
from orebox_app.flags.flag import Flag
from orebox_app.flags.flagset import FlagSet

TYPES = {bool: "boolean", int: "integer", float: "number", str: "text", Source: "file"}


def description(name: str) -> dict[str, Any]:
    command = COMMANDS[name]
    assert command.step
    general = FlagSet(command.step, None)
    optional = {*opt_in_steps(), "simulation"} - {command.step}
    methods = {
        method.name: {
            "title": method.title,
            "help": " ".join(method.own_doc.split()),
            "flags": list(map(_flag, FlagSet(command.step, method).flags[len(general.flags) :])),
        }
        for method in (ESTIMATORS if "model" in general.steps else ())
    }
    return {
        "summary": command.summary,
        "flags": list(map(_flag, general.flags)),
        "methods": methods,
        "optional_steps": {step: STEPS[step].title for step in general.steps if step in optional},
    }


def _flag(flag: Flag) -> dict[str, Any]:
    """`words` is how many values follow the flag, or `None` for any number."""
    member, shown = bare_type(flag.members[0])[0], presentation(flag.field)
    choices = list(get_args(member)) if get_origin(member) is Literal else None
    plain = get_origin(flag.kind) is not dict
    required = flag.field.is_required()
    return {
        "option": flag.option,
        "step": flag.step,
        "group": STEPS[flag.step].title,
        "title": flag.field.title,
        "help": flag.help,
        "type": "choice" if choices and plain else TYPES.get(member, "text") if plain else "pairs",
        "choices": choices,
        "words": None if flag.members[-1] is ... else len(flag.members),
        "parts": shown.parts,
        "unit": shown.unit,
        "default": None if required else to_jsonable_python(flag.field.default),
        "required": required and len(flag.path) == 1,
        "advanced": shown.advanced or shown.hidden,
    }
