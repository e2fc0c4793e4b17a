"""A grammar is a rate for each of several variants, with a Dirichlet prior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from iterlearn.agents.beliefs import Depiction
from iterlearn.agents.dirichlet import Dirichlet
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import Proportions
from iterlearn.base.arrays import Array, probabilities
from iterlearn.base.errors import InputError, at, suggestion
from iterlearn.base.fields import Label, Positive, Probability, Table, validated


class _Prior(Table):
    """A wrapper for checking a prior: one pseudo-count for all variants, or one for each."""

    prior: Positive | list[Positive] | dict[str, Positive]


class _Start(Table):
    """The keys of `[start]`: the founders' `rates` of the variants, in order or by name."""

    rates: list[Probability] | dict[str, Probability]


@language
@dataclass(eq=False)
class Variants(Proportions):
    """A language whose grammar is the rate at which a speaker uses each of several variants.

    Each item heard adds 1 to its variant's pseudo-count. A prior gives one pseudo-count for all the
    variants, or one for each.

    Args:
        variants: The names of the variants.

    Example:
        >>> words = iterlearn.agents.Variants(["sofa", "couch", "settee"])
        >>> words.posterior(words.prior(1), np.array([4, 1, 0])).mean
        array([0.625, 0.25 , 0.125])
    """

    variants: Annotated[Sequence[Label], Field(min_length=2, max_length=1000)]

    family = Dirichlet
    usual_prior = 1.0

    def __post_init__(self) -> None:
        if len(set(self.variants)) < len(self.variants) or not all(map(str.strip, self.variants)):
            raise InputError("has a repeated or empty name. Give each its own.", "variants")

    @property
    def sentence_names(self) -> Sequence[str]:
        return self.variants

    @property
    def rate_measures(self) -> Mapping[str, int]:
        return {f"rate:{name}": index for index, name in enumerate(self.variants)}

    @property
    def grammar_shape(self) -> tuple[int, ...]:
        return (len(self.variants),)

    @property
    def depiction(self) -> Depiction:
        return Depiction("intervals", "variant", tuple(self.variants))

    def dirichlet(self, packed: Array) -> Dirichlet:
        return Dirichlet.unpack(packed)

    def _each(self, given: list[float] | dict[str, float], otherwise: float) -> list[float]:
        """Return a number for each variant, in order, from a list or from a table keyed by name.

        A variant that the table leaves out gets the value `otherwise`.
        """
        if isinstance(given, list):
            if len(given) != len(self.variants):
                raise InputError(f"has {len(given)} entries. Give one for each variant.")
            return given
        for name in given:
            if name not in self.variants:
                raise InputError(f"is no variant. {suggestion(name, self.variants)}", name)
        return [given.get(name, otherwise) for name in self.variants]

    def prior(self, given: object) -> Dirichlet:
        wrapped = {"prior": self.usual_prior if given is None else given}
        try:
            counts = validated(_Prior, wrapped).prior
        except InputError as error:
            # The caller puts "prior" in front of the key, so the wrapper's copy is removed.
            raise type(error)(error.problem, error.key.partition(".")[2]) from None
        if isinstance(counts, list | dict):
            return Dirichlet(np.array(self._each(counts, 1.0)))
        return Dirichlet(np.full(len(self.variants), counts))

    def founders(self, start: Mapping[str, object]) -> Founders:
        rates = validated(_Start, start).rates
        with at("rates"):
            return Founders(Dirichlet.point(probabilities(self._each(rates, 0.0), 1, "")))

    def speech(self, adults: Adults) -> Array:
        return adults.grammar if adults.choice is None else Dirichlet.unpack(adults.choice).mean

    def posterior(self, prior: Dirichlet, lesson: Array) -> Dirichlet:
        return Dirichlet(prior.counts + lesson)

    def measures(self, adults: Adults, posterior: object) -> dict[str, Array]:
        mean_rates = self.speech(adults).mean(axis=1)
        return dict(zip(self.rate_measures, mean_rates.T, strict=True))
