"""A grammar is the rate θ of a marked variant, with a Beta prior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from iterlearn.agents.beliefs import Beta
from iterlearn.agents.dirichlet import Dirichlet
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import Proportions, Rated
from iterlearn.base.arrays import Array
from iterlearn.base.fields import Positive, Probability, Table, validated


class _Prior(Table):
    a: Positive = 1.0
    b: Positive = 1.0


class _Start(Table):
    rate: Probability


@language
@dataclass(eq=False)
class Frequency(Rated, Proportions):
    """After k marked items among N, Beta(a, b) becomes Beta(a + k, b + N − k)."""

    family = Beta
    usual_prior = _Prior().model_dump()
    rate_field = "grammar"
    grammar_shape = ()

    @property
    def sentence_names(self) -> Sequence[str]:
        return ("unmarked", "marked")

    def prior(self, given: Any) -> Beta:
        both = {"a": given, "b": given} if isinstance(given, int | float) else given
        keys = validated(_Prior, {} if both is None else both)
        return Beta(keys.a, keys.b)

    def founders(self, start: Mapping[str, Any]) -> Founders:
        return Founders(Beta(validated(_Start, start).rate, -1))

    def dirichlet(self, packed: Array) -> Dirichlet:
        rates = Beta.unpack(packed)
        sure = np.stack([1 - rates.mean, rates.mean], axis=-1)
        return Dirichlet(
            np.where(rates.is_point[..., None], sure, packed[..., ::-1]), rates.is_point
        )

    def marked_rate(self, adults: Adults) -> Array:
        return adults.grammar if adults.choice is None else Beta.unpack(adults.choice).mean

    def posterior(self, prior: Any, lesson: Array) -> Beta:
        return Beta.unpack(prior.packed + lesson[..., ::-1])
