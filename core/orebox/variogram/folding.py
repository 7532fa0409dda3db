"""The folds that the grades follow: as given, or found by matching neighbouring holes' profiles."""

from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import fft, sparse
lazy from scipy.interpolate import RBFInterpolator
lazy from scipy.sparse.linalg import spsolve

from orebox.base.record import Array
from orebox.geometry.kdtree import build_tree, k_nearest
from orebox.geometry.unfolding import Unfolding
from orebox.grades.samples import WHOLE_DEPOSIT, Samples
from orebox.variogram.drilling import hole_direction, sample_step
from orebox.variogram.experimental import tamed

FEWEST_HOLES, MOST_HOLES, FEWEST_IN_A_HOLE = 12, 10_000, 6
MOST_BINS = 512
NEIGHBOURS = 6
STEEPEST_SLOPE = 1.5
# A match over few samples counts for less, as if this many unmatched ones were added.
IDLE_SAMPLES = 3
LEAST_MATCH = 0.55
CLEAR_GAIN = 0.1
FOLDS, PLATE_HOLES = 12, 20
REWEIGHTINGS = 12


def unfolded(samples: Samples, find: bool = True) -> tuple[Samples, Unfolding | None]:
    """One domain's samples with the folds taken out, and those folds, if there are any."""
    if samples.folds != "followed":
        return samples, None
    given = samples.unfoldings.get(WHOLE_DEPOSIT)
    if not (unfolding := given or (folds_of(samples) if find else None)):
        return samples, None
    xyz = unfolding.flattened(samples.xyz)
    return samples.replace(xyz=xyz, unfoldings={}, folds="removed"), unfolding


class Matches(NamedTuple):
    """For pairs of holes, the correlation of their grades with the second moved by each shift."""

    pairs: Array
    shifts: Array
    correlations: Array

    def at(self, shifts: Array) -> Array:
        places = np.interp(shifts, self.shifts, np.arange(len(self.shifts)))
        below = np.minimum(places.astype(int), len(self.shifts) - 2)
        low, high = (self.correlations[np.arange(len(below)), below + more] for more in (0, 1))
        return low + (places - below) * (high - low)

    def best(self, near: Array | float, within: Array) -> tuple[Array, Array]:
        """Each pair's best shift within a distance of a guess, and the correlation there."""
        allowed = np.abs(self.shifts - np.reshape(near, (-1, 1))) <= within[:, np.newaxis]
        scores = np.where(allowed, self.correlations, 0).clip(min=0)
        peaks = scores.argmax(axis=1)[:, np.newaxis].clip(1, len(self.shifts) - 2)
        before, top, after = np.take_along_axis(scores, peaks + np.array([-1, 0, 1]), axis=1).T
        between = ((after - before) / np.maximum(4 * top - 2 * (before + after), 1e-9)).clip(-1, 1)
        return self.shifts[peaks[:, 0]] + between * (self.shifts[1] - self.shifts[0]), top


