"""Theory for an infinite population with many teachers, where items come from the mean speech.

With q the population's mean speech, a newcomer's mean state is Σ Multinomial(lesson | q) ·
state(lesson), and the next q follows from that mean state.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Rated, Tabled
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.models.measures.named import Diversity
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Era, Spec
from iterlearn.models.teaching import Teaching
from iterlearn.theory.base import NOT_APPLICABLE, PREDICT_FINITE, Solver, Theory, has_rates
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import aligns, features
from iterlearn.theory.numerics import counts, measure_values, speakers, transition
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.propagation import SeatDistributions, propagate
from iterlearn.theory.numerics.seats import Groups, network_matters


class MeanField(Solver):
    """The solver for the infinite-population limit, which ignores the scenario's own network.

    It treats every lesson as having many teachers, whatever the scenario says.
    """

    supported_features = frozenset({"one teacher", "many teachers", "shock", "align", "stop"})
    called_methods = frozenset(
        {"posterior", "unparsed", "measures", "learned_rate", "learned_traits"}
    )

    def objection(self, spec: Spec) -> str | None:
        if not (spec.language.offers(Tabled) or has_rates(spec)):
            return "learners hear many teachers, and the language has no table of sentences"
        if any(now.teachers.parent or now.teachers.cohort for _, now in spec.eras):
            return "learners who favour a parent or one cohort each hear a different mix"
        if "align" in features(spec) and spec.overlaps:
            return "alignment is not solved for overlapping generations"
        return None

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        limit = _Limit(spec, budget)
        groups = limit.groups

        start: SeatDistributions = {None: limit.state(speakers.founding(spec))[groups.founders]}
        averages = Averages(spec, groups, list(limit.measure_table(start[None], 0)), limit=True)

        def measure_table(states: Array, t: int) -> Array:
            """Return the measures of some mean states, with the measures along the last axis."""
            return np.stack(list(limit.measure_table(states, t).values()), axis=-1)

        def learn(t: int, teachers: SeatDistributions) -> SeatDistributions:
            """Return a newcomer's mean state in each group, given the teachers' mean state."""
            by_type = limit.by_type(limit.speech(teachers[None][0], t), t)
            if averages.by_type:
                averages.newcomers(measure_table(by_type[:, None], t))
            return {None: groups.types(spec.at(t)) @ by_type}

        states, measure_each_generation = [], averages.by_type or spec.language_changes
        for t, distribution in enumerate(propagate(spec, groups, start, learn)):
            states.append(distribution[None])
            if measure_each_generation:
                averages.add(measure_table(distribution[None], t))
        if not measure_each_generation:
            averages.add_all(measure_table(np.array(states), 0))
        return as_limit(spec, averages, groups.mean(np.array(states))[:, : limit.grammars])


def as_limit(spec: Spec, averages: Averages, shares: Array) -> Theory:
    """Make the theory of an infinite population from its averages, adding diversity and `stop`.

    `shares` holds the share of every listed grammar, with the shape (generations + 1, grammars).
    All standard deviations are 0.
    """
    means, shares = averages.means(), np.clip(shares, 0, 1)
    if measure_values.asks_for(spec, Diversity):
        means["diversity"] = 1 - (shares**2).sum(axis=1)
    if spec.stop:
        # An infinite population stops only if no other grammar is left at all.
        agreed = np.where(shares.max(1) < 1, -1, shares.argmax(1))
        (stopped,) = spec.stop.reached(agreed).nonzero()
        generation = np.minimum(np.arange(len(shares)), stopped.min(initial=len(shares)))
        means = {name: series[generation] for name, series in means.items()}
    return Theory("limit", means, {name: np.zeros(len(shares)) for name in means})


class InfinitePopulation(MeanField):
    """The solver that gives the limit only for a complete network with many teachers."""

    supported_features = MeanField.supported_features - {"one teacher"}

    def objection(self, spec: Spec) -> str | None:
        if "many teachers" not in features(spec) or not spec.language.offers(Counted):
            return NOT_APPLICABLE
        if spec.seats == 1 or network_matters(spec):
            return (
                "each learner hears many teachers, so what it learns depends on the exact mix of "
                "speakers around it. There is theory for lessons from one teacher on any network, "
                "and for lessons from many teachers in a population where anyone may teach anyone. "
                f"{PREDICT_FINITE} also covers very small networks"
            )
        return super().objection(spec)


class _Limit:
    """The step from one generation's mean state to the next in an infinite population.

    A state is a vector that can be averaged over adults. What it holds depends on the language:

        A table of grammars: the chance of each grammar.
        Variants: the chance of each sentence.
        A rate: the chance of each listed grammar, if any, then the rate of the marked variant, and
            then the part of that rate which alignment cannot move.
    """

    def __init__(self, spec: Spec, budget: Budget) -> None:
        language = spec.language.offering(Counted)
        self.spec, self.groups, self.rated = spec, Groups.of(spec), language.offers(Rated)
        self.grammars = listed.size if (listed := language.offers(Listed)) else 0
        self._tables: dict[Hashable, Array] = {}
        sentences, longest = len(language.sentence_names), spec.longest
        why = counts.describe(longest, sentences)
        budget.spend(self.groups.cost(spec, sentences), "too many generations")
        all_types = [learner_type for _, now in spec.eras for learner_type in now.types]
        for learner_type in all_types:
            era_length = spec.generations / len(spec.eras)
            if learner_type.rule.online:
                budget.spend(era_length * (10_000 + 30 * longest), "the lessons are too long")
                continue
            budget.spend(era_length * counts.how_many(longest, sentences) * sentences / 2, why)
            # Posteriors are cached, so a change of shock alone costs no new ones.
            for items in np.unique(learner_type.items or spec.items[1:]).tolist():
                work, table = counts.cost(language, learner_type, items)
                budget.spend(work * (era_length if spec.time_dependent else 1), why, table)

    def state(self, adults: Adults) -> Array:
        """Return the state vector of each adult, with the shape (adults, state length)."""
        choice = speakers.choice_of(adults)
        if not self.rated:
            return choice if self.grammars else self.spec.language.offering(Counted).speech(adults)
        rate = self.rated.marked_rate(adults)
        immovable = np.zeros_like(rate)
        if self.rated.rate_field in adults.traits:
            immovable = self.rated.marked_rate(
                adults._replace(**{self.rated.rate_field: immovable})
            )
        return np.column_stack([choice[:, : self.grammars], rate, immovable])

    def speech(self, state: Array, t: int) -> Array:
        """Return the chance of each sentence in generation t, for states along the last axis."""
        if self.rated:
            return np.stack([1 - state[..., -2], state[..., -2]], axis=-1)
        if not self.grammars:
            return state
        return np.asarray(state @ self.spec.at(t).language.offering(Tabled).spoken_table)

    def measure_table(self, states: Array, t: int) -> dict[str, Array]:
        """Return each measure's value in generation t, for states along the last axis."""
        states = np.clip(states, 0, 1)
        of_speech = measure_values.of_speech(self.spec, self.speech(states, t))
        # The entropy of the mean speech is not the mean of the speakers' entropies.
        of_speech.pop("entropy", None)
        return measure_values.of_grammars(self.spec, states) | of_speech

    def by_type(self, speech: Array, t: int) -> Array:
        """Return each type's mean state after learning in generation t, as (types, state length).

        `speech` is the chance of each sentence in a lesson, with the shape (sentences,). Shocks and
        alignment are applied.
        """
        now, by_type = self.spec.at(t), []
        learning_key, chances = counts.learning_key(self.spec, t), dict[int, Array]()
        for learner_type in now.types:
            items = now.length(learner_type)
            if learner_type.rule.online:
                language = now.language.offering(Tabled)
                choice = transition.expected_choice(language, learner_type, speech[None], items)
                by_type.append(choice[0])
                continue
            if (key := (learning_key, learner_type.index)) not in self._tables:
                if sum(table.size for table in self._tables.values()) > 3e7:
                    self._tables.clear()
                self._tables[key] = self.state(
                    speakers.after_each_lesson(self.spec, learner_type, t)
                )
            if items not in chances:
                chances[items] = counts.chances(speech, items)
            by_type.append(chances[items] @ self._tables[key])
        states, types = np.array(by_type), self.groups.types(now)
        if aligns(now):
            rate, immovable = states[:, -2], states[:, -1]
            target = self.groups.mean(types @ rate)
            pull = np.array([learner_type.alignment for learner_type in now.types])
            states[:, -2] += pull * ((1 - immovable) * target - (rate - immovable))
        return states


