"""The automatic variogram: likely for the samples of held-out holes, and near the points."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.base.settings import Triple
from orebox.base.workers import SERIAL_BLAS, Threads
from orebox.grades.folds import has_holes
from orebox.grades.samples import Samples
from orebox.variogram.box_ranges import full_box_ranges
from orebox.variogram.draws import hole_keys, sample_keys
from orebox.variogram.drilling import hole_direction
from orebox.variogram.experimental import tamed
from orebox.variogram.fits.family import NUDGE, STRETCH, Family, nudges, plain_variogram
from orebox.variogram.fits.layering import layer_normal
from orebox.variogram.fits.likelihood import gathered, misfit
from orebox.variogram.fits.point_fitting import Points, drawn_to_points
from orebox.variogram.fits.probes import ABSENT, Probes, choose_probes
from orebox.variogram.model import Variogram
from orebox.variogram.survey import Survey

LEAST_SAMPLES = 8
LEAST_HOLES = 4
# Blast holes, however many, say little of the vertical, so they count as no more than this.
POINTS_AS_HOLES = 50

# Exponential structures predict better, and their likelihood has one peak. With this many samples
# spherical ones are well determined too, and are twice as quick to krige with.
MANY_SAMPLES = 50_000
FITTED_PAIRS = 3e6
# How many independent samples the likelihood counts for, against the points.
LIKELIHOOD_WEIGHT = 3000

SMOOTH_NUGGET = 0.025
ROUGH_SHARE = 0.2
CLEAR_GAIN = 0.05
# Neighbours ignore an anisotropy under about 4 to 1, or each trifle would choose others.
HEEDED_STRETCH = 1.0, 1.6
PROBE_DIGITS = 2
ROUGH_STEPS, MOST_STEPS = 8, 60
# A step this short is the last, and is taken on trust.
LAST_STEP, SHORTEST_STEP = 1e-3, 1e-4
# A trial is given up if it lags by this many times what its next step should gain.
HOPELESS = 30
LONGEST_STEP = 1.0
# Losses are sums of single-precision numbers, and differ by this much from rounding alone.
LOSS_NOISE = 1e-6
PACKETS_AT_ONCE = 100


def fit_variogram(
    samples: Samples,
    feedback: Feedback | None = None,
    *,
    angles: Triple | None = None,
    shape: str | None = None,
) -> Variogram:
    """A nugget, nested structures and any trend, along the given axes or the best ones.

    Grades that are too few, or all equal, get a plain isotropic model of four hole spacings.
    """
    samples = fitted_samples(samples)
    if len(samples) < LEAST_SAMPLES or not np.ptp(samples.values):
        return plain_variogram(samples, angles, shape or "spherical")
    feedback = feedback or Feedback()
    # After each small product, BLAS's own threads would spin on the cores that ours need.
    with SERIAL_BLAS:
        posterior, peak = _most_probable(samples, angles, shape, feedback.part(0, 0.8))
        fitted = _through_points(samples, posterior, peak, feedback.part(0.8, 1))
    return fitted.replace(unfolded=samples.folds == "removed")


def fitted_samples(samples: Samples) -> Samples:
    """Without the imputed grades, unless too few others would remain."""
    if samples.imputed is not None and (~samples.imputed).sum() >= LEAST_SAMPLES:
        return samples.take(~samples.imputed)
    return samples


def _most_probable(
    samples: Samples, angles: Triple | None, shape: str | None, feedback: Feedback
) -> tuple[Posterior, Peak]:
    """A rough fit finds the directions, in which the full fit then looks for its neighbours."""
    usual_shape = "spherical" if len(samples) > MANY_SAMPLES else "exponential"
    family = Family.of(samples, angles, shape or usual_shape)
    xyz, values = (samples.xyz - samples.xyz.mean(axis=0)) / family.spacing, tamed(samples.values)
    keys = sample_keys(samples)
    holes = hole_keys(samples) if samples.hole_count >= LEAST_HOLES else keys
    count = len(np.unique(holes)) if has_holes(samples) else min(len(samples), POINTS_AS_HOLES)

    workers = Feedback(threads=feedback.threads, cancelled=feedback.cancelled)

    def posterior(family: Family, about: Array, share: float) -> Posterior:
        strength = np.interp(np.linalg.norm(about[STRETCH]), HEEDED_STRETCH, (0, 1))
        stretch = family.stretch((strength * about).round(PROBE_DIGITS))
        probes = choose_probes(xyz @ stretch, keys, holes, workers, share)
        return Posterior(family, xyz, values, probes, count, feedback.threads)

    rough = posterior(family, family.usual, ROUGH_SHARE)
    start = rough.peak(family.usual, ROUGH_STEPS, feedback.part(0, 0.2)).parameters
    trials = [(family, start)]
    if (normal := layer_normal(xyz, values, keys, holes, hole_direction(samples))) is not None:
        # A spherical structure only a few samples thick gives negative grades beside a seam.
        layered = replace(family, shape=shape or "exponential", layered=True)
        trials.append((layered, family.flattened(normal)))
    elif not shape and (sills := family.unpacked(start)[0])[0] < SMOOTH_NUGGET * sills.sum():
        # An exponential structure could explain smooth holes only by a false anisotropy along them.
        trials.append((replace(family, shape="matern"), family.usual))
    fits: list[tuple[float, int, Posterior, Peak]] = []
    for number, (own, start) in enumerate(trials):
        full, stage = posterior(own, start, 1.0), feedback.part(0.2, 1).stage(number, len(trials))
        peak = full.peak(start, MOST_STEPS, stage, fits[0][0] - CLEAR_GAIN if fits else np.inf)
        fits.append((peak.loss + number * CLEAR_GAIN, number, full, peak))
    return min(fits)[2:]


def _through_points(
    samples: Samples, posterior: Posterior, peak: Peak, feedback: Feedback
) -> Variogram:
    """Many models are nearly as likely as the peak, and the points choose among them."""
    variance, scale = float(samples.values.var()), posterior.scale(peak.parameters)
    likeliest = posterior.family.variogram(peak.parameters, variance * scale)
    angles, survey = likeliest.structures[0].angles, Survey(samples, most_pairs=FITTED_PAIRS)

    def along_axes(inner: Feedback) -> Any:
        return survey.along_axes(likeliest, angles, full_box_ranges(likeliest, samples), inner)

    curves: list[Any] = feedback.overlapped([along_axes, survey.downhole])
    if not (points := Points.of(samples, angles, *curves)):
        return likeliest
    family = replace(posterior.family, angles=angles)
    into = family.embedded_in(posterior.family)
    stiffness = LIKELIHOOD_WEIGHT * into.T @ posterior.curvature(peak.gradients) @ into
    return drawn_to_points(points, family, peak.parameters @ into, scale, stiffness)


class Peak(NamedTuple):
    """The most probable parameters, and about there, the loss and each probe's gradient."""

    parameters: Array
    loss: float
    gradients: Array


