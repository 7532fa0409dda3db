"""The drill pattern in one plane: each hole's local spacing, and which holes are neighbours.

Neighbours are the corners of a Delaunay triangle that is no wider than a few local spacings.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.spatial import Delaunay

from orebox.base.compiled.kernel import kernel
from orebox.base.record import Array
from orebox.geometry.kdtree import KDTree, build_tree, k_nearest
from orebox.geometry.spacing import PATTERN_HOLES

WIDEST_GAP = 3.0
HOLES_PER_SCOUT, MOST_SCOUTS = 10, 50
REGULAR, EVEN = 0.15, 0.25
# In usual spacings.
SCOUT_SPACING = 2
LEAST_ROUNDNESS = 0.4
NEIGHBOUR_COUNTS = (12, 96)
SQUARE = np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])


@dataclass(frozen=True)
class Pattern:
    """Site s has the neighbours `others[offsets[s]:offsets[s + 1]]`, and a local spacing.

    `triangles` are those of the drilled ground, and `holds_centre` says which of them have the
    centre of their circle in that ground.
    """

    sites: Array
    offsets: Array
    others: Array
    spacings: Array
    triangles: Array
    holds_centre: Array

    @classmethod
    def of(
        cls, sites: Array, least_sharing: int, widest: float = np.inf, usual: float = np.inf
    ) -> Pattern:
        """The sites are distinct. A spacing counts only where `least_sharing` of them share it."""

        count, sites = len(sites), sites - sites.mean(axis=0)
        # The frame lets one site or one straight fence be triangulated.
        frame = SQUARE * 100 * max(np.abs(sites).max(), 1)
        mesh = Delaunay(np.vstack([sites, frame]))
        offsets, others = (part.astype(np.int64) for part in mesh.vertex_neighbor_vertices)
        real = others[: offsets[count]] < count
        offsets, others = (
            np.append(0, np.cumsum(real))[offsets[: count + 1]],
            others[: len(real)][real],
        )
        tree = build_tree(sites)
        gaps, near = k_nearest(tree, sites, min(3, count))
        closest = gaps[:, min(1, count - 1)]
        spacings = _local_spacings(tree, sites).clip(max=widest)
        spacings[_scouts(closest, usual)] = SCOUT_SPACING * usual
        counts = np.where(_on_a_grid(closest, near), max(least_sharing / PATTERN_HOLES, 1), 1.0)
        spacings = _shared(spacings, counts, np.argsort(-spacings), offsets, others, least_sharing)
        drilled = np.flatnonzero((mesh.simplices < count).all(axis=1))
        centres, widths = circles(sites[mesh.simplices[drilled]])
        kept = _narrow(mesh.simplices[drilled], widths, spacings)
        inside = np.isin(_holding(mesh, drilled[kept], centres[kept]), drilled[kept])
        return cls(sites, offsets, others, spacings, mesh.simplices[drilled[kept]], inside)

    @property
    def edges(self) -> Array:
        """Each pair of sites that the triangulation joins, both ways round."""
        own = np.repeat(np.arange(len(self.sites)), np.diff(self.offsets))
        return np.column_stack([own, self.others])


def least_sharing(holes: int) -> int:
    """How many holes must share a spacing: more in a large database, which has more scouts.

    Holes on a regular grid count for more, so that eight of them are always enough.
    """
    return min(int(np.clip(holes // HOLES_PER_SCOUT, PATTERN_HOLES, MOST_SCOUTS)), holes // 2)


def _scouts(gaps: Array, usual: float) -> Array:
    """Sites far from any other, unless they are so evenly spaced as to be a pattern themselves."""
    far = gaps > SCOUT_SPACING * usual
    return far & (far.any() and gaps[far].std() > EVEN * gaps[far].mean())


def _on_a_grid(gaps: Array, near: Array) -> Array:
    """Whether each site is about as far from its nearest as the two beside it are from theirs."""
    own = gaps[:, np.newaxis]
    return (np.abs(gaps[near] - own) <= REGULAR * own).all(axis=1)


def _local_spacings(tree: KDTree, sites: Array) -> Array:
    """The radius at which a site's neighbours first lie round it in a patch, not along a line."""
    spacings, rows = np.zeros(len(sites)), np.arange(len(sites))
    for most in NEIGHBOUR_COUNTS:
        gaps, near = k_nearest(tree, sites[rows], min(most, len(sites)))
        x, y = np.moveaxis(sites[near] - sites[rows, np.newaxis], 2, 0)
        counts = np.arange(1, near.shape[1] + 1)
        mx, my, xx, yy, xy = (np.cumsum(own, 1) / counts for own in (x, y, x * x, y * y, x * y))
        xx, yy, xy = xx - mx * mx, yy - my * my, xy - mx * my
        half_gap = np.hypot((xx - yy) / 2, xy)
        patch = (xx + yy) / 2 - half_gap > LEAST_ROUNDNESS**2 * ((xx + yy) / 2 + half_gap)
        patch[:, :3] = False
        found = patch.any(axis=1)
        places = np.where(found, patch.argmax(axis=1), min(3, len(counts) - 1))
        spacings[rows] = gaps[np.arange(len(rows)), places]
        rows = rows[~found]
    return spacings


