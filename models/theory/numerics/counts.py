"""Every lesson that can be heard, as a vector of counts, and its chance."""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy import special

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.capabilities import Counted, Listed
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, read_only, softmax
from iterlearn.models.spec import Spec

_UNUSED = np.random.default_rng(0)  # rules that only count never draw


def how_many(items: int, sentences: int) -> float:
    logs = sum(math.log1p(items / s) for s in range(1, sentences))
    return float(round(math.exp(min(logs, 600))))


def describe(items: int, sentences: int) -> str:
    count = how_many(items, sentences)
    size = f"{count:,.0f}" if count < 1e12 else f"over 10^{math.log10(count) - 0.5:.0f}"
    return f"{items:,} items over {sentences:,} sentences make {size} different lessons"


@functools.lru_cache(maxsize=2)
def lessons(items: int, sentences: int) -> tuple[Array, Array]:
    """The count vectors, with the log of the number of orders of each."""
    branches, left = [], np.array([items])
    for _ in range(sentences - 1):  # each level of a tree settles one sentence's count
        parent = np.repeat(np.arange(len(left)), left + 1)
        rest = np.arange(len(parent)) - np.repeat((left + 1).cumsum() - left - 1, left + 1)
        branches.append((parent, left[parent] - rest))
        left = rest
    columns, node = [left], np.arange(len(left))
    for parent, count in reversed(branches):
        columns.append(count[node])
        node = parent[node]
    counts = np.stack(columns[::-1], axis=-1)
    if sentences == 1:
        return read_only(counts.astype(float)), read_only(np.zeros(1))
    factorials = special.gammaln(np.arange(items + 1) + 1)
    orders = factorials[-1] - factorials[counts].sum(axis=-1)
    return read_only(counts.astype(float)), read_only(orders)


def chances(speech: Array, items: int) -> Array:
    """For each row of sentence probabilities, the chance of each lesson."""
    counts, orders = lessons(items, speech.shape[-1])
    # A finite stand-in for log 0 keeps 0·log 0 at 0, and still underflows everything else.
    logs = np.log(speech, out=np.full(speech.shape, -1e200), where=speech > 0)
    return softmax(logs @ counts.T + orders)


def choices(language: Counted, learner_type: LearnerType, items: int, generation: int) -> Belief:
    """What a learner chooses from after each lesson."""
    counts, _ = lessons(items, len(language.sentence_names))
    return learner_type.learn(language, counts, generation, _UNUSED)[1]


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
    when = generation if spec.dated else None
    return Occasion(now.types, id(now.language), now.items, now.bias, when)


def occasions(spec: Spec) -> list[int]:
    """A generation for each distinct occasion."""
    if spec.dated:
        return list(range(1, spec.generations + 1))
    return list({occasion(spec, t): t for t in spec.turns}.values())
