"""Rules turn a lesson into a belief. This file has what they share, and Bayes' rule."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language, Prior
from iterlearn.agents.languages.capabilities import Counted, Listed, Tabled
from iterlearn.agents.languages.optional import posterior_of
from iterlearn.agents.plugins import PluginFunction, call_and_check, learner_axes
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.base.fields import Positive
from iterlearn.base.overrides import withdraw_claims
from iterlearn.base.registry import Inputs, Kind, Registry


class Rule(ABC):
    """A way to turn a lesson into a belief about the grammar.

    A function under `@iterlearn.rule` is the short way to write a rule.
    """

    citation: ClassVar[str] = ""
    # Whether its adults keep a weight on each grammar, and speak a mixture of them.
    keeps_weights: ClassVar[bool] = False
    uses_prior: ClassVar[bool] = True
    needs_a_table: ClassVar[bool] = False  # whether it works only on a language with a table
    # Whether, if no grammar parses a lesson, it chooses among those that fail on the fewest items.
    weighs_misses: ClassVar[bool] = False
    _kind: Kind | None = None  # the registry's entry, which is set only for a user's class

    def __init_subclass__(cls) -> None:
        withdraw_claims(cls, Rule, ("worth", "weighs_misses", "expected"))

    @abstractmethod
    def learn(self, language: Language, prior: Prior, lesson: Array, rng: Rng) -> Belief:
        """Return each learner's belief after `lesson`, whose leading axes run over learners."""

    def checked_belief(
        self,
        language: Language,
        prior: object,
        lesson: Array,
        rng: Rng,
        by_teacher: Sequence[Array] | None = None,
    ) -> Belief:
        """Call `learn`, and check the answer if this is a user's class.

        `by_teacher` holds each learner's lesson with a row for each teacher. If it is None, each
        lesson came from one teacher.
        """
        if self._kind is None:
            return self.learn(language, prior, lesson, rng)
        if type(self).check is not Rule.check and not language.offers(Tabled):
            # A class that chooses its own languages may hand its policy a belief of its own design.
            return self.learn(language, prior, lesson, rng)
        learners, example = _expected_answer(language, prior, lesson, rng)
        packed = call_and_check(
            self._kind,
            lambda copies: self.learn(language, copies["prior"], np.asarray(copies["lesson"]), rng),
            {"lesson": lesson, "prior": prior},
            language,
            learners,
            example,
        )
        return language.unpack(packed)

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
        if self.needs_a_table and not language.offers(Tabled):
            raise InputError(
                'needs a table of grammars. Use a language such as "finite" or "niyogi", '
                'or rule = "bayes".'
            )

    @property
    def reads_teachers(self) -> bool:
        """Whether the belief depends on which teacher said what."""
        return False

    @property
    def worth(self) -> float | None:
        """The weight w that the rule gives each item, or None if it is not a form of Bayes' rule.

        The rule's belief is then the language's posterior with each item counted w times.
        """
        return None

    @property
    def bayesian(self) -> bool:
        """Whether the rule's belief is exactly the language's posterior."""
        return self.worth == 1

    def work(self, language: Language, prior: object, items: int) -> float:
        """Estimate the cost of learning from a lesson of `items`, in vectorised arithmetic steps.

        A rule raises an error here if the lesson is too long for it.
        """
        return self.slowness

    @property
    def online(self) -> bool:
        """Whether the belief depends on chance or on the order of items, and not just on counts."""
        return False

    def expected(self, language: Tabled, prior: Prior, speech: Array, items: int) -> Array | None:
        """Return an online rule's mean belief over all lessons, or None if no formula is known.

        `speech` has the shape (teachers, sentences), and a lesson is `items` draws from one of its
        rows. The result has the shape (teachers, grammars).
        """
        return None

    @property
    def slowness(self) -> int:
        """The cost of one learner's belief, in units of one vectorised arithmetic step."""
        return 1


def _expected_answer(
    language: Language, prior: object, lesson: Array, rng: Rng
) -> tuple[tuple[int, ...], Belief | None]:
    """Return the shape of the learners' axes, and a belief of the kind that a rule must return.

    The belief is None where it is simply a probability for each listed grammar.
    """
    if language.offers(Listed) and language.offers(Counted):
        return lesson.shape[:-1], None
    posterior = posterior_of(language, prior, lesson, rng)
    return learner_axes(posterior), posterior


