import numpy as np
import pandas as pd
import pytest
from pytest import approx

import orebox as ob
from orebox.comparison.importing.block_file import holds_blocks


def total(project):
    row = project.run("imported_tonnage").tonnage.table.iloc[0]
    return row["Tonnes"], row.filter(like=" metal (").iloc[0]


def rules(project):
    return {finding.rule for finding in project.findings()}


GRIDS = {
    "regular": {},
    "turned sub-blocks": {"sub_blocks": (2, 3, 4), "rotation": 25},
    "tilted": {"rotation": 25, "tilt": 20},
}


@pytest.mark.parametrize("grid", GRIDS)
def test_our_exports_come_back_whole(ours, tmp_path, grid):
    rule = ob.ClassRule(name="Indicated", holes=2, distance=33)
    ours.set(ob.Gridding(block_size=(20, 20, 10), **GRIDS[grid]), ob.Domaining(domain_code="rock"))
    ours.set(ob.Assembly(domain_densities={"oxide": 2.2, "fresh": 2.8}, classes=[rule]))
    keys = ["Domain", "Class", "Cut-off (%)"]
    wanted = ours.run("tonnage").table.set_index(keys).sort_index().iloc[:, 1:]
    files = {"b.csv": "plain", "b.parquet": "plain", "b.dat": "plain"}
    for name, layout in (files | {"v.csv": "vulcan", "d.csv": "datamine"}).items():
        ob.export_blocks(ours, tmp_path / name, ob.ExportSettings(layout=layout))
        back = ob.Project(
            ob.BlockImport(file=tmp_path / name), ob.ImportedTonnage(cutoffs=(0, 0.5))
        )
        model = back.run("imported_tonnage")
        table = model.tonnage.table.set_index(keys).sort_index().iloc[:, 1:]
        assert table.index.equals(wanted.index), name
        assert table.to_numpy() == approx(wanted.to_numpy(), rel=1e-4, nan_ok=True), name
        assert np.array_equal(model.resource.cells, ours.result("resource").cells), name
        assert not [own for own in back.findings() if own.severity == "warning"], name
        assert holds_blocks(tmp_path / name)
    assert not holds_blocks(tmp_path / "collar.csv")


def test_an_export_leaves_other_files_of_its_name_alone(ours, tmp_path):
    corners = pd.DataFrame({"x": [-99, 299, 299, -99], "y": [-99, -99, 299, 299]})
    corners.to_csv(tmp_path / "site.csv", index=False)
    whole = ours.run("tonnage").table["Tonnes"].iloc[0]
    ob.export_blocks(ours, tmp_path / "site.parquet")
    assert not holds_blocks(tmp_path / "site.csv")
    ours.set(ours.step("tonnage").replace(within=[tmp_path / "site.csv"]))
    assert ours.run("tonnage").table["Tonnes"].iloc[0] == approx(whole)
    ours.set(ob.BlockImport(file=tmp_path / "site.parquet"))
    ob.save_project(ours, tmp_path / "site.orebox")
    (tmp_path / "site.grid.json").unlink()
    assert ob.open_project(tmp_path / "site.orebox").run("imported").grade_units == {"Cu_pct": "%"}


def test_datamine_sub_blocks_of_any_height(imported):
    # A parent of 10 m, a whole one beside it, and a block with no estimate.
    table = {"XC": [102.5, 107.5, 107.5, 115, 125], "YC": 205, "ZC": [55, 51.685, 56.685, 55, 55]}
    table |= {"XINC": [5, 5, 5, 10, 10], "YINC": 10, "ZINC": [10, 3.37, 6.63, 10, 10]}
    table |= {"XMORIG": 100, "YMORIG": 200, "ZMORIG": 50, "NX": 3, "NY": 1, "NZ": 1}
    table |= {"AU": [1, 2, 3, 4, -99], "AU_KV": 0.3, "SG": 2.5, "RESCAT": [1, 2, 2, 3, 4]}
    codes = {"class_codes": {"1": "Measured", "2": "Indicated", "3": "Inferred"}}
    project = imported(table, codes, usual=False, density=None, grade_unit="g/t")
    grams = 2.5 * (500 * 1 + 168.5 * 2 + 331.5 * 3 + 1000 * 4)
    assert total(project) == approx((5000, grams / 31.1034768), rel=1e-4)
    assert project.result("imported").grades == ("AU",)
    statement = project.result("imported_tonnage").tonnage.statement().frame
    assert list(map(float, statement["Tonnes"])) == [1250, 1250, 2500, 2500]


