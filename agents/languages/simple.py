"""A base class for a language whose learner is a function from a list of items to a grammar."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Generic, TypeVar

import numpy as np

from iterlearn.agents.beliefs import Certain
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.optional import call, fault, finite_numbers
from iterlearn.base import limits
from iterlearn.base.arrays import Array, Rng, rectangular
from iterlearn.base.errors import InputError, brief
from iterlearn.base.fields import Table, validated

Item = TypeVar("Item")


class _Start(Table):
    """The keys of `[start]`, which give the founders' grammar."""

    grammar: object


class SimpleLanguage(Language, Generic[Item]):
    """A language in which a grammar is a vector of numbers, and a lesson is a list of items.

    A subclass writes `say` and `learn`, each for one speaker at a time. An item can be anything,
    such as a pair of a meaning and a word. The lists of several teachers are joined end to end.
    The founders' vector is the key `grammar` of `[start]`. Learners have no prior.

    Example:
        >>> import iterlearn
        >>> @iterlearn.language
        ... class Vowel(iterlearn.agents.SimpleLanguage):
        ...     def say(self, grammar, items, rng):
        ...         return [rng.normal(grammar, 30) for _ in range(items)]
        ...
        ...     def learn(self, lesson, rng):
        ...         return np.median(lesson, axis=0)
        >>> iterlearn.testing.check_language(Vowel, start={"grammar": [500, 1500]})
    """

    family = Certain

    @abstractmethod
    def say(self, grammar: Array, items: int, rng: Rng) -> list[Item]:
        """Return a list of what one speaker of this `grammar` says, when asked for `items`."""

    @abstractmethod
    def learn(self, lesson: list[Item], rng: Rng) -> Array:
        """Return the grammar that one learner takes from `lesson`: a vector like the founders'."""

    def prior(self, given: object) -> Certain:
        if given is not None:
            raise InputError("is not used, since this language's learners have none. Remove it.")
        return Certain(np.zeros(0))

    def founders(self, start: Mapping[str, object]) -> Founders:
        grammar = rectangular(validated(_Start, start).grammar, 1, "grammar")
        if self.grammar_shape not in (None, grammar.shape):
            raise InputError(f"has the shape {grammar.shape}, not {self.grammar_shape}.", "grammar")
        # The first founders fix the shape that `learn` must return. The class may be frozen.
        object.__setattr__(self, "_founders_shape", grammar.shape)
        return Founders(Certain(grammar))

    @property
    def grammar_shape(self) -> tuple[int, ...] | None:
        return getattr(self, "_founders_shape", None)

    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        """Return an object array of shape (..., 1) that holds each adult's list of items."""
        speakers = adults.grammar.shape[:-1]
        lengths, lessons = np.broadcast_to(items, speakers), np.empty((*speakers, 1), object)
        for speaker in np.ndindex(speakers):
            grammar = adults.grammar[speaker]
            said = call(self, "say", grammar.copy(), int(lengths[speaker]), rng)
            if not isinstance(said, list):
                raise fault(self, "say", f"returned {brief(said)}. Return a list.", grammar)
            lessons[speaker][0] = said
        return lessons

    def posterior(self, prior: Certain, lesson: Array, rng: Rng) -> Certain:  # type: ignore[override]
        grammars = np.array([self._checked_grammar(items, rng) for items in lesson.ravel()])
        return Certain(grammars.reshape(*lesson.shape[:-1], -1))

    def _checked_grammar(self, lesson: list[Item], rng: Rng) -> Array:
        """Call `learn`, and refuse an answer that is not a grammar."""
        answer = call(self, "learn", list(lesson), rng)
        # A language that `at` makes for a later generation has never seen the founders.
        shape = self.grammar_shape or (np.asarray(answer, object).size,)
        if (grammar := finite_numbers(answer, shape)) is None:
            cure = f"Return finite numbers in the shape of the founders' grammar, {shape}."
            raise fault(self, "learn", f"returned {brief(answer)}. {cure}", lesson)
        return grammar

    def measures(self, adults: Adults, posterior: Certain) -> dict[str, Array]:
        return {}

    def weighted(self, lesson: Array, weight: float) -> Array:
        raise InputError("a list of items cannot be weighted. Remove the rule's `weight`.")

    def effort(self, items: int, choosing_by_item: bool) -> int:
        cure = "Each is kept in a list. Shorten the lessons."
        limits.within(items, limits.ITEMS_ONE_BY_ONE, "items in a lesson", cure, "teaching.items")
        return 8 * items + sum(self.grammar_shape or ())
