import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import orebox as ob
from orebox.estimators.trained import Pooled
from orebox.geology.field import Field
from orebox.geometry.solids import Solids
from tests.blocks.sites import counts
from tests.domains.deposits import across_vein, ball, beds, drilled, pattern, vein, vein_tables

PLACES = np.random.default_rng(0).uniform((0, 0, 60), (160, 160, 100), (4000, 3))


def logged(tables, **settings):
    return ob.Project(tables, ob.Domaining(domain_code="rock", **settings))


def pieces(mesh):
    starts, ends = mesh.edges[0].T
    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(mesh.vertices),) * 2)
    return connected_components(links, directed=False)[0]


def test_a_field_passes_through_its_points_and_has_no_steps():
    points = np.random.default_rng(1).uniform(0, 3, (2000, 3))
    field = Field(points, np.sin(points[:, :1] + points[:, 1:2]), np.ones(2000), 1.0)
    assert field.at(points) == pytest.approx(field.values, abs=1e-6)
    line = np.linspace((0.3, 0.3, 0.3), (2.7, 2.5, 2.7), 5000)
    assert field.at(line)[:, 0] == pytest.approx(np.sin(line[:, 0] + line[:, 1]), abs=0.01)
    assert np.abs(np.diff(field.at(line)[:, 0])).max() < 0.002


@pytest.mark.parametrize(("count", "nugget", "error"), [(14, 1e-4, 1e-8), (160, 0.02, 1e-4)])
def test_a_field_of_one_patch_is_kriging_in_either_precision(count, nugget, error):
    rng = np.random.default_rng(2)
    points, places = rng.uniform(0, 3, (count, 3)), rng.uniform(0, 3, (50, 3))
    values = rng.random((count, 2))
    among, toward = (20 + 1 / (1 + cdist(own, points)) for own in (points, places))
    duals = np.linalg.solve(among + nugget * np.eye(count), values - values.mean(axis=0))
    found = Field(points, values, np.ones(count), nugget=nugget).at(places)
    assert found == pytest.approx(values.mean(axis=0) + toward @ duals, abs=error)


def test_a_rough_field_spends_its_patches_at_the_contact_and_loses_nothing_by_it():
    rng = np.random.default_rng(3)
    points, places = rng.uniform(0, 3, (30_000, 3)), rng.uniform(0, 3, (5000, 3))
    inside = 1.0 * (np.linalg.norm(points - 1, axis=1, keepdims=True) < 0.4)
    # Just under this nugget, every crowded cell is halved.
    rough, full = (Field(points, inside, np.ones(30_000), nugget=own) for own in (0.01, 0.00999))
    assert len(rough.patches.sizes) < len(full.patches.sizes) / 3
    assert rough.at(places) == pytest.approx(full.at(places), abs=0.02)


def test_pooling_does_not_bring_in_the_grade_of_a_unit_that_is_not_there():
    # The units estimate 0.4 and 0.6. Their samples together give 0.55, and beside a rich one 3.
    samples = ob.Samples([[0, 0, 0], [900, 0, 0]], [0.55, 3])
    pooled = Pooled(ob.InverseDistance().fit(samples), {"A": 0.09, "B": 0.09})
    halves, grades = np.full((2, 2), 0.5), np.tile([0.4, 0.6], (2, 1))
    changes = pooled.changes(["A", "B"], np.ones(2), samples.xyz, halves, halves, grades)
    assert changes == pytest.approx([0.8 * 0.9**0.5 * 0.05, 0], abs=1e-6)


def test_a_thin_vein_is_one_sheet_that_holds_its_metal():
    project = logged(vein_tables())
    places = np.random.default_rng(0).uniform((130, 0, -20), (220, 160, 80), (40_000, 3))
    metal = project.run("model").predict(places)["estimate"].to_numpy()
    truth = np.where(vein(places) == "Vein", 8 + np.sin(places[:, 1] / 30), 0.02)
    assert metal.sum() == pytest.approx(truth.sum(), rel=0.05)
    assert metal[np.abs(across_vein(places)) < 3].sum() > 0.9 * metal.sum()
    row = project.run("domains").summary().loc["Vein"]
    assert row["Modelled as"] == "1 sheet"
    assert (row["Dip"], row["Dip direction"]) == pytest.approx((65, 270), abs=3)
    assert pieces(project.run("solids").solids["Vein"].mesh) == 1


