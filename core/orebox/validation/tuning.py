"""A search over BoxRF's settings, after the tables of its paper."""

from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table
from orebox.base.record import Record
from orebox.base.settings import Length, in_words, setting
from orebox.base.text.docstrings import BOXRF_PAPER
from orebox.base.text.rounding import significant
from orebox.domains.domains import Domains
from orebox.estimators.boxrf import BoxRF
from orebox.estimators.estimator import Estimator
from orebox.estimators.heldout import Leakage
from orebox.estimators.training import Training
from orebox.grades.missing.imputation import ImputationResult
from orebox.grades.samples import Samples
from orebox.validation.ranking import SPREAD_NOTE, Contender, Options, contest, ranked_table, search
from orebox.validation.splits import LABELS, Holdout

# The paper's limits, scaled so that its best box is BoxRF's default in hole spacings. The widest
# range is ours: boxes that must reach between holes do better larger.
HOLE_SPACINGS = {"length": (1.5, 3, 9, 15), "width": (1.5, 3, 6, 12), "height": (0.75, 1.5, 3, 9)}


def _limits(side: str) -> Any:
    return setting(
        (),
        f"Box {side}s",
        f"Limits of the {side} ranges to try: 50, 100, 300 tries 50 to 100 and 100 to 300. With "
        "none, they follow from the hole spacing.",
        blank="From the hole spacing",
        unit="length",
    )


class TuningResult(Record):
    contenders: tuple[Contender, ...]

    @property
    def best(self) -> Training:
        return self.contenders[0].training


class BoxSearch[Result](Holdout[Result]):
    """The settings of BoxRF to try."""

    cited_paper = BOXRF_PAPER

    try_lengths: tuple[Length, ...] = _limits("length")
    try_widths: tuple[Length, ...] = _limits("width")
    try_heights: tuple[Length, ...] = _limits("height")
    try_trees: tuple[Annotated[int, Field(ge=1, le=500)], ...] = setting(
        (3, 7, 11, 15), "Trees", "The numbers of trees to try (T).", min_length=1
    )
    try_min_samples: tuple[Annotated[int, Field(ge=1)], ...] = setting(
        (3, 5), "Minimum samples in a box", "The values to try (MS).", min_length=1
    )
    try_reuse: tuple[Annotated[int, Field(ge=1, le=10)], ...] = setting(
        (1, 2), "Uses of a sample", "The values to try (NR).", min_length=1
    )
    try_powers: tuple[Annotated[float, Field(ge=0, le=10)], ...] = setting(
        (0.0, 1.0, 2.0, 3.0, 4.0, 5.0),
        "Powers",
        "Of inverse distance in a box.",
        min_length=1,
        advanced=True,
    )
    try_leaves: tuple[Literal["inverse distance", "median"], ...] = setting(
        ("inverse distance", "median"),
        "A box's estimate",
        "The rules to try.",
        min_length=1,
        advanced=True,
    )
    try_combining: tuple[Literal["skew", "median", "mean"], ...] = setting(
        ("skew", "median", "mean"),
        "Combine trees by",
        "The rules to try.",
        labels={"skew": "Skewed median"},
        min_length=1,
        advanced=True,
    )
    every_combination: bool = setting(
        False,
        "Try every combination",
        "Try the trees, samples and uses with every box size, as the paper does. It takes about "
        "15 times as long.",
    )

    @field_validator("try_lengths", "try_widths", "try_heights")
    @classmethod
    def _make_ranges(cls, limits: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(limits)) == 1:
            raise ValueError("Give at least two different limits, or none")
        return tuple(sorted(set(limits)))

    def stages(self, samples: Samples, **fixed: list[Any]) -> list[Options]:
        given = self.try_lengths, self.try_widths, self.try_heights
        sizes: Options = {
            side: list(pairwise(own or [significant(samples.spacing * n, 3) for n in spacings]))
            for (side, spacings), own in zip(HOLE_SPACINGS.items(), given, strict=True)
        }
        others: Options = {
            "trees": list(self.try_trees),
            "min_samples": list(self.try_min_samples),
            "reuse": list(self.try_reuse),
            "first_hit": [True, False],
        }
        return [sizes | others | fixed] if self.every_combination else [sizes, others | fixed]

    @property
    def rules(self) -> list[Options]:
        return [
            {"power": list(self.try_powers)},
            {"leaf": list(self.try_leaves)},
            {"combine": list(self.try_combining)},
        ]


class Tuning(BoxSearch[TuningResult]):
    """Try BoxRF with many box sizes and settings, and rank them on held-out holes.

    Box sizes are tried first, then the other settings with the best size, and last the power and
    the rules for a box and for the forest. Click a row to use it.
    """

    name = "tuning"
    title = "Search BoxRF's settings"
    group = "Validate"
    per_estimate = True
    version = 3

    def run(
        self,
        samples: Samples,
        settings_of_model: Training,
        domains: Domains,
        feedback: Feedback,
        imputation: ImputationResult | None = None,
    ) -> TuningResult:
        settings_of_model.report_unused(samples, feedback)
        trials = self.trials(samples, feedback.part(0, 0.01))
        leakage, own = Leakage(domains, imputation), settings_of_model.method

        def score(methods: list[Estimator], stage: Feedback) -> list[Contender]:
            trainings = [settings_of_model.replace(method=method) for method in methods]
            return contest(trainings, samples, trials, stage, leakage)

        start = own if isinstance(own, BoxRF) else BoxRF()
        contenders = search(start, self.stages(samples) + self.rules, score, feedback)
        if contenders[0].problem:
            raise InputError(f"None of the settings could be scored. {contenders[0].problem}")
        return TuningResult(
            tuple(Contender(one.training, one.scores, one.problem) for one in contenders)
        )

    def figures(self, result: TuningResult, samples: Samples) -> list[Figure]:
        choices = [contender.training for contender in result.contenders]
        labels = [box_labels(one.method) | _rule_labels(one.method) for one in choices]
        note = (
            f"{LABELS[self.split_for(samples)]}. Click a row to estimate with BoxRF and its "
            f"settings. {SPREAD_NOTE} The best of many tries is partly lucky, so its score is a "
            "little high."
        )
        frame = ranked_table(result.contenders, labels)
        return [Table("BoxRF's settings ranked", frame, note, choices)]


def box_labels(method: Estimator) -> dict[str, Any]:
    own = dict(method)
    return {side.title(): " to ".join(map(in_words, own[side])) for side in HOLE_SPACINGS} | {
        "Trees": own["trees"],
        "Minimum samples": own["min_samples"],
        "Uses": own["reuse"],
        "First box only": in_words(own["first_hit"]),
    }


def _rule_labels(method: Estimator) -> dict[str, Any]:
    own = dict(method)
    return {"Power": own["power"], "Box": own["leaf"], "Forest": own["combine"]}
