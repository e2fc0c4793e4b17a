"""Compiled loops over candidate lists, which make a preference 1.5 times as fast on large networks.

The arguments are the arrays of a `CandidateLists`. Indices are made unsigned, which spares Numba a
test for a negative one.
"""

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.base.compiling import kernel


@kernel
def shares(starts: Array, speaker: Array, chance: Array, grammars: Array, size: int) -> Array:
    """Return each list's chance of hearing each of `size` grammars, as (lists, grammars)."""
    totals = np.zeros((len(starts) - 1, size))
    for i in range(len(totals)):
        for candidate in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            totals[i, np.uint64(grammars[np.uint64(speaker[candidate])])] += chance[candidate]
    return totals


@kernel
def draw(
    starts: Array,
    speaker: Array,
    chance: Array,
    weights: tuple[Array, Array, int],
    lists: Array,
    uniform: Array,
) -> Array:
    """Draw one candidate from each of these `lists`, by its chance times its `Weights`."""
    table, cell, stride = weights
    drawn, sums = np.empty(len(lists), np.int64), np.empty(64)
    for i, list_index in enumerate(lists):
        first, count, total = starts[list_index], starts[list_index + 1] - starts[list_index], 0.0
        if count > len(sums):
            sums = np.empty(2 * count)
        for j in range(count):
            candidate = np.uint64(first + j)
            column = cell[np.uint64(speaker[candidate])]
            total += chance[candidate] * table[np.uint64(list_index * stride + column)]
            sums[j] = total
        if not total:  # the preference likes nobody here, so the network's weights hold
            sums[:count] = chance[first : first + count].cumsum()
        target, passed = uniform[i] * sums[count - 1], 0
        for j in range(count - 1):
            passed += sums[j] <= target
        drawn[i] = first + passed
    return drawn
