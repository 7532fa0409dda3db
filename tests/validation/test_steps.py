"""Comparison, tuning and swaths, run in a project as the window runs them."""

import numpy as np
import pandas as pd
import pytest

import orebox as ob
from orebox.base.source import Source

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")


class Broken(ob.KNearestNeighbours):
    title = "Broken"

    def regressor(self):
        raise RuntimeError("no such luck")


def project_of(table, *steps):
    points = Source.of("points.csv", table.to_csv(index=False).encode())
    return ob.Project(ob.Tables(points=points), ob.Training(method="idw"), *steps)


@pytest.fixture
def table(drilled):
    samples = drilled(25)
    table = pd.DataFrame(samples.xyz, columns=list("xyz"))
    nickel = np.where(np.arange(len(samples)) % 4, samples.values / 3, np.nan)
    rock = np.where(table["z"] < -35, "deep", "shallow")
    return table.assign(hole="H" + samples.holes, Cu=samples.values, Ni=nickel, rock=rock)


def titled(project, name):
    project.run(name)
    return {figure.title: figure for figure in project.figures(name)}


def test_methods_are_ranked_on_the_same_folds_as_validation(drilled):
    samples = drilled()
    methods = ["nearest", ob.InverseDistance(power=1), ob.InverseDistance(power=4), "boxrf"]
    table = ob.compare(methods, samples).set_index("Method")
    assert table["R²"].is_monotonic_decreasing
    assert table.index[-1] == ob.NearestNeighbour.title
    alone = ob.cross_validate(methods[2], samples)
    assert table.loc["Inverse distance (power 4)", "R²"] == alone.scores["R²"]
    spread = alone.scores_by("fold")["R²"].std()
    assert table.loc["Inverse distance (power 4)", "R² spread"] == spread


def test_one_failing_method_does_not_stop_the_rest(drilled):
    feedback = ob.Feedback()
    table = ob.compare([Broken(), "idw"], drilled(), feedback)
    assert table["Problem"].tolist() == ["", "RuntimeError: no such luck"]
    assert table["Rank"].isna().tolist() == [False, True]
    assert [finding.rule for finding in feedback.findings] == ["Method not scored"]
    with pytest.raises(ob.InputError, match="no such luck"):
        ob.compare([Broken()], drilled())


def test_cancelling_is_not_mistaken_for_a_failing_method(drilled):
    feedback = ob.Feedback(on_progress=lambda done, _: done > 0.1 and feedback.cancel())
    with pytest.raises(ob.Cancelled):
        ob.compare(["idw", "knn"], drilled(), feedback)


def test_several_elements_are_compared_and_a_row_becomes_the_model(table):
    project = project_of(
        table,
        ob.Training(method="idw", allow_negative=True),
        ob.Comparison(methods=("nearest", "boxrf"), elements=("ni", "Cu")),
    )
    figures = titled(project, "comparison")
    assert list(figures["R² by element"].frame) == ["Method", "Cu", "Ni", "Mean"]
    ranking = figures["Methods ranked: Cu"]
    project.set(ranking.choices[0])
    assert project.step("model") == ob.Training(method="boxrf", allow_negative=True)
    assert project.run("validation").scores["R²"] == ranking.frame["R²"][0]


@pytest.mark.parametrize(("every", "rows"), [(False, 5 + 8), (True, 8 + 8)])
def test_a_tuned_row_gives_its_score_when_applied(every, rows, table):
    sizes = {"try_lengths": (300, 60, 150), "try_widths": (80, 160), "try_heights": (40, 80)}
    step = ob.Tuning(
        **sizes, try_trees=(3, 11), try_min_samples=(3,), try_reuse=(2,), every_combination=every
    )
    project = project_of(table, step)
    ranking = titled(project, "tuning")["BoxRF's settings ranked"]
    assert len(ranking.frame) == rows
    assert set(ranking.frame["Length"]) == {"60 to 150", "150 to 300"}
    assert ranking.frame["R²"].is_monotonic_decreasing
    project.set(ranking.choices[2])
    assert project.run("validation").scores["R²"] == ranking.frame["R²"][2]


