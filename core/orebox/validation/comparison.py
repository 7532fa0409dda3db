"""Comparison: several methods on the same held-out samples, for one element or several."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.findings import Finding
from orebox.base.record import Record
from orebox.base.registry import ESTIMATORS
from orebox.base.settings import in_words, setting
from orebox.composites.composites import Composites
from orebox.domains.domains import Domains
from orebox.estimators.estimator import Estimator, Method
from orebox.estimators.heldout import AS_GIVEN, SECONDS, Leakage
from orebox.estimators.scores import EXPLANATION, R_SQUARED
from orebox.estimators.training import Training
from orebox.grades.grade_choice import merged_samples
from orebox.grades.missing.imputation import ImputationResult
from orebox.grades.samples import Samples
from orebox.validation.charts import true_against_estimated
from orebox.validation.ranking import SPREAD_NOTE, Contender, contest, ranked_table
from orebox.validation.splits import LABELS, Holdout

MOST_NAMED = 5


class ComparisonResult(Record):
    """For each element, its methods from best to worst."""

    rankings: dict[str, tuple[Contender, ...]]

    @property
    def table(self) -> pd.DataFrame:
        parts = {grade: _table(contenders) for grade, contenders in self.rankings.items()}
        return pd.concat(parts, names=["Element"]).reset_index(0).reset_index(drop=True)


def compare(
    methods: Sequence[Estimator | str],
    samples: Samples,
    feedback: Feedback | None = None,
    **holdout: Any,
) -> pd.DataFrame:
    """A table of the methods, best first. The other settings are those of `Validation`."""
    step = Comparison.model_validate({"methods": methods, **holdout})
    return _table(step.rank(Training(), samples, feedback or Feedback()))


class Comparison(Holdout[ComparisonResult]):
    """Score several methods on the same held-out holes, and rank them.

    Click a row to make its method the one that builds the block model.
    """

    name = "comparison"
    title = "Compare methods"
    group = "Validate"

    methods: tuple[Method, ...] = setting(
        (), "Methods", "With none chosen, every method is compared, yours with your settings."
    )
    elements: tuple[str, ...] = setting(
        (),
        "Other elements",
        "Further grades to compare on, besides the one being estimated. They are not capped.",
        choices="tables.grades",
    )

    def run(
        self,
        samples: Samples,
        settings_of_model: Training,
        composites: Composites,
        domains: Domains,
        feedback: Feedback,
        imputation: ImputationResult | None = None,
    ) -> ComparisonResult:
        settings_of_model.report_unused(samples, feedback)
        jobs = {samples.name: (settings_of_model, samples)}
        for grade in map(composites.grade_named, self.elements):
            if grade not in jobs:
                # The user's settings and variograms are in the units of the chosen grade.
                training = Training(method=type(settings_of_model.method)())
                jobs[grade] = training, merged_samples(composites, grade, imputation)
        rankings = {}
        for number, (grade, job) in enumerate(jobs.items()):
            stage = feedback.stage(number, len(jobs))
            try:
                rankings[grade] = self.rank(*job, stage, Leakage(domains, imputation))
            except InputError as error:
                if not number:
                    raise
                feedback.report(Finding("Element not compared", str(error.wording), "warning"))
        return ComparisonResult(rankings)

    def rank(
        self,
        training: Training,
        samples: Samples,
        feedback: Feedback,
        leakage: Leakage = AS_GIVEN,
    ) -> tuple[Contender, ...]:
        trials = self.trials(samples, feedback.part(0, 0.01))
        own = training.method
        methods = self.methods or [own if kind.name == own.name else kind() for kind in ESTIMATORS]
        trainings = [training.replace(method=method, methods={}) for method in methods]
        contenders = contest(trainings, samples, trials, feedback.part(0.01, 1), leakage)
        if contenders[0].problem:
            raise InputError(
                f"No method could be scored on {samples.name}. {contenders[0].problem}"
            )
        for failed in filter(lambda contender: contender.problem, contenders):
            message = f"{failed.training.method.title}, on {samples.name}. {failed.problem}"
            feedback.report(Finding("Method not scored", message, "warning"))
        return tuple(contenders)

    def figures(
        self, result: ComparisonResult, samples: Samples, settings_of_model: Training
    ) -> list[Figure]:
        note = (
            f"{LABELS[self.split_for(samples)]}. Click a row to estimate with its method. "
            f"{EXPLANATION} {SPREAD_NOTE}"
        )
        figures: list[Figure] = []
        for grade, contenders in result.rankings.items():
            choices = [
                settings_of_model.replace(method=one.training.method, methods={})
                for one in contenders
            ]
            figures.append(Table(f"Methods ranked: {grade}", _table(contenders), note, choices))
            figures += _charts(grade, [one for one in contenders if not one.problem])
        if len(result.rankings) > 1:
            figures.insert(0, _by_element(result))
        return figures


def _labels(contenders: Sequence[Contender]) -> list[str]:
    """Each method's title, with its own settings where the title alone would be ambiguous."""
    titles = [contender.training.method.title for contender in contenders]
    labels = []
    for title, contender in zip(titles, contenders, strict=True):
        changed = contender.training.method.changed().items()
        details = "; ".join(f"{name} {in_words(value)}" for name, value in changed)
        labels.append(f"{title} ({details})" if details and titles.count(title) > 1 else title)
    return labels


def _table(contenders: Sequence[Contender]) -> pd.DataFrame:
    return ranked_table(contenders, [{"Method": label} for label in _labels(contenders)])


def _by_element(result: ComparisonResult) -> Table:
    frame = result.table.pivot_table(R_SQUARED, "Method", "Element", sort=False, dropna=False)
    frame = frame.assign(Mean=frame.mean(axis=1, skipna=False)).sort_values("Mean", ascending=False)
    return Table("R² by element", frame.rename_axis(columns=None).reset_index())


def _charts(grade: str, contenders: list[Contender]) -> list[Figure]:
    """Many methods go by rank, since a dozen names do not fit along an axis."""
    labels, table = _labels(contenders), _table(contenders)
    ranks = np.arange(1.0, len(contenders) + 1)
    axis = Axis("Rank", ticks=[(rank, f"{rank:g}") for rank in ranks])
    key = "; ".join(f"{rank}: {label}" for rank, label in enumerate(labels, 1)) + "."
    if len(labels) <= MOST_NAMED:
        axis, key = Axis("Method", ticks=list(zip(ranks, labels, strict=True))), ""
    by_fold = np.array([contender.fold_scores for contender in contenders])
    folds = Series("points", np.repeat(ranks, by_fold.shape[1]), by_fold.ravel(), "One fold")
    overall = Series("line", ranks, table[R_SQUARED].to_numpy(), "All folds")
    seconds = Series("points", ranks, table[SECONDS].to_numpy())
    return [
        Chart(f"R² by method: {grade}", axis, Axis(R_SQUARED), [folds, overall], note=key),
        Chart(f"Run time: {grade}", axis, Axis(SECONDS, log=True), [seconds], note=key),
        true_against_estimated(f"Best method's estimates: {grade}", grade, contenders[0].shown),
    ]
