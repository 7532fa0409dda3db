"""Estimating one tile: which places get a grade, from which domain, and why the rest do not."""

from collections import Counter
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array
from orebox.blocks.averaging import ASSAYED, COVERED, Averaging
from orebox.blocks.proportions import AIR, LEAST_PROPORTION, PROPORTION_DECIMALS, Cuts, Pieces, Rock
from orebox.estimators.model import Columns
from orebox.geometry.kdtree import KDTree, build_tree, nearest
from orebox.grid.grid import Grid, Targets
from orebox.grid.nearest import nearest_to_blocks
from orebox.grid.sub_blocks import packed

ON_A_SAMPLE = 1e-6
# The column in which a tile hands over its sub-blocks' boxes.
BOX = "box"


class Fate(IntEnum):
    """What became of a place. A block takes the first that any piece of it has."""

    ESTIMATED = 0
    UNSUPPORTED = 1
    NO_ANSWER = 2
    TOO_FAR = 3
    UNSAMPLED = 4
    NO_MODEL = 5
    OUTSIDE = 6
    IN_AIR = 7
    UNDRILLED = 8


@dataclass(frozen=True)
class Drilling:
    """The samples, each with its domain's number."""

    xyz: Array
    domains: Array
    tree: KDTree
    _own: dict[int, tuple[KDTree, Array]] = field(default_factory=dict)

    def gaps(self, xyz: Array, rows: Array) -> Array:
        steps = xyz - self.xyz.take(rows, axis=0)
        return np.sqrt(np.einsum("ij,ij->i", steps, steps))

    def nearest_in_domain(self, xyz: Array, domains: Array, reach: float) -> Array:
        found = np.empty(len(xyz), np.int64)
        for domain in np.unique(domains):
            if domain not in self._own:
                rows = np.flatnonzero(self.domains == domain)
                self._own[domain] = build_tree(self.xyz[rows]), np.append(rows, -1)
            tree, rows = self._own[domain]
            found[domains == domain] = rows[nearest(tree, xyz[domains == domain], within=reach)[1]]
        return found


@dataclass(frozen=True)
class Part:
    """The places of a tile that have an estimate, and an account of what became of them all.

    `volumes` is in blocks, with a row for each domain and for none, and a column for each fate.
    """

    cells: Array
    columns: Columns
    fates: Counter[Fate]
    volumes: Array
    raised: int = 0


