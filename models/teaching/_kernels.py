"""Compiled versions of what `offers` does entry by entry. Only large networks import this."""

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.base.compiling import kernel


@kernel
def shares(starts: Array, elder: Array, plain: Array, held: Array, size: int) -> Array:
    """By line, the chance of hearing each grammar."""
    found = np.zeros((len(starts) - 1, size))
    for line in range(len(found)):
        for entry in range(np.uint64(starts[line]), np.uint64(starts[line + 1])):
            found[line, np.uint64(held[np.uint64(elder[entry])])] += plain[entry]
    return found


@kernel
def draw(
    starts: Array,
    elder: Array,
    plain: Array,
    appeal: tuple[Array, Array, int],
    lines: Array,
    uniform: Array,
) -> Array:
    """One entry of each of these lines. `appeal` has the fields of an `Appeal`."""
    weights, cell, stride = appeal
    entries, sums = np.empty(len(lines), np.int64), np.empty(64)
    for i, line in enumerate(lines):
        first, count, total = starts[line], starts[line + 1] - starts[line], 0.0
        if count > len(sums):
            sums = np.empty(2 * count)
        for j in range(count):
            entry = np.uint64(first + j)
            own = cell[np.uint64(elder[entry])]
            total += plain[entry] * weights[np.uint64(line * stride + own)]
            sums[j] = total
        if not total:
            sums[:count] = plain[first : first + count].cumsum()
        target, passed = uniform[i] * sums[count - 1], 0
        for j in range(count - 1):
            passed += sums[j] <= target
        entries[i] = first + passed
    return entries
