"""The step that tests the labelling against logs that it has not seen."""

from dataclasses import replace

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.findings import Finding
from orebox.base.record import Array, Record
from orebox.base.settings import setting
from orebox.base.step import Step
from orebox.geometry.kdtree import build_tree, k_nearest, nearest
from orebox.mwd.cleaning.cleaning import CleanedReadings
from orebox.mwd.labelling.contact_surfaces import FEWEST_CONTACTS
from orebox.mwd.labelling.decoding import Decoding, decode, from_contacts
from orebox.mwd.labelling.labels import Labels
from orebox.mwd.pairing.logs import ENDS, STARTS
from orebox.mwd.pairing.pairing import SURROUNDINGS, Pairs
from orebox.mwd.profiles import Profiles
from orebox.mwd.readings.channels import APR
from orebox.mwd.training.model import Recipe, UnitModel, train_model
from orebox.mwd.validation import scores

COMPANIONS = 40  # the blast holes labelled along with each held-out one, as its neighbours
TITLES = {"multivariate": "All channels", "apr": "APR signature"}
LOGS_ONLY, READINGS_ONLY = "Logs only", "Readings only"
LEAST_GAIN = 0.005


class HeldOutLabels(Record):
    """`table` has a row for each approach and paired cell: what was logged, and what was said."""

    table: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        return scores.summary(self.table)


class LabelValidation(Step[HeldOutLabels]):
    """Hide each logged hole, with every blast hole paired to it, and see if it is labelled right.

    The model is trained afresh each time, by both approaches. Beside them stand the scores of the
    other logs with no readings, and of the readings with no order or contacts to guide them. The
    log is a few metres from the hole, so where a contact dips, some of the error is the log's.
    """

    name = "label_validation"
    title = "Validate labels"
    group = "Blast holes"
    version = 3

    most_rounds: int = setting(
        30,
        "Maximum rounds",
        "With more logged holes than this, several are held out at a time.",
        ge=2,
        advanced=True,
    )

    def run(
        self,
        cleaned: CleanedReadings,
        pairs: Pairs,
        classifier: UnitModel,
        labels: Labels,
        feedback: Feedback,
    ) -> HeldOutLabels:
        profiles = cleaned.profiles
        logs = list(pairs.per_cell("hole").categories)
        own = classifier.recipe.approach
        approaches = [name for name in TITLES if name != "apr" or APR in profiles.values]
        approaches.sort(key=lambda name: name != own)
        message = "The readings give no APR, so only the multivariate approach is tested."
        feedback.report(Finding("One approach", message, count=len(TITLES) - len(approaches)))
        rounds = min(self.most_rounds, len(logs))
        trials = [
            (replace(classifier.recipe, approach=approach), logs[start::rounds])
            for approach in approaches
            for start in range(rounds)
        ]

        def attempt(trial: tuple[Recipe, list[str]], inner: Feedback) -> pd.DataFrame:
            try:
                baselines = trial[0].approach == own
                return _held_out(profiles, pairs, *trial, labels.decoding, baselines, inner)
            except InputError:
                raise InputError(
                    f"With {trial[1][0]} held out, too little is left to learn from. Validation "
                    "needs at least two logged holes, each with blast holes of its own."
                ) from None

        table = pd.concat(feedback.map(attempt, trials), ignore_index=True)
        feedback.report(_verdict(table, TITLES[own]))
        return HeldOutLabels(table)

    def figures(self, result: HeldOutLabels) -> list[Figure]:
        table = result.table
        approaches = list(table[table["approach"] != LOGS_ONLY].groupby("approach", sort=False))
        curves = [scores.calibration(rows) for _, rows in approaches]
        series = [
            Series(kind, said, right, name, counts if kind == "points" else None)
            for (name, _), (said, right, counts) in zip(approaches, curves, strict=True)
            for kind in ("line", "points")
        ]
        ends = np.array([min(said.min() for said, _, _ in curves), 1])
        note = (
            "Each logged hole was labelled by a model that saw neither it nor its blast holes. "
            f"What the readings add is the lead over '{LOGS_ONLY}'."
        )
        return [
            Table("Scores", result.summary, note),
            Table("Right per unit (%)", scores.share_right(table, "logged", "Unit")),
            *(
                Table(f"Confusion: {name}", scores.confusion(rows), "Counts of resampled readings.")
                for name, rows in approaches
            ),
            Table("Contact depth error", scores.contact_table(table), "Positive is too deep."),
            Chart(
                "Calibration",
                Axis("Probability given"),
                Axis("Agrees with log"),
                [Series("guide", ends, ends), *series],
                note="On the dashed line, a probability means what it says. Middling ones lie at "
                "contacts, where a log metres away is often wrong too, so they fall short.",
            ),
            Table("Right per logged hole (%)", scores.share_right(table, "log", "Logged hole")),
        ]


