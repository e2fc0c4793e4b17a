"""Models the trajectory of the true rate over time, of which a corpus is a noisy sample.

There are two such models: theory's `MeanCurve`, and `OneHistory` of a finite population.
`likelihood.py` explains the argument `log_concentration`.
"""

from collections.abc import Iterable
from functools import reduce
from operator import matmul
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse, special

from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import NoTheory, argument_key, suggestion
from iterlearn.fitting.likelihood import log_probabilities
from iterlearn.fitting.search import LEVEL
from iterlearn.models.spec import Spec
from iterlearn.theory.solve import solve, solve_with_laws

# Probabilities whose logs differ by less than this can share a scale without underflow.
_LOG_RANGE = 400.0
_MOST_SCALES = 16


class Design(NamedTuple):
    """When a corpus was sampled, and how heavily. Both arrays have the shape (rows,).

    Attributes:
        times: The date of each row in generations, which may be fractional.
        totals: The number of tokens in each row.
    """

    times: Array
    totals: Array

    @property
    def generations(self) -> Array:
        """The generation nearest to each row, shape (rows,). Halves round up."""
        return np.floor(self.times + 0.5 + 1e-9).astype(int)


class Emissions(NamedTuple):
    """The probability of one generation's rows in each state: `scaled` · exp(`log_scale`)."""

    scaled: Array  # (corpora, states), with a maximum of 1 for each corpus
    log_scale: Array  # (corpora,)


class Corpora:
    """Many corpora with the same design, whose `counts` have the shape (corpora, rows)."""

    def __init__(self, design: Design, counts: Array) -> None:
        self.design, self.counts = design, counts
        # Many corpora have the same count in a row, so each distinct count is scored only once.
        self._distinct_counts = [np.unique(row, return_inverse=True) for row in counts.T]
        self._cache: dict[int, tuple[tuple[bytes, float | None], Emissions]] = {}

    def emissions(
        self, generation: int, rates: Array, log_concentration: float | None
    ) -> Emissions:
        """Return the probability of a generation's rows, for each corpus and each state.

        `rates` has the shape (states,). The last answer for each generation is cached, since most
        free keys change how likely the states are, and not their rates.
        """
        key = rates.tobytes(), log_concentration
        if generation in self._cache:
            cached_key, emissions = self._cache[generation]
            if cached_key == key:
                return emissions
        logs = np.zeros((len(self.counts), len(rates)))
        for row in np.flatnonzero(self.design.generations == generation):
            distinct, index_of_corpus = self._distinct_counts[row]
            total = self.design.totals[row]
            by_count = log_probabilities(distinct[:, None], total, rates, log_concentration)
            logs += by_count[index_of_corpus]
        log_scale = logs.max(axis=1)
        scaled = np.exp(np.maximum(logs - log_scale[:, None], -_LOG_RANGE / 2))
        emissions = Emissions(scaled, log_scale)
        self._cache[generation] = key, emissions
        return emissions


class Trajectory(Protocol):
    """What `fit` needs from a model of the true rate.

    Its log-likelihoods leave out the binomial coefficients, which are the same for every model.
    """

    label: str  # "exact", or "limit" if the theory is for an infinite population
    states: int  # how many hidden states there are, over all the generations

    def log_likelihood(
        self, design: Design, counts: Array, log_concentration: float | None
    ) -> float:
        """Return the log-likelihood of one corpus, whose `counts` have the shape (rows,)."""

    def log_likelihoods(self, corpora: Corpora, log_concentration: float | None) -> Array:
        """Return the log-likelihoods of many corpora at once, shape (corpora,).

        For speed, these may be inexact for a corpus that the model makes extremely unlikely.
        """

    def draw_rates(self, design: Design, histories: int, rng: Rng) -> Array:
        """Draw the true rate at each row's date in several histories, shape (histories, rows)."""

    def path(
        self, design: Design, counts: Array, log_concentration: float | None
    ) -> dict[str, Array]:
        """Estimate the true rate in each generation, given one corpus's `counts` (rows,).

        The key "model" holds the mean. If the rate is uncertain, "low" and "high" hold its 95%
        interval. Each array has an entry for every generation from 0.
        """


