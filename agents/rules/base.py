"""Rules turn a lesson into a belief. This file has what they share, and Bayes' rule."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.plugins import PluginFunction, call_and_check
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.base.fields import Positive
from iterlearn.base.overrides import withdraw_claims
from iterlearn.base.registry import Inputs, Kind, Registry


class Rule(ABC):
    """Turns a lesson into a belief. A function under `@iterlearn.rule` is the short way."""

    citation: ClassVar[str] = ""
    keeps_weights: ClassVar[bool] = False  # its adults speak the mixture of their grammars
    uses_prior: ClassVar[bool] = True
    weighs_misses: ClassVar[bool] = False  # where no grammar fits, those that miss least compete
    _kind: Kind | None = None

    def __init_subclass__(cls) -> None:
        withdraw_claims(cls, Rule, ("worth", "weighs_misses", "expected"))

    @abstractmethod
    def learn(self, language: Language, prior: Any, lesson: Array, rng: Rng) -> Belief:
        """The belief after `lesson`, whose leading axes are learners."""

    def checked_belief(self, language: Language, prior: object, lesson: Array, rng: Rng) -> Belief:
        """Call `learn`, and check the answer if this is a user's class."""
        if self._kind is None or not language.offers(Tabled):
            return self.learn(language, prior, lesson, rng)
        return call_and_check(
            self._kind,
            lambda copies: self.learn(language, copies["prior"], np.asarray(copies["lesson"]), rng),
            {"lesson": lesson, "prior": prior},
            language,
            lesson.shape[:-1],
        )

    @property
    def plugin(self) -> Kind | None:
        """The user's registered class or function, or None for a built-in rule."""
        return self._kind

    @property
    def is_deterministic(self) -> bool:
        """Whether the same counts are known to give the same belief.

        A user's class is handed an `rng`, and may use it on any lesson.
        """
        return self._kind is None and not self.online

    def check(self, language: Language) -> None:
        """Raise InputError if the rule makes no sense for the language."""
        if not language.offers(Tabled):
            raise InputError(
                'needs a table of grammars. Use a language such as "finite" or "niyogi", '
                'or rule = "bayes".'
            )

    @property
    def worth(self) -> float | None:
        """w, if its belief is the language's own posterior with each item counted w times."""
        return None

    @property
    def bayesian(self) -> bool:
        return self.worth == 1

    def work(self, language: Language, prior: object, items: int) -> float:
        """One learner's cost, in vectorised arithmetic steps. Refuses a lesson that is too long."""
        return self.slowness

    @property
    def online(self) -> bool:
        """Whether it depends on chance or on the order of items, and not on their counts alone."""
        return False

    def expected(self, language: Tabled, prior: Any, speech: Array, items: int) -> Array | None:
        """An online rule's mean belief after hearing each row of `speech`, if that is known."""
        return None

    @property
    def slowness(self) -> int:
        return 1


def in_order(lesson: Array, rng: Rng) -> Array:
    """The items of lessons of one length. Given their counts, every order is equally likely."""
    counts = lesson.astype(int)
    sentences = np.broadcast_to(np.arange(counts.shape[-1]), counts.shape)
    items = np.repeat(sentences.ravel(), counts.ravel()).reshape(*counts.shape[:-1], -1)
    return rng.permuted(items, axis=-1)


def _make(kind: Kind, keys: dict[str, object]) -> Rule:
    if not kind.is_class:
        return _FunctionRule(PluginFunction(kind, keys))
    instance = kind.maker(**keys)
    if not isinstance(instance, Rule):
        raise InputError(f"the {kind} is a class, so it must subclass iterlearn.agents.Rule.")
    if not kind.built_in:
        object.__setattr__(instance, "_kind", kind)  # the class may be frozen
    return instance


rule: Registry[Rule] = Registry(
    "rule",
    _make,
    Inputs(("language", "prior", "items", "rng"), main="lesson"),
    doc="""Register a function from a lesson's counts to a belief over a table's grammars.

    It gets `lesson`, `language`, `prior`, `items` (the sentences in order) or `rng` by naming
    them, and a first argument with any other name gets the lesson. Its other parameters become
    scenario keys. A subclass of `iterlearn.agents.Rule` will do too.

    Args:
        name: Its `kind` in scenarios. By default, its own name in lower case.
        batched: Whether it takes a row for each learner, which is far quicker.

    Example:
        >>> @iterlearn.rule
        ... def halfhearted(lesson, language, prior):
        ...     return language.posterior(prior, lesson / 2)
        >>> iterlearn.testing.check_rule(halfhearted)
    """,
)


@dataclass
class _FunctionRule(Rule):
    """A user's function, wrapped so that it can be used as any other rule."""

    function: PluginFunction

    def learn(self, language: Language, prior: object, lesson: Array, rng: Rng) -> Belief:
        items = in_order(lesson, rng) if "items" in self.plugin.wants else None
        return self.function.beliefs(
            language,
            lesson.shape[:-1],
            per_learner={"lesson": lesson, "items": items},
            shared={"prior": prior, "rng": rng},
        )

    @property
    def plugin(self) -> Kind:
        return self.function.kind

    @property
    def online(self) -> bool:
        return "items" in self.plugin.wants or "rng" in self.plugin.wants

    @property
    def slowness(self) -> int:
        return self.function.slowness


@rule
@dataclass
class Bayes(Rule):
    """The posterior given the whole lesson.

    Args:
        weight: How much each item counts for. Below 1, the prior keeps more of its hold.
    """

    weight: Positive = field(default=1.0, kw_only=True)

    citation = "Griffiths and Kalish 2007"
    weighs_misses = True

    def learn(self, language: Language, prior: Any, lesson: Array, rng: Rng) -> Belief:
        if self.weight != 1 and not self._has_its_own_weight():
            lesson = language.weighted(lesson, self.weight)
        return language.posterior(prior, lesson)

    def _has_its_own_weight(self) -> bool:
        """A subclass with a key of that name applies it for itself."""
        ancestors = type(self).__mro__[: type(self).__mro__.index(Bayes)]
        declared = any("weight" in {*vars(x), *inspect.get_annotations(x)} for x in ancestors)
        return declared and type(self).learn is not Bayes.learn

    @property
    def worth(self) -> float:
        return self.weight

    def check(self, language: Language) -> None:
        """Every language has a posterior."""
