"""Several methods scored on the same trials, and ranked."""

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import Any

import pandas as pd

from orebox.base.errors import Cancelled, InputError
from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record
from orebox.estimators.estimator import Estimator
from orebox.estimators.heldout import Leakage, hold_out
from orebox.estimators.scores import R_SQUARED
from orebox.estimators.training import Training
from orebox.grades.folds import Trial
from orebox.grades.samples import Samples
from orebox.validation.charts import thinned

SPREAD = "R² spread"
SPREAD_NOTE = "The spread is the standard deviation of R² over the folds."
MOST_COMBINATIONS = 5000

Options = dict[str, list[Any]]


class Contender(Record):
    """One method's scores, or the problem that stopped it. `shown` is a few of its estimates."""

    training: Training
    scores: dict[str, float]
    problem: str = ""
    fold_scores: Array | None = None
    shown: pd.DataFrame | None = None


def contest(
    trainings: Sequence[Training],
    samples: Samples,
    trials: Sequence[Trial],
    feedback: Feedback,
    leakage: Leakage,
) -> list[Contender]:
    """Best first. One that fails comes last, and does not stop the rest."""
    contenders = []
    for number, training in enumerate(trainings):
        label = f"{training.method.title} ({number + 1} of {len(trainings)})"
        stage = feedback.stage(number, len(trainings), label)
        try:
            held_out = hold_out(training, samples, trials, stage, leakage)
        except Cancelled:
            raise
        except Exception as error:  # A plugin's method can raise anything.
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            contenders.append(Contender(training, {}, f"{kind}{error}"))
            continue
        by_fold = held_out.scores_by("repeat", "fold")[R_SQUARED]
        scores = held_out.scores
        scores = {R_SQUARED: scores[R_SQUARED], SPREAD: float(by_fold.std())} | scores
        shown = thinned(held_out.table[["true", "estimate"]]).reset_index(drop=True)
        contenders.append(Contender(training, scores, "", by_fold.to_numpy(), shown))
    return ranked(contenders)


def search(
    best: Estimator,
    stages: Sequence[Options],
    score: Callable[[list[Estimator], Feedback], list[Contender]],
    feedback: Feedback,
) -> list[Contender]:
    """Each stage tries every combination of its options on the best so far. Best first.

    A setting that starts outside its options starts from their middle instead.
    """
    for options in stages[1:]:
        unlisted = {name: own for name, own in options.items() if getattr(best, name) not in own}
        best = best.replace(**{name: own[len(own) // 2] for name, own in unlisted.items()})
    contenders: list[Contender] = []
    for number, options in enumerate(stages):
        tried = {contender.training.method for contender in contenders}
        methods = [method for method in _variants(best, options) if method not in tried]
        contenders = ranked(contenders + score(methods, feedback.stage(number, len(stages))))
        best = contenders[0].training.method
    return contenders


def _variants(method: Estimator, options: Options) -> list[Estimator]:
    if (count := prod(map(len, options.values()))) > MOST_COMBINATIONS:
        raise InputError(
            f"That is {count:,} combinations, and the limit is {MOST_COMBINATIONS:,}. Try fewer."
        )
    changes = (dict(zip(options, values, strict=True)) for values in product(*options.values()))
    return list(dict.fromkeys(method.replace(**change) for change in changes))


def ranked(contenders: Sequence[Contender]) -> list[Contender]:
    """By RMSE, which gives the order of R² and is defined even for a constant grade."""
    return sorted(contenders, key=lambda contender: contender.scores.get("RMSE", float("inf")))


def ranked_table(contenders: Sequence[Contender], labels: Sequence[dict]) -> pd.DataFrame:
    """A row for each, in which its `labels` come before its scores."""
    frame = pd.DataFrame(
        {"Rank": None if contender.problem else rank} | label | contender.scores
        for rank, (contender, label) in enumerate(zip(contenders, labels, strict=True), 1)
    ).astype({"Rank": "Int64"})
    problems = [contender.problem for contender in contenders]
    return frame.assign(Problem=problems) if any(problems) else frame
