import numpy as np
import pytest
from scipy.spatial.distance import cdist

import orebox as ob
from tests.blocks.sites import box, counts, holes, pattern, project, rising, stl, veined

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

# Four holes, each in the middle of a column of two 20 x 20 x 20 blocks.
COLUMNS = {
    "Cu": lambda x, y, z: (0.3 if x < 20 else 1.0) if z > 80 else 2.0,
    "Au": lambda x, y, z: 0.5 if x < 20 else 1.5,
    "SG": lambda x, y, z: None if y > 20 else 2.5 if x < 20 else 3.5,
    "rock": lambda x, y, z: "oxide" if z > 80 else "fresh",
}
STATED = {"length_unit": "m", "grade_unit": "%", "cutoffs": (0, 0.3, 0.5, 2.5)}


def worked(*steps, grades=("Cu",)):
    tables, domaining = holes(pattern(2), **COLUMNS), ob.Domaining(domain_code="rock")
    run = project(
        tables,
        domaining,
        ob.GradeChoice(grade=grades[0]),
        *steps,
        size=(20, 20, 20),
        method="nearest",
    )
    for grade in grades[1:]:
        run.adopt(
            run.plan.with_estimate(f"{grade} estimate").with_step(ob.GradeChoice(grade=grade))
        )
    return run


def rows(run, **where):
    table = run.run("tonnage").table
    for column, value in where.items():
        table = table[table[column] == value]
    return table.select_dtypes("number").to_numpy()


def test_a_hand_worked_model():
    run = worked(ob.Assembly(density=3, domain_densities={"Oxide": 2}), ob.GradeTonnage(**STATED))
    # Oxide: 32,000 t at 0.3% and 32,000 t at 1%. Fresh: 96,000 t at 2%.
    expected = [
        [0.0, 64_000, 160_000, 1.46, 2336],
        [0.3, 64_000, 160_000, 1.46, 2336],
        [0.5, 48_000, 128_000, 1.75, 2240],
        [2.5, 0, 0, np.nan, 0],
    ]
    assert rows(run, Domain="Total") == pytest.approx(np.array(expected), nan_ok=True)
    assert rows(run, Domain="oxide")[:, -1] == pytest.approx([416, 416, 320])


@pytest.mark.parametrize(
    ("length", "grade", "mass", "tonnage", "metal", "unit"),
    [
        ("m", "%", "tonnes", 160_000, 2120, "t"),
        ("m", "ppm", "tonnes", 160_000, 212, "kg"),
        ("m", "ppb", "tonnes", 160_000, 0.212, "kg"),
        ("m", "g/t", "tonnes", 160_000, 6815.96, "oz"),
        ("ft", "%", "tonnes", 4530.695, 60.0317, "t"),
        ("ft", "%", "short tons", 4994.237, 132_347.3, "lb"),
        ("ft", "oz/t", "short tons", 4994.237, 6617.364, "oz"),
    ],
)
def test_units(length, grade, mass, tonnage, metal, unit):
    step = ob.GradeTonnage(length_unit=length, grade_unit=grade, mass_unit=mass, density=2.5)
    first = worked(step).run("tonnage").table.iloc[0]
    assert first[mass.capitalize()] == pytest.approx(tonnage)
    assert first[f"Cu metal ({unit})"] == pytest.approx(metal)


def test_tonnes_wait_for_units_and_stating_them_leaves_the_model_current():
    run = worked(ob.Assembly(measured_density=False))
    with pytest.raises(ob.InputError, match=r"length unit .* unit of Cu .* the density"):
        run.run("tonnage")
    run.set(ob.GradeTonnage(density=2.5, **STATED))
    assert run.status("blocks") == run.status("resource") == "current"
    assert len(run.run("tonnage").table)


def test_cut_blocks_count_by_their_proportions():
    ore = ob.Domaining(wireframes=(stl("ore.stl", box((7, 0, 71), (52, 60, 88))),))
    run = project(holes(), ore, ob.GradeTonnage(density=2, **STATED))
    assert rows(run)[0, 2] == pytest.approx(45 * 60 * 17 * 2)


