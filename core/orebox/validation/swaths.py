"""Swath plots, and the block model's mean against the samples'."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.record import Array, Record
from orebox.base.settings import setting
from orebox.base.step import Step
from orebox.blocks.checks import report_gaps
from orebox.blocks.model import BlockModel
from orebox.geometry.kdtree import nearest
from orebox.grades.declustering import DeclusteringResult
from orebox.grades.distribution import ALL_DOMAINS, MOST_DOMAIN_CHARTS, lengths_of
from orebox.grades.samples import WHOLE_DEPOSIT, Samples, rows_by_label

AXES = ("East", "North", "Elevation")
BLOCKS, NEAREST = "Blocks", "Nearest sample"
DECLUSTERED, SAMPLED = "Declustered samples", "Samples"
SUMS = ["count", "weight", "metal", "moment"]
CHUNK = 100_000


class SwathsResult(Record):
    """`sums` has a row for each source, domain, axis and slice. `means` has one for each domain."""

    sums: pd.DataFrame
    means: pd.DataFrame


class Swaths(Step[SwathsResult]):
    """Compare the block model with the samples, overall and slice by slice.

    The blocks should be a smoother copy of the samples, neither above nor below them throughout.
    """

    name = "swaths"
    title = "Swath plots"
    group = "Validate"
    per_estimate = True
    version = 2

    slices: int = setting(20, "Slices", "How many there are along each axis.", ge=2, le=500)

    def run(
        self,
        samples: Samples,
        declustering: DeclusteringResult,
        blocks: BlockModel,
        feedback: Feedback,
    ) -> SwathsResult:
        def extremes(rows: Array) -> Array:
            centres = blocks.centres(rows)
            return np.array([centres.min(axis=0), centres.max(axis=0)])

        corners = np.vstack(_by_chunk(blocks, extremes, feedback.part(0, 0.1)))
        reach = 2 * np.abs(blocks.offsets).max(axis=0)
        reach = reach if reach.any() else np.full(3, samples.spacing / 2)
        low, high = corners.min(axis=0) - reach, corners.max(axis=0) + reach
        slicer = _Slicer(low, high, self.slices, samples)
        sums = _by_chunk(blocks, lambda rows: slicer.of_blocks(blocks, rows), feedback.part(0.1, 1))
        frame = pd.concat([*sums, slicer.of_samples(declustering.weights)])
        frame = frame.groupby(["source", "domain", "axis", "slice"], as_index=False).sum()
        result = SwathsResult(frame, _means(frame))
        report_gaps(result.means.set_index("Domain")["Gap to declustered (%)"], blocks, feedback)
        return result

    def figures(self, result: SwathsResult, samples: Samples) -> list[Figure]:
        note = (
            "The samples are those within the model's extent, if any are. The nearest-sample mean "
            "covers exactly the blocks that were estimated. Gaps within 5% are good."
        )
        figures: list[Figure] = [Table("Block mean against the samples", result.means, note)]
        domains = dict(list(result.sums.groupby("domain"))[:MOST_DOMAIN_CHARTS])
        separate = {f": {name}": own for name, own in domains.items() if len(domains) > 1}
        for suffix, sums in ({"": result.sums} | separate).items():
            for axis, own in sums.groupby("axis"):
                if own.loc[own["source"] == BLOCKS, "slice"].nunique() > 1:
                    title = f"Swath along {AXES[axis].lower()}{suffix}"
                    figures.append(Chart(title, Axis(AXES[axis]), Axis(samples.name), _lines(own)))
        return figures


def _by_chunk[Part](
    blocks: BlockModel, work: Callable[[Array], Part], feedback: Feedback
) -> list[Part]:
    rows = np.flatnonzero(blocks.table["estimate"].notna())
    if not len(rows):
        raise InputError("No block has an estimate, so there is nothing to compare.")
    chunks = np.array_split(rows, 1 + len(rows) // CHUNK)
    return list(feedback.map(lambda chunk, _: work(chunk), chunks))


class _Slicer:
    """Sums grades in the slices of a box, domain by domain."""

    def __init__(self, low: Array, high: Array, slices: int, samples: Samples) -> None:
        self.low, self.high, self.slices = low, high, slices
        self.samples, self.domains = samples, samples.by_domain()

    def of_blocks(self, blocks: BlockModel, rows: Array) -> pd.DataFrame:
        table, centres = blocks.table.iloc[rows], blocks.centres(rows)
        estimates = table["estimate"].to_numpy()
        weights = blocks.rows(rows).shares()
        labels = None if self.samples.domains is None else table["domain"].to_numpy(object)
        parts = []
        for domain, own in _rows(labels, len(rows)).items():
            source = self.domains[domain]
            copied = source.values[nearest(source.tree, centres[own])[1]]
            for name, values in {BLOCKS: estimates[own], NEAREST: copied}.items():
                parts.append(self._sums(name, domain, centres[own], values, weights[own]))
        return pd.concat(parts)

    def of_samples(self, declustered: Array) -> pd.DataFrame:
        xyz, values = self.samples.xyz, self.samples.values
        # Flat data stand for every elevation.
        inside = (((xyz >= self.low) & (xyz <= self.high)) | (np.ptp(xyz, axis=0) == 0)).all(axis=1)
        inside |= not inside.any()
        weightings = {DECLUSTERED: declustered, SAMPLED: lengths_of(self.samples)}
        parts = []
        for domain, own in _rows(self.samples.domains, len(xyz)).items():
            rows = own[inside[own]]
            for name, weights in weightings.items():
                parts.append(self._sums(name, domain, xyz[rows], values[rows], weights[rows]))
        return pd.concat(parts)

    def _sums(
        self, source: str, domain: str, xyz: Array, values: Array, weights: Array
    ) -> pd.DataFrame:
        shares = (xyz - self.low) / np.maximum(self.high - self.low, 1e-9)
        places = np.clip(shares * self.slices, 0, self.slices - 1).astype(int)
        sums = [
            [
                np.bincount(place, terms, self.slices)
                for terms in (None, weights, weights * values, weights * along)
            ]
            for place, along in zip(places.T, xyz.T, strict=True)
        ]
        axis, number = np.divmod(np.arange(3 * self.slices), self.slices)
        frame = pd.DataFrame(np.hstack(sums).T, columns=SUMS)
        frame = frame.assign(source=source, domain=domain, axis=axis, slice=number)
        return frame[frame["weight"] > 0]


def _rows(labels: Array | None, count: int) -> dict[str, Array]:
    return {WHOLE_DEPOSIT: np.arange(count)} if labels is None else rows_by_label(labels)


def _means(sums: pd.DataFrame) -> pd.DataFrame:
    sums = sums[(sums["axis"] == 0) & sums["domain"].isin(sums["domain"][sums["source"] == BLOCKS])]
    parts = dict(list(sums.groupby("domain")))
    parts |= {ALL_DOMAINS: sums} if len(parts) > 1 else {}
    return pd.DataFrame({"Domain": name} | _row(own) for name, own in parts.items())


def _row(sums: pd.DataFrame) -> dict[str, float]:
    totals = sums.groupby("source")[SUMS].sum().reindex([BLOCKS, NEAREST, DECLUSTERED, SAMPLED])
    means, counts = totals["metal"] / totals["weight"], totals["count"].fillna(0).astype(int)
    gaps = 100 * (means[BLOCKS] - means) / means.abs().replace(0, np.nan)
    return {
        "Blocks": counts[BLOCKS],
        "Block mean": means[BLOCKS],
        "Declustered mean": means[DECLUSTERED],
        "Gap to declustered (%)": gaps[DECLUSTERED],
        "Nearest-sample mean": means[NEAREST],
        "Gap to nearest (%)": gaps[NEAREST],
        "Samples": counts[SAMPLED],
        "Mean as sampled": means[SAMPLED],
    }


def _lines(sums: pd.DataFrame) -> list[Series]:
    series = []
    for source in (BLOCKS, NEAREST, DECLUSTERED):
        own = sums[sums["source"] == source].groupby("slice")[SUMS].sum()
        along, means = ((own[name] / own["weight"]).to_numpy() for name in ("moment", "metal"))
        if source == DECLUSTERED:
            series.append(Series("points", along, means, source, own["count"].to_numpy()))
        else:
            series.append(Series("line", along, means, source))
    return series
