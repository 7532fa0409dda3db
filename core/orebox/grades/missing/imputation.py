"""Imputation: missing grades are filled from the most similar samples, and flagged."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.findings import Finding
from orebox.base.record import Array, Record
from orebox.base.settings import setting
from orebox.base.shapes import Points, Shape
from orebox.base.step import Step
from orebox.base.text.docstrings import LSSVR_PAPER
from orebox.composites.composites import Composites
from orebox.geometry.kdtree import build_tree, nearest
from orebox.grades.folds import deal
from orebox.grades.missing.gaps import TRIED_NEIGHBOURS, Gaps
from orebox.grades.samples import Samples

XYZ = ["x", "y", "z"]
SCATTERED, WHOLE_HOLES = "Scattered values", "Whole holes"


class ImputationResult(Record):
    """The composites' table with its gaps filled. `flags` has a column for every grade."""

    table: pd.DataFrame
    flags: pd.DataFrame
    codes: tuple[str, ...]
    neighbours: int
    trials: pd.DataFrame

    def flagged_table(self) -> pd.DataFrame:
        """The table, with a yes or no column for each grade that has imputed values."""
        return pd.concat([self.table, self.used_flags().add_suffix(" imputed")], axis=1)

    def refill(self, samples: Samples, feedback: Feedback) -> Samples:
        """Impute afresh from these samples alone, so that none of the others can leak in."""
        if samples.imputed is None or not samples.imputed.any():
            return samples
        rows = nearest(build_tree(self.table[XYZ].to_numpy()), samples.xyz)[1]
        grades = list(self.flags)
        own = self.table.iloc[rows].reset_index(drop=True)
        own[grades] = own[grades].mask(self.flags.to_numpy()[rows])
        own[samples.name] = np.where(samples.imputed, np.nan, samples.values)
        if samples.domains is not None:
            own["domain"] = samples.domains
        gaps = Gaps.of(own, [samples.name], grades, self.codes)
        values = gaps.filled(samples.imputed, self.neighbours, feedback)[:, 0]
        known = ~np.isnan(values)
        return samples.take(known).replace(values=values[known])

    def used_flags(self) -> pd.DataFrame:
        return self.flags.loc[:, self.flags.any()]


def impute(
    table: pd.DataFrame, grades: Sequence[str], codes: Sequence[str] = (), donors: int = 8
) -> ImputationResult:
    """Fill the gaps in the `grades` of a table that has x, y and z, and perhaps hole and domain."""
    if absent := [name for name in (*XYZ, *grades, *codes) if name not in table]:
        raise InputError(f"The table has no column named {', '.join(absent)}.")
    table = table.reset_index(drop=True)
    return Imputation(donors=donors).fill(table, tuple(grades), tuple(codes), Feedback())


