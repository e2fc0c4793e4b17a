"""The language of Rafferty, Griffiths and Klein, in which a sentence hides some bits of a grammar.

A grammar of up to eight bits is handled as an ordinary likelihood table. With more bits, a grammar
is stored as an integer, and no array over all the grammars is ever built. A mask is an integer
whose 1 bits mark the positions that are hidden.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Self, TypeAlias

import numpy as np
from pydantic import Field
from scipy import special

from iterlearn.agents.beliefs import Depiction, Distribution
from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.base import Capability, Language, language
from iterlearn.agents.languages.capabilities import Masked
from iterlearn.agents.languages.finite import Finite
from iterlearn.base import limits
from iterlearn.base.arrays import TIE, Array, Rng, multinomial, normalised
from iterlearn.base.errors import InputError
from iterlearn.base.fields import Count, Whole

_TABLE_BITS = 8  # up to this many bits, the language is turned into a table
_MOST_CANDIDATES = 2_000_000  # the most grammars that may be compared for one mixed lesson
# If a subclass overrides any of these, it must not be replaced by another form of the language.
_MODEL_METHODS = {"speak", "never_revealed", "posterior", "draw", "measures", "join_lessons"}

# This counts how often each sentence was heard. A sentence is a pair of its visible bits and mask.
_SentenceCounts: TypeAlias = Counter[tuple[int, int]]


class Subcube(Distribution):
    """A belief that knows some bits of the grammar, and is uniform over the others.

    `packed` has the shape (..., 2). It holds an integer with the values of the known bits, and a
    mask of the unknown ones.
    """

    depiction = Depiction("bits")

    @classmethod
    def point(cls, grammar: Array) -> Self:
        return cls.unpack(np.stack([grammar, np.zeros_like(grammar)], axis=-1))

    def __repr__(self) -> str:
        return f"Subcube(value, unknown bits = {self.packed})"

    @property
    def mean(self) -> Array:
        """The probability that each bit is 1, of shape (..., 62), with the lowest bit first."""
        value, unknown = _bits(self.packed[..., 0]), _bits(self.packed[..., 1])
        return np.asarray(value + unknown / 2)

    @property
    def variance(self) -> Array:
        return np.asarray(self.mean * (1 - self.mean))

    def draw(self, rng: Rng) -> Array:
        value, unknown = self.packed[..., 0], self.packed[..., 1]
        return np.asarray(value | (rng.integers(2**62, size=value.shape) & unknown))

    # All the possible grammars are equally likely, so `mode` and `power` change nothing.
    def mode(self) -> Self:
        return self

    def power(self, exponent: float) -> Self:
        return self


class Candidates(Subcube):
    """A belief that is uniform over a set of grammars, as after a lesson from several teachers.

    `packed` is an object array of shape (..., 1). Each element is an array of the grammars in one
    learner's set.
    """

    @classmethod
    def point(cls, grammar: Array) -> Self:
        return cls.unpack(_map_elements(lambda g: np.array([g]), np.asarray(grammar)[..., None]))

    def __repr__(self) -> str:
        return f"Candidates({self.packed[..., 0]})"

    @property
    def mean(self) -> Array:
        means = [_bits(grammars).mean(axis=0) for grammars in self.packed.flat]
        return np.reshape(means, (*self.packed.shape[:-1], -1))

    def draw(self, rng: Rng) -> Array:
        drawn = [grammars[rng.integers(len(grammars))] for grammars in self.packed.flat]
        return np.reshape(drawn, self.packed.shape[:-1])


def _bits(numbers: Array) -> Array:
    """Split integers into their binary digits, of shape (..., 62), with the lowest first."""
    return np.asarray(numbers[..., None] >> np.arange(62) & 1)


def _map_elements(function: Callable[..., object], *arrays: Array) -> Array:
    """Call `function` on matching elements of `arrays`, and return an object array of results."""
    result = np.empty(arrays[0].shape, dtype=object)
    for index in np.ndindex(result.shape):
        result[index] = function(*(array[index] for array in arrays))
    return result


@language
@dataclass(eq=False)
class Rafferty(Masked):
    """A language whose grammar is a string of bits. Each sentence hides some, and shows the rest.

    A lesson from one grammar has the shape (..., 2). It holds an integer with the values of the
    bits that were heard, and a mask of the bits that no sentence revealed.

    Args:
        bits: The number of bits in a grammar.
        hidden: How many bits each sentence hides. They are chosen at random.
    """

    bits: Annotated[Count, Field(le=60)]
    hidden: Whole

    family = Subcube

    def __post_init__(self) -> None:
        if self.hidden >= self.bits:
            raise InputError(f"must leave a bit to hear. Keep it below {self.bits}.", "hidden")

    @property
    def size(self) -> int:
        return int(2**self.bits)

    @property
    def sentence_count(self) -> int:
        return int(math.comb(self.bits, self.hidden) * 2 ** (self.bits - self.hidden))

    def name(self, grammar: int) -> str:
        return format(grammar, f"0{self.bits}b")

    def index(self, name: str) -> int:
        if len(name) != self.bits or set(name) - {"0", "1"}:
            raise InputError(
                f'{name!r} is no grammar. Write {self.bits} bits, as "{self.name(1)}".'
            )
        return int(name, 2)

    def prior(self, given: object) -> Subcube:
        if given not in (None, "uniform"):
            raise InputError(f"is always uniform past {_TABLE_BITS} bits. Remove it.")
        return Subcube.unpack(np.array([0, self.size - 1]))

    def prepared(self, mixed: bool) -> Language:
        """Return a table if there are few bits, or else a form that can hold the run's lessons."""
        if self.overrides & _MODEL_METHODS:  # the other forms would skip a subclass's own code
            if mixed:
                raise InputError(
                    "a subclass of Rafferty with its own speech or posterior needs one teacher "
                    "with one grammar a lesson. Subclass Finite instead.",
                    "language",
                )
            return self
        if self.bits <= _TABLE_BITS:
            return RaffertyTable(self)
        return _Mixed(self.bits, self.hidden) if mixed else self

    def never_revealed(self, items: int) -> Array:
        return _never_revealed(self.bits, self.hidden, items)

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        """Draw how many bits each lesson never reveals, and then which bits those are."""
        boundaries = self.never_revealed(int(items)).cumsum()[:-1]
        unknown_count = boundaries.searchsorted(rng.random(adults.grammar.shape), "right")
        unknown = self._masks(unknown_count, rng)
        return np.stack([adults.grammar & ~unknown, unknown], axis=-1)

    def _masks(self, count: Array, rng: Rng) -> Array:
        """Draw a mask for each entry of `count`, with that many randomly chosen bits set."""
        lowest_bits = np.arange(self.bits) < np.asarray(count)[..., None]
        return np.asarray(rng.permuted(lowest_bits, axis=-1) @ (1 << np.arange(self.bits)))

    def posterior(self, prior: Subcube, lesson: Array) -> Distribution:
        return Subcube.unpack(lesson)

    def weighted(self, lesson: Array, weight: float) -> Array:
        return lesson  # an item either rules a grammar out or not, so repeating it adds nothing

    def effort(self, items: int, choosing_by_item: bool) -> int:
        return self.bits

    def summarise(self, belief: Subcube) -> Array:
        """Return the probability that each bit is 1, in the order of a grammar's name."""
        return belief.mean[..., self.bits - 1 :: -1]

    def near(self, grammars: Array, targets: Array, delta: float) -> Array:
        differing_bits = np.bitwise_count(grammars[..., None] ^ targets)
        return self.near_at(differing_bits.min(axis=-1), delta)

    def near_at(self, apart: Array, delta: float) -> Array:
        # Two grammars say the same sentence only when it hides every bit in which they differ.
        shared = special.comb(self.hidden, apart) / special.comb(self.bits, apart)
        return np.asarray(1 - shared <= delta * (1 + TIE))

    def separation(self, kept: Array) -> float:
        return 1 - (self.hidden / self.bits) ** 2

    def masks(self) -> Array:
        """Return every mask that hides `hidden` of the bits, as an array of integers."""
        return _all_masks(self.bits, self.hidden)


