"""Compiling every kernel ahead of its first use, by running each step on small simulated data."""

import hashlib
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import orebox
from orebox.base.feedback import Feedback
from orebox.base.home import home


def warm_up(feedback: Feedback) -> None:
    from orebox.demo.tour import tour

    for project, name in tour(feedback):
        project.figures(name)
        project.shapes(name)
    _stamp().parent.mkdir(parents=True, exist_ok=True)
    _stamp().touch()


def warm_up_in_background() -> None:
    """Once for each installation, and in another process: compiling here would stall the window."""
    if _stamp().exists():
        return
    program = (
        [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "orebox_app"]
    )
    process = subprocess.Popen(
        [*program, "warm-up"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    if hasattr(os, "setpriority"):
        os.setpriority(os.PRIO_PROCESS, process.pid, 10)


def _stamp() -> Path:
    installation = f"{orebox.__file__} {sys.version} {version('orebox')} {version('numba')}"
    return home() / "compiled" / hashlib.sha256(installation.encode()).hexdigest()[:16]
