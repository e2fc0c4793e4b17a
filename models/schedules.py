"""Schedules: how many items each generation hears."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, brief
from iterlearn.base.fields import NonNegative, Number
from iterlearn.base.registry import Inputs, Kind, Registry
from iterlearn.models.spec import Spec

Schedule = Callable[[Spec], Array]


def whole_items(lengths: ArrayLike) -> Array:
    """Round lesson lengths up to whole numbers of at least 1.

    A length that passes a whole number only by rounding error is not raised to the next one. For
    example, 0.9 / 0.03 * 3 gives 90 items.
    """
    unrounded = np.asarray(lengths, dtype=float)
    limits.within(unrounded.max(), limits.ITEMS, "items in a lesson", "Shorten the lessons.")
    slack = np.minimum(np.abs(unrounded) * 8 * np.finfo(float).eps, 0.25)
    return np.asarray(np.maximum(np.ceil(unrounded - slack), 1), dtype=np.int64)


def _make_schedule(kind: Kind, keys: dict[str, object]) -> Schedule:
    """Wrap a registered function and its scenario keys as a schedule whose answers are checked."""

    def lengths(spec: Spec) -> Array:
        """Return the lesson length of each generation from 1, with the shape (generations,)."""
        generations = np.arange(1, spec.generations + 1)
        with kind.blamed(keys), np.errstate(all="ignore"):
            if kind.batched:
                answer = kind.call({"generation": generations.astype(float), "world": spec}, keys)
            else:
                inputs = ({"generation": t, "world": spec} for t in generations.tolist())
                answer = [kind.call(one_generation, keys) for one_generation in inputs]
            values = np.array(answer, dtype=float)
        if values.shape != generations.shape:
            raise kind.fault(f"returned {brief(answer)}, not one number a generation", keys)
        # A built-in formula may dip below 0, but in a user's function that is probably a mistake.
        invalid = np.isnan(values) if kind.built_in else ~(values >= 0)
        if len(bad := np.flatnonzero(invalid)):
            given = {"generation": int(bad[0]) + 1, **keys}
            raise kind.fault(f"returned {values[bad[0]]}, which is no number of items", given)
        return whole_items(np.maximum(values, 0))

    if not kind.wants:
        raise InputError(f"the {kind} must be a function of the generation.")
    return lengths


schedule: Registry[Schedule] = Registry(
    "schedule",
    _make_schedule,
    # `world` is the Spec, under the name that release 1.0 gave it, so that no user's key is taken.
    Inputs(("world",), main="generation"),
    doc="""Register a function from the generation, counted from 1, to the items in its lessons.

    Its other parameters become keys of `teaching.items`. The items are rounded up.

    Args:
        name: What scenarios call it. By default, the function's or class's name in lower case.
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
    """Give generation t lessons of offset + scale · ln t items."""
    return np.asarray(offset + scale * np.log(generation))


@schedule(batched=True)
def power(
    generation: Array, scale: NonNegative = 1.0, exponent: Number = 1.0, offset: Number = 0.0
) -> Array:
    """Give generation t lessons of offset + scale · t^exponent items."""
    return np.asarray(offset + scale * generation**exponent)
