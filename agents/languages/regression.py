"""A grammar is a weight vector h, and an item is (x, h·x + noise) (Chazelle and Wang, §4)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from iterlearn.agents.beliefs import Depiction, MultiNormal
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import LinearNormal
from iterlearn.base import limits
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.base.fields import NonNegative, Number, Positive, Table, validated

_Vector = Annotated[list[Number], Field(min_length=1, max_length=limits.DIMENSIONS)]


class _Prior(Table):
    """The keys of a normal prior over the weights, whose `mean` is all zeros by default."""

    mean: _Vector | None = None
    variance: Positive = 1.0


class _Start(Table):
    """The keys of `[start]`, which give the founders' normal belief about the weights."""

    mean: _Vector
    variance: NonNegative = 0.0


@language
@dataclass(eq=False)
class Regression(LinearNormal):
    """A language whose grammar is a vector h of d weights, which learners infer by regression.

    An item is a standard normal input x with the output y = h·x + noise. If the inputs are the rows
    of X, a lesson is the matrix [XᵀX | Xᵀy], of shape (..., d, d + 1).

    Args:
        noise: The variance of y around h·x.
    """

    noise: Positive = 1.0

    family = MultiNormal
    usual_prior = _Prior().model_dump()
    random_inputs = True

    @property
    def depiction(self) -> Depiction:
        return Depiction("intervals", "slope")

    def __post_init__(self) -> None:
        self.dimensions = 0  # this is set by the first mean that is read from the scenario

    def _isotropic(self, mean: list[float], variance: float) -> MultiNormal:
        """Build a normal belief in which the weights are independent and share one `variance`.

        The first call fixes the number of weights, and later calls must agree with it.
        """
        self.dimensions = self.dimensions or len(mean)
        if len(mean) != self.dimensions:
            raise InputError(
                f"has {len(mean)} weights, but the founders have {self.dimensions}. "
                "Give every mean the same length.",
                "mean",
            )
        return MultiNormal(np.array(mean), np.sqrt(variance) * np.eye(len(mean)))

    def prior(self, given: object) -> MultiNormal:
        keys = validated(_Prior, {} if given is None else given)
        return self._isotropic(keys.mean or [0.0] * self.dimensions, keys.variance)

    def founders(self, start: Mapping[str, object]) -> Founders:
        keys = validated(_Start, start)
        return Founders(self._isotropic(keys.mean, keys.variance))

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        lengths = np.broadcast_to(items, adults.grammar.shape[:-1])
        if adults.choice is not None and MultiNormal.unpack(adults.choice).root.any():
            return self._item_by_item(MultiNormal.unpack(adults.choice), lengths, rng)
        # A lesson depends on X = QR only through the triangular R, whose entries are independent
        # (Bartlett's decomposition). So R is drawn in place of X. It has a nonzero row for each
        # item, up to d of them.
        d = self.dimensions
        degrees_of_freedom = lengths[..., None] - np.arange(d)
        design = np.triu(rng.standard_normal((*lengths.shape, d, d)), 1)
        design[..., range(d), range(d)] = np.sqrt(rng.chisquare(np.maximum(degrees_of_freedom, 1)))
        design[degrees_of_freedom <= 0] = 0
        return self._statistics(design, design @ adults.grammar[..., None], rng)

    def _item_by_item(self, choice: MultiNormal, lengths: Array, rng: Rng) -> Array:
        """Draw lessons of these `lengths` from speakers who draw new weights for every item."""
        # The variance of y then depends on x, so each item has to be drawn separately.
        longest = int(lengths.max())
        shape = (*lengths.shape, longest, self.dimensions)
        design = rng.standard_normal(shape)
        design[np.arange(longest) >= lengths[..., None]] = 0
        weights = choice.mean[..., None, :] + rng.standard_normal(shape) @ choice.root.mT
        return self._statistics(design, (design * weights).sum(axis=-1, keepdims=True), rng)

    def _statistics(self, design: Array, signal: Array, rng: Rng) -> Array:
        """Add noise to the outputs, and return the lesson [XᵀX | Xᵀy], of shape (..., d, d + 1).

        `design` is X, of shape (..., rows, d). `signal` holds the outputs without noise, and has
        the shape (..., rows, 1).
        """
        observed = signal + np.sqrt(self.noise) * rng.standard_normal(signal.shape)
        return np.asarray(design.mT @ np.concatenate([design, observed], axis=-1))

    def posterior(self, prior: MultiNormal, lesson: Array) -> MultiNormal:
        """Return the normal posterior over the weights, by Chazelle and Wang's equation (23).

        It is computed in the eigenbasis of XᵀX, so that it stays exact when a lesson has fewer
        items than there are weights.
        """
        gram, moment = lesson[..., :-1], lesson[..., -1:]
        eigenvalues, basis = np.linalg.eigh(gram)
        # The lesson says nothing about a direction whose eigenvalue is 0 but for rounding.
        observed = eigenvalues > 1e-14 * eigenvalues[..., -1:]
        weight = np.where(observed, eigenvalues, 0) + self.noise / prior.variance[0]
        residual = basis.mT @ (moment - gram @ prior.mean[:, None])
        shift = residual * np.where(observed, 1 / weight, 0)[..., None]
        mean = prior.mean + (basis @ shift)[..., 0]
        return MultiNormal(mean, basis * np.sqrt(self.noise / weight)[..., None, :])

    def measures(self, adults: Adults, posterior: MultiNormal) -> dict[str, Array]:
        means = posterior.mean.mean(axis=1)
        return {f"estimate:{i}": means[:, i] for i in range(self.dimensions)}

    def effort(self, items: int, choosing_by_item: bool) -> int:
        if not choosing_by_item:
            return 4 * self.dimensions * (self.dimensions + 1)
        cure = 'Regression with redraw = "item" draws each one. Shorten the lessons.'
        limits.within(items, limits.ITEMS_ONE_BY_ONE, "items in a lesson", cure)
        return 4 * (self.dimensions + 1) * (self.dimensions + items)
