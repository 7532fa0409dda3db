"""Random numbers that belong to the samples, so that a fit or a forest holds still.

A sample's numbers follow from its hole's name and its place down the hole. They do not change with
the order of the rows, with rounding, or when other holes are added.
"""

import numpy as np
import pandas as pd
lazy from scipy.special import ndtri

from orebox.base.record import Array
from orebox.grades.samples import DOWNWARD, Samples

LEAST_STRAY, GREATEST_STRAY = 0.3, 4.0


def hole_keys(samples: Samples) -> Array:
    """A number for each sample's hole. Without holes, each sample has its own."""
    if samples.holes is None:
        return sample_keys(samples)
    names = np.empty(samples.hole_count, object)
    names[samples.hole_codes] = samples.holes
    return pd.util.hash_array(names, categorize=False)[samples.hole_codes]


def sample_keys(samples: Samples) -> Array:
    places = np.empty(len(samples), np.uint64)
    if samples.holes is None:
        places[np.argsort(samples.xyz @ DOWNWARD, kind="stable")] = np.arange(len(samples))
        return rekeyed(np.zeros_like(places), places)
    codes = samples.hole_codes[samples.down_holes]
    places[samples.down_holes] = np.arange(len(samples)) - np.searchsorted(codes, codes)
    return rekeyed(hole_keys(samples), places)


def rekeyed(keys: Array, purpose: int | Array) -> Array:
    """Keys that are unrelated to those for any other purpose."""
    salt = pd.util.hash_array(np.array(purpose, np.uint64, ndmin=1) + np.uint64(1))
    mixed = keys + salt
    return pd.util.hash_array(mixed.ravel()).reshape(mixed.shape)


def uniform(keys: Array, count: int) -> Array:
    """`count` numbers for each key, between 0 and 1."""
    return ((rekeyed(keys[:, np.newaxis], np.arange(count)) >> np.uint64(12)) + 0.5) / 2.0**52


def strays(homes: Array, keys: Array, steps: Array) -> Array:
    """A place around each home, mostly within a few of the three rows of `steps`."""

    draws = uniform(keys, 4)
    reaches = LEAST_STRAY * (GREATEST_STRAY / LEAST_STRAY) ** (draws[:, 3:] ** 2)
    return homes + reaches * ndtri(draws[:, :3]) @ steps
