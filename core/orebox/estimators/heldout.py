"""Fitting to part of the samples and estimating the rest."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record
from orebox.estimators.estimator import Estimator
from orebox.estimators.scores import scores
from orebox.estimators.trained import TrainedModel
from orebox.estimators.training import Training
from orebox.geometry.kdtree import nearest
from orebox.grades.folds import Trial, measured
from orebox.grades.missing.imputation import ImputationResult
from orebox.grades.samples import WHOLE_DEPOSIT, Samples, rows_by_label

if TYPE_CHECKING:
    from orebox.domains.domains import Domains

SECONDS, BLANK = "Time (s)", "Blank (%)"


class HeldOut(Record):
    """A row of `table` for each sample each time that it was held out.

    Its columns are sample (an index), repeat, fold, true, estimate, blank, the distance to the
    nearest training sample, and its likeliest domain; if the domains were rebuilt, also that of
    the "nearest log". A blank estimate has been replaced by the training mean.
    """

    table: pd.DataFrame
    seconds: Array

    @property
    def scores(self) -> dict[str, float]:
        """Each score over all folds together, averaged over the repeats."""
        repeats = self.scores_by("repeat").drop(columns=["repeat", "Samples"])
        return {**repeats.mean().to_dict(), SECONDS: float(self.seconds.sum()) / len(repeats)}

    def scores_by(self, *columns: str) -> pd.DataFrame:
        return pd.DataFrame(
            dict(zip(columns, key, strict=True)) | scores_of(part)
            for key, part in self.table.groupby(list(columns))
        )

    def __repr__(self) -> str:
        return f"<{', '.join(f'{name} {score:.4g}' for name, score in self.scores.items())}>"


def scores_of(table: pd.DataFrame) -> dict[str, float]:
    """The scores of some rows of a held-out table."""
    own = scores(table["true"].to_numpy(), table["estimate"].to_numpy())
    return {"Samples": len(table), **own, BLANK: 100 * table["blank"].mean()}


@dataclass(frozen=True)
class Leakage:
    """What was worked out from all the holes, and a fold must work out again from its own."""

    domains: Domains | None = None
    imputation: ImputationResult | None = None


AS_GIVEN = Leakage()


def hold_out(
    training: Training,
    samples: Samples,
    trials: Sequence[Trial],
    feedback: Feedback,
    leakage: Leakage = AS_GIVEN,
    may_fail: bool = False,
) -> HeldOut:
    """Everything, derived settings and imputed grades too, comes from the training part alone.

    With `may_fail`, a fold that the method cannot be fitted to is blank.
    """
    work = partial(_table_of, training, samples, leakage, may_fail)
    tables, seconds = zip(*feedback.map(work, trials, remote=True), strict=True)
    return HeldOut(pd.concat(tables, ignore_index=True), np.array(seconds))


def _table_of(
    training: Training,
    samples: Samples,
    leakage: Leakage,
    may_fail: bool,
    trial: Trial,
    feedback: Feedback,
) -> tuple[pd.DataFrame, float]:
    rows = np.flatnonzero(trial.test & measured(samples))
    # Grades imputed elsewhere may have been drawn from the held-out samples.
    train, test = samples.take(~trial.test & measured(samples)), samples.take(rows)
    if leakage.imputation:
        train = leakage.imputation.refill(samples.take(~trial.test), feedback)
    domains, nearest_logs = leakage.domains and leakage.domains.refitted(train, test, feedback), {}
    if domains and domains is not leakage.domains:
        test = test.replace(domains=domains.at(test.xyz))
        if train.unfoldings:
            train = train.replace(unfoldings=train.unfoldings | domains.unfoldings(train))
        nearest_logs = {"nearest log": domains.nearest_logged(test.xyz, train)}
    started = time.perf_counter()
    try:
        model = _reseeded(training, trial.repeat).run(train, feedback, domains)
    except InputError as error:
        if not may_fail:
            raise InputError(f"With fold {trial.fold + 1} held out: {error.wording}") from error
        model = TrainedModel(training, {}, False)
    estimates = held_out_estimates(model, train, test, feedback)
    seconds = time.perf_counter() - started
    columns = {
        "sample": rows,
        "repeat": trial.repeat,
        "fold": trial.fold,
        **estimates,
        "distance": nearest(train.tree, test.xyz)[0],
        "domain": WHOLE_DEPOSIT if test.domains is None else test.domains,
    }
    return pd.DataFrame(columns | nearest_logs), seconds


def held_out_estimates(
    model: TrainedModel, train: Samples, test: Samples, feedback: Feedback
) -> dict[str, Array]:
    """The columns true, estimate and blank."""
    known = None if model.geology else test.domains
    estimates = model.predict(test.xyz, known, feedback)["estimate"].to_numpy()
    blank = ~np.isfinite(estimates)
    filled = np.where(blank, _training_means(train, test), estimates)
    return {"true": test.values, "estimate": filled, "blank": blank}


def _reseeded(training: Training, repeat: int) -> Training:
    def reseeded(method: Estimator) -> Estimator:
        seed = dict(method).get("seed")
        return method if seed is None else method.replace(seed=seed + repeat)

    return training.with_methods(reseeded) if repeat else training


def _training_means(train: Samples, test: Samples) -> Array:
    """The training mean of each test sample's domain, or of them all if that has none."""
    means = np.full(len(test), train.values.mean())
    if train.domains is not None and test.domains is not None:
        for name, rows in rows_by_label(train.domains).items():
            means[test.domains == name] = train.values[rows].mean()
    return means
