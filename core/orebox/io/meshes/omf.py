"""The surfaces of an Open Mining Format project, of version 1 or 2."""

import gzip
import io
import json
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
lazy import omf

from orebox.base.record import Array
from orebox.base.source import Source
from orebox.io.meshes.parts import DAMAGE, Parts, corners_of, gathered, lattice_corners

Surfaces = Iterator[tuple[str, Array]]


def read_omf(source: Source) -> Parts:
    read = _version_2 if source.data.startswith(b"PK") else _version_1
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return gathered(read(io.BytesIO(source.data)))
    except json.JSONDecodeError as error:
        raise ValueError("it is cut short or damaged") from error
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, *DAMAGE) as error:
        raise ValueError(f"it is not a valid OMF file ({error})") from error


def _version_1(file: io.BytesIO) -> Surfaces:

    if not file.getvalue().startswith(b"\x84\x83\x82\x81") or len(file.getvalue()) < 60:
        raise ValueError("it is not an OMF file")
    reader = omf.OMFReader(file)
    elements = reader.get_project_overview().elements
    wanted = [str(own.uid) for own in elements if isinstance(own, omf.SurfaceElement)]
    project = reader.get_project(wanted)
    for element in project.elements:
        own = element.geometry
        if isinstance(own, omf.SurfaceGeometry):
            corners = corners_of(np.array(own.vertices.array), np.array(own.triangles.array))
        else:
            heights = None if own.offset_w is None else np.array(own.offset_w.array)
            corners = _gridded([own.axis_u, own.axis_v], [own.tensor_u, own.tensor_v], heights)
        yield element.name, corners + np.array(own.origin) + np.array(project.origin)


def _version_2(file: io.BytesIO) -> Surfaces:
    archive = zipfile.ZipFile(file)
    project = json.loads(gzip.decompress(archive.read("index.json.gz")))

    def array(entry: dict[str, Any]) -> Array:
        return pd.read_parquet(io.BytesIO(archive.read(entry["filename"]))).to_numpy(float)

    elements = list(project["elements"])
    for element in elements:
        own = element["geometry"]
        if own["type"] == "Surface":
            corners = corners_of(array(own["vertices"]), array(own["triangles"]))
        elif own["type"] == "GridSurface":
            grid, heights, own = own["grid"], own.get("heights"), own["orient"]
            if grid["type"] == "Regular":
                widths = list(map(np.full, grid["count"], grid["size"], strict=True))
            else:
                widths = [array(grid["u"]), array(grid["v"])]
            axes = [own.get("u", (1, 0, 0)), own.get("v", (0, 1, 0))]
            corners = _gridded(axes, widths, array(heights) if heights else None)
        else:
            elements += own.get("elements", [])
            continue
        yield element["name"], corners + own.get("origin", 0) + project.get("origin", 0)


def _gridded(axes: list[Any], widths: list[Any], heights: Array | None) -> Array:
    """The heights run along the first axis first."""
    along, across = np.array(axes, float)
    u, v = np.meshgrid(*(np.append(0, np.cumsum(own)) for own in widths))
    w = 0 * u if heights is None else heights.reshape(u.shape)
    return lattice_corners(np.stack([u, v, w], axis=-1) @ [along, across, np.cross(along, across)])
