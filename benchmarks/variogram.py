"""Experimental variograms against boitata."""

from functools import partial

import boitata

import orebox as ob
from benchmarks.harness import Row, best_time, peak_gb, standard_job


def ours(job, lag, max_lag, **direction):
    xyz, grades, holes, _ = job
    return ob.experimental_variogram(ob.Samples(xyz, grades, holes), lag, max_lag, **direction)


def _run():
    ours(standard_job(), 15, 300)


def _row(work, job, lag, max_lag, direction=None, **more):
    direction = direction or {}
    peer = partial(boitata.experimental_variogram, *job[:2], lag, max_lag, **direction)
    seconds = best_time(partial(ours, job, lag, max_lag, **direction))
    return Row(work, seconds, "boitata", best_time(peer, 2), **more)


def rows():
    job = standard_job()
    return [
        _row("Variogram to 300 m", job, 15, 300, target=8, peak_gb=peak_gb(_run)),
        _row("Variogram to 300 m, one direction", job, 15, 300, {"azimuth": 45, "tolerance": 22.5}),
        _row("Variogram of 9,000 samples, every pair", standard_job(0.1), 50, 1200),
    ]


if __name__ == "__main__":
    print(*rows(), sep="\n")
