"""Blend: a weighted mean of several methods, with weights learnt on held-out holes."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
lazy from scipy.optimize import nnls

from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.findings import Finding
from orebox.base.record import Array, check_shape
from orebox.base.settings import setting
from orebox.base.shapes import Shape
from orebox.estimators.estimator import Estimator, Method
from orebox.estimators.heldout import hold_out
from orebox.estimators.kriged_boxrf import KrigedBoxRF
from orebox.estimators.learners import ExtraTrees
from orebox.estimators.model import Columns, Explanation, Model
from orebox.estimators.training import Training
from orebox.grades.folds import deal, hold_out_groups, trials_of
from orebox.grades.samples import Samples
from orebox.variogram.model import Variogram

FOLDS = 4
LEAST_HOLES = 8
RESAMPLINGS = 200
# Equal weights count for as much as this many holes.
EQUAL_WEIGHTS_HOLES = 15


class Blend(Estimator):
    """A weighted mean of several methods. It tries each on held-out holes to set the weights.

    Choose it for the last of the accuracy, at a few times the run time of Kriged BoxRF.
    """

    name = "blend"
    title = "Blend"
    version = 2

    members: tuple[Method, ...] = setting(
        (KrigedBoxRF(), ExtraTrees(rotated=True)),
        "Members",
        "The methods to blend.",
        min_length=1,
        max_length=8,
    )
    seed: int = setting(0, "Seed", "The same seed holds out the same holes.", ge=0, advanced=True)

    def with_variogram(self, variogram: Variogram) -> Blend:
        return self.replace(members=[member.with_variogram(variogram) for member in self.members])

    @property
    def finds_folds(self) -> bool:
        return any(member.finds_folds for member in self.members)

    def train(self, samples: Samples, feedback: Feedback) -> BlendedModel:
        count = len(self.members)
        models = tuple(
            member.fit(samples, feedback.part(index / count / 2, (index + 1) / count / 2))
            for index, member in enumerate(self.members)
        )
        settings = self.replace(members=[model.settings for model in models])
        measured = samples if samples.imputed is None else samples.take(~samples.imputed)
        holes = hold_out_groups(measured)
        if holes.max() + 1 < LEAST_HOLES:
            message = "There are too few holes to learn weights from, so the members weigh equally."
            feedback.report(Finding("Equal weights", message))
            return BlendedModel(settings, models, np.full(count, 1 / count), np.full(count, np.nan))
        trials, plain = (
            trials_of(measured, deal(holes, FOLDS, self.seed)),
            measured.replace(domains=None),
        )
        errors = np.empty((len(measured), count))
        for index, member in enumerate(settings.members):
            training = Training(method=_lighter(member), allow_negative=True)
            stage = feedback.stage(count + index, 2 * count)
            table = hold_out(training, plain, trials, stage, may_fail=True).table
            errors[table["sample"], index] = table["estimate"] - table["true"]
        weights = blend_weights(errors, holes, self.seed)
        return BlendedModel(settings, models, weights, np.sqrt(np.mean(errors**2, axis=0)))


class BlendedModel(Model):
    """`errors` is each member's RMSE on held-out holes. A blank member cedes its weight."""

    models: tuple[Model, ...]
    weights: Array
    errors: Array

    def __post_init__(self) -> None:
        check_shape(self.weights, len(self.models))
        check_shape(self.errors, len(self.models))

    @property
    def chunk_size(self) -> int:  # type: ignore[override]
        return min(model.chunk_size for model in self.models)

    def evaluate(self, xyz: Array) -> Columns:
        return self._blended(model.evaluate(xyz) for model in self.models)

    def coarsened(self, density: float) -> Model:
        return replace(self, models=tuple(model.coarsened(density) for model in self.models))

    def explain(self, point: Array) -> Explanation:
        votes = [model.evaluate(point.reshape(1, 3))["estimate"][0] for model in self.models]
        terms = "; ".join(
            f"{title} gives {vote:.4g} with a weight of {weight:.0%}"
            for title, vote, weight in zip(self._titles, votes, self.weights, strict=True)
            if not np.isnan(vote)
        )
        first = self.models[0].explain(point)
        return replace(first, summary=f"{terms}. In {self._titles[0]}: {first.summary}")

    def figures(self) -> list[Figure]:
        edges, percent = np.arange(len(self.models) + 1.0), 100 * self.weights
        names = Axis("Member", ticks=list(zip(edges + 0.5, self._titles, strict=False)))
        note = "Learnt on held-out holes, then drawn toward equal weights."
        table = {"Member": self._titles, "Weight (%)": percent, "Held-out RMSE": self.errors}
        return [
            Chart(
                "Blend weights",
                names,
                Axis("Weight (%)"),
                [Series("bars", edges, percent)],
                note=note,
            ),
            Table("Blend members", pd.DataFrame(table)),
        ]

    def shapes(self) -> list[Shape]:
        return self.models[0].shapes()

    @property
    def _titles(self) -> list[str]:
        return [model.settings.title for model in self.models]

    def _blended(self, results: Iterable[Columns]) -> Columns:
        votes = np.array([columns["estimate"] for columns in results])
        weights = self.weights[:, np.newaxis] * ~np.isnan(votes)
        with np.errstate(invalid="ignore"):
            return {"estimate": np.nansum(weights * votes, axis=0) / weights.sum(axis=0)}


def blend_weights(errors: Array, holes: Array, seed: int) -> Array:
    """Positive weights that sum to 1, from held-out errors of shape (sample, member).

    They are the mean of the best weights over resamplings of the holes, shrunk toward equal.
    """
    count = errors.shape[1]
    scaled = errors / (np.sqrt(np.mean(errors**2)) or 1.0)
    products = np.array([[np.bincount(holes, a * b) for a in scaled.T] for b in scaled.T])
    hole_count = products.shape[2]
    draws = np.random.default_rng(seed).exponential(size=(RESAMPLINGS, hole_count))
    best = np.mean([_least_error(products @ draw / len(errors)) for draw in draws], axis=0)
    trust = hole_count / (hole_count + EQUAL_WEIGHTS_HOLES)
    return trust * best + (1 - trust) / count


def _least_error(products: Array) -> Array:
    """The weights, none negative and summing to 1, that minimise weights @ products @ weights."""

    count = len(products)
    root = np.linalg.cholesky(products + 1e-9 * np.eye(count)).T
    weights = nnls(np.vstack([root, np.ones(count)]), np.eye(count + 1)[-1])[0]
    return weights / weights.sum()


def _lighter(member: Estimator) -> Estimator:
    """A third of a forest's trees scores nearly as the whole does."""
    if isinstance(member, KrigedBoxRF | ExtraTrees):
        return member.replace(trees=-(-member.trees // 3))
    return member
