"""LS-SVR's settings, and the choices made from them: frame, tuning and way of solving."""

import ctypes
import os
import sys
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.record import Array
from orebox.base.settings import Length, setting
from orebox.base.text.docstrings import LSSVR_PAPER
from orebox.base.text.rounding import significant
from orebox.estimators.estimator import Estimator
from orebox.estimators.lssvr.exact import gigabytes
from orebox.estimators.lssvr.kernels import KERNEL_NAMES, Kernel, KernelName
from orebox.estimators.lssvr.model import ErrorSurface, LSSVRModel
from orebox.estimators.lssvr.restraint import restraint_of
from orebox.estimators.lssvr.solving import approximate_terms, exact_terms, pruned_terms
from orebox.estimators.lssvr.tuning import Trial, held_out_errors
from orebox.geometry.angles import reducing
from orebox.geometry.packing import packing_order, transformed
from orebox.grades.crowding import ground_shares
from orebox.grades.folds import hold_out_groups
from orebox.grades.samples import Samples
from orebox.variogram.fits.fitting import fit_variogram
from orebox.variogram.model import Variogram

Gamma = Annotated[float, Field(ge=1e-9, le=1e9)]

GAMMAS = tuple(float(f"{step}e{power}") for power in range(-3, 3) for step in (1, 2, 5))
SIGMAS_IN_SPACINGS = np.geomspace(0.125, 16, 12)
SCALES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.33, 0.5, 1.0)
MOST_SAMPLES = 2_000_000
CHECKED = 4000


