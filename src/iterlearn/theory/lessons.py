"""Exact theory for cases in which a teacher's speech depends on the very lesson that it heard.

That is so for clitics, for the frequency language, and for teachers who choose anew for each
item. The chain then runs over lessons and not over grammars:

    P(lesson′) = Σ P(lesson) · P(lesson′ | the adult that this lesson made)
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Proportions, Separated
from iterlearn.base.arrays import Array
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Era, Spec
from iterlearn.theory.base import NOT_APPLICABLE, Solver, Theory, has_rates
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import features
from iterlearn.theory.numerics import counts, measure_values, speakers
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.propagation import SeatDistributions, propagate
from iterlearn.theory.numerics.seats import Groups, bernoulli_sd, resampling_refusal
from iterlearn.theory.numerics.speakers import choice_of


class LessonChain(Solver):
    """The solver for one teacher a lesson, when a speaker may have rates or mix grammars."""

    supported_features = frozenset({"one teacher", "shock", "resample_network"})
    called_methods = frozenset(
        {"posterior", "unparsed", "measures", "learned_rate", "learned_traits"}
    )

    def objection(self, spec: Spec) -> str | None:
        eras = [era.conditions for era in spec.eras]
        used = features(spec)
        if "many teachers" in used or not (has_rates(spec) or _is_listed(spec)):
            return NOT_APPLICABLE
        if not has_rates(spec) and not any(now.teaching.mixes_grammars for now in eras):
            return NOT_APPLICABLE
        rules = [learner_type.rule for now in eras for learner_type in now.types]
        if any(rule.online or rule.keeps_weights for rule in rules):
            return (
                "learners who go item by item and mix grammars can end in too many states to list. "
                'There is theory for them on a complete network with teachers = "many"'
            )
        if "align" in used:
            return "alignment is solved only for a complete network with many teachers"
        if len({now.teaching.speech_model.redraw for now in eras}) > 1:
            return "the setting `redraw` changes during the run"
        return resampling_refusal(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        _price(spec, budget)
        chain = _Chain(spec)
        squares = [
            chain.measure(t, distribution) for t, distribution in enumerate(chain.distributions())
        ]
        theory = Theory("exact", chain.averages.means())
        if spec.seats == 1:
            for name, square in zip(chain.names, np.array(squares).T, strict=True):
                theory.sds[name] = np.sqrt(np.maximum(square - theory.means[name] ** 2, 0))
        for name, delta in measure_plan(spec).guarantees.items():
            if spec.is_chain and (spec.steady or not delta):
                theory.means[name] = chain.faithful(delta)
                theory.sds[name] = bernoulli_sd(theory.means[name])
        return measure_values.with_one_seat(spec, theory)


def transition(spec: Spec, t: int) -> Array:
    """Return the chance of each lesson given the teacher's own, as (lessons, lessons).

    Both teacher and pupil learn as generation t does, and the result is averaged over types.
    """
    now, budget = spec.at(t), Budget()
    if refusal := LessonChain().unknown_override(spec):
        raise none_because(refusal)
    if any(learner_type.items for learner_type in now.types):
        raise none_because("the types' lessons differ in length")
    one_generation = replace(spec, generations=1, items=spec.items[[0, t]], eras=(Era(0, now),))
    _price(one_generation, budget)
    teachers = (speakers.after_each_lesson(spec, learner_type, t) for learner_type in now.types)
    matrices = [speakers.lessons_from(adults, now, now.items) for adults in teachers]
    groups = Groups.of(spec)
    return np.tensordot(groups.mean(groups.types(now)), matrices, 1)


def _is_listed(spec: Spec) -> bool:
    """Say whether the language has a list of grammars, and lessons that are counts of sentences."""
    return bool(spec.language.offers(Listed) and spec.language.offers(Counted))


class _States(NamedTuple):
    """The different adults that can arise, each of which is one state of the chain.

    Attributes:
        adults: One adult for each state.
        origin: The lesson, or the entry of `spec.founders`, that leads to the state, as (states,).
        chance: The chance of the state given its origin, with the shape (states,).
    """

    adults: Adults
    origin: Array
    chance: Array


class _Chain:
    """The Markov chain whose states are the adults that each possible lesson produces.

    `states` has a set of states for the founders, under the key None, and one for each pair of a
    learning key and a type. A distribution has the same keys, each with an array of (groups,
    states).
    """

    def __init__(self, spec: Spec) -> None:
        self.spec, self.groups, self.listed = spec, Groups.of(spec), _is_listed(spec)
        self.redraw = spec.opening.teaching.speech_model.redraw
        self.states: dict[Hashable, _States] = {
            None: self._states_of(speakers.founding(spec), True)
        }
        self._lesson_tables: dict[Hashable, Array] = {}
        self._moments: dict[Hashable, Array] = {}
        self.names = list(measure_values.of_adults(spec, 0, self.states[None].adults)[0])
        self.averages = Averages(spec, self.groups, self.names)

    def _states_of(self, adults: Adults, keeps_grammar: bool) -> _States:
        """Turn one adult for each lesson into states of the chain.

        If adults keep one listed grammar for life, each gives a state for every grammar that it may
        draw. Otherwise each adult is one state.
        """
        choice = choice_of(adults)
        if not (keeps_grammar and self.listed):
            return _States(adults, np.arange(len(choice)), np.ones(len(choice)))
        origin, grammar = np.nonzero(choice)
        holders = adults.take(origin)._replace(choice=np.asarray(self.spec.language.point(grammar)))
        return _States(holders, origin, choice[origin, grammar])

    def start(self) -> SeatDistributions:
        """Return the distribution of the founders' states in each group of seats."""
        states = self.states[None]
        return {None: np.where(self.groups.founders[:, None] == states.origin, states.chance, 0)}

    def distributions(self) -> Iterator[SeatDistributions]:
        """Yield the distribution of states in each generation, from 0."""
        return propagate(self.spec, self.groups, self.start(), self.learn)

    def learn(self, t: int, teachers: SeatDistributions) -> SeatDistributions:
        """Return the distribution of a newcomer's state in generation t, given its teacher's."""
        now, learning_key = self.spec.at(t), counts.learning_key(self.spec, t)
        by_length = {}  # Each length has the chance of every lesson, as (groups, lessons).
        for items in set(map(now.length, now.types)):
            parts = [
                distribution @ self._lesson_chances(source, t, items)
                for source, distribution in teachers.items()
            ]
            by_length[items] = np.add.reduce(parts)
        learned: SeatDistributions = {}
        by_type = []
        for learner_type in now.types:
            if (key := (learning_key, learner_type.index)) not in self.states:
                adults = speakers.after_each_lesson(self.spec, learner_type, t)
                self.states[key] = self._states_of(adults, self.redraw == "never")
            states = self.states[key]
            state_chances = by_length[now.length(learner_type)][:, states.origin] * states.chance
            learned[key] = self.groups.types(now)[:, learner_type.index, None] * state_chances
            if self.averages.by_type:
                by_type.append(state_chances @ self._measure_moments(key, t)[0])
        self.averages.newcomers(np.array(by_type))
        return learned

    def _lesson_chances(self, key: Hashable, t: int, items: int) -> Array:
        """Return the chance that each adult in `states[key]` gives each lesson in generation t.

        The lessons have `items` items, and the shape is (states, lessons).
        """
        cache_key = (key, counts.learning_key(self.spec, t)._replace(bias=0, items=items))
        if (cached := self._lesson_tables.get(cache_key)) is not None:
            return cached
        chances = speakers.lessons_from(self.states[key].adults, self.spec.at(t), items)
        if sum(table.size for table in self._lesson_tables.values()) > 5e7:
            self._lesson_tables.clear()
        self._lesson_tables[cache_key] = chances
        return chances

    def _measure_moments(self, key: Hashable, t: int) -> Array:
        """Return the mean and mean square of the measures for each adult in `states[key]`.

        The shape is (2, states, measures), with the means first.
        """
        if key not in self._moments or self.spec.language_changes:
            states = self.states[key]
            moments = measure_values.of_adults(self.spec, t, states.adults)
            self._moments[key] = np.array(
                [measure_values.columns(moment, len(states.origin)) for moment in moments]
            )
        return self._moments[key]

    def measure(self, t: int, distribution: SeatDistributions) -> Array:
        """Add generation t's means to `averages`, and return the measures' mean squares.

        The mean squares are those of a seat picked at random, with the shape (measures,).
        """
        means, squares = np.add.reduce(
            [part @ self._measure_moments(key, t) for key, part in distribution.items()]
        )
        self.averages.add(means)
        return self.groups.mean(squares)

    def faithful(self, delta: float) -> Array:
        """Return the chance, by generation, that nobody has yet strayed from the founders.

        To stray is to hold a grammar further than `delta` from all of theirs. The population must
        be a chain.
        """
        allowed = self.spec.founding
        if delta:
            language = self.spec.language.offering(Separated)
            allowed = np.flatnonzero(language.near(np.arange(language.size), allowed, delta))
        surviving, chances = self.start(), [1.0]
        for t in range(1, self.spec.generations + 1):
            surviving = {
                key: distribution * choice_of(self.states[key].adults)[:, allowed].sum(axis=1)
                for key, distribution in self.learn(t, surviving).items()
            }
            chances.append(sum(distribution.sum() for distribution in surviving.values()))
        return np.minimum(chances, 1)


