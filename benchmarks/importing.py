"""Reading, checks, desurvey and compositing of simulated tables, against pandas reading them."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import orebox as ob
from benchmarks.harness import Row, best_time, peak_gb

TABLES = ("collar", "survey", "assay", "lithology")
ROWS_PER_HOLE = 200


def write_tables(folder, rows, messy, seed=0):
    """Messy tables are shuffled, and have detection limits, text, repeats and overlaps."""
    rng = np.random.default_rng(seed)
    holes = np.array([f"DH-{number:05}" for number in range(rows // ROWS_PER_HOLE)])
    count = len(holes)
    xyz = rng.uniform([640e3, 8420e3, 900], [645e3, 8425e3, 1000], (count, 3)).round(2)
    collar = pd.DataFrame({"HoleID": holes, "East": xyz[:, 0], "North": xyz[:, 1], "RL": xyz[:, 2]})

    def wander(low, high):
        drift = rng.normal(0, 1, (count, 12)).cumsum(axis=1)
        return (rng.uniform(low, high, (count, 1)) + drift).ravel().round(1)

    def intervals(lengths):
        ends = lengths.cumsum(axis=1)
        names = np.repeat(holes, lengths.shape[1])
        return pd.DataFrame({"HoleID": names, "From": (ends - lengths).ravel(), "To": ends.ravel()})

    survey = intervals(np.full((count, 12), 30.0))[["HoleID", "From"]]
    survey = survey.rename(columns={"From": "Depth"})
    survey = survey.assign(Azimuth=wander(0, 360) % 360, Dip=wander(-70, -50))
    assay = intervals(rng.choice([1, 1.5, 2], (count, ROWS_PER_HOLE), p=[0.2, 0.2, 0.6]))
    for name in ("Cu_pct", "Au_gpt", "Ag_ppm", "Mo_ppm"):
        assay[name] = rng.lognormal(-1, 0.8, rows).round(3)
        assay.loc[rng.random(rows) < 0.03, name] = np.nan
    lithology = intervals(rng.integers(5, 30, (count, 20)))
    lithology["Rock"] = rng.choice(["AND", "DIO", "BX", "POR"], len(lithology))
    if messy:
        for name in ("Cu_pct", "Au_gpt"):
            text = np.where(rng.random(rows) < 0.5, "<0.01", "NS")
            assay[name] = assay[name].astype(object).mask(rng.random(rows) < 0.05, text)
        assay.loc[rng.random(rows) < 0.002, "To"] += 0.5
        assay = pd.concat([assay, assay.sample(frac=0.002, random_state=0)])
        assay = assay.sample(frac=1, random_state=0)
    for name, table in zip(TABLES, (collar, survey, assay, lithology), strict=True):
        table.to_csv(folder / f"{name}.csv", index=False)


def composite(folder):
    tables = ob.Tables(**{name: folder / f"{name}.csv" for name in TABLES})
    return ob.Project(tables).run("composites")


def measure(count, messy):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(folder, count, messy)
        return Row(
            f"Read, check, desurvey and composite {count:,} {'messy' if messy else 'tidy'} assays",
            best_time(lambda: composite(folder)),
            "pandas.read_csv alone",
            best_time(lambda: [pd.read_csv(folder / f"{table}.csv") for table in TABLES]),
            target=1 / 5 if count >= 1_000_000 else None,
            peak_gb=peak_gb(composite, folder),
        )


def rows():
    return [measure(50_000, False), measure(1_000_000, False), measure(1_000_000, True)]


if __name__ == "__main__":
    print(*rows(), sep="\n")
