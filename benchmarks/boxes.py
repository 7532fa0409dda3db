"""Whether boxes are as drawn, and how steady the model is: `python -m benchmarks.boxes`."""

import numpy as np

import orebox as ob
from benchmarks import simulated
from benchmarks.harness import DEPOSITS, deposit
from orebox.geometry.angles import axes
from orebox.geometry.kdtree import nearest
from orebox.variogram.box_ranges import box_axes
from orebox.variogram.drilling import extents

PLACES = 3000


def as_drawn(model, samples):
    """The shares of boxes within the bands and within 30° of the axes, and the largest band."""
    bands, units = np.array(model.settings.sides), box_axes(model.settings.variogram)[0]
    sides = np.linalg.norm(model.edges, axis=2)
    within = (sides >= 0.999 * bands[:, 0]) & (sides <= 1.001 * bands[:, 1])
    aligned = np.abs((model.edges * units).sum(axis=2)) / sides > np.cos(np.radians(30))
    largest = (bands[:, 1] / extents(samples, units)).max()
    return within.all(axis=1).mean(), aligned.all(axis=1).mean(), largest


def steadiness(model, samples, holes_left_out=10):
    """The most that noise and row order move a place, and the share that a far hole moves by 5%."""
    rng = np.random.default_rng(0)
    places = rng.choice(samples.xyz, PLACES) + rng.normal(0, samples.spacing / 3, (PLACES, 3))
    before = model.predict(places)["estimate"].to_numpy()

    def moves(changed):
        after = ob.KrigedBoxRF().fit(changed).predict(places)["estimate"].to_numpy()
        return np.abs(after - before) / np.maximum(before, 0.1 * samples.values.mean())

    noisy = samples.replace(values=samples.values * rng.normal(1, 1e-6, len(samples)))
    shares = []
    for hole in rng.choice(samples.hole_count, holes_left_out, replace=False):
        lost = samples.hole_codes == hole
        far = nearest(samples.take(lost).tree, places)[0] > 3 * samples.spacing
        shares.append(np.mean(moves(samples.take(~lost))[far] > 0.05))
    return moves(noisy.take(rng.permutation(len(samples)))).max(), np.mean(shares), max(shares)


def within_error_bars(samples):
    """The share of the plotted points whose bar the automatic curve passes through.

    A bar is two standard errors, which count as at least 1% of the variance.
    """
    study, hits = ob.Variography().run(samples, ob.Feedback()), []
    tables, lines = (
        (*study.along_axes, study.downhole),
        (*axes(*study.angles), study.hole_direction),
    )
    for points, line in zip(tables, lines, strict=True):
        if points is not None:
            misses = study.fitted.gamma(np.outer(points["distance"], line)) - points["gamma"]
            hits.extend(misses.abs() < 2 * np.hypot(points["error"], 0.01 * study.variance))
    return np.mean(hits)


if __name__ == "__main__":
    print("| Deposit | In bands | Aligned | Largest band | Noise | A hole: mean | Worst |")
    for name in DEPOSITS:
        samples = deposit(name)[0]
        model = ob.KrigedBoxRF().fit(samples)
        figures = *as_drawn(model, samples), *steadiness(model, samples)
        print(f"| {name} | {' | '.join(f'{own:.1%}' for own in figures)} |", flush=True)
    cases = {name: deposit(name)[0] for name in DEPOSITS} | {
        f"simulated {simulate.__name__}": simulate(seed=7)[0]
        for simulate in (simulated.porphyry, simulated.vein, simulated.laterite)
    }
    for name, samples in (cases | {"demo": ob.demo_project().run("samples")}).items():
        print(f"{name}: {within_error_bars(samples):.0%} of the points", flush=True)
