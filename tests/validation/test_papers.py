import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVR

import orebox as ob
from orebox.base.source import Source
from orebox.validation.papers.rivals import EpsilonSVR
from orebox.validation.splits import percentile_table


def held(samples, **settings):
    return ob.Validation(**settings).trials(samples, ob.Feedback())[0].test


def test_a_balanced_split_has_closer_percentiles_than_a_random_one(drilled):
    samples, gaps = drilled(300), {}
    for split in ("balanced", "random"):
        tests = [held(samples, split=split, split_seed=seed, test_share=20) for seed in range(8)]
        assert np.mean(tests) == pytest.approx(0.2, abs=0.001)
        table = pd.concat(percentile_table(samples, test) for test in tests)
        gaps[split] = (table["Training"] - table["Test"]).abs().groupby(table["Column"]).mean()
    assert (gaps["balanced"] <= 0.6 * gaps["random"]).all()


def test_the_ga_follows_its_settings(drilled):
    samples = drilled()
    brief, long = (
        held(samples, split="ga", test_share=40, **settings)
        for settings in ({"population": 2, "generations": 1}, {})
    )
    assert brief.mean() == long.mean() == 0.4
    gaps = [abs(samples.values[test].var() - samples.values[~test].var()) for test in (brief, long)]
    assert gaps[1] < gaps[0] / 5


def test_pruning_drops_the_least_weights_and_solves_again(drilled):
    samples = drilled(10)

    def solved(rows):
        kernel = np.exp(-cdist(samples.xyz[rows], samples.xyz[rows], "sqeuclidean") / 3200)
        ones = np.ones((len(rows), 1))
        system = np.block([[0, ones.T], [ones, kernel + np.eye(len(rows)) / 5]])
        return np.split(np.linalg.solve(system, np.r_[0, samples.values[rows]]), [1])

    rows = np.arange(150)
    for count in (135, 121, 120):
        rows = rows[np.argsort(-np.abs(solved(rows)[1]))[:count]]
    # The weights of those left minimise the same loss, over all the samples.
    kernel = np.exp(-cdist(samples.xyz, samples.xyz[rows], "sqeuclidean") / 3200)
    design = np.column_stack([np.ones(150), kernel])
    normal = design.T @ design + np.pad(kernel[rows], (1, 0)) / 5
    bias, *weights = np.linalg.lstsq(normal, design.T @ samples.values)[0]
    places = samples.xyz + 7
    expected = bias + np.exp(-cdist(places, samples.xyz[rows], "sqeuclidean") / 3200) @ weights
    model = ob.LSSVR(gamma=5, sigma=40, prune=20).fit(samples)
    np.testing.assert_allclose(model.predict(places)["estimate"], expected, atol=1e-5)
    assert ob.LSSVR(prune=50).fit(samples).predict(places)["estimate"].notna().all()
    with pytest.raises(ob.InputError, match="exact solver"):
        ob.LSSVR(prune=50, solver="approximate").fit(samples)


def test_epsilon_svr_is_scikit_learns_on_standard_grades(drilled):
    samples = drilled(10)
    mean, deviation = samples.values.mean(), samples.values.std()
    peer = SVR(gamma=1 / 3200).fit(samples.xyz, (samples.values - mean) / deviation)
    found = EpsilonSVR(sigma=40).fit(samples).predict(samples.xyz + 7)["estimate"]
    np.testing.assert_allclose(found, mean + deviation * peer.predict(samples.xyz + 7), atol=0.01)


def test_the_boxrf_papers_rows_are_medians_of_seeds_on_one_split(drilled):
    samples, side = drilled(20), (20, 40)
    sizes = {f"try_{name}s": side for name in ("length", "width", "height")}
    step = ob.BoxRFExperiments(
        **sizes, try_trees=[3], try_min_samples=[3], repeats=3, folds=2, rivals=["knn"]
    )
    tables, test = step.run(samples, ob.Feedback()).tables, held(samples, split="balanced")
    train, truth, errors, outside = samples.take(~test), samples.values[test], [], []
    for seed in range(3):
        method = ob.BoxRF(length=side, width=side, height=side, trees=3, reuse=1, seed=seed)
        found = method.replace(orphan_leaf=True).fit(train).predict(samples.xyz[test])["estimate"]
        errors.append(np.sqrt(np.mean((found.fillna(train.values.mean()) - truth) ** 2)))
    [row] = tables["Table 4: NR = 1, FH = 1"].to_dict("records")
    assert [row["RMSE"], row["RMSE spread"]] == pytest.approx([np.median(errors), np.std(errors)])

    best = tables["Table 8: folds"].loc[lambda table: table["Test R²"].idxmax()]
    chosen = {"trees": best["Trees"], "reuse": best["Uses"]}
    for seed in range(3):
        model = method.replace(**chosen, seed=seed).fit(train)
        outside.append(1 - model.vote(samples.xyz[test])["trees"].mean() / best["Trees"])
    assert tables["Orphans"]["Share (%)"][1] == pytest.approx(100 * np.median(outside), abs=0.1)
    assert len(tables["Power, leaf and combining rules"]) == 11
    assert tables["BoxRF and its rivals"]["Method"].tolist() == ["BoxRF", "K nearest neighbours"]


def test_the_lssvr_papers_tables_fill_the_gaps_and_score_every_rival(drilled):
    samples = drilled(15)
    table = pd.DataFrame(samples.xyz, columns=list("xyz")).assign(
        hole="H" + samples.holes, Cu=samples.values, Ni=samples.values / 3
    )
    table.loc[::4, "Ni"] = np.nan
    project = ob.Project(
        ob.Tables(points=Source.of("points.csv", table.to_csv(index=False).encode())),
        ob.GradeChoice(grade="Ni"),
        ob.LSSVRExperiments(folds=2, try_pruning=[90]),
    )
    tables = project.run("lssvr_paper").tables
    scores = tables["Tables 6 to 10: methods"]
    assert len(scores) == 7 and {"ε-SVR", "LS-SVR", "Ordinary kriging"} < set(scores["Method"])
    whole, pruned = scores.query("Method == 'LS-SVR'").to_dict("records")
    assert pruned["Settings"] == "Pruned by 90%" and whole["R²"] > 0.5 and pruned["R²"] > 0.3
    assert tables["Table 1: statistics"]["Samples"].tolist() == [table["Ni"].count()]
    assert set(tables["Table 2: WKNN"]["Grade"]) == {"Ni"}
