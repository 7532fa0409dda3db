"""The 3D view against pyvista's threshold: from a new cut-off or section to a mesh to draw."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pyvista as pv

from benchmarks.harness import Row, best_time
from orebox.base.shapes import Cells
from orebox.display.section import Section
from orebox_app.scene.compose import compose
from orebox_app.scene.layer import Layer
from orebox_app.scene.renderer import actor_of
from orebox_app.scene.scene import Scene
from orebox_app.scene.state import ViewState

CORNER, SIZE = (435_000.0, 5_428_000.0, 1100.0), 10.0
TWO_MILLION, TEN_MILLION = (200, 200, 50), (400, 250, 100)


def simulated_blocks(counts, noise=0.05):
    """A full grid of smooth, skewed grades, with some noise from block to block."""
    rng = np.random.default_rng(0)
    k, j, i = np.ogrid[: counts[2], : counts[1], : counts[0]]
    field = noise * rng.standard_normal(counts[::-1])
    for a, b, c, phase in rng.normal(size=(16, 4)) / (14, 10, 7, 0.3):
        field += np.cos(a * i + b * j + c * k + phase) / 4
    grades = np.exp(field.ravel() - 1.2)
    return Cells(
        name="Blocks",
        corner=CORNER,
        steps=SIZE * np.eye(3),
        counts=counts,
        cells=np.arange(len(grades)),
        attributes=pd.DataFrame({"Cu": grades}, copy=False),
        colour_by="Cu",
    )


def ours(layer, state):
    return [actor_of(mesh) for mesh in compose(Scene([layer], state)).meshes]


def theirs(image, limits, scalars):
    """The surface is what VTK's mapper extracts before it can draw a threshold."""
    return image.threshold(limits, scalars=scalars).extract_surface(algorithm="geometry")


def timed_pair(counts, work, target=None, noise=0.05):
    blocks = simulated_blocks(counts, noise)
    grades, layer = blocks.attributes["Cu"].to_numpy(), Layer("Blocks", blocks)
    image = pv.ImageData(dimensions=np.add(counts, 1), spacing=(SIZE,) * 3)
    if work == "cut-off":
        image["Cu"], scalars = grades, "Cu"
        limits = [float(cutoff) for cutoff in np.quantile(grades, (0.3, 0.6, 0.9))]
        states = [ViewState(cutoffs={"Cu": cutoff}) for cutoff in limits]
    else:
        image["Cu"], scalars = grades, "row"
        image["row"] = (blocks.cells // counts[0] % counts[1]).astype(np.int32)
        limits = [(row, row) for row in (20, 90, 160)]
        northings = [CORNER[1] + SIZE * (row + 0.5) for row, _ in limits]
        states = [
            ViewState(section=Section(azimuth=0, dip=0, position=northing, thickness=SIZE))
            for northing in northings
        ]
    title = f"A new {work}, {len(grades) / 1e6:.0f}M {'noisy ' * (noise > 0.1)}blocks"
    grouped = any(compose(Scene([layer], state)).parts["Blocks"][1].note for state in states)
    return Row(
        title + " (ours drawn in groups at times)" * grouped,
        best_time(lambda: [ours(layer, state) for state in states]) / len(states),
        "pyvista threshold",
        best_time(lambda: [theirs(image, each, scalars) for each in limits], 2) / len(limits),
        target,
    )


def longest_stall():
    """The longest that the GUI thread waits while 10M blocks are shown, filtered and cut.

    The view is never put on a screen, which leaves drawing out.
    """
    from orebox_app.scene.view import SceneView
    from orebox_app.window import startup

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application, blocks = startup.application(), simulated_blocks(TEN_MILLION)
    startup.load_everything()
    domains = np.array(["fresh", "oxide"], object)[blocks.cells % 400 // 200]
    blocks.attributes["domain"] = domains
    view, longest = SceneView(), 0.0
    section = {"azimuth": 30, "dip": 0, "position": 0, "thickness": 10}
    section["drawn_through"] = np.add(CORNER, 1000).tolist()
    states = [
        {},
        {"cutoffs": {"Cu": 0.3}},
        {"layers": {"model/Blocks": {"colour_by": "domain", "hidden": {"domain": ["oxide"]}}}},
        {"section": section},
        {"section": section | {"solid": True}},
    ]
    for state in states:
        last = time.perf_counter()
        view.restore(state)
        view.set_shapes("model", [blocks])
        while view.busy:
            time.sleep(0.001)
            application.processEvents()
            longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    view.close()
    return longest


def stall_row():
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        seconds = pool.submit(longest_stall).result()
    return Row("Longest stall of the window, 10M blocks", seconds, "the limit", 0.1, 1)


def rows():
    return [
        timed_pair(TWO_MILLION, "cut-off", 5),
        timed_pair(TWO_MILLION, "section", 5),
        timed_pair(TWO_MILLION, "cut-off", noise=0.5),
        timed_pair(TEN_MILLION, "cut-off"),
        stall_row(),
    ]


if __name__ == "__main__":
    print(*rows(), sep="\n")
