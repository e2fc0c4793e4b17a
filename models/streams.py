"""Making separate random streams from one seed, so that one kind of draw never shifts another."""

from enum import IntEnum

import numpy as np

from iterlearn.base.arrays import Rng


class Stream(IntEnum):
    """What a stream is used for."""

    NETWORK = 0
    REPLICATE = 1  # one replicate on the Mesa engine
    BLOCK = 2  # a block of replicates on the array engine
    ATTRIBUTION = 3  # which teacher said which item of pooled speech, drawn only if someone asks


def seeds(seed: int, stream: Stream, *index: int) -> np.random.SeedSequence:
    """Return the seed of one stream. `index` tells apart, say, the streams of two replicates."""
    return np.random.SeedSequence(seed, spawn_key=(int(stream), *index))


def generator(seed: int, stream: Stream, *index: int) -> Rng:
    """Return a generator that starts from `seeds` of the same arguments."""
    return np.random.default_rng(seeds(seed, stream, *index))
