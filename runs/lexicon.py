"""A lexicon that passes through a bottleneck, in the manner of Kirby, Cornish and Smith 2008."""

from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import iterlearn
from iterlearn.agents import SimpleLanguage

Words = NDArray[np.float64]  # a grammar: the number of the word for each meaning
Pair = tuple[int, float]  # an item: a meaning and its word

MEANINGS = np.array(list(product(range(3), repeat=3)))  # 3 shapes × 3 colours × 3 movements
DISTANCE = (MEANINGS[:, None] != MEANINGS).sum(axis=2)  # in how many features two meanings differ
SYLLABLES = [consonant + vowel for consonant in "ptkmnslwh" for vowel in "aiu"]


@iterlearn.language
class Lexicon(SimpleLanguage[Pair]):
    """A grammar gives a word to each of 27 meanings, and an item is a meaning with its word.

    A learner gives each meaning the word of the nearest meaning that it heard.
    """

    grammar_shape = (len(MEANINGS),)
    colour_label = "distinct words"

    def say(self, grammar: Words, items: int, rng: Generator) -> list[Pair]:
        """Name that many different meanings, or all of them if there are too few."""
        return [(meaning, grammar[meaning]) for meaning in rng.permutation(len(MEANINGS))[:items]]

    def learn(self, lesson: list[Pair], rng: Generator) -> Words:
        """This is the whole learner. Replace it with any function that returns 27 words."""
        meanings, words = zip(*lesson, strict=True)
        distance = DISTANCE[:, meanings]
        tie_breaker = rng.random(distance.shape)  # below 1, so it decides only between equals
        nearest = (distance + tie_breaker).argmin(axis=1)
        return np.array([words[item] for item in nearest])

    def grammar_name(self, grammar: Words) -> str:
        return " ".join(SYLLABLES[int(word) % len(SYLLABLES)] for word in grammar)

    def grammar_colour(self, grammar: Words) -> float:
        return len(set(grammar))


@iterlearn.measure
def error(grammar: Words, teacher_grammar: Words, generation: int) -> float:
    """The share of meanings for which a learner's word is not its teacher's. Founders have none."""
    return float(np.mean(grammar != teacher_grammar)) if generation else np.nan


@iterlearn.measure
def distinct_words(grammar: Words) -> float:
    """The number of different words in a speaker's lexicon."""
    return float(np.mean([len(set(words)) for words in grammar]))


@iterlearn.measure
def structure(grammar: Words) -> float:
    """The Mantel z-score between the distances of meanings and those of their words."""
    return float(np.mean([mantel_z(DISTANCE, words[:, None] != words) for words in grammar]))


def mantel_z(a: NDArray[np.int_], b: NDArray[np.bool_]) -> float:
    """Compare two distance matrices' agreement with that under every relabelling of one of them.

    The mean and variance over relabellings are exact when, as here, all of a's rows have one sum.
    """
    n, row_sums = len(a), b.sum(axis=1)
    i, j = np.triu_indices(n, 1)  # every pair of meanings
    x = a[i, j] - a[i, j].mean()
    # The sums of b's rows cannot affect the agreement, so they are taken out.
    y: NDArray[np.float64] = b[i, j] - (row_sums[i] + row_sums[j]) / (n - 2)
    variance = 2 * (x @ x) * y.var() * len(y) / (n * (n - 3))
    return float(x @ y / np.sqrt(variance)) if variance > 1e-9 else 0.0  # no relabelling matters
