"""Exact laws when a teacher's speech depends on the very lesson that it heard.

That is so for clitics, for the frequency language, and for teachers who choose anew for each
item. The chain then runs over lessons and not over grammars:

    P(lesson′) = Σ P(lesson) · P(lesson′ | the adult that this lesson made)
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from scipy import special

from iterlearn.agents.beliefs import Beta
from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Rated, Separated
from iterlearn.base.arrays import Array, softmax
from iterlearn.models.spec import Spec
from iterlearn.models.theory.base import NOT_MINE, Solver, Theory, overrides
from iterlearn.models.theory.budget import Budget
from iterlearn.models.theory.numerics import counts, speakers
from iterlearn.models.theory.numerics.seats import Groups, Law, coin_sd, flow
from iterlearn.models.theory.numerics.speakers import choice_of


class LessonChain(Solver):
    knows = frozenset({"one teacher", "shock"})
    calls = frozenset({"posterior", "unparsed", "measures", "learned_rate", "learned_traits"})

    def objection(self, spec: Spec) -> str | None:
        language, eras = spec.language, [era.conditions for era in spec.eras]
        if "many teachers" in spec.features or not (language.offers(Rated) or _is_listed(spec)):
            return NOT_MINE
        if not language.offers(Rated) and not any(now.teaching.mixes_grammars for now in eras):
            return NOT_MINE
        if any(each.rule.online or each.rule.keeps_weights for now in eras for each in now.types):
            return (
                "with one teacher a lesson, online learners who mix grammars have no finite chain. "
                'The limit of a complete network with teachers = "many" is known'
            )
        if "align" in spec.features:
            return "alignment is solved only for a complete network with many teachers"
        if len({now.teaching.voice.redraw for now in eras}) > 1:
            return "`redraw` changes"
        return None

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        _price(spec, budget)
        chain = _Chain(spec)
        laws = flow(spec, chain.groups, chain.start(), chain.learn)
        *shares, rate, square = np.array([chain.moments(t, law) for t, law in enumerate(laws)]).T
        means = dict(zip(spec.share_names, shares, strict=True))
        if spec.is_chain:
            fixed = {name: d for name, d in spec.guarantees.items() if spec.steady or not d}
            means |= {name: chain.faithful(delta) for name, delta in fixed.items()}
        sds = {name: coin_sd(mean) for name, mean in means.items()}
        marked = spec.language.offering(Counted).marked_sentence is not None
        if marked and "measures" not in overrides(spec):
            means["rate"], sds["rate"] = rate, np.sqrt(np.maximum(square - rate**2, 0))
        return Theory("exact", means, sds if spec.seats == 1 else {})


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
        self.redraw = spec.opening.teaching.voice.redraw
        self.states: dict[Hashable, _States] = {None: self._split(speakers.founding(spec), True)}
        self._lessons: dict[Hashable, Array] = {}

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

    def learn(self, t: int, teachers: Law) -> Law:
        now, occasion = self.spec.at(t), counts.occasion(self.spec, t)
        heard = np.add.reduce([law @ self._chances(key, t) for key, law in teachers.items()])
        learned: Law = {}
        for learner_type in now.types:
            if (key := (occasion, learner_type.index)) not in self.states:
                adults = speakers.after_each_lesson(self.spec, learner_type, t)
                self.states[key] = self._split(adults, self.redraw == "never")
            states = self.states[key]
            shares = self.groups.types(now)[:, learner_type.index, None]
            learned[key] = shares * heard[:, states.origin] * states.chance
        return learned

    def _chances(self, key: Hashable, t: int) -> Array:
        """By state, the chance that it gives each lesson in generation t."""
        now, adults = self.spec.at(t), self.states[key].adults
        language, items, choice = now.language.offering(Counted), now.items, choice_of(adults)
        asked = (key, counts.occasion(self.spec, t)._replace(bias=0))
        if (cached := self._lessons.get(asked)) is not None:
            return cached
        if self.redraw == "item":
            chances = counts.chances(language.speech(adults), items)
        elif self.listed:
            grammars = np.broadcast_to(np.arange(choice.shape[1]), choice.shape).T
            each = (Adults(grammar, None, **adults.traits) for grammar in grammars)
            laws = np.array([counts.chances(language.speech(held), items) for held in each])
            chances = np.einsum("sg,gsl->sl", choice, laws)
        else:
            chances = _beta_binomial(Beta.unpack(choice), items)
        if sum(table.size for table in self._lessons.values()) > 5e7:
            self._lessons.clear()
        self._lessons[asked] = chances
        return chances

    def moments(self, t: int, law: Law) -> Array:
        """The shares, then the mean and mean square of the marked rate."""
        language = self.spec.at(t).language.offering(Counted)
        total = np.zeros(len(self.spec.reported) + 2)
        for key, by_group in law.items():
            adults = self.states[key].adults
            choice, marked = (
                choice_of(adults),
                language.speech(adults)[:, language.marked_sentence or 0],
            )
            square = marked**2
            if not self.listed and self.redraw == "never":
                square = square + Beta.unpack(choice).variance
            columns = np.column_stack([choice[:, self.spec.reported], marked, square])
            total += self.groups.mean(by_group) @ columns
        return total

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


def _beta_binomial(rates: Beta, items: int) -> Array:
    lessons, orders = counts.lessons(items, 2)
    a, b = rates.a[:, None], rates.b[:, None]
    spread = softmax(orders + special.betaln(a + lessons[:, 1], b + lessons[:, 0]))
    fixed = counts.chances(np.stack([1 - rates.mean, rates.mean], axis=-1), items)
    return np.where(rates.is_point[:, None], fixed, spread)


def _price(spec: Spec, budget: Budget) -> None:
    language = spec.language.offering(Counted)
    sentences, longest = len(language.sentence_names), int(spec.items.max())
    occasions, groups = counts.occasions(spec), Groups.of(spec)
    lessons = counts.how_many(longest, sentences)
    states = lessons * len(spec.opening.types)
    # With overlapping generations, adults from every earlier occasion are still teaching.
    alive = 1 if spec.depth == 1 and not spec.overlaps else len(occasions)
    tables = 8 * len(occasions) * alive * min(states * lessons, 1e100)
    steps = groups.cost(spec, alive * states * (1 + min(lessons, 1e100) / 30))
    why = f"{counts.describe(longest, sentences)}, and each makes a different teacher"
    largest = states * max(lessons, len(groups.sizes))
    budget.spend(tables + steps + spec.generations * alive * 8000, why, largest)
    for now in map(spec.at, occasions):
        for learner_type in now.types:
            budget.spend(counts.cost(language, learner_type, now.items)[0], why)
