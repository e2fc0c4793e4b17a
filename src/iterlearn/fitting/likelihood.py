"""How likely the counts are, given the true rates, and the logistic curve to compare with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

from iterlearn.base.arrays import Array, Rng
from iterlearn.fitting.corpus import Corpus

MARGIN = 1e-9  # a rate of exactly 0 or 1 would make one stray token impossible
LOG_SIZES = (-5.0, 16.0)  # of the Beta distribution of the texts' rates


def log_chances(counts: Array, totals: Array, rates: Array, log_size: float | None) -> Array:
    """Without binomial coefficients. With a `log_size` it is beta-binomial. The axes broadcast."""
    p, rest = np.clip(rates, MARGIN, 1 - MARGIN), totals - counts
    if log_size is None:
        return np.asarray(counts * np.log(p) + rest * np.log1p(-p))
    size = np.exp(log_size)
    a, b = p * size, (1 - p) * size
    own = special.gammaln(a + counts) + special.gammaln(b + rest) - special.gammaln(size + totals)
    return np.asarray(own - special.betaln(a, b))


def drawn_counts(totals: Array, rates: Array, log_size: float | None, rng: Rng) -> Array:
    p = np.clip(rates, MARGIN, 1 - MARGIN)
    if log_size is not None:
        p = rng.beta(p * np.exp(log_size), (1 - p) * np.exp(log_size))
    return np.asarray(rng.binomial(totals.astype(int), p), dtype=float)


@dataclass
class Likelihood:
    corpus: Corpus
    overdispersed: bool

    @cached_property
    def _coefficients(self) -> float:
        k, n = self.corpus.counts, self.corpus.totals
        return float((-np.log1p(n) - special.betaln(k + 1, n - k + 1)).sum())

    def best(self, height: Callable[[float | None], float]) -> tuple[float, float | None]:
        """The whole log-likelihood and its best log size. `height` sums `log_chances`."""
        if not self.overdispersed:
            return self._coefficients + height(None), None
        found = optimize.minimize_scalar(
            lambda log_size: -height(log_size), bounds=LOG_SIZES, options={"xatol": 1e-3}
        )
        return self._coefficients - float(found.fun), float(found.x)

    def deviance(self, rates: Array) -> float | None:
        """From rates that fit every row. None if texts may differ anyway."""
        counts, totals = self.corpus.counts, self.corpus.totals
        own = counts / np.maximum(totals, 1)
        return None if self.overdispersed else 2 * (self(own)[0] - self(rates)[0])

    def __call__(self, rates: Array) -> tuple[float, float | None]:
        """The same for a rate for each row."""
        counts, totals = self.corpus.counts, self.corpus.totals
        return self.best(lambda size: float(log_chances(counts, totals, rates, size).sum()))


def fit_logistic(likelihood: Likelihood) -> tuple[float, float]:
    """The log-odds in the year 0 and their slope by year."""
    corpus = likelihood.corpus
    centre, scale = corpus.years.mean(), corpus.years.std()
    x = (corpus.years - centre) / scale
    seen = (corpus.counts + 0.5) / (corpus.totals + 1)
    weights = np.sqrt(corpus.totals * seen * (1 - seen))
    line = np.polynomial.polynomial.polyfit(x, special.logit(seen), 1, w=weights)
    for _ in range(2):  # a simplex that has collapsed early recovers when restarted
        line = optimize.minimize(
            lambda ab: -likelihood(special.expit(ab[0] + ab[1] * x))[0],
            line,
            method="Nelder-Mead",
            options={"xatol": 1e-8, "fatol": 1e-10, "initial_simplex": line + np.eye(3, 2) / 2},
        ).x
    return float(line[0] - line[1] * centre / scale), float(line[1] / scale)