def test_sub_blocks_with_no_whole_parent(imported):
    table = {"x": [2.5, 7.5, 15, 22.5], "dx": [5, 5, 10, 5], "z": [5, 5, 2.5, 7.5]}
    project = imported(table | {"dz": [10, 10, 5, 5], "Cu_pct": [1, 2, 3, 4]})
    assert total(project) == approx((3500, 10 + 20 + 30 + 20))


def test_a_lease_cuts_imported_blocks_by_their_share(imported, tmp_path):
    lease = pd.DataFrame({"x": [-5, 12.5, 12.5, -5], "y": [-5, -5, 15, 15]})
    lease.to_csv(tmp_path / "lease.csv", index=False)
    project = imported({"x": [5, 15], "Cu_pct": [1, 2]}, within=[tmp_path / "lease.csv"])
    assert total(project) == approx((2500, 30), rel=0.01)


def test_a_code_in_two_letter_cases_is_one_domain(imported):
    project = imported({"x": [5, 15, 25], "Cu_pct": 1, "domain": ["Fresh", "FRESH", "Fresh"]})
    assert list(project.run("imported").resource.table["domain"].cat.categories) == ["Fresh"]
    assert "Codes respelt" in rules(project)


def test_percentages_and_kilograms_are_converted_with_a_finding(imported):
    table = {"x": [5, 15, 25], "Cu_pct": [1, 2, -1], "density": 2500, "ore": [100, 40, 10]}
    project = imported(table, {"proportion_column": "ore"}, density=None)
    assert total(project) == approx((3500, 45))
    assert {"Density unit", "Proportions", "Negative grades"} <= rules(project)


@pytest.mark.parametrize(
    "table, message",
    [
        ({"x": [5, 15, 15]}, "row 3 and 1 more: these blocks overlap"),
        ({"x": [5, 15], "dx": [10, 0]}, "row 3: dx, dy, dz must all be above zero"),
        ({"x": [5, 15], "density": [2.5, -99]}, "row 3: there is a grade but no density"),
        ({"x": [5, 15], "density": 0.08}, "not a density in tonnes per cubic metre"),
        ({"x": [5, 15], "Cu_pct": -99}, "No block in theirs.csv has a value of Cu_pct"),
        ({"x": [5, 18.1734, 41.9193], "y": [5, 29.377, 50.1]}, "do not lie on one grid"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(imported, table, message):
    with pytest.raises(ob.InputError, match=message):
        imported({"Cu_pct": 1} | table).run("imported")


def test_a_definition_of_other_blocks_is_not_used(ours, imported, tmp_path):
    ob.export_blocks(ours, tmp_path / "theirs.csv")
    project = imported({"x": [5, 15], "Cu_pct": [1, 2]})
    assert total(project) == approx((4000, 60))
    assert "Another grid's definition" in rules(project)


def test_smaller_blocks_in_another_unit_compare_with_ours(ours, imported, tmp_path):
    own = ours.run("blocks").to_frame()
    halves = pd.concat([own.assign(x=own["x"] + side) for side in (-5, 5)])
    theirs = halves[[*"xyz"]].assign(dy=20, CU_PPM=halves["Cu_pct"] * 11_000)
    ours.set(*imported(theirs[theirs["z"] > 270], density=2.5).plan.shared.values())
    result = ours.run("model_comparison")
    tonnes = result.ground.set_index("Ground")[["Tonnes: Ours", "Tonnes: Imported"]]
    assert tonnes.to_numpy() / 640_000 == approx(np.array([[3, 3], [1, 0], [0, 0], [4, 3]]))
    assert len(result.pairs) == 192
    for table in (result.pairs, result.swaths):
        assert (table["Imported"] / table["Ours"]).to_numpy() == approx(1.1, rel=1e-5)
    assert result.common["Ratio of metal"][0] == approx(1.1, rel=1e-5)
    ob.save_project(ours, tmp_path / "p.orebox")
    opened = ob.open_project(tmp_path / "p.orebox")
    assert opened.figures("model_comparison") and opened.shapes("model_comparison")


@pytest.mark.parametrize(
    "place, hint",
    [
        ({"x": [5e5]}, "one length unit"),
        ({"x": [55], "y": 55, "z": 1285}, "datum of the elevations"),
    ],
)
def test_a_model_in_other_coordinates_gets_a_message(ours, imported, place, hint):
    ours.set(*imported(place | {"Cu_pct": 1}).plan.shared.values())
    with pytest.raises(ob.InputError, match=f"may be in other coordinates.*{hint}"):
        ours.run("model_comparison")