def _price(spec: Spec, budget: Budget) -> None:
    """Charge the budget for solving the chain over lessons, before any of the work is done."""
    language = spec.language.offering(Counted)
    sentences, longest = len(language.sentence_names), spec.longest
    distinct, groups = counts.distinct_generations(spec), Groups.of(spec)
    lessons = counts.how_many(longest, sentences)
    states = lessons * len(spec.opening.types)
    # If generations overlap, adults who learned under any earlier conditions may still teach.
    state_sets = 1 if spec.depth == 1 and not spec.overlaps else len(distinct)
    has_proportions = language.offers(Proportions)

    one_table = min(states * lessons * (sentences if has_proportions else 1), 1e100)
    tables = 8 * len(distinct) * state_sets * one_table
    steps = groups.cost(spec, state_sets * states * (1 + min(lessons, 1e100) / 30))
    cells_per_state = lessons * (sentences / 2 if has_proportions else 1)
    largest = states * max(cells_per_state, len(groups.sizes))
    why = f"{counts.describe(longest, sentences)}, and each makes a different teacher"
    budget.spend(tables + steps + spec.generations * state_sets * 8000, why, largest)
    for now in map(spec.at, distinct):
        for learner_type in now.types:
            budget.spend(counts.cost(language, learner_type, now.length(learner_type))[0], why)
