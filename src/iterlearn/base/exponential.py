"""A compiled exponential function that handles several numbers at once.

NumPy's does that only on processors with AVX-512, and is less than half as fast on others.
"""

import math

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.base.compiling import kernel

# ln 2 is split in two. The first part has so few digits that its multiples are exact.
_LN2, _REST_OF_LN2 = 0.6931471803691238, 1.9082149292705877e-10
_TAYLOR_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
# A float's exponent field cannot hold the lowest k, so 2^k is built as 2^(k + 64) · 2^-64.
_SHIFT = 64
_EXPONENT_OF_ONE = 1023
_LOWEST = -(_EXPONENT_OF_ONE + _SHIFT) * _LN2  # this x gives the bits of 0, as e^x rounds to 0
_BATCH = 1024


@kernel
def exponentiate(numbers: Array) -> None:
    """Replace each x of a flat array by e^x. No x may be above 0.

    It writes x as k · ln 2 + r, where k is whole and r is small. Then e^x = 2^k · e^r, and a short
    series gives e^r to within rounding.
    """
    bits = np.empty(_BATCH, np.int64)
    powers_of_two = bits.view(np.float64)
    for first in range(0, len(numbers), _BATCH):
        batch = numbers[first : first + _BATCH]
        for i in range(len(batch)):
            x = max(batch[i], _LOWEST)
            k = np.rint(x * (1 / _LN2))
            r = x - k * _LN2 - k * _REST_OF_LN2
            series = 0.0
            for coefficient in _TAYLOR_SERIES:
                series = series * r + coefficient
            batch[i] = series * 0.5**_SHIFT
            bits[i] = np.int64(np.int32(k) + _SHIFT + _EXPONENT_OF_ONE) << 52
        for i in range(len(batch)):
            batch[i] *= powers_of_two[i]
