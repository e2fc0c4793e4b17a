"""Varies the free keys of a scenario, which are those that a fit estimates."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory, argument_key
from iterlearn.fitting.search import IMPOSSIBLE, Search
from iterlearn.results.format import Info
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, ScenarioLike, adjusted, as_scenario, single
from iterlearn.scenario.ranges import Range

Bounds: TypeAlias = Mapping[str, tuple[float, float]]  # each key's lowest and highest value

# These are the notes that an estimate may carry.
AT_BOUND = "it sits at its bound"
REACHES_BOUND = "its interval reaches a bound"
UNIDENTIFIED = "the data do not identify it"

_MOST_KEYS = 12
_RUN_SETTINGS = ("title", "generations", "replicates", "seed", "engine", "record")


def without_sweep(scenario: ScenarioLike, keys: Iterable[str]) -> Scenario:
    """Remove from the sweep the `keys` that the fit sets itself, and refuse any other sweep."""
    scenario = as_scenario(scenario)
    return single(scenario.set({f"sweep.{key}": None for key in keys if key in scenario.sweep}))


def trial_values(free: Bounds) -> dict[str, float]:
    """Choose a value for each free key that is likely to be valid, to check a scenario with.

    A key may take only whole numbers. So the value is the rounded middle of a wide range, and the
    upper bound of a narrow one.
    """
    values = {}
    for key, (low, high) in free.items():
        if not -math.inf < low < high < math.inf:
            raise InputError(
                "needs a key of the model, with LOW below HIGH.", f"{argument_key('free')} {key}"
            )
        values[key] = round((low + high) / 2) if high - low >= 2 else high
    return values


class FreeKeys:
    """Translates between the values of the free keys and the points that a `Search` tries.

    A point has the shape (keys,). Each coordinate is a key's value, or the log of that value if
    the key is continuous and its bounds are positive and differ by a factor of 100 or more.

    Attributes:
        base: The scenario that supplies every other key.
        keys: The names of the free keys, in the order of the coordinates.
        is_integer: Whether each key takes only whole numbers, shape (keys,).
        low: The point at which every key has its lower bound.
        high: The point at which every key has its upper bound.
    """

    def __init__(self, base: Scenario, free: Bounds) -> None:
        if len(free) > _MOST_KEYS:
            raise InputError(f"takes at most {_MOST_KEYS} keys.", argument_key("free"))
        for key in free:
            if key.partition(".")[0] in _RUN_SETTINGS:
                problem = "is no number of the model, so it cannot be fitted."
                raise InputError(problem, f"{argument_key('free')} {key}")
        self.base, self.keys = base, list(free)
        other_values = trial_values(free)
        self._ranges = [
            Range.of(base, key, *free[key], argument_key("free"), other_values) for key in free
        ]
        self.is_integer = np.array([each.whole for each in self._ranges], dtype=bool)
        self._log_keys = {
            each.key for each in self._ranges if not each.whole and 0 < 100 * each.low <= each.high
        }
        self.low = self.point({each.key: each.low for each in self._ranges})
        self.high = self.point({each.key: each.high for each in self._ranges})

    def point(self, values: Mapping[str, float]) -> Array:
        """Return the point at which the keys have these values."""
        coordinates = [
            math.log(values[key]) if key in self._log_keys else values[key] for key in self.keys
        ]
        return np.array(coordinates, dtype=float)

    def values(self, point: Iterable[float]) -> dict[str, float]:
        """Return the value of each key at a point."""
        values: dict[str, float] = {}
        for coordinate, allowed in zip(point, self._ranges, strict=True):
            value = float(coordinate)
            if allowed.key in self._log_keys:
                value = float(f"{math.exp(value):.14g}")  # so that exp(ln 10) is exactly 10
            if allowed.whole:
                values[allowed.key] = round(value)
            else:
                values[allowed.key] = min(max(value, allowed.low), allowed.high)
        return values

    def scenario(self, point: Array) -> Scenario:
        """Return the base scenario with the free keys set to their values at a point."""
        return adjusted(self.base, self.values(point))

    def estimate(
        self, log_likelihood: Callable[[Scenario], float], seed: int
    ) -> tuple[Array, Info]:
        """Find the point whose scenario has the highest log-likelihood.

        Returns:
            That point, and for each key its `estimate`, its interval's `low` and `high`, and a
            `note` that is empty unless the bounds limit the result.
        """

        def log_likelihood_at(point: Array) -> float:
            try:
                return max(IMPOSSIBLE, log_likelihood(self.scenario(point)))
            except NoTheory:
                raise
            except InputError:  # values that clash, such as a shock that stops before it starts
                return IMPOSSIBLE

        search = Search(log_likelihood_at, self.low, self.high, self.is_integer)
        search.maximise(seed)
        build(self.scenario(search.best.point))  # if no point was valid, this raises the reason
        lows, highs = np.reshape(search.intervals(), (-1, 2)).T
        best = search.best.point  # read last, since finding the intervals may improve it
        estimates, low_values, high_values = map(self.values, (best, lows, highs))
        parameters = {
            key: {
                "estimate": estimates[key],
                "low": low_values[key],
                "high": high_values[key],
                "note": self._note(index, best[index], lows[index], highs[index]),
            }
            for index, key in enumerate(self.keys)
        }
        return best, parameters

    def _note(self, index: int, estimate: float, interval_low: float, interval_high: float) -> str:
        """Say how a key's bounds limit its estimate or interval, which are given as coordinates."""
        low, high = self.low[index], self.high[index]
        tolerance = 0 if self.is_integer[index] else 1e-3 * (high - low)
        reaches_low = interval_low <= low + tolerance
        reaches_high = interval_high >= high - tolerance
        if reaches_low and reaches_high:
            return UNIDENTIFIED
        if not (reaches_low or reaches_high):
            return ""
        return AT_BOUND if min(estimate - low, high - estimate) <= tolerance else REACHES_BOUND
