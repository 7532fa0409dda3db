"""Datamine wireframes: a table of points and a table of triangles, as .dm files or as text."""

import numpy as np

from orebox.base.errors import InputError
from orebox.base.record import Array
from orebox.base.source import Source
from orebox.io.meshes.parts import Parts, corners_of
from orebox.io.tables import TextTable, read_table

POSITION = ("XP", "YP", "ZP")
TRIANGLE = ("PID1", "PID2", "PID3")
PART_NAMES = ("DOMAIN", "ZONE")


def read_wireframe_tables(source: Source) -> Parts:
    """A part for each domain or zone. `source` is either table of the pair."""
    tables = [read_table(own) for own in (source, source.partner) if own]
    points, triangles = (
        next((table for table in tables if has_fields(table, wanted)), None)
        for wanted in (("PID", *POSITION), TRIANGLE)
    )
    if points is None or triangles is None:
        raise InputError(
            f"{source.name} is not a whole wireframe. Give an STL, OBJ, DXF, OMF, GOCAD or Surpac "
            "file, or one of Datamine's two tables with the other beside it: NAMEtr with PID1, "
            "PID2 and PID3, and NAMEpt with PID, XP, YP and ZP."
        )
    names = _names(triangles)
    vertices = points.complete([_names(points)[name] for name in (*POSITION, "PID")])
    faces = triangles.complete([names[name] for name in TRIANGLE])
    corners = corners_of(vertices[:, :3], faces, vertices[:, 3])
    if not (column := next((names[name] for name in PART_NAMES if name in names), None)):
        return {"": corners}
    parts = triangles.texts(column)
    return {part: corners[parts == part] for part in dict.fromkeys(parts)}


def has_fields(table: TextTable, wanted: tuple[str, ...]) -> bool:
    return _names(table).keys() >= set(wanted)


def fields(table: TextTable, wanted: tuple[str, ...]) -> Array:
    return np.column_stack([table.measures(_names(table)[name]) for name in wanted])


def _names(table: TextTable) -> dict[str, str]:
    return {name.upper(): name for name in table.names}
