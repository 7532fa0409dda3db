import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from threadpoolctl import threadpool_limits

from orebox.mwd.training import gaussian_process as gp


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On matrices this small, more threads only wait for each other."""
    with threadpool_limits(1):
        yield


def problem(rows, seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(rows, 3))
    signal = np.column_stack([np.sin(inputs[:, 0]), np.tanh(inputs[:, 0] * inputs[:, 1] / 2)])
    return inputs, signal + rng.normal(0, 0.2, signal.shape)


def reference(hyperparameters, inputs, outputs, optimizer=None):
    signal, *lengths, noise = np.exp(hyperparameters)
    kernel = ConstantKernel(signal, gp.SIGNAL_BOUNDS) * RBF(lengths, gp.LENGTH_BOUNDS)
    kernel += WhiteKernel(noise, gp.NOISE_BOUNDS)
    return GaussianProcessRegressor(kernel, alpha=0, optimizer=optimizer).fit(inputs, outputs)


@pytest.mark.parametrize("seed", range(3))
def test_likelihood_gradient_and_predictions_agree_with_scikit_learn(seed):
    inputs, outputs = problem(120, seed)
    hyperparameters = np.random.default_rng(seed).normal([0, 0, 0.5, 1, -3], 0.3)
    peer = reference(hyperparameters, inputs, outputs)
    value, gradient = gp.log_likelihood(hyperparameters, inputs, outputs)
    wanted, wanted_gradient = peer.log_marginal_likelihood(hyperparameters, eval_gradient=True)
    assert value == pytest.approx(wanted, rel=1e-9)
    np.testing.assert_allclose(gradient, wanted_gradient, rtol=1e-7)

    process = gp.condition(hyperparameters, inputs, outputs, np.arange(120) % 3)[0]
    places = problem(50, 99)[0]
    means, variances = process.predict(places)
    wanted, spreads = peer.predict(places, return_std=True)
    np.testing.assert_allclose(means, wanted, atol=1e-6)
    np.testing.assert_allclose(variances + process.noise, spreads[:, 0] ** 2, atol=1e-6)


def test_held_out_predictions_are_those_of_a_process_without_the_fold():
    inputs, outputs = problem(90)
    hyperparameters, folds = np.log([1, 1, 2, 3, 0.05]), np.arange(90) % 3
    _, means, variances = gp.condition(hyperparameters, inputs, outputs, folds)
    peer = reference(hyperparameters, inputs[folds != 1], outputs[folds != 1])
    wanted, spreads = peer.predict(inputs[folds == 1], return_std=True)
    np.testing.assert_allclose(means[folds == 1], wanted, atol=1e-6)
    np.testing.assert_allclose(variances[folds == 1] + 0.05, spreads[:, 0] ** 2, atol=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_training_reaches_scikit_learns_optimum_and_finds_the_idle_input():
    inputs, outputs = problem(150)
    found = gp.best_hyperparameters(inputs, outputs)
    peer = reference(np.zeros(5), inputs, outputs, "fmin_l_bfgs_b")
    assert peer.log_marginal_likelihood(found) > peer.log_marginal_likelihood_value_ - 0.1
    assert np.exp(found[3]) > 5 * np.exp(found[1:3]).max()


def test_the_sparse_process_is_close_to_the_exact_one():
    inputs, outputs = problem(1200)
    hyperparameters, places = np.log([1, 1.5, 2, 5, 0.04]), problem(200, 1)[0]
    process = gp.condition(hyperparameters, inputs, outputs, np.arange(1200) % 2)[0]
    assert len(process.centres) <= gp.MOST_CENTRES
    exact, spreads = reference(hyperparameters, inputs, outputs).predict(places, return_std=True)
    means, variances = process.predict(places)
    np.testing.assert_allclose(means, exact, atol=0.01)
    np.testing.assert_allclose(variances + 0.04, spreads[:, 0] ** 2, rtol=0.02)
