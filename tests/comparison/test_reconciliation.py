import numpy as np
import pandas as pd
import pytest
from pytest import approx

import orebox as ob
from orebox_app.cli.main import main

# Two benches of two blocks of 2,000 t: one block of each outcome at a cut-off of 0.5%.
MODEL = {"x": [5, 15, 5, 15], "z": [15, 15, 5, 5], "Cu_pct": [1.0, 0.8, 0.2, 0.1]}
MINED = [1.2, 0.4, 0.9, 0.3]


@pytest.fixture
def blast(tmp_path):
    """Four holes in each block, whose mean is what was mined."""

    def write(lift=0, east=0):
        rows = [
            (x + dx + east, 5 + dy, z + lift, 1e4 * (grade + dx / 50))
            for x, z, grade in zip(MODEL["x"], MODEL["z"], MINED, strict=True)
            for dx in (-2.5, 2.5)
            for dy in (-2.5, 2.5)
        ]
        pd.DataFrame(rows, columns=[*"xyz", "Cu_ppm"]).to_csv(tmp_path / "blast.csv", index=False)
        return [tmp_path / "blast.csv"]

    return write


def reconciled(project, files, **settings):
    project.set(ob.Reconciliation(blast_holes=files, against="imported", cutoff=0.5, **settings))
    return project.run("reconciliation")


def test_factors_benches_and_misclassification_are_as_worked_by_hand(imported, blast):
    result = reconciled(project := imported(MODEL), blast(), milled=(5000, 0.84))
    assert result.factors.drop(columns="Ore").to_dict("list") == {
        "Model": approx([4000, 0.9, 36]),
        "Grade control": approx([4000, 1.05, 42]),
        "Mill": approx([5000, 0.84, 42]),
        "F1": [1, 1.167, 1.167],
        "F2": [1.25, 0.8, 1],
        "F3": [1.25, 0.933, 1.167],
    }
    benches = result.by_bench.set_index("Bench floor")
    assert benches.index.tolist() == ["10", "0", "Total"]
    assert benches["Tonnes: Model"].tolist() == approx([4000, 0, 4000])
    assert benches["Cu_pct metal (t): Grade control"].tolist() == approx([24, 18, 42])
    assert benches["Misclassified (%)"].tolist() == approx([50, 50, 50])
    metal = result.misclassification.set_index("Outcome").iloc[:, -1]
    assert (metal["Ore was waste"], metal["Waste was ore"]) == approx((8, 18))
    assert result.by_cutoff["F1 metal"][0] == approx(2.8 / 2.1)
    assert project.figures("reconciliation") and project.shapes("reconciliation")


@pytest.mark.parametrize("size, metal", [((20, 10, 10), 56), ((2.5, 2.5, 10), 42)])
def test_the_mining_unit_sets_the_selectivity(imported, blast, size, metal):
    result = reconciled(imported(MODEL), blast(), unit_size=size, reach=4)
    assert result.factors["Grade control"][2] == approx(metal)


def test_collar_elevations_are_noticed_and_can_be_lowered(imported, blast):
    reconciled(project := imported(MODEL), blast(lift=5))
    assert "Samples between benches" in {finding.rule for finding in project.findings()}
    assert reconciled(project, blast(lift=5), drop=5).factors["F1"][2] == 1.167


def test_blast_holes_in_other_coordinates_get_a_message(imported, blast):
    with pytest.raises(ob.InputError, match="may be in other coordinates"):
        reconciled(imported(MODEL), blast(east=5000))


def test_ground_left_out_of_the_statement_as_mined_is_reconciled(ours, tmp_path):
    blocks = ours.run("blocks").to_frame()
    blocks[[*"xyz"]].assign(Cu=0.9 * blocks["Cu_pct"]).to_csv(tmp_path / "blast.csv", index=False)
    pit = pd.DataFrame({"x": [-99, 60, 60, -99], "y": [-99, -99, 999, 999]})
    pit.to_csv(tmp_path / "pit.csv", index=False)
    whole = ours.run("tonnage").table["Tonnes"][0]
    ours.set(ours.step("tonnage").replace(outside=[tmp_path / "pit.csv"]))
    ob.keep_version(ours, "Budget")
    ob.save_project(ours, tmp_path / "p.orebox")
    words = ["--project", tmp_path / "p.orebox", "--blast-holes", tmp_path / "blast.csv"]
    words += ["--kept-version", "Budget", "--waste-below", 0, "--out", tmp_path / "f.csv"]
    assert main(["reconcile", *map(str, words)]) == 0
    table = pd.read_csv(tmp_path / "f.csv")
    assert table["Model"][0] == approx(whole)
    assert np.array_equal(table["F1"], [1, 0.9, 0.9])


def test_a_copper_equivalent_is_held_against_the_same_formula_and_never_against_copper(ours, blast):
    ours.set(ob.Assembly(density=2.5, calculated=["CuEq(%)=2 * Cu_pct"]))
    ours.set(ours.step("tonnage").replace(cutoff_grade="CuEq"))
    ours.set(ob.Reconciliation(blast_holes=(files := blast(lift=270)), unit_size=(10, 10, 10)))
    with pytest.raises(ob.InputError, match="cannot be worked out from blast"):
        ours.run("reconciliation")
    holes = pd.read_csv(files[0])
    holes.assign(Cu_pct=holes.pop("Cu_ppm") / 1e4).to_csv(files[0], index=False)
    ours.set(ours.step("reconciliation").replace(blast_holes=files))
    found = ours.run("reconciliation").units.table["Grade control"]
    assert sorted(found) == approx(2 * np.sort(MINED))
    ours.set(ours.step("reconciliation").replace(blast_grade="Cu_pct"))
    with pytest.raises(ob.InputError, match="cannot be held against Cu_pct"):
        ours.run("reconciliation")
