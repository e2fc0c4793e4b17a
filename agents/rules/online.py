"""The classic learners that take one item at a time, as Lai (2008) summarises them.

Her summary of Briscoe, Pearl and Yang is brief. Their starting values, how their adults speak,
and Pearl's formula are our reading, and were not checked against the originals.
"""

import inspect
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.rules.base import Rule, in_order, rule
from iterlearn.base.arrays import TIE, Array, Rng, one_hot, pick
from iterlearn.base.errors import InputError
from iterlearn.base.fields import AnyCase, NonNegative, Positive, Probability, Whole
from iterlearn.base.overrides import overridden


class _Online(Rule):
    """The base of rules that update their belief after each item, heard in a random order."""

    needs_a_table = True

    @property
    def online(self) -> bool:
        return True

    def learn(self, language: Language, prior: Array, lesson: Array, rng: Rng) -> Array:
        items = np.moveaxis(in_order(lesson, rng), -1, 0)
        return self.follow(language.offering(Tabled), prior, items, rng)

    @abstractmethod
    def follow(self, language: Tabled, prior: Array, items: Array, rng: Rng) -> Array:
        """Go through the items in order, and return the final belief, of shape (..., grammars).

        `items` holds sentence indices, and has the shape (items, ...), with time first.
        """


@rule
@dataclass
class Trigger(_Online):
    """A rule that tries another grammar on an item that it cannot parse, and moves if that one can.

    Args:
        single_value: Whether the single-value constraint holds. The learner then flips one of its
            grammar's `parameters`, chosen evenly, and stays if the language lists no such grammar.
            Without the constraint it tries any of the other grammars, chosen evenly.
    """

    citation = "Gibson and Wexler 1994"

    single_value: bool = field(default=False, kw_only=True)

    def check(self, language: Language) -> None:
        super().check(language)
        if self._is_constrained() and language.offering(Tabled).parameter_table is None:
            raise InputError(
                'needs language.parameters. Give a "finite" language a list of 0s and 1s for each '
                "grammar, or remove single_value.",
                "single_value",
            )

    def _is_constrained(self) -> bool:
        """Say whether this class is to apply the single-value constraint.

        A subclass that declares `single_value` itself, and has its own way to learn, gives that
        field its own meaning.
        """
        lineage = type(self).__mro__
        declares_field = any(
            "single_value" in vars(cls) or "single_value" in inspect.get_annotations(cls)
            for cls in lineage[: lineage.index(Trigger)]
        )
        if declares_field and overridden(type(self)) & {"learn", "follow"}:
            return False
        return self.single_value

    def follow(self, language: Tabled, prior: Array, items: Array, rng: Rng) -> Array:
        size, parses, constrained = language.size, language.parses, self._is_constrained()
        grammar = pick(np.broadcast_to(prior, (*items.shape[1:], size)), rng)
        # A move is the parameter to flip or, without the constraint, how far to go down the list.
        if constrained:
            moves = rng.integers(language.after_flip.shape[1], size=items.shape)
        else:
            moves = rng.integers(1, max(size, 2), items.shape)
        for item, move in zip(items, moves, strict=True):
            other = language.after_flip[grammar, move] if constrained else (grammar + move) % size
            grammar = np.where(parses[other, item] & ~parses[grammar, item], other, grammar)
        return one_hot(grammar, size)

    def expected(self, language: Tabled, prior: Array, speech: Array, items: int) -> Array:
        """Return the mean belief, by treating the current grammar as a Markov chain over items.

        The chance of a move from g to h is the chance of an item that h parses and g does not,
        times the chance that the learner tries h.
        """
        parses, mean_beliefs = language.parses, []
        can_try, options = np.ones((language.size,) * 2, bool), max(language.size - 1, 1)
        if self._is_constrained():
            can_try, options = np.zeros_like(can_try), language.after_flip.shape[1]
            np.put_along_axis(can_try, language.after_flip, True, axis=1)
        for chances in speech:
            transitions = np.where(parses, 0, chances) @ parses.T * can_try / options
            transitions += np.diag(1 - transitions.sum(axis=1))
            mean_beliefs.append(prior @ np.linalg.matrix_power(transitions, items))
        return np.array(mean_beliefs)


class _Binary(_Online):
    """The base of online rules that need a language with exactly two grammars."""

    uses_prior = False

    def check(self, language: Language) -> None:
        super().check(language)
        if (size := language.offering(Tabled).size) != 2:
            raise InputError(f"needs two grammars, not {size}. Try mle or trigger.")


def _favours(language: Tabled) -> Array:
    """Return which of two grammars each sentence favours, as an array of shape (sentences,).

    An entry is 1 if the sentence is likelier under the second grammar, −1 if it is likelier under
    the first, and 0 if they tie.
    """
    first, second = language.table
    tied = np.abs(second - first) <= TIE * np.maximum(first, second)
    return np.where(tied, 0, np.sign(second - first)).astype(int)


