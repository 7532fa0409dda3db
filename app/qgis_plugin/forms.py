"""A Processing parameter for each flag that `orebox describe` lists, and back to words."""

from __future__ import annotations

import shlex
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingException,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorLayer,
)

Flag = dict[str, Any]

TABLES = ("collar", "survey", "assay", "lithology", "points", "readings", "blast-collar")
MAIN = (
    *TABLES,
    *("grade", "composite", "block-size", "domain", "wireframes", "topography", "desurvey"),
    *("method", "density", "propose-classes", "approach", "ore-units", "flitch-height"),
    *("tonnage-length-unit", "grade-unit", "cutoffs", "within", "outside"),
)


def name_of(flag: Flag) -> str:
    return flag["option"][2:].upper().replace("-", "_")


def is_table(flag: Flag) -> bool:
    return flag["option"][2:] in TABLES


def parameter_for(flag: Flag, prominent: bool) -> QgsProcessingParameterDefinition:
    parts = f" ({' '.join(flag['parts']).lower()})" if flag["parts"] else ""
    prominent = (prominent and not flag["advanced"]) or flag["option"][2:] in MAIN
    plain = prominent and flag["title"] not in ("Method", "Surface")
    title = flag["title"] + parts if plain else f"{flag['group']}: {flag['title']}{parts}"
    parameter = _parameter(flag, name_of(flag), title)
    parameter.setHelp(flag["help"])
    flags = parameter.flags()
    if not flag["required"]:
        flags |= QgsProcessingParameterDefinition.Flag.FlagOptional
    if not prominent:
        flags |= QgsProcessingParameterDefinition.Flag.FlagAdvanced
    parameter.setFlags(flags)
    return parameter


def _parameter(flag: Flag, name: str, title: str) -> QgsProcessingParameterDefinition:
    kind, default = flag["type"], flag["default"]
    if is_table(flag):
        return QgsProcessingParameterVectorLayer(name, title, [QgsProcessing.SourceType.TypeVector])
    if kind == "file" and flag["words"] != 1:
        return QgsProcessingParameterMultipleLayers(name, title, QgsProcessing.SourceType.TypeFile)
    if kind == "file":
        return QgsProcessingParameterFile(name, title)
    if flag["words"] != 1 or kind == "text":
        return QgsProcessingParameterString(name, title)
    if kind == "choice":
        index = None if default is None else flag["choices"].index(default)
        return QgsProcessingParameterEnum(
            name, title, list(map(str, flag["choices"])), defaultValue=index
        )
    if kind == "boolean":
        if default is None:
            return QgsProcessingParameterEnum(name, title, ["no", "yes"])
        return QgsProcessingParameterBoolean(name, title, default)
    types = QgsProcessingParameterNumber.Type
    return QgsProcessingParameterNumber(
        name, title, types.Integer if kind == "integer" else types.Double, default
    )


def words_for(flag: Flag, algorithm: Any, parameters: dict[str, Any], context: Any) -> list[str]:
    """Nothing for a value left at its default.

    Any flag of a variogram or of an optional step would put it in the place of the automatic one.
    """
    name, option, kind = name_of(flag), flag["option"], flag["type"]
    if parameters.get(name) in (None, "", []):
        return []
    asked = (parameters, name, context)
    if kind == "file" and flag["words"] != 1:
        return [option, *algorithm.parameterAsFileList(*asked)]
    if kind == "file":
        return [f"{option}={algorithm.parameterAsFile(*asked)}"]
    if flag["words"] != 1:
        return [option, *_split(algorithm.parameterAsString(*asked), flag["title"])]
    if kind == "choice":
        value = flag["choices"][algorithm.parameterAsEnum(*asked)]
    elif kind == "boolean":
        value = algorithm.parameterAsBool(*asked)
    elif kind == "integer":
        value = algorithm.parameterAsInt(*asked)
    elif kind == "number":
        value = algorithm.parameterAsDouble(*asked)
    else:
        value = algorithm.parameterAsString(*asked)
    if value == flag["default"]:
        return []
    if kind == "boolean":
        return [option if value else f"--no-{option[2:]}"]
    return [f"{option}={value}"]


def _split(text: str, title: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise QgsProcessingException(f"{title}: {error}.") from error
