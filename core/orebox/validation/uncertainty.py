"""P10 and P90 for any method, from its errors on held-out holes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.findings import Finding
from orebox.base.record import Array, Record
from orebox.base.settings import setting
from orebox.base.step import Step
from orebox.domains.domains import Domains
from orebox.estimators.estimator import Estimator
from orebox.estimators.heldout import AS_GIVEN, Leakage, hold_out
from orebox.estimators.training import Training
from orebox.geometry.kdtree import nearest
from orebox.grades.folds import hold_out_groups
from orebox.grades.missing.imputation import ImputationResult
from orebox.grades.samples import Samples, as_points, rows_by_label
from orebox.validation.charts import class_means, classes, thinned
from orebox.validation.quantiles import QuantileCurves, fit_curves
from orebox.validation.validation import Validation

LEVELS = (0.025, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.975)
P10, P90 = LEVELS.index(0.1), LEVELS.index(0.9)
LEAST_SAMPLES = 30
DOMAIN_SAMPLES, DOMAIN_HOLES = 50, 5
HALF_TRUSTED_HOLES = 20
SOUND_COVERAGE = (75, 85)


class Bands(Record):
    """Curves for the whole deposit, and for each domain with enough samples to have its own.

    A few holes say little of their domain's errors, so a domain's curves count only as far as its
    `trust`, from 0 to 1, and the deposit's make up the rest.
    """

    pooled: QuantileCurves
    own: dict[str, QuantileCurves]
    trust: dict[str, float]

    @classmethod
    def fit(cls, errors: pd.DataFrame, feedback: Feedback) -> Bands:
        def curves(part: pd.DataFrame) -> QuantileCurves:
            truth, estimates, distances = part[["true", "estimate", "distance"]].to_numpy().T
            holes = part["group"].nunique()
            return fit_curves(truth, estimates, distances, holes, LEVELS, feedback.part(0, 0))

        domains = errors.groupby("domain") if errors["domain"].nunique() > 1 else []
        parts = {str(name): part for name, part in domains if _is_enough(part)}
        own = {name: curves(part) for name, part in parts.items()}
        return cls(curves(errors), own, {name: _trust(part) for name, part in parts.items()})

    def at(self, estimates: Array, distances: Array, domains: Array | None) -> Array:
        """A column for each of `LEVELS`. P10 to P90 always holds the estimate."""
        grades = self.pooled.at(estimates, distances)
        for name, rows in rows_by_label(domains).items() if domains is not None else ():
            if name in self.own:
                own = self.own[name].at(estimates[rows], distances[rows])
                grades[rows] += self.trust[name] * (own - grades[rows])
        grades[:, : P10 + 1] = np.minimum(grades[:, : P10 + 1], estimates[:, np.newaxis])
        grades[:, P90:] = np.maximum(grades[:, P90:], estimates[:, np.newaxis])
        return grades


def _is_enough(errors: pd.DataFrame) -> bool:
    return len(errors) >= DOMAIN_SAMPLES and errors["group"].nunique() >= DOMAIN_HOLES


def _trust(errors: pd.DataFrame) -> float:
    holes = errors["group"].nunique()
    return holes / (holes + HALF_TRUSTED_HOLES)


class UncertaintyResult(Record):
    """`checks` has the held-out samples, and `quantiles` theirs, from the other folds alone."""

    samples: Samples
    bands: Bands
    checks: pd.DataFrame
    quantiles: Array

    def bounds(
        self, xyz: ArrayLike, estimates: ArrayLike, domains: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """P10 and P90 of the grade of a sample at each position. NaN where the estimate is."""
        points, values = as_points(xyz), np.asarray(estimates, dtype=np.float64)
        if values.shape != (len(points),):
            raise InputError(f"There are {len(points):,} positions and {values.size:,} estimates.")
        labels = None if domains is None else np.asarray(domains, dtype=object)
        grades = self.bands.at(values, nearest(self.samples.tree, points)[0], labels)
        return grades[:, P10].copy(), grades[:, P90].copy()

    @property
    def coverage(self) -> pd.DataFrame:
        """Where the true grades fell, in all and by thirds of estimate and of distance."""
        parts = {"All": np.ones(len(self.checks), bool)}
        for column, names in {
            "estimate": ("Low estimates", "Medium estimates", "High estimates"),
            "distance": ("Near the data", "At a medium distance", "Far from the data"),
        }.items():
            ranks = self.checks[column].rank(method="first").to_numpy() - 1
            third = 3 * ranks // len(ranks)
            parts |= {name: third == number for number, name in enumerate(names)}
        if self.checks["domain"].nunique() > 1:
            domains = self.checks["domain"].to_numpy()
            parts |= {f"Domain {name}": domains == name for name in np.unique(domains)}
        below, above = self.outside(P10, P90)
        return pd.DataFrame(
            {
                "Held-out samples": name,
                "Count": int(rows.sum()),
                "Below P10 (%)": 100 * below[rows].mean(),
                "P10 to P90 (%)": 100 * (~below & ~above)[rows].mean(),
                "Above P90 (%)": 100 * above[rows].mean(),
                "Mean width": (self.quantiles[rows, P90] - self.quantiles[rows, P10]).mean(),
            }
            for name, rows in parts.items()
        )

    def outside(self, low: int, high: int) -> tuple[Array, Array]:
        """Which true grades lie below one of the levels, and which above another."""
        truth = self.checks["true"].to_numpy()
        rounding = 1e-9 * np.abs(truth)
        return truth + rounding < self.quantiles[:, low], truth - rounding > self.quantiles[:, high]


def calibrate(
    method: Estimator | str, samples: Samples, feedback: Feedback | None = None
) -> UncertaintyResult:
    """Learn a method's errors on held-out holes. See `.bounds` and `.coverage`."""
    training = Training.model_validate({"method": method})
    return Uncertainty().calibrate(training, samples, feedback or Feedback())


