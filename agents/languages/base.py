"""What a language must provide. Every method takes arrays with any leading axes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from iterlearn.agents.beliefs import Belief, Distribution
from iterlearn.base.arrays import Array, Rng, multinomial
from iterlearn.base.errors import InputError
from iterlearn.base.registry import Kind, Registry


class Adults(NamedTuple):
    """What speakers need in order to speak.

    `choice` is the packed distribution that they choose grammars from. It is given only when
    they choose anew for every item. `rate` is for languages whose speakers keep one.
    """

    grammar: Array
    choice: Array | None = None
    rate: Array | None = None

    def take(self, index: Any) -> "Adults":
        grammar, choice, rate = self
        return Adults(
            grammar[index],
            None if choice is None else choice[index],
            None if rate is None else rate[index],
        )


class Founders(NamedTuple):
    """What a `[start]` table says: a belief to take a grammar from, and perhaps a rate."""

    belief: Any
    rate: float | None = None


class Language(ABC):
    """The grammars, how each produces items, and how a belief is updated.

    A lesson is an array of sufficient statistics. The lessons of two teachers add up.
    """

    family: ClassVar[type[Distribution]]  # of the posterior, unless that is a plain vector
    founders_choose: ClassVar[bool] = False  # whether founders apply their policy to `[start]`
    measures_posterior: ClassVar[bool] = False
    slowness: ClassVar[int] = 1  # of one posterior, in units of a vectorised arithmetic step

    @abstractmethod
    def prior(self, given: Any) -> Any:
        """Check a learner type's `prior` key, which is None when the scenario gives none."""

    @abstractmethod
    def founders(self, start: Mapping[str, Any]) -> Founders:
        """Check the keys of `[start]`."""

    @abstractmethod
    def speak(self, adults: Adults, items: int | Array, rng: Rng) -> Array:
        """One lesson from each adult, at a cost that does not grow with `items`."""

    @abstractmethod
    def posterior(self, prior: Any, lesson: Array) -> Belief: ...

    @abstractmethod
    def measures(self, adults: Adults, posterior: Any) -> dict[str, Array]:
        """Each measure by replicate. The arguments' leading axes are replicates and seats."""

    def draw(self, choice: Any, rng: Rng) -> Array:
        """A grammar from what a policy returned."""
        return choice.draw(rng)  # type: ignore[no-any-return]

    def unpack(self, packed: Array) -> Belief:
        return self.family.unpack(packed)

    def point(self, grammar: Array) -> Belief:
        """The belief that is sure of a grammar."""
        return self.family.point(grammar)

    def found(self, founders: Founders, count: int, rng: Rng) -> Belief:
        """The posteriors of `count` founders."""
        packed = np.asarray(founders.belief)
        return self.unpack(np.broadcast_to(packed, (count, *packed.shape)))

    def learned_rate(self, lesson: Array) -> Array | None:
        """The rate that a learner takes from its lesson, besides its grammar."""
        return None

    def may_fail(self, prior: Any, mixed: bool) -> bool:
        """Whether a lesson can fit none of the grammars that the prior allows."""
        return False

    def unexplained(self, prior: Any, lesson: Array, posterior: Any) -> Array:
        """Whether each lesson did so. Asked only of a language that may fail."""
        raise NotImplementedError

    def at(self, generation: int) -> "Language":
        """The language as that generation hears it."""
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

    def summarise(self, belief: Any) -> Array:
        """A belief as the one vector that is recorded: means, then variances."""
        packed = np.asarray(belief)
        learners = packed.shape[: packed.ndim - self.family.axes]
        parts = [part.reshape(*learners, -1) for part in (belief.mean, belief.variance)]
        return np.concatenate(parts, axis=-1)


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
        return multinomial(items, speech, rng)

    def effort(self, items: int, choosing_by_item: bool) -> int:
        return len(self.sentence_names)


class Rated(Counted):
    """Two variants, of which the second is marked. Shocks and alignment move a speaker's rate."""

    rate_field: ClassVar[str]  # the field of Adults that holds that rate

    @abstractmethod
    def marked_rate(self, adults: Adults) -> Array:
        """Each adult's chance of the marked variant."""

    def speech(self, adults: Adults) -> Array:
        rate = self.marked_rate(adults)
        return np.stack([1 - rate, rate], axis=-1)

    def hear(self, speech: Array, items: int | Array, rng: Rng) -> Array:
        marked = rng.binomial(items, np.clip(speech[..., 1], 0, 1))
        return np.stack([items - marked, marked], axis=-1).astype(float)


def _make(kind: Kind, keys: dict[str, Any]) -> Language:
    made = kind.maker(**keys)
    if not isinstance(made, Language):
        raise InputError(f"the {kind} must give a Language, such as Finite(...), not {made!r}.")
    return made


language: Registry[Language] = Registry("language", _make)
