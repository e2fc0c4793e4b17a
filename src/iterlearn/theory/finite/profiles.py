"""Profiles: the adults that can arise, as far as speech and measures tell them apart.

For a table, a profile is a grammar. Otherwise it is what one lesson leaves, such as a CIP speaker
who heard 61 enclitics.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import ClassVar

import numpy as np
from scipy import sparse

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Proportions, Tabled
from iterlearn.base.arrays import Array, one_hot
from iterlearn.models.measures.base import Measure, PopulationBatch
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.models.state import Columns, take
from iterlearn.theory.base import NOT_MINE, Solver, of_rates
from iterlearn.theory.budget import STEP, Budget
from iterlearn.theory.features import change_points, features
from iterlearn.theory.grammars import Matrices
from iterlearn.theory.numerics import counts, readings, speakers, transition
from iterlearn.theory.numerics.seats import Groups, founding_laws

_CHUNK = 2_000_000  # cells


class OverProfiles(Solver):
    """What the solvers that follow a population's profiles have in common."""

    calls = frozenset({"posterior", "unparsed", "measures", "learned_rate", "learned_traits"})
    follows_depth: ClassVar[bool] = False

    def objection(self, spec: Spec) -> str | None:
        if not (spec.language.offers(Tabled) or of_rates(spec)):
            return NOT_MINE
        if spec.depth > 1 and not self.follows_depth:
            return "with teachers from several generations, the last one does not say everything"
        speech_models = [era.conditions.teaching.speech_model for era in spec.eras]
        if len({speech_model.redraw for speech_model in speech_models}) > 1:
            return "`redraw` changes"
        if any(any(speech_model.keeps_weights) for speech_model in speech_models):
            return "speakers who keep weights have too many states to list"
        if "many teachers" in features(spec) and speech_models[0].redraw == "lesson":
            return 'with many teachers and redraw = "lesson", items depend on each other'
        online = any(each.rule.online for era in spec.eras for each in era.conditions.types)
        if online and not speech_models[0].holds_grammar:
            return "an online learner's belief depends on the order of its lesson"
        return None


