"""Lai's clitics on a complete network with many teachers, for hundreds or thousands of seats.

A lesson depends only on the population's mean rate q. A learner's rate is k/N or 1, where N is the
length of a lesson. So the *total*, which is N times the sum of all the rates, is a whole number up
to N × seats. Its distribution is that of one learner convolved with itself once for each seat.

That distribution is smooth in q. So it is computed only at *nodes*, which are values of q evenly
spaced in arcsin √q, and any other q is interpolated from the eight nodes around it. The result is
within 10⁻⁸ of the chain over every total.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from iterlearn.agents.languages.capabilities import Listed, Rated
from iterlearn.base.arrays import Array
from iterlearn.base.histogram import Histogram
from iterlearn.models.conditions import TypeAssignment
from iterlearn.models.measures.base import PopulationBatch
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_APPLICABLE, Laws, MeasuredChain, Theory, overrides
from iterlearn.theory.budget import STEP, Budget, none_because
from iterlearn.theory.features import change_points, features
from iterlearn.theory.finite.enumeration import moments
from iterlearn.theory.finite.nodes import (
    INTERPOLATION_ORDER,
    NodeStep,
    interpolation_weights,
    rate_denominator,
    too_large_reason,
)
from iterlearn.theory.finite.profiles import ProfileSolver, price_lessons, step_changes
from iterlearn.theory.finite.states import without_tiny_chances
from iterlearn.theory.numerics import counts, measure_values, speakers
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.seats import Groups, founder_distributions, network_matters

_ROUGH_VALUES = 4000  # About how many different totals are kept when neighbours are merged.


class Totals(ProfileSolver):
    """The solver that follows the total number of enclitics spoken in a large finite population."""

    supported_features = frozenset({"many teachers", "stop"})
    called_methods = frozenset({"posterior", "measures"})

    def objection(self, spec: Spec) -> str | None:
        language, eras = spec.language, [era.conditions for era in spec.eras]
        if not (language.offers(Rated) and language.offers(Listed)) or network_matters(spec):
            return NOT_APPLICABLE
        used = features(spec)
        if "one teacher" in used:
            return NOT_APPLICABLE
        if "prefer" in used:
            return "with a preference, the number of EP speakers matters as well as the total"
        if used & {"shock", "align"}:
            return "after shocks or alignment, rates are no longer whole numbers of items"
        if any(now.turnover < 1 or now.teachers.parent for now in eras):
            return "with `turnover` or `parent`, each seat's own rate matters"
        if not all(now.teaching.speech_model.holds_grammar for now in eras):
            return "the rates of speakers who choose anew are not whole numbers of items"
        return super().objection(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        return _Chain(spec, budget).theory()


class _Chain(Laws):
    """The distribution of the rate and of the number of EP speakers in every generation.

    Attributes:
        weights: The distribution of the mean rate as weights on the nodes, with the shape
            (generations + 1, nodes). Replicates that have stopped are left out.
        founders: The chance of each way in which the founders can be drawn, as (outcomes,).
        founder_counts: The number of EP speakers in each of those outcomes.
        founder_rates: The mean rate in each of those outcomes.
        stopped: Whether a replicate stops at each number of EP speakers, as (seats + 1,).
        speakers: The chance of each number of EP speakers, as (generations + 1, seats + 1).
    """

    def __init__(self, spec: Spec, budget: Budget) -> None:
        self.spec, self.groups = spec, Groups.by(spec, [], every_seat=False)
        items = float(min(max(rate_denominator(spec.at(t)) for t in change_points(spec)), 10**30))
        count = max(math.ceil(5 * math.sqrt(spec.seats * items)), 1000)
        tables = count * max(count, spec.seats, items, spec.generations)
        work = len(step_changes(spec)) * 6 * tables + spec.generations * (STEP + tables / 50)
        budget.spend(work + 3 * spec.seats**2, too_large_reason(spec), max(tables, spec.seats**2))
        price_lessons(spec, budget)
        nodes = np.sin(np.linspace(0, np.pi / 2, count)) ** 2
        self._steps: dict[int, NodeStep] = {}
        known: dict[tuple[counts.LearningKey, TypeAssignment], NodeStep] = {}
        for t in step_changes(spec):
            if (key := (counts.learning_key(spec, t), spec.at(t).type_assignment)) not in known:
                known[key] = NodeStep(spec, t, self.groups, nodes, budget)
            self._steps[t] = known[key]
        self._list_founders(budget)
        running = self.founders * ~self.stopped[self.founder_counts]
        self.weights = np.empty((spec.generations + 1, count))
        self.weights[0] = running @ interpolation_weights(self.founder_rates, count)
        for generations, step in self._spans():
            for t in generations:
                self.weights[t] = without_tiny_chances(step.transition @ self.weights[t - 1])
        self._count_speakers()

    def _spans(self) -> Iterator[tuple[Array, NodeStep]]:
        """Yield each run of generations that share one step, with that step."""
        ends = [*list(self._steps)[1:], self.spec.generations + 1]
        for (start, step), end in zip(self._steps.items(), ends, strict=True):
            yield np.arange(start, end), step

    def _list_founders(self, budget: Budget) -> None:
        """List each possible draw of the founders, with its chance, EP speakers and rate."""
        spec, entries = self.spec, self.spec.founder_group
        sizes = [spec.seats] if entries is None else np.bincount(entries).tolist()
        chances, european, rate_sums = np.ones(1), np.zeros(1, dtype=int), np.zeros(1)
        for size, distribution, founders in zip(
            sizes, founder_distributions(spec, 2), spec.founders, strict=True
        ):
            count_chances = counts.chances(distribution, size)
            (likely_counts,) = (count_chances > 1e-30).nonzero()
            cells = len(chances) * len(likely_counts) * INTERPOLATION_ORDER
            budget.spend(10 * cells, "the founders fall in too many ways", cells)
            chances = np.outer(chances, count_chances[likely_counts]).ravel()
            european = np.add.outer(european, likely_counts).ravel()
            rate_sums = np.add.outer(
                rate_sums, likely_counts + (size - likely_counts) * founders.traits["rate"]
            ).ravel()
        self.founders, self.founder_counts = chances, european
        self.founder_rates = np.minimum(rate_sums / spec.seats, 1)
        self.stopped = np.zeros(spec.seats + 1, dtype=bool)
        if spec.stop:
            self.stopped[[0, -1]] = spec.stop.reached(np.arange(2))

    def _count_speakers(self) -> None:
        """Compute the chance of each number of EP speakers, and the measures that it decides."""
        spec, seats = self.spec, self.spec.seats
        distributions = np.empty((spec.generations + 1, seats + 1))
        distributions[0] = np.bincount(self.founder_counts, self.founders, seats + 1)
        for generations, step in self._spans():
            distributions[generations] = self.weights[generations - 1] @ step.speakers
        distributions[:, self.stopped] = distributions[:, self.stopped].cumsum(axis=0)
        self.speakers = np.maximum(distributions, 0)
        # Row k is a population with k speakers of EP.
        populations = np.tri(seats + 1, seats, -1, dtype=np.int8)
        plan = measure_plan(spec)
        batches = [
            PopulationBatch({"grammar": rows}, spec.at(0), np.zeros(len(rows)), plan.reported)
            for rows in np.array_split(populations, 1 + populations.size // 1_000_000)
        ]
        measures = [
            measure
            for measure in plan.overall
            if measure.reads == "shares" and measure.is_repeatable(batches[0])
        ]
        parts = [batch.measured(measures) for batch in batches]
        self._values = {
            name: np.concatenate([part[name] for part in parts], dtype=float) for name in parts[0]
        }
        self.measures = [*self._values, *(["rate"] if "measures" not in overrides(spec) else [])]

    def theory(self) -> Theory:
        """Return every measure's mean and standard deviation in each generation."""
        theory = Theory("exact", {}, laws=self)
        for name, values in self._values.items():
            theory.means[name], theory.sds[name] = moments(values, self.speakers)
        if "rate" in self.measures:
            theory.means["rate"], theory.sds["rate"] = self._rate_moments()
        if self.spec.outcomes.by_type and not self.spec.stop:
            theory.means |= self._by_type()
        return theory

    def _rate_moments(self) -> tuple[Array, Array]:
        """Return the mean and standard deviation of the rate, each as (generations + 1,)."""
        running, ended = np.empty((2, len(self.weights), 3))
        powers = self.founder_rates[:, None] ** np.arange(3)
        stopped = self.stopped[self.founder_counts]
        running[0] = (self.founders * ~stopped) @ powers
        ended[0] = (self.founders * stopped) @ powers
        for generations, step in self._spans():
            before = self.weights[generations - 1]
            running[generations], ended[generations] = before @ step.running, before @ step.ended
        whole, mean, square = (running + ended.cumsum(axis=0)).T
        mean = np.clip(mean / whole, 0, 1)
        return mean, np.sqrt(np.maximum(square / whole - mean**2, 0))

    def _by_type(self) -> dict[str, Array]:
        """Return the mean shares and rate of each type of learner, by generation."""
        spec, groups = self.spec, Groups.of(self.spec)

        def measures_of(shares: Array, rates: Array) -> dict[str, Array]:
            """Name the measures of adults with these chances of each grammar and these rates."""
            speech = np.stack([1 - rates, rates], axis=-1)
            values = measure_values.of_grammars(spec, shares)
            spoken = measure_values.of_speech(spec, speech)
            if "rate" in spoken:
                values["rate"] = spoken["rate"]
            return values

        founders = speakers.founding(spec).take(groups.founders)
        founder_rates = spec.language.offering(Rated).marked_rate(founders)
        values = measures_of(speakers.choice_of(founders), founder_rates)
        averages = Averages(spec, groups, list(values))
        zeros = np.zeros((len(groups.sizes), len(values)))  # Only the types' means are read.
        averages.add(measure_values.columns(values, len(groups.sizes)))
        for generations, step in self._spans():
            for weights in self.weights[generations - 1]:
                values = measures_of(weights @ step.type_shares, step.type_rates @ weights)
                averages.newcomers(measure_values.columns(values, len(step.type_rates))[:, None])
                averages.add(zeros)
        return averages.of_types()

    def of(self, measure: str, generations: Array, rough: bool = False) -> Histogram:
        """Return a measure's histogram in these generations. With `rough`, close rates merge."""
        if measure != "rate":
            return Histogram.of(self._values[measure], self.speakers[generations])
        stopped = self.stopped[self.founder_counts]
        values = [self.founder_rates]
        chances = [self.founders * ((generations == 0)[:, None] | stopped)]
        for span, step in self._spans():
            before = self.weights[span - 1]
            running, ended = (generations[:, None] == span), (generations[:, None] >= span)
            bin_width = max(step.max_total // _ROUGH_VALUES, 1) if rough else 1
            distribution = step.totals(running @ before, ended @ before, bin_width)
            values.append(
                np.minimum(np.arange(distribution.shape[1]) * bin_width / step.max_total, 1)
            )
            chances.append(np.maximum(distribution, 0))
        return Histogram.of(np.concatenate(values), np.hstack(chances))

    def chain(self, measure: str) -> MeasuredChain:
        """Return a Markov chain whose state is the total, merging neighbours if there are many."""
        if measure != "rate":
            raise none_because("one history of clitics is followed by its `rate` alone")
        count, values = self.weights.shape[1], [self.founder_rates]
        steps: list[tuple[Array | sparse.csr_array, ...]] = []
        for generations, step in self._spans():
            bin_width = max(step.max_total // _ROUGH_VALUES, 1)
            distributions = np.maximum(
                step.totals(np.eye(count), np.zeros((count, count)), bin_width), 0
            )
            rates = np.minimum(np.arange(distributions.shape[1]) * bin_width / step.max_total, 1)
            steps.append((interpolation_weights(values[-1], count), distributions))
            steps += [(interpolation_weights(rates, count), distributions)] * (len(generations) - 1)
            values += [rates] * len(generations)
        return MeasuredChain(self.founders, values, steps)