class LSSVR(Estimator):
    """Least-squares support vector regression: one smooth surface of grade through the samples.

    Choose it for smoothly varying grades, or as an independent check on kriging. It tunes itself
    on held-out holes, and does not pass exactly through the samples.
    """

    name = "lssvr"
    title = "LS-SVR"
    version = 2
    cited_paper = LSSVR_PAPER

    kernel: KernelName = setting(
        "rbf",
        "Kernel",
        "RBF follows local detail. Polynomial and sigmoid give only a broad trend.",
        labels={"rbf": "Radial (RBF)"},
    )
    gamma: Gamma | None = setting(
        None,
        "Gamma",
        "Higher follows the samples more closely. Automatic: tuned on held-out holes.",
    )
    sigma: Length | None = setting(
        None,
        "Sigma",
        "How far a sample's influence spreads with the RBF kernel, along the major axis if "
        "anisotropic. Automatic: tuned on held-out holes.",
        unit="length",
    )
    anisotropic: bool | None = setting(
        None,
        "Anisotropic",
        "Stretch the RBF kernel as the variogram is stretched. Automatic: yes, unless you give "
        "sigma.",
    )
    variogram: Variogram | None = setting(
        None, "Variogram", "The source of the anisotropy. Automatic: fitted.", hidden=True
    )
    decluster: bool | None = setting(
        None,
        "Decluster",
        "Give crowded samples less weight, so that infill in rich ground does not raise the grades "
        "around it. Automatic: yes with the RBF kernel, unless you give gamma or sigma.",
    )
    restrain: bool | None = setting(
        None,
        "Restrain the surface",
        "Stop its trends from running on into undrilled ground, and keep it within the samples' "
        "grades at no change in metal. Automatic: as for Decluster.",
    )
    kernel_scale: float | None = setting(
        None,
        "Kernel scale",
        "For polynomial and sigmoid kernels: higher allows more bends. Automatic: tuned.",
        ge=1e-6,
        le=10,
        advanced=True,
    )
    kernel_offset: float = setting(
        1.0,
        "Kernel offset",
        "The constant in the polynomial and sigmoid kernels.",
        ge=-10,
        le=10,
        advanced=True,
    )
    degree: int = setting(
        3, "Degree", "The degree of the polynomial kernel.", ge=1, le=8, advanced=True
    )
    gammas: tuple[Gamma, ...] = setting(
        (), "Gammas to try", "Left empty: 0.001 to 500.", max_length=40, advanced=True
    )
    sigmas: tuple[Length, ...] = setting(
        (),
        "Sigmas to try",
        "Left empty: half a hole spacing to 16.",
        unit="length",
        max_length=40,
        advanced=True,
    )
    prune: float = setting(
        0,
        "Prune (%)",
        "The share of the support vectors to drop, those of least weight first. The model is "
        "smaller, and usually less accurate.",
        ge=0,
        le=99,
        advanced=True,
    )
    solver: Literal["automatic", "exact", "approximate"] = setting(
        "automatic", "Solver", "Automatic is exact if that fits the memory budget.", advanced=True
    )
    memory: float = setting(
        0.5,
        "Memory budget (GB)",
        "The most that the exact solver may take: 0.5 GB holds about 10,000 samples, and four "
        "times the memory holds twice as many.",
        gt=0,
        advanced=True,
    )

    @property
    def kernel_form(self) -> Kernel:
        return Kernel(KERNEL_NAMES.index(self.kernel), self.degree, float(self.kernel_offset))

    def with_variogram(self, variogram: Variogram) -> Estimator:
        return super().with_variogram(variogram) if self._stretched else self

    @property
    def finds_folds(self) -> bool:
        return self._stretched and super().finds_folds

    def train(self, samples: Samples, feedback: Feedback) -> LSSVRModel:
        exact = self._is_exact(len(samples))
        if self.prune and not exact:
            raise InputError(
                "Pruning needs the exact solver. Raise the memory budget, or prune 0%."
            )
        settings = self.replace(
            anisotropic=self._stretched,
            solver="exact" if exact else "approximate",
            decluster=self._automatic if self.decluster is None else self.decluster,
            restrain=self._automatic if self.restrain is None else self.restrain,
        )
        shares = ground_shares(samples, feedback) if settings.decluster else np.ones(len(samples))
        if settings.anisotropic and not self.variogram:
            settings = settings.replace(variogram=fit_variogram(samples, feedback.part(0, 0.1)))
        origin, frame = samples.xyz.mean(axis=0), settings._frame(samples)
        surface = None
        if self.gamma is None or self._given_width is None:
            tuning = feedback.part(0.1, 0.5, "Tuning on held-out holes")
            settings, surface = settings._tuned(samples, shares, origin, frame, tuning)
            feedback = feedback.part(0.5, 1, "Solving")
        frame = frame / settings._length(settings._given_width or 1.0)
        points = transformed(samples.xyz, origin, frame)
        order = packing_order(points)
        points, gammas = points[order], (settings.gamma or 1.0) * shares[order]
        solve = exact_terms if exact else approximate_terms
        if self.prune:
            solve = partial(pruned_terms, share=self.prune / 100)
        terms = solve(self.kernel_form, points, samples.values[order], gammas, feedback)
        if not exact:
            feedback.report(self._approximated(terms.in_words(), len(samples)))
        model = LSSVRModel(settings, origin, frame, terms, surface)
        if self.kernel != "rbf":
            _check_swings(model, samples, feedback)
        if settings.restrain:
            variogram = settings.variogram if settings.anisotropic else None
            restraint = restraint_of(model, samples, shares, variogram, feedback.part(1, 1))
            return replace(model, restraint=restraint)
        return model

    @property
    def _automatic(self) -> bool:
        return self.kernel == "rbf" and not (self.gamma or self.sigma or self.gammas or self.sigmas)

    @property
    def _stretched(self) -> bool:
        wanted = self.sigma is None or self.variogram is not None
        return self.kernel == "rbf" and (wanted if self.anisotropic is None else self.anisotropic)

    @property
    def _given_width(self) -> float | None:
        return self.sigma if self.kernel == "rbf" else self.kernel_scale

    def _length(self, width: float) -> float:
        """What positions are divided by, for a sigma or a kernel scale."""
        return width if self.kernel == "rbf" else width**-0.5

    def _frame(self, samples: Samples) -> Array:
        if self.kernel != "rbf":
            deviations = samples.xyz.std(axis=0)
            return np.diag(1 / np.where(deviations > 1e-6 * deviations.max(), deviations, np.inf))
        ellipsoid = self.variogram.ellipsoid() if self.variogram and self.anisotropic else None
        return reducing(*ellipsoid) * max(ellipsoid[0]) if ellipsoid else np.eye(3)

    def _tuned(
        self, samples: Samples, shares: Array, origin: Array, frame: Array, feedback: Feedback
    ) -> tuple[LSSVR, ErrorSurface | None]:
        name = "sigma" if self.kernel == "rbf" else "kernel_scale"
        widths = self._widths_to_try(samples, frame)
        gammas = np.unique([self.gamma] if self.gamma else self.gammas or GAMMAS)
        scored = np.ones(len(samples), bool) if samples.imputed is None else ~samples.imputed
        surface, row, column = None, len(gammas) // 2, len(widths) // 2
        if np.ptp(samples.xyz, axis=0).any() and len(np.unique(samples.values[scored])) > 1:
            points = transformed(samples.xyz, origin, frame)
            # Fully declustered, the score would let a few scout holes smooth the whole deposit.
            counted = scored * np.sqrt(shares)
            trial = Trial(points, samples.values, hold_out_groups(samples), shares, counted)
            lengths = [self._length(width) for width in widths]
            errors = held_out_errors(self.kernel_form, trial, lengths, gammas, feedback)
            if np.isnan(errors).all():
                raise InputError("LS-SVR is unstable with every setting tried. Lower gamma.")
            surface = ErrorSurface(widths, gammas, errors)
            row, column = surface.best
        return self.replace(gamma=float(gammas[row]), **{name: float(widths[column])}), surface

    def _widths_to_try(self, samples: Samples, frame: Array) -> Array:
        if self._given_width or self.kernel != "rbf":
            return np.array([self._given_width] if self._given_width else SCALES)
        sigmas = SIGMAS_IN_SPACINGS * samples.spacing * np.cbrt(abs(np.linalg.det(frame)))
        return np.unique(self.sigmas or [significant(sigma, 2) for sigma in sigmas])

    def _is_exact(self, count: int) -> bool:
        if count > MOST_SAMPLES:
            raise InputError(
                f"LS-SVR takes at most {MOST_SAMPLES:,} samples, and there are {count:,}. Use "
                "longer composites, or domains."
            )
        needed, installed = gigabytes(count), _installed_gigabytes()
        fits = needed <= min(self.memory, 0.8 * installed)
        if self.solver == "exact" and not fits:
            limit = (
                f"this computer has {installed:.3g} GB. Choose"
                if needed > 0.8 * installed
                else f"the memory budget is {self.memory:g} GB. Raise the budget, or choose"
            )
            raise InputError(
                f"Exact LS-SVR on {count:,} samples needs {needed:.3g} GB, and {limit} the "
                "approximate solver."
            )
        return fits and self.solver != "approximate"

    def _approximated(self, solution: str, count: int) -> Finding:
        reason = (
            "The approximate solver was asked for"
            if self.solver == "approximate"
            else f"The exact solution for {count:,} samples needs {gigabytes(count):.3g} GB, "
            "which is over the memory budget"
        )
        return Finding("LS-SVR approximated", f"{reason}. {solution}.")


def _check_swings(model: LSSVRModel, samples: Samples, feedback: Feedback) -> None:
    """A sound estimate, a little way from the samples, varies less than they do."""
    rng = np.random.default_rng(0)
    strays = rng.normal(0, samples.spacing / 2, (CHECKED, 3))
    estimates = model.evaluate(rng.choice(samples.xyz, CHECKED) + strays)["estimate"]
    if np.nanvar(np.append(estimates, samples.values.mean())) > 2 * samples.values.var() > 0:
        message = (
            f"With these settings the {model.settings.kernel} kernel swings wildly between holes. "
            "Lower gamma and the kernel scale, or use the RBF kernel."
        )
        feedback.report(Finding("LS-SVR is unstable", message, "warning"))


def _installed_gigabytes() -> float:
    if sys.platform == "win32":
        kibibytes = ctypes.c_ulonglong()
        known = ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kibibytes))
        return kibibytes.value * 1024 / 1e9 if known else np.inf
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
