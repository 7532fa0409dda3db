"""Orebox: from drillhole tables to a validated block model.

Names load when first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

from orebox.base.registry import BUILT_IN_ESTIMATORS, BUILT_IN_STEPS

_OTHER_NAMES = [
    "orebox.base.cluster:Cluster",
    "orebox.base.errors:Cancelled",
    "orebox.base.errors:InputError",
    "orebox.base.feedback:Feedback",
    "orebox.base.findings:Finding",
    "orebox.base.findings:findings_table",
    "orebox.base.record:Record",
    "orebox.base.registry:ESTIMATORS",
    "orebox.base.registry:STEPS",
    "orebox.base.settings:setting",
    "orebox.base.step:Step",
    "orebox.base.workers:Threads",
    "orebox.demo:demo_project",
    "orebox.estimators.conformance:check_estimator",
    "orebox.estimators.estimator:Estimator",
    "orebox.estimators.estimator:Model",
    "orebox.estimators.learners:Learner",
    "orebox.estimators.regressor:Regressor",
    "orebox.estimators.search:Search",
    "orebox.grades.declustering:decluster",
    "orebox.grades.imputation:impute",
    "orebox.grades.samples:Samples",
    "orebox.grades.statistics:describe",
    "orebox.project.plugins:load_plugins",
    "orebox.project.blast_holes:label_blast_holes",
    "orebox.project.export:ExportSettings",
    "orebox.project.export:export_blocks",
    "orebox.project.project:Project",
    "orebox.resource.classes:ClassRule",
    "orebox.project.report:write_report",
    "orebox.project.storage:open_project",
    "orebox.project.storage:save_project",
    "orebox.validation.comparison:compare",
    "orebox.validation.uncertainty:calibrate",
    "orebox.validation.validation:cross_validate",
    "orebox.variogram.experimental:experimental_variogram",
    "orebox.variogram.model:Structure",
    "orebox.variogram.model:Variogram",
]

_MODULES = {
    name: module
    for place in (*BUILT_IN_ESTIMATORS.values(), *BUILT_IN_STEPS.values(), *_OTHER_NAMES)
    for module, name in [place.split(":")]
}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'orebox' has no attribute '{name}'")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
