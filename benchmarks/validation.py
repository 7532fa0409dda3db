"""The figures in docs/samples.md and docs/validation.md, and the learners' speed.

python -m benchmarks.validation [declustering|imputation|splits|coverage [METHOD ...]]
"""

import sys

import numpy as np
import pandas as pd

import orebox as ob
from benchmarks.harness import DATA, DEPOSITS, Row, best_time, deposit, standard_job
from orebox.grades.folds import deal
from orebox.grades.missing.gaps import Gaps

MASKED = 0.4


def rows() -> list[Row]:
    from sklearn.ensemble import RandomForestRegressor

    xyz, grades, holes, targets = standard_job()
    samples, origin = ob.Samples(xyz, grades, holes=holes), xyz.mean(axis=0)
    peer = RandomForestRegressor(max_depth=30, min_samples_leaf=4, n_jobs=-1)
    ob.RandomForest(trees=1).fit(samples).predict(targets[:1])
    ours = best_time(lambda: ob.RandomForest().fit(samples).predict(targets), 1)
    theirs = best_time(lambda: peer.fit(xyz - origin, grades).predict(targets - origin), 1)
    return [Row("Random forest through the adapter", ours, "scikit-learn directly", theirs)]


def declustering():
    folder = DATA / "walker-lake"
    table = pd.read_csv(folder / "walker.dat", skiprows=8, sep=r"\s+", header=None)
    result = ob.decluster(ob.Samples(table[[1, 2]], table[3]))
    truth = pd.read_csv(folder / "Exhaustive_set.csv")["V"].mean()
    yield {"Sampled": table[3].mean(), "Declustered": result.mean, "True": truth} | {
        "Cell": result.cell_size
    }


def imputation():
    """Babbitt's Ni assays, with 40% of them hidden and imputed from position, Cu and S."""
    folder = DATA / "babbitt"
    tables = {name: folder / f"{name}_BABBITT.csv" for name in ("collar", "survey", "assay")}
    composites = ob.Project(ob.Tables(**tables), ob.Compositing(length=0)).run("composites")
    table = composites.table.dropna(subset="NI").reset_index(drop=True)
    masks = {
        "Scattered": np.random.default_rng(0).permutation(len(table)) < MASKED * len(table),
        "Whole holes": deal(pd.factorize(table["hole"])[0], 5, 0) < 5 * MASKED,
    }
    for kind, hidden in masks.items():
        gaps = Gaps.of(table, ["NI"], composites.grades, composites.codes)
        trial = gaps.trial(hidden, [1, 3, 5, 8, 12, 20, 30], ob.Feedback(), len(table))
        yield from ({"Hidden": kind} | row for row in trial.to_dict("records"))


def splits():
    """How much each way of holding out flatters one method."""
    for split in ("holes", "blocks", "ga-holes", "sample-folds", "random", "ga"):
        yield {"Split": split} | {
            name: ob.cross_validate("boxrf", deposit(name)[0], split=split).scores["R²"]
            for name in DEPOSITS
        }


def coverage(*methods):
    """Each fold's P10 and P90 come from a model and a calibration that never saw its holes."""
    for method in methods or ["kriged-boxrf"]:
        for name in DEPOSITS:
            samples, fold = deposit(name)
            estimates, low, high = np.full((3, len(samples)), np.nan)
            for test in (fold == number for number in np.unique(fold)):
                train, xyz = samples.take(~test), samples.xyz[test]
                model = ob.Training(method=method).run(train, ob.Feedback())
                estimates[test] = model.predict(xyz)["estimate"]
                low[test], high[test] = ob.calibrate(method, train).bounds(xyz, estimates[test])
            ascending = np.argsort(estimates)[: np.isfinite(estimates).sum()]
            inside = 100.0 * ((low <= samples.values) & (samples.values <= high))[ascending]
            thirds = [third.mean() for third in np.array_split(inside, 3)]
            yield {"Method": method, "Deposit": name, "All": inside.mean()} | dict(
                zip(("Low", "Medium", "High"), thirds, strict=True)
            )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (declustering, imputation, splits, coverage)}
    if len(sys.argv) > 1:
        results = pd.DataFrame(studies[sys.argv[1]](*sys.argv[2:]))
        print(results.to_string(index=False, float_format="{:.4g}".format))
    else:
        print(*rows(), sep="\n")
