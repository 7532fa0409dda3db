"""The domains of a logged code, modelled in 3D with a probability for each."""

from dataclasses import field
from functools import cached_property

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.record import Array, check_indices
from orebox.domains.domains import UNLOGGED, Domains
from orebox.geology.guides import Guide, attitude
from orebox.geology.logs import Logs
from orebox.geology.units import Units, fit_units
from orebox.geology.veins import LoggedSheet, find_sheets, through_far_walls
from orebox.geometry.booleans import cut, hull
from orebox.geometry.kdtree import nearest
from orebox.geometry.mesh import Mesh
from orebox.geometry.surfaces import Surface
from orebox.grades.samples import Samples

MOST_UNITS = 100
LEAST_LOGGED = 1 / 3
SOLID_NODES = 80_000
PLACES_AT_ONCE = 50_000


class LoggedUnits(Domains):
    """Sheets cut across the other units. Within `core` of a hole, a place is what was logged."""

    logs: Logs = field(kw_only=True)
    core: float = field(kw_only=True)
    ground: Surface | None = field(kw_only=True)
    guides: tuple[Guide, ...] = field(kw_only=True)
    sheets: tuple[LoggedSheet, ...] = field(kw_only=True)
    units: Units = field(kw_only=True)

    def __post_init__(self) -> None:
        numbers = [*self.units.numbers, *(own.number for own in self.sheets)]
        check_indices(np.append(self.logs.units, numbers), len(self.names) + 1)

    @classmethod
    def fitted(
        cls,
        names: tuple[str, ...],
        logs: Logs,
        core: float,
        ground: Surface | None,
        guides: tuple[Guide, ...],
        feedback: Feedback,
    ) -> LoggedUnits:
        steering = {
            number: [guide for guide in guides if guide.unit == name]
            for number, name in enumerate(names)
        }
        sheets, covered = find_sheets(logs, ground, steering, feedback.part(0, 0.1))
        steering |= {own.number: [] for own in sheets}
        rest = through_far_walls(logs.take(~covered, bridged=True), sheets)
        units = fit_units(rest, ground, feedback.part(0.1, 1))
        units = units.steered(steering, logs, feedback)
        return cls(
            names, logs=logs, core=core, ground=ground, guides=guides, sheets=sheets, units=units
        )

    @property
    def thin(self) -> list[int]:
        return [own.number for own in self.sheets]

    def shares_at(self, xyz: Array) -> Array:
        # Stored by unit, since sums across a few neighbouring numbers are slow.
        shares, veins = np.zeros((2, len(self.names) + 1, len(xyz))).mT
        shares[:, self.units.numbers] = self.units.probabilities(xyz)
        for own in self.sheets:
            veins[:, own.number] += own.sheet.probabilities(xyz)
        if self.sheets:
            taken = veins.sum(axis=1, keepdims=True)
            shares = shares * (1 - taken).clip(0) + veins / taken.clip(1)
        rows = nearest(self.logs.tree, xyz, within=self.core)[1]
        shares[rows >= 0] = np.eye(shares.shape[1])[self.logs.units[rows[rows >= 0]]]
        return shares

    def prepare(self, feedback: Feedback) -> None:
        parts = [own for unit in self.units.members for own in (unit.own, unit.isotropic) if own]
        feedback.overlapped([own.field.prepare for own in parts])

    def numbers_at(self, xyz: Array) -> Array:
        parts = np.array_split(np.asarray(xyz, float), 1 + len(xyz) // PLACES_AT_ONCE)
        return np.concatenate([self.likeliest(self.shares_at(part)) for part in parts])

    def nearest_logged(self, xyz: Array, train: Samples) -> Array:
        logs = self.logs.take(self.logs.units != self._unknown)
        return self.named(logs.units[nearest(logs.tree, xyz)[1]])

    def likeliest(self, shares: Array) -> Array:
        """Core that was not logged is no kind of rock, so any logged unit is likelier."""
        return (shares * np.where(np.arange(shares.shape[1]) == self._unknown, 1e-6, 1)).argmax(1)

    @cached_property
    def _unknown(self) -> int:
        """The number of the unlogged core, unless only a few rocks were logged, such as veins."""
        number = self.names.index(UNLOGGED) if UNLOGGED in self.names else -1
        logged = np.average(self.logs.units != number, weights=self.logs.lengths)
        return number if len(self.names) > 2 and logged > LEAST_LOGGED else -1

    def rebuilt(self, train: Samples, test: Samples, feedback: Feedback) -> Domains:
        logs = self.logs.without(train, test)
        return self.fitted(self.names, logs, self.core, self.ground, self.guides, feedback)

    def meshes(self, feedback: Feedback) -> list[tuple[str, Mesh]]:
        bounds = hull(self.logs.extremes(), self.logs.spacing / 2)
        veins = [cut(own.sheet.mesh(), [bounds]) for own in self.sheets]

        def mesh(place: int, _: Feedback) -> Mesh:
            return cut(self.units.mesh(place, bounds, SOLID_NODES), without=veins)

        veins = [cut(vein, without=veins[:place]) for place, vein in enumerate(veins)]
        numbers = [*(own.number for own in self.sheets), *self.units.numbers]
        meshes = [*veins, *feedback.map(mesh, range(len(self.units.members)))]
        return list(zip(self.named(np.array(numbers)), meshes, strict=True))

    def summary(self) -> pd.DataFrame:
        return super().summary().join(self._continuity)

    @cached_property
    def _continuity(self) -> pd.DataFrame:
        rows = {}
        for unit in self.units.members:
            ranges, axes = unit.own.continuity.ellipsoid
            form = "Follows the ground" if unit.own.continuity.ground else "Body"
            flatness = {"Elongation": ranges[0] / ranges[1], "Flatness": ranges[1] / ranges[2]}
            plane = _attitude(axes[2]) if flatness["Flatness"] > 1.2 else {}
            rows[unit.number] = {"Modelled as": form, **plane, **flatness}
        counts = pd.Series([own.number for own in self.sheets]).value_counts()
        for own in reversed(self.sheets):
            form = "1 sheet" if counts[own.number] == 1 else f"{counts[own.number]} sheets"
            rows[own.number] = {"Modelled as": form, **_attitude(own.sheet.plane.axes[2])}
        columns = ["Modelled as", "Dip", "Dip direction", "Flatness", "Elongation"]
        table = pd.DataFrame(rows.values(), self.named(np.array(list(rows))), columns)
        return table.round(1)


def _attitude(pole: Array) -> dict[str, float]:
    return dict(zip(["Dip", "Dip direction"], attitude(pole), strict=True))
