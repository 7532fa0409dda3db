"""The settings of Kriged BoxRF, and the growing of its forest."""

import math
from functools import partial
from typing import Any

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array, concatenated
from orebox.base.settings import setting
from orebox.base.text.docstrings import BOXRF_PAPER
from orebox.estimators.boxed import BoxEstimator
from orebox.estimators.estimator import Estimator
from orebox.estimators.kriged_boxrf.forest import KrigedForest
from orebox.estimators.kriged_boxrf.layout import Boxes, Patterns, lay_boxes
from orebox.estimators.kriged_boxrf.leaves import solve_leaves
from orebox.estimators.kriged_boxrf.structures import Structures, along_axes
from orebox.estimators.kriging import OrdinaryKriging
from orebox.estimators.search import Search
from orebox.grades.coincident import without_duplicates
from orebox.grades.samples import Samples
from orebox.variogram.box_ranges import box_axes, full_box_ranges
from orebox.variogram.draws import rekeyed, sample_keys
from orebox.variogram.model import Variogram

STRAYS_IN_A_BOX = 6
# The hole spacing is rounded to a power of this, so that one more hole seldom moves the strays.
SPACING_STEP = 2**0.5


class KrigedBoxRF(BoxEstimator):
    """A forest of random boxes, each of which kriges the samples inside it.

    Choose it first: it needs no settings, and is made for the ground between holes.
    """

    name = "kriged-boxrf"
    title = "Kriged BoxRF"
    cited_paper = BOXRF_PAPER
    version = 2
    follows_axes = True
    trains_together = True

    trees: int = setting(8, "Trees", "How many times boxes are laid over the ground.", ge=1, le=200)
    turn: float = setting(
        25,
        "Spread of directions",
        "How far a box may turn from the variogram's axes. Flat or long boxes turn less.",
        unit="degrees",
        flag="box-turn",
        ge=0,
        le=90,
    )

    def automatic_bands(self, variogram: Variogram, samples: Samples) -> Array:
        return full_box_ranges(variogram, samples)

    def between_boxes(self, search: Search) -> Estimator:
        return OrdinaryKriging(variogram=self.variogram, search=search)

    def train(self, samples: Samples, feedback: Feedback) -> KrigedForest:
        samples = without_duplicates(samples, feedback)
        settings = self.derived(samples, feedback.part(0, 0.2))
        assert settings.variogram
        keys, units = sample_keys(samples)[samples.tree.order], box_axes(settings.variogram)[0]
        model = Structures.of(settings.variogram, samples.xyz)
        grow = partial(_grown, settings, samples, keys, units, model)
        grown = feedback.part(0.2, 1).map(grow, range(self.trees), remote=True)
        *boxes, counts, members, weights = concatenated(grown)
        trees, centres, edges, means = boxes
        offsets = np.r_[0, np.cumsum(counts)]
        return KrigedForest(
            settings, samples, trees, centres, edges, means, offsets, members, weights
        )


def _grown(
    settings: Any,
    samples: Samples,
    keys: Array,
    units: Array,
    model: Structures,
    number: int,
    feedback: Feedback,
) -> list[Array]:
    """One tree."""
    rng, bands = np.random.default_rng([settings.seed, number]), np.array(settings.sides)
    places = along_axes(model, samples.xyz)
    patterns = Patterns.drawn(units, bands, settings.turn, rng)
    spacing = SPACING_STEP ** round(math.log(samples.spacing, SPACING_STEP))
    steps = units * np.minimum(spacing, bands[:, 1:] / STRAYS_IN_A_BOX)

    def solved(boxes: Boxes) -> tuple[Array, ...]:
        feedback.check()
        members = samples.tree.order[boxes.members].astype(np.int32)
        weights, means = solve_leaves(places, samples.values, boxes.offsets, members, model)
        trees, counts = np.full(len(means), number), np.diff(boxes.offsets)
        return trees, boxes.centres, boxes.edges, means, counts, members, weights

    keys = rekeyed(keys, int(rng.integers(2**62)))
    return concatenated(map(solved, lay_boxes(samples.tree, keys, steps, patterns)))