class Profiles(ABC):
    """`columns` has a row for each, and `founding` their law for each entry of `Spec.founders`."""

    columns: Columns
    founding: Array
    drawn = False  # whether a profile is only the distribution that its rates were drawn from

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    @property
    def size(self) -> int:
        return len(self.columns["grammar"])

    @abstractmethod
    def from_one(self, t: int) -> Array:
        """By type and teacher's profile, the law of the pupil's."""

    @abstractmethod
    def _from_speech(self, t: int, speech: Array) -> Array: ...

    def from_speech(self, t: int, speech: Array) -> Array:
        """By type and row of `speech`, the law of one who hears it item by item."""
        rows = max(_CHUNK // int(self.lesson_cost(t)), 1)
        chunks = (speech[start : start + rows] for start in range(0, len(speech), rows))
        return np.concatenate([self._from_speech(t, chunk) for chunk in chunks], axis=1)

    def learned(self, t: int, heard: Array, budget: Budget) -> Array:
        """By type, the law of a learner whose teachers' profiles have the law `heard`."""
        rows = heard.reshape(-1, heard.shape[-1])
        if not self.spec.at(t).teaching.many:
            laws = rows @ self.from_one(t)
        else:
            speech, place = np.unique(rows @ self.speech(t), return_inverse=True, axis=0)
            budget.spend(len(speech) * self.lesson_cost(t), "the lessons are too long")
            laws = self.from_speech(t, speech)[:, place]
        return np.asarray(laws.reshape(len(laws), *heard.shape))

    def heard(self, t: int, groups: Groups, shares: Array) -> Array:
        """By group, the law of a teacher from the network. `shares` leads with the groups."""
        now = self.spec.at(t)

        def around(values: Array) -> Array:
            return groups.heard(now, values.reshape(len(values), -1)).reshape(values.shape)

        plain, preference = around(shares), now.teaching.preference
        if not now.teaching.by_preference or preference is None:
            return plain
        language, grammar = now.language.offering(Listed), self.columns["grammar"]
        appeal = preference.weights(self.shares(plain), language, t)[..., grammar]
        weights = around(shares * appeal) if preference.looks == "teacher" else plain * appeal
        totals = weights.sum(axis=-1, keepdims=True)
        return np.where(totals > 0, weights / np.where(totals > 0, totals, 1), plain)

    def lesson_cost(self, t: int) -> float:
        """Of `from_speech`, for one row."""
        now = self.spec.at(t)
        sentences = len(now.language.offering(Counted).sentence_names)
        each = (
            30 * now.length(x) if x.rule.online else 2 * counts.how_many(now.length(x), sentences)
            for x in now.types
        )
        return sum(each) + len(now.types) * self.size

    def speech(self, t: int) -> Array:
        now = self.spec.at(t)
        adults = now.teaching.speech_model.on_average(now.language, self.columns)
        return now.language.offering(Counted).speech(adults)

    def shares(self, laws: Array) -> Array:
        """From the chance of each profile to that of each grammar, if those are listed."""
        listed = self.spec.language.offers(Listed)
        return laws @ one_hot(self.columns["grammar"], listed.size) if listed else laws[..., :0]

    def batch(self, t: int, held: Array) -> PopulationBatch:
        """`held` is each seat's profile, by population."""
        spec = self.spec
        return PopulationBatch(
            take(self.columns, held), spec.at(t), np.full(len(held), t), measure_plan(spec).reported
        )

    def additive(self, t: int) -> tuple[list[str], Array]:
        """The additive measures, and each profile's values of them."""
        measures: Iterable[Measure] = (
            each for each in measure_plan(self.spec).overall if each.additive
        )
        found = self.batch(t, np.arange(self.size)[:, None]).measured(measures)
        return list(found), readings.columns(found, self.size)


class _Grammars(Profiles):
    def __init__(self, spec: Spec, budget: Budget) -> None:
        super().__init__(spec)
        size = spec.language.offering(Tabled).size
        self.columns, self.founding = {"grammar": np.arange(size)}, founding_laws(spec, size)
        self._matrices = Matrices(spec, budget)
        self._choices: dict[tuple[counts.Occasion, int], Array] = {}
        if "many teachers" in features(spec):  # the matrices may have been priced as a shortcut
            price_lessons(spec, budget)

    def from_one(self, t: int) -> Array:
        return self._matrices.at(t)

    def _from_speech(self, t: int, speech: Array) -> Array:
        now, by_type = self.spec.at(t), []
        language, occasion = now.language.offering(Tabled), counts.occasion(self.spec, t)
        self._choices = {key: x for key, x in self._choices.items() if key[0] == occasion}
        for each in now.types:
            if each.rule.online:
                by_type.append(transition.expected_choice(language, each, speech, now.length(each)))
                continue
            if (key := (occasion, each.index)) not in self._choices:
                self._choices[key] = np.asarray(counts.choices(language, each, now.length(each), t))
            by_type.append(counts.chances(speech, now.length(each)) @ self._choices[key])
        return np.array(by_type)


class _Lessons(Profiles):
    def __init__(self, spec: Spec, budget: Budget) -> None:
        super().__init__(spec)
        price_lessons(spec, budget)
        self._keeps = spec.opening.teaching.speech_model.redraw == "never"
        origins: dict[Hashable, Adults] = {None: speakers.founding(spec)}
        for t in counts.occasions(spec):
            for each in spec.at(t).types:
                adults = speakers.after_each_lesson(spec, each, t)
                origins[counts.occasion(spec, t), each.index] = adults
        # Founders heard no lesson to choose from again, so they keep their grammar under `redraw`.
        parts = {
            key: self._drawn(adults, keeps_grammar=self._keeps or key is None)
            for key, adults in origins.items()
        }
        names = parts[None][0]
        columns = {n: np.concatenate([part[0][n] for part in parts.values()]) for n in names}
        budget.spend(50 * columns["choice"].size, "the lessons make too many sorts of speaker")
        first, profile = np.unique(self._marks(columns), True, True, axis=0)[1:]
        self.columns = take(columns, first)
        self._made: dict[Hashable, sparse.csr_array] = {}  # by lesson and profile
        for key, (_, origin, chance) in parts.items():
            own, profile = profile[: len(origin)], profile[len(origin) :]
            shape = len(origins[key].grammar), self.size
            self._made[key] = sparse.csr_array((chance, (origin, own)), shape)
        self.founding = self._made[None].toarray()
        if self._keeps and (rates := spec.language.offers(Proportions)):
            self.drawn = not rates.dirichlet(self.columns["choice"]).is_point.all()
        if "one teacher" in features(spec):
            cells = self.size * max(self.size, *(made.shape[0] for made in self._made.values()))
            cells *= len(spec.language.offering(Counted).sentence_names) // 2
            why = f"the lessons make {self.size:,} sorts of speaker"
            budget.spend(4 * cells * len(origins), why, cells)

    def _drawn(self, adults: Adults, keeps_grammar: bool) -> tuple[Columns, Array, Array]:
        """A row for each grammar that an adult may draw, with that adult and the chance."""
        language, choice = self.spec.language, speakers.choice_of(adults)
        if language.offers(Listed):
            origin, grammar = choice.nonzero()
            chance = choice[origin, grammar]
            choice = np.asarray(language.point(grammar)) if keeps_grammar else choice[origin]
        else:
            origin, chance = np.arange(len(choice)), np.ones(len(choice))
            grammar = language.family.unpack(choice).mean
        columns = {"grammar": grammar, "choice": choice, "type": np.zeros_like(origin)}
        return columns | dict(adults.take(origin).traits), origin, chance

    def _marks(self, columns: Columns) -> Array:
        """Equal for adults that nothing tells apart, such as two speakers of EP."""
        language, adults = self.spec.language, self._adults(columns)
        spoken = [language.offering(Counted).speech(adults)] if self._keeps else []
        rest = spoken or list(adults.traits.values())
        return np.column_stack([columns["grammar"], columns["choice"], *rest])

    def _adults(self, columns: Columns) -> Adults:
        traits = {name: columns[name] for name in self.spec.language.trait_names}
        return Adults(columns["grammar"], columns["choice"], **traits)

    def from_one(self, t: int) -> Array:
        adults, now = self._adults(self.columns), self.spec.at(t)
        return self._learned(t, partial(speakers.lessons_from, adults, now))

    def _from_speech(self, t: int, speech: Array) -> Array:
        return self._learned(t, partial(counts.chances, speech))

    def _learned(self, t: int, chances: Callable[[int], Array]) -> Array:
        """`chances` gives the law of the lessons of a length."""
        now, occasion = self.spec.at(t), counts.occasion(self.spec, t)
        laws = {items: chances(items) for items in set(map(now.length, now.types))}
        return np.array([laws[now.length(x)] @ self._made[occasion, x.index] for x in now.types])


def price_lessons(spec: Spec, budget: Budget) -> None:
    budget.spend(len(change_points(spec)) * 10 * STEP, "the generations differ in too many ways")
    for now in map(spec.at, counts.occasions(spec)):
        language = now.language.offering(Counted)
        for each in (each for each in now.types if not each.rule.online):
            work, table = counts.cost(language, each, items := now.length(each))
            budget.spend(work, counts.describe(items, len(language.sentence_names)), table)


def profiles_of(spec: Spec, budget: Budget) -> Profiles:
    holds = spec.language.offers(Tabled) and spec.opening.teaching.speech_model.holds_grammar
    return _Grammars(spec, budget) if holds else _Lessons(spec, budget)


def changes(spec: Spec) -> list[int]:
    """The generations in which the step from one population to the next must be found anew."""
    return list(range(1, spec.generations + 1)) if spec.time_dependent else change_points(spec)


def subset_marks(spec: Spec) -> list[Array | None]:
    """For `Groups.by`, so that no group straddles a subset that is measured."""
    everyone = np.arange(spec.seats if spec.outcomes.subsets else 0)
    return [np.isin(everyone, seats).astype(int) for seats in spec.outcomes.subsets.values()]
