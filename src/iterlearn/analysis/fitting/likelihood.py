"""How likely the counts are under a curve of rates, and the logistic curve to compare with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

from iterlearn.analysis.fitting.corpus import Corpus
from iterlearn.base.arrays import Array

_MARGIN = 1e-9  # a rate of exactly 0 or 1 would make one stray token impossible


@dataclass
class Likelihood:
    corpus: Corpus
    overdispersed: bool

    @cached_property
    def _coefficients(self) -> float:
        k, n = self.corpus.counts, self.corpus.totals
        return float((-np.log1p(n) - special.betaln(k + 1, n - k + 1)).sum())

    def __call__(self, rates: Array) -> tuple[float, float | None]:
        """The log-likelihood and, for the beta-binomial, the best correlation ρ within a text."""
        k, rest = self.corpus.counts, self.corpus.totals - self.corpus.counts
        p = np.clip(rates, _MARGIN, 1 - _MARGIN)
        if not self.overdispersed:
            return self._coefficients + float(k @ np.log(p) + rest @ np.log1p(-p)), None

        def loss(log_size: float) -> float:
            a, b = p * np.exp(log_size), (1 - p) * np.exp(log_size)
            return float((special.betaln(a, b) - special.betaln(a + k, b + rest)).sum())

        best = optimize.minimize_scalar(loss, bounds=(-5, 16), options={"xatol": 1e-3})
        return self._coefficients - best.fun, float(special.expit(-best.x))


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
