"""Layers to tables for Orebox, and its files to features."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from osgeo import ogr
from qgis.core import (
    NULL,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsLineString,
    QgsMultiPolygon,
    QgsPoint,
    QgsPointXY,
    QgsPolygon,
    QgsProcessingException,
    QgsProviderRegistry,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QVariant

Row = dict[str, str]
Features = tuple[QgsFields, Iterator[QgsFeature]]

YES_OR_NO = ("uncertain", "cleaned_out", "unfamiliar", "corrected")
TEXT_COLUMNS = ("hole", "label", "domain", "class", *YES_OR_NO)


def table_of(layer: Any, path: Path, crs: Any, context: Any) -> tuple[Path, dict[str, str]]:
    """A file with the layer's rows, and the columns that hold its points' coordinates, if any.

    A text file is passed as it is, because QGIS would turn a hole named 001 into 1.
    """
    source = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    file = Path(source.get("path") or "")
    as_saved = not layer.subsetString() and not layer.isModified()
    in_place = not layer.isSpatial() or not layer.crs().isValid() or layer.crs() == crs
    if file.suffix.lower() in (".csv", ".tsv", ".txt") and as_saved and in_place:
        return file, {}
    axes = ""
    if layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry:
        axes = "xyz" if QgsWkbTypes.hasZ(layer.wkbType()) else "xy"
    columns = {axis: f"geometry_{axis}" for axis in axes}
    request = QgsFeatureRequest().setDestinationCrs(crs, context.transformContext())
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow([*layer.fields().names(), *columns.values()])
        for feature in layer.getFeatures(request):
            point = feature.geometry().vertexAt(0) if feature.hasGeometry() else None
            values = ["" if value == NULL else value for value in feature.attributes()]
            writer.writerow(values + [getattr(point, axis)() if point else "" for axis in axes])
    return path, columns


def corner_tables(polygons: Any, folder: Path, crs: Any, context: Any) -> list[Path]:
    """A table for each polygon. Its outline goes out to each hole and back, to run round it."""
    request = QgsFeatureRequest().setDestinationCrs(crs, context.transformContext())
    folder.mkdir()
    files: list[Path] = []
    for feature in polygons.getFeatures(request):
        for part in feature.geometry().asGeometryCollection():
            rings = QgsGeometry(part.constGet().segmentize()).forceRHR().asPolygon()
            corners = [corner for ring in rings for corner in (*ring, rings[0][0])]
            files.append(folder / f"polygon {len(files) + 1}.csv")
            files[-1].write_text("x,y\n" + "".join(f"{at.x()},{at.y()}\n" for at in corners))
    if not files:
        raise QgsProcessingException(f"{polygons.sourceName()} has no polygon, or none selected.")
    return files


def table(path: Path, place: Callable[[Row], Any] = lambda row: None) -> Features:
    with path.open(encoding="utf-8", newline="") as stream:
        rows = csv.reader(stream)
        readers = {name: str if _is_name(name) else float for name in next(rows)}
        for row in rows:
            for (name, read), text in zip(readers.items(), row):
                try:
                    read(text or "0")
                except ValueError:
                    readers[name] = str
    fields = _fields(readers)

    def feature(row: Row) -> QgsFeature:
        values = [readers[name](text) if text else NULL for name, text in row.items()]
        return _feature(fields, values, place(row))

    return fields, map(feature, _rows(path))


def points(path: Path) -> Features:
    return table(path, lambda row: _point(row) if row["x"] else None)


def lines(path: Path) -> Features:
    fields = _fields({"hole": str, "depth": float})
    holes = (list(rows) for _, rows in groupby(_rows(path), lambda row: row["hole"]))
    return fields, (
        _feature(
            fields,
            [rows[0]["hole"], float(rows[-1]["depth"])],
            QgsLineString(list(map(_point, rows))),
        )
        for rows in holes
    )


def solids(path: Path) -> Features:
    """From OBJ: the triangles of each domain, as one feature."""
    vertices, named = [], {}
    for line in path.read_text(encoding="utf-8").splitlines():
        kind, _, rest = line.partition(" ")
        if kind == "o":
            named[rest] = triangles = QgsMultiPolygon()
        elif kind == "v":
            vertices.append(QgsPoint(*map(float, rest.split())))
        elif kind == "f":
            corners = [vertices[int(number) - 1] for number in rest.split()]
            triangles.addGeometry(QgsPolygon(QgsLineString([*corners, corners[0]])))
    fields = _fields({"domain": str})
    return fields, (_feature(fields, [name], own) for name, own in named.items())


def outlines(path: Path) -> Features:
    """From DXF: each material's ground in each flitch. A ring inside another is an island."""
    drawing = ogr.Open(str(path))
    regions: dict[tuple[str, float], QgsGeometry] = {}
    for ring in drawing.GetLayer():
        corners = ring.GetGeometryRef().GetPoints()
        inside = QgsGeometry.fromPolygonXY([[QgsPointXY(*at[:2]) for at in corners]]).buffer(0, 1)
        key = ring["Layer"].rpartition("_")[0], (*corners[0], 0.0)[2]
        regions[key] = regions[key].symDifference(inside) if key in regions else inside
    fields = _fields({"material": str, "floor": float, "area": float})
    for (_, floor), region in regions.items():
        region.convertToMultiType()
        region.get().addZValue(floor)
    return fields, (_feature(fields, [*key, own.area()], own) for key, own in regions.items())


def _rows(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8", newline="") as stream:
        yield from csv.DictReader(stream)


def _is_name(column: str) -> bool:
    """Names are text even where they look like numbers."""
    return column.lower().rstrip("_0123456789").endswith(TEXT_COLUMNS)


def _fields(kinds: dict[str, Any]) -> QgsFields:
    fields = QgsFields()
    for name, kind in kinds.items():
        fields.append(QgsField(name, QVariant.String if kind is str else QVariant.Double))
    return fields


def _point(row: Row) -> QgsPoint:
    return QgsPoint(float(row["x"]), float(row["y"]), float(row["z"]))


def _feature(fields: QgsFields, values: list[Any], geometry: Any) -> QgsFeature:
    feature = QgsFeature(fields)
    feature.setAttributes(values)
    if geometry is not None:
        feature.setGeometry(QgsGeometry(geometry))
    return feature
