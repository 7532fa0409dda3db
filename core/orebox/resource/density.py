"""Each block's density: estimated, or that of its domain, or one for all."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from orebox.base.errors import InputError
from orebox.base.record import Array
from orebox.grades.samples import WHOLE_DEPOSIT, Samples
from orebox.io.names import find_name, listed

LIGHTEST, HEAVIEST = 0.1, 12.0


def _plausible(density: float) -> float:
    if not LIGHTEST <= density <= HEAVIEST:
        raise ValueError("Give the density in tonnes per cubic metre, such as 2.7")
    return density


Density = Annotated[float, AfterValidator(_plausible)]


@dataclass(frozen=True)
class Densities:
    """`usual` has a density for each domain, to use wherever there is no estimated one."""

    usual: dict[str, float]

    @classmethod
    def of(
        cls,
        domains: list[str],
        modelled: list[str],
        constant: float | None,
        by_domain: dict[str, float],
        measured: Samples | None,
    ) -> "Densities":
        """A stated density comes before the mean of the measurements."""
        usual = dict.fromkeys(domains, np.nan)
        if measured is not None:
            if not LIGHTEST <= (typical := float(np.median(measured.values))) <= HEAVIEST:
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

    def at(self, count: int, domains: pd.Categorical | None, estimated: Array | None) -> Array:
        if domains is None:
            usual = np.full(count, self.usual[WHOLE_DEPOSIT])
        else:
            usual = np.array([self.usual[name] for name in domains.categories])[domains.codes]
        return usual if estimated is None else np.where(estimated > 0, estimated, usual)
