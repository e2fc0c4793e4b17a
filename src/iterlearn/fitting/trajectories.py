"""The course that the true rate takes: theory's mean curve, or one history of a population."""

from collections.abc import Iterable
from functools import reduce
from operator import matmul
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse, special

from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import NoTheory, suggestion
from iterlearn.fitting.likelihood import log_chances
from iterlearn.fitting.search import LEVEL
from iterlearn.models.spec import Spec
from iterlearn.models.theory.solve import solve, solve_with_laws

_BAND = 400.0  # in logs. A chance this far below another can still be multiplied with it
_MOST_BANDS = 16


class Design(NamedTuple):
    """By row of a corpus: when it was written, in generations, and its number of tokens."""

    times: Array
    totals: Array

    @property
    def generations(self) -> Array:
        """The nearest to each row. Halves round up."""
        return np.floor(self.times + 0.5 + 1e-9).astype(int)


class Corpora:
    """Many sets of `counts` on one design, by corpus and row."""

    def __init__(self, design: Design, counts: Array) -> None:
        self.design, self.counts = design, counts
        self._distinct = [np.unique(column, return_inverse=True) for column in counts.T]
        self._kept: dict[int, tuple[tuple[bytes, float | None], Array, Array]] = {}

    def chances(self, t: int, rates: Array, log_size: float | None) -> tuple[Array, Array]:
        """Of generation t's rows: by corpus and rate as a share of the largest, and its log."""
        asked = rates.tobytes(), log_size
        if t not in self._kept or self._kept[t][0] != asked:  # most points share their rates
            logs = np.zeros((len(self.counts), len(rates)))
            for row in np.flatnonzero(self.design.generations == t):
                counts, place = self._distinct[row]
                logs += log_chances(counts[:, None], self.design.totals[row], rates, log_size)[
                    place
                ]
            top = logs.max(axis=1)
            self._kept[t] = asked, np.exp(np.maximum(logs - top[:, None], -_BAND / 2)), top
        return self._kept[t][1:]


class Course(Protocol):
    """Log-likelihoods leave out the binomial coefficients."""

    label: str  # of its theory

    def height(self, design: Design, counts: Array, log_size: float | None) -> float:
        """The log-likelihood of one corpus."""

    def heights(self, corpora: Corpora, log_size: float | None) -> Array:
        """That of many at once. It need be exact only where the model could have drawn them."""

    def rates(self, design: Design, histories: int, rng: Rng) -> Array:
        """The true rate, by history and row."""

    def path(self, design: Design, counts: Array, log_size: float | None) -> dict[str, Array]:
        """By generation, the rate given the corpus as `model`, with any `low` and `high`."""


def _check(measure: str, known: Iterable[str]) -> None:
    usable = [name for name in known if name.startswith(("rate", "share:", "class:"))]
    if measure not in usable:
        cure = suggestion(measure, usable)
        raise NoTheory(f"theory gives no rate named {measure!r}. {cure}", "--measure")


class MeanCurve:
    """The mean over replicates, interpolated between generations."""

    def __init__(self, spec: Spec, measure: str) -> None:
        theory = solve(spec)
        _check(measure, theory.means)
        self.label: str = theory.label
        self._means = theory.means[measure]

    def _at(self, design: Design) -> Array:
        return np.asarray(np.interp(design.times, np.arange(len(self._means)), self._means))

    def height(self, design: Design, counts: Array, log_size: float | None) -> float:
        return float(log_chances(counts, design.totals, self._at(design), log_size).sum())

    def heights(self, corpora: Corpora, log_size: float | None) -> Array:
        rates, totals = self._at(corpora.design), corpora.design.totals
        return np.asarray(log_chances(corpora.counts, totals, rates, log_size).sum(axis=1))

    def rates(self, design: Design, histories: int, rng: Rng) -> Array:
        return np.tile(self._at(design), (histories, 1))

    def path(self, design: Design, counts: Array, log_size: float | None) -> dict[str, Array]:
        return {"model": self._means}


