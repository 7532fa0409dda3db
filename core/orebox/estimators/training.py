"""The step that fits any method, domain by domain."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback, Job
from orebox.base.figures import Figure, Table
from orebox.base.findings import Finding
from orebox.base.settings import setting
from orebox.base.shapes import Cuboids, Points, Shape
from orebox.base.step import Step
from orebox.base.values_used import values_used
from orebox.base.workers import Threads
from orebox.estimators.estimator import Estimator, Method
from orebox.estimators.model import Model
from orebox.estimators.restriction import restricted
from orebox.estimators.soft_boundary import SoftBoundary, with_borrowed
from orebox.estimators.trained import Pooled, TrainedModel
from orebox.grades.samples import WHOLE_DEPOSIT, Samples
from orebox.variogram.model import Variogram

if TYPE_CHECKING:
    from orebox.domains.domains import Domains

# A domain of fewer trains on one thread, since starting more would take longer than its work.
FEW_SAMPLES = 300


class Training(Step[TrainedModel]):
    """Fit a method to the samples. Each domain is fitted to its own samples alone."""

    name = "model"
    title = "Train a model"
    group = "Estimate"
    per_estimate = True
    version = 2

    method: Method = setting(
        "kriged-boxrf", "Method", "How grades are estimated between holes.", validate_default=True
    )
    methods: dict[str, Method] = setting(
        {},
        "Methods by domain",
        "A domain's own method, with its own box sizes or search. The rest use the method above.",
        flag="domain-method",
        choices="domains.names",
    )
    variograms: dict[str, Variogram] = setting(
        {},
        "Variograms",
        "Your own variogram for each domain. A domain without one gets an automatic fit.",
        hidden=True,
    )
    uncertain_contacts: Literal["expected", "likeliest"] = setting(
        "expected",
        "Between logged units",
        "Between holes, the units of a logged code are uncertain. The expected grade weights each "
        "unit's grade by its probability. The likeliest unit alone gives sharp contacts, and "
        "larger errors.",
        labels={"expected": "Expected grade", "likeliest": "Likeliest unit alone"},
    )
    soft_boundaries: tuple[SoftBoundary, ...] = setting(
        (),
        "Soft boundaries",
        "Contacts across which nearby samples are shared. All others are hard. As text: "
        "DOMAIN,OTHER=DISTANCE.",
    )
    pool_uncertain: bool = setting(
        True,
        "Pool where the unit is uncertain",
        "Where logged units are hard to tell apart and their grades are alike, draw the expected "
        "grade toward the estimate from their samples together.",
        advanced=True,
    )
    allow_negative: bool = setting(
        False,
        "Allow negative estimates",
        "Keep estimates below zero even when no sample is below zero.",
        advanced=True,
    )

    def method_for(self, domain: str) -> Estimator:
        method, variogram = self.methods.get(domain, self.method), self.variograms.get(domain)
        return method.with_variogram(variogram) if variogram else method

    def with_method(self, domain: str | None, method: Estimator) -> Training:
        """With a domain's own method, or for `None` the one that the other domains use."""
        if domain is None:
            return self.replace(method=method)
        return self.replace(methods=self.methods | {domain: method})

    def with_variogram(self, domain: str, variogram: Variogram | None) -> Training:
        """With a variogram accepted for a domain, or for `None` fitted afresh at each run."""
        others = {name: own for name, own in self.variograms.items() if name != domain}
        return self.replace(variograms=others | ({domain: variogram} if variogram else {}))

    def with_methods(self, change: Callable[[Estimator], Estimator]) -> Training:
        """With the same change made to the method and to each domain's own."""
        methods = {domain: change(own) for domain, own in self.methods.items()}
        return self.replace(method=change(self.method), methods=methods)

    def run(
        self, samples: Samples, feedback: Feedback, domains: Domains | None = None
    ) -> TrainedModel:
        self.report_unused(samples, feedback)
        parts = with_borrowed(samples, self.soft_boundaries, feedback)
        geology = domains if domains and domains.names and not domains.enclosed else None
        pooling = self.pool_uncertain and self.uncertain_contacts == "expected"
        # Among the others' samples a sheet's would smear, and misplace its metal.
        alike = set(parts) - {geology.names[own] for own in geology.thin} if geology else set()
        pooling = pooling and len(alike) > 1
        jobs: list[Job[Any]] = [
            partial(self._fitted, domain, own, len(parts) > 1) for domain, own in parts.items()
        ]
        jobs += [partial(self._pooled, samples, alike)] * pooling
        sizes = [*map(len, parts.values()), *[len(samples)] * pooling]
        together = all(own.trains_together for own in (self.method, *self.methods.values()))
        found = feedback.overlapped(jobs, sizes, 2 if together else 1)
        fitted = dict(zip(parts, found, strict=False))
        if not (models := {name: own for name, own in fitted.items() if isinstance(own, Model)}):
            raise InputError(f"No domain could be estimated. {found[len(parts) - 1].wording}")
        non_negative = not self.allow_negative and bool(samples.values.min() >= 0)
        return TrainedModel(self, models, non_negative, geology, found[-1] if pooling else None)

    def _fitted(
        self, domain: str, samples: Samples, one_of_several: bool, feedback: Feedback
    ) -> Model | InputError:
        stage = feedback.part(0, 1, "" if domain == WHOLE_DEPOSIT else f"Training in {domain}")
        if one_of_several and len(samples) < FEW_SAMPLES:
            stage = replace(stage, threads=Threads(1))
        try:
            with stage.about(domain if one_of_several else ""):
                model = self.method_for(domain).fit(samples, stage)
            return restricted(model, samples, stage)
        except InputError as error:
            if not one_of_several:
                raise
            reason = f"{domain} is left blank. {error.wording}"
            feedback.report(Finding("Domain not estimated", reason, "warning"))
            return InputError(reason)

    def report_unused(self, samples: Samples, feedback: Feedback) -> None:
        """Warn of settings for domains that have no samples, as when a name is mistyped."""
        names = [WHOLE_DEPOSIT] if samples.domains is None else sorted(pd.unique(samples.domains))
        given: dict[str, Iterable[str]] = {
            "method": self.methods,
            "variogram": self.variograms,
            "soft boundary": [name for own in self.soft_boundaries for name in own.loans[0]],
        }
        for noun, domains in given.items():
            if unused := [name for name in dict.fromkeys(domains) if name not in names]:
                message = (
                    f"Your {noun} for {', '.join(unused)} is not used, since no sample is in a "
                    f"domain of that name. The domains are {', '.join(names)}."
                )
                rule = f"{noun.capitalize()} not used"
                feedback.report(Finding(rule, message, "warning", len(unused)))

    def _pooled(self, samples: Samples, names: set[str], feedback: Feedback) -> Pooled | None:
        samples = samples.take(pd.Index(samples.domains).isin(names))
        variances = {name: float(own.values.var()) for name, own in samples.by_domain().items()}
        samples, feedback = samples.replace(domains=None), feedback.quiet()
        try:
            return Pooled(
                restricted(self.method.fit(samples, feedback), samples, feedback), variances
            )
        except InputError:
            return None

    def derived(self, result: TrainedModel) -> dict[str, Any]:
        first, *others = result.models.values()
        return {} if others or self.methods else {"method": first.settings}

    def figures(self, result: TrainedModel) -> list[Figure]:
        used = {domain: _described(model.settings) for domain, model in result.models.items()}
        lines = dict.fromkeys(name for own in sorted(used.values(), key=len)[::-1] for name in own)
        table = pd.DataFrame(used, list(lines)).fillna("").rename_axis("Setting").reset_index()
        return [Table("Settings used", table)] + [
            replace(figure, title=_in_domain(figure.title, domain))
            for domain, model in result.models.items()
            for figure in model.figures()
        ]

    def shapes(self, result: TrainedModel) -> list[Shape]:
        layers: dict[str, dict[str, Shape]] = {}
        for domain, model in result.models.items():
            for shape in model.shapes():
                layers.setdefault(shape.name, {})[domain] = shape
        return [shape for by_domain in layers.values() for shape in _joined(by_domain)]


