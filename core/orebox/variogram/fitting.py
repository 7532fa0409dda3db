"""The automatic variogram: the model under which held-out samples are most likely."""

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.geometry.angles import angles_of
from orebox.grades.samples import Samples
from orebox.variogram.likelihood import LANES, covariance_gradient, krige_probes
from orebox.variogram.model import Structure, Variogram
from orebox.variogram.probes import ABSENT, Ground, neighbours_of

O = dict(
    probes=(1024, 3072, 1024), w=(0.25, 1, 1), power=0.5, aniso=3.0, own=1e3, rprior=1.0,
    ranges=(0.7, 3.0, 12.0), const=3.0, nu=1e6, iters=30, clip=0.995, short=1.0, thin=4, passes=1, mse=0.0,
)  # fmt: skip
B = np.zeros((5, 3, 3))
B[0] = np.diag([1, -1, 0]) / 2**0.5
B[1] = np.diag([1, 1, -2]) / 6**0.5
for k, (a, b) in enumerate([(0, 1), (0, 2), (1, 2)]):
    B[2 + k, a, b] = B[2 + k, b, a] = 0.5**0.5


def fit_variogram(samples: Samples, feedback: Feedback | None = None) -> Variogram:
    """A nugget and nested spherical structures, with their directions."""
    from scipy.optimize import minimize

    feedback = feedback or Feedback()
    n, spacing = len(samples), samples.spacing
    if n < 8 or np.ptp(samples.values) == 0:
        sill = float(samples.values.var()) or 1.0
        ranges = (4 * spacing,) * 3
        return Variogram(nugget=0.2 * sill, structures=(Structure(sill=0.8 * sill, ranges=ranges),))
    y = samples.values - samples.values.min()
    y = np.minimum(y, np.quantile(y[y > 0], O["clip"]))
    y = (y + 0.1 * y.mean()) ** O["power"]
    y = (y - y.mean()) / y.std()
    holes = samples.hole_codes if samples.hole_count > 3 else np.arange(n)
    H = holes.max() + 1
    S = len(O["ranges"])
    start = np.r_[np.log([0.15] + [0.85 / S] * S), np.log(O["ranges"]), np.zeros(5 + 5 * S)]
    stiff = np.r_[[0.3] * (S + 1), [O["rprior"]] * S, [O["aniso"]] * 5, [O["own"]] * 5 * S]
    sc = 1 / np.sqrt(1 + stiff / H * 20)

    def unpack(t: Array) -> tuple[Array, Array]:
        shape = t[..., None, 2 * S + 1 : 2 * S + 6] * np.r_[O["short"], np.ones(S - 1)][:, None]
        shape = shape + t[..., 2 * S + 6 :].reshape(*t.shape[:-1], S, 5)
        w, v = np.linalg.eigh(np.tensordot(shape, B, 1))
        w = np.exp(-2 * (w + t[..., S + 1 : 2 * S + 1, None]))
        return np.exp(t[..., : S + 1]), (v * w[..., None, :]) @ np.swapaxes(v, -1, -2)

    def lanes(a: Array) -> Array:
        return np.ascontiguousarray(np.moveaxis(a.reshape(-1, LANES, *a.shape[1:]), 1, -1), "f4")

    theta, frame = start, np.eye(3)
    for _ in range(O["passes"]):
        rng = np.random.default_rng(0)
        xyz = samples.xyz @ frame
        every = np.arange(n)
        sets, weights = [], []
        for kind, count in enumerate(O["probes"]):
            count = min(count, -(-2 * n // LANES) * LANES)
            if not count:
                continue
            probes = np.resize(rng.permutation(n), count)
            ground = Ground(xyz, holes if kind else every)
            if kind < 2:
                near = neighbours_of(probes, ground, every, rng, feedback)
            else:
                deal = rng.permutation(H)[holes] % O["thin"]
                near = np.vstack([
                    neighbours_of(p, ground, every[deal == i], rng, feedback)
                    for i, p in enumerate(np.array_split(probes, O["thin"]))
                ])  # fmt: skip
            sets.append(np.column_stack([near, probes]))
            weights.append(np.full(count, O["w"][kind] / count))
        rows = np.vstack(sets)
        weight = lanes(np.concatenate(weights) / np.concatenate(weights).sum())
        at = lanes((samples.xyz[rows] - samples.xyz[rows[:, -1:]]) / spacing)
        values, absent = lanes(y[rows]), lanes((rows == ABSENT) * 1e8)

        def solve(sills: Array, metrics: Array) -> tuple[Array, Array]:
            s = sills.astype("f4")
            return krige_probes(at, values, absent + s[0], s[1:], metrics.astype("f4"), O["const"])

        def objective(p: Array) -> tuple[float, Array]:
            feedback.check()
            t = start + p * sc
            sills, metrics = unpack(t)
            u, dual = solve(sills, metrics)
            z = (u * values).sum(axis=1)
            q, nu = z.astype(float) ** 2, O["nu"]
            w = (nu + 1) / (nu + q)
            loss = np.sum(weight * ((nu + 1) / 2 * np.log1p(q / nu) - np.log(u[:, -1])))
            v = (weight * 0.5 * (1 - w * q)).astype("f4")[:, None] * u
            v -= (weight * w * z).astype("f4")[:, None] * dual
            gs, gm = covariance_gradient(at, u, v, sills[1:].astype("f4"), metrics.astype("f4"))
            s2, m2 = unpack(t + 1e-6 * np.eye(len(t)))
            g = ((s2 - sills) @ np.r_[np.sum(u * v), gs] + np.tensordot(m2 - metrics, gm, 3)) / 1e-6
            d = t - start
            k = 0.1 / H
            return 20 * (loss + k * 0.5 * stiff @ d**2), 20 * (g + k * stiff * d) * sc

        found = minimize(
            objective, (theta - start) / sc, jac=True, method="L-BFGS-B",
            bounds=[(-4 / s, 4 / s) for s in sc], options={"maxfun": O["iters"], "ftol": 1e-5},
        )  # fmt: skip
        theta = start + found.x * sc
        sills, metrics = unpack(theta)
        w, v = np.linalg.eigh(metrics[min(1, S - 1)])
        frame = v * np.sqrt(w)
    u, _ = solve(sills, metrics)
    error = (u * lanes(samples.values[rows] - samples.values.mean())).sum(axis=1) / u[:, -1]
    scale = float(np.sum(error**2) / np.sum(u[:, -1] ** -2.0))
    structures = []
    for sill, metric in zip(sills[1:], metrics, strict=True):
        w, v = np.linalg.eigh(metric)
        ranges = tuple(spacing / np.sqrt(w))
        structures.append(Structure(sill=sill * scale, ranges=ranges, angles=angles_of(v.T)))
    return Variogram(nugget=sills[0] * scale, structures=tuple(structures))
