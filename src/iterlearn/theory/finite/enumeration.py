"""A finite population as a Markov chain over all its states, which gives exact distributions."""

import warnings
from bisect import bisect
from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse, special

from iterlearn.agents.languages.capabilities import Proportions
from iterlearn.base import limits
from iterlearn.base.arrays import Array, one_hot
from iterlearn.base.histogram import Histogram, bin_of
from iterlearn.models.measures.base import Measure, PopulationBatch
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.measures.subsets import BySeats
from iterlearn.models.measures.usual import Faithful
from iterlearn.models.spec import Spec
from iterlearn.theory.base import Laws, MeasuredChain, Theory
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import change_points
from iterlearn.theory.finite.profiles import ProfileSolver, list_profiles, step_changes
from iterlearn.theory.finite.states import States, Step
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.seats import bernoulli_sd

_CHUNK = 1_000_000  # The most seats that are measured at once.
_LONGEST_WAIT = 1e10  # For a wait of more generations than this, rounding decides the answer.
_NARROW_BINS = 1000  # The number of bins that stand for a continuous rate.


class Enumeration(ProfileSolver):
    """The solver that lists every state of a small population and follows the chance of each."""

    supported_features = frozenset({"one teacher", "many teachers", "prefer", "shock", "stop"})

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        profiles = list_profiles(spec, budget)
        if profiles.sampled_rates and spec.seats > 1:
            raise none_because("rates that are sampled have an exact distribution only in a chain")
        states = States(spec, profiles, budget)
        if profiles.sampled_rates:
            return Theory("exact", {}, {}, _SampledRates(states, budget))
        return PopulationChain(states, budget).theory()


