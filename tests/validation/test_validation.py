from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

import orebox as ob
from orebox.domains.domains import Domains
from orebox.estimators.scores import scores
from orebox.validation.splits import LABELS

KNN = ob.KNearestNeighbours(neighbours=6)


def validated(step, samples, method=KNN, feedback=None, **inputs):
    training = ob.Training(method=method)
    return step.run(samples, training, Domains(), feedback or ob.Feedback(), **inputs)


def rules(method, samples, **holdout):
    feedback = ob.Feedback()
    ob.cross_validate(method, samples, feedback=feedback, **holdout)
    return {finding.rule for finding in feedback.findings}


def test_scores_match_other_libraries():
    truth = np.arange(80.0)
    estimates = 0.5 * truth + np.random.default_rng(0).normal(22, 3, 80)
    assert scores(truth, estimates) == pytest.approx(
        {
            "R²": metrics.r2_score(truth, estimates),
            "RMSE": metrics.root_mean_squared_error(truth, estimates),
            "MAE": metrics.mean_absolute_error(truth, estimates),
            "ME": estimates.mean() - truth.mean(),
            "Slope": linregress(estimates, truth).slope,
            "RMSE, top 2.5%": metrics.root_mean_squared_error(truth[-2:], estimates[-2:]),
        }
    )


def test_held_out_estimates_match_scikit_learn():
    rng = np.random.default_rng(0)
    samples, fold = ob.Samples(rng.random((200, 3)), rng.random(200)), np.arange(200) % 4
    expected = cross_val_predict(
        KNeighborsRegressor(6), samples.xyz, samples.values, cv=PredefinedSplit(fold)
    )
    table = ob.cross_validate(KNN, samples, fold).table.sort_values("sample")
    assert table["estimate"].to_numpy() == pytest.approx(expected)


def test_by_default_no_sample_of_a_held_out_hole_is_trained_on(drilled):
    samples = drilled()
    table = ob.cross_validate("boxrf", samples).table
    assert sorted(table["sample"]) == list(range(len(samples)))
    assert (table.groupby(samples.holes[table["sample"]])["fold"].nunique() == 1).all()
    values = samples.values.copy()
    values[table["sample"][table["fold"] == 0]] *= 100
    changed = ob.cross_validate("boxrf", samples.replace(values=values)).table
    assert changed["estimate"][table["fold"] == 0].equals(table["estimate"][table["fold"] == 0])


def test_a_blank_scores_as_the_training_mean_and_is_counted(drilled):
    samples = drilled(10)
    blind = ob.InverseDistance(search=ob.Search(ranges=(0.1, 0.1, 0.1)))
    result = ob.cross_validate(blind, samples)
    for fold, own in result.table.groupby("fold"):
        others = result.table["true"][result.table["fold"] != fold]
        assert own["estimate"].to_numpy() == pytest.approx(others.mean())
    assert result.scores["Blank (%)"] == 100
    assert "Blank estimates" in rules(blind, samples)


@pytest.mark.parametrize("split", LABELS)
def test_every_split_gives_figures_and_residuals(split, drilled):
    samples, step = drilled(), ob.Validation(split=split, repeats=2)
    result = validated(step, samples)
    figures = {figure.title: figure for figure in step.figures(result, samples)}
    assert LABELS[split] in figures["Validation scores"].note
    assert figures["Scores by repeat"].frame.set_index("Repeat")["R²"]["Range"] > 0
    assert ("Percentiles" in figures) == (split not in ("holes", "blocks"))
    share = 0.3 if "split" in LABELS[split] else 1
    residuals = step.shapes(result, samples)[0]
    assert len(residuals.xyz) == pytest.approx(share * len(samples), rel=0.1)
    shown = residuals.attributes
    assert shown[residuals.colour_by].equals(shown["Cu, held-out estimate"] - shown["Cu"])


def test_a_split_of_samples_is_called_flattering(drilled):
    samples = drilled()
    assert "Flattering split" in rules(KNN, samples, split="random")
    assert not rules(KNN, samples)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("split", ["ga", "ga-holes"])
