"""Array types, and the few operations on probability vectors that every layer uses."""

import bisect
import itertools
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iterlearn.base.errors import InputError, brief, full_key
from iterlearn.base.reading import notice

Array: TypeAlias = NDArray[Any]
Rng: TypeAlias = np.random.Generator

_SHORT_LENGTH = 32  # Up to this length, plain Python is faster than NumPy on a single vector.
# `pick` returns NumPy integers, and looking one up is faster than creating it.
_INDICES: list[Array] = list(np.arange(_SHORT_LENGTH))
TIE = 1e-9  # Two numbers count as equal when the log of their ratio is smaller than this.
_SUM_TOLERANCE = 0.025  # Probabilities that a user has rounded may sum to this far from 1.


def rectangular(values: object, axes: int, key: str = "") -> Array:
    """Convert a user's nested lists to an array of finite floats with that many `axes`.

    Anything else raises an InputError that names the scenario's `key`.
    """
    try:
        array = np.array(values, dtype=float)
    except (ValueError, TypeError, OverflowError):
        rows = ", in rows of one length" if axes > 1 else ""
        raise InputError(
            f"needs numbers in [brackets]{rows}, not {brief(values, 40)}.", key
        ) from None
    if array.ndim != axes or not array.size or not np.isfinite(array).all():
        shape = "a list" + " of lists" * (axes - 1)
        raise InputError(f"needs {shape} of finite numbers.", key)
    return array


def probabilities(values: object, axes: int, key: str) -> Array:
    """Convert a user's nested lists to a read-only array that sums to 1 along its last axis.

    The array must have that many `axes`. A sum near 1 is normalised, and any other raises an
    InputError that names the scenario's `key`.
    """
    array = rectangular(values, axes, key)
    if (array < 0).any():
        raise InputError(f"holds {array.min():g}, but probabilities cannot be negative.", key)
    # An exact sum does not depend on the order, so rows that are permutations of each other remain
    # so after the division. The cap keeps the sum from overflowing.
    sums = np.apply_along_axis(math.fsum, -1, np.minimum(array, 1e300))[..., None]
    worst = np.unravel_index(np.abs(sums - 1).argmax(), sums.shape)
    row = "" if axes == 1 else f"row {'.'.join(str(i + 1) for i in worst[:-1])} "
    if abs(sums[worst] - 1) > _SUM_TOLERANCE:
        raise InputError(f"{row}sums to {sums[worst]:.6g}. Make it sum to 1.", key)
    if abs(sums[worst] - 1) > 1e-6:
        notice(f"{full_key(key)}: {row}sums to {sums[worst]:.6g}, so it was normalised.")
    return read_only(array / sums)


def read_only(array: Array) -> Array:
    """Lock an array so that code which shares it cannot change it, and return the same array."""
    array.flags.writeable = False
    return array


def fold(operation: np.ufunc, array: Array) -> Any:
    """Reduce the last axis with an operation such as `np.add`, faster than NumPy does by default.

    Shape (..., n) gives shape (..., 1), which broadcasts against the input. A single vector gives
    a scalar.
    """
    if array.ndim == 1:
        if operation is np.add and len(array) <= _SHORT_LENGTH:
            return sum(array.tolist())
        return operation.reduce(array)
    # NumPy is many times slower along a short axis that is contiguous.
    if array.shape[-1] <= 8:
        array = np.asfortranarray(array)
    return operation.reduce(array, -1, keepdims=True)


def normalised(weights: Array) -> Array:
    """Scale weights of shape (..., n) so that they sum to 1 along the last axis."""
    result: Array = weights / fold(np.add, weights)
    return result


def softmax(scores: Array) -> Array:
    """Turn log weights of shape (..., n) into probabilities that sum to 1 along the last axis."""
    # SciPy's softmax spends longer on checking its input than a whole lesson may take.
    weights: Array = np.exp(scores - fold(np.maximum, scores))
    weights /= fold(np.add, weights)
    return weights


def one_hot(index: Array, size: int) -> Array:
    """Turn indices of shape (...) into vectors (..., size) that are 0 except for a 1 there."""
    result: Array = (np.asarray(index)[..., None] == np.arange(size)).astype(float)
    return result


def pick(weights: Array, rng: Rng) -> Array:
    """Draw one index from each vector of weights, turning shape (..., n) into shape (...).

    The weights need not sum to 1. An index whose weight is 0 is never drawn.
    """
    if weights.ndim == 1 and len(weights) <= _SHORT_LENGTH:
        cumulative = list(itertools.accumulate(weights.tolist()))
        return _INDICES[bisect.bisect_right(cumulative, rng.random() * cumulative[-1])]
    if weights.ndim == 2 and weights.shape[1] == 2:  # NumPy is slow along so short an axis.
        first, second = weights.T
        return np.asarray(first <= rng.random(len(first)) * (first + second), dtype=int)
    sums = np.add.accumulate(weights, axis=-1)
    below = sums <= rng.random((*sums.shape[:-1], 1)) * sums[..., -1:]
    return np.asarray(below.sum() if sums.ndim == 1 else fold(np.add, below)[..., 0])


def multinomial(items: int | Array, chances: Array, rng: Rng) -> Array:
    """Draw how many of the `items` fall in each category, as floats of shape (..., categories).

    `chances` has that shape too, and `items` is one number or has shape (...). A category whose
    probability is 0 never gets an item.
    """
    counts: Array = rng.multinomial(items, chances).astype(float)
    if chances.ndim == 1 and chances[-1]:
        return counts
    # NumPy gives the last category whatever rounding leaves over, even if its probability is 0.
    # That happens in very long lessons, and those items are moved to the likeliest category.
    leftover = np.where(chances[..., -1] == 0, counts[..., -1], 0)
    if leftover.any():
        counts[..., -1] -= leftover
        counts += leftover[..., None] * one_hot(chances.argmax(axis=-1), chances.shape[-1])
    return counts


def running_sums(weights: Array) -> Array:
    """Return the cumulative sums with a 0 in front, so that entry i is the sum of the first i."""
    sums = np.zeros(len(weights) + 1)
    np.cumsum(weights, out=sums[1:])
    return sums


def span(rows: Array) -> Array | slice:
    """Turn ascending row numbers into a slice if they are consecutive, since a slice is faster."""
    first, last = int(rows[0]), int(rows[-1])
    return slice(first, last + 1) if last - first + 1 == len(rows) else rows


def entropy(chances: Array) -> Array:
    """Return the entropy in bits of each probability vector, turning shape (..., n) into (...)."""
    logs = np.log2(chances, out=np.zeros(chances.shape), where=chances > 0)
    return np.asarray(np.abs((chances * logs).sum(axis=-1)))
