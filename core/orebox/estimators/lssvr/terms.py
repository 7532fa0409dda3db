"""What a fit leaves behind, and estimating from it. Lengths are in the kernel's own scale."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from orebox.base.record import Array, Record, check_indices, check_offsets, check_shape
from orebox.estimators.lssvr.kernels import RBF, Kernel
from orebox.estimators.lssvr.lattice import COARSE, FINE, empty_lattice

Solution = Literal["exact", "low-rank", "iterative", "local"]

BLEND = 0.5
EXTRAPOLATION = 0.25
# A lattice is quicker than about this many terms.
FEW_TERMS = 800


class KernelTerms(Record):
    """In box t the estimate is the bias plus a kernel for each of the points
    `rows[offsets[t]:offsets[t + 1]]`, times its weight. Only a local solution has several boxes."""

    solution: Solution
    points: Array
    boxes: Array
    offsets: Array
    rows: Array
    weights: Array
    bias: float

    def __post_init__(self) -> None:
        check_shape(self.points, None, 3)
        check_shape(self.boxes, None, 2, 3)
        check_shape(self.rows, len(self.weights))
        check_shape(self.weights, len(self.rows))
        check_offsets(self.offsets, len(self.boxes), len(self.rows))
        check_indices(self.rows, len(self.points))

    def in_words(self) -> str:
        return {
            "exact": "Exact",
            "low-rank": "Approximate: one low-rank (Nyström) model",
            "iterative": "Approximate: the whole system, solved by iteration",
            "local": f"Approximate: {len(self.boxes):,} overlapping local models",
        }[self.solution]


class Evaluator:
    def __init__(self, terms: KernelTerms, kernel: Kernel, gamma: float) -> None:
        self.terms, self.kernel, self.gamma = terms, kernel, gamma
        self.reaches = terms.boxes + np.array([[-BLEND], [BLEND]])
        # A trend grows without bound, and says nothing well beyond the samples.
        margin = np.inf if kernel.kind == RBF else EXTRAPOLATION * np.ptp(terms.points, axis=0)
        self.low, self.high = terms.points.min(axis=0) - margin, terms.points.max(axis=0) + margin
        self.sums: dict[int, Callable[[Array], Array]] = {}

    def at(self, targets: Array) -> Array:
        """Boxes fade into each other across their faces, so there are no seams."""
        total, shares = np.zeros((2, len(targets)))
        lows, highs, columns = self.reaches[:, 0], self.reaches[:, 1], targets.T.copy()
        low, high = columns.min(axis=1, initial=np.inf), columns.max(axis=1, initial=-np.inf)
        for tile in np.flatnonzero(((lows < high) & (highs > low)).all(axis=1)).tolist():
            depths = np.minimum(columns - lows[tile, :, None], highs[tile, :, None] - columns)
            inside = np.flatnonzero((depths > 0).all(axis=0))
            if not len(inside):
                continue
            if tile not in self.sums:
                self.sums[tile] = self._summing(tile)
            ramps = np.minimum(depths[:, inside] / (2 * BLEND), 1)
            share = (ramps * ramps * (3 - 2 * ramps)).prod(axis=0)
            total[inside] += share * self.sums[tile](targets[inside])
            shares[inside] += share
        known = ((targets >= self.low) & (targets <= self.high)).all(axis=1)
        return np.where(known, self.terms.bias + total / shares, np.nan)

    def _summing(self, tile: int) -> Callable[[Array], Array]:
        terms = self.terms
        own = slice(terms.offsets[tile], terms.offsets[tile + 1])
        points, weights = terms.points[terms.rows[own]], terms.weights[own]
        if self.kernel.kind == RBF and len(points) > FEW_TERMS:
            # Iteration fitted the weights to the kernel as the coarse lattice has it.
            fineness = COARSE if terms.solution == "iterative" else FINE
            box, box_count = self.reaches[tile], len(terms.boxes)
            if lattice := empty_lattice(points, self.gamma, fineness, box, box_count):
                lattice.spread(points, weights)
                return lattice.at
        return partial(self.kernel.sums, points=points, weights=weights)
