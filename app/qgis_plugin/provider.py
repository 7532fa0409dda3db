"""The plugin, and its algorithms in the Processing toolbox."""

import json
from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithms import Desurvey, Estimate, Label, Outline, Solids, Tonnage
from .command import PROGRAM_SETTING

FOLDER = Path(__file__).parent


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "orebox"

    def name(self) -> str:
        return "Orebox"

    def icon(self) -> QIcon:
        return QIcon(str(FOLDER / "orebox.svg"))

    def load(self) -> bool:
        title = "The orebox program, if it is not on the PATH"
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        ProcessingConfig.addSetting(
            Setting(self.name(), PROGRAM_SETTING, title, "", valuetype=Setting.FILE)
        )
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(PROGRAM_SETTING)

    def loadAlgorithms(self) -> None:
        commands = json.loads((FOLDER / "commands.json").read_text(encoding="utf-8"))
        self.addAlgorithm(Desurvey(commands["traces"]))
        self.addAlgorithm(Solids(commands["solids"]))
        self.addAlgorithm(Tonnage(commands["tonnage"]))
        self.addAlgorithm(Label(commands["mwd"]))
        self.addAlgorithm(Outline(commands["mwd-outlines"]))
        for method in commands["estimate"]["methods"]:
            self.addAlgorithm(Estimate(commands["estimate"], method))


class Plugin:
    def initProcessing(self) -> None:
        self._provider = Provider()
        QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self._provider)
