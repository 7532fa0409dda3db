"""From raw readings to cleaned cells: what is removed, and how the rest is resampled."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.mwd import channels, faults
from orebox.mwd.blast_holes import BlastHoles
from orebox.mwd.faults import Fault
from orebox.mwd.profiles import Profiles, group_means
from orebox.mwd.rigs import rig_factors

EASING_REACH = 1.5  # metres each way, over which a rig's normal push is judged
SHORTEST_JUMP = 5  # in reading steps


@dataclass(frozen=True)
class Rules:
    """Lengths are in the readings' own unit."""

    collar_depth: float
    spike_limit: float
    rod_changes: bool


def find_faults(holes: BlastHoles, rules: Rules, feedback: Feedback) -> Array:
    """A `Fault` for each reading and channel, in the order in which they were read."""
    order, offsets = holes.by_depth
    depths = holes.depths[order]
    found = np.zeros(holes.values.shape, np.int8)
    signals = np.empty(holes.values.shape, order="F")
    for index, name in enumerate(holes.values):
        feedback.progress(0.6 * index / found.shape[1], "Finding spikes")
        values = holes.values[[name]].iloc[order]
        signal = channels.to_signals(values)[:, 0]
        if name in channels.BY_TITLE and holes.units[name]:
            signal[signal > np.log(channels.BY_TITLE[name].most)] = np.nan
        found[np.isnan(signal), index] = Fault.IMPOSSIBLE
        found[values[name].isna().to_numpy(), index] = Fault.MISSING
        # A channel of the user's own has no natural scale, so it is given one.
        scale = 1 if channels.is_scaled(name) else 10 * (np.nan_to_num(values[name].std()) or 1)
        found[faults.spikes(signal / scale, offsets, rules.spike_limit), index] = Fault.SPIKE
        signals[:, index] = signal / scale

    feedback.progress(0.6, "Finding rod changes")
    names = list(holes.values)
    pushing = channels.feed_in(holes.values) or channels.twist_in(holes.values)
    effort = signals[:, names.index(pushing)] if pushing else None
    rate = signals[:, names.index(channels.RATE.title)] if channels.RATE.title in names else None
    if rules.rod_changes and effort is not None:
        reach = int(np.clip(EASING_REACH * holes.metre / holes.spacing, 3, 500))
        found[faults.eased_off(effort, rate, offsets, reach)] = Fault.ROD_CHANGE

    feedback.progress(0.8, "Finding broken collars")
    signals[(found == Fault.SPIKE) & (depths > rules.collar_depth)[:, np.newaxis]] = np.nan
    found[faults.broken_collar(signals, effort, depths, offsets, rules.collar_depth)] = Fault.COLLAR
    steps = faults.steps_down(depths, offsets)
    found[steps > max(SHORTEST_JUMP * holes.spacing, 0.5 * holes.metre)] = Fault.DEPTH_JUMP
    found[steps == 0] = Fault.REPEAT
    found[depths < 0] = Fault.ABOVE_COLLAR
    unsorted = np.empty_like(found)
    unsorted[order] = found
    return unsorted


def resampled(holes: BlastHoles, found: Array, cell_length: float) -> tuple[Profiles, Array]:
    """The mean of the sound readings in each cell, and the cell of every reading."""
    order, offsets = holes.by_depth
    depths = holes.depths.clip(0)
    places = np.maximum(np.ceil(depths[order] / cell_length - 1e-3), 1)
    begins = np.diff(places, prepend=np.nan) != 0
    begins[offsets[:-1]] = True
    cell_of = np.empty(len(order), np.int32)
    cell_of[order] = np.cumsum(begins) - 1
    count = int(begins.sum())
    sound = np.where(found == Fault.NONE, holes.values.to_numpy(float), np.nan)
    values = pd.DataFrame(group_means(sound, cell_of, count), columns=holes.values.columns)
    values = values.dropna(axis=1, how="all")
    profiles = Profiles(
        holes.holes,
        holes.rigs,
        holes.collars,
        holes.directions,
        np.r_[cell_of[order[offsets[:-1]]], count].astype(np.int64),
        np.bincount(cell_of, depths) / np.bincount(cell_of),
        values,
        holes.rig_names,
        pd.DataFrame(1.0, range(len(holes.rig_names)), values.columns),
        cell_length,
        holes.metre,
    )
    return profiles, cell_of


def with_rigs_levelled(profiles: Profiles) -> Profiles:
    factors = rig_factors(profiles)
    values = profiles.values / factors.to_numpy()[profiles.rigs[profiles.hole_of]]
    return replace(profiles, values=values, rig_factors=factors)


def with_derived(profiles: Profiles, units: dict[str, str], diameters: Array) -> Profiles:
    """Add APR and specific energy where the channels, and for the latter their units, allow."""
    values, factors = profiles.values, profiles.rig_factors
    parts = [channels.RATE.title, channels.feed_in(values), channels.twist_in(values)]
    if all(part in values for part in parts):
        values, factors = (
            frame.assign(APR=channels.adjusted_penetration_rate(*(frame[part] for part in parts)))
            for frame in (values, factors)
        )
    parts = [each.title for each in channels.ENERGY_PARTS]
    if all(part in values and units[part] for part in parts) and np.isfinite(diameters).any():
        rate, force, torque, rotation = (values[part] for part in parts)
        energy = channels.specific_energy(rate, force, torque, rotation, diameters)
        values = values.assign(**{channels.SPECIFIC_ENERGY: energy})
    return replace(profiles, values=values, rig_factors=factors)
