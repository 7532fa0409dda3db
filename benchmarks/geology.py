"""An implicit body and sub-blocking, against boitata."""

from functools import partial

import boitata
import numpy as np
from scipy.spatial import ConvexHull

from benchmarks.harness import Row, best_time, peak_gb, standard_job
from orebox.base.feedback import Feedback
from orebox.blocks.splitting import SplitRock
from orebox.domains.wireframes import Wireframes
from orebox.geology.field import Field
from orebox.geometry.solids import Solids, close
from orebox.grid.grid import Grid

RANGE, CHUNK, SPLITS = 150.0, 50_000, (4, 4, 4)


def constraints(scale=1):
    """Simulated: 100,000 signed distances along holes, and 1,000,000 nodes, times `scale`."""
    xyz, _, _, nodes = standard_job(scale * 10 / 9)
    return xyz, signed_distance(xyz), nodes[: round(scale * 1e6)]


def signed_distance(xyz):
    return 30 * np.sin(xyz[:, 0] / 130) * np.cos(xyz[:, 1] / 170) + 40 - np.abs(xyz[:, 2] - 1220)


def our_body(xyz, values, nodes):
    field = Field((xyz - xyz[0]) / RANGE, values[:, None], np.ones(len(xyz)), 1.0, 1e-6)
    field.prepare(Feedback())
    parts = np.array_split(nodes, 1 + len(nodes) // CHUNK)
    found = Feedback().map(lambda part, _: field.at((part - xyz[0]) / RANGE)[:, 0], parts)
    return np.concatenate(list(found))


def their_body(xyz, values, nodes):
    return boitata.ImplicitModel("rbf").fit(xyz, values).predict(nodes)


def lens(scale=1):
    """A solid of 2,000 triangles, and a grid of 4,000 parents times `scale` round it."""
    counts = np.round(np.array([20, 20, 10]) * np.cbrt(scale)).astype(int)
    ways = np.random.default_rng(0).normal(size=(1000, 3))
    hull = ConvexHull((ways / np.linalg.norm(ways, axis=1, keepdims=True) * 4.8 + 5) * counts)
    return close(hull.points[hull.simplices], "lens"), tuple(counts.tolist())


def our_sub_blocks(solid, counts):
    """The volume inside the solid."""
    grid = Grid((0.0, 0.0, 0.0), (10.0, 10.0, 10.0), counts, splits=SPLITS)
    domains = Wireframes(("ore", "waste"), solids=Solids((solid,)), numbers=np.arange(2))
    rock = SplitRock(None, None, domains)
    tiles = Feedback().map(
        lambda tile, _: rock.in_tile(grid, tile), range(np.prod(grid.tile_counts))
    )
    return 1000 * sum(own.volumes[own.domains == 0].sum() for own in tiles)


def their_sub_blocks(solid, counts):
    mesh = boitata.Mesh(solid.mesh.vertices, solid.mesh.triangles)
    meshes = [(mesh, "inside", "ore")]
    return boitata.BlockModel.from_meshes(
        (0, 0, 0), (10,) * 3, counts, meshes, SPLITS, fill="waste"
    )


def run(ours, job):
    ours(*job())


def rows():
    for work, job, ours, theirs, target in [
        ("100,000 constraints onto 1M nodes", constraints, our_body, their_body, 3),
        ("Sub-blocking 4,000 parents 4 x 4 x 4", lens, our_sub_blocks, their_sub_blocks, 20),
    ]:
        given = job()
        seconds, peer = best_time(partial(ours, *given), 2), best_time(partial(theirs, *given), 1)
        yield Row(work, seconds, "boitata", peer, target, peak_gb(run, ours, job))
        tenfold = best_time(partial(ours, *job(10)), 1 if seconds > 1 else 5)
        yield Row("Ten times that", tenfold, "Orebox, the job above", seconds, 1 / 12)


if __name__ == "__main__":
    for row in rows():
        print(row, flush=True)
