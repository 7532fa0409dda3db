"""A fitted method, and what it gives: columns of results, and explanations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from orebox.base.feedback import Feedback
from orebox.base.figures import Figure
from orebox.base.record import Array, Record
from orebox.base.shapes import Cuboids, Shape
from orebox.geometry.kdtree import compact_chunks
from orebox.grades.samples import Samples, as_points

Columns = dict[str, Array]

COUNTS = {"samples", "pass"}


@dataclass(frozen=True)
class Explanation:
    """Why a place has its grade: the votes or weights, and the samples and boxes behind them.

    `weights` holds each sample's. The boxes' attributes hold theirs, as "Weight".
    """

    summary: str
    table: pd.DataFrame
    samples: Samples | None = None
    boxes: Cuboids | None = None
    weights: Array | None = None

    def by_sample(self) -> pd.DataFrame:
        """Each sample's hole, grade and weight, as far as they are known."""
        if (samples := self.samples) is None:
            return pd.DataFrame()
        columns = {"Hole": samples.holes, samples.name: samples.values, "Weight": self.weights}
        return pd.DataFrame({name: part for name, part in columns.items() if part is not None})

    def by_hole(self) -> pd.DataFrame:
        """Each hole's samples, their mean grade and their summed weight, the heaviest first."""
        if self.samples is None or self.samples.holes is None:
            return pd.DataFrame()
        holes = self.by_sample().groupby("Hole")
        table = holes.size().to_frame("Samples")
        table[f"Mean {self.samples.name}"] = holes[self.samples.name].mean()
        if self.weights is not None:
            table["Weight"] = holes["Weight"].sum()
        rank = "Samples" if self.weights is None else "Weight"
        return table.sort_values(rank, key=np.abs, ascending=False, kind="stable").reset_index()


class Model(Record):
    """A fitted method. A subclass adds its arrays as fields and writes `evaluate`.

    `settings` is the estimator that made it, with every derived setting filled in.
    """

    settings: Any

    chunk_size: ClassVar[int] = 32_768
    # Whether `evaluate_blocks` is a method of its own, such as block kriging.
    estimates_blocks: ClassVar[bool] = False

    def predict(self, xyz: ArrayLike, feedback: Feedback | None = None) -> pd.DataFrame:
        """A row for each position. The column "estimate" is NaN where nothing can be said."""
        points = as_points(xyz)
        chunks = compact_chunks(points, self.chunk_size)
        results = (feedback or Feedback()).map(
            lambda rows, _: self.evaluate(points.take(rows, axis=0)), chunks, remote=True
        )
        columns: Columns = {}
        for rows, result in zip(chunks, results, strict=True):
            scatter(columns, len(points), rows, result)
        return pd.DataFrame(columns, copy=False)

    def evaluate(self, xyz: Array) -> Columns:
        """The column "estimate", and any others, for one chunk of nearby positions, or for none.

        It runs on one thread. A position's result does not depend on the others in its chunk.
        """
        raise NotImplementedError

    def evaluate_blocks(self, centres: Array, offsets: Array) -> Columns:
        """Each block's columns: the mean over those points, centre + offset, with an estimate."""
        return means_over(self.evaluate, centres, offsets)

    def coarsened(self, density: float) -> Model:
        """A model that agrees closely, and is quicker at so many points to a unit of volume.

        It serves only to `evaluate`.
        """
        return self

    def unsupported(self, columns: Columns, least_votes: int) -> Array:
        """Which rows of this model's results rest on too little for a block to keep them."""
        return np.zeros(len(columns["estimate"]), bool)

    def explain(self, point: Array) -> Explanation:
        table = pd.DataFrame(self.evaluate(point.reshape(1, 3)))
        return Explanation(f"{self.settings.title} gives no weights for single samples.", table)

    def figures(self) -> list[Figure]:
        return []

    def shapes(self) -> list[Shape]:
        return []


def means_over(evaluate: Callable[[Array], Columns], centres: Array, offsets: Array) -> Columns:
    owners = np.repeat(np.arange(len(centres)), len(offsets))
    at_points = evaluate((centres[:, np.newaxis] + offsets).reshape(-1, 3))
    return weighted_means(at_points, owners, np.ones(len(owners)), len(centres))


def weighted_means(at_points: Columns, owners: Array, weights: Array, count: int) -> Columns:
    """Each owner's mean over its points that have an estimate. `COUNTS` are rounded up."""
    rows = np.flatnonzero(~np.isnan(at_points["estimate"]))
    owners, weights = owners[rows], weights[rows]
    weights = weights / np.bincount(owners, weights)[owners]
    blank = np.where(np.bincount(owners, minlength=count), 0, np.nan)
    means = {
        name: np.bincount(owners, weights * column[rows], count) + blank
        for name, column in at_points.items()
    }
    return means | {name: np.ceil(means[name] - 1e-9) for name in means.keys() & COUNTS}


def scatter(columns: Columns, count: int, rows: Array, part: Columns) -> None:
    """Put a part's results in their rows of `columns`, whose other rows start as NaN."""
    for name, values in part.items():
        if name not in columns:
            columns[name] = np.full(count, np.nan)
        columns[name][rows] = values
