"""Languages with named grammars, of which a speaker holds one."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Adults, Founders, Language
from iterlearn.base.arrays import Array, Rng, one_hot, pick, probabilities
from iterlearn.base.errors import InputError, at, suggestion
from iterlearn.base.fields import Label, Probability, Table, validated


class Shares(NamedTuple):
    """The grammars that founders may hold, and the chance of each."""

    grammars: Array
    chances: Array


class Start(Table):
    grammar: Label | None = None
    shares: dict[str, Probability] | None = None


class Discrete(Language):
    """A grammar is an index. The engines measure shares and survival for every such language."""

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

    def shares(self, start: Start) -> Shares:
        if (start.grammar is None) == (start.shares is None):
            raise InputError(
                f'needs either `grammar` or `shares`, as in grammar = "{self.name(0)}".'
            )
        given = start.shares if start.shares is not None else {str(start.grammar): 1.0}
        with at("grammar" if start.shares is None else "shares"):
            grammars = np.array([self.index(name) for name in given])
        chances = probabilities(list(given.values()), 1, "shares")
        return Shares(grammars[chances > 0], chances[chances > 0])

    def found(self, founders: Founders, count: int, rng: Rng) -> Belief:
        grammars, chances = founders.belief
        return self.point(grammars[chances.cumsum()[:-1].searchsorted(rng.random(count), "right")])

    def measures(self, adults: Adults, posterior: Any) -> dict[str, Array]:
        return {}

    def near(self, grammars: Array, targets: Array, delta: float) -> Array:
        """Whether each grammar is within total variation `delta` of one of the targets."""
        raise InputError("needs a language with a fixed table of grammars. Remove it.")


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

    def default_utility(self) -> Array | None:
        """The matrix that the `utility` policy uses when it is given none."""
        return None

    def effort_of_speech(self, lesson: Array) -> Array | None:
        """By grammar, the share of speech to which a production `cost` applies."""
        return None
