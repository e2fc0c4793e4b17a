"""Lai's (2008) learner of Portuguese clitic placement.

It hears k enclitics among N items, and infers the share α of EP speakers together with the rate p
at which CIP speakers use enclisis. An item is enclitic with chance α + (1 − α)p, and the prior is
proportional to exp(−s(p − 0.05 − 0.95α)²).
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy import special

from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import Listed, Rated, Start
from iterlearn.base.arrays import Array, softmax
from iterlearn.base.fields import Probability, Table, validated

CLASSICAL_RATE = 0.05  # of enclisis in Classical Portuguese, where the prior's ridge starts


class CliticPrior(Table):
    sharpness: Annotated[float, Field(ge=0, le=200)] = 1.0

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        share = _mean_alpha(0, 0, self.sharpness)
        return np.array([1 - share, share], dtype=dtype)


class _Start(Start):
    rate: Probability = CLASSICAL_RATE


@language
@dataclass(eq=False)
class Clitics(Rated, Listed):
    """An EP speaker always uses enclisis, and a CIP speaker uses it at the rate that it heard.

    Example:
        >>> Clitics.threshold(100)
        80
    """

    trait_names = ("rate",)
    rate_field = "rate"
    slowness = 15_000
    usual_prior = CliticPrior().model_dump()

    def __post_init__(self) -> None:
        self.grammars = ("CIP", "EP")

    @property
    def sentence_names(self) -> Sequence[str]:
        return ("proclitic", "enclitic")

    def index(self, name: str) -> int:
        return super().index("CIP" if name.lower() == "clp" else name)  # its other spelling

    def prior(self, given: Any) -> CliticPrior:
        return validated(CliticPrior, {} if given is None else given)

    def founders(self, start: Mapping[str, Any]) -> Founders:
        keys = validated(_Start, start if set(start) - {"rate"} else {**start, "grammar": "CIP"})
        return Founders(self.shares(keys), rate=keys.rate)

    def marked_rate(self, adults: Adults) -> Array:
        if adults.choice is None:
            return np.maximum(adults.traits["rate"], adults.grammar)
        european = adults.choice[..., 1]
        return np.asarray(european + (1 - european) * adults.traits["rate"])

    def posterior(self, prior: Any, lesson: Array) -> Array:
        """(1 − E[α|k], E[α|k]): the chance that a speaker met at random is CIP or EP."""
        if lesson.ndim == 1:
            proclitics, enclitics = lesson.tolist()
            share = _mean_alpha(proclitics + enclitics, enclitics, prior.sharpness)
            return np.array([1 - share, share])
        totals, enclitics = lesson[..., 0] + lesson[..., 1], lesson[..., 1]
        if (lesson != np.rint(lesson)).any():  # items that count for a part
            distinct, place = np.unique(lesson.reshape(-1, 2), return_inverse=True, axis=0)
            return np.array([self.posterior(prior, x) for x in distinct])[place].reshape(
                lesson.shape
            )
        shares = np.empty(totals.shape)
        for total in np.unique(totals) if totals.size and np.ptp(totals) else totals.flat[:1]:
            alike = totals == total
            shares[alike] = self.mean_alpha(int(total), enclitics[alike], prior.sharpness)
        return np.stack([1 - shares, shares], axis=-1)

    def learned_rate(self, lesson: Array) -> Array:
        if lesson.ndim == 1:
            return lesson[1] / (lesson[0] + lesson[1])  # type: ignore[no-any-return]
        return np.asarray(lesson[..., 1] / (lesson[..., 0] + lesson[..., 1]))

    def posterior_work(self, prior: Any) -> int:
        return self.slowness * _fineness(prior.sharpness) ** 2

    def default_utility(self) -> Array:
        return np.array([[0, -0.5], [-0.5, 0]])

    def costly_speech(self, lesson: Array) -> Array:
        proclisis = 1 - self.learned_rate(lesson)
        return np.stack([proclisis, np.zeros_like(proclisis)], axis=-1)

    @staticmethod
    def mean_alpha(items: int, enclitics: int | Array, sharpness: float = 1.0) -> Array:
        """E[α | k `enclitics` among N `items`], under a prior of that `sharpness`."""
        counts = np.asarray(enclitics).astype(np.int64)
        if items <= 4 * counts.size:  # counting is quicker than sorting
            heard = np.bincount(counts.ravel()) > 0
            distinct, places = np.flatnonzero(heard), (heard.cumsum() - 1)[counts]
        else:
            distinct, places = np.unique(counts, return_inverse=True)
        values = np.array([_mean_alpha(items, k, sharpness) for k in distinct.tolist()])
        return np.asarray(values[places])

    @staticmethod
    def threshold(items: int, sharpness: float = 1.0) -> int:
        """The fewest enclitics among `items` after which Lai's learner chooses EP."""
        low, high = -1, items + 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (
                (low, middle) if _mean_alpha(items, middle, sharpness) > 0.5 else (middle, high)
            )
        return high

    @staticmethod
    def joint_posterior(
        items: int, enclitics: int, sharpness: float = 1.0, resolution: int = 200
    ) -> Array:
        """The density on a grid of cell midpoints, indexed [α, p]. With no items, the prior."""
        axis = (np.arange(resolution) + 0.5) / resolution
        alpha, p = axis[:, None], axis[None, :]
        proclisis = (1 - alpha) * (1 - p)
        logs = enclitics * np.log1p(-proclisis) + (items - enclitics) * np.log(proclisis)
        logs += _log_prior(alpha, p, sharpness)
        return softmax(logs.ravel()).reshape(logs.shape) * resolution**2  # type: ignore[no-any-return]


def _log_prior(alpha: Array, p: Array, sharpness: float) -> Array:
    return -sharpness * (p - CLASSICAL_RATE - (1 - CLASSICAL_RATE) * alpha) ** 2


def _fineness(sharpness: float) -> int:
    """How many times more nodes the integral needs along each axis, for a narrow ridge."""
    return 4 if sharpness > 40 else 2 if sharpness > 4 else 1


@functools.cache
def _nodes(count: int) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights on [0, 1]."""
    nodes, weights = special.roots_legendre(count)
    return (nodes + 1) / 2, weights / 2


@functools.lru_cache(maxsize=2**18)
def _mean_alpha(items: float, enclitics: float, sharpness: float) -> float:
    # A long lesson pins (1−α)(1−p) to a thin curve that a plain grid misses. In t = −ln of that
    # product and u = −ln(1−α) the curve is straight, and Beta quantiles say where it lies.
    a, b = enclitics + 1, items - enclitics + 1
    tail = 1e-16 * np.exp(-sharpness)
    low = -np.log1p(-special.betaincinv(a, b, tail))
    high = -np.log(special.betaincinv(b, a, tail))
    fine = _fineness(sharpness)
    across, across_weights = _nodes(96 * fine)
    along, along_weights = _nodes(48 * fine)
    t = (low + (high - low) * across)[:, None]
    u = t * along
    alpha = -np.expm1(-u)
    logs = enclitics * np.log(-np.expm1(-t)) - b * t
    logs = logs - logs.max() + _log_prior(alpha, -np.expm1(u - t), sharpness)
    weights = np.exp(logs - logs.max()) * t * across_weights[:, None] * along_weights
    return float((weights * alpha).sum() / weights.sum())