def one_step(spec: Spec, cip_rate: float | None) -> Callable[[float], float]:
    """Return the function that maps a rate, or the second grammar's share, to its next value.

    It uses generation 1's conditions in an infinite population. For clitics, giving `cip_rate`
    freezes the rate of CIP speakers and maps the share of EP.
    """
    teaching = spec.opening.teaching
    preference = teaching.preference if "prefer" in features(spec) else None
    if preference and spec.language.offers(Tabled) and teaching.speech_model.holds_grammar:
        # The map applies the preference itself, so the solver is shown a spec without it.
        unweighted = Teaching("many", spec.opening.teachers, teaching.speech_model)
        spec = replace(spec, eras=(Era(0, replace(spec.opening, teaching=unweighted)),))
    if refusal := MeanField().refusal(spec):
        raise none_because(refusal)
    limit, turnover = _Limit(spec, Budget()), spec.opening.turnover
    grammar_count = len(measure_plan(spec).reported)
    if not limit.rated and grammar_count != 2:
        raise none_because("a map of one number needs two grammars, or a language of rates")
    if cip_rate is not None and not (limit.rated and grammar_count):
        raise none_because("only the clitics language has a rate to freeze")
    if cip_rate is not None and not 0 <= cip_rate <= 1:
        raise InputError(f"is a rate, from 0 to 1, not {cip_rate}.", "cip_rate")

    def step(x: float) -> float:
        """Return the rate or share one generation after it was x."""
        if not -1e-12 <= x <= 1 + 1e-12:  # The map's own output may be off by rounding.
            raise InputError(f"the map takes a share or a rate, from 0 to 1, not {x}.")
        rate = x if cip_rate is None else x + (1 - x) * cip_rate
        state = np.array([rate, 0]) if limit.rated else np.array([1 - x, x])
        if preference:
            weights = state * preference.weights(state, spec.language.offering(Listed), 1)
            state = weights / weights.sum() if weights.any() else state
        types = limit.groups.mean(limit.groups.types(spec.opening))
        after = types @ limit.by_type(limit.speech(state, 1), 1)
        new = after[-2] if limit.rated and cip_rate is None else after[1]
        return float(turnover * new + (1 - turnover) * x)

    return step


def fixed_points(step: Callable[[float], float]) -> list[tuple[float, bool]]:
    """Return each fixed point of a map on [0, 1], with whether it is stable.

    A change of less than 10⁻¹³ in one step counts as none.
    """
    from scipy import optimize  # It is imported here because that is slow.

    edge = np.geomspace(1e-11, 1e-3, 33)
    grid = np.unique(np.concatenate([np.linspace(0, 1, 1001), edge, 1 - edge]))
    drift = np.array([step(x) - x for x in grid])
    moving = np.flatnonzero(np.abs(drift) > 1e-13)
    if not len(moving):
        raise none_because("nothing drifts, so every value is a fixed point")
    points = [(0.0, bool(drift[moving[0]] < 0))] if moving[0] > 0 else []
    for low, high in pairwise(moving):
        if (drift[low] > 0) != (drift[high] > 0):
            root = optimize.brentq(lambda x: step(x) - x, grid[low], grid[high], xtol=1e-15)
            overshoots = step(max(root - 1e-6, 0)) - step(min(root + 1e-6, 1)) > 2e-6
            points.append((root, bool(drift[low] > 0) and not overshoots))
    if moving[-1] < len(grid) - 1:
        points.append((1.0, bool(drift[moving[-1]] > 0)))
    return points
