"""Finding the veins, dykes and seams in a logged code: thin intercepts that line up."""

from collections.abc import Mapping, Sequence

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.record import Array, Record
from orebox.geology.guides import Guide, agreeing, points_of
from orebox.geology.intercepts import Intercepts
from orebox.geology.logs import Logs
from orebox.geology.relief import Relief, flat, reconciled, spread, usual_gap
from orebox.geology.sheet import MIDDLE_RANGE, Sheet, plane_of
from orebox.geometry.kdtree import build_tree, k_nearest, nearest
from orebox.geometry.surfaces import Surface

LEAST_INTERCEPTS = 5
MOST_SHEETS = 8
TRIED_PLANES = 300
MOST_GROWTH = 25
LEAST_CROSSING = 0.15
LEAST_HITS = 0.6
LEAST_EXPLAINED = 0.6
# In distances between intercepts.
THICKEST, THICKEST_SEAM = 0.3, 0.15
OFF_PLANE, OFF_SURFACE, ROUGHEST = 0.1, 0.25, 0.12
OFF_VEIN = 0.7
MARGIN = 1.0
WALL_POINTS = 24


class LoggedSheet(Record):
    number: int
    sheet: Sheet


def find_sheets(
    logs: Logs, ground: Surface | None, guides: Mapping[int, Sequence[Guide]], feedback: Feedback
) -> tuple[tuple[LoggedSheet, ...], Array]:
    """The sheets, and which points of the logs they account for."""

    def search(number: int, _: Feedback) -> list[tuple[Sheet, Intercepts]]:
        return _sheets_of(number, logs, ground)

    numbers, covered, sheets = np.unique(logs.units).tolist(), np.zeros(len(logs), bool), []
    for number, found in zip(numbers, feedback.map(search, numbers), strict=True):
        for place, (sheet, intercepts) in enumerate(found):
            if own := [one for one in guides.get(number, ()) if _nearest(one, found) == place]:
                sheet = steered(sheet, intercepts, logs, own, feedback)
            sheets.append(LoggedSheet(number, sheet))
            covered |= intercepts.covered(len(logs))
    return (tuple(sheets), covered) if not covered.all() else ((), ~covered)


def steered(
    sheet: Sheet, intercepts: Intercepts, logs: Logs, guides: Sequence[Guide], feedback: Feedback
) -> Sheet:
    guides = agreeing(guides, intercepts.middles, sheet.plane.axes[2], sheet.gap, feedback)
    return Sheet.through(intercepts, logs, sheet.margin / sheet.gap, points_of(guides, sheet.gap))


def through_far_walls(logs: Logs, sheets: Sequence[LoggedSheet]) -> Logs:
    """Holes that end in a sheet's unit are carried on through the far wall, into the rock that they
    came from. Nothing else would close the unit there, and it would swell into a body."""
    firsts, lasts = logs.runs
    ends = ~logs.continues[lasts] & logs.joined[firsts] & (firsts < lasts)
    rows, xyz, units = [], [], []
    for number, sheet in {own.number: own.sheet for own in reversed(sheets)}.items():
        steps = np.arange(0.5, WALL_POINTS) / WALL_POINTS * (sheet.thickness + logs.spacing / 2)
        for run in np.flatnonzero(ends & (logs.units[firsts] == number)):
            first, last, pole = firsts[run], lasts[run], sheet.plane.axes[2]
            crossed = (logs.xyz[last] - logs.xyz[first]) @ pole
            rows += [last + 1] * WALL_POINTS
            xyz += list(logs.xyz[last] + np.outer(np.copysign(steps, crossed), pole))
            inside = steps + abs(crossed) < sheet.thickness
            units += list(np.where(inside, number, logs.units[first - 1]))
    return logs.carried_on(np.array(rows), np.array(xyz), units) if rows else logs


def _nearest(guide: Guide, sheets: list[tuple[Sheet, Intercepts]]) -> int:
    distances = [np.linalg.norm(own.middles - guide.point, axis=1).min() for _, own in sheets]
    return int(np.argmin(distances))


def _sheets_of(number: int, logs: Logs, ground: Surface | None) -> list[tuple[Sheet, Intercepts]]:
    """None, unless they hold most of the unit: a few of many lenses may line up by chance."""
    inside = logs.units == number
    if logs.lengths[inside].sum() > logs.lengths.sum() / 3:
        return []
    left = Intercepts.of(logs, inside)
    found: list[tuple[Sheet, Intercepts]] = []
    total, untried = left.lengths.sum(), np.arange(len(left))
    for _ in range(MOST_SHEETS):
        if len(np.unique(left.holes[untried])) < LEAST_INTERCEPTS:
            break
        if np.median(left.lengths) > logs.spacing:
            break
        start = untried[on_best_plane(left.take(untried), logs.spacing)]
        own = left.take(rows := lined_up(left, start, logs.spacing))
        # A unit that is known to form a sheet needs less proof of another.
        roughest = ROUGHEST * (2 if found else 1)
        if len(rows) >= LEAST_INTERCEPTS and (sheet := _sound(own, logs, ground, roughest)):
            found.append((sheet, own))
            left = left.take(np.delete(np.arange(len(left)), rows))
            untried = np.arange(len(left))
        elif found:
            untried = np.setdiff1d(untried, start)
        else:
            break
    return found if left.lengths.sum() <= (1 - LEAST_EXPLAINED) * total else []


