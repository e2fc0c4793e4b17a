"""Exact laws when a teacher's speech depends on the very lesson that it heard.

That is so for clitics, for the frequency language, and for teachers who choose anew for each
item. The chain then runs over lessons and not over grammars.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from iterlearn.agents.beliefs import Beta
from iterlearn.agents.languages.base import Adults
from iterlearn.base.arrays import Array, softmax
from iterlearn.models.theory import counts, speakers
from iterlearn.models.theory.budget import Budget, none_because
from iterlearn.models.theory.seats import Groups, Law, Theory, coin_sd, flow
from iterlearn.models.world import World


class _States(NamedTuple):
    """Kinds of adult. Each comes by `chance` from one `origin`: a lesson, or some founders."""

    choice: Array
    rate: Array | None
    origin: Array
    chance: Array


class _Chain:
    def __init__(self, world: World) -> None:
        self.world, self.groups = world, Groups.of(world)
        self.listed = bool(len(world.reported))
        self.states: dict[Hashable, _States] = {None: self._split(speakers.founding(world), True)}
        self._lessons: dict[Hashable, Array] = {}

    def _split(self, adults: Adults, drawn: bool) -> _States:
        """One state for each grammar that an adult may keep for life, or else for each adult."""
        choice, rate = adults.choice, adults.rate
        assert choice is not None
        if not (drawn and self.listed):
            return _States(choice, rate, np.arange(len(choice)), np.ones(len(choice)))
        origin, grammar = np.nonzero(choice)
        held = np.asarray(self.world.language.point(grammar))
        return _States(
            held, None if rate is None else rate[origin], origin, choice[origin, grammar]
        )

    def start(self) -> Law:
        states = self.states[None]
        return {None: (self.groups.founders[:, None] == states.origin) * states.chance}

    def learn(self, t: int, teachers: Law) -> Law:
        world, occasion = self.world, counts.occasion(self.world, t)
        heard = sum(law @ self._lesson_chances(key, t) for key, law in teachers.items())
        learned: Law = {}
        for index, kind in enumerate(world.types):
            if (key := (occasion, index)) not in self.states:
                adults = speakers.after_each_lesson(world, kind, t)
                self.states[key] = self._split(adults, world.redraw == "never")
            states = self.states[key]
            shares = self.groups.types[:, index, None]
            learned[key] = shares * np.asarray(heard)[:, states.origin] * states.chance
        return learned

    def _lesson_chances(self, key: Hashable, t: int) -> Array:
        language: Any = self.world.language.at(t)
        items, (choice, rate, _, _) = int(self.world.items[t]), self.states[key]
        if (cached := self._lessons.get((key, items, id(language)))) is not None:
            return cached
        if self.world.redraw == "item":
            chances = counts.chances(language.speech(speakers.undrawn(choice, rate)), items)
        elif self.listed:
            each = (Adults(np.full(len(choice), g), None, rate) for g in range(language.size))
            laws = np.array([counts.chances(language.speech(adults), items) for adults in each])
            chances = np.einsum("sg,gsl->sl", choice, laws)
        else:
            chances = _beta_binomial(Beta.unpack(choice), items)
        if sum(table.size for table in self._lessons.values()) > 5e7:
            self._lessons.clear()
        self._lessons[key, items, id(language)] = chances
        return chances

    def moments(self, t: int, law: Law) -> Array:
        """The shares, then the mean and mean square of the marked rate."""
        language: Any = self.world.language.at(t)
        total: Any = 0
        for key, by_group in law.items():
            choice, rate, _, _ = self.states[key]
            adults = speakers.undrawn(choice[:, None], None if rate is None else rate[:, None])
            marked = language.measures(adults, None).get("rate", np.zeros(len(choice)))
            drawn = not self.listed and self.world.redraw == "never"
            square = marked**2 + (Beta.unpack(choice).variance if drawn else 0)
            columns = np.column_stack([choice[:, self.world.reported], marked, square])
            total = total + self.groups.mean(by_group) @ columns
        return np.asarray(total)

    def faithful(self, delta: float) -> Array:
        """In a chain, the chance that nobody so far has held a grammar beyond `delta`."""
        language: Any = self.world.language
        kept = self.world.founding
        if delta:
            kept = np.flatnonzero(language.near(np.arange(language.size), kept, delta))
        alive, chances = self.start(), [1.0]
        for t in range(1, self.world.generations + 1):
            learned = self.learn(t, alive).items()
            alive = {
                key: law * self.states[key].choice[:, kept].sum(axis=1) for key, law in learned
            }
            chances.append(sum(law.sum() for law in alive.values()))
        return np.minimum(chances, 1)


def _beta_binomial(rates: Beta, items: int) -> Array:
    lessons, orders = counts.lessons(items, 2)
    a, b = rates.a[:, None], rates.b[:, None]
    spread = softmax(orders + special.betaln(a + lessons[:, 1], b + lessons[:, 0]))
    fixed = counts.chances(np.stack([1 - rates.mean, rates.mean], axis=-1), items)
    return np.where(rates.is_point[:, None], fixed, spread)


def _price(world: World, budget: Budget) -> None:
    language: Any = world.language
    sentences, longest = len(language.sentence_names), int(world.items.max())
    occasions, groups = counts.occasions(world), Groups.of(world)
    lessons = counts.how_many(longest, sentences)
    states = lessons * len(world.types)
    # With overlapping generations, adults from every earlier occasion are still teaching.
    alive = 1 if world.teachers.depth == 1 and world.turnover == 1 else len(occasions)
    tables = 8 * len(occasions) * alive * min(states * lessons, 1e100)
    steps = groups.cost(world, alive * states * (1 + min(lessons, 1e100) / 30))
    why = f"{counts.describe(longest, sentences)}, and each makes a different teacher"
    budget.spend(
        tables + steps + world.generations * alive * 8000,
        why,
        states * max(lessons, len(groups.sizes)),
    )
    for t in occasions:
        for kind in world.types:
            budget.spend(counts.cost(language, kind, int(world.items[t]))[0], why)


def predict(world: World, budget: Budget) -> Theory:
    if any(kind.rule.online for kind in world.types):
        raise none_because(
            "with one teacher a lesson, online learners who mix grammars have no finite chain. "
            'The limit of a complete network with teachers = "many" is known'
        )
    if world.aligns:
        raise none_because("alignment is solved only for a complete network with many teachers")
    _price(world, budget)
    chain = _Chain(world)
    language: Any = world.language
    laws = flow(world, chain.groups, chain.start(), chain.learn)
    *shares, rate, square = np.array([chain.moments(t, law) for t, law in enumerate(laws)]).T
    means = {f"share:{language.name(g)}": s for g, s in zip(world.reported, shares, strict=True)}
    if world.is_chain:
        means |= {name: chain.faithful(delta) for name, delta in world.guarantees.items()}
    sds = {name: coin_sd(mean) for name, mean in means.items()}
    if getattr(language, "marked", True):
        means["rate"], sds["rate"] = rate, np.sqrt(np.maximum(square - rate**2, 0))
    return Theory("exact", means, sds if world.seats == 1 else {})
