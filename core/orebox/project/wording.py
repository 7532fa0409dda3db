"""Messages name a setting by its flag. The window and the report name it by its title."""

import re
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from orebox.base.registry import STEPS
from orebox.base.settings import bare_type, flag_name, option_in_words

FLAG_AND_WORD = re.compile(r"(?<!\S)--([a-z]+(?:-[a-z]+)*)(?: ([a-z]+(?:-[a-z]+)*)\b)?")


def without_flags(message: str) -> str:
    """Turns "Give --far-collars keep" into "Give 'Far-off collars: Keep'"."""
    return FLAG_AND_WORD.sub(_titled, message)


def _titled(match: re.Match[str]) -> str:
    flag, word = match.groups()
    if (field := _field_of(flag)) is None:
        return match[0]
    kind = bare_type(field.annotation)[0]
    if get_origin(kind) is Literal and word in get_args(kind):
        return f"'{field.title}: {option_in_words(field, word)}'"
    return f"'{field.title}'" + (f" {word}" if word else "")


def _field_of(flag: str) -> FieldInfo | None:
    fields = (item for kind in STEPS for item in kind.model_fields.items())
    return next((field for name, field in fields if flag_name(name, field) == flag), None)
