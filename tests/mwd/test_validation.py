import numpy as np
import pandas as pd
import pytest

import orebox as ob
from orebox.mwd.validation import scores


def test_scores_worked_by_hand():
    table = pd.DataFrame(
        {
            "approach": "All channels",
            "log": "EX",
            "hole": list("1111122222"),
            "depth": np.tile([1.0, 2, 3, 4, 5], 2),
            "logged": list("AABBBABBBB"),
            "label": list("AAABBAAAAA"),
            "probability": 0.75,
        }
    )
    assert scores.summary(table)["All channels"].tolist() == [50, 64.3, 50, 1, 75, 25]
    assert scores.confusion(table).to_numpy().tolist() == [["A", 3, 0], ["B", 5, 2]]
    assert scores.share_right(table, "logged", "Unit")["All channels"].tolist() == [100, 28.6]
    assert scores.contact_table(table).iloc[0].tolist() == ["A / B", "All channels", 2, 1, 1, 1]


def test_both_approaches_are_scored_and_a_held_out_log_cannot_help_itself(
    project_of, bench, labelled
):
    lithology = bench["lithology"].copy()
    liar = labelled.result("pairs").links["log"].iloc[0]
    lithology.loc[lithology["HoleID"] == liar, "Unit"] = "DYKE"
    project = project_of(bench | {"lithology": lithology}, ob.LabelValidation(most_rounds=2))
    table = project.run("label_validation").table
    assert "DYKE" not in set(table.loc[table["log"] == liar, "label"])
    assert len(table) == 4 * np.sum(project.result("pairs").rows >= 0)

    figures = {figure.title: figure for figure in project.figures("label_validation")}
    by_unit = figures["Right per unit (%)"].frame.set_index("Unit")
    assert list(by_unit) == ["All channels", "Logs only", "Readings only", "APR signature"]
    assert by_unit.loc["DYKE"].tolist() == [0, 0, 0, 0]
    assert by_unit.drop("DYKE")["All channels"].mean() > 70
    assert {"Calibration", "Contact depth error", "Confusion: APR signature"} <= set(figures)


def test_one_log_cannot_be_validated(project_of, bench, labelled):
    name = labelled.result("pairs").links["log"].iloc[0]
    lithology = bench["lithology"]
    project = project_of(bench | {"lithology": lithology[lithology["HoleID"] == name]})
    with pytest.raises(ob.InputError, match="at least two logged holes"):
        project.run("label_validation")
    assert "Few logs" in {finding.rule for finding in project.findings()}


@pytest.mark.parametrize("shuffled", [False, True])
def test_validation_says_when_the_readings_add_nothing(project_of, bench, shuffled):
    readings = bench["readings"].copy()
    if shuffled:
        channels = list(readings.loc[:, "PR_m_min":"RPM"])
        readings[channels] = readings[channels].sample(frac=1, random_state=0).to_numpy()
    project = project_of(bench | {"readings": readings}, ob.LabelValidation(most_rounds=2))
    right_by = project.run("label_validation").summary.iloc[0]
    rules = [finding.rule for finding in project.findings()]
    assert rules.count("Readings add nothing") == 2 * shuffled
    assert (right_by["Readings only"] < 55) == shuffled
