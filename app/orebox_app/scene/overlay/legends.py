"""The legends, down the right-hand side."""

from collections.abc import Sequence

from orebox_app.scene.camera import Viewport
from orebox_app.scene.legend import SWATCHES, CategoryLegend, Legend, NumberLegend
from orebox_app.scene.overlay.pen import LINE_PIXELS, Pen, rectangle
from orebox_app.scene.palette import Palette
from orebox_app.scene.rounding import written

MARGIN, PADDING, SWATCH = 10, 9, 14
TALLEST_ROWS = 24
LONGEST_NAME = 22
# Room that framing leaves for a legend, and that legends leave for the compass and read-out.
LEGEND_PIXELS, FOOT_PIXELS = 110, 40


def draw_legends(
    pen: Pen, viewport: Viewport, legends: Sequence[Legend], keys: dict[str, str], palette: Palette
) -> None:
    """`keys` are further entries for legends of categories."""
    room = viewport.height - FOOT_PIXELS - MARGIN
    across = max(1, min(len(legends), room // (8 * LINE_PIXELS)))
    share = room / across - MARGIN - 2 * PADDING
    rows = int(min(max(share // LINE_PIXELS - 1, 3), TALLEST_ROWS))
    right = float(viewport.width - MARGIN)
    for first in range(0, len(legends), across):
        top, widest = float(MARGIN), 0.0
        for legend in legends[first : first + across]:
            if isinstance(legend, NumberLegend):
                width, height = _draw_ramp(pen, right, top, legend, min(rows, 10), palette)
            else:
                width, height = _draw_swatches(pen, right, top, legend, keys, rows, palette)
            top, widest = top + height + MARGIN, max(widest, width)
        right -= widest + MARGIN


def _card(
    pen: Pen, right: float, top: float, title: str, texts: list[str], rows: int, palette: Palette
) -> tuple[float, float]:
    title = _shortened(title)
    inner = max([pen.measure(title, True), *(SWATCH + 8 + pen.measure(text) for text in texts)])
    width, height = round(inner) + 2 * PADDING, (rows + 1) * LINE_PIXELS + 2 * PADDING
    card = rectangle(right - width, top, width, height)
    pen.fill(card, palette.sky + "e0")
    pen.line([*card, card[0]], palette.muted + "50")
    pen.text(right - width + PADDING, top + PADDING + 6, title, palette.ink, True)
    return width, height


def _draw_ramp(
    pen: Pen, right: float, top: float, legend: NumberLegend, rows: int, palette: Palette
) -> tuple[float, float]:
    ticks = legend.ticks()
    texts = [written(tick, 6) for tick in ticks]
    width, height = _card(pen, right, top, legend.title, texts, rows, palette)
    left, length = right - width + PADDING, rows * LINE_PIXELS - 14
    head = top + PADDING + LINE_PIXELS + 9
    shades = legend.shades
    stride = -(-len(shades) // 64)
    for place in range(0, len(shades), stride):
        # Each shade covers the rest of the bar, which leaves no seams.
        bar = rectangle(left, head, SWATCH, length * (1 - place / len(shades)))
        pen.fill(bar, "#" + bytes(shades[place]).hex())
    last = float("inf")
    for share, text in zip(legend.share(ticks), texts, strict=True):
        y = head + length * (1 - share)
        if last - y >= 12:
            pen.line([(left + SWATCH, y), (left + SWATCH + 4, y)], palette.muted)
            pen.text(left + SWATCH + 8, y, text, palette.ink)
            last = y
    return width, height


def _draw_swatches(
    pen: Pen,
    right: float,
    top: float,
    legend: CategoryLegend,
    keys: dict[str, str],
    rows: int,
    palette: Palette,
) -> tuple[float, float]:
    entries = [(name, getattr(palette, colour)) for name, colour in keys.items()]
    room = rows - len(entries)
    listed = len(legend.names) if len(legend.names) <= room else room - 1
    listed = listed if len(legend.names) <= len(SWATCHES) else 3
    entries[:0] = zip(map(_shortened, legend.names[:listed]), legend.swatches, strict=False)
    if listed < len(legend.names):
        entries.append((f"{len(legend.names) - listed:,} more", "#00000000"))
    texts = [name for name, _ in entries]
    width, height = _card(pen, right, top, legend.title, texts, len(entries), palette)
    left = right - width + PADDING
    for row, (name, colour) in enumerate(entries, start=1):
        y = top + PADDING + row * LINE_PIXELS + 9
        pen.fill(rectangle(left, y - 6, SWATCH, 12), colour)
        pen.text(left + SWATCH + 8, y, name, palette.ink)
    return width, height


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
