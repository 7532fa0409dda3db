"""Tonnes and metal under the defaults, against the truth of simulated deposits."""

import numpy as np
import pandas as pd
import pytest

import orebox as ob
from benchmarks.drilled import DENSITY, Deposit, as_tables, tonnage

pytestmark = pytest.mark.usefixtures("shared_fits", "shared_holes")

METHODS = ["kriged-boxrf", "boxrf", "lssvr", "kriging", "idw"]


def gentle(xyz):
    return 1 + 0.3 * np.sin(xyz[:, 0] / 70) * np.cos(xyz[:, 1] / 90) + 0.002 * (xyz[:, 2] - 370)


def layer(top, thickness, grade, background=0.0):
    return lambda xyz: np.where(
        (xyz[:, 2] < top) & (xyz[:, 2] > top - thickness), grade, background
    )


def square(count, spacing, corner):
    return tuple(corner + spacing * np.indices((count, count)).reshape(2, -1).T)


PLAIN = Deposit(gentle, (5, 5), depth=60, sample=4)
KINDS = {
    "a seam": Deposit(layer(383, 3, 5), (4, 4), (100, 100), depth=40, sample=1),
    "infill": PLAIN.but(extra=square(5, 9, 107)),
    "fences": PLAIN.but(counts=(10, 3), spacings=(20, 160)),
}


def error(deposit, method="idw", *steps, single=False):
    return tonnage(deposit.tables(single), method, *steps)[1] / deposit.truth() - 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_method_is_within_five_percent_in_the_table_and_the_file(kind, method, tmp_path):
    project, found = tonnage(KINDS[kind].tables(), method)
    assert found == pytest.approx(KINDS[kind].truth(), rel=0.05)
    ob.export_blocks(project, tmp_path / "blocks.csv")
    rows = pd.read_csv(tmp_path / "blocks.csv")
    tonnes = rows.dx * rows.dy * rows.dz * rows.get("proportion", 1) * DENSITY
    assert [tonnes.sum(), tonnes @ rows.Cu_pct / 100] == pytest.approx(found, rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_deposit_may_be_turned_shifted_and_given_as_one_table(seed):
    rng = np.random.default_rng(seed)
    spacings, shift = rng.uniform(30, 80, 2), rng.uniform(0, 1e5, 3) * [1, 1, 0.01]
    deposit = PLAIN.but(counts=(4, 7), spacings=spacings, turn=rng.uniform(0, 360), shift=shift)
    assert np.abs([error(deposit), error(deposit, single=True)]).max() < 0.04


@pytest.mark.parametrize("seed", range(3))
def test_twins_and_infill_add_no_ground_and_take_none(seed):
    rng = np.random.default_rng(seed)
    twins = PLAIN.pattern + rng.normal(0, 1.5, PLAIN.pattern.shape)
    for extra in twins, twins[::3], rng.uniform(85, 165, (30, 2)):
        assert np.abs(error(PLAIN.but(extra=tuple(extra)))).max() < 0.04


@pytest.mark.parametrize("size", [(10, 10, 1), (25, 25, 10), (33, 47, 7), (80, 80, 25)])
def test_a_seams_metal_does_not_depend_on_the_blocks_or_on_its_height_in_them(size):
    for top in 383, 379:
        seam = KINDS["a seam"].but(grade=layer(top, 3, 5, 0.01))
        assert np.abs(error(seam, "idw", ob.Gridding(block_size=size))).max() < 0.04


def test_a_copy_far_away_doubles_the_deposit():
    copy = PLAIN.but(shift=(503_000, 7_002_000, 150), turn=30)
    frames = map(pd.concat, zip(PLAIN.frames(), copy.frames("C"), strict=True))
    found = tonnage(as_tables(*frames), "idw")[1]
    assert found == pytest.approx(2 * np.array(PLAIN.truth()), rel=0.03)


@pytest.mark.parametrize(("column", "slip"), [("z", -400), ("z", 3600), ("x", 10_000)])
def test_a_mistyped_collar_is_named_and_makes_no_ground(column, slip):
    heads, assays = PLAIN.frames()
    heads.loc[12, column] += slip
    project, found = tonnage(as_tables(heads, assays), "idw")
    assert found == pytest.approx(PLAIN.truth(), rel=0.03)
    named = [own for own in project.findings("outline") if own.rule.startswith("Collar out of")]
    assert [list(finding.holes) for finding in named] == [["H12"]]


def test_a_lone_hole_supports_little():
    added = error(PLAIN.but(extra=((125, 480),)))[0] * PLAIN.pattern.shape[0]
    assert -0.25 < added < 1, "in holes' worth of ground"


def test_blast_holes_get_blocks_as_high_as_their_bench():
    bench = Deposit(gentle, (9, 9), (6, 7), depth=12, sample=12)
    project, found = tonnage(bench.tables(), "idw")
    assert found == pytest.approx(bench.truth(), rel=0.03)
    assert project.result("grid").size[2] == 12


@pytest.mark.parametrize("single", [False, True])
def test_shallow_holes_on_a_slope_give_a_blanket(single):
    hill = Deposit(gentle, (5, 5), depth=2, sample=0.5, surface=lambda xyz: 380 + 0.1 * xyz[:, 0])
    assert (
        np.abs(error(hill, "idw", ob.Gridding(block_size=(25, 25, 1)), single=single)).max() < 0.04
    )


def test_one_control_widens_the_ground():
    assert error(PLAIN, "idw", ob.Outlining(margin=1))[0] == pytest.approx(36 / 25 - 1, abs=0.04)
