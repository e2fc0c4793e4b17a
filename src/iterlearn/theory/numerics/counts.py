"""What learners make of every lesson that can be heard, and what that costs."""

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
    "Occasion",
    "chances",
    "choices",
    "cost",
    "describe",
    "how_many",
    "lessons",
    "occasion",
    "occasions",
]


def describe(items: int, sentences: int) -> str:
    count = how_many(items, sentences)
    size = f"{count:,.0f}" if count < 1e12 else f"over 10^{math.log10(count) - 0.5:.0f}"
    return f"{items:,} items over {sentences:,} sentences make {size} different lessons"


def choices(language: Counted, learner_type: LearnerType, items: int, generation: int) -> Belief:
    """What a learner chooses from after each lesson."""
    counts, _ = lessons(items, len(language.sentence_names))
    return learn_for_reuse(language, learner_type, counts, generation)[1]


def cost(language: Counted, learner_type: LearnerType, items: int) -> tuple[float, float]:
    """The work of `choices`, and the size of its largest table."""
    sentences, listed = len(language.sentence_names), language.offers(Listed)
    table = how_many(items, sentences) * (sentences + (listed.size if listed else sentences))
    each = (
        learner_type.rule.work(language, learner_type.prior, items) + learner_type.policy.slowness
    )
    each += language.posterior_work(learner_type.prior)
    return 2 * table + how_many(items, sentences) * each, table


class Occasion(NamedTuple):
    """Equal for two generations whose learners respond alike to the same speech."""

    types: tuple[LearnerType, ...]
    language: int  # its id
    items: int
    bias: float
    generation: int | None  # where it matters in itself


def occasion(spec: Spec, generation: int) -> Occasion:
    now = spec.at(generation)
    when = generation if spec.time_dependent else None
    return Occasion(now.types, id(now.language), now.items, shock_bias(spec, generation), when)


def occasions(spec: Spec) -> list[int]:
    """A generation for each distinct occasion."""
    if spec.time_dependent:
        return list(range(1, spec.generations + 1))
    return list({occasion(spec, t): t for t in change_points(spec)}.values())
