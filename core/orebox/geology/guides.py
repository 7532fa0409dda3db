"""Points and dips that steer a surface between the holes."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.settings import REQUIRED, Settings, Triple, in_words, setting
from orebox.geology.logs import TWIN_DISTANCE
from orebox.geology.relief import NO_POINTS, STEEPEST_BETWEEN_TWINS
from orebox.geometry.angles import azimuth_and_dip, direction

# A dip is held over this share of the distance between holes, on each side of its point.
DIP_REACH = 0.25
ON_THE_HOLE = 0.02


class Guide(Settings):
    """A point on a unit's contact, on the middle of a vein or on the base of a layer."""

    unit: str = setting(REQUIRED, "Unit", "The unit that is steered.", choices="domains.names")
    point: Triple = setting(
        REQUIRED, "Point", "Where the surface passes.", unit="length", parts=("X", "Y", "Z")
    )
    dip: float | None = setting(
        None, "Dip", "Of the surface there, from level.", unit="degrees", blank="None", ge=0, le=90
    )
    dip_direction: float = setting(
        0.0, "Dip direction", "The azimuth that it dips toward.", unit="degrees", ge=0, le=360
    )

    @classmethod
    def drawn(cls, ends: Array, normal: Array) -> Guide:
        """With no unit, from a point or line on a section. The surface is square to the section."""
        point, pole = ends.mean(axis=0).round(2).tolist(), np.cross(ends[-1] - ends[0], normal)
        if not pole.any():
            return cls(unit="", point=point)
        dip, towards = attitude(pole)
        return cls(unit="", point=point, dip=dip, dip_direction=towards)

    @property
    def pole(self) -> Array | None:
        return None if self.dip is None else direction(self.dip_direction, 90 - self.dip)

    def points(self, spacing: float) -> Array:
        """The point, and with a dip four more around it."""
        if self.dip is None:
            return np.array([self.point])
        sides = direction([self.dip_direction, self.dip_direction + 90], [-self.dip, 0])
        return self.point + DIP_REACH * spacing * np.vstack([np.zeros(3), sides, -sides])


def attitude(pole: Array) -> tuple[int, int]:
    """A plane's dip and dip direction, in whole degrees."""
    azimuth, rise = azimuth_and_dip(pole if pole[2] >= 0 else -pole)
    return round(90 - float(rise)), round(float(azimuth)) % 360


def near_drilling(guides: Sequence[Guide], drilled: Array, feedback: Feedback) -> tuple[Guide, ...]:
    """Without any that lies farther from the drilling than that is across: it is mistyped."""
    low, high = drilled.min(axis=0), drilled.max(axis=0)
    gaps = [np.linalg.norm(np.clip(own.point, low, high) - own.point) for own in guides]
    far = np.greater(gaps, np.linalg.norm(high - low))
    return _without(guides, far, "is far from the holes. Check its coordinates", feedback)


def agreeing(
    guides: Sequence[Guide], crossings: Array, pole: Array, gap: float, feedback: Feedback
) -> tuple[Guide, ...]:
    """Without any that would pull a surface off a place where a hole crosses it."""
    offsets = np.reshape([own.point for own in guides], (-1, 1, 3)) - crossings
    along = np.linalg.norm(np.cross(offsets, pole), axis=2)
    steep = np.abs(offsets @ pole) > STEEPEST_BETWEEN_TWINS * along.clip(ON_THE_HOLE * gap)
    against = (steep & (along <= TWIN_DISTANCE * gap)).any(axis=1)
    reason = "contradicts the hole beside it. To overrule a log, assign its intervals"
    return _without(guides, against, reason, feedback)


def _without(
    guides: Sequence[Guide], unused: Array, reason: str, feedback: Feedback
) -> tuple[Guide, ...]:
    for guide in compress(guides, unused):
        message = f"The point at {in_words(guide.point)} {reason}."
        feedback.report(Finding("Point not used", message, "warning"))
    return tuple(compress(guides, ~unused))


def points_of(guides: Sequence[Guide], spacing: float) -> Array:
    return np.vstack([NO_POINTS, *(guide.points(spacing) for guide in guides)])