def _held_out(
    profiles: Profiles,
    pairs: Pairs,
    recipe: Recipe,
    logs: list[str],
    decoding: Decoding,
    baselines: bool,
    feedback: Feedback,
) -> pd.DataFrame:
    examples, sources = pairs.per_cell("unit"), pairs.per_cell("hole")
    tested = sources.isin(logs)
    hidden, paired = (
        np.bincount(profiles.hole_of[cells], minlength=len(profiles.holes)) > 0
        for cells in (tested, pairs.rows >= 0)
    )
    if not (paired & ~hidden).any():
        raise InputError("No paired hole is left.")
    cells = (paired & ~hidden)[profiles.hole_of]
    others = pairs.logs[~pairs.logs["hole"].isin(logs)]
    learnt = pairs.examples(profiles)[cells], sources.codes[cells]
    model = train_model(profiles.only(paired & ~hidden), *learnt, others, recipe)
    around = _with_companions(profiles, hidden)
    bench, among = profiles.only(around), tested[around[profiles.hole_of]]
    decoded = decode(model, bench, decoding, feedback)
    answers = {TITLES[recipe.approach]: (decoded.units, decoded.probabilities)}
    if baselines:
        probabilities = _from_logs(model, bench, others.dropna(), feedback)
        answers[LOGS_ONLY] = probabilities.argmax(axis=1), probabilities
        unguided = replace(model, stratigraphy=model.stratigraphy.unordered())
        decoded = decode(unguided, bench, replace(decoding, use_neighbours=False), feedback)
        answers[READINGS_ONLY] = decoded.units, decoded.probabilities
    return pd.concat(
        pd.DataFrame(
            {
                "approach": title,
                "log": sources[tested].astype(str),
                "hole": profiles.holes[profiles.hole_of[tested]],
                "depth": profiles.depths[tested],
                "logged": examples[tested].astype(str),
                "label": np.array(model.units)[units[among]],
                "probability": probabilities[among, units[among]],
            }
        )
        for title, (units, probabilities) in answers.items()
    )


def _from_logs(model: UnitModel, bench: Profiles, logs: pd.DataFrame, feedback: Feedback) -> Array:
    """By the contact surfaces, or with none by the nearest log, or else the commonest unit."""
    layered = (
        model.classifier.forest is None and len(model.stratigraphy.contacts) >= FEWEST_CONTACTS
    )
    if layered and model.stratigraphy.layers.any():
        return from_contacts(model, bench, feedback)
    probabilities = np.tile(model.classifier.shares, (len(bench.depths), 1))
    logs, xyz = logs[logs["unit"].isin(model.units)], bench.positions(bench.hole_of, bench.depths)
    placed = np.flatnonzero(np.isfinite(xyz).all(axis=1))
    if len(logs) and len(placed):
        tree = build_tree((logs[STARTS].to_numpy() + logs[ENDS].to_numpy()) / 2)
        rows = nearest(tree, xyz[placed], within=SURROUNDINGS * bench.metre)[1]
        units = pd.Index(model.units).get_indexer(logs["unit"])[rows[rows >= 0]]
        probabilities[placed[rows >= 0]] = np.eye(len(model.units))[units]
    return probabilities


def _verdict(table: pd.DataFrame, title: str) -> Finding:
    """The readings add something if their lead stands clear of its scatter from log to log, and
    alone they do better than always naming the commonest unit."""
    right = (table["label"] == table["logged"]).groupby([table["log"], table["approach"]])
    by_log, counts = right.mean().unstack(), right.size().unstack()[title]
    overall = by_log.mul(counts, axis=0).sum() / counts.sum()
    lead = overall[title] - overall[LOGS_ONLY]
    scatter = np.sqrt(np.sum((counts * (by_log[title] - by_log[LOGS_ONLY] - lead)) ** 2))
    figures = (
        f"{overall[title]:.1%} of held-out readings are right, against {overall[LOGS_ONLY]:.1%} "
        f"from the logs only and {overall[READINGS_ONLY]:.1%} from the readings only."
    )
    guess = table["logged"].value_counts(normalize=True).max()
    if lead > max(LEAST_GAIN, scatter / counts.sum()) and overall[READINGS_ONLY] > guess:
        return Finding("What the readings add", figures)
    advice = "On these logs the labels are no better for the readings."
    return Finding("Readings add nothing", f"{figures} {advice}", "warning")


def _with_companions(profiles: Profiles, wanted: Array) -> Array:
    placed, around = np.isfinite(profiles.collars).all(axis=1), wanted.copy()
    if (wanted & placed).any():
        tree, count = build_tree(profiles.collars[placed]), min(COMPANIONS, int(placed.sum()))
        distances, rows = k_nearest(tree, profiles.collars[wanted & placed], count)
        around[np.flatnonzero(placed)[rows[distances < SURROUNDINGS * profiles.metre]]] = True
    return around