@pytest.mark.parametrize("reach", [1.5, 3.5])
def test_a_vein_keeps_its_metal_when_little_else_was_assayed(reach):
    def grades(xyz):
        across = np.abs(across_vein(xyz))
        return np.select([across < 1.5, across < reach], [8, 0.02], np.nan)

    project = logged(drilled(vein, pattern() - (20, 0, 0), 190, 90, -50, grades))
    grid = ob.Gridding(block_size=(5, 5, 5), origin=(110, 0, -10), block_counts=(24, 32, 12))
    project.set(ob.Training(method="idw"), grid)
    blocks = project.run("blocks").to_frame()
    metal = 125 * blocks["Cu"] * blocks["proportion"]
    truth = 8 * 3 / np.sin(np.radians(65)) * 160 * 60
    assert metal.sum() == pytest.approx(truth, rel=0.05)
    assert metal[np.abs(across_vein(blocks[[*"xyz"]].to_numpy())) < 6].sum() > 0.95 * metal.sum()


def test_unlogged_core_is_no_rock_between_the_holes():
    def rock(xyz):
        return np.where((xyz[:, :2] == 80).all(axis=1), "", beds(xyz))

    domains = logged(drilled(rock, pattern(), 30)).run("domains")
    assert domains.at(np.array([[80, 80, 75], [92, 88, 75.0]])).tolist() == ["Unlogged", "Rock"]


def test_two_veins_of_one_code_are_two_sheets():
    def rock(xyz):
        return np.where(np.abs(np.abs(across_vein(xyz) - 9) - 9) < 1.5, "Vein", "Host")

    domains = logged(vein_tables(rock)).run("domains")
    assert domains.summary().loc["Vein", "Modelled as"] == "2 sheets"
    places = np.random.default_rng(0).uniform((140, 0, 0), (190, 160, 50), (5000, 3))
    assert (domains.at(places)[rock(places) == "Vein"] == "Vein").mean() > 0.85


def test_dipping_contacts_honour_the_holes_and_beat_the_nearest_log():
    def rock(xyz):
        return np.array(["A", "B", "C"])[np.digitize(xyz[:, 2] + 0.6 * xyz[:, 0], (80, 110))]

    project = logged(drilled(rock, pattern(), 110))
    project.set(ob.Training(method="idw"), ob.Validation(folds=3))
    domains, runs = project.run("domains"), project.run("domains").intervals
    for depths in runs["from"] + 0.02, runs["to"] - 0.02, runs["from"] * 0.7 + runs["to"] * 0.3:
        xyz = project.run("drillholes").positions(runs["hole"], depths)
        assert domains.at(xyz).tolist() == runs["domain"].tolist()
    assert domains.shares_at(PLACES).sum(axis=1) == pytest.approx(1)
    assert (domains.at(PLACES) == rock(PLACES)).mean() > 0.97
    project.run("validation")
    table = next(own.frame for own in project.figures("validation") if own.title == "Right unit")
    assert table["Unit"].tolist() == ["All units", "A", "B", "C", "Mean of the units"]
    assert table["Nearest log right (%)"][0] + 5 < table["Right (%)"][0]


def test_a_fold_knows_nothing_of_the_held_out_logs():
    def rock(xyz):
        return np.where((xyz[:, :2] == 80).all(axis=1), "Odd", beds(xyz))

    project = logged(drilled(rock, pattern(), 30))
    samples = project.run("samples")
    train, test = (samples.take(own) for own in (samples.holes != "H12", samples.holes == "H12"))
    assert set(project.run("domains").at(test.xyz)) == {"Odd"}
    assert "Odd" not in project.run("domains").refitted(train, test, ob.Feedback()).at(test.xyz)


