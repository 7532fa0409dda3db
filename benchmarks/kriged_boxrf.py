"""Kriged BoxRF, with its automatic variogram, against boitata's kriging with a given one."""

from functools import partial

import orebox as ob
from benchmarks.harness import Row, best_time, peak_gb, standard_job
from benchmarks.kriging import KRIGING, SEARCH, fanned, ours, with_boitata

PEER = KRIGING.replace(search=SEARCH.replace(max_samples=64))
PEER_NAME = "boitata kriging, 64 neighbours"


def _run(scale):
    ours(ob.KrigedBoxRF(), standard_job(scale))


def _row(work, job, repeats=1, **more):
    seconds = best_time(partial(ours, ob.KrigedBoxRF(), job), repeats)
    return Row(work, seconds, PEER_NAME, best_time(partial(with_boitata, PEER, job), 1), **more)


def rows():
    job, work = standard_job(), "Kriged BoxRF, automatic fit included"
    return [
        _row(work, job, repeats=3, target=10, peak_gb=peak_gb(_run, 1)),
        _row("Kriged BoxRF, fanned holes", fanned(job)),
        _row("Kriged BoxRF, a tenth of the size", standard_job(0.1)),
        _row("Kriged BoxRF, 10 times the size", standard_job(10), peak_gb=peak_gb(_run, 10)),
    ]


if __name__ == "__main__":
    print(*rows(), sep="\n")
