"""Where a new section goes, and how thick it is."""

import numpy as np

from orebox.base.record import Array
from orebox.base.shapes import Cells
from orebox.base.text.rounding import round_step
from orebox.display.section import Section
from orebox_app.scene.compose import Composition

FEWEST_SLABS, MOST_SLABS = 8, 25


def section_through(composition: Composition, near: Array, azimuth: float, dip: float) -> Section:
    """A plan or section close to a point, along the middle of a row of blocks if there is one."""
    section = Section(azimuth=azimuth, dip=dip, position=0, thickness=1)
    axis = int(np.abs(section.normal).argmax())
    thickness = _thickness(composition, section.normal)
    levels = composition.extent[:, axis] if len(composition.extent) else near[[axis]]
    position, start, step = float(np.clip(near[axis], levels.min(), levels.max())), 0.0, thickness
    for request, _ in composition.parts.values():
        if isinstance(blocks := request.layer.shape, Cells):
            rises = blocks.steps[:, axis]
            if np.count_nonzero(np.abs(rises) > 1e-9 * np.abs(rises).max()) == 1:
                step, start = float(np.abs(rises).max()), blocks.corner[axis] + rises.sum() / 2
                thickness = step if axis == 2 else step * max(1, round(thickness / step))
    position = start + round((position - start) / step) * step
    return section.replace(position=position, thickness=thickness)


def section_along(composition: Composition, start: Array, end: Array) -> Section:
    """The vertical section that has `start` on its left and `end` on its right."""
    east, north, _ = end - start
    azimuth = float(np.degrees(np.arctan2(-north, east)) % 360)
    middle = tuple(((start + end) / 2).tolist())
    section = Section(azimuth=azimuth, dip=0, position=0, thickness=1, drawn_through=middle)
    return section.replace(thickness=_thickness(composition, section.normal))


def _thickness(composition: Composition, normal: Array) -> float:
    """A vertical section takes in about one row of holes."""
    rows = 0 if normal[2] else np.sqrt(composition.hole_count)
    slabs = np.clip(rows, FEWEST_SLABS, MOST_SLABS) if rows else MOST_SLABS
    levels = composition.bulk @ normal
    span = float(np.ptp(levels)) if len(levels) else 0.0
    return round_step(span / slabs) if span > 1e-6 else 10.0
