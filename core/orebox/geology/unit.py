"""What is kriged for one unit: whether the core is that unit, and how far along the hole it is
from the unit's contacts. The first knows how much of the unit there is, and the second where a
contact runs between holes."""

from dataclasses import replace
from typing import Self

import numpy as np

from orebox.base.record import Array, Record
from orebox.base.settings import Triple
from orebox.geology.continuity import NUGGET, Continuity, Probes
from orebox.geology.field import Field
from orebox.geology.logs import Logs

# In distances between holes: how far a contact is felt, and the length of core behind a point.
CONTACT_REACH = 0.7
SHORTEST_PIECE, LONGEST_PIECE = 0.25, 1.0
# A fitted continuity has seen the probes that it is judged on, and so seems better than it is.
# The hedge is whole until it errs by the first of these ratios to that, and gone at the second.
ERROR_RATIOS, MOST_ISOTROPIC, ISOTROPIC_RANGE = (1.25, 1.6), 0.62, 6.0


class Kriged(Record):
    """The two values along one continuity, in whose ranges the holes are about `gap` apart."""

    continuity: Continuity
    field: Field
    gap: float

    @classmethod
    def of(
        cls, logs: Logs, inside: Array, continuity: Continuity, gap: float, nugget: float
    ) -> tuple[Self, Array]:
        """Through pieces of core that are shortest by the contacts. Also the values on the logs."""
        points = continuity.reduced(logs.xyz)
        along = logs.along(points, scales=logs.closeness) / gap
        distances = logs.to_contact(along, inside)
        values = _values(np.where(inside, 1, -1) * distances.clip(1e-9))
        pieces = np.diff(along, prepend=0) / distances.clip(SHORTEST_PIECE, LONGEST_PIECE)
        keys = 2 * np.floor(np.cumsum(pieces)) + inside
        _, lengths, middles, means = logs.averaged(keys, points, values)
        field = Field(middles, means, lengths, nugget=nugget)
        return cls(continuity, field, gap), values

    def at(self, xyz: Array) -> Array:
        return self.field.at(self.continuity.reduced(xyz))

    def across(self, point: Triple) -> Array:
        """The direction of the contact's pole near a place."""
        offsets = self.field.points - self.continuity.reduced(np.array([point]))
        near = self.field.weights * np.linalg.norm(offsets, axis=1).clip(self.gap / 10) ** -5
        inside = self.field.values[:, 0] > 0.5
        towards = sum(
            sign * (near * own) @ offsets / (near @ own + 1e-300)
            for sign, own in [(1, inside), (-1, ~inside)]
        )
        pole = self.continuity.frame.T @ (towards + 1e-9)
        return pole / np.linalg.norm(pole)

    def with_contacts(self, xyz: Array) -> Self:
        field = replace(
            self.field,
            points=np.vstack([self.field.points, self.continuity.reduced(xyz)]),
            values=np.vstack([self.field.values, _values(np.zeros(len(xyz)))]),
            weights=np.append(self.field.weights, np.full(len(xyz), np.median(self.field.weights))),
        )
        return replace(self, field=field)


class Unit(Record):
    """`share` is of the logged length. A direction fitted to a few dozen holes is uncertain, so
    the unit is also kriged with none, and that gets a `hedge` of the weight."""

    number: int
    share: float
    own: Kriged
    isotropic: Kriged | None = None
    hedge: float = 0.0

    @classmethod
    def fitted(cls, number: int, continuity: Continuity, probes: Probes) -> tuple[Self, Array]:
        """The unit, and what it gives at each probe without the probe's own hole."""
        logs, inside = probes.logs, probes.logs.units == number

        def kriged(along: Continuity) -> tuple[Kriged, Array]:
            found, values = Kriged.of(logs, inside, along, probes.gap(along.frame), NUGGET / 2)
            upright = replace(along, frame=np.eye(3)).reduced(logs.xyz)
            return found, probes.predicted(upright, along.frame, values)

        plain = Continuity(continuity.origin, np.eye(3) / (ISOTROPIC_RANGE * logs.spacing))
        (own, predicted), (isotropic, other) = kriged(continuity), kriged(plain)
        own_error, other_error = (
            probes.weights @ (found[:, 0].clip(0, 1) - inside[probes.rows]) ** 2 + 1e-9
            for found in (predicted, other)
        )
        hedge = float(np.interp(other_error / own_error, ERROR_RATIOS, (MOST_ISOTROPIC, 0)))
        share = float(logs.lengths @ inside / logs.lengths.sum())
        if not hedge or own_error < 1e-8:
            return cls(number, share, own), predicted
        return cls(number, share, own, isotropic, hedge), predicted + hedge * (other - predicted)

    def at(self, xyz: Array) -> Array:
        found = self.own.at(xyz)
        return found + self.hedge * (self.isotropic.at(xyz) - found) if self.isotropic else found


def _values(distances: Array) -> Array:
    return np.column_stack([0.5 + np.sign(distances) / 2, np.tanh(distances / CONTACT_REACH)])
