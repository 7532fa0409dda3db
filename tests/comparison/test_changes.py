import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import orebox as ob
from orebox.comparison.causes import CAUSES, by_cause
from orebox.comparison.overlay import shared_rock
from orebox.project.script import as_python
from orebox_app.cli.main import main
from orebox_app.flags.shell import as_command


def causes(before, after, cutoff):
    old, new = (own.run("imported_tonnage") for own in (before, after))
    pieces = shared_rock(old, new, ob.Feedback())
    return by_cause((old, cutoff), (old, cutoff), (new, cutoff), pieces)


def stated(project):
    table = project.run("tonnage").stated
    return table[table["Class"] == "Total"][["Tonnes", "Cu_pct metal (t)"]].to_numpy()[0]


def test_each_cause_is_as_worked_by_hand(imported):
    # Blocks of 1,000 m³. In turn: lost, denser, in another domain, regraded, upgraded, gained.
    before = {"x": [5, 15, 25, 35, 45], "Cu_pct": [1, 1, 1, 1, 2], "density": 2}
    before |= {"domain": "A", "class": "Inferred"}
    after = {"x": [15, 25, 35, 45, 55], "Cu_pct": [1, 3, 0.2, 2, 4], "density": [3, 2, 2, 2, 2]}
    after |= {"domain": list("ABAAA"), "class": ["Inferred"] * 3 + ["Indicated", "Inferred"]}
    table = causes(imported(before), imported(after), 0.5)
    assert table.loc["Inferred"].T.to_dict("list") == {
        "Before": approx([10_000, 120]),
        "Cut-off changed": [0, 0],
        "Ground lost": approx([-2000, -20]),
        "Density changed": approx([1000, 10]),
        "Domain changed": approx([0, 40]),
        "Grade re-estimated": approx([-2000, -20]),
        "Class changed": approx([-2000, -40]),
        "Ground gained": approx([2000, 80]),
        "After": approx([7000, 170]),
        "Difference": approx([-3000, 50]),
    }
    assert table.loc[("Indicated", "Class changed")].tolist() == approx([2000, 40])


def test_a_contact_that_moves_within_a_block_is_no_ground_gained(imported):
    def block(share):
        pieces = {"Cu_pct": 2, "domain": "ore", "proportion": share}
        pieces |= {"Cu_pct_2": 0.1, "domain_2": "waste", "proportion_2": 1 - share}
        return imported({"x": [5]} | pieces)

    table = causes(block(0.6), block(0.75), 0.5).loc["Unclassified"]
    assert table.loc["Domain changed"].tolist() == approx([300, 6])
    assert table.loc[list(CAUSES)].drop("Domain changed").to_numpy() == approx(0)


def test_blocks_of_another_size_and_origin_are_cut_exactly(imported):
    before = imported({"x": [5, 15], "Cu_pct": [1, 2]})
    table = causes(before, imported({"x": [16.5], "dx": 25, "Cu_pct": 2}), 0).loc["Unclassified"]
    assert table.loc["Ground lost"].tolist() == approx([-800, -8])
    assert table.loc["Grade re-estimated"].tolist() == approx([0, 12])
    assert table.loc["Ground gained"].tolist() == approx([1800, 36])


def test_a_part_filled_block_on_a_shifted_grid_is_the_same_ground(imported):
    # Rock from 0 to 14 m.
    before = imported({"x": [5, 15], "Cu_pct": 1, "proportion": [1, 0.4]})
    after = imported({"x": [0, 10], "Cu_pct": 1, "proportion": [0.5, 0.9]})
    assert causes(before, after, 0).loc["Unclassified"].loc[list(CAUSES)].to_numpy() == approx(
        0, abs=1e-6
    )


def test_a_turned_grid_shares_the_octagon_of_two_squares(imported):
    x, y = (part.ravel() * 10.0 - 95 for part in np.mgrid[:20, :20])
    old = imported({"x": x, "y": y, "Cu_pct": 1.0}).run("imported_tonnage")
    turned = {"x": (x + y) / 2**0.5, "y": (y - x) / 2**0.5, "Cu_pct": 1.0}
    new = imported(turned).run("imported_tonnage")
    shared = shared_rock(old, new, ob.Feedback()).volumes.sum()
    assert shared == approx(2 * (2**0.5 - 1) * 200**2 * 10, rel=0.005)


