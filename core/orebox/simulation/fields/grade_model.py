"""One grade in one domain: its scores, their variogram, and what held-out holes say of both."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtr, ndtri

from orebox.base.compiled.lanes import WIDTH
from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record, check_shape
from orebox.estimators.kriging.systems import POINT
from orebox.estimators.search import Search
from orebox.estimators.search.finder import Finder
from orebox.grades.folds import deal
from orebox.grades.samples import Samples
from orebox.simulation.fields.conditioning import add_kriged
from orebox.simulation.fields.scores import LEVELS, grade_table, scores_in_order
from orebox.variogram.fits.fitting import fit_variogram
from orebox.variogram.model import Structure, Variogram

USUAL_SAMPLES = 32
FOLDS = 8
MOST_HELD_OUT, LEAST_HELD_OUT = 4000, 30
# As a multiple of the scores' variance. A higher sill would fill undrilled ground with extremes.
HIGHEST_SILL = 1.15
LEAST_NUGGET = 1e-4
# With this many holes, half of what the held-out ones say of the histogram is believed.
HALF_TRUSTED = 20


class GradeModel(Record):
    """A score is `loadings` times those of the earlier grades, plus a field of `variogram`.

    `tables` turn scores into grades: the first at the samples, and the second wherever the kriging
    deviation has reached `tested`.
    """

    samples: Samples
    weights: Array
    scores: Array
    loadings: Array
    variogram: Variogram
    search: Search
    tables: Array
    tested: float = 1.0

    def __post_init__(self) -> None:
        check_shape(self.scores, len(self.samples))
        check_shape(self.tables, 2, len(LEVELS))


class HeldOutScores(NamedTuple):
    rows: Array
    means: Array
    deviations: Array


def grade_model(
    samples: Samples,
    weights: Array,
    scores: Array,
    earlier: Array,
    given: Variogram | None,
    search: Search,
    feedback: Feedback,
) -> GradeModel:
    """`earlier` has a column for the scores of each earlier grade. A given variogram is kept."""
    loadings = _loadings(earlier, scores, weights)
    own = samples.replace(values=scores - earlier @ loadings)
    variance = max(np.average(own.values**2, weights=weights), LEAST_NUGGET)
    variogram = given or _with_sill_below(
        fit_variogram(own, feedback.part(0, 0.8)), HIGHEST_SILL * variance
    )
    variogram = variogram.replace(nugget=max(variogram.nugget, LEAST_NUGGET * variogram.ceiling))
    search = search.replace(max_per_octant=search.max_per_octant or 0)
    search = search.derived(samples, variogram, USUAL_SAMPLES)
    tables = np.tile(grade_table(scores, samples.values), (2, 1))
    model = GradeModel(samples, weights, scores, loadings, variogram, search, tables)
    if given or len(samples) < LEAST_HELD_OUT or not np.ptp(samples.values):
        return model
    return _calibrated(model, own, feedback.part(0.8, 1))


def _loadings(earlier: Array, scores: Array, weights: Array) -> Array:
    """By least squares, shrunk to nothing where the correlation is weak or could be chance."""
    weighted = earlier.T * weights / weights.sum()
    loadings = np.linalg.solve(weighted @ earlier + 1e-6 * np.eye(len(weighted)), weighted @ scores)
    return loadings * (loadings @ weighted @ scores > max(0.01, 4 * len(loadings) / len(scores)))


def _with_sill_below(variogram: Variogram, highest: float) -> Variogram:
    """The longest structures give up sill and range alike, which keeps the slope between holes."""
    parts: list[Structure] = []
    excess = variogram.ceiling - highest
    for part in sorted(variogram.parts, key=lambda part: -max(part.ranges)):
        kept = float(np.clip(1 - excess / part.sill, min(0.1 * highest / part.sill, 1), 1))
        excess -= (1 - kept) * part.sill
        parts.insert(0, part.rescaled(kept))
    return Variogram(nugget=variogram.nugget, structures=tuple(parts))


def _calibrated(model: GradeModel, own: Samples, feedback: Feedback) -> GradeModel:
    """Real grades are not quite Gaussian, so held-out holes set the spread and the histogram."""

    rows, means, deviations = held_out_scores(own, model.variogram, model.search, feedback)
    misses = (own.values[rows] - means) / deviations
    scale = float(np.mean(misses**2).clip(0.05, 4))
    deviations = deviations * np.sqrt(scale)
    variogram = Variogram(
        nugget=scale * model.variogram.nugget,
        structures=tuple(part.replace(sill=scale * part.sill) for part in model.variogram.parts),
    )
    tables = model.tables.copy()
    if not model.loadings.any():
        coarse = LEVELS[::20]
        simulated = ndtr((coarse[:, np.newaxis] - means) / deviations).mean(axis=1)
        levels = np.interp(LEVELS, coarse, ndtri(simulated.clip(1e-12, 1 - 1e-12)))
        true = np.interp(levels, scores_in_order(np.ones(len(own))), np.sort(model.samples.values))
        tables[1] += (true - tables[0]) * own.hole_count / (own.hole_count + HALF_TRUSTED)
    tested = float(np.median(deviations))
    return replace(model, variogram=variogram, tables=tables, tested=tested)


def held_out_scores(
    own: Samples, variogram: Variogram, search: Search, feedback: Feedback
) -> HeldOutScores:
    """The simple kriging of some samples, each without its fold of whole holes."""
    groups = own.hole_codes if own.hole_count > 1 else np.arange(len(own))
    fold = deal(groups, FOLDS, 0)
    rows = np.arange(0, len(own), 1 + len(own) // MOST_HELD_OUT)
    means, explained = np.empty((2, len(rows)))

    def krige(number: int, _: Feedback) -> None:
        rest, places = own.take(fold != number), np.flatnonzero(fold[rows] == number)
        finder, targets = Finder(rest, search), own.xyz[rows[places]]
        means[places], explained[places] = kriged(finder, rest, variogram, targets)

    list(feedback.map(krige, range(fold.max() + 1)))
    return HeldOutScores(rows, means, np.sqrt(variogram.ceiling * (1 - explained).clip(1e-6)))


def kriged(finder: Finder, own: Samples, variogram: Variogram, xyz: Array) -> tuple[Array, Array]:
    """The mean at each position, and the share of the sill that the samples explain there."""
    values = own.values.astype(np.float32)[:, np.newaxis].repeat(WIDTH, axis=1)
    means = np.zeros((len(xyz), WIDTH), np.float32)
    explained = add_kriged(finder, own.xyz, values, variogram.covariance(), xyz, POINT, means)
    return means[:, 0], explained