def test_layers_follow_rolling_ground():
    def ground(xyz):
        return 15 * np.sin(xyz[:, 0] / 35) * np.cos(xyz[:, 1] / 30)

    collars = pattern()
    collars[:, 2] += ground(collars)
    tables = drilled(lambda xyz: beds(xyz - np.outer(ground(xyz), (0, 0, 1))), collars, 30)
    assert (
        logged(tables).run("domains").summary().loc["Soil", "Modelled as"] == "Follows the ground"
    )


def test_solids_are_closed_under_the_ground_and_where_their_unit_is_likeliest():
    project = logged(drilled(ball, pattern(7, 7, 80 / 3), 140))
    solids = project.run("solids").solids
    assert solids["Plug"].volume == pytest.approx(4 / 3 * np.pi * 50**3, rel=0.12)
    assert not any(solid.mesh.edges[1].any() for solid in solids.values())
    assert solids["Host"].mesh.vertices[:, 2].max() == pytest.approx(100)
    inside = Solids((solids["Plug"],)).containing(PLACES) == 0
    assert (inside == (project.run("domains").at(PLACES) == "Plug")).mean() > 0.99


@pytest.mark.parametrize(("height", "dip"), [(62, None), (38, 30)])
def test_a_point_steers_a_contact(height, dip):
    tables = drilled(lambda xyz: np.where(xyz[:, 2] > 50, "Upper", "Lower"), pattern(3, 3))
    guide = ob.Guide(unit="Upper", point=(20, 20, height), dip=dip, dip_direction=90)
    domains = logged(tables, guides=[guide]).run("domains")
    for east in (0, 10) if dip else (0,):
        on = np.array([20 + east, 20, height - east * np.tan(np.radians(dip or 0))])
        assert domains.at(on + np.array([[0, 0, 2], [0, 0, -2]])).tolist() == ["Upper", "Lower"]


def test_twins_that_disagree_are_named():
    def rock(xyz):
        return np.where((xyz[:, 0] == 41) & (xyz[:, 2] < 90), "Soil", beds(xyz))

    project = logged(drilled(rock, np.vstack([pattern(3, 3), (41, 40, 100)]), 30))
    assert project.run("solids").solids["Rock"].volume > 0
    assert counts(project, "domains")["Twins that disagree"] == 2


def test_a_vein_lends_no_metal_to_hosts_that_are_hard_to_tell_apart():
    def rock(xyz):
        patches = np.sin(xyz[:, 0] / 7 + xyz[:, 1] / 5) + np.sin(xyz[:, 2] / 9) > 0
        return np.select([vein(xyz) == "Vein", patches], ["Vein", "Shale"], "Sand")

    def grades(xyz):
        return np.where(vein(xyz) == "Vein", 8, 0.02 + 0.01 * np.sin(xyz[:, 2]))

    project = logged(drilled(rock, pattern() - (20, 0, 0), 190, 90, -50, grades))
    project.set(ob.Training(method="idw"))
    places = np.random.default_rng(0).uniform((130, 0, -20), (220, 160, 80), (20_000, 3))
    found = project.run("model").predict(places)["estimate"]
    assert found.mean() == pytest.approx(grades(places).mean(), rel=0.05)
    assert found[np.abs(across_vein(places)) > 6].max() < 0.04


def test_a_hole_that_ends_in_a_stray_dyke_makes_no_body_of_it():
    def rock(xyz):
        return np.where((xyz > (230, 140, -99)).all(axis=1) & (xyz[:, 2] < -20), "Vein", vein(xyz))

    domains = logged(vein_tables(rock)).run("domains")
    assert domains.summary().loc["Vein", "Modelled as"] == "1 sheet"
    beyond = np.random.default_rng(0).uniform((270, 140, -80), (310, 180, -40), (2000, 3))
    assert (domains.at(beyond) == "Vein").mean() < 0.05
