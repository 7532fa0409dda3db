"""Variogram models: a nugget and nested structures, each with its own anisotropy."""

from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from orebox.base.record import Array
from orebox.base.settings import REQUIRED, Lengths, Settings, Triple, setting
from orebox.geometry.angles import angles_of, axes, reducing
from orebox.variogram.covariance import Covariance
from orebox.variogram.shapes import SHAPES

if TYPE_CHECKING:
    StructureShape = str
else:
    StructureShape = Literal[SHAPES]

# The shapes that leave the origin level.
PARABOLIC = "gaussian", "matern"


class Structure(Settings):
    """One nested structure of a variogram."""

    shape: StructureShape = setting("spherical", "Shape", "How the structure rises to its sill.")
    sill: float = setting(REQUIRED, "Sill", "The variance that this structure adds.", ge=0)
    ranges: Lengths = setting(
        REQUIRED,
        "Ranges",
        "The practical range along each axis.",
        unit="length",
        parts=("Major", "Middle", "Minor"),
    )
    angles: Triple = setting(
        (0.0, 0.0, 0.0),
        "Angles",
        "The major axis's azimuth and dip (down is negative), then a turn about it, as in GSLIB.",
        unit="degrees",
        parts=("Azimuth", "Dip", "Rake"),
    )

    @property
    def reducing(self) -> Array:
        return reducing(self.ranges, self.angles)

    def rescaled(self, share: float) -> Self:
        """With its sill times this, and ranges that leave it rising from the origin as it did."""
        stretch = share**0.5 if self.shape in PARABOLIC else share
        return self.replace(
            sill=share * self.sill, ranges=_three(np.multiply(self.ranges, stretch))
        )


class Variogram(Settings):
    """How grades differ with distance and direction."""

    nugget: float = setting(0.0, "Nugget", "The variance between samples side by side.", ge=0)
    structures: tuple[Structure, ...] = setting(
        (), "Structures", "The nested structures.", max_length=6
    )
    trend: Structure | None = setting(
        None,
        "Trend",
        "A broad, smooth change in grade, such as from core to rim or across the beds. It does not "
        "count toward the sill, or shape the boxes and the search.",
        blank="No trend",
        advanced=True,
    )

    unfolded: bool = setting(
        False,
        "Along the folds",
        "Distances are measured along any folds that the grades show.",
        advanced=True,
    )

    @model_validator(mode="after")
    def _has_variance(self) -> Self:
        if self.sill <= 0:
            raise ValueError("A variogram needs a nugget or a sill above zero")
        return self

    @property
    def sill(self) -> float:
        return self.nugget + sum(structure.sill for structure in self.structures)

    @property
    def parts(self) -> tuple[Structure, ...]:
        """The structures, then any trend."""
        return (*self.structures, self.trend) if self.trend else self.structures

    @property
    def ceiling(self) -> float:
        """The sill with any trend's, which kriging takes as the variance of a sample."""
        return self.nugget + sum(part.sill for part in self.parts)

    def ellipsoid(self) -> tuple[Lengths, Triple] | None:
        """The ranges and angles of one ellipsoid that stands for all the structures.

        It is their geometric mean, weighted by sill. A pure nugget has none.
        """
        parts = self.structures or self.parts
        sills = np.array([structure.sill for structure in parts])
        if not sills.any():
            return None
        logarithm = np.zeros((3, 3))
        for share, structure in zip(sills / sills.sum(), parts, strict=True):
            rows = axes(*structure.angles)
            logarithm += share * (rows.T * np.log(structure.ranges)) @ rows
        leading = parts[sills.argmax()].angles
        along = axes(*leading) @ logarithm @ axes(*leading).T
        if np.allclose(along, np.diag(along.diagonal())):
            return _three(np.exp(along.diagonal())), leading
        logs, columns = np.linalg.eigh(logarithm)
        return _three(np.exp(logs[::-1])), angles_of(columns.T[::-1])

    def covariance(self) -> Covariance:
        """As kernels take it, scaled to a ceiling of 1."""
        parts = self.parts
        return Covariance(
            self.nugget / self.ceiling,
            np.array([SHAPES.index(part.shape) for part in parts], np.int64),
            np.array([part.sill / self.ceiling for part in parts], float),
            np.array([part.reducing for part in parts], float).reshape(-1, 3, 3),
        )

    def gamma(self, offsets: ArrayLike) -> Array:
        """The semivariance across vectors of shape (..., 3)."""
        vectors = np.asarray(offsets, dtype=np.float64)
        shared = self.covariance().across(vectors.reshape(-1, 3)).reshape(vectors.shape[:-1])
        return self.ceiling * (1 - shared) * vectors.any(axis=-1)


def _three(numbers: Array) -> Triple:
    return float(numbers[0]), float(numbers[1]), float(numbers[2])
