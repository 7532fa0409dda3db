"""Conditional simulation: speed against boitata's SGS, and accuracy against known truths.

python -m benchmarks.simulation [speed | held-out | totals]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

import orebox as ob
from benchmarks import simulated
from benchmarks.harness import DATA, DEPOSITS, Row, best_time, deposit, peak_gb, standard_job
from orebox.blocks.model import BlockModel
from orebox.domains.domains import Domains
from orebox.grid.grid import Grid

VARIOGRAM = ob.Variogram(nugget=0.2, structures=[ob.Structure(sill=0.8, ranges=(200, 200, 200))])
PERCENTILES = (0.25, 0.5, 0.75, 0.9)
REALISATIONS = 49


def ours(count, job):
    xyz, grades, holes, targets = job
    simulation = ob.Simulation(realisations=count, variogram=VARIOGRAM)
    return simulation.fit(ob.Samples(xyz, grades, holes=holes)).realise(targets)


def grid_of(targets):
    counts = tuple(len(np.unique(axis)) for axis in targets.T)
    return Grid(tuple(targets.min(axis=0) - 5), (10.0, 10.0, 10.0), counts)


def with_boitata(count, job):
    import boitata

    xyz, grades, _, targets = job
    grid = grid_of(targets)
    model = boitata.Variogram([boitata.Structure("spherical", 0.8, 200)], nugget=0.2)
    peer = boitata.SGS(model, boitata.Search(ranges=(300, 300, 300), max_samples=24))
    blocks = boitata.BlockModel(origin=grid.corner, size=grid.size, count=grid.counts)
    return peer.fit(xyz, grades).simulate(blocks, n=count)


def step(scale):
    """The whole step with its defaults, on blocks that have an estimate already."""
    xyz, grades, holes, targets = standard_job(scale)
    samples = ob.Samples(xyz, grades, holes=holes)
    table = ob.NearestNeighbour().fit(samples).predict(targets)[["estimate"]]
    cells, centre = np.arange(len(targets)), np.zeros((1, 3))
    blocks = BlockModel(grid_of(targets), cells, table, False, "grade", "nearest", centre, {})
    ob.Simulation().run({"": blocks}, {"": samples}, Domains(), ob.Feedback())


def rows(scale=1):
    job, found = standard_job(scale), []
    for count in 10, 100:
        seconds, peer = (
            best_time(partial(ours, count, job), 2),
            best_time(partial(with_boitata, count, job), 1),
        )
        found.append(Row(f"Simulation, {count} realisations", seconds, "boitata SGS", peer, 3))
    whole = best_time(partial(step, scale), 1)
    return [
        *found,
        Row(
            "The step, 100 realisations of blocks",
            whole,
            "boitata SGS",
            peer,
            None,
            peak_gb(step, scale),
        ),
    ]


def runs_of_three(samples, turn):
    """Two holes in five as the samples, then the truth in the others and the run of each row."""
    fifths = np.random.default_rng(0).permutation(samples.hole_count)[samples.hole_codes] + turn
    rest = samples.take(fifths % 5 >= 2)
    runs = pd.Series(rest.hole_codes).groupby(rest.hole_codes).cumcount().to_numpy() // 3
    return samples.take(fifths % 5 < 2), *in_blocks(rest, [rest.hole_codes, runs])


def in_blocks(truth, keys, most=np.inf):
    """The rows of the blocks that hold at least three, and the number of each row's block."""
    groups = pd.Series(truth.values).groupby(keys)
    rows = ((groups.transform("size") >= 3) & (groups.cumcount() < most)).to_numpy()
    return truth.take(rows), groups.ngroup().to_numpy()[rows]


def walker_lake():
    drilled = np.loadtxt(DATA / "walker-lake" / "walker.dat", skiprows=8)
    table = pd.read_csv(DATA / "walker-lake" / "Exhaustive_set.csv")
    truth, keys = ob.Samples(table[["X", "Y"]], table["V"]), (table[["X", "Y"]].to_numpy() - 1) // 5
    return ob.Samples(drilled[:, 1:3], drilled[:, 3]), *in_blocks(truth, list(keys.T))


