"""Local orientation: any method, fitted to samples from which the folds were taken out."""

from dataclasses import replace
from typing import Any

import numpy as np

from orebox.base.figures import Figure
from orebox.base.record import Array
from orebox.base.shapes import Cuboids, Ellipsoid, Points, Shape
from orebox.estimators.model import Columns, Explanation, Model
from orebox.geometry.unfolding import Unfolding
from orebox.grades.samples import Samples


class UnfoldedModel(Model):
    """What the `flat` model shows is put back where it lies in the ground."""

    flat: Model
    unfolding: Unfolding

    @property
    def chunk_size(self) -> int:  # type: ignore[override]
        return self.flat.chunk_size

    def evaluate(self, xyz: Array) -> Columns:
        return self.flat.evaluate(self.unfolding.flattened(xyz))

    def coarsened(self, density: float) -> Model:
        return replace(self, flat=self.flat.coarsened(density))

    def unsupported(self, columns: Columns, least_votes: int) -> Array:
        return self.flat.unsupported(columns, least_votes)

    def explain(self, point: Array) -> Explanation:
        found = self.flat.explain(self.unfolding.flattened(point.reshape(1, 3))[0])
        return replace(
            found,
            summary=f"{found.summary} Distances are measured along the folds.",
            samples=found.samples and self._folded_samples(found.samples),
            boxes=found.boxes and self._folded(found.boxes),
        )

    def figures(self) -> list[Figure]:
        return self.flat.figures()

    def shapes(self) -> list[Shape]:
        return [self._folded(shape) for shape in self.flat.shapes()]

    def _folded_samples(self, samples: Samples) -> Samples:
        return samples.replace(xyz=self.unfolding.folded(samples.xyz))

    def _folded(self, shape: Any) -> Any:
        folded = self.unfolding.folded
        match shape:
            case Points():
                return replace(shape, xyz=folded(shape.xyz))
            case Ellipsoid():
                return replace(shape, centre=folded(shape.centre[np.newaxis])[0])
            case Cuboids(centres=centres, samples_in=held):
                # A box bends with the beds, and is drawn along its chords.
                halves = shape.edges.transpose(1, 0, 2) / 2
                edges = [folded(centres + half) - folded(centres - half) for half in halves]
                return replace(
                    shape,
                    centres=folded(centres),
                    edges=np.stack(edges, axis=1),
                    samples_in=held and (lambda box: self._folded_samples(held(box))),
                )
        return shape
