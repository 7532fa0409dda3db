"""Filling the gaps in some grades of a table, and trying that out on values that are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.grades.missing.wknn import Donors, DonorSearch, encode
from orebox.grades.samples import rows_by_label

TRIED_NEIGHBOURS = (1, 2, 3, 5, 8, 12, 20, 30)
MOST_SCORED = 3000
LEAST_FILLED = 0.05
CHUNK = 256


@dataclass(frozen=True)
class Gaps:
    """A column of `values` for each grade to fill, with NaN where it is missing, and all that is
    known of their rows. `axes` has each one's place among those `attributes`, or -1."""

    names: tuple[str, ...]
    values: Array
    attributes: Array
    axes: Array
    domains: dict[str, Array]

    @classmethod
    def of(
        cls, table: pd.DataFrame, names: Sequence[str], grades: Sequence[str], codes: Sequence[str]
    ) -> Gaps:
        numbers = pd.Index(["x", "y", "z", *grades])
        attributes = encode(table[numbers], table[list(codes)])
        # A column that is nearly always blank would only add 1 to every distance.
        kept = (~np.isnan(attributes)).mean(axis=0) >= LEAST_FILLED
        axes = numbers[kept[: len(numbers)]].get_indexer(pd.Index(names))
        has_domains = "domain" in table and "domain" not in codes
        labels = table["domain"].to_numpy(object) if has_domains else np.zeros(len(table))
        values = table[list(names)].to_numpy(np.float64)
        return cls(tuple(names), values, attributes[:, kept], axes, rows_by_label(labels))

    def filled(self, rows: Array, neighbours: int, feedback: Feedback) -> Array:
        """The grades, imputed in the rows under this mask where their domain has a measured one."""
        values = self.values.copy()
        wanted, allowed = np.isnan(values) & rows[:, np.newaxis], np.ones(len(rows), bool)
        for takers, grades, donors in self._donors(wanted, allowed, neighbours, feedback):
            values[takers, grades] = donors.weighted_mean(neighbours)
        return values

    def trial(
        self, hidden: Array, counts: list[int], feedback: Feedback, most: int = MOST_SCORED
    ) -> pd.DataFrame:
        """Errors when the measured values under the mask `hidden` are imputed from the rest."""
        order = np.random.default_rng(0).permutation(np.flatnonzero(hidden))
        measured, scored = ~np.isnan(self.values[order]), np.zeros(self.values.shape, bool)
        scored[order] = measured & (measured.cumsum(axis=0) <= most)
        means = {"WKNN": Donors.weighted_mean, "KNN": Donors.plain_mean}
        tried = [(method, count) for method in means for count in counts]
        others = pd.DataFrame(self.values[~hidden]).mean().to_numpy()
        parts = []
        for takers, grades, donors in self._donors(scored, ~hidden, max(counts), feedback):
            estimates = [*(means[method](donors, count) for method, count in tried), others[grades]]
            parts.append(pd.DataFrame((estimates - self.values[takers, grades]).T, grades))
        if not parts:
            return pd.DataFrame()
        return pd.DataFrame(
            {
                "Method": method,
                "K": count,
                "MAE": np.abs(errors).mean(),
                "Error variance": np.var(errors),
                "Grade": self.names[own.index[0]],
            }
            for _, own in pd.concat(parts).groupby(level=0)
            for (method, count), errors in zip(
                [*tried, ("Column mean", 0)], own.to_numpy().T, strict=True
            )
        )

    def _donors(
        self, wanted: Array, allowed: Array, count: int, feedback: Feedback
    ) -> Iterator[tuple[Array, Array, Donors]]:
        """The wanted cells whose domain has donors, in parts: their rows, columns and donors."""
        for number, rows in enumerate(self.domains.values()):
            offered = ~np.isnan(self.values[rows]) & allowed[rows, np.newaxis]
            asked = wanted[rows] & offered.any(axis=0)
            givers, takers = (offered & asked.any(axis=0)).any(axis=1), asked.any(axis=1)
            if takers.any():
                stage = feedback.stage(number, len(self.domains))
                yield from self._among(rows[givers], rows[takers], asked[takers], count, stage)

    def _among(
        self, givers: Array, takers: Array, asked: Array, count: int, feedback: Feedback
    ) -> Iterator[tuple[Array, Array, Donors]]:
        search = DonorSearch.of(self.attributes[givers], self.values[givers], self.axes)

        def found(start: int, _: Feedback) -> tuple[Array, Array, Donors]:
            places, grades = np.nonzero(asked[start : start + CHUNK])
            rows = takers[start + places]
            return rows, grades, search.nearest(self.attributes, rows, grades, count)

        return feedback.map(found, range(0, len(takers), CHUNK))