def _evidence(language: Tabled, speech: Array) -> tuple[Array, Array]:
    """Return how often an item is informative, and how often such an item favours grammar two.

    An item is informative if it is likelier under one of the two grammars. `speech` has the shape
    (teachers, sentences), and both results have the shape (teachers,).
    """
    favours = _favours(language)
    second = speech[:, favours > 0].sum(axis=1)
    informative = speech[:, favours != 0].sum(axis=1)
    for_second = np.divide(second, informative, out=np.zeros_like(second), where=informative > 0)
    return np.clip(informative, 0, 1), np.clip(for_second, 0, 1)


def _two_grammar_belief(weight: float | Array) -> Array:
    """Turn the second grammar's `weight` into a belief over both, of shape (..., 2)."""
    second = np.asarray(weight, dtype=float)
    return np.stack([1 - second, second], axis=-1)


@rule
@dataclass
class Briscoe(_Binary):
    """A rule that keeps a fraction, and takes the second grammar if that ends above ½.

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
        final_lead = self.leads(_favours(language)[items])[-1]
        return _two_grammar_belief(final_lead > 0)

    def leads(self, favours: Array) -> Array:
        """Return the lead, which is twice the numerator minus the denominator, after each item.

        `favours` has the shape (items, ...), as does the result. It is 1 for an item that favours
        the second grammar, −1 for one that favours the first, and 0 otherwise.
        """
        lead, history = np.full(favours.shape[1:], self._lead), []
        for favour in favours:
            stuck = (lead <= 0) & (self.update == "parse")
            lead = lead + np.where(stuck, -np.abs(favour), favour)
            history.append(lead)
        return np.array(history)

    def expected(self, language: Tabled, prior: Array, speech: Array, items: int) -> Array:
        """Return the mean belief, by treating the lead as a random walk.

        The walk takes one step for each informative item, and the number of those is binomial.
        """
        from scipy.stats import binom

        informative, for_second = _evidence(language, speech)
        lead = self._lead
        steps = np.arange(items + 1)[:, None]
        if self.update == "count":
            ends_above_zero = binom.sf((steps - lead) // 2, steps, for_second)
        elif lead <= 0:
            ends_above_zero = np.zeros((items + 1, len(for_second)))
        else:
            # A walk from `lead` first reaches 0 at step n with chance (lead/n)·P(it is at 0 then).
            at_zero = binom.pmf((steps - lead) / 2, steps, for_second)
            first_hits_zero = lead / np.maximum(steps, 1) * at_zero
            ends_above_zero = 1 - first_hits_zero.cumsum(axis=0)
        step_chances = binom.pmf(steps, items, informative)
        takes_second = (step_chances * ends_above_zero).sum(axis=0)
        return _two_grammar_belief(np.clip(takes_second, 0, 1))


@rule
@dataclass
class Pearl(_Binary):
    """A rule that keeps a weight w on the second grammar, and moves it a little after each item.

    The update is w ← (memory·w + step·x)/(memory + step), where x is 1 if the item favours the
    second grammar and 0 if it favours the first. An item that favours neither is skipped.

    Args:
        weight: The starting weight of the second grammar.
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
        return _two_grammar_belief(weight)

    def expected(self, language: Tabled, prior: Array, speech: Array, items: int) -> Array:
        """Return the mean belief, whose weight approaches its limit geometrically.

        The limit is the share of informative items that favour the second grammar. On average, each
        item closes the share P(informative)·step/(memory + step) of the remaining gap.
        """
        informative, for_second = _evidence(language, speech)
        gap_kept = 1 - informative * self.step / (self.memory + self.step)
        return _two_grammar_belief(for_second + (self.weight - for_second) * gap_kept**items)


@rule
@dataclass
class Yang(_Binary):
    """A rule that keeps a weight on each of two grammars, and tries one at random on each item.

    The weights are the probabilities of being tried. The grammar that was tried is rewarded if it
    parses the item, and otherwise the other grammar is.

    Args:
        weight: The starting weight of the second grammar.
        rate: The fraction by which the weight moves towards the rewarded grammar.
    """

    citation = "Yang 2001"
    keeps_weights = True

    weight: Probability = 0.5
    rate: Probability = 0.05

    def follow(self, language: Tabled, prior: Array, items: Array, rng: Rng) -> Array:
        weight: float | Array = self.weight
        for item, chance in zip(items, rng.random(items.shape), strict=True):
            tried = np.where(chance < weight, 1, 0)
            weight = self.rewarded(language, weight, item, tried)
        return _two_grammar_belief(weight)

    def rewarded(
        self, language: Tabled, weight: float | Array, item: int | Array, tried: int | Array
    ) -> Array:
        """Return the second grammar's new weight after grammar `tried` (0 or 1) meets `item`."""
        winner = np.where(language.parses[tried, item], tried, 1 - tried)
        new_weight: Array = weight + self.rate * (winner - weight)
        return new_weight

    def expected(self, language: Tabled, prior: Array, speech: Array, items: int) -> Array:
        """Return the mean belief, whose weight approaches its limit geometrically.

        The limit is the first grammar's share of the two grammars' failures to parse.
        """
        first_fails, second_fails = (speech @ ~language.parses.T).T
        fails = first_fails + second_fails
        limit = np.divide(first_fails, fails, out=np.zeros_like(fails), where=fails > 0)
        return _two_grammar_belief(limit + (self.weight - limit) * (1 - self.rate * fails) ** items)
