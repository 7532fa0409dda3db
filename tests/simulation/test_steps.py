import numpy as np
import pandas as pd
import pytest

import orebox as ob
from orebox.base.figures import Chart
from orebox_app.cli.main import main
from tests.blocks.sites import box, holes, pattern, project, stl, veined

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

RNG = np.random.default_rng(0)
WAVES, PHASES = RNG.normal(size=(2, 3, 200)) / 14, RNG.uniform(0, 7, (2, 200))
STATED = {"length_unit": "m", "grade_unit": "%", "density": 2.5}
CUTOFFS = (0, 0.7, 1.2, 1.8)
# Holes 30 apart, with infill in the south-west quarter.
COLLARS = pattern(8, 30) + pattern(8, 15, corner=(1, 1))


def score(xyz, number=0):
    return np.cos(np.asarray(xyz) @ WAVES[number] + PHASES[number]).sum(axis=-1) / 10


def copper(*xyz):
    return np.exp(0.7 * score(np.stack(xyz, axis=-1)))


def gold(*xyz):
    return copper(*xyz) * np.exp(0.3 * score(xyz, 1))


@pytest.fixture(scope="module")
def simulated():
    settings = ob.Simulation(realisations=32, cutoff=1.2, grade_control=0, kept=32)
    tonnage = ob.GradeTonnage(**STATED, cutoffs=CUTOFFS)
    run = project(holes(COLLARS, Cu=copper, Au=gold), ob.GradeChoice(grade="Cu"), settings, tonnage)
    run.run("tonnage")
    return run


def true_blocks(blocks):
    inside = (np.mgrid[:2, :2, :2].reshape(3, -1).T - 0.5) * 5
    return copper(*(blocks.centres()[:, np.newaxis] + inside).T).mean(axis=0)


def test_a_blocks_columns_summarise_its_realisations_and_cover_the_truth(simulated):
    result = simulated.result("simulation")
    table, truth = result.table, true_blocks(result)
    each = table[[f"Cu_sim_{number + 1}" for number in range(32)]].to_numpy()
    np.testing.assert_allclose(table["Cu_sim_mean"], each.mean(axis=1), rtol=1e-5)
    np.testing.assert_allclose(table["Cu_sim_probability"], (each >= 1.2).mean(axis=1))
    np.testing.assert_allclose(
        table["Cu_sim_p90"], np.quantile(each, 0.9, 1, method="weibull"), rtol=1e-5
    )
    assert 0.72 < np.mean((table["Cu_sim_p10"] < truth) & (truth < table["Cu_sim_p90"])) < 0.9


def test_recoverable_tonnes_are_nearer_the_truth_than_the_estimates(simulated):
    tonnage, resource = simulated.result("tonnage"), simulated.result("resource")
    masses, truth = 2500 * resource.shares("Cu"), true_blocks(resource)
    true = np.array([masses @ (truth >= cutoff) for cutoff in CUTOFFS])
    mined = tonnage.recoverable.table
    np.testing.assert_allclose(mined["Tonnes"], true, rtol=0.1)
    misses = [abs(own["Tonnes"].iloc[-1] - true[-1]) for own in (mined, tonnage.table)]
    assert misses[0] < misses[1] / 2
    assert mined["Cu metal (t)"][0] == pytest.approx(tonnage.table["Cu metal (t)"][0])
    assert (mined["Cu metal (t) P10"] < mined["Cu metal (t) P90"]).all()
    by_bench = tonnage.recoverable.benches.groupby("Cut-off (%)")["Tonnes"].sum()
    np.testing.assert_allclose(by_bench, mined["Tonnes"])


def test_the_exported_localised_grades_have_the_recoverable_curve(simulated, tmp_path):
    ob.export_blocks(simulated, tmp_path / "blocks.csv")
    rows = pd.read_csv(tmp_path / "blocks.csv")
    masses = 2500 * rows.get("proportion", np.ones(len(rows)))
    tonnes = [masses @ (rows["Cu_localised"] >= cutoff) for cutoff in CUTOFFS]
    np.testing.assert_allclose(
        tonnes, simulated.result("tonnage").recoverable.table["Tonnes"], rtol=0.01
    )


def test_tonnage_shows_the_band_with_no_simulation_set_up():
    run = veined(ob.GradeTonnage(**STATED, cutoffs=(0, 5)))
    mined = run.run("tonnage").recoverable.table.set_index(["Part", "Cut-off (%)"])
    assert mined.loc[("Total", 5), "Cu metal (t) P10"] == pytest.approx(80 * 80 * 2 * 2.5 * 0.1)
    charts = [own for own in run.figures("tonnage") if isinstance(own, Chart)]
    assert [[series.kind for series in own.series] for own in charts] == [
        ["line", "band", "line"]
    ] * 3


def test_larger_mining_blocks_and_imperfect_selection_recover_less_rich_ore(simulated):
    def rich(**changes):
        run = simulated.copy()
        run.set(run.step("simulation").replace(realisations=16, **changes))
        return run.run("tonnage").recoverable.table["Cu metal (t)"].iloc[-1]

    assert (
        rich(mining_block=(5, 5, 5))
        > rich()
        > max(rich(mining_block=(30, 30, 10)), rich(grade_control=30))
    )


