"""Reads the influence that a run stored for its seats."""

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory
from iterlearn.results.data import ResultData


def influence_in(result: ResultData) -> Array:
    """Return each seat's influence, as (seats,), or raise an error that says why there is none."""
    if result.swept:
        raise InputError("this is a sweep. Choose a point first, with result.at({...}).")
    seats, point = result.seats, result.info["points"][0]
    if "no_influence" not in point:
        raise NoTheory("this result is from a release that stored no influence. Run it again.")
    if point["no_influence"]:
        raise NoTheory(point["no_influence"])
    return np.asarray(seats["influence"], dtype=float)
