"""Kriged BoxRF: a forest of random boxes, each of which kriges its own samples."""

from orebox.estimators.kriged_boxrf.estimator import KrigedBoxRF
from orebox.estimators.kriged_boxrf.forest import KrigedForest

__all__ = ["KrigedBoxRF", "KrigedForest"]