def folds_of(samples: Samples) -> Unfolding | None:
    """None, unless they line up holes that were left out clearly better than a plane does."""
    counts = np.bincount(samples.hole_codes)
    long = counts >= FEWEST_IN_A_HOLE
    if not FEWEST_HOLES <= long.sum() <= MOST_HOLES or not np.ptp(samples.values):
        return None
    own = samples if long.all() else samples.take(long[samples.hole_codes])
    pole, holes = hole_direction(own), pd.factorize(own.holes, sort=True)[0]
    sites = pd.DataFrame(own.xyz - np.outer(own.xyz @ pole, pole)).groupby(holes).mean().to_numpy()
    near = k_nearest(build_tree(sites), sites, NEIGHBOURS + 1)[1]
    pairs = np.column_stack([np.repeat(np.arange(len(sites)), NEIGHBOURS + 1), near.ravel()])
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
    matches = _matches(own, holes, own.xyz @ pole, pairs)
    steps, bin_size = sites[pairs[:, 1]] - sites[pairs[:, 0]], np.diff(matches.shifts)[0]
    gaps = np.linalg.norm(steps, axis=1)
    shifts, strengths = matches.best(0, STEEPEST_SLOPE * gaps + bin_size)
    if np.median(strengths) < LEAST_MATCH:
        return None
    rises = sparse.csr_array(
        (np.tile([-1.0, 1], len(pairs)), (np.repeat(np.arange(len(pairs)), 2), pairs.ravel()))
    )
    heights = _robust_fit(rises, shifts, strengths, bin_size)
    heights = _robust_fit(rises, *matches.best(rises @ heights, 0 * gaps + 3 * bin_size), bin_size)
    points, step = sites + np.outer(heights, pole), own.spacing / 3
    planar = steps @ _robust_fit(sparse.csr_array(steps), shifts, strengths, bin_size)
    # Profiles line up no better than at their best shifts, so most deposits need no more trial.
    if matches.at(rises @ heights).mean() < (needed := matches.at(planar).mean() + CLEAR_GAIN):
        return None
    guessed, folds = np.empty(len(sites)), np.random.default_rng(0).permutation(len(sites)) % FOLDS
    plan = (sites - sites[0]) @ np.linalg.svd(pole[np.newaxis])[2][1:].T / own.spacing
    # Holes on one straight fence would leave a plate free to turn.
    plan += np.random.default_rng(0).normal(0, 1e-3, plan.shape)
    for fold in range(FOLDS):
        kept = folds != fold
        plate = RBFInterpolator(plan[kept], heights[kept], PLATE_HOLES, smoothing=1e-2)
        guessed[~kept] = plate(plan[~kept])
    first, second = pairs.T
    trials = guessed[second] - heights[first], heights[second] - guessed[first]
    if np.mean([matches.at(shifts) for shifts in trials]) < needed:
        return None
    return Unfolding.through(points, np.zeros(len(points), int), pole, step)


def _matches(samples: Samples, holes: Array, levels: Array, pairs: Array) -> Matches:
    size = max(sample_step(samples), np.ptp(levels) / MOST_BINS)
    places = (levels - levels.min()) / size
    bins, shares = places.astype(int), places % 1
    count = fft.next_fast_len(2 * (bins.max() + 2), real=True)
    grades = tamed(samples.values)
    grades = grades - (np.bincount(holes, grades) / np.bincount(holes))[holes]

    def spectra(values: Array | float) -> Array:
        cells, size = holes * count + bins, (holes.max() + 1) * count
        profiles = np.bincount(cells, values * (1 - shares), size)
        profiles += np.bincount(cells + 1, values * shares, size)
        return fft.rfft(profiles.astype(np.float32).reshape(-1, count))

    def sums(first: Array, second: Array) -> Array:
        products = first[pairs[:, 0]].conj() * second[pairs[:, 1]]
        return fft.fftshift(fft.irfft(products, count), axes=1)

    values, squares, present = spectra(grades), spectra(grades**2), spectra(1.0)
    idle = IDLE_SAMPLES * np.mean(grades**2) + 1e-9
    spreads = (np.abs(sums(squares, present)) + idle) * (np.abs(sums(present, squares)) + idle)
    shifts = (np.arange(count) - count // 2) * size
    return Matches(pairs, shifts, sums(values, values) / np.sqrt(spreads))


def _robust_fit(terms: sparse.csr_array, shifts: Array, strengths: Array, scale: float) -> Array:
    """The unknowns that best give the shifts, of which some are false matches."""
    weights = strengths**2
    for turn in range(REWEIGHTINGS):
        system = terms.T @ (terms * weights[:, np.newaxis])
        system += 1e-9 * (system.diagonal().max() + 1) * sparse.eye_array(terms.shape[1])
        found = spsolve(system.tocsc(), terms.T @ (weights * shifts))
        misses = np.hypot(1, (terms @ found - shifts) / scale)
        weights = strengths**2 / misses ** (1 + (turn >= REWEIGHTINGS // 2))
    return found
