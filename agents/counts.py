"""Every lesson that can be heard, as a vector of counts, and its chance."""

import functools
import math

import numpy as np
from scipy import special

from iterlearn.base.arrays import Array, Rng, multinomial, read_only, softmax


def how_many(items: int, sentences: int) -> float:
    logs = sum(math.log1p(items / s) for s in range(1, sentences))
    return float(round(math.exp(min(logs, 600))))


@functools.lru_cache(maxsize=4)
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


def drawn(speech: Array, items: int, source: Array, rng: Rng) -> Array:
    """A lesson for each learner, from its row of `speech`. `source` is in ascending order.

    How many learners hear each lesson is one multinomial, and they are then shuffled.
    """
    listed, laws = lessons(items, speech.shape[1])[0], chances(speech, items)
    places = []
    for law, learners in zip(laws, np.bincount(source, minlength=len(laws)), strict=True):
        hearers = multinomial(int(learners), law, rng).astype(int)
        places.append(rng.permutation(np.repeat(np.arange(len(law)), hearers)))
    return listed.take(np.concatenate(places), axis=0)


def distinct(heard: Array) -> tuple[Array, Array]:
    """Return the different rows of `heard`, and for each row its index among them.

    `heard` has the shape (learners, sentences).
    """
    base = float(heard.max(initial=0)) + 1
    if heard.shape[1] * math.log2(base) > 52 or (heard % 1).any():
        return np.unique(heard, return_inverse=True, axis=0)
    # Sorting one number for each lesson is many times quicker than sorting rows.
    numbers = heard @ base ** np.arange(heard.shape[1])
    _, first, which = np.unique(numbers, return_index=True, return_inverse=True)
    return heard[first], which
