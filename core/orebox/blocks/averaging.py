"""A block's grade, as the mean of the model over the part of the block that counts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.blocks.proportions import Cuts
from orebox.blocks.support import FEWEST_POINTS, BlockPoints, Support
from orebox.drillholes.columns import counting
from orebox.estimators.model import Columns, scatter, weighted_means
from orebox.estimators.trained import TrainedModel
from orebox.geometry.kdtree import compact_chunks, nearest
from orebox.grades.samples import Samples
from orebox.ground.core import Core

BLOCK_KRIGING_POINTS = (2, 2, 2)
PROBES = 600
CLEAR_DIAGONALS = 0.6
MOST_BIAS = 0.01
# Against the mean grade. Block kriging differs from point kriging by its search, without error.
MOST_SCATTER, MOST_BLOCK_KRIGING_SCATTER = 0.02, 0.1
COVERED, ASSAYED = "covered", "assayed"


@dataclass(frozen=True)
class Averaging:
    """With a `support`, blocks are averaged over its points; otherwise over the `offsets`.

    A method that estimates whole blocks itself is left to do so where it is `trusted`, and always
    gives its other columns that way. With a `core`, each logged unit counts only where its own
    nearest core was assayed, and the column `ASSAYED` is that share of the block. With
    `centres_when_clear`, a whole block that is clear of the samples takes the estimate at its
    centre, since a model is smooth away from them.
    """

    model: TrainedModel
    offsets: Array
    support: Support | None = None
    trusted: bool = False
    core: Core | None = None
    centres_when_clear: bool = False

    @classmethod
    def quickest(cls, model: TrainedModel, support: Support, samples: Samples) -> Averaging:
        """The quickest way that agrees with the finest, on trial blocks between the holes."""
        offsets = support.offsets(BLOCK_KRIGING_POINTS if model.estimates_blocks else None)
        fine = cls(model, offsets, support)
        if not (quicker := list(fine._quicker_ways())):
            return fine
        grid, rng = support.grid, np.random.default_rng(0)
        rows = np.lexsort(samples.xyz.T)[np.linspace(0, len(samples) - 1, PROBES).astype(int)]
        shifts = rng.uniform(-0.5, 0.5, (PROBES, 3)) * [samples.spacing, samples.spacing, 0]
        indices = np.floor(grid.measured(samples.xyz[rows] + shifts))
        labels = None if model.geology or samples.domains is None else samples.domains[rows]
        centres = grid.positions(indices + 0.5)
        gaps = nearest(samples.tree, centres)[0]
        exact = fine.of(centres, gaps, labels, None, Feedback())["estimate"]
        known = np.isfinite(exact)
        scale = np.abs(exact[known]).sum()
        for way, limit in quicker:
            errors = (way.of(centres, gaps, labels, None, Feedback())["estimate"] - exact)[known]
            spread = np.sqrt(known.sum() * np.sum(errors**2))
            if abs(errors.sum()) <= MOST_BIAS * scale and spread <= limit * scale:
                return way
        return fine

    def coarsened(self) -> Averaging:
        assert self.support
        points = 1 if self.centres_when_clear else self.support.count
        density = points / math.prod(self.support.grid.size)
        return replace(self, model=self.model.coarsened(density))

    def _quicker_ways(self) -> Iterator[tuple[Averaging, float]]:
        """The quickest first, each with the scatter that it is allowed."""
        assert self.support
        if self.model.estimates_blocks:
            yield replace(self, trusted=True), MOST_BLOCK_KRIGING_SCATTER
            return
        coarse = self
        if self.support.count > FEWEST_POINTS + 1:
            support = replace(self.support, step=1 / FEWEST_POINTS, phase=0.0)
            coarse = Averaging(self.model, support.offsets(), support)
        geology = self.model.geology
        # A block's centre could miss a sheet, and trial blocks might too.
        if not (geology and len(geology.thin)) and self.support.level is None:
            yield replace(coarse, centres_when_clear=True), MOST_SCATTER / 2
        if coarse is not self:
            yield coarse, MOST_SCATTER

    def of(
        self,
        centres: Array,
        gaps: Array,
        labels: Array | None,
        cuts: Cuts | None,
        feedback: Feedback,
    ) -> Columns:
        """Each block's columns, and the share of it `COVERED` by estimates, where that is known.

        `gaps` are from the centres to the nearest samples, and `cuts` are labelled with their rows.
        """
        columns: Columns = {"estimate": np.full(len(centres), np.nan)}
        columns[COVERED] = np.ones(len(centres))
        if not (support := self.support) or self.model.estimates_blocks:
            for rows in self._chunks(centres, len(self.offsets), feedback):
                own = None if labels is None else labels[rows]
                if self.core:
                    owners = np.arange(len(rows)).repeat(len(self.offsets))
                    xyz = (centres[rows, np.newaxis] + self.offsets).reshape(-1, 3)
                    found = self._means(BlockPoints(xyz, owners, np.ones(len(xyz))), own, len(rows))
                else:
                    found = self.model.evaluate_blocks(centres[rows], self.offsets, own)
                scatter(columns, len(centres), rows, found)
        if not support:
            return columns
        cut = support.in_cut(cuts) if cuts else None
        counts = np.bincount(cut.owners if cut else [], minlength=len(centres))
        firsts, wanted = np.cumsum(counts) - counts, np.flatnonzero(counts | (not self.trusted))
        far = gaps > CLEAR_DIAGONALS * math.hypot(*support.grid.size)
        clear = far & (counts == 0) & self.centres_when_clear
        for chunk in self._chunks(centres[wanted], support.count, feedback):
            rows = wanted[chunk]
            whole = np.flatnonzero((counts[rows] == 0) & ~clear[rows])
            points = support.in_whole(np.floor(support.grid.measured(centres[rows[whole]])))
            single = np.flatnonzero(clear[rows])
            parts = [
                points._replace(owners=whole[points.owners]),
                BlockPoints(centres[rows[single]], single, np.ones(len(single))),
            ]
            if cut:
                owners, places = counting(counts[rows])
                taken = firsts[rows][owners] + places
                parts.append(BlockPoints(cut.xyz[taken], owners, cut.weights[taken]))
            points = BlockPoints(*map(np.concatenate, zip(*parts, strict=True)))
            found = self._means(points, None if labels is None else labels[rows], len(rows))
            if self.model.estimates_blocks:
                found = {name: found[name] for name in ("estimate", COVERED)}
            scatter(columns, len(centres), rows, found)
        return columns

    def _means(self, points: BlockPoints, labels: Array | None, count: int) -> Columns:
        xyz, owners, weights = points
        if self.core:
            found, assayed = self.model.expected(xyz, self.core.assayed)
            weights = weights * assayed
        else:
            found = self.model.evaluate(xyz, None if labels is None else labels[owners])
        known, counted, whole = (
            np.bincount(owners, own, count)
            for own in (weights * np.isfinite(found["estimate"]), weights, points.weights)
        )
        means = weighted_means(found, owners, weights, count)
        return means | {COVERED: known / counted.clip(1e-300), ASSAYED: counted / whole}

    def _chunks(self, centres: Array, points: int, feedback: Feedback) -> Iterator[Array]:
        size = min(model.chunk_size for model in self.model.models.values())
        for rows in filter(len, compact_chunks(centres, max(1, size // points))):
            feedback.check()
            yield rows
