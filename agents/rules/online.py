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
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.rules.base import Rule, in_order, rule
from iterlearn.base.arrays import TIE, Array, Rng, one_hot, pick
from iterlearn.base.errors import InputError
from iterlearn.base.fields import AnyCase, NonNegative, Positive, Probability, Whole


class _Online(Rule):
    @property
    def online(self) -> bool:
        return True

    def learn(self, language: Language, prior: Any, lesson: Array, rng: Rng) -> Array:
        items = np.moveaxis(in_order(lesson, rng), -1, 0)
        return self.follow(language.offering(Tabled), prior, items, rng)

    @abstractmethod
    def follow(self, language: Tabled, prior: Array, items: Array, rng: Rng) -> Array:
        """The belief after these sentences, whose first axis is time."""


@rule
@dataclass
class Trigger(_Online):
    """On an item that it cannot parse, tries another grammar and moves if that one parses it.

    The other grammar is any of the rest: there is no one-parameter constraint.
    """

    citation = "Gibson and Wexler 1994"

    def follow(self, language: Tabled, prior: Array, items: Array, rng: Rng) -> Array:
        size, parses = language.size, language.parses
        grammar = pick(np.broadcast_to(prior, (*items.shape[1:], size)), rng)
        for item, leap in zip(items, rng.integers(1, max(size, 2), items.shape), strict=True):
            other = (grammar + leap) % size
            grammar = np.where(parses[other, item] & ~parses[grammar, item], other, grammar)
        return one_hot(grammar, size)

    def expected(self, language: Tabled, prior: Any, speech: Array, items: int) -> Array:
        parses, laws = language.parses, []
        for chances in speech:
            moves = np.where(parses, 0, chances) @ parses.T / max(language.size - 1, 1)
            moves += np.diag(1 - moves.sum(axis=1))
            laws.append(prior @ np.linalg.matrix_power(moves, items))
        return np.array(laws)


class _Binary(_Online):
    """Keeps a weight on the second of two grammars."""

    uses_prior = False

    def check(self, language: Language) -> None:
        super().check(language)
        if (size := language.offering(Tabled).size) != 2:
            raise InputError(f"needs two grammars, not {size}. Try mle or trigger.")


def _favours(language: Tabled) -> Array:
    """By sentence: 1 if it is likelier under the second grammar, −1 under the first, or else 0."""
    first, second = language.table
    tied = np.abs(second - first) <= TIE * np.maximum(first, second)
    return np.where(tied, 0, np.sign(second - first)).astype(int)


def _evidence(language: Tabled, speech: Array) -> tuple[Array, Array]:
    """The chance that an item favours a grammar, and that such an item favours the second."""
    favours = _favours(language)
    second, telling = speech[:, favours > 0].sum(axis=1), speech[:, favours != 0].sum(axis=1)
    q = np.divide(second, telling, out=np.zeros_like(second), where=telling > 0)
    return np.clip(telling, 0, 1), np.clip(q, 0, 1)


def _split(weight: float | Array) -> Array:
    second = np.asarray(weight, dtype=float)
    return np.stack([1 - second, second], axis=-1)


@rule
@dataclass
class Briscoe(_Binary):
    """Keeps a fraction, and takes the second grammar if that ends above ½.

    An item that favours either grammar adds 1 to the denominator, and the others are skipped.

    Args:
        start: The numerator and the denominator: [4, 5] by default.
        update: When an item that favours the second grammar adds 1 to the numerator: always
            under "count", and under "parse" only while the fraction is above ½.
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

    def follow(self, language: Tabled, prior: Array, items: Array, rng: Rng) -> Array:
        return _split(self.leads(_favours(language)[items])[-1] > 0)

    def leads(self, favours: Array) -> Array:
        """Twice the numerator less the denominator, after each item of `favours`: 1, −1 or 0."""
        lead, trace = np.full(favours.shape[1:], self._lead), []
        for favour in favours:
            stuck = (lead <= 0) & (self.update == "parse")
            lead = lead + np.where(stuck, -np.abs(favour), favour)
            trace.append(lead)
        return np.array(trace)

    def expected(self, language: Tabled, prior: Any, speech: Array, items: int) -> Array:
        """The lead is a random walk of n steps, where n ~ Binomial(items, chance of telling)."""
        from scipy.stats import binom

        (telling, q), lead = _evidence(language, speech), self._lead
        steps = np.arange(items + 1)[:, None]
        if self.update == "count":
            wins = binom.sf((steps - lead) // 2, steps, q)
        elif lead <= 0:
            wins = np.zeros((items + 1, len(q)))
        else:
            # A walk from `lead` first reaches 0 at step n with chance (lead/n)·P(it is at 0 then).
            falls = lead / np.maximum(steps, 1) * binom.pmf((steps - lead) / 2, steps, q)
            wins = 1 - falls.cumsum(axis=0)
        return _split(np.clip((binom.pmf(steps, items, telling) * wins).sum(axis=0), 0, 1))


@rule
@dataclass
class Pearl(_Binary):
    """w ← (memory·w + step·x)/(memory + step), where x is 1 if the item favours the second.

    An item that favours neither grammar is skipped.

    Args:
        weight: Of the second grammar, at first.
        memory: How much the weight so far counts.
        step: How much the new item counts.
    """

    citation = "Pearl 2007"
    keeps_weights = True

    weight: Probability = 0.5
    memory: NonNegative = 20.0
    step: Positive = 1.0

    def follow(self, language: Tabled, prior: Array, items: Array, rng: Rng) -> Array:
        weight = np.full(items.shape[1:], self.weight)
        for favour in _favours(language)[items]:
            gain = np.where(favour > 0, self.step, 0)
            moved = (self.memory * weight + gain) / (self.memory + self.step)
            weight = np.where(favour == 0, weight, moved)
        return _split(weight)

    def expected(self, language: Tabled, prior: Any, speech: Array, items: int) -> Array:
        """Each item closes the share telling·step/(memory + step) of the gap from E w to q."""
        telling, q = _evidence(language, speech)
        kept = 1 - telling * self.step / (self.memory + self.step)
        return _split(q + (self.weight - q) * kept**items)


@rule
@dataclass
class Yang(_Binary):
    """Tries a grammar by its weight, and rewards it if it parses the item, else the other.

    Args:
        weight: Of the second grammar, at first.
        rate: The fraction by which the weight moves towards the rewarded grammar.
    """

    citation = "Yang 2001"
    keeps_weights = True

    weight: Probability = 0.5
    rate: Probability = 0.05

    def follow(self, language: Tabled, prior: Array, items: Array, rng: Rng) -> Array:
        weight: Any = self.weight
        for item, chance in zip(items, rng.random(items.shape), strict=True):
            weight = self.rewarded(language, weight, item, np.where(chance < weight, 1, 0))
        return _split(weight)

    def rewarded(self, language: Tabled, weight: Any, item: Any, tried: Any) -> Any:
        """The weight after trying one grammar on one item."""
        rewarded = np.where(language.parses[tried, item], tried, 1 - tried)
        return weight + self.rate * (rewarded - weight)

    def expected(self, language: Tabled, prior: Any, speech: Array, items: int) -> Array:
        first_fails, second_fails = (speech @ ~language.parses.T).T
        fails = first_fails + second_fails
        rest = np.divide(first_fails, fails, out=np.zeros_like(fails), where=fails > 0)
        return _split(rest + (self.weight - rest) * (1 - self.rate * fails) ** items)
