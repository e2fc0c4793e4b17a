"""Exact laws when a teacher's speech depends on the very lesson that it heard.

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
from iterlearn.theory.base import NOT_MINE, Solver, Theory, of_rates
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import features
from iterlearn.theory.numerics import counts, readings, speakers
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.seats import Groups, Law, coin_sd, depends_on_the_draw, flow
from iterlearn.theory.numerics.speakers import choice_of


class LessonChain(Solver):
    knows = frozenset({"one teacher", "shock", "resample_network"})
    calls = frozenset({"posterior", "unparsed", "measures", "learned_rate", "learned_traits"})

    def objection(self, spec: Spec) -> str | None:
        eras = [era.conditions for era in spec.eras]
        if "many teachers" in features(spec) or not (of_rates(spec) or _is_listed(spec)):
            return NOT_MINE
        if not of_rates(spec) and not any(now.teaching.mixes_grammars for now in eras):
            return NOT_MINE
        if any(each.rule.online or each.rule.keeps_weights for now in eras for each in now.types):
            return (
                "with one teacher a lesson, online learners who mix grammars have no finite chain. "
                'The limit of a complete network with teachers = "many" is known'
            )
        if "align" in features(spec):
            return "alignment is solved only for a complete network with many teachers"
        if len({now.teaching.speech_model.redraw for now in eras}) > 1:
            return "`redraw` changes"
        return depends_on_the_draw(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        _price(spec, budget)
        chain = _Chain(spec)
        squares = [chain.measure(t, law) for t, law in enumerate(chain.laws())]
        theory = Theory("exact", chain.averages.means())
        if spec.seats == 1:
            for name, square in zip(chain.names, np.array(squares).T, strict=True):
                theory.sds[name] = np.sqrt(np.maximum(square - theory.means[name] ** 2, 0))
        for name, delta in measure_plan(spec).guarantees.items():
            if spec.is_chain and (spec.steady or not delta):
                theory.means[name] = chain.faithful(delta)
                theory.sds[name] = coin_sd(theory.means[name])
        return readings.with_one_seat(spec, theory)


def transition(spec: Spec, t: int) -> Array:
    """P(lesson′ | lesson), if teacher and pupil both learn as generation t does."""
    now, budget = spec.at(t), Budget()
    if refusal := LessonChain().unknown_override(spec):
        raise none_because(refusal)
    if any(each.items for each in now.types):
        raise none_because("the types' lessons differ in length")
    _price(
        replace(spec, generations=1, items=spec.items[[0, t]], eras=(Era(0, now),)),
        budget,
    )
    teachers = (speakers.after_each_lesson(spec, each, t) for each in now.types)
    matrices = [speakers.lessons_from(adults, now, now.items) for adults in teachers]
    groups = Groups.of(spec)
    return np.tensordot(groups.mean(groups.types(now)), matrices, 1)


def _is_listed(spec: Spec) -> bool:
    return bool(spec.language.offers(Listed) and spec.language.offers(Counted))


class _States(NamedTuple):
    """Kinds of adult. Each comes by `chance` from one `origin`: a lesson, or some founders."""

    adults: Adults
    origin: Array
    chance: Array


class _Chain:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.groups, self.listed = spec, Groups.of(spec), _is_listed(spec)
        self.redraw = spec.opening.teaching.speech_model.redraw
        self.states: dict[Hashable, _States] = {None: self._split(speakers.founding(spec), True)}
        self._lessons: dict[Hashable, Array] = {}
        self._readings: dict[Hashable, Array] = {}
        self.names = list(readings.of_adults(spec, 0, self.states[None].adults)[0])
        self.averages = Averages(spec, self.groups, self.names)

    def _split(self, adults: Adults, drawn: bool) -> _States:
        """One state for each grammar that an adult may keep for life, or else for each adult."""
        choice = choice_of(adults)
        if not (drawn and self.listed):
            return _States(adults, np.arange(len(choice)), np.ones(len(choice)))
        origin, grammar = np.nonzero(choice)
        held = adults.take(origin)._replace(choice=np.asarray(self.spec.language.point(grammar)))
        return _States(held, origin, choice[origin, grammar])

    def start(self) -> Law:
        states = self.states[None]
        return {None: np.where(self.groups.founders[:, None] == states.origin, states.chance, 0)}

    def laws(self) -> Iterator[Law]:
        return flow(self.spec, self.groups, self.start(), self.learn)

    def learn(self, t: int, teachers: Law) -> Law:
        now, occasion = self.spec.at(t), counts.occasion(self.spec, t)
        by_length = {
            items: np.add.reduce([law @ self._chances(k, t, items) for k, law in teachers.items()])
            for items in set(map(now.length, now.types))
        }
        learned: Law = {}
        by_type = []
        for learner_type in now.types:
            if (key := (occasion, learner_type.index)) not in self.states:
                adults = speakers.after_each_lesson(self.spec, learner_type, t)
                self.states[key] = self._split(adults, self.redraw == "never")
            states = self.states[key]
            own = by_length[now.length(learner_type)][:, states.origin] * states.chance
            learned[key] = self.groups.types(now)[:, learner_type.index, None] * own
            by_type += [own @ self._read(key, t)[0]] if self.averages.by_type else []
        self.averages.newcomers(np.array(by_type))
        return learned

    def _chances(self, key: Hashable, t: int, items: int) -> Array:
        """By state, the chance that it gives each lesson of that length in generation t."""
        asked = (key, counts.occasion(self.spec, t)._replace(bias=0, items=items))
        if (cached := self._lessons.get(asked)) is not None:
            return cached
        chances = speakers.lessons_from(self.states[key].adults, self.spec.at(t), items)
        if sum(table.size for table in self._lessons.values()) > 5e7:
            self._lessons.clear()
        self._lessons[asked] = chances
        return chances

    def _read(self, key: Hashable, t: int) -> Array:
        """The means and then the mean squares, by state and measure."""
        if key not in self._readings or self.spec.language_changes:
            states = self.states[key]
            moments = readings.of_adults(self.spec, t, states.adults)
            self._readings[key] = np.array(
                [readings.columns(x, len(states.origin)) for x in moments]
            )
        return self._readings[key]

    def measure(self, t: int, law: Law) -> Array:
        """Enters the generation's means, and returns a random seat's mean squares."""
        means, squares = np.add.reduce([part @ self._read(key, t) for key, part in law.items()])
        self.averages.add(means)
        return self.groups.mean(squares)

    def faithful(self, delta: float) -> Array:
        """In a chain, the chance that nobody so far has held a grammar beyond `delta`."""
        kept = self.spec.founding
        if delta:
            language = self.spec.language.offering(Separated)
            kept = np.flatnonzero(language.near(np.arange(language.size), kept, delta))
        alive, chances = self.start(), [1.0]
        for t in range(1, self.spec.generations + 1):
            alive = {
                key: law * choice_of(self.states[key].adults)[:, kept].sum(axis=1)
                for key, law in self.learn(t, alive).items()
            }
            chances.append(sum(law.sum() for law in alive.values()))
        return np.minimum(chances, 1)


def _price(spec: Spec, budget: Budget) -> None:
    language = spec.language.offering(Counted)
    sentences, longest = len(language.sentence_names), spec.longest
    occasions, groups = counts.occasions(spec), Groups.of(spec)
    lessons = counts.how_many(longest, sentences)
    states = lessons * len(spec.opening.types)
    # With overlapping generations, adults from every earlier occasion are still teaching.
    alive = 1 if spec.depth == 1 and not spec.overlaps else len(occasions)
    tables = (
        8
        * len(occasions)
        * alive
        * min(states * lessons * (sentences if language.offers(Proportions) else 1), 1e100)
    )
    steps = groups.cost(spec, alive * states * (1 + min(lessons, 1e100) / 30))
    why = f"{counts.describe(longest, sentences)}, and each makes a different teacher"
    largest = states * max(
        lessons * (sentences / 2 if language.offers(Proportions) else 1), len(groups.sizes)
    )
    budget.spend(tables + steps + spec.generations * alive * 8000, why, largest)
    for now in map(spec.at, occasions):
        for learner_type in now.types:
            budget.spend(counts.cost(language, learner_type, now.length(learner_type))[0], why)
