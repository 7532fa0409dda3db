"""The difference between two models, split into causes that add up to it."""

import numpy as np
import pandas as pd

from orebox.base.record import Array
from orebox.comparison.overlay import Pieces, unshared
from orebox.comparison.reported import ReportedModel, passes
from orebox.grades.samples import WHOLE_DEPOSIT
from orebox.resource.classes import UNCLASSIFIED

BEFORE, AFTER, DIFFERENCE = "Before", "After", "Difference"
CUTOFF, LOST, DENSITY = "Cut-off changed", "Ground lost", "Density changed"
DOMAIN, GRADE = "Domain changed", "Grade re-estimated"
CLASS, GAINED = "Class changed", "Ground gained"
CAUSES = (CUTOFF, LOST, DENSITY, DOMAIN, GRADE, CLASS, GAINED)


def by_cause(
    stated: tuple[ReportedModel, float],
    before: tuple[ReportedModel, float],
    after: tuple[ReportedModel, float],
    pieces: Pieces,
) -> pd.DataFrame:
    """Mass and metal above the cut-off, with a row for each class and cause.

    Each model comes with its cut-off. `stated` is the earlier one on its own terms, and `before`
    on the later one's, whose units the table takes. The causes apply in the order of `CAUSES`.
    """
    old, new = before[0], after[0]
    metals = [name for name in new.metals if name in old.metals]
    classes = [model.labels("class", UNCLASSIFIED) for model in (old, new)]
    names = list(dict.fromkeys([*classes[1].categories, *classes[0].categories]))
    was, now = (own.set_categories(names).codes for own in classes)

    def yields(model: ReportedModel, cutoff: float) -> Array:
        """The ore and metal in a unit of each row's mass."""
        contents = [
            model.contents(name, new.grade_units[name]) * new.metal(name)[1] for name in metals
        ]
        return np.array([np.ones(len(model.resource)), *contents]) * passes(model.grades(), cutoff)

    def summed(amounts: Array, codes: Array) -> Array:
        return np.array([np.bincount(codes, own, len(names)) for own in amounts]).T

    rows, others, shared = pieces
    light, heavy = old.densities(new.mass_unit), new.densities(new.mass_unit)
    earlier, later = yields(*before), yields(*after)
    start = summed(yields(*stated) * stated[0].volumes * light, was)
    regraded = (later[:, others] - earlier[:, rows]) * shared * heavy[others]
    moved = changed(old, new, "domain", pieces)
    reclassed = later[:, others] * shared * heavy[others] * (was[rows] != now[others])
    sums = {
        BEFORE: start,
        CUTOFF: summed(earlier * old.volumes * light, was) - start,
        LOST: -summed(earlier * unshared(old, rows, shared) * light, was),
        DENSITY: summed(earlier[:, rows] * shared * (heavy[others] - light[rows]), was[rows]),
        DOMAIN: summed(regraded * moved, was[rows]),
        GRADE: summed(regraded * ~moved, was[rows]),
        CLASS: summed(reclassed, now[others]) - summed(reclassed, was[rows]),
        GAINED: summed(later * unshared(new, others, shared) * heavy, now),
        AFTER: summed(later * new.volumes * heavy, now),
    }
    sums[DIFFERENCE] = sums[AFTER] - start
    index = pd.MultiIndex.from_product([names, sums], names=["Class", "Cause"])
    values = np.stack(list(sums.values()), axis=1).reshape(len(index), -1) + 0.0
    return pd.DataFrame(values, index, [new.mass, *(new.metal(name)[0] for name in metals)])


def changed(old: ReportedModel, new: ReportedModel, role: str, pieces: Pieces) -> Array:
    """Whether each piece has another "domain" or "class" than it had."""
    usual = WHOLE_DEPOSIT if role == "domain" else UNCLASSIFIED
    was, now = old.labels(role, usual), new.labels(role, usual)
    places = now.categories.get_indexer(was.categories)
    return places[was.codes[pieces.first]] != now.codes[pieces.second]
