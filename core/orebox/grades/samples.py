"""Grades at points: what every estimator is fitted to."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from orebox.base.errors import InputError
from orebox.base.record import Array, Record
from orebox.geometry.kdtree import KDTree, build_tree
from orebox.geometry.spacing import hole_spacing
from orebox.geometry.unfolding import Unfolding

WHOLE_DEPOSIT = "All"
# No hole or row of a grid lies square to this, so samples have a clear order along it.
DOWNWARD = np.array([0.031415, 0.017320, -1.0])

Folds = Literal["followed", "ignored", "removed"]


class Samples(Record):
    """Positions as east, north and up, each with one grade.

    `holes` and `domains` are labels, `lengths` the length of core behind each sample, and
    `imputed` marks grades that were not measured. `columns` holds any further numbers or labels,
    by name. Positions in 2D get an elevation of zero.

    `unfoldings` has the folds that are known, by domain or for "All". `folds` says whether methods
    are to follow those and look for others, to ignore them, or find them already removed.
    """

    xyz: Array
    values: Array
    holes: Array | None
    domains: Array | None
    lengths: Array | None
    imputed: Array | None
    name: str
    columns: dict[str, Array]
    unfoldings: dict[str, Unfolding]
    folds: Folds

    def __init__(
        self,
        xyz: ArrayLike,
        values: ArrayLike,
        holes: ArrayLike | None = None,
        domains: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        imputed: ArrayLike | None = None,
        name: str = "grade",
        columns: Mapping[str, ArrayLike] | None = None,
        unfoldings: Mapping[str, Unfolding] | None = None,
        folds: Folds = "followed",
    ) -> None:
        points = as_points(xyz).copy()
        count = len(points)
        if not count:
            raise InputError("There are no samples.")
        vars(self).update(
            xyz=points,
            values=_finite(_column(_numbers(values, "grades"), count, "grades"), "grade"),
            holes=_labels(holes, count, "holes"),
            domains=_labels(domains, count, "domains"),
            lengths=None
            if lengths is None
            else _column(np.array(lengths, float), count, "lengths"),
            imputed=None if imputed is None else _column(np.array(imputed, bool), count, "flags"),
            name=name,
            columns={
                key: _further(own, count, key)
                for key, own in dict({} if columns is None else columns).items()
            },
            unfoldings=dict(unfoldings or {}),
            folds=folds,
        )

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        holes = f" in {self.hole_count:,} holes" if self.holes is not None else ""
        return f"<{len(self):,} samples of {self.name}{holes}>"

    def replace(self, **changes: Any) -> Samples:
        return Samples(**{part.name: getattr(self, part.name) for part in fields(self)} | changes)

    def take(self, rows: Array) -> Samples:
        """The samples at these indices, or under this mask."""
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        return self.replace(
            columns={name: column[rows] for name, column in self.columns.items()},
            **{name: part[rows] for name, part in parts.items() if isinstance(part, np.ndarray)},
        )

    def by_domain(self) -> dict[str, Samples]:
        if self.domains is None:
            return {WHOLE_DEPOSIT: self}
        parts = {name: self.take(rows) for name, rows in rows_by_label(self.domains).items()}
        return parts | {
            name: parts[name].replace(unfoldings={WHOLE_DEPOSIT: self.unfoldings[name]})
            for name in parts.keys() & self.unfoldings.keys()
        }

    @cached_property
    def hole_codes(self) -> Array:
        """Each sample's hole as a number from 0. Without holes, each sample is its own."""
        return np.arange(len(self)) if self.holes is None else pd.factorize(self.holes)[0]

    @property
    def hole_count(self) -> int:
        return int(self.hole_codes.max()) + 1

    @cached_property
    def down_holes(self) -> Array:
        """The rows hole by hole, each from the top down."""
        return np.lexsort([self.xyz @ DOWNWARD, self.hole_codes])

    @cached_property
    def steps_down_holes(self) -> Array:
        """From each sample to the next in its hole, unless they coincide."""
        order = self.down_holes
        steps = np.diff(self.xyz[order], axis=0)[np.diff(self.hole_codes[order]) == 0]
        return steps[steps.any(axis=1)]

    @cached_property
    def tree(self) -> KDTree:
        return build_tree(self.xyz)

    @cached_property
    def spacing(self) -> float:
        """The hole spacing. With a single hole it is the distance between samples."""
        codes = self.hole_codes if self.hole_count > 1 else np.arange(len(self))
        return hole_spacing(self.tree, self.xyz, codes)


def as_points(xyz: ArrayLike) -> Array:
    """Finite positions as a writeable, contiguous (n, 3) array."""
    points = _numbers(xyz, "coordinates", copy=None)
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise InputError(f"Coordinates need the shape (n, 3) or (n, 2), not {points.shape}.")
    if points.shape[1] == 2:
        points = np.column_stack([points, np.zeros(len(points))])
    return np.require(_finite(points, "coordinate"), requirements=["C", "W"])


def rows_by_label(labels: Array) -> dict[str, Array]:
    """The rows that carry each label, in the labels' sorted order. Some rows may have none."""
    codes, names = pd.factorize(labels, sort=True)
    ends = np.cumsum(np.bincount(codes + 1, minlength=1))
    groups = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    return dict(zip(map(str, names), groups[1:], strict=True))


def _numbers(given: ArrayLike, what: str, copy: bool | None = True) -> Array:
    try:
        return np.array(given, dtype=np.float64, copy=copy)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers: {error}.") from error


def _finite(array: Array, what: str) -> Array:
    if not np.isfinite(array).all():
        rows = np.unique(np.nonzero(~np.isfinite(array))[0])
        raise InputError(
            f"A {what} is missing or infinite in {len(rows):,} of {len(array):,} rows, first at "
            f"index {rows[0]}. Leave those rows out."
        )
    return array


def _column(array: Array, count: int, what: str) -> Array:
    if array.shape != (count,):
        raise InputError(f"There are {count:,} positions, but the {what} have shape {array.shape}.")
    return array


def _further(given: ArrayLike, count: int, name: str) -> Array:
    column = _column(np.asarray(given), count, f"values of {name}")
    return column.astype(float if column.dtype.kind in "biuf" else object)


def _labels(given: ArrayLike | None, count: int, what: str) -> Array | None:
    """Text labels, sharing one string for each distinct label."""
    if given is None:
        return None
    codes, names = pd.factorize(_column(np.asarray(given), count, what))
    if (codes < 0).any():
        raise InputError(f"Some of the {what} are missing, first at index {codes.argmin()}.")
    return np.array([str(name) for name in names], dtype=object)[codes]