def _check_measure(measure: str, available: Iterable[str]) -> None:
    """Refuse a measure unless theory gives it, and it is a proportion that counts can estimate."""
    usable = [name for name in available if name.startswith(("rate", "share:", "class:"))]
    if measure not in usable:
        cure = suggestion(measure, usable)
        raise NoTheory(f"theory gives no rate named {measure!r}. {cure}", argument_key("measure"))


class MeanCurve:
    """A `Trajectory` that follows theory's mean exactly, interpolated between generations."""

    states = 0

    def __init__(self, spec: Spec, measure: str) -> None:
        theory = solve(spec)
        _check_measure(measure, theory.means)
        self.label: str = theory.label
        self._means = theory.means[measure]

    def _rates(self, design: Design) -> Array:
        """Return the rate at each row's date, shape (rows,)."""
        return np.asarray(np.interp(design.times, np.arange(len(self._means)), self._means))

    def log_likelihood(
        self, design: Design, counts: Array, log_concentration: float | None
    ) -> float:
        rates = self._rates(design)
        return float(log_probabilities(counts, design.totals, rates, log_concentration).sum())

    def log_likelihoods(self, corpora: Corpora, log_concentration: float | None) -> Array:
        rates, totals = self._rates(corpora.design), corpora.design.totals
        by_row = log_probabilities(corpora.counts, totals, rates, log_concentration)
        return np.asarray(by_row.sum(axis=1))

    def draw_rates(self, design: Design, histories: int, rng: Rng) -> Array:
        return np.tile(self._rates(design), (histories, 1))

    def path(
        self, design: Design, counts: Array, log_concentration: float | None
    ) -> dict[str, Array]:
        return {"model": self._means}


class OneHistory:
    """A `Trajectory` that is one random history of a finite population.

    This is a hidden Markov model. The hidden state x is that of the population, and the emission
    eₜ(x) is the probability of the rows nearest to generation t. The forward algorithm computes

        α₀(x) = start(x) · e₀(x)        αₜ(y) = Σₓ αₜ₋₁(x) · P(x → y) · eₜ(y)

    and the likelihood is the sum of α over the states of the last generation.

    In `chain`, `values[t]` (states,) is the rate in each state of generation t, and the product of
    the matrices in `steps[t]` is P(x → y) from generation t to the next.
    """

    label = "exact"

    def __init__(self, spec: Spec, measure: str) -> None:
        try:
            _, distributions = solve_with_laws(spec)
        except NoTheory as error:
            problem = f"needs the population's whole distribution. Here {error.problem}"
            raise type(error)(problem, argument_key("finite")) from None
        _check_measure(measure, distributions.measures)
        self.chain = distributions.chain(measure)
        self.states = sum(len(rates) for rates in self.chain.values)

    def _log_emissions(
        self, design: Design, counts: Array, log_concentration: float | None
    ) -> list[Array]:
        """Return ln eₜ for each generation t, each of shape (states,)."""
        log_emissions, generations = [], design.generations
        for t, rates in enumerate(self.chain.values):
            rows = generations == t
            by_row = log_probabilities(
                counts[rows, None], design.totals[rows, None], rates, log_concentration
            )
            log_emissions.append(by_row.sum(axis=0))
        return log_emissions

    def _forward(self, log_emissions: list[Array]) -> list[Array]:
        """Return ln αₜ for each generation t, each of shape (states,)."""
        log_alphas = [_log(self.chain.start) + log_emissions[0]]
        for step, log_emission in zip(self.chain.steps, log_emissions[1:], strict=True):
            log_alphas.append(_log_matmul(log_alphas[-1], step) + log_emission)
        return log_alphas

    def log_likelihood(
        self, design: Design, counts: Array, log_concentration: float | None
    ) -> float:
        log_alphas = self._forward(self._log_emissions(design, counts, log_concentration))
        return float(np.logaddexp.reduce(log_alphas[-1]))

    def log_likelihoods(self, corpora: Corpora, log_concentration: float | None) -> Array:
        # Rescaling α in each generation is much quicker than working in logs.
        alphas = self.chain.start[None]  # it broadcasts to (corpora, states)
        log_likelihoods = np.zeros(len(corpora.counts))
        for t, rates in enumerate(self.chain.values):
            if t > 0:
                alphas = _advance(alphas, self.chain.steps[t - 1])
            emissions = corpora.emissions(t, rates, log_concentration)
            alphas = alphas * emissions.scaled
            sums = np.maximum(alphas.sum(axis=1), 1e-300)
            log_likelihoods += emissions.log_scale + np.log(sums)
            alphas /= sums[:, None]
        return log_likelihoods

    def draw_rates(self, design: Design, histories: int, rng: Rng) -> Array:
        drawn_rates = np.empty((histories, len(design.times)))
        generations = design.generations
        # Histories that are in the same state share a row of `distributions` for their next one.
        distributions = self.chain.start[None]
        row_of_history = np.zeros(histories, dtype=int)
        for t, rates in enumerate(self.chain.values):
            states = _draw_states(distributions, row_of_history, rng)
            drawn_rates[:, generations == t] = rates[states, None]
            if t < len(self.chain.steps):
                occupied, row_of_history = np.unique(states, return_inverse=True)
                first_matrix, *other_matrices = self.chain.steps[t]
                distributions = _advance(first_matrix[occupied], other_matrices)
        return drawn_rates

    def path(
        self, design: Design, counts: Array, log_concentration: float | None
    ) -> dict[str, Array]:
        # This is the forward-backward algorithm. βₜ(x) is the probability of the rows after t.
        log_emissions = self._log_emissions(design, counts, log_concentration)
        log_alphas = self._forward(log_emissions)
        log_beta = np.zeros(len(log_emissions[-1]))
        means, lows, highs = np.empty((3, len(log_alphas)))
        for t, rates in reversed(list(enumerate(self.chain.values))):
            posterior = special.softmax(log_alphas[t] + log_beta)
            means[t] = posterior @ rates
            order = rates.argsort()
            ends = posterior[order].cumsum().searchsorted([(1 - LEVEL) / 2, (1 + LEVEL) / 2])
            lows[t], highs[t] = rates[order[ends]]
            if t > 0:
                backward_step = [matrix.T for matrix in reversed(self.chain.steps[t - 1])]
                log_beta = _log_matmul(log_beta + log_emissions[t], backward_step)
        return {"model": means, "low": lows, "high": highs}


