"""Domains: the bodies of rock that are each estimated from their own samples."""

import hashlib
from dataclasses import field
from functools import cached_property

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record, check_indices, check_shape
from orebox.geometry.kdtree import KDTree, build_tree, nearest
from orebox.geometry.mesh import Mesh
from orebox.geometry.solids import Solid
from orebox.geometry.spans import Spans
from orebox.geometry.unfolding import Unfolding
from orebox.grades.samples import Samples

NO_DOMAIN, UNLOGGED = "", "Unlogged"
MOST_DOMAINS = 1000
MOST_KEPT_FOLDS = 5


class Domains(Record):
    """Which domain the holes, the points and any other place are in. With no `names`, none is.

    A domain's number is its place in `names`, and `len(names)` stands for no domain. Each way of
    dividing the ground is a subclass. `codes` are as logged, and `units_logged` as grouped.
    """

    names: tuple[str, ...] = ()
    intervals: pd.DataFrame | None = None
    point_domains: Array | None = None
    codes: tuple[str, ...] = ()
    units_logged: tuple[str, ...] = ()

    @property
    def enclosed(self) -> bool:
        """Whether solids fix the contacts, whatever the drilling shows."""
        return False

    @property
    def bounded(self) -> bool:
        """Whether solids enclose all that is estimated."""
        return False

    @property
    def thin(self) -> list[int]:
        """The numbers of the logged units that form sheets."""
        return []

    def numbers_at(self, xyz: Array) -> Array:
        """The likeliest domain at each position."""
        return np.zeros(len(xyz), int)

    def shares_at(self, xyz: Array) -> Array:
        """A row for each position, with the probability of each domain and, last, of none."""
        return np.eye(len(self.names) + 1)[self.numbers_at(xyz)]

    def prepare(self, feedback: Feedback) -> None:
        """Do in parallel what the first call of `shares_at` would do on one thread."""

    def likeliest(self, shares: Array) -> Array:
        """The number of the domain that each row of shares is said to be in."""
        return shares.argmax(axis=1)

    def spans(self, lines: Array) -> Spans:
        """Whole vertical lines, (lines, 2), labelled with the number of each enclosed domain."""
        return Spans.whole(len(lines))

    def extent(self, axes: Array, drilled: Array) -> Array:
        """The lowest and highest of the domains along each axis, given those of the drilling."""
        return drilled

    def whole_block_errors(self, corner: Array, steps: Array) -> pd.Series:
        """By what share the blocks whose centres are in each domain exceed its solids' volume."""
        return pd.Series(dtype=float)

    def refitted(self, train: Samples, test: Samples, feedback: Feedback) -> Domains:
        """As `rebuilt`. The last few are kept, since every method is tried on the same folds."""
        key = hashlib.sha256(train.xyz.tobytes() + test.xyz.tobytes()).digest()
        if (found := self._folds.get(key)) is None:
            found = self.rebuilt(train, test, feedback)
            if found is not self and len(self._folds) < MOST_KEPT_FOLDS:
                self._folds[key] = found
        return found

    @cached_property
    def _folds(self) -> dict[bytes, Domains]:
        return {}

    def rebuilt(self, train: Samples, test: Samples, feedback: Feedback) -> Domains:
        """The domains as they would be without `test`: these same ones, if they owe it nothing."""
        return self

    def nearest_logged(self, xyz: Array, train: Samples) -> Array:
        """The domain of the nearest drilling, which is what a model of the geology must beat."""
        return np.asarray(train.domains)[nearest(train.tree, xyz)[1]]

    def meshes(self, feedback: Feedback) -> list[tuple[str, Mesh]]:
        """Closed meshes that do not overlap, each with the name of its domain."""
        return []

    def unfoldings(self, samples: Samples) -> dict[str, Unfolding]:
        """The shape of each domain that was modelled as a vein or a layer."""
        return {}

    def layers(self) -> dict[str, Solid]:
        """Each solid under its name in the 3D view."""
        return {}

    def summary(self) -> pd.DataFrame:
        """How much of the data is in each domain."""
        columns: dict[str, pd.Series] = {}
        if (runs := self.intervals) is not None:
            own = runs.assign(length=runs["to"] - runs["from"]).groupby("domain")
            columns |= {"Holes": own["hole"].nunique(), "Drilled length": own["length"].sum()}
        if self.point_domains is not None:
            columns["Points"] = pd.Series(self.point_domains).value_counts()
        names = list(self.names)
        return pd.DataFrame({key: own.reindex(names, fill_value=0) for key, own in columns.items()})

    def at(self, xyz: Array) -> Array:
        """The name of the domain at each position, or "" where there is none."""
        return self.named(self.numbers_at(xyz))

    def named(self, numbers: Array) -> Array:
        return np.array([*self.names, NO_DOMAIN], dtype=object)[numbers]

    def numbered(self, names: Array) -> Array:
        return pd.Index([*self.names, NO_DOMAIN]).get_indexer(names) % (len(self.names) + 1)


def solid_layer(domain: str) -> str:
    return f"Solid {domain}"


class NearestLog(Domains):
    """Each place is in the domain of the nearest of the `markers`, whose `numbers` were logged."""

    markers: Array = field(kw_only=True)
    numbers: Array = field(kw_only=True)

    def __post_init__(self) -> None:
        check_shape(self.markers, len(self.numbers), 3)
        check_indices(self.numbers, len(self.names) + 1)

    @cached_property
    def tree(self) -> KDTree:
        return build_tree(self.markers)

    def numbers_at(self, xyz: Array) -> Array:
        return self.numbers[nearest(self.tree, xyz)[1]]

    def rebuilt(self, train: Samples, test: Samples, feedback: Feedback) -> Domains:
        if train.domains is None:
            return self
        return NearestLog(self.names, markers=train.xyz, numbers=self.numbered(train.domains))


def names_among(labels: Array) -> tuple[str, ...]:
    names = tuple(sorted(set(pd.unique(labels)) - {NO_DOMAIN}))
    if len(names) > MOST_DOMAINS:
        raise InputError(
            f"That makes {len(names):,} domains, and the limit is {MOST_DOMAINS:,}. "
            "Choose another code, or group them."
        )
    return names
