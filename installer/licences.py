"""The licences of Python and of every package that Orebox needs, to ship in the bundle."""

import re
import shutil
import sysconfig
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

NOTICE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
GNU_TEXTS = Path("/usr/share/common-licenses")
INTRODUCTION = """Orebox includes the packages below. Their licence texts are in the folders here.

Qt and PySide6 are used under the GNU LGPL version 3 (https://www.gnu.org/licenses/lgpl-3.0.html).
They are separate libraries in this folder's parent, which you may replace. Their source is at
https://download.qt.io/official_releases/.

"""


def write(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lines = []
    for package in sorted(_needed(), key=lambda package: package.name.lower()):
        (own := folder / package.name).mkdir(parents=True)
        for file in package.files or ():
            if NOTICE.search(file.name) and file.suffix not in (".py", ".pyc"):
                shutil.copy(str(file.locate()), own / "-".join(file.parts[1:]))
        lines.append(f"{package.name} {package.version}: {_licence(package)}\n")
    (folder / "README.txt").write_text(INTRODUCTION + "".join(lines), encoding="utf-8")
    paths = sysconfig.get_paths()
    for python in (Path(paths["stdlib"]), Path(paths["stdlib"]).parent):
        for text in python.glob("LICENSE*"):
            shutil.copy(text, folder / "Python.txt")
    for text in GNU_TEXTS.glob("*GPL-3"):
        shutil.copy(text, folder / f"{text.name}.txt")


def _needed() -> list[Distribution]:
    names = ["orebox"]
    for name in names:
        for requirement in map(Requirement, distribution(name).requires or ()):
            wanted = not requirement.marker or requirement.marker.evaluate({"extra": "xgboost"})
            if wanted and (found := distribution(requirement.name).name) not in names:
                names.append(found)
    return [distribution(name) for name in names[1:]]


def _licence(package: Distribution) -> str:
    metadata = package.metadata
    classifiers = [
        line for line in metadata.get_all("Classifier", []) if line.startswith("License")
    ]
    stated = [
        *metadata.get_all("License-Expression", []),
        *classifiers,
        *metadata.get_all("License", []),
    ]
    return stated[0].rpartition(":: ")[2].partition("\n")[0] if stated else "see its folder"