def _advance(distributions: Array, matrices: Iterable[Array | sparse.csr_array]) -> Array:
    """Multiply `distributions` (n, states) by each matrix, and clip rounding errors below 0."""
    return np.asarray(np.maximum(reduce(matmul, matrices, distributions), 0))


def _draw_states(distributions: Array, rows: Array, rng: Rng) -> Array:
    """Draw a state for each history, from its row of `distributions` (n, states).

    `rows` and the result have the shape (histories,).
    """
    state_count = distributions.shape[1]
    normalised = distributions / distributions.sum(axis=1, keepdims=True)
    # The flattened running sum goes from i to i + 1 along row i, so one search serves all rows.
    flat_indices = normalised.cumsum().searchsorted(rows + rng.random(len(rows)), "right")
    return np.asarray((flat_indices - rows * state_count).clip(0, state_count - 1))


def _log(probabilities: Array) -> Array:
    """Take logs, with −∞ and no warning where a probability is 0."""
    logs = np.full(probabilities.shape, -np.inf)
    return np.asarray(np.log(probabilities, out=logs, where=probabilities > 0))


def _log_matmul(logs: Array, matrices: Iterable[Array | sparse.csr_array]) -> Array:
    """Return ln(exp(logs) @ each matrix in turn), for `logs` (states,) that differ by thousands.

    A state that one row of the corpus makes extremely unlikely may be the only way to explain the
    next row, so it must not underflow to 0. States are therefore grouped by the size of their
    logs, and each group is multiplied on its own scale.
    """
    largest = max(logs.max(), -1e300)
    group_of_state = np.floor((largest - logs) / _LOG_RANGE)
    groups = np.unique(group_of_state[np.isfinite(group_of_state)])[:_MOST_SCALES, None]
    log_scales = largest - groups * _LOG_RANGE  # (groups, 1)
    scaled = np.exp(np.where(group_of_state == groups, logs - log_scales, -np.inf))
    products = reduce(matmul, matrices, scaled)  # (groups, next states)
    return np.asarray(np.logaddexp.reduce(_log(products) + log_scales))
