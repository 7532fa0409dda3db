"""The step that shows what changed since a version of the model."""

from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.findings import Finding
from orebox.base.record import Record
from orebox.base.settings import setting
from orebox.base.shapes import Shape
from orebox.base.step import Step
from orebox.blocks.model import Blocks
from orebox.comparison import causes
from orebox.comparison.causes import AFTER, BEFORE, DIFFERENCE, by_cause, changed
from orebox.comparison.inputs import holes_that_differ, settings_that_differ
from orebox.comparison.layers import MODELS, blocks_of, largest, layer, mean_by_row
from orebox.comparison.overlay import Pieces, apart, same_lattice, shared_rock, unshared
from orebox.comparison.reported import GROUP, ReportedModel, conversion, ratio
from orebox.comparison.tables import WHOLE_FROM, curves, in_whole_numbers, side_by_side
from orebox.comparison.versions import CURRENT_MODEL, KeptVersions, current_model, version_of
from orebox.domains.domains import Domains
from orebox.drillholes.database import Database
from orebox.ground.outlining import Outline
from orebox.project.plan import Plan
from orebox.resource.reporting.tonnage import Tonnage
from orebox.resource.resource import Resource

# A block whose grade or density moves by less than this share is not drawn as changed.
LEAST_IN_GRADE, LEAST_IN_DENSITY = 0.05, 0.01


class ChangesResult(Record):
    """`causes` has mass and metal for each class and cause, and `by_cutoff` both models' totals.

    `blocks` are the later model's that differ, and `lost` the earlier one's that are gone.
    """

    before: str
    after: str
    cutoff: float
    causes: pd.DataFrame
    by_cutoff: pd.DataFrame
    statements: pd.DataFrame
    holes: pd.DataFrame
    settings_changed: pd.DataFrame
    blocks: Blocks
    lost: Blocks
    note: str
    terms: str

    @property
    def total(self) -> pd.DataFrame:
        """The causes over all classes."""
        return self.causes.groupby("Cause", sort=False).sum(numeric_only=True)


