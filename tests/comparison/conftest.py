import numpy as np
import pandas as pd
import pytest

import orebox as ob


@pytest.fixture
def imported(tmp_path):
    """From a table of blocks, whose sides are 10 m unless given, to a project that reports it."""

    def make(table, reading=None, name="theirs.csv", usual=True, **terms):
        table = pd.DataFrame(table)
        usual = {"y": 5.0, "z": 5.0, "dx": 10.0, "dy": 10.0, "dz": 10.0} if usual else {}
        table = table.assign(**{key: usual[key] for key in usual if key not in table})
        table.to_csv(tmp_path / name, index=False)
        return ob.Project(
            ob.BlockImport(file=tmp_path / name, **reading or {}),
            ob.ImportedTonnage(**{"length_unit": "m", "density": 2} | terms),
        )

    return make


@pytest.fixture
def drilled(tmp_path):
    """The tables of the first so many of 20 vertical holes, in rows of four."""

    def tables(count=16):
        north, east = (part.ravel()[:count] * 40.0 for part in np.mgrid[:5, :4])
        holes = [f"DH{number}" for number in range(count)]
        collars = pd.DataFrame({"hole": holes, "x": east, "y": north, "z": 300.0, "depth": 40})
        assays = pd.DataFrame(
            {"hole": np.repeat(holes, 8), "from": np.tile(range(0, 40, 5), count)}
        )
        assays["to"] = assays["from"] + 5
        noise = np.random.default_rng(0).lognormal(0, 0.3, len(assays))
        assays["Cu_pct"] = (noise * (0.3 + np.repeat(east, 8) / 200)).round(3)
        assays["rock"] = np.where(assays["from"] < 15, "oxide", "fresh")
        for name, table in {"collar": collars, "assay": assays}.items():
            table.to_csv(tmp_path / f"{name}.csv", index=False)
        files = {name: tmp_path / f"{name}.csv" for name in ("collar", "assay")}
        return ob.Tables(**files, length_unit="m")

    return tables


@pytest.fixture
def ours(drilled):
    return ob.Project(
        drilled(),
        ob.Training(method="idw"),
        ob.Gridding(block_size=(20, 20, 10)),
        ob.Assembly(density=2.5),
        ob.GradeTonnage(cutoffs=(0, 0.5), stated_cutoff=0.5, recoverable=False),
    )
