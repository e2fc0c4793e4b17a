"""Gives the probability of corpus counts from the true rates, and fits the logistic curve.

A row's count is binomial, or beta-binomial if the corpus is overdispersed. In that case each text
has its own rate, drawn from Beta(rate · c, (1 − rate) · c). The larger the concentration c, the
more alike the texts are. Throughout this package `log_concentration` is ln c, or None for the
binomial.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from iterlearn.base.arrays import Array, Rng
from iterlearn.fitting.corpus import Corpus

MARGIN = 1e-9  # rates stay this far from 0 and 1, where one stray token would be impossible
LOG_CONCENTRATION_BOUNDS = (-5.0, 16.0)


def log_probabilities(
    counts: Array, totals: Array, rates: Array, log_concentration: float | None
) -> Array:
    """Return ln P(count | total, rate), without the binomial coefficient. The arrays broadcast."""
    rates = np.clip(rates, MARGIN, 1 - MARGIN)
    unmarked = totals - counts
    if log_concentration is None:
        return np.asarray(counts * np.log(rates) + unmarked * np.log1p(-rates))
    concentration = np.exp(log_concentration)
    a, b = rates * concentration, (1 - rates) * concentration
    log_beta_with_counts = (
        special.gammaln(a + counts)
        + special.gammaln(b + unmarked)
        - special.gammaln(concentration + totals)
    )
    return np.asarray(log_beta_with_counts - special.betaln(a, b))


def draw_counts(totals: Array, rates: Array, log_concentration: float | None, rng: Rng) -> Array:
    """Draw counts of shape (corpora, rows), from `totals` (rows,) and `rates` (corpora, rows)."""
    rates = np.clip(rates, MARGIN, 1 - MARGIN)
    if log_concentration is not None:
        concentration = np.exp(log_concentration)
        rates = rng.beta(rates * concentration, (1 - rates) * concentration)
    return np.asarray(rng.binomial(totals.astype(int), rates), dtype=float)


class Score(NamedTuple):
    """A log-likelihood with its binomial coefficients, and the concentration that maximises it."""

    log_likelihood: float
    log_concentration: float | None


@dataclass
class Likelihood:
    """Scores models against one corpus. If it is `overdispersed`, each gets its best c."""

    corpus: Corpus
    overdispersed: bool

    @cached_property
    def _log_coefficients(self) -> float:
        """The sum over rows of ln (n choose k), which is the same for every model."""
        k, n = self.corpus.counts, self.corpus.totals
        return float((-np.log1p(n) - special.betaln(k + 1, n - k + 1)).sum())

    def score(self, log_likelihood: Callable[[float | None], float]) -> Score:
        """Score a model, given its log-likelihood as a function of the log concentration.

        That function leaves out the binomial coefficients, which are added here.
        """
        if not self.overdispersed:
            return Score(self._log_coefficients + log_likelihood(None), None)
        optimum = optimize.minimize_scalar(
            lambda log_concentration: -log_likelihood(log_concentration),
            bounds=LOG_CONCENTRATION_BOUNDS,
            options={"xatol": 1e-3},
        )
        return Score(self._log_coefficients - float(optimum.fun), float(optimum.x))

    def score_rates(self, rates: Array) -> Score:
        """Score a model that gives each row a rate. `rates` has the shape (rows,)."""
        counts, totals = self.corpus.counts, self.corpus.totals

        def log_likelihood(log_concentration: float | None) -> float:
            return float(log_probabilities(counts, totals, rates, log_concentration).sum())

        return self.score(log_likelihood)

    def deviance(self, rates: Array) -> float | None:
        """Return twice the log-likelihood by which `rates` (rows,) trail the observed rates.

        It is None for an overdispersed corpus, whose texts are allowed to miss the model's rates.
        """
        if self.overdispersed:
            return None
        observed_rates = self.corpus.counts / np.maximum(self.corpus.totals, 1)
        best_possible = self.score_rates(observed_rates).log_likelihood
        return 2 * (best_possible - self.score_rates(rates).log_likelihood)


def fit_logistic(likelihood: Likelihood) -> tuple[float, float]:
    """Fit log-odds = intercept + slope · year to the corpus, and return (intercept, slope)."""
    corpus = likelihood.corpus
    centre, scale = corpus.years.mean(), corpus.years.std()
    standard_years = (corpus.years - centre) / scale

    def loss(line: Array) -> float:
        rates = special.expit(line[0] + line[1] * standard_years)
        return -likelihood.score_rates(rates).log_likelihood

    # Weighted least squares on the observed log-odds gives the search a good start.
    smoothed_rates = (corpus.counts + 0.5) / (corpus.totals + 1)
    weights = np.sqrt(corpus.totals * smoothed_rates * (1 - smoothed_rates))
    log_odds = special.logit(smoothed_rates)
    line = np.polynomial.polynomial.polyfit(standard_years, log_odds, 1, w=weights)
    for _ in range(2):  # a simplex that has collapsed early recovers when it is restarted
        options = {"xatol": 1e-8, "fatol": 1e-10, "initial_simplex": line + np.eye(3, 2) / 2}
        line = optimize.minimize(loss, line, method="Nelder-Mead", options=options).x
    return float(line[0] - line[1] * centre / scale), float(line[1] / scale)
