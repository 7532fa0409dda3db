"""What needs a process of its own: no display, an old OpenGL, and what an import loads."""

import os
import subprocess
import sys
from ctypes.util import find_library

import numpy as np
import pytest
from PIL import Image

from orebox_app.scene.opengl import opengl_problem

PICTURE = """
import sys, numpy as np, pandas as pd
from orebox.base.shapes import Cells
from orebox_app.scene.picture import save_picture
grid = dict(corner=(0, 0, 0), steps=np.eye(3), counts=(2, 1, 1), cells=np.arange(2))
grades = pd.DataFrame({"Cu $^": [1.0, 2.0]})
blocks = Cells(name="B", **grid, attributes=grades, colour_by="Cu $^")
save_picture([blocks], sys.argv[1], size=(500, 300))
print("PySide6" in sys.modules)
"""

OLD_OPENGL = """
from PySide6.QtWidgets import QApplication
from orebox_app.scene.opengl import opengl_problem
application = QApplication([])
print(opengl_problem())
import sys, pyvistaqt
unavoidable = set(sys.modules)
import orebox_app.scene.view
print(sorted({"numba", "pandas", "scipy", "matplotlib"} & sys.modules.keys() - unavoidable))
"""


def output_of(code, *arguments, environment):
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def without_display():
    return {name: value for name, value in os.environ.items() if "DISPLAY" not in name}


@pytest.mark.skipif(sys.platform != "linux" or bool(find_library("OSMesa")), reason="EGL only")
def test_a_missing_driver_is_explained(tmp_path):
    environment = without_display() | {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none")}
    command = [sys.executable, "-c", PICTURE, tmp_path / "model.png"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "InputError: Cannot draw the picture" in done.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_a_picture_needs_no_display_and_no_qt(tmp_path):
    assert output_of(PICTURE, tmp_path / "model.png", environment=without_display())[-1] == "False"
    picture = np.asarray(Image.open(tmp_path / "model.png")).astype(int)
    assert picture.shape == (300, 500, 3)
    redness = picture[..., 0] - picture[..., 2]
    assert redness[170, 130] < -60 < 60 < redness[150, 270]
    assert redness[:, 420:].min() < -60 < 60 < redness[:, 420:].max(), "the legend is missing"


@pytest.mark.skipif(sys.platform != "linux", reason="only Mesa can pretend to be older")
def test_an_old_opengl_is_explained_and_importing_the_view_is_light(qapp):
    environment = os.environ | {"MESA_GL_VERSION_OVERRIDE": "2.1"}
    problem, loaded = output_of(OLD_OPENGL, environment=environment)
    assert "needs OpenGL 3.2" in problem
    assert loaded == "[]"
    assert opengl_problem() is None
