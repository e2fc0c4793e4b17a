"""Profiles, which are the different adults that can arise in a population.

Two adults have the same profile if neither their speech nor any measure can tell them apart. For a
table of grammars, a profile is simply a grammar. Otherwise it is the outcome of one lesson, such as
a CIP speaker who heard 61 enclitics.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Counted, Listed, Proportions, Tabled
from iterlearn.base.arrays import Array, one_hot
from iterlearn.models.measures.base import PopulationBatch
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.models.state import Columns, take
from iterlearn.theory.base import NOT_APPLICABLE, Solver, has_rates
from iterlearn.theory.budget import STEP, Budget
from iterlearn.theory.features import change_points, features
from iterlearn.theory.numerics import counts, measure_values, speakers, transition
from iterlearn.theory.numerics.matrices import Matrices
from iterlearn.theory.numerics.seats import Groups, founder_distributions

_CHUNK = 2_000_000  # The most array cells that are computed at once.


class ProfileSolver(Solver):
    """The base of the solvers that follow how many seats have each profile.

    `follows_depth` says whether the solver allows teachers from several past generations.
    """

    called_methods = frozenset(
        {"posterior", "unparsed", "measures", "learned_rate", "learned_traits"}
    )
    follows_depth: ClassVar[bool] = False

    def objection(self, spec: Spec) -> str | None:
        if not (spec.language.offers(Tabled) or has_rates(spec)):
            return NOT_APPLICABLE
        if spec.depth > 1 and not self.follows_depth:
            return "teachers come from several generations, and theory follows only the last"
        speech_models = [era.conditions.teaching.speech_model for era in spec.eras]
        if len({speech_model.redraw for speech_model in speech_models}) > 1:
            return "the setting `redraw` changes during the run"
        if any(any(speech_model.keeps_weights) for speech_model in speech_models):
            return "speakers who keep weights have too many states to list"
        if "many teachers" in features(spec) and speech_models[0].redraw == "lesson":
            return 'with many teachers and redraw = "lesson", items depend on each other'
        online = any(learner_type.rule.online for _, now in spec.eras for learner_type in now.types)
        if online and not speech_models[0].holds_grammar:
            return "an online learner's belief depends on the order of its lesson"
        return None


class Profiles(ABC):
    """The list of a spec's profiles, with the chances that a learner ends up with each.

    Attributes:
        columns: The state of an adult with each profile. Each array has one row for each profile.
        founding: The founders' chance of each profile, as (entries of `spec.founders`, profiles).
        sampled_rates: Whether a profile is only the distribution from which an adult's rates were
            sampled, and so does not fix those rates.
    """

    columns: Columns
    founding: Array
    sampled_rates = False

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    @property
    def size(self) -> int:
        """The number of profiles."""
        return len(self.columns["grammar"])

    @abstractmethod
    def from_one(self, t: int) -> Array:
        """Return generation t's transition matrices for lessons that have one teacher.

        The shape is (types, teacher's profile, pupil's profile).
        """

    @abstractmethod
    def _from_speech(self, t: int, speech: Array) -> Array:
        """Compute `from_speech` for few enough rows of `speech` to fit in memory."""

    def from_speech(self, t: int, speech: Array) -> Array:
        """Return a pupil's chance of each profile if its items are independent draws from `speech`.

        `speech` has the shape (rows, sentences), and the result is (types, rows, profiles).
        """
        rows = max(_CHUNK // int(self.lesson_cost(t)), 1)
        chunks = (speech[start : start + rows] for start in range(0, len(speech), rows))
        return np.concatenate([self._from_speech(t, chunk) for chunk in chunks], axis=1)

    def learned(self, t: int, heard: Array, budget: Budget) -> Array:
        """Return a pupil's chance of each profile in generation t, given its teachers' chances.

        `heard` has the shape (..., profiles), and the result is (types, ..., profiles).
        """
        rows = heard.reshape(-1, heard.shape[-1])
        if not self.spec.at(t).teaching.many:
            learned = rows @ self.from_one(t)
        else:
            speech, speech_of_row = np.unique(rows @ self.speech(t), return_inverse=True, axis=0)
            budget.spend(len(speech) * self.lesson_cost(t), "the lessons are too long")
            learned = self.from_speech(t, speech)[:, speech_of_row]
        return np.asarray(learned.reshape(len(learned), *heard.shape))

    def heard(self, t: int, groups: Groups, shares: Array) -> Array:
        """Return the chance that a teacher drawn from the network has each profile.

        `shares` is each group's shares of the profiles, as (groups, ..., profiles), and the result
        has the same shape. Any preference is applied, unless it gives all of a group's teachers the
        weight 0.
        """
        now = self.spec.at(t)

        def over_teachers(values: Array) -> Array:
            """Average values of the shape (groups, ...) over each group's teachers."""
            return groups.heard(now, values.reshape(len(values), -1)).reshape(values.shape)

        unweighted, preference = over_teachers(shares), now.teaching.preference
        if not now.teaching.by_preference or preference is None:
            return unweighted
        language, grammar = now.language.offering(Listed), self.columns["grammar"]
        profile_weights = preference.weights(self.shares(unweighted), language, t)[..., grammar]
        weights = (
            over_teachers(shares * profile_weights)
            if preference.looks == "teacher"
            else unweighted * profile_weights
        )
        totals = weights.sum(axis=-1, keepdims=True)
        return np.where(totals > 0, weights / np.where(totals > 0, totals, 1), unweighted)

    def lesson_cost(self, t: int) -> float:
        """Estimate the work of `from_speech` in generation t, for one row of speech."""
        now = self.spec.at(t)
        sentences = len(now.language.offering(Counted).sentence_names)
        work = 0.0
        for learner_type in now.types:
            items = now.length(learner_type)
            work += (
                30 * items if learner_type.rule.online else 2 * counts.how_many(items, sentences)
            )
        return work + len(now.types) * self.size

    def speech(self, t: int) -> Array:
        """Return the chance of each sentence in generation t, as (profiles, sentences)."""
        now = self.spec.at(t)
        adults = now.teaching.speech_model.on_average(now.language, self.columns)
        return now.language.offering(Counted).speech(adults)

    def shares(self, chances: Array) -> Array:
        """Turn chances of the shape (..., profiles) into chances of the shape (..., grammars).

        The last axis is empty if the language has no list of grammars.
        """
        listed = self.spec.language.offers(Listed)
        return (
            chances @ one_hot(self.columns["grammar"], listed.size) if listed else chances[..., :0]
        )

    def batch(self, t: int, seat_profiles: Array) -> PopulationBatch:
        """Make populations of generation t that measures can read, from the profile in each seat.

        `seat_profiles` has the shape (populations, seats).
        """
        columns, generations = take(self.columns, seat_profiles), np.full(len(seat_profiles), t)
        reported = measure_plan(self.spec).reported
        return PopulationBatch(columns, self.spec.at(t), generations, reported)

    def additive(self, t: int) -> tuple[list[str], Array]:
        """Return the names of the measures that are means over seats, and their values.

        The values are those of each profile in generation t, with the shape (profiles, measures).
        """
        measures = [measure for measure in measure_plan(self.spec).overall if measure.additive]
        values = self.batch(t, np.arange(self.size)[:, None]).measured(measures)
        return list(values), measure_values.columns(values, self.size)


