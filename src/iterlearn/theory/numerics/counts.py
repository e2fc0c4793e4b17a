"""What learners choose after every possible lesson, and what it costs to compute that."""

import math
from typing import NamedTuple

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.counts import chances, how_many, lessons
from iterlearn.agents.languages.capabilities import Counted, Listed
from iterlearn.agents.lesson_table import learn_for_reuse
from iterlearn.agents.types import LearnerType
from iterlearn.models.spec import Spec
from iterlearn.theory.features import change_points, shock_bias

__all__ = [
    "LearningKey",
    "chances",
    "choices",
    "cost",
    "describe",
    "distinct_generations",
    "how_many",
    "learning_key",
    "lessons",
]


def describe(items: int, sentences: int) -> str:
    """Return a phrase for error messages that says how many different lessons there are."""
    count = how_many(items, sentences)
    size = f"{count:,.0f}" if count < 1e12 else f"over 10^{math.log10(count) - 0.5:.0f}"
    return f"{items:,} items over {sentences:,} sentences make {size} different lessons"


def choices(language: Counted, learner_type: LearnerType, items: int, generation: int) -> Belief:
    """Return the distribution from which a learner draws its grammar, after each possible lesson.

    There is one row for each lesson of `items` items, in the order of `lessons`.
    """
    counts, _ = lessons(items, len(language.sentence_names))
    return learn_for_reuse(language, learner_type, counts, generation)[1]


def cost(language: Counted, learner_type: LearnerType, items: int) -> tuple[float, float]:
    """Return the estimated work of `choices`, and the number of cells in its largest array."""
    sentences, listed = len(language.sentence_names), language.offers(Listed)
    table = how_many(items, sentences) * (sentences + (listed.size if listed else sentences))
    per_lesson = learner_type.rule.work(language, learner_type.prior, items)
    per_lesson += learner_type.policy.slowness
    per_lesson += language.posterior_work(learner_type.prior)
    return 2 * table + how_many(items, sentences) * per_lesson, table


class LearningKey(NamedTuple):
    """A cache key that is equal for generations whose learners respond alike to the same speech.

    `bias` is that of the shocks in force. `generation` is None unless a plug-in reads it.
    """

    types: tuple[LearnerType, ...]
    language_id: int
    items: int
    bias: float
    generation: int | None


def learning_key(spec: Spec, generation: int) -> LearningKey:
    """Return the cache key for everything that decides how a generation learns from a lesson."""
    now = spec.at(generation)
    when = generation if spec.time_dependent else None
    return LearningKey(now.types, id(now.language), now.items, shock_bias(spec, generation), when)


def distinct_generations(spec: Spec) -> list[int]:
    """Return one generation for each different learning key that occurs in the run."""
    if spec.time_dependent:
        return list(range(1, spec.generations + 1))
    return list({learning_key(spec, t): t for t in change_points(spec)}.values())
