"""The step that outlines ore and waste in each flitch of the bench."""

from pathlib import Path

import numpy as np
import pandas as pd
lazy from manifold3d import CrossSection
lazy from scipy.spatial import Delaunay

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.base.figures import Axis, Chart, Figure, Series, Table
from orebox.base.mentions import mention
from orebox.base.record import Array, Record
from orebox.base.settings import setting
from orebox.base.shapes import Segments, Shape
from orebox.base.step import Step
from orebox.geometry.kdtree import build_tree, nearest
from orebox.io.names import find_name, listed
from orebox.io.writers.meshes import write_outlines
from orebox.mwd.labelling.decoding import STEEP
from orebox.mwd.labelling.labels import Labels
from orebox.mwd.profiles import pattern_spacing

HEIGHT = 3.0  # metres
MOST_FLITCHES = 200
ORE, WASTE = "Ore", "Waste"


class FlitchOutline(Record):
    """Closed rings in plan, at the flitch's floor. An island's ring runs the other way round."""

    material: str
    floor: float
    rings: tuple[Array, ...]
    area: float

    @property
    def name(self) -> str:
        return f"{self.material}_{self.floor:g}"

    @property
    def lines(self) -> list[Array]:
        return [np.insert(ring, 2, self.floor, axis=1) for ring in self.rings]


class Flitches(Record):
    """`holes` has each hole's position and share of ore in each flitch that it drilled."""

    outlines: tuple[FlitchOutline, ...]
    holes: pd.DataFrame
    ore_units: tuple[str, ...]
    flitch_height: float
    bench_top: float

    @property
    def table(self) -> pd.DataFrame:
        rows = [(own.floor, own.material, own.area) for own in self.outlines]
        table = pd.DataFrame(rows, columns=["Floor", "Material", "Area"])
        return table.assign(Volume=table["Area"] * self.flitch_height)

    def save(self, path: str | Path) -> None:
        """As DXF, with a layer of closed polylines for each material and flitch."""
        write_outlines(path, {own.name: own.lines for own in self.outlines})


class FlitchOutlining(Step[Flitches]):
    """Outline the ore and the waste in each flitch, from the labelled blast holes.

    Each hole's share of ore in a flitch is interpolated between the holes, and contoured. The
    outlines reach half a hole spacing past the pattern. They allow for no blast movement, and for
    no smallest size that can be dug.
    """

    name = "flitches"
    title = "Ore outlines"
    group = "Blast holes"

    ore_units: tuple[str, ...] = setting(
        (),
        "Ore units",
        "The rest are waste. With none chosen, the ore is the unit named Ore.",
        choices="labels.unit_names",
    )
    flitch_height: float | None = setting(
        None,
        "Flitch height",
        "The height dug in one pass. Automatic: 3 m, or 10 ft.",
        unit="length",
        ge=0.5,
    )
    bench_top: float | None = setting(
        None,
        "Top of the bench",
        "The elevation that flitches are counted from. Automatic: the collars' median.",
        unit="length",
    )
    least_ore: float = setting(
        50, "Minimum ore (%)", "Ground with this share of ore is dug as ore.", gt=0, lt=100
    )

    def run(self, labels: Labels, feedback: Feedback) -> Flitches:
        profiles, ore_units = labels.profiles, self._ore_units(labels.model.units)
        usable = np.isfinite(profiles.collars).all(axis=1) & (profiles.directions[:, 2] <= STEEP)
        if not (spacing := pattern_spacing(profiles.collars[usable])):
            raise InputError(
                "Outlines need a pattern of downward holes with positions. Give "
                f"{mention('readings.blast_collar')}."
            )
        height, top = self.flitch_height or round(HEIGHT * profiles.metre), self.bench_top
        top = round(float(np.median(profiles.collars[usable, 2])), 1) if top is None else top
        holes = _shares(labels, ore_units, usable, top, height)
        flitches, outlines = holes.groupby("floor", sort=False), list[FlitchOutline]()
        if not 0 < flitches.ngroups <= MOST_FLITCHES:
            raise InputError(
                f"The holes drill half of {flitches.ngroups:,} flitches, and outlines need 1 to "
                f"{MOST_FLITCHES}. Change {mention('flitches.flitch_height')}."
            )
        origin = profiles.collars[usable][0, :2]
        for floor, own in flitches:
            feedback.progress(len(outlines) / 2 / flitches.ngroups)
            places = own[["x", "y"]].to_numpy() - origin
            pattern = _footprint(places, spacing)
            excess = own["ore (%)"].to_numpy() - self.least_ore + 1e-6
            ore = _where_positive(places, excess, pattern, spacing) ^ pattern
            for material, region in ((ORE, ore), (WASTE, pattern - ore)):
                rings = tuple(ring + origin for ring in region.simplify(1e-3).to_polygons())
                outlines.append(FlitchOutline(material, floor, rings, region.area()))
        return Flitches(tuple(outlines), holes, ore_units, float(height), top)

    def _ore_units(self, units: tuple[str, ...]) -> tuple[str, ...]:
        found = [find_name(name, units) for name in self.ore_units or (ORE,)]
        if None in found:
            raise InputError(f"Choose {mention('flitches.ore_units')} among {listed(units)}.")
        return tuple(map(str, found))

    def figures(self, result: Flitches, labels: Labels) -> list[Figure]:
        unit = labels.profiles.length_unit
        table = result.table.round({"Area": 0, "Volume": 0}).rename(
            columns={"Area": f"Area ({unit}²)", "Volume": f"Volume ({unit}³)"}
        )
        note = (
            f"Ore is ground with {self.least_ore:g}% or more of {', '.join(result.ore_units)}. "
            f"Flitches are {result.flitch_height:g} {unit} high."
        )
        figures: list[Figure] = [Table("Ore and waste by flitch", table, note)]
        for floor, holes in result.holes.groupby("floor", sort=False):
            series = []
            for own in (own for own in reversed(result.outlines) if own.floor == floor):
                rings = [np.vstack([ring, ring[0], [np.nan] * 2]) for ring in own.rings]
                x, y = np.vstack([np.empty((0, 2)), *rings]).T
                alike = holes[(holes["ore (%)"] >= self.least_ore) == (own.material == ORE)]
                series += [
                    Series("line", x, y, own.material),
                    Series("points", alike["x"].to_numpy(), alike["y"].to_numpy(), own.material),
                ]
            title = f"Flitch {floor:g}"
            figures.append(Chart(title, Axis("East"), Axis("North"), series, equal_axes=True))
        return [*figures, Table("Ore by hole and flitch", result.holes.round(2))]

    def shapes(self, result: Flitches) -> list[Shape]:
        shapes: list[Shape] = []
        for material in (ORE, WASTE):
            own = [outline for outline in result.outlines if outline.material == material]
            if lines := [line for outline in own for line in outline.lines]:
                starts = np.vstack(lines)
                shapes.append(
                    Segments(
                        name=f"{material} outlines",
                        starts=starts,
                        ends=np.vstack([np.roll(line, -1, axis=0) for line in lines]),
                        attributes=pd.DataFrame({"floor": starts[:, 2]}),
                        colour="#d23c26" if material == ORE else None,
                        size=3,
                        visible=material == ORE,
                    )
                )
        return shapes