def _joined(by_domain: dict[str, Any]) -> list[Shape]:
    """One layer with a column for the domain, if the shapes are of a kind that can be joined."""
    shapes = list(by_domain.values())
    arrays = {Points: ["xyz"], Cuboids: ["centres", "edges"]}.get(type(shapes[0]))
    if len(shapes) == 1 or not arrays or shapes[0].attributes is None:
        return [replace(own, name=_in_domain(own.name, name)) for name, own in by_domain.items()]
    tables = [own.attributes.assign(domain=name) for name, own in by_domain.items()]
    joined: dict[str, Any] = {
        array: np.concatenate([getattr(own, array) for own in shapes]) for array in arrays
    }
    if isinstance(shapes[0], Cuboids) and all(own.samples_in for own in shapes):
        joined["samples_in"] = partial(_samples_in, shapes)
    return [replace(shapes[0], attributes=pd.concat(tables, ignore_index=True), **joined)]


def _samples_in(shapes: list[Any], box: int) -> Samples:
    firsts = np.cumsum([0, *(len(own.centres) for own in shapes)])
    part = np.searchsorted(firsts, box, side="right") - 1
    return shapes[part].samples_in(box - firsts[part])


def _described(method: Estimator) -> dict[str, str]:
    return {"Method": method.title, **values_used(method)}


def _in_domain(title: str, domain: str) -> str:
    return title if domain == WHOLE_DEPOSIT else f"{title}: {domain}"
