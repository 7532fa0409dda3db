"""Runs in QGIS's Python, with the unzipped plugin in the working folder. Prints what it saw."""

import json
import os
import sys
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

application = QgsApplication([], False)
application.initQgis()
sys.path += [str(Path(application.pkgDataPath(), "python", "plugins")), str(Path.cwd())]

import orebox_qgis  # noqa: E402
import processing  # noqa: E402

plugin = orebox_qgis.classFactory(None)
plugin.initProcessing()
demo = Path(sys.argv[1])
DIRECT = Qt.DirectConnection


def run(name, feedback=None, **parameters):
    return processing.run(f"orebox:{name}", {"OUTPUT": "memory:", **parameters}, feedback=feedback)


def mapped(path, x, y, keep):
    """A point layer in memory, whose only east and north are its geometry's."""
    address = f"{path.as_uri()}?xField={x}&yField={y}&crs=EPSG:32719"
    text = QgsVectorLayer(address, "collars", "delimitedtext")
    layer = text.materialize(QgsFeatureRequest())
    layer.dataProvider().deleteAttributes(
        [i for i, n in enumerate(layer.fields().names()) if n not in keep]
    )
    layer.updateFields()
    return layer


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
blocks = run("estimate_boxrf", feedback, **tables, **settings, FIRST_HIT=False, BENCHES="benches")
report["blocks"], report["progress"] = seen(blocks["OUTPUT"], "Cu_pct"), progress
report["pixels"] = []
for ((x, y, z),), _ in report["blocks"]["rows"][::97]:
    raster = gdal.Open(f"benches/bench_{z - 15:.10g}.tif")
    column, row = map(
        int, gdal.ApplyGeoTransform(gdal.InvGeoTransform(raster.GetGeoTransform()), x, y)
    )
    report["pixels"].append(memoryview(raster.ReadRaster(column, row, 1, 1)).cast("f")[0])
report["raster_crs"] = raster.GetSpatialRef().GetAuthorityCode(None)

bench = {
    name: str(demo / "bench" / f"{name.lower()}.csv")
    for name in ("READINGS", "BLAST_COLLAR", "COLLAR", "LITHOLOGY")
}
labels = seen(run("mwd", **bench, CRS="EPSG:28350")["OUTPUT"], "label")
report["labels"] = {"crs": labels["crs"], "units": [row[1] for row in labels["rows"]]}

try:
    run("estimate_idw", **tables, GRADE="Zn")
except QgsProcessingException as error:
    report["error"] = str(error)

feedback = QgsProcessingFeedback()
feedback.setProgress(1)
feedback.progressChanged.connect(feedback.cancel, DIRECT)
report["cancelled"] = run("estimate_kriging", feedback, **tables)

print(json.dumps(report), flush=True)
os._exit(0)  # QGIS 3.22 can crash while Python tidies up.