@dataclass(frozen=True)
class TileJob:
    """Everything that a worker needs to estimate any tile. `columns` gives each column's type."""

    grid: Grid | Targets
    averaging: Averaging
    drilling: Drilling
    rock: Rock
    reach: float
    least_votes: int
    columns: dict[str, type]

    def __call__(self, tile: int, feedback: Feedback) -> Part:
        model, names = self.averaging.model, self.rock.domains.names
        cells, centres, closest, pieces = self._pieces(tile)
        domains = pieces.domains.copy()
        if names and not self.rock.domains.enclosed and not model.geology:
            domains[domains != AIR] = self.rock.domains.numbers_at(centres[domains != AIR])
        gaps = self.drilling.gaps(centres, closest)
        fates = self._screened(closest, domains, pieces.proportions)
        if not model.geology:
            self._in_own_domain(centres, closest, domains, fates)
        rows = np.flatnonzero(fates == Fate.ESTIMATED)
        labels = self.rock.domains.named(domains[rows]) if names and not model.geology else None
        cuts = _renumbered(pieces, rows)
        found = self.averaging.of(centres[rows], gaps[rows], labels, cuts, feedback)
        if self.averaging.core and len(rows):
            shares = pieces.proportions.copy()
            shares[rows] = (shares[rows] * found[ASSAYED]).round(PROPORTION_DECIMALS)
            pieces, assayed = replace(pieces, proportions=shares), shares[rows] >= LEAST_PROPORTION
            fates[rows[~assayed]] = Fate.UNSAMPLED
            rows, found = rows[assayed], {name: own[assayed] for name, own in found.items()}
        needed = *self.columns, *model.share_columns, COVERED
        found = {name: found.get(name, np.full(len(rows), np.nan)) for name in needed}
        blank = ~np.isfinite(found["estimate"])
        if model.geology:
            blank |= found[COVERED] < 0.5
            domains[rows] = model.likeliest(found)
            unknown = np.append(np.flatnonzero(fates == Fate.UNSAMPLED), rows[blank])
            domains[unknown] = self.rock.domains.numbers_at(centres[unknown])
        fates[rows[blank]] = np.maximum(self._unmodelled(domains[rows[blank]]), Fate.NO_ANSWER)
        if model.geology:
            self._in_own_domain(centres, closest, domains, fates)
        distances = self.drilling.gaps(centres[rows], closest[rows])
        weak = model.unsupported(found, labels, self.least_votes) & (distances > ON_A_SAMPLE)
        fates[rows[weak & (fates[rows] == Fate.ESTIMATED)]] = Fate.UNSUPPORTED
        found |= {"domain": domains[rows], "proportion": pieces.proportions[rows]}
        found["distance"] = distances.round(2)
        kept = np.flatnonzero(fates[rows] == Fate.ESTIMATED)
        if (boxes := pieces.sub_blocks) is not None:
            found["proportion"] = (pieces.proportions / pieces.volumes)[rows]
            boxes = boxes.take(fates[boxes.labels] == Fate.ESTIMATED)
            kept = np.searchsorted(rows, boxes.labels)
        columns: Columns = {
            name: found[name][kept].astype(kind) for name, kind in self.columns.items()
        }
        if boxes is not None:
            columns[BOX] = packed(boxes.boxes)
        raised, volumes = model.raise_to_zero(columns), _volumes(pieces, domains, fates, len(names))
        return Part(cells[rows[kept]], columns, _tally(fates, pieces.places), volumes, raised)

    def _pieces(self, tile: int) -> tuple[Array, Array, Array, Pieces]:
        """Each piece's cell, its centre and the sample nearest to that, or -1 if none is near."""
        if isinstance(grid := self.grid, Targets):
            cells = grid.tiles[tile]
            gaps, closest = nearest(self.drilling.tree, grid.xyz[cells], within=self.reach)
            return (
                cells,
                grid.xyz[cells],
                closest,
                self.rock.at(grid.xyz[cells], gaps <= ON_A_SAMPLE),
            )
        pieces = self.rock.in_tile(grid, tile)
        cells, closest = grid.cells_of(tile)[pieces.places], pieces.places
        if len(cells):
            closest = nearest_to_blocks(self.drilling.tree, grid, tile, self.reach)[pieces.places]
        return cells, grid.centres(cells), closest, pieces

    def _screened(self, closest: Array, domains: Array, proportions: Array) -> Array:
        fates = np.zeros(len(domains), int)
        fates[closest < 0] = Fate.TOO_FAR
        fates[proportions < LEAST_PROPORTION] = Fate.UNSAMPLED
        if not self.averaging.model.geology:
            fates = np.maximum(fates, self._unmodelled(domains))
        fates[domains == AIR] = Fate.IN_AIR
        if not self.rock.ground:
            fates[closest < 0] = Fate.TOO_FAR
        return fates

    def _unmodelled(self, domains: Array) -> Array:
        """The fate of each place whose domain has no model."""
        names, models = self.rock.domains.names, self.averaging.model.models
        fates = [Fate.ESTIMATED if name in models else Fate.NO_MODEL for name in names]
        return np.array([*fates, Fate.OUTSIDE if names else Fate.ESTIMATED])[domains]

    def _in_own_domain(self, centres: Array, closest: Array, domains: Array, fates: Array) -> None:
        """Replace each place's closest sample with the closest of its own domain."""
        rows = np.flatnonzero(
            (fates == Fate.ESTIMATED) & (self.drilling.domains[closest] != domains)
        )
        closest[rows] = self.drilling.nearest_in_domain(centres[rows], domains[rows], self.reach)
        fates[rows[closest[rows] < 0]] = Fate.TOO_FAR


def _renumbered(pieces: Pieces, rows: Array) -> Cuts | None:
    """The cuts of these pieces, labelled with their places among the `rows`."""
    if not (cuts := pieces.cuts):
        return None
    places = np.full(len(pieces.places), -1)
    places[rows] = np.arange(len(rows))
    spans = cuts.spans.labelled(places[cuts.spans.labels])
    kept = np.flatnonzero(spans.labels >= 0)
    return replace(cuts, spans=spans.take(kept), weights=cuts.weights[kept])


def _volumes(pieces: Pieces, domains: Array, fates: Array, count: int) -> Array:
    volumes = np.zeros((count + 1, len(Fate)))
    unsampled = (pieces.volumes - pieces.proportions) * (fates <= Fate.UNSAMPLED)
    np.add.at(volumes, (domains, fates), pieces.volumes - unsampled)
    np.add.at(volumes[:, Fate.UNSAMPLED], domains, unsampled)
    return volumes


def _tally(fates: Array, places: Array) -> Counter[Fate]:
    firsts = np.flatnonzero(np.diff(places, prepend=-1))
    counts = np.bincount(np.minimum.reduceat(fates, firsts), minlength=len(Fate))
    return Counter({fate: int(counts[fate]) for fate in Fate})
