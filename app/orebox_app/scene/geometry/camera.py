"""A parallel camera on a turntable: lengths on the screen are true, and up stays up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from orebox.base.record import Array
from orebox.base.settings import LARGEST, Place, Settings
from orebox.geometry.angles import direction

LEAST_HEIGHT, MOST_HEIGHT = 1e-3, 1e9
FRAMED_SHARE = 0.82

# The azimuth and dip of the line of sight.
STANDARD_VIEWS = {
    "Oblique": (25.0, -25.0),
    "Plan": (0.0, -90.0),
    "Looking north": (0.0, 0.0),
    "Looking east": (90.0, 0.0),
    "Looking south": (180.0, 0.0),
    "Looking west": (270.0, 0.0),
    "From below": (0.0, 90.0),
}


class Camera(Settings):
    """`height` is the length of ground from the top of the view to its bottom."""

    focus: Place = (0.0, 0.0, 0.0)
    azimuth: float = STANDARD_VIEWS["Oblique"][0]
    dip: float = Field(default=STANDARD_VIEWS["Oblique"][1], ge=-90, le=90)
    height: float = Field(default=1000.0, ge=LEAST_HEIGHT, le=MOST_HEIGHT)

    def turned(self, azimuth: float, dip: float) -> Camera:
        return self.replace(azimuth=azimuth % 360, dip=float(np.clip(dip, -90, 90)))

    def moved(self, focus: Array, height: float | None = None) -> Camera:
        height = float(np.clip(height or self.height, LEAST_HEIGHT, MOST_HEIGHT))
        return self.replace(focus=tuple(focus.clip(-LARGEST, LARGEST).tolist()), height=height)


@dataclass(frozen=True)
class Viewport:
    """A camera and the pixels that it fills. Pixels count from the top left."""

    camera: Camera
    width: int
    height: int

    @cached_property
    def basis(self) -> Array:
        """Rightward, downward and forward unit vectors, as rows."""
        forward = direction(self.camera.azimuth, self.camera.dip)
        right = direction(self.camera.azimuth + 90, 0)
        return np.array([right, np.cross(forward, right), forward]).round(14)

    @property
    def forward(self) -> Array:
        return self.basis[2]

    @property
    def pixel(self) -> float:
        """The length of ground in one pixel."""
        return self.camera.height / self.height

    def project(self, xyz: Array) -> Array:
        """Pixels across, pixels down, and depth behind the focus in pixels."""
        centre = (self.width / 2, self.height / 2, 0)
        return (xyz - np.array(self.camera.focus)) @ (self.basis.T / self.pixel) + centre

    def unproject(self, x: float, y: float, depth: float = 0.0) -> Array:
        offset = np.array([x - self.width / 2, y - self.height / 2, depth])
        return self.camera.focus + offset * self.pixel @ self.basis

    def holds(self, xyz: Array) -> Array:
        x, y, _ = np.moveaxis(self.project(xyz), -1, 0)
        return (x >= 0) & (x <= self.width) & (y >= 0) & (y <= self.height)

    def panned(self, across: float, down: float) -> Camera:
        return self.camera.moved(self.unproject(self.width / 2 - across, self.height / 2 - down))

    def zoomed(self, factor: float, towards: Array) -> Camera:
        """Closer by `factor`, with the point `towards` staying under its pixel."""
        height = float(np.clip(self.camera.height / factor, LEAST_HEIGHT, MOST_HEIGHT))
        offset = (self.camera.focus - towards) * height / self.camera.height
        return self.camera.moved(towards + offset, height)

    def framing(self, xyz: Array, reserved: float = 0.0) -> Camera:
        """The camera that shows all these points, clear of `reserved` pixels on the right."""
        if not len(xyz):
            return self.camera
        seen = self.project(xyz)
        low, high = seen.min(axis=0), seen.max(axis=0)
        room = np.array([max(self.width - reserved, self.width / 2), self.height])
        shrink = float(((high - low)[:2] / room).max()) / FRAMED_SHARE
        shrink = shrink if shrink > 1e-9 else 1.0
        x, y, depth = (low + high) / 2
        focus = self.unproject(x + shrink * (self.width - room[0]) / 2, y, depth)
        return self.camera.moved(focus, self.camera.height * shrink)
