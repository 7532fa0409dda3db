"""What the estimators made of random boxes share: bands of size, and trees that vote."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from orebox.base.feedback import Feedback
from orebox.base.record import Array, shared_property
from orebox.base.settings import Span, setting
from orebox.estimators.estimator import Estimator
from orebox.estimators.model import Columns, Explanation, Model
from orebox.estimators.search import Search
from orebox.geometry.kdtree import nearest
from orebox.grades.samples import Samples
from orebox.variogram.fits.fitting import fit_variogram
from orebox.variogram.model import Variogram

SIDES = ("length", "width", "height")
LEAST_VOTES = 3
# Gaps are filled as far from a sample as this many of a box's longest side, or of hole spacings.
FILLED_SIDES, FILLED_SPACINGS = 2, 30


def _side(name: str, axis: str) -> Any:
    return setting(
        None,
        f"Box {name}",
        f"Each box's {name} lies in this range. It goes with the variogram's {axis} axis.",
        unit="length",
        parts=("From", "To"),
    )


class BoxEstimator(Estimator):
    follows_axes: ClassVar[bool]

    length: Span | None = _side("length", "major")
    width: Span | None = _side("width", "middle")
    height: Span | None = _side("height or thickness", "minor")
    fill_gaps: bool | None = setting(
        None,
        "Fill gaps between boxes",
        "Estimate from the nearest samples where fewer than three trees have a box. Automatic: "
        "yes, unless you give all three ranges.",
        advanced=True,
    )
    variogram: Variogram | None = setting(
        None, "Variogram", "Left unset, it is fitted to the samples.", hidden=True
    )
    seed: int = setting(0, "Seed", "The same seed gives the same result.", ge=0, advanced=True)

    @property
    def sides(self) -> tuple[Span | None, ...]:
        return self.length, self.width, self.height

    def with_bands(self, spans: ArrayLike | None) -> Self:
        """With all three ranges from a (3, 2) array, or automatic, and otherwise the same."""
        given = [None] * 3 if spans is None else np.asarray(spans, float).tolist()
        return self.settled().replace(**dict(zip(SIDES, given, strict=True)))

    def settled(self) -> Self:
        """With the choices made that depend on whether the ranges were given."""
        return self.replace(fill_gaps=None in self.sides) if self.fill_gaps is None else self

    def derived(self, samples: Samples, feedback: Feedback | None = None) -> Self:
        """As it will train on these samples, with everything that was left unset filled in."""
        variogram, sides = self.variogram or fit_variogram(samples, feedback), self.sides
        if None in sides:
            offered = self.automatic_bands(variogram, samples).tolist()
            sides = tuple(own or span for own, span in zip(sides, offered, strict=True))
        return self.with_bands(np.array(sides)).replace(variogram=variogram)

    def automatic_bands(self, variogram: Variogram, samples: Samples) -> Array:
        raise NotImplementedError

    def between_boxes(self, search: Search) -> Estimator:
        """The method that fills the gaps: what a box does, on the samples of a search."""
        raise NotImplementedError


class BoxModel(Model):
    """A forest. A subclass writes `vote`, whose column "trees" counts the trees that voted."""

    samples: Samples

    def vote(self, xyz: Array) -> Columns:
        raise NotImplementedError

    def explain_votes(self, point: Array) -> Explanation:
        raise NotImplementedError

    def evaluate(self, xyz: Array) -> Columns:
        columns = self.vote(xyz)
        if len(gaps := self._gaps(xyz, columns)):
            columns["estimate"][gaps] = self._filler.evaluate(xyz[gaps])["estimate"]
        return columns

    def explain(self, point: Array) -> Explanation:
        xyz = point.reshape(1, 3)
        in_gap = len(self._gaps(xyz, self.vote(xyz)))
        return self._filler.explain(point) if in_gap else self.explain_votes(point)

    def unsupported(self, columns: Columns, least_votes: int) -> Array:
        if self.settings.fill_gaps and least_votes <= LEAST_VOTES:
            return super().unsupported(columns, least_votes)
        return columns["trees"] < min(least_votes, self.settings.trees)

    def _gaps(self, xyz: Array, columns: Columns) -> Array:
        weak = columns["trees"] < min(LEAST_VOTES, self.settings.trees)
        rows = np.flatnonzero(weak & self.settings.fill_gaps)
        return rows[nearest(self.samples.tree, xyz[rows], within=self._reach)[1] >= 0]

    @cached_property
    def _reach(self) -> float:
        longest = float(np.max(self.settings.sides))
        return max(FILLED_SIDES * longest, FILLED_SPACINGS * self.samples.spacing)

    @shared_property
    def _filler(self) -> Model:
        variogram = self.settings.variogram
        ranges, angles = (variogram and variogram.ellipsoid()) or ((1.0, 1.0, 1.0), None)
        scale = 1.01 * self._reach / min(ranges)
        search = Search(ranges=tuple(scale * own for own in ranges), angles=angles)
        return self.settings.between_boxes(search).fit(self.samples)
