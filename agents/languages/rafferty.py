"""The language of Rafferty, Griffiths and Klein: a grammar is k bits, and a sentence hides q.

Up to eight bits it is an ordinary table. Past that nothing of size 2^k is ever built.
"""

import functools
import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Any, Self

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

_TABLE_BITS = 8
_CANDIDATES = 2_000_000
_SCIENCE = {"speak", "never_revealed", "posterior", "draw", "measures"}


class Subcube(Distribution):
    """Uniform over the grammars that agree with `value` outside the bits that are `unknown`."""

    depiction = Depiction("bits")

    @classmethod
    def point(cls, grammar: Array) -> Self:
        return cls.unpack(np.stack([grammar, np.zeros_like(grammar)], axis=-1))

    def __repr__(self) -> str:
        return f"Subcube(value, unknown bits = {self.packed})"

    @property
    def mean(self) -> Array:
        """The chance that each bit is 1, the lowest first."""
        value, unknown = _bits(self.packed[..., 0]), _bits(self.packed[..., 1])
        return np.asarray(value + unknown / 2)

    @property
    def variance(self) -> Array:
        return np.asarray(self.mean * (1 - self.mean))

    def draw(self, rng: Rng) -> Array:
        value, unknown = self.packed[..., 0], self.packed[..., 1]
        return np.asarray(value | (rng.integers(2**62, size=value.shape) & unknown))

    # Every grammar that is left is equally likely, so these policies all agree.
    def mode(self) -> Self:
        return self

    def power(self, exponent: float) -> Self:
        return self


class Candidates(Subcube):
    """Uniform over a set of grammars, which is what a lesson from several teachers leaves."""

    @classmethod
    def point(cls, grammar: Array) -> Self:
        return cls.unpack(_each(lambda g: np.array([g]), np.asarray(grammar)[..., None]))

    def __repr__(self) -> str:
        return f"Candidates({self.packed[..., 0]})"

    @property
    def mean(self) -> Array:
        means = [_bits(found).mean(axis=0) for found in self.packed.flat]
        return np.reshape(means, (*self.packed.shape[:-1], -1))

    def draw(self, rng: Rng) -> Array:
        drawn = [found[rng.integers(len(found))] for found in self.packed.flat]
        return np.reshape(drawn, self.packed.shape[:-1])


def _bits(numbers: Array) -> Array:
    return np.asarray(numbers[..., None] >> np.arange(62) & 1)


def _each(function: Any, *arrays: Array) -> Array:
    """An array of whatever the function returns for each element."""
    result = np.empty(arrays[0].shape, dtype=object)
    for index in np.ndindex(result.shape):
        result[index] = function(*(array[index] for array in arrays))
    return result