class _Grammars(Profiles):
    """The profiles of a table's speakers who keep one grammar, so that each is just a grammar."""

    def __init__(self, spec: Spec, budget: Budget) -> None:
        super().__init__(spec)
        size = spec.language.offering(Tabled).size
        self.columns = {"grammar": np.arange(size)}
        self.founding = founder_distributions(spec, size)
        self._matrices = Matrices(spec, budget)
        self._choices: dict[tuple[counts.LearningKey, int], Array] = {}
        if "many teachers" in features(spec):  # `Matrices` may have charged for a closed form only.
            price_lessons(spec, budget)

    def from_one(self, t: int) -> Array:
        """Return generation t's transition matrices, as (types, grammars, grammars)."""
        return self._matrices.at(t)

    def _from_speech(self, t: int, speech: Array) -> Array:
        """Return the mean choice of a pupil who hears `speech`, as (types, rows, grammars)."""
        now, by_type = self.spec.at(t), []
        language, learning_key = now.language.offering(Tabled), counts.learning_key(self.spec, t)
        # Only the choices under the current conditions stay in memory.
        self._choices = {
            key: choice for key, choice in self._choices.items() if key[0] == learning_key
        }
        for learner_type in now.types:
            items = now.length(learner_type)
            if learner_type.rule.online:
                by_type.append(transition.expected_choice(language, learner_type, speech, items))
                continue
            if (key := (learning_key, learner_type.index)) not in self._choices:
                self._choices[key] = np.asarray(counts.choices(language, learner_type, items, t))
            by_type.append(counts.chances(speech, items) @ self._choices[key])
        return np.array(by_type)


