"""Settings are declared once. Forms, flags, project files and the reference are derived."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from orebox.base.text.docstrings import Documented
from orebox.base.text.numerals import numeral

REQUIRED: Any = ...

Unit = Literal["length", "grade", "degrees", "percent"]
Names = str | tuple[str, ...]


class Settings(BaseModel, metaclass=Documented):
    """Frozen, validated choices. A field left as `None` is derived from the data."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, protected_namespaces=()
    )

    own_doc: ClassVar[str]
    cited_paper: ClassVar[str] = ""

    @classmethod
    def doc_example(cls) -> list[str]:
        return []

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})

    def changed(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        fields = type(self).model_fields
        return {
            name: value
            for name, value in self
            if name not in fields or value != fields[name].default
        }

    def described(self, derived: Mapping[str, Any] | None = None) -> dict[str, str]:
        """Each field's title, with its value in words. `derived` is what blanks came to."""
        return {
            field.title or name: _described(field, getattr(self, name), (derived or {}).get(name))
            for name, field in type(self).model_fields.items()
        }

    def in_words(self) -> str:
        parts = "; ".join(f"{title.lower()} {words}" for title, words in self.described().items())
        return f"({parts})"


def settings_in(value: Any) -> Iterator[Settings]:
    """All the settings within a value, however deep."""
    if isinstance(value, Settings):
        yield value
    if isinstance(value, Settings | dict | tuple | list):
        for part in value if isinstance(value, tuple | list) else dict(value).values():
            yield from settings_in(part)


def in_words(value: Any) -> str:
    match value:
        case None:
            return "automatic"
        case bool():
            return "yes" if value else "no"
        case float():
            return numeral(value)
        case tuple() | list():
            parts = [in_words(part) for part in value]
            return ("; " if any("," in part for part in parts) else ", ").join(parts) or "none"
        case dict():
            return "; ".join(f"{key}: {in_words(part)}" for key, part in value.items()) or "none"
        case Settings():
            return value.in_words()
    return str(value)


@dataclass(frozen=True)
class Presentation:
    """How the front ends offer a setting."""

    unit: Unit | None = None
    flag: str | None = None
    advanced: bool = False
    hidden: bool = False
    choices: str | None = None
    parts: tuple[str, ...] = ()
    blank: str = "Automatic"
    labels: Mapping[Any, str] | None = None
    suggest: Names = ()
    suggest_values: Names = ()


def setting(
    default: Any,
    title: str,
    help: str,
    *,
    unit: Unit | None = None,
    flag: str | None = None,
    advanced: bool = False,
    hidden: bool = False,
    choices: str | None = None,
    parts: tuple[str, ...] = (),
    blank: str = "Automatic",
    labels: Mapping[Any, str] | None = None,
    suggest: Names = (),
    suggest_values: Names = (),
    **bounds: Any,
) -> Any:
    """Declare a field of a `Settings` class.

    `flag` replaces the command-line flag made from the field's name. `hidden` keeps a field out
    of generated forms because a plot or dialog edits it. `choices` names the list to choose from
    as "step.attribute" of an earlier result. `parts` labels the members of a tuple. `blank` is
    what a form shows for `None`, where that means something else, such as "No cap". `labels`
    gives the words for those options of a `Literal` that do not speak for themselves.

    `suggest` offers names to pick where others may be typed too: a tuple of them, or lists named
    as for `choices`, with spaces between. In a dict it serves the keys, and `suggest_values` the
    values.
    """
    field: Any = Field(default, title=title, description=help, **bounds)
    field.metadata.append(
        Presentation(
            unit, flag, advanced, hidden, choices, parts, blank, labels, suggest, suggest_values
        )
    )
    return field


def presentation(field: FieldInfo) -> Presentation:
    return next((item for item in field.metadata if isinstance(item, Presentation)), Presentation())


def flag_name(name: str, field: FieldInfo) -> str:
    return (presentation(field).flag or name).removeprefix("--").replace("_", "-")


def option_in_words(field: FieldInfo, option: Any) -> str:
    """A fixed option, such as "minimum-curvature", as it reads in a list. Units stay as typed."""
    words = option.replace("-", " ").replace("_", " ") if isinstance(option, str) else ""
    plain = words[0].upper() + words[1:] if len(words) > 3 and "/" not in words else str(option)
    return (presentation(field).labels or {}).get(option, plain)


def _described(field: FieldInfo, value: Any, derived: Any) -> str:
    if isinstance(value, str) and presentation(field).labels:
        return option_in_words(field, value)
    came_to = f" ({in_words(derived)})" if value is None and derived is not None else ""
    return field_in_words(field, value) + came_to


def field_in_words(field: FieldInfo, value: Any) -> str:
    """As `in_words`, but a blank says what it means in this field, or for this type."""
    if value is not None:
        return in_words(value)
    if (blank := presentation(field).blank) == Presentation.blank:
        blank = getattr(bare_type(field.annotation)[0], "blank", blank)
    return blank.lower()


def bare_type(annotation: Any) -> tuple[Any, bool]:
    """A type without its annotations and its `| None`, and whether it had the latter."""
    members = get_args(annotation)
    if get_origin(annotation) is Annotated:
        return bare_type(members[0])
    if get_origin(annotation) in (Union, UnionType) and NoneType in members:
        others = [member for member in members if member is not NoneType]
        return (bare_type(others[0])[0] if len(others) == 1 else annotation), True
    return annotation, False


_REASONS = {
    "too_long": "Give at most {max_length:,} values, not {actual_length:,}",
    "string_too_long": "Use at most {max_length:,} characters",
}


def problems(error: ValidationError) -> list[tuple[tuple[str, ...], str]]:
    """Each rejected field's path, with the reason in plain words."""
    return [
        (
            tuple(part for part in problem["loc"] if isinstance(part, str)),
            _REASONS[problem["type"]].format(**problem["ctx"])
            if problem["type"] in _REASONS
            else problem["msg"].removeprefix("Value error, "),
        )
        for problem in error.errors()
    ]


def _ascending(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError("Give the smaller value first")
    return span


Length = Annotated[float, Field(gt=0)]
Span = Annotated[tuple[Length, Length], AfterValidator(_ascending)]
Lengths = tuple[Length, Length, Length]
Triple = tuple[float, float, float]

LARGEST = 1e15
# Whatever is typed or stored, sums and products of these stay finite.
Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Place = tuple[Number, Number, Number]
