"""Compiled versions of the steps in which a finite language spends most of its time.

Only the array engine uses these. The kernels release the GIL, so that the engine can run them on
several threads. Each takes its randomness as an argument, so results do not depend on how many
threads there are. Inside them learners are the last axis, which lets the compiler vectorise the
loops.
"""

import numpy as np

from iterlearn.base.arrays import Array, Rng
from iterlearn.base.compiling import kernel
from iterlearn.base.exponential import exponentiate
from iterlearn.base.random_kernels import random_bits, seed_from, uniform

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
        self._slot_tables, self._sentences = _slot_tables(speech_table), speech_table.shape[1]
        self._log_table = np.ascontiguousarray(log_table.T)
        self._unparsable = unparsable.astype(float)

    def suit(self, items: int | Array) -> bool:
        """Say whether the compiled `speak` applies: all lessons must have one short length."""
        most_items = _ITEMS_PER_SENTENCE * min(self._sentences, _SLOTS)
        return isinstance(items, int) and items <= most_items

    def speak(self, grammar: Array, items: int, rng: Rng) -> Array:
        """Draw a lesson from each speaker's `grammar`, as counts of shape (speakers, sentences)."""
        heard = np.empty((self._sentences + 1, _BATCH), np.min_scalar_type(items))
        return _draw_lessons(grammar, self._slot_tables, items, heard, seed_from(rng)).T

    def posterior(self, log_prior: Array, lesson: Array) -> tuple[Array, float]:
        """Return the posteriors after lessons of shape (learners, sentences), and a check value.

        The posteriors have the shape (learners, grammars). The check value is the lowest, over
        learners, of the best grammar's unnormalised log posterior. If it is very low, the caller
        should not trust the rounding.
        """
        scores, best = _log_posteriors(
            np.ascontiguousarray(lesson.T), self._log_table, log_prior, self._unparsable
        )
        exponentiate(scores.reshape(-1))
        return _normalise(scores).T, float(best.min(initial=0))

    def draw(self, choice: Array, rng: Rng) -> Array:
        """Draw a grammar's index from each row of `choice`, of shape (learners, grammars)."""
        return _pick(np.ascontiguousarray(choice.T), seed_from(rng))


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
def _draw_lessons(
    grammar: Array, tables: tuple[Array, Array], items: int, heard: Array, counter: np.uint64
) -> Array:
    """Draw `items` sentences for each learner, and return counts of shape (sentences, learners).

    `grammar` holds the grammar of each learner's teacher. The `tables` come from `_slot_tables`,
    and `counter` is the random seed. `heard` is room for the counts of one batch, of shape
    (sentences + 1, _BATCH), in the smallest type of integer that can hold them.
    """
    slots, leftover_sums = tables[0].ravel(), tables[1]
    sentences = len(heard) - 1
    counts, said = np.empty((sentences, len(grammar)), np.int32), np.empty(_BATCH, slots.dtype)
    first_slots, drawn_slots = np.zeros(_BATCH, np.uint32), np.empty(_BATCH, np.uint32)
    random_numbers = np.empty(_BATCH, np.uint16)
    words = random_numbers.view(np.uint64)  # each 64-bit word fills four 16-bit numbers
    for first in range(0, len(grammar), _BATCH):
        taught = grammar[first : first + _BATCH]
        for i in range(len(taught)):
            first_slots[i] = taught[i] * _SLOTS
        heard.fill(0)
        for _ in range(items):
            for j in range(_BATCH // 4):
                words[j] = random_bits(counter + np.uint64(j))
            counter += np.uint64(_BATCH // 4)
            for i in range(_BATCH):
                drawn_slots[i] = first_slots[i] + (random_numbers[i] & (_SLOTS - 1))
            for i in range(_BATCH):
                said[i] = slots[drawn_slots[i]]
            _count(said, heard)
        # The extra row counts the items that fell in a leftover slot, which are drawn again here.
        for i in range(len(taught)):
            for _ in range(heard[sentences, i]):
                cumulative = leftover_sums[taught[i]]
                target = uniform(counter) * cumulative[-1]
                heard[np.searchsorted(cumulative, target, side="right"), i] += 1
                counter += np.uint64(1)
        for s in range(sentences):
            source, row = heard[s], counts[s, first : first + _BATCH]
            for i in range(len(row)):
                row[i] = source[i]
    return counts


@kernel
def _count(said: Array, heard: Array) -> None:
    """Add the sentence that each learner was `said` to its column of `heard`."""
    if heard.nbytes > 24 * _BATCH:
        for i in range(_BATCH):
            heard[said[i], i] += 1
        return
    # With few sentences it is quicker to compare with each, since that handles 32 learners at once.
    for s in range(len(heard)):
        row, sentence = heard[s], np.uint8(s)
        for i in range(_BATCH):
            row[i] += said[i] == sentence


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
        total.fill(0)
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
            counts, row = lesson[s, first : first + _BATCH], heard[s]
            for i in range(len(counts)):
                row[i] = counts[i]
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
def _pick(weights: Array, seed: np.uint64) -> Array:
    """Draw each learner's grammar in proportion to `weights`, of shape (grammars, learners)."""
    picked = np.zeros(weights.shape[1], np.int64)
    for first in range(0, len(picked), _BATCH):
        targets = _column_sums(weights, first)
        for i in range(len(targets)):
            targets[i] *= uniform(seed + np.uint64(first + i))
        cumulative, passed = np.zeros(len(targets)), picked[first:]
        for g in range(len(weights) - 1):
            row = weights[g, first:]
            for i in range(len(targets)):
                cumulative[i] += row[i]
                passed[i] += cumulative[i] <= targets[i]
    return picked
