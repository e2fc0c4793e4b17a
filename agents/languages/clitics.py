"""Lai's (2008) learner of Portuguese clitic placement.

The two grammars are Classical Portuguese (CIP) and European Portuguese (EP). The learner hears
k enclitics among N items, and infers the share α of EP speakers together with the rate p at which
CIP speakers use enclisis. An item is enclitic with chance α + (1 − α)p, and the prior is
proportional to exp(−s(p − 0.05 − 0.95α)²).
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import DTypeLike
from pydantic import Field
from scipy import special

from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import Listed, Rated, Start
from iterlearn.base.arrays import Array, softmax
from iterlearn.base.fields import Probability, Table, validated

# This is the rate of enclisis in Classical Portuguese, and the prior's likeliest p when α is 0.
CLASSICAL_RATE = 0.05


class CliticPrior(Table):
    """Lai's prior over α, the share of EP speakers, and p, the CIP speakers' rate of enclisis.

    The higher its `sharpness`, the more firmly the learner expects p to rise with α.
    """

    sharpness: Annotated[float, Field(ge=0, le=200)] = 1.0

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Return the prior probabilities of CIP and EP, so that it can be read as a vector."""
        share = _mean_alpha(0, 0, self.sharpness)
        return np.array([1 - share, share], dtype=dtype)


class _Start(Start):
    """The keys of `[start]`, which add the founders' `rate` of enclisis to the usual ones."""

    rate: Probability = CLASSICAL_RATE


@language
@dataclass(eq=False)
class Clitics(Rated, Listed):
    """Lai's language of Portuguese pronouns, with the older grammar CIP and the newer EP.

    An EP speaker always uses enclisis, which puts the pronoun after the verb. A CIP speaker uses it
    at the rate that it heard. docs/papers/lai.md explains the model.

    Example:
        >>> iterlearn.agents.Clitics.threshold(100)
        80
    """

    trait_names = ("rate",)
    rate_field = "rate"
    rate_label = "rate of enclisis"
    slowness = 15_000
    usual_prior = CliticPrior().model_dump()

    def __post_init__(self) -> None:
        self.grammars = ("CIP", "EP")

    @property
    def sentence_names(self) -> Sequence[str]:
        return ("proclitic", "enclitic")

    def index(self, name: str) -> int:
        # Classical Portuguese is also written ClP, with a lower-case L.
        return super().index("CIP" if name.lower() == "clp" else name)

    def prior(self, given: object) -> CliticPrior:
        return validated(CliticPrior, {} if given is None else given)

    def founders(self, start: Mapping[str, object]) -> Founders:
        """Build the founders, who speak CIP unless `[start]` says otherwise."""
        if set(start) <= {"rate"}:
            start = {**start, "grammar": "CIP"}
        keys = validated(_Start, start)
        return Founders(self.shares(keys), rate=keys.rate)

    def marked_rate(self, adults: Adults) -> Array:
        if adults.choice is None:
            # EP has the index 1, so the maximum is 1 for EP and the learned rate for CIP.
            return np.maximum(adults.traits["rate"], adults.grammar)
        european = adults.choice[..., 1]
        return np.asarray(european + (1 - european) * adults.traits["rate"])

    def posterior(self, prior: CliticPrior, lesson: Array) -> Array:
        """Return the probabilities that a speaker met at random has CIP and EP.

        They are 1 − E[α | k] and E[α | k]. Both `lesson` and the result have the shape (..., 2).
        """
        if lesson.ndim == 1:
            proclitics, enclitics = lesson.tolist()
            share = _mean_alpha(proclitics + enclitics, enclitics, prior.sharpness)
            return np.array([1 - share, share])
        totals, enclitics = lesson[..., 0] + lesson[..., 1], lesson[..., 1]
        if (lesson != np.rint(lesson)).any():  # weighted items give fractional counts
            distinct, which = np.unique(lesson.reshape(-1, 2), return_inverse=True, axis=0)
            posteriors = np.array([self.posterior(prior, counts) for counts in distinct])
            return posteriors[which].reshape(lesson.shape)
        shares = np.empty(totals.shape)
        # Lessons usually have one length, and then there is no need to sort the lengths.
        lengths_differ = totals.size and np.ptp(totals)
        lengths = np.unique(totals) if lengths_differ else totals.flat[:1]
        for total in lengths:
            same_length = totals == total
            shares[same_length] = self.mean_alpha(
                int(total), enclitics[same_length], prior.sharpness
            )
        return np.stack([1 - shares, shares], axis=-1)

    def learned_rate(self, lesson: Array) -> Array:
        """Return the share of each lesson's items that were enclitic."""
        if lesson.ndim == 1:
            rate: Array = lesson[1] / (lesson[0] + lesson[1])
            return rate
        return np.asarray(lesson[..., 1] / (lesson[..., 0] + lesson[..., 1]))

    def posterior_work(self, prior: CliticPrior) -> int:
        return self.slowness * _fineness(prior.sharpness) ** 2

    def default_utility(self) -> Array:
        return np.array([[0, -0.5], [-0.5, 0]])

    def costly_speech(self, lesson: Array) -> Array:
        """Return the share of proclitics that a learner would say under CIP, and 0 under EP."""
        proclisis = 1 - self.learned_rate(lesson)
        return np.stack([proclisis, np.zeros_like(proclisis)], axis=-1)

    @staticmethod
    def mean_alpha(items: int, enclitics: int | Array, sharpness: float = 1.0) -> Array:
        """Return the posterior mean of α, the share of EP speakers, for each count of `enclitics`.

        The lesson has `items` items, and the prior has that `sharpness`.
        """
        counts = np.asarray(enclitics).astype(np.int64)
        if items <= 4 * counts.size:  # counting is quicker than sorting
            occurs = np.bincount(counts.ravel()) > 0
            distinct = np.flatnonzero(occurs)
            which = (occurs.cumsum() - 1)[counts]
        else:
            distinct, which = np.unique(counts, return_inverse=True)
        means = np.array([_mean_alpha(items, k, sharpness) for k in distinct.tolist()])
        return np.asarray(means[which])

    @staticmethod
    def threshold(items: int, sharpness: float = 1.0) -> int:
        """Return the fewest enclitics among `items` after which Lai's learner chooses EP."""
        low, high = -1, items + 1
        while high - low > 1:
            middle = (low + high) // 2
            if _mean_alpha(items, middle, sharpness) > 0.5:
                high = middle
            else:
                low = middle
        return high

    @staticmethod
    def joint_posterior(
        items: int, enclitics: int, sharpness: float = 1.0, resolution: int = 200
    ) -> Array:
        """Return the posterior density of α and p after `enclitics` enclitics among `items` items.

        It is evaluated at the midpoints of a grid of shape (resolution, resolution), with α along
        the first axis. With no items, it is the prior.
        """
        axis = (np.arange(resolution) + 0.5) / resolution
        alpha, p = axis[:, None], axis[None, :]
        proclisis = (1 - alpha) * (1 - p)
        logs = enclitics * np.log1p(-proclisis) + (items - enclitics) * np.log(proclisis)
        logs += _log_prior(alpha, p, sharpness)
        density: Array = softmax(logs.ravel()).reshape(logs.shape) * resolution**2
        return density


