"""The demo's main job, with no window."""

import sys
from pathlib import Path

from orebox.base.errors import InputError
from orebox.base.feedback import Feedback
from orebox.demo import demo_project, write_demo
from orebox.project.export import ExportSettings, export_blocks
from orebox_app.scene.picture import save_picture


def write_demo_results(folder: Path, feedback: Feedback) -> list[Path]:
    blocks, picture = folder / "blocks.csv", folder / "blocks.png"
    write_demo(folder)
    project = demo_project()
    project.run("blocks", feedback.part(0, 0.8))
    export_blocks(project, blocks, ExportSettings(), feedback.part(0.8, 0.9))
    feedback.progress(0.9, "Drawing")
    shapes = [*project.shapes("grade"), *project.shapes("blocks")]
    try:
        save_picture(shapes, picture, length_unit="m")
    except InputError as error:
        print(f"\nwarning: {error}", file=sys.stderr)
        return [blocks]
    return [blocks, picture]
