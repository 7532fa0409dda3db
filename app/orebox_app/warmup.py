"""Compiling every kernel ahead of its first use, by running each step on small simulated data."""

import hashlib
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path

import orebox
from orebox.base.feedback import Feedback
from orebox.base.home import home
lazy from orebox.base.shapes import Shape
lazy from orebox.demo.tour import tour
lazy from orebox.display.section import Section
lazy from orebox_app.scene.compose import compose
lazy from orebox_app.scene.layer import Layer
lazy from orebox_app.scene.scene import Scene
lazy from orebox_app.scene.state import ViewState


def warm_up(feedback: Feedback) -> None:
    """numba compiles on one core, so a second process starts from the other end."""
    with ExitStack() as stack:
        if feedback.threads.count > 1:
            stack.callback(stack.enter_context(_started("--backward")).kill)
        for index, (project, name) in enumerate(tour(feedback)):
            project.figures(name)
            shapes = project.shapes(name)
            if not index:
                _draw(shapes)
    _stamp().parent.mkdir(parents=True, exist_ok=True)
    _stamp().touch()


def warm_up_backward(feedback: Feedback) -> None:
    for project, name in tour(feedback, backward=True):
        project.figures(name)


def warm_up_in_background() -> None:
    """Once for each installation, and in another process: compiling here would stall the window."""
    if _stamp().exists():
        return
    process = _started()
    if hasattr(os, "setpriority"):
        with suppress(OSError):  # It may have ended, or have a lower priority already.
            os.setpriority(os.PRIO_PROCESS, process.pid, 10)


def _started(*flags: str) -> subprocess.Popen[bytes]:
    # -P keeps the working folder, which may hold anything, out of the search for modules.
    module = [] if getattr(sys, "frozen", False) else ["-P", "-m", "orebox_app"]
    return subprocess.Popen(
        [sys.executable, *module, "warm-up", *flags],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _draw(blocks: list[Shape]) -> None:
    """The 3D view has kernels of its own for blocks, whole and in section."""
    layers = [Layer(shape.name, shape) for shape in blocks]
    for section in None, Section(azimuth=0, dip=0, position=0, thickness=10):
        compose(Scene(layers, ViewState(section=section)))


def _stamp() -> Path:
    installation = f"{orebox.__file__} {sys.version} {version('orebox')} {version('numba')}"
    return home() / "compiled" / hashlib.sha256(installation.encode()).hexdigest()[:16]
