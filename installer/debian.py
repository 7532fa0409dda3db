"""The bundle as a .deb, with its icon, menu entry and file type."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

from installer.run import COMPANIONS, LIBRARIES

CONTROL = """Package: orebox
Version: {version}
Architecture: {architecture}
Maintainer: The Orebox project
Installed-Size: {kilobytes}
Depends: {depends}
Section: science
Priority: optional
Description: from drillhole tables to a validated block model
 Imports and checks drillholes, fits variograms, estimates and validates
 block models, and labels blast holes from drilling readings.
"""
MENU_ENTRY = """[Desktop Entry]
Type=Application
Name=Orebox
Comment=From drillhole tables to a validated block model
Exec=orebox %f
Icon=orebox
Terminal=false
Categories=Science;Geology;
MimeType=application/x-orebox;
"""
FILE_TYPE = """<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-orebox">
    <comment>Orebox project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="orebox"/>
    <glob pattern="*.orebox"/>
  </mime-type>
</mime-info>
"""


def build(bundle: Path, icon: Path, version: str, root: Path, dist: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(bundle, root / "opt/orebox", symlinks=True, copy_function=os.link)
    sizes = (path.lstat().st_size for path in root.rglob("*"))
    control = CONTROL.format(
        version=version,
        architecture=subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
        kilobytes=sum(sizes) // 1024,
        depends=", ".join([f"libc6 (>= {platform.libc_ver()[1]})", *LIBRARIES, *COMPANIONS]),
    )
    texts = {
        "DEBIAN/control": control,
        "usr/share/applications/orebox.desktop": MENU_ENTRY,
        "usr/share/mime/packages/orebox.xml": FILE_TYPE,
        "usr/share/icons/hicolor/scalable/apps/orebox.svg": icon.read_text(encoding="utf-8"),
    }
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    (root / "usr/bin").mkdir()
    (root / "usr/bin/orebox").symlink_to("/opt/orebox/orebox")
    subprocess.run(
        ["dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", root, dist], check=True
    )
