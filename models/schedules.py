"""Schedules: how many items each generation hears."""

from collections.abc import Callable
from typing import Any

import numpy as np

from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, brief
from iterlearn.base.fields import NonNegative, Number
from iterlearn.base.registry import Inputs, Kind, Registry
from iterlearn.models.spec import Spec

Schedule = Callable[[Spec], Array]


def whole_items(lengths: Any) -> Array:
    """max(1, ⌈length⌉), forgiving the few ulp by which 0.9 / 0.03 * 3 passes 90."""
    lengths = np.asarray(lengths, dtype=float)
    limits.within(lengths.max(), limits.ITEMS, "items in a lesson", "Shorten the lessons.")
    slack = np.minimum(np.abs(lengths) * 8 * np.finfo(float).eps, 0.25)
    return np.maximum(np.ceil(lengths - slack), 1).astype(np.int64)  # type: ignore[no-any-return]


def _make(kind: Kind, keys: dict[str, Any]) -> Schedule:
    def lengths(spec: Spec) -> Array:
        generations = np.arange(1, spec.generations + 1)
        with kind.blamed(keys), np.errstate(all="ignore"):
            if kind.batched:
                answer = kind.call({"generation": generations.astype(float), "world": spec}, keys)
            else:
                inputs = ({"generation": t, "world": spec} for t in generations.tolist())
                answer = [kind.call(one, keys) for one in inputs]
            values = np.array(answer, dtype=float)
        if values.shape != generations.shape:
            raise kind.fault(f"returned {brief(answer)}, not one number a generation", keys)
        if len(bad := np.flatnonzero(np.isnan(values) if kind.built_in else ~(values >= 0))):
            given = {"generation": int(bad[0]) + 1, **keys}
            raise kind.fault(f"returned {values[bad[0]]}, which is no number of items", given)
        return whole_items(np.maximum(values, 0))

    if not kind.wants:
        raise InputError(f"the {kind} must be a function of the generation.")
    return lengths


schedule: Registry[Schedule] = Registry(
    "schedule",
    _make,
    # `world` is the Spec, under the name that release 1.0 gave it, so that no user's key is taken.
    Inputs(("world",), main="generation"),
    doc="""Register a function from the generation, counted from 1, to the items in its lessons.

    Its other parameters become keys of `teaching.items`. The items are rounded up.

    Args:
        name: Its `kind` in scenarios. By default, its own name in lower case.
        batched: Whether it takes all the generations at once, as an array.

    Example:
        >>> @iterlearn.schedule
        ... def bottleneck(generation, usual=30):
        ...     return 2 if generation % 5 == 0 else usual
        >>> iterlearn.testing.check_schedule(bottleneck)
    """,
)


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
