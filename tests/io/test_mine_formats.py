import contextlib
import io
import logging

import numpy as np
import pandas as pd
import pytest
import rasterio
from ezdxf.render import forms
from pyopenvba import AccessDatabase

import orebox as ob
from orebox.base.source import Source
from orebox.io.meshes import rasters, read_ground, read_mesh, surface_files
from orebox.io.tables import read_table, read_tables
from tests.blocks.sites import box, counts, holes, project
from tests.io.mine_files import datamine_tables, dm, gocad, omf_1, omf_2, surpac
from tests.io.test_meshes import dxf, volumes

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ORE, HALO = box((5, 20, 70), (75, 60, 90)), box((0, 0, 61), (80, 80, 65))
PLACES = np.array([[10.0, 10], [70, 20], [33, 61]])


def slope(x, y):
    return 104 + x / 20 - y / 10


@pytest.fixture
def write(tmp_path):
    def write(name, data):
        (path := tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return write


def wireframe(kind, write):
    points, faces = datamine_tables(ORE)
    match kind:
        case "surpac" | "surpac with breaks not counted":
            strings, triangles = surpac(ORE, breaks_count=kind == "surpac")
            return write("ore.dtm", triangles), write("ORE.STR", strings)
        case "dm" | "single dm":
            return [
                write(f"ore{n}.dm", dm(t, kind == "dm")) for n, t in [("tr", faces), ("pt", points)]
            ]
        case "datamine csv":
            return write("ore_pt.csv", points.to_csv()), write("ore_tr.csv", faces.to_csv(sep=";"))
        case "gocad" | "gocad depths":
            return [write("ore.ts", gocad(ORE, "ore", depths=kind != "gocad"))]
        case "omf 1":
            return [omf_1(write("model.omf", b""), slope, ore=ORE)]
    return [write("model.omf", omf_2(ORE, slope))]


WIREFRAMES = [
    *("surpac", "surpac with breaks not counted", "dm", "single dm", "datamine csv"),
    *("gocad", "gocad depths", "omf 1", "omf 2"),
]


@pytest.mark.parametrize("kind", WIREFRAMES)
def test_a_wireframe_is_the_same_in_every_format(kind, write):
    files = wireframe(kind, write)
    for given in (files[:1], files):
        run = project(holes(), ob.Domaining(wireframes=given))
        domains = run.run("domains")
        assert list(domains.names) == ["ore"]
        (solid,) = domains.solids.members
        assert np.array_equal(solid.mesh.corners, ORE)
        assert counts(run, "domains").get("Sheets left out", 0) == kind.startswith("omf")


def test_a_pair_is_kept_in_the_project(write, tmp_path):
    strings, triangles = surpac(ORE, HALO)
    files = write("lodes.dtm", triangles), write("lodes.str", strings)
    assert surface_files([tmp_path]) == [files[0]]
    ob.save_project(project(holes(), ob.Domaining(wireframes=files[:1])), tmp_path / "p.orebox")
    for file in files:
        file.unlink()
    (source,) = ob.open_project(tmp_path / "p.orebox").step("domains").wireframes
    assert volumes(source) == {"lodes 1": 56_000, "lodes 2": 25_600}


def test_datamine_zones_are_parts(write):
    points, faces = datamine_tables(np.vstack([ORE, HALO]))
    write("apt.dm", dm(points))
    path = write("atr.dm", dm(faces.assign(ZONE=["Main lode"] * 12 + ["Halo"] * 12)))
    assert volumes(Source.read(path)) == {"Main lode": 56_000, "Halo": 25_600}


def test_a_datamine_point_with_no_position_is_named(write):
    points, faces = datamine_tables(ORE)
    write("apt.csv", points.assign(YP=points["YP"].mask(points.index == 2)).to_csv(index=False))
    with pytest.raises(ob.InputError, match=r"apt\.csv, row 4, column 'YP': it is blank"):
        read_mesh(Source.read(write("atr.csv", faces.to_csv(index=False))))


def geotiff(path, transform=(30, 0, -60, 0, -20, 140), shape=(10, 7), tags=None, **options):
    transform = rasterio.Affine(*transform)
    columns, rows = np.meshgrid(np.arange(shape[1]) + 0.5, np.arange(shape[0]) + 0.5)
    elevations = slope(*(a * columns + b * rows + c for a, b, c in (transform[:3], transform[3:6])))
    elevations[0, 0] = -32767
    given = {"dtype": "float32", "count": 1, "nodata": -32767, "transform": transform} | options
    with rasterio.open(path, "w", "GTiff", *shape[::-1], **given) as raster:
        raster.update_tags(**tags or {})
        raster.write(elevations, 1)
    return path


def surface(kind, write):
    lattice = [[(x, y, slope(x, y)) for x in range(-50, 151, 50)] for y in range(150, -51, -50)]
    points = np.reshape(lattice, (-1, 3))
    values = "\n".join(" ".join(f"{z}" for *_, z in row) for row in lattice).replace("86.5", "-1")
    sheet = points[[[0, 20, 24], [0, 24, 4]]]
    match kind:
        case "xyz":
            return write("a.xyz", "".join(f" {x}  {y} {z} 255\n" for x, y, z in points))
        case "headerless csv":
            return write("a.csv", "".join(f"{x},{y},{z}\r\n" for x, y, z in points))
        case "strings":
            return write("a.str", surpac(sheet)[0])
        case "dtm":
            write("a.dtm", surpac(sheet)[1])
            return write("a.str", surpac(sheet)[0])
        case "datamine points":
            return write("a.dm", dm(datamine_tables(sheet)[0]))
        case "esri corner":
            head = "ncols 5\nnrows 5\nxllcorner -75\nyllcorner -75\ncellsize 50\nNODATA_value -1\n"
            return write("a.asc", head + values)
        case "esri centre":
            head = (
                "NCOLS\t5\nNROWS\t5\nXLLCENTER -50\nYLLCENTER -50\nDX 50\nDY 50\nnodata_value -1\n"
            )
            return write("a.txt", (head + values).replace(".", ",").encode("utf-16"))
        case "geotiff":
            return geotiff(write("a.tif", b""), compress="lzw", predictor=3, crs="EPSG:28350")
        case "turned geotiff of points":
            tags = {"AREA_OR_POINT": "Point"}
            return geotiff(
                write("a.TIFF", b""), (30, 4, -90, 6, -20, 130), tags=tags, dtype="float64"
            )
        case "world file":
            path = geotiff(write("a.tif", b""), profile="BASELINE")
            write("a.tfw", "30\n0\n0\n-20\n-45\n130\n")
            return path
        case "gocad":
            return write("a.ts", gocad(ORE + 50, "ore") + gocad(sheet, "ground_2020"))
    return wireframe(kind, write)[0]


@pytest.mark.parametrize(
    "kind",
    [
        *(
            "xyz",
            "headerless csv",
            "strings",
            "dtm",
            "datamine points",
            "esri corner",
            "esri centre",
        ),
        *("geotiff", "turned geotiff of points", "world file", "gocad", "omf 1", "omf 2"),
    ],
)
def test_the_ground_is_the_same_in_every_format(kind, write):
    ground = project(holes(), ob.Topography(surface=surface(kind, write))).run("topography").surface
    assert ground.elevations(PLACES) == pytest.approx(slope(*PLACES.T), abs=1e-4)
    assert ground.lowest > 50


def test_the_ground_among_unnamed_surfaces_is_asked_for(write):
    path = write("a.ts", gocad(ORE, "top of fresh") + gocad(ORE + 9, "2020 survey"))
    with pytest.raises(ob.InputError, match=r"surface_name.*top of fresh, 2020 survey"):
        project(holes(), ob.Topography(surface=path)).run("topography")
    chosen = project(holes(), ob.Topography(surface=path, surface_name="2020 survey"))
    assert chosen.run("topography").surface.elevations(PLACES[2:]) == [99]


def test_a_large_grid_is_cut_to_the_drilling(write, monkeypatch):
    monkeypatch.setattr(rasters, "MOST_NODES", 2000)
    path = geotiff(write("a.tif", b""), (10, 0, -3000, 0, -10, 1000), (300, 500))
    run = project(holes(), ob.Topography(surface=path))
    ground = run.run("topography").surface
    assert ground.elevations(PLACES) == pytest.approx(slope(*PLACES.T), abs=1e-4)
    assert len(ground.mesh.vertices) <= 2000
    assert np.abs(ground.mesh.vertices[:, :2]).max() < 650
    assert counts(run, "topography")["Large grid of elevations"] == 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda w: w("a.00t", b"1,5\n1,2,3"), "a Vulcan triangulation"),
        (lambda w: w("a.grd", b"DSAA\n2 2\n0 1\n"), "a Surfer"),
        (lambda w: w("a.dtm", surpac(ORE)[1]), "Put a.str beside it"),
        (lambda w: w("a.str", surpac(ORE)[0][:60] + bytes(99)), "binary files"),
        (lambda w: w("a.str", surpac(ORE)[0][:-60]), "cut short"),
        (lambda w: w("a.ts", gocad(ORE, "a")[:-30]), "cut short"),
        (lambda w: w("atr.dm", dm(datamine_tables(ORE)[1])), "NAMEpt table beside it"),
        (lambda w: w("a.dm", dm(datamine_tables(ORE)[0])[:4200]), "cut short"),
        (lambda w: w("a.asc", surface("esri corner", w).read_bytes()[:-6]), "24 values for 25"),
        (lambda w: w("a.tif", geotiff(w("b", b"")).read_bytes()[:400]), "cut short"),
        (lambda w: geotiff(w("a.tif", b""), crs="EPSG:4326"), "degrees"),
        (lambda w: geotiff(w("a.tif", b""), count=3), "a picture"),
        (lambda w: geotiff(w("a.tif", b""), profile="BASELINE"), "where it lies"),
        (lambda w: w("a.csv", "1,5,6,7\n2,6,7,8\n"), "Name the columns"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_cause(make, cause, write):
    source = Source.read(make(write))
    with pytest.raises(ob.InputError, match=f"{source.name}.*{cause}"):
        read_ground(source, None, PLACES, ob.Feedback())


@pytest.mark.parametrize(
    ("kind", "name"), [("strings", "Surpac"), ("esri corner", "ESRI"), ("omf 2", "OMF")]
)
def test_a_surface_is_not_taken_for_a_table(kind, name, write):
    with pytest.raises(ob.InputError, match=f"{name}.*not a table"):
        read_table(Source.read(surface(kind, write)))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "kind", ["dtm", "datamine points", "esri corner", "geotiff", "gocad", "omf 1", "omf 2"]
)
def test_damage_gives_a_surface_or_a_message(kind, write):
    source, rng, read = Source.read(surface(kind, write)), np.random.default_rng(0), 0
    for _ in range(25):
        data = np.frombuffer(source.data, np.uint8).copy()
        data[rng.integers(len(data))] = rng.integers(32, 127)
        with contextlib.suppress(ob.InputError):
            damaged = source.replace(data=data.tobytes())
            read += np.isfinite(read_ground(damaged, None, PLACES, ob.Feedback())).all()
    assert read


