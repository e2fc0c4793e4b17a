"""A grammar is a real number h, and an item is h plus normal noise (Chazelle and Wang, §3)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from iterlearn.agents.beliefs import Normal
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import LinearNormal
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.fields import NonNegative, Number, Positive, Table, validated


class _Prior(Table):
    mean: Number = 0.0
    variance: Positive = 1.0


class _Start(Table):
    mean: Number
    variance: NonNegative = 0.0


@language
@dataclass(eq=False)
class Gaussian(LinearNormal):
    """A grammar is a number. A lesson is the number of items and their sum.

    Args:
        noise: The variance of an item around the speaker's grammar.
    """

    noise: Positive = 1.0

    family = Normal
    usual_prior = _Prior().model_dump()
    dimensions = 1
    random_inputs = False

    def prior(self, given: Any) -> Normal:
        keys = validated(_Prior, {} if given is None else given)
        return Normal(keys.mean, keys.variance)

    def founders(self, start: Mapping[str, Any]) -> Founders:
        keys = validated(_Start, start)
        return Founders(Normal(keys.mean, keys.variance))

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        source = (
            Normal.point(adults.grammar) if adults.choice is None else Normal.unpack(adults.choice)
        )
        lesson = np.empty_like(source.packed)
        lesson[..., 0] = items
        lesson[..., 1] = Normal(items * source.mean, items * (source.variance + self.noise)).draw(
            rng
        )
        return lesson

    def posterior(self, prior: Any, lesson: Array) -> Normal:
        mean, variance = prior.packed
        ratio = self.noise / variance
        weight = lesson[..., 0] + ratio
        return Normal((ratio * mean + lesson[..., 1]) / weight, self.noise / weight)

    def measures(self, adults: Adults, posterior: Any) -> dict[str, Array]:
        return {
            "estimate": posterior.mean.mean(axis=1),
            "variance": posterior.variance.mean(axis=1),
            "spread": posterior.mean.var(axis=1),
        }
