"""Compiled versions of a finite language's hot steps. Only the array engine imports this.

The kernels release the GIL, and the engine runs its chunks on threads. Each takes its randomness
as an argument, so results do not depend on how many threads there are. Inside them learners are
the last axis, which lets the compiler vectorise the loops.
"""

import numpy as np

from iterlearn.base.arrays import Array, Rng
from iterlearn.base.compiling import kernel

_ITEMS_PER_SENTENCE = 25  # past this, one binomial a sentence beats one draw an item
_SLOTS = 4096  # of a grammar's wheel
_BATCH = 256  # learners, whose numbers stay in the nearest cache


class Kernels:
    """Speaking, inferring and drawing for one table, with a row for each learner."""

    def __init__(self, spoken: Array, logs: Array, gaps: Array) -> None:
        self._wheels, self._rest = _wheels(spoken)
        self._logs, self._gaps = np.ascontiguousarray(logs.T), gaps.astype(float)

    def suit(self, items: int | Array) -> bool:
        most = _ITEMS_PER_SENTENCE * min(self._rest.shape[1], _SLOTS)
        return isinstance(items, int) and items <= most

    def speak(self, grammar: Array, items: int, rng: Rng) -> Array:
        seed = rng.integers(2**64, dtype=np.uint64)
        return _count(grammar, self._wheels, self._rest, items, seed).T

    def posterior(self, log_prior: Array, lesson: Array) -> tuple[Array, float]:
        """The posteriors, and the lowest of the learners' best log scores."""
        scores, best = _score(np.ascontiguousarray(lesson.T), self._logs, log_prior, self._gaps)
        return _normalise(np.exp(scores, out=scores)).T, float(best.min(initial=0))

    def draw(self, choice: Array, rng: Rng) -> Array:
        return _pick(np.ascontiguousarray(choice.T), rng.random(len(choice)))


def _wheels(table: Array) -> tuple[Array, Array]:
    """Each grammar's equal slots, so that most items cost one look-up.

    A sentence gets as many whole slots as its chance pays for. The slots that are left hold the
    number of sentences, and stand for a draw from the running sums of what was left unpaid.
    """
    sentences = table.shape[1]
    whole, rest = np.divmod(table * _SLOTS, 1)
    wheels = np.full((len(table), _SLOTS), sentences, np.min_scalar_type(sentences))
    for wheel, slots in zip(wheels, whole.astype(int), strict=True):
        wheel[: slots.sum()] = np.arange(sentences).repeat(slots)
    return wheels, rest.cumsum(axis=1)


@kernel
def _bits(counter: np.uint64) -> np.uint64:
    """SplitMix64, which needs no state but a counter."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _count(grammar: Array, wheels: Array, rest: Array, items: int, counter: np.uint64) -> Array:
    """Indices are unsigned, which spares a test for a negative one in the inner loop."""
    sentences, batch = rest.shape[1], 4 * max(1024 // items, 1)
    counts = np.zeros((sentences + 1, len(grammar)), np.int32)
    spins = np.empty(batch * items, np.uint16)
    words = spins.view(np.uint64)  # four spins each
    for first in range(0, len(grammar), batch):
        for j in range(len(words)):
            words[j] = _bits(counter + np.uint64(j))
        counter += np.uint64(len(words))
        for i in range(min(batch, len(grammar) - first)):
            learner = np.uint64(first + i)
            wheel = wheels[np.uint64(grammar[learner])]
            for item in range(items):
                counts[wheel[np.uint64(spins[np.uint64(i * items + item)] % _SLOTS)], learner] += 1
    for pupil in range(len(grammar)):
        for _ in range(counts[sentences, pupil]):
            sums, uniform = rest[grammar[pupil]], (_bits(counter) >> np.uint64(11)) / 2.0**53
            counts[np.searchsorted(sums, uniform * sums[-1], side="right"), pupil] += 1
            counter += np.uint64(1)
    return counts[:sentences]


@kernel
def _weigh(table: Array, heard: Array, sums: Array) -> None:
    """sums = table @ heard. BLAS would start threads of its own, which fight ours for the cores."""
    fours = len(heard) // 4 * 4  # four sentences at a time need a quarter of the stores
    for g in range(len(table)):
        total = sums[g]
        total[:] = 0
        for s in range(0, fours, 4):
            w, x, y, z = table[g, s], table[g, s + 1], table[g, s + 2], table[g, s + 3]
            a, b, c, d = heard[s], heard[s + 1], heard[s + 2], heard[s + 3]
            for i in range(_BATCH):
                total[i] = total[i] + w * a[i] + x * b[i] + y * c[i] + z * d[i]
        for s in range(fours, len(heard)):
            w, a = table[g, s], heard[s]
            for i in range(_BATCH):
                total[i] += w * a[i]


@kernel
def _score(lesson: Array, logs: Array, log_prior: Array, gaps: Array) -> tuple[Array, Array]:
    """Log posteriors with each learner's best at 0, and what that best was."""
    (sentences, learners), grammars, some_miss = lesson.shape, len(logs), gaps.any()
    scores, bests = np.empty((grammars, learners)), np.full(learners, -np.inf)
    heard, sums = np.zeros((sentences, _BATCH)), np.empty((grammars, _BATCH))
    for first in range(0, learners, _BATCH):
        for s in range(sentences):
            counts = lesson[s, first : first + _BATCH]
            for i in range(len(counts)):
                heard[s, i] = counts[i]
        _weigh(logs, heard, sums)
        if some_miss:
            _rule_out(gaps, heard, log_prior, sums)
        best = bests[first : first + _BATCH]
        for g in range(grammars):
            row, start = sums[g], log_prior[g]
            for i in range(len(best)):
                best[i] = row[i] + start if row[i] + start > best[i] else best[i]
        for g in range(grammars):
            row, start, score = sums[g], log_prior[g], scores[g, first : first + _BATCH]
            for i in range(len(best)):
                score[i] = row[i] + start - best[i]
    return scores, bests


@kernel
def _rule_out(gaps: Array, heard: Array, log_prior: Array, sums: Array) -> None:
    """Only the grammars that miss fewest items compete."""
    missed, fewest = np.empty_like(sums), np.full(_BATCH, np.inf)
    _weigh(gaps, heard, missed)
    for allowed in np.flatnonzero(log_prior > -np.inf):
        np.minimum(fewest, missed[allowed], fewest)
    for g in range(len(sums)):
        for i in range(_BATCH):
            sums[g, i] = -np.inf if missed[g, i] > fewest[i] else sums[g, i]


@kernel
def _totals(weights: Array, first: int) -> Array:
    """Of one batch of learners."""
    totals = np.zeros(min(_BATCH, weights.shape[1] - first))
    for g in range(len(weights)):
        row = weights[g, first:]
        for i in range(len(totals)):
            totals[i] += row[i]
    return totals


@kernel
def _normalise(weights: Array) -> Array:
    for first in range(0, weights.shape[1], _BATCH):
        shares = 1 / _totals(weights, first)
        for g in range(len(weights)):
            row = weights[g, first:]
            for i in range(len(shares)):
                row[i] *= shares[i]
    return weights


@kernel
def _pick(weights: Array, uniform: Array) -> Array:
    picked = np.zeros(len(uniform), np.int64)
    for first in range(0, len(uniform), _BATCH):
        targets = uniform[first : first + _BATCH] * _totals(weights, first)
        running, passed = np.zeros(len(targets)), picked[first:]
        for g in range(len(weights) - 1):
            row = weights[g, first:]
            for i in range(len(targets)):
                running[i] += row[i]
                passed[i] += running[i] <= targets[i]
    return picked
