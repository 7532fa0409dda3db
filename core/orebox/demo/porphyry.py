"""A simulated porphyry copper deposit whose true grades are known, written as ordinary tables."""

from pathlib import Path

import numpy as np
import pandas as pd
lazy from scipy.spatial import ConvexHull

from orebox.base.record import Array
from orebox.geometry.angles import direction, reducing
from orebox.geometry.mesh import Mesh
from orebox.io.writers.csv import write_csv
from orebox.io.writers.meshes import write_meshes

CENTRE = np.array([452_000.0, 7_318_000.0, 2_230.0])
STOCK = reducing((330, 220, 260), (35, -15, 0))
HOLE_SPACING = 70.0
ASSAY_LENGTH = 3.0
SURVEY_STEP = 60.0


def true_copper(xyz: Array, seed: int = 0) -> Array:
    """Per cent: a shell of ore round a lean core, roughened, and none in the gravel."""
    shell = 0.04 + 0.85 * np.exp(-(((_radius(xyz) - 0.6) / 0.33) ** 2))
    return np.where(_depth(xyz) < _gravel(xyz), 0.01, shell * np.exp(0.35 * _roughness(xyz, seed)))


def write_porphyry(folder: Path, seed: int = 0, hole_spacing: float = HOLE_SPACING) -> None:
    """Write collar.csv, survey.csv, assay.csv and lithology.csv."""
    rng = np.random.default_rng(seed)
    east, north = np.meshgrid(*2 * [np.arange(-5, 6) * hole_spacing])
    plan = np.column_stack([east.ravel(), north.ravel()]) + rng.normal(0, 10, (east.size, 2))
    plan = plan[np.hypot(*plan.T) < 5.4 * HOLE_SPACING] + CENTRE[:2]
    holes = [_drill(f"DH{n + 1:03}", site, rng, seed) for n, site in enumerate(plan)]
    folder.mkdir(parents=True, exist_ok=True)
    for name in holes[0]:
        write_csv(pd.concat([hole[name] for hole in holes]), folder / f"{name}.csv")


def write_pit(path: Path) -> None:
    """A closed cone with walls at 45°, from above the hill down to the middle of the ore."""
    ring = direction(np.arange(0, 360, 10), np.zeros(36))
    corners = np.vstack([CENTRE + (60 + up) * ring + (0, 0, up - 20) for up in (0, 270)]).round(2)
    path.parent.mkdir(exist_ok=True)
    write_meshes(path, {"pit": Mesh(corners, ConvexHull(corners - CENTRE).simplices)})


def _drill(hole: str, site: Array, rng: np.random.Generator, seed: int) -> dict[str, pd.DataFrame]:
    collar = np.append(site, _ground(site)).round(2)
    tops = ASSAY_LENGTH * np.arange(rng.integers(110, 160))
    bottoms = tops + ASSAY_LENGTH
    azimuth, dip = 125 + 180 * rng.integers(2) + rng.normal(0, 4), rng.uniform(-88, -68)
    turn, lift = rng.normal(0, 0.01), rng.uniform(0, 0.012)
    middles = tops + ASSAY_LENGTH / 2
    steps = ASSAY_LENGTH * direction(azimuth + turn * middles, dip + lift * middles)
    xyz = collar + np.cumsum(steps, axis=0) - steps / 2
    stations = np.append(np.arange(0, bottoms[-1], SURVEY_STEP), bottoms[-1])
    nugget = np.exp(rng.normal(-(0.25**2) / 2, 0.25, (2, len(xyz))))
    molybdenum = 8 + 190 * np.exp(-(((_radius(xyz) - 0.4) / 0.3) ** 2))
    rock = np.select(
        [_depth(xyz) < _gravel(xyz), _radius(xyz) < 0.35, _radius(xyz) < 0.95],
        ["Gravel", "Late porphyry", "Porphyry"],
        "Andesite",
    )
    contacts = np.flatnonzero(np.append(True, rock[1:] != rock[:-1]))
    tables = {
        "collar": dict(
            zip(["east", "north", "rl", "depth"], np.c_[[*collar, bottoms[-1]]], strict=True)
        ),
        "survey": {
            "depth": stations,
            "azimuth": (azimuth + turn * stations).round(1),
            "dip": (dip + lift * stations).round(1),
        },
        "assay": {
            "from": tops,
            "to": bottoms,
            "Cu_pct": (true_copper(xyz, seed) * nugget[0]).round(3),
            "Mo_ppm": (molybdenum * np.exp(0.4 * _roughness(xyz, seed + 1)) * nugget[1]).round(),
        },
        "lithology": {
            "from": tops[contacts],
            "to": np.append(tops[contacts[1:]], bottoms[-1]),
            "rock": rock[contacts],
        },
    }
    return {name: pd.DataFrame({"hole": hole, **columns}) for name, columns in tables.items()}


def _ground(xy: Array) -> Array:
    east, north = xy[..., 0] - CENTRE[0], xy[..., 1] - CENTRE[1]
    return CENTRE[2] + 190 + 45 * np.exp(-(east**2 + north**2) / 260**2) + 0.04 * east


def _depth(xyz: Array) -> Array:
    return _ground(xyz) - xyz[:, 2]


def _gravel(xyz: Array) -> Array:
    return 12 + 6 * np.sin((xyz[:, 1] - CENTRE[1]) / 120)


def _radius(xyz: Array) -> Array:
    return np.linalg.norm((xyz - CENTRE) @ STOCK.T, axis=1)


def _roughness(xyz: Array, seed: int, waves: int = 80) -> Array:
    """A smooth field of unit variance, drawn out along the stock."""
    rng = np.random.default_rng([seed, 1])
    frequencies = rng.normal(size=(3, waves)) * rng.uniform(2, 12, waves)
    phases = (xyz - CENTRE) @ STOCK.T @ frequencies + rng.uniform(0, 2 * np.pi, waves)
    return np.cos(phases).sum(axis=1) * np.sqrt(2 / waves)
