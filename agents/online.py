"""The classic learners that take one item at a time, as Lai (2008) summarises them.

Her summary of Briscoe, Pearl and Yang is brief. Their starting values, how their adults speak,
and Pearl's formula are our reading, and were not checked against the originals.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.finite import Finite
from iterlearn.agents.rules import Rule, in_order, rule
from iterlearn.base.arrays import Array, Rng, one_hot, pick
from iterlearn.base.errors import InputError
from iterlearn.base.fields import AnyCase, NonNegative, Positive, Probability, Whole


class _Online(Rule):
    @property
    def online(self) -> bool:
        return True

    def learn(self, language: Any, prior: Any, lesson: Array, rng: Rng) -> Array:
        return self.follow(language, prior, np.moveaxis(in_order(lesson, rng), -1, 0), rng)

    @abstractmethod
    def follow(self, language: Finite, prior: Array, items: Array, rng: Rng) -> Array:
        """The belief after these sentences, whose first axis is time."""


@rule
@dataclass
class Trigger(_Online):
    """On an item that it cannot parse, tries another grammar and moves if that one parses it."""

    citation = "Gibson and Wexler 1994"

    def follow(self, language: Finite, prior: Array, items: Array, rng: Rng) -> Array:
        size, parses = language.size, language.parses
        grammar = pick(np.broadcast_to(prior, (*items.shape[1:], size)), rng)
        for item, leap in zip(items, rng.integers(1, max(size, 2), items.shape), strict=True):
            other = (grammar + leap) % size
            grammar = grammar + (other - grammar) * (parses[other, item] > parses[grammar, item])
        return one_hot(grammar, size)

    def expected(self, language: Any, prior: Any, speech: Array, items: int) -> Array:
        parses, laws = language.parses, []
        for chances in speech:
            moves = (~parses * chances) @ parses.T / max(language.size - 1, 1)
            moves += np.diag(1 - moves.sum(axis=1))
            laws.append(prior @ np.linalg.matrix_power(moves, items))
        return np.array(laws)


class _Binary(_Online):
    """Keeps a weight on the second of two grammars."""

    uses_prior = False

    def check(self, language: Language) -> None:
        super().check(language)
        if isinstance(language, Finite) and language.size != 2:
            raise InputError(f"needs two grammars, not {language.size}. Try mle or trigger.")


def _favours_second(language: Finite) -> Array:
    return np.asarray(language.table[1] > language.table[0])


def _split(weight: Any) -> Array:
    return np.stack([1.0 - weight, 1.0 * weight], axis=-1)


@rule
@dataclass
class Briscoe(_Binary):
    """Keeps a fraction, and takes the second grammar if that ends above ½.

    Every item adds 1 to the denominator. One that favours the second grammar adds 1 to the
    numerator: always under "count", and under "parse" only while the fraction is above ½.
    """

    citation = "Briscoe 2002"

    start: Annotated[list[Whole], Field(min_length=2, max_length=2)] | None = None
    update: Annotated[Literal["parse", "count"], AnyCase] = "parse"

    def __post_init__(self) -> None:
        numerator, denominator = self.start or (4, 5)
        if not 0 <= numerator <= denominator < 2**50 or not denominator:
            raise InputError("is a numerator and a denominator, as in [4, 5].", "start")
        # The fraction is above ½ exactly when this lead is above 0.
        self._lead = 2 * numerator - denominator

    def follow(self, language: Finite, prior: Array, items: Array, rng: Rng) -> Array:
        leads = self.leads(_favours_second(language)[items])
        return _split(leads[-1] > 0)

    def leads(self, favours: Array) -> Array:
        """Twice the numerator less the denominator, after each item."""
        lead, trace = np.full(favours.shape[1:], self._lead)[()], []
        for favour in favours:
            lead = lead + 2 * (favour & ((lead > 0) | (self.update == "count"))) - 1
            trace.append(lead)
        return np.array(trace)

    def expected(self, language: Any, prior: Any, speech: Array, items: int) -> Array:
        from scipy.stats import binom

        q = np.clip(speech @ _favours_second(language), 0, 1)
        if self.update == "count":
            return _split(binom.sf((items - self._lead) // 2, items, q))
        if self._lead <= 0:
            return _split(np.zeros(len(q)))
        # A walk from `lead` first reaches 0 at step n with chance (lead/n)·P(it is at 0 then).
        steps = np.arange(self._lead, items + 1, 2)[:, None]
        falls = self._lead / steps * binom.pmf((steps - self._lead) // 2, steps, q)
        return _split(np.clip(1 - falls.sum(axis=0), 0, 1))


@rule
@dataclass
class Pearl(_Binary):
    """w ← (memory·w + step·x)/(memory + step), where x is 1 if the item favours the second."""

    citation = "Pearl 2007"
    keeps_weights = True

    weight: Probability = 0.5
    memory: NonNegative = 20.0
    step: Positive = 1.0

    def follow(self, language: Finite, prior: Array, items: Array, rng: Rng) -> Array:
        weight: Any = self.weight
        for favour in _favours_second(language)[items]:
            weight = (self.memory * weight + self.step * favour) / (self.memory + self.step)
        return _split(weight)

    def expected(self, language: Any, prior: Any, speech: Array, items: int) -> Array:
        q = speech @ _favours_second(language)
        return _split(q + (self.weight - q) * (self.memory / (self.memory + self.step)) ** items)


@rule
@dataclass
class Yang(_Binary):
    """Tries a grammar by its weight, and rewards it if it parses the item, else the other."""

    citation = "Yang 2001"
    keeps_weights = True

    weight: Probability = 0.5
    rate: Probability = 0.05

    def follow(self, language: Finite, prior: Array, items: Array, rng: Rng) -> Array:
        weight: Any = self.weight
        for item, chance in zip(items, rng.random(items.shape), strict=True):
            weight = self.rewarded(language, weight, item, 1 * (chance < weight))
        return _split(weight)

    def rewarded(self, language: Finite, weight: Any, item: Any, tried: Any) -> Any:
        """The weight after trying one grammar on one item."""
        return weight + self.rate * ((language.parses[tried, item] == tried) - weight)

    def expected(self, language: Any, prior: Any, speech: Array, items: int) -> Array:
        first_fails, second_fails = (speech @ ~language.parses.T).T
        fails = first_fails + second_fails
        rest = np.divide(first_fails, fails, out=np.zeros_like(fails), where=fails > 0)
        return _split(rest + (self.weight - rest) * (1 - self.rate * fails) ** items)