class PopulationChain(Laws):
    """The distribution of a finite population's state in every generation, and its measures.

    Attributes:
        history: The chance of each state, with the shape (generations + 1, states).
        agreed: The grammar that every seat holds in each state, or −1, with the shape (states,).
        stopped: Whether a replicate stops in each state, with the shape (states,).
    """

    def __init__(self, states: States, budget: Budget) -> None:
        self.spec, self.states, self.profiles = states.spec, states, states.profiles
        spec = self.spec
        self._measures = self._solvable_measures()
        languages = len(change_points(spec)) if spec.language_changes else 1
        width = measure_plan(spec).width
        measuring = sum(measure.slowness for measure in self._measures) + 2 * width
        per_state = languages * (measuring + spec.seats) + spec.generations * width / 8
        budget.spend(states.count * per_state, "there are too many measures", states.count * width)
        self._budget = budget
        self._values: dict[str, Array] = {}
        self._values_key: tuple[int, int] | None = None
        self.measures = list(self.values(0))
        self.agreed = np.concatenate([batch.agreed for batch in self._batches(0)])
        stop = spec.stop
        self.stopped = stop.reached(self.agreed) if stop else np.zeros(states.count, dtype=bool)
        self._compute_history()

    def _solvable_measures(self) -> list[Measure]:
        """Return the measures whose value is fixed by the population's state alone."""
        spec, allowed = self.spec, {"shares"}
        # The speech of a population that has stopped would belong to an earlier language.
        if not (spec.stop and spec.language_changes):
            allowed |= {"speakers", "seats"} if max(self.states.sizes) == 1 else {"speakers"}
        sample = next(self._batches(0))
        measures = [
            measure
            for measure in measure_plan(spec).overall
            if measure.reads in allowed and measure.is_repeatable(sample)
        ]
        subsets = spec.outcomes.subsets
        return [*measures, BySeats(measures, subsets)] if subsets else measures

    def _batches(self, t: int) -> Iterator[PopulationBatch]:
        """Yield one population for every state, in batches for generation t's measures."""
        rows = max(_CHUNK // self.spec.seats, 1)
        for start in range(0, self.states.count, rows):
            yield self.profiles.batch(t, self.states.seated(slice(start, start + rows)))

    def values(self, t: int) -> dict[str, Array]:
        """Return each measure's value in every state in generation t, with the shape (states,)."""
        now = self.spec.at(t)
        key = (id(now.language), id(now.network))
        if key != self._values_key:
            parts = [batch.measured(self._measures) for batch in self._batches(t)]
            self._values = {
                name: np.concatenate([part[name] for part in parts], dtype=float)
                for name in parts[0]
            }
            self._values_key = key
        return self._values

    def after(self, distribution: Array, step: Step) -> Array:
        """Advance a distribution over states by one step, in which stopped states stay put."""
        if not self.spec.stop:
            return step.after(distribution)
        return np.asarray(step.after(distribution * ~self.stopped) + distribution * self.stopped)

    def _compute_history(self) -> None:
        """Compute `history`, the chance of keeping each guarantee, and each type's means."""
        spec, states, profiles = self.spec, self.states, self.profiles
        change_generations = set(step_changes(spec))
        self.history = np.empty((spec.generations + 1, states.count))
        self.history[0] = states.start()
        names, additive = profiles.additive(0)
        averages = Averages(spec, states.groups, names)
        # Types' means come from newcomers, and a population that has stopped has none.
        by_type = averages.by_type and not spec.stop
        if by_type:
            founders = states.founders() / states.groups.sizes[:, None]
            averages.add(founders @ profiles.founding @ additive)
        allowed_states = self._allowed_states()
        surviving = {name: self.history[0] * allowed for name, allowed in allowed_states.items()}
        self._survival = {name: [distribution.sum()] for name, distribution in surviving.items()}
        for t in range(1, spec.generations + 1):
            if t in change_generations:
                self._step = states.step(t)
                additive = profiles.additive(t)[1] if by_type else additive
            self.history[t] = self.after(self.history[t - 1], self._step)
            for name, allowed in allowed_states.items():
                surviving[name] = self.after(surviving[name], self._step) * allowed
                self._survival[name].append(surviving[name].sum())
            if by_type:
                newcomers = np.einsum("x,kxgq->kgq", self.history[t - 1], self._step.newcomers)
                averages.newcomers(newcomers @ additive)
                averages.add(np.zeros((len(states.sizes), len(names))))  # Only types are read.
        self._by_type = averages.of_types() if by_type else {}

    def _allowed_states(self) -> dict[str, Array]:
        """Return, for each guarantee such as `survival`, which states satisfy it, as (states,)."""
        watched = [
            measure for measure in measure_plan(self.spec).overall if isinstance(measure, Faithful)
        ]
        watched = [
            measure for measure in watched if not (measure.delta and self.spec.language_changes)
        ]
        parts = [batch.measured(watched) for batch in self._batches(0)] if watched else [{}]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _spans(self) -> Iterator[tuple[slice, dict[str, Array]]]:
        """Yield each span of generations with the measures' values by state, which it shares."""
        spec = self.spec
        starts = [0] if spec.steady else [0, *change_points(spec)]
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            yield slice(start, end), self.values(start)

    def theory(self) -> Theory:
        """Return every measure's mean and standard deviation in each generation."""
        shape = (len(self.measures), len(self.history))
        means, sds = np.empty(shape), np.empty(shape)
        for generations, values in self._spans():
            for row, name in enumerate(self.measures):
                means[row, generations], sds[row, generations] = moments(
                    values[name], self.history[generations]
                )
        theory = Theory("exact", dict(zip(self.measures, means, strict=True)), laws=self)
        theory.sds = dict(zip(self.measures, sds, strict=True))
        for name, survival in self._survival.items():
            theory.means[name] = np.minimum(survival, 1)
            theory.sds[name] = bernoulli_sd(theory.means[name])
        theory.means |= self._by_type
        return theory

    def of(self, measure: str, generations: Array, rough: bool = False) -> Histogram:
        """Return a measure's histogram in these generations, by summing the states' chances."""
        values, chances = [], []
        for span, state_values in self._spans():
            inside = np.isin(generations, np.arange(len(self.history))[span])
            if inside.any():
                known = ~np.isnan(state_values[measure])
                values.append(state_values[measure][known])
                chances.append(self.history[generations][:, known] * inside[:, None])
        return Histogram.of(np.concatenate(values), np.hstack(chances))

    def chain(self, measure: str) -> MeasuredChain:
        """Return the chain over all states, with a whole transition matrix for each generation."""
        spec, change_generations = self.spec, step_changes(self.spec)
        cells = len(change_generations) * self.states.count**2
        self._budget.spend(cells, f"one history has {self.states.count:,} states", cells)
        matrices = {
            t: (self._step if t == change_generations[-1] else self.states.step(t)).matrix()
            for t in change_generations
        }
        values = []
        for span, state_values in self._spans():
            values += [state_values[measure]] * len(self.history[span])
        steps: list[tuple[Array | sparse.csr_array, ...]] = []
        for t in range(1, spec.generations + 1):
            latest_change = change_generations[bisect(change_generations, t) - 1]
            steps.append((matrices[latest_change],))
        return MeasuredChain(self.history[0], values, steps)

    def eventually(self, grammar: int) -> tuple[float, float] | None:
        """Return the chance that a grammar fixes only after the last generation, and the mean wait.

        Let Q be the transitions among the states from which it can still fix, and r their chances
        of fixing in one step. The chances h of ever fixing solve (I − Q)h = r. The mean waits are
        u/h, where (I − Q)u = h. None means that the system is too large, or too near singular to
        trust.
        """
        if self.spec.time_dependent or self.states.count**2 > limits.THEORY_TABLE_CELLS:
            return None
        matrix, goal = self._step.matrix(), self.agreed == grammar
        # Search backwards from the goal for the states that can reach it.
        frontier, can_fix = goal, np.zeros_like(goal)
        while frontier.any():
            frontier = matrix[:, frontier].any(axis=1) & ~(can_fix | self.stopped)
            can_fix |= frontier
        distribution, rows = self.history[-1, can_fix], matrix[can_fix]
        if not distribution.any():
            return 0.0, 0.0
        rows[np.arange(len(rows)), np.flatnonzero(can_fix)] = 0
        # The diagonal is the sum of the chances of leaving, since 1 − Qₓₓ would lose precision.
        system = np.diag(rows.sum(axis=1)) - rows[:, can_fix]
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            factors = linalg.lu_factor(system, overwrite_a=True)
            chance = linalg.lu_solve(factors, rows[:, goal].sum(axis=1))
            wait = linalg.lu_solve(factors, chance, check_finite=False)
            time_undecided = linalg.lu_solve(factors, np.ones(len(distribution)))
        if not np.all((time_undecided > 0) & (time_undecided < _LONGEST_WAIT)):
            return None
        return float(distribution @ chance), float(
            distribution @ wait / max(distribution @ chance, 1e-300)
        )


def moments(values: Array, distributions: Array) -> tuple[Array, Array]:
    """Return the mean and standard deviation of `values` under each of some distributions.

    `values` is (states,), `distributions` is (rows, states), and both results are (rows,). States
    whose value is NaN are left out, as they are in a simulation's summary.
    """
    if (unknown := np.isnan(values)).any():
        values, distributions = values[~unknown], distributions[:, ~unknown]
    total = distributions.sum(axis=1)
    total = np.where(total > 0, total, np.nan)
    mean = distributions @ values / total
    variance = np.einsum("tx,tx->t", distributions, (values - mean[:, None]) ** 2) / total
    return mean, np.sqrt(np.maximum(variance, 0))


class _SampledRates(PopulationChain):
    """The distribution of the rate in a chain of learners who sample it from their posterior.

    In each generation this is a mixture of Beta distributions, with one for each profile.
    """

    def __init__(self, states: States, budget: Budget) -> None:
        super().__init__(states, budget)
        budget.spend(states.count * _NARROW_BINS * 30, "the lessons are too long")
        self._language = self.spec.language.offering(Proportions)
        self.measures = [name for name in self.measures if name in self._language.rate_measures]

    def _bin_chances(self, measure: str, edges: Array) -> tuple[Array, Array, Array]:
        """Return how each profile's rate is distributed over the bins that `edges` bound.

        The first result says which profiles have a certain rate, as (profiles,), and the second
        lists those rates. The third is each bin's chance, as (profiles, bins), and is 0 where the
        rate is certain.
        """
        rates = self._language.dirichlet(self.profiles.columns["choice"])
        certain, sentence = rates.is_point, self._language.rate_measures[measure]
        alpha, beta = rates.counts[:, sentence], np.delete(rates.counts, sentence, 1).sum(axis=1)
        bin_chances = np.zeros((len(alpha), len(edges) - 1))
        bin_chances[~certain] = np.diff(
            special.betainc(alpha[~certain, None], beta[~certain, None], edges)
        )
        return certain, alpha[certain], bin_chances

    def of(self, measure: str, generations: Array, rough: bool = False) -> Histogram:
        """Return the histogram of a sampled rate in these generations, in equal narrow bins."""
        edges = np.linspace(0, 1, _NARROW_BINS + 1)
        certain, rates, bin_chances = self._bin_chances(measure, edges)
        bin_chances[certain] = one_hot(bin_of(rates, edges), _NARROW_BINS)
        return Histogram(edges[:-1], edges[1:], self.history[generations] @ bin_chances)

    def chain(self, measure: str) -> MeasuredChain:
        """Return a Markov chain whose state is the rate itself, either a certain value or a bin.

        The bins are narrowest near 0 and 1.
        """
        spec, language = self.spec, self._language
        if len(language.sentence_names) > 2 or spec.overlaps:
            raise none_because("one history of sampled rates needs two variants, and turnover = 1")
        # The even points of the grid are the bins' edges, and the odd ones are their centres.
        grid = np.sin(np.linspace(0, np.pi / 2, 2 * _NARROW_BINS + 1)) ** 2
        certain, rates, bin_chances = self._bin_chances(measure, grid[::2])
        values = np.append(grid[1::2], rates)
        profile_to_rate = np.hstack([bin_chances, np.eye(len(certain))[:, certain]])
        speech = np.roll(np.stack([values, 1 - values], axis=1), language.rate_measures[measure], 1)
        steps: list[tuple[Array | sparse.csr_array, ...]] = []
        change_generations = set(step_changes(spec))
        for t in range(1, spec.generations + 1):
            if t in change_generations:
                types = self.states.groups.types(spec.at(t))[0]
                learned = np.tensordot(types, self.profiles.from_speech(t, speech), 1)
            steps.append((learned, profile_to_rate))
        return MeasuredChain(self.history[0] @ profile_to_rate, [values] * len(self.history), steps)
