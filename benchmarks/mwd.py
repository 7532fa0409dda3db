"""Labelling blast holes: `python -m benchmarks.mwd`, or with `accuracy`, `bodies` or `wells`."""

import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import orebox as ob
from benchmarks.harness import DATA, Row, best_time, peak_gb
from orebox.demo.bench import BANDED, DISTINCT, SUBTLE, Bench
from orebox.mwd.labelling.decoding import decode, from_contacts
from orebox.mwd.readings.channels import to_signals

FILES = ("readings", "blast_collar", "collar", "lithology")
PEER_READINGS = 2000
LARGE_PATTERN = (128, 128)


def labelled(folder, **settings):
    return ob.label_blast_holes(**{name: folder / f"{name}.csv" for name in FILES}, **settings)


def label(folder):
    """From the files to the table of labels."""
    return labelled(folder).readings


def peer_seconds(folder):
    """scikit-learn fits the same kernel to some of the cleaned readings, and labels them all."""
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

    project = ob.Project(
        ob.Readings(readings=folder / "readings.csv", blast_collar=folder / "blast_collar.csv"),
        ob.Tables(collar=folder / "collar.csv", lithology=folder / "lithology.csv"),
    )
    channels = list(project.run("classifier").classifier.channels)
    units = project.result("pairs").per_cell("unit").codes
    inputs = to_signals(project.result("cleaned").profiles.values[channels])
    inputs = np.nan_to_num((inputs - np.nanmean(inputs, axis=0)) / np.nanstd(inputs, axis=0))
    rows = np.random.default_rng(0).choice(np.flatnonzero(units >= 0), PEER_READINGS, replace=False)
    outputs = np.eye(units.max() + 1)[units[rows]]

    def work():
        kernel = ConstantKernel(0.2) * RBF(np.full(len(channels), 3.0)) + WhiteKernel(0.1)
        process = GaussianProcessRegressor(kernel).fit(inputs[rows], outputs - outputs.mean(axis=0))
        for part in np.array_split(inputs, 20):
            process.predict(part)

    with warnings.catch_warnings(action="ignore"):
        return best_time(work, repeats=1)


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        site, large = Path(scratch, "site"), Path(scratch, "large")
        Bench(1, tuple(SUBTLE.items()), (20, 20)).write(site)
        Bench(2, tuple(SUBTLE.items()), LARGE_PATTERN).write(large)
        peer = f"scikit-learn GP on {PEER_READINGS:,} readings", peer_seconds(site)
        return [
            Row("MWD: 49,000 readings, files to labels", best_time(lambda: label(site)), *peer, 10),
            Row(
                "MWD: 2,000,000 readings, files to labels",
                best_time(lambda: label(large), repeats=1),
                f"{peer[0]}, for the 49,000",
                peer[1],
                peak_gb=peak_gb(label, large),
            ),
        ]


def away_from_logs(labels, folder):
    """The readings more than 5 m from a logged hole, all of which are vertical here."""
    logged = pd.read_csv(folder / "collar.csv")[["East", "North"]].to_numpy()
    places = labels.readings[["x", "y"]].to_numpy()
    return np.linalg.norm(places[:, None] - logged, axis=2).min(axis=1) > 5


def shares_right(folder):
    """By default, by the logs only, by the readings only, and by the APR signature."""
    labels, truth = labelled(folder), pd.read_csv(folder / "truth.csv")["Unit"].to_numpy(object)
    model, profiles, feedback = labels.model, labels.profiles, ob.Feedback()
    unguided = replace(model, stratigraphy=model.stratigraphy.unordered())
    alone = replace(labels.decoding, use_neighbours=False)
    answers = (
        labels.units,
        from_contacts(model, profiles, feedback).argmax(axis=1),
        decode(unguided, profiles, alone, feedback).units,
    )
    names = [np.array(model.units, object)[units[labels.cell_of]] for units in answers]
    names.append(labelled(folder, approach="apr").readings["label"].to_numpy(object))
    return [np.mean((each == truth)[away_from_logs(labels, folder)]) for each in names]


def varied_bench(units, seed, **ground):
    """Each seed has its own folds, fault, order of units, pattern, lean and rigs."""
    rng = np.random.default_rng(seed)
    order = tuple(list(units.items())[place] for place in rng.permutation(len(units)))
    rigs = tuple("ABCDE"[: rng.integers(1, 6)])
    azimuth, dip = rng.uniform(0, 360), rng.choice([-90, -75])
    return Bench(seed, order, (20, 20), azimuth, dip, rigs, seed % 2, **ground)


