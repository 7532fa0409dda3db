"""The step that gives each domain a closed solid."""

from typing import TYPE_CHECKING
lazy from pathlib import Path

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table
from orebox.base.findings import Finding
from orebox.base.record import Array, Record
from orebox.base.shapes import IN_HOLES, Segments, Shape, Triangles
from orebox.base.step import Step
from orebox.domains.contacts import spread
from orebox.domains.domains import NO_DOMAIN, Domains, solid_layer
from orebox.domains.logged import MOST_UNITS
from orebox.geometry.booleans import can_be_cut, cut, joined, under, volume_of
from orebox.geometry.mesh import Mesh
from orebox.geometry.solids import Solid, close
from orebox.io.names import listed
lazy from orebox.drillholes.desurvey import Drillholes
lazy from orebox.io.writers.meshes import write_meshes

if TYPE_CHECKING:
    from orebox.ground.topography import TopographyResult

DRAWN_STEP = 10.0


class DomainSolids(Record):
    """A closed solid for each domain, under the ground."""

    solids: dict[str, Solid]

    def table(self) -> Table:
        rows = [(name, own.volume, len(own.mesh.triangles)) for name, own in self.solids.items()]
        return Table("Solids", pd.DataFrame(rows, columns=["Domain", "Volume", "Triangles"]))

    def export(self, path: str | Path) -> None:
        """Write a DXF, OBJ or OMF file, with a layer, object or element for each domain."""

        write_meshes(path, {name: solid.mesh for name, solid in self.solids.items()})


class SolidBuilding(Step[DomainSolids]):
    """Show each domain as a closed solid, cut by the younger ones and by the ground.

    A logged unit's solid is where it is the likeliest, within half a hole spacing of the drilling.
    """

    name = "solids"
    title = "Solids"
    group = "Data"

    def run(
        self, domains: Domains, topography: TopographyResult, feedback: Feedback
    ) -> DomainSolids:
        pieces: dict[str, list[Mesh]] = {}
        for name, mesh in domains.meshes(feedback.part(0, 0.85)):
            if name != NO_DOMAIN and len(mesh.triangles):
                pieces.setdefault(name, []).append(mesh)
        solids, uncut = {}, []
        for place, (name, meshes) in enumerate(sorted(pieces.items())):
            feedback.progress(0.85 + 0.15 * place / len(pieces))
            if not can_be_cut(mesh := joined(meshes)):
                solids[name] = close(mesh.corners, name)
                uncut.append(name)
                continue
            bounds = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
            if (ground := topography.surface) and bounds[1][2] > ground.lowest:
                mesh = cut(mesh, [under(ground, *bounds)])
            if len(mesh.triangles):
                solids[name] = Solid(mesh, 0, volume_of(mesh))
        if not solids:
            raise InputError(
                "There are no solids. Under Domains, choose shapes, wireframes, or a code that "
                f"is logged in several holes and has up to {MOST_UNITS} units."
            )
        message = (
            f"The triangles of {listed(uncut)} do not all face one way, so here it is whole and "
            "cuts no other solid. Samples and blocks are divided rightly all the same."
        )
        feedback.report(Finding("Solids not cut", message, "warning", len(uncut)))
        _report_missing(domains, solids, feedback)
        return DomainSolids(solids)

    def figures(self, result: DomainSolids) -> list[Figure]:
        return [result.table()]

    def shapes(self, result: DomainSolids, domains: Domains, drillholes: Drillholes) -> list[Shape]:
        def coloured(numbers: Array) -> pd.DataFrame:
            return pd.DataFrame({"domain": pd.Categorical.from_codes(numbers, domains.names)})

        shapes: list[Shape] = [
            Triangles(
                name=solid_layer(name),
                vertices=solid.mesh.vertices,
                triangles=solid.mesh.triangles,
                closed=True,
                attributes=coloured(np.full(len(solid.mesh.triangles), domains.names.index(name))),
                colour_by="domain",
                covers=tuple(domains.layers()),
            )
            # The smallest last, so that on section a dyke is not hidden by its host's outline.
            for name, solid in sorted(result.solids.items(), key=lambda own: -own[1].volume)
        ]
        if (runs := domains.intervals) is not None:
            owners, depths = spread(runs["from"].to_numpy(), runs["to"].to_numpy(), DRAWN_STEP)
            rows = np.flatnonzero(np.diff(owners) == 0)
            holes = drillholes.indices(runs["hole"])[owners[rows]]
            table = coloured(domains.numbered(runs["domain"].to_numpy())[owners[rows]])
            table["hole"] = pd.Categorical.from_codes(holes, drillholes.names)
            ends = drillholes.segments(holes, depths[rows], depths[rows + 1])
            shapes.append(Segments(name=IN_HOLES, attributes=table, colour_by="domain", **ends))
        return shapes


def _report_missing(domains: Domains, solids: dict[str, Solid], feedback: Feedback) -> None:
    if domains.enclosed or domains.intervals is None:
        return
    runs = domains.intervals[~domains.intervals["domain"].isin(solids)]
    holes = np.unique(runs["hole"].to_numpy(object))
    message = (
        f"Between the holes, other units are likelier than {listed(runs['domain'].unique())}, "
        f"logged in {listed(holes, 8)}. Group it with another, or give it a shape."
    )
    feedback.report(Finding("No solid", message, count=len(holes), holes=holes))
