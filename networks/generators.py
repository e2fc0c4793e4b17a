"""Generate the ties of the built-in topologies as arrays, so that ten million seats take seconds.

A tie is an undirected edge. Up to `AS_NETWORKX` seats, each generator uses random numbers in the
same order as NetworkX does. So a seed gives the network that NetworkX and release 1.0 give.
"""

import math
import random
from typing import TypeAlias

import numpy as np

from iterlearn.base.arrays import Array, Rng

# Two arrays of seat numbers, each of shape (ties,), hold the two ends of every tie.
Ties: TypeAlias = tuple[Array, Array]

# A small world with more seats than this is rewired by a faster method than NetworkX's.
AS_NETWORKX = 100_000


def ring_ties(size: int, neighbours: int) -> Ties:
    """Tie each seat on a ring to its nearest `neighbours` seats, half of them on either side.

    The ties are ordered by length and then by seat. So the tie from `seat` to the seat that is
    `step` further round has the index `(step - 1) * size + seat`.
    """
    seats = np.arange(size, dtype=np.int32)
    steps = range(1, neighbours // 2 + 1)
    return np.tile(seats, len(steps)), np.concatenate([np.roll(seats, -step) for step in steps])


def grid_ties(rows: int, columns: int, periodic: bool) -> Ties:
    """Tie each seat of a grid to the four seats around it. A periodic grid wraps round."""
    seats = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    parts = []
    for lines in (seats, seats.T):  # Tie each row to the next, and then each column to the next.
        wraps = periodic and len(lines) > 2  # With two lines, wrapping would repeat their ties.
        count = len(lines) if wraps else len(lines) - 1
        next_lines = np.roll(lines, -1, axis=0)
        parts.append((lines[:count].ravel(), next_lines[:count].ravel()))
    return concatenate_ties(parts)


def concatenate_ties(parts: list[Ties]) -> Ties:
    first_ends, second_ends = zip(*parts, strict=True)
    return np.concatenate(first_ends), np.concatenate(second_ends)


def random_ties(size: int, chance: float, seed: int) -> Ties:
    """Tie each pair of seats independently, with probability `chance`."""
    # Pairs are ordered (1, 0), (2, 0), (2, 1), (3, 0) and so on, so that the pair (later, earlier)
    # has the index later * (later - 1) / 2 + earlier. The square root solves that for `later`.
    pairs = _successful_trials(size * (size - 1) // 2, chance, seed)
    later = ((1 + np.sqrt(1 + 8.0 * pairs)) / 2).astype(np.int64)
    later -= later * (later - 1) // 2 > pairs  # Rounding can make the root one too large.
    earlier = pairs - later * (later - 1) // 2
    return later, earlier


def crossing_ties(size: int, others: int, chance: float, seed: int) -> Ties:
    """Tie each of `size` seats to each of `others` seats in a second group, with that `chance`.

    The seats of each group are numbered from 0.
    """
    first, second = np.divmod(_successful_trials(size * others, chance, seed), others)
    return first, second


def _successful_trials(trials: int, chance: float, seed: int) -> Array:
    """Return the ascending indices of the successes among independent trials with that `chance`.

    The gaps between successes are drawn from a geometric distribution, so failures cost no time.
    """
    if not 1e-15 < chance < 1:  # For a smaller chance, 1 − chance is lost to rounding.
        return np.arange(trials if chance >= 1 else 0)
    python_rng = random.Random(seed)
    log_failure = math.log(1 - chance)
    trial = -1
    if trials * chance < 1000:
        few_successes: list[int] = []
        while True:
            trial += 1 + int(math.log(1 - python_rng.random()) / log_failure)
            if trial >= trials:
                return np.array(few_successes, dtype=np.int64)
            few_successes.append(trial)
    # With Python's state, NumPy's legacy generator gives the same numbers, but many at a time.
    numpy_rng = np.random.RandomState()
    twister_state = np.array(python_rng.getstate()[1][:-1], np.uint32)
    numpy_rng.set_state(("MT19937", twister_state, 624, 0, 0.0))
    batch_size = min(int(trials * chance) + 100, 2**22)
    batches = []
    while trial < trials:
        gaps = np.log(1 - numpy_rng.random_sample(batch_size)) / log_failure
        batches.append(trial + (1 + gaps.astype(np.int64)).cumsum())
        trial = int(batches[-1][-1])
    successes = np.concatenate(batches)
    return successes[: successes.searchsorted(trials)]


def small_world_ties(size: int, neighbours: int, chance: float, seed: int) -> Ties:
    """Build a ring, and rewire each tie with probability `chance`, as Watts and Strogatz do.

    A rewired tie keeps its first end. Its second end moves to a random seat that is not yet tied
    to the first.
    """
    first, second = ring_ties(size, neighbours)
    if size > AS_NETWORKX:
        _rewire_at_once(first, second, size, chance, np.random.default_rng(seed))
    else:
        _rewire_in_turn(first, second, size, chance, random.Random(seed))
    return first, second


def _rewire_in_turn(
    first: Array, second: Array, size: int, chance: float, rng: random.Random
) -> None:
    """Rewire a ring's ties one by one, exactly as NetworkX does, by changing `second` in place."""
    reach, bits = len(first) // size, size.bit_length()
    neighbourhoods: dict[int, set[int]] = {}

    def neighbourhood(seat: int) -> set[int]:
        """Return the set of a seat and its current neighbours, for the caller to update."""
        if seat not in neighbourhoods:
            on_ring = range(seat - reach, seat + reach + 1)
            neighbourhoods[seat] = {other % size for other in on_ring}
        return neighbourhoods[seat]

    for tie in range(len(first)):
        if rng.random() >= chance:
            continue
        seat, old_end = int(first[tie]), int(second[tie])
        taken = neighbourhood(seat)
        if len(taken) == size:
            # No seat is free. NetworkX uses up two draws before it notices that.
            for _ in range(2):
                rng.randrange(size)
            continue
        new_end = rng.getrandbits(bits)  # This loop draws as `randrange` does, but is faster.
        while new_end >= size or new_end in taken:
            new_end = rng.getrandbits(bits)
        taken.add(new_end)
        neighbourhood(new_end).add(seat)
        taken.remove(old_end)
        neighbourhood(old_end).remove(seat)
        second[tie] = new_end


def _rewire_at_once(first: Array, second: Array, size: int, chance: float, rng: Rng) -> None:
    """Rewire all of a ring's ties together, by changing `second` in place.

    The result has the distribution that `_rewire_in_turn` gives. All the new ends are drawn at
    once, and an end is drawn again if it would have been unavailable when its tie's turn came.
    """
    reach = len(first) // size
    is_rewired = np.concatenate([rng.random(size) < chance for _ in range(reach)])
    ties = np.flatnonzero(is_rewired)
    seats = first[ties].astype(np.int64)
    new_ends = rng.integers(size, size=len(ties))
    while True:
        clockwise = (new_ends - seats) % size
        distance = np.minimum(clockwise, size - clockwise)
        rejected = distance == 0

        # A nearby seat is already tied by the ring, unless that tie was rewired on an earlier turn.
        nearby = np.flatnonzero((distance > 0) & (distance <= reach))
        ring_tie_start = np.where(clockwise == distance, seats, new_ends)[nearby]
        ring_tie = (distance[nearby] - 1) * size + ring_tie_start
        rejected[nearby] = ~is_rewired[ring_tie] | (ring_tie >= ties[nearby])

        # If several ties would join the same pair of seats, only the earliest may.
        pairs = np.minimum(seats, new_ends) * size + np.maximum(seats, new_ends)
        sorted_pairs = np.sort(pairs[~rejected])
        repeated_pairs = sorted_pairs[1:][np.diff(sorted_pairs) == 0]
        competing = np.flatnonzero(np.isin(pairs, repeated_pairs) & ~rejected)
        _, earliest = np.unique(pairs[competing], return_index=True)
        rejected[np.delete(competing, earliest)] = True

        if not rejected.any():
            second[ties] = new_ends
            return
        new_ends[rejected] = rng.integers(size, size=rejected.sum())
