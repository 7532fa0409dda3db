"""Every built-in step and method, run once on small simulated data."""

from collections.abc import Iterator
from importlib.util import find_spec

from orebox.base.feedback import Feedback
from orebox.base.registry import BUILT_IN_ESTIMATORS, BUILT_IN_STEPS, STEPS
from orebox.demo import bench_project, demo_project
from orebox.project.project import Project

QUICK_SETTINGS: dict[str, dict] = {
    "domains": {"domain_code": "rock"},
    "composites": {"length": 15},
    "model": {"method": "boxrf"},
    "grid": {"block_size": (50, 50, 40)},
    "comparison": {"methods": ["boxrf", "idw"]},
    "tuning": {"try_trees": [3], "try_min_samples": [3], "try_reuse": [2], "try_powers": [3]},
    "simulation": {"realisations": 16},
    "resource": {"density": 2.6},
}


def tour(feedback: Feedback) -> Iterator[tuple[Project, str]]:
    """Yield a project and a step's name as each is run, the main job's first."""
    deposit, bench = demo_project(), bench_project()
    deposit.set(*(STEPS[name](**settings) for name, settings in QUICK_SETTINGS.items()))
    methods = [name for name in BUILT_IN_ESTIMATORS if name != "xgboost" or find_spec(name)]
    changes = [STEPS["model"](method=method) for method in methods]
    changes.insert(2, deposit.step("grid").replace(sub_blocks=(2, 2, 2)))
    # The papers' experiments take minutes and comparisons need files. Neither has a kernel.
    steps = [name for name in BUILT_IN_STEPS if not name.endswith("_paper")]
    steps = [name for name in steps if STEPS[name].group != STEPS["versions"].group]
    count, plain = len(changes) + len(steps), deposit.copy()
    plain.set(STEPS["domains"]())
    for index, change in enumerate(changes):
        (plain := plain.copy()).set(change)
        plain.run("blocks", feedback.stage(index, count))
        yield plain, "blocks"
    (plain := plain.copy()).set(deposit.step("model"))
    by_group = {STEPS["readings"].group: bench, STEPS["validation"].group: plain}
    for index, name in enumerate(steps, len(changes)):
        project = by_group.get(STEPS[name].group, deposit)
        project.run(name, feedback.stage(index, count))
        yield project, name
