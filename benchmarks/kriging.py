"""Kriging and inverse distance against boitata and krigekit. Every time is fit plus predict."""

from functools import partial

import boitata
import krigekit
import numpy as np

import orebox as ob
from benchmarks.harness import Row, best_time, peak_gb, standard_job

SEARCH = ob.Search(ranges=(300, 300, 300), max_samples=24)


def variogram(*structures, angles=(0, 0, 0), shape=(1, 1, 1)):
    """A nugget of 0.2, and (model, sill, range) structures with one anisotropy."""
    return ob.Variogram(
        nugget=0.2,
        structures=[
            ob.Structure(shape=model, sill=sill, ranges=np.multiply(shape, major), angles=angles)
            for model, sill, major in structures
        ],
    )


KRIGING = ob.OrdinaryKriging(variogram=variogram(("spherical", 0.8, 200)), search=SEARCH)
IDW = ob.InverseDistance(power=2, search=SEARCH)


def ours(method, job):
    xyz, grades, holes, targets = job
    return method.fit(ob.Samples(xyz, grades, holes=holes)).predict(targets)["estimate"]


def dip_down(angles):
    """boitata takes a downward dip as positive."""
    return angles[0], -angles[1], angles[2]


def with_boitata(method, job):
    xyz, grades, holes, targets = job
    given = method.search
    search = boitata.Search(
        ranges=given.ranges,
        rotation=dip_down(given.angles or (0, 0, 0)),
        max_samples=given.max_samples,
        max_per_hole=given.max_per_hole,
        octant=bool(given.max_per_octant),
    )
    if isinstance(method, ob.InverseDistance):
        peer = boitata.InverseDistance(search, power=method.power)
    else:
        structures = method.variogram.structures
        major, middle, minor = structures[0].ranges
        model = boitata.Variogram(
            [boitata.Structure(one.shape, one.sill, one.ranges[0]) for one in structures],
            nugget=method.variogram.nugget,
            rotation=dip_down(structures[0].angles),
            ratios=(middle / major, minor / major),
        )
        peer = boitata.OrdinaryKriging(model, search)
    return peer.fit(xyz, grades, holes=holes if given.max_per_hole else None).predict(targets)


def with_krigekit(job):
    xyz, grades, _, targets = job
    model = {"vtype": "sph", "nugget": 0.2, "sill": 0.8, "a_major": 200.0}
    return krigekit.ordinary_kriging(xyz, grades, targets, model, nmax=24, maxdist=300.0)[0]


def scattered(job):
    """As many targets, anywhere in the same ground and in no order."""
    *samples, targets = job
    anywhere = np.random.default_rng(1).uniform(targets.min(0), targets.max(0), targets.shape)
    return *samples, anywhere


def fanned(job):
    """The same holes, drilled in fans of 50 from 40 stations."""
    xyz, grades, holes, targets = job
    traces = xyz.reshape(-1, 45, 3)
    collars = 1.5 * traces[:, :1] - 0.5 * traces[:, 1:2]
    moved = traces - collars + collars[np.arange(len(traces)) // 50]
    return moved.reshape(-1, 3), grades, holes, targets


def _run(method, scale):
    ours(method, standard_job(scale))


def _row(work, method, job, repeats=2, **more):
    peer = best_time(partial(with_boitata, method, job), repeats)
    return Row(work, best_time(partial(ours, method, job), 2), "boitata", peer, **more)


def other_jobs(job):
    """Jobs that nothing was tuned to, as (name, method, job)."""
    nested = variogram(
        ("spherical", 0.3, 80), ("spherical", 0.5, 400), angles=(30, -20, 10), shape=(1, 0.6, 0.25)
    )
    stretched = SEARCH.replace(ranges=(600, 360, 150), angles=(30, -20, 10))
    exponential = variogram(("exponential", 0.8, 200))
    capped = KRIGING.replace(search=SEARCH.replace(max_samples=48, max_per_hole=6))
    return [
        ("scattered targets", KRIGING, scattered(job)),
        ("nested and anisotropic", KRIGING.replace(variogram=nested, search=stretched), job),
        ("exponential", KRIGING.replace(variogram=exponential), job),
        ("octants", KRIGING.replace(search=SEARCH.replace(max_per_octant=3)), job),
        ("48 neighbours, 6 per hole", capped, job),
        ("fanned holes", KRIGING, fanned(job)),
        ("fanned holes, 48 neighbours, 6 per hole", capped, fanned(job)),
    ]


def rows(scale=1):
    """The rows with a target time the whole standard job."""
    job, work = standard_job(scale), "Ordinary kriging, 24 neighbours"
    kriging = _row(work, KRIGING, job, target=10, peak_gb=peak_gb(_run, KRIGING, scale))
    idw_peak, large_peak = peak_gb(_run, IDW, scale), peak_gb(_run, KRIGING, 4 * scale)
    return [
        kriging,
        Row(work, kriging.seconds, "krigekit", best_time(partial(with_krigekit, job), 2), 3),
        _row("Inverse distance, 24 neighbours", IDW, job, target=3, peak_gb=idw_peak),
        *(
            _row(f"Kriging, a quarter of the size, {name}", *case, repeats=1)
            for name, *case in other_jobs(standard_job(scale / 4))
        ),
        _row("Kriging, 4 times the size", KRIGING, standard_job(4 * scale), 1, peak_gb=large_peak),
    ]


if __name__ == "__main__":
    print(*rows(), sep="\n")
