"""A form for any `Settings` class, with a row for each declared field."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtWidgets import QLabel, QWidget

from orebox.base.errors import InputError
from orebox.base.formula import Calculation
from orebox.base.settings import (
    Names,
    Presentation,
    Settings,
    bare_type,
    option_in_words,
    presentation,
    problems,
)
from orebox.base.source import Source
from orebox.estimators.estimator import Estimator
from orebox_app import widgets
from orebox_app.forms import editors
from orebox_app.forms.editors import ChoiceEditor, Context, Editor, LineEditor, SettingsEditor
from orebox_app.forms.files import FileEditor
from orebox_app.forms.groups import ListEditor, MappingEditor, NumbersEditor, PairEditor
from orebox_app.forms.nested import MethodEditor, OptionalForm, VariantEditor
from orebox_app.forms.preview import CalculationsEditor
from orebox_app.preferences import Preferences
from orebox_app.widgets import column, holding, label, row, say, set_look, tip

LONGEST_SIDE_LABEL = 22
LONGEST_SIDE_CHOICE = 18
LONG_TEXT = 100


class Invalid(InputError):
    """A form has a fault, which it shows beside the field."""


class FieldRow(QWidget):
    """A field's label, editor, complaint and help."""

    def __init__(self, name: str, field: FieldInfo, context: Context, with_help: bool) -> None:
        super().__init__()
        self._title = field.title or name.replace("_", " ").capitalize()
        self._unit, self._context = presentation(field).unit, context
        self.editor = editor_for(field.annotation, field, context)
        self.title = label(self._title)
        self.problem = label(role="error")
        hints = [label(field.description, "help")] if with_help and field.description else []
        self.setLayout(column(*self._arranged(hints), spacing=2))
        self.problem.hide()
        self.setToolTip(tip(f"{field.description or ''} {_bounds(field)}".strip()))
        self.editor.failed.connect(self.complain)
        self.touched = False
        self.editor.edited.connect(self._touch)

    def _touch(self) -> None:
        self.touched = True

    def _arranged(self, hints: list[QLabel]) -> list[Any]:
        title, editor, problem = self.title, self.editor, self.problem
        if isinstance(editor, editors.CheckEditor):
            return [editor, problem, *hints]
        if isinstance(editor, MethodEditor):
            return [title, problem, editor]
        if isinstance(editor, Form | OptionalForm | ListEditor):
            return [title, *hints, problem, editor]
        choices = editor.shown.values() if isinstance(editor, editors.ChoiceEditor) else ()
        long_choice = any(len(words) > LONGEST_SIDE_CHOICE for words in choices)
        if editor.wide or long_choice or len(self._title) > LONGEST_SIDE_LABEL:
            return [title, editor, problem, *hints]
        line = row(title, editor)
        line.setStretch(0, 4)
        line.setStretch(1, 5)
        return [line, problem, *hints]

    def complain(self, message: str, early: bool = False) -> None:
        _say_fault(self.problem, message, early)

    def refresh(self, derived: Any) -> None:
        symbol = {"degrees": "°", "percent": "%"}.get(self._unit or "")
        symbol = symbol or (self._unit and self._context.unit(self._unit))
        self.title.setText(f"{self._title} ({symbol})" if symbol else self._title)
        self.editor.refresh(derived)


class Form(SettingsEditor):
    """`value()` is the validated settings. If there are none it raises `Invalid`, with each fault
    shown beside its field: in red once the user has typed there, or on `insist`.

    Hidden fields keep the values that `set_value` gave them.
    """

    def __init__(self, kind: type[Settings], context: Context | None = None) -> None:
        super().__init__()
        self.kind = kind
        self.rows: dict[str, FieldRow] = {}
        self._given: dict[str, Any] = {}
        self.problem = label(role="error")
        plain, advanced = column(self.problem, spacing=9), column(spacing=9)
        self.setLayout(plain)
        self.problem.hide()
        with_help = Preferences.load().field_help
        for name, field in kind.model_fields.items():
            if not presentation(field).hidden:
                self.rows[name] = FieldRow(name, field, context or Context(), with_help)
                self.rows[name].editor.edited.connect(self.edited)
                (advanced if presentation(field).advanced else plain).addWidget(self.rows[name])
        self.advanced = widgets.Fold("Advanced", holding(advanced))
        plain.addWidget(self.advanced)
        if not advanced.count():
            self.advanced.hide()
        self.set_value(None)
        self.refresh()

    def value(self) -> Any:
        values, faults = dict(self._given), {}
        nested: list[str] = []
        unfilled: set[str] = set()
        for name, field_row in self.rows.items():
            try:
                values[name] = field_row.editor.value()
            except Invalid as error:
                nested.append(str(error))
            except InputError as error:
                faults[name] = str(error)
                unfilled |= {name} if isinstance(error, editors.Unfilled) else set()
        settings = None if nested or faults else self._validated(values, faults)
        self._show_faults(faults, unfilled)
        if settings is None:
            raise Invalid(next(iter([*faults.values(), *nested])))
        return settings

    def set_value(self, value: Any) -> None:
        """Show settings, or the defaults for `None`."""
        fields = self.kind.model_fields
        self._given = {
            name: field.get_default(call_default_factory=True)
            for name, field in fields.items()
            if not field.is_required()
        } | dict(value or {})
        for name, field_row in self.rows.items():
            field_row.editor.set_value(self._given.get(name))
            field_row.touched = False
        self._show_faults({}, set())

    def insist(self) -> None:
        """Turn all that is still wanted red."""
        for part in (self, *self.findChildren(Form), *self.findChildren(FieldRow)):
            set_look(part.problem, "role", "error")  # type: ignore[attr-defined]

    def refresh(self, derived: Any = None) -> None:
        """`derived` is settings, or a mapping by field, with the automatic values filled in."""
        known = dict(derived) if isinstance(derived, Settings | Mapping) else {}
        for name, field_row in self.rows.items():
            field_row.refresh(known.get(name))

    def _validated(self, values: dict[str, Any], faults: dict[str, str]) -> Settings | None:
        try:
            return self.kind(**values)
        except ValidationError as error:
            for path, reason in problems(error):
                name = path[0] if path and path[0] in self.rows else ""
                faults.setdefault(name, _remedy(reason))
        return None

    def _show_faults(self, faults: dict[str, str], unfilled: set[str]) -> None:
        untouched = {name for name, field_row in self.rows.items() if not field_row.touched}
        _say_fault(self.problem, faults.get("", ""), len(untouched) == len(self.rows))
        for name, field_row in self.rows.items():
            field_row.complain(faults.get(name, ""), name in untouched | unfilled)
            if name in faults and self.advanced.isAncestorOf(field_row):
                self.advanced.heading.setChecked(True)


