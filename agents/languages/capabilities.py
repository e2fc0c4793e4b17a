"""What some languages can do. Code elsewhere asks `language.offers(Counted)`, never for a class.

| Capability | Promises | Which opens |
|---|---|---|
| `Discrete` | Named grammars | Shares and survival |
| `Listed` | A belief is a vector over them | Utility matrices and plug-in policies |
| `Counted` | A lesson counts sentences | Pooled teachers, and theory over lessons |
| `Rated` | Two variants | Shocks and alignment |
| `Proportions` | A grammar is a rate for each sentence | Theory of rates |
| `Meaningful` | Sentences pair meanings with signals | `understood`, and a grammar's table |
| `Separated` | Distances between grammars | `within`, and Theorems 1 and 2 |
| `Tabled` | A likelihood table | The classic rules, and transition matrices |
| `Masked` | Bits of which some are hidden | Theory in closed form |
| `LinearNormal` | Normal items and beliefs | Theory of means, and Theorems 3 to 5 |
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from iterlearn.agents.beliefs import Belief, Depiction
from iterlearn.agents.dirichlet import Dirichlet
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array, Rng, multinomial, one_hot, pick, probabilities
from iterlearn.base.errors import InputError, at, suggestion
from iterlearn.base.fields import Label, Probability, Table, validated


class Mix(NamedTuple):
    """The grammars that founders may hold, and the chance of each."""

    grammars: Array
    chances: Array


class Start(Table):
    grammar: Label | None = None
    shares: dict[str, Probability] | None = None


class Discrete(Language):
    """A grammar is an index."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of grammars."""

    @abstractmethod
    def name(self, grammar: int) -> str: ...

    @abstractmethod
    def index(self, name: str) -> int: ...

    def founders(self, start: Mapping[str, Any]) -> Founders:
        return Founders(self.shares(validated(Start, start)))

    def shares(self, start: Start) -> Mix:
        if (start.grammar is None) == (start.shares is None):
            raise InputError(
                f'needs either `grammar` or `shares`, as in grammar = "{self.name(0)}".'
            )
        given = start.shares if start.shares is not None else {str(start.grammar): 1.0}
        with at("grammar" if start.shares is None else "shares"):
            grammars = np.array([self.index(name) for name in given])
        chances = probabilities(list(given.values()), 1, "shares")
        return Mix(grammars[chances > 0], chances[chances > 0])

    def found(self, founders: Founders, count: int, rng: Rng) -> Belief:
        grammars, chances = founders.belief
        return self.point(grammars[chances.cumsum()[:-1].searchsorted(rng.random(count), "right")])

    def measures(self, adults: Adults, posterior: Any) -> dict[str, Array]:
        return {}


class Listed(Discrete):
    """Few enough grammars to list, so a belief is a plain vector over them."""

    grammars: Sequence[str]

    @cached_property
    def size(self) -> int:
        return len(self.grammars)

    def name(self, grammar: int) -> str:
        return self.grammars[grammar]

    def index(self, name: str) -> int:
        if name in self.grammars:
            return self.grammars.index(name)
        alike = [i for i, known in enumerate(self.grammars) if known.lower() == name.lower()]
        if len(alike) != 1:
            raise InputError(f"unknown grammar {name!r}. {suggestion(name, self.grammars)}")
        return alike[0]

    def draw(self, choice: Any, rng: Rng) -> Array:
        return pick(choice, rng)

    def unpack(self, packed: Array) -> Array:
        return packed

    def point(self, grammar: Array) -> Array:
        return one_hot(grammar, self.size)

    def summarise(self, belief: Any) -> Array:
        return np.asarray(belief)

    @property
    def depiction(self) -> Depiction:
        return Depiction("listed")

    def default_classes(self) -> Mapping[str, Array]:
        """The grammars of each class, where the scenario names no classes."""
        return {}

    def default_utility(self) -> Array | None:
        """The matrix that the `utility` policy uses when it is given none."""
        return None

    def costly_speech(self, lesson: Array) -> Array | None:
        """By grammar, the share of speech to which a production `cost` applies."""
        return None


