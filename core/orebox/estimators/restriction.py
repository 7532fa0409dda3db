"""High-grade restriction: capped samples keep their whole grade within a distance of themselves."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.figures import Figure
from orebox.base.record import Array
from orebox.base.shapes import Shape
from orebox.estimators.model import Columns, Explanation, Model
from orebox.geometry.kdtree import KDTree, build_tree, nearest
from orebox.grades.capping import RESTRICTION, UNCAPPED
from orebox.grades.samples import Samples


class RestrictedModel(Model):
    """The `uncapped` model within the `distance` of the capped `places`, and `capped` elsewhere."""

    capped: Model
    uncapped: Model
    places: Array
    distance: float

    @cached_property
    def _tree(self) -> KDTree:
        return build_tree(self.places)

    def _near(self, xyz: Array) -> Array:
        return np.isfinite(nearest(self._tree, xyz, within=self.distance)[0])

    def evaluate(self, xyz: Array) -> Columns:
        columns, near = self.capped.evaluate(xyz), self._near(xyz)
        columns["estimate"][near] = self.uncapped.evaluate(xyz[near])["estimate"]
        return columns

    def coarsened(self, density: float) -> Model:
        return replace(self, capped=self.capped.coarsened(density))

    def unsupported(self, columns: Columns, least_votes: int) -> Array:
        return self.capped.unsupported(columns, least_votes)

    def explain(self, point: Array) -> Explanation:
        return (self.uncapped if self._near(point.reshape(1, 3))[0] else self.capped).explain(point)

    def figures(self) -> list[Figure]:
        return self.capped.figures()

    def shapes(self) -> list[Shape]:
        return self.capped.shapes()


def restricted(model: Model, samples: Samples, feedback: Feedback) -> Model:
    """The model as it is, unless some of the samples that it was fitted to are restricted."""
    whole = samples.columns.get(UNCAPPED, samples.values)
    if not (cut := whole > samples.values).any():
        return model
    uncapped = model.settings.fit(samples.replace(values=whole), feedback.quiet())
    distance = float(samples.columns[RESTRICTION][cut].max())
    return RestrictedModel(model.settings, model, uncapped, samples.xyz[cut], distance)