def _log_prior(alpha: Array, p: Array, sharpness: float) -> Array:
    """Return the log of the prior density at α and p, up to a constant."""
    return -sharpness * (p - CLASSICAL_RATE - (1 - CLASSICAL_RATE) * alpha) ** 2


def _fineness(sharpness: float) -> int:
    """Return the factor by which a sharp prior needs more integration points along each axis."""
    return 4 if sharpness > 40 else 2 if sharpness > 4 else 1


@functools.cache
def _nodes(count: int) -> tuple[Array, Array]:
    """Return `count` points and their weights for Gauss-Legendre integration over [0, 1]."""
    nodes, weights = special.roots_legendre(count)
    return (nodes + 1) / 2, weights / 2


@functools.lru_cache(maxsize=2**18)
def _mean_alpha(items: float, enclitics: float, sharpness: float) -> float:
    """Return the posterior mean of α after one lesson, by numerical integration over α and p."""
    # After a long lesson the posterior lies along a thin curve on which (1−α)(1−p) is constant,
    # and a grid over α and p would miss it. So we integrate over t = −ln((1−α)(1−p)) and
    # u = −ln(1−α), in which the curve is straight. Beta quantiles give the range of t that matters.
    a, b = enclitics + 1, items - enclitics + 1
    tail = 1e-16 * np.exp(-sharpness)
    low = -np.log1p(-special.betaincinv(a, b, tail))
    high = -np.log(special.betaincinv(b, a, tail))
    fineness = _fineness(sharpness)
    t_nodes, t_weights = _nodes(96 * fineness)
    u_nodes, u_weights = _nodes(48 * fineness)
    t = (low + (high - low) * t_nodes)[:, None]
    u = t * u_nodes
    alpha = -np.expm1(-u)
    logs = enclitics * np.log(-np.expm1(-t)) - b * t
    logs = logs - logs.max() + _log_prior(alpha, -np.expm1(u - t), sharpness)
    weights = np.exp(logs - logs.max()) * t * t_weights[:, None] * u_weights
    return float((weights * alpha).sum() / weights.sum())
