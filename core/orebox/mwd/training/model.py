"""A trained model: all that it takes to label a bench."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.record import Array, Record, check_shape
from orebox.base.source import Source
from orebox.io.archive import load_record, save_record
from orebox.mwd.profiles import Profiles
from orebox.mwd.readings.channels import APR
from orebox.mwd.training.classifier import UnitClassifier, fit_classifier
from orebox.mwd.training.contradictions import contradicted, stretches
from orebox.mwd.training.stratigraphy import Stratigraphy, learn_stratigraphy

FEWEST_CELLS = 5
COVERAGE = 0.6  # the share of the examples that must have a channel for it to be used


class Recipe(Record):
    """How a model is to be trained. `channels` are those for the multivariate approach."""

    approach: str
    channels: tuple[str, ...]
    keep_order: bool


class UnitModel(Record):
    """`rig_factors` are the training bench's, and `examples` counts cells by unit.

    `contradictions` are the stretches that were not learnt from, as they drill like another unit.
    """

    recipe: Recipe
    units: tuple[str, ...]
    examples: Array
    classifier: UnitClassifier
    stratigraphy: Stratigraphy
    rig_names: tuple[str, ...]
    rig_factors: pd.DataFrame
    metre: float
    contradictions: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        check_shape(self.classifier.shares, len(self.units))
        check_shape(self.stratigraphy.thickness, len(self.units))

    def save(self, path: str | Path) -> None:
        save_record(self, path)

    @classmethod
    def load(cls, file: Source | str | Path) -> UnitModel:
        return load_record(file if isinstance(file, Source) else Source.read(file), cls)


def train_model(
    profiles: Profiles,
    examples: pd.Categorical,
    sources: Array,
    logs: pd.DataFrame,
    recipe: Recipe,
    certain: Array | None = None,
) -> UnitModel:
    """Learn from the cells that have a unit in `examples`, taken from the log in `sources`.

    A channel that many of those cells lack, or in which they do not vary, is left out. So is a
    stretch that the other logs clearly contradict, but for cells that are marked `certain`.
    """
    channels = (APR,) if recipe.approach == "apr" else recipe.channels
    if APR in channels and APR not in profiles.values:
        raise InputError(
            "APR needs the penetration rate, the force on the bit (or feed pressure) and the "
            "torque (or rotation pressure), and the readings lack one. Choose the multivariate "
            "approach, or name the missing column when importing the readings."
        )
    paired = profiles.values.loc[examples.codes >= 0, list(channels)]
    varied = paired.columns[
        (paired.count() >= COVERAGE * paired.count().max()) & (paired.nunique() > 1)
    ]
    usable = (examples.codes >= 0) & profiles.values[varied].notna().all(axis=1).to_numpy()
    cells = np.bincount(examples.codes[usable], minlength=len(examples.categories))
    learnt = cells >= FEWEST_CELLS
    if varied.empty or not learnt.any():
        raise InputError(
            "Too few clean readings lie beside the logs to learn from, or they never vary. "
            "Raise the pairing distance, or add logged holes."
        )
    units = tuple(map(str, examples.categories[learnt]))
    codes = np.where(usable, examples.set_categories(units).codes, -1)
    learnt_from = np.bincount(profiles.hole_of, codes >= 0) > 0
    inside = learnt_from[profiles.hole_of]
    profiles, codes, sources = profiles.only(learnt_from), codes[inside], sources[inside]
    fit = partial(fit_classifier, profiles, tuple(varied), recipe.approach, sources=sources)
    classifier, likenesses = fit(codes)
    found = np.full(len(codes), -1)
    # Thin beds and a single ratio contradict the logs too often for that to mean anything.
    if classifier.forest is None and recipe.approach == "multivariate":
        found = contradicted(profiles, codes, likenesses)
    if certain is not None:
        found[certain[inside]] = -1
    kept = np.where(found >= 0, -1, codes)
    if (found >= 0).any():
        classifier, _ = fit(kept, hyperparameters=classifier.process.hyperparameters)
    return UnitModel(
        recipe,
        units,
        np.bincount(kept[kept >= 0]),
        classifier,
        learn_stratigraphy(logs, units, recipe.keep_order),
        profiles.rig_names,
        profiles.rig_factors.reindex(columns=varied, fill_value=1.0),
        profiles.metre,
        stretches(profiles, codes, found, units),
    )
