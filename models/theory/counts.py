"""Every lesson that can be heard, as a vector of counts, and its chance."""

import functools
import math
from typing import Any

import numpy as np
from scipy import special

from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, read_only, softmax
from iterlearn.models.world import World

_NO_RANDOMNESS: Any = None  # rules that only count never ask for it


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
    factorials = special.gammaln(np.arange(items + 1) + 1) if sentences > 1 else np.zeros(1)
    orders = factorials[-1] - factorials[counts % len(factorials)].sum(axis=-1)
    return read_only(counts.astype(float)), read_only(orders)


def chances(speech: Array, items: int) -> Array:
    """For each row of sentence probabilities, the chance of each lesson."""
    counts, orders = lessons(items, speech.shape[-1])
    # A finite stand-in for log 0 keeps 0·log 0 at 0, and still underflows everything else.
    logs = np.log(speech, out=np.full(speech.shape, -1e200), where=speech > 0)
    return softmax(logs @ counts.T + orders)


def choices(language: Any, kind: LearnerType, items: int, generation: int) -> Any:
    """What a learner chooses from after each lesson."""
    counts, _ = lessons(items, len(language.sentence_names))
    return kind.learn(language, counts, generation, _NO_RANDOMNESS)[1]


def cost(language: Any, kind: LearnerType, items: int) -> tuple[float, float]:
    """The work of `choices`, and the size of its largest table."""
    sentences = len(language.sentence_names)
    table = how_many(items, sentences) * (sentences + getattr(language, "size", 2))
    slowness = kind.rule.slowness + kind.policy.slowness + language.slowness
    return 2 * table + how_many(items, sentences) * slowness, table


def occasion(world: World, generation: int) -> tuple[int, int, float, int]:
    """Equal for two generations whose learners respond alike to the same speech."""
    varies = any(kind.policy.varies for kind in world.types)
    language = world.language.at(generation)
    return int(world.items[generation]), id(language), world.bias[generation], generation * varies


def occasions(world: World) -> list[int]:
    """A generation for each distinct occasion."""
    generations = range(1, world.generations + 1)
    if any(kind.policy.varies for kind in world.types):
        return list(generations)
    if not world.steady:
        return list({occasion(world, t): t for t in generations}.values())
    return (np.unique(world.items[1:] + 1j * world.bias[1:], return_index=True)[1] + 1).tolist()  # type: ignore[no-any-return]