def accuracy(scratch):
    print("| Bench | Result | Logs only | Readings only | APR signature |\n|---|---|---|---|---|")
    for site in sorted(DATA.glob("mwd-*")):
        print(f"| {site.name} |", *(f"{share:.3f} |" for share in shares_right(site)), flush=True)
    for name, units, count, ground in (
        ("Two distinct units", DISTINCT, 10, {}),
        ("Three subtle units", SUBTLE, 10, {}),
        ("Three units with lenses", BANDED, 3, {"lenses": 5}),
        ("Three units and a dyke", BANDED, 3, {"dyke": True}),
        ("Three units dipping at 65°", BANDED, 3, {"tilt": 65}),
    ):
        shares = []
        for seed in range(100, 100 + count):
            varied_bench(units, seed, **ground).write(scratch)
            shares.append(shares_right(scratch))
        (mean, *others), worst = np.mean(shares, axis=0), np.min(shares, axis=0)[0]
        cells = (f"{share:.3f} |" for share in others)
        print(f"| {name}, {count} benches | {mean:.3f} (worst {worst:.3f}) |", *cells, flush=True)


def with_bands(site, scratch, paired=0, lag=1):
    """In every sixth hole that has room, copy 2 m of its top unit's readings into its lowest.

    Gives the readings of those bands, for each of the six choices. Some `paired` holes get a band
    too, which their logs miss. With a `lag`, the rig reports the mean of that many readings.
    """
    tables = {name: pd.read_csv(site / f"{name}.csv") for name in (*FILES, "truth")}
    plain, truth, far, near = tables["readings"], tables["truth"], [], []
    channels = [name for name in plain if name not in ("HoleID", "Depth", "Rig")]
    top, lowest = (truth["Unit"][at].mode()[0] for at in (truth.Depth < 1, truth.Depth > 11))
    away = away_from_logs(labelled(site), site)
    for _, own in truth.groupby("HoleID"):
        source = own.index[(own["Unit"] == top) & (own["Depth"] > 1.5)]
        host = own.index[own["Unit"] == lowest]
        if len(source) >= 20 and len(host) >= 36:
            band = host[len(host) // 2 - 10 :][:20], source[:20]
            (far if away[band[0]].all() else near).append(band)
    for offset in range(6):
        bands = far[offset::6] + (near[offset:] + near)[:paired]
        rows, sources = map(np.concatenate, zip(*bands, strict=True))
        tables["readings"] = readings = plain.copy()
        readings.loc[rows, channels] = plain.loc[sources, channels].to_numpy()
        if lag > 1:
            values = readings[channels].where(readings[channels] > 0).groupby(plain["HoleID"])
            readings[channels] = values.rolling(lag, 1, center=True).mean().droplevel(0)
        for name in FILES:
            tables[name].to_csv(scratch / f"{name}.csv", index=False)
        yield labelled(scratch).readings.loc[rows[: 20 * len(far[offset::6])]].assign(truth=top)


def in_bodies(bench, scratch, unlogged=None):
    """The logs that meet the unit `unlogged` are left out."""
    bench.write(scratch)
    truth, logs = (pd.read_csv(scratch / f"{name}.csv") for name in ("truth", "lithology"))
    logs = logs[~logs["HoleID"].isin(logs["HoleID"][logs["Unit"] == unlogged])]
    logs.to_csv(scratch / "lithology.csv", index=False)
    plain = replace(bench, lenses=0, dyke=False).tables()["truth"]["Unit"]
    labels = labelled(scratch)
    inside = (truth["Unit"] != plain) & away_from_logs(labels, scratch)
    return labels.readings.assign(truth=truth["Unit"])[inside]


def with_new_rig(seed, scratch):
    """A saved model, on a far bench drilled by a rig that is twice as biased as usual."""
    Bench(seed, pattern=(20, 20)).write(scratch)
    labelled(scratch).model.save(model := scratch / "bench.mwdmodel")
    Bench(seed + 50, pattern=(20, 20), rigs=("NEW",), rig_bias=2).write(scratch)
    collars = pd.read_csv(scratch / "blast_collar.csv")
    collars.assign(East=collars["East"] + 2000).to_csv(scratch / "blast_collar.csv", index=False)
    table = labelled(scratch, saved_model=model).readings
    return table.assign(truth=pd.read_csv(scratch / "truth.csv")["Unit"])


def bodies(scratch, seeds=range(100, 103)):
    def show(name, tables):
        table = pd.concat(tables)
        right = table["label"].to_numpy(object) == table["truth"].to_numpy(object)
        sure = np.mean(~right & ~table["uncertain"])
        print(f"| {name} | {len(table):,} | {right.mean():.2f} | {sure:.3f} |", flush=True)

    print("| Ground | Readings | Right | Wrong and not marked |\n|---|---|---|---|")
    for site in sorted(DATA.glob("mwd-*")):
        show(f"A 2 m band in {site.name}", with_bands(site, scratch))
        show("The same, and in three paired holes", with_bands(site, scratch, paired=3))
        show("The same, from a rig that averages over 0.3 m", with_bands(site, scratch, lag=3))
    for name, units in (("two distinct units", DISTINCT), ("three units", BANDED)):
        benches = (varied_bench(units, seed, lenses=5) for seed in seeds)
        show(f"Lenses in {name}", [in_bodies(bench, scratch) for bench in benches])
    dykes = [varied_bench(BANDED, seed, dyke=True) for seed in range(100, 106)]
    for name, unlogged in (("a log meets", None), ("no log meets", "DYKE")):
        show(f"A dyke that {name}", [in_bodies(bench, scratch, unlogged) for bench in dykes])
    show("A new rig, with a saved model", [with_new_rig(seed, scratch) for seed in seeds])


def held_out_wells(table, test, scratch):
    """Orebox's answers for the rows `test`, and a random forest's, both trained on the others."""
    from sklearn.ensemble import RandomForestClassifier

    table.assign(Unit=table["Unit"].mask(test)).to_csv(scratch / "wells.csv", index=False)
    own = ob.label_blast_holes(scratch / "wells.csv").readings[test]
    curves, forest = table.loc[:, "Gamma":"LOGRDEP"], RandomForestClassifier(min_samples_leaf=3)
    forest.set_params(random_state=0).fit(curves[~test], table["Unit"][~test])
    votes = forest.predict_proba(curves[test])
    peer = {"rf_label": forest.classes_[votes.argmax(1)], "rf_probability": votes.max(1)}
    return own.assign(**peer, truth=table["Unit"][test])


def right_and_calibration(found, prefix):
    right = found[f"{prefix}label"].to_numpy(object) == found["truth"].to_numpy(object)
    said = found[f"{prefix}probability"].fillna(0).to_numpy()
    gaps = np.bincount((10 * said).astype(int).clip(0, 9), said - right)
    return right.mean(), np.abs(gaps).sum() / len(right)


def wells(scratch, folds=5, seeds=range(100, 106)):
    """Real wireline logs, with whole wells held out: in folds, and then in random halves."""
    table = pd.read_csv(DATA / "force-wells" / "readings.csv")
    well, names = pd.factorize(table["HoleID"])
    found = pd.concat(held_out_wells(table, well % folds == n, scratch) for n in range(folds))
    print("| Method | Right | Calibration error |\n|---|---|---|")
    for name, prefix in (("Orebox", ""), ("Its GP alone", "gp_"), ("Random forest", "rf_")):
        print("| {} | {:.3f} | {:.3f} |".format(name, *right_and_calibration(found, prefix)))
    print(f"| The commonest unit | {table['Unit'].value_counts(normalize=True).max():.3f} | |")
    scores = []
    for seed in seeds:
        half = (np.random.default_rng(seed).permutation(len(names)) < len(names) / 2)[well]
        for found in (held_out_wells(table, test, scratch) for test in (half, ~half)):
            scores.append([*right_and_calibration(found, ""), *right_and_calibration(found, "rf_")])
    columns = ["Right", "Calibration error", "Forest: right", "Forest: calibration error"]
    halves = pd.DataFrame(scores, columns=columns).eval("Lead = Right - `Forest: right`")
    print(pd.concat([halves, halves.agg(["mean", "min", "max"])]).round(3).to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for word in sys.argv[1:]:
            {"accuracy": accuracy, "bodies": bodies, "wells": wells}[word](Path(folder))
    if not sys.argv[1:]:
        print(*rows(), sep="\n")
