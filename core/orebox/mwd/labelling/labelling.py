"""The step that labels the blast holes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, Table, Track
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.settings import setting
from orebox.base.shapes import Shape
from orebox.base.source import Source
from orebox.base.step import Step
from orebox.mwd.cleaning.cleaning import CleanedReadings, cleaned_tracks
from orebox.mwd.corrections import CorrectedCells
from orebox.mwd.labelling.decoding import Decoding, decode, rig_changes
from orebox.mwd.labelling.labels import Labels
from orebox.mwd.labelling.views import bench_shapes, label_tracks, share_plans
from orebox.mwd.pairing.pairing import Pairs
from orebox.mwd.profiles import Profiles
from orebox.mwd.readings.blast_holes import BlastHoles
from orebox.mwd.training.model import FEWEST_CELLS, UnitModel

THINNEST = 0.5  # metres
RECALIBRATED = 0.12  # the change in a rig's readings past which bit wear no longer explains it


class Labelling(Step[Labels]):
    """Give every reading a rock unit and its probability, and find the contacts.

    The order of the units in the logs, and where the holes around met each contact, say what to
    expect. Clear readings overrule them, and so find lenses, dykes and repeats that the logs
    missed. With a saved model, no logged holes are needed.
    """

    name = "labels"
    title = "Label blast holes"
    group = "Blast holes"
    version = 3

    saved_model: Source | None = setting(
        None, "Saved model", "A model saved from an earlier bench, to use instead of training one."
    )
    min_thickness: float | None = setting(
        None,
        "Minimum thickness",
        "No unit is labelled over a shorter length of hole.",
        blank="0.5 m",
        unit="length",
        ge=0,
    )
    uncertain_below: float = setting(
        0.8, "Uncertain below", "A label of lower probability is marked uncertain.", ge=0, le=1
    )
    use_neighbours: bool = setting(
        True,
        "Use neighbouring holes",
        "Expect each contact near where the logs and the blast holes around have it.",
    )

    def needs(self, name: str) -> bool:
        return name != "classifier" or self.saved_model is None

    def run(
        self,
        readings: BlastHoles,
        cleaned: CleanedReadings,
        classifier: UnitModel,
        feedback: Feedback,
        corrections: CorrectedCells | None = None,
    ) -> Labels:
        model = UnitModel.load(self.saved_model) if self.saved_model else classifier
        profiles = cleaned.profiles
        _check_channels(model, profiles, feedback)
        thinnest = THINNEST * profiles.metre if self.min_thickness is None else self.min_thickness
        decoding = Decoding(thinnest, self.use_neighbours)
        corrected = _corrected(model, len(profiles.depths), corrections)
        decoded = decode(model, profiles, decoding, feedback, corrected)
        own, unfamiliar = decoded.evidence.probabilities, decoded.unfamiliar > 0.5
        chosen = decoded.probabilities[np.arange(len(decoded.units)), decoded.units]
        doubtful = chosen < self.uncertain_below
        unread = _unread(model, profiles)
        for finding in self._findings(model, profiles, doubtful, unfamiliar, unread):
            feedback.report(finding)
        if self.saved_model:
            feedback.report(_changed_rigs(rig_changes(model, profiles, decoded.drift)))
        return Labels(
            model,
            decoding,
            profiles,
            decoded.units,
            decoded.probabilities.astype(np.float32),
            (doubtful | unfamiliar | unread[profiles.hole_of]) & (corrected < 0),
            cleaned.cell_of,
            readings.depths,
            readings.given_depths,
            np.asarray(cleaned.faults.all(axis=1)),
            unfamiliar,
            corrected >= 0,
            np.where(np.isnan(own[:, 0]), -1, own.argmax(axis=1)).astype(np.int16),
            own.max(axis=1),
            decoded.evidence.variances.astype(np.float32),
            readings.labels,
        )

    def figures(self, result: Labels) -> list[Figure]:
        tops, bottoms = result.profiles.edges
        lengths, count = bottoms - tops, len(result.model.units)
        total = np.bincount(result.units, lengths, count)
        uncertain = np.bincount(result.units, lengths * result.uncertain, count)
        summary = pd.DataFrame(
            {
                "Unit": result.model.units,
                f"Length ({result.profiles.length_unit})": total,
                "Share (%)": 100 * total / total.sum(),
                "Uncertain (%)": 100 * uncertain / np.where(total > 0, total, np.nan),
            }
        )
        order = result.model.stratigraphy.order
        summary = summary if order is None else summary.iloc[order].reset_index(drop=True)
        return [
            Table("Units", summary.round(1)),
            Table("Holes", result.holes, "Click a hole for its strip log."),
            Table("Labels per reading", result.readings),
            Table("Intervals", result.intervals, "Exported, these import as a lithology table."),
            Table("Contacts", result.contacts),
            *share_plans(result),
        ]

    def shapes(self, result: Labels) -> list[Shape]:
        return bench_shapes(result)

    def tracks(
        self,
        result: Labels,
        readings: BlastHoles,
        cleaned: CleanedReadings,
        pairs: Pairs | None,
        hole: str,
    ) -> list[Track]:
        own, channels = label_tracks(result, pairs, hole), cleaned_tracks(readings, cleaned, hole)
        above = [track for track in channels if track.kind != "readings"]
        # The channels get a row of their own, with the label again beside them.
        again = [replace(track, new_row=True) for track in own[:1]]
        return [*own, *above, *again, *channels[len(above) :]]

    def _findings(
        self,
        model: UnitModel,
        profiles: Profiles,
        doubtful: Array,
        unfamiliar: Array,
        unread: Array,
    ) -> list[Finding]:
        def holes_of(cells: Array) -> Array:
            return profiles.holes[np.unique(profiles.hole_of[cells])]

        new_rigs = [rig for rig in profiles.rig_names if rig not in model.rig_names]
        return [
            Finding(
                "Uncertain labels",
                f"{doubtful.mean():.1%} of the drilled length has a probability under "
                f"{self.uncertain_below:g}. It is labelled, and marked uncertain.",
                count=int(doubtful.sum()),
            ),
            Finding(
                "Unfamiliar readings",
                "They are unlike any that the model learnt from, and are marked uncertain. The "
                "rock may be one that it has not met, or a channel may be in another unit.",
                "warning" if unfamiliar.mean() > 0.01 else "note",
                count=int(unfamiliar.sum()),
                holes=holes_of(unfamiliar),
            ),
            Finding(
                "Holes with nothing to read",
                "They have no clean reading that the model can use. Their labels come from the "
                "holes around them, and are marked uncertain.",
                "warning",
                count=int(unread.sum()),
                holes=profiles.holes[unread],
            ),
            Finding(
                "New rig",
                f"The model was not trained on {', '.join(rig or 'this rig' for rig in new_rigs)}. "
                "Its bias is estimated from the holes beside it and the units that it seems to "
                "meet. Check a few of its holes.",
                "warning",
                count=len(new_rigs),
            ),
        ]


def _corrected(model: UnitModel, cells: int, corrections: CorrectedCells | None) -> Array:
    units = pd.Categorical.from_codes(np.full(cells, -1), list(model.units))
    units = corrections.over(units) if corrections else units
    if len(unknown := units[units.codes >= len(model.units)]):
        raise InputError(
            f"A correction names '{unknown[0]}', but the model knows {', '.join(model.units)}. "
            f"To learn a new unit, correct at least {FEWEST_CELLS} clean readings to it, and train "
            "on this bench's logs instead of using a saved model."
        )
    return units.codes


def _check_channels(model: UnitModel, profiles: Profiles, feedback: Feedback) -> None:
    wanted = model.classifier.channels
    missing = [name for name in wanted if name not in profiles.values]
    if len(missing) == len(wanted):
        raise InputError(
            f"The model reads {', '.join(wanted)}, and these readings give only "
            f"{', '.join(profiles.values)}. Name the columns when importing the readings, or "
            "train a model on this bench."
        )
    message = (
        f"The model was trained with {', '.join(missing)}, which these readings lack. It goes by "
        "the other channels, and may be less often right."
    )
    feedback.report(Finding("Missing channel", message, "warning", count=len(missing)))


def _changed_rigs(changes: pd.DataFrame) -> Finding:
    changed = [
        f"{rig or 'the rig'}, {channel.lower()} {own[channel]:+.0%}"
        for rig, own in changes[changes.abs().max(axis=1) > RECALIBRATED].iterrows()
        for channel in [own.abs().idxmax()]
    ]
    message = (
        f"Readings have shifted since the model was trained ({'; '.join(changed)}). That was taken "
        "as a change in the rig, and allowed for, but it may be one in the rock. Check a few holes."
    )
    return Finding("Rig reads differently", message, "warning", len(changed))


def _unread(model: UnitModel, profiles: Profiles) -> Array:
    read = profiles.values.filter(model.classifier.channels).notna().any(axis=1)
    return np.bincount(profiles.hole_of, read, len(profiles.holes)) == 0
