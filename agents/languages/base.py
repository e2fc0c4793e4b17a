"""The base class of all languages, and their registry.

Methods take arrays with any leading axes, so the same code serves one learner or a whole
population. In the shapes that docstrings give, "..." stands for those axes.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np

from iterlearn.agents.beliefs import Belief, Depiction, Distribution
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.base.overrides import overridden
from iterlearn.base.reading import notice
from iterlearn.base.registry import Kind, Registry

Capability = TypeVar("Capability", bound="Language")

# A language's `prior` method may return any object. That object is only handed back to the same
# language or to a rule, whose methods declare the class that they expect.
Prior: TypeAlias = Any

# A posterior or a choice, as a parameter. It is an array in some languages and a `Distribution`
# in others. A subclass declares the one that it expects, which `Belief` here would forbid.
AnyBelief: TypeAlias = Any

# Optional methods, with their parameters. A subclass may use one of these names for a key or for
# a helper of its own, so a member counts only if it can be called with these arguments.
_OPTIONAL_METHODS = {
    "join_lessons": ("parts", "rng"),
    "grammar_name": ("grammar",),
    "grammar_colour": ("grammar",),
}


class Language(ABC):
    """A set of grammars, with the way that each produces items and that learners infer them.

    A subclass sets `family` and writes five methods: `prior`, `founders`, `speak`, `posterior`
    and `measures`. A lesson is an array of the counts or sums that a learner needs, and the
    lessons of two teachers add up unless `join_lessons` says otherwise.
    docs/how-to/own-language.md has an example. `SimpleLanguage` needs only two methods.
    """

    # The class of its posteriors. A language whose posteriors are plain vectors has none.
    family: ClassVar[type[Distribution]]
    # Whether founders apply their policy to the belief in `[start]`, rather than sampling it.
    founders_choose: ClassVar[bool] = False
    # Whether the built-in `measures` method reads its `posterior` argument.
    measures_posterior: ClassVar[bool] = False
    # The cost of one posterior, in units of one vectorised arithmetic step.
    slowness: ClassVar[int] = 1
    # The value that the key `prior` takes by default, for reports and the explorer to show.
    usual_prior: ClassVar[object] = None
    # What a legend calls the number that `grammar_colour` returns.
    colour_label: ClassVar[str] = "grammar"

    @abstractmethod
    def prior(self, given: object) -> Prior:
        """Build a prior from `given`, the value of a learner type's `prior` key, or None."""

    @abstractmethod
    def founders(self, start: Mapping[str, object]) -> Founders:
        """Build the founders from `start`, which holds the keys of the `[start]` table."""

    @abstractmethod
    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        """Draw a lesson of `items` items from each of the `adults`, using `rng`.

        `items` is one length for all, or an array with a length for each speaker. The result has
        the same leading axes as `adults`.
        """

    @abstractmethod
    def posterior(self, prior: Prior, lesson: Array) -> Belief:
        """Return the belief of a learner with this `prior` after each `lesson`.

        A subclass that learns at random adds the parameter `rng`, and then has no theory.
        """

    @abstractmethod
    def measures(self, adults: Adults, posterior: AnyBelief) -> dict[str, Array]:
        """Return the language's own measures by name, each of shape (populations,).

        The leading axes of `adults` and `posterior` are (populations, seats).
        """

    def join_lessons(self, parts: Array, rng: Rng) -> Array:
        """Join what one learner heard, of shape (parts, ...), into one lesson of shape (...).

        There is a part for each teacher. In conversation the parts are the lesson so far and then
        the new item. Raise InputError if such lessons cannot be joined.
        """
        return np.asarray(parts.sum(axis=0))

    # These methods describe the speakers' traits and the language's capabilities.

    @property
    def trait_names(self) -> tuple[str, ...]:
        """The names of the traits, which are the numbers that a speaker keeps besides its grammar.

        `founders` gives their first values and `learned_traits` a new learner's. They then
        appear in `adults.traits`, and as attributes of each `Learner`.
        """
        return ("rate",) if "learned_rate" in self.overrides else ()

    @property
    def grammar_shape(self) -> tuple[int, ...] | None:
        """The array shape of one numeric grammar, or None if that is not declared.

        It is used to check a grammar that a scenario gives.
        """
        return None

    def learned_traits(self, lesson: Array) -> Mapping[str, Array]:
        """Return the traits that learners take from `lesson`, by name, with a value for each."""
        rate = self.learned_rate(lesson)
        return {} if rate is None else {"rate": rate}

    def learned_rate(self, lesson: Array) -> Array | None:
        """Return the rate that each learner takes from its `lesson`, or None if it keeps none.

        If a language's only trait is `rate`, it can override this one method in place of
        `trait_names` and `learned_traits`.
        """
        return None

    def offers(self, capability: type[Capability]) -> Capability | None:
        """Return the language as a `capability` from `capabilities.py`, or None if it lacks it."""
        return self if isinstance(self, capability) else None

    def offering(self, capability: type[Capability]) -> Capability:
        """Return the language as a `capability` that it is known to have, or raise TypeError."""
        offered = self.offers(capability)
        if offered is None:
            raise TypeError(f"{type(self).__name__} is not {capability.__name__}")
        return offered

    @cached_property
    def overrides(self) -> frozenset[str]:
        """The names of the methods that a user has replaced, in a subclass or on this object.

        Faster code paths and theory check this, so that they never skip a user's code.
        """
        cls = self.__class__
        callables = [name for name, value in vars(self).items() if callable(value)]
        names = overridden(cls).union(name for name in callables if hasattr(cls, name))
        return names - _unfitting(self)

    # These methods handle beliefs and grammars. Their defaults suit any `family`.

    def draw(self, choice: AnyBelief, rng: Rng) -> Array:
        """Draw one grammar for each learner from the `choice` that its policy returned."""
        grammars: Array = choice.draw(rng)
        return grammars

    def unpack(self, packed: Array) -> Belief:
        """Return the beliefs whose parameters are stored in the array `packed`."""
        return self.family.unpack(packed)

    def point(self, grammar: Array) -> Belief:
        """Return, for each `grammar`, the belief that gives it all the probability."""
        return self.family.point(grammar)

    def found(self, founders: Founders, count: int, rng: Rng) -> Belief:
        """Create the starting beliefs of `count` founders, along a first axis of that length."""
        packed = np.asarray(founders.belief)
        return self.unpack(np.broadcast_to(packed, (count, *packed.shape)))

    def weighted(self, lesson: Array, weight: float) -> Array:
        """Return the lesson as it would be if each item had been heard `weight` times."""
        return lesson * weight

    def may_fail(self, prior: Prior, mixed: bool) -> bool:
        """Say whether a lesson could ever fit none of the grammars that the prior allows.

        `mixed` says whether the items of one lesson may come from several grammars.
        """
        return False

    def unexplained(self, prior: Prior, lesson: Array, posterior: AnyBelief) -> Array:
        """Return, for each lesson, whether it fits none of the grammars that the prior allows.

        This is called only if `may_fail` is true.
        """
        raise NotImplementedError

    # These methods give other forms of the language, and estimate its costs.

    def at(self, generation: int) -> "Language":
        """Return the language as it is in that generation, for one that changes over time."""
        return self

    def prepared(self, mixed: bool) -> "Language":
        """Return the form of the language that a run should use, which is usually itself.

        `mixed` says whether the items of one lesson may come from several grammars.
        """
        return self

    def compiled(self) -> "Language":
        """Return a faster, compiled form of the language for the array engine, if it has one."""
        return self

    def effort(self, items: int, choosing_by_item: bool) -> int:
        """Estimate the memory that one lesson of `items` items needs, as a count of numbers.

        `choosing_by_item` says whether speakers draw a new grammar for every item. A language
        raises an error here if the lesson is too long for it.
        """
        return 4

    def posterior_work(self, prior: Prior) -> int:
        """Estimate the cost of one posterior, so that theory can refuse a job that is too big.

        The unit is one vectorised arithmetic step.
        """
        return self.slowness

    # These methods say how learners are recorded and plotted.

    def summarise(self, belief: AnyBelief) -> Array:
        """Return each learner's belief as the vector of numbers that is recorded for it."""
        summary: Array = belief.summary()
        return summary

    @property
    def depiction(self) -> Depiction:
        """A description of the vector from `summarise`, which tells plots how to draw it."""
        return self.family.depiction

    def grammar_name(self, grammar: Array) -> str:
        """Return the text that stands for one `grammar`, where that is a number or a vector."""
        return ", ".join(f"{number:.4g}" for number in np.ravel(grammar))

    def grammar_colour(self, grammar: Array) -> float:
        """Return the number by which pictures colour a `grammar`. `colour_label` names it."""
        return float(np.ravel(grammar)[0])

    def recorded(self, adults: Adults, lesson: Array | None) -> dict[str, Array]:
        """Return extra columns for `learners.parquet` by name, each with a value for each adult.

        `lesson` has a row for each adult, which is NaN if that adult heard no lesson.
        """
        return dict(adults.traits)