class _Draws(NamedTuple):
    """The outcomes of some adults' draws of a grammar, with one row for each outcome.

    Attributes:
        columns: The adult's state after the draw.
        origin: The index of the adult who draws, with the shape (rows,).
        chance: That adult's chance of this outcome, with the shape (rows,).
    """

    columns: Columns
    origin: Array
    chance: Array


class _Lessons(Profiles):
    """The profiles of speakers whose speech depends on the lesson that they heard.

    They are found by learning from every possible lesson, and merging the adults that come out
    alike.
    """

    def __init__(self, spec: Spec, budget: Budget) -> None:
        super().__init__(spec)
        price_lessons(spec, budget)
        self._keeps_grammar = spec.opening.teaching.speech_model.redraw == "never"
        origins: dict[Hashable, Adults] = {None: speakers.founding(spec)}
        for t in counts.distinct_generations(spec):
            for learner_type in spec.at(t).types:
                adults = speakers.after_each_lesson(spec, learner_type, t)
                origins[counts.learning_key(spec, t), learner_type.index] = adults
        # Founders heard no lesson to choose from again, so they keep their grammar under `redraw`.
        parts = {
            key: self._draws(adults, keeps_grammar=self._keeps_grammar or key is None)
            for key, adults in origins.items()
        }
        columns = {
            name: np.concatenate([part.columns[name] for part in parts.values()])
            for name in parts[None].columns
        }
        budget.spend(50 * columns["choice"].size, "the lessons make too many kinds of speaker")
        _, first_rows, profile_of_row = np.unique(
            self._signatures(columns), return_index=True, return_inverse=True, axis=0
        )
        self.columns = take(columns, first_rows)
        # Each matrix is the chance of each profile after each lesson, as (lessons, profiles).
        self._profile_chances: dict[Hashable, sparse.csr_array] = {}
        start = 0
        for key, part in parts.items():
            profiles = profile_of_row[start : start + len(part.origin)]
            start += len(part.origin)
            shape = len(origins[key].grammar), self.size
            self._profile_chances[key] = sparse.csr_array(
                (part.chance, (part.origin, profiles)), shape
            )
        self.founding = self._profile_chances[None].toarray()
        if self._keeps_grammar and (rates := spec.language.offers(Proportions)):
            self.sampled_rates = not rates.dirichlet(self.columns["choice"]).is_point.all()
        if "one teacher" in features(spec):
            cells = self.size * max(
                self.size, *(matrix.shape[0] for matrix in self._profile_chances.values())
            )
            cells *= len(spec.language.offering(Counted).sentence_names) // 2
            why = f"the lessons make {self.size:,} kinds of speaker"
            budget.spend(4 * cells * len(origins), why, cells)

    def _draws(self, adults: Adults, keeps_grammar: bool) -> _Draws:
        """List every grammar that each adult may draw from its choice, with the chance of it.

        With `keeps_grammar` the choice is then replaced by certainty of that grammar. If grammars
        are not listed, each adult has one row, whose grammar is the mean of its choice.
        """
        language, choice = self.spec.language, speakers.choice_of(adults)
        if language.offers(Listed):
            origin, grammar = choice.nonzero()
            chance = choice[origin, grammar]
            choice = np.asarray(language.point(grammar)) if keeps_grammar else choice[origin]
        else:
            origin, chance = np.arange(len(choice)), np.ones(len(choice))
            grammar = language.family.unpack(choice).mean
        columns = {"grammar": grammar, "choice": choice, "type": np.zeros_like(origin)}
        return _Draws(columns | dict(adults.take(origin).traits), origin, chance)

    def _signatures(self, columns: Columns) -> Array:
        """Return a row of numbers for each adult, equal for adults that have the same profile.

        For example, all speakers of EP have the same row, whatever they heard.
        """
        language, adults = self.spec.language, self._adults(columns)
        spoken = [language.offering(Counted).speech(adults)] if self._keeps_grammar else []
        rest = spoken or list(adults.traits.values())
        return np.column_stack([columns["grammar"], columns["choice"], *rest])

    def _adults(self, columns: Columns) -> Adults:
        """Convert state columns to the `Adults` that a language's methods take."""
        traits = {name: columns[name] for name in self.spec.language.trait_names}
        return Adults(columns["grammar"], columns["choice"], **traits)

    def from_one(self, t: int) -> Array:
        """Return the chance of a pupil's profile by its teacher's, as (types, teacher, pupil)."""
        adults, now = self._adults(self.columns), self.spec.at(t)
        return self._learned(t, partial(speakers.lessons_from, adults, now))

    def _from_speech(self, t: int, speech: Array) -> Array:
        """Return the chances of a pupil who hears `speech`, as (types, rows, profiles)."""
        return self._learned(t, partial(counts.chances, speech))

    def _learned(self, t: int, chances: Callable[[int], Array]) -> Array:
        """Return a pupil's chance of each profile in generation t, as (types, rows, profiles).

        `chances(items)` gives the chance of each lesson of that length, with the shape (rows,
        lessons).
        """
        now, learning_key = self.spec.at(t), counts.learning_key(self.spec, t)
        by_length = {items: chances(items) for items in set(map(now.length, now.types))}
        return np.array(
            [
                by_length[now.length(learner_type)]
                @ self._profile_chances[learning_key, learner_type.index]
                for learner_type in now.types
            ]
        )


