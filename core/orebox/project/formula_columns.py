"""The columns that a step's formulas can use, for a preview of what they give."""

import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.formula import PREVIEW_ROWS
from orebox.drillholes.calculated import sample_columns
from orebox.project.plan import Node
from orebox.project.project import Project
from orebox.resource.resource import Assembler


def formula_columns(project: Project, step: str) -> pd.DataFrame | None:
    """Rows spread through the latest samples or blocks, if there are any. Nothing is run."""
    if step == "tables":
        tables = project.latest(project.plan.node(step))
        return None if tables is None else sample_columns(tables)
    found = {name: project.latest(Node("blocks", name)) for name in project.plan.estimates}
    models = {name: model for name, model in found.items() if model is not None}
    resource = project.latest(project.plan.node("resource"))
    if resource is None or any(model.grade not in resource.table for model in models.values()):
        if not models:
            return None
        resource = Assembler().combine(models, Feedback())
    return resource.formula_columns(slice(None, None, 1 + len(resource) // PREVIEW_ROWS))
