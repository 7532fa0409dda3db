"""The settings of Kriged BoxRF, and the growing of its forest."""

from typing import ClassVar

import numpy as np

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.base.settings import setting
from orebox.estimators.boxed import BoxEstimator
from orebox.estimators.kriged_boxrf.forest import KrigedForest
from orebox.estimators.kriged_boxrf.layout import lay_boxes, scatter_sites
from orebox.estimators.kriged_boxrf.leaves import covariance_of, solve_leaves
from orebox.geometry.angles import reducing
from orebox.geometry.kdtree import build_tree
from orebox.grades.samples import Samples
from orebox.variogram.box_ranges import starting_box_ranges
from orebox.variogram.fitting import fit_variogram
from orebox.variogram.model import Variogram

O = dict(const=100.0)  # fmt: skip


class KrigedBoxRF(BoxEstimator):
    """A forest of random boxes, each of which kriges the samples inside it.

    Choose it first: it needs no settings, and is made for the ground between holes.
    """

    name: ClassVar[str] = "kriged-boxrf"
    title: ClassVar[str] = "Kriged BoxRF"

    trees: int = setting(
        11, "Trees", "How many times boxes are laid over the ground.", ge=1, le=200
    )
    variogram: Variogram | None = setting(
        None, "Variogram", "Left unset, it is fitted to the samples.", hidden=True
    )

    def train(self, samples: Samples, feedback: Feedback) -> KrigedForest:
        variogram = self.variogram or fit_variogram(samples, feedback.part(0, 0.2))
        settings = self.replace(variogram=variogram).with_sides(
            starting_box_ranges(variogram, samples.spacing)
        )
        ranges, angles = variogram.ellipsoid() or ((1.0, 1.0, 1.0), (0.0, 0.0, 0.0))
        stretch = np.array(ranges) / np.prod(ranges) ** (1 / 3)
        frame = reducing(stretch, angles)
        back = np.linalg.inv(frame).T
        sides = np.array(settings.sides) / stretch[:, None]
        tree = build_tree(samples.xyz @ frame.T)
        covariance = covariance_of(variogram, np.eye(3))
        noise = np.zeros(len(samples))
        mean = samples.values.mean()

        def grow(number: int, feedback: Feedback) -> list[tuple[Array, ...]]:
            rng = np.random.default_rng([self.seed, number])
            sites = scatter_sites(tree.points, samples.spacing, rng)
            grown = []
            for boxes in lay_boxes(tree, sites, sides, rng, feedback):
                feedback.check()
                centres, members = boxes.centres @ back, tree.order[boxes.members].astype(np.int32)
                weights, means = solve_leaves(
                    samples.xyz, samples.values, noise, centres, boxes.offsets, members, covariance,
                    np.full(len(centres), mean), O["const"],
                )  # fmt: skip
                trees, counts = np.full(len(centres), number), np.diff(boxes.offsets)
                grown.append((trees, centres, boxes.edges @ back, means, counts, members, weights))
            return grown

        grown = feedback.part(0.2, 1).map(grow, range(self.trees), remote=True)
        batches = [batch for tree in grown for batch in tree]
        trees, centres, edges, means, counts, members, weights = map(
            np.concatenate, zip(*batches, strict=True)
        )
        if not len(trees):
            raise InputError("No box holds a sample. Make the boxes larger.")
        offsets = np.r_[0, np.cumsum(counts)]
        return KrigedForest(
            settings, samples, trees, centres, edges, means, offsets, members, weights
        )
