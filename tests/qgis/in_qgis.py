"""Runs in QGIS's Python, with the unzipped plugin in the working folder. Prints what it saw."""

import json
import os
import statistics
import sys
from pathlib import Path
from unittest import mock

import qgis.utils
from osgeo import gdal
from qgis.core import (
    NULL,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

application = QgsApplication([], True)
application.initQgis()
sys.path += [str(Path(application.pkgDataPath(), "python", "plugins")), str(Path.cwd())]

qgis.utils.iface = mock.Mock(
    **{
        f"{name}.return_value": None
        for name in ("mainWindow", "mapCanvas", "activeLayer", "browserModel", "messageBar")
    }
)

import orebox_qgis  # noqa: E402
import processing  # noqa: E402
from processing.gui.AlgorithmDialog import AlgorithmDialog  # noqa: E402

plugin = orebox_qgis.classFactory(None)
plugin.initProcessing()
demo = Path(sys.argv[1])
DIRECT = Qt.ConnectionType.DirectConnection


def run(name, feedback=None, **typed):
    """With all that the algorithm's real dialog sends, once these values are put into it."""
    dialog = AlgorithmDialog(application.processingRegistry().createAlgorithmById(f"orebox:{name}"))
    dialog.setParameters(typed)
    # QGIS 3.22 cannot put a list of files into a dialog.
    parameters = dialog.createProcessingParameters() | {"WIREFRAMES": typed.get("WIREFRAMES")}
    return processing.run(f"orebox:{name}", parameters, feedback=feedback)


def mapped(path, x, y, keep):
    """A point layer in memory, whose only east and north are its geometry's."""
    address = f"{path.as_uri()}?xField={x}&yField={y}&crs=EPSG:32719"
    text = QgsVectorLayer(address, "collars", "delimitedtext")
    layer = text.materialize(QgsFeatureRequest())
    layer.dataProvider().deleteAttributes(
        [i for i, n in enumerate(layer.fields().names()) if n not in keep]
    )
    layer.updateFields()
    return QgsProject.instance().addMapLayer(layer).id()


def seen(layer, *names):
    rows = [
        [
            [(v.x(), v.y(), v.z()) for v in feature.geometry().vertices()],
            *(feature[n] for n in names),
        ]
        for feature in layer.getFeatures()
    ]
    return {"crs": layer.crs().authid(), "rows": rows}


tables = {
    "COLLAR": mapped(demo / "collar.csv", "east", "north", ["hole", "rl", "depth"]),
    "SURVEY": str(demo / "survey.csv"),
    "ASSAY": str(demo / "assay.csv"),
}
settings = {
    "GRADE": "Cu_pct",
    "COMPOSITE": 15,
    "BLOCK_SIZE": "40 50 30",
    "ROTATION": 30,
    "TREES": 5,
}
report = {"traces": seen(run("traces", **tables)["OUTPUT"], "hole")}

feedback, progress = QgsProcessingFeedback(), []
feedback.setProgress(1)
feedback.progressChanged.connect(progress.append, DIRECT)
blocks = run(
    "estimate_boxrf",
    feedback,
    **tables,
    **settings,
    FIRST_HIT=False,
    BENCHES=str(Path("benches").resolve()),
)
report["blocks"], report["progress"] = seen(blocks["OUTPUT"], "Cu_pct"), progress
report["pixels"] = []
for ((x, y, z),), _ in report["blocks"]["rows"][::97]:
    raster = gdal.Open(f"benches/bench_{z - 15:.10g}.tif")
    column, row = map(
        int, gdal.ApplyGeoTransform(gdal.InvGeoTransform(raster.GetGeoTransform()), x, y)
    )
    report["pixels"].append(memoryview(raster.ReadRaster(column, row, 1, 1)).cast("f")[0])
report["raster_crs"] = raster.GetSpatialRef().GetAuthorityCode(None)

coarse = {name: settings[name] for name in ("GRADE", "COMPOSITE", "BLOCK_SIZE")}
kriged = run("estimate_kriging", **tables, **coarse)["OUTPUT"]
report["kriged"] = seen(kriged, "Cu_pct")

bench = {
    name: str(demo / "bench" / f"{name.lower()}.csv")
    for name in ("READINGS", "BLAST_COLLAR", "COLLAR", "LITHOLOGY")
}
labels = seen(
    run("mwd", **bench, CRS=QgsCoordinateReferenceSystem("EPSG:28350"))["OUTPUT"], "label"
)
report["labels"] = {"crs": labels["crs"], "units": [row[1] for row in labels["rows"]]}


def rows(layer):
    names = layer.fields().names()
    return [
        {name: f[name] if f[name] != NULL else None for name in names} for f in layer.getFeatures()
    ]


def polygons(shape):
    """In longitude and latitude, unlike the collars."""
    layer = QgsVectorLayer("MultiPolygon?crs=EPSG:4326", "lease", "memory")
    utm = QgsCoordinateReferenceSystem("EPSG:32719")
    feature, shape = QgsFeature(), QgsGeometry(shape)
    shape.transform(QgsCoordinateTransform(utm, layer.crs(), QgsProject.instance()))
    feature.setGeometry(shape)
    layer.dataProvider().addFeature(feature)
    return QgsProject.instance().addMapLayer(layer).id()


# A frame, whose edges are those of blocks.
blocks = rows(kriged)
x, y = (statistics.median_low(block[axis] for block in blocks) for axis in "xy")
outer, inner = (
    QgsGeometry.fromRect(QgsRectangle(x - 40 * n, y - 50 * n, x + 40 * n, y + 50 * n))
    for n in (2.5, 0.5)
)
terms = {
    "METHOD": 4,
    "DENSITY": 2.5,
    "TONNAGE_LENGTH_UNIT": 0,
    "CUTOFFS": "0",
    "RECOVERABLE": False,
}
framed = run(
    "tonnage", **tables, **coarse, **terms, WITHIN_POLYGONS=polygons(outer.difference(inner))
)
report["frame"] = {"centre": [x, y], "blocks": blocks, "rows": rows(framed["OUTPUT"])}

dug = run("mwd_outlines", **bench, ORE_UNITS="ORE")["OUTPUT"]
report["outlines"] = rows(dug)
built = run("solids", **tables, LITHOLOGY=str(demo / "lithology.csv"), DOMAIN="rock")["OUTPUT"]
report["solids"] = {name: corners for corners, name in seen(built, "domain")["rows"]}

try:
    run("estimate_idw", **tables, GRADE="Zn")
except QgsProcessingException as error:
    report["error"] = str(error)

feedback = QgsProcessingFeedback()
feedback.setProgress(1)
feedback.progressChanged.connect(feedback.cancel, DIRECT)
report["cancelled"] = run("estimate_kriging", feedback, **tables)

report["words"] = {}
with mock.patch("orebox_qgis.algorithms.run_orebox", return_value=False) as command:
    for algorithm in application.processingRegistry().providerById("orebox").algorithms():
        inputs = bench if "mwd" in algorithm.name() else {"COLLAR": str(demo / "collar.csv")}
        run(algorithm.name(), **inputs)
        report["words"][algorithm.name()] = command.call_args[0][0]
    chosen = {"WIREFRAMES": ["a b.dxf", "c.dtm"], "WITH": [0], "VARIOGRAM_NUGGET": 0.25}
    run("estimate_kriging", **inputs, **chosen)
    report["chosen"] = command.call_args[0][0]

print(json.dumps(report), flush=True)
os._exit(0)  # QGIS 3.22 can crash while Python tidies up.
