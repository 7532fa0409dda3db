"""The differences between two models, block by block, for the 3D view."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from orebox.base.record import Array
from orebox.base.shapes import Shape
from orebox.blocks.model import Blocks
from orebox.comparison.reported import ReportedModel, ratio

MODELS = ("Blocks", "Combined model", "Realisations", "Imported blocks")
# The layers of this package. Those of a later step cover those before.
DIFFERENCES = (
    *("Changed blocks", "Largest changes", "Ground lost"),
    *("Imported less ours", "Largest differences", "Mining units"),
)
LARGEST_SHARE = 0.15
PROPORTION = "share of block"


def mean_by_row(model: ReportedModel, rows: Array, weights: Array, values: Array) -> Array:
    """Of the pieces in each of the model's rows. NaN where there are none."""
    count = len(model.resource)
    return ratio(np.bincount(rows, weights * values, count), np.bincount(rows, weights, count))


def blocks_of(model: ReportedModel, columns: dict[str, Any], shown: Array) -> Blocks:
    """Some of the model's rows with other columns."""
    own = model.resource
    table = pd.DataFrame(columns | {PROPORTION: own.shares(model.sums.column)})
    table = table.astype(dict.fromkeys(table.select_dtypes("float"), np.float32))
    blocks = Blocks(own.grid, own.cells, table, own.divided, boxes=own.boxes)
    blocks = blocks.rows(np.flatnonzero(shown & (model.volumes > 0)))
    return replace(blocks, table=blocks.table.reset_index(drop=True))


def largest(blocks: Blocks) -> Blocks:
    """By the size of the first column, either way. The rest would hide them."""
    sizes = blocks.table.iloc[:, 0].abs()
    chosen = (sizes > 0) & (sizes >= sizes.quantile(1 - LARGEST_SHARE))
    return blocks.rows(np.flatnonzero(chosen))


def layer(blocks: Blocks, name: str, **look: Any) -> list[Shape]:
    """Coloured by the first column, in front of the models themselves."""
    if not len(blocks):
        return []
    blocks = replace(blocks, table=blocks.table.reset_index(drop=True))
    usual = {
        "colour_by": blocks.table.columns[0],
        "covers": (*MODELS, *DIFFERENCES[: DIFFERENCES.index(name)]),
    }
    return [blocks.shape(blocks.table, blocks.table.get(PROPORTION), name=name, **usual | look)]
