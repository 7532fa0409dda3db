"""Gaussian process regression, with a squared exponential kernel and a length scale per input.

Several outputs share one kernel. The hyperparameters are always handled as logarithms, in the
order signal variance, length scales, noise variance.
"""

import numpy as np
lazy from scipy.linalg import solve_triangular
lazy from scipy.linalg.lapack import dpotri
lazy from scipy.optimize import minimize

from orebox.base.record import Array, Record, check_shape

MOST_CENTRES = 256
CANDIDATE_CENTRES = 2000
BLOCKS, BLOCK_ROWS = 6, 200
CHUNK_ROWS = 256
LEAST_VARIANCE = 1e-9
SIGNAL_BOUNDS, LENGTH_BOUNDS, NOISE_BOUNDS = (1e-3, 10.0), (0.3, 100.0), (1e-3, 1.0)


class GaussianProcess(Record):
    """The posterior, in terms of the kernels about some of the training inputs.

    `weights` turns those kernels into the mean. `explained` turns them into terms whose squares
    sum to the variance that the data account for.
    """

    hyperparameters: Array
    centres: Array
    weights: Array
    explained: Array | None = None

    def __post_init__(self) -> None:
        check_shape(self.centres, None, len(self.hyperparameters) - 2)
        check_shape(self.weights, len(self.centres), None)
        if self.explained is not None:
            check_shape(self.explained, len(self.centres), None)

    @property
    def length_scales(self) -> Array:
        return np.exp(self.hyperparameters[1:-1])

    @property
    def noise(self) -> float:
        return float(np.exp(self.hyperparameters[-1]))

    def predict(self, inputs: Array) -> tuple[Array, Array]:
        """The means, and the variance less the noise. That is NaN without `explained`."""
        means = np.empty((len(inputs), self.weights.shape[1]))
        explained = np.full(len(inputs), np.nan)
        for start in range(0, len(inputs), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            kernels = covariance(self.hyperparameters, inputs[rows], self.centres)
            means[rows] = kernels @ self.weights
            if self.explained is not None:
                terms = kernels @ self.explained
                explained[rows] = np.einsum("ij,ij->i", terms, terms)
        return means, (np.exp(self.hyperparameters[0]) - explained).clip(LEAST_VARIANCE)


def covariance(hyperparameters: Array, left: Array, right: Array) -> Array:
    lengths = np.exp(hyperparameters[1:-1])
    left, right = left / lengths, right / lengths
    # Two more columns bring the squared lengths into the one product.
    left = np.column_stack([left, -0.5 * np.sum(left**2, axis=1), np.ones(len(left))])
    squares = hyperparameters[0] - 0.5 * np.sum(right**2, axis=1)
    exponent = left @ np.vstack([right.T, np.ones(len(right)), squares])
    return np.exp(exponent, out=exponent)


def log_likelihood(hyperparameters: Array, inputs: Array, outputs: Array) -> tuple[float, Array]:
    """The log marginal likelihood, summed over the outputs, and its gradient."""

    rows, columns = outputs.shape
    noise = np.exp(hyperparameters[-1])
    signal = covariance(hyperparameters, inputs, inputs)
    factor = np.linalg.cholesky(signal + noise * np.eye(rows))
    lower = dpotri(factor, lower=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    weights = inverse @ outputs
    log_determinant = 2 * np.log(np.diag(factor)).sum()
    value = np.sum(outputs * weights) + columns * (log_determinant + rows * np.log(2 * np.pi))

    sensitivity = weights @ weights.T - columns * inverse
    weighted = sensitivity * signal
    scaled = inputs / np.exp(hyperparameters[1:-1])
    by_length = weighted.sum(axis=1) @ scaled**2 - np.sum(scaled * (weighted @ scaled), axis=0)
    gradient = np.r_[weighted.sum() / 2, by_length, noise * np.trace(sensitivity) / 2]
    return -value / 2, gradient


def best_hyperparameters(inputs: Array, outputs: Array) -> Array:
    """Maximise the marginal likelihood of standardised inputs.

    Many rows are stood in for by a few random blocks, taken as independent. That is cheap, and it
    keeps apart the neighbours down a hole, whose shared noise would pass for signal.
    """

    rows = _spread_rows(len(inputs), BLOCKS * BLOCK_ROWS)
    blocks = np.array_split(rows, -(-len(rows) // BLOCK_ROWS))

    def loss(hyperparameters: Array) -> tuple[float, Array]:
        parts = [log_likelihood(hyperparameters, inputs[each], outputs[each]) for each in blocks]
        values, gradients = zip(*parts, strict=True)
        return -sum(values) / len(rows), -np.sum(gradients, axis=0) / len(rows)

    width = inputs.shape[1]
    start = np.log([0.2, *[1.5 * np.sqrt(width)] * width, 0.1])
    bounds = np.log([SIGNAL_BOUNDS, *[LENGTH_BOUNDS] * width, NOISE_BOUNDS])
    options = {"maxiter": 50, "ftol": 1e-5}
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


def condition(
    hyperparameters: Array, inputs: Array, outputs: Array, folds: Array
) -> tuple[GaussianProcess, Array, Array]:
    """The process given the data, and each row's mean and variance with its own fold held out.

    Every row counts, but the kernels stand only on as many rows as it takes to span the rest (the
    projected process of Rasmussen and Williams). Up to `MOST_CENTRES` rows, that is exact.
    """

    candidates = inputs[_spread_rows(len(inputs), CANDIDATE_CENTRES)]
    centres, factor = _spanning_centres(hyperparameters, candidates)
    basis = solve_triangular(factor, covariance(hyperparameters, centres, inputs), lower=True).T
    signal, noise = np.exp(hyperparameters[[0, -1]])
    parts = [(rows, basis[rows]) for rows in (folds == fold for fold in np.unique(folds))]
    grams = [own.T @ own for _, own in parts]
    gram, moments = sum(grams) + noise * np.eye(len(centres)), basis.T @ outputs

    means, variances = np.empty(outputs.shape), signal - np.sum(basis**2, axis=1)
    for (rows, own), own_gram in zip(parts, grams, strict=True):
        weighted = own @ np.linalg.inv(gram - own_gram)
        means[rows] = weighted @ (moments - own.T @ outputs[rows])
        variances[rows] += noise * np.sum(weighted * own, axis=1)
    weights = solve_triangular(factor.T, np.linalg.solve(gram, moments))
    sizes, directions = np.linalg.eigh(gram)
    explained = solve_triangular(factor.T, directions * np.sqrt((1 - noise / sizes).clip(0)))
    process = GaussianProcess(hyperparameters, centres, weights, explained)
    return process, means, variances.clip(LEAST_VARIANCE)


def _spanning_centres(hyperparameters: Array, inputs: Array) -> tuple[Array, Array]:
    """Pivoted Cholesky: the rows that the earlier ones explain least, and their factor."""
    signal, noise = np.exp(hyperparameters[[0, -1]])
    negligible = 1e-10 * signal if len(inputs) <= MOST_CENTRES else 1e-3 * noise
    unexplained = np.full(len(inputs), signal)
    factor = np.zeros((MOST_CENTRES, len(inputs)))
    chosen: list[int] = []
    for count in range(MOST_CENTRES):
        row = int(unexplained.argmax())
        if chosen and unexplained[row] < negligible:
            break
        column = covariance(hyperparameters, inputs[[row]], inputs)[0]
        factor[count] = (column - factor[:count, row] @ factor[:count]) / np.sqrt(unexplained[row])
        unexplained -= factor[count] ** 2
        chosen.append(row)
    return inputs[chosen], np.tril(factor[: len(chosen), chosen].T)


def _spread_rows(count: int, most: int) -> Array:
    return np.random.default_rng(0).permutation(count)[:most]
