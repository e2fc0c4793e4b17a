"""A global search over a surface with cliffs and several peaks, and profile intervals on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import optimize, special

from iterlearn.base.arrays import Array, Rng

LEVEL = 0.95
DROP = float(special.ndtri((1 + LEVEL) / 2)) ** 2 / 2  # 1.92 in log-likelihood
IMPOSSIBLE = -1e18
_EVERY_INTEGER = 30  # a range up to this long is profiled at each value


@dataclass
class Search:
    """Remembers every point tried, so that a second peak met on the way is never forgotten."""

    log_likelihood: Callable[[Array], float]
    low: Array
    high: Array
    whole: Array
    tried: dict[tuple[float, ...], float] = field(default_factory=dict)

    def value(self, point: Array) -> float:
        point = np.clip(np.where(self.whole, np.round(point), point), self.low, self.high)
        if (key := tuple(point.tolist())) not in self.tried:
            self.tried[key] = self.log_likelihood(point)
        return self.tried[key]

    @property
    def best(self) -> tuple[Array, float]:
        point = max(self.tried, key=self.tried.__getitem__)
        return np.array(point), self.tried[point]

    def maximise(self, seed: int) -> None:
        for rng in np.random.default_rng(seed).spawn(2 if len(self.low) else 0):
            self._climb(self._evolve(rng), None)
        for index in np.flatnonzero(self.whole & (self.high - self.low <= _EVERY_INTEGER)):
            for value in np.arange(self.low[index], self.high[index] + 1):
                # Start from the best point seen so far at this value, or failing that, near it.
                start = max(self.tried, key=lambda p: (-abs(p[index] - value), self.tried[p]))
                self._profile(int(index), value, np.array(start))
        self._climb(self.best[0] if self.tried else self.low, None)

    def _evolve(self, rng: Rng) -> Array:
        try:
            found = optimize.differential_evolution(
                lambda point: -self.value(point),
                list(zip(self.low, self.high, strict=True)),
                strategy="rand1bin",
                maxiter=20 * len(self.low),
                popsize=12,
                tol=0,
                atol=0.5,
                recombination=0.9,
                rng=rng,
                polish=False,
                integrality=self.whole,
            )
        except RuntimeError as error:  # SciPy wraps the ValueErrors of the function that it calls
            raise error.__cause__ or error from None
        return np.asarray(found.x)

    def _slide(self, start: Array, moving: Array) -> tuple[Array, float]:
        """A local search over the continuous keys."""
        if not moving.any():
            return start, self.value(start)
        low, span = self.low[moving], (self.high - self.low)[moving]

        def place(unit: Array) -> Array:
            point = start.copy()
            point[moving] = low + span * unit
            return point

        unit = np.clip((start[moving] - low) / span, 0, 1)
        steps = np.eye(len(unit) + 1, len(unit), -1) * np.where(unit < 0.5, 0.02, -0.02)
        found = optimize.minimize(
            lambda unit: -self.value(place(unit)),
            unit,
            method="Nelder-Mead",
            bounds=[(0, 1)] * len(unit),
            options={"initial_simplex": unit + steps, "xatol": 1e-4, "fatol": 1e-3},
        )
        return place(found.x), -found.fun

    def _climb(self, start: Array, held: int | None) -> tuple[Array, float]:
        """Slide, and step the whole-numbered keys for as long as that helps."""
        free = np.arange(len(start)) != held
        point, height = self._slide(start, free & ~self.whole)
        for index in np.flatnonzero(free & self.whole):
            for way in (1, -1):
                stride = 1  # it doubles for as long as that helps
                while stride:
                    moved = point + way * stride * (np.arange(len(point)) == index)
                    higher = -math.inf
                    if self.low[index] <= moved[index] <= self.high[index]:
                        moved, higher = self._slide(moved, free & ~self.whole)
                    if higher > height + 1e-6:
                        point, height, stride = moved, higher, 2 * stride
                    else:
                        stride = 1 if stride > 1 else 0
        return point, height

    def _profile(self, index: int, value: float, start: Array) -> tuple[Array, float]:
        return self._climb(np.where(np.arange(len(start)) == index, value, start), index)

    def intervals(self) -> list[tuple[float, float]]:
        """For each key, the span of values whose profile is within DROP of the peak."""
        for _ in range(3):
            peak = self.best[1]
            spans = [(self._edge(i, -1), self._edge(i, 1)) for i in range(len(self.low))]
            if self.best[1] < peak + 0.01:
                break
            self._climb(self.best[0], None)  # profiling found a higher peak, so start again
        return spans

    def _edge(self, index: int, way: int) -> float:
        floor = self.best[1] - DROP
        good = [point for point, height in self.tried.items() if height >= floor]
        inside = np.array(max(good, key=lambda point: way * point[index]))
        end = (self.high if way > 0 else self.low)[index]
        step = (
            1
            if self.whole[index]
            else max(np.ptp([p[index] for p in good]) / 8, abs(end - inside[index]) / 1000)
        )
        resolution, outside = (1 if self.whole[index] else step / 16), math.nan
        below = IMPOSSIBLE  # the height at `outside`
        while inside[index] != end and not abs(outside - inside[index]) <= resolution:
            if math.isnan(outside):
                value, step = inside[index] + way * min(step, abs(end - inside[index])), 2 * step
                value = end if abs(end - value) < resolution / 2 else value
            else:
                value = (inside[index] + outside) / 2
                value = round(value) if self.whole[index] else value
            point, height = self._profile(index, value, inside)
            inside, outside = (point, outside) if height >= floor else (inside, value)
            below = below if height >= floor else height
        if self.whole[index] or math.isnan(outside):
            return float(inside[index])
        above = self.value(inside)
        return float(np.interp(floor, [below, above], [outside, inside[index]]))
