"""A finite population as a Markov chain over all its states, which gives every law exactly."""

import warnings
from bisect import bisect
from collections.abc import Iterator

import numpy as np
from scipy import linalg, special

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
from iterlearn.theory.finite.profiles import OverProfiles, changes, profiles_of
from iterlearn.theory.finite.states import States, Step
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.seats import coin_sd

_CHUNK = 1_000_000  # seats that are measured at once
_LONGEST_WAIT = 1e10  # generations. Past this, rounding decides the answer
_NARROW_BINS = 1000


class Enumeration(OverProfiles):
    knows = frozenset({"one teacher", "many teachers", "prefer", "shock", "stop"})

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        profiles = profiles_of(spec, budget)
        if profiles.drawn and spec.seats > 1:
            raise none_because("rates that are sampled have a finite law only in a chain")
        states = States(spec, profiles, budget)
        if profiles.drawn:
            return Theory("exact", {}, {}, _SampledRates(states, budget))
        return PopulationChain(states, budget).theory()


class PopulationChain(Laws):
    """`history[t]` is the law of generation t's state."""

    def __init__(self, states: States, budget: Budget) -> None:
        self.spec, self.states, self.profiles = states.spec, states, states.profiles
        spec = self.spec
        self._measures = self._solvable()
        languages = len(change_points(spec)) if spec.language_changes else 1
        width = sum(each.slowness for each in self._measures) + 2 * measure_plan(spec).width
        work = states.count * (
            languages * (width + spec.seats) + spec.generations * measure_plan(spec).width / 8
        )
        budget.spend(work, "there are too many measures", states.count * measure_plan(spec).width)
        self._budget = budget
        self._values: tuple[object, dict[str, Array]] = (None, {})
        self.measures = list(self.values(0))
        self.agreed = np.concatenate([batch.agreed for batch in self._batches(0)])
        stop = spec.stop
        self.stopped = stop.reached(self.agreed) if stop else np.zeros(states.count, dtype=bool)
        self._follow()

    def _solvable(self) -> list[Measure]:
        spec, allowed = self.spec, {"shares"}
        if not (spec.stop and spec.language_changes):  # a held rate would be an older language's
            allowed |= {"speakers", "seats"} if max(self.states.sizes) == 1 else {"speakers"}
        sample = next(self._batches(0))
        found = [
            x for x in measure_plan(spec).overall if x.reads in allowed and x.is_repeatable(sample)
        ]
        subsets = spec.outcomes.subsets
        return [*found, BySeats(found, subsets)] if subsets else found

    def _batches(self, t: int) -> Iterator[PopulationBatch]:
        rows = max(_CHUNK // self.spec.seats, 1)
        for start in range(0, self.states.count, rows):
            yield self.profiles.batch(t, self.states.seated(slice(start, start + rows)))

    def values(self, t: int) -> dict[str, Array]:
        """Each measure in each state."""
        now = self.spec.at(t)
        if self._values[0] != (depends := (id(now.language), id(now.network))):
            parts = [batch.measured(self._measures) for batch in self._batches(t)]
            found = {
                name: np.concatenate([x[name] for x in parts], dtype=float) for name in parts[0]
            }
            self._values = depends, found
        return self._values[1]

    def after(self, law: Array, step: Step) -> Array:
        if not self.spec.stop:
            return step.after(law)
        return np.asarray(step.after(law * ~self.stopped) + law * self.stopped)

    def _follow(self) -> None:
        spec, states, profiles = self.spec, self.states, self.profiles
        anew, self.history = set(changes(spec)), np.empty((spec.generations + 1, states.count))
        self.history[0] = states.start()
        names, additive = profiles.additive(0)
        types = Averages(spec, states.groups, names)
        if by_type := types.by_type and not spec.stop:  # what is held is no newcomer's
            founders = states.founders() / states.groups.sizes[:, None]
            types.add(founders @ profiles.founding @ additive)
        faithful = self._faithful()
        alive = {name: self.history[0] * allowed for name, allowed in faithful.items()}
        self._kept = {name: [law.sum()] for name, law in alive.items()}
        for t in range(1, spec.generations + 1):
            if t in anew:
                self._step = states.step(t)
                additive = profiles.additive(t)[1] if by_type else additive
            self.history[t] = self.after(self.history[t - 1], self._step)
            for name, allowed in faithful.items():
                alive[name] = self.after(alive[name], self._step) * allowed
                self._kept[name].append(alive[name].sum())
            if by_type:
                new = np.einsum("x,kxgq->kgq", self.history[t - 1], self._step.newcomers)
                types.newcomers(new @ additive)
                types.add(np.zeros((len(states.sizes), len(names))))  # only types are read
        self._by_type = types.of_types() if by_type else {}

    def _faithful(self) -> dict[str, Array]:
        """For each guarantee, the states that keep it."""
        watched = [each for each in measure_plan(self.spec).overall if isinstance(each, Faithful)]
        watched = [each for each in watched if not (each.delta and self.spec.language_changes)]
        parts = [batch.measured(watched) for batch in self._batches(0)] if watched else [{}]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _stretches(self) -> Iterator[tuple[slice, dict[str, Array]]]:
        """Runs of generations in which the states have the same values."""
        spec = self.spec
        starts = [0] if spec.steady else [0, *change_points(spec)]
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            yield slice(start, end), self.values(start)

    def theory(self) -> Theory:
        shape = (len(self.measures), len(self.history))
        means, sds = np.empty(shape), np.empty(shape)
        for generations, values in self._stretches():
            for row, name in enumerate(self.measures):
                means[row, generations], sds[row, generations] = moments(
                    values[name], self.history[generations]
                )
        theory = Theory("exact", dict(zip(self.measures, means, strict=True)), laws=self)
        theory.sds = dict(zip(self.measures, sds, strict=True))
        for name, kept in self._kept.items():
            theory.means[name] = np.minimum(kept, 1)
            theory.sds[name] = coin_sd(theory.means[name])
        theory.means |= self._by_type
        return theory

    def of(self, measure: str, generations: Array, rough: bool = False) -> Histogram:
        values, chances = [], []
        for span, own in self._stretches():
            inside = np.isin(generations, np.arange(len(self.history))[span])
            if inside.any():
                known = ~np.isnan(own[measure])
                values.append(own[measure][known])
                chances.append(self.history[generations][:, known] * inside[:, None])
        return Histogram.of(np.concatenate(values), np.hstack(chances))

    def chain(self, measure: str) -> MeasuredChain:
        spec, anew = self.spec, changes(self.spec)
        cells = len(anew) * self.states.count**2
        self._budget.spend(cells, f"one history has {self.states.count:,} states", cells)
        matrices = {
            t: (self._step if t == anew[-1] else self.states.step(t)).matrix() for t in anew
        }
        values = [own[measure] for span, own in self._stretches() for _ in self.history[span]]
        steps = [(matrices[anew[bisect(anew, t) - 1]],) for t in range(1, spec.generations + 1)]
        return MeasuredChain(self.history[0], values, list(steps))

    def eventually(self, grammar: int) -> tuple[float, float] | None:
        """With Q the steps among states that can still get there, (I − Q)h = r and (I − Q)u = h."""
        if self.spec.time_dependent or self.states.count**2 > limits.THEORY_TABLE_CELLS:
            return None
        matrix, goal = self._step.matrix(), self.agreed == grammar
        near, hopeful = goal, np.zeros_like(goal)
        while (near := matrix[:, near].any(axis=1) & ~(hopeful | self.stopped)).any():
            hopeful |= near
        law, rows = self.history[-1, hopeful], matrix[hopeful]
        if not law.any():
            return 0.0, 0.0
        rows[np.arange(len(rows)), np.flatnonzero(hopeful)] = 0
        system = np.diag(rows.sum(axis=1)) - rows[:, hopeful]  # 1 − Qₓₓ would cancel
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            factors = linalg.lu_factor(system, overwrite_a=True)
            chance = linalg.lu_solve(factors, rows[:, goal].sum(axis=1))
            wait = linalg.lu_solve(factors, chance, check_finite=False)
            lingering = linalg.lu_solve(factors, np.ones(len(law)))
        if not np.all((lingering > 0) & (lingering < _LONGEST_WAIT)):
            return None
        return float(law @ chance), float(law @ wait / max(law @ chance, 1e-300))


def moments(values: Array, laws: Array) -> tuple[Array, Array]:
    """The mean and sd of the `values` under each row of `laws`. NaN is left out, as in a run."""
    if (unknown := np.isnan(values)).any():
        values, laws = values[~unknown], laws[:, ~unknown]
    total = laws.sum(axis=1)
    total = np.where(total > 0, total, np.nan)
    mean = laws @ values / total
    variance = np.einsum("tx,tx->t", laws, (values - mean[:, None]) ** 2) / total
    return mean, np.sqrt(np.maximum(variance, 0))


class _SampledRates(PopulationChain):
    """A chain of learners who sample a rate. Its law is a mixture of Beta distributions."""

    def __init__(self, states: States, budget: Budget) -> None:
        super().__init__(states, budget)
        budget.spend(states.count * _NARROW_BINS * 30, "the lessons are too long")
        self._language = self.spec.language.offering(Proportions)
        self.measures = [name for name in self.measures if name in self._language.rate_measures]

    def _within(self, measure: str, edges: Array) -> tuple[Array, Array, Array]:
        """By profile: whether its rate is sure, that rate, and else the chance of each bin."""
        rates = self._language.dirichlet(self.profiles.columns["choice"])
        sure, sentence = rates.is_point, self._language.rate_measures[measure]
        own, others = rates.counts[:, sentence], np.delete(rates.counts, sentence, 1).sum(axis=1)
        within = np.zeros((len(own), len(edges) - 1))
        within[~sure] = np.diff(special.betainc(own[~sure, None], others[~sure, None], edges))
        return sure, own[sure], within

    def of(self, measure: str, generations: Array, rough: bool = False) -> Histogram:
        edges = np.linspace(0, 1, _NARROW_BINS + 1)
        sure, rates, within = self._within(measure, edges)
        within[sure] = one_hot(bin_of(rates, edges), _NARROW_BINS)
        return Histogram(edges[:-1], edges[1:], self.history[generations] @ within)

    def chain(self, measure: str) -> MeasuredChain:
        """The state is the rate itself: a sure one, or a bin. Those are narrowest at the ends."""
        spec, language = self.spec, self._language
        if len(language.sentence_names) > 2 or spec.overlaps:
            raise none_because("one history of sampled rates needs two variants, and turnover = 1")
        marks = np.sin(np.linspace(0, np.pi / 2, 2 * _NARROW_BINS + 1)) ** 2
        sure, rates, within = self._within(measure, marks[::2])
        values = np.append(marks[1::2], rates)
        onto_values = np.hstack([within, np.eye(len(sure))[:, sure]])
        speech = np.roll(np.stack([values, 1 - values], axis=1), language.rate_measures[measure], 1)
        steps: list[tuple[Array, ...]] = []
        for t in range(1, spec.generations + 1):
            if t in changes(spec):
                types = self.states.groups.types(spec.at(t))[0]
                learned = np.tensordot(types, self.profiles.from_speech(t, speech), 1)
            steps.append((learned, onto_values))
        return MeasuredChain(
            self.history[0] @ onto_values, [values] * len(self.history), list(steps)
        )
