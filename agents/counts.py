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


def distinct(heard: Array) -> tuple[Array, Array] | None:
    """The different lessons among many short ones of one length, and each learner's among them."""
    items, sentences = int(heard[0].sum()), heard.shape[1]
    if (sentences - 1) * math.log(items + 1) > math.log(len(heard) / 2):
        return None
    codes = heard[:, 1].astype(int)
    for column in heard.T[2:]:
        codes = codes * (items + 1) + column.astype(int)
    holder = np.full((items + 1) ** (sentences - 1), -1)
    holder[codes] = np.arange(len(codes))
    return heard[holder[holder >= 0]], ((holder >= 0).cumsum() - 1).take(codes)