class Changes(Step[ChangesResult]):
    """Before and after: tonnes and metal by cause, and the holes and settings that differ.

    It compares a kept version with the model as it is now, or with another version. Each is taken
    on the terms of its own 'Grade and tonnage', and the causes add up to the difference.
    """

    name = "changes"
    title = "What changed"
    group = GROUP

    before: str | None = setting(
        None, "Before", "The earlier version.", choices="versions.names", blank="The last kept"
    )
    after: str | None = setting(
        None, "After", "The later version.", choices="versions.names", blank="The model now"
    )
    cutoff: float | None = setting(
        None,
        "Cut-off",
        "One cut-off for both. With none, each has that of its statement.",
        blank="As stated",
        unit="grade",
        flag="at-cutoff",
    )

    @classmethod
    def doc_example(cls) -> list[str]:
        return [
            "project = ob.demo_project()",
            "project.set(ob.GradeTonnage(density=2.6))",
            'ob.keep_version(project, "Uncapped")',
            "project.set(ob.Capping(cap=1))",
            'result = project.run("changes")',
        ]

    def needs(self, name: str) -> bool:
        return not (self.after and name in CURRENT_MODEL)

    def run(
        self,
        versions: KeptVersions,
        tonnage: Tonnage,
        resource: Resource,
        tables: Database,
        domains: Domains,
        outline: Outline,
        plan: Plan,
        feedback: Feedback,
    ) -> ChangesResult:
        first = versions.named(self.before)
        if self.after:
            last = versions.named(self.after)
        else:
            model = current_model(plan, tonnage, resource, tables, domains, outline, feedback)
            last = version_of(model, plan, tables)
        stated, new = first.model, last.model
        cutoff = new.cutoff if self.cutoff is None else self.cutoff
        old, scale = _on_terms_of(new, stated, feedback)
        before = (old, cutoff * scale) if scale else (old, old.cutoff)
        pieces = shared_rock(old, new, feedback)
        if not len(pieces.volumes):
            names = f"'{old.name}'", f"'{new.name}'"
            error = apart(names, (old.resource.centres(), new.resource.centres()))
            feedback.report(Finding("No ground in common", str(error), "warning"))
        elif not same_lattice(old.grid, new.grid):
            message = (
                "The blocks of the two models do not coincide, so each has ground at its edge that "
                f"the other lacks. Read '{causes.LOST}' and '{causes.GAINED}' together."
            )
            feedback.report(Finding("Another grid", message, "warning"))
        start = (stated, stated.cutoff) if self.cutoff is None else before
        both = {BEFORE: stated, AFTER: new}
        # As text, since a saved column of decimals gives them all the same number of places.
        statements = {name: own.tonnage.statement().frame.map(str) for name, own in both.items()}
        note = (
            f"From '{old.name}' to '{new.name}', at a cut-off of {cutoff:g} {new.unit} "
            f"{new.grade}. Each cause applies after those above it."
        )
        return ChangesResult(
            old.name,
            new.name,
            cutoff,
            by_cause(start, before, (new, cutoff), pieces).reset_index(),
            side_by_side({BEFORE: old, AFTER: new}, new) if scale else pd.DataFrame(),
            pd.concat(statements, names=["Version"]).reset_index(level=0).reset_index(drop=True),
            holes_that_differ(first.holes, last.holes),
            settings_that_differ(first.settings, last.settings),
            _changed_blocks(old, new, pieces, bool(scale)),
            blocks_of(
                old,
                {f"{old.grade} before": old.grades()},
                unshared(old, pieces.first, pieces.volumes) > old.volumes / 2,
            ),
            note,
            " ".join(f"{name}: {own.tonnage.terms}" for name, own in both.items()),
        )

    def derived(self, result: ChangesResult) -> dict[str, Any]:
        return {"before": result.before, "cutoff": result.cutoff}

    def figures(self, result: ChangesResult) -> list[Figure]:
        total, note = result.total.drop(causes.CLASS), result.note
        if not total.loc[causes.CUTOFF].any():
            total = total.drop(causes.CUTOFF)
        classed = result.causes["Class"].nunique() > 1
        whole = f"{note} Of all blocks, whatever their class: this is not a resource."
        if len(result.holes) and total.loc[causes.LOST].any():
            whole += (
                " The drilled ground is outlined afresh from all the holes, so its edge moves even "
                "far from those that differ: read lost and gained together."
            )
        figures: list[Figure] = [
            Table(
                "Change by cause", in_whole_numbers(_adding_up(total, total).reset_index()), whole
            )
        ]
        if classed:
            table = result.causes.copy()
            for _, own in table.groupby("Class", sort=False):
                rounded = _adding_up(own.drop(columns="Class").set_index("Cause"), table)
                table.loc[own.index, rounded.columns] = rounded.to_numpy()
            kept = table["Cause"].isin([BEFORE, AFTER, DIFFERENCE]) | table.iloc[:, 2:].any(axis=1)
            figures.append(Table("By class", in_whole_numbers(table[kept]), note))
        holes, settings, stated = result.holes, result.settings_changed, result.statements.copy()
        for name in stated.columns[2:]:
            stated[name] = stated[name].replace("nan", np.nan).map(Decimal, na_action="ignore")
        figures += [
            _bars(total, note),
            Table("Statements", stated, result.terms),
            Table("Holes", holes, "" if len(holes) else "The holes are the same."),
            Table("Settings", settings, "" if len(settings) else "The settings are the same."),
        ]
        if len(result.by_cutoff):
            table = Table("By cut-off", in_whole_numbers(result.by_cutoff))
            figures += [table, *curves(result.by_cutoff, (BEFORE, AFTER))]
        return figures

    def shapes(self, result: ChangesResult) -> list[Shape]:
        regraded = largest(result.blocks)
        alone = causes.GRADE not in result.blocks.table["Cause"].cat.categories
        return [
            *layer(result.blocks, "Changed blocks", colour_by="Cause", visible=alone),
            *([] if alone else layer(regraded, "Largest changes", covers=MODELS)),
            *layer(
                result.lost,
                "Ground lost",
                colour_by=None,
                colour="#8a94a1",
                visible=alone,
                covers=(),
            ),
        ]


