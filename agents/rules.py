"""Rules turn a lesson into a belief. This file has Bayes, and the rules that only count."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.finite import Finite
from iterlearn.agents.plugins import Call, checked
from iterlearn.agents.policies import best
from iterlearn.base.arrays import Array, Rng, fold, normalised
from iterlearn.base.errors import InputError
from iterlearn.base.registry import Kind, Registry


class Rule(ABC):
    """Any leading axes of `lesson` are learners."""

    citation: ClassVar[str] = ""
    keeps_weights: ClassVar[bool] = False  # its adults speak the mixture of their grammars
    uses_prior: ClassVar[bool] = True

    @abstractmethod
    def learn(self, language: Any, prior: Any, lesson: Array, rng: Rng) -> Belief: ...

    def check(self, language: Language) -> None:
        """Raise InputError if the rule makes no sense for the language."""
        if not isinstance(language, Finite):
            raise InputError(
                'needs a table of grammars. Use a language such as "finite" or "niyogi", '
                'or rule = "bayes".'
            )

    @property
    def online(self) -> bool:
        """Whether it depends on chance or on the order of items, and not on their counts alone."""
        return False

    def expected(self, language: Any, prior: Any, speech: Array, items: int) -> Array | None:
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


def _make(kind: Kind, keys: dict[str, Any]) -> Rule:
    made = _FunctionRule(Call(kind, keys)) if kind.wants else kind.maker(**keys)
    if not isinstance(made, Rule):
        raise InputError(f"the {kind} is a class, so it must subclass iterlearn.agents.Rule.")
    if not kind.wants and not kind.built_in:
        unchecked = made.learn

        def learn(language: Any, prior: Any, lesson: Array, rng: Rng) -> Belief:
            if not isinstance(language, Finite):
                return unchecked(language, prior, lesson, rng)
            given = {"lesson": lesson, "prior": prior}
            return checked(
                kind,
                lambda x: unchecked(language, x["prior"], x["lesson"], rng),
                given,
                language,
                lesson.shape[:-1],
            )

        vars(made)["learn"] = learn
    return made


rule: Registry[Rule] = Registry("rule", _make, ("language", "prior", "items", "rng"), True)


@dataclass
class _FunctionRule(Rule):
    call: Call

    def learn(self, language: Any, prior: Any, lesson: Array, rng: Rng) -> Belief:
        items = in_order(lesson, rng) if "items" in self.call.kind.wants[1:] else None
        offered = {"language": language, "prior": prior, "items": items, "rng": rng}
        return self.call.belief(lesson, offered)

    @property
    def online(self) -> bool:
        return bool({"items", "rng"} & set(self.call.kind.wants[1:]))

    @property
    def slowness(self) -> int:
        return self.call.slowness


@rule
@dataclass
class Bayes(Rule):
    """The posterior given the whole lesson."""

    citation = "Griffiths and Kalish 2007"

    def learn(self, language: Any, prior: Any, lesson: Array, rng: Rng) -> Belief:
        return language.posterior(prior, lesson)  # type: ignore[no-any-return]

    def check(self, language: Language) -> None:
        """Every language has a posterior."""


@rule
@dataclass
class Mle(Rule):
    """The grammar under which the lesson is likeliest."""

    citation = "Galves and Galves 1995; Niyogi and Berwick 1998"
    uses_prior = False

    def learn(self, language: Any, prior: Any, lesson: Array, rng: Rng) -> Belief:
        return best(language.posterior(np.ones(language.size), lesson))


@rule
@dataclass
class Subset(Rule):
    """The grammar with the fewest sentences among those that parse the most items."""

    citation = "Niyogi 2006"
    uses_prior = False

    def learn(self, language: Any, prior: Any, lesson: Array, rng: Rng) -> Belief:
        missed = language.unparsed(np.ones(language.size), lesson)
        fits = missed == fold(np.minimum, missed)
        sizes = np.where(fits, language.parses.sum(axis=1), np.inf)
        return normalised(sizes == fold(np.minimum, sizes))
