"""What follows the mouse: the item and place under it, a picked block, a section being drawn."""

import numpy as np

from orebox.base.record import Array
from orebox.base.text.numerals import numeral
from orebox.display.columns import HOLE
from orebox_app.scene.compose import Composition, Found
from orebox_app.scene.geometry.camera import Viewport
from orebox_app.scene.geometry.mesh import BOX_EDGES
from orebox_app.scene.overlay.pen import Pen, circle, rectangle, tag
from orebox_app.scene.palette import Palette


def place_in_words(position: Array) -> str:
    east, north, up = position
    return f"{east:,.2f} E   {north:,.2f} N   {up:,.2f} Z"


def item_in_words(found: Found, composition: Composition) -> str:
    """Its hole or layer, and the value that it is coloured by."""
    if found.layer is None or found.layer.key not in composition.parts:
        return ""
    attributes, column = found.attributes, composition.parts[found.layer.key][0].style.colour_by
    words = str(attributes.get(HOLE, found.layer.shape.name))
    if column in attributes and column != HOLE:
        value = attributes[column or ""]
        blank = value is None or str(value) in ("nan", "<NA>")
        text = "none" if blank else numeral(value) if isinstance(value, float) else value
        words += f"   {column}: {text}"
    return words


def draw_readout(
    pen: Pen, viewport: Viewport, found: Found, composition: Composition, palette: Palette
) -> None:
    place = place_in_words(found.position)
    tag(pen, viewport.width - 12, viewport.height - 30, place, palette.ink, palette.sky, 1)
    if words := item_in_words(found, composition):
        width = pen.measure(words) + 12
        x, y, _ = viewport.project(found.position)
        x, y = min(x + 14, viewport.width - width - 2), max(y - 16, 12)
        pen.fill(rectangle(x, y - 10, width, 20), palette.ink + "e8")
        pen.text(x + 6, y, words, palette.sky)


def draw_block(pen: Pen, viewport: Viewport, corners: Array, palette: Palette) -> None:
    """A picked block's edges or, if it is too small for those, a ring round it."""
    seen = viewport.project(corners)[:, :2]
    x, y = seen.mean(axis=0)
    small = np.ptp(seen, axis=0).max() < 12
    for colour, width in ((palette.sky, 4), (palette.ink, 2)):
        for line in [circle(x, y, 9)] if small else seen[BOX_EDGES]:
            pen.line(line, colour, width)


def draw_section_line(pen: Pen, viewport: Viewport, ends: Array | None, palette: Palette) -> None:
    hint = "Drag a line along the section. Esc cancels."
    if ends is not None:
        pen.line(ends, palette.accent, 2)
        for x, y in ends:
            pen.fill(circle(x, y, 4), palette.accent)
        across, down = ends[1] - ends[0]
        bearing = round(viewport.camera.azimuth + np.degrees(np.arctan2(across, -down))) % 360
        hint = f"Bearing {bearing:03d}°, length {numeral(np.hypot(across, down) * viewport.pixel)}"
    tag(pen, viewport.width / 2, 44, hint, palette.accent, palette.sky, 0.5)


def measured_in_words(ends: Array, unit: str) -> str:
    east, north, up = ends[1] - ends[0]
    level = float(np.hypot(east, north))
    length = f"{numeral(float(np.hypot(level, up)), 4)} {unit}".strip()
    parts = [length, f"bearing {round(np.degrees(np.arctan2(east, north))) % 360:03d}°"]
    if dip := round(np.degrees(np.arctan2(up, level))):
        parts += [f"dip {dip}°", f"level {numeral(level, 3)}", f"vertical {numeral(abs(up), 3)}"]
    return ", ".join(parts)


def draw_ruler(pen: Pen, viewport: Viewport, ends: Array, unit: str, palette: Palette) -> None:
    seen, words = viewport.project(ends)[:, :2], measured_in_words(ends, unit)
    for colour, thickness in ((palette.sky, 4), (palette.ink, 2)):
        pen.line(seen, colour, thickness)
    for x, y in seen:
        pen.fill(circle(x, y, 3.5), palette.ink)
    width = pen.measure(words) + 12
    x = float(np.clip(seen[:, 0].mean() - width / 2, 2, max(viewport.width - width - 2, 2)))
    y = max(seen[:, 1].min() - 18, 12)
    pen.fill(rectangle(x, y - 10, width, 20), palette.ink + "e8")
    pen.text(x + 6, y, words, palette.sky)
