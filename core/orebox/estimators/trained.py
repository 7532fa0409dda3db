"""A model for each domain, evaluated together, with no negative grades."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array, Record
from orebox.estimators.model import Columns, Model, means_over, scatter
from orebox.geometry.kdtree import compact_chunks
from orebox.grades.samples import as_points, rows_by_label

if TYPE_CHECKING:
    from orebox.domains.domains import Domains
    from orebox.estimators.training import Training


POOLED_PER_DOUBT, MOST_POOLED = 4.0, 0.8


class Pooled(Record):
    """A model of several domains' samples together, and the variance of the grades in each."""

    model: Model
    variances: dict[str, float]

    def changes(
        self,
        names: list[str],
        pooled: Array,
        xyz: Array,
        shares: Array,
        weights: Array,
        grades: Array,
    ) -> Array:
        """What draws the `pooled` units' part of each expected grade toward the model: nothing
        where the unit is certain, and less where the units' grades are distinct.

        An estimate far outside those of the units that may be there comes from some other unit's
        samples, so it draws nothing.
        """
        part, own = weights @ pooled, _in_proportion(weights * pooled)
        mean = np.sum(own * grades, axis=1)
        between = np.sum(own * (grades - mean[:, np.newaxis]) ** 2, axis=1)
        within = own @ [self.variances.get(name, 0) for name in names]
        # The share of a unit that has no grade there is all doubt.
        doubt = 1 - np.sum(_in_proportion(shares * pooled) ** 2 * (weights > 0), axis=1)
        alike = within / (between + within).clip(1e-300)
        pulls = part * np.minimum(POOLED_PER_DOUBT * doubt, MOST_POOLED) * np.sqrt(alike)
        if not len(rows := np.flatnonzero(pulls > 0)):
            return pulls
        estimates = self.model.evaluate(xyz.take(rows, axis=0))["estimate"]
        present = np.where(own[rows] > 0, grades[rows], mean[rows, np.newaxis])
        outside = estimates - estimates.clip(present.min(axis=1), present.max(axis=1))
        trust = np.exp(-(outside**2) / (2 * within[rows]))
        pulls[rows] *= np.nan_to_num(trust * (estimates - mean[rows]))
        return pulls


def _in_proportion(shares: Array) -> Array:
    return shares / shares.sum(axis=1, keepdims=True).clip(1e-300)