def _shares(
    labels: Labels, ore_units: tuple[str, ...], usable: Array, top: float, height: float
) -> pd.DataFrame:
    """From the top flitch down. A hole counts where it drilled half the height, so sub-drill
    makes no flitch of its own."""
    profiles, (tops, bottoms) = labels.profiles, labels.profiles.edges
    holes, xyz = profiles.hole_of, profiles.positions(profiles.hole_of, profiles.depths)
    falls = (tops - bottoms) * profiles.directions[holes, 2]
    ore = 100.0 * labels.names(labels.units).isin(ore_units)
    cells = pd.DataFrame({"x": xyz[:, 0], "y": xyz[:, 1], "ore (%)": ore, "fall": 1.0})
    cells = cells.mul(falls, axis=0).assign(flitch=(top - xyz[:, 2]) // height + 1, hole=holes)
    sums = cells[usable[holes]].groupby(["flitch", "hole"]).sum()
    sums = sums[sums["fall"] >= height / 2]
    table = sums.drop(columns="fall").div(sums["fall"], axis=0).reset_index()
    table.insert(0, "floor", (top - height * table.pop("flitch")).round(3))
    return table.assign(hole=profiles.holes[table["hole"]])


def _footprint(places: Array, spacing: float) -> CrossSection:
    """Discs that overlap, shrunk back to half a spacing round the pattern."""
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = 1.5 * spacing * np.column_stack([np.cos(turns), np.sin(turns)])
    covered = CrossSection(list(places[:, np.newaxis] + circle))
    return covered.offset(-0.95 * spacing).simplify(spacing / 10)


def _where_positive(
    places: Array, values: Array, pattern: CrossSection, spacing: float
) -> CrossSection:
    """Linear within the triangles between holes. Past the pattern, the nearest hole's value."""
    rim = np.vstack(
        [
            np.linspace(start, end, 1 + int(np.hypot(*(end - start)) / spacing * 2), endpoint=False)
            for ring in pattern.offset(spacing / 4).to_polygons()
            for start, end in zip(ring, np.roll(ring, -1, axis=0), strict=True)
        ]
    )
    values = np.r_[values, values[nearest(build_tree(places), rim)[1]]]
    places = np.vstack([places, rim])
    starts = Delaunay(places).simplices  # anticlockwise, as scipy gives them in 2D
    ends = np.roll(starts, -1, axis=1)
    here, there = values[starts, np.newaxis], values[ends, np.newaxis]
    crossed = (here > 0) != (there > 0)
    crossings = (places[starts] * there - places[ends] * here) / np.where(crossed, there - here, 1)
    corners = np.stack([places[starts], crossings], axis=2).reshape(-1, 6, 2)
    kept = np.stack([here > 0, crossed], axis=2).reshape(-1, 6)
    return CrossSection([own[keep] for own, keep in zip(corners, kept, strict=True) if keep.any()])