@pytest.mark.parametrize(
    "change",
    [
        ob.Gridding(block_size=(15, 15, 8), sub_blocks=(2, 2, 2)),
        ob.Gridding(block_size=(20, 20, 10), rotation=30),
        ob.Domaining(domain_code="rock"),
        ob.GradeTonnage(stated_cutoff=0.7, recoverable=False),
    ],
    ids=["sub-blocks", "turned", "domains", "cut-off"],
)
def test_the_causes_lead_from_one_statement_to_the_next(ours, drilled, change):
    before = stated(ours)
    ob.keep_version(ours, "First")
    ours.set(drilled(20), change, ob.Assembly(density=2.7))
    total = ours.run("changes").total
    assert total.loc["Before"].to_numpy() == approx(before, rel=1e-6)
    assert total.loc["After"].to_numpy() == approx(stated(ours), rel=1e-6)
    assert total.loc[list(CAUSES)].sum().to_numpy() == approx(total.loc["Difference"], rel=1e-8)
    shown = ours.figures("changes")[0].frame["Tonnes"].tolist()
    assert sum(shown[1:-2]) == shown[-1] == shown[-2] - shown[0]
    assert ours.shapes("changes")


def test_a_version_is_saved_and_names_the_holes_and_settings_that_differ(ours, drilled, tmp_path):
    ob.keep_version(ours, "Before/infill")
    same = ours.run("changes")
    assert not same.total.loc[list(CAUSES)].any(axis=None)
    assert (len(same.holes), len(same.settings_changed), ours.shapes("changes")) == (0, 0, [])
    tables = drilled(17)
    assays = pd.read_csv(tmp_path / "assay.csv")
    assays.loc[assays["hole"] == "DH3", "Cu_pct"] += 1
    assays[::-1].to_csv(tmp_path / "assay.csv", index=False)
    ours.set(tables.replace(assay=tmp_path / "assay.csv"), ob.Capping(cap=1.2))
    ours.run("changes")
    ob.save_project(ours, tmp_path / "p.orebox")
    opened = ob.open_project(tmp_path / "p.orebox")
    assert opened.figures("changes")[0].frame.equals(ours.figures("changes")[0].frame)
    ob.keep_version(opened, "After")
    opened.set(ob.Changes(before="Before/infill", after="After"))
    result = opened.run("changes")
    assert result.holes.to_numpy().tolist() == [["DH16", "Added", ""], ["DH3", "Changed", "Cu_pct"]]
    assert result.settings_changed.set_index("Setting").loc["Cap", "After"] == "1.2"
    with pytest.raises(ob.InputError, match="is taken"):
        ob.keep_version(opened, "after")


def test_the_command_line_keeps_compares_and_removes(ours, tmp_path, capsys):
    ob.save_project(ours, path := str(tmp_path / "p.orebox"))
    assert main(["changes", "--project", path]) == 2
    assert "orebox keep-version" in capsys.readouterr().err
    assert main(["keep-version", "--project", path, "--name", "First"]) == 0
    out = str(tmp_path / "causes.csv")
    assert main(["changes", "--project", path, "--density", "3", "--out", out]) == 0
    tonnes = pd.read_csv(out, index_col="Cause")["Tonnes"]
    assert tonnes["Density changed"] == tonnes["Difference"] == approx(tonnes["Before"] / 5, abs=1)
    assert main(["versions", "--project", path, "--remove", "First"]) == 0
    assert ob.open_project(path).step("versions").kept == ()


def test_a_copied_script_or_command_finds_the_kept_versions(ours, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ob.keep_version(ours, "Budget")
    ours.set(ob.Capping(cap=0.6))
    ob.save_project(ours, "project.orebox")
    (tmp_path / "copied.py").write_text(as_python(ours, "changes"))
    assert runpy.run_path("copied.py")["result"].total.equals(ours.run("changes").total)
    assert main(shlex.split(as_command(ours, "changes"))[1:]) == 0


@pytest.mark.filterwarnings("ignore::orebox.project.storage.ProjectNotice")
def test_the_model_of_an_earlier_release_is_kept_as_it_was_saved():
    project = ob.open_project(Path(__file__).parents[1] / "project" / "format-1.orebox")
    saved = project.result("tonnage").table[["Tonnes", "Cu_pct metal (t)"]].to_numpy()[0]
    ob.keep_version(project, "As released")
    total = project.run("changes").total[["Tonnes", "Cu_pct metal (t)"]]
    assert total.loc["Before"].tolist() == approx(saved, rel=1e-6)
    assert total.loc["Difference"].tolist() == approx([0, 0], abs=1e-3)


def test_saved_statements_keep_their_figures_and_new_holes_explain_lost_ground(
    ours, drilled, tmp_path
):
    rules = [
        ob.ClassRule(name="Indicated", distance=35, holes=3),
        ob.ClassRule(name="Inferred", distance=99),
    ]
    ours.set(ob.Assembly(density=2.5, classes=rules), drilled(20))
    ob.keep_version(ours, "Before")
    ours.set(drilled())
    ours.run("changes")
    ob.save_project(ours, path := tmp_path / "saved.orebox")
    tables = {own.title: own for own in ob.open_project(path).figures("changes")}
    grades = tables["Statements"].frame["Cu_pct (%)"]
    assert [len(own.as_tuple().digits) for own in grades] == [3, 2, 3, 2]
    assert "outlined afresh" in tables["Change by cause"].note
