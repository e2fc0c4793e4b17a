"""The test of a null: how often corpora drawn from it favour the whole model as much as ours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError, NoTheory
from iterlearn.fitting.free import FreeKeys
from iterlearn.fitting.likelihood import LOG_SIZES, drawn_counts
from iterlearn.fitting.trajectories import Corpora, Course, Design
from iterlearn.results.format import Info
from iterlearn.scenario.data import Scenario

_FIRST_POINTS = 32  # for each coordinate, spread evenly
_LATER_POINTS = 224  # for each coordinate, where corpora have their peaks
_MOST_DRAWN = 20_000_000  # counts, in the search for corpora that changed as far
_BATCH = 500_000
FEWEST = 19  # corpora, below which no p can reach 0.05
_TIE = 0.01  # in log-likelihood, about the precision of the peaks


def change(design: Design, counts: Array) -> Array:
    """How far apart the rates of the first and the last generation with tokens are."""
    totals, generations = design.totals, design.generations
    ends = [generations == pick(generations[totals > 0]) for pick in (np.min, np.max)]
    first, last = (counts[..., rows].sum(axis=-1) / totals[rows].sum() for rows in ends)
    return np.asarray(np.abs(last - first))


def reaches(design: Design, counts: Array, least: float) -> Array:
    """Whether each corpus changed by at least that much."""
    return np.asarray(change(design, counts) >= least - 1e-12)


@dataclass
class Bootstrap:
    """`free` are the whole model's keys, of which the null has some `held`.

    `p_changed` is among the corpora that reach `least_change`, or with None our own change.
    """

    free: FreeKeys
    held: Mapping[str, float]
    course: Callable[[Scenario], Course]
    design: Design
    overdispersed: bool
    least_change: float | None = None

    @property
    def points(self) -> int:
        """How many times `test` asks for a course."""
        coordinates = 2 * (len(self.free.keys) + self.overdispersed) - len(self.held)
        return coordinates * (_FIRST_POINTS + _LATER_POINTS) + 3

    def test(
        self, counts: Array, null: Mapping[str, float], log_size: float | None, size: int, rng: Rng
    ) -> Info:
        """`null` has the estimate of every key. Each p counts our own corpus among the `size`."""
        start, ours = self.free.point(null), float(change(self.design, counts))
        least = ours if self.least_change is None else self.least_change
        plain, changed, share = self._drawn(
            self.course(self.free.at(start)), least, log_size, size, rng
        )
        corpora = Corpora(self.design, np.vstack([counts, plain, changed]))
        # The log size of the beta-binomial is one more coordinate.
        start, moving = (
            np.append(start, log_size or 0),
            [key not in self.held for key in self.free.keys],
        )
        points = np.tile(start, (len(corpora.counts), 1))
        peaks = self._heights(corpora, start)
        self._raise(corpora, points, peaks, np.array([*moving, self.overdispersed]), rng)
        under_null = peaks.copy()
        self._raise(
            corpora, points, peaks, np.array([True] * len(moving) + [self.overdispersed]), rng
        )
        gains = peaks - under_null
        as_great = gains[1:] >= gains[0] - _TIE
        return {
            "p": float((as_great[:size].sum() + 1) / (size + 1)),
            "p_changed": float((as_great[size:].sum() + 1) / (len(changed) + 1))
            if len(changed) >= FEWEST
            else None,
            "histories": size,
            "histories_changed": len(changed),
            "change": ours,
            "least_change": least,
            "chance_of_change": share,
        }

    def _drawn(
        self, course: Course, least: float, log_size: float | None, size: int, rng: Rng
    ) -> tuple[Array, Array, float]:
        """Corpora from the null, others that reach the `least` change, and the share that do."""

        def draw(histories: int) -> Array:
            rates = course.rates(self.design, histories, rng)
            return drawn_counts(self.design.totals, rates, log_size, rng)

        rows = len(self.design.totals)
        changed, tried, batch = np.empty((0, rows)), 0, max(_BATCH // rows, 1)
        while len(changed) < size and tried * rows < _MOST_DRAWN:
            more, tried = draw(batch), tried + batch
            changed = np.vstack([changed, more[reaches(self.design, more, least)]])
        return draw(size), changed[:size], len(changed) / tried

    def _heights(self, corpora: Corpora, point: Array) -> Array:
        try:
            course = self.course(self.free.at(point[:-1]))
        except NoTheory:
            raise
        except InputError:  # values that clash
            return np.full(len(corpora.counts), -np.inf)
        return course.heights(corpora, float(point[-1]) if self.overdispersed else None)

    def _raise(
        self, corpora: Corpora, points: Array, peaks: Array, moving: Array, rng: Rng
    ) -> None:
        """Moves each corpus's point to its peak, along the `moving` coordinates.

        A search for each corpus would take hours, since a scenario is solved at every point. So
        all corpora try every point: first even ones, and then, as in differential evolution, one's
        best point plus a part of the difference between two others'. Ours gets no favour.
        """
        low, high = np.append(self.free.low, LOG_SIZES[0]), np.append(self.free.high, LOG_SIZES[1])
        count, fixed = int(moving.sum()), points[0].copy()

        def attempt(point: Array) -> None:
            point = np.where(moving, np.clip(point, low, high), fixed)
            heights = self._heights(corpora, point)
            points[heights > peaks] = point
            np.maximum(peaks, heights, out=peaks)

        if not count:
            return
        for unit in qmc.Halton(len(low), rng=rng).random(_FIRST_POINTS * count):
            attempt(low + unit * (high - low))
        for reach in np.geomspace(0.5, 0.05, _LATER_POINTS * count):
            own, one, other = points[rng.integers(len(points), size=3)]
            spread = np.abs(one - other) + reach**2 * (high - low) / 4
            attempt(own + reach * spread * rng.standard_normal(len(own)))