def test_too_wide_a_search_is_refused_at_once(table):
    limits = tuple(range(10, 300, 10))
    step = ob.Tuning(try_lengths=limits, try_widths=limits, try_heights=limits)
    with pytest.raises(ob.InputError, match="21,952 combinations"):
        project_of(table, step).run("tuning")


def test_swaths_match_the_blocks_and_the_declustered_samples(table):
    project = project_of(table, ob.Domaining(domain_code="rock"), ob.Swaths(slices=200))
    project.set(ob.BlockEstimation(partial_blocks=False))
    figures = titled(project, "swaths")
    blocks = project.result("blocks").to_frame()
    means = figures["Block mean against the samples"].frame.set_index("Domain")
    expected = blocks.groupby("domain")["Cu"].mean()
    assert means["Block mean"][:2].tolist() == pytest.approx(expected.tolist(), rel=1e-5)
    declustered = project.result("declustering").table["Declustered mean"]
    assert means["Declustered mean"].tolist() == pytest.approx(declustered.tolist())
    line, by_row = figures["Swath along north"].series[0], blocks.groupby("y")["Cu"].mean()
    assert line.x == pytest.approx(by_row.index)
    assert line.y == pytest.approx(by_row.to_numpy(), rel=1e-5)
    assert "Swath along east: deep" in figures


def test_the_nearest_sample_method_has_no_gap_to_itself_on_flat_data(table):
    flat = table.drop_duplicates("hole")[["x", "y", "Cu"]]
    project = project_of(flat, ob.Training(method="nearest"))
    figures = titled(project, "swaths")
    assert "Swath along elevation" not in figures
    assert project.result("swaths").means["Gap to nearest (%)"][0] == pytest.approx(0, abs=1)


def test_every_result_survives_saving(table, tmp_path):
    project = project_of(
        table,
        ob.Imputation(),
        ob.GradeChoice(grade="Ni"),
        ob.Capping(cap=1),
        ob.Comparison(methods=("idw", "knn")),
        ob.Tuning(try_lengths=(90, 200), try_widths=(90, 200), try_trees=(3,), folds=2),
    )
    names = ["imputation", "statistics", "samples", "declustering", "validation", "swaths"]
    before = {
        name: titled(project, name) for name in [*names, "comparison", "tuning", "uncertainty"]
    }
    assert project.result("samples").imputed.any()
    ob.save_project(project, tmp_path / "saved.orebox")
    opened = ob.open_project(tmp_path / "saved.orebox")
    for name, figures in before.items():
        for old, new in zip(figures.values(), opened.figures(name), strict=True):
            if hasattr(old, "frame"):
                pd.testing.assert_frame_equal(old.frame, new.frame, check_dtype=False)


def test_a_held_out_hole_does_not_give_away_its_logged_domain(table):
    rich = np.random.default_rng(0).random(25).repeat(15) < 0.5
    table = table.assign(Cu=1.0 + rich, rock=np.where(rich, "ore", "waste"))
    steps = ob.Domaining(domain_code="rock"), ob.Comparison(methods=["idw"])
    project = project_of(table, ob.GradeChoice(grade="Cu"), *steps)
    held_out = project.run("validation").held_out
    assert held_out.scores["R²"] < 0.2
    assert project.run("comparison").table["R²"][0] == held_out.scores["R²"]
    assert project.run("uncertainty").coverage["Mean width"][0] > 0.5
    assert "Domains between holes" in [finding.rule for finding in project.findings()]
    assert ob.cross_validate("idw", project.run("samples")).scores["R²"] == pytest.approx(1)


def test_validation_follows_the_method_without_training_a_final_model(table):
    project = project_of(table, ob.Training(method="idw", methods={"Oxide": "nearest"}))
    scores = project.run("validation").scores
    assert project.status("model") == "not run"
    assert scores["R²"] == ob.cross_validate("idw", project.run("samples")).scores["R²"]
    assert any("Oxide" in finding.message for finding in project.findings("validation"))
    project.set(ob.Training(method="nearest"))
    assert project.status("validation") == "stale"
