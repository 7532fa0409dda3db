"""What stands beside every tonnage: the volume left out, and how far the metal is from samples."""

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.text.rounding import significant
from orebox.blocks.model import BlockModel
from orebox.domains.domains import Domains
from orebox.grades.distribution import ALL_DOMAINS, rows_with_total
from orebox.grades.samples import WHOLE_DEPOSIT, Samples

BANDS_IN_SPACINGS = (0.25, 0.5, 1, 2)
MOST_GAP = 10


def volumes(blocks: BlockModel, domains: Domains, unit: str) -> pd.DataFrame | None:
    """Each domain's wireframes beside the volume that was estimated, and what was left out."""
    if blocks.volumes is None:
        return None
    titles = {"estimated": "Estimated", "unsampled": "Unsampled", "blank": "No estimate"}
    table = blocks.volumes.set_index("domain").rename(columns=titles)
    if (solids := domains.summary().get("Wireframe volume")) is not None:
        table["Undrilled or in the air"] = (solids - table.sum(axis=1)).clip(lower=0)
        table.insert(0, "Wireframe", solids)
    table = table.round().add_suffix(f" ({unit}³)")
    if len(table) > 1:
        table.loc[ALL_DOMAINS] = table.sum()
    return table.astype("Int64").reset_index(names="Domain")


def by_distance(
    distances: Array, masses: Array, grades: Array, spacing: float, unit: str
) -> pd.DataFrame:
    """The columns "band", "mass" and "metal", which is mass x grade."""
    edges = [significant(share * spacing, 2) for share in BANDS_IN_SPACINGS]
    names = [f"{low:g} to {high:g} {unit}" for low, high in zip([0, *edges], edges, strict=False)]
    bands = np.searchsorted(edges, distances)
    sums = [np.bincount(bands, own, len(edges) + 1) for own in (masses, masses * grades)]
    table = {"band": [*names, f"Over {edges[-1]:g} {unit}"], "mass": sums[0], "metal": sums[1]}
    return pd.DataFrame(table)[sums[0] > 0]


def against_samples(blocks: BlockModel, samples: Samples, weights: Array) -> pd.DataFrame:
    """By domain, the blocks' mean beside the samples' under these declustering weights."""
    table = blocks.table
    shares = pd.Series(blocks.shares(), table.index)
    sums = pd.DataFrame({"volume": shares, "metal": shares * table["estimate"]})
    sums = sums.groupby(
        table.get("domain", np.full(len(table), WHOLE_DEPOSIT)), observed=True
    ).sum()
    sums.index = sums.index.astype(str)
    sums.loc[ALL_DOMAINS] = sums.sum()
    rows = [
        (
            name,
            sums.metal[name] / sums.volume[name],
            np.average(samples.values[own], weights=weights[own]),
        )
        for name, own in rows_with_total(samples).items()
        if name in sums.index
    ]
    means = pd.DataFrame(rows, columns=["Domain", "Block mean", "Declustered mean"])
    declustered = means["Declustered mean"]
    gaps = 100 * (means["Block mean"] - declustered) / declustered.abs().replace(0, np.nan)
    return means.assign(**{"Gap (%)": gaps})


def report_gaps(gaps: pd.Series, blocks: BlockModel, feedback: Feedback) -> None:
    """`gaps` are in percent, by domain."""
    wide = gaps[gaps.abs() > MOST_GAP]
    listed = ", ".join(f"{name} {gap:+.0f}%" for name, gap in wide.items())
    message = (
        f"The blocks' mean {blocks.grade} is over {MOST_GAP}% from the declustered mean of the "
        f"samples ({listed}). Check the cap, the domains and the metal far from any sample."
    )
    if any(f"share_{name}" in blocks.table for name in wide.index):
        message += (
            " A block near a contact holds several domains and goes by the likeliest, so a thin "
            "domain's blocks carry some of their neighbours' grade."
        )
    feedback.report(Finding("Block mean differs from the samples", message, "warning", len(wide)))
