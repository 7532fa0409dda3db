"""Settings as a plain table: a line for each value, however deeply it is nested."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic.fields import FieldInfo

from orebox.base.settings import (
    Presentation,
    Settings,
    field_in_words,
    option_in_words,
    presentation,
    settings_in,
)
from orebox.base.source import Source
from orebox.base.text.numerals import numeral

AUTOMATIC = Presentation.blank.lower()


def values_used(settings: Settings, derived: Any = None, length_unit: str = "") -> dict[str, str]:
    """`derived` is what blanks came to. A blank that came to nothing had no part, and no line."""
    units = {"length": length_unit, "degrees": "°", "percent": "%"}
    return dict(_lines(settings, derived, "", units))


def _lines(
    settings: Settings, derived: Any, owner: str, units: dict[str, str]
) -> Iterator[tuple[str, str]]:
    known = dict(derived) if isinstance(derived, Settings | Mapping) else {}
    for name, field in type(settings).model_fields.items():
        title = field.title or name
        title = f"{owner}: {title[0].lower()}{title[1:]}" if owner else title
        value, came_to = getattr(settings, name), known.get(name)
        if value is None and came_to is not None:
            lines = _value(title, field, came_to, None, units)
            yield from ((key, f"{words} ({AUTOMATIC})") for key, words in lines)
        elif value is not None:
            yield from _value(title, field, value, came_to, units)
        elif (words := field_in_words(field, None)) not in (AUTOMATIC, "no file"):
            yield title, words


def _value(
    title: str, field: FieldInfo, value: Any, derived: Any, units: dict[str, str]
) -> Iterator[tuple[str, str]]:
    shown = presentation(field)
    nested = any(not isinstance(own, Source) for own in settings_in(value))
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _value(f"{title}: {key}", field, part, None, units)
    elif nested and isinstance(value, Settings):
        if isinstance(kind := getattr(type(value), "title", None), str):
            yield title, kind
        yield from _lines(value, derived, title, units)
    elif nested:
        for number, part in enumerate(value, 1):
            yield from _value(f"{title}, no. {number}", field, part, None, units)
    elif value not in ((), ""):
        parts = value if isinstance(value, tuple) else (value,)
        named = ", ".join(shown.parts).lower() if len(parts) == len(shown.parts) else ""
        about = "; ".join(filter(None, [named, units.get(shown.unit or "")]))
        yield (
            f"{title} ({about})" if about else title,
            ", ".join(_words(field, own) for own in parts),
        )


def _words(field: FieldInfo, value: Any) -> str:
    if value == AUTOMATIC:
        return "judged from the data: see the findings"
    if isinstance(value, float):
        return numeral(value, 5, thousands="")
    return (
        option_in_words(field, value)
        if presentation(field).labels
        else field_in_words(field, value)
    )