def bingham(turn, width, most=np.inf):
    """Columns of blast holes 60 ft apart, and the others in blocks one bench high."""
    table = pd.read_csv(DATA / "bingham-blastholes" / "blastholes_tagged.csv").dropna()
    xyz, grades = table[["EAST", "NORTH", "RL"]].to_numpy(), table["PL_CU"].to_numpy()
    columns = np.floor(xyz[:, :2] / 15)
    kept = (columns % 4 == [turn % 4, (turn + turn // 4) % 4]).all(axis=1)
    samples = ob.Samples(xyz[kept], grades[kept], holes=columns[kept] @ [1, 1e4])
    keys = list(np.floor(xyz[~kept] / [width, width, 15]).T)
    return samples, *in_blocks(ob.Samples(xyz[~kept], grades[~kept]), keys, most)


def block_means(grades, blocks):
    return pd.DataFrame(grades).groupby(blocks).mean().to_numpy().squeeze()


def worst_error(found, truth):
    """In tonnes or metal above any of the percentiles."""
    errors = [
        np.mean((found > cutoff) * found**power) / np.mean((truth > cutoff) * truth**power) - 1
        for cutoff in np.quantile(truth, PERCENTILES)
        for power in (0, 1)
    ]
    return max(errors, key=abs)


def cases():
    for name in DEPOSITS:
        yield name, [runs_of_three(deposit(name)[0], turn) for turn in range(5)]
    yield "walker-lake", [walker_lake()]
    yield "bingham, 60 ft blocks", [bingham(turn, 60) for turn in range(5)]
    yield "bingham, threes within 30 ft", [bingham(turn, 30, 3) for turn in range(5)]
    for make in simulated.porphyry, simulated.vein, simulated.laterite:
        yield f"simulated {make.__name__}", [runs_of_three(make(7)[0], turn) for turn in range(5)]


def held_out():
    print("| Deposit | Kriged BoxRF | Simulation | Each choice of holes | Within P10 to P90 |")
    for name, turns in cases():
        truths, fields, estimates = [], [], []
        for samples, truth, blocks in turns:
            field = ob.Simulation(realisations=REALISATIONS).fit(samples).realise(truth.xyz)
            estimate = ob.KrigedBoxRF().fit(samples).predict(truth.xyz)["estimate"]
            truths.append(block_means(truth.values, blocks))
            fields.append(block_means(field, blocks))
            estimates.append(block_means(estimate.fillna(samples.values.mean()), blocks))
        each = ", ".join(f"{worst_error(*pair):+.0%}" for pair in zip(fields, truths, strict=True))
        truth, field, estimate = map(np.concatenate, (truths, fields, estimates))
        low, high = np.quantile(field, [0.1, 0.9], axis=1, method="weibull")
        errors = f"{worst_error(estimate, truth):+.0%} | {worst_error(field, truth):+.0%} | {each}"
        print(
            f"| {name} | {errors} | {np.mean((low <= truth) & (truth <= high)):.0%} |", flush=True
        )


def totals(count=100):
    """How often P10 to P90 holds the true metal of a lognormal deposit under 36 holes."""
    collars = np.mgrid[25:300:50, 25:300:50].reshape(2, -1).T.repeat(20, axis=0)
    xyz = np.column_stack([collars, np.tile(np.arange(-2.5, -100, -5), 36)])
    inside = []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        ground = rng.uniform((0, 0, -100), (300, 300, 0), (8000, 3))
        reach, nugget, spread = rng.uniform((40, 0.05, 0.4), (300, 0.5, 1.2))
        smooth = simulated.random_field(rng, (reach, reach, reach / 2), (0, 0, 0))
        drilled, true = (
            np.exp(
                spread * ((1 - nugget) ** 0.5 * smooth(at) + rng.normal(0, nugget**0.5, len(at)))
            )
            for at in (xyz, ground)
        )
        samples = ob.Samples(xyz, drilled, holes=np.arange(len(xyz)) // 20)
        means = (
            ob.Simulation(realisations=REALISATIONS, seed=seed)
            .fit(samples)
            .realise(ground)
            .mean(axis=0)
        )
        inside.append(
            np.searchsorted(np.quantile(means, [0.1, 0.9], method="weibull"), true.mean())
        )
    below, within, above = np.bincount(inside, minlength=3)
    print(f"Of {count} true totals, {within} are within, {below} below and {above} above.")


if __name__ == "__main__":
    parts = {"speed": lambda: print(*rows(), sep="\n"), "held-out": held_out, "totals": totals}
    for part in sys.argv[1:] or ["speed"]:
        parts[part]()
