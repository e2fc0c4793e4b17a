"""The optional interfaces, or capabilities, that a language may have.

Other code asks for one, as in `language.offers(Counted)`, and never tests a language's class.

| Capability | What it means | What that makes possible |
|---|---|---|
| `Discrete` | Its grammars have names | Shares and survival |
| `Listed` | A belief is a vector over its grammars | Utility matrices and plug-in policies |
| `Counted` | A lesson counts sentences | Pooled teachers, and theory over lessons |
| `Rated` | It has two variants | Shocks and alignment |
| `Proportions` | A grammar is a rate for each sentence | Theory of rates |
| `Meaningful` | Sentences pair meanings with signals | `understood`, and a grammar's table |
| `Separated` | Its grammars are at fixed distances | `within`, and Theorems 1 and 2 |
| `Tabled` | It has a likelihood table | The classic rules, and transition matrices |
| `Masked` | A sentence hides some of a grammar's bits | Theory in closed form |
| `LinearNormal` | Its items and beliefs are normal | Theory of means, and Theorems 3 to 5 |
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from iterlearn.agents.beliefs import Belief, Depiction
from iterlearn.agents.dirichlet import Dirichlet
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array, Rng, multinomial, one_hot, pick, probabilities
from iterlearn.base.errors import InputError, at, suggestion
from iterlearn.base.fields import Label, Probability, Table, validated


class Mix(NamedTuple):
    """The indices of the grammars that founders may hold, and the probability of each."""

    grammars: Array
    chances: Array


class Start(Table):
    """The keys of `[start]` for named grammars: one `grammar` for all, or `shares` of several."""

    grammar: Label | None = None
    shares: dict[str, Probability] | list[Probability] | None = None


class Discrete(Language):
    """A language with a finite number of named grammars, each represented by its index."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of grammars."""

    @abstractmethod
    def name(self, grammar: int) -> str:
        """Return the name of the grammar with this index."""

    @abstractmethod
    def index(self, name: str) -> int:
        """Return the index of the grammar with this name, or raise InputError."""

    def founders(self, start: Mapping[str, object]) -> Founders:
        return Founders(self.shares(validated(Start, start)))

    def shares(self, start: Start) -> Mix:
        """Read from `[start]` which grammars the founders may hold, and with what probabilities."""
        if (start.grammar is None) == (start.shares is None):
            raise InputError(
                f'needs either `grammar` or `shares`, as in grammar = "{self.name(0)}".'
            )
        if isinstance(start.shares, list):
            if len(start.shares) != self.size:
                problem = f"has {len(start.shares)} entries. Give one for each of {self.size:,}"
                raise InputError(f"{problem} grammars, or a table by their names.", "shares")
            chances = probabilities(start.shares, 1, "shares")
            return Mix(np.flatnonzero(chances), chances[chances > 0])
        by_name = start.shares if start.shares is not None else {str(start.grammar): 1.0}
        with at("grammar" if start.shares is None else "shares"):
            grammars = np.array([self.index(name) for name in by_name])
        chances = probabilities(list(by_name.values()), 1, "shares")
        return Mix(grammars[chances > 0], chances[chances > 0])

    def found(self, founders: Founders, count: int, rng: Rng) -> Belief:
        """Draw a grammar for each of `count` founders, and return beliefs that are sure of it."""
        grammars, chances = founders.belief
        boundaries = chances.cumsum()[:-1]
        drawn = boundaries.searchsorted(rng.random(count), "right")
        return self.point(grammars[drawn])

    def measures(self, adults: Adults, posterior: Belief) -> dict[str, Array]:
        return {}


