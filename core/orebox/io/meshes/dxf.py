"""DXF drawings, text or binary: faces, meshes and the blocks that hold them."""

import io
import logging
import re
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
lazy from ezdxf import DXFError, decode_dxf_unicode, recover
lazy from ezdxf.audit import AuditError
lazy from ezdxf.lldxf.tagger import binary_tags_loader
lazy from ezdxf.render import MeshBuilder

from orebox.base.source import Source
from orebox.io.meshes.parts import DAMAGE, Parts, fan, text_of

_SURFACES = ("INSERT", "3DFACE", "MESH", "POLYLINE")
_HANDLE, _LAYER, _IN_PAPER_SPACE = "5", "8", "67"
_CORNERS = [f"{axis}{corner}" for corner in range(4) for axis in (1, 2, 3)]
_FIRST_OWN_HANDLE = 16**12
_COORDINATES = frozenset(map(str, range(10, 60)))


def read_dxf(source: Source) -> Parts:

    # It logs a line for each repair that it makes.
    logging.getLogger("ezdxf").setLevel(logging.CRITICAL)
    parts: dict[str, array[float]] = defaultdict(lambda: array("d"))
    try:
        drawing, auditor = recover.read(io.BytesIO(_tidied(_without_faces(_tags(source), parts))))
        for repair in (*auditor.errors, *auditor.fixes):
            if repair.code == AuditError.INVALID_FLOATING_POINT_VALUE:
                raise DXFError(repair.message.removeprefix("recovered ").partition(" as ")[0])
        for layer, face in _faces(drawing.modelspace(), "0"):
            parts[layer].extend(chain.from_iterable(chain.from_iterable(fan(face))))
    except (DXFError, struct.error, *DAMAGE) as error:
        raise ValueError(f"it is not a valid DXF file ({str(error).strip()})") from error
    return {layer: np.reshape(corners, (-1, 3, 3)) for layer, corners in parts.items()}


def _tags(source: Source) -> Iterator[tuple[str, str]]:
    """Each group code with its value. Many writers use UTF-8 whatever code page they declare."""

    page = re.search(rb"ANSI_(\d{3,4})\b", source.data[:20_000], re.IGNORECASE)
    encoding = f"cp{int(page[1])}" if page else "cp1252"
    if source.data.startswith(b"AutoCAD Binary DXF"):
        tags = binary_tags_loader(source.data)
        return ((str(code), str(value)) for code, value in tags if not isinstance(value, bytes))
    lines = map(
        bytes.decode, map(bytes.strip, io.BytesIO(text_of(source, encoding).lstrip().encode()))
    )
    return zip(lines, lines, strict=False)


def _without_faces(
    tags: Iterable[tuple[str, str]], parts: dict[str, array[float]]
) -> Iterator[tuple[str, str]]:
    """The drawing's own 3D faces go straight to `parts`: a surface may have millions, and the
    library would take ten times the time and memory."""
    section, previous = "", ("", "")
    face: dict[str, str] | None = None
    for tag in tags:
        if tag[0] == "0":
            if face is not None and face.get(_IN_PAPER_SPACE) != "1":
                parts[decode_dxf_unicode(face.get(_LAYER, "0"))].extend(_triangles(face))
            face = {} if tag[1] == "3DFACE" and section == "ENTITIES" else None
        if face is not None:
            face[tag[0]] = tag[1]
            continue
        if previous == ("0", "SECTION"):
            section = tag[1]
        yield (previous := tag)
    if face is not None:
        raise ValueError("it is cut short")


def _triangles(face: dict[str, str]) -> list[float]:
    """A face is a triangle if its fourth corner is left out, or repeats the third."""
    codes = _CORNERS if _CORNERS[9] in face else _CORNERS[:9]
    xyz = [float(face.get(code, "0").replace(",", ".")) for code in codes]
    return xyz[:9] if xyz[9:] in ([], xyz[6:9]) else xyz[:9] + xyz[:3] + xyz[6:]


def _tidied(tags: Iterable[tuple[str, str]]) -> bytes:
    """As ASCII, with a handle of its own for each surface: of two that share one, one is lost."""
    lines, kind = list[str](), ""
    for code, value in tags:
        if code == "0":
            kind = value
        elif code == _HANDLE and kind in (*_SURFACES, "VERTEX", "SEQEND"):
            continue
        lines.append(f"{code}\n{value.replace(',', '.') if code in _COORDINATES else value}\n")
        if code == "0" and kind in _SURFACES:
            lines.append(f"{_HANDLE}\n{_FIRST_OWN_HANDLE + len(lines):X}\n")
    return re.sub(r"[^\0-\x7f]", lambda found: f"\\U+{ord(found[0]):04X}", "".join(lines)).encode()


def _faces(entities: Iterable[Any], outer_layer: str) -> Iterator[tuple[str, Sequence[Any]]]:

    for entity in entities:
        kind = entity.dxftype()
        if kind not in _SURFACES:
            continue
        layer = outer_layer if entity.dxf.layer == "0" else entity.dxf.layer
        if kind == "INSERT":
            yield from _faces(entity.virtual_entities(), layer)
        elif kind == "3DFACE":
            yield layer, entity.wcs_vertices()
        elif kind == "MESH" or entity.is_poly_face_mesh or entity.is_polygon_mesh:
            build = MeshBuilder.from_mesh if kind == "MESH" else MeshBuilder.from_polyface
            yield from ((layer, face) for face in build(entity).faces_as_vertices())
