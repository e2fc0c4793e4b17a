"""Ties as arrays, so that ten million seats take seconds.

Up to `AS_NETWORKX` seats, each uses its seed's numbers in the order in which NetworkX does. So a
seed gives the network that it gave in release 1.0, and that NetworkX gives.
"""

import math
import random
from typing import TypeAlias

import numpy as np

from iterlearn.base.arrays import Array, Rng

Ties: TypeAlias = tuple[Array, Array]  # the two ends of each

AS_NETWORKX = 100_000


def ring_ties(size: int, neighbours: int) -> Ties:
    """Each seat with its next neighbour, then each with its second, and so on."""
    seats = np.arange(size, dtype=np.int32)
    steps = range(1, neighbours // 2 + 1)
    return np.tile(seats, len(steps)), np.concatenate([np.roll(seats, -step) for step in steps])


def grid_ties(rows: int, columns: int, periodic: bool) -> Ties:
    seats = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    ends = []
    for lines in (seats, seats.T):
        count = len(lines) if periodic and len(lines) > 2 else len(lines) - 1
        ends.append((lines[:count].ravel(), np.roll(lines, -1, axis=0)[:count].ravel()))
    return joined(ends)


def joined(parts: list[Ties]) -> Ties:
    return np.concatenate([x for x, _ in parts]), np.concatenate([y for _, y in parts])


def random_ties(size: int, chance: float, seed: int) -> Ties:
    """Pairs are numbered (1, 0), (2, 0), (2, 1), (3, 0) and so on."""
    pair = _successes(size * (size - 1) // 2, chance, seed)
    later = ((1 + np.sqrt(1 + 8.0 * pair)) / 2).astype(np.int64)
    later -= later * (later - 1) // 2 > pair  # where the root was rounded up
    return later, pair - later * (later - 1) // 2


def crossing_ties(size: int, others: int, chance: float, seed: int) -> Ties:
    first, second = np.divmod(_successes(size * others, chance, seed), others)
    return first, second


def _successes(trials: int, chance: float, seed: int) -> Array:
    """Which trials succeed, found from the geometric gaps between them."""
    if not 1e-15 < chance < 1:  # below that, 1 − chance rounds to 1
        return np.arange(trials if chance >= 1 else 0)
    source, scale, place = random.Random(seed), math.log(1 - chance), -1
    if trials * chance < 1000:
        found = []
        while (place := place + 1 + int(math.log(1 - source.random()) / scale)) < trials:
            found.append(place)
        return np.array(found, dtype=np.int64)
    same = np.random.RandomState()  # the same numbers, many at a time
    same.set_state(("MT19937", np.array(source.getstate()[1][:-1], np.uint32), 624, 0, 0.0))
    parts = []
    while place < trials:
        gaps = np.log(1 - same.random_sample(min(int(trials * chance) + 100, 2**22))) / scale
        parts.append(place + (1 + gaps.astype(np.int64)).cumsum())
        place = int(parts[-1][-1])
    places = np.concatenate(parts)
    return places[: places.searchsorted(trials)]


def small_world_ties(size: int, neighbours: int, chance: float, seed: int) -> Ties:
    """In the ring's order, a tie may move its far end to any seat that its near end lacks."""
    near, far = ring_ties(size, neighbours)
    if size > AS_NETWORKX:
        _rewire_at_once(near, far, size, chance, np.random.default_rng(seed))
        return near, far
    source, bits = random.Random(seed), size.bit_length()
    known: dict[int, set[int]] = {}  # a seat and its neighbours, for those that were touched

    def around(seat: int) -> set[int]:
        if seat not in known:
            reach = range(seat - neighbours // 2, seat + neighbours // 2 + 1)
            known[seat] = {other % size for other in reach}
        return known[seat]

    for tie in range(len(near)):
        if source.random() >= chance:
            continue
        seat, old = int(near[tie]), int(far[tie])
        taken, draw = around(seat), source.getrandbits
        if len(taken) == size:  # nowhere to go, which NetworkX sees after two tries
            for _ in range(2):
                source.randrange(size)
            continue
        while (new := draw(bits)) in taken or new >= size:
            pass
        taken.add(new)
        around(new).add(seat)
        taken.remove(old)
        around(old).remove(seat)
        far[tie] = new
    return near, far


def _rewire_at_once(near: Array, far: Array, size: int, chance: float, rng: Rng) -> None:
    """The same law. Every end is drawn at once, and drawn again if it was taken by its turn."""
    moves = np.concatenate([rng.random(size) < chance for _ in range(len(near) // size)])
    (ties,) = moves.nonzero()
    seats, ends = near[ties].astype(np.int64), rng.integers(size, size=len(ties))
    while True:
        forward = (ends - seats) % size
        steps = np.minimum(forward, size - forward)
        taken = steps == 0
        (close,) = ((steps > 0) & (steps <= len(near) // size)).nonzero()
        own = (steps[close] - 1) * size + np.where(forward == steps, seats, ends)[close]
        taken[close] = ~moves[own] | (own >= ties[close])  # the ring's tie is still there
        pairs = np.minimum(seats, ends) * size + np.maximum(seats, ends)
        repeated = np.sort(pairs[~taken])
        (rivals,) = (np.isin(pairs, repeated[1:][np.diff(repeated) == 0]) & ~taken).nonzero()
        taken[np.delete(rivals, np.unique(pairs[rivals], return_index=True)[1])] = True
        if not taken.any():
            far[ties] = ends
            return
        ends[taken] = rng.integers(size, size=taken.sum())
