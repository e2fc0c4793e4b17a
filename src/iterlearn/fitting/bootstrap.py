"""Tests a null hypothesis by a parametric bootstrap of the likelihood ratio.

The null holds some of the model's free keys at fixed values. Many corpora are drawn from it, and
both the null and the full model are fitted to each. The p value is the share of corpora on which
the full model gains at least as much log-likelihood as it does on the observed corpus.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from iterlearn.base import limits
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError, NoTheory
from iterlearn.fitting.free import FreeKeys
from iterlearn.fitting.likelihood import LOG_CONCENTRATION_BOUNDS, draw_counts
from iterlearn.fitting.trajectories import Corpora, Design, Trajectory
from iterlearn.results.format import Info
from iterlearn.scenario.data import Scenario

FEWEST_CORPORA = 19  # with fewer, no p can be as low as 0.05

# For each coordinate that it varies, a search tries this many points of each kind.
_EVEN_POINTS = 32
_REFINING_POINTS = 224

# These limit the counts (corpora × rows) that are drawn to find corpora that changed enough.
_MOST_COUNTS = 20_000_000
_COUNTS_PER_BATCH = 500_000

_MOST_NUMBERS = 100_000_000  # counts and states, over all the corpora that are kept

_TIE = 0.01  # log-likelihoods this close are equal, since the maxima are no more precise


def check_size(size: int, design: Design, states: int = 0) -> None:
    """Refuse a bootstrap whose two sets of up to `size` corpora would need too much memory.

    Each corpus holds a count for each row, and a probability for each of the null's `states`.
    """
    rows = len(design.totals)
    corpora = size + min(size, _MOST_COUNTS // rows)
    cure = "Use fewer corpora, or add up rows of the same date."
    if states > rows:
        cure = "Use fewer corpora, seats or generations."
    limits.within(corpora * (rows + states), _MOST_NUMBERS, "numbers", cure, "bootstrap")


def rate_change(design: Design, counts: Array) -> Array:
    """Return the absolute change in the observed rate, from the first generation to the last.

    Generations without tokens are ignored. `counts` is (..., rows), and the result is (...).
    """
    totals, generations = design.totals, design.generations

    def rate_in(generation: int) -> Array:
        rows = generations == generation
        return np.asarray(counts[..., rows].sum(axis=-1) / totals[rows].sum())

    sampled = generations[totals > 0]
    return np.asarray(np.abs(rate_in(sampled.max()) - rate_in(sampled.min())))


def changed_enough(design: Design, counts: Array, least_change: float) -> Array:
    """Tell for each corpus in `counts` (..., rows) whether its rate changed by that much."""
    return np.asarray(rate_change(design, counts) >= least_change - 1e-12)


@dataclass
class Bootstrap:
    """The test of one null hypothesis.

    A point here is a point of `free`, with the log concentration as one more coordinate at the
    end. That coordinate is ignored unless the corpus is overdispersed.

    Attributes:
        free: The free keys of the full model.
        held: The values at which the null holds some of those keys.
        trajectory_of: The function that solves a scenario.
        design: The dates and sizes of the observed rows, which every drawn corpus shares.
        overdispersed: Whether counts are beta-binomial.
        least_change: `p_changed` is computed among corpora whose rate changed by this much.
            None stands for the change in the observed corpus.
    """

    free: FreeKeys
    held: Mapping[str, float]
    trajectory_of: Callable[[Scenario], Trajectory]
    design: Design
    overdispersed: bool
    least_change: float | None = None

    @property
    def evaluations(self) -> int:
        """The number of scenarios that `test` is expected to solve, for the progress bar."""
        full_coordinates = len(self.free.keys) + self.overdispersed
        null_coordinates = full_coordinates - len(self.held)
        return (full_coordinates + null_coordinates) * (_EVEN_POINTS + _REFINING_POINTS) + 3

    def test(
        self,
        counts: Array,
        null_values: Mapping[str, float],
        log_concentration: float | None,
        size: int,
        rng: Rng,
    ) -> Info:
        """Run the test, and return its entries for `null` in fit.json.

        Args:
            counts: The observed counts, shape (rows,).
            null_values: The value of every free key under the fitted null, held or estimated.
            log_concentration: Its estimate under the null, or None for binomial counts.
            size: How many corpora to draw for each of the two p values.
            rng: The source of the corpora, and of the points that the searches try.
        """
        null_point = self.free.point(null_values)
        observed_change = float(rate_change(self.design, counts))
        least_change = observed_change if self.least_change is None else self.least_change
        null_trajectory = self.trajectory_of(self.free.scenario(null_point))
        unselected, changed, share_changed = self._draw_corpora(
            null_trajectory, least_change, log_concentration, size, rng
        )
        corpora = Corpora(self.design, np.vstack([counts, unselected, changed]))
        start = np.append(null_point, log_concentration or 0)
        gains = self._gains_over_null(corpora, start, rng)
        observed_gain, drawn_gains = gains[0], gains[1:]
        as_extreme = drawn_gains >= observed_gain - _TIE
        return {
            "p": _p_value(as_extreme[:size]),
            "p_changed": _p_value(as_extreme[size:]) if len(changed) >= FEWEST_CORPORA else None,
            "histories": size,
            "histories_changed": len(changed),
            "change": observed_change,
            "least_change": least_change,
            "chance_of_change": share_changed,
        }

    def _draw_corpora(
        self,
        trajectory: Trajectory,
        least_change: float,
        log_concentration: float | None,
        size: int,
        rng: Rng,
    ) -> tuple[Array, Array, float]:
        """Draw two sets of corpora from the null: any at all, and those that changed enough.

        Returns:
            The first set's counts (size, rows), the second's (at most size, rows), and the share
            of drawn corpora that changed enough.
        """

        def draw(histories: int) -> Array:
            rates = trajectory.draw_rates(self.design, histories, rng)
            return draw_counts(self.design.totals, rates, log_concentration, rng)

        rows = len(self.design.totals)
        batch_size = max(_COUNTS_PER_BATCH // rows, 1)
        changed, drawn = np.empty((0, rows)), 0
        while len(changed) < size and drawn * rows < _MOST_COUNTS:
            batch = draw(batch_size)
            drawn += batch_size
            changed = np.vstack([changed, batch[changed_enough(self.design, batch, least_change)]])
        return draw(size), changed[:size], len(changed) / drawn

    def _gains_over_null(self, corpora: Corpora, start: Array, rng: Rng) -> Array:
        """Return the full model's maximum log-likelihood less the null's, shape (corpora,)."""
        free_in_null = [key not in self.held for key in self.free.keys] + [self.overdispersed]
        free_in_full = [True] * len(self.free.keys) + [self.overdispersed]
        best_points = np.tile(start, (len(corpora.counts), 1))
        maxima = self._log_likelihoods(corpora, start)
        self._maximise(corpora, best_points, maxima, np.array(free_in_null), rng)
        null_maxima = maxima.copy()
        self._maximise(corpora, best_points, maxima, np.array(free_in_full), rng)
        return np.asarray(maxima - null_maxima)

    def _log_likelihoods(self, corpora: Corpora, point: Array) -> Array:
        """Return every corpus's log-likelihood at one point, shape (corpora,)."""
        try:
            trajectory = self.trajectory_of(self.free.scenario(point[:-1]))
        except NoTheory:
            raise
        except InputError:  # values that clash, such as a shock that stops before it starts
            return np.full(len(corpora.counts), -np.inf)
        log_concentration = float(point[-1]) if self.overdispersed else None
        return trajectory.log_likelihoods(corpora, log_concentration)

    def _maximise(
        self, corpora: Corpora, best_points: Array, maxima: Array, varied: Array, rng: Rng
    ) -> None:
        """Search for every corpus's maximum, and update `best_points` and `maxima` in place.

        A separate search for each corpus would take hours, since a scenario is solved at every
        point. So each point is tried on all corpora at once, and the observed corpus is treated
        like the others. The first points are spread evenly. Each later one is a random step from
        some corpus's best point, scaled by the distance between two others' best points, as in
        differential evolution.

        Args:
            corpora: The corpora to fit.
            best_points: Each corpus's best point so far, shape (corpora, coordinates).
            maxima: The log-likelihoods at those points, shape (corpora,).
            varied: Whether each coordinate may change, shape (coordinates,).
            rng: The source of the points.
        """
        dimensions = int(varied.sum())
        if not dimensions:
            return
        low = np.append(self.free.low, LOG_CONCENTRATION_BOUNDS[0])
        high = np.append(self.free.high, LOG_CONCENTRATION_BOUNDS[1])
        fixed_values = best_points[0].copy()

        def try_point(point: Array) -> None:
            point = np.where(varied, np.clip(point, low, high), fixed_values)
            log_likelihoods = self._log_likelihoods(corpora, point)
            best_points[log_likelihoods > maxima] = point
            np.maximum(maxima, log_likelihoods, out=maxima)

        for fractions in qmc.Halton(len(low), rng=rng).random(_EVEN_POINTS * dimensions):
            try_point(low + fractions * (high - low))
        for step_size in np.geomspace(0.5, 0.05, _REFINING_POINTS * dimensions):
            centre, one, other = best_points[rng.integers(len(best_points), size=3)]
            # The second term keeps the search moving where the two points coincide.
            spread = np.abs(one - other) + step_size**2 * (high - low) / 4
            try_point(centre + step_size * spread * rng.standard_normal(len(centre)))


def _p_value(as_extreme: Array) -> float:
    """Return the share of corpora that are as extreme as the observed one, counting it too."""
    return float((as_extreme.sum() + 1) / (len(as_extreme) + 1))