class OneHistory:
    """A hidden Markov model: the population's chain, seen through each row's tokens.

        α₀(x) = start(x) · e₀(x)        αₜ(y) = Σₓ αₜ₋₁(x) · P(x → y) · eₜ(y)

    where eₜ is the chance of the rows nearest to generation t. The likelihood is Σ α at the end.
    """

    label = "exact"

    def __init__(self, spec: Spec, measure: str) -> None:
        try:
            laws = solve_with_laws(spec)[1]
        except NoTheory as error:
            raise type(error)(
                f"needs the population's whole law. Here {error.problem}", "--finite"
            ) from None
        _check(measure, laws.measures)
        self.chain = laws.chain(measure)

    def _evidence(self, design: Design, counts: Array, log_size: float | None) -> list[Array]:
        """ln eₜ, by generation."""
        found, generations = [], design.generations
        for t, rates in enumerate(self.chain.values):
            own, totals = counts[generations == t, None], design.totals[generations == t, None]
            found.append(log_chances(own, totals, rates, log_size).sum(axis=0))
        return found

    def _forward(self, evidence: list[Array]) -> list[Array]:
        """ln αₜ, by generation."""
        found = [_log(self.chain.start) + evidence[0]]
        for step, seen in zip(self.chain.steps, evidence[1:], strict=True):
            found.append(_times(found[-1], step) + seen)
        return found

    def height(self, design: Design, counts: Array, log_size: float | None) -> float:
        return float(
            np.logaddexp.reduce(self._forward(self._evidence(design, counts, log_size))[-1])
        )

    def heights(self, corpora: Corpora, log_size: float | None) -> Array:
        laws, heights = self.chain.start[None], np.zeros(len(corpora.counts))
        for t, rates in enumerate(self.chain.values):
            laws = np.maximum(reduce(matmul, self.chain.steps[t - 1], laws), 0) if t else laws
            chances, top = corpora.chances(t, rates, log_size)
            laws = laws * chances
            total = np.maximum(laws.sum(axis=1), 1e-300)
            heights += top + np.log(total)
            laws /= total[:, None]
        return heights

    def rates(self, design: Design, histories: int, rng: Rng) -> Array:
        found, generations = np.empty((histories, len(design.times))), design.generations
        laws, place = self.chain.start[None], np.zeros(histories, dtype=int)
        for t, rates in enumerate(self.chain.values):
            # Row i of the running totals goes from i to i + 1, so that one search serves all rows.
            totals = (laws / laws.sum(axis=1, keepdims=True)).cumsum()
            states = totals.searchsorted(place + rng.random(histories), "right") - place * len(
                rates
            )
            states = states.clip(0, len(rates) - 1)
            found[:, generations == t] = rates[states, None]
            if t < len(self.chain.steps):
                held, place = np.unique(states, return_inverse=True)
                first, *rest = self.chain.steps[t]
                laws = np.maximum(reduce(matmul, rest, first[held]), 0)
        return found

    def path(self, design: Design, counts: Array, log_size: float | None) -> dict[str, Array]:
        evidence = self._evidence(design, counts, log_size)
        forward, later, rows = self._forward(evidence), np.zeros(len(evidence[-1])), []
        for t, rates in reversed(list(enumerate(self.chain.values))):
            law, order = special.softmax(forward[t] + later), rates.argsort()
            ends = law[order].cumsum().searchsorted([(1 - LEVEL) / 2, (1 + LEVEL) / 2])
            rows.append((law @ rates, *rates[order[ends]]))
            if t:
                later = _times(later + evidence[t], [x.T for x in self.chain.steps[t - 1][::-1]])
        return dict(zip(("model", "low", "high"), np.array(rows[::-1]).T, strict=True))


def _log(chances: Array) -> Array:
    return np.asarray(np.log(chances, out=np.full(chances.shape, -np.inf), where=chances > 0))


def _times(logs: Array, matrices: Iterable[Array | sparse.csr_array]) -> Array:
    """ln(exp(logs) times the matrices), though the logs differ by thousands.

    A state that one row makes absurdly unlikely may be the only way to the next row. So states
    are multiplied in bands of like size, each on its own scale.
    """
    top = max(logs.max(), -1e300)
    bands = np.floor((top - logs) / _BAND)
    kept = np.unique(bands[np.isfinite(bands)])[:_MOST_BANDS, None]
    scales = top - kept * _BAND
    parts = np.exp(np.where(bands == kept, logs - scales, -np.inf))
    return np.asarray(np.logaddexp.reduce(_log(reduce(matmul, matrices, parts)) + scales))
