"""Distances between distributions over sentences, along the last axis."""

import numpy as np
from numpy.typing import ArrayLike

from iterlearn.base.arrays import Array


def hellinger(a: ArrayLike, b: ArrayLike) -> Array:
    """√(1 − Σ√(ab)) between the distributions `a` and `b`, accurate for close ones too."""
    first, second = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    roots = np.sqrt(first) + np.sqrt(second)
    gaps = (first - second) / np.where(roots > 0, roots, 1)
    return np.asarray(np.sqrt(np.minimum((gaps**2).sum(axis=-1) / 2, 1)))


def root_sine(a: ArrayLike, b: ArrayLike) -> Array:
    """Chazelle and Wang's distance between the distributions `a` and `b`, √(1 − (Σ√(ab))²)."""
    distance = hellinger(a, b)
    return np.asarray(distance * np.sqrt(2 - distance**2))


def bhattacharyya(a: ArrayLike, b: ArrayLike) -> Array:
    """−ln Σ√(ab), which is infinite when the distributions `a` and `b` share no sentence."""
    shared = (np.asarray(a) * np.asarray(b) > 0).any(axis=-1)
    with np.errstate(divide="ignore"):
        return np.where(shared, -np.log1p(-(hellinger(a, b) ** 2)), np.inf)


def total_variation(a: ArrayLike, b: ArrayLike) -> Array:
    """Half the sum of absolute differences between the distributions `a` and `b`."""
    return np.asarray(np.abs(np.subtract(a, b)).sum(axis=-1) / 2)