def test_the_ga_split_matches_means_and_variances_within_one_percent(split, seed, drilled):
    samples = drilled(60, seed)
    test = ob.Validation(split=split, split_seed=seed).trials(samples, ob.Feedback())[0].test
    assert test.mean() == pytest.approx(0.3)
    assert samples.values[test].mean() == pytest.approx(samples.values[~test].mean(), rel=0.01)
    assert samples.values[test].var() == pytest.approx(samples.values[~test].var(), rel=0.01)
    assert (split == "ga") == bool(set(samples.holes[test]) & set(samples.holes[~test]))


def test_a_ga_split_that_cannot_be_even_says_so(drilled):
    samples = drilled(4)
    assert "Uneven GA split" in rules(KNN, samples, split="ga-holes")


class Spy(ob.KNearestNeighbours):
    seen: ClassVar[list] = []

    def train(self, samples, feedback):
        self.seen.append(samples)
        return super().train(samples, feedback)


@pytest.mark.parametrize("refilled", [True, False])
def test_imputed_grades_are_never_scored_nor_drawn_from_held_out_samples(refilled, drilled):
    whole = drilled(20)
    table = pd.DataFrame(whole.xyz, columns=list("xyz")).assign(Cu=whole.values, Ni=1.0)
    table.loc[whole.hole_codes == 0, "Ni"] = 1000
    table.loc[::3, "Ni"] = np.nan
    imputation = ob.impute(table, ["Cu", "Ni"], donors=30)
    flags = imputation.flags["Ni"].to_numpy()
    samples = whole.replace(values=imputation.table["Ni"], imputed=flags, name="Ni")
    assert samples.values[whole.hole_codes > 0].max() > 2

    Spy.seen.clear()
    result = validated(ob.Validation(), samples, Spy(), imputation=imputation if refilled else None)
    assert not flags[result.held_out.table["sample"]].any()
    (train,) = [part for part in Spy.seen if "0" not in part.holes]
    assert train.values == pytest.approx(1)
    assert train.imputed.any() == refilled


def test_results_repeat_on_any_number_of_threads(drilled):
    one, three = (
        ob.cross_validate("boxrf", drilled(), feedback=ob.Feedback(threads=ob.Threads(count)))
        for count in (1, 3)
    )
    assert one.table.equals(three.table)


@pytest.mark.parametrize("split", LABELS)
@pytest.mark.parametrize("case", ["constant", "zero", "flat", "doubled", "tiny domain", "2 holes"])
@pytest.mark.filterwarnings("error")
def test_awkward_samples_give_sound_scores(case, split, drilled):
    base = drilled(2 if case == "2 holes" else 5)
    samples = {
        "constant": base.replace(values=np.full(len(base), 0.3)),
        "zero": base.replace(values=np.zeros(len(base))),
        "flat": ob.Samples(base.xyz[::15, :2], base.values[::15]),
        "doubled": base.take(np.arange(2 * len(base)) // 2),
        "tiny domain": base.replace(domains=np.arange(len(base)) == 0),
    }.get(case, base)
    step = ob.Validation(split=split)
    result = validated(step, samples)
    assert np.isfinite(result.scores["RMSE"])
    assert np.isnan(result.scores["R²"]) == (case in ("constant", "zero"))
    assert step.figures(result, samples)


def test_too_few_samples_and_bad_folds_are_refused(drilled):
    samples = drilled(3)
    with pytest.raises(ob.InputError, match="at least 5"):
        ob.cross_validate(KNN, samples.take(np.arange(4)))
    with pytest.raises(ob.InputError, match="one fold"):
        ob.cross_validate(KNN, samples, np.zeros(len(samples), int))
    with pytest.raises(ob.InputError, match="one whole number"):
        ob.cross_validate(KNN, samples, [0, 1])
    assert "Fewer folds" in rules(KNN, samples)