def test_a_second_grade_is_recovered_with_the_first(simulated):
    run = simulated.copy()
    run.adopt(run.plan.with_estimate("Gold").with_step(ob.GradeChoice(grade="Au")))
    mined = run.run("tonnage").recoverable.table
    np.testing.assert_allclose(mined["Au (unit not stated)"] / mined["Cu (%)"], 1.05, rtol=0.1)


@pytest.mark.parametrize("by", ["confidence", "drill spacing"])
def test_proposed_classes_follow_the_infill_without_spots(simulated, by):
    run = simulated.copy()
    run.set(ob.Assembly(propose=by, mine_life=8, tolerance=10))
    resource = run.run("resource")
    xyz, measured = resource.centres(), (resource.column("class") == "Measured").to_numpy()
    assert measured[(xyz[:, :2] < 100).all(axis=1)].mean() > 0.7
    assert measured[(xyz[:, :2] > 150).any(axis=1)].mean() < 0.1
    assert np.mean(measured[1:] != measured[:-1]) < 0.08
    assert "within 10% at 90% confidence" in run.figures("resource")[-1].note


def test_the_users_solids_decide_a_class(simulated):
    run, solid = simulated.copy(), stl("Sterilised.stl", box((20, 20, 0), (60, 60, 200)))
    run.set(ob.Assembly(propose="confidence", class_solids=(solid,)))
    tonnage = run.run("tonnage")
    assert tonnage.table.query("Class == 'Sterilised'")["Tonnes"].iloc[0] == pytest.approx(
        40**3 * 2.5, rel=0.05
    )
    assert "Sterilised" in set(tonnage.recoverable.table["Part"])
    with pytest.raises(ob.InputError, match="Simulate"):
        project(None, ob.Assembly(propose="confidence")).run("resource")


def test_planned_holes_gain_more_in_open_ground_than_as_twins(simulated):
    def gains(collars):
        run = simulated.copy()
        run.set(ob.DrillPlanning(holes=[ob.PlannedHole(collar=own, length=40) for own in collars]))
        table = run.run("drill_plan").gains
        return (table["With the holes"] / table["Now"])[1]

    assert gains(pattern(7, 30, corner=(15, 15))) < 0.9 < 0.97 < gains(pattern(7, 30)) < 1.03
    proposed = np.array([own.collar for own in simulated.copy().run("drill_plan").holes])
    assert (proposed[:, :2].max(axis=1) > 120).all()


def test_a_saved_simulation_reopens_and_gives_the_same_realisations(simulated, tmp_path):
    ob.save_project(simulated, tmp_path / "site.orebox")
    opened, xyz = ob.open_project(tmp_path / "site.orebox"), RNG.uniform(60, 100, (20, 3))
    fields = [own.result("simulation").field for own in (simulated, opened)]
    np.testing.assert_array_equal(*(own.realise(xyz) for own in fields))
    assert len(opened.figures("tonnage")) == len(simulated.figures("tonnage"))


def test_the_command_writes_blocks_or_targets(tmp_path, capsys):
    points = pd.DataFrame(RNG.uniform(0, 100, (150, 3)), columns=list("xyz"))
    points.assign(Cu=copper(*points.to_numpy().T)).to_csv(tmp_path / "points.csv", index=False)
    source, out = str(tmp_path / "points.csv"), str(tmp_path / "out.csv")
    words = [
        "simulate",
        "--points",
        source,
        "--grade",
        "Cu",
        "--method",
        "idw",
        "--realisations",
        "16",
        "--out",
        out,
    ]
    assert main([*words, "--block-size", "20", "20", "20"]) == 0
    assert {"Cu", "Cu_sim_p10", "Cu_localised", "Cu_sim_5"} <= set(pd.read_csv(out))
    assert "Mean Cu P90" in capsys.readouterr().out
    assert main([*words, "--targets", source]) == 0
    np.testing.assert_allclose(pd.read_csv(out)["Cu_sim_3"], pd.read_csv(source)["Cu"], rtol=1e-4)


def test_sub_blocks_count_by_their_volumes_and_a_grade_by_the_ground_where_it_is_known():
    def western_gold(x, y, z):
        return 2.0 if x < 60 else np.nan

    body = stl("Body.stl", box((3, 4, 63), (108, 97, 93)))
    run = project(
        holes(pattern(5, 30), Cu=copper, Au=western_gold),
        ob.Domaining(wireframes=[body], outside_domain="Host"),
        ob.Gridding(block_size=(20, 20, 10), sub_blocks=(4, 4, 2)),
        ob.GradeChoice(grade="Cu"),
    )
    run.adopt(run.plan.with_estimate("Gold"))
    tonnage = ob.GradeTonnage(**STATED, cutoffs=(0,), other_grade_units={"Au": "g/t"})
    run.set(ob.GradeChoice(grade="Au"), ob.Simulation(realisations=16), tonnage)
    report, simulation = run.run("tonnage"), run.result("simulation")
    whole = report.table.query("Domain == 'Total'").iloc[0]
    assert simulation.ranges["Mean Cu"][0] == pytest.approx(whole["Cu (%)"], rel=0.02)
    assert report.recoverable.table["Au (g/t)"].dropna().to_numpy() == pytest.approx(2)
    assert simulation.boxes is not None
