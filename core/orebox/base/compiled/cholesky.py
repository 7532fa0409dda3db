"""Sixteen symmetric systems solved at once, one in each lane.

With C = L L', a vector v written as a further row under C comes out of the factorisation as L⁻¹v.
Dot products of such rows give u'C⁻¹v, and back substitution gives C⁻¹v.
"""

import numpy as np

from orebox.base.compiled.lanes import (
    Lanes,
    lane_helper,
    lane_zeros,
    load,
    multiply_add,
    sqrt,
    store,
    where,
    zeros_like,
)
from orebox.base.record import Array

FURTHER_ROWS = 3


def empty_systems(most: int, dtype: type = np.float64) -> Array:
    """Room for `most` unknowns and the further rows, which are factorised in threes."""
    # An odd length of row keeps the rows of a column apart in the cache.
    return lane_zeros(most + FURTHER_ROWS + 2, most | 1, dtype=dtype)


@lane_helper
def factorise(matrix: Array, size: int, counts: Lanes, redundant: float) -> None:
    """The lower factor in place, with reciprocals on the diagonal.

    A reciprocal of zero takes an unknown out of its lane's system: one beyond the lane's count, or
    one of which the earlier ones leave no more than `redundant` unexplained.
    """
    # With AVX2, the sums of four rows in double precision would not fit in the registers.
    for top in range(0, size + FURTHER_ROWS, 3):
        one, two, three = matrix[top], matrix[top + 1], matrix[top + 2]
        for column in range(min(top + 3, size)):
            pivots = matrix[column]
            a, b, c = load(one, column), load(two, column), load(three, column)
            for earlier in range(column):
                factor = -1.0 * load(pivots, earlier)
                a = multiply_add(factor, load(one, earlier), a)
                b = multiply_add(factor, load(two, earlier), b)
                c = multiply_add(factor, load(three, earlier), c)
            if column < top:
                scale = load(pivots, column)
            else:
                rest = (a, b, c)[column - top]
                scale = where((counts > column) & (rest > redundant), 1.0 / sqrt(rest), 0.0)
            store(one, column, a * scale)
            store(two, column, b * scale)
            store(three, column, c * scale)
            store(pivots, column, scale)


@lane_helper
def back_substitute(matrix: Array, size: int, vector: Array) -> None:
    for rank in range(size - 1, -1, -1):
        row = matrix[rank]
        solved = load(vector, rank) * load(row, rank)
        store(vector, rank, solved)
        for column in range(rank):
            store(
                vector, column, multiply_add(-1.0 * solved, load(row, column), load(vector, column))
            )


@lane_helper
def dot(left: Array, right: Array, size: int) -> Lanes:
    total = zeros_like(left)
    for rank in range(size):
        total = multiply_add(load(left, rank), load(right, rank), total)
    return total