def _sound(
    intercepts: Intercepts, logs: Logs, ground: Surface | None, roughest: float
) -> Sheet | None:
    """The sheet, if it is thin, smooth and seldom missed, and is no layer of weathering."""
    sheet = Sheet.through(intercepts, logs, MARGIN)
    hits = len(intercepts) / (len(intercepts) + np.sum(sheet.beyond(sheet.misses) < 0))
    if hits < LEAST_HITS or sheet.middle.error > roughest * sheet.gap:
        return None
    sides = np.array([intercepts.firsts - 1, intercepts.lasts + 1])
    enclosed = logs.joined[intercepts.firsts] & logs.continues[intercepts.lasts]
    above, below = logs.units.take(sides, mode="clip")
    if np.mean(enclosed & (above == below)) >= 0.5:
        return sheet if sheet.thickness <= THICKEST * sheet.gap else None
    if sheet.thickness > THICKEST_SEAM * sheet.gap or enclosed.mean() < 0.5:
        return None
    if not ground:
        return sheet
    depths = ground.elevations(intercepts.middles) - intercepts.middles[:, 2]
    by_depth = Relief.through(sheet.hits, depths, sheet.middle.reach)
    follows_ground = np.std(depths) < sheet.gap / 3 and by_depth.error < 1.5 * sheet.middle.error
    return None if follows_ground else sheet


def one_vein(intercepts: Intercepts, spacing: float) -> Array:
    """The rows of the intercepts, one a hole, that best make one sheet."""
    longest = intercepts.best_in_each_hole(-intercepts.lengths)
    if len(longest) < LEAST_INTERCEPTS:
        return longest
    if len(rows := lined_up(intercepts, on_best_plane(intercepts, spacing), spacing)) < 3:
        return longest
    points, gap, middle = _surface(intercepts, rows, spacing)
    distances = nearest(middle.tree, flat(points))[0].clip(gap)
    costs = np.abs(points[:, 2] - middle.at(points)) / distances
    rows = intercepts.best_in_each_hole(costs)
    return rows[costs[rows] < OFF_VEIN]


def lined_up(intercepts: Intercepts, rows: Array, spacing: float) -> Array:
    """The most intercepts, one a hole, that a smooth surface grown from these passes through."""
    if len(rows) < 3:
        return rows
    barred = np.zeros(len(intercepts), bool)
    for _ in range(MOST_GROWTH):
        points, gap, middle = _surface(intercepts, rows, spacing)
        errors, gaps = middle.held_out()
        allowed = np.maximum(OFF_SURFACE * gaps.clip(gap / 2), 4 * spread(errors))
        if (wild := np.abs(errors) / allowed).max() > 1 and len(rows) > 3:
            barred[rows[wild >= max(1, 0.7 * wild.max())]] = True
            rows = rows[~barred[rows]] if (~barred[rows]).sum() >= 3 else rows[:0]
            if not len(rows):
                break
            continue
        distances = nearest(middle.tree, flat(points))[0]
        costs = np.abs(points[:, 2] - middle.at(points)) / distances.clip(gap / 2, 1.5 * gap)
        costs[
            barred | (distances > 4 * gap) | np.isin(intercepts.holes, intercepts.holes[rows])
        ] = 9
        added = intercepts.best_in_each_hole(costs)
        if not len(added := added[costs[added] < OFF_SURFACE]):
            break
        rows = np.union1d(rows, added[distances[added] <= max(1.6 * gap, distances[added].min())])
    return rows


def _surface(intercepts: Intercepts, rows: Array, spacing: float) -> tuple[Array, float, Relief]:
    """Through some of the intercepts: the middles of all on its plane, its gap and its relief."""
    points = plane_of(intercepts.take(rows), spacing).local(intercepts.middles)
    gap = usual_gap(points[rows], spacing)
    heights = reconciled(points[rows], points[rows, 2], gap)
    return points, gap, Relief.through(points[rows], heights, MIDDLE_RANGE * gap)


def on_best_plane(intercepts: Intercepts, spacing: float) -> Array:
    """Planes are tried through neighbouring intercepts. The holes must cross the plane."""
    rng, middles, holes = np.random.default_rng(0), intercepts.middles, intercepts.holes
    seeds = rng.integers(len(middles), size=TRIED_PLANES)
    near = k_nearest(build_tree(middles), middles[seeds], 16, groups=(holes, holes[seeds]))[1]
    picks = (rng.random((len(seeds), 2)) * (near >= 0).sum(axis=1, keepdims=True)).astype(int)
    sides = middles[np.take_along_axis(near, picks, axis=1)] - middles[seeds, np.newaxis]
    poles = np.cross(sides[:, 0], sides[:, 1])
    poles /= np.linalg.norm(poles, axis=1, keepdims=True).clip(1e-9)
    headings, firsts = intercepts.headings, np.flatnonzero(np.diff(holes, prepend=-1))

    def closeness(seed: int, pole: Array) -> Array:
        offsets = (middles - middles[seed]) @ pole / (OFF_PLANE * spacing)
        return (np.abs(headings @ pole) > LEAST_CROSSING) * (1 - offsets**2).clip(0)

    def support(plane: tuple[int, Array]) -> float:
        return float(np.maximum.reduceat(closeness(*plane), firsts).sum())

    best = closeness(*max(zip(seeds, poles, strict=True), key=support))
    rows = intercepts.best_in_each_hole(-best)
    return rows[best[rows] > 0]
