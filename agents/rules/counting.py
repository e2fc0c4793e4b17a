"""The classic learners that decide from a lesson's counts alone."""

from dataclasses import dataclass

import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.languages.optional import posterior_of
from iterlearn.agents.policies import best
from iterlearn.agents.rules.base import Rule, rule
from iterlearn.base.arrays import Array, Rng, fold, normalised


@rule
@dataclass
class Mle(Rule):
    """A rule that takes the grammar under which the lesson is likeliest, and splits ties evenly."""

    citation = "Galves and Galves 1995; Niyogi and Berwick 1998"
    needs_a_table = True
    uses_prior = False
    weighs_misses = True

    def learn(self, language: Language, prior: object, lesson: Array, rng: Rng) -> Belief:
        flat_prior = np.ones(language.offering(Tabled).size)
        return best(np.asarray(posterior_of(language, flat_prior, lesson, rng)))


@rule
@dataclass
class Subset(Rule):
    """A rule that takes the grammar with fewest sentences, of those that parse the most items."""

    citation = "Niyogi 2006"
    needs_a_table = True
    uses_prior = False
    weighs_misses = True

    def learn(self, language: Language, prior: object, lesson: Array, rng: Rng) -> Belief:
        tabled = language.offering(Tabled)
        missed = tabled.unparsed(np.ones(tabled.size), lesson)
        parses_most = missed == fold(np.minimum, missed)
        sizes = np.where(parses_most, tabled.parses.sum(axis=1), np.inf)
        return normalised(sizes == fold(np.minimum, sizes))
