import numpy as np
import pytest

import orebox as ob
from orebox.base.source import Source
from orebox.geology.cutoff import intercepts_above
from orebox.geometry.solids import close
from orebox.io.meshes import read_mesh
from tests.blocks.sites import box, counts, stl
from tests.domains.deposits import across_vein, ball, beds, drilled, pattern, vein, vein_tables
from tests.domains.test_logged import PLACES, logged, pieces

AROUND = np.random.default_rng(0).uniform((140, 0, 0), (200, 160, 60), (20_000, 3))


def said(project, rule):
    project.run("domains")
    return next(own.message for own in project.findings("domains") if own.rule == rule)


def test_a_vein_honours_both_walls_and_pinches_out_at_holes_that_miss_it():
    def rock(xyz):
        return np.where(xyz[:, 1] < 100, vein(xyz), "Host")

    project = logged(tables := vein_tables(rock), built=["vein=vein"], outside_domain="Host")
    domains = project.run("domains")
    as_logged = logged(tables).run("domains").intervals
    assert domains.intervals["from"].tolist() == pytest.approx(as_logged["from"].tolist())
    inside = domains.at(AROUND) == "vein"
    assert inside.sum() == pytest.approx(np.sum(rock(AROUND) == "Vein"), rel=0.1)
    assert np.abs(across_vein(AROUND[inside])).max() < 2.3
    assert AROUND[inside, 1].max() < 115
    assert pieces(project.run("solids").solids["vein"].mesh) == 1


def test_a_vein_stays_whole_however_thin():
    tables = vein_tables(lambda xyz: np.where(np.abs(across_vein(xyz)) < 0.06, "Vein", "Host"))
    mesh = logged(tables, built=["vein=Vein"]).run("solids").solids["Vein"].mesh
    assert pieces(mesh) == 1
    assert len(mesh.vertices) - len(mesh.triangles) / 2 == 2


def test_layers_lie_in_order_and_pinch_out():
    project = logged(
        drilled(beds, pattern(), 40), built=[ob.Layers(units=("Soil", "Clay", "Rock"))]
    )
    found = project.run("domains").at(PLACES)
    assert (found == beds(PLACES)).mean() > 0.985
    assert PLACES[found == "Clay", 0].max() < 120
    assert project.run("solids").solids["Soil"].volume == pytest.approx(200 * 200 * 8, rel=0.05)


def test_layers_out_of_order_name_their_hole():
    def rock(xyz):
        return np.where(
            (xyz[:, :2].round() == 40).all(axis=1) & (xyz[:, 2] < 63), "Soil", beds(xyz)
        )

    project = logged(drilled(rock, pattern(), 40), built=["layers=Soil,Clay,Rock"])
    assert said(project, "Layers out of order").startswith("H6 ")


def test_younger_shapes_cut_older_ones_and_imported_solids_mix_in():
    def rock(xyz):
        return np.where(np.abs(xyz[:, 2] - 30 - 0.2 * (xyz[:, 0] - 80)) < 2, "Sill", ball(xyz))

    pit = stl("stope.stl", box((70, 70, 45), (90, 90, 65)))
    shapes = [ob.Imported(file=pit), ob.Vein(units=("Sill",)), ob.Body(units=("Plug",))]
    project = logged(drilled(rock, pattern(7, 7, 80 / 3), 140), built=shapes)
    solids = project.run("solids")
    expected = 4 / 3 * np.pi * 50**3 - np.pi * 50**2 * 4 - 20**3
    assert solids.solids["Plug"].volume == pytest.approx(expected, rel=0.15)
    places = np.array([(80, 80, 55), (70, 70, 28), (70, 70, 10), (0, 0, 90)], float)
    assert project.run("domains").at(places).tolist() == ["stope", "Sill", "Plug", ""]


def test_solids_are_exported_whole(tmp_path):
    solids = logged(drilled(beds, pattern(2, 2), 30), built=["layers=Soil,Clay"]).run("solids")
    for suffix in ("dxf", "obj", "omf"):
        solids.export(path := tmp_path / f"solids.{suffix}")
        back = read_mesh(Source.of(path.name, path.read_bytes()))
        assert close(back["Clay"], "").volume == pytest.approx(solids.solids["Clay"].volume, 1e-3)


@pytest.mark.parametrize(
    ("thinnest", "dilution", "expected"),
    [
        (0, 0, [(1, 2), (3, 5), (9, 10)]),
        (0, 1, [(1, 5), (9, 10)]),
        (2, 1, [(1, 5)]),
        (0, 4, [(1, 5), (9, 10)]),
        (5, 1, [(0.5, 5.5)]),
    ],
)
def test_intercepts_keep_to_thickness_and_dilution(thinnest, dilution, expected):
    grades, tops = np.array([0, 3, 0, 2, 2, 0, 0, 0, 0, 1.5, 0]), np.arange(11.0)
    assert intercepts_above(np.c_[tops, tops + 1, grades], 1, thinnest, dilution) == expected


def test_a_grade_shell_follows_its_cutoff_and_is_rebuilt_in_each_fold():
    def grades(xyz):
        return 2 - np.linalg.norm(xyz - (80, 80, 30), axis=1) / 50

    tables = drilled(ball, pattern(7, 7, 80 / 3), 140, grades=lambda xyz: grades(xyz).clip(0))
    step = ob.Domaining(built=["shell=Cu,1"], outside_domain="Waste")
    project = ob.Project(tables, step, ob.Training(method="idw"), ob.Validation(folds=2))
    volume = project.run("solids").solids["Cu 1 shell"].volume
    assert volume == pytest.approx(4 / 3 * np.pi * 50**3, rel=0.15)
    samples = project.run("samples")
    assert ((samples.domains == "Waste") == (samples.values < 1)).mean() > 0.995
    held_out = project.run("validation").held_out.table
    assert 0.85 < (held_out["domain"] == samples.domains[held_out["sample"]]).mean() < 0.995


