import numpy as np
import pandas as pd
import pytest

import orebox as ob

NAN = np.nan
GRADES = ["Cu", "Ni", "S"]


def gappy(count, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(0, 500, (count, 3)), columns=list("xyz"))
    table["hole"] = (np.arange(count) // 10).astype(str)
    table["rock"] = rng.choice(["gabbro", "shale", "dyke", ""], count)
    sulphide = rng.lognormal(size=count)
    for grade in GRADES:
        table[grade] = np.where(rng.random(count) < 0.3, NAN, sulphide * rng.uniform(1, 1.3, count))
    return table


def slow_wknn(table, row, count):
    numbers = table[["x", "y", "z", "Cu", "S"]]
    gaps = ((numbers - numbers.loc[row]).abs() / (numbers.max() - numbers.min())).fillna(1)
    gaps["rock"] = ((table["rock"] != table["rock"][row]) | (table["rock"] == "")).astype(float)
    squared = (gaps**2).sum(axis=1)[table["Ni"].notna()].nsmallest(count)
    return np.average(table["Ni"][squared.index], weights=1 / squared)


@pytest.mark.parametrize(("seed", "count"), [(0, 1), (1, 5), (2, 40)])
def test_it_matches_a_plain_search(seed, count):
    table = gappy(500, seed)
    result = ob.impute(table, GRADES, ["rock"], donors=count)
    rows = np.flatnonzero(result.flags["Ni"])[:40]
    assert result.table["Ni"][rows].tolist() == pytest.approx(
        [slow_wknn(table, row, count) for row in rows]
    )


def test_weights_are_inverse_squares_and_a_twin_takes_them_all():
    table = pd.DataFrame({"x": [0, 1, 3, 3], "y": 0, "z": 0, "Cu": 1.0, "Ni": [10, NAN, 20, NAN]})
    filled = ob.impute(table, ["Cu", "Ni"]).table["Ni"]
    assert filled.tolist() == pytest.approx([10, (10 + 20 / 4) / (1 + 1 / 4), 20, 20])


def test_measured_values_stay_and_unassayed_ground_stays_blank():
    table = gappy(300, 0)
    result = ob.impute(table, GRADES, ["rock"])
    unassayed = table[GRADES].isna().all(axis=1)
    assert result.table[GRADES].mask(result.flags).equals(table[GRADES])
    assert unassayed.any() and result.table["Ni"].isna().equals(unassayed)
    assert result.flagged_table()["Ni imputed"].sum() == (table["Ni"].isna() & ~unassayed).sum()


def test_donors_come_from_the_same_domain():
    table = pd.DataFrame(
        {"x": range(5), "y": 0, "z": 0, "domain": list("AABBC"), "Cu": 1.0}
        | {"Ni": [1, NAN, 10, NAN, NAN]}
    )
    feedback = ob.Feedback()
    result = ob.Imputation().fill(table, ("Cu", "Ni"), (), feedback)
    assert result.table["Ni"].tolist() == pytest.approx([1, 1, 10, 10, NAN], nan_ok=True)
    counts = {finding.rule: finding.count for finding in feedback.findings}
    assert counts == {"Grades imputed": 2, "Grades not imputed": 1}


def test_refilling_equals_imputing_without_the_held_out_rows():
    table = gappy(400, 3).dropna(how="all", subset=GRADES).reset_index(drop=True)
    result, kept = ob.impute(table, GRADES, ["rock"]), (table["x"] < 300).to_numpy()
    samples = ob.Samples(
        table[list("xyz")], result.table["Ni"], imputed=result.flags["Ni"], name="Ni"
    )
    refilled = result.refill(samples.take(kept), ob.Feedback()).values
    assert refilled == pytest.approx(ob.impute(table[kept], GRADES, ["rock"]).table["Ni"])
    assert refilled != pytest.approx(samples.values[kept])


def test_the_comparison_over_k_applies_with_a_click():
    step, result = ob.Imputation(), ob.impute(gappy(600, 0), GRADES, ["rock"])
    table = step.figures(result)[2]
    assert [choice.donors for choice in table.choices] == table.frame["K"].tolist()
    single = table.frame[table.frame["K"] == 1]
    assert single["MAE, WKNN"].tolist() == pytest.approx(single["MAE, KNN"].tolist())
    assert table.frame["MAE, WKNN"].mean() < table.frame["MAE, column mean"].mean()
    assert len(step.shapes(result)[0].xyz) == result.flags.any(axis=1).sum()


def test_a_full_table_and_an_unknown_grade():
    table = gappy(50, 0).dropna()
    result = ob.impute(table, GRADES)
    assert not result.flags.any(axis=None)
    assert len(ob.Imputation().figures(result)) == 2
    with pytest.raises(ob.InputError, match="no column named Zn"):
        ob.impute(table, ["Cu", "Zn"])


def test_a_nearly_blank_column_does_not_even_out_the_weights():
    table = gappy(200, 0).dropna(subset="Cu").assign(Fe=NAN)
    table.loc[table["Ni"].first_valid_index(), "Fe"] = 1
    with_iron, without = ob.impute(table, [*GRADES, "Fe"]), ob.impute(table, GRADES)
    assert with_iron.table["Ni"].equals(without.table["Ni"])


def test_grades_filled_together_are_as_if_filled_alone():
    table = gappy(900, 3).round({"x": -2, "y": -2, "z": -2, "Cu": 0, "S": 0})
    table["Fe"] = np.where(table.index % 30, NAN, table["x"] + table.index)
    grades = (*GRADES, "Fe")
    together = ob.Imputation().fill(table, grades, ("rock",), ob.Feedback())
    for grade in grades:
        alone = ob.Imputation(impute=(grade,)).fill(table, grades, ("rock",), ob.Feedback())
        assert together.table[grade].equals(alone.table[grade])
        trials = together.trials[together.trials["Grade"] == grade]
        assert trials["MAE"].tolist() == pytest.approx(alone.trials["MAE"].tolist())