def test_a_vein_thinner_than_a_block_keeps_its_tonnes_and_grade():
    run = veined(ob.GradeTonnage(density=2, **STATED))
    assert rows(run, Domain="vein")[0] == pytest.approx([0, 12_800, 25_600, 10, 2560])
    assert rows(run, Domain="halo")[0] == pytest.approx([0, 243_200, 486_400, 1, 4864])
    (layer,) = run.shapes("blocks")
    assert (layer.cells.tolist(), set(layer.attributes["domain"])) == (list(range(256)), {"halo"})
    assert run.run("blocks").tally == {"Estimated": 256}
    assert run.figures("blocks")[0].frame["Mean"].tolist() == pytest.approx([1, 10])


def test_other_grades_are_reported_for_the_same_blocks():
    step = ob.GradeTonnage(density=2.5, other_grade_units={"au": "ppm"}, **STATED)
    found = rows(worked(step, grades=("Cu", "Au")), Domain="Total")
    assert found[2, -2:] == pytest.approx([7 / 6, 140])


def test_estimated_density_falls_back_on_the_mean():
    near = ob.BlockEstimation(max_distance=15)
    run = worked(
        near, ob.Assembly(density_estimate="sg"), ob.GradeTonnage(**STATED), grades=("Cu", "SG")
    )
    resource = run.run("resource")
    x, y, _ = resource.centres().T
    assert (
        resource.column("density").tolist() == np.select([y > 20, x < 20], [3, 2.5], 3.5).tolist()
    )
    assert counts(run, "resource")["No estimated density"] == 4
    assert list(resource.grades) == ["Cu"]
    assert rows(run)[0, 2] == pytest.approx(192_000)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"domain_densities": {"oxide": 2}}, "Give a density for fresh"),
        ({"domain_densities": {"oxid": 2}, "density": 3}, "the domains are: fresh, oxide"),
        ({"density_estimate": "SG"}, "no estimate of 'SG'"),
        ({"density": 2700}, "tonnes per cubic metre"),
    ],
)
def test_a_doubtful_density_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        worked(ob.Assembly(**settings)).run("resource")


def test_classes_match_a_count_of_holes_and_add_up():
    rules = [
        {"name": "Measured", "distance": 22, "holes": 4},
        {"name": "Indicated", "distance": 17, "holes": 2},
    ]
    run = project(holes(), ob.Assembly(classes=rules, density=2), ob.GradeTonnage(**STATED))
    resource, samples = run.run("resource"), run.run("samples")
    gaps = np.sort(
        cdist(resource.centres(), samples.xyz).reshape(len(resource), 16, -1).min(axis=2)
    )
    expected = np.select(
        [gaps[:, 3] <= 22, gaps[:, 1] <= 17], ["Measured", "Indicated"], "Unclassified"
    )
    assert resource.column("class").tolist() == expected.tolist()
    for name in ("Measured", "Indicated", "Unclassified"):
        assert rows(run, Class=name)[0, 2] == 2000 * (expected == name).sum()
    assert run.figures("resource") and run.shapes("resource")


def test_methods_share_one_model_and_one_plot():
    run = project(holes(), ob.GradeTonnage(density=2.5, length_unit="m", grade_unit="%"))
    run.adopt(run.plan.with_estimate("Check").with_step(ob.Training(method="nearest")))
    run.set(ob.BlockEstimation(max_distance=7.2))
    assert list(run.run("resource").table)[:2] == ["Cu", "Cu_nearest"]
    run.run("tonnage")
    _, _, tonnes, grades, *_ = run.figures("tonnage")
    assert [series.label for series in grades.series[:2]] == [
        "Estimate 1 (Inverse distance)",
        "Check (Nearest neighbour)",
    ]
    assert all((np.diff(series.y, axis=0) <= 0).all() for series in tonnes.series)


def test_bounds_come_with_uncertainty():
    rng = np.random.default_rng(0)
    tables = holes(pattern(6), Cu=lambda *xyz: rising(*xyz) * rng.lognormal(0, 0.3))
    table = project(tables, ob.Uncertainty(), size=(20, 20, 20)).run("resource").table
    assert ((table["Cu_p10"] < table["Cu"]) & (table["Cu"] < table["Cu_p90"])).all()
