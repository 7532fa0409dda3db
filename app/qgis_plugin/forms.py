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
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorLayer,
)

Flag = dict[str, Any]

TABLES = ("collar", "survey", "assay", "lithology", "points", "readings", "blast-collar")
MAIN = (*TABLES, "grade", "composite", "block-size", "domain", "approach", "desurvey")


def name_of(flag: Flag) -> str:
    return flag["option"][2:].upper().replace("-", "_")


def is_table(flag: Flag) -> bool:
    return flag["option"][2:] in TABLES


def parameter_for(flag: Flag, prominent: bool) -> QgsProcessingParameterDefinition:
    parts = f" ({' '.join(flag['parts']).lower()})" if flag["parts"] else ""
    prominent = (prominent and not flag["advanced"]) or flag["option"][2:] in MAIN
    title = flag["title"] + parts if prominent else f"{flag['group']}: {flag['title']}{parts}"
    parameter = _parameter(flag, name_of(flag), title)
    parameter.setHelp(flag["help"])
    flags = parameter.flags()
    if not flag["required"]:
        flags |= QgsProcessingParameterDefinition.FlagOptional
    if not prominent:
        flags |= QgsProcessingParameterDefinition.FlagAdvanced
    parameter.setFlags(flags)
    return parameter


def _parameter(flag: Flag, name: str, title: str) -> QgsProcessingParameterDefinition:
    kind, default = flag["type"], flag["default"]
    if is_table(flag):
        return QgsProcessingParameterVectorLayer(name, title, [QgsProcessing.TypeVector])
    if kind == "file":
        return QgsProcessingParameterFile(name, title)
    if flag["words"] != 1 or kind == "text":
        return QgsProcessingParameterString(name, title)
    if kind == "choice":
        index = None if default is None else flag["choices"].index(default)
        return QgsProcessingParameterEnum(name, title, flag["choices"], defaultValue=index)
    if kind == "boolean":
        if default is None:
            return QgsProcessingParameterEnum(name, title, ["no", "yes"])
        return QgsProcessingParameterBoolean(name, title, default)
    number = QgsProcessingParameterNumber
    return number(name, title, number.Integer if kind == "integer" else number.Double, default)


def words_for(flag: Flag, algorithm: Any, parameters: dict[str, Any], context: Any) -> list[str]:
    name, option, kind = name_of(flag), flag["option"], flag["type"]
    if parameters.get(name) in (None, ""):
        return []
    asked = (parameters, name, context)
    if kind == "file":
        return [f"{option}={algorithm.parameterAsFile(*asked)}"]
    if flag["words"] != 1:
        return [option, *_split(algorithm.parameterAsString(*asked), flag["title"])]
    if kind == "choice":
        return [f"{option}={flag['choices'][algorithm.parameterAsEnum(*asked)]}"]
    if kind == "boolean":
        return [option if algorithm.parameterAsBool(*asked) else f"--no-{option[2:]}"]
    return [f"{option}={algorithm.parameterAsString(*asked)}"]


def _split(text: str, title: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise QgsProcessingException(f"{title}: {error}.") from error