def _say_fault(problem: QLabel, message: str, early: bool) -> None:
    say(problem, message)
    set_look(problem, "role", "muted" if early else "error")


def editor_for(annotation: Any, field: FieldInfo, context: Context, item: bool = False) -> Editor:
    """The editor for a field's type, or for the type of an `item` of it."""
    kind, optional = bare_type(annotation)
    shown = presentation(field)
    blank = shown.blank if optional else None
    if options := _options(kind, field, context):
        return ChoiceEditor(options, blank)
    if kind is bool:
        yes_no = {True: "Yes", False: "No"}
        return ChoiceEditor(lambda: yes_no, blank) if optional or item else _check(field)
    if kind is str and shown.suggest:
        return editors.NameEditor(partial(_suggested, shown.suggest, context), blank)
    if kind in (int, float, str):
        line = LineEditor(str if kind is str else editors.parse_number, blank)
        line.wide = any(getattr(own, "max_length", 0) > LONG_TEXT for own in field.metadata)
        return line
    if kind is Source:
        return FileEditor(field.title or "", optional=optional)
    if kind is Estimator and not optional:
        return MethodEditor(lambda method: Form(method, context), brief=item)
    if isinstance(kind, type) and issubclass(kind, Settings) and kind is not Estimator:
        if blank is not None:
            return OptionalForm(kind, lambda nested: _indented(Form(nested, context)), blank)
        return Form(kind, context) if item else _indented(Form(kind, context))
    if (kinds := get_args(kind)) and all(hasattr(own, "model_fields") for own in kinds):
        return VariantEditor(kinds, lambda variant: Form(variant, context))
    return _collection_editor(kind, field, context, blank) or editors.json_editor(kind, blank)


def _collection_editor(
    kind: Any, field: FieldInfo, context: Context, blank: str | None
) -> Editor | None:
    origin, members, shown = get_origin(kind), get_args(kind), presentation(field)
    if origin is dict and members:
        keys, plain = members[0], FieldInfo(title=field.title)
        plain.metadata.append(Presentation(suggest=shown.suggest_values))
        return MappingEditor(
            lambda: PairEditor(
                editor_for(keys, field, context, True), editor_for(members[1], plain, context, True)
            ),
            blank,
        )
    if origin not in (tuple, list) or not members:
        return None
    if origin is tuple and members[-1] is not ...:
        numeric = all(bare_type(member)[0] in (int, float) for member in members)
        return NumbersEditor(shown.parts or [""] * len(members), blank) if numeric else None
    member = bare_type(members[0])[0]
    if options := _options(member, field, context):
        return editors.TickEditor(options, blank)
    if member is Calculation:
        return CalculationsEditor(lambda: Form(member, context), context)
    if member is Source:
        return FileEditor(field.title or "", many=True)
    if member in (int, float, str):
        line = LineEditor(editors.parse_words if member is str else editors.parse_numbers, blank)
        line.wide = True
        if shown.blank != Presentation.blank:
            line.line.setPlaceholderText(shown.blank)
        return line
    return ListEditor(lambda: editor_for(member, field, context, True), blank)


def _options(kind: Any, field: FieldInfo, context: Context) -> Callable[[], dict[Any, str]] | None:
    if get_origin(kind) is Literal:
        return lambda: {option: option_in_words(field, option) for option in get_args(kind)}
    if kind is str and (choices := presentation(field).choices):
        return lambda: {option: option for option in context.choices(choices)}
    return None


def _suggested(suggest: Names, context: Context) -> list[str]:
    if not isinstance(suggest, str):
        return list(suggest)
    return list(dict.fromkeys(name for part in suggest.split() for name in context.choices(part)))


def _check(field: FieldInfo) -> Editor:
    return editors.CheckEditor(field.title or "")


def _indented(form: Form) -> Form:
    if layout := form.layout():
        layout.setContentsMargins(12, 2, 0, 2)
    return form


def _bounds(field: FieldInfo) -> str:
    words = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
    limits = [
        f"{word} {getattr(item, name):,g}".replace(",", " ")
        for item in field.metadata
        for name, word in words.items()
        if getattr(item, name, None) is not None
    ]
    return f"It must be {' and '.join(limits)}." if limits else ""


def _remedy(reason: str) -> str:
    if "at least 1 character" in reason:
        return "Fill this in."
    if "at least 1 item" in reason:
        return "Choose at least one."
    if "valid integer" in reason:
        return "Type a whole number."
    return reason.replace("Input should be", "Give a value that is").rstrip(".") + "."
