"""Build into dist/: the wheel, the QGIS plugin, and the bundle in this system's installer."""

import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from installer import debian, licences, qgis_zip
from orebox.demo.porphyry import write_porphyry

HERE = Path(__file__).resolve().parent
BUILD, DIST = HERE.parent / "build", HERE.parent / "dist"
BUNDLE = BUILD / "bundle" / "orebox"
ICON = Path(str(files("orebox_resources") / "icons" / "orebox.svg"))
VERSION = version("orebox")

# Stripping breaks a library that its wheel has patched to find others.
PATCHED = ("numpy", "scipy", "sklearn", "scikit_learn", "PIL", "pillow")


def main() -> None:
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", DIST, HERE.parent)
    qgis_zip.build(DIST / "orebox-qgis.zip")
    build_bundle()
    try_bundle(with_picture="--no-picture" not in sys.argv)
    if sys.platform == "win32":
        build_windows_installer()
    elif sys.platform == "darwin":
        app, image = BUNDLE.with_name("Orebox.app"), DIST / f"Orebox-{VERSION}.dmg"
        run("hdiutil", "create", "-ov", "-volname", "Orebox", "-srcfolder", app, image)
    else:
        debian.build(BUNDLE, ICON, VERSION, BUILD / "debian", DIST)
    print(*sorted(DIST.iterdir()), sep="\n")


def build_bundle() -> None:
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    licences.write(BUILD / "licences")
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(512, 512))
    reader.read().save(str(BUILD / "orebox.png"))
    places = ["--distpath", BUNDLE.parent, "--workpath", BUILD / "work"]
    run(sys.executable, "-m", "PyInstaller", "--noconfirm", *places, HERE / "orebox.spec")
    if sys.platform == "linux":
        inner = BUNDLE / "_internal"
        libraries = [
            path
            for path in inner.rglob("*.so*")
            if not path.is_symlink() and not str(path.relative_to(inner)).startswith(PATCHED)
        ]
        run("strip", "--strip-unneeded", *libraries)


def try_bundle(with_picture: bool) -> None:
    """The main job, from a folder that knows nothing of the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        write_porphyry(Path(folder))
        job = "demo --folder ." if with_picture else "estimate --files . --out blocks.csv"
        subprocess.run([BUNDLE / "orebox", *job.split()], cwd=folder, check=True)


def build_windows_installer() -> None:
    out = DIST / f"Orebox-{VERSION}-setup.exe"
    values = {"VERSION": VERSION, "BUNDLE": BUNDLE, "OUT": out}
    program = shutil.which("makensis") or r"C:\Program Files (x86)\NSIS\makensis.exe"
    run(program, *(f"-D{name}={value}" for name, value in values.items()), HERE / "orebox.nsi")


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)


if __name__ == "__main__":
    main()
