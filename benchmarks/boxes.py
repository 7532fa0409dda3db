"""Whether boxes are as drawn, and how steady the model is: `python -m benchmarks.boxes`."""

import numpy as np

import orebox as ob
from benchmarks.harness import DEPOSITS, deposit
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


if __name__ == "__main__":
    print("| Deposit | In bands | Aligned | Largest band | Noise | A hole: mean | Worst |")
    for name in DEPOSITS:
        samples = deposit(name)[0]
        model = ob.KrigedBoxRF().fit(samples)
        figures = *as_drawn(model, samples), *steadiness(model, samples)
        print(f"| {name} | {' | '.join(f'{own:.1%}' for own in figures)} |", flush=True)