class Imputation(Step[ImputationResult]):
    """Fill missing grades from the samples most alike in position, rock and other grades (WKNN).

    Use it where one element was assayed less often than the others. Imputed grades are flagged,
    and validation never scores against them. Ground with no assay at all is not filled.
    """

    name = "imputation"
    title = "Fill missing grades"
    cited_paper = LSSVR_PAPER
    group = "Samples"
    per_estimate = True

    impute: tuple[str, ...] = setting(
        (), "Grades to fill", "With none chosen, every grade is filled.", choices="tables.grades"
    )
    donors: int = setting(
        8, "Donors (K)", "How many similar samples a missing grade is drawn from.", ge=1, le=100
    )

    def run(self, composites: Composites, feedback: Feedback) -> ImputationResult:
        asked = map(composites.grade_named, self.impute)
        grades = (composites.synonyms.get(name, (name,))[0] for name in asked)
        named = self.replace(impute=tuple(dict.fromkeys(grades)))
        return named.fill(composites.table, composites.grades, composites.codes, feedback)

    def fill(
        self,
        table: pd.DataFrame,
        grades: tuple[str, ...],
        codes: tuple[str, ...],
        feedback: Feedback,
    ) -> ImputationResult:
        missing = table[list(grades)].isna()
        assayed = ~missing.all(axis=1).to_numpy()
        chosen = [
            name
            for name in grades
            if name in (self.impute or grades) and missing[name][assayed].any()
        ]
        filled, gaps = table.copy(), Gaps.of(table, chosen, grades, codes)
        filled[chosen] = gaps.filled(assayed, self.donors, feedback.part(0, 0.6))
        trials = [
            gaps.trial(hidden, self._tried(), feedback.part(0.6, 1).stage(number, 2)).assign(
                Hidden=kind
            )
            for number, (kind, hidden) in enumerate(_hidden(table).items())
        ]
        for grade in chosen:
            wanted = missing[grade].to_numpy() & assayed
            _report(grade, wanted, filled[grade].notna().to_numpy(), feedback)
        if not chosen:
            message = "No sample has one grade measured and a chosen grade missing."
            feedback.report(Finding("Nothing to impute", message))
        flags = missing & filled[list(grades)].notna()
        tried = pd.concat([pd.DataFrame(), *filter(len, trials)])
        if len(tried):
            tried = tried.sort_values("Grade", key=pd.Index(chosen).get_indexer, kind="stable")
        return ImputationResult(filled, flags, codes, self.donors, tried.reset_index(drop=True))

    def _tried(self) -> list[int]:
        return sorted({*TRIED_NEIGHBOURS, self.donors})

    def figures(self, result: ImputationResult) -> list[Figure]:
        figures: list[Figure] = [
            Table("Imputed grades", _summary(result)),
            Table("Samples with flags", result.flagged_table()),
        ]
        if len(result.trials):
            figures.append(self._trial_table(result.trials))
            figures += [_trial_chart(*group) for group in result.trials.groupby("Grade")]
        return figures

    def _trial_table(self, trials: pd.DataFrame) -> Table:
        frame = knn_comparison(trials)
        note = (
            "A fifth of the measured values were hidden, then imputed. If your gaps are whole "
            "holes, trust those rows. Click a row to use its K."
        )
        choices = [self.replace(donors=int(count)) for count in frame["K"]]
        return Table("WKNN against plain KNN", frame, note, choices)

    def shapes(self, result: ImputationResult) -> list[Shape]:
        flags = result.used_flags()
        if flags.empty:
            return []
        rows = flags.any(axis=1).to_numpy()
        attributes = flags[rows].add_suffix(" imputed").reset_index(drop=True)
        if "hole" in result.table:
            attributes["hole"] = result.table["hole"].to_numpy()[rows]
        xyz = result.table[XYZ].to_numpy()[rows]
        colour_by = attributes.columns[0]
        return [Points(name="Imputed samples", xyz=xyz, attributes=attributes, colour_by=colour_by)]


def knn_comparison(trials: pd.DataFrame) -> pd.DataFrame:
    keys, errors = ["Grade", "Hidden", "K"], ["MAE", "Error variance"]
    weighted, plain = (trials[trials["Method"] == name] for name in ("WKNN", "KNN"))
    frame = weighted[keys + errors].merge(
        plain[keys + errors], on=keys, suffixes=(", WKNN", ", KNN")
    )
    means = trials.loc[trials["K"] == 0, ["Grade", "Hidden", "MAE"]]
    return frame.merge(means.rename(columns={"MAE": "MAE, column mean"}))


def _hidden(table: pd.DataFrame) -> dict[str, Array]:
    """Masks of a fifth of the rows."""
    masks = {SCATTERED: np.random.default_rng(0).permutation(len(table)) % 5 == 0}
    if "hole" in table and 1 < table["hole"].nunique() < len(table):
        masks[WHOLE_HOLES] = deal(pd.factorize(table["hole"])[0], 5, 0) == 0
    return masks


def _report(grade: str, wanted: Array, known: Array, feedback: Feedback) -> None:
    filled, left = int((wanted & known).sum()), int((wanted & ~known).sum())
    share = filled / max(1, int(known.sum()))
    message = f"{share:.0%} of the {grade} values are now imputed, not measured."
    feedback.report(
        Finding("Grades imputed", message, "warning" if share > 0.5 else "note", filled)
    )
    message = f"{grade} stays missing in domains where it was never measured."
    feedback.report(Finding("Grades not imputed", message, count=left))


def _summary(result: ImputationResult) -> pd.DataFrame:
    values = result.table[list(result.flags)]
    measured, imputed = values.mask(result.flags), values.where(result.flags)
    columns = {
        "Measured": measured.count(),
        "Imputed": imputed.count(),
        "Still missing": values.isna().sum(),
        "Mean measured": measured.mean(),
        "Mean imputed": imputed.mean(),
    }
    return pd.DataFrame(columns).rename_axis("Grade").reset_index()


def _trial_chart(grade: object, trials: pd.DataFrame) -> Chart:
    series = [
        Series("line", own["K"].to_numpy(), own["MAE"].to_numpy(), f"{method}, {kind.lower()}")
        for (kind, method), own in trials[trials["K"] > 0].groupby(["Hidden", "Method"])
    ]
    axes = Axis("Donors (K)"), Axis("MAE")
    return Chart(f"Imputation error: {grade}", *axes, series)
