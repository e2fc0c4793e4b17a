"""Priors, posteriors and choices that are not a plain vector over grammars.

Each wraps one array of parameters with any leading axes, so a belief can stand for one learner
or for a million. In the shapes below, "..." stands for those axes.
"""

from abc import ABC, abstractmethod
from types import EllipsisType
from typing import ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy import special

from iterlearn.base.arrays import Array, Rng

_Index: TypeAlias = int | np.integer | slice | list[int] | Array | EllipsisType | None


class Depiction(NamedTuple):
    """Tells plots how to draw a recorded belief without loading the plug-in that defined it.

    It is saved with a result.

    Args:
        form: "listed" is a chance for each grammar, and "bits" the chance that each bit is 1.
            The others are means followed by variances: "normal" and "beta" are drawn as those
            densities, and "intervals" as each part's mean with its standard deviation.
            "certain" says that a learner has only a grammar, so there is no belief to draw.
        part: What one of a vector's entries is called.
        names: The names of the entries. By default they are numbered.
    """

    form: Literal["listed", "bits", "normal", "beta", "intervals", "certain"]
    part: str = "weight"
    names: tuple[str, ...] = ()


class Distribution(ABC):
    """A distribution over a language's grammars. A single point is a distribution too.

    A subclass keeps its parameters in the one array `packed`, and writes `point`, `mean`,
    `variance`, `draw`, `mode` and `power`. It is recorded as its `summary`, and drawn as its
    `depiction` says.
    """

    depiction: ClassVar[Depiction] = Depiction("intervals")
    axes: ClassVar[int] = 1  # This many trailing axes of `packed` belong to one learner.
    packed: Array

    @classmethod
    def unpack(cls, packed: Array) -> Self:
        """Wrap an array of parameters as a belief, without copying or checking it."""
        belief = cls.__new__(cls)
        belief.packed = packed
        return belief

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.packed, dtype=dtype, copy=copy)

    def __getitem__(self, learners: _Index | tuple[_Index, ...]) -> Self:
        return self.unpack(self.packed[learners])

    def __repr__(self) -> str:
        return f"{type(self).__name__}(mean={self.mean}, variance={self.variance})"

    @classmethod
    @abstractmethod
    def point(cls, grammar: Array) -> Self:
        """Return the belief that puts all of each learner's probability on the given grammar."""

    @property
    @abstractmethod
    def mean(self) -> Array:
        """The mean grammar of each learner."""

    @property
    @abstractmethod
    def variance(self) -> Array:
        """The variance of the grammar, or of each of its entries."""

    @abstractmethod
    def draw(self, rng: Rng) -> Array:
        """Draw one grammar for each learner."""

    @abstractmethod
    def mode(self) -> Self:
        """Return the belief that keeps only the most probable grammars, as a MAP learner does."""

    @abstractmethod
    def power(self, exponent: float) -> Self:
        """Return the belief whose density is this one's raised to `exponent`, and normalised."""

    def quantile(self, level: float) -> Array:
        """Return the grammar below which the share `level` of each learner's belief lies."""
        raise NotImplementedError(f"{type(self).__name__} has no quantiles")

    def summary(self) -> Array:
        """Return the means and then the variances, for recording, in shape (..., 2 × entries)."""
        leading_shape = self.packed.shape[: self.packed.ndim - self.axes]
        parts = [part.reshape(*leading_shape, -1) for part in (self.mean, self.variance)]
        return np.concatenate(parts, axis=-1)

    def valid(self) -> bool:
        """Tell whether the parameters describe a distribution, to catch faulty plug-ins."""
        return bool(np.isfinite(self.mean).all() and (self.variance >= 0).all())


Belief: TypeAlias = Array | Distribution


def _pack_pair(first: float | Array, second: float | Array) -> Array:
    """Broadcast two parameters against each other, and stack them in shape (..., 2)."""
    packed = np.empty((*np.broadcast(first, second).shape, 2))
    packed[..., 0], packed[..., 1] = first, second
    return packed


class Certain(Distribution):
    """The belief of a learner who is sure of one `grammar`, a vector of shape (..., entries).

    Every built-in policy that applies to it takes that grammar.
    """

    depiction = Depiction("certain")

    def __init__(self, grammar: Array) -> None:
        self.packed = np.array(grammar, dtype=float)

    @classmethod
    def point(cls, grammar: Array) -> Self:
        return cls(grammar)

    @property
    def mean(self) -> Array:
        return self.packed

    @property
    def variance(self) -> Array:
        return np.zeros_like(self.packed)

    def draw(self, rng: Rng) -> Array:
        return self.packed.copy()

    def mode(self) -> Self:
        return self

    def power(self, exponent: float) -> Self:
        return self

    def quantile(self, level: float) -> Array:
        return self.packed


