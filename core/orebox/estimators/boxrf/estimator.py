"""BoxRF's settings, and how those left unset are derived."""

from typing import Literal, Self

import numpy as np

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.settings import setting
from orebox.base.text.docstrings import BOXRF_PAPER
from orebox.estimators.boxed import BoxEstimator
from orebox.estimators.boxrf.forest import BoxForest
from orebox.estimators.boxrf.growth import grow_tree
from orebox.estimators.estimator import Estimator
from orebox.estimators.inverse_distance import InverseDistance
from orebox.estimators.search import Search
from orebox.grades.samples import Samples
from orebox.variogram.box_ranges import box_axes, largest_sides, within_drilling
from orebox.variogram.model import Variogram

# The greatest sides are the variogram's ranges, kept within these numbers of hole spacings.
HOLE_SPACINGS = np.array([(6, 9), (4, 6), (3, 6)])


class BoxRF(BoxEstimator):
    """A forest of randomly turned boxes, each estimating by inverse distance from its samples.

    It is the paper's method: its boxes point in any direction, whatever the variogram's axes. It
    is very quick, but between holes Kriged BoxRF is usually more accurate.
    """

    name = "boxrf"
    title = "BoxRF"
    cited_paper = BOXRF_PAPER
    version = 2
    follows_axes = False
    trains_together = True

    trees: int = setting(11, "Trees", "How many times the boxes are laid afresh.", ge=1, le=500)
    min_samples: int = setting(
        3, "Minimum samples in a box", "A box with fewer is refused (MS).", ge=1, advanced=True
    )
    reuse: int = setting(
        2,
        "Uses of a sample",
        "How many boxes of a tree may hold it (NR).",
        ge=1,
        le=10,
        advanced=True,
    )
    first_hit: bool = setting(
        True,
        "First box only",
        "A tree answers from the first box that holds a place (FH=1), not from the median of all "
        "that do (FH=2).",
        advanced=True,
    )
    leaf: Literal["inverse distance", "median"] = setting(
        "inverse distance",
        "A box's estimate",
        "How a box estimates from its samples.",
        advanced=True,
    )
    power: float = setting(
        3, "Power", "Of inverse distance. At 0, a box gives its mean.", ge=0, le=10, advanced=True
    )
    anisotropic: bool | None = setting(
        None,
        "Distances from the variogram",
        "Measure a sample's distance in the variogram's ellipsoid, which keeps a seam thin. "
        "Automatic: yes, unless you give all three ranges, as the paper does.",
        advanced=True,
    )
    decluster: bool | None = setting(
        None,
        "Decluster",
        "Give crowded samples less weight, so that infill in rich ground does not raise the grades "
        "around it. Automatic: yes, unless you give all three ranges, as the paper does.",
        advanced=True,
    )
    combine: Literal["skew", "median", "mean"] = setting(
        "skew",
        "Combine trees by",
        "The skewed median is the trees' median, moved toward the side where they crowd together.",
        labels={"skew": "Skewed median"},
        advanced=True,
    )
    orphan_leaf: bool = setting(
        False,
        "Estimate outside the boxes",
        "Use a tree's leftover samples, however far away, wherever it has no box.",
        advanced=True,
    )

    @classmethod
    def presets(cls) -> dict[str, Estimator]:
        sizes = {"length": (100, 300), "width": (100, 200), "height": (50, 100)}
        paper = {**sizes, "min_samples": 5, "reuse": 1, "orphan_leaf": True}
        return {"As in the paper": cls.model_validate(paper)}

    @property
    def finds_folds(self) -> bool:
        return bool(self.settled().anisotropic) and super().finds_folds

    def settled(self) -> Self:
        unset = [name for name in ("anisotropic", "decluster") if getattr(self, name) is None]
        return super().settled().replace(**dict.fromkeys(unset, None in self.sides))

    def automatic_bands(self, variogram: Variogram, samples: Samples) -> Array:
        ranges = (variogram.ellipsoid() or [np.zeros(3)])[0]
        highs = np.clip(ranges, *(samples.spacing * HOLE_SPACINGS).T)
        # A side may point any way, so only the drilling's greatest extent limits it.
        largest = np.full(3, largest_sides(samples, box_axes(variogram)[0]).max())
        return within_drilling(np.outer(np.minimum(highs, largest), [0.5, 1]), largest)

    def between_boxes(self, search: Search) -> Estimator:
        return InverseDistance(power=self.power, search=search, decluster=self.decluster)

    def train(self, samples: Samples, feedback: Feedback) -> BoxForest:
        settings = self.settled()
        if None in self.sides or settings.anisotropic:
            settings = settings.derived(samples, feedback.part(0, 0.5))
        if len(samples) < self.min_samples:
            settings = settings.replace(min_samples=len(samples))
            message = f"There are only {len(samples)}, so a box may hold that few."
            feedback.report(Finding("Very few samples", message, "warning"))
        index, sides = samples.tree, np.array(settings.sides)
        trees = feedback.map(
            lambda seed, inner: grow_tree(
                index, sides, settings.min_samples, self.reuse, seed, inner
            ),
            np.random.SeedSequence(self.seed).spawn(self.trees),
        )
        forest = BoxForest.of(settings, samples, list(trees))
        if not len(forest.centres) and not self.orphan_leaf:
            raise InputError(
                f"No box could hold {settings.min_samples} samples. Make the boxes larger: holes "
                f"are about {samples.spacing:.3g} apart."
            )
        return forest