class Listed(Discrete):
    """A language with few enough grammars to list, so a belief has the shape (..., grammars)."""

    grammars: Sequence[str]

    @cached_property
    def size(self) -> int:
        return len(self.grammars)

    def name(self, grammar: int) -> str:
        return self.grammars[grammar]

    def index(self, name: str) -> int:
        """Return the index of the named grammar. Case is ignored if that leaves one match."""
        if name in self.grammars:
            return self.grammars.index(name)
        matches = [i for i, known in enumerate(self.grammars) if known.lower() == name.lower()]
        if len(matches) != 1:
            raise InputError(f"unknown grammar {name!r}. {suggestion(name, self.grammars)}")
        return matches[0]

    def draw(self, choice: Array, rng: Rng) -> Array:
        return pick(choice, rng)

    def unpack(self, packed: Array) -> Array:
        return packed

    def point(self, grammar: Array) -> Array:
        return one_hot(grammar, self.size)

    def summarise(self, belief: Array) -> Array:
        return np.asarray(belief)

    @property
    def depiction(self) -> Depiction:
        return Depiction("listed")

    def default_classes(self) -> Mapping[str, Array]:
        """Map each class's name to its grammars' indices, for a scenario that names no classes."""
        return {}

    def default_utility(self) -> Array | None:
        """Return the (grammars, grammars) matrix that the `utility` policy uses by default."""
        return None

    def costly_speech(self, lesson: Array) -> Array | None:
        """Return the share of a learner's speech that incurs the `utility` policy's `cost`.

        The result has the shape (..., grammars), with a share for each grammar that the learner
        might adopt after `lesson`. It is None if the language has no costly sentences.
        """
        return None


class Counted(Language):
    """A language whose items come from a list of sentences.

    A lesson holds how often each sentence was heard, and has the shape (..., sentences).
    """

    @property
    @abstractmethod
    def sentence_names(self) -> Sequence[str]:
        """The names of the sentences, in the order in which a lesson counts them."""

    @abstractmethod
    def speech(self, adults: Adults) -> Array:
        """Return each adult's probability of saying each sentence, of shape (..., sentences)."""

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        return self.hear(self.speech(adults), items, rng)

    def hear(self, speech: Array, items: int | Array, rng: Rng) -> Array:
        """Draw `items` sentences with the probabilities in `speech`, and return their counts.

        Both `speech` and the result have the shape (..., sentences).
        """
        return multinomial(items, speech, rng)

    @property
    def marked_sentence(self) -> int | None:
        """The index of the sentence whose probability is measured as `rate`, or None."""
        return None

    @property
    def rate_measures(self) -> Mapping[str, int]:
        """A mapping from the name of each rate measure to the sentence whose rate it averages."""
        return {} if self.marked_sentence is None else {"rate": self.marked_sentence}

    def effort(self, items: int, choosing_by_item: bool) -> int:
        return len(self.sentence_names)


class Proportions(Counted):
    """A language whose grammars are vectors of sentence probabilities, with Dirichlet beliefs."""

    @abstractmethod
    def dirichlet(self, packed: Array) -> Dirichlet:
        """Convert stored belief parameters to Dirichlet distributions over sentence rates."""


class Rated(Counted):
    """A language with two variants, of which the second is called the marked one.

    A speaker's rate is its probability of using the marked variant. Shocks and alignment can change
    that rate.
    """

    rate_field: ClassVar[str]  # where the rate is stored: "grammar", or the name of a trait
    rate_label: ClassVar[str] = "rate of the marked variant"  # what pictures call the rate

    @abstractmethod
    def marked_rate(self, adults: Adults) -> Array:
        """Return each adult's probability of using the marked variant."""

    @property
    def marked_sentence(self) -> int:
        return 1

    def speech(self, adults: Adults) -> Array:
        rate = self.marked_rate(adults)
        return np.stack([1 - rate, rate], axis=-1)

    def hear(self, speech: Array, items: int | Array, rng: Rng) -> Array:
        marked = rng.binomial(items, np.clip(speech[..., 1], 0, 1))
        return np.stack([items - marked, marked], axis=-1).astype(float)

    def measures(self, adults: Adults, posterior: Belief) -> dict[str, Array]:
        return {"rate": self.marked_rate(adults).mean(axis=1)}

    def recorded(self, adults: Adults, lesson: Array | None) -> dict[str, Array]:
        # With the count of marked items, a plot can rebuild the whole posterior.
        rate = self.marked_rate(adults)
        marked = np.full(len(rate), np.nan) if lesson is None else lesson[:, 1]
        return {**adults.traits, "rate": rate, "marked": marked}


