"""The demo's main job, with no window."""

from pathlib import Path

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
    save_picture([*project.shapes("grade"), *project.shapes("blocks")], picture, length_unit="m")
    return [blocks, picture]
