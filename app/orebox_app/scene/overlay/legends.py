"""The legends, down the right-hand side."""

from orebox.base.record import Array
from orebox.base.text.numerals import numeral
from orebox.display.columns import UNCERTAIN
from orebox.display.legend import SWATCHES, CategoryLegend, Legend, NumberLegend
from orebox_app.scene.compose import Composition
from orebox_app.scene.geometry.camera import Camera, Viewport
from orebox_app.scene.overlay.pen import LINE_PIXELS, Pen, rectangle
from orebox_app.scene.palette import Palette

MARGIN, PADDING, SWATCH = 10, 9, 14
RAMP_ROWS, LONGEST_NAME = 10, 22
USUAL_WIDTH = 110
# Left free below the legends, for the read-out.
FOOT_PIXELS = 40


def draw_legends(pen: Pen, viewport: Viewport, composition: Composition, palette: Palette) -> None:
    right = float(viewport.width - MARGIN)
    for column in _columns(viewport, composition):
        top, widest = float(MARGIN), 0.0
        for legend, rows in column:
            if isinstance(legend, NumberLegend):
                width, height = _draw_ramp(pen, right, top, legend, rows, palette)
            elif _repeats(legend):
                width, height = _draw_strip(pen, right, top, legend, palette)
            else:
                keys = [(UNCERTAIN, palette.ink)] if legend in composition.uncertain else []
                width, height = _draw_swatches(pen, right, top, legend, keys, rows, palette)
            top, widest = top + height + MARGIN, max(widest, width)
        right -= widest + MARGIN


def legend_room(viewport: Viewport, composition: Composition) -> list[tuple[float, ...]]:
    """Roughly the rectangles that the legends will cover."""
    return [
        (
            viewport.width - USUAL_WIDTH * place,
            0,
            USUAL_WIDTH,
            sum((rows + 1) * LINE_PIXELS + 2 * PADDING + MARGIN for _, rows in column),
        )
        for place, column in enumerate(_columns(viewport, composition), 1)
    ]


def framing(viewport: Viewport, composition: Composition, xyz: Array) -> Camera:
    """The camera that fits these points into the room that the legends leave."""
    return viewport.framing(xyz, USUAL_WIDTH * len(_columns(viewport, composition)))


def _columns(viewport: Viewport, composition: Composition) -> list[list[tuple[Legend, int]]]:
    """The legends packed into columns, each with the rows of text that it gets."""
    room = (viewport.height - FOOT_PIXELS) / LINE_PIXELS
    frame = 1 + (2 * PADDING + MARGIN) / LINE_PIXELS
    columns: list[list[tuple[Legend, int]]] = []
    left = 0.0
    for legend in composition.legends:
        wanted = RAMP_ROWS
        if isinstance(legend, CategoryLegend):
            wanted = 2 if _repeats(legend) else len(legend.names)
            wanted += legend in composition.uncertain
        if not columns or left - frame < min(wanted, 6):
            columns.append([])
            left = room
        rows = min(wanted, max(int(left - frame), 3))
        columns[-1].append((legend, rows))
        left -= rows + frame
    return columns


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
    texts = [numeral(tick, 6) for tick in ticks]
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
    keys: list[tuple[str, str]],
    rows: int,
    palette: Palette,
) -> tuple[float, float]:
    entries = list(keys)
    room = rows - len(entries)
    listed = len(legend.names) if len(legend.names) <= room else room - 1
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


def _repeats(legend: CategoryLegend) -> bool:
    """Past the last colour, a list of names no longer says which is which."""
    return len(legend.names) > len(SWATCHES)


def _draw_strip(
    pen: Pen, right: float, top: float, legend: CategoryLegend, palette: Palette
) -> tuple[float, float]:
    text = f"{len(legend.names):,} in all"
    width, height = _card(pen, right, top, legend.title, [text], 2, palette)
    left, y, step = right - width + PADDING, top + PADDING + LINE_PIXELS, (width - 2 * PADDING) / 7
    for place, colour in enumerate(legend.swatches[:7]):
        pen.fill(rectangle(left + place * step, y + 3, step - 1, 12), colour)
    pen.text(left, y + LINE_PIXELS + 9, text, palette.ink)
    return width, height


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
