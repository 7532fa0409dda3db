"""Every built-in step and method, run once on small simulated data, so as to reach every kernel."""

import re
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from orebox.base.feedback import Feedback
from orebox.base.registry import BUILT_IN_ESTIMATORS, BUILT_IN_STEPS, ESTIMATORS, STEPS
from orebox.base.source import Source
from orebox.demo import bench_project, demo_project
from orebox.demo.bench import DISTINCT, Bench
from orebox.demo.porphyry import CENTRE, write_pit
from orebox.geology.field import Field
from orebox.project.project import Project
from orebox.variogram.experimental import experimental_variogram

QUICK_SETTINGS: dict[str, dict] = {
    "domains": {"domain_code": "rock"},
    "composites": {"length": 20},
    "model": {"method": "boxrf"},
    "grid": {"block_size": (50, 50, 40)},
    "validation": {"folds": 2},
    "comparison": {"methods": ["boxrf", "idw"], "folds": 2},
    "tuning": {
        "folds": 2,
        "try_trees": [3],
        "try_min_samples": [3],
        "try_reuse": [2],
        "try_powers": [3],
    },
    "simulation": {"realisations": 16},
    "resource": {"density": 2.6, "classes": [{"name": "Near", "distance": 150, "holes": 2}]},
}
OVERLAPPING_ASSAY = b"DH001,1,2,0.01,8\n"


def tour(feedback: Feedback, backward: bool = False) -> Iterator[tuple[Project, str]]:
    """Yield a project and a step's name as each is run, the main job's first.

    Going `backward`, it starts with the last step, and leaves out the methods.
    """
    deposit, bench = _deposit(), bench_project(Bench(pattern=(7, 6)))
    bench.set(STEPS["label_validation"](most_rounds=2))
    methods = [name for name in BUILT_IN_ESTIMATORS if name != "xgboost" or find_spec(name)]
    changes = [[STEPS["model"](method=method)] for method in methods]
    changes.insert(2, [deposit.step("grid").replace(sub_blocks=(2, 2, 2))])
    # LS-SVR and Kriged BoxRF work on lattices only with many samples, and the latter small blocks.
    smooth = STEPS["model"](method=ESTIMATORS["lssvr"].model_validate({"gamma": 1, "sigma": 80}))
    changes.append([smooth, STEPS["composites"](length=2)])
    fine = STEPS["grid"](origin=tuple(CENTRE), block_size=(5, 5, 5), block_counts=(8, 8, 8))
    changes.append([STEPS["model"](), fine])
    # The papers' experiments take minutes and comparisons need files. Neither has a kernel.
    steps = [name for name in BUILT_IN_STEPS if not name.endswith("_paper")]
    steps = [name for name in steps if STEPS[name].group != STEPS["versions"].group]
    plain = deposit.copy()
    plain.set(STEPS["domains"]())
    by_group = {STEPS["readings"].group: bench, STEPS["validation"].group: plain}
    runs = [(by_group.get(STEPS[name].group, deposit), name) for name in steps]
    interbedded = Bench(units=tuple(DISTINCT.items()) * 50, pattern=(5, 5))
    runs.append((bench_project(interbedded), "labels"))
    if backward:
        changes, runs = [], runs[::-1]
    count, changed = len(changes) + len(runs), plain
    for index, change in enumerate(changes):
        (changed := changed.copy()).set(*change)
        changed.run("blocks", feedback.stage(index, count))
        yield changed, "blocks"
    for index, (project, name) in enumerate(runs, len(changes)):
        project.run(name, feedback.stage(index, count))
        yield project, name
    # Only scripts call the first, and only a unit with almost no nugget needs the second.
    experimental_variogram(samples := plain.run("samples"))
    places = samples.xyz[::10] / samples.spacing
    Field(places, samples.values[::10, np.newaxis], np.ones(len(places))).at(places)


def _deposit() -> Project:
    project = demo_project(hole_spacing=160)
    tables = project.step("tables")
    # The second hole loses its last grade, which leaves gaps to fill.
    assays = re.sub(rb"(?m)^(DH002,.*,)[\d.]+", rb"\1", tables.assay.data) + OVERLAPPING_ASSAY
    with tempfile.TemporaryDirectory() as scratch:
        write_pit(pit := Path(scratch, "pit.dxf"))
        project.set(
            tables.replace(assay=Source.of("assay.csv", assays)),
            STEPS["tonnage"](within=[pit]),
            *(STEPS[name](**settings) for name, settings in QUICK_SETTINGS.items()),
        )
    return project
