"""Compiled versions of the steps in which a finite language spends most of its time.

Only the array engine uses these. The kernels release the GIL, so that the engine can run them on
several threads. Each takes its randomness as an argument, so results do not depend on how many
threads there are. Inside them learners are the last axis, which lets the compiler vectorise the
loops.
"""

import numpy as np

from iterlearn.base.arrays import Array, Rng
from iterlearn.base.compiling import kernel

# With more items for each sentence than this, NumPy's multinomial beats drawing item by item.
_ITEMS_PER_SENTENCE = 25
_SLOTS = 4096  # the number of equally likely slots in a grammar's look-up table
_BATCH = 256  # learners are handled this many at a time, so their numbers fit the CPU cache


class Kernels:
    """The compiled speaking, inference and choice of a grammar, for one finite language.

    `speech_table` holds the probabilities with which grammars speak, and has the shape
    (grammars, sentences). `unparsable` has that shape too, and is True where a grammar cannot parse
    a sentence. `log_table` holds the log likelihoods that learners assume, and has the shape
    (sentences, grammars).
    """

    def __init__(self, speech_table: Array, log_table: Array, unparsable: Array) -> None:
        self._slot_tables, self._leftover_sums = _slot_tables(speech_table)
        self._log_table = np.ascontiguousarray(log_table.T)
        self._unparsable = unparsable.astype(float)

    def suit(self, items: int | Array) -> bool:
        """Say whether the compiled `speak` applies: all lessons must have one short length."""
        most_items = _ITEMS_PER_SENTENCE * min(self._leftover_sums.shape[1], _SLOTS)
        return isinstance(items, int) and items <= most_items

    def speak(self, grammar: Array, items: int, rng: Rng) -> Array:
        """Draw a lesson from each speaker's `grammar`, as counts of shape (speakers, sentences)."""
        seed = rng.integers(2**64, dtype=np.uint64)
        return _draw_lessons(grammar, self._slot_tables, self._leftover_sums, items, seed).T

    def posterior(self, log_prior: Array, lesson: Array) -> tuple[Array, float]:
        """Return the posteriors after lessons of shape (learners, sentences), and a check value.

        The posteriors have the shape (learners, grammars). The check value is the lowest, over
        learners, of the best grammar's unnormalised log posterior. If it is very low, the caller
        should not trust the rounding.
        """
        scores, best = _log_posteriors(
            np.ascontiguousarray(lesson.T), self._log_table, log_prior, self._unparsable
        )
        return _normalise(np.exp(scores, out=scores)).T, float(best.min(initial=0))

    def draw(self, choice: Array, rng: Rng) -> Array:
        """Draw a grammar's index from each row of `choice`, of shape (learners, grammars)."""
        return _pick(np.ascontiguousarray(choice.T), rng.random(len(choice)))


def _slot_tables(table: Array) -> tuple[Array, Array]:
    """Build look-up tables with which most items can be drawn by picking one random slot.

    `table` has the shape (grammars, sentences). A sentence of probability p fills floor(p · _SLOTS)
    of its grammar's slots. The slots that remain hold the number of sentences, which is no
    sentence's index, and means "draw again, in proportion to the fractions that rounding down left
    over".

    Return the slots, of shape (grammars, _SLOTS), and the cumulative sums of those fractions, of
    shape (grammars, sentences).
    """
    sentences = table.shape[1]
    whole_slots, leftovers = np.divmod(table * _SLOTS, 1)
    slot_tables = np.full((len(table), _SLOTS), sentences, np.min_scalar_type(sentences))
    for slot_table, slots in zip(slot_tables, whole_slots.astype(int), strict=True):
        slot_table[: slots.sum()] = np.arange(sentences).repeat(slots)
    return slot_tables, leftovers.cumsum(axis=1)


