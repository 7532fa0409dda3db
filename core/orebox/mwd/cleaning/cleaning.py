"""The step that cleans the readings."""

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Figure, StripLog, Table, Track
from orebox.base.findings import Finding
from orebox.base.record import Array, Record, check_indices
from orebox.base.settings import setting
from orebox.base.shapes import Shape
from orebox.base.step import Step
from orebox.base.text.rounding import significant
from orebox.mwd.cleaning import cells
from orebox.mwd.cleaning.faults import REMOVALS, Fault
from orebox.mwd.profiles import Profiles, edges_around, group_means
from orebox.mwd.readings.blast_holes import BlastHoles
from orebox.mwd.readings.channels import APR, ENERGY_PARTS, SPECIFIC_ENERGY
from orebox.mwd.segments import CLEANED, segments
from orebox.mwd.tracks import elevation_tracks, named_runs, within_view

DERIVED_TRACKS = {APR: (f"{APR} × 1000", 1000), SPECIFIC_ENERGY: (f"{SPECIFIC_ENERGY} (MPa)", 1)}

FINEST_CELL, COLLAR_DEPTH = 0.1, 2.5  # metres


class CleanedReadings(Record):
    """`faults` has a `Fault` for each reading and channel, and `cell_of` each reading's cell."""

    profiles: Profiles
    faults: Array
    cell_of: Array

    def __post_init__(self) -> None:
        check_indices(self.cell_of, len(self.profiles.depths))


class Cleaning(Step[CleanedReadings]):
    """Set aside the readings that say more about the rig than about the rock.

    These are missing and impossible values, spikes, the broken ground at the collar, rod changes
    and jumps in depth. The rest are resampled by depth and evened out between rigs, and give the
    adjusted penetration rate (APR) and the specific energy. Readings set aside are still labelled.
    """

    name = "cleaned"
    title = "Clean readings"
    group = "Blast holes"

    cell_length: float | None = setting(
        None,
        "Resample to",
        "The length over which readings are averaged. Left blank, it is the distance between "
        "readings, and at least 0.1 m.",
        unit="length",
        gt=0,
    )
    broken_collar: float | None = setting(
        None,
        "Deepest broken collar",
        "How far down to look for broken ground at the top of each hole. 0 keeps every top.",
        blank="2.5 m",
        unit="length",
        ge=0,
    )
    spike_limit: float = setting(
        4.0,
        "Spike limit",
        "A value is a spike if it is this many usual steps away from its neighbours.",
        advanced=True,
        gt=0,
    )
    rod_changes: bool = setting(
        True, "Remove rod changes", "Set aside the short runs in which the rig eased off."
    )
    level_rigs: bool = setting(
        True,
        "Even out the rigs",
        "Scale each rig's channels to agree with other rigs in the holes next to its own.",
    )
    bit_diameter: float | None = setting(
        None,
        "Bit diameter (mm)",
        "Needed for specific energy, unless the readings have a column for it.",
        blank="From the readings",
        ge=10,
        le=2000,
    )

    def run(self, readings: BlastHoles, feedback: Feedback) -> CleanedReadings:
        metre = readings.metre
        collar = COLLAR_DEPTH * metre if self.broken_collar is None else self.broken_collar
        rules = cells.Rules(collar, self.spike_limit, self.rod_changes)
        faults = cells.find_faults(readings, rules, feedback.part(0, 0.7))
        length = self.cell_length or significant(max(readings.spacing, FINEST_CELL * metre), 4)
        feedback.progress(0.7, "Resampling")
        profiles, cell_of = cells.resampled(readings, faults, length)
        if profiles.values.columns.empty:
            raise InputError(
                "No reading is left after cleaning: every value is missing, zero or negative. "
                "Check which columns were taken as channels."
            )
        feedback.progress(0.85, "Comparing rigs")
        if self.level_rigs and len(profiles.rig_names) > 1:
            profiles = cells.with_rigs_levelled(profiles)
        diameters = np.array(self.bit_diameter or np.nan)
        if self.bit_diameter is None and readings.diameters is not None:
            column = readings.diameters[:, np.newaxis]
            diameters = group_means(column, cell_of, len(profiles.depths)).ravel()
        profiles = cells.with_derived(profiles, readings.units, diameters)
        feedback.progress(0.95)
        for finding in (*_removals(readings, faults), *_changes(readings, profiles)):
            feedback.report(finding)
        return CleanedReadings(profiles, faults, cell_of)

    def figures(self, result: CleanedReadings, readings: BlastHoles) -> list[Figure]:
        profiles = result.profiles
        counts = {REMOVALS[fault][0]: len(hit) for fault, hit in _hits(result.faults).items()}
        counts["Nothing removed"] = int(np.sum(~result.faults.any(axis=1)))
        removed = pd.DataFrame({"Cause": list(counts), "Readings": list(counts.values())})
        removed["Share (%)"] = (100 * removed["Readings"] / len(result.faults)).round(2)
        hole = str(profiles.holes[0])
        figures: list[Figure] = [
            StripLog(f"Hole {hole}", cleaned_tracks(readings, result, hole)),
            Table("Removed", removed, "A missing value or a spike costs only its own channel."),
        ]
        if len(profiles.rig_names) > 1:
            rigs = pd.DataFrame({"Rig": profiles.rig_names, "Holes": np.bincount(profiles.rigs)})
            bias = (100 * (profiles.rig_factors - 1)).round(1).add_suffix(" (%)")
            note = "How much higher each rig reads than the others do in the holes next to its own."
            figures.append(Table("Rig bias", rigs.join(bias), note))
        return figures

    def shapes(self, result: CleanedReadings) -> list[Shape]:
        values = result.profiles.values
        colour_by = APR if APR in values else values.columns[0]
        return segments(CLEANED, result.profiles, values, colour_by)

    def tracks(
        self, result: CleanedReadings, readings: BlastHoles, labels: Record | None, hole: str
    ) -> list[Track]:
        return [] if labels else cleaned_tracks(readings, result, hole)


