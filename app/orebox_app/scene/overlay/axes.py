"""True coordinates: rulers on a plan or section, and three edges round the data in 3D."""

import numpy as np

from orebox.base.record import Array
from orebox.base.text.numerals import coordinate
from orebox.base.text.rounding import round_values
from orebox.display.section import Section
from orebox_app.scene.geometry.camera import Viewport
from orebox_app.scene.geometry.mesh import BOX_CORNERS, BOX_EDGES
from orebox_app.scene.overlay.pen import Pen, tag
from orebox_app.scene.overlay.room import Room
from orebox_app.scene.palette import Palette

SUFFIXES = (" E", " N", "")
LABEL_PIXELS = (100, 55)


def draw_axes(
    pen: Pen,
    viewport: Viewport,
    extent: Array,
    section: Section | None,
    room: Room,
    palette: Palette,
) -> None:
    on_section = section is not None and abs(section.normal @ viewport.forward) > 1 - 1e-9
    if on_section or np.abs(viewport.forward).max() > 1 - 1e-9:
        _draw_rulers(pen, viewport, section if on_section else None, room, palette)
    elif len(extent):
        _draw_edges(pen, viewport, extent, room, palette)


def _draw_rulers(
    pen: Pen, viewport: Viewport, section: Section | None, room: Room, palette: Palette
) -> None:
    """Along the bottom and the left, each in the coordinate that changes most along it."""
    size = np.array([viewport.width, viewport.height], float)
    corner = viewport.unproject(0, viewport.height)
    if section:
        corner = corner - section.normal * section.beyond(corner)
    for side, sign in enumerate((1, -1)):
        along = sign * viewport.basis[side] * viewport.pixel
        axis = int(np.abs(along).argmax())
        ends = sorted([corner[axis], corner[axis] + size[side] * along[axis]])
        square = abs(viewport.basis[1 - side, axis]) < 1e-9
        for value in round_values(ends[0], ends[1], size[side] / LABEL_PIXELS[side]):
            offset = (value - corner[axis]) / along[axis]
            text = coordinate(value) + SUFFIXES[axis]
            width = pen.measure(text)
            reach = size[1 - side] if square else 8
            if side == 0:
                pen.line([(offset, size[1]), (offset, size[1] - reach)], palette.muted + "48")
                if room.take(offset - width / 2, size[1] - 10, width):
                    tag(pen, offset, size[1] - 10, text, palette.muted, palette.ground, 0.5)
            else:
                y = size[1] - offset
                pen.line([(0, y), (reach, y)], palette.muted + "48")
                if room.take(6, y, width):
                    tag(pen, 6, y, text, palette.muted, palette.sky)


def _draw_edges(pen: Pen, viewport: Viewport, extent: Array, room: Room, palette: Palette) -> None:
    """For each axis, an edge of the data's box on its outline, where it hides nothing."""
    low, high = extent.min(axis=0), extent.max(axis=0)
    corners = viewport.project(low + BOX_CORNERS * (high - low))[:, :2]
    for axis, edges in enumerate(corners[BOX_EDGES].reshape(3, 4, 2, 2)):
        run = edges[0, 1] - edges[0, 0]
        length = float(np.hypot(*run))
        if not 30 < length < 20 * viewport.width:
            continue
        outward = np.array([-run[1], run[0]]) / length
        outward *= -1 if outward @ ((-1, 0) if axis == 2 else (-0.01, 1)) < 0 else 1
        start, end = edges[(edges[:, 0] @ outward).argmax()]
        pen.line([start, end], palette.muted + "a0")
        spacing = 40 + 80 * abs(outward[1]) ** 8
        for value in round_values(low[axis], high[axis], length / spacing):
            place = start + run * (value - low[axis]) / (high[axis] - low[axis])
            text = coordinate(value) + SUFFIXES[axis]
            width = pen.measure(text)
            pen.line([place, place + 5 * outward], palette.muted)
            for away in (outward, -outward):
                x, y = place + away * 14 + (np.clip(4 * away[0], -1, 1) * (width / 2 - 4), 0)
                if room.take(x - width / 2, y, width):
                    pen.text(x - width / 2, y, text, palette.muted)
                    break
