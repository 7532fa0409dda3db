"""Each algorithm is a command: its flags make the form, and its output makes a layer."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProcessingParameterCrs,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFolderDestination,
    QgsWkbTypes,
)

from . import forms, layers
from .command import run_orebox
from .rasters import write_benches

COLUMN_FLAGS = {
    "--collar": ("--columns", "collar:"),
    "--points": ("--columns", "points:"),
    "--blast-collar": ("--blast-columns", ""),
}
BOUNDS = ("WITHIN", "OUTSIDE")


class Command(QgsProcessingAlgorithm):
    words: tuple[str, ...]
    title: str
    output: str
    ending, geometry = "csv", QgsWkbTypes.Type.PointZ
    read = staticmethod(layers.points)
    needless: tuple[str, ...] = ("--files",)

    def __init__(self, described: dict[str, Any], method: str = "") -> None:
        super().__init__()
        self._described, self._method = described, method
        self._own_flags = described["methods"][method]["flags"] if method else []
        general = [flag for flag in described["flags"] if flag["option"] not in self.needless]
        methods = {"type": "choice", "choices": list(described["methods"]), "default": None}
        general = [flag | methods if flag["option"] == "--method" else flag for flag in general]
        self._flags = general + self._own_flags

    def createInstance(self) -> Command:
        return type(self)(self._described, self._method)

    def name(self) -> str:
        return self.words[0].replace("-", "_")

    def displayName(self) -> str:
        return self.title

    def shortHelpString(self) -> str:
        return f"Runs Orebox to {self._described['summary']}. Columns are recognised by name."

    def initAlgorithm(self, configuration: Any = None) -> None:
        for flag in self._flags:
            self.addParameter(forms.parameter_for(flag, prominent=flag in self._own_flags))
        if optional := self._described["optional_steps"]:
            titles = list(optional.values())
            self.addParameter(
                QgsProcessingParameterEnum(
                    "WITH", "Also run", titles, allowMultiple=True, optional=True
                )
            )
        title = "Coordinate system, if not the collars'"
        self.addParameter(QgsProcessingParameterCrs("CRS", title, optional=True))
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT", self.output))

    def processAlgorithm(
        self, parameters: dict[str, Any], context: Any, feedback: Any
    ) -> dict[str, Any]:
        tables = {
            flag["option"]: layer
            for flag in filter(forms.is_table, self._flags)
            if (layer := self.parameterAsVectorLayer(parameters, forms.name_of(flag), context))
        }
        crs = self.parameterAsCrs(parameters, "CRS", context)
        for option in COLUMN_FLAGS:
            if not crs.isValid() and option in tables:
                crs = tables[option].crs()
        with tempfile.TemporaryDirectory() as scratch:
            result = Path(scratch, f"result.{self.ending}")
            words = [*self.words, f"--out={result}"]
            for option, layer in tables.items():
                path, columns = layers.table_of(
                    layer, Path(scratch, f"{option[2:]}.csv"), crs, context
                )
                words.append(f"{option}={path}")
                if columns and option in COLUMN_FLAGS:
                    flag, table = COLUMN_FLAGS[option]
                    words += [flag, *(f"{table}{axis}={name}" for axis, name in columns.items())]
            for other in self._flags:
                if not forms.is_table(other):
                    words += forms.words_for(other, self, parameters, context)
            if parameters.get("WITH") not in (None, []):
                steps = list(self._described["optional_steps"])
                words += [
                    f"--with={steps[n]}" for n in self.parameterAsEnums(parameters, "WITH", context)
                ]
            words += self.own_words(Path(scratch), crs, parameters, context)
            if not run_orebox(words, feedback):
                return {}
            return self.deliver(result, crs, parameters, context, feedback)

    def own_words(
        self, scratch: Path, crs: Any, parameters: dict[str, Any], context: Any
    ) -> list[str]:
        return []

    def deliver(
        self, result: Path, crs: Any, parameters: dict[str, Any], context: Any, feedback: Any
    ) -> dict[str, Any]:
        fields, features = self.read(result)
        sink, name = self.parameterAsSink(parameters, "OUTPUT", context, fields, self.geometry, crs)
        for feature in features:
            if feedback.isCanceled():
                return {}
            if not sink.addFeature(feature):
                raise QgsProcessingException(f"Cannot write {name}: {sink.lastError()}")
        return {"OUTPUT": name}


class Desurvey(Command):
    words, title, output = ("traces",), "Desurvey drillholes", "Drillholes"
    geometry = QgsWkbTypes.Type.LineStringZ
    read = staticmethod(layers.lines)
    needless = (*Command.needless, "--points")


class Solids(Command):
    words, title, output = ("solids",), "Build the domains' solids", "Solids"
    ending, geometry = "obj", QgsWkbTypes.Type.MultiPolygonZ
    read = staticmethod(layers.solids)


class Label(Command):
    words, title, output = ("mwd",), "Label blast holes", "Labelled readings"
    needless = (*Command.needless, "--points", "--assay")


class Outline(Label):
    words, title, output = ("mwd-outlines",), "Outline ore by flitch", "Ore outlines"
    ending, geometry = "dxf", QgsWkbTypes.Type.MultiPolygonZ
    read = staticmethod(layers.outlines)


class Tonnage(Command):
    words, title, output = ("tonnage",), "Report grade and tonnage", "Grade and tonnage"
    geometry = QgsWkbTypes.Type.NoGeometry
    read = staticmethod(layers.table)
    needless = (*Command.needless, "--targets")

    def addParameter(self, parameter: Any, createOutput: bool = True) -> bool:
        """Beside each list of bounding files stands a layer of polygons."""
        if parameter.name() in BOUNDS:
            name, title = f"{parameter.name()}_POLYGONS", f"{parameter.description()} polygons"
            kinds = [QgsProcessing.SourceType.TypeVectorPolygon]
            super().addParameter(
                QgsProcessingParameterFeatureSource(name, title, kinds, optional=True)
            )
            parameter.setDescription(f"{parameter.description()} wireframes")
        return super().addParameter(parameter, createOutput)

    def own_words(
        self, scratch: Path, crs: Any, parameters: dict[str, Any], context: Any
    ) -> list[str]:
        words = []
        for name in BOUNDS:
            source = self.parameterAsSource(parameters, f"{name}_POLYGONS", context)
            if source is not None:
                files = layers.corner_tables(source, scratch / name, crs, context)
                words += [f"--{name.lower()}", *map(str, files)]
        return words


class Estimate(Command):
    output = "Blocks"
    needless = (*Command.needless, "--method", "--targets")

    def __init__(self, described: dict[str, Any], method: str) -> None:
        super().__init__(described, method)
        self.words = ("estimate", f"--method={method}")
        self.title = f"Estimate by {described['methods'][method]['title']}"

    def name(self) -> str:
        return f"estimate_{self._method.replace('-', '_')}"

    def group(self) -> str:
        return "Block models"

    def groupId(self) -> str:
        return "blocks"

    def shortHelpString(self) -> str:
        return self._described["methods"][self._method]["help"]

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm()
        title = "Folder for a raster of each bench"
        self.addParameter(QgsProcessingParameterFolderDestination("BENCHES", title, optional=True))

    def deliver(
        self, result: Path, crs: Any, parameters: dict[str, Any], context: Any, feedback: Any
    ) -> dict[str, Any]:
        outputs = super().deliver(result, crs, parameters, context, feedback)
        if outputs and parameters.get("BENCHES"):
            outputs["BENCHES"] = self.parameterAsString(parameters, "BENCHES", context)
            write_benches(result, Path(outputs["BENCHES"]), crs.toWkt())
        return outputs
