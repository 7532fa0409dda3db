"""A QGIS Processing provider. It runs in QGIS's own Python, so it calls Orebox as a command."""

from typing import Any


def classFactory(interface: Any) -> Any:
    from .provider import Plugin

    return Plugin()
