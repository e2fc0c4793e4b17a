"""What a language must provide. Every method takes arrays with any leading axes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from iterlearn.agents.beliefs import Belief, Depiction, Distribution
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.base.overrides import overridden
from iterlearn.base.registry import Kind, Registry

Capability = TypeVar("Capability", bound="Language")


class Language(ABC):
    """The grammars, how each produces items, and how a belief is updated.

    A subclass sets `family` and writes five methods: `prior`, `founders`, `speak`, `posterior`
    and `measures`. A lesson is an array of sufficient statistics, and the lessons of two teachers
    add up. docs/extending.md has a whole example.
    """

    family: ClassVar[type[Distribution]]  # of the posterior, unless that is a plain vector
    founders_choose: ClassVar[bool] = False  # whether founders apply their policy to `[start]`
    measures_posterior: ClassVar[bool] = False  # whether a built-in `measures` reads it
    slowness: ClassVar[int] = 1  # of one posterior, in units of a vectorised arithmetic step
    usual_prior: ClassVar[object] = None  # the numbers that an absent `prior` stands for

    @abstractmethod
    def prior(self, given: Any) -> Any:
        """The prior for a learner type's `prior` key. `given` is None if the key is absent."""

    @abstractmethod
    def founders(self, start: Mapping[str, Any]) -> Founders:
        """The founders that `start`, the keys of `[start]`, describes."""

    @abstractmethod
    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        """A lesson of `items` from each of the `adults`, drawn with `rng`."""

    @abstractmethod
    def posterior(self, prior: Any, lesson: Array) -> Belief:
        """The belief of a learner with that `prior` after each `lesson`."""

    @abstractmethod
    def measures(self, adults: Adults, posterior: Any) -> dict[str, Array]:
        """Each measure by population. `adults` and `posterior` lead with population and seat."""

    # What it keeps, and what it can do.

    @property
    def trait_names(self) -> tuple[str, ...]:
        """The numbers that a speaker keeps besides its grammar, by name.

        `founders` gives their first values and `learned_traits` a new learner's. They then
        appear in `adults.traits`, and as attributes of each `Learner`.
        """
        return ("rate",) if "learned_rate" in self.overrides else ()

    @property
    def grammar_shape(self) -> tuple[int, ...] | None:
        """Of a grammar that is numbers, so that one which a scenario gives can be checked."""
        return None

    def learned_traits(self, lesson: Array) -> Mapping[str, Array]:
        """Each trait of the learners who heard `lesson`."""
        rate = self.learned_rate(lesson)
        return {} if rate is None else {"rate": rate}

    def learned_rate(self, lesson: Array) -> Array | None:
        """Override this in place of the last two, if the only trait is a `rate`."""
        return None

    def offers(self, capability: type[Capability]) -> Capability | None:
        """The language as one of the interfaces in `capabilities.py`, or None."""
        return self if isinstance(self, capability) else None

    def offering(self, capability: type[Capability]) -> Capability:
        """As `offers`, for code that has made sure of the `capability` beforehand."""
        offered = self.offers(capability)
        if offered is None:
            raise TypeError(f"{type(self).__name__} is not {capability.__name__}")
        return offered

    @cached_property
    def overrides(self) -> frozenset[str]:
        """The methods that a plug-in has replaced. Shortcuts and theory must not skip them."""
        patched = [name for name, value in vars(self).items() if callable(value)]
        return overridden(self.__class__).union(n for n in patched if hasattr(self.__class__, n))

    # Beliefs and grammars. The defaults suit any `family`.

    def draw(self, choice: Any, rng: Rng) -> Array:
        """A grammar from each `choice` that a policy returned."""
        return choice.draw(rng)  # type: ignore[no-any-return]

    def unpack(self, packed: Array) -> Belief:
        """The beliefs that an array stands for."""
        return self.family.unpack(packed)

    def point(self, grammar: Array) -> Belief:
        """The belief that is sure of a `grammar`."""
        return self.family.point(grammar)

    def found(self, founders: Founders, count: int, rng: Rng) -> Belief:
        """The posteriors of `count` founders."""
        packed = np.asarray(founders.belief)
        return self.unpack(np.broadcast_to(packed, (count, *packed.shape)))

    def weighted(self, lesson: Array, weight: float) -> Array:
        """The lesson if each item counted `weight` times."""
        return lesson * weight

    def may_fail(self, prior: Any, mixed: bool) -> bool:
        """Whether a lesson can fit none of the grammars that the prior allows."""
        return False

    def unexplained(self, prior: Any, lesson: Array, posterior: Any) -> Array:
        """Whether each lesson did so. Asked only of a language that may fail."""
        raise NotImplementedError

    # Other forms of the language.

    def at(self, generation: int) -> "Language":
        """The language as that generation hears it. Only `Spec.at` asks."""
        return self

    def prepared(self, mixed: bool) -> "Language":
        """The form to run with. In a `mixed` lesson, items come from several grammars."""
        return self

    def compiled(self) -> "Language":
        """The same language with compiled kernels behind its hot steps, for the array engine."""
        return self

    def effort(self, items: int, choosing_by_item: bool) -> int:
        """Roughly how many numbers one lesson needs at once. Refuses one that is too long."""
        return 4

    def posterior_work(self, prior: Any) -> int:
        """What theory is charged for one posterior from that prior."""
        return self.slowness

    # Records and pictures.

    def summarise(self, belief: Any) -> Array:
        """A belief as the one vector that is recorded."""
        return belief.summary()  # type: ignore[no-any-return]

    @property
    def depiction(self) -> Depiction:
        """How pictures read that vector."""
        return self.family.depiction

    def recorded(self, adults: Adults, lesson: Array | None) -> dict[str, Array]:
        """More columns for `learners.parquet`. `lesson` is NaN where a seat heard none."""
        return dict(adults.traits)


def _make(kind: Kind, keys: dict[str, Any]) -> Language:
    made = kind.maker(**keys)
    if not isinstance(made, Language):
        raise InputError(f"the {kind} must give a Language, such as Finite(...), not {made!r}.")
    return made


language: Registry[Language] = Registry(
    "language",
    _make,
    doc="""Register a function that returns a `Language`, or a subclass of one.

    Its parameters, or annotated fields, become keys of `[language]`.

    Args:
        name: Its `kind` in scenarios. By default, its own name in lower case.

    Example:
        >>> from iterlearn.agents import Finite
        >>> @iterlearn.language
        ... def coin(error=0.1):
        ...     return Finite(["heads", "tails"], [[1 - error, error], [error, 1 - error]])
        >>> iterlearn.testing.check_language(coin, start={"grammar": "heads"})
    """,
)