@functools.lru_cache(maxsize=4096)
def _never_revealed(bits: int, hidden: int, items: int) -> Array:
    """Return the probability that exactly n bits stay hidden in all `items`, for n up to `hidden`.

    The number of bits that are still unknown is a Markov chain, with one step for each item after
    the first.
    """
    before, after = np.ogrid[: hidden + 1, : hidden + 1]
    step = normalised(special.comb(before, after) * special.comb(bits - before, hidden - after))
    return np.asarray(np.linalg.matrix_power(step, items - 1)[hidden])


@functools.lru_cache(maxsize=8)
def _all_masks(bits: int, hidden: int) -> Array:
    """Return every integer of `bits` binary digits in which exactly `hidden` digits are 1."""
    choices = itertools.combinations(range(bits), hidden)
    return np.array([sum(1 << position for position in positions) for positions in choices])


class RaffertyTable(Finite):
    """A small Rafferty language as a table, which every policy and rule can use."""

    def __init__(self, source: Rafferty) -> None:
        self.source = source
        grammars, masks = np.arange(source.size), source.masks()
        # A sentence is a pair of its visible bits and its mask, with 0 in every hidden position.
        sentences = [
            (value, mask)
            for mask in masks.tolist()
            for value in grammars.tolist()
            if not value & mask
        ]

        def sentence_name(value: int, mask: int) -> str:
            """Write a sentence as its bits, with a question mark for each hidden one."""
            digits = zip(source.name(value), source.name(mask), strict=True)
            return "".join("?" if mask_bit == "1" else bit for bit, mask_bit in digits)

        values, hidden = np.array(sentences).T
        can_say = (grammars[:, None] & ~hidden) == values
        super().__init__(
            [source.name(grammar) for grammar in range(source.size)],
            can_say / len(masks),
            [sentence_name(value, mask) for value, mask in sentences],
        )

    def index(self, name: str) -> int:
        return self.source.index(name)

    def offers(self, capability: type[Capability]) -> Capability | None:
        """Offer a table's capabilities, and also those of the language that it was made from."""
        return super().offers(capability) or self.source.offers(capability)

    @functools.cached_property
    def overrides(self) -> frozenset[str]:
        return self.source.overrides