class Uncertainty(Step[UncertaintyResult]):
    """Add P10 and P90 to the block model, learnt from the method's errors on held-out holes.

    Eight in ten new samples drilled in a block should fall between them. They describe a sample's
    grade: a block's mean grade varies much less.
    """

    name = "uncertainty"
    title = "Uncertainty"
    group = "Validate"
    per_estimate = True

    calibration_folds: int = setting(
        5, "Folds", "Each is held out in turn.", ge=2, le=100, advanced=True
    )

    def run(
        self,
        samples: Samples,
        settings_of_model: Training,
        domains: Domains,
        feedback: Feedback,
        imputation: ImputationResult | None = None,
    ) -> UncertaintyResult:
        settings_of_model.report_unused(samples, feedback)
        return self.calibrate(settings_of_model, samples, feedback, Leakage(domains, imputation))

    def calibrate(
        self,
        training: Training,
        samples: Samples,
        feedback: Feedback,
        leakage: Leakage = AS_GIVEN,
    ) -> UncertaintyResult:
        trials = Validation(folds=self.calibration_folds).trials(samples, feedback.part(0, 0))
        table = hold_out(training, samples, trials, feedback.part(0, 0.8), leakage).table
        table = table.assign(group=hold_out_groups(samples)[table["sample"]])
        errors = table[~table["blank"]].reset_index(drop=True)
        if len(errors) < LEAST_SAMPLES or errors["fold"].nunique() < 2:
            raise InputError(
                f"Only {len(errors)} held-out samples got an estimate. P10 and P90 need at least "
                f"{LEAST_SAMPLES}, from several holes."
            )
        quantiles = _from_other_folds(errors, feedback.part(0.8, 0.97))
        result = UncertaintyResult(
            samples, Bands.fit(errors, feedback.part(0.97, 1)), errors, quantiles
        )
        _report(result, feedback)
        return result

    def figures(self, result: UncertaintyResult) -> list[Figure]:
        note = (
            "Each fold is checked against P10 and P90 learnt from the other folds. Ideally 10% "
            "fall below, 80% between and 10% above. This is not the spread of a block's mean."
        )
        table = Table("Coverage of P10 to P90", result.coverage, note)
        return [_calibration_chart(result), table, _band_chart(result)]


def _from_other_folds(errors: pd.DataFrame, feedback: Feedback) -> Array:
    quantiles, folds = np.empty((len(errors), len(LEVELS))), errors.groupby("fold")
    for number, (_, own) in enumerate(folds):
        stage = feedback.stage(number, len(folds))
        columns = (own[name].to_numpy() for name in ("estimate", "distance", "domain"))
        quantiles[own.index] = Bands.fit(errors.drop(own.index), stage).at(*columns)
    return quantiles


def _report(result: UncertaintyResult, feedback: Feedback) -> None:
    covered = result.coverage["P10 to P90 (%)"][0]
    if not SOUND_COVERAGE[0] <= covered <= SOUND_COVERAGE[1]:
        message = (
            f"P10 to P90 holds {covered:.0f}% of held-out samples, not 80%. There may be too few "
            "holes to learn from, or many samples with one grade."
        )
        feedback.report(Finding("P10 and P90 are rough", message, "warning"))
    domains = set() if result.samples.domains is None else set(result.samples.domains)
    if len(domains) > 1 and (small := sorted(domains - set(result.bands.own))):
        message = f"The errors of all domains together are used for {', '.join(small)}."
        feedback.report(Finding("Domains too small to calibrate", message, count=len(small)))


def _calibration_chart(result: UncertaintyResult) -> Chart:
    pairs = [(low, len(LEVELS) - 1 - low) for low in range(len(LEVELS) // 2)]
    stated = np.array([100 * (LEVELS[high] - LEVELS[low]) for low, high in pairs])
    held = np.array([100 * np.mean(~np.logical_or(*result.outside(*pair))) for pair in pairs])
    ends = np.array([0.0, 100.0])
    series = [
        Series("line", stated, held, "Held-out samples"),
        Series("points", stated, held, "Held-out samples"),
        Series("guide", ends, ends),
    ]
    axes = Axis("Share that a range should hold (%)"), Axis("Held (%)")
    return Chart("Calibration", *axes, series, note="Points below the diagonal are too confident.")


def _band_chart(result: UncertaintyResult) -> Chart:
    estimates, shown = result.checks["estimate"].to_numpy(), thinned(result.checks)
    of = classes(estimates, 30)
    series = [Series("points", shown["estimate"].to_numpy(), shown["true"].to_numpy(), "Samples")]
    for label, level in {"P10": P10, "P90": P90}.items():
        means = class_means(estimates, of), class_means(result.quantiles[:, level], of)
        series.append(Series("line", *means, label))
    axes = Axis(f"Estimated {result.samples.name}"), Axis(f"True {result.samples.name}")
    return Chart("P10 and P90 against the estimate", *axes, series)
