"""Compile inner loops with Numba. Numba is slow to load, so only large runs import this module."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compile a function with Numba, and cache the machine code on disk where that is possible.

    The compiled function releases the GIL and does not check indices. It may fuse a multiplication
    with an addition, so its last digits can differ from NumPy's.
    """
    njit = partial(numba.njit, nogil=True, error_model="numpy", fastmath={"contract"})
    try:
        compiled = njit(cache=True)(function)
    except RuntimeError:  # No cache folder is writable, so each process compiles for itself.
        compiled = njit()(function)
    return cast(_Function, compiled)