@kernel
def _shared(
    spacings: Array, counts: Array, order: Array, offsets: Array, others: Array, least: int
) -> Array:
    """Each spacing, lowered to the widest that `least` connected sites reach: an area opening."""
    parents, sizes = np.full(len(order), -1), counts.copy()
    for site in order:
        parents[site] = site
        for root in others[offsets[site] : offsets[site + 1]]:
            if parents[root] < 0:
                continue
            while parents[root] != root:
                root = parents[root]
            if root != site:
                sizes[site] += sizes[root]
                if sizes[root] < least:
                    parents[root] = site
    shared = spacings.copy()
    for site in order[::-1]:
        shared[site] = shared[parents[site]]
    return shared


def circles(corners: Array) -> tuple[Array, Array]:
    """The centre and diameter of the circle through each triangle's corners."""
    (ax, ay), (bx, by) = ((corners[:, side] - corners[:, 0]).T for side in (1, 2))
    first, second = ax * ax + ay * ay, bx * bx + by * by
    with np.errstate(divide="ignore", invalid="ignore"):
        centres = np.array([by * first - ay * second, ax * second - bx * first])
        centres /= 2 * (ax * by - ay * bx)
    return corners[:, 0] + centres.T, 2 * np.hypot(*centres)


def _holding(mesh: Delaunay, starts: Array, places: Array) -> Array:
    """The triangle that holds each place, or -1, found by stepping from a triangle near it.

    SciPy's `find_simplex` takes longer to set up than the triangulation does.
    """
    found, rows = starts.copy(), np.arange(len(starts))
    while len(rows):
        x, y = np.moveaxis(mesh.points[mesh.simplices[found[rows]]] - places[rows, None], 2, 0)
        areas = x[:, [1, 2, 0]] * y[:, [2, 0, 1]] - x[:, [2, 0, 1]] * y[:, [1, 2, 0]]
        outside = areas.min(axis=1) < -1e-9 * np.abs(areas).sum(axis=1)
        rows = rows[outside]
        found[rows] = mesh.neighbors[found[rows], areas[outside].argmin(axis=1)]
        rows = rows[found[rows] >= 0]
    return found


def _narrow(triangles: Array, widths: Array, spacings: Array) -> Array:
    """The triangles within the pattern. One of about the same width beside them is too."""
    limits = WIDEST_GAP * spacings
    for _ in range(3):
        allowed = limits[triangles].max(axis=1, initial=0)
        kept = widths <= allowed * (1 + 1e-6)
        np.maximum.at(limits, triangles[kept], np.minimum(allowed, 1.5 * widths)[kept, np.newaxis])
    return kept
