"""Soft boundaries: samples that a domain borrows from across a contact."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from orebox.base.feedback import Feedback
from orebox.base.findings import Finding
from orebox.base.settings import REQUIRED, Length, Settings, setting
from orebox.grades.contacts import distances_to
from orebox.grades.samples import Samples


class SoftBoundary(Settings):
    """A contact across which grades change gradually, so that samples near it serve both sides."""

    domain: str = setting(REQUIRED, "Domain", "One side of the contact.", choices="domains.names")
    other: str = setting(REQUIRED, "Borrows from", "The other side.", choices="domains.names")
    distance: Length = setting(
        REQUIRED, "Distance", "Samples this near the contact are shared.", unit="length"
    )
    both_ways: bool = setting(True, "Both ways", "Otherwise only the first domain borrows.")

    @model_validator(mode="before")
    @classmethod
    def _from_words(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        pair, _, distance = given.rpartition("=")
        if pair.count(",") != 1:
            raise ValueError(f"Give DOMAIN,OTHER=DISTANCE, not '{given}'")
        domain, other = map(str.strip, pair.split(","))
        return {"domain": domain, "other": other, "distance": distance}

    @model_validator(mode="after")
    def _two_sides(self) -> Self:
        if self.domain == self.other:
            raise ValueError("Choose two different domains")
        return self

    @property
    def loans(self) -> list[tuple[str, str]]:
        """Each domain that borrows, with the one that it borrows from."""
        return [(self.domain, self.other), (self.other, self.domain)][: 1 + self.both_ways]


def with_borrowed(
    samples: Samples, boundaries: Sequence[SoftBoundary], feedback: Feedback
) -> dict[str, Samples]:
    """Each domain's own samples, and those that it borrows."""
    parts = samples.by_domain()
    borrowed: dict[str, np.ndarray] = {}
    for boundary in boundaries:
        if not {boundary.domain, boundary.other} <= parts.keys():
            continue
        for domain, other in boundary.loans:
            near = np.isfinite(distances_to(parts[other], parts[domain], boundary.distance))
            rows = borrowed.setdefault(domain, np.asarray(samples.domains == domain))
            rows[np.flatnonzero(samples.domains == other)[near]] = True
            message = f"{domain} also uses the samples of {other} within {boundary.distance:g}."
            feedback.report(Finding("Soft boundary", message, count=int(near.sum())))
    return parts | {
        domain: samples.take(rows).replace(unfoldings=parts[domain].unfoldings)
        for domain, rows in borrowed.items()
    }
