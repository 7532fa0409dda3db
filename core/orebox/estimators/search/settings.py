"""What the user asks of a search, and what is derived when they ask nothing."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from orebox.base.errors import InputError
from orebox.base.settings import Lengths, Settings, Triple, setting
from orebox.base.text.rounding import significant
from orebox.grades.folds import has_holes
from orebox.grades.samples import Samples
from orebox.variogram.model import Variogram

MOST_SAMPLES = 500
USUAL_SAMPLES = 48
USUAL_HOLES = 8
OCTANT_SHARE = 0.2
REACH_IN_SPACINGS = 10
USUAL_FLATNESS, ROUNDER = 0.25, 3
OUTLYING_SHARE = 0.05
NORTH = (0.0, 0.0, 0.0)


class Search(Settings):
    """Which samples inform an estimate: the nearest ones, measured in an ellipsoid."""

    ranges: Lengths | None = setting(
        None,
        "Search ranges",
        "How far to look along each axis. Automatic: at least 10 hole spacings in every "
        "direction, and at least as far as the variogram, in its proportions.",
        unit="length",
        parts=("Major", "Semi-major", "Minor"),
    )
    angles: Triple | None = setting(
        None,
        "Search angles",
        "The major axis's azimuth and dip (down is negative), then a turn about it, as in GSLIB. "
        "Automatic: the variogram's angles, if there is one, and otherwise due north.",
        unit="degrees",
        parts=("Azimuth", "Dip", "Rake"),
    )
    min_samples: int = setting(
        1, "Minimum samples", "With fewer samples, the place is left blank.", ge=1, le=MOST_SAMPLES
    )
    max_samples: int | None = setting(
        None,
        "Maximum samples",
        "How many of the nearest samples are used. Automatic: 48, or 64 for inverse distance.",
        ge=1,
        le=MOST_SAMPLES,
    )
    max_per_hole: int | None = setting(
        None,
        "Maximum per hole",
        "How many samples one hole may give; 0 for no limit. Automatic: an eighth of the most "
        "samples if that is automatic too, and otherwise no limit.",
        ge=0,
    )
    max_per_octant: int | None = setting(
        None,
        "Maximum per octant",
        "How many samples each eighth of the ellipsoid may give; 0 for no limit. Automatic: a "
        "fifth of the most samples if that is automatic too, and otherwise no limit.",
        ge=0,
        advanced=True,
    )
    min_octants: int = setting(
        1,
        "Minimum octants",
        "With samples in fewer eighths of the ellipsoid, the place is left blank.",
        ge=1,
        le=8,
        advanced=True,
    )
    passes: tuple[Annotated[float, Field(gt=0)], ...] = setting(
        (1.0,),
        "Passes",
        "Multiples of the ranges to try in turn, such as 1, 2, 4. A place is estimated in the "
        "first pass that finds the minimum samples and octants.",
        min_length=1,
        max_length=10,
        advanced=True,
    )
    fallback: float | None = setting(
        None,
        "Fallback reach",
        "Where every pass fails, look as far as this multiple of the ranges; 0 leaves the place "
        "blank. Automatic: across all the drilling, unless you give ranges or passes.",
        ge=0,
        advanced=True,
    )

    @model_validator(mode="after")
    def _can_succeed(self) -> Self:
        if self.min_samples > (self.max_samples or MOST_SAMPLES):
            raise ValueError("The minimum samples cannot be more than the maximum")
        if self.max_per_octant and self.min_samples > 8 * self.max_per_octant:
            raise ValueError("The minimum samples cannot be more than eight octants can give")
        if list(self.passes) != sorted(set(self.passes)):
            raise ValueError("Each pass must reach farther than the one before, as in 1, 2, 4")
        return self

    def derived(
        self, samples: Samples, variogram: Variogram | None = None, usual: int = USUAL_SAMPLES
    ) -> Search:
        """This search, with everything that was left unset filled in."""
        correlated, angles = (variogram and variogram.ellipsoid()) or (None, NORTH)
        ranges = self.ranges or _ranges(samples, correlated or (samples.spacing,) * 3)
        most = self.max_samples or max(usual, self.min_samples)
        per_hole = self._per_hole(samples, most, usual)
        available = np.bincount(samples.hole_codes).clip(max=per_hole or most).sum()
        if available < self.min_samples:
            capped = f" at {per_hole} per hole" if available < len(samples) else ""
            raise InputError(
                f"The search needs at least {self.min_samples} samples, but can find no more than "
                f"{available}{capped}. Lower the minimum samples."
            )
        return self.replace(
            ranges=ranges,
            angles=self.angles or (angles if len(set(ranges)) > 1 else NORTH),
            max_samples=most,
            max_per_hole=per_hole,
            max_per_octant=self._per_octant(most),
            fallback=self._fallback(samples, ranges),
        )

    def _per_octant(self, most: int) -> int:
        """Without a limit, infill on one side of a place would crowd out the holes on the other."""
        if self.max_per_octant is not None:
            return self.max_per_octant
        usual = math.ceil(OCTANT_SHARE * most)
        return 0 if self.max_samples or self.min_samples > usual else usual

    def _fallback(self, samples: Samples, ranges: Lengths) -> float:
        if self.fallback is not None:
            return self.fallback
        if self.ranges or self.passes != (1.0,):
            return 0.0
        return math.ceil(np.linalg.norm(np.ptp(samples.xyz, axis=0)) / min(ranges))

    def _per_hole(self, samples: Samples, most: int, usual: int) -> int:
        if self.max_per_hole is not None:
            return self.max_per_hole
        if self.max_samples or samples.hole_count == len(samples):
            return 0
        return max(usual // USUAL_HOLES, math.ceil(most / samples.hole_count))


def _ranges(samples: Samples, correlated: Lengths) -> Lengths:
    """A search is rounder than its variogram, but must still be thin in a seam."""
    shape = np.divide(correlated, max(correlated))
    shape = np.maximum(shape, np.minimum(ROUNDER * shape, USUAL_FLATNESS))
    reach = max(_least_reach(samples) / shape.min(), *correlated)
    major, middle, minor = (significant(length, 3) for length in shape * reach)
    return major, middle, minor


def _least_reach(samples: Samples) -> float:
    """Unless holes are named, the spacing may be the one down a hole, which is far too short."""
    reach = REACH_IN_SPACINGS * samples.spacing
    if has_holes(samples):
        return reach
    low, high = np.quantile(samples.xyz, [OUTLYING_SHARE, 1 - OUTLYING_SHARE], axis=0)
    return max(reach, math.dist(low, high))