class Normal(Distribution):
    """A normal belief about a real number, with a `mean` and a `variance`."""

    depiction = Depiction("normal")

    def __init__(self, mean: float | Array, variance: float | Array) -> None:
        self.packed = _pack_pair(mean, variance)

    @classmethod
    def point(cls, grammar: Array) -> Self:
        return cls(grammar, 0.0)

    @property
    def mean(self) -> Array:
        return self.packed[..., 0]

    @property
    def variance(self) -> Array:
        return self.packed[..., 1]

    def draw(self, rng: Rng) -> Array:
        noise = rng.standard_normal(self.packed.shape[:-1])
        return np.asarray(self.mean + np.sqrt(self.variance) * noise)

    def mode(self) -> Self:
        return self.point(self.mean)

    def power(self, exponent: float) -> Self:
        return type(self)(self.mean, self.variance / exponent)

    def quantile(self, level: float) -> Array:
        return np.asarray(self.mean + np.sqrt(self.variance) * special.ndtri(level))


class MultiNormal(Distribution):
    """A normal belief about a weight vector: its `mean`, and a `root` F of its covariance FFᵀ.

    The mean has shape (..., weights), and the root has shape (..., weights, weights). Unlike the
    covariance, the root stays accurate when one direction is known 10^15 times better than another.
    """

    axes = 2

    def __init__(self, mean: Array, root: Array) -> None:
        mean = np.asarray(mean, dtype=float)
        self.packed = np.empty((*mean.shape, mean.shape[-1] + 1))
        self.packed[..., 0], self.packed[..., 1:] = mean, root

    @classmethod
    def point(cls, grammar: Array) -> Self:
        return cls(grammar, np.zeros(()))

    @property
    def mean(self) -> Array:
        return self.packed[..., 0]

    @property
    def root(self) -> Array:
        """A matrix F whose product FFᵀ is the covariance, of shape (..., weights, weights)."""
        return self.packed[..., 1:]

    @property
    def covariance(self) -> Array:
        return np.asarray(self.root @ self.root.mT)

    @property
    def variance(self) -> Array:
        return np.asarray((self.root**2).sum(axis=-1))

    def draw(self, rng: Rng) -> Array:
        noise = rng.standard_normal((*self.mean.shape, 1))
        return np.asarray(self.mean + (self.root @ noise)[..., 0])

    def mode(self) -> Self:
        return self.point(self.mean)

    def power(self, exponent: float) -> Self:
        return type(self)(self.mean, self.root / np.sqrt(exponent))

    def quantile(self, level: float) -> Array:
        return np.asarray(self.mean + np.sqrt(self.variance) * special.ndtri(level))


class Beta(Distribution):
    """A Beta belief about a rate, with pseudo-counts `a` and `b`.

    The pseudo-counts act as items heard with and without the variant, so the mean is a / (a + b).

    `packed` has shape (..., 2), and holds (a, b). A learner who is certain that the rate is θ is
    stored as (θ, −1).
    """

    depiction = Depiction("beta")

    def __init__(self, a: float | Array, b: float | Array) -> None:
        self.packed = _pack_pair(a, b)

    @classmethod
    def point(cls, grammar: Array) -> Self:
        return cls(grammar, -1.0)

    @property
    def is_point(self) -> Array:
        """Whether each learner is certain of a single rate."""
        return np.asarray(self.packed[..., 1] == -1)

    @property
    def a(self) -> Array:
        """The first pseudo-count. It is a placeholder of 1 for a learner who is certain."""
        return np.where(self.is_point, 1.0, self.packed[..., 0])

    @property
    def b(self) -> Array:
        """The second pseudo-count. It is a placeholder of 1 for a learner who is certain."""
        return np.abs(self.packed[..., 1])

    def _unless_point(self, value: Array) -> Array:
        """Return `value`, except that a learner who is certain of a rate gets that rate."""
        return np.where(self.is_point, self.packed[..., 0], value)

    @property
    def mean(self) -> Array:
        return self._unless_point(self.a / (self.a + self.b))

    @property
    def variance(self) -> Array:
        return np.where(self.is_point, 0.0, self.mean * (1 - self.mean) / (self.a + self.b + 1))

    def draw(self, rng: Rng) -> Array:
        return self._unless_point(np.asarray(rng.beta(self.a, self.b)))

    def mode(self) -> Self:
        excess_a, excess_b = np.maximum(self.a - 1, 0), np.maximum(self.b - 1, 0)
        total_excess = excess_a + excess_b
        peak = excess_a / np.maximum(total_excess, np.finfo(float).tiny)
        # If neither count is above 1, take the end with the larger count, or 1/2 if they are equal.
        heavier_end = (1 + np.sign(self.a - self.b)) / 2
        return self.point(self._unless_point(np.where(total_excess > 0, peak, heavier_end)))

    def power(self, exponent: float) -> Self:
        a, b = exponent * (self.a - 1) + 1, exponent * (self.b - 1) + 1
        # With a count of 0 or less the density has infinite area, so all the mass goes to the mode.
        becomes_point = ((a <= 0) | (b <= 0) | self.is_point)[..., None]
        return self.unpack(np.where(becomes_point, self.mode().packed, _pack_pair(a, b)))

    def quantile(self, level: float) -> Array:
        return self._unless_point(special.betaincinv(self.a, self.b, level))

    def valid(self) -> bool:
        first, second = self.packed[..., 0], self.packed[..., 1]
        in_range = np.where(self.is_point, (first >= 0) & (first <= 1), (first > 0) & (second > 0))
        return bool(in_range.all() and np.isfinite(self.packed).all())
