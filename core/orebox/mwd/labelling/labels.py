"""The labelled bench, and the three tables made from it."""

from functools import cached_property

import numpy as np
import pandas as pd

from orebox.base.record import Array, Record, check_indices, check_shape
from orebox.geometry.kdtree import build_tree, k_nearest
from orebox.mwd.labelling.decoding import Decoding
from orebox.mwd.profiles import Profiles, run_ends, run_starts
from orebox.mwd.training.model import UnitModel

LONG_DOUBT = 1.5  # metres: more than a contact accounts for
NEIGHBOURS = 8


class Labels(Record):
    """A unit, and the probability of every unit, for each cell of `profiles`.

    `cell_of`, the depths, `cleaned_out` and `given_labels` have a row for each reading, in the
    order read. The `gp_` fields are the Gaussian process's own answer, from the readings alone.
    """

    model: UnitModel
    decoding: Decoding
    profiles: Profiles
    units: Array
    probabilities: Array
    uncertain: Array
    cell_of: Array
    depths: Array
    given_depths: Array
    cleaned_out: Array
    unfamiliar: Array | None = None
    corrected: Array | None = None
    gp_units: Array | None = None
    gp_probability: Array | None = None
    gp_variance: Array | None = None
    given_labels: Array | None = None

    def __post_init__(self) -> None:
        check_shape(self.probabilities, len(self.profiles.depths), len(self.model.units))
        check_indices(self.units, len(self.model.units))
        check_indices(self.cell_of, len(self.units))

    @property
    def unit_names(self) -> tuple[str, ...]:
        return self.model.units

    @cached_property
    def doubtful(self) -> Array:
        """Which holes have a long uncertain stretch, or lack a unit that those around them have."""
        profiles, (tops, bottoms) = self.profiles, self.profiles.edges
        first = run_starts(profiles, self.uncertain)
        lengths = np.add.reduceat((bottoms - tops) * self.uncertain, first)
        long = first[lengths >= LONG_DOUBT * profiles.metre]
        unsure = np.bincount(profiles.hole_of[long], minlength=len(profiles.holes)) > 0
        return unsure | self._lack_a_unit()

    def _lack_a_unit(self) -> Array:
        """A hole that stops short of its neighbours, or has been corrected, is not asked to."""
        profiles, (tops, bottoms) = self.profiles, self.profiles.edges
        lacking = np.zeros(len(profiles.holes), bool)
        placed = np.flatnonzero(np.isfinite(profiles.collars).all(axis=1))
        if len(placed) > NEIGHBOURS:
            lengths = np.zeros((len(lacking), len(self.model.units)))
            np.add.at(lengths, (profiles.hole_of, self.units), bottoms - tops)
            own, collars = lengths[placed], profiles.collars[placed]
            around = own[k_nearest(build_tree(collars), collars, NEIGHBOURS + 1)[1][:, 1:]]
            usual = np.quantile(around, 0.25, axis=1) >= LONG_DOUBT * profiles.metre
            whole = own.sum(axis=1) > 0.9 * np.median(around.sum(axis=2), axis=1)
            lacking[placed] = whole & (usual & (own == 0)).any(axis=1)
        if self.corrected is not None:
            lacking[profiles.hole_of[self.corrected]] = False
        return lacking

    @cached_property
    def probability(self) -> Array:
        """Of each cell's own label."""
        return self.probabilities[np.arange(len(self.units)), self.units]

    @cached_property
    def readings(self) -> pd.DataFrame:
        """A row for every reading, in the order read."""
        cells = self.cell_of
        holes = self.profiles.hole_of[cells]
        table = pd.DataFrame(
            {
                "hole": pd.Categorical.from_codes(holes, self.profiles.holes),
                "depth": self.given_depths,
                "label": self.names(self.units[cells]),
                "probability": self.probability[cells].astype(float).round(4),
                "uncertain": self.uncertain[cells],
                "cleaned_out": self.cleaned_out,
            }
        )
        table[["x", "y", "z"]] = self.profiles.positions(holes, self.depths).round(3)
        for unit, probabilities in zip(self.model.units, self.probabilities.T, strict=True):
            table[f"p_{unit}"] = probabilities[cells].astype(float).round(4)
        if self.gp_units is not None:
            table["gp_label"] = self.names(self.gp_units[cells])
        for name, digits in (("gp_probability", 4), ("gp_variance", 6)):
            if (values := getattr(self, name)) is not None:
                table[name] = values[cells].astype(float).round(digits)
        for name in ("unfamiliar", "corrected"):
            if (marks := getattr(self, name)) is not None:
                table[name] = marks[cells]
        if self.given_labels is not None:
            table["given_label"] = self.given_labels
        return table

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """Each run of one unit, as in a lithology table."""
        first = run_starts(self.profiles, self.units)
        last = run_ends(first, len(self.units))
        tops, bottoms = self.profiles.edges
        return pd.DataFrame(
            {
                "hole": self.profiles.holes[self.profiles.hole_of[first]],
                "from": tops[first].round(3),
                "to": bottoms[last].round(3),
                "unit": self.names(self.units[first]).astype(str),
                "probability": (
                    np.add.reduceat(self.probability.astype(float), first) / (last + 1 - first)
                ).round(4),
            }
        )

    @cached_property
    def logs(self) -> pd.DataFrame:
        """The intervals of the holes that have a position, with the position of each end."""
        table, holes = (
            self.intervals.copy(),
            self.profiles.hole_of[run_starts(self.profiles, self.units)],
        )
        for end in ("from", "to"):
            xyz = self.profiles.positions(holes, table[end].to_numpy())
            table[[f"{axis}_{end}" for axis in "xyz"]] = xyz
        return table.dropna().reset_index(drop=True)

    @cached_property
    def holes(self) -> pd.DataFrame:
        """Each hole's collar and length, and the percentage of it in each unit and uncertain."""
        profiles, (tops, bottoms) = self.profiles, self.profiles.edges
        lengths = np.bincount(profiles.hole_of, bottoms - tops)
        table = pd.DataFrame(profiles.collars, columns=["x", "y", "z"]).assign(
            length=lengths.round(2)
        )
        table.insert(0, "hole", profiles.holes)
        marks = {f"{unit} (%)": self.units == code for code, unit in enumerate(self.model.units)}
        for name, marked in (marks | {"uncertain (%)": self.uncertain}).items():
            share = np.bincount(profiles.hole_of, (bottoms - tops) * marked) / lengths
            table[name] = (100 * share).round(1)
        return table.assign(doubtful=self.doubtful)

    @cached_property
    def contacts(self) -> pd.DataFrame:
        """Where one unit gives way to the next, and how long a stretch is uncertain there."""
        holes, (tops, bottoms) = self.profiles.hole_of, self.profiles.edges
        upper = np.flatnonzero((np.diff(self.units) != 0) & (np.diff(holes) == 0))
        depths = (bottoms[upper] + tops[upper + 1]) / 2
        table = pd.DataFrame({"hole": self.profiles.holes[holes[upper]], "depth": depths.round(3)})
        table[["x", "y", "z"]] = self.profiles.positions(holes[upper], depths).round(3)
        table["above"] = self.names(self.units[upper]).astype(str)
        table["below"] = self.names(self.units[upper + 1]).astype(str)
        first = run_starts(self.profiles, self.uncertain)
        lengths = np.add.reduceat((bottoms - tops) * self.uncertain, first)
        runs = first.searchsorted([upper, upper + 1], side="right") - 1
        table["uncertain_length"] = lengths[runs].max(axis=0).round(3)
        return table

    def least_sure(self, hole: str) -> tuple[float, float, str]:
        """The depths and unit of the stretch that most needs a look: the hole's longest uncertain
        one, or else its least probable interval."""
        profiles, (tops, bottoms) = self.profiles, self.profiles.edges
        own = profiles.cells_of(hole)
        first = run_starts(profiles, self.units, self.uncertain)
        first = first[(own.start <= first) & (first < own.stop)]
        last = run_ends(first, own.stop)
        means = np.add.reduceat(self.probability[: own.stop], first) / (last + 1 - first)
        run = np.lexsort((means, (first - last - 1) * self.uncertain[first]))[0]
        top, bottom = round(float(tops[first[run]]), 3), round(float(bottoms[last[run]]), 3)
        return top, bottom, self.model.units[self.units[first[run]]]

    def names(self, units: Array) -> pd.Categorical:
        return pd.Categorical.from_codes(units, list(self.model.units))
