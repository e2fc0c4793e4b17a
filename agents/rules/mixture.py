"""A learner who expects its teachers to have different grammars (Burkett and Griffiths 2010).

The community's shares θ are Dirichlet(α · prior), and each item comes from a grammar drawn from θ.
The belief is E[θ | lesson]. If cᵍ of the first n items came from g, the next does so with chance
(α · priorᵍ + cᵍ)/(α + n), so the law of c is carried from item to item, and then

    E[θᵍ | lesson] = (α · priorᵍ + E[cᵍ])/(α + N).
"""

import functools
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.rules.base import Rule, rule
from iterlearn.base import limits
from iterlearn.base.arrays import Array, Rng, normalised
from iterlearn.base.fields import Positive

_CHUNK = 2_000_000  # cells


@rule
@dataclass
class Mixture(Rule):
    """The share of each grammar that it expects among its teachers.

    Args:
        concentration: α. As it falls to 0, this is the ordinary Bayesian.
    """

    concentration: Positive

    citation = "Burkett and Griffiths 2010"

    @property
    def slowness(self) -> int:
        return 1000

    def work(self, language: Language, prior: object, items: int) -> float:
        grammars = int(np.count_nonzero(np.asarray(prior)))
        logs = sum(math.log1p(items / g) for g in range(1, max(grammars, 2) + 1))
        ways = math.exp(min(logs, 600))
        cure = "The rule `mixture` sums over which grammar said what. Use fewer grammars or items."
        limits.within(ways * grammars, limits.MIXTURE_TERMS, "terms for a lesson", cure)
        return ways * grammars

    def learn(self, language: Language, prior: Array, lesson: Array, rng: Rng) -> Belief:
        table = language.offering(Tabled).table
        beliefs = self._beliefs(table, prior, lesson.reshape(-1, table.shape[1]))
        return beliefs.reshape(*lesson.shape[:-1], -1)

    def _beliefs(self, table: Array, prior: Array, lessons: Array) -> Array:
        allowed, beliefs = prior > 0, np.zeros((len(lessons), len(prior)))
        # An item that no grammar can say is as likely under all, and so teaches nothing.
        table = np.where(table[allowed].any(axis=0), table[allowed], 1)
        counts, lengths = self.concentration * prior[allowed], lessons.sum(axis=1).astype(int)
        for items in np.unique(lengths).tolist():
            (rows,) = (lengths == items).nonzero()
            step = max(_CHUNK // _levels(items, len(counts))[-1][0].size, 1)
            for part in (rows[start : start + step] for start in range(0, len(rows), step)):
                beliefs[np.ix_(part, allowed)] = _expected(table, counts, lessons[part].astype(int))
        return beliefs


def _expected(table: Array, counts: Array, lessons: Array) -> Array:
    """For lessons of one length."""
    law, items = np.ones((1, len(lessons))), _interleaved(lessons)
    levels = _levels(items.shape[1], len(counts))
    for sentences, ((sources, _), (ways, onward)) in zip(items.T, pairwise(levels), strict=True):
        new = np.zeros((len(ways), len(lessons)))
        for g, places in enumerate(onward):
            new[places] += law * (counts[g] + sources[:, g, None]) * table[g, sentences]
        law = new / new.sum(axis=0)
    return normalised(counts + law.T @ levels[-1][0])


def _interleaved(lessons: Array) -> Array:
    """The items, with each sentence spread evenly, so that the law never underflows."""
    counts = lessons.ravel()
    sentence = np.repeat(np.tile(np.arange(lessons.shape[1]), len(lessons)), counts)
    rank = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    order = ((rank + 0.5) / np.repeat(counts, counts)).reshape(len(lessons), -1).argsort(axis=1)
    return np.take_along_axis(sentence.reshape(order.shape), order, 1)


@functools.lru_cache(maxsize=8)
def _levels(items: int, grammars: int) -> list[tuple[Array, Array]]:
    """By n, each way to share out n items and, by grammar, where the nth took each earlier way."""
    levels: list[tuple[Array, Array]] = [(np.zeros((1, grammars), np.int16), np.zeros(0))]
    for _ in range(items):
        onward = levels[-1][0] + np.eye(grammars, dtype=np.int16)[:, None]
        ways, places = np.unique(onward.reshape(-1, grammars), return_inverse=True, axis=0)
        levels.append((ways, places.reshape(grammars, -1)))
    return levels
