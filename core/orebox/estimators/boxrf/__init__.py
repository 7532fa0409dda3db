"""BoxRF, from "BoxRF: A New Machine Learning Algorithm for Grade Estimation"."""

from orebox.estimators.boxrf.estimator import BoxRF

__all__ = ["BoxRF"]