@kernel
def _random_bits(counter: np.uint64) -> np.uint64:
    """Turn a counter into 64 random bits, with the SplitMix64 generator."""
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _draw_lessons(
    grammar: Array, slot_tables: Array, leftover_sums: Array, items: int, counter: np.uint64
) -> Array:
    """Draw `items` sentences for each learner, and return counts of shape (sentences, learners).

    `grammar` holds the grammar of each learner's teacher. The two tables come from `_slot_tables`,
    and `counter` is the random seed.
    """
    # Indices are unsigned, which spares a test for a negative one in the inner loop.
    sentences, batch = leftover_sums.shape[1], 4 * max(1024 // items, 1)
    counts = np.zeros((sentences + 1, len(grammar)), np.int32)
    random_slots = np.empty(batch * items, np.uint16)
    words = random_slots.view(np.uint64)  # each 64-bit word fills four 16-bit numbers
    for first in range(0, len(grammar), batch):
        for j in range(len(words)):
            words[j] = _random_bits(counter + np.uint64(j))
        counter += np.uint64(len(words))
        for i in range(min(batch, len(grammar) - first)):
            learner = np.uint64(first + i)
            slot_table = slot_tables[np.uint64(grammar[learner])]
            for item in range(items):
                slot = np.uint64(random_slots[np.uint64(i * items + item)] % _SLOTS)
                counts[slot_table[slot], learner] += 1
    # The extra row counts the items that fell in a leftover slot, which are drawn again here.
    for pupil in range(len(grammar)):
        for _ in range(counts[sentences, pupil]):
            cumulative = leftover_sums[grammar[pupil]]
            uniform = (_random_bits(counter) >> np.uint64(11)) / 2.0**53
            sentence = np.searchsorted(cumulative, uniform * cumulative[-1], side="right")
            counts[sentence, pupil] += 1
            counter += np.uint64(1)
    return counts[:sentences]


@kernel
def _multiply(table: Array, heard: Array, sums: Array) -> None:
    """Write the matrix product `table @ heard` into `sums`.

    The shapes are (grammars, sentences), (sentences, _BATCH) and (grammars, _BATCH). NumPy's own
    product would start BLAS threads, which compete with the engine's for the cores.
    """
    # Taking four sentences at a time needs only a quarter of the writes to memory.
    fours = len(heard) // 4 * 4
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
def _log_posteriors(
    lesson: Array, log_table: Array, log_prior: Array, unparsable: Array
) -> tuple[Array, Array]:
    """Return unnormalised log posteriors, shifted so that each learner's highest is 0.

    `lesson` has the shape (sentences, learners), and the two tables (grammars, sentences). The
    first result has the shape (grammars, learners). The second holds each learner's highest log
    posterior before the shift.
    """
    sentences, learners = lesson.shape
    grammars, any_unparsable = len(log_table), unparsable.any()
    scores, best_scores = np.empty((grammars, learners)), np.full(learners, -np.inf)
    heard, sums = np.zeros((sentences, _BATCH)), np.empty((grammars, _BATCH))
    for first in range(0, learners, _BATCH):
        for s in range(sentences):
            counts = lesson[s, first : first + _BATCH]
            for i in range(len(counts)):
                heard[s, i] = counts[i]
        _multiply(log_table, heard, sums)
        if any_unparsable:
            _rule_out(unparsable, heard, log_prior, sums)
        best = best_scores[first : first + _BATCH]
        for g in range(grammars):
            row, grammar_prior = sums[g], log_prior[g]
            for i in range(len(best)):
                candidate = row[i] + grammar_prior
                best[i] = candidate if candidate > best[i] else best[i]
        for g in range(grammars):
            row, grammar_prior, score = sums[g], log_prior[g], scores[g, first : first + _BATCH]
            for i in range(len(best)):
                score[i] = row[i] + grammar_prior - best[i]
    return scores, best_scores


@kernel
def _rule_out(unparsable: Array, heard: Array, log_prior: Array, sums: Array) -> None:
    """Give a log likelihood of −∞ to each grammar that fails on more items than another does.

    The comparison is with the grammars that the prior allows. `sums` holds the log likelihoods, of
    shape (grammars, _BATCH), and is changed in place. `heard` holds the counts, of shape
    (sentences, _BATCH).
    """
    missed, fewest = np.empty_like(sums), np.full(_BATCH, np.inf)
    _multiply(unparsable, heard, missed)
    for allowed in np.flatnonzero(log_prior > -np.inf):
        np.minimum(fewest, missed[allowed], fewest)
    for g in range(len(sums)):
        for i in range(_BATCH):
            sums[g, i] = -np.inf if missed[g, i] > fewest[i] else sums[g, i]


@kernel
def _column_sums(weights: Array, first: int) -> Array:
    """Sum `weights`, of shape (grammars, learners), for each of _BATCH learners from `first` on."""
    totals = np.zeros(min(_BATCH, weights.shape[1] - first))
    for g in range(len(weights)):
        row = weights[g, first:]
        for i in range(len(totals)):
            totals[i] += row[i]
    return totals


@kernel
def _normalise(weights: Array) -> Array:
    """Scale `weights`, of shape (grammars, learners), in place so that each column sums to 1."""
    for first in range(0, weights.shape[1], _BATCH):
        reciprocals = 1 / _column_sums(weights, first)
        for g in range(len(weights)):
            row = weights[g, first:]
            for i in range(len(reciprocals)):
                row[i] *= reciprocals[i]
    return weights


@kernel
def _pick(weights: Array, uniform: Array) -> Array:
    """Draw each learner's grammar in proportion to `weights`, of shape (grammars, learners).

    `uniform` holds one random number between 0 and 1 for each learner.
    """
    picked = np.zeros(len(uniform), np.int64)
    for first in range(0, len(uniform), _BATCH):
        targets = uniform[first : first + _BATCH] * _column_sums(weights, first)
        cumulative, passed = np.zeros(len(targets)), picked[first:]
        for g in range(len(weights) - 1):
            row = weights[g, first:]
            for i in range(len(targets)):
                cumulative[i] += row[i]
                passed[i] += cumulative[i] <= targets[i]
    return picked
