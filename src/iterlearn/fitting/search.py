"""Maximises a log-likelihood within bounds, and finds profile-likelihood intervals.

The log-likelihood may have jumps and several peaks, so no method here uses gradients. A point is
an array of shape (coordinates,). The profile of a coordinate at some value is the highest
log-likelihood that the other coordinates can reach while it is held at that value.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from iterlearn.base.arrays import Array, Rng

LEVEL = 0.95  # the coverage of every interval
# An interval ends where the profile has fallen this far below the maximum: 1.92 for 95%.
DROP = float(special.ndtri((1 + LEVEL) / 2)) ** 2 / 2
IMPOSSIBLE = -1e18  # it stands for ln 0, since SciPy's optimisers need finite values
_SHORT_RANGE = 30  # an integer coordinate with a range up to this is profiled at every value


class Trial(NamedTuple):
    """A point that was tried, with its log-likelihood."""

    point: Array
    log_likelihood: float


@dataclass
class Search:
    """One search: call `maximise`, and then read `best` and `intervals()`.

    Attributes:
        log_likelihood: The function of a point to maximise.
        low: The lower bounds, shape (coordinates,).
        high: The upper bounds, with the same shape.
        is_integer: Whether each coordinate takes only whole numbers, with the same shape.
        tried: The log-likelihood of every point so far, so that no peak is ever forgotten.
    """

    log_likelihood: Callable[[Array], float]
    low: Array
    high: Array
    is_integer: Array
    tried: dict[tuple[float, ...], float] = field(default_factory=dict)

    def _evaluate(self, point: Array) -> float:
        """Return the log-likelihood at the nearest allowed point, and remember it."""
        point = np.clip(np.where(self.is_integer, np.round(point), point), self.low, self.high)
        key = tuple(point.tolist())
        if key not in self.tried:
            self.tried[key] = self.log_likelihood(point)
        return self.tried[key]

    @property
    def best(self) -> Trial:
        """The best point tried so far."""
        point = max(self.tried, key=self.tried.__getitem__)
        return Trial(np.array(point), self.tried[point])

    def maximise(self, seed: int) -> None:
        """Search globally twice, try every value of short integer ranges, and refine the best."""
        global_searches = 2 if len(self.low) else 0
        for rng in np.random.default_rng(seed).spawn(global_searches):
            self._local_search(self._global_search(rng))
        has_short_range = self.is_integer & (self.high - self.low <= _SHORT_RANGE)
        for index in np.flatnonzero(has_short_range).tolist():
            for value in np.arange(self.low[index], self.high[index] + 1):
                self._profile(index, value, self._best_point_near(index, value))
        self._local_search(self.best.point if self.tried else self.low)

    def _best_point_near(self, index: int, value: float) -> Array:
        """Return the best of the tried points whose coordinate `index` is nearest to `value`."""
        nearest = max(self.tried, key=lambda point: (-abs(point[index] - value), self.tried[point]))
        return np.array(nearest)

    def _global_search(self, rng: Rng) -> Array:
        """Return a point near the highest peak that differential evolution can find."""
        try:
            optimum = optimize.differential_evolution(
                lambda point: -self._evaluate(point),
                list(zip(self.low, self.high, strict=True)),
                strategy="rand1bin",
                maxiter=20 * len(self.low),
                popsize=12,
                tol=0,
                atol=0.5,
                recombination=0.9,
                rng=rng,
                polish=False,
                integrality=self.is_integer,
            )
        except RuntimeError as error:  # SciPy wraps the ValueErrors of the function that it calls
            raise error.__cause__ or error from None
        return np.asarray(optimum.x)

    def _nelder_mead(self, start: Array, varied: Array) -> Trial:
        """Climb from `start` along the continuous coordinates that the mask `varied` marks."""
        if not varied.any():
            return Trial(start, self._evaluate(start))
        # Each coordinate is searched as a fraction of its range, so that one tolerance suits all.
        low, width = self.low[varied], (self.high - self.low)[varied]

        def point_at(fractions: Array) -> Array:
            point = start.copy()
            point[varied] = low + width * fractions
            return point

        initial = np.clip((start[varied] - low) / width, 0, 1)
        inward_steps = np.where(initial < 0.5, 0.02, -0.02)
        simplex = np.vstack([initial, initial + np.diag(inward_steps)])
        optimum = optimize.minimize(
            lambda fractions: -self._evaluate(point_at(fractions)),
            initial,
            method="Nelder-Mead",
            bounds=[(0, 1)] * len(initial),
            options={"initial_simplex": simplex, "xatol": 1e-4, "fatol": 1e-3},
        )
        return Trial(point_at(optimum.x), -optimum.fun)

    def _local_search(self, start: Array, held_index: int | None = None) -> Trial:
        """Climb from `start` to a nearby peak, without changing the coordinate `held_index`.

        Each integer coordinate is stepped up and then down for as long as that helps. After every
        step, the continuous coordinates are optimised again.
        """
        indices = np.arange(len(start))
        varied = indices != held_index
        continuous = varied & ~self.is_integer
        best = self._nelder_mead(start, continuous)
        for index in np.flatnonzero(varied & self.is_integer):
            for direction in (1, -1):
                stride = 1
                while stride:
                    moved = best.point + direction * stride * (indices == index)
                    trial = Trial(moved, -math.inf)
                    if self.low[index] <= moved[index] <= self.high[index]:
                        trial = self._nelder_mead(moved, continuous)
                    if trial.log_likelihood > best.log_likelihood + 1e-6:
                        best, stride = trial, 2 * stride
                    else:  # a long stride may have overshot, so only a failed stride of 1 ends it
                        stride = 1 if stride > 1 else 0
        return best

    def _profile(self, index: int, value: float, start: Array) -> Trial:
        """Hold the coordinate `index` at `value`, and optimise the others from `start`."""
        start = np.where(np.arange(len(start)) == index, value, start)
        return self._local_search(start, held_index=index)

    def intervals(self) -> list[tuple[float, float]]:
        """Return each coordinate's range of values whose profile is within DROP of the maximum."""
        for _ in range(3):
            maximum = self.best.log_likelihood
            intervals = [
                (self._interval_end(index, -1), self._interval_end(index, 1))
                for index in range(len(self.low))
            ]
            if self.best.log_likelihood < maximum + 0.01:
                break
            self._local_search(self.best.point)  # profiling met a higher peak, so start again
        return intervals

    def _interval_end(self, index: int, direction: int) -> float:
        """Find the lower (direction −1) or upper (+1) end of one coordinate's interval.

        From the outermost point known to be inside, it takes doubling steps until one lands
        outside or on the bound. It then bisects between the values inside and outside.
        """
        is_integer = self.is_integer[index]
        threshold = self.best.log_likelihood - DROP
        points_inside = [point for point, value in self.tried.items() if value >= threshold]
        inside = np.array(max(points_inside, key=lambda point: direction * point[index]))
        bound = self.high[index] if direction > 0 else self.low[index]
        step = resolution = 1.0
        if not is_integer:
            known_width = np.ptp([point[index] for point in points_inside])
            step = max(known_width / 8, abs(bound - inside[index]) / 1000)
            resolution = step / 16

        outside: float | None = None  # the nearest value known to lie outside the interval
        profile_outside = IMPOSSIBLE
        while inside[index] != bound:
            if outside is None:
                value = inside[index] + direction * min(step, abs(bound - inside[index]))
                step *= 2
                if abs(bound - value) < resolution / 2:
                    value = bound
            elif abs(outside - inside[index]) <= resolution:
                break
            else:
                middle = (inside[index] + outside) / 2
                value = round(middle) if is_integer else middle
            trial = self._profile(index, value, inside)
            if trial.log_likelihood >= threshold:
                inside = trial.point
            else:
                outside, profile_outside = value, trial.log_likelihood

        if is_integer or outside is None:
            return float(inside[index])
        profiles = [profile_outside, self._evaluate(inside)]
        return float(np.interp(threshold, profiles, [outside, inside[index]]))
