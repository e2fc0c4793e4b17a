"""A grammar is a weight vector h, and an item is (x, h·x + noise) (Chazelle and Wang, §4)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from iterlearn.agents.beliefs import MultiNormal
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import LinearNormal
from iterlearn.base import limits
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.base.fields import NonNegative, Number, Positive, Table, validated

_Vector = Annotated[list[Number], Field(min_length=1, max_length=limits.DIMENSIONS)]


class _Prior(Table):
    mean: _Vector | None = None
    variance: Positive = 1.0


class _Start(Table):
    mean: _Vector
    variance: NonNegative = 0.0


@language
@dataclass(eq=False)
class Regression(LinearNormal):
    """A grammar is a weight vector h, and x is standard normal. A lesson is [XᵀX | Xᵀy].

    Args:
        noise: The variance of y around h·x.
    """

    noise: Positive = 1.0

    family = MultiNormal
    usual_prior = _Prior().model_dump()
    random_inputs = True

    def __post_init__(self) -> None:
        self.dimensions = 0  # the first mean that is read sets it

    def _isotropic(self, mean: list[float], variance: float) -> MultiNormal:
        self.dimensions = self.dimensions or len(mean)
        if len(mean) != self.dimensions:
            raise InputError(
                f"has {len(mean)} weights, but the founders have {self.dimensions}. "
                "Give every mean the same length.",
                "mean",
            )
        return MultiNormal(np.array(mean), np.sqrt(variance) * np.eye(len(mean)))

    def prior(self, given: Any) -> MultiNormal:
        keys = validated(_Prior, {} if given is None else given)
        return self._isotropic(keys.mean or [0.0] * self.dimensions, keys.variance)

    def founders(self, start: Mapping[str, Any]) -> Founders:
        keys = validated(_Start, start)
        return Founders(self._isotropic(keys.mean, keys.variance))

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        lengths = np.broadcast_to(items, adults.grammar.shape[:-1])
        if adults.choice is not None and MultiNormal.unpack(adults.choice).root.any():
            return self._item_by_item(MultiNormal.unpack(adults.choice), lengths, rng)
        # Bartlett's decomposition: the R of X = QR has independent entries, and m rows at most.
        d = self.dimensions
        freedom = lengths[..., None] - np.arange(d)
        design = np.triu(rng.standard_normal((*lengths.shape, d, d)), 1)
        design[..., range(d), range(d)] = np.sqrt(rng.chisquare(np.maximum(freedom, 1)))
        design[freedom <= 0] = 0
        return self._statistics(design, design @ adults.grammar[..., None], rng)

    def _item_by_item(self, choice: MultiNormal, lengths: Array, rng: Rng) -> Array:
        # With a fresh h for each item, y's variance depends on x, and no short statistic exists.
        longest = int(lengths.max())
        shape = (*lengths.shape, longest, self.dimensions)
        design = rng.standard_normal(shape)
        design[np.arange(longest) >= lengths[..., None]] = 0
        weights = choice.mean[..., None, :] + rng.standard_normal(shape) @ choice.root.mT
        return self._statistics(design, (design * weights).sum(axis=-1, keepdims=True), rng)

    def _statistics(self, design: Array, signal: Array, rng: Rng) -> Array:
        observed = signal + np.sqrt(self.noise) * rng.standard_normal(signal.shape)
        return np.asarray(design.mT @ np.concatenate([design, observed], axis=-1))

    def posterior(self, prior: Any, lesson: Array) -> MultiNormal:
        """The paper's (23), in the eigenbasis of XᵀX so that a singular design stays exact."""
        gram, moment = lesson[..., :-1], lesson[..., -1:]
        strength, basis = np.linalg.eigh(gram)
        seen = strength > 1e-14 * strength[..., -1:]
        weight = np.where(seen, strength, 0) + self.noise / prior.variance[0]
        surprise = basis.mT @ (moment - gram @ prior.mean[:, None])
        mean = prior.mean + (basis @ (surprise * np.where(seen, 1 / weight, 0)[..., None]))[..., 0]
        return MultiNormal(mean, basis * np.sqrt(self.noise / weight)[..., None, :])

    def measures(self, adults: Adults, posterior: Any) -> dict[str, Array]:
        means = posterior.mean.mean(axis=1)
        return {f"estimate:{i}": means[:, i] for i in range(self.dimensions)}

    def effort(self, items: int, choosing_by_item: bool) -> int:
        if not choosing_by_item:
            return 4 * self.dimensions * (self.dimensions + 1)
        cure = 'Regression with redraw = "item" draws each one. Shorten the lessons.'
        limits.within(items, limits.ITEMS_ONE_BY_ONE, "items in a lesson", cure)
        return 4 * (self.dimensions + 1) * (self.dimensions + items)
