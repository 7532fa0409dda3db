from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import orebox as ob
from orebox.base.errors import InputError
from orebox.base.registry import ESTIMATORS, STEPS
from orebox.base.settings import Settings, Span, setting
from orebox.base.source import Source
from orebox_app.forms.editors import Context, as_text, parse_number, parse_numbers
from orebox_app.forms.form import Form, Invalid


class Everything(Settings):
    count: int = setting(3, "Count", "How many.", ge=1, le=9)
    reach: float | None = setting(None, "Reach", "How far.", unit="length", gt=0)
    span: Span | None = setting(None, "Span", "From and to.", parts=("Least", "Most"))
    style: Literal["minimum-curvature", "tangential"] = setting("tangential", "Style", "Which.")
    column: str | None = setting(None, "Column", "One.", choices="tables.grades", blank="None")
    columns: tuple[str, ...] = setting((), "Columns", "Several.", choices="tables.grades")
    cuts: tuple[float, ...] = setting((0.1,), "Cuts", "Some numbers.")
    density: dict[str, float] = setting({}, "Density", "By name.")
    variogram: ob.Variogram | None = setting(None, "Variogram", "Nested.")
    files: tuple[Source, ...] = setting((), "Files", "Some files.")
    odd: int | str = setting(1, "Odd", "A type with no editor.")
    seed: int = setting(0, "Seed", "Folded.", advanced=True, ge=0)
    secret: float = setting(0.0, "Secret", "Set elsewhere.", hidden=True)


@pytest.fixture
def form(user):
    context = Context(lambda name: ["Cu", "<b>Mo</b>"], lambda unit: "ft")
    return user.show(Form(Everything, context), (360, 900))


def editor(form, name):
    return form.rows[name].editor


def test_what_is_typed_and_chosen_becomes_the_settings(form, user):
    form.set_value(Everything(secret=7))
    user.type(editor(form, "count").line, "5")
    user.type(editor(form, "reach").line, "12,5")
    for part, text in zip(editor(form, "span").editors, ["10", "20"], strict=True):
        user.type(part.line, text)
    user.choose(editor(form, "style").combo, "Minimum curvature")
    user.choose(editor(form, "column").combo, "<b>Mo</b>")
    user.tick(editor(form, "columns").boxes["Cu"])
    user.type(editor(form, "cuts").line, "0.2, 0.4 1")
    user.click(editor(form, "density").add)
    (pair,) = editor(form, "density").items
    user.type(pair.key.line, "Oxide")
    user.type(pair.item.line, "2.4")
    user.type(editor(form, "odd").line, "auto")
    assert form.value() == Everything(
        count=5,
        reach=12.5,
        span=(10, 20),
        style="minimum-curvature",
        column="<b>Mo</b>",
        columns=("Cu",),
        cuts=(0.2, 0.4, 1),
        density={"Oxide": 2.4},
        odd="auto",
        secret=7,
    )
    assert form.rows["reach"].title.text() == "Reach (ft)"


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [
        ("count", "12", "less than or equal to 9"),
        ("count", "2.5", "whole number"),
        ("count", "", "Type a number"),
        ("reach", "far", "'far' is not a number"),
        ("reach", "1,200", "Type 1200 or 1.200"),
        ("reach", "nan", "finite"),
        ("seed", "-1", "greater than or equal to 0"),
    ],
)
def test_a_fault_is_shown_in_red_beside_its_field(form, user, name, text, remedy):
    user.type(editor(form, name).line, text)
    with pytest.raises(Invalid):
        form.value()
    problem = form.rows[name].problem
    assert problem.isVisible() and remedy in problem.text()
    red, green, _ = user.pixels(problem).reshape(-1, 3).T
    assert (red - green > 80).any()
    form.set_value(None)
    assert not problem.isVisible()


def test_an_automatic_value_shows_what_it_came_to_and_stays_automatic(form, user):
    form.refresh({"reach": 42.0, "span": (10.0, 30.0)})
    assert editor(form, "reach").line.placeholderText() == "Automatic (42)"
    assert form.value() == Everything()
    user.type(editor(form, "span").editors[1].line, "50")
    assert form.value().span == (10, 50)


def test_nested_settings_start_from_the_derived_ones_and_keep_full_precision(form, user):
    fitted = ob.Variogram(nugget=1 / 3, structures=[ob.Structure(sill=2 / 3, ranges=(90, 60, 30))])
    form.refresh({"variogram": fitted})
    user.tick(editor(form, "variogram").automatic)
    assert form.value().variogram == fitted
    user.tick(editor(form, "variogram").automatic)
    assert form.value().variogram is None


def test_a_folder_of_files_is_read_and_a_missing_file_is_named(form, user, tmp_path):
    (folder := tmp_path / "bench").mkdir()
    for name in ("b.xml", "a.xml", ".hidden"):
        (folder / name).write_text(name)
    editor(form, "files").read([folder])
    user.wait_for(lambda: form.value().files)
    assert [source.data for source in form.value().files] == [b"a.xml", b"b.xml"]
    user.will_pick(tmp_path / "gone.csv")
    user.click(editor(form, "files").browse)
    user.wait_for(lambda: "gone.csv" in form.rows["files"].problem.text())
    assert len(form.value().files) == 2


def test_the_method_chooser_offers_each_method_and_its_presets(user):
    form = user.show(Form(STEPS["model"]))
    chooser = editor(form, "method")
    user.choose(chooser.methods.combo, ob.BoxRF.title)
    user.type(editor(chooser.form, "trees").line, "7")
    assert form.value().method == ob.BoxRF(trees=7)
    for name, preset in ob.BoxRF.presets().items():
        user.choose(chooser.presets, name)
        assert form.value().method == preset


@pytest.mark.parametrize("kind", [*STEPS, *ESTIMATORS], ids=lambda kind: kind.name)
def test_every_built_in_form_gives_back_its_defaults(kind, qtbot):
    qtbot.addWidget(form := Form(kind))
    if any(field.is_required() for field in kind.model_fields.values()):
        with pytest.raises(Invalid):
            form.value()
    else:
        assert form.value() == kind()


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("1,2,3", (1, 2, 3)), ("0,5; 1,5", (0.5, 1.5)), ("0.5,1.5", (0.5, 1.5)), ("1, 2", (1, 2))],
)
def test_lists_of_numbers_as_people_type_them(text, numbers):
    assert parse_numbers(text) == numbers


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e9, 1e9, allow_subnormal=False), st.text(max_size=8))
def test_a_number_reads_back_as_shown_and_any_text_is_read_or_refused(number, text):
    assert parse_number(as_text(number)) == pytest.approx(number, rel=1e-4)
    try:
        assert isinstance(parse_number(text), int | float)
    except InputError as error:
        assert text.strip().replace("−", "-") in str(error)