def cubes(drawing, layer="0"):
    cube = forms.cube().scale(2.5, 3, 4)
    cube.render_3dfaces(drawing.modelspace(), {"layer": layer})
    cube.render_polyface(drawing.modelspace(), {"layer": "polyface"})


def test_dxf_faces_that_share_a_handle(caplog):
    head, mark, body = dxf(cubes).data.partition(b"ENTITIES")
    body, end, rest = body.partition(b"ENDSEC")
    lines = body.split(b"\n")
    lines = [
        b"2A" if last == b"  5" else own for last, own in zip([b"", *lines], lines, strict=False)
    ]
    with caplog.at_level(logging.INFO):
        shared = Source.of("a.dxf", b"".join([head, mark, b"\n".join(lines), end, rest]))
        assert volumes(shared) == {"0": 30, "polyface": 30}
    assert not caplog.records


@pytest.mark.parametrize(
    ("layer", "page", "encoding"),
    [
        ("Pórfido", 1252, "utf-8"),
        ("Жила", 1252, "utf-8"),
        ("Pórfido", 1252, "cp1252"),
        ("Жила", 1251, "cp1251"),
    ],
)
def test_dxf_layer_names_in_utf8_or_the_declared_page(layer, page, encoding):
    text = dxf(lambda drawing: cubes(drawing, layer)).data.decode()
    text = text.replace("AC1027", "AC1015").replace("ANSI_1252", f"ANSI_{page}")
    assert layer in read_mesh(Source.of("a.dxf", text.encode(encoding)))


