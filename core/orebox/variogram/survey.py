"""One domain's experimental variograms, as they are plotted and fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.base.settings import Triple
from orebox.geometry.angles import axes
from orebox.grades.folds import has_holes, spatial_blocks
from orebox.grades.samples import Samples
from orebox.variogram import pairs
from orebox.variogram.box_ranges import box_axes
from orebox.variogram.draws import hole_keys, sample_keys
from orebox.variogram.drilling import sample_step
from orebox.variogram.experimental import (
    LAGS,
    Line,
    View,
    curve_with_errors,
    gamma_of,
    holes_apart,
    viewed,
)
from orebox.variogram.model import Variogram
from orebox.variogram.pairs import Pairs

TOLERANCE = 22.5
MAP_CELLS = 10
LEAST_MAP_PAIRS = 5
DOWNHOLE_LAGS = 25
PAST_THE_BAND = 1.15
HOLE_GROUPS = 24


@dataclass(frozen=True)
class Survey:
    """Curves have the columns of `curve_with_errors`, scaled to the variance of the grades."""

    samples: Samples
    view: View = "as-fitted"
    lag: float | None = None
    max_lag: float | None = None
    tolerance: float = TOLERANCE
    bandwidth: float | None = None
    most_pairs: float = 20e6

    def along_axes(
        self, model: Variogram, angles: Triple, bands: Array, feedback: Feedback
    ) -> list[pd.DataFrame]:
        """Each reaches a little past the largest box, so that its band lies among the points.

        As fitted, pairs are chosen and measured where the ellipsoid is a sphere. A cone round a
        seam would otherwise fill with pairs that cross it.
        """
        as_fitted, xyz = self.view == "as-fitted", self.samples.xyz
        shrinks = box_axes(model)[1] if as_fitted else np.ones(3)
        paired = self._paired((xyz - xyz[0]) @ axes(*angles).T / shrinks)
        bandwidth = self.bandwidth or (np.inf if as_fitted else 2 * self.samples.spacing)

        def along(axis: int, inner: Feedback) -> pd.DataFrame:
            cone, shrink = (np.eye(3)[axis], self.tolerance, bandwidth), shrinks[axis]
            reach = self.max_lag or PAST_THE_BAND * bands[axis, 1]
            line = (self.lag or reach / LAGS) / shrink, reach / shrink, cone
            table = self._curve(paired, line, inner)
            return table.assign(lag=table["lag"] * shrink, distance=table["distance"] * shrink)

        return list(feedback.map(along, range(3)))

    def all_directions(self, reach: float, feedback: Feedback) -> pd.DataFrame:
        return self._curve(self._in_place, (self.lag or reach / LAGS, reach, None), feedback)

    def downhole(self, feedback: Feedback) -> pd.DataFrame | None:
        if not has_holes(self.samples):
            return None
        step = sample_step(self.samples)
        reach = DOWNHOLE_LAGS * step
        paired = self._paired(holes_apart(self.samples, reach))
        return self._curve(paired, (step, reach, None), feedback)

    def map(self, cell: float, order: tuple[int, int, int], feedback: Feedback) -> Array:
        """`order` picks from east, north and up: across the map, up the map, and out of it."""
        sums = self._in_place.by_cell(np.eye(3)[list(order)], cell, MAP_CELLS, cell, feedback)
        gamma = gamma_of(sums, self.view) * self._scale
        return np.where(sums[..., pairs.COUNT] < LEAST_MAP_PAIRS, np.nan, gamma)

    def _curve(self, paired: Pairs, line: Line, feedback: Feedback) -> pd.DataFrame:
        table = curve_with_errors(paired, self._groups, line, self.view, feedback)
        return table.assign(gamma=table["gamma"] * self._scale, error=table["error"] * self._scale)

    def _paired(self, xyz: Array) -> Pairs:
        return Pairs.of(xyz, self._values, self.most_pairs, self._keys)

    @cached_property
    def _in_place(self) -> Pairs:
        return self._paired(self.samples.xyz)

    @cached_property
    def _values(self) -> Array:
        return viewed(self.samples.values, self.view)

    @cached_property
    def _keys(self) -> Array:
        return sample_keys(self.samples)

    @cached_property
    def _groups(self) -> Array:
        """Another hole moves no hole to another group, unless they are few enough for one each."""
        if not has_holes(self.samples):
            return spatial_blocks(self.samples) % HOLE_GROUPS
        if self.samples.hole_count <= HOLE_GROUPS:
            return self.samples.hole_codes.astype(np.int64)
        return (hole_keys(self.samples) % np.uint64(HOLE_GROUPS)).astype(np.int64)

    @cached_property
    def _scale(self) -> float:
        return 1.0 if self.view == "grades" else float(self.samples.values.var())
