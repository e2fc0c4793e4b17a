"""A grammar is the rate θ of a marked variant, with a Beta prior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from iterlearn.agents.beliefs import Beta
from iterlearn.agents.dirichlet import Dirichlet
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import Proportions, Rated
from iterlearn.base.arrays import Array
from iterlearn.base.fields import Positive, Probability, Table, validated


class _Prior(Table):
    """The keys of a Beta prior: pseudo-counts `a` of marked and `b` of unmarked items."""

    a: Positive = 1.0
    b: Positive = 1.0


class _Start(Table):
    """The keys of `[start]`: the founders' `rate` of the marked variant."""

    rate: Probability


@language
@dataclass(eq=False)
class Frequency(Rated, Proportions):
    """A language whose grammar is the rate at which a speaker uses the marked variant.

    After k marked items among N, the prior Beta(a, b) becomes Beta(a + k, b + N − k).
    """

    family = Beta
    usual_prior = _Prior().model_dump()
    rate_field = "grammar"
    grammar_shape = ()

    @property
    def sentence_names(self) -> Sequence[str]:
        return ("unmarked", "marked")

    def prior(self, given: object) -> Beta:
        """Build a Beta prior from a table of `a` and `b`, or from one number for both."""
        table = {"a": given, "b": given} if isinstance(given, int | float) else given
        keys = validated(_Prior, {} if table is None else table)
        return Beta(keys.a, keys.b)

    def founders(self, start: Mapping[str, object]) -> Founders:
        # A `b` of −1 marks a belief that is sure of one rate.
        return Founders(Beta(validated(_Start, start).rate, -1))

    def dirichlet(self, packed: Array) -> Dirichlet:
        beliefs = Beta.unpack(packed)
        point_rates = np.stack([1 - beliefs.mean, beliefs.mean], axis=-1)
        pseudo_counts = packed[..., ::-1]  # Beta puts the marked variant first, and lessons last
        parameters = np.where(beliefs.is_point[..., None], point_rates, pseudo_counts)
        return Dirichlet(parameters, beliefs.is_point)

    def marked_rate(self, adults: Adults) -> Array:
        return adults.grammar if adults.choice is None else Beta.unpack(adults.choice).mean

    def posterior(self, prior: Beta, lesson: Array) -> Beta:
        # A lesson is (unmarked, marked), whereas Beta's parameters are (marked, unmarked).
        return Beta.unpack(prior.packed + lesson[..., ::-1])
