"""Steps and estimators by name. Built-ins and plugins are entry points, loaded when first used."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from orebox.base.errors import InputError

BUILT_IN = "Orebox"
PLUGIN_MODULE_PREFIX = "orebox_plugin_"

BUILT_IN_ESTIMATORS = {
    "kriged-boxrf": "orebox.estimators.kriged_boxrf:KrigedBoxRF",
    "boxrf": "orebox.estimators.boxrf:BoxRF",
    "blend": "orebox.estimators.blend:Blend",
    "lssvr": "orebox.estimators.lssvr:LSSVR",
    "kriging": "orebox.estimators.kriging:OrdinaryKriging",
    "simple-kriging": "orebox.estimators.kriging:SimpleKriging",
    "idw": "orebox.estimators.inverse_distance:InverseDistance",
    "nearest": "orebox.estimators.inverse_distance:NearestNeighbour",
    "knn": "orebox.estimators.learners:KNearestNeighbours",
    "random-forest": "orebox.estimators.learners:RandomForest",
    "extra-trees": "orebox.estimators.learners:ExtraTrees",
    "xgboost": "orebox.estimators.learners:XGBoost",
    "bp-network": "orebox.estimators.learners:BackPropagationNetwork",
    "rbf-network": "orebox.estimators.learners:RBFNetwork",
}

# In the order of the toolbox.
BUILT_IN_STEPS = {
    "tables": "orebox.drillholes.tables:Tables",
    "drillholes": "orebox.drillholes.desurvey:Desurvey",
    "domains": "orebox.domains.domaining:Domaining",
    "solids": "orebox.domains.solid_building:SolidBuilding",
    "composites": "orebox.composites.compositing:Compositing",
    "imputation": "orebox.grades.missing.imputation:Imputation",
    "grade": "orebox.grades.grade_choice:GradeChoice",
    "statistics": "orebox.grades.statistics:Statistics",
    "samples": "orebox.grades.capping:Capping",
    "contacts": "orebox.domains.contact_analysis:ContactAnalysis",
    "declustering": "orebox.grades.declustering:Declustering",
    "variogram": "orebox.variogram.variography:Variography",
    "model": "orebox.estimators.training:Training",
    "topography": "orebox.ground.topography:Topography",
    "outline": "orebox.ground.outlining:Outlining",
    "grid": "orebox.grid.gridding:Gridding",
    "blocks": "orebox.blocks.block_estimation:BlockEstimation",
    "validation": "orebox.validation.validation:Validation",
    "swaths": "orebox.validation.swaths:Swaths",
    "comparison": "orebox.validation.comparison:Comparison",
    "tuning": "orebox.validation.tuning:Tuning",
    "boxrf_paper": "orebox.validation.papers.boxrf:BoxRFExperiments",
    "lssvr_paper": "orebox.validation.papers.lssvr:LSSVRExperiments",
    "uncertainty": "orebox.validation.uncertainty:Uncertainty",
    "simulation": "orebox.simulation.simulation:Simulation",
    "resource": "orebox.resource.assembly:Assembly",
    "tonnage": "orebox.resource.reporting.grade_tonnage:GradeTonnage",
    "drill_plan": "orebox.simulation.planning:DrillPlanning",
    "versions": "orebox.comparison.versions:Versions",
    "changes": "orebox.comparison.changes:Changes",
    "imported": "orebox.comparison.importing.block_import:BlockImport",
    "imported_tonnage": "orebox.comparison.importing.imported_tonnage:ImportedTonnage",
    "model_comparison": "orebox.comparison.model_comparison:ModelComparison",
    "reconciliation": "orebox.comparison.reconciliation:Reconciliation",
    "readings": "orebox.mwd.readings.readings:Readings",
    "cleaned": "orebox.mwd.cleaning.cleaning:Cleaning",
    "pairs": "orebox.mwd.pairing.pairing:Pairing",
    "corrections": "orebox.mwd.corrections:Corrections",
    "classifier": "orebox.mwd.training.unit_training:UnitTraining",
    "labels": "orebox.mwd.labelling.labelling:Labelling",
    "label_validation": "orebox.mwd.validation.label_validation:LabelValidation",
    "flitches": "orebox.mwd.flitches:FlitchOutlining",
}


@dataclass
class Entry:
    """A class, or the entry point that leads to it, and the reason if it would not load."""

    target: EntryPoint | type
    origin: str
    problem: str = ""


@dataclass
class Registry:
    noun: str
    built_in: dict[str, str] = field(repr=False)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        group = f"orebox.{self.noun}s"
        entries = {
            name: Entry(EntryPoint(name, value, group), BUILT_IN)
            for name, value in self.built_in.items()
        }
        for point in entry_points(group=group):
            entries.setdefault(point.name, Entry(point, point.dist.name if point.dist else ""))
        return entries

    def add(self, kind: Any, origin: str) -> None:
        taken = self.entries.get(_checked(kind).name)
        if taken and taken.origin != origin:
            raise InputError(f"The {self.noun} name '{kind.name}' is taken by {taken.origin}.")
        self.entries[kind.name] = Entry(kind, origin)

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def __getitem__(self, name: str) -> Any:
        if name not in self.entries:
            known = ", ".join(self.entries)
            raise InputError(f"There is no {self.noun} named '{name}'. Choose from {known}.")
        entry = self.entries[name]
        if isinstance(entry.target, EntryPoint):
            try:
                entry.target = _checked(entry.target.load(), name)
            except Exception as error:
                entry.problem = f"{type(error).__name__}: {error}"
                message = f"The {self.noun} '{name}' would not load. {entry.problem}"
                raise InputError(message) from error
        return entry.target

    def loads(self, name: str) -> bool:
        try:
            return bool(self[name])
        except InputError:
            return False

    def __iter__(self) -> Iterator[Any]:
        """Every class that loads."""
        return (self[name] for name in list(self.entries) if self.loads(name))


def _checked(kind: Any, name: str | None = None) -> Any:
    """Fail now, and not in a form, if a plugin's class is unusable."""
    if not isinstance(getattr(kind, "title", None), str) or kind.name != (name or kind.name):
        raise TypeError(f"{kind.__name__} needs a title, and the name that it is registered under")
    return kind


ESTIMATORS = Registry("estimator", BUILT_IN_ESTIMATORS)
STEPS = Registry("step", BUILT_IN_STEPS)
