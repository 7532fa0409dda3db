"""STL files, binary or text."""

import re

import numpy as np

from orebox.base.record import Array
from orebox.base.source import Source
from orebox.io.meshes.parts import Parts, gathered, position, text_of

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_SOLID = re.compile(r"^[ \t]*solid\b(.*)", re.IGNORECASE | re.MULTILINE)
_VERTEX = re.compile(r"^[ \t]*vertex\s+(\S+)\s+(\S+)\s+(\S+)", re.IGNORECASE | re.MULTILINE)


def read_stl(source: Source) -> Parts:
    data = source.data
    # A binary file's header may also start with "solid", so its length decides.
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    spare = len(data) - _HEADER_BYTES - count * _FACET.itemsize
    if count and 0 <= spare < _FACET.itemsize:
        facets = np.frombuffer(data, _FACET, count, _HEADER_BYTES)
        with np.errstate(invalid="ignore"):
            return {"": facets["corners"].astype(np.float64)}
    pieces = _SOLID.split(text_of(source))
    if len(pieces) == 1:
        raise ValueError("it is cut short, or is not STL")
    return gathered(zip(map(str.strip, pieces[1::2]), map(_corners, pieces[2::2]), strict=True))


def _corners(body: str) -> Array:
    corners = np.fromiter((position(own.groups()) for own in _VERTEX.finditer(body)), (float, 3))
    if len(corners) % 3 or not re.search("endsolid", body, re.IGNORECASE):
        raise ValueError("it is cut short, or a facet does not have three corners")
    return corners.reshape(-1, 3, 3)
