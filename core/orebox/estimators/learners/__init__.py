"""General machine learning methods on the coordinates: those that the two papers compare with."""

from orebox.estimators.learners.adapter import KNearestNeighbours, Learner
from orebox.estimators.learners.networks import BackPropagationNetwork, RBFNetwork
from orebox.estimators.learners.trees import ExtraTrees, RandomForest, XGBoost

__all__ = [
    "BackPropagationNetwork",
    "ExtraTrees",
    "KNearestNeighbours",
    "Learner",
    "RBFNetwork",
    "RandomForest",
    "XGBoost",
]
