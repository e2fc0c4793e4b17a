"""The values at which a slider can rest: round numbers, finer where small changes matter."""

import math
from collections.abc import Callable

import numpy as np

from iterlearn.results.format import Info

_ROUND_MANTISSAS = (1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9)
PROBABILITIES = [0.0, 0.001, 0.002, 0.005, *(percent / 100 for percent in range(1, 101))]


def logarithmic(low: float, high: float) -> list[float]:
    """Return round numbers between two positive ends, spaced about evenly on a log scale."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    values = (float(f"{mantissa}e{power}") for power in powers for mantissa in _ROUND_MANTISSAS)
    return [value for value in values if low <= value <= high]


def integers(low: int, high: int) -> list[float]:
    """Return every integer from `low` to `low + 20`, and after that round ones up to `high`."""
    small = range(low, min(high, low + 20) + 1)
    large = (round(value) for value in logarithmic(1, max(high, 1)) if value > small[-1])
    return sorted({*small, *large, high})


def between(low: float, high: float, integers_only: bool) -> list[float]:
    """Return values from `low` to `high`, evenly spaced unless the range spans powers of ten."""
    if integers_only:
        if low >= 0 and high - low > 200 and high > 10 * low:
            return integers(int(low), int(high))
        return sorted({round(value) for value in np.linspace(low, high, 201).tolist()})
    if low > 0 and high / low >= 100:
        return sorted({low, *logarithmic(low, high), high})
    return sorted({float(f"{value:.12g}") for value in np.linspace(low, high, 101).tolist()})


def around(value: float, accepts: Callable[[float], bool]) -> list[float]:
    """Return slider values for a key that has no stated range, given its usual `value`.

    `accepts` says whether the key allows a number. A few trial numbers show whether it is a count,
    a probability, a number of either sign, or a positive number.
    """
    if not accepts(0.5) and not accepts(1.5) and isinstance(value, int):
        candidates = integers(0, max(10 * value, 20))
    elif accepts(0.5) and not accepts(1.5):
        candidates = PROBABILITIES
    elif value <= 0 and accepts(-1.0):
        limit = 5 * 10 ** math.ceil(math.log10(max(abs(value) / 2, 1)))
        candidates = between(-limit, limit, integers_only=False)
    else:
        centre = value if 0 < value < math.inf else 1
        candidates = [0.0, *logarithmic(centre / 20, centre * 20)]
    return [candidate for candidate in candidates if accepts(candidate)]


def fitted(network: Info, parameter: str, value: float) -> float:
    """Return `value`, or else a nearby value that this parameter of a network's table can have.

    A grid's rows must all be full, and a ring's seats have as many neighbours on either side.
    """
    kind, width = network["kind"], network.get("width")
    if kind == "grid" and parameter == "size":
        return width * max(round(value / width), 1) if width else round(math.sqrt(value)) ** 2
    if kind == "grid" and parameter == "width":
        return next(x for x in range(max(int(value), 1), 0, -1) if network["size"] % x == 0)
    if kind in ("ring", "small_world") and parameter == "neighbours":
        return value + value % 2
    return value
