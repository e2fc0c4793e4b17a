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

_SHORT = 32  # up to this length, Python beats NumPy on one vector
_INDICES: list[Array] = list(np.arange(_SHORT))
TIE = 1e-9  # two numbers tie when their log ratio is smaller than this
_TYPED_SLACK = 0.025  # how far from 1 a sum of rounded probabilities may fall


def rectangular(values: Any, axes: int, key: str = "") -> Array:
    """Nested lists as an array with the given number of axes."""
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


def probabilities(values: Any, axes: int, key: str) -> Array:
    """Typed probabilities, normalised along the last axis. A sum far from 1 is refused."""
    array = rectangular(values, axes, key)
    if (array < 0).any():
        raise InputError(f"holds {array.min():g}, but probabilities cannot be negative.", key)
    # An exact sum does not depend on the order, so mirrored rows stay exact mirrors.
    sums = np.apply_along_axis(math.fsum, -1, np.minimum(array, 1e300))[..., None]
    worst = np.unravel_index(np.abs(sums - 1).argmax(), sums.shape)
    row = "" if axes == 1 else f"row {'.'.join(str(i + 1) for i in worst[:-1])} "
    if abs(sums[worst] - 1) > _TYPED_SLACK:
        raise InputError(f"{row}sums to {sums[worst]:.6g}. Make it sum to 1.", key)
    if abs(sums[worst] - 1) > 1e-6:
        notice(f"{full_key(key)}: {row}sums to {sums[worst]:.6g}, so it was normalised.")
    return read_only(array / sums)


def read_only(array: Array) -> Array:
    """The same array, locked so that those who share it cannot change it."""
    array.flags.writeable = False
    return array


def fold(operation: np.ufunc, array: Array) -> Any:
    """Reduce the last axis, keeping it for broadcasting."""
    if array.ndim == 1:
        if operation is np.add and len(array) <= _SHORT:
            return sum(array.tolist())
        return operation.reduce(array)
    # NumPy is many times slower along a short axis that is contiguous.
    return operation.reduce(
        np.asfortranarray(array) if array.shape[-1] <= 8 else array, -1, keepdims=True
    )


def normalised(weights: Array) -> Array:
    result: Array = weights / fold(np.add, weights)
    return result


def softmax(scores: Array) -> Array:
    # SciPy's spends longer on checks than a whole lesson may take.
    weights: Array = np.exp(scores - fold(np.maximum, scores))
    weights /= fold(np.add, weights)
    return weights


def one_hot(index: Array, size: int) -> Array:
    result: Array = (np.asarray(index)[..., None] == np.arange(size)).astype(float)
    return result


def pick(weights: Array, rng: Rng) -> Array:
    """One index for each probability vector. An entry of 0 is never picked."""
    if weights.ndim == 1 and len(weights) <= _SHORT:
        running = list(itertools.accumulate(weights.tolist()))
        return _INDICES[bisect.bisect_right(running, rng.random() * running[-1])]
    if weights.ndim == 2 and weights.shape[1] == 2:  # NumPy is slow along so short an axis
        first, second = weights.T
        return np.asarray(first <= rng.random(len(first)) * (first + second), dtype=int)
    sums = np.add.accumulate(weights, axis=-1)
    below = sums <= rng.random((*sums.shape[:-1], 1)) * sums[..., -1:]
    return np.asarray(below.sum() if sums.ndim == 1 else fold(np.add, below)[..., 0])


def multinomial(items: int | Array, chances: Array, rng: Rng) -> Array:
    """Counts as floats, with none in a category of chance 0."""
    counts: Array = rng.multinomial(items, chances).astype(float)
    if chances.ndim == 1 and chances[-1]:
        return counts
    # NumPy gives the last category whatever rounding leaves over, which long lessons notice.
    stray = np.where(chances[..., -1] == 0, counts[..., -1], 0)
    if stray.any():
        counts[..., -1] -= stray
        counts += stray[..., None] * one_hot(chances.argmax(axis=-1), chances.shape[-1])
    return counts


def span(rows: Array) -> Array | slice:
    """Ascending rows as a slice where they are consecutive, which is much quicker to index."""
    first, last = int(rows[0]), int(rows[-1])
    return slice(first, last + 1) if last - first + 1 == len(rows) else rows


def entropy(chances: Array) -> Array:
    """In bits, along the last axis."""
    logs = np.log2(chances, out=np.zeros(chances.shape), where=chances > 0)
    return np.asarray(np.abs((chances * logs).sum(axis=-1)))
