"""A learner who expects its teachers to have different grammars (Burkett and Griffiths 2010).

The community's shares θ are Dirichlet(α · prior), and each item comes from a grammar drawn from θ.
The belief is E[θ | lesson]. If cᵍ of the first n items came from g, the next does so with chance
(α · priorᵍ + cᵍ)/(α + n), so the distribution of c is updated item by item, and then

    E[θᵍ | lesson] = (α · priorᵍ + E[cᵍ])/(α + N).
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from iterlearn.agents import counts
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
    """A rule that infers the share of each grammar among the teachers, and not a single grammar.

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
        lessons = lessons.astype(int)
        waiting = np.argsort(-lessons.sum(axis=1))  # longest first
        while len(waiting):
            longest = int(lessons[waiting[0]].sum())
            divisions, _ = _divisions(longest, len(pseudo_counts))
            batch_size = max(_BATCH_CELLS // (divisions.size + longest), 1)
            batch, waiting = waiting[:batch_size], waiting[batch_size:]
            beliefs[batch[:, None], allowed] = _expected_shares(
                table, pseudo_counts, lessons[batch]
            )
        return beliefs


def _expected_shares(table: Array, pseudo_counts: Array, lessons: Array) -> Array:
    """Return each grammar's posterior mean share, for lessons that are sorted longest first.

    `table` has the shape (grammars, sentences), `pseudo_counts` (grammars,) and `lessons`
    (lessons, sentences). The result has the shape (lessons, grammars).
    """
    lengths, items, grammars = lessons.sum(axis=1), _interleaved(lessons), len(pseudo_counts)
    longest, first_item = int(lengths[0]), lengths.cumsum() - lengths
    divisions, successors = _divisions(longest, grammars)
    # Row i is α · prior + c for division i, once the first grammar's count has been corrected.
    weights = pseudo_counts + divisions
    shares = np.empty((len(lessons), grammars))
    # This is the probability of each division of the items so far, of shape (divisions, lessons).
    chances = np.ones((1, len(lessons)))
    longer_lessons = len(lessons) - np.bincount(lengths).cumsum()  # than 0, 1, 2, … items
    for heard, continuing in enumerate(longer_lessons.tolist()):
        size, active = chances.shape
        weights[:size, 0] = pseudo_counts[0] + (divisions[:size, 0] - (longest - heard))
        if continuing < active:  # The last columns' lessons end here.
            shares[continuing:active] = chances[:, continuing:].T @ weights[:size]
            chances = chances[:, :continuing]
        if not continuing:
            break
        likelihoods = table[:, items[first_item[:continuing] + heard]]
        updated = np.zeros((math.comb(heard + grammars, heard + 1), continuing))
        for grammar, rows in enumerate(successors[:, :size]):
            updated[rows] += chances * weights[:size, grammar, None] * likelihoods[grammar]
        chances = updated / updated.sum(axis=0)
    return normalised(shares)


def _interleaved(lessons: Array) -> Array:
    """Turn counts of shape (lessons, sentences) into one sequence of items, lesson after lesson.

    The occurrences of each sentence are spread evenly through its lesson. The order does not
    change the posterior, but a long run of one sentence would make probabilities underflow.
    """
    repeats = lessons.ravel()
    cell = np.repeat(np.arange(len(repeats)), repeats)
    lesson, sentence = np.divmod(cell, lessons.shape[1])
    occurrence = np.arange(len(cell)) - (repeats.cumsum() - repeats)[cell]
    position = lesson + (occurrence + 0.5) / repeats[cell]
    return np.asarray(sentence[position.argsort(kind="stable")])


@functools.lru_cache(maxsize=4)
def _divisions(items: int, grammars: int) -> tuple[Array, Array]:
    """List the ways to divide `items` items among the grammars, and how each is reached.

    The first array has the shape (divisions, grammars), and counts the items from each grammar.
    In the second, element [g, i] is the row that is reached from division i of one item fewer when
    the next item comes from grammar g.

    Both serve for any shorter lesson too. The divisions of k items fewer are the first rows, with k
    taken from the first grammar's count. So listing them costs about as much as using them once.
    """
    divisions = counts.divisions(items, grammars).astype(np.int32)
    # Adding an item to one grammar keeps divisions in order, and gives all in which it has any.
    return divisions, np.array([np.flatnonzero(column) for column in divisions.T])
