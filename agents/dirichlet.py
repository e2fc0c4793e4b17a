"""A Dirichlet belief about the rates of several variants."""

from typing import Self

import numpy as np
from scipy import special

from iterlearn.agents.beliefs import Depiction, Distribution
from iterlearn.base.arrays import Array, Rng, entropy, fold, normalised, softmax


class Dirichlet(Distribution):
    """A belief with a pseudo-count in `counts` for each variant.

    Where it `is_point`, `packed` ends with 1, and the counts are the rates themselves.
    """

    depiction = Depiction("intervals", "variant")

    def __init__(self, counts: Array, is_point: Array | bool = False) -> None:
        counts = np.asarray(counts)
        self.packed = np.empty((*counts.shape[:-1], counts.shape[-1] + 1))
        self.packed[..., :-1], self.packed[..., -1] = counts, is_point

    @classmethod
    def point(cls, grammar: Array) -> Self:
        return cls(grammar, True)

    @property
    def counts(self) -> Array:
        return self.packed[..., :-1]

    @property
    def is_point(self) -> Array:
        return np.asarray(self.packed[..., -1] == 1)

    def _unless_point(self, rates: Array) -> Array:
        return np.where(self.is_point[..., None], self.counts, rates)

    @property
    def mean(self) -> Array:
        return normalised(self.counts)

    @property
    def variance(self) -> Array:
        spread = self.mean * (1 - self.mean) / (fold(np.add, self.counts) + 1)
        return np.where(self.is_point[..., None], 0, spread)

    def draw(self, rng: Rng) -> Array:
        if self.is_point.all():
            return self.counts.copy()
        # Gamma(a) is Gamma(a + 1) · U^(1/a). In logs, tiny counts cannot all round to 0.
        counts = np.where(self.is_point[..., None], 1, self.counts)
        logs = (
            np.log(rng.standard_gamma(counts + 1)) - rng.standard_exponential(counts.shape) / counts
        )
        return self._unless_point(softmax(logs))

    def mode(self) -> Self:
        # A variant whose count is at most 1 has its peak at 0. If all are, the largest wins.
        above, largest = (
            np.maximum(self.counts - 1, 0),
            self.counts == fold(np.maximum, self.counts),
        )
        return self.point(
            self._unless_point(normalised(np.where(fold(np.add, above) > 0, above, largest)))
        )

    def power(self, exponent: float) -> Self:
        # A pole that can no longer be normalised takes all the mass, so its variant is never said.
        counts = exponent * (self.counts - 1) + 1
        settled = self.is_point | ((counts > 0).sum(axis=-1) < 2)
        sharpened = type(self)(np.maximum(counts, 1e-300)).packed
        return self.unpack(np.where(settled[..., None], self.mode().packed, sharpened))

    def valid(self) -> bool:
        rates = (self.counts >= 0).all(axis=-1) & np.isclose(self.counts.sum(axis=-1), 1)
        sound = np.where(self.is_point, rates, (self.counts > 0).all(axis=-1))
        return bool(sound.all() and np.isfinite(self.packed).all())

    def log_chances(self, lessons: Array) -> Array:
        """Of one sequence with these counts, if the rates are drawn once. The axes broadcast."""
        point = self.is_point
        counts = np.where(point[..., None], 1, self.counts)
        total = counts.sum(axis=-1)
        drawn = (special.gammaln(counts + lessons) - special.gammaln(counts)).sum(axis=-1)
        drawn -= special.gammaln(total + lessons.sum(axis=-1)) - special.gammaln(total)
        fixed = special.xlogy(lessons, self.mean).sum(axis=-1)
        return np.asarray(np.where(point, fixed, drawn))

    def entropy_moments(self) -> tuple[Array, Array]:
        """E H and E H², where H = −Σ θ log₂ θ of the rates that are drawn.

        Weighting by θᵢθⱼ adds 1 to both counts, after which E ln θ is a difference of digammas.
        """
        counts, sure = self.counts, entropy(self.mean)
        total = counts.sum(axis=-1, keepdims=True)
        mean = -(self.mean * (special.psi(counts + 1) - special.psi(total + 1))).sum(axis=-1)
        shift, shared = special.psi(total + 2), special.polygamma(1, total + 2)
        once = counts * (special.psi(counts + 1) - shift)
        apart = once.sum(axis=-1) ** 2 - (once**2).sum(axis=-1)
        twice = (special.psi(counts + 2) - shift) ** 2 + special.polygamma(1, counts + 2)
        alike = (counts * (counts + 1) * twice).sum(axis=-1)
        square = (apart + alike) / (total * (total + 1))[..., 0] - shared[..., 0]
        bit = np.log(2)
        return np.where(self.is_point, sure, mean / bit), np.where(
            self.is_point, sure**2, square / bit**2
        )
