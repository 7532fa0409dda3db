"""Build the QGIS plugin: `python -m installer.qgis_zip` writes dist/orebox-qgis.zip."""

import json
import zipfile
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template

from orebox_app.flags.description import description

ROOT = Path(__file__).resolve().parents[1]
PLUGIN = ROOT / "app" / "qgis_plugin"
# Not "orebox", which would hide the library from anyone who also has it in QGIS's Python.
PACKAGE = "orebox_qgis"
OFFERED = ("traces", "solids", "estimate", "tonnage", "mwd", "mwd-outlines")


def build(path: Path) -> None:
    commands = {name: description(name) for name in OFFERED}
    metadata = Template((PLUGIN / "metadata.txt").read_text(encoding="utf-8"))
    members = {source.name: source.read_bytes() for source in sorted(PLUGIN.glob("*.py"))} | {
        "commands.json": json.dumps(commands, indent=1).encode(),
        "metadata.txt": metadata.substitute(version=version("orebox")).encode(),
        "orebox.svg": (files("orebox_resources") / "icons" / "orebox.svg").read_bytes(),
    }
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(f"{PACKAGE}/{name}", data)


if __name__ == "__main__":
    build(ROOT / "dist" / "orebox-qgis.zip")
