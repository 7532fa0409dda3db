"""The shapes that a geologist chooses for a unit: their settings, and how each is built."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.settings import REQUIRED, Length, Settings, setting
from orebox.base.source import Source
from orebox.geology.continuity import USUAL_RANGE, Continuity, fit_continuity
from orebox.geology.guides import Guide
from orebox.geology.intercepts import Intercepts
from orebox.geology.layers import layer_meshes, stages
from orebox.geology.logs import Logs
from orebox.geology.sheet import Sheet
from orebox.geology.units import fit_body
from orebox.geology.veins import one_vein, steered
from orebox.geometry.angles import direction
from orebox.geometry.booleans import EMPTY, cut
from orebox.geometry.mesh import Mesh
from orebox.geometry.surfaces import Surface
from orebox.io.names import listed

BODY_NODES = 400_000
FEWEST_HOLES = 3
VEIN_MARGIN = 0.5
LEAST_CROSSING_ANGLE = 5.0


@dataclass(frozen=True)
class Site:
    """What every shape is built within and steered by."""

    bounds: Mesh
    ground: Surface | None
    guides: tuple[Guide, ...]

    def guides_of(self, unit: str) -> list[Guide]:
        return [guide for guide in self.guides if guide.unit == unit]


class Modelled(Settings):
    """A shape built from the holes, in whose logs its domains are numbered from 1."""

    title: ClassVar[str]

    @property
    def domains(self) -> tuple[str, ...]:
        raise NotImplementedError

    def build(self, logs: Logs, site: Site, feedback: Feedback) -> list[Mesh]:
        """A closed mesh for each of its domains."""
        raise NotImplementedError


class Rounded(Modelled):
    """What a body and a grade shell share: an outline of any form, along a trend."""

    dip: float | None = setting(
        None,
        "Dip of the trend",
        "The plane along which it is drawn out. Left automatic, the trend is fitted to the holes.",
        unit="degrees",
        advanced=True,
        ge=0,
        le=90,
    )
    dip_direction: float = setting(
        0.0, "Dip direction", "Of the trend.", unit="degrees", advanced=True, ge=0, le=360
    )
    flatness: float = setting(
        3.0,
        "Flatness",
        "With a dip, how many times farther it reaches along the trend than across it.",
        advanced=True,
        ge=1,
        le=100,
    )

    def build(self, logs: Logs, site: Site, feedback: Feedback) -> list[Mesh]:
        if logs.units.all():
            return [site.bounds]
        if self.dip is None:
            trend = fit_continuity(logs, site.ground, np.arange(2), feedback.part(0, 0.5))[1]
        else:
            pole = direction(self.dip_direction, 90 - self.dip)
            stretch = np.eye(3) + (self.flatness - 1) * np.outer(pole, pole)
            frame = stretch / (np.cbrt(self.flatness) * USUAL_RANGE * logs.spacing)
            trend = Continuity(logs.xyz.mean(axis=0), frame)
        units = fit_body(logs, trend).steered({1: site.guides_of(self.domains[0])}, logs, feedback)
        return [units.mesh(1, site.bounds, BODY_NODES, exact=True)]


def _units(help: str) -> Any:
    return setting(REQUIRED, "Units", help, choices="domains.units_logged", min_length=1)


def _name(blank: str) -> Any:
    return setting(None, "Name", "The name of the domain.", blank=blank)


class Body(Rounded):
    """An intrusion, a lens or any other rounded body."""

    title = "Body or intrusion"

    kind: Literal["body"] = setting("body", "Kind", "", hidden=True)
    units: tuple[str, ...] = _units("The logged units that it is made of.")
    name: str | None = _name("The first unit's")

    @property
    def domains(self) -> tuple[str, ...]:
        return (self.name or self.units[0],)


class GradeShell(Rounded):
    """The ground at or above a cut-off grade."""

    title = "Grade shell"

    kind: Literal["shell"] = setting("shell", "Kind", "", hidden=True)
    grade: str = setting(REQUIRED, "Grade", "The column of assays.", choices="tables.grades")
    cutoff: float = setting(REQUIRED, "Cut-off", "In the unit of the assays.")
    min_thickness: float = setting(
        0.0,
        "Minimum thickness",
        "Down the hole. A thinner intercept is widened to this, or left out if it would then fall "
        "under the cut-off.",
        unit="length",
        ge=0,
    )
    max_dilution: float | None = setting(
        None,
        "Internal dilution",
        "The longest run of waste that an intercept takes in, if it still makes the cut-off. Left "
        "automatic, it is three assays long.",
        unit="length",
        ge=0,
    )
    name: str | None = _name("The grade and cut-off")

    @property
    def domains(self) -> tuple[str, ...]:
        return (self.name or f"{self.grade} {self.cutoff:g} shell",)


class Vein(Modelled):
    """One sheet between two walls, which pinches out at the holes that miss it."""

    title = "Vein or dyke"

    kind: Literal["vein"] = setting("vein", "Kind", "", hidden=True)
    units: tuple[str, ...] = _units("The logged units that it is made of.")
    name: str | None = _name("The first unit's")
    parting: float | None = setting(
        None,
        "Longest parting",
        "Intercepts in one hole with no more than this between them are one. Left automatic, it "
        "is the length of the usual intercept.",
        unit="length",
        advanced=True,
        ge=0,
    )
    reach: Length | None = setting(
        None,
        "Reach",
        "How far it runs past the outer intercepts, where no hole closes it. Left automatic, it "
        "is half the distance between them.",
        unit="length",
        advanced=True,
    )

    @property
    def domains(self) -> tuple[str, ...]:
        return (self.name or self.units[0],)

    def sheet(self, logs: Logs, site: Site, feedback: Feedback) -> Sheet | None:
        name, found = self.domains[0], Intercepts.of(logs, logs.units == 1)
        if not len(found):
            return None
        parting = float(np.median(found.lengths)) if self.parting is None else self.parting
        found = Intercepts.of(logs, logs.units == 1, parting)
        rows = one_vein(found, logs.spacing)
        sheet = Sheet.through(used := found.take(rows), logs, VEIN_MARGIN)
        if guides := site.guides_of(name):
            sheet = steered(sheet, used, logs, guides, feedback)
        message = (
            f"lie off the sheet of {name}, or are a hole's second, and are not part of it. Assign "
            "them to another unit to make a second vein"
        )
        report(
            feedback,
            "Intercepts left out",
            logs.named(np.delete(found.firsts, rows)),
            "Intercepts in {} " + message,
        )
        heights = (sheet.flattened(own)[:, 2] for own in (used.exits, used.entries))
        across = np.abs(np.subtract(*heights)) / used.lengths
        along = logs.named(used.firsts[across < np.sin(np.radians(LEAST_CROSSING_ANGLE))])
        message = f"run along {name}, so its walls would meet or cross there, and it is kept thin"
        report(feedback, "Crossing walls", along, "{} " + message)
        return replace(sheet, margin=self.reach or sheet.margin)

    def build(self, logs: Logs, site: Site, feedback: Feedback) -> list[Mesh]:
        sheet = self.sheet(logs, site, feedback)
        return [sheet.mesh() if sheet else EMPTY]


class Layers(Modelled):
    """Beds or weathering zones that lie one under another, any of which may pinch out."""

    title = "Layers"

    kind: Literal["layers"] = setting("layers", "Kind", "", hidden=True)
    units: tuple[str, ...] = _units("Tick the layers in order, from the top down.")

    @model_validator(mode="after")
    def _once_each(self) -> Self:
        if len(set(self.units)) < len(self.units):
            raise ValueError("A layer is listed twice")
        return self

    @property
    def domains(self) -> tuple[str, ...]:
        return self.units

    def build(self, logs: Logs, site: Site, feedback: Feedback) -> list[Mesh]:
        stage = stages(logs, len(self.units))
        misplaced = logs.named((logs.units > 0) & (logs.units != stage))
        message = (
            "{} log a layer twice, or out of order. Each was given the order that fits most of its "
            "length. Check that the layers are listed from the top down"
        )
        report(feedback, "Layers out of order", misplaced, message)
        guides = [site.guides_of(unit) for unit in self.units]
        meshes = layer_meshes(logs, stage, guides, site.ground, site.bounds, feedback)
        return [cut(mesh, [site.bounds]) for mesh in meshes]


class Imported(Settings):
    """Closed solids from a file, each a domain named after the file or its layer."""

    title: ClassVar[str] = "Imported solid"

    kind: Literal["solid"] = setting("solid", "Kind", "", hidden=True)
    file: Source = setting(REQUIRED, "File", "A closed wireframe.")


def report(feedback: Feedback, rule: str, holes: Sequence[str] | Array, message: str) -> None:
    """A warning that names the holes, in the place of the message's first braces."""
    words = message.replace("{}", listed([str(hole) for hole in holes], 8), 1) + "."
    feedback.report(Finding(rule, words, "warning", len(holes), holes=np.asarray(holes, object)))


def _from_words(given: Any) -> Any:
    """From vein=QV, body=QMP1,QMP2, layers=Soil,Clay, shell=Cu,0.5 or solid=pit.dxf."""
    if not isinstance(given, str):
        return given
    kind, _, rest = given.partition("=")
    parts = [part.strip() for part in rest.split(",")]
    if kind == "solid":
        return {"kind": kind, "file": rest}
    if kind == "shell":
        keys = ["grade", "cutoff", "min_thickness", "max_dilution"]
        return {"kind": kind, **dict(zip(keys, parts, strict=False))}
    if kind in ("body", "vein", "layers") and rest:
        return {"kind": kind, "units": parts}
    raise ValueError("Give body=UNITS, vein=UNITS, layers=UNITS, shell=GRADE,CUTOFF or solid=FILE")


AnyShape = Annotated[
    Body | GradeShell | Vein | Layers | Imported,
    Field(discriminator="kind"),
    BeforeValidator(_from_words),
]
