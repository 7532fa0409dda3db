"""The step that divides the deposit into domains."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table, Track
from orebox.base.findings import Finding
from orebox.base.mentions import mention
from orebox.base.record import Array
from orebox.base.settings import setting
from orebox.base.shapes import Points, Shape, Triangles
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.domains.blast_labels import read_blast_labels
from orebox.domains.built import BuiltSolids, LoggedShape, Named
from orebox.domains.contacts import NO_DEPTHS, crossed_runs, snapped
from orebox.domains.domains import NO_DOMAIN, UNLOGGED, Domains, NearestLog, names_among
from orebox.domains.drilling import Drilling, Grouping, Log
from orebox.domains.intervals import Assignment
from orebox.domains.logged import MOST_UNITS, LoggedUnits
from orebox.domains.shapes import AnyShape, GradeShell, Imported, report
from orebox.domains.wireframes import Wireframes, read_wireframes
from orebox.geology.guides import Guide, near_drilling
from orebox.geology.logs import Logs
from orebox.geometry.surfaces import Surface
from orebox.io.names import listed
lazy from orebox.drillholes.database import Database
lazy from orebox.drillholes.desurvey import Drillholes

if TYPE_CHECKING:
    from orebox.ground.topography import TopographyResult

STEERED = "#e6007e"


class Domaining(Step[Domains]):
    """Divide the deposit into domains: by a logged code, by shapes or by closed wireframes.

    A logged code alone is modelled in 3D, with a probability for each unit. Composites break at
    the contacts, and each domain is estimated from its own samples. With nothing chosen, the
    deposit is one domain.
    """

    name = "domains"
    title = "Domains"
    group = "Data"
    version = 2

    domain_code: str | None = setting(
        None,
        "Logged code",
        "The column, such as the rock type, whose codes are the units.",
        flag="--domain",
        choices="tables.codes",
        blank="None",
    )
    built: tuple[AnyShape, ...] = setting(
        (),
        "Shapes, youngest first",
        "Solids built from the holes, or imported, with hard contacts. Each cuts those listed "
        "after it. As text: vein=UNITS, body=UNITS, layers=UNITS from the top down, "
        "shell=GRADE,CUTOFF,THICKNESS,DILUTION or solid=FILE.",
        flag="--shapes",
    )
    wireframes: tuple[Source, ...] = setting(
        (),
        "Wireframes",
        "Closed solids in DXF, OBJ, STL, OMF, GOCAD, Surpac or Datamine files, each a domain named "
        "after its file or layer. Where solids overlap, the smaller one takes the ground.",
    )
    domain_groups: dict[str, str] = setting(
        {},
        "Groups",
        "The domain for each code or wireframe that you list, where * stands for any letters. "
        "Give no domain to leave that ground out. One that is not listed is its own domain.",
        suggest="tables.categories:domains.domain_code domains.names",
        suggest_values="domains.names",
    )
    outside_domain: str | None = setting(
        None,
        "Domain for the rest",
        "A name for the ground outside every solid, or with no code. Without one, ground "
        f"outside the solids is not estimated, and ground with no code is '{UNLOGGED}'.",
        blank="None",
        suggest="domains.names",
    )

    assigned: tuple[Assignment, ...] = setting(
        (),
        "Assigned intervals",
        "Stretches of holes that you gave to a unit, whatever was logged. A later one wins.",
        advanced=True,
    )
    guides: tuple[Guide, ...] = setting(
        (), "Points and dips", "They steer a unit's surface between the holes.", advanced=True
    )
    blast_labels: tuple[Source, ...] = setting(
        (),
        "Labelled blast holes",
        "Each bench's labels, exported as intervals with positions. They shape the logged units "
        "as the logs do.",
        advanced=True,
    )
    own_domains: bool = setting(
        False,
        "For this estimate only",
        "Otherwise these are the domains of every estimate that has none of its own.",
        advanced=True,
    )

    @property
    def for_one_estimate(self) -> bool:
        return self.own_domains

    def needs(self, name: str) -> bool:
        return name != "topography" or bool(self.domain_code or self.assigned or self.built)

    def run(
        self,
        tables: Database,
        drillholes: Drillholes,
        feedback: Feedback,
        topography: TopographyResult | None = None,
    ) -> Domains:
        logged = bool(self.domain_code or self.assigned)
        if logged and self.wireframes and not self.built:
            raise InputError(
                "Domains come from a logged code or from wireframes. Choose one, or mix them by "
                "giving the logged units shapes."
            )
        if self.blast_labels and not logged:
            raise InputError(
                f"Labelled blast holes add to the logs. Choose {mention('domains.domain_code')}."
            )
        if not (logged or self.wireframes or self.built):
            return Domains()
        drilling, grouping = Drilling(tables, drillholes), Grouping(self.domain_groups)
        ground = topography.surface if topography else drilling.ground
        rest = None if self.built else self.outside_domain
        log = (
            drilling.log(self.domain_code, grouping, self.assigned, rest, feedback)
            if logged
            else None
        )
        if log and self.blast_labels:
            runs = read_blast_labels(self.blast_labels, feedback)
            log = replace(log, blast_holes=runs.assign(domain=grouping(runs["domain"].to_numpy())))
        if log and not self.built:
            domains = self._from_code(log, drilling, ground, feedback)
        else:
            domains = self._from_solids(log, drilling, grouping, ground, feedback)
        grouping.report_unused(feedback)
        if not Domains.summary(domains).any(axis=None):
            raise InputError(
                "No drilling lies in any domain. Check the groups, and that any wireframes use "
                "the same coordinates and length unit as the holes."
            )
        unknown = sorted({guide.unit for guide in self.guides} - set(domains.names))
        message = f"There is no domain named {listed(unknown)} for your points and dips to steer."
        feedback.report(Finding("Points not used", message, "warning", len(unknown)))
        return replace(domains, codes=log.codes, units_logged=log.units) if log else domains

    def _from_code(
        self, log: Log, drilling: Drilling, ground: Surface | None, feedback: Feedback
    ) -> Domains:
        names, rest = log.units, self.outside_domain or UNLOGGED
        message = f"Ground with no code is the domain '{rest}'. A group can join it to another."
        feedback.report(Finding("Unlogged ground", message, count=int(rest in names)))
        logs = drilling.logs(log, Domains(names).numbered(log.labels))
        _report_twins(logs, feedback)
        space: Domains = NearestLog(names, markers=logs.xyz, numbers=logs.units)
        if len(names) > MOST_UNITS:
            message = (
                f"Up to {MOST_UNITS} units are modelled in 3D. With {len(names):,}, each place "
                "takes the code logged nearest to it. Group them for better estimates."
            )
            feedback.report(Finding("Units not modelled", message, "warning"))
        elif names and logs.sites.any():
            core = 0.51 * drilling.step
            guides = near_drilling(self.guides, logs.xyz, feedback)
            space = LoggedUnits.fitted(names, logs, core, ground, guides, feedback)
        intervals = _in_a_domain(log.runs, feedback) if len(log.runs) else None
        return replace(space, intervals=intervals, point_domains=_if_any(log.points))

    def _from_solids(
        self,
        log: Log | None,
        drilling: Drilling,
        grouping: Grouping,
        ground: Surface | None,
        feedback: Feedback,
    ) -> Domains:
        rest, building = self.outside_domain or NO_DOMAIN, feedback.part(0, 0.7)
        contacts: list[pd.DataFrame] = []
        if self.built:
            parts, contacts = self._parts(log, drilling, grouping, building.part(0, 0.2))
            labels = [name for part in parts for name in part.domains]
            names = names_among(np.array([*labels, rest], object))
            drilled = [own.logs.xyz for own in parts if isinstance(own, LoggedShape)]
            guides = near_drilling(self.guides, np.vstack(drilled), feedback) if drilled else ()
            space: Wireframes = BuiltSolids.of(
                names, parts, rest, ground, guides, building.part(0.2, 1)
            )
        else:
            titles, solids = read_wireframes(self.wireframes, building)
            titles = np.append(grouping(titles), rest)
            names = names_among(titles)
            space = Wireframes(names, solids=solids, numbers=Domains(names).numbered(titles))
        intervals = None
        if len(collars := drilling.holes.collars):
            logged, stage = pd.concat(contacts or [NO_DEPTHS]), feedback.part(0.7, 1)
            runs = crossed_runs(collars, drilling.holes.positions, space.numbers_at, stage, logged)
            runs = snapped(runs, logged, drilling.step) if len(logged) else runs
            intervals = _in_a_domain(runs.assign(domain=space.named(runs["domain"])), feedback)
        point_domains = space.at(drilling.points[["x", "y", "z"]].to_numpy(float))
        return replace(space, intervals=intervals, point_domains=_if_any(point_domains))

    def _parts(
        self, log: Log | None, drilling: Drilling, grouping: Grouping, feedback: Feedback
    ) -> tuple[tuple[LoggedShape | Named, ...], list[pd.DataFrame]]:
        """What each shape is made from, and the logged contacts of each.

        Where a younger unit was logged, an older shape may have been there or not.
        """

        def imported(files: tuple[Source, ...]) -> list[LoggedShape | Named]:
            titles, solids = read_wireframes(files, feedback)
            return list(map(Named, grouping(titles), solids.members, strict=True))

        parts = imported(self.wireframes) if self.wireframes else []
        contacts, younger = [], list[str]()
        for shape in self.built:
            if isinstance(shape, Imported):
                parts += imported((shape.file,))
                continue
            if isinstance(shape, GradeShell):
                own = drilling.above_cutoff(shape, self.assigned)
                numbers = 1 * (own.labels == shape.domains[0])
            else:
                own = _needed(log, shape.title)
                units = own.spelt(shape.units)
                numbers = pd.Index(units).get_indexer(own.labels) + 1
                numbers = numbers.clip(max=len(shape.domains))
                unknown = np.isin(own.labels, younger) | drilling.unlogged_holes(own)
                numbers[unknown & (numbers == 0)] = -1
                younger += units
            logs = drilling.logs(own, numbers)
            logs = logs.take(logs.units >= 0)
            _report_twins(logs, feedback)
            parts.append(LoggedShape(shape, logs))
            contacts.append(own.contacts(numbers))
        return tuple(parts), contacts

    def figures(self, result: Domains) -> list[Figure]:
        table = result.summary().rename_axis("Domain").reset_index()
        return [Table("Domains", table)] if result.names else []

    def shapes(self, result: Domains) -> list[Shape]:
        shapes: list[Shape] = [
            Triangles(name=name, vertices=solid.mesh.vertices, triangles=solid.mesh.triangles)
            for name, solid in result.layers().items()
        ]
        if self.guides:
            xyz = np.array([guide.point for guide in self.guides])
            table = pd.DataFrame([own.model_dump(exclude={"point"}) for own in self.guides])
            shapes.append(Points(name="Points and dips", xyz=xyz, attributes=table, colour=STEERED))
        return shapes

    def tracks(self, result: Domains, hole: str) -> list[Track]:
        if result.intervals is None:
            return []
        runs = result.intervals[result.intervals["hole"] == hole]
        names = pd.DataFrame({"domain": pd.Categorical(runs["domain"], result.names)})
        track = Track("Domain", runs["from"].to_numpy(), runs["to"].to_numpy(), names)
        return [track] if len(runs) else []


def _needed(log: Log | None, shape: str) -> Log:
    if log is None:
        raise InputError(
            f"The shape '{shape}' is made of logged units. Choose "
            f"{mention('domains.domain_code')}, or assign intervals to a unit."
        )
    return log


def _report_twins(logs: Logs, feedback: Feedback) -> None:
    message = (
        "The logs of {} contradict a hole right beside them. The model passes between the two. "
        "Check the logs and the collars"
    )
    report(feedback, "Twins that disagree", logs.disputed(), message)


def _if_any(labels: Array) -> Array | None:
    return labels if len(labels) else None


def _in_a_domain(runs: pd.DataFrame, feedback: Feedback) -> pd.DataFrame:
    kept, lengths = runs["domain"] != NO_DOMAIN, runs["to"] - runs["from"]
    message = (
        f"{lengths[~kept].sum() / lengths.sum():.0%} of the drilled length is in no domain, and is "
        "not used. To estimate that ground too, give it a domain."
    )
    feedback.report(Finding("Drilling outside the domains", message, count=int((~kept).any())))
    return runs[kept].reset_index(drop=True)