def _on_terms_of(
    new: ReportedModel, old: ReportedModel, feedback: Feedback
) -> tuple[ReportedModel, float | None]:
    """The earlier model with cut-offs on the later one's grade, and the factor for those."""
    if new.grade in old.sums.columns and old.grade_units.get(new.grade) == new.unit:
        return old.on(new.grade), 1.0
    if new.grade in old.metals and new.grade in new.metals:
        return old.on(new.grade), conversion(new.unit, old.grade_units[new.grade])
    message = (
        f"'{old.name}' has no {new.grade} in {new.unit}, so it keeps its cut-off of "
        f"{old.cutoff:g} {old.unit} {old.grade}. What the new cut-off does is in '{causes.GRADE}'."
    )
    feedback.report(Finding("Cut-off on another grade", message, "warning"))
    return old, None


def _changed_blocks(
    old: ReportedModel, new: ReportedModel, pieces: Pieces, same_grade: bool
) -> Blocks:
    """Each takes the first of these causes that touches it."""
    rows, others, shared = pieces

    def mean(values: Any) -> Any:
        return mean_by_row(new, others, shared, values)

    def moved(was: Any, now: Any, least: float) -> Any:
        return np.abs(ratio(now - was, np.abs(was) + np.abs(now))) > least / 2

    after = new.grades()
    before = mean(old.grades(unit=new.unit)[rows]) if same_grade else after * np.nan
    density = mean(old.densities(new.mass_unit)[rows])
    tests = {
        causes.GAINED: unshared(new, others, shared) > new.volumes / 2,
        causes.DOMAIN: mean(changed(old, new, "domain", pieces)) > 0.5,
        causes.CLASS: mean(changed(old, new, "class", pieces)) > 0.5,
        causes.GRADE: moved(before, after, LEAST_IN_GRADE),
        causes.DENSITY: moved(density, new.densities(new.mass_unit), LEAST_IN_DENSITY),
    }
    codes = np.select(list(tests.values()), list(range(len(tests))), -1)
    columns = {
        f"{new.grade} change": after - before,
        "Cause": pd.Categorical.from_codes(codes, list(tests)).remove_unused_categories(),
        f"{new.grade} before": before,
        f"{new.grade} after": after,
    }
    return blocks_of(new, columns, codes >= 0)


def _adding_up(own: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Where the `table` is shown in whole numbers, these rows are rounded so as still to add up."""
    own = own.copy()
    for name in own.columns[table[own.columns].abs().max() >= WHOLE_FROM]:
        running = own[name].drop([AFTER, DIFFERENCE]).cumsum().round().to_numpy()
        own[name] = [*np.diff(running, prepend=0), running[-1], running[-1] - running[0]]
    return own


def _bars(total: pd.DataFrame, note: str) -> Chart:
    """Of the first metal, or else of the mass."""
    own = total.drop([BEFORE, AFTER]).iloc[:, :2].iloc[:, -1]
    names = (name.removeprefix("Ground ").split()[0].capitalize() for name in own.index)
    ticks = [(place + 0.5, name) for place, name in enumerate(names)]
    bars = Series("bars", np.arange(len(own) + 1.0), own.to_numpy())
    return Chart(
        "Causes",
        Axis("", ticks=ticks),
        Axis(f"Change in {own.name}"),
        [bars],
        note=note.partition(" Each")[0],
    )
