"""A grammar is a real number h, and an item is h plus normal noise (Chazelle and Wang, §3)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from iterlearn.agents.beliefs import Normal
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import LinearNormal
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.fields import NonNegative, Number, Positive, Table, validated


class _Prior(Table):
    """The keys of a normal prior over the grammar."""

    mean: Number = 0.0
    variance: Positive = 1.0


class _Start(Table):
    """The keys of `[start]`, which give the founders' normal belief about the grammar."""

    mean: Number
    variance: NonNegative = 0.0


@language
@dataclass(eq=False)
class Gaussian(LinearNormal):
    """A language whose grammar is a real number, which speakers produce with normal noise.

    A lesson has the shape (..., 2), and holds the number of items and their sum.

    Args:
        noise: The variance of an item around the speaker's grammar.
    """

    noise: Positive = 1.0

    family = Normal
    usual_prior = _Prior().model_dump()
    dimensions = 1
    random_inputs = False

    def prior(self, given: object) -> Normal:
        keys = validated(_Prior, {} if given is None else given)
        return Normal(keys.mean, keys.variance)

    def founders(self, start: Mapping[str, object]) -> Founders:
        keys = validated(_Start, start)
        return Founders(Normal(keys.mean, keys.variance))

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        if adults.choice is None:
            grammars = Normal.point(adults.grammar)
        else:
            grammars = Normal.unpack(adults.choice)
        sum_of_items = Normal(items * grammars.mean, items * (grammars.variance + self.noise))
        lesson = np.empty_like(grammars.packed)
        lesson[..., 0] = items
        lesson[..., 1] = sum_of_items.draw(rng)
        return lesson

    def posterior(self, prior: Normal, lesson: Array) -> Normal:
        mean, variance = prior.packed
        prior_items = self.noise / variance  # the prior counts for as much as this many items
        total_items = lesson[..., 0] + prior_items
        return Normal((prior_items * mean + lesson[..., 1]) / total_items, self.noise / total_items)

    def measures(self, adults: Adults, posterior: Normal) -> dict[str, Array]:
        return {
            "estimate": posterior.mean.mean(axis=1),
            "variance": posterior.variance.mean(axis=1),
            "spread": posterior.mean.var(axis=1),
        }
