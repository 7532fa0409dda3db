"""Least-squares support vector regression."""

from orebox.estimators.lssvr.estimator import LSSVR

__all__ = ["LSSVR"]
