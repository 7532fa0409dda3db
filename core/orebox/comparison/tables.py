"""Two sets of grades side by side: above cut-offs, on a scatter plot and along swaths."""

import numpy as np
import pandas as pd

from orebox.base.figures import Axis, Chart, Series
from orebox.base.record import Array
from orebox.comparison.reported import ReportedModel, above, ratio
from orebox.validation.charts import thinned

# By name: the grades, and the mass that each stands for.
Sides = dict[str, tuple[Array, Array]]

WHOLE_FROM = 1e4
MOST_SWATHS = 40
DIRECTIONS = ("east", "north", "elevation")


def side_by_side(models: dict[str, ReportedModel], terms: ReportedModel) -> pd.DataFrame:
    """Whole models at the cut-offs of one, and in its units."""
    sides = {}
    for name, own in models.items():
        counted, masses = own.volumes > 0, own.volumes * own.densities(terms.mass_unit)
        sides[name] = own.grades(unit=terms.unit)[counted], masses[counted]
    return above_cutoffs(sides, terms.cutoffs, terms)


def above_cutoffs(sides: Sides, cutoffs: Array, terms: ReportedModel) -> pd.DataFrame:
    sums = {name: above(*own, cutoffs) for name, own in sides.items()}
    return paired(sums, terms, {f"Cut-off ({terms.unit})": cutoffs})


def paired(
    sums: dict[str, tuple[Array, Array]], terms: ReportedModel, first: dict[str, Array]
) -> pd.DataFrame:
    """After the `first` column: the mass, grade and metal of each side, from mass x grade."""
    metal, scale = terms.metal(terms.grade)
    measures = {
        terms.mass: [mass for mass, _ in sums.values()],
        f"{terms.grade} ({terms.unit})": [ratio(total, mass) for mass, total in sums.values()],
        metal: [total * scale for _, total in sums.values()],
    }
    return pd.DataFrame(
        first
        | {
            f"{measure}: {name}": values
            for measure, both in measures.items()
            for name, values in zip(sums, both, strict=True)
        }
    )


def with_ratios(table: pd.DataFrame, title: str) -> pd.DataFrame:
    """A `paired` table, with the second side over the first for each measure."""
    values = table.iloc[:, 1:].to_numpy(float)
    ratios = ratio(values[:, 1::2], values[:, ::2]).T
    names = (f"{title} {measure}" for measure in ("tonnes", "grade", "metal"))
    return table.assign(**dict(zip(names, ratios, strict=True)))


def curves(table: pd.DataFrame, names: tuple[str, str], note: str = "") -> list[Chart]:
    """The mass and the grade of a `paired` table."""
    cutoffs, charts = table.iloc[:, 0], []
    for place, title in ((1, "Tonnage above cut-off"), (3, "Grade above cut-off")):
        values = table.iloc[:, place : place + 2].to_numpy(float).T
        label = table.columns[place].removesuffix(f": {names[0]}")
        if place == 1 and values.max() >= 5e6:
            values, label = values / 1e6, f"{label} (millions)"
        series = [
            Series("line", cutoffs.to_numpy(), own, name)
            for name, own in zip(names, values, strict=True)
        ]
        charts.append(Chart(title, Axis(str(cutoffs.name)), Axis(label), series, note=note))
    return charts


def scatter(pairs: pd.DataFrame, grade: str, note: str) -> Chart:
    """The second column against the first."""
    shown, (across, up) = thinned(pairs), pairs.columns[:2]
    ends = np.array([shown[[across, up]].min(axis=None), shown[[across, up]].max(axis=None)])
    series = [
        Series("points", shown[across].to_numpy(), shown[up].to_numpy(), "Blocks"),
        Series("guide", ends, ends),
    ]
    if (pairs[[across, up]].std() > 0).all():
        note += f" The correlation is {pairs[across].corr(pairs[up]):.2f}."
    if len(shown) < len(pairs):
        note += f" {len(shown):,} of {len(pairs):,} are drawn."
    return Chart("Scatter", Axis(f"{across}: {grade}"), Axis(f"{up}: {grade}"), series, note=note)


def swaths(xyz: Array, sides: Sides, size: Array) -> pd.DataFrame:
    """Each side's mean grade in slices along each direction, a whole number of blocks wide."""
    parts = []
    for direction, along, side in zip(DIRECTIONS, xyz.T, size, strict=True):
        width = side * max(1, np.ceil(np.ptp(along) / side / MOST_SWATHS))
        start = along.min() - side / 2
        places, slices = np.unique(((along - start) // width).astype(int), return_inverse=True)
        means = {
            name: ratio(np.bincount(slices, grades * masses), np.bincount(slices, masses))
            for name, (grades, masses) in sides.items()
        }
        middles = start + (places + 0.5) * width
        parts.append(pd.DataFrame({"Direction": direction, "Position": middles} | means))
    return pd.concat(parts, ignore_index=True)


def swath_charts(table: pd.DataFrame, grade: str, note: str) -> list[Chart]:
    return [
        Chart(
            f"Swath along {direction}",
            Axis(str(direction).capitalize()),
            Axis(grade),
            [
                Series("line", own["Position"].to_numpy(), own[name].to_numpy(), name)
                for name in table.columns[2:]
            ],
            note=note,
        )
        for direction, own in table.groupby("Direction", sort=False)
        if len(own) > 1
    ]


def in_whole_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Large masses and amounts of metal lose their decimals."""
    amounts = table.filter(regex=r"^(Tonnes|Short tons)| metal \(").select_dtypes("float")
    whole = [name for name, own in amounts.items() if own.abs().max() >= WHOLE_FROM]
    return table.round(dict.fromkeys(whole, 0)).astype(dict.fromkeys(whole, "int64"))
