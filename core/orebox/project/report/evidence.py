"""What an auditor asks of every estimate, whichever of it was looked at in the window."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, HeatMap, Table
from orebox.base.findings import Finding
from orebox.base.settings import settings_in
from orebox.base.shapes import Cells
from orebox.display.columns import Numbers
from orebox.drillholes.recognition.analytes import is_density
from orebox.project.plan import Node
from orebox.project.project import Project
from orebox.project.report.layers import Layers
from orebox.project.report.section_plot import Cut
from orebox.project.report.sheets import SIGHTS, first_section
from orebox.variogram.model import Variogram
from orebox.variogram.study import study_figures

# What each result is reported with. Held-out scores need no final model, but it tells the method.
CHECKS = {
    "model": ("statistics",),
    "blocks": ("swaths",),
    **dict.fromkeys(("validation", "comparison", "tuning", "uncertainty"), ("model", "statistics")),
}
BY_DOMAIN = ("statistics", "samples", "swaths")


def run_checks(project: Project, feedback: Feedback) -> list[Finding]:
    """Returns why any could not be made. Results of an earlier release stand as they were."""
    made = [own for own in project.made() if _is_current(project, own)]
    checks = dict.fromkeys(
        Node(name, own.estimate) for own in made for name in CHECKS.get(own.name, ())
    )
    missed = []
    for place, node in enumerate(checks):
        project.plan = project.plan.with_estimate(node.estimate)
        try:
            project.run(node.name, feedback.stage(place, len(checks)).quiet())
        except InputError as error:
            missed.append(Finding("Check not made", f"{node.estimate}: {error.wording}"))
    return missed


def _is_current(project: Project, node: Node) -> bool:
    return bool(project.outcome(node)) and not project.earlier_release(node)


def repeated_plots(project: Project, step: str) -> tuple[str, ...]:
    """The endings of the titles of plots by domain that would add nothing to the step's table.

    Those are a density's, and the caps' where no cap cuts. The statistics plot every domain.
    """
    grade, samples = project.result("grade"), project.result("samples")
    if step not in BY_DOMAIN or grade is None or samples is None:
        return ()
    uncut = step == "samples" and np.array_equal(grade.values, samples.values)
    return tuple(f": {name}" for name in grade.by_domain() if uncut or is_density(grade.name))


def variograms(project: Project, feedback: Feedback) -> Iterator[Figure]:
    """Each domain's, against the model that the active estimate used, if it used one."""
    samples, trained = project.result("samples"), project.result("model")
    step, studied = project.step("variogram"), project.result("variogram")
    if samples is None:
        return
    domains = samples.by_domain()
    for place, domain in enumerate(domains):
        model = trained.models.get(domain) if trained else None
        parts = settings_in(model.settings) if model else ()
        used = next((own for own in parts if isinstance(own, Variogram)), None)
        if used is None and studied is None:
            continue
        stage = feedback.stage(place, len(domains)).quiet()
        try:
            study = step.replace(domain=domain).study(samples, stage, used)
        except InputError as error:
            yield Table(f"No variogram: {domain}", pd.DataFrame(), error.wording.window)
            continue
        *plots, table = study_figures(study)
        words = "The estimate used this model." if used else "The estimate does not use this fit."
        yield replace(table, note=table.note.replace("Fitted to predict held-out holes.", words))
        yield from (own for own in plots if not isinstance(own, HeatMap))


def section_cuts(project: Project, step: str) -> Iterator[Cut]:
    """A plan and two sections of a step's blocks: through the most metal, or the most blocks."""
    shapes = [own for own in project.shapes(step) if isinstance(own, Cells)]
    if not shapes or not len(shapes[0].cells):
        return
    layers = Layers.of(project, project.run("grade").name, shapes[0])
    column: Any = layers.block_values and layers.block_values.column
    centres, sides = layers.boxes
    weights = np.abs(np.linalg.det(sides)) * np.ones(len(centres))
    if isinstance(column, Numbers):
        weights *= np.nan_to_num(column.values)
    for view in SIGHTS:
        section, block = first_section(layers, project.result(step).grid, view)
        rows = np.round(section.beyond(centres) / block).astype(int)
        richest = rows.min() + np.bincount(rows - rows.min(), weights).argmax()
        sense = 1 if section.drawn_through else section.normal.sum()
        width = block * (
            1 if view == "plan" else max(1, round(project.run("grade").spacing / block))
        )
        cut = Cut(
            layers,
            section.replace(position=section.position + sense * block * richest, thickness=width),
        )
        if view == "plan" or shapes[0].counts[2] > 1:
            yield cut
