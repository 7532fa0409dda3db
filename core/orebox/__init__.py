"""Orebox: from drillhole tables to a validated block model."""

lazy from orebox.base.cluster import Cluster
lazy from orebox.base.errors import Cancelled, InputError
lazy from orebox.base.feedback import Feedback
lazy from orebox.base.findings import Finding, findings_table
lazy from orebox.base.formula import Calculation
lazy from orebox.base.question import Question
lazy from orebox.base.record import Record
lazy from orebox.base.registry import ESTIMATORS, STEPS
lazy from orebox.base.settings import setting
lazy from orebox.base.step import Step
lazy from orebox.base.workers import Threads
lazy from orebox.blocks.block_estimation import BlockEstimation
lazy from orebox.comparison.changes import Changes
lazy from orebox.comparison.importing.block_import import BlockImport
lazy from orebox.comparison.importing.imported_tonnage import ImportedTonnage
lazy from orebox.comparison.model_comparison import ModelComparison
lazy from orebox.comparison.reconciliation import Reconciliation
lazy from orebox.comparison.versions import Versions, keep_version, remove_version
lazy from orebox.composites.compositing import Compositing
lazy from orebox.demo import bench_project, demo_project
lazy from orebox.domains.contact_analysis import ContactAnalysis
lazy from orebox.domains.domaining import Domaining
lazy from orebox.domains.intervals import Assignment
lazy from orebox.domains.shapes import Body, GradeShell, Imported, Layers, Vein
lazy from orebox.domains.solid_building import SolidBuilding
lazy from orebox.drillholes.desurvey import Desurvey
lazy from orebox.drillholes.tables import Tables
lazy from orebox.estimators.blend import Blend
lazy from orebox.estimators.boxrf import BoxRF
lazy from orebox.estimators.conformance import check_estimator
lazy from orebox.estimators.estimator import Estimator
lazy from orebox.estimators.inverse_distance import InverseDistance, NearestNeighbour
lazy from orebox.estimators.kriged_boxrf import KrigedBoxRF
lazy from orebox.estimators.kriging import OrdinaryKriging, SimpleKriging
lazy from orebox.estimators.learners import (
    BackPropagationNetwork,
    ExtraTrees,
    KNearestNeighbours,
    Learner,
    RandomForest,
    RBFNetwork,
    XGBoost,
)
lazy from orebox.estimators.lssvr import LSSVR
lazy from orebox.estimators.model import Model
lazy from orebox.estimators.regressor import Regressor
lazy from orebox.estimators.search import Search
lazy from orebox.estimators.soft_boundary import SoftBoundary
lazy from orebox.estimators.training import Training
lazy from orebox.geology.guides import Guide
lazy from orebox.grades.capping import Capping
lazy from orebox.grades.declustering import Declustering, decluster
lazy from orebox.grades.grade_choice import GradeChoice
lazy from orebox.grades.missing.imputation import Imputation, impute
lazy from orebox.grades.samples import Samples
lazy from orebox.grades.statistics import Statistics, describe
lazy from orebox.grid.gridding import Gridding
lazy from orebox.ground.outlining import Outlining
lazy from orebox.ground.topography import Topography
lazy from orebox.mwd.cleaning.cleaning import Cleaning
lazy from orebox.mwd.corrections import Correction, Corrections
lazy from orebox.mwd.flitches import FlitchOutlining
lazy from orebox.mwd.labelling.labelling import Labelling
lazy from orebox.mwd.pairing.pairing import Pairing
lazy from orebox.mwd.readings.readings import Readings
lazy from orebox.mwd.training.unit_training import UnitTraining
lazy from orebox.mwd.validation.label_validation import LabelValidation
lazy from orebox.project.blast_holes import label_blast_holes
lazy from orebox.project.export import ExportSettings, export_blocks
lazy from orebox.project.plugins import load_plugins
lazy from orebox.project.project import Project
lazy from orebox.project.report import SheetSettings, write_report, write_sheets
lazy from orebox.project.storage import open_project, save_project
lazy from orebox.resource.assembly import Assembly
lazy from orebox.resource.classes import ClassRule
lazy from orebox.resource.reporting.grade_tonnage import GradeTonnage
lazy from orebox.simulation.planning import DrillPlanning, PlannedHole
lazy from orebox.simulation.simulation import Simulation
lazy from orebox.validation.comparison import Comparison, compare
lazy from orebox.validation.papers.boxrf import BoxRFExperiments
lazy from orebox.validation.papers.lssvr import LSSVRExperiments
lazy from orebox.validation.swaths import Swaths
lazy from orebox.validation.tuning import Tuning
lazy from orebox.validation.uncertainty import Uncertainty, calibrate
lazy from orebox.validation.validation import Validation, cross_validate
lazy from orebox.variogram.experimental import experimental_variogram
lazy from orebox.variogram.model import Structure, Variogram
lazy from orebox.variogram.variography import Variography

__all__ = [name for name in dir() if not name.startswith("_")]