class TrainedModel(Record):
    """A model for each domain, and the settings that made them.

    `geology` gives the probability of each domain at any place, if they come from a logged code.
    """

    training: Training
    models: dict[str, Model]
    non_negative: bool
    geology: Domains | None = None
    pooled: Pooled | None = None

    @property
    def share_columns(self) -> tuple[str, ...]:
        return tuple(f"share_{name}" for name in self.geology.names) if self.geology else ()

    @property
    def estimates_blocks(self) -> bool:
        return not self.geology and all(model.estimates_blocks for model in self.models.values())

    def predict(
        self, xyz: ArrayLike, domains: Array | None = None, feedback: Feedback | None = None
    ) -> pd.DataFrame:
        """Estimates at points, each from its own domain's model.

        Given no domains, a model of a logged code gives the expected grade, each unit's share and
        the likeliest "domain".
        """
        points, feedback = as_points(xyz), feedback or Feedback()
        columns: Columns = {"estimate": np.full(len(points), np.nan)}
        if self.geology and domains is None:
            self.geology.prepare(feedback.part(0, 0))
            chunks = compact_chunks(points, Model.chunk_size // 4)
            parts = feedback.map(lambda rows, _: self.evaluate(points[rows]), chunks, remote=True)
            for rows, found in zip(chunks, parts, strict=True):
                scatter(columns, len(points), rows, found)
            columns["domain"] = self.geology.named(self.likeliest(columns))
        else:
            for model, rows in self._shares(len(points), domains):
                part = model.predict(points[rows], feedback)
                scatter(columns, len(points), rows, {name: part[name].to_numpy() for name in part})
        feedback.report(raised_finding(self.raise_to_zero(columns), "estimates"))
        return pd.DataFrame(columns)

    def evaluate(self, xyz: Array, domains: Array | None = None) -> Columns:
        """One chunk of points on one thread. Negative grades are not yet raised to zero."""
        columns: Columns = {"estimate": np.full(len(xyz), np.nan)}
        if self.geology and domains is None:
            return self.expected(xyz)[0]
        for model, rows in self._shares(len(xyz), domains):
            scatter(columns, len(xyz), rows, model.evaluate(xyz[rows]))
        return columns

    def coarsened(self, density: float) -> TrainedModel:
        models = {name: model.coarsened(density) for name, model in self.models.items()}
        pooled = self.pooled and replace(self.pooled, model=self.pooled.model.coarsened(density))
        return replace(self, models=models, pooled=pooled)

    def likeliest(self, columns: Columns) -> Array:
        """The number of each row's domain, from its share columns."""
        assert self.geology
        shares = np.nan_to_num([columns[name] for name in self.share_columns]).T
        return np.where(shares.any(axis=1), self.geology.likeliest(shares), len(shares.T))

    def expected(
        self, xyz: Array, assayed: Callable[[int, Array], Array] | None = None
    ) -> tuple[Columns, Array]:
        """Each unit's grade, weighted by its share. The other columns are the likeliest unit's.

        Where that unit has no grade, nor has the place. Elsewhere such a unit takes no weight.
        Given where each unit is `assayed`, all is of that part alone, whose share comes second.
        """
        geology = self.geology
        assert geology
        shares = geology.shares_at(xyz)
        if self.training.uncertain_contacts == "likeliest":
            shares = np.eye(shares.shape[1])[geology.likeliest(shares)]
        if assayed:
            for number, unit in enumerate(shares.T[:-1]):
                unit[unit > 0] *= assayed(number, xyz[unit > 0])
        likeliest, counted = geology.likeliest(shares), shares[:, :-1].sum(axis=1)
        # Of many units, few are in any one chunk.
        numbers = np.flatnonzero(shares[:, :-1].any(axis=0))
        names = [geology.names[number] for number in numbers]
        shares = _in_proportion(
            shares[:, numbers] * (likeliest < len(geology.names))[:, np.newaxis]
        )
        columns: Columns = {"estimate": np.full(len(xyz), np.nan)}
        weights, grades = np.zeros_like(shares), np.zeros_like(shares)
        for place, name in enumerate(names):
            if name in self.models:
                rows = np.flatnonzero(shares[:, place])
                own = self.models[name].evaluate(xyz.take(rows, axis=0))
                weights[rows, place] = shares[rows, place] * np.isfinite(own["estimate"])
                grades[rows, place] = np.nan_to_num(own["estimate"])
                leads = likeliest[rows] == numbers[place]
                scatter(columns, len(xyz), rows[leads], {key: own[key][leads] for key in own})
        known = np.isfinite(columns["estimate"])
        weights = _in_proportion(weights * known[:, np.newaxis])
        columns["estimate"] = np.where(known, np.sum(weights * grades, axis=1), np.nan)
        if self.pooled:
            given = ~np.isin(numbers, geology.thin), xyz, shares, weights, grades
            columns["estimate"] += self.pooled.changes(names, *given)
        by_unit = np.zeros((len(geology.names), len(xyz)))
        by_unit[numbers] = shares.T
        return columns | dict(zip(self.share_columns, by_unit, strict=True)), counted

    def evaluate_blocks(
        self, centres: Array, offsets: Array, domains: Array | None = None
    ) -> Columns:
        """As `evaluate`, for blocks that have points at these offsets from their centres."""
        if self.geology and domains is None:
            return means_over(self.evaluate, centres, offsets)
        columns: Columns = {"estimate": np.full(len(centres), np.nan)}
        for model, rows in self._shares(len(centres), domains):
            scatter(columns, len(centres), rows, model.evaluate_blocks(centres[rows], offsets))
        return columns

    def unsupported(self, columns: Columns, domains: Array | None, least_votes: int) -> Array:
        """Which rows of the results rest on too little, each as its domain's model judges."""
        weak = np.zeros(len(columns["estimate"]), bool)
        if self.geology and domains is None:
            domains = self.geology.named(self.likeliest(columns))
        for model, rows in self._shares(len(weak), domains):
            own = {name: column[rows] for name, column in columns.items()}
            weak[rows] = model.unsupported(own, least_votes)
        return weak

    def _shares(self, count: int, domains: Array | None) -> list[tuple[Model, Array]]:
        if domains is None and len(self.models) > 1:
            raise InputError("The model was trained by domain, so each position needs a domain.")
        if domains is None:
            return [(model, np.arange(count)) for model in self.models.values()]
        if len(domains) != count:
            raise InputError(f"There are {count:,} positions, but {len(domains):,} domains.")
        shares = rows_by_label(np.asarray(domains, dtype=object))
        return [(self.models[name], rows) for name, rows in shares.items() if name in self.models]

    def raise_to_zero(self, columns: Columns) -> int:
        negative = (columns["estimate"] < 0) & self.non_negative
        columns["estimate"][negative] = 0
        return int(negative.sum())


def raised_finding(count: int, things: str) -> Finding:
    message = f"No sample is below zero, so {things} below zero were raised to zero."
    return Finding("Negative estimates", message, count=count)