def in_order(lesson: Array, rng: Rng) -> Array:
    """Turn lessons' counts into sequences of sentence indices, each in a random order.

    `lesson` has the shape (..., sentences), and all the lessons must be equally long. The result
    has the shape (..., items).
    """
    counts = lesson.astype(int)
    sentences = np.broadcast_to(np.arange(counts.shape[-1]), counts.shape)
    items = np.repeat(sentences.ravel(), counts.ravel()).reshape(*counts.shape[:-1], -1)
    return rng.permuted(items, axis=-1)


def _make(kind: Kind, keys: dict[str, object]) -> Rule:
    """Build a registered rule, whether a class or a function, from its keys in a scenario."""
    if not kind.is_class:
        if kind.batched and "by_teacher" in kind.wants:
            raise InputError(
                f"the {kind} takes `by_teacher`, and learners hear different numbers of teachers, "
                "so it cannot be batched. Remove batched=True."
            )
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
    Inputs(("language", "prior", "items", "rng"), ("by_teacher",), main="lesson"),
    doc="""Register a function from a lesson to a belief, of the kind that the language uses.

    iterlearn fills in any parameter called `lesson`, `language`, `prior`, `items` (the sentences in
    order), `by_teacher` (the lesson with a row for each teacher) or `rng`. A first parameter with
    any other name gets the lesson, and the rest become scenario keys. You may also register a
    subclass of `iterlearn.agents.Rule`.

    Args:
        name: What scenarios call it. By default, the function's or class's name in lower case.
        batched: Whether the function takes many learners in one call, as arrays with a row for
            each. That is far quicker.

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
        return self.checked_belief(language, prior, lesson, rng)

    def checked_belief(
        self,
        language: Language,
        prior: object,
        lesson: Array,
        rng: Rng,
        by_teacher: Sequence[Array] | None = None,
    ) -> Belief:
        learners, example = _expected_answer(language, prior, lesson, rng)
        items = in_order(lesson, rng) if "items" in self.plugin.wants else None
        per_learner = {"lesson": lesson, "items": items, "posterior": example}
        if by_teacher is None or not self.reads_teachers:
            per_learner["by_teacher"] = np.expand_dims(lesson, len(learners))
        elif not learners:
            per_learner["by_teacher"] = by_teacher[0]
        else:  # an array of arrays, since they have different numbers of rows
            per_learner["by_teacher"] = np.fromiter(by_teacher, object, len(by_teacher))
        return self.function.beliefs(language, learners, per_learner, {"prior": prior, "rng": rng})

    def check(self, language: Language) -> None:
        if "items" in self.plugin.wants and not language.offers(Counted):
            raise InputError(
                f"the {self.plugin} takes `items`, but this language has no list of sentences. "
                "Take `lesson` instead."
            )

    @property
    def reads_teachers(self) -> bool:
        return "by_teacher" in self.plugin.wants

    @property
    def is_deterministic(self) -> bool:
        return not (self.online or self.reads_teachers)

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
    """The usual rule, which applies Bayes' rule to the whole lesson.

    Args:
        weight: How much each item counts for. Below 1, the prior has more influence.
    """

    weight: Positive = field(default=1.0, kw_only=True)

    citation = "Griffiths and Kalish 2007"
    weighs_misses = True

    def learn(self, language: Language, prior: Prior, lesson: Array, rng: Rng) -> Belief:
        if self.weight != 1 and not self._has_its_own_weight():
            lesson = language.weighted(lesson, self.weight)
        return posterior_of(language, prior, lesson, rng)

    def _has_its_own_weight(self) -> bool:
        """Say whether a subclass declares `weight` itself and also overrides `learn`.

        Such a subclass applies the weight in its own way, so it must not be applied twice.
        """
        lineage = type(self).__mro__
        subclasses = lineage[: lineage.index(Bayes)]
        declares_weight = any(
            "weight" in vars(cls) or "weight" in inspect.get_annotations(cls) for cls in subclasses
        )
        return declares_weight and type(self).learn is not Bayes.learn

    @property
    def worth(self) -> float:
        return self.weight

    def check(self, language: Language) -> None:
        """Accept any language, since every language has a posterior."""
