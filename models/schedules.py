"""Schedules: how many items each generation hears."""

from collections.abc import Callable
from typing import Any

import numpy as np

from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, brief
from iterlearn.base.fields import NonNegative, Number
from iterlearn.base.registry import Kind, Registry
from iterlearn.models.world import World

Schedule = Callable[[World], Array]


def whole_items(lengths: Any) -> Array:
    """max(1, ⌈length⌉), forgiving the few ulp by which 0.9 / 0.03 * 3 passes 90."""
    lengths = np.asarray(lengths, dtype=float)
    limits.within(lengths.max(), limits.ITEMS, "items in a lesson", "Shorten the lessons.")
    slack = np.minimum(np.abs(lengths) * 8 * np.finfo(float).eps, 0.25)
    return np.maximum(np.ceil(lengths - slack), 1).astype(np.int64)  # type: ignore[no-any-return]


def _make(kind: Kind, keys: dict[str, Any]) -> Schedule:
    def lengths(world: World) -> Array:
        generations = np.arange(1, world.generations + 1)
        extras = {"world": world} if "world" in kind.wants[1:] else {}
        with kind.blamed(keys), np.errstate(all="ignore"):
            if kind.batched:
                answer = kind.maker(generations.astype(float), **extras, **keys)
            else:
                answer = [kind.maker(t, **extras, **keys) for t in generations.tolist()]
            values = np.array(answer, dtype=float)
        if values.shape != generations.shape:
            raise kind.fault(f"returned {brief(answer)}, not one number a generation", keys)
        if len(bad := np.flatnonzero(np.isnan(values) | (values < 0) & (not kind.built_in))):
            given = {"generation": int(bad[0]) + 1, **keys}
            raise kind.fault(f"returned {values[bad[0]]}, which is no number of items", given)
        return whole_items(np.maximum(values, 0))

    if not kind.wants:
        raise InputError(f"the {kind} must be a function of the generation.")
    return lengths


schedule: Registry[Schedule] = Registry("schedule", _make, ("world",), positional=True)


@schedule(batched=True)
def log(generation: Array, scale: NonNegative = 1.0, offset: Number = 1.0) -> Array:
    """offset + scale · ln t."""
    return np.asarray(offset + scale * np.log(generation))


@schedule(batched=True)
def power(
    generation: Array, scale: NonNegative = 1.0, exponent: Number = 1.0, offset: Number = 0.0
) -> Array:
    """offset + scale · t^exponent."""
    return np.asarray(offset + scale * generation**exponent)
