"""Validation: how well the method estimates samples that it has not seen."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.findings import Finding, Severity
from orebox.base.record import Record
from orebox.base.shapes import Points, Shape
from orebox.domains.domains import Domains
from orebox.estimators.estimator import Estimator
from orebox.estimators.heldout import (
    SECONDS,
    HeldOut,
    Leakage,
    hold_out,
    scores_of,
)
from orebox.estimators.scores import EXPLANATION
from orebox.estimators.training import Training
from orebox.grades.folds import measured, trials_of
from orebox.grades.missing.imputation import ImputationResult
from orebox.grades.samples import Samples
from orebox.validation.charts import class_means, classes, true_against_estimated
from orebox.validation.splits import (
    LABELS,
    Holdout,
    moments_table,
    percentile_table,
)


class ValidationResult(Record):
    method: str
    held_out: HeldOut

    @property
    def scores(self) -> dict[str, float]:
        return self.held_out.scores


def cross_validate(
    method: Estimator | str,
    samples: Samples,
    folds: int | ArrayLike = 5,
    feedback: Feedback | None = None,
    **holdout: Any,
) -> HeldOut:
    """Score a method on held-out holes. See `.scores`, and `.table` for each sample.

    `folds` is a count, or your own fold number for each sample. The other settings are those of
    `Validation`, such as `split="random"` and `repeats=7`. The samples' domains are taken as known
    everywhere, as those of wireframes are.
    """
    feedback, training = feedback or Feedback(), Training.model_validate({"method": method})
    if np.ndim(folds):
        numbers = np.asarray(folds)
        if holdout or numbers.shape != (len(samples),) or numbers.dtype.kind not in "iu":
            raise InputError("Your own folds need one whole number a sample, and no other split.")
        trials = trials_of(samples, numbers)
    else:
        trials = Validation.model_validate({"folds": folds, **holdout}).trials(samples, feedback)
    held_out = hold_out(training, samples, trials, feedback)
    report_caveats(training, samples, held_out, feedback)
    return held_out


class Validation(Holdout[ValidationResult]):
    """Hold holes out, train on the rest, and compare the estimates with the true grades.

    Anything automatic, such as the variogram, is worked out again without the held-out holes. So
    is the geology: logged units, and any shapes built from the holes.
    """

    name = "validation"
    title = "Validate"
    group = "Validate"
    per_estimate = True
    version = 2

    def run(
        self,
        samples: Samples,
        settings_of_model: Training,
        domains: Domains,
        feedback: Feedback,
        imputation: ImputationResult | None = None,
    ) -> ValidationResult:
        settings_of_model.report_unused(samples, feedback)
        trials = self.trials(samples, feedback.part(0, 0.05))
        leakage = Leakage(domains, imputation)
        held_out = hold_out(settings_of_model, samples, trials, feedback.part(0.05, 1), leakage)
        report_caveats(settings_of_model, samples, held_out, feedback)
        return ValidationResult(settings_of_model.method.title, held_out)

    def figures(self, result: ValidationResult, samples: Samples) -> list[Figure]:
        held_out, label = result.held_out, LABELS[self.split_for(samples)]
        first = held_out.table[held_out.table["repeat"] == 0]
        overall = {"Method": result.method, "Samples": len(first), **held_out.scores}
        figures: list[Figure] = [
            Table("Validation scores", pd.DataFrame([overall]), f"{label}. {EXPLANATION}"),
            true_against_estimated("True against estimated", samples.name, first),
            _error_against_distance(samples.name, first),
        ]
        if samples.domains is not None:
            figures.append(_by_domain(first))
        if "nearest log" in first:
            figures.append(right_unit(first, samples))
        if first["fold"].nunique() > 1:
            figures.append(self._by_fold(held_out))
        if self.repeats > 1:
            figures.append(_by_repeat(held_out))
        return figures + self._split_tables(samples, first)

    def _by_fold(self, held_out: HeldOut) -> Table:
        frame = held_out.scores_by("repeat", "fold").assign(**{SECONDS: held_out.seconds})
        frame[["repeat", "fold"]] += 1
        if self.repeats == 1:
            frame = frame.drop(columns="repeat")
        return Table("Scores by fold", frame.rename(columns={"repeat": "Repeat", "fold": "Fold"}))

    def _split_tables(self, samples: Samples, first: pd.DataFrame) -> list[Figure]:
        split, test = self.split_for(samples), np.zeros(len(samples), bool)
        test[first["sample"][first["fold"] == first["fold"].min()]] = True
        if split in ("holes", "blocks"):
            return []
        note = "Training and test sets should be alike. This is the first split."
        tables: list[Figure] = [Table("Percentiles", percentile_table(samples, test), note)]
        if split in ("ga", "ga-holes"):
            frame = moments_table(samples, test, self)
            tables.insert(0, Table("GA split against a random split", frame))
        return tables

    def shapes(self, result: ValidationResult, samples: Samples) -> list[Shape]:
        first = result.held_out.table[result.held_out.table["repeat"] == 0]
        rows, residual = first["sample"].to_numpy(), f"{samples.name}, estimate minus true"
        columns = {
            residual: (first["estimate"] - first["true"]).to_numpy(),
            samples.name: first["true"].to_numpy(),
            f"{samples.name}, held-out estimate": first["estimate"].to_numpy(),
            "Fold": pd.Categorical((first["fold"] + 1).astype(str)),
        }
        holes = {} if samples.holes is None else {"hole": samples.holes[rows]}
        attributes = pd.DataFrame(columns | holes)
        xyz = samples.xyz[rows]
        return [
            Points(
                name="Residuals", xyz=xyz, attributes=attributes, colour_by=residual, visible=False
            )
        ]


def report_caveats(
    training: Training, samples: Samples, held_out: HeldOut, feedback: Feedback
) -> None:
    """Say what would make a reader misjudge the scores."""
    blank = held_out.table["blank"]
    share = f"{100 * blank.mean():.3g}%"
    message = f"{share} of held-out samples got no estimate, and score as the mean."
    severity: Severity = "warning" if blank.mean() > 0.05 else "note"
    feedback.report(Finding("Blank estimates", message, severity, int(blank.sum())))
    message = "They are not scored, and none that is trained on comes from a held-out sample."
    feedback.report(Finding("Imputed grades", message, count=int((~measured(samples)).sum())))
    if training.variograms:
        message = "Your own variogram is used as it is in every fold, though it has seen all holes."
        feedback.report(Finding("Variogram not refitted", message))
    if samples.domains is not None:
        table = held_out.table
        misplaced = table["domain"].to_numpy() != samples.domains[table["sample"]]
        message = (
            "The geology was rebuilt without the held-out holes. It puts "
            f"{misplaced.mean():.0%} of their samples in another domain, which lowers the scores."
        )
        feedback.report(Finding("Domains between holes", message, count=int(misplaced.sum())))
    if not np.ptp(samples.values):
        feedback.report(Finding("Constant grade", "R² has no meaning, and is left blank."))


def _by_domain(table: pd.DataFrame) -> Table:
    rows = [{"Domain": name} | scores_of(own) for name, own in table.groupby("domain")]
    note = "The overall R² includes the differences between domains, so these are usually lower."
    return Table("Scores by domain", pd.DataFrame(rows), note)


def right_unit(table: pd.DataFrame, samples: Samples) -> Table:
    rows = table["sample"].to_numpy()
    logged = np.asarray(samples.domains)[rows]
    lengths = np.ones(len(rows)) if samples.lengths is None else samples.lengths[rows]
    right = {"Right (%)": table["domain"], "Nearest log right (%)": table["nearest log"]}
    frame = pd.DataFrame({title: 100 * lengths * (own == logged) for title, own in right.items()})
    size = "Samples" if samples.lengths is None else "Held-out length"
    sums = frame.assign(**{size: lengths}).groupby(logged).sum()
    sums = pd.concat([sums.sum().to_frame("All units").T, sums])
    shares = sums[list(right)].div(sums[size], axis=0)
    means = shares[1:].mean().to_frame("Mean of the units").T
    frame = pd.concat([sums[[size]].join(shares), means]).rename_axis("Unit").reset_index()
    note = "How much of each unit's held-out core the rebuilt geology puts in that unit."
    return Table("Right unit", frame, note)


def _by_repeat(held_out: HeldOut) -> Table:
    frame = held_out.scores_by("repeat").drop(columns=["repeat", "Samples"])
    spread = {"Mean": frame.mean(), "Standard deviation": frame.std()}
    spread["Range"] = frame.max() - frame.min()
    frame.index = [str(number + 1) for number in range(len(frame))]
    frame = pd.concat([frame, pd.DataFrame(spread).T]).rename_axis("Repeat").reset_index()
    return Table("Scores by repeat", frame, "Each repeat has a new split and a new seed.")


def _error_against_distance(grade: str, table: pd.DataFrame) -> Chart:
    distances = table["distance"].to_numpy()
    of = classes(distances, int(np.clip(len(table) // 50, 1, 10)))
    middles = pd.Series(distances).groupby(of).median().to_numpy()
    errors = (table["estimate"] - table["true"]).to_numpy()
    series = [
        Series("line", middles, class_means(np.abs(errors), of), "MAE"),
        Series("line", middles, class_means(errors, of), "ME"),
        Series("line", middles, class_means(table["true"].to_numpy(), of), "Mean true grade"),
    ]
    axes = Axis("Distance to the nearest training sample"), Axis(grade)
    note = "Errors follow the grade, so compare them with it."
    return Chart("Error against distance", *axes, series, note=note)
