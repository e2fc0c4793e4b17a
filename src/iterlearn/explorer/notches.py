"""The values at which a slider can rest: round numbers, finer where small changes matter."""

import math
from collections.abc import Callable

import numpy as np

_ROUND = (1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9)
CHANCES = [0.0, 0.001, 0.002, 0.005, *(step / 100 for step in range(1, 101))]


def growing(low: float, high: float) -> list[float]:
    """Each is a little larger than the last, in proportion."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    values = (float(f"{digits}e{power}") for power in powers for digits in _ROUND)
    return [value for value in values if low <= value <= high]


def counting(low: int, high: int) -> list[float]:
    """Whole numbers: all of the small ones, and then round ones."""
    small = range(low, min(high, low + 20) + 1)
    large = (round(value) for value in growing(1, max(high, 1)) if value > small[-1])
    return sorted({*small, *large, high})


def between(low: float, high: float, whole: bool) -> list[float]:
    """A range that the user gave. One that spans powers of ten is cut in proportion."""
    if low > 0 and high / low >= 100 and not whole:
        return sorted({low, *growing(low, high), high})
    if whole and low >= 0 and high - low > 200 and high > 10 * low:
        return counting(int(low), int(high))
    even = np.linspace(low, high, 201 if whole else 101).tolist()
    return sorted({round(value) if whole else float(f"{value:.12g}") for value in even})


def around(value: float, accepts: Callable[[float], bool]) -> list[float]:
    """A range for a key that now has this value, from what else the key `accepts`."""
    if not accepts(0.5) and not accepts(1.5) and isinstance(value, int):
        notches = counting(0, max(10 * value, 20))
    elif accepts(0.5) and not accepts(1.5):
        notches = CHANCES
    elif value <= 0 and accepts(-1.0):
        reach = 5 * 10 ** math.ceil(math.log10(max(abs(value) / 2, 1)))
        notches = between(-reach, reach, False)
    else:
        size = value if 0 < value < math.inf else 1
        notches = [0.0, *growing(size / 20, size * 20)]
    return [notch for notch in notches if accepts(notch)]
