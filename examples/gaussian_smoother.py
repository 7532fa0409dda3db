"""An example plugin. Copy it into the folder that `orebox plugins` names."""

import numpy as np

import orebox as ob


class GaussianSmoother(ob.Estimator):
    """A moving average with Gaussian weights. Choose it to see broad trends."""

    name = "smoother"
    title = "Gaussian smoother"

    radius: float | None = ob.setting(
        None, "Radius", "Where weights fall to 60%. Automatic: the hole spacing.", gt=0
    )

    def train(self, samples: ob.Samples, feedback: ob.Feedback) -> ob.Model:
        return Smoothed(self.replace(radius=self.radius or samples.spacing), samples)


class Smoothed(ob.Model):
    samples: ob.Samples

    def evaluate(self, xyz: np.ndarray) -> dict[str, np.ndarray]:
        from scipy.spatial import KDTree

        ranks = np.arange(min(32, len(self.samples))) + 1
        distances, rows = KDTree(self.samples.xyz).query(xyz, ranks)
        exponents = (distances / self.settings.radius) ** 2 / 2
        weights = np.exp(exponents[:, :1] - exponents)
        return {"estimate": (weights * self.samples.values[rows]).sum(1) / weights.sum(1)}