def price_lessons(spec: Spec, budget: Budget) -> None:
    """Charge the budget for learning from every possible lesson, under all the run's conditions."""
    budget.spend(len(change_points(spec)) * 10 * STEP, "the generations differ in too many ways")
    for now in map(spec.at, counts.distinct_generations(spec)):
        language = now.language.offering(Counted)
        for learner_type in now.types:
            if learner_type.rule.online:
                continue
            items = now.length(learner_type)
            work, table = counts.cost(language, learner_type, items)
            budget.spend(work, counts.describe(items, len(language.sentence_names)), table)


def list_profiles(spec: Spec, budget: Budget) -> Profiles:
    """List the profiles that can arise in a spec, charging the work to the budget."""
    holds_grammar = (
        spec.language.offers(Tabled) and spec.opening.teaching.speech_model.holds_grammar
    )
    return _Grammars(spec, budget) if holds_grammar else _Lessons(spec, budget)


def step_changes(spec: Spec) -> list[int]:
    """Return the generations in which the population's transition matrix must be recomputed."""
    return list(range(1, spec.generations + 1)) if spec.time_dependent else change_points(spec)


def subset_labels(spec: Spec) -> list[Array | None]:
    """Return, for each measured subset, an array of (seats,) that is 1 inside it and 0 outside.

    Given to `Groups.by`, these keep any group from lying partly in a subset.
    """
    everyone = np.arange(spec.seats if spec.outcomes.subsets else 0)
    return [np.isin(everyone, seats).astype(int) for seats in spec.outcomes.subsets.values()]