class Separated(Discrete):
    """A language in which each grammar has fixed sentence probabilities.

    That makes it possible to measure the distance between two grammars.
    """

    @property
    @abstractmethod
    def sentence_count(self) -> int:
        """The number of different sentences."""

    @abstractmethod
    def near(self, grammars: Array, targets: Array, delta: float) -> Array:
        """Return whether each of `grammars` is within `delta` of any of the `targets`.

        Both arrays hold grammars' indices, and the result has the shape of `grammars`. The distance
        is the total variation between two grammars' sentence probabilities.
        """

    @abstractmethod
    def separation(self, kept: Array) -> float:
        """Return the least squared root-sine distance between a `kept` grammar and any other.

        `kept` holds grammars' indices, and the others are the grammars that are not among them.
        """


class Tabled(Listed, Counted, Separated):
    """A language with a likelihood table, of shape (grammars, sentences).

    `table[g, s]` is the probability that grammar g produces sentence s, and `parses[g, s]` says
    whether that probability is above 0.
    """

    table: Array
    parses: Array

    @property
    def spoken_table(self) -> Array:
        """The table by which grammars really speak, whereas learners assume `table`."""
        return self.table

    @property
    def parameter_table(self) -> Array | None:
        """Each grammar's parameters as 0s and 1s, of shape (grammars, parameters), or None."""
        return None

    @cached_property
    def after_flip(self) -> Array:
        """The index of the grammar that results when one parameter of a grammar is flipped.

        The shape is (grammars, parameters). Where the language lists no such grammar, the entry is
        the index of the grammar itself.
        """
        assert self.parameter_table is not None
        index_of = {row.tobytes(): index for index, row in enumerate(self.parameter_table)}
        results = np.empty(self.parameter_table.shape, int)
        for grammar, parameter in np.ndindex(results.shape):
            flipped = self.parameter_table[grammar].copy()
            flipped[parameter] = 1 - flipped[parameter]
            results[grammar, parameter] = index_of.get(flipped.tobytes(), grammar)
        return results

    @property
    def sentence_count(self) -> int:
        return len(self.sentence_names)

    @abstractmethod
    def unparsed(self, prior: Array, lesson: Array) -> Array:
        """Count the items of each lesson that each grammar cannot parse.

        `lesson` has the shape (..., sentences), and the result (..., grammars). The count is
        infinite for a grammar whose prior probability is 0.
        """


class Meaningful(Tabled):
    """A language whose sentences pair a meaning with a signal, so a hearer can misunderstand.

    `understanding[g, s]` is the probability that a hearer with grammar g recovers the meaning of
    sentence s from its signal.
    """

    meaning_names: Sequence[str]
    understanding: Array


class Masked(Separated):
    """A language whose grammars are strings of `bits` bits, with a uniform prior.

    A sentence shows the speaker's grammar with `hidden` of its bits left out.
    """

    bits: int
    hidden: int

    @abstractmethod
    def never_revealed(self, items: int) -> Array:
        """Return the probability that exactly n bits stay hidden throughout a lesson.

        The lesson has `items` items. The result has an entry for each n from 0 to `hidden`.
        """

    @abstractmethod
    def near_at(self, apart: Array, delta: float) -> Array:
        """Return whether grammars that differ in `apart` bits are near each other.

        They are near if their speech is within `delta` in total variation. The result has the shape
        of `apart`.
        """


class LinearNormal(Language):
    """A language whose grammar h is a number or a vector, about which beliefs are normal.

    An item is h·x, for an input x, plus normal noise whose variance is `noise`.
    """

    noise: float
    dimensions: int  # the number of entries in h
    random_inputs: ClassVar[bool]  # True if x is standard normal, and False if it is always 1

    founders_choose = True
    measures_posterior = True

    @property
    def grammar_shape(self) -> tuple[int, ...]:
        return (self.dimensions,) if self.random_inputs else ()
