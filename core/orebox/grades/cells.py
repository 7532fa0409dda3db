"""Cell declustering: every occupied cell of a grid has the same weight, shared by its samples."""

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.base.text.rounding import significant
from orebox.geometry.kdtree import nearest
from orebox.grades.distribution import lengths_of
from orebox.grades.folds import cell_numbers, has_holes
from orebox.grades.samples import Samples, rows_by_label

# Grid origins that fill a cell evenly: multiples of three powers of an irrational number.
ORIGINS = (0.5 + np.arange(12)[:, np.newaxis] * 1.22074408 ** -np.arange(1.0, 4.0)) % 1
WIDE_SPACING = 0.9
MOST_REFINEMENTS = 8
PROBES = 20_000
STEEP_HOLES_HEIGHT = 0.25


def cell_weights(samples: Samples, size: float, height: float, feedback: Feedback) -> Array:
    """Weights that sum to 1, averaged over grid origins. `height` is a share of `size`.

    Each domain is declustered alone, then given its share of the whole deposit's weight.
    """
    cells = (samples.xyz - samples.xyz.min(axis=0)) / (size * np.array([1, 1, height]))
    lengths = lengths_of(samples)
    weights = _shared_by_cell(cells, lengths, feedback)
    for rows in [] if samples.domains is None else rows_by_label(samples.domains).values():
        weights[rows] = weights[rows].sum() * _shared_by_cell(cells[rows], lengths[rows], feedback)
    return weights


def _shared_by_cell(cells: Array, lengths: Array, feedback: Feedback) -> Array:
    total, cells = np.zeros(len(cells)), np.asfortranarray(cells)  # It is read by column.
    for origin in ORIGINS:
        feedback.check()
        cell = cell_numbers(np.floor(cells + origin))
        in_cell = np.bincount(cell, lengths)
        total += lengths / in_cell[cell] / len(in_cell)
    return total / len(ORIGINS)


def wide_spacing(samples: Samples, height: float, feedback: Feedback) -> float:
    """The hole spacing where drilling is sparse: no wider in nine tenths of the drilled ground.

    Shares of the ground come from declustering weights, which in turn need a cell size, so the
    two are refined together. Grades play no part. Lone distant holes would drive the size up
    without end, so it stops at a quarter of the extent.
    """
    samples = samples.replace(domains=None)
    probes = np.random.default_rng(0).permutation(len(samples))[:PROBES]
    codes = samples.hole_codes if samples.hole_count > 1 else np.arange(len(samples))
    gaps = nearest(samples.tree, samples.xyz[probes], groups=(codes, codes[probes]))[0]
    gaps = np.maximum(np.nan_to_num(gaps, posinf=0), samples.spacing)
    largest = max(np.ptp(samples.xyz, axis=0).max() / 4, samples.spacing)
    size, weights = 0.0, np.ones(len(samples))
    for number in range(MOST_REFINEMENTS):
        feedback.progress(number / MOST_REFINEMENTS)
        wide = np.quantile(gaps, WIDE_SPACING, weights=weights[probes], method="inverted_cdf")
        size, before = float(min(wide, largest)), size
        if size < 1.03 * before:
            break
        weights = cell_weights(samples, size, height, feedback)
    return significant(size, 3)


def cell_height(samples: Samples) -> float:
    """Flat cells for steep holes, whose ends tall cells would overweight. Otherwise cubes."""
    if not has_holes(samples):
        return 1.0
    holes = pd.DataFrame(samples.xyz).groupby(samples.hole_codes)
    east, north, up = (holes.max() - holes.min()).to_numpy().T
    return STEEP_HOLES_HEIGHT if up.sum() > np.hypot(east, north).sum() else 1.0
