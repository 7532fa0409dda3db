"""A flag for each declared setting: reading its words, and spelling a value as words."""

import argparse
import glob
import json
import os
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from orebox.base.errors import InputError
from orebox.base.settings import Presentation, Settings, bare_type, field_in_words, presentation
from orebox.base.source import Source
from orebox.estimators.estimator import Estimator

AUTOMATIC = "auto"


@dataclass(frozen=True)
class Flag:
    """`path` leads from the step to the field, through any nested settings."""

    option: str
    step: str
    path: tuple[str, ...]
    field: FieldInfo

    @property
    def kind(self) -> Any:
        return bare_type(self.field.annotation)[0]

    @property
    def members(self) -> list[Any]:
        """The type of each word: one, a fixed number, or one followed by `...` for any number."""
        if get_origin(self.kind) is dict:
            return [get_args(self.kind)[1], ...]
        return list(get_args(self.kind)) if get_origin(self.kind) is tuple else [self.kind]

    @property
    def help(self) -> str:
        shown = presentation(self.field)
        default = self.field.get_default(call_default_factory=True)
        if self.field.is_required() or default in ((), {}, "") or self.kind is Source:
            return self.field.description or ""
        if default is None and shown.blank == Presentation.blank:
            return self.field.description or ""
        return f"{self.field.description} (default: {field_in_words(self.field, default)})"

    def add_to(self, group: Any) -> None:
        options: dict[str, Any] = {"metavar": self._metavar()}
        if self.kind is bool:
            options = {"action": argparse.BooleanOptionalAction}
        elif self.members[-1] is ...:
            options |= {"nargs": "*", "action": "extend"}
        elif len(self.members) > 1:
            options |= {"nargs": len(self.members)}
        help = self.help.replace("%", "%%")
        group.add_argument(self.option, dest=self.option, help=help, **options)

    def read(self, words: Any) -> Any:
        """What was typed, in a form that the settings class validates."""
        member = bare_type(self.members[0])[0]
        try:
            if get_origin(self.kind) is dict:
                pairs = [_pair(word) for word in words]
                return {key: _value(member, word) for key, word in pairs}
            if isinstance(words, list) and member is Source:
                return [path for word in words for path in _matching(word)]
            if isinstance(words, list):
                return [_value(member, word) for word in words]
            automatic = words == AUTOMATIC and member in (int, float)
            return None if automatic else _value(member, words)
        except ValueError as error:
            raise InputError(f"{self.option}: {error}") from error

    def spell(self, value: Any) -> list[str]:
        if isinstance(value, bool):
            return [self.option if value else self.option.replace("--", "--no-", 1)]
        if isinstance(value, dict):
            return [self.option, *(f"{key}={_word(part)}" for key, part in value.items())]
        if isinstance(value, tuple):
            return [self.option, *map(_word, value)]
        word = value.name if isinstance(value, Estimator) else _word(value)
        return [f"{self.option}={word}"] if word.startswith("-") else [self.option, word]

    def _metavar(self) -> str | tuple[str, ...]:
        member = bare_type(self.members[0])[0]
        if get_origin(self.kind) is dict:
            return "NAME=VALUE"
        if parts := presentation(self.field).parts:
            return tuple(part.upper().replace(" ", "_") for part in parts)
        if get_origin(member) is Literal:
            return "{" + ",".join(map(_dashed, get_args(member))) + "}"
        names = {Source: "FILE", int: "N", float: "NUMBER", str: "NAME", Estimator: "NAME"}
        return names.get(member, "JSON")


def _matching(word: str) -> list[str]:
    """The files that `*` and `?` stand for, which Windows' shells leave to the program."""
    pattern = word.replace("[", "[[]")
    return [word] if os.path.lexists(word) else sorted(glob.glob(pattern)) or [word]  # noqa: PTH207


def _value(kind: Any, word: Any) -> Any:
    if get_origin(kind) is Literal:
        return next((own for own in get_args(kind) if _dashed(own) == _dashed(word)), word)
    if kind in (bool, int, float, str, Source) or not word.startswith(("{", "[")):
        return word
    return json.loads(word)


def _word(value: Any) -> str:
    match value:
        case None:
            return AUTOMATIC
        case Source():
            return value.path
        case float():
            return repr(value).removesuffix(".0")
        case Estimator() if not value.changed():
            return value.name
        case Settings() | tuple():
            return json.dumps(_plain(value))
    return str(value)


def _plain(value: Any) -> Any:
    match value:
        case Source():
            return value.path
        case Estimator():
            return {"method": value.name, **_plain(value.changed())}
        case Settings():
            return _plain(value.changed())
        case dict():
            return {key: _plain(part) for key, part in value.items()}
        case tuple():
            return [_plain(part) for part in value]
    return value


def _pair(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals:
        raise ValueError(f"give NAME=VALUE, not '{word}'.")
    return key, value


def _dashed(choice: Any) -> str:
    return str(choice).lower().replace(" ", "-").replace("_", "-")
