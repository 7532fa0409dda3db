"""The step that trains the model."""

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.findings import Finding
from orebox.base.settings import setting
from orebox.base.step import Step
from orebox.mwd.cleaning.cleaning import CleanedReadings
from orebox.mwd.corrections import CorrectedCells
from orebox.mwd.pairing.pairing import Pairs
from orebox.mwd.profiles import Profiles
from orebox.mwd.readings.channels import APR, DERIVED, is_scaled
from orebox.mwd.training.classifier import WINDOWS, Approach
from orebox.mwd.training.model import Recipe, UnitModel, train_model

LEAST_SKILL = 0.05


class UnitTraining(Step[UnitModel]):
    """Learn what each logged unit is like to drill, with a Gaussian process.

    The multivariate approach uses every channel. The APR approach uses only the shape of the
    adjusted penetration rate, which finds a soft-to-hard contact but seldom tells subtle units
    apart. Where holes cross many thin beds, extra trees join in. The model can be saved, and
    labels the next bench without logs.
    """

    name = "classifier"
    title = "Train on the logs"
    group = "Blast holes"
    version = 3

    approach: Approach = setting(
        "multivariate",
        "Approach",
        "Learn from all the channels, or from the adjusted penetration rate (APR) alone.",
        labels={"multivariate": "All channels", "apr": "APR signature"},
    )
    channels: tuple[str, ...] = setting(
        (),
        "Channels",
        "The channels for the multivariate approach. With none chosen, it uses all of them.",
        choices="readings.channels",
        advanced=True,
    )
    keep_order: bool = setting(
        True,
        "Expect the logged order",
        "Where the logs always have one unit above another, it takes clear readings to label them "
        "the other way up.",
    )

    def run(
        self,
        cleaned: CleanedReadings,
        pairs: Pairs,
        feedback: Feedback,
        corrections: CorrectedCells | None = None,
    ) -> UnitModel:
        recipe = Recipe(self.approach, self._channels(cleaned.profiles), self.keep_order)
        examples, sources = pairs.examples(cleaned.profiles), pairs.per_cell("hole").codes
        examples = corrections.over(examples) if corrections else examples
        certain = corrections.rows >= 0 if corrections else None

        def train(recipe: Recipe, _: Feedback) -> UnitModel:
            return train_model(cleaned.profiles, examples, sources, pairs.logs, recipe, certain)

        # On a worker the algebra has one thread: quicker at this size, and the same everywhere.
        [model] = feedback.map(train, [recipe])
        for finding in _findings(model, pairs):
            feedback.report(finding)
        return model

    def figures(self, result: UnitModel) -> list[Figure]:
        classifier = result.classifier
        lengths = classifier.process.length_scales
        names = list(classifier.channels)
        if classifier.approach == "apr":
            names = [
                f"{abs(below):g} m {'below' if below > 0 else 'above'}" if below else f"{APR} here"
                for below in WINDOWS["apr"]
            ]
        relevance = 100 / lengths / np.sum(1 / lengths)
        places = np.arange(len(names))
        note = (
            "Relevance is the inverse of the length scale: the change in a channel, in standard "
            "deviations, that it takes to change the answer."
        )
        table = pd.DataFrame(
            {"Channel": names, "Length scale": lengths, "Relevance (%)": relevance}
        )
        return [
            Chart(
                "Relevance of each channel",
                Axis("", ticks=list(zip(places.tolist(), names, strict=True))),
                Axis("Relevance (%)"),
                [Series("bars", np.arange(len(names) + 1) - 0.5, relevance)],
                note=note,
            ),
            Table("Length scales", table.round(2), note),
            _units_table(result),
            *_contradictions_table(result),
        ]

    def _channels(self, profiles: Profiles) -> tuple[str, ...]:
        known = {name.casefold(): name for name in profiles.values}
        if unknown := [name for name in self.channels if name.casefold() not in known]:
            raise InputError(
                f"There is no channel '{unknown[0]}'. Choose from {', '.join(known.values())}."
            )
        # The derived channels add nothing to those they come from, and would blur their relevance.
        measured = tuple(name for name in profiles.values if name not in DERIVED)
        return tuple(dict.fromkeys(known[name.casefold()] for name in self.channels)) or measured


def _units_table(model: UnitModel) -> Table:
    table = pd.DataFrame({"Unit": model.units, "Examples": model.examples})
    for name, means in zip(
        model.classifier.channels, model.classifier.signature.means.T, strict=True
    ):
        table[name] = np.exp(means) if is_scaled(name) else means
    order = model.stratigraphy.order
    if order is None:
        return Table("What each unit reads", table, "The units may follow in more than one order.")
    note = "The units are listed, and expected, in this order from the top down."
    return Table("What each unit reads", table.iloc[order].reset_index(drop=True), note)


def _contradictions_table(model: UnitModel) -> list[Table]:
    if model.contradictions is None or model.contradictions.empty:
        return []
    note = "These were not learnt from. Where the log is right, correct the label to say so."
    return [Table("Logs contradicted", model.contradictions.rename(columns=str.capitalize), note)]


def _contradictions(table: pd.DataFrame | None) -> list[Finding]:
    if table is None:
        return []
    places = [
        f"{hole} from {top:.1f} to {bottom:.1f} is like {like}, not {logged}"
        for hole, top, bottom, logged, like in table.head(3).itertuples(index=False)
    ]
    message = (
        "Some stretches clearly drill like another unit than the log beside them shows, and were "
        f"not learnt from: {'; '.join(places)}{'; and more' * (len(table) > 3)}. The log may have "
        "missed a band, or a contact may dip."
    )
    return [Finding("Logs contradicted", message, count=len(table), holes=table["hole"].unique())]


def _findings(model: UnitModel, pairs: Pairs) -> list[Finding]:
    skill = model.classifier.skill
    unlearnt = sorted(set(pairs.logs["unit"]) - set(model.units))
    wanted = model.recipe.channels if model.recipe.approach == "multivariate" else ()
    unused = [name for name in wanted if name not in model.classifier.channels]
    return [
        *_contradictions(model.contradictions),
        Finding(
            "Channels not used",
            f"{', '.join(unused)}: constant, or missing in many of the paired holes.",
            count=len(unused),
        ),
        Finding(
            "Units not learnt",
            f"The logs in and around the bench show {', '.join(unlearnt)}, with too few clean "
            "readings beside them to learn from. No reading will be labelled so.",
            "warning",
            count=len(unlearnt),
        ),
        Finding(
            "Readings add nothing",
            "On held-out logs they name the unit hardly more often than the commonest unit does. "
            "The labels then rest on the logs' contacts, and cannot show what the logs missed.",
            "warning",
            count=int(skill is not None and skill < LEAST_SKILL and not model.classifier.forest),
        ),
        Finding(
            "A single unit",
            f"Every paired reading is in {model.units[0]}, so the model has nothing to tell it "
            "from, and gives every reading that label. Add logs that meet the other units.",
            "warning",
            count=int(len(model.units) == 1),
        ),
    ]
