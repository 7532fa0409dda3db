"""Set up Orebox in .venv, then start it. Needs only Python 3.15 or later.

python3 installer/run.py              open the demo; with no display, run it and write its files
python3 installer/run.py ARGUMENTS    the same as `orebox ARGUMENTS`
python3 installer/run.py test         run ruff, mypy, import-linter and pytest
python3 installer/run.py benchmark    run every benchmark beside its peers
python3 installer/run.py package      build this system's installer, the wheel and the QGIS zip
"""

import ctypes.util
import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOCK = "requirements.lock"
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")

# Each Debian package that the window needs, with a library that shows it to be there.
LIBRARIES = {
    "libgl1": "GL",
    "libegl1": "EGL",
    "libglx-mesa0": "GLX_mesa",
    "libdbus-1-3": "dbus-1",
    "libfontconfig1": "fontconfig",
    "libglib2.0-0": "glib-2.0",
    "libx11-xcb1": "X11-xcb",
    "libxcb-cursor0": "xcb-cursor",
    "libxcb-icccm4": "xcb-icccm",
    "libxcb-image0": "xcb-image",
    "libxcb-keysyms1": "xcb-keysyms",
    "libxcb-randr0": "xcb-randr",
    "libxcb-render-util0": "xcb-render-util",
    "libxcb-shape0": "xcb-shape",
    "libxcb-xkb1": "xcb-xkb",
    "libxkbcommon-x11-0": "xkbcommon-x11",
}
COMPANIONS = ["libgl1-mesa-dri", "fonts-dejavu-core"]
TEST_PROGRAMS = {"xvfb": "Xvfb", "xauth": "xauth"}


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 15):
        sys.exit("Orebox needs Python 3.15 or later.")
    task, rest = arguments[:1], arguments[1:]
    if task == ["package"] and sys.platform == "linux":
        require_shared_python()
    extra = {"test": "test", "benchmark": "peers", "package": "bundle"}.get(
        "".join(task), "xgboost"
    )
    if sys.platform == "linux":
        install_system_packages(with_xvfb=extra != "xgboost")
    install(extra)
    if task == ["test"]:
        return test(rest)
    if module := {"benchmark": "benchmarks", "package": "installer.package"}.get("".join(task)):
        return subprocess.call([PYTHON, "-m", module, *rest], cwd=ROOT)
    command = [str(PYTHON), "-m", "orebox_app", *(arguments or ["demo"])]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return subprocess.call(command)


def require_shared_python() -> None:
    """PyInstaller bundles Python's shared library, and would fail only after the long set-up."""
    name = f"python{sysconfig.get_config_var('LDVERSION')}"
    folders = Path(sys.base_prefix, "lib"), Path(sysconfig.get_config_var("LIBDIR"))
    beside = any(any(folder.glob(f"lib{name}.so*")) for folder in folders)
    if not beside and not ctypes.util.find_library(name):
        sys.exit(
            f"The installer needs Python's shared library, lib{name}.so, and {sys.executable} has "
            f"none. Install it (lib{name} on Debian and Ubuntu, libpython from conda-forge), or "
            "delete .venv and run this with a Python that was built with --enable-shared."
        )


def install_system_packages(with_xvfb: bool) -> None:
    missing = [name for name, library in LIBRARIES.items() if not ctypes.util.find_library(library)]
    if with_xvfb:
        missing += [name for name, program in TEST_PROGRAMS.items() if not shutil.which(program)]
    if not missing:
        return
    if not shutil.which("apt-get"):
        say(f"The window needs your system's equivalents of these packages: {' '.join(missing)}")
        return
    command = f"apt-get update && apt-get install -y {' '.join(missing + COMPANIONS)}"
    if os.geteuid() == 0:
        say("Installing system libraries...")
        quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        if not subprocess.call(["sh", "-c", command], env=quiet, stdout=sys.stderr):
            return
    say(f"The window needs system libraries. Install them with:\n  sudo sh -c '{command}'")


def install(extra: str) -> None:
    """Install again only if the requirements, or the folder's place, have changed."""
    requirements = (ROOT / "pyproject.toml").read_bytes() + (ROOT / LOCK).read_bytes()
    wanted = hashlib.sha256(requirements + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extra}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    say("Setting up Orebox. This takes a few minutes, once.")
    try:
        if not any(PROGRAMS.glob("pip*")):
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    except (subprocess.CalledProcessError, SystemExit):
        sys.exit("Python's venv module is incomplete. On Debian: sudo apt-get install python3-venv")
    commands: list[list[str | Path]] = [
        [
            PYTHON,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--constraint",
            LOCK,
            "--editable",
            f".[{extra}]",
        ],
        [PYTHON, "-m", "compileall", "-q", "core", "app", "resources"],
        [PYTHON, "-m", "orebox_app", "warm-up"],
    ]
    for command in commands:
        if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
            sys.exit("Set-up failed, for the reason above. Correct that, and run this again.")
    stamp.write_text(wanted)


def test(pytest_arguments: list[str]) -> int:
    checks: list[list[str | Path]] = [
        [PYTHON, "-m", "ruff", "check", "."],
        [PYTHON, "-m", "ruff", "format", "--check", "."],
        [PYTHON, "-m", "mypy"],
        [PROGRAMS / "lint-imports"],
        [PYTHON, "-m", "pytest", "-q", "-n", "auto", "--dist", "loadfile", *pytest_arguments],
    ]
    failures = [subprocess.call(check, cwd=ROOT) for check in checks]
    return int(any(failures))


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
