import contextlib
import io

import ezdxf
import numpy as np
import pytest
from ezdxf.render import forms

from orebox import InputError
from orebox.base.source import Source
from orebox.geometry.mesh import Mesh
from orebox.geometry.solids import close
from orebox.io.meshes import read_mesh
from orebox.io.writers.meshes import write_meshes
from tests.blocks.sites import BOX_FACES, box, stl

BOX = box((0, 0, 0), (2.5, 3, 4))


def text_stl(corners, name="ore"):
    facets = "".join(
        " facet normal 0 0 0\n  outer loop\n"
        + "".join(f"   vertex {x:e} {y:e} {z:e}\n" for x, y, z in triangle)
        + "  endloop\n endfacet\n"
        for triangle in corners
    )
    return f"solid {name}\n{facets}endsolid {name}\n"


def obj(offset=0, relative=False):
    vertices = [f"v {x + offset} {y} {z}" for x in (0, 2.5) for y in (0, 3) for z in (0, 4)]
    faces = [" ".join(f"{i - 8 if relative else i + 1}/1/1" for i in face) for face in BOX_FACES]
    return "\n".join(["# a box", *vertices, "vn 0 0 1", *(f"f {face}" for face in faces), ""])


def dxf(draw, binary=False):
    drawing = ezdxf.new()
    draw(drawing)
    stream = io.BytesIO() if binary else io.StringIO()
    drawing.write(stream, fmt="bin" if binary else "asc")
    return Source.of("a.dxf", stream.getvalue() if binary else stream.getvalue().encode())


def volumes(source):
    return {name: round(close(part, name).volume, 6) for name, part in read_mesh(source).items()}


def test_binary_stl_whose_header_says_solid():
    assert np.array_equal(read_mesh(stl("a.STL", BOX))[""], BOX)


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(".", ",").encode(),
        lambda text: text.replace(" ", "\t").encode(),
    ],
)
def test_text_files_however_they_are_saved(saved):
    assert np.array_equal(read_mesh(Source.of("a.stl", saved(text_stl(BOX))))["ore"], BOX)
    assert volumes(Source.of("a.obj", saved(obj()))) == {"": 30}


def test_named_parts():
    two = text_stl(BOX, "north") + text_stl(BOX * 2, "south").upper()
    assert volumes(Source.of("a.stl", two.encode())) == {"north": 30, "SOUTH": 240}
    two = f"o high grade\n{obj()}g low\n{obj(10, relative=True)}"
    assert volumes(Source.of("a.obj", two.encode())) == {"high grade": 30, "low": 30}


@pytest.mark.parametrize("binary", [False, True])
def test_every_kind_of_dxf_surface(binary):
    def draw(drawing):
        space, cube = drawing.modelspace(), forms.cube().scale(2, 3, 4)
        cube.render_3dfaces(space, {"layer": "faces"})
        cube.render_3dfaces(drawing.paperspace(), {"layer": "printed"})
        cube.render_polyface(space, {"layer": "polyface"})
        cube.render_mesh(space, {"layer": "mesh"})
        cube.render_3dfaces(drawing.blocks.new("lens"))
        space.add_blockref("lens", (435_000.25, 7_500_000.2, 0), {"layer": "block", "xscale": 2})
        space.add_polyline3d([(0, 0, 0), (1, 1, 1)], dxfattribs={"layer": "string"})

    source = dxf(draw, binary)
    assert volumes(source) == {"faces": 24, "polyface": 24, "mesh": 24, "block": 48}
    assert read_mesh(source)["block"][..., 1].max() == 7_500_001.7


@pytest.mark.parametrize("ending", [b"   \r\n", b"\r"])
def test_dxf_with_padded_lines_or_other_line_ends(ending):
    source = dxf(lambda drawing: forms.cube().scale(2, 3, 4).render_3dfaces(drawing.modelspace()))
    assert volumes(Source.of("a.dxf", source.data.replace(b"\n", ending))) == {"0": 24}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (Source.of("a.stl", stl("", BOX).data[:-60]), "cut short"),
        (Source.of("a.stl", text_stl(BOX).encode()[:-400]), "cut short"),
        (Source.of("a.stl", b""), "cut short"),
        (stl("a.stl", BOX * np.nan), "no valid position"),
        (Source.of("a.obj", b"v 0 0 0\nv 1 0\n"), "line 2"),
        (Source.of("a.obj", b"v 0 0 0\nf 1 2 3\n"), "not in the file"),
        (Source.of("a.dxf", b"hole,x,y\n1,2,3\n"), "not a valid DXF"),
        (dxf(lambda drawing: drawing.modelspace().add_line((0, 0), (1, 1))), "no triangles"),
        (Source.of("a.dxf", b"0\nSECTION\n2\nENTITIES\n0\n3DFACE\n10\n1\n"), "cut short"),
        (Source.of("a.obj", b"\nf " * 5_000_001), "5,000,001 triangles"),
        (Source.of("a.00t", b"x"), "Vulcan triangulation"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(source, cause):
    with pytest.raises(InputError, match=f"{source.name}.*{cause}"):
        read_mesh(source)


def test_damage_gives_a_solid_or_a_message():
    rng, solids = np.random.default_rng(0), 0

    def draw(drawing):
        forms.cube().render_polyface(drawing.modelspace())

    texts = Source.of("a.obj", obj().encode()), Source.of("a.stl", text_stl(BOX).encode())
    for source in (stl("a.stl", BOX), *texts, dxf(draw), dxf(draw, binary=True)):
        for _ in range(15):
            data = np.frombuffer(source.data, np.uint8).copy()
            data[rng.integers(len(data), size=2)] = rng.integers(32, 127, 2)
            with contextlib.suppress(InputError):
                solids += len(volumes(Source.of(source.path, data.tobytes())))
    assert solids


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("suffix", ["dxf", "obj", "OMF"])
def test_written_solids_read_back(tmp_path, suffix):
    solids = {"Pórfido 2": np.add(BOX, (435_000.125, 7_500_000.2, 0)), "Жила": BOX * 2}
    path = tmp_path / f"solids.{suffix}"
    write_meshes(path, {name: Mesh.from_corners(own) for name, own in solids.items()})
    parts = read_mesh(Source.read(path))
    assert {name: own.tolist() for name, own in parts.items()} == {
        name: own.tolist() for name, own in solids.items()
    }
