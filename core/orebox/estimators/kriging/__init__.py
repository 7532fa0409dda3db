"""Ordinary and simple kriging, of points and of blocks."""

from orebox.estimators.kriging.estimators import OrdinaryKriging, SimpleKriging

__all__ = ["OrdinaryKriging", "SimpleKriging"]
