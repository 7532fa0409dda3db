"""Each block's density: estimated, or that of its domain, or one for all."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.formula import DENSITY_UNIT
from orebox.base.record import Array
from orebox.blocks.model import Blocks
from orebox.domains.domains import NO_DOMAIN, Domains
from orebox.drillholes.database import Database
from orebox.drillholes.desurvey import Drillholes
from orebox.drillholes.reading.values import is_density
from orebox.estimators.trained import TrainedModel
from orebox.grades.samples import WHOLE_DEPOSIT, Samples
from orebox.io.names import find_name, listed

LIGHTEST, HEAVIEST = 0.1, 12.0


def _plausible(density: float) -> float:
    if not LIGHTEST <= density <= HEAVIEST:
        raise ValueError("Give the density in tonnes per cubic metre, such as 2.7")
    return density


def is_plausible(measured: Samples) -> bool:
    return bool(LIGHTEST <= np.median(measured.values) <= HEAVIEST)


Density = Annotated[float, AfterValidator(_plausible)]


@dataclass(frozen=True)
class Densities:
    """`usual` has a density for each domain, to use wherever there is no estimated one.

    `model` estimates it, if the measurements are used with no estimate set up for them.
    """

    usual: dict[str, float]
    model: TrainedModel | None = None

    @classmethod
    def of(
        cls,
        domains: list[str],
        modelled: list[str],
        constant: float | None,
        by_domain: dict[str, float],
        measured: Samples | None,
    ) -> Densities:
        """A stated density comes before the mean of the measurements."""
        usual = dict.fromkeys(domains, np.nan)
        if measured is not None:
            if not is_plausible(measured):
                typical = np.median(measured.values)
                raise InputError(
                    f"{measured.name} is about {typical:.4g}, which is not a density in tonnes per "
                    "cubic metre. Convert it, or choose another estimate."
                )
            means = {name: own.values.mean() for name, own in measured.by_domain().items()}
            usual = {name: means.get(name, measured.values.mean()) for name in domains}
        if constant:
            usual = dict.fromkeys(domains, constant)
        for given, density in by_domain.items():
            if (name := find_name(given, domains)) is None:
                raise InputError(
                    f"A density is given for '{given}', but the domains are: {listed(domains)}."
                )
            usual[name] = density
        if missing := [name for name in modelled if np.isnan(usual[name])]:
            raise InputError(f"Give a density for {listed(missing)} too, or one for all the rest.")
        return cls(usual)

    def interpolated(
        self, blocks: Blocks, domains: pd.Categorical | None, feedback: Feedback
    ) -> Array | None:
        if not self.model:
            return None
        labels = None if domains is None else np.asarray(domains, dtype=object)
        return self.model.predict(blocks.centres(), labels, feedback)["estimate"].to_numpy()

    def at(self, count: int, domains: pd.Categorical | None, estimated: Array | None) -> Array:
        if domains is None:
            usual = np.full(count, self.usual[WHOLE_DEPOSIT])
        else:
            usual = np.array([self.usual[name] for name in domains.categories])[domains.codes]
        return usual if estimated is None else np.where(estimated > 0, estimated, usual)


def density_columns(tables: Database) -> list[str]:
    """One that the user calculated comes before any that is known by its name."""
    calculated = [name for name in tables.grades if tables.grade_units.get(name) == DENSITY_UNIT]
    return [*reversed(calculated), *filter(is_density, tables.grades)]


def measurements(tables: Database, drillholes: Drillholes, domains: Domains) -> Samples | None:
    """The first column of densities, from the raw intervals, since specimens are short."""
    for name in density_columns(tables):
        parts = (
            []
            if tables.points is None or name not in tables.points
            else [tables.points[[*"xyz", name]]]
        )
        for own in (own for own in tables.intervals if name in own.values):
            xyz = drillholes.traces.at(own.holes, (own.tops + own.bottoms) / 2)
            parts.append(np.column_stack([xyz, own.values[name]]))
        rows = np.vstack(parts).astype(float)
        if np.nanmedian(np.append(rows[:, 3], 0)) > 1000 * LIGHTEST:
            rows[:, 3] /= 1000
        rows = rows[(rows[:, 3] >= LIGHTEST) & (rows[:, 3] <= HEAVIEST)]
        labels = domains.at(rows[:, :3]) if domains.names else None
        if (inside := np.full(len(rows), True) if labels is None else labels != NO_DOMAIN).any():
            return Samples(rows[:, :3], rows[:, 3], domains=labels, name=name).take(inside)
    return None
