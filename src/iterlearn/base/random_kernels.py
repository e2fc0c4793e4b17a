"""Compiled random draws for large runs.

Indices are made unsigned, which spares Numba a test for a negative one.
"""

import numpy as np

from iterlearn.base.arrays import Array, Rng
from iterlearn.base.compiling import kernel


def seed_from(rng: Rng) -> np.uint64:
    """Draw the seed for one call of a kernel."""
    return np.uint64(rng.bit_generator.random_raw())


@kernel
def random_bits(counter: np.uint64) -> np.uint64:
    """Turn a counter into 64 random bits, with the SplitMix64 generator."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def uniform(counter: np.uint64) -> float:
    """Turn a counter into a random number from 0 up to, but not including, 1."""
    return float(np.int64(random_bits(counter) >> np.uint64(11))) * 2.0**-53


@kernel
def uniforms(seed: np.uint64, count: int) -> Array:
    """Return `count` such numbers, about four times as fast as `rng.random` does."""
    numbers = np.empty(count)
    for i in range(count):
        numbers[i] = uniform(seed + np.uint64(i))
    return numbers


@kernel
def draw_evenly(starts: Array, entries: Array, lists: Array, seed: np.uint64) -> Array:
    """Draw one entry from each of these `lists`. List i is entries[starts[i] : starts[i + 1]]."""
    drawn, numbers = np.empty(len(lists), np.int64), uniforms(seed, len(lists))
    for i in range(len(lists)):
        first, end = starts[np.uint64(lists[i])], starts[np.uint64(lists[i] + 1)]
        drawn[i] = entries[np.uint64(first + np.int64(numbers[i] * (end - first)))]
    return drawn


@kernel
def alias_tables(chances: Array) -> tuple[Array, Array]:
    """Prepare each row of `chances` for `draw_by_alias`, by Walker's alias method.

    A draw picks a column evenly, and then either keeps it or takes another, its alias. The first
    table has the chance of keeping it, as (rows, columns). The second has the column and its alias,
    as (rows, columns, 2).
    """
    rows, size = chances.shape
    keep, pairs = chances * size, np.empty((rows, size, 2), np.int32)
    for row in range(rows):
        pairs[row, :, 0] = pairs[row, :, 1] = np.arange(size)
        lacking, spare = list(np.flatnonzero(keep[row] < 1)), list(np.flatnonzero(keep[row] >= 1))
        while lacking and spare:
            column, alias = lacking.pop(), spare[-1]
            pairs[row, column, 1] = alias
            keep[row, alias] -= 1 - keep[row, column]
            if keep[row, alias] < 1:
                lacking.append(spare.pop())
    return keep, pairs


@kernel
def draw_by_alias(keep: Array, pairs: Array, rows: Array, seed: np.uint64) -> Array:
    """Draw an entry of `pairs` for each of these `rows` of the tables that `alias_tables` made."""
    drawn, positions = np.empty(len(rows), np.int64), uniforms(seed, len(rows))
    for i in range(len(rows)):
        position = positions[i] * keep.shape[1]
        row, column = np.uint64(rows[i]), np.int64(position)
        # Indexing by the comparison is four times as fast as a branch, which cannot be predicted.
        takes_alias = position - column >= keep[row, np.uint64(column)]
        drawn[i] = pairs[row, np.uint64(column), np.uint64(takes_alias)]
    return drawn
