"""Simulated jobs of shapes that no method was tuned to, each against a plain job of its size.

Each has 20,000 assays but for the blast holes, and 25,000 blocks or so.
"""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from benchmarks.blocks import in_fresh_process
from benchmarks.harness import Row, best_time
from benchmarks.simulated import random_field
from orebox.geometry.angles import direction
from orebox.io.writers.csv import write_csv
from orebox_app.cli.main import main

ELEMENTS = """Ag Al As Au B Ba Be Bi Ca Cd Ce Co Cr Cs Dy Er Eu Fe Ga Gd Ge Hf Hg Ho In K La Li Lu
Mg Mn Mo Na Nb Nd Ni P Pb Pd Pr Pt Rb Re S Sb Sc Se Sm Sn Sr Ta Tb Te Th Ti Tl U V Zn"""


def drilled(collars, azimuths, dips, count, length):
    """The collars and the assays of straight holes, and the assays' positions."""
    rng = np.random.default_rng(0)
    heads = pd.DataFrame(np.add(collars, (500_000, 7_000_000, 400)), columns=list("xyz"))
    heads = heads.assign(hole=[f"H{n}" for n in heads.index], azimuth=azimuths, dip=dips)
    tops, down = length * np.arange(count), direction(heads["azimuth"], heads["dip"])
    xyz = (collars[:, None] + (tops[:, None] + length / 2) * down[:, None]).reshape(-1, 3)
    field = random_field(rng, (300, 200, 100), (40, -20, 0), 40)
    assays = pd.DataFrame({"hole": heads["hole"].repeat(count), "from": np.tile(tops, len(heads))})
    assays["to"] = assays["from"] + length
    assays["Cu_pct"] = np.exp(0.6 * field(xyz) + rng.normal(-1, 0.3, len(xyz))).round(4)
    return heads, assays, xyz


def pattern(count, spacing):
    plan = np.indices((side := round(count**0.5), side)).reshape(2, -1).T * spacing
    plan = plan + np.random.default_rng(0).normal(0, spacing / 10, plan.shape)
    return np.column_stack([plan, np.zeros(len(plan))])


def plain(scale=1):
    return drilled(pattern(400 * scale, 40), 90, -80, 50, 3)


def domains(scale=1):
    """Each logged code is the ground nearest to one of 300 points."""
    heads, assays, xyz = plain(scale)
    centres = np.random.default_rng(0).permutation(xyz)[:300]
    return heads, assays.assign(rock=[f"U{n}" for n in KDTree(centres).query(xyz)[1]]), xyz


def elements(scale=1):
    """Cu was assayed in nine holes of ten, and each other element in seven."""
    heads, assays, xyz = plain(scale)
    rng, copper = np.random.default_rng(0), assays["Cu_pct"].to_numpy()

    def assayed(share):
        return np.where(rng.random(len(heads)) < share, 1, np.nan).repeat(50)

    others = {
        f"{name}_ppm": (50 * copper ** rng.random() * rng.lognormal(0, 0.5, len(xyz))).round(2)
        * assayed(0.7)
        for name in ELEMENTS.split()
    }
    return heads, assays.assign(Cu_pct=copper * assayed(0.9), **others), xyz


def seams(scale=1):
    """Five rolling seams, each 1 m thick and logged, under holes 100 m apart."""
    heads, assays, xyz = drilled(pattern(200 * scale, 100), 0, -90, 100, 0.5)
    rolls = random_field(np.random.default_rng(1), (6000,) * 3, (0, 0, 0), 40)(xyz * (1, 1, 0))
    number, within = np.divmod(2 * rolls - xyz[:, 2] - 6, 8)
    inside = (within < 1) & (number >= 0) & (number < 5)
    assays["rock"] = np.where(inside, [f"Seam {n + 1:.0f}" for n in number], "Waste")
    assays["Cu_pct"] *= np.where(inside, 10, 0.05)
    return heads, assays, xyz


def fans(scale=1):
    """Rings of ten holes from drives on two levels."""
    rings = 20 * scale
    collars = np.mgrid[0:1, 0 : 40 * rings : 40, -400:-100:150].reshape(3, -1).T.repeat(10, axis=0)
    turns = np.radians(np.tile(np.arange(10, 360, 36), 2 * rings))
    dips = np.degrees(np.arcsin(np.sin(turns))).round(1)
    return drilled(collars, np.where(np.cos(turns) > 0, 90, 270), dips, 50, 3)


def blast_holes(scale=1):
    """One assay to a hole, on five benches."""
    benches = pattern(10_000 * scale, 8) + np.outer(range(5), (3, 2, -15))[:, np.newaxis]
    return drilled(benches.reshape(-1, 3), 0, -90, 1, 15)


def write(shape, folder, scale=1):
    heads, assays, _ = shape(scale)
    write_csv(heads, folder / "collar.csv")
    write_csv(assays, folder / "assay.csv")


# Each shape's title, its flags, and the commands that are timed on it.
SHAPES = {
    plain: ("the plain job", "", ("estimate", "tonnage", "validate")),
    domains: ("300 logged domains", "--domain rock", ("estimate",)),
    elements: ("60 elements, Cu imputed", "--with imputation", ("estimate",)),
    seams: ("five logged seams", "--domain rock", ("estimate", "tonnage", "validate")),
    fans: ("underground fans", "", ("estimate", "tonnage", "validate")),
    blast_holes: ("50,000 blast holes", "", ("estimate",)),
}
GRIDS = {seams: "--block-size 25 25 6", blast_holes: "--block-size 12 12 15"}


def seconds(words):
    def run():
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(words) == 0

    return best_time(run, 1)


def rows():
    usual = {}
    for shape, (title, flags, commands) in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            write(shape, Path(folder))
            files = [f"--{name}={Path(folder, name)}.csv" for name in ("collar", "assay")]
            for command in commands:
                words = f"{command} {flags} --grade Cu_pct --dip-down negative --quiet"
                if command != "validate":
                    words += f" {GRIDS.get(shape, '--block-size 20 20 10')}"
                if command == "tonnage":
                    words += " --length-unit m --density 2.5"
                out = f"--out={Path(folder, 'out.csv')}"
                taken, peak = in_fresh_process(seconds, [*words.split(), *files, out])
                peer = usual.setdefault(command, taken)
                yield Row(f"`{command}`: {title}", taken, "the plain job", peer, peak_gb=peak)


if __name__ == "__main__":
    for row in rows():
        print(row, flush=True)
