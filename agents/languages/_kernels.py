"""Compiled versions of a finite language's hot steps. Only the array engine imports this.

The kernels release the GIL, and the engine runs its chunks on threads. Each takes its randomness
as an argument, so results do not depend on how many threads there are.
"""

import copy
from typing import Any

import numba
import numpy as np

from iterlearn.agents.languages.base import Adults
from iterlearn.agents.languages.finite import Finite
from iterlearn.base.arrays import Array, Rng

_kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")
_ITEMS_PER_SENTENCE = 25  # past this, one binomial a sentence beats one draw an item


def accelerated(plain: Finite) -> Finite:
    """A copy of the language that speaks, infers and draws through the kernels."""
    steps = ("speak", "speech", "hear", "posterior", "draw")
    if any(getattr(type(plain), step) is not getattr(Finite, step) for step in steps):
        return plain  # a subclass with science of its own
    fast = copy.copy(plain)
    cut, alias = _alias_tables(plain.table)
    gaps = (~plain.parses).T.astype(float, order="C")

    def speak(adults: Adults, items: int | Array, rng: Rng) -> Array:
        if (
            adults.choice is not None
            or not isinstance(items, int)
            or items > _ITEMS_PER_SENTENCE * len(plain.sentences)
        ):
            return plain.speak(adults, items, rng)
        seed = rng.integers(2**64, dtype=np.uint64)
        return _count(adults.grammar, cut, alias, items, seed)  # type: ignore[no-any-return]

    def posterior(prior: Array, lesson: Array) -> Array:
        if lesson.ndim != 2:
            return plain.posterior(prior, lesson)
        scores = _score(lesson, plain._logs, plain._log_prior(prior), gaps, bool(gaps.any()))
        return _normalise(np.exp(scores, out=scores))  # type: ignore[no-any-return]

    def draw(choice: Array, rng: Rng) -> Array:
        if choice.ndim != 2:
            return plain.draw(choice, rng)
        return _pick(choice, rng.random(len(choice)))  # type: ignore[no-any-return]

    vars(fast).update(speak=speak, posterior=posterior, draw=draw)
    return fast


@_kernel  # type: ignore[untyped-decorator]
def _alias_tables(table: Array) -> tuple[Array, Array]:
    """Walker's tables: a slot keeps its sentence below `cut`, and gives its alias above."""
    grammars, sentences = table.shape
    cut = np.ones((grammars, sentences))
    alias = np.empty((grammars, sentences), np.int64)
    for g in range(grammars):
        alias[g] = table[g].argmax()
        mass = table[g] * sentences
        small = [s for s in range(sentences) if mass[s] < 1]
        large = [s for s in range(sentences) if mass[s] >= 1]
        while small and large:
            poor, rich = small.pop(), large[-1]
            cut[g, poor], alias[g, poor] = mass[poor], rich
            mass[rich] -= 1 - mass[poor]
            if mass[rich] < 1:
                small.append(large.pop())
    return cut, alias


@_kernel  # type: ignore[untyped-decorator]
def _count(grammar: Array, cut: Array, alias: Array, items: int, state: np.uint64) -> Array:
    sentences = cut.shape[1]
    counts = np.zeros((len(grammar), sentences))
    scale = sentences / 2.0**52
    for i in range(len(grammar)):
        g = grammar[i]
        for _ in range(items):
            # SplitMix64, seeded from the chunk's generator: calling that costs thrice as much.
            state += np.uint64(0x9E3779B97F4A7C15)
            bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            position = np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) * scale
            slot = np.int64(position)
            other = alias[g, np.uint64(slot)]
            kept = np.int64(position - slot < cut[g, np.uint64(slot)])
            counts[i, np.uint64(other + kept * (slot - other))] += 1  # no branch to mispredict
    return counts


@_kernel  # type: ignore[untyped-decorator]
def _score(lesson: Array, logs: Array, log_prior: Array, gaps: Array, gapped: bool) -> Array:
    """Log posteriors, with each learner's best at 0."""
    scores = np.dot(lesson, logs)
    missed = np.dot(lesson, gaps) if gapped else scores
    for i in range(len(lesson)):
        fewest, best = np.inf, -np.inf
        if gapped:
            for g in range(len(log_prior)):
                if log_prior[g] > -np.inf:
                    fewest = min(fewest, missed[i, g])
        for g in range(len(log_prior)):
            score = -np.inf if gapped and missed[i, g] > fewest else scores[i, g] + log_prior[g]
            scores[i, g] = score
            best = max(best, score)
        for g in range(len(log_prior)):
            scores[i, g] -= best
    return scores


@_kernel  # type: ignore[untyped-decorator]
def _normalise(weights: Array) -> Array:
    for i in range(len(weights)):
        total = 0.0
        for g in range(weights.shape[1]):
            total += weights[i, g]
        share = 1 / total
        for g in range(weights.shape[1]):
            weights[i, g] *= share
    return weights


@_kernel  # type: ignore[untyped-decorator]
def _pick(weights: Array, uniform: Array) -> Array:
    picked = np.empty(len(weights), np.int64)
    for i in range(len(weights)):
        total = 0.0
        for g in range(weights.shape[1]):
            total += weights[i, g]
        target, running, passed = uniform[i] * total, 0.0, 0
        for g in range(weights.shape[1] - 1):
            running += weights[i, g]
            passed += running <= target
        picked[i] = passed
    return picked
