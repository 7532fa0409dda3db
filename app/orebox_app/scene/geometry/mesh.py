"""What is handed to the graphics card, as plain arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from orebox.base.record import Array
from orebox.display.section import Section

# A box's corner n is at the low or high end of side k by bit k of n.
BOX_CORNERS = np.array([[n & 1, n >> 1 & 1, n >> 2] for n in range(8)])
BOX_EDGES = np.array([(n, n | bit) for bit in (1, 2, 4) for n in range(8) if not n & bit])
# The low and high face of each side in turn, anticlockwise from outside.
BOX_FACES = np.array(
    [(0, 4, 6, 2), (1, 3, 7, 5), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)]
)

EDGE_COLOUR = "#2a2f36"

BEHIND, IN_PLACE, IN_FRONT, ON_TOP = -1, 0, 1, 2


@dataclass(frozen=True, eq=False)
class Mesh:
    """Items of one, two or more corners: dots, lines or polygons.

    `corners` is (items, corners, 3) in float32, measured from `origin`: as they stand, northings
    would snap to half a metre. `colours` is RGB for each item, one "#rrggbb", or a name in the
    `Palette`. A parallel view is the same from any distance, so a mesh is put over others by moving
    it towards the camera: by `lift` pixels, and by a whole scene for each `tier`.
    """

    origin: Array
    corners: Array
    colours: Array | str
    size: float = 1
    opacity: float = 1.0
    lit: bool = True
    closed: bool = False
    lift: float = 0.0
    tier: int = IN_PLACE
    clipped_by: Section | None = None
    shown: Literal["always", "still", "moving"] = "always"

    @classmethod
    def at(cls, corners: Array, colours: Array | str, **looks: Any) -> Mesh:
        """A mesh of world coordinates."""
        origin = corners[0, 0].copy() if len(corners) else np.zeros(3)
        return cls(origin, (corners - origin).astype(np.float32), colours, **looks)

    def __len__(self) -> int:
        return len(self.corners)

    @cached_property
    def buffers(self) -> tuple[Array, Array, Array | None]:
        """Where each item's corners start, the corners' numbers, and each corner's colour."""
        items, corners, _ = self.corners.shape
        colours = None if isinstance(self.colours, str) else self.colours.repeat(corners, axis=0)
        offsets = np.arange(0, items * corners + 1, corners, dtype=np.int64)
        return offsets, np.arange(items * corners, dtype=np.int64), colours

    def but(self, **changes: Any) -> Mesh:
        return replace(self, **changes)

    def taken(self, items: Array | slice) -> Mesh:
        colours = self.colours if isinstance(self.colours, str) else self.colours[items]
        return self.but(corners=self.corners[items], colours=colours)

    def outlines(self, **looks: Any) -> Mesh:
        """The sides of these polygons, as lines."""
        sides = np.stack([self.corners, np.roll(self.corners, -1, axis=1)], axis=2)
        colours = self.colours
        if not isinstance(colours, str):
            colours = colours.repeat(self.corners.shape[1], axis=0)
        lines = self.but(corners=sides.reshape(-1, 2, 3), colours=colours, lit=False, closed=False)
        have_length = np.flatnonzero(np.diff(lines.corners, axis=1).any(axis=(1, 2)))
        return lines.taken(have_length).but(**looks)

    def casing(self, colour: str, margin: float = 1) -> Mesh:
        """A rim that sets these dots or lines off from a background of their own colours."""
        size = self.size + 2 * margin
        return self.but(colours=colour, size=size, lift=self.lift - 2 * size, lit=False)


def box_corners(centres: Array, edges: Array) -> Array:
    return centres[..., np.newaxis, :] + (BOX_CORNERS - 0.5) @ edges


def thinned(xyz: Array, most: int = 4000) -> Array:
    """Few enough points to frame quickly, with the outermost on each axis among them."""
    xyz = xyz[np.isfinite(xyz).all(axis=1)]
    if len(xyz) <= most:
        return xyz
    return np.vstack([xyz[:: len(xyz) // most], xyz[xyz.argmin(axis=0)], xyz[xyz.argmax(axis=0)]])
