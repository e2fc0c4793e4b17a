"""A scenario as a function of its free keys, and the estimates of those keys."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory
from iterlearn.fitting.search import IMPOSSIBLE, Search
from iterlearn.results.format import Info
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, ScenarioLike, adjusted, as_scenario, single
from iterlearn.scenario.ranges import Range

Bounds: TypeAlias = Mapping[str, tuple[float, float]]

AT_BOUND = "it sits at its bound"
UNIDENTIFIED = "the data do not identify it"
_MOST_KEYS = 12
_NOT_OF_THE_MODEL = ("title", "generations", "replicates", "seed", "engine", "record")


def unswept(scenario: ScenarioLike, keys: Iterable[str]) -> Scenario:
    """One scenario. A swept key that the fit sets for itself is taken out of the sweep."""
    scenario = as_scenario(scenario)
    return single(scenario.set({f"sweep.{key}": None for key in keys if key in scenario.sweep}))


def middles(free: Bounds) -> dict[str, float]:
    """A value for each key that is likely to be possible, and whole if there is room."""
    for key, (low, high) in free.items():
        if not -math.inf < low < high < math.inf:
            raise InputError("needs a key of the model, with LOW below HIGH.", f"--free {key}")
    return {key: round((a + b) / 2) if b - a >= 2 else b for key, (a, b) in free.items()}


class FreeKeys:
    """A point has a coordinate for each key: its value or, if that spans powers of ten, its log."""

    def __init__(self, base: Scenario, free: Bounds) -> None:
        if len(free) > _MOST_KEYS:
            raise InputError(f"takes at most {_MOST_KEYS} keys.", "--free")
        for key in (key for key in free if key.partition(".")[0] in _NOT_OF_THE_MODEL):
            raise InputError("is no number of the model, so it cannot be fitted.", f"--free {key}")
        self.base, self.keys, others = base, list(free), middles(free)
        self._ranges = [Range.of(base, key, *free[key], "--free", others) for key in free]
        self.whole = np.array([x.whole for x in self._ranges], dtype=bool)
        self._logs = [not x.whole and 0 < 100 * x.low <= x.high for x in self._ranges]
        self.low = self.point({x.key: x.low for x in self._ranges})
        self.high = self.point({x.key: x.high for x in self._ranges})

    def point(self, values: Mapping[str, float]) -> Array:
        pairs = zip(self.keys, self._logs, strict=True)
        return np.array([math.log(values[k]) if log else values[k] for k, log in pairs], float)

    def values(self, point: Iterable[float]) -> dict[str, float]:
        found: dict[str, float] = {}
        for x, span, log in zip(point, self._ranges, self._logs, strict=True):
            value = float(f"{math.exp(x):.14g}") if log else float(x)
            found[span.key] = round(value) if span.whole else min(max(value, span.low), span.high)
        return found

    def at(self, point: Array) -> Scenario:
        return adjusted(self.base, self.values(point))

    def estimate(self, height: Callable[[Scenario], float], seed: int) -> tuple[Array, Info]:
        """The point whose scenario has the greatest `height`, and each key's row of results."""

        def log_likelihood(point: Array) -> float:
            try:
                return max(IMPOSSIBLE, height(self.at(point)))
            except NoTheory:
                raise
            except InputError:  # values that clash, such as a shock that stops before it starts
                return IMPOSSIBLE

        search = Search(log_likelihood, self.low, self.high, self.whole)
        search.maximise(seed)
        build(self.at(search.best[0]))  # if no point was possible, this says why
        intervals = np.reshape(search.intervals(), (-1, 2))
        return search.best[0], self._described(search.best[0], *intervals.T)

    def _described(self, point: Array, lows: Array, highs: Array) -> Info:
        rows, named = {}, {"estimate": point, "low": lows, "high": highs}
        for i, key in enumerate(self.keys):
            near = 0 if self.whole[i] else 1e-3 * (self.high[i] - self.low[i])
            reaches = int(lows[i] <= self.low[i] + near) + int(highs[i] >= self.high[i] - near)
            note = ("", "its interval reaches a bound", UNIDENTIFIED)[reaches]
            if reaches == 1 and min(point[i] - self.low[i], self.high[i] - point[i]) <= near:
                note = AT_BOUND
            rows[key] = {name: self.values(x)[key] for name, x in named.items()} | {"note": note}
        return rows


def remarks(parameters: Info) -> str:
    """Sentences for a verdict, on keys whose estimates should not be read as they stand."""
    words = {
        AT_BOUND: " {} sits at its bound, {:.4g}, so the best value may lie beyond it.",
        UNIDENTIFIED: " The data do not identify {}.",
    }
    return "".join(words.get(x["note"], "").format(k, x["estimate"]) for k, x in parameters.items())
