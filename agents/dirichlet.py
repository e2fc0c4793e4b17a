"""A Dirichlet belief about the rates of several variants."""

from typing import Self

import numpy as np
from scipy import special

from iterlearn.agents.beliefs import Depiction, Distribution
from iterlearn.base.arrays import Array, Rng, entropy, fold, normalised, softmax


class Dirichlet(Distribution):
    """A belief with a pseudo-count in `counts` for each variant.

    `counts` has shape (..., variants). Where `is_point` is true, the learner is certain, and its
    counts are the rates themselves. `packed` holds the counts, followed by that flag as 0 or 1.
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
        """The pseudo-counts, or the rates of a learner who is certain, of shape (..., variants)."""
        return self.packed[..., :-1]

    @property
    def is_point(self) -> Array:
        """Whether each learner is certain of a single vector of rates."""
        return np.asarray(self.packed[..., -1] == 1)

    def _unless_point(self, rates: Array) -> Array:
        """Return `rates`, except that a learner who is certain gets the rates it is certain of."""
        return np.where(self.is_point[..., None], self.counts, rates)

    @property
    def mean(self) -> Array:
        return normalised(self.counts)

    @property
    def variance(self) -> Array:
        variance = self.mean * (1 - self.mean) / (fold(np.add, self.counts) + 1)
        return np.where(self.is_point[..., None], 0, variance)

    def draw(self, rng: Rng) -> Array:
        if self.is_point.all():
            return self.counts.copy()
        # A Dirichlet draw is a vector of Gamma draws, normalised. Tiny counts could round them all
        # to 0, so this works in logs, and draws Gamma(a) as Gamma(a + 1) · U^(1/a) for uniform U.
        counts = np.where(self.is_point[..., None], 1, self.counts)
        log_gammas = np.log(rng.standard_gamma(counts + 1))
        log_gammas -= rng.standard_exponential(counts.shape) / counts
        return self._unless_point(softmax(log_gammas))

    def mode(self) -> Self:
        # A variant whose count is at most 1 peaks at a rate of 0. If that is so of every variant,
        # those with the largest count share the rate equally.
        excess = np.maximum(self.counts - 1, 0)
        is_largest = self.counts == fold(np.maximum, self.counts)
        weights = np.where(fold(np.add, excess) > 0, excess, is_largest)
        return self.point(self._unless_point(normalised(weights)))

    def power(self, exponent: float) -> Self:
        # A count of 0 or less gives the density infinite area where that variant's rate is 0, so
        # the variant is never said. If fewer than two variants remain, the belief is a point.
        counts = exponent * (self.counts - 1) + 1
        becomes_point = self.is_point | ((counts > 0).sum(axis=-1) < 2)
        powered = type(self)(np.maximum(counts, 1e-300)).packed
        return self.unpack(np.where(becomes_point[..., None], self.mode().packed, powered))

    def valid(self) -> bool:
        are_rates = (self.counts >= 0).all(axis=-1) & np.isclose(self.counts.sum(axis=-1), 1)
        in_range = np.where(self.is_point, are_rates, (self.counts > 0).all(axis=-1))
        return bool(in_range.all() and np.isfinite(self.packed).all())

    def log_chances(self, lessons: Array) -> Array:
        """Return the log probability of a lesson, if one draw of the rates produces all of it.

        `lessons` counts each variant, has shape (..., variants), and broadcasts against `counts`.
        The probability is that of one particular order of the items. The result has shape (...).
        """
        is_point = self.is_point
        counts = np.where(is_point[..., None], 1, self.counts)
        total = counts.sum(axis=-1)
        if_uncertain = (special.gammaln(counts + lessons) - special.gammaln(counts)).sum(axis=-1)
        if_uncertain -= special.gammaln(total + lessons.sum(axis=-1)) - special.gammaln(total)
        if_certain = special.xlogy(lessons, self.mean).sum(axis=-1)
        return np.asarray(np.where(is_point, if_certain, if_uncertain))

    def entropy_moments(self) -> tuple[Array, Array]:
        """Return the mean and the mean square of the entropy of rates drawn from this belief.

        The entropy of the rates θ is H = −Σ θᵢ log₂ θᵢ. Both results have shape (...).
        """
        # Weighting a Dirichlet density by θᵢ adds 1 to count i, and under any Dirichlet the mean of
        # ln θᵢ is a difference of two digammas. Both moments follow from that, at first in nats.
        counts = self.counts
        total = counts.sum(axis=-1, keepdims=True)
        mean = -(self.mean * (special.psi(counts + 1) - special.psi(total + 1))).sum(axis=-1)

        # H² is a sum over pairs of variants i and j. Those with i ≠ j give the cross terms.
        total_digamma, total_trigamma = special.psi(total + 2), special.polygamma(1, total + 2)
        factors = counts * (special.psi(counts + 1) - total_digamma)
        cross_terms = factors.sum(axis=-1) ** 2 - (factors**2).sum(axis=-1)
        mean_logs = special.psi(counts + 2) - total_digamma
        squared_logs = mean_logs**2 + special.polygamma(1, counts + 2)
        diagonal_terms = (counts * (counts + 1) * squared_logs).sum(axis=-1)
        normaliser = (total * (total + 1))[..., 0]
        mean_square = (cross_terms + diagonal_terms) / normaliser - total_trigamma[..., 0]

        nats_per_bit, point_entropy = np.log(2), entropy(self.mean)
        return (
            np.where(self.is_point, point_entropy, mean / nats_per_bit),
            np.where(self.is_point, point_entropy**2, mean_square / nats_per_bit**2),
        )