class _Mixed(Rafferty):
    """The form of a large Rafferty language for lessons whose items come from several grammars.

    A lesson is an object array of shape (..., 1), with a `Counter` of sentences for each learner.
    """

    family = Candidates

    def prepared(self, mixed: bool) -> Language:
        return self

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        sources = (
            Candidates.point(adults.grammar).packed if adults.choice is None else adults.choice
        )

        def draw_lesson(grammars: Array, length: int) -> _SentenceCounts:
            """Draw `length` sentences, each from a random one of `grammars`, and count them."""
            mask_count = math.comb(self.bits, self.hidden)
            # A short lesson is drawn item by item, and a long one as a single multinomial.
            if length < mask_count * len(grammars):
                masks = self._masks(np.full(length, self.hidden), rng)
                values = rng.choice(grammars, length) & ~masks
                return Counter(zip(values.tolist(), masks.tolist(), strict=True))
            pairs = list(itertools.product(grammars.tolist(), self.masks().tolist()))
            counts = multinomial(length, np.full(len(pairs), 1 / len(pairs)), rng)
            heard: _SentenceCounts = Counter()
            for (grammar, mask), count in zip(pairs, counts.tolist(), strict=True):
                heard[grammar & ~mask, mask] += count
            return heard

        lengths = np.broadcast_to(np.asarray(items)[..., None], sources.shape)
        return _map_elements(draw_lesson, sources, lengths)

    def posterior(self, prior: Subcube, lesson: Array) -> Distribution:
        return Candidates.unpack(_map_elements(self._best, lesson))

    def _best(self, heard: _SentenceCounts) -> Array:
        """Return the grammars that parse the most items of one learner's lesson."""
        grammars, masks = np.array(list(heard)).T[..., None]
        # Filling in each hidden bit both ways lists all the grammars that parse each sentence.
        for _ in range(self.hidden):
            lowest_hidden = masks & -masks
            grammars, masks = np.hstack([grammars, grammars | lowest_hidden]), masks ^ lowest_hidden
        distinct, which = np.unique(grammars.ravel(), return_inverse=True)
        parsed = np.bincount(which, np.repeat(list(heard.values()), grammars.shape[1]))
        best: Array = distinct[parsed == parsed.max()]
        return best

    def may_fail(self, prior: Subcube, mixed: bool) -> bool:
        return True

    def unexplained(self, prior: Subcube, lesson: Array, posterior: Candidates) -> Array:
        def misses(best_grammars: Array, heard: _SentenceCounts) -> bool:
            """Say whether the best grammars fail on an item. They all fail on equally many."""
            grammar = best_grammars[0]
            return any(
                count and (grammar & ~mask) != value for (value, mask), count in heard.items()
            )

        return _map_elements(misses, posterior.packed, lesson)[..., 0].astype(bool)

    def effort(self, items: int, choosing_by_item: bool) -> int:
        candidates = min(items, 4 * math.comb(self.bits, self.hidden)) * 2**self.hidden
        cure = "Hide fewer bits, shorten the lessons, or use one teacher with one grammar."
        limits.within(candidates, _MOST_CANDIDATES, "candidate grammars in a mixed lesson", cure)
        return int(candidates)