@language
@dataclass(eq=False)
class Rafferty(Masked):
    """A grammar is a string of bits, and a sentence shows all but some of them.

    A lesson from one grammar is that grammar with the bits that no sentence revealed.

    Args:
        bits: In a grammar.
        hidden: In each sentence, chosen at random.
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

    def prior(self, given: Any) -> Any:
        if given not in (None, "uniform"):
            raise InputError(f"is always uniform past {_TABLE_BITS} bits. Remove it.")
        return Subcube.unpack(np.array([0, self.size - 1]))

    def prepared(self, mixed: bool) -> Language:
        if self.overrides & _SCIENCE:  # the other forms would skip a subclass's own code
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
        shape = adults.grammar.shape
        count = (
            self.never_revealed(int(items)).cumsum()[:-1].searchsorted(rng.random(shape), "right")
        )
        unknown = self._masks(count, rng)
        return np.stack([adults.grammar & ~unknown, unknown], axis=-1)

    def _masks(self, count: Array, rng: Rng) -> Array:
        """For each count, that many of the bits, chosen at random."""
        first = np.arange(self.bits) < np.asarray(count)[..., None]
        return np.asarray(rng.permuted(first, axis=-1) @ (1 << np.arange(self.bits)))

    def posterior(self, prior: Any, lesson: Array) -> Distribution:
        return Subcube.unpack(lesson)

    def weighted(self, lesson: Array, weight: float) -> Array:
        return lesson  # an item rules a grammar out, or says nothing

    def effort(self, items: int, choosing_by_item: bool) -> int:
        return self.bits

    def summarise(self, belief: Any) -> Array:
        return belief.mean[..., self.bits - 1 :: -1]  # type: ignore[no-any-return]

    def near(self, grammars: Array, targets: Array, delta: float) -> Array:
        return self.near_at(np.bitwise_count(grammars[..., None] ^ targets).min(axis=-1), delta)

    def near_at(self, apart: Array, delta: float) -> Array:
        shared = special.comb(self.hidden, apart) / special.comb(self.bits, apart)
        return np.asarray(1 - shared <= delta * (1 + TIE))

    def separation(self, kept: Array) -> float:
        return 1 - (self.hidden / self.bits) ** 2

    def masks(self) -> Array:
        """Every way to hide `hidden` bits."""
        return _all_masks(self.bits, self.hidden)


@functools.lru_cache(maxsize=4096)
def _never_revealed(bits: int, hidden: int, items: int) -> Array:
    before, after = np.ogrid[: hidden + 1, : hidden + 1]
    step = normalised(special.comb(before, after) * special.comb(bits - before, hidden - after))
    return np.asarray(np.linalg.matrix_power(step, items - 1)[hidden])


@functools.lru_cache(maxsize=8)
def _all_masks(bits: int, hidden: int) -> Array:
    return np.array([sum(1 << b for b in c) for c in itertools.combinations(range(bits), hidden)])


class RaffertyTable(Finite):
    """A small Rafferty language as a table, which every policy and rule can use."""

    def __init__(self, source: Rafferty) -> None:
        self.source = source
        grammars, masks = np.arange(source.size), source.masks()
        heard = [(v, mask) for mask in masks.tolist() for v in grammars.tolist() if not v & mask]
        values, hidden = np.array(heard).T
        names = [
            "".join(
                "?" if gap == "1" else bit
                for bit, gap in zip(source.name(value), source.name(mask), strict=True)
            )
            for value, mask in heard
        ]
        table = (grammars[:, None] & ~hidden == values) / len(masks)
        super().__init__([source.name(g) for g in range(source.size)], table, names)

    def index(self, name: str) -> int:
        return self.source.index(name)

    def offers(self, capability: type[Capability]) -> Capability | None:
        return super().offers(capability) or self.source.offers(capability)

    @functools.cached_property
    def overrides(self) -> frozenset[str]:
        return self.source.overrides


class _Mixed(Rafferty):
    """Lessons whose items come from several grammars, kept as counts of the sentences heard."""

    family = Candidates

    def prepared(self, mixed: bool) -> Language:
        return self

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        sources = (
            Candidates.point(adults.grammar).packed if adults.choice is None else adults.choice
        )

        def lesson(grammars: Array, length: int) -> Counter[tuple[int, int]]:
            ways = math.comb(self.bits, self.hidden)
            if length < ways * len(grammars):
                masks = self._masks(np.full(length, self.hidden), rng)
                values = rng.choice(grammars, length) & ~masks
                return Counter(zip(values.tolist(), masks.tolist(), strict=True))
            pairs = list(itertools.product(grammars.tolist(), self.masks().tolist()))
            counts = multinomial(length, np.full(len(pairs), 1 / len(pairs)), rng)
            heard: Counter[tuple[int, int]] = Counter()
            for (grammar, mask), count in zip(pairs, counts.tolist(), strict=True):
                heard[grammar & ~mask, mask] += count
            return heard

        return _each(lesson, sources, np.broadcast_to(np.asarray(items)[..., None], sources.shape))

    def posterior(self, prior: Any, lesson: Array) -> Distribution:
        return Candidates.unpack(_each(self._best, lesson))

    def _best(self, heard: Counter[tuple[int, int]]) -> Array:
        """The grammars that parse the most items, found among those that parse any."""
        grammars, masks = np.array(list(heard)).T[..., None]
        for _ in range(self.hidden):
            lowest = masks & -masks
            grammars, masks = np.hstack([grammars, grammars | lowest]), masks ^ lowest
        distinct, places = np.unique(grammars.ravel(), return_inverse=True)
        parsed = np.bincount(places, np.repeat(list(heard.values()), grammars.shape[1]))
        return distinct[parsed == parsed.max()]  # type: ignore[no-any-return]

    def may_fail(self, prior: Any, mixed: bool) -> bool:
        return True

    def unexplained(self, prior: Any, lesson: Array, posterior: Any) -> Array:
        def misses(found: Array, heard: Counter[tuple[int, int]]) -> bool:
            return any(count and found[0] & ~mask != v for (v, mask), count in heard.items())

        return _each(misses, posterior.packed, lesson)[..., 0].astype(bool)

    def effort(self, items: int, choosing_by_item: bool) -> int:
        candidates = min(items, 4 * math.comb(self.bits, self.hidden)) * 2**self.hidden
        cure = "Hide fewer bits, shorten the lessons, or use one teacher with one grammar."
        limits.within(candidates, _CANDIDATES, "candidate grammars in a mixed lesson", cure)
        return int(candidates)
