"""Distances between probability distributions over sentences.

Each function takes two arrays of shape (..., sentences), and returns one of shape (...).
"""

import numpy as np
from numpy.typing import ArrayLike

from iterlearn.base.arrays import Array


def hellinger(a: ArrayLike, b: ArrayLike) -> Array:
    """Return the Hellinger distance √(1 − Σ√(ab)) between the distributions `a` and `b`."""
    first, second = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    # This finds √a − √b as (a − b) / (√a + √b), which stays accurate when a is close to b.
    root_sums = np.sqrt(first) + np.sqrt(second)
    root_differences = (first - second) / np.where(root_sums > 0, root_sums, 1)
    return np.asarray(np.sqrt(np.minimum((root_differences**2).sum(axis=-1) / 2, 1)))


def root_sine(a: ArrayLike, b: ArrayLike) -> Array:
    """Return Chazelle and Wang's distance √(1 − (Σ√(ab))²) between distributions `a` and `b`."""
    distance = hellinger(a, b)
    return np.asarray(distance * np.sqrt(2 - distance**2))


def bhattacharyya(a: ArrayLike, b: ArrayLike) -> Array:
    """Return the Bhattacharyya distance −ln Σ√(ab) between the distributions `a` and `b`.

    It is infinite when they share no sentence.
    """
    share_a_sentence = (np.asarray(a) * np.asarray(b) > 0).any(axis=-1)
    with np.errstate(divide="ignore"):
        return np.where(share_a_sentence, -np.log1p(-(hellinger(a, b) ** 2)), np.inf)


def total_variation(a: ArrayLike, b: ArrayLike) -> Array:
    """Return half the sum of absolute differences between the distributions `a` and `b`."""
    return np.asarray(np.abs(np.subtract(a, b)).sum(axis=-1) / 2)