def _unfitting(instance: Language) -> set[str]:
    """Return the optional methods' names that this language uses for something else."""
    names = set()
    for name, parameters in _OPTIONAL_METHODS.items():
        try:
            # The class is asked first, so that a user's property of this name is not run.
            is_property = isinstance(getattr(type(instance), name), property | cached_property)
            if not is_property and inspect.signature(getattr(instance, name)).bind(*parameters):
                continue
        except (TypeError, ValueError):
            pass
        names.add(name)
    return names


def _make(kind: Kind, keys: dict[str, object]) -> Language:
    """Build a registered language from the keys of a scenario's `[language]` table."""
    instance = kind.maker(**keys)
    if not isinstance(instance, Language):
        raise InputError(f"the {kind} must give a Language, such as Finite(...), not {instance!r}.")
    for name in sorted(_unfitting(instance)):
        if inspect.isfunction(getattr(type(instance), name)) and name not in vars(instance):
            parameters = ", ".join(("self", *_OPTIONAL_METHODS[name]))
            notice(f"iterlearn calls the {kind}'s `{name}` only if it takes ({parameters}).")
    return instance


language: Registry[Language] = Registry(
    "language",
    _make,
    doc="""Register a function that returns a `Language`, or a subclass of one.

    Its parameters, or annotated fields, become keys of `[language]`.

    Args:
        name: What scenarios call it. By default, the function's or class's name in lower case.

    Example:
        >>> from iterlearn.agents import Finite
        >>> @iterlearn.language
        ... def coin(error=0.1):
        ...     return Finite(["heads", "tails"], [[1 - error, error], [error, 1 - error]])
        >>> iterlearn.testing.check_language(coin, start={"grammar": "heads"})
    """,
)