def _hits(faults: Array) -> dict[Fault, Array]:
    """The readings that have each fault, in any channel."""
    rows = np.flatnonzero(faults.any(axis=1))
    touched = faults[rows]
    return {fault: rows[(touched == fault).any(axis=1)] for fault in REMOVALS}


def _removals(readings: BlastHoles, faults: Array) -> list[Finding]:
    findings = []
    for fault, hit in _hits(faults).items():
        name, cause = REMOVALS[fault]
        lost = "That value is" if fault <= Fault.SPIKE else "The reading is"
        findings.append(
            Finding(
                name,
                f"{cause} {lost} set aside, and its depth still gets a label.",
                count=len(hit),
                holes=readings.holes[np.unique(readings.hole_of[hit])],
            )
        )
    return findings


def _changes(readings: BlastHoles, profiles: Profiles) -> list[Finding]:
    findings = [
        Finding("Empty channel", f"{name} has no usable value, and is left out.", "warning")
        for name in readings.values
        if name not in profiles.values
    ]
    bias = np.abs(profiles.rig_factors.drop(columns=APR, errors="ignore").to_numpy() - 1)
    if bias.any():
        message = f"Their channels were scaled to agree, by up to {bias.max():.0%}."
        findings.append(Finding("Rigs evened out", message, count=len(profiles.rig_names)))
    if APR not in profiles.values:
        needs = "the penetration rate, the force or feed pressure, and the torque or its pressure"
        findings.append(Finding("No APR", f"It needs {needs}."))
    if SPECIFIC_ENERGY not in profiles.values:
        unitless = " with its unit in the heading"
        lacking = [
            each.title.lower() + (unitless if each.title in profiles.values else "")
            for each in ENERGY_PARTS
            if not (each.title in profiles.values and readings.units[each.title])
        ]
        needs = ", ".join(lacking) or "the bit diameter"
        findings.append(Finding("No specific energy", f"It needs {needs}. Labelling does not."))
    return findings


def cleaned_tracks(readings: BlastHoles, cleaned: CleanedReadings, hole: str) -> list[Track]:
    if not len(rows := readings.readings_of(hole)):
        return []
    profiles = cleaned.profiles
    edges = edges_around(readings.depths[rows], np.array([0, len(rows)]), profiles.cell_length)
    causes, worst = [name for name, _ in REMOVALS.values()], cleaned.faults[rows].max(axis=1)
    tracks = elevation_tracks(profiles, hole)
    tracks.append(named_runs("Removed", "cause", *edges, worst - 1, causes, "remarks"))
    for name, values in profiles.values.items():
        kept = values.to_numpy()[cleaned.cell_of[rows]]
        if name in readings.values:
            raw = within_view(readings.values[name].to_numpy()[rows], kept)
            title, curves = readings.titled(name), {"Raw": raw, "Cleaned": kept}
        else:
            # These are ratios, which run away wherever the bit is barely loaded.
            title, scale = DERIVED_TRACKS[name]
            curves = {title: scale * within_view(kept, kept, tail=0.15)}
        tracks.append(Track(title, *edges, pd.DataFrame(curves), "readings"))
    return tracks
