"""Which sections and plans are printed, and at what scale."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product
from pathlib import Path
from typing import Literal

import numpy as np
lazy from matplotlib.backends.backend_pdf import PdfPages

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.mentions import mention
from orebox.base.record import Array
from orebox.base.settings import Settings, setting
from orebox.base.shapes import Cells
from orebox.base.text.rounding import round_step
from orebox.display.section import Section
from orebox.drillholes.terms import METRES
from orebox.grid.grid import Grid
from orebox.io.atomic import replacing
from orebox.io.names import find_name, listed
from orebox.project.project import Project
from orebox.project.report.fonts import lettering
from orebox.project.report.layers import Layers
from orebox.project.report.section_plot import Cut
from orebox.project.report.sheet_page import Paper, SheetPage

View = Literal["east-west", "north-south", "plan", "window"]
# The azimuth and dip of the line of sight.
SIGHTS = {"east-west": (0, 0), "north-south": (270, 0), "plan": (0, -90)}
SCALES = {"m": (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7.5), "ft": (1.2, 2.4, 3.6, 4.8, 6)}
USUAL_SHEETS, MOST_SHEETS = 10, 300
ROOM_FOR_NAMES = 1.06


class SheetSettings(Settings):
    """Sections and plans to scale."""

    views: tuple[View, ...] = setting(
        ("east-west", "plan"),
        "Print",
        "Sections turn with a rotated grid. The window's is the section that the 3D view shows.",
        labels={
            "east-west": "East–west sections",
            "north-south": "North–south sections",
            "plan": "Plans",
            "window": "The section in the 3D view",
        },
        min_length=1,
    )
    colour_by: str | None = setting(
        None,
        "Colour blocks by",
        "Any column of the block model, such as CuEq or class.",
        blank="The grade",
        suggest="resource.grade_names resource.codes",
    )
    spacing: float | None = setting(
        None,
        "Spacing",
        "Between sheets. Automatic: whole blocks, for about ten sheets of each kind.",
        unit="length",
        gt=0,
    )
    at: tuple[float, ...] = setting(
        (),
        "Only at",
        "The northings, eastings or elevations to print.",
        blank="Through the whole model",
        advanced=True,
    )
    width: float | None = setting(
        None,
        "Width of the slice",
        "Holes within half of this are shown. Automatic: the spacing, or one block on a plan.",
        unit="length",
        gt=0,
        advanced=True,
    )
    paper: Paper = setting("A3", "Paper", "In landscape.")
    scale: int | None = setting(
        None,
        "Scale, 1 to",
        "What does not fit runs on to further sheets. Automatic: the largest round one that fits.",
        ge=10,
        le=10_000_000,
    )
    grade_labels: bool = setting(True, "Grades beside the holes", "As many as there is room for.")
    title: str = setting("", "Project", "For the title block.", max_length=80)
    author: str = setting("", "Drawn by", "For the title block.", max_length=40)


def write_sheets(
    project: Project,
    path: str | Path,
    settings: SheetSettings | None = None,
    feedback: Feedback | None = None,
) -> None:
    """Write one PDF, after bringing the project up to date. Without blocks, it shows the holes."""
    settings, feedback, project = (
        settings or SheetSettings(),
        feedback or Feedback(),
        project.copy(),
    )
    if not (unit := project.step("tonnage").length_unit or project.run("tables").length_unit):
        raise InputError(f"A scale needs the length unit. Give {mention('tables.length_unit')}.")
    project.update(feedback.part(0, 0.3))
    layers = _layers(project, settings.colour_by, feedback.part(0.3, 0.4))
    page = SheetPage(settings.paper, settings.title or Path(path).stem, settings.author, unit)
    sheets: list[tuple[Cut, Array, int]] = []
    for view in settings.views:
        for section in _sections(project, layers, view, settings):
            sheets += _sheets(Cut(layers, section), page, settings.scale)
            _check_count(len(sheets))
    if not sheets:
        raise InputError("Those sections meet no hole and no block. Check their positions.")
    drawing = feedback.part(0.4, 1, "Drawing the sheets")
    with replacing(path) as scratch, lettering(), PdfPages(scratch) as file:
        for number, sheet in enumerate(sheets):
            drawing.progress(number / len(sheets))
            place = f"{number + 1} of {len(sheets)}"
            file.savefig(page.drawn(*sheet, place, settings.grade_labels), dpi=300)


def _layers(project: Project, colour_by: str | None, feedback: Feedback) -> Layers:
    grade = project.run("grade", feedback.part(0, 0)).name
    if not any(node.name == "blocks" for node in project.made()):
        return Layers.of(project, project.run("composites").grade_named(colour_by or grade), None)
    resource = project.run("resource", feedback)
    grade = grade if grade in resource.grade_names else resource.grade_names[0]
    if not (name := find_name(colour_by or grade, resource.table)):
        raise InputError(f"The blocks have no column '{colour_by}', only {listed(resource.table)}.")
    blocks = resource.shape(resource.table[[name]], resource.column("proportion"), name="Blocks")
    if name in project.run("composites").grades:
        grade = name
    elif behind := resource.estimates_behind(name):
        grade = resource.grades[behind[0]]
    shown = replace(blocks, colour_by=name) if isinstance(blocks, Cells) else None
    return Layers.of(project, grade, shown)


def _sections(
    project: Project, layers: Layers, view: View, settings: SheetSettings
) -> list[Section]:
    if view == "window":
        if not (shown := project.view.get("scene", {}).get("section")):
            raise InputError("The 3D view shows no section. Make one, or print another kind.")
        return [Section(**shown).replace(solid=False)]
    section, block = first_section(layers, project.result("grid"), view, turned=not settings.at)
    sense = 1 if section.drawn_through else section.normal.sum()
    low, high = sorted(
        sense * (np.array(layers.span(section.normal)) - section.point @ section.normal)
    )
    least = (high - low) / USUAL_SHEETS or 1
    spacing = settings.spacing or (
        block * math.ceil(least / block) if block else round_step(2 * least)
    )
    _check_count((high - low) / spacing)
    steps = np.arange(round(low / spacing), round(high / spacing) + 1)
    width = settings.width or (view == "plan" and block) or spacing
    positions = settings.at or (section.position + spacing * steps).tolist()
    return [section.replace(position=own, thickness=width) for own in positions]


def first_section(
    layers: Layers, grid: object, view: str, turned: bool = True
) -> tuple[Section, float]:
    """A section along the middle of a row of blocks, and the blocks' size across it, if any."""
    azimuth, dip = SIGHTS[view]
    section = Section(azimuth=azimuth, dip=dip, position=0, thickness=1)
    if not (layers.blocks and isinstance(grid, Grid)):
        return section, 0.0
    axis, centre = int(np.abs(section.normal).argmax()), grid.centres(np.zeros(1, int))[0]
    if grid.rotation and turned and not dip:
        turning = {"azimuth": azimuth + grid.rotation, "drawn_through": tuple(centre.tolist())}
        return section.replace(**turning), grid.size[axis]
    return section.replace(position=float(centre[axis])), grid.size[axis]


def _sheets(cut: Cut, page: SheetPage, scale: int | None) -> Iterator[tuple[Cut, Array, int]]:
    """Each with its window on the section, and its scale."""
    spans = np.ptp(cut.limits, axis=1) * ROOM_FOR_NAMES
    frame = page.frame / (1000 * METRES[page.unit])
    rounds = (round(step * 10**power) for power in count(2) for step in SCALES[page.unit])
    scale = scale or next(own for own in rounds if (frame * own >= spans).all())
    size = frame * scale
    counts = np.ceil(spans / size).clip(1).astype(int)
    _check_count(counts.prod())
    corner = cut.limits.mean(axis=1) - counts * size / 2
    for row, column in product(reversed(range(counts[1])), range(counts[0])):
        low = corner + size * (column, row)
        if cut.shows_any(window := np.column_stack([low, low + size])):
            yield cut, window, scale


def _check_count(sheets: float) -> None:
    if sheets > MOST_SHEETS:
        raise InputError(
            f"That would make over {MOST_SHEETS} sheets. Choose a wider spacing, a smaller scale "
            "or larger paper."
        )