@pytest.mark.parametrize("shape", ["vein=Odd", "body=Odd", "layers=Odd"])
@pytest.mark.parametrize("across", [1, 3])
def test_a_unit_in_one_hole_gives_a_sound_solid_and_names_the_hole(shape, across):
    def rock(xyz):
        return np.where(
            (xyz[:, :2].round() == 0).all(axis=1) & (np.abs(xyz[:, 2] - 80) < 4), "Odd", "Host"
        )

    project = logged(drilled(rock, pattern(across, across), 40), built=[shape])
    assert "Only H0 " in said(project, "Few intercepts")
    solid = project.run("solids").solids["Odd"]
    assert solid.volume > 0 and not solid.mesh.edges[1].any()
    assert project.run("domains").intervals[["hole", "from", "to"]].to_numpy().tolist() == [
        ["H0", 16, 24]
    ]


def test_a_stray_intercept_is_named_and_twins_do_not_bend_a_vein():
    def rock(xyz):
        level = np.select(
            [xyz[:, 0].round() == 81, (xyz[:, :2].round() == 40).all(axis=1)], [54, 5], 50
        )
        return np.where(np.abs(xyz[:, 2] - level) < 1, "Vein", "Host")

    project = logged(drilled(rock, np.vstack([pattern(), (81, 80, 100)])), built=["vein=Vein"])
    assert "H6 " in said(project, "Intercepts left out")
    assert "H12" in said(project, "Twins that disagree")
    heights = project.run("solids").solids["Vein"].mesh.vertices[:, 2]
    assert heights.min() > 47 and heights.max() < 55


def test_assigned_intervals_make_a_unit_and_a_dip_turns_it():
    tables = drilled(beds, pattern(2, 2), 40)
    picked = [ob.Assignment(hole="h0", top=20, bottom=23, unit="Lode")]
    guide = ob.Guide(unit="Lode", point=(0, 0, 78.5), dip=45, dip_direction=90)
    project = ob.Project(tables, ob.Domaining(assigned=picked, built=["vein=Lode"], guides=[guide]))
    places = np.array([(8, 0, 70.5), (8, 0, 78.5), (-8, 0, 86.5)])
    assert project.run("domains").at(places).tolist() == ["Lode", "", "Lode"]


def test_each_estimate_can_have_its_own_domains(tmp_path):
    project = logged(drilled(beds, pattern(3, 3), 30), built=["layers=Soil,Clay,Rock"])
    first = project.plan.active
    project.adopt(project.plan.with_estimate("Lode"))
    project.set(ob.Domaining(domain_code="rock", built=["body=Clay"], own_domains=True))
    assert set(project.run("samples").domains) == {"Clay"}
    ob.save_project(project, tmp_path / "own.orebox")
    project = ob.open_project(tmp_path / "own.orebox")
    assert project.run("domains").names == ("Clay",)
    project.adopt(project.plan.with_estimate(first))
    assert set(project.run("samples").domains) == {"Soil", "Clay", "Rock"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"domain_code": "rock", "built": ["vein=QV"]}, "No unit named 'QV'.*Clay, Rock, Soil"),
        ({"built": ["body=Clay"]}, "made of logged units"),
        ({"built": ["shell=Cu,9"]}, "No intercept of Cu makes the cut-off of 9"),
        ({"assigned": [{"hole": "H9", "top": 1, "bottom": 2, "unit": "A"}]}, "assigned in H9"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ob.InputError, match=message):
        ob.Project(drilled(beds, pattern(2, 2), 30), ob.Domaining(**settings)).run("domains")


def test_sub_blocks_keep_the_volume_of_a_built_solid():
    project = ob.Project(
        vein_tables(),
        ob.Domaining(domain_code="rock", built=["vein=Vein"]),
        ob.Training(method="nearest"),
        ob.Gridding(block_size=(10, 10, 10), sub_blocks=(5, 5, 5)),
        ob.BlockEstimation(max_distance=100),
    )
    volume = project.run("blocks").to_frame()[["dx", "dy", "dz"]].prod(axis=1).sum()
    assert volume == pytest.approx(project.run("solids").solids["Vein"].volume, rel=0.01)


@pytest.mark.parametrize("point", [(40, 40, 70), (5e5, 7e6, 0)])
@pytest.mark.parametrize("shape", ["vein=Clay", "layers=Soil,Clay,Rock"])
def test_a_point_that_is_mistyped_or_contradicts_a_hole_moves_nothing(shape, point):
    tables, volumes = drilled(beds, pattern(3, 3), 40), []
    for guides in [], [ob.Guide(unit="Clay", point=point)]:
        project = ob.Project(tables, ob.Domaining(domain_code="rock", built=[shape], guides=guides))
        volumes.append(project.run("solids").solids["Clay"].volume)
    assert volumes[1] == pytest.approx(volumes[0])
    assert counts(project, "domains")["Point not used"] == 1


def test_layers_listed_upside_down_are_reported():
    domaining = ob.Domaining(domain_code="rock", built=["layers=Rock,Clay,Soil"])
    project = ob.Project(drilled(beds, pattern(3, 3), 40), domaining)
    project.run("domains")
    assert counts(project, "domains")["Layers out of order"] == 9
