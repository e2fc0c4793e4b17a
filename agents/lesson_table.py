"""What a type of learner makes of each lesson, worked out once and then looked up.

Short lessons repeat: three items over two sentences make only four different lessons. This is the
one place where a learner's answer to a lesson is reused, by either engine or by theory.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from iterlearn.agents import counts
from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted, Listed
from iterlearn.agents.languages.optional import learns_at_random
from iterlearn.agents.policies import Situation
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory
from iterlearn.base.randomness import global_random_state, is_secretly_random

_MOST_LESSONS = 20_000  # with more different lessons than this, an agent rarely hears one twice
_MOST_NUMBERS = 1_000_000  # that one table keeps
_UNUSED_RNG = np.random.default_rng(0)  # a deterministic learner never draws from it
_SAMPLE = 6  # how many lessons a plug-in is tried on repeatedly, besides those that end in a tie


def is_deterministic(language: Language, learner_type: LearnerType) -> bool:
    """Say whether learners of this type who hear the same counts always make the same choice.

    A user's subclass of a language, rule or policy could do anything, so it never counts.
    """
    plain_counts = language.offers(Counted) and not language.overrides
    rule, policy = learner_type.rule, learner_type.policy
    return bool(plain_counts) and rule.is_deterministic and policy.is_deterministic


def lessons_repeat(language: Language, items: int) -> bool:
    """Say whether lessons of that many items are so few that an agent often hears one again."""
    counted = language.offers(Counted)
    return bool(counted and counts.how_many(items, len(counted.sentence_names)) <= _MOST_LESSONS)


class Learned(NamedTuple):
    """What a lesson leaves a learner with, before a grammar is drawn from the `choice`."""

    posterior: Belief
    choice: Belief
    traits: Mapping[str, Array]


class LessonTable:
    """The posterior and the choice that follow each lesson, for one type in one generation.

    Make one only where `is_deterministic` holds. A lesson is worked out when it is first heard,
    so a user's function is never called on a lesson that cannot occur.
    """

    def __init__(self, language: Language, learner_type: LearnerType, generation: int) -> None:
        self._language, self._type, self._generation = language, learner_type, generation
        self._entries: dict[bytes, Learned] = {}
        self._batches = 0

    def look_up(self, lesson: Array) -> Learned:
        """Return what one lesson, of shape (sentences,), teaches. Do not change the result."""
        key = lesson.tobytes()
        learned = self._entries.get(key)
        if learned is None:
            if self._type.has_plugin:
                self._work_out(lesson[None])  # this refuses a plug-in that is random in secret
            # A batch may round differently, and this must be just what an agent would work out.
            beliefs = self._type.learn(self._language, lesson, self._generation, _UNUSED_RNG)
            learned = Learned(*beliefs, self._language.learned_traits(lesson))
            if len(self._entries) * max(lesson.size, np.size(learned.posterior)) < _MOST_NUMBERS:
                self._entries[key] = learned
        return learned

    def look_up_many(self, lessons: Array) -> Learned:
        """Return what each row of `lessons` teaches, working out each different lesson once."""
        distinct, which = counts.distinct(lessons)
        posterior, choice, traits = self._work_out(distinct)
        return Learned(posterior[which], choice[which], {n: x[which] for n, x in traits.items()})

    def _work_out(self, lessons: Array) -> Learned:
        self._batches += 1
        posterior, choice = learn_for_reuse(
            self._language, self._type, lessons, self._generation, self._batches <= _SAMPLE
        )
        return Learned(posterior, choice, self._language.learned_traits(lessons))


class LessonTables:
    """The tables of a run, each made when it is first needed."""

    def __init__(self) -> None:
        self._tables: dict[tuple[Language, LearnerType, int], LessonTable | None] = {}

    def of(
        self, language: Language, learner_type: LearnerType, generation: int
    ) -> LessonTable | None:
        """Return the table for such learners, or None if their answers cannot be reused."""
        key = language, learner_type, generation if learner_type.reads_generation else 0
        try:
            return self._tables[key]
        except KeyError:
            if len(self._tables) > 256:  # a policy that reads the generation has a table for each
                self._tables = {}
            usable = is_deterministic(language, learner_type)
            table = LessonTable(language, learner_type, generation) if usable else None
            self._tables[key] = table
            return table


def learn_for_reuse(
    language: Language,
    learner_type: LearnerType,
    lessons: Array,
    generation: int,
    try_a_sample: bool = True,
) -> tuple[Belief, Belief]:
    """Return the posterior and the choice after each row of `lessons`, to stand for many learners.

    That is sound only if nothing was left to chance, which is checked here.

    Args:
        language: The language that they learn.
        learner_type: Their prior, rule and policy.
        lessons: An array of shape (lessons, sentences).
        generation: The learners' generation.
        try_a_sample: Whether to try plug-ins repeatedly on a few ordinary lessons. They are always
            tried on lessons that end in a tie, and whenever a global generator was drawn from.

    Raises:
        NoTheory: If the language, rule or policy uses the `rng` that iterlearn hands it.
        InputError: If a plug-in draws random numbers of its own.
    """
    if learns_at_random(language):
        raise NoTheory("no exact theory is known, because the language's `posterior` takes `rng`.")
    rng = np.random.default_rng(0)
    if not (learner_type.has_plugin or language.overrides):
        return learner_type.learn(language, lessons, generation, rng)
    rng_before, global_before = rng.bit_generator.state, global_random_state()
    posterior, choice = learner_type.learn(language, lessons, generation, rng)
    if learner_type.policy.names_rng or rng.bit_generator.state != rng_before:
        raise NoTheory(
            f"no exact theory is known, because the learners {learner_type.name!r} draw from "
            "`rng`. Return probabilities instead, or simulate."
        )
    if global_random_state() != global_before:
        suspects = np.arange(len(lessons))
    else:
        spread = np.linspace(0, len(lessons) - 1, _SAMPLE if try_a_sample else 0).astype(int)
        suspects = np.union1d(spread, _ties(language, posterior)[:_SAMPLE])
    if len(suspects):
        _refuse_secret_draws(language, learner_type, lessons[suspects], generation)
    return posterior, choice


def _ties(language: Language, posterior: Belief) -> Array:
    """Return the rows in which two grammars share the lead. A plug-in may toss a coin there."""
    if not language.offers(Listed):
        return np.zeros(0, dtype=int)
    chances = np.asarray(posterior)
    leaders = np.isclose(chances, chances.max(axis=1, keepdims=True))
    return np.flatnonzero(leaders.sum(axis=1) > 1)


def _refuse_secret_draws(
    language: Language, learner_type: LearnerType, lessons: Array, generation: int
) -> None:
    """Try the rule, and then the policy, repeatedly on these lessons, and name a random one."""
    rule, policy, prior = learner_type.rule, learner_type.policy, learner_type.prior
    rng = np.random.default_rng(0)
    if is_secretly_random(lambda: rule.checked_belief(language, prior, lessons, rng)):
        if rule.plugin is None:
            raise NoTheory(
                "no exact theory is known, because the language's `posterior` is random."
            )
        raise InputError(_secret_draws_message(str(rule.plugin), "lesson"))
    posterior = rule.checked_belief(language, prior, lessons, rng)
    situation = Situation(language, prior, lessons, generation, rng)
    if is_secretly_random(lambda: policy.checked_choice(posterior, situation)):
        raise InputError(_secret_draws_message(str(policy.plugin), "posterior"))


def _secret_draws_message(plugin: str, first_argument: str) -> str:
    return (
        f"the {plugin} draws random numbers of its own, so one draw would be reused for many "
        "learners. Return a probability for each grammar, and iterlearn makes the random choice "
        f"for you. Or take `rng` as an argument, as in `def mine({first_argument}, rng)`, and "
        "call `rng.choice(...)` in place of `np.random.choice(...)`."
    )