@dataclass(frozen=True)
class Posterior:
    family: Family
    xyz: Array
    values: Array
    probes: Probes
    holes: int
    threads: Threads

    @cached_property
    def near(self) -> Array:
        return gathered(self.xyz, self.values, self.probes.rows)

    def loss(self, parameters: Array) -> tuple[float, Array, Array]:
        """The loss and its gradient, then each probe's gradient."""
        family = self.family
        sills, frames = family.unpacked(nudges(parameters))
        by_sill, by_frame = (
            sills[1:] - sills[0],
            (frames[1:] - frames[0]).reshape(len(parameters), -1),
        )

        def scored(near: Array, _: Feedback) -> tuple[Array, Array]:
            found = misfit(near, family.shape, sills[0], frames[0])
            changes = found.by_sill @ by_sill.T
            changes += found.by_frame.reshape(len(changes), -1) @ by_frame.T
            return found.losses, changes / NUDGE

        parts = np.array_split(self.near, 1 + len(self.near) // PACKETS_AT_ONCE)
        losses, each = map(
            np.concatenate, zip(*Feedback(threads=self.threads).map(scored, parts), strict=True)
        )
        pull = family.stiffness(self.holes) * (parameters - family.usual)
        weights = self.probes.weights
        return (
            weights @ losses + pull @ (parameters - family.usual) / 2,
            weights @ each + pull,
            each,
        )

    def curvature(self, each: Array) -> Array:
        """Of the loss, as the scatter of the probes' gradients implies."""
        return (each.T * self.probes.weights) @ each + np.diag(self.family.stiffness(self.holes))

    def scale(self, parameters: Array) -> float:
        """What takes the model through the variogram of the probes' own pairs."""
        near, own = self.probes.rows[::4, :-1], self.probes.rows[::4, -1:]
        counted = self.probes.weights[::4, np.newaxis] * (near != ABSENT)
        measured = np.sum(counted * (self.values[near] - self.values[own]) ** 2) / 2
        model = self.family.variogram(parameters, 1.0)
        offsets = (self.xyz[near] - self.xyz[own]) * self.family.spacing
        modelled = np.sum(counted * model.gamma(offsets))
        return measured / modelled if measured and modelled else 1 / model.sill

    def peak(self, start: Array, steps: int, feedback: Feedback, to_beat: float = np.inf) -> Peak:
        """BFGS. SciPy's line searches stop early on the noise in the loss."""
        at, (loss, gradient, each) = start, self.loss(start)
        curvature = self.curvature(each)
        for number in range(steps):
            feedback.progress(number / steps)
            step = -np.linalg.solve(curvature, gradient)
            if loss - to_beat > HOPELESS * abs(gradient @ step):
                break
            if (longest := np.abs(step).max()) < LAST_STEP:
                return Peak(at + step, loss, each)
            step *= min(1, LONGEST_STEP / longest)
            new_loss, new_gradient, each = self.loss(at + step)
            while new_loss > loss + LOSS_NOISE and np.abs(step).max() > SHORTEST_STEP:
                step /= 3
                new_loss, new_gradient, each = self.loss(at + step)
            change, expected = new_gradient - gradient, curvature @ step
            # Powell's damping keeps the curvature positive.
            trust = 0.8 / max(1 - (step @ change) / (step @ expected), 0.8)
            change = trust * change + (1 - trust) * expected
            curvature += np.outer(change, change) / (step @ change) - np.outer(
                expected, expected
            ) / (step @ expected)
            at, loss, gradient = at + step, new_loss, new_gradient
        return Peak(at, loss, each)
