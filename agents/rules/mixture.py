"""A learner who expects its teachers to have different grammars (Burkett and Griffiths 2010).

The community's shares θ are Dirichlet(α · prior), and each item comes from a grammar drawn from θ.
The belief is E[θ | lesson]. If cᵍ of the first n items came from g, the next does so with chance
(α · priorᵍ + cᵍ)/(α + n), so the distribution of c is updated item by item, and then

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

_BATCH_CELLS = 2_000_000  # lessons are processed in batches whose arrays have about this size


@rule
@dataclass
class Mixture(Rule):
    """Infers the share of each grammar among its teachers, rather than a single grammar.

    Args:
        concentration: The α of the Dirichlet prior over shares. As it falls to 0, the learner
            becomes an ordinary Bayesian, who expects all its teachers to share one grammar.
    """

    concentration: Positive

    citation = "Burkett and Griffiths 2010"
    needs_a_table = True

    @property
    def slowness(self) -> int:
        return 1000

    def work(self, language: Language, prior: object, items: int) -> float:
        grammars = int(np.count_nonzero(np.asarray(prior)))
        # This counts the ways to divide up to `items` items among the grammars.
        log_ways = sum(math.log1p(items / g) for g in range(1, max(grammars, 2) + 1))
        ways = math.exp(min(log_ways, 600))
        cure = "The rule `mixture` sums over which grammar said what. Use fewer grammars or items."
        limits.within(ways * grammars, limits.MIXTURE_TERMS, "terms for a lesson", cure)
        return ways * grammars

    def learn(self, language: Language, prior: Array, lesson: Array, rng: Rng) -> Belief:
        table = language.offering(Tabled).table
        beliefs = self._beliefs(table, prior, lesson.reshape(-1, table.shape[1]))
        return beliefs.reshape(*lesson.shape[:-1], -1)

    def _beliefs(self, table: Array, prior: Array, lessons: Array) -> Array:
        """Return the expected share of each grammar after each lesson, as (lessons, grammars).

        `table` has the shape (grammars, sentences), and `lessons` (lessons, sentences).
        """
        allowed = prior > 0
        beliefs = np.zeros((len(lessons), len(prior)))
        # An item that no grammar can say is as likely under all, and so teaches nothing.
        table = np.where(table[allowed].any(axis=0), table[allowed], 1)
        pseudo_counts = self.concentration * prior[allowed]
        lengths = lessons.sum(axis=1).astype(int)
        for items in np.unique(lengths).tolist():
            (rows,) = (lengths == items).nonzero()
            divisions, _ = _divisions(items, len(pseudo_counts))[-1]
            batch_size = max(_BATCH_CELLS // divisions.size, 1)
            for start in range(0, len(rows), batch_size):
                batch = rows[start : start + batch_size]
                shares = _expected_shares(table, pseudo_counts, lessons[batch].astype(int))
                beliefs[np.ix_(batch, allowed)] = shares
        return beliefs


def _expected_shares(table: Array, pseudo_counts: Array, lessons: Array) -> Array:
    """Return each grammar's posterior mean share, for lessons that are all equally long.

    `table` has the shape (grammars, sentences), `pseudo_counts` (grammars,) and `lessons`
    (lessons, sentences). The result has the shape (lessons, grammars).
    """
    items = _interleaved(lessons)
    steps = _divisions(items.shape[1], len(pseudo_counts))
    # This is the probability of each division of the items so far, of shape (divisions, lessons).
    chances = np.ones((1, len(lessons)))
    for sentences, ((before, _), (after, successors)) in zip(items.T, pairwise(steps), strict=True):
        updated = np.zeros((len(after), len(lessons)))
        for grammar, rows in enumerate(successors):
            grammar_weight = pseudo_counts[grammar] + before[:, grammar, None]
            updated[rows] += chances * grammar_weight * table[grammar, sentences]
        chances = updated / updated.sum(axis=0)
    final_divisions, _ = steps[-1]
    return normalised(pseudo_counts + chances.T @ final_divisions)


def _interleaved(lessons: Array) -> Array:
    """Turn counts of shape (lessons, sentences) into sequences of shape (lessons, items).

    The occurrences of each sentence are spread evenly through the sequence. The order does not
    change the posterior, but a long run of one sentence would make probabilities underflow.
    """
    counts = lessons.ravel()
    sentence = np.repeat(np.tile(np.arange(lessons.shape[1]), len(lessons)), counts)
    occurrence = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    position = (occurrence + 0.5) / np.repeat(counts, counts)
    order = position.reshape(len(lessons), -1).argsort(axis=1)
    return np.take_along_axis(sentence.reshape(order.shape), order, 1)


@functools.lru_cache(maxsize=8)
def _divisions(items: int, grammars: int) -> list[tuple[Array, Array]]:
    """List the ways to divide n items among the grammars, for each n from 0 to `items`.

    Entry n is a pair of arrays. The first has the shape (divisions, grammars), and counts the
    items that came from each grammar. In the second, element [g, i] is the row of the first that
    is reached from division i of n − 1 items when the next item comes from grammar g.
    """
    steps: list[tuple[Array, Array]] = [(np.zeros((1, grammars), np.int16), np.zeros(0))]
    for _ in range(items):
        previous = steps[-1][0]
        extended = previous + np.eye(grammars, dtype=np.int16)[:, None]
        divisions, rows = np.unique(extended.reshape(-1, grammars), return_inverse=True, axis=0)
        steps.append((divisions, rows.reshape(grammars, -1)))
    return steps
