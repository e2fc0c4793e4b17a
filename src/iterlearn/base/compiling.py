"""Compiling a hot loop. Importing this loads Numba, so only large runs do."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba

_F = TypeVar("_F", bound=Callable[..., object])


def kernel(function: _F) -> _F:
    """It releases the GIL, checks no index, and may fuse a multiplication with an addition."""
    njit = partial(numba.njit, nogil=True, error_model="numpy", fastmath={"contract"})
    try:
        compiled = njit(cache=True)(function)
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        compiled = njit()(function)
    return cast(_F, compiled)
