"""Finding out whether a user's function draws random numbers of its own.

iterlearn often works out an answer once and reuses it, for many learners or in theory. That would
give wrong numbers for a function that calls `np.random` or `random` behind its back.
"""

import random
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

_REPEATS = 16  # a fair coin gives the same side this many more times once in 65,536


def global_random_state() -> int:
    """Return a number that changes whenever `np.random` or `random` is drawn from."""
    return hash((random.getstate(), *map(_as_bytes, np.random.get_state())))  # noqa: NPY002


def _as_bytes(part: object) -> bytes:
    return np.asarray(part).tobytes()


def is_secretly_random(call: Callable[[], ArrayLike]) -> bool:
    """Repeat a call, and say whether its answers differ or it draws from a global generator.

    Watching the generators catches a function that departs from its usual answer only rarely.
    Another thread may draw from them too, so that counts only if it happens on every call.
    """
    first, always_drew = np.asarray(call(), dtype=float), True
    for _ in range(_REPEATS):
        before = global_random_state() if always_drew else None  # reading it is slow
        answer = np.asarray(call(), dtype=float)
        always_drew = always_drew and global_random_state() != before
        if not (
            np.array_equal(answer, first)  # the usual case, and much quicker to test
            or np.allclose(answer, first, rtol=1e-9, atol=1e-12, equal_nan=True)
        ):
            return True
    return always_drew
