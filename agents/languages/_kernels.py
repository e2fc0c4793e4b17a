"""Compiled versions of a finite language's hot steps. Only the array engine imports this.

The kernels release the GIL, and the engine runs its chunks on threads. Each takes its randomness
as an argument, so results do not depend on how many threads there are. Inside them learners are
the last axis, which lets the compiler vectorise the loops.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from iterlearn.base.arrays import Array, Rng

_F = TypeVar("_F", bound=Callable[..., object])
_ITEMS_PER_SENTENCE = 25  # past this, one binomial a sentence beats one draw an item


def _kernel(function: _F) -> _F:
    try:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
    return cast(_F, compiled)


class Kernels:
    """Speaking, inferring and drawing for one table, with a row for each learner."""

    def __init__(self, spoken: Array, logs: Array, gaps: Array) -> None:
        self._cut, self._alias = _alias_tables(spoken)
        self._logs, self._gaps = np.ascontiguousarray(logs.T), gaps.astype(float)

    def suit(self, items: int | Array) -> bool:
        return isinstance(items, int) and items <= _ITEMS_PER_SENTENCE * self._cut.shape[1]

    def speak(self, grammar: Array, items: int, rng: Rng) -> Array:
        seed = rng.integers(2**64, dtype=np.uint64)
        return _count(grammar, self._cut, self._alias, items, seed).T

    def posterior(self, log_prior: Array, lesson: Array) -> tuple[Array, float]:
        """The posteriors, and the lowest of the learners' best log scores."""
        scores, best = _score(np.ascontiguousarray(lesson.T), self._logs, log_prior, self._gaps)
        return _normalise(np.exp(scores, out=scores)).T, float(best.min(initial=0))

    def draw(self, choice: Array, rng: Rng) -> Array:
        return _pick(np.ascontiguousarray(choice.T), rng.random(len(choice)))


@_kernel
def _alias_tables(table: Array) -> tuple[Array, Array]:
    """Walker's tables: a position in a slot gives alias[…, 1] below its `cut`, else alias[…, 0]."""
    grammars, sentences = table.shape
    cut = np.ones((grammars, sentences))
    alias = np.empty((grammars, sentences, 2), np.uint32)
    for g in range(grammars):
        alias[g, :, 0], alias[g, :, 1] = table[g].argmax(), np.arange(sentences)
        mass = table[g] * sentences
        small = [s for s in range(sentences) if mass[s] < 1]
        large = [s for s in range(sentences) if mass[s] >= 1]
        while small and large:
            poor, rich = small.pop(), large[-1]
            cut[g, poor], alias[g, poor, 0] = mass[poor], rich
            mass[rich] -= 1 - mass[poor]
            if mass[rich] < 1:
                small.append(large.pop())
    cut += np.arange(sentences)
    return cut, alias


@_kernel
def _count(grammar: Array, cut: Array, alias: Array, items: int, seed: np.uint64) -> Array:
    sentences = cut.shape[1]
    counts = np.zeros((sentences, len(grammar)), np.int32)
    scale, batch = sentences / 2.0**52, max(2048 // items, 1)
    positions, heard = np.empty(batch * items), np.empty(batch * items, np.uint32)
    # Three short loops beat one long one: the first is vectorised, and no load waits on a store.
    for first in range(0, len(grammar), batch):
        for j in range(len(positions)):
            # SplitMix64, seeded from the chunk's generator, needs no state but a counter.
            bits = seed + np.uint64(first * items + j) * np.uint64(0x9E3779B97F4A7C15)
            bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            positions[j] = np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) * scale
        learners = min(batch, len(grammar) - first)
        for i in range(learners):
            g = np.uint64(grammar[first + i])
            for item in range(items):
                place = np.uint64(i * items + item)
                slot = np.uint64(np.int64(positions[place]))
                kept = positions[place] < cut[g, slot]
                heard[place] = alias[g, slot, np.uint64(kept)]
        for item in range(items):
            for i in range(learners):
                counts[heard[np.uint64(i * items + item)], np.uint64(first + i)] += 1
    return counts


@_kernel
def _weigh(table: Array, lesson: Array) -> Array:
    """table @ lesson. BLAS would start threads of its own, which fight ours for the cores."""
    sums = np.zeros((len(table), lesson.shape[1]))
    for first in range(0, lesson.shape[1], 256):
        for g in range(len(table)):
            total = sums[g, first : first + 256]
            for s in range(len(lesson)):
                weight, counts = table[g, s], lesson[s, first : first + 256]
                for i in range(len(total)):
                    total[i] += weight * counts[i]
    return sums


@_kernel
def _score(lesson: Array, logs: Array, log_prior: Array, gaps: Array) -> tuple[Array, Array]:
    """Log posteriors with each learner's best at 0, and what that best was."""
    scores, learners = _weigh(logs, lesson), lesson.shape[1]
    if gaps.any():
        missed, fewest = _weigh(gaps, lesson), np.full(learners, np.inf)
        for allowed in np.flatnonzero(log_prior > -np.inf):
            np.minimum(fewest, missed[allowed], fewest)
        for g in range(len(logs)):
            for i in range(learners):
                scores[g, i] = -np.inf if missed[g, i] > fewest[i] else scores[g, i]
    best = np.full(learners, -np.inf)
    for g in range(len(logs)):
        row, start = scores[g], log_prior[g]
        for i in range(learners):
            best[i] = row[i] + start if row[i] + start > best[i] else best[i]
    for g in range(len(logs)):
        row, start = scores[g], log_prior[g]
        for i in range(learners):
            row[i] = row[i] + start - best[i]
    return scores, best


@_kernel
def _totals(weights: Array) -> Array:
    totals = np.zeros(weights.shape[1])
    for g in range(len(weights)):
        for i in range(len(totals)):
            totals[i] += weights[g, i]
    return totals


@_kernel
def _normalise(weights: Array) -> Array:
    shares = 1 / _totals(weights)
    for g in range(len(weights)):
        for i in range(len(shares)):
            weights[g, i] *= shares[i]
    return weights


@_kernel
def _pick(weights: Array, uniform: Array) -> Array:
    targets = uniform * _totals(weights)
    running, picked = np.zeros(len(targets)), np.zeros(len(targets), np.int64)
    for g in range(len(weights) - 1):
        for i in range(len(targets)):
            running[i] += weights[g, i]
            picked[i] += running[i] <= targets[i]
    return picked
