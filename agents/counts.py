"""Lists every possible lesson, as a vector of sentence counts, with its probability."""

import functools
import math

import numpy as np
from scipy import special

from iterlearn.base.arrays import Array, Rng, multinomial, read_only, softmax


def how_many(items: int, sentences: int) -> float:
    """Return the number of different lessons of `items` items over that many `sentences`.

    This is a binomial coefficient, computed in floating point and capped to avoid overflow.
    """
    log_count = sum(math.log1p(items / s) for s in range(1, sentences))
    return float(round(math.exp(min(log_count, 600))))


def divisions(items: int, parts: int) -> Array:
    """List every way to divide `items` items into that many `parts`, as (divisions, parts).

    The rows are in descending order of the first count, then of the second, and so on.
    """
    # The divisions are the leaves of a tree, each level of which fixes one part's count.
    # `remaining` holds the number of items that each node has left for the later parts.
    levels, remaining = [], np.array([items])
    for _ in range(parts - 1):
        children = remaining + 1
        parent = np.repeat(np.arange(len(remaining)), children)
        first_child = children.cumsum() - children
        child_remaining = np.arange(len(parent)) - np.repeat(first_child, children)
        levels.append((parent, remaining[parent] - child_remaining))
        remaining = child_remaining
    # Walking from the leaves up to the root collects the counts, last part first.
    columns, node = [remaining], np.arange(len(remaining))
    for parent, count in reversed(levels):
        columns.append(count[node])
        node = parent[node]
    return np.stack(columns[::-1], axis=-1)


@functools.lru_cache(maxsize=4)
def lessons(items: int, sentences: int) -> tuple[Array, Array]:
    """List every lesson of `items` items, with the log of how many orders it can be heard in.

    The results have the shapes (lessons, sentences) and (lessons,), and are read-only.
    """
    counts = divisions(items, sentences)
    if sentences == 1:
        return read_only(counts.astype(float)), read_only(np.zeros(1))
    log_factorials = special.gammaln(np.arange(items + 1) + 1)
    log_orders = log_factorials[-1] - log_factorials[counts].sum(axis=-1)
    return read_only(counts.astype(float)), read_only(log_orders)


def chances(speech: Array, items: int) -> Array:
    """Return the probability of every lesson of `items` items, in the order of `lessons`.

    `speech` holds sentence probabilities, of shape (..., sentences). The result has the shape
    (..., lessons).
    """
    counts, log_orders = lessons(items, speech.shape[-1])
    # A finite stand-in for log 0 keeps 0·log 0 at 0, and still underflows everything else.
    log_speech = np.log(speech, out=np.full(speech.shape, -1e200), where=speech > 0)
    return softmax(log_speech @ counts.T + log_orders)


def drawn(speech: Array, items: int, source: Array, rng: Rng) -> Array:
    """Draw a lesson of `items` items for each learner, as counts of shape (learners, sentences).

    `speech` has the shape (sources, sentences). `source` gives the row that each learner hears,
    and must be in ascending order. For each row, one multinomial draw decides how many learners
    hear each possible lesson, and those lessons are then dealt out in a random order.
    """
    all_lessons, _ = lessons(items, speech.shape[1])
    distributions = chances(speech, items)
    learner_counts = np.bincount(source, minlength=len(distributions))
    lesson_indices = []
    for distribution, learners in zip(distributions, learner_counts, strict=True):
        hearers = multinomial(int(learners), distribution, rng).astype(int)
        lesson_indices.append(rng.permutation(np.repeat(np.arange(len(distribution)), hearers)))
    return all_lessons.take(np.concatenate(lesson_indices), axis=0)


def distinct(heard: Array) -> tuple[Array, Array]:
    """Return the different rows of `heard`, and for each row its index among them.

    `heard` has the shape (learners, sentences).
    """
    base = float(heard.max(initial=0)) + 1
    # A row can be read as the digits of one number if they are whole and fit a float's 52 bits.
    if heard.shape[1] * math.log2(base) > 52 or (heard % 1).any():
        return np.unique(heard, return_inverse=True, axis=0)
    # Sorting one number for each lesson is many times quicker than sorting rows.
    numbers = heard @ base ** np.arange(heard.shape[1])
    _, first, which = np.unique(numbers, return_index=True, return_inverse=True)
    return heard[first], which