class Counted(Language):
    """A language whose items are sentences from a list, so that a lesson is their counts."""

    @property
    @abstractmethod
    def sentence_names(self) -> Sequence[str]: ...

    @abstractmethod
    def speech(self, adults: Adults) -> Array:
        """Each adult's chance of each sentence."""

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        return self.hear(self.speech(adults), items, rng)

    def hear(self, speech: Array, items: int | Array, rng: Rng) -> Array:
        """The counts of that many items, each drawn with the chances in `speech`."""
        return multinomial(items, speech, rng)

    @property
    def marked_sentence(self) -> int | None:
        """The sentence whose chance is the measure `rate`, if there is one."""
        return None

    @property
    def rate_measures(self) -> Mapping[str, int]:
        """The measures that are the mean chance of a sentence, with that sentence."""
        return {} if self.marked_sentence is None else {"rate": self.marked_sentence}

    def effort(self, items: int, choosing_by_item: bool) -> int:
        return len(self.sentence_names)


class Proportions(Counted):
    """A grammar is the chances of the sentences themselves, and beliefs are Dirichlet."""

    @abstractmethod
    def dirichlet(self, packed: Array) -> Dirichlet:
        """Packed beliefs as distributions over the chances of the sentences."""


class Rated(Counted):
    """Two variants, of which the second is marked. Shocks and alignment move a speaker's rate."""

    rate_field: ClassVar[str]  # "grammar", or the trait that holds that rate

    @abstractmethod
    def marked_rate(self, adults: Adults) -> Array:
        """Each adult's chance of the marked variant."""

    @property
    def marked_sentence(self) -> int:
        return 1

    def speech(self, adults: Adults) -> Array:
        rate = self.marked_rate(adults)
        return np.stack([1 - rate, rate], axis=-1)

    def hear(self, speech: Array, items: int | Array, rng: Rng) -> Array:
        marked = rng.binomial(items, np.clip(speech[..., 1], 0, 1))
        return np.stack([items - marked, marked], axis=-1).astype(float)

    def measures(self, adults: Adults, posterior: Any) -> dict[str, Array]:
        return {"rate": self.marked_rate(adults).mean(axis=1)}

    def recorded(self, adults: Adults, lesson: Array | None) -> dict[str, Array]:
        # The counts let a plot rebuild a posterior that its summary only outlines.
        rate = self.marked_rate(adults)
        marked = np.full(len(rate), np.nan) if lesson is None else lesson[:, 1]
        return {**adults.traits, "rate": rate, "marked": marked}


class Separated(Discrete):
    """Each grammar always speaks alike, so there are distances between them."""

    @property
    @abstractmethod
    def sentence_count(self) -> int: ...

    @abstractmethod
    def near(self, grammars: Array, targets: Array, delta: float) -> Array:
        """Whether each grammar is within total variation `delta` of one of the targets."""

    @abstractmethod
    def separation(self, kept: Array) -> float:
        """The least squared root-sine distance from a kept grammar to any other."""


class Tabled(Listed, Counted, Separated):
    """`table[g, s]` is grammar g's chance of sentence s, and `parses` where that is above 0."""

    table: Array
    parses: Array

    @property
    def spoken_table(self) -> Array:
        """How the grammars really speak, where learners only assume `table`."""
        return self.table

    @property
    def sentence_count(self) -> int:
        return len(self.sentence_names)

    @abstractmethod
    def unparsed(self, prior: Array, lesson: Array) -> Array:
        """How many items each grammar cannot parse: infinitely many if the prior rules it out."""


class Meaningful(Tabled):
    """A sentence is a signal for one of some `meaning_names`, so a hearer may understand it."""

    meaning_names: Sequence[str]
    understanding: Array  # by a hearer's grammar and a sentence, its chance of the right meaning


class Masked(Separated):
    """A grammar is some `bits`, a sentence shows all but `hidden` of them, and priors are flat."""

    bits: int
    hidden: int

    @abstractmethod
    def never_revealed(self, items: int) -> Array:
        """The chance that n bits are hidden in every item, for n = 0 … `hidden`."""

    @abstractmethod
    def near_at(self, apart: Array, delta: float) -> Array:
        """Whether grammars that many bits apart are within `delta` in total variation."""


class LinearNormal(Language):
    """An item is h·x plus normal noise of variance `noise`, and beliefs about h are normal."""

    noise: float
    dimensions: int  # of h
    random_inputs: ClassVar[bool]  # x is standard normal, or else always 1

    founders_choose = True
    measures_posterior = True

    @property
    def grammar_shape(self) -> tuple[int, ...]:
        return (self.dimensions,) if self.random_inputs else ()
