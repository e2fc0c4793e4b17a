"""One seed, and a random stream for each kind of decision."""

from enum import IntEnum

import numpy as np

from iterlearn.base.arrays import Rng


class Stream(IntEnum):
    NETWORK = 0
    REPLICATE = 1  # on the Mesa engine
    BLOCK = 2  # on the array engine
    CREDIT = 3  # which teacher said which item, drawn only when someone asks


def seeds(seed: int, stream: Stream, *index: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=(int(stream), *index))


def generator(seed: int, stream: Stream, *index: int) -> Rng:
    return np.random.default_rng(seeds(seed, stream, *index))
