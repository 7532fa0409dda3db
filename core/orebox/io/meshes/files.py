"""From a file of any format to its triangles."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from orebox.base.errors import InputError
from orebox.base.mentions import mention
from orebox.base.source import Source, partner_of
from orebox.io.foreign import TIFF_SUFFIXES, raster_format, refuse_unread
from orebox.io.meshes.datamine import read_wireframe_tables
from orebox.io.meshes.dxf import read_dxf
from orebox.io.meshes.gocad import read_gocad
from orebox.io.meshes.obj import read_obj
from orebox.io.meshes.omf import read_omf
from orebox.io.meshes.parts import Parts
from orebox.io.meshes.stl import read_stl
from orebox.io.meshes.surpac import read_dtm

READERS: dict[str, Callable[[Source], Parts]] = {
    ".stl": read_stl,
    ".obj": read_obj,
    ".dxf": read_dxf,
    ".dtm": read_dtm,
    ".str": read_dtm,
    ".omf": read_omf,
    ".ts": read_gocad,
}
SURFACE_SUFFIXES = (*READERS, *TIFF_SUFFIXES, ".asc", ".xyz")
MOST_TRIANGLES = 5_000_000
# By these, a file that would take minutes to read is counted in a second.
FACE_MARKS = {".dxf": b"3DFACE", ".obj": b"\nf ", ".stl": b"endfacet", ".ts": b"TRGL "}


def read_mesh(source: Source) -> Parts:
    """The corners, (n, 3, 3), of the triangles in each named part: a solid, object or layer."""
    refuse_unread(source)
    if kind := raster_format(source):
        raise InputError(
            f"{source.name} is {kind}, which encloses nothing. A ground surface belongs in "
            f"{mention('topography.surface')}."
        )
    if mark := FACE_MARKS.get(source.suffix):
        _check_count(source, source.data.count(mark))
    with reading(source):
        parts = READERS.get(source.suffix, read_wireframe_tables)(source)
    if not (parts := {name: part for name, part in parts.items() if len(part)}):
        raise InputError(
            f"{source.name} holds no triangles. Export the triangulation, not its outlines."
        )
    _check_count(source, sum(map(len, parts.values())))
    if not all((np.abs(part) < 1e12).all() for part in parts.values()):
        raise InputError(f"{source.name} has a corner with no valid position. Export it again.")
    return parts


def _check_count(source: Source, count: int) -> None:
    if count > MOST_TRIANGLES:
        raise InputError(
            f"{source.name} has {count:,} triangles, and the limit is {MOST_TRIANGLES:,}. "
            "Simplify it."
        )


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """A reader's bare cause becomes a message with the file and the remedy."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"Cannot read {source.name}: {error}. Export it again.") from error


def once_each(sources: Iterable[Source]) -> list[Source]:
    """Both halves of a pair may have been given."""
    kept: dict[frozenset[tuple[str, str]], Source] = {}
    for source in sources:
        halves = frozenset((own.name, own.digest) for own in (source, source.partner) if own)
        kept.setdefault(halves, source)
    return list(kept.values())


def surface_files(paths: Iterable[Path]) -> list[Path]:
    """Those of these files, and of the files in these folders, that look like surfaces or solids.

    One file stands for a pair.
    """
    found: list[Path] = []
    for path in paths:
        for file in sorted(path.glob("[!.]*"), key=_world_files_last) if path.is_dir() else [path]:
            partner = partner_of(file)
            if (file.suffix.lower() in SURFACE_SUFFIXES or partner) and partner not in found:
                found.append(file)
    return found


def _world_files_last(file: Path) -> tuple[bool, Path]:
    return file.suffix.lower() == ".tfw", file
