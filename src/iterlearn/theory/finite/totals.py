"""Lai's clitics on a complete network with many teachers, for hundreds or thousands of seats.

A lesson depends only on the mean rate q. A learner's rate is k/N or 1, so the population's total
is a whole number up to N × seats, whose law is the seats-fold convolution of one learner's. That
law is smooth in q. So it is found on nodes that are even in arcsin √q, and any q stands for a
weighted sum of the eight nodes around it. Against the chain over every total, that is within 10⁻⁸.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft, sparse

from iterlearn.agents.languages.capabilities import Listed, Rated
from iterlearn.base.arrays import Array
from iterlearn.base.histogram import Histogram
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures.base import PopulationBatch
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_MINE, Laws, MeasuredChain, Theory, overrides
from iterlearn.theory.budget import STEP, Budget, none_because
from iterlearn.theory.features import change_points, features
from iterlearn.theory.finite.enumeration import moments
from iterlearn.theory.finite.profiles import OverProfiles, changes, price_lessons
from iterlearn.theory.finite.states import flushed, power
from iterlearn.theory.numerics import counts, readings, speakers
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.seats import Groups, founding_laws, is_wired

_ORDER = 8
_ROUGH_VALUES = 4000
_TOGETHER = 8  # nodes that share a window of totals
_TAIL = 32  # a window leaves out at most e to minus this


class Totals(OverProfiles):
    knows = frozenset({"many teachers", "stop"})
    calls = frozenset({"posterior", "measures"})

    def objection(self, spec: Spec) -> str | None:
        language, eras = spec.language, [era.conditions for era in spec.eras]
        if not (language.offers(Rated) and language.offers(Listed)) or is_wired(spec):
            return NOT_MINE
        if "one teacher" in features(spec):
            return NOT_MINE
        if "prefer" in features(spec):
            return "with a preference, the number of EP speakers matters as well as the total"
        if features(spec) & {"shock", "align"}:
            return "after shocks or alignment, rates are no longer whole numbers of items"
        if any(now.turnover < 1 or now.teachers.parent for now in eras):
            return "with `turnover` or `parent`, each seat's own rate matters"
        if not all(now.teaching.speech_model.holds_grammar for now in eras):
            return "the rates of speakers who choose anew are not whole numbers of items"
        return super().objection(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        return _Chain(spec, budget).theory()


class _Window(NamedTuple):
    """For some `nodes`, the laws of the total from `first` up, if it goes on and if it stops."""

    nodes: slice
    first: int
    going: Array
    ended: Array | None


class _Step:
    """One generation, from each node."""

    def __init__(self, spec: Spec, t: int, groups: Groups, nodes: Array, budget: Budget) -> None:
        now, self.sizes = spec.at(t), groups.sizes.tolist()
        self.items = _lattice(now)
        self.top = self.items * spec.seats
        self.stops = [g for g in (0, 1) if spec.stop and spec.stop.reached(np.array(g))]
        # By type, grammar, node and the number of enclitics that the adult says in N.
        laws = np.zeros((len(now.types), 2, len(nodes), self.items + 1))
        for each, (classical, european) in zip(now.types, laws, strict=True):
            items = now.length(each)
            heard = counts.chances(np.stack([1 - nodes, nodes], axis=-1), items)
            choice = np.asarray(counts.choices(now.language.offering(Rated), each, items, t))
            classical[:, :: self.items // items] = heard * choice[:, 0]
            european[:, -1] = heard @ choice[:, 1]
        self.type_shares = laws.sum(axis=-1).swapaxes(1, 2)
        self.type_rates = laws.sum(axis=1) @ np.linspace(0, 1, self.items + 1)
        self._laws = np.tensordot(groups.types(now), laws, 1)
        spans = list(self._spans())
        cells = _TOGETHER * sum(length for _, _, length in spans)
        budget.spend((4 + 2 * len(self.sizes)) * cells, _why(spec), cells)
        self.windows = [self._window(*span) for span in spans]
        self.speakers = _counts(self.sizes, self._laws[:, 1].sum(axis=-1))
        self._follow(len(nodes))

    def _spans(self) -> Iterator[tuple[slice, int, int]]:
        """Windows that hold all but a negligible tail. By Chernoff's bound, for any λ above 0,
        the total passes (ln E exp(λ · total) + tail)/λ with a chance below exp(−tail).
        """
        slopes = np.geomspace(1e-3 / self.top**0.5, 500, 60) / self.items
        slopes = np.concatenate([slopes, -slopes])
        moments = self._laws.sum(axis=1) @ np.exp(np.outer(np.arange(self.items + 1), slopes))
        bounds = (np.tensordot(self.sizes, np.log(moments), 1) + _TAIL) / slopes
        high, low = bounds[:, slopes > 0].min(axis=1), bounds[:, slopes < 0].max(axis=1)
        for nodes in (slice(i, i + _TOGETHER) for i in range(0, len(low), _TOGETHER)):
            first = max(math.floor(low[nodes].min()), 0)
            yield nodes, first, min(math.ceil(high[nodes].max()), self.top) - first + 1

    def _window(self, nodes: slice, first: int, length: int) -> _Window:
        def total(laws: Array) -> Array:
            size = fft.next_fast_len(max(length, self.items + 1), real=True)
            transform = np.ones((laws.shape[1], size // 2 + 1), dtype=complex)
            for seats, one in zip(self.sizes, fft.rfft(laws, size), strict=True):
                felt = one.real**2 + one.imag**2 > math.exp(-2 * _TAIL / seats)
                transform[felt] *= power(one[felt], seats)
                transform[~felt] = 0
            wrapped: Array = fft.irfft(transform, size)
            return np.roll(wrapped, -first, axis=1)[:, :length]

        laws = self._laws[:, :, nodes]
        agreeing = (laws.sum(axis=-1) ** np.array(self.sizes)[:, None, None]).prod(axis=0)
        if not (stops := [g for g in self.stops if agreeing[g].max() > math.exp(-2 * _TAIL)]):
            return _Window(nodes, first, total(laws.sum(axis=1)), None)
        ended = np.add.reduce([total(laws[:, grammar]) for grammar in stops])
        return _Window(nodes, first, total(laws.sum(axis=1)) - ended, ended)

    def _follow(self, count: int) -> None:
        """The weights on the next nodes, and Σ chance · rate^k for k = 0, 1, 2."""
        rates = np.linspace(0, 1, self.top + 1)
        onto, powers = _onto_nodes(rates, count), rates[:, None] ** np.arange(3)
        onward = np.zeros((count, count))
        self.going, self.ended = np.zeros((2, count, 3))
        for nodes, first, going, ended in self.windows:
            totals = slice(first, first + going.shape[1])
            onward[nodes], self.going[nodes] = going @ onto[totals], going @ powers[totals]
            if ended is not None:
                self.ended[nodes] = ended @ powers[totals]
        self.onward = sparse.csr_array(onward.T)

    def totals(self, going: Array, ended: Array, run: int) -> Array:
        """The law of the total ÷ `run`, to the nearest, by row of weights on the nodes.

        There is one set of weights for the totals that go on, and one for those that stop.
        """
        found = np.zeros((len(going), (self.top + run // 2) // run + 1))
        for nodes, first, *laws in self.windows:
            for weights, law in zip((going, ended), laws, strict=True):
                if law is not None:
                    places = (first + run // 2 + np.arange(law.shape[1])) // run
                    summed = np.add.reduceat(law, np.unique(places, return_index=True)[1], axis=1)
                    found[:, places[0] : places[-1] + 1] += weights[:, nodes] @ summed
        return found


class _Chain(Laws):
    """`weights[t]` is generation t's law on the nodes, without the populations that stopped."""

    def __init__(self, spec: Spec, budget: Budget) -> None:
        self.spec, self.groups = spec, Groups.by(spec, [], every_seat=False)
        items = float(min(max(_lattice(spec.at(t)) for t in change_points(spec)), 10**30))
        count = max(math.ceil(5 * math.sqrt(spec.seats * items)), 1000)
        tables = count * max(count, spec.seats, items, spec.generations)
        work = len(changes(spec)) * 6 * tables + spec.generations * (STEP + tables / 50)
        budget.spend(work + 3 * spec.seats**2, _why(spec), max(tables, spec.seats**2))
        price_lessons(spec, budget)
        nodes = np.sin(np.linspace(0, np.pi / 2, count)) ** 2
        self._steps: dict[int, _Step] = {}
        known: dict[object, _Step] = {}
        for t in changes(spec):
            if (key := (counts.occasion(spec, t), spec.at(t).type_assignment)) not in known:
                known[key] = _Step(spec, t, self.groups, nodes, budget)
            self._steps[t] = known[key]
        self._start(budget)
        going = self.founders * ~self.stopped[self.founder_counts]
        self.weights = np.empty((spec.generations + 1, count))
        self.weights[0] = going @ _onto_nodes(self.founder_rates, count)
        for generations, step in self._stretches():
            for t in generations:
                self.weights[t] = flushed(step.onward @ self.weights[t - 1])
        self._count_speakers()

    def _stretches(self) -> Iterator[tuple[Array, _Step]]:
        ends = [*list(self._steps)[1:], self.spec.generations + 1]
        for (start, step), end in zip(self._steps.items(), ends, strict=True):
            yield np.arange(start, end), step

    def _start(self, budget: Budget) -> None:
        """Each way in which the founders can fall: its chance, its EP speakers and its rate."""
        spec, entries = self.spec, self.spec.founder_group
        sizes = [spec.seats] if entries is None else np.bincount(entries).tolist()
        chances, european, said = np.ones(1), np.zeros(1, dtype=int), np.zeros(1)
        for size, law, founders in zip(sizes, founding_laws(spec, 2), spec.founders, strict=True):
            own = counts.chances(law, size)
            (kept,) = (own > 1e-30).nonzero()
            cells = len(chances) * len(kept) * _ORDER
            budget.spend(10 * cells, "the founders fall in too many ways", cells)
            chances = np.outer(chances, own[kept]).ravel()
            european = np.add.outer(european, kept).ravel()
            said = np.add.outer(said, kept + (size - kept) * founders.traits["rate"]).ravel()
        self.founders, self.founder_counts = chances, european
        self.founder_rates = np.minimum(said / spec.seats, 1)
        self.stopped = np.zeros(spec.seats + 1, dtype=bool)
        if spec.stop:
            self.stopped[[0, -1]] = spec.stop.reached(np.arange(2))

    def _count_speakers(self) -> None:
        """The law of the number of EP speakers, and the measures that depend on it alone."""
        spec, seats = self.spec, self.spec.seats
        laws = np.empty((spec.generations + 1, seats + 1))
        laws[0] = np.bincount(self.founder_counts, self.founders, seats + 1)
        for generations, step in self._stretches():
            laws[generations] = self.weights[generations - 1] @ step.speakers
        laws[:, self.stopped] = laws[:, self.stopped].cumsum(axis=0)
        self.speakers = np.maximum(laws, 0)
        held = np.tri(seats + 1, seats, -1, dtype=np.int8)
        batches = [
            PopulationBatch(
                {"grammar": rows}, spec.at(0), np.zeros(len(rows)), measure_plan(spec).reported
            )
            for rows in np.array_split(held, 1 + held.size // 1_000_000)
        ]
        measures = [
            x
            for x in measure_plan(spec).overall
            if x.reads == "shares" and x.is_repeatable(batches[0])
        ]
        parts = [batch.measured(measures) for batch in batches]
        self._values = {n: np.concatenate([x[n] for x in parts], dtype=float) for n in parts[0]}
        self.measures = [*self._values, *(["rate"] if "measures" not in overrides(spec) else [])]

    def theory(self) -> Theory:
        theory = Theory("exact", {}, laws=self)
        for name, values in self._values.items():
            theory.means[name], theory.sds[name] = moments(values, self.speakers)
        if "rate" in self.measures:
            theory.means["rate"], theory.sds["rate"] = self._rate()
        if self.spec.outcomes.by_type and not self.spec.stop:
            theory.means |= self._by_type()
        return theory

    def _rate(self) -> tuple[Array, Array]:
        going, ended = np.empty((2, len(self.weights), 3))
        powers, stopped = (
            self.founder_rates[:, None] ** np.arange(3),
            self.stopped[self.founder_counts],
        )
        going[0], ended[0] = (self.founders * ~stopped) @ powers, (self.founders * stopped) @ powers
        for generations, step in self._stretches():
            before = self.weights[generations - 1]
            going[generations], ended[generations] = before @ step.going, before @ step.ended
        whole, mean, square = (going + ended.cumsum(axis=0)).T
        mean = np.clip(mean / whole, 0, 1)
        return mean, np.sqrt(np.maximum(square / whole - mean**2, 0))

    def _by_type(self) -> dict[str, Array]:
        spec, groups = self.spec, Groups.of(self.spec)

        def read(shares: Array, rates: Array) -> dict[str, Array]:
            speech = np.stack([1 - rates, rates], axis=-1)
            spoken = {n: x for n, x in readings.of_speech(spec, speech).items() if n == "rate"}
            return readings.of_grammars(spec, shares) | spoken

        founders = speakers.founding(spec).take(groups.founders)
        found = read(
            speakers.choice_of(founders), spec.language.offering(Rated).marked_rate(founders)
        )
        averages, nothing = (
            Averages(spec, groups, list(found)),
            np.zeros((len(groups.sizes), len(found))),
        )
        averages.add(readings.columns(found, len(groups.sizes)))
        for generations, step in self._stretches():
            for weights in self.weights[generations - 1]:
                found = read(weights @ step.type_shares, step.type_rates @ weights)
                averages.newcomers(readings.columns(found, len(step.type_rates))[:, None])
                averages.add(nothing)
        return averages.of_types()

    def of(self, measure: str, generations: Array, rough: bool = False) -> Histogram:
        if measure != "rate":
            return Histogram.of(self._values[measure], self.speakers[generations])
        stopped = self.stopped[self.founder_counts]
        values = [self.founder_rates]
        chances = [self.founders * ((generations == 0)[:, None] | stopped)]
        for own, step in self._stretches():
            before = self.weights[own - 1]
            going, ended = (generations[:, None] == own), (generations[:, None] >= own)
            run = max(step.top // _ROUGH_VALUES, 1) if rough else 1
            law = step.totals(going @ before, ended @ before, run)
            values.append(np.minimum(np.arange(law.shape[1]) * run / step.top, 1))
            chances.append(np.maximum(law, 0))
        return Histogram.of(np.concatenate(values), np.hstack(chances))

    def chain(self, measure: str) -> MeasuredChain:
        """The state is the total. Where there are very many, neighbours are merged."""
        if measure != "rate":
            raise none_because("one history of clitics is followed by its `rate` alone")
        count, values = self.weights.shape[1], [self.founder_rates]
        steps: list[tuple[Array | sparse.csr_array, ...]] = []
        for generations, step in self._stretches():
            run = max(step.top // _ROUGH_VALUES, 1)
            laws = np.maximum(step.totals(np.eye(count), np.zeros((count, count)), run), 0)
            rates = np.minimum(np.arange(laws.shape[1]) * run / step.top, 1)
            steps.append((_onto_nodes(values[-1], count), laws))
            steps += [(_onto_nodes(rates, count), laws)] * (len(generations) - 1)
            values += [rates] * len(generations)
        return MeasuredChain(self.founders, values, steps)


def _lattice(now: Conditions) -> int:
    """N, such that every learner's rate is a whole number of Nths."""
    return math.lcm(*map(now.length, now.types))


def _why(spec: Spec) -> str:
    return f"{spec.seats:,} seats with lessons of {spec.longest:,} items have too many totals"


def _counts(sizes: list[int], chances: Array) -> Array:
    """By node, the law of the successes among groups of these sizes, with these chances."""
    laws = [
        counts.chances(np.stack([1 - chance, chance], axis=-1), size)
        for size, chance in zip(sizes, np.clip(chances, 0, 1), strict=True)
    ]
    if len(laws) == 1:
        return laws[0]
    length = sum(sizes) + 1
    return np.asarray(fft.irfft(math.prod(fft.rfft(law, length) for law in laws), length))


def _onto_nodes(rates: Array, count: int) -> sparse.csr_array:
    """Lagrange's weights, by rate and node. Past either end, the nodes are mirrored."""
    place = np.arcsin(np.sqrt(rates)) / (np.pi / 2) * (count - 1)
    first, offsets = np.floor(place).astype(int) - (_ORDER // 2 - 1), np.arange(_ORDER)
    gaps = (place - first)[:, None] - offsets
    weights = np.empty_like(gaps)
    for node in offsets:
        others = offsets != node
        weights[:, node] = gaps[:, others].prod(axis=1) / (node - offsets[others]).prod()
    nodes = count - 1 - np.abs(count - 1 - np.abs(first[:, None] + offsets))
    starts = np.arange(len(rates) + 1) * _ORDER
    return sparse.csr_array((weights.ravel(), nodes.ravel(), starts), (len(rates), count))
