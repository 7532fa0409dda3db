"""The kriging estimators and their fitted model."""

from functools import cached_property, partial

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.settings import setting
from orebox.estimators.estimator import Estimator
from orebox.estimators.kriging.systems import POINT, krige
from orebox.estimators.model import Columns
from orebox.estimators.search import Neighbours, Search, SearchModel
from orebox.geometry.kdtree import nearest
from orebox.grades.cells import cell_height, cell_weights, wide_spacing
from orebox.grades.coincident import without_duplicates
from orebox.grades.samples import Samples
from orebox.variogram.covariance import Covariance
from orebox.variogram.fits.fitting import fit_variogram
from orebox.variogram.model import Variogram

LEAST_GAUSSIAN_NUGGET = 0.0005


class Kriging(Estimator):
    version = 2
    trains_together = True

    variogram: Variogram | None = setting(
        None, "Variogram", "How grades differ with distance. Automatic: fitted.", hidden=True
    )
    search: Search = setting(Search(), "Search", "Which samples inform each estimate.")

    def train(self, samples: Samples, feedback: Feedback) -> KrigingModel:
        samples = without_duplicates(samples, feedback)
        variogram = _stable(self.variogram or fit_variogram(samples, feedback), samples, feedback)
        settings = self.replace(variogram=variogram, search=self.search.derived(samples, variogram))
        return KrigingModel(settings, samples)


class OrdinaryKriging(Kriging):
    """The industry's standard: weights from the variogram, with the mean found locally.

    Choose it when a report calls for kriging, or for its variance, slope of regression and
    efficiency.
    """

    name = "kriging"
    title = "Ordinary kriging"


class SimpleKriging(Kriging):
    """Kriging about one known mean, to which estimates return away from the samples.

    Choose it for a domain with no trend in grade, where sparse drilling should not spread a few
    high grades far.
    """

    name = "simple-kriging"
    title = "Simple kriging"

    mean: float | None = setting(
        None, "Mean", "The domain's mean grade. Automatic: the declustered mean.", unit="grade"
    )

    def train(self, samples: Samples, feedback: Feedback) -> KrigingModel:
        if self.mean is None:
            height = cell_height(samples)
            size = wide_spacing(samples, height, feedback.part(0, 0.1))
            mean = cell_weights(samples, size, height, feedback) @ samples.values
            return self.replace(mean=float(mean)).train(samples, feedback.part(0.1, 1))
        return super().train(samples, feedback)


class KrigingModel(SearchModel):
    def combine(self, found: Neighbours, values: Array) -> Columns:
        return self._krige(POINT, 1.0, values, found)

    estimates_blocks = True

    def evaluate_blocks(self, centres: Array, offsets: Array) -> Columns:
        """Block kriging: one search, from the centre, and one system for each block."""
        if len(offsets) == 1:
            return self.evaluate(centres + offsets)
        within = _block_variance(self.settings.variogram, offsets)
        return self.sweep(centres, partial(self._krige, offsets, within, self.samples.values))

    @cached_property
    def _covariance(self) -> Covariance:
        return self.settings.variogram.covariance()

    def _krige(self, offsets: Array, prior: float, values: Array, found: Neighbours) -> Columns:
        """`prior` is the variance of the target's true grade, as a share of the sill."""
        variogram, mean = self.settings.variogram, dict(self.settings).get("mean")
        estimate, shared, lagrange = krige(
            found, self.samples.xyz, values, self._covariance, offsets, mean
        )
        variance = np.maximum(prior - shared - lagrange, 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            return {
                "estimate": estimate,
                "variance": variance * variogram.ceiling,
                "slope": shared / (shared - lagrange) if mean is None else np.ones_like(shared),
                "efficiency": 1 - variance / (prior or np.nan),
            }


def _block_variance(variogram: Variogram, offsets: Array) -> float:
    """The mean covariance in a block, as a share of the sill. The nugget averages away."""
    if variogram.ceiling == variogram.nugget:
        return 0.0
    smooth = variogram.replace(nugget=0.0)
    return (
        float(smooth.ceiling - smooth.gamma(offsets[:, np.newaxis] - offsets).mean())
        / variogram.ceiling
    )


def _stable(variogram: Variogram, samples: Samples, feedback: Feedback) -> Variogram:
    smooth = sum(one.sill for one in variogram.parts if one.shape == "gaussian")
    if variogram.ceiling >= (1 + LEAST_GAUSSIAN_NUGGET) * smooth:
        return variogram
    share = np.clip(_roughness(variogram, samples), 2 * LEAST_GAUSSIAN_NUGGET, 1)
    steadied = variogram.replace(nugget=share * variogram.ceiling)
    message = (
        "A Gaussian variogram with no nugget makes kriging swing wildly between close samples. A "
        f"nugget of {steadied.nugget:.3g} was added, judged from neighbouring samples. Give the "
        "variogram a nugget to use your own."
    )
    feedback.report(Finding("Gaussian variogram without a nugget", message, "warning"))
    return steadied


def _roughness(variogram: Variogram, samples: Samples) -> float:
    """The share of the variance that lies between nearest samples and that the model lacks."""
    if not np.ptp(samples.values):
        return 0.0
    own = np.arange(len(samples))
    other = nearest(samples.tree, samples.xyz, groups=(own, own))[1]
    seen = np.mean(np.square(samples.values - samples.values[other])) / 2 / samples.values.var()
    return seen - variogram.gamma(samples.xyz - samples.xyz[other]).mean() / variogram.ceiling
