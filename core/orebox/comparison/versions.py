"""Named versions of the model. Each is a small archive among the project's settings."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table
from orebox.base.record import Record
from orebox.base.settings import setting
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.base.wording import Wording
from orebox.comparison.inputs import hole_digests, settings_used
from orebox.comparison.reported import GROUP, ReportedModel
from orebox.domains.domains import Domains
from orebox.drillholes.database import Database
from orebox.ground.outlining import Outline
from orebox.io.archive import load_record, save_record
from orebox.io.names import find_name, listed
from orebox.project.plan import Plan
from orebox.project.project import Project
from orebox.resource.reporting.grade_tonnage import GradeTonnage
from orebox.resource.reporting.tonnage import Tonnage
from orebox.resource.resource import Resource

NOW = "Now"
# The steps whose results `current_model` takes.
CURRENT_MODEL = ("tonnage", "resource", "tables", "domains", "outline")
LONGEST_NAME = 60
KEEP = Wording("ob.keep_version(project, NAME)", "orebox keep-version", "'Keep this version'")


class Version(Record):
    """A model, with a hash of each hole's data and every setting that made it."""

    model: ReportedModel
    holes: pd.DataFrame
    settings: pd.DataFrame
    date: str


class KeptVersions(Record):
    """`table` has a row for each of the `files`, whose paths are the versions' names."""

    files: tuple[Source, ...]
    table: pd.DataFrame

    @property
    def names(self) -> list[str]:
        return [file.path for file in self.files]

    def named(self, name: str | None) -> Version:
        """With no name, the last that was kept."""
        if not self.files:
            raise InputError(f"No version has been kept. Use {KEEP} before you change the model.")
        chosen = _known(name, self.names) if name else self.names[-1]
        return load_record(self.files[self.names.index(chosen)], Version)


class Versions(Step[KeptVersions]):
    """Keep the model under a name, before you add holes or change settings.

    A version holds the blocks, the tonnage table, and what is needed to tell which holes and
    settings differ later. It is saved in the project, and never goes out of date.
    """

    name = "versions"
    title = "Versions"
    group = GROUP

    kept: tuple[Source, ...] = setting(
        (), "Versions kept", "Written when a version is kept.", hidden=True, advanced=True
    )

    def run(self) -> KeptVersions:
        rows = []
        for version in (load_record(file, Version) for file in self.kept):
            model, tonnage = version.model, version.model.tonnage
            assert tonnage.stated is not None
            rows.append(
                (model.name, version.date, len(version.holes), len(model.resource), tonnage.terms)
            )
        columns = ["Version", "Kept on", "Holes", "Blocks", "Terms"]
        return KeptVersions(self.kept, pd.DataFrame(rows, columns=columns))

    def figures(self, result: KeptVersions) -> list[Figure]:
        figures: list[Figure] = [Table("Versions", result.table)]
        for name in result.names:
            figures.append(replace(result.named(name).model.tonnage.statement(), title=name))
        return figures

    def with_version(self, file: Source) -> Versions:
        _check_name(file.path, self)
        return self.replace(kept=(*self.kept, file))

    def without(self, name: str) -> Versions:
        name = _known(name, [file.path for file in self.kept])
        return self.replace(kept=tuple(file for file in self.kept if file.path != name))


def keep_version(project: Project, name: str, feedback: Feedback | None = None) -> None:
    """Bring the model and its tonnage up to date, and keep them in the project under this name."""
    file = version_file(project, name, feedback or Feedback())
    project.set(project.step("versions").with_version(file))


def remove_version(project: Project, name: str) -> None:
    project.set(project.step("versions").without(name))


def version_file(project: Project, name: str, feedback: Feedback) -> Source:
    _check_name(name := name.strip(), project.step("versions"))
    project.run("tonnage", feedback.part(0, 0.9))
    results = {step: project.run(step, feedback.part(1, 1)) for step in CURRENT_MODEL}
    model, tables = current_model(project.plan, **results, feedback=feedback), results["tables"]
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "version")
        save_record(version_of(replace(model, name=name), project.plan, tables), path)
        return Source.of(name, path.read_bytes())


def version_of(model: ReportedModel, plan: Plan, tables: Database) -> Version:
    date = f"{datetime.now():%Y-%m-%d %H:%M}"
    return Version(model, hole_digests(tables), settings_used(plan, model.whole), date)


def current_model(
    plan: Plan,
    tonnage: Tonnage,
    resource: Resource,
    tables: Database,
    domains: Domains,
    outline: Outline,
    feedback: Feedback,
) -> ReportedModel:
    """The project's model, on the terms of its tonnage table, which has made the findings."""
    step, quiet = tonnage_step(plan), feedback.part(0, 0).quiet()
    used = {*resource.grades, *resource.roles.values(), *resource.proportions.values()}
    whole = replace(resource, table=resource.table[[own for own in resource.table if own in used]])
    sums = step.tabulation(step.constrained(whole, quiet, domains, outline), tables, quiet)
    # A table that was saved with no statement lacks the cut-off that a comparison starts from.
    tonnage = step.tabulated(sums, quiet) if tonnage.stated is None else tonnage
    return ReportedModel.of(NOW, whole, sums, tonnage)


def tonnage_step(plan: Plan) -> GradeTonnage:
    return cast(GradeTonnage, plan.step(plan.node("tonnage")))


def _known(name: str, names: list[str]) -> str:
    if found := find_name(name, names):
        return found
    raise InputError(f"There is no version named '{name}'. The versions are: {listed(names)}.")


def _check_name(name: str, versions: Versions) -> None:
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"Give the version a name of up to {LONGEST_NAME} letters.")
    if name.casefold() in {own.casefold() for own in (NOW, *(f.path for f in versions.kept))}:
        raise InputError(f"The name '{name}' is taken. Give the version another.")
