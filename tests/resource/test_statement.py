"""Constraints, calculated columns and the statement, against hand-worked values."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import orebox as ob
from orebox.base.formula import calculate
from orebox.base.text.table_text import cell_text
from orebox.geometry.angles import axes
from orebox_app.cli.main import main
from tests.blocks.sites import box, holes, project, stl, table, veined

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

STATED = {
    "length_unit": "m",
    "grade_unit": "%",
    "density": 2.5,
    "cutoffs": (0,),
    "recoverable": False,
}
WHOLE = 80 * 80 * 40 * 2.5
TILTED = stl("pit.stl", box((-20, -12, -6), (20, 12, 6)) @ axes(33, -21, 17) + (41, 38, 80))


def tonnes(run, **constraint):
    run.set(ob.GradeTonnage(**STATED, **constraint))
    return run.run("tonnage").table["Tonnes"].iloc[0]


@pytest.mark.parametrize(
    "grid",
    [{}, {"rotation": 30, "tilt": 25}, {"sub_blocks": (2, 2, 2), "origin": (-3, -3, 53)}],
)
def test_tonnes_within_and_outside_a_tilted_solid_are_exact_and_add_up(grid):
    run = project(None, ob.Gridding(block_size=(10, 10, 10), **grid))
    within = tonnes(run, within=[TILTED])
    assert within == pytest.approx(40 * 24 * 12 * 2.5, rel=0.01)
    assert within + tonnes(run, outside=[TILTED]) == pytest.approx(tonnes(run), rel=1e-5)


def test_a_concave_lease_and_two_surfaces_combine():
    corners = [(3, 3), (63, 3), (63, 23), (23, 23), (23, 73), (3, 73)]
    lease = table("lease.csv", corners[2:] + corners[:2], ["Easting", "Northing"])
    floor, roof = (
        table("level.csv", [(x, y, z) for x in (-50, 150) for y in (-50, 150)], list("xyz"))
        for z in (67, 92)
    )
    found = tonnes(project(), within=[lease], above=floor, below=roof)
    assert found == pytest.approx((60 * 20 + 20 * 50) * 25 * 2.5, rel=0.01)


def test_a_stope_on_a_thin_vein_takes_the_vein_and_none_of_its_halo():
    run = veined()
    assert tonnes(run, within=[stl("stope.stl", box((0, 0, 82), (40, 80, 84)))]) == pytest.approx(
        16_000, rel=0.01
    )
    assert run.result("tonnage").table["Cu (%)"].iloc[0] == pytest.approx(10)


@pytest.mark.parametrize(
    ("solid", "words"),
    [
        (box((500, 0, 0), (600, 9, 9)), "same coordinates"),
        (box((0, 0, 70), (50, 50, 90))[:2], "encloses nothing"),
    ],
)
def test_a_solid_that_is_elsewhere_or_open_is_refused(solid, words):
    with pytest.raises(ob.InputError, match=words):
        tonnes(project(), within=[stl("pit.stl", solid)])


def classed(**more):
    solids = {"measured": (0, 20), "Indicated": (20, 50), "Inferred": (50, 70)}
    files = [
        stl(f"{name}.stl", box((low, 0, 0), (high, 80, 200)))
        for name, (low, high) in solids.items()
    ]
    tables = holes(Cu=lambda x, y, z: 1.2345)
    return project(
        tables, ob.Assembly(class_solids=files, **more), ob.GradeTonnage(**STATED, by_bench=True)
    )


def figure(run, title):
    run.run("tonnage")
    return next(own for own in run.figures("tonnage") if own.title == title)


def test_the_statement_keeps_inferred_apart_and_unclassified_out(tmp_path):
    run = classed()
    stated = figure(run, "Resource statement")
    assert stated.frame.map(cell_text).to_numpy().tolist() == [
        ["Measured", "160,000", "1.23", "1,980"],
        ["Indicated", "240,000", "1.23", "2,960"],
        ["Measured + Indicated", "400,000", "1.23", "4,940"],
        ["Inferred", "160,000", "1.2", "2,000"],
    ]
    assert "2.5 t/m³" in stated.note and "not a resource: Unclassified" in stated.note
    assert figure(run, "By bench").frame["Tonnes"].tolist() == [WHOLE] + [WHOLE / 4] * 4
    ob.write_report(run, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.index("Measured + Indicated") < page.index("640,000")
    unclassed = project(None, ob.GradeTonnage(**STATED))
    assert "not a resource" in figure(unclassed, "Resource statement").frame["Class"][0]


def test_a_table_by_bench_is_saved_with_the_project_and_its_versions(tmp_path):
    ob.keep_version(run := classed(), "Budget")
    ob.save_project(run, tmp_path / "saved.orebox")
    benches = figure(ob.open_project(tmp_path / "saved.orebox"), "By bench").frame
    assert benches.equals(figure(run, "By bench").frame)


def test_a_calculated_column_carries_the_cutoff_and_another_is_the_density():
    run = classed(calculated=["NSR($/t)=40 * cu if x < 40 else 5", "SG(t/m3)=2 + (z < 80)"])
    run.set(
        ob.GradeTonnage(
            length_unit="m", cutoff_grade="NSR", cutoffs=(20,), other_grade_units={"Cu": "%"}
        )
    )
    row = run.run("tonnage").table.iloc[0]
    assert row[["Tonnes", "NSR ($/t)", "Cu metal (t)"]].tolist() == pytest.approx(
        [320_000, 49.38, 3950.4]
    )


def test_tonnes_are_grouped_by_a_calculated_code():
    run = classed(calculated=["Zone='Oxide' if z > 90 else 'Fresh'"])
    run.set(ob.GradeTonnage(**STATED, group_by=["zone"]))
    found = figure(run, "By Zone").frame.set_index(["Zone", "Class"])["Tonnes"]
    assert found["Oxide", "Total"] == WHOLE / 4 and found["Fresh", "Indicated"] == 180_000
    run.set(ob.GradeTonnage(**STATED, group_by=["rock"]))
    with pytest.raises(ob.InputError, match="no code 'rock'"):
        run.run("tonnage")


def test_a_cutoff_on_a_formula_recovers_what_the_same_cutoff_on_its_grade_does():
    run, found = project(None, ob.Assembly(calculated=["NSR($/t)=40 * Cu"])), {}
    for grade, cutoff in ("Cu", 1.8), ("NSR", 72):
        chosen = {"cutoff_grade": grade, "cutoffs": (cutoff,), "other_grade_units": {"Cu": "%"}}
        run.set(ob.GradeTonnage(length_unit="m", density=2.5, **chosen))
        found[grade] = figure(run, "Recoverable resources").frame.iloc[0]
    assert 0.2 * WHOLE < found["NSR"]["Tonnes"] < 0.8 * WHOLE
    assert found["NSR"]["Tonnes"] == pytest.approx(found["Cu"]["Tonnes"], rel=1e-3)
    assert found["NSR"]["NSR ($/t)"] == pytest.approx(40 * found["Cu"]["Cu (%)"], rel=1e-3)


def test_a_density_calculated_on_samples_from_iron_and_the_log_gives_the_tonnes():
    logs = [(f"H{n}", *row) for n in range(16) for row in [(0, 20, "Cap"), (20, 40, "BIF")]]
    tables = holes(Fe=lambda x, y, z: 50.0).replace(
        lithology=table("lithology.csv", logs, ["hole", "from", "to", "rock"]),
        calculated=[
            "Rho(t/m3)=2 + 0.04 * Fe if rock == 'BIF' else 2",
            "Deep='Y' if depth > 9 else 'N'",
        ],
    )
    run = project(tables, ob.Compositing(length=8), ob.GradeTonnage(**STATED | {"density": None}))
    first = run.run("composites").table.head(5)
    assert first["Rho"].tolist() == [2, 2, 3, 4, 4] and "".join(first["Deep"]) == "NYYYY"
    assert run.run("tonnage").table["Tonnes"][0] == pytest.approx(80 * 80 * 40 * 3, rel=0.01)
    run.adopt(run.plan.with_estimate("Density"))
    run.set(ob.GradeChoice(grade="Rho"))
    assert run.run("resource").grade_names == ["Fe"]


def test_samples_that_a_formula_leaves_blank_are_counted():
    tables = holes(Cu=lambda x, y, z: 1.0, Au=lambda x, y, z: 2.0 if z > 80 else "")
    run = project(tables.replace(calculated=["CuEq=Cu + Au"]))
    (assays,) = run.run("tables").intervals
    (finding,) = (own for own in run.findings() if own.rule == "Formula left blank")
    assert finding.count == len(assays.holes) / 2


COLUMNS = pd.DataFrame({"Cu %": [1.0, 0, 2], "Au": [3, 1, np.nan], "domain": ["A", "B", "A"]})
COLUMNS = COLUMNS.assign(**{"class": ["1", "10", "2"], "Yield": [60, 70, 80]})


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("[Cu %] + Au^2 / 2", [5.5, 0.5, np.nan]),
        ("max(Au if known(Au) else 0, [Cu %])", [3, 1, 2]),
        ("Au / [Cu %] if domain == 'A' and 0 < [Cu %] < 2 else -1", [3, -1, -1]),
        ("5 if Au > 2 else 4", [5, 4, np.nan]),
        ("yield if class == 10 else 0", [0, 70, 0]),
        ("5 if known(Au) and Au > 2 or domain == 'b' else 4", [5, 5, 4]),
    ],
)
def test_formulas(formula, expected):
    np.testing.assert_allclose(calculate(formula, COLUMNS), expected)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("Ag * 2", "no column 'Ag'"),
        ("Au / [Cu %]", "divides by zero, or has no value, in 1 rows"),
        ("1 if domain == 'C' else 2", "never 'C', only A, B"),
        ("'Ore' if Au > 2 else 0", "both numbers and texts"),
        ("1 if [class] >= 2 else 0", "Codes have no order"),
        ("Au +", "Cannot read"),
        ("domain * 2", "Cannot read"),
        ("Au.real", "Cannot read"),
        ("open('x')", "Cannot read"),
    ],
)
def test_a_bad_formula_is_refused(formula, words):
    with pytest.raises(ob.InputError, match=words):
        calculate(formula, COLUMNS)


def test_the_command_line_reports_within_a_solid_to_a_workbook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = holes()
    for source in tables.collar, tables.assay, TILTED:
        (tmp_path / source.name).write_bytes(source.data)
    words = (
        "tonnage --collar collar.csv --assay assay.csv --method idw --length-unit m --grade-unit % "
    )
    words += "--density 2.5 --cutoffs 0 --within pit.stl --out all.xlsx --calculate Twice(%)=2*Cu"
    assert main(words.split()) == 0
    sheets = openpyxl.load_workbook("all.xlsx").worksheets
    first = dict(zip(*list(sheets[0].values)[:2], strict=True))
    assert first["Tonnes"] == pytest.approx(28_800, rel=0.01)
    assert first["Twice (%)"] == pytest.approx(2 * first["Cu (%)"])
    assert "Resource statement" in sheets[1].title
    assert sheets[1]["B2"].value == 28_800 and "within pit.stl" in sheets[1]["A4"].value
