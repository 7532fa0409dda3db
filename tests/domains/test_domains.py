import numpy as np
import pandas as pd
import pytest

import orebox as ob
from orebox.base.source import Source
from tests.blocks.sites import box, counts, holes, stl, table

LOG = [("H0", 0, 10, "OX"), ("H0", 10, 12, "QMP1"), ("H0", 12, 30, "qmp2"), ("H0", 34, 40, "AND")]
ORE = stl("ore.stl", box((-50, -50, 70.5), (50, 50, 90)))


def domained(**settings):
    log = table("lith.csv", LOG, ["hole", "from", "to", "Rock"])
    tables = holes([(0, 0, 100)]).replace(lithology=log)
    return ob.Project(tables, ob.Domaining(**settings))


def runs(project):
    return project.run("domains").intervals.drop(columns="hole").to_numpy().tolist()


def test_none_by_default():
    domains = domained().run("domains")
    assert (domains.names, domains.intervals, domains.point_domains) == ((), None, None)


@pytest.mark.parametrize(
    ("logged", "settings", "expected"),
    [
        ([(0.5, 20, "A"), (21, 40, "B")], {}, [[0, 21, "A"], [21, 40, "B"]]),
        (
            [(0, 20, "A"), (21, 40, "A")],
            {"outside_domain": "W"},
            [[0, 20, "A"], [20, 21, "W"], [21, 40, "A"]],
        ),
        (
            [(0, 5, "V"), (6, 9, "V")],
            {},
            [[0, 5, "V"], [5, 6, "Unlogged"], [6, 9, "V"], [9, 40, "Unlogged"]],
        ),
    ],
)
def test_short_gaps_in_a_whole_log_join_their_neighbour(logged, settings, expected):
    log = table("lith.csv", [("H0", *row) for row in logged], ["hole", "from", "to", "Rock"])
    tables = holes([(0, 0, 100)]).replace(lithology=log)
    assert runs(ob.Project(tables, ob.Domaining(domain_code="Rock", **settings))) == expected


def test_codes_are_grouped_and_unlogged_ground_is_kept():
    project = domained(domain_code="rock", domain_groups={"QMP*": "Porphyry", "ox": "", "BX": "B"})
    assert runs(project) == [[10, 30, "Porphyry"], [30, 34, "Unlogged"], [34, 40, "AND"]]
    assert {"Unused group", "Unlogged ground", "Drilling outside the domains"} <= set(
        counts(project, "domains")
    )


def test_a_place_takes_the_domain_logged_nearest():
    domains = domained(domain_code="Rock", domain_groups={"OX": ""}).run("domains")
    places = np.array([(15, 0, 90.1), (15, 0, 89.9), (0, 15, 87.9), (3, 3, 0)])
    assert domains.at(places).tolist() == ["", "QMP1", "qmp2", "AND"]


def test_a_hole_is_cut_where_it_crosses_a_wireframe():
    assert runs(domained(wireframes=(ORE,))) == [[10, 29.5, "ore"]]
    inclined = ob.Project(
        holes([(0, 0, 100)], depth=80, dips=[-30]), ob.Domaining(wireframes=(ORE,))
    )
    assert runs(inclined) == [[20, round(50 / np.cos(np.radians(30)), 2), "ore"]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_core_keeps_its_ground_inside_a_shell(order):
    core = stl("core.stl", box((-5, -5, 80), (5, 5, 80.5)))
    project = domained(wireframes=(ORE, core)[::order], outside_domain="waste")
    tops, _, names = zip(*runs(project), strict=True)
    assert (tops, names) == ((0, 10, 19.5, 20, 29.5), ("waste", "ore", "core", "ore", "waste"))
    assert project.figures("domains")[0].frame["Wireframe volume"][0] == pytest.approx(50)
    assert [shape.name for shape in project.shapes("domains")] == [
        "Wireframe core",
        "Wireframe ore",
    ]
    assert len(project.tracks("H0")[-1].tops) == 5


def test_the_parts_of_a_file_are_domains_only_if_each_is_closed():
    def obj(parts):
        lines = []
        for name, corners in parts.items():
            lines.append(f"g {name}")
            for triangle in corners:
                lines += [*(f"v {x} {y} {z}" for x, y, z in triangle), "f -3 -2 -1"]
        return (Source.of("pit.obj", "\n".join(lines).encode()),)

    upper, lower = box((-9, -9, 80), (9, 9, 90)), box((-9, -9, 60), (9, 9, 80))
    assert domained(wireframes=obj({"a": upper, "b": lower})).run("domains").names == ("a", "b")
    assert runs(domained(wireframes=obj({"top": upper[10:], "rest": upper[:10]}))) == [
        [10, 20, "pit"]
    ]


def test_a_missing_triangle_gets_a_finding():
    project = domained(wireframes=(stl("ore.stl", box((-50, -50, 70), (60, 40, 90))[:-1]),))
    assert runs(project) == [[10, 30, "ore"]]
    assert counts(project, "domains")["Open edges"] == 3


def test_points_take_domains_from_codes_or_wireframes():
    frame = pd.DataFrame(
        {"x": [0, 9, 90], "y": 0, "z": 80, "Cu": [0.5, 1.5, 2.5], "rock": ["A", "", "B"]}
    )
    tables = ob.Tables(points=table("points.csv", frame))
    by_code = ob.Project(tables, ob.Domaining(domain_code="rock")).run("domains")
    assert by_code.point_domains.tolist() == ["A", "Unlogged", "B"]
    by_solid = ob.Project(tables, ob.Domaining(wireframes=(ORE,))).run("domains")
    assert by_solid.point_domains.tolist() == ["ore", "ore", ""]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"domain_code": "Alteration"}, "no column of codes named 'Alteration'.*Rock"),
        ({"domain_code": "Rock", "wireframes": (ORE,)}, "Choose one"),
        ({"domain_code": "Rock", "domain_groups": {"*": ""}}, "No drilling lies in any domain"),
        ({"wireframes": (stl("far.stl", box((900, 0, 0), (999, 9, 9))),)}, "same coordinates"),
        ({"wireframes": (stl("fault.stl", box((0, 0, 0), (9, 9, 9))[:2]),)}, "fault.stl encloses"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ob.InputError, match=message):
        domained(**settings).run("domains")


def test_over_a_hundred_units_keep_their_grades_without_a_column_each():
    plan = 20 * np.indices((11, 10)).reshape(2, -1).T
    rows = [(x, y, z, f"U{n}", n) for n, (x, y) in enumerate(plan) for z in (2.5, 7.5)]
    points = table("points.csv", rows, ["x", "y", "z", "Rock", "Cu"])
    grid = ob.Gridding(origin=(-10, -10, 0), block_size=(20, 20, 10), block_counts=(11, 10, 1))
    steps = ob.Domaining(domain_code="Rock"), ob.Training(method="nearest"), grid
    blocks = ob.Project(ob.Tables(points=points), *steps).run("blocks").to_frame()
    assert len(blocks) == 110 and blocks.filter(like="share_").empty
    assert blocks["Cu"].tolist() == pytest.approx([int(name[1:]) for name in blocks["domain"]])