def test_dxf_numbers_are_never_cut_short():
    data = dxf(cubes).data
    assert volumes(Source.of("a.dxf", data.replace(b"1.25", b"1,25")))["0"] == 30
    with pytest.raises(ob.InputError, match=r"1\*25"):
        read_mesh(Source.of("a.dxf", data.replace(b"1.25", b"1*25")))


def frames():
    tables = holes(Cu=lambda x, y, z: round(z / 70, 2) if z > 62 else np.nan)
    for role in ("collar", "survey", "assay"):
        yield role, pd.read_csv(io.BytesIO(getattr(tables, role).data))


def samples(tables):
    found = ob.Project(tables).run("samples")
    return np.column_stack([found.xyz, found.values]).tolist()


def test_a_database_in_access_or_datamine_gives_the_same_samples(tmp_path, write):
    database = AccessDatabase.create_new(tmp_path / "mine.accdb")
    for role, frame in frames():
        kinds = {"hole": "TEXT(12)", "Cu": "SINGLE", "from": "LONG", "to": "CURRENCY"}
        columns = ", ".join(f"[{name}] {kinds.get(name, 'DOUBLE')}" for name in frame)
        database.execute(f"CREATE TABLE {role} ({columns})")
        for row in frame.to_dict("records"):
            database.table(role).insert_row({k: v for k, v in row.items() if v == v})
    database.execute("CREATE TABLE styles (code TEXT(9))")
    database.save()
    expected = samples(
        ob.Tables(files=[write(f"{r}.csv", f.to_csv(index=False)) for r, f in frames()])
    )
    assert samples(ob.Tables(files=[tmp_path / "mine.accdb"])) == expected
    for extended in (False, True):
        files = [write(f"{role}.dm", dm(frame, extended)) for role, frame in frames()]
        assert samples(ob.Tables(files=files)) == expected
    with pytest.raises(ob.InputError, match="not a readable Access database"):
        read_tables(Source.of("a.mdb", (tmp_path / "mine.accdb").read_bytes()[:9000]))
