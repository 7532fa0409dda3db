"""The paths of holes through the ground, from their survey stations."""

from functools import cached_property
from typing import Literal

import numpy as np

from orebox.base.record import Array, Record, check_indices, check_shape
from orebox.drillholes.columns import counting, first_of_each
from orebox.drillholes.database import Stations, depth_keys
from orebox.geometry.angles import direction

DesurveyMethod = Literal["minimum-curvature", "balanced-tangential", "tangential"]

CHUNK = 32_768
# A straight piece is an arc of so little curvature that one formula serves both.
STRAIGHT = 1e-14


class Traces(Record):
    """Every hole as circular arcs end to end. The last of each hole is straight and endless.

    An arc starts at `starts` heading along `tangents`, and bends toward `normals`.
    """

    holes: Array
    depths: Array
    starts: Array
    tangents: Array
    normals: Array
    curvatures: Array

    def __post_init__(self) -> None:
        count = len(self.holes)
        check_indices(self.holes, count)
        for vectors in (self.starts, self.tangents, self.normals):
            check_shape(vectors, count, 3)
        for numbers in (self.depths, self.curvatures):
            check_shape(numbers, count)

    @cached_property
    def _keys(self) -> Array:
        return depth_keys(self.holes, self.depths)

    def at(self, holes: Array, depths: Array) -> Array:
        """Positions at depths down holes, which are indices of collars."""
        xyz = np.empty((len(holes), 3))
        for start in range(0, len(holes), CHUNK):
            part = slice(start, start + CHUNK)
            keys = depth_keys(holes[part], depths[part])
            arcs = np.searchsorted(self._keys, keys, "right") - 1
            xyz[part] = self.starts.take(arcs, axis=0) + _along(
                self.tangents.take(arcs, axis=0),
                self.normals.take(arcs, axis=0),
                self.curvatures[arcs],
                depths[part] - self.depths[arcs],
            )
        return xyz.round(8, out=xyz)

    def pieces(self, ends: Array, degrees: float = 2.0) -> tuple[Array, Array, Array]:
        """Straight pieces to draw the holes with, down to their ends: hole, top and bottom."""
        following = np.where(
            np.roll(first_of_each(self.holes), -1), np.inf, np.roll(self.depths, -1)
        )
        lengths = np.maximum(np.minimum(following, ends[self.holes]) - self.depths, 0)
        counts = np.ceil(np.degrees(lengths * self.curvatures) / degrees).astype(int)
        arcs, places = counting(counts)
        steps = lengths[arcs] / counts[arcs]
        tops = self.depths[arcs] + places * steps
        return self.holes[arcs], tops, tops + steps


def trace(collars: Array, stations: Stations, method: DesurveyMethod) -> Traces:
    """Above its first station and below its last, a hole is straight."""
    holes, depths = stations.holes, stations.depths
    tangents = direction(stations.azimuths, stations.dips)
    late = np.flatnonzero(first_of_each(holes) & (depths > 0))
    holes, depths = np.insert(holes, late, holes[late]), np.insert(depths, late, 0)
    tangents = np.insert(tangents, late, tangents[late], axis=0)
    first = first_of_each(holes)
    if method == "balanced-tangential":
        depths = np.where(first, 0, (depths + np.roll(depths, 1)) / 2)
    lengths = np.where(np.roll(first, -1), 0, np.roll(depths, -1) - depths)
    normals, curvatures = np.zeros_like(tangents), np.full(len(holes), STRAIGHT)
    if method == "minimum-curvature":
        following = np.roll(tangents, -1, axis=0)
        cosines = np.sum(tangents * following, axis=1)
        across = following - cosines[:, np.newaxis] * tangents
        sines = np.linalg.norm(across, axis=1)
        bent = (lengths > 0) & (sines > 1e-9)
        normals[bent] = across[bent] / sines[bent, np.newaxis]
        curvatures[bent] = np.arctan2(sines[bent], cosines[bent]) / lengths[bent]
    moves = _along(tangents, normals, curvatures, lengths)
    travelled = np.cumsum(moves, axis=0) - moves
    starts = collars[holes] + (travelled - travelled[first][holes])
    return Traces(holes, depths, starts, tangents, normals, curvatures)


def _along(tangents: Array, normals: Array, curvatures: Array, lengths: Array) -> Array:
    turns = curvatures * lengths
    forward, sideways = np.sin(turns) / curvatures, 2 * np.sin(turns / 2) ** 2 / curvatures
    return forward[:, np.newaxis] * tangents + sideways[:, np.newaxis] * normals
