"""The variograms that a fit chooses among, each as a vector of numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orebox.base.record import Array
from orebox.base.settings import Triple
from orebox.geometry.angles import angles_of, axes
from orebox.grades.folds import has_holes
from orebox.grades.samples import Samples
from orebox.variogram.covariance import Covariance
from orebox.variogram.drilling import extents, sample_step
from orebox.variogram.model import Structure, Variogram
from orebox.variogram.shapes import SHAPES

# The parameters are logarithms: of the nugget and the sills, of the ranges in hole spacings, and
# of a stretch that keeps volumes. Each is drawn toward its usual value.
SILLS, RANGES, STRETCH = slice(0, 4), slice(4, 7), slice(7, None)
USUAL_SILLS, USUAL_RANGES = (0.15, 0.28, 0.28, 0.28), (0.6, 3.0, 12.0)
# Many mixtures of structures fit alike, and with a weaker pull one hole would choose among them.
SILL_STIFFNESS, RANGE_STIFFNESS, STRETCH_STIFFNESS = 0.005, 0.016, 0.8
LEAST_SILL, NEGLIGIBLE_SILL = 1e-3, 0.005
# Holes rarely show the directions of the shortest structure, which takes only some of the stretch.
STRETCH_SHARES = np.array([0.6, 1.0, 1.0])
# An orthonormal basis of the symmetric matrices with no trace. The first two keep the axes.
STRETCHES = np.array(
    [
        [[1, 0, 0], [0, -1, 0], [0, 0, 0]],
        [[1, 0, 0], [0, 1, 0], [0, 0, -2]],
        [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
        [[0, 0, 1], [0, 0, 0], [1, 0, 0]],
        [[0, 0, 0], [0, 0, 1], [0, 1, 0]],
    ]
) / np.sqrt([2, 6, 2, 2, 2]).reshape(-1, 1, 1)
# In steps down a hole. A sample is a mean over its length, so no structure is much shorter.
SHORTEST_RANGE = 4 / 3
LAYER_THICKNESS, LAYER_SILLS = 1.0, (0.03, 0.03, 0.1, 0.8)
# In lengths of the deposit, which otherwise no range exceeds. A seam may run on far beyond it.
LONGEST_ALONG_A_LAYER = np.array([[1.0], [1.0], [20.0]])
NUDGE = 1e-6


def nudges(parameters: Array) -> Array:
    """The parameters, then a copy for each of them in which it is a `NUDGE` greater."""
    return parameters + NUDGE * np.eye(len(parameters) + 1, len(parameters), -1)


@dataclass(frozen=True)
class Family:
    """A nugget and three structures of one shape that share their axes, which may be given.

    The deposit's `length` and the `step` down a hole are in hole spacings. `flat` says that all
    the samples are at one level.
    """

    shape: str
    angles: Triple | None
    spacing: float
    length: float
    step: float
    flat: bool
    layered: bool = False

    @classmethod
    def of(cls, samples: Samples, angles: Triple | None, shape: str) -> Family:
        centred = samples.xyz - samples.xyz.mean(axis=0)
        longest = extents(samples, np.linalg.eigh(centred.T @ centred)[1].T).max()
        length = max(longest / samples.spacing, 1.0)
        step = sample_step(samples) / samples.spacing if has_holes(samples) else 0.01
        step = min(step, 0.25)
        return cls(shape, angles, samples.spacing, length, step, not np.ptp(samples.xyz[:, 2]))

    @cached_property
    def stretches(self) -> Array:
        return (
            STRETCHES
            if self.angles is None
            else axes(*self.angles).T @ STRETCHES[:2] @ axes(*self.angles)
        )

    @property
    def usual(self) -> Array:
        return np.r_[np.log(USUAL_SILLS), np.log(USUAL_RANGES), np.zeros(len(self.stretches))]

    def stiffness(self, holes: int) -> Array:
        each = SILL_STIFFNESS, RANGE_STIFFNESS, STRETCH_STIFFNESS / holes
        return np.repeat(each, [4, 3, len(self.stretches)])

    def embedded_in(self, wider: Family) -> Array:
        """The matrix that takes its parameters to those of a family with the same axes, or any."""
        matrix = np.eye(len(wider.usual), len(self.usual))
        matrix[STRETCH, STRETCH] = np.einsum("aij,bij->ab", wider.stretches, self.stretches)
        return matrix

    def flattened(self, normal: Array) -> Array:
        """The usual parameters, but for ranges that are far shorter across a layer."""
        parameters, thinning = self.usual, np.log(LAYER_THICKNESS * self.step / USUAL_RANGES[1])
        parameters[STRETCH] = thinning * (self.stretches @ normal @ normal)
        parameters[RANGES] += thinning / 3
        parameters[SILLS] = np.log(LAYER_SILLS)
        return parameters

    def stretched(self, variogram: Variogram) -> Array:
        """The usual parameters, but for the anisotropy of a variogram."""
        ranges, angles = variogram.ellipsoid() or ((1.0, 1.0, 1.0), (0.0, 0.0, 0.0))
        logs, parameters = np.log(np.divide(ranges, max(ranges))), self.usual
        parameters[STRETCH] = np.tensordot(self.stretches, axes(*angles).T * logs @ axes(*angles))
        parameters[RANGES] += logs.mean()
        return parameters

    def gamma(self, parameters: Array, offsets: Array) -> Array:
        """Across each offset, for each of a stack of parameters."""
        sills, frames = self.unpacked(parameters)
        reduced = offsets / self.spacing @ frames.mT
        one = Covariance(0.0, np.array([SHAPES.index(self.shape)]), np.ones(1), np.eye(3)[None])
        shared = one.across(reduced.reshape(-1, 3)).reshape(reduced.shape[:-1])
        return sills[:, :1] + np.einsum("ps,pso->po", sills[:, 1:], 1 - shared)

    def stretch(self, parameters: Array) -> Array:
        """The matrix that makes the longer structures isotropic, and keeps volumes."""
        logs, vectors = np.linalg.eigh(np.tensordot(parameters[STRETCH], self.stretches, 1))
        return vectors * np.exp(-logs) @ vectors.T

    def unpacked(self, parameters: Array) -> tuple[Array, Array]:
        """The sills and frames of one set of parameters, or of a stack of them."""
        logs, vectors = np.linalg.eigh(np.tensordot(parameters[..., STRETCH], self.stretches, 1))
        scales = 1 / self._ranges(parameters, logs)
        frames = np.einsum("...ik,...sk,...jk->...sij", vectors, scales, vectors)
        return np.exp(parameters[..., SILLS]) + LEAST_SILL, frames

    def variogram(self, parameters: Array, scale: float) -> Variogram:
        """With its sills times `scale`. A structure with almost no sill is dropped."""
        stretch = np.tensordot(parameters[STRETCH], self.stretches, 1)
        if self.flat:
            # Flat data say nothing of the vertical, so it becomes the minor axis.
            stretch[2], stretch[:, 2] = 0, 0
            stretch[2, 2] = np.linalg.eigvalsh(stretch[:2, :2])[0] - 1e-3
        angles = self.angles or angles_of(np.linalg.eigh(stretch)[1].T[::-1])
        ranges = self._ranges(parameters, np.diag(axes(*angles) @ stretch @ axes(*angles).T))
        nugget, *sills = scale * self.unpacked(parameters)[0]
        structures = []
        for sill, own in sorted(zip(sills, ranges, strict=True), key=lambda part: part[1].max()):
            part = Structure(
                shape=self.shape, sill=sill, ranges=tuple(own * self.spacing), angles=angles
            )
            if sill < min(NEGLIGIBLE_SILL * (nugget + sum(sills)), max(sills)):
                nugget += sill * (own.max() < 1)
            else:
                structures.append(part)
        return Variogram(nugget=nugget, structures=tuple(structures))

    def _ranges(self, parameters: Array, stretch_logs: Array) -> Array:
        logs = STRETCH_SHARES[:, None] * stretch_logs[..., None, :] + parameters[..., RANGES, None]
        ranges = np.hypot(np.exp(logs), SHORTEST_RANGE * self.step)
        longest = LONGEST_ALONG_A_LAYER if self.layered else 1.0
        return (ranges**-4 + (self.length * longest) ** -4.0) ** -0.25


def plain_variogram(samples: Samples, angles: Triple | None, shape: str) -> Variogram:
    sill = float(samples.values.var()) if np.ptp(samples.values) else 1.0
    reach = 4 * samples.spacing
    structure = Structure(
        shape=shape, sill=0.8 * sill, ranges=(reach,) * 3, angles=angles or (0, 0, 0)
    )
    return Variogram(nugget=0.2 * sill, structures=(structure,))
