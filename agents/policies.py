"""Policies turn a posterior into the distribution that a grammar is drawn from."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from iterlearn.agents.beliefs import Belief, Distribution
from iterlearn.agents.languages.base import AnyBelief, Language
from iterlearn.agents.languages.capabilities import Discrete, Listed
from iterlearn.agents.plugins import PluginFunction, call_and_check, learner_axes
from iterlearn.base.arrays import TIE, Array, Rng, fold, normalised, rectangular
from iterlearn.base.errors import InputError, at
from iterlearn.base.fields import AnyCase, NonNegative, Positive
from iterlearn.base.overrides import withdraw_claims
from iterlearn.base.registry import Inputs, Kind, Registry


class Situation(NamedTuple):
    """The facts that a policy may use besides the posterior. For founders, `lesson` is None."""

    language: Language
    prior: object
    lesson: Array | None
    generation: int
    rng: Rng | None = None
    traits: Mapping[str, Array] = MappingProxyType({})  # each leads with the learners' axes


class Policy(ABC):
    """The base class of policies, which turn a posterior into the chance of choosing each grammar.

    iterlearn then makes the random choice, which lets it also work out the result exactly. A
    function under `@iterlearn.policy` is the short way to write a policy.
    """

    _kind: Kind | None = None  # the registry's entry, which is set only for a user's class

    def __init_subclass__(cls) -> None:
        withdraw_claims(
            cls, Policy, ("sharpness", "varies", "normal_quantile", "takes_one_grammar")
        )

    @abstractmethod
    def choose(self, posterior: AnyBelief, situation: Situation) -> Belief:
        """Return the distribution from which each learner's grammar is to be drawn.

        `posterior` is an array of shape (..., grammars), or a `Distribution` where grammars are not
        listed. The result has the same form. Neither argument may be changed.
        """

    def checked_choice(self, posterior: Belief, situation: Situation) -> Belief:
        """Call `choose`, and check the answer if this is a user's class."""
        if self._kind is None:
            return self.choose(posterior, situation)
        packed = call_and_check(
            self._kind,
            lambda copies: self.choose(copies["posterior"], situation),
            {"posterior": posterior},
            situation.language,
            learner_axes(posterior),
            posterior,
        )
        return situation.language.unpack(packed)

    @property
    def plugin(self) -> Kind | None:
        """The user's registered class or function, or None for a built-in policy."""
        return self._kind

    @property
    def is_deterministic(self) -> bool:
        """Whether the same lesson is known to give the same choice to every learner of a type."""
        return self._kind is None

    @property
    def names_rng(self) -> bool:
        """Whether this is a function that takes `rng`, and so makes random choices of its own."""
        return False

    def check(self, language: Language) -> None:  # noqa: B027
        """Raise InputError if the policy makes no sense for the language."""

    @property
    def sharpness(self) -> float | None:
        """The exponent e if the policy chooses in proportion to posterior^e, and otherwise None.

        It is 1 for sampling and infinite for MAP. Theory has faster methods for such policies.
        """
        return None

    @property
    def normal_quantile(self) -> float | None:
        """The quantile that the policy takes from a normal posterior, such as 0.5, or None."""
        return None

    @property
    def takes_one_grammar(self) -> bool:
        """Whether the policy takes a single grammar from a continuous posterior."""
        return False

    @property
    def varies(self) -> bool:
        """Whether the choice may depend on the generation."""
        return self.sharpness is None

    @property
    def slowness(self) -> int:
        """The cost of one learner's choice, in units of one vectorised arithmetic step."""
        return 1


def _make(kind: Kind, keys: dict[str, object]) -> Policy:
    """Build a registered policy, whether a class or a function, from its keys in a scenario."""
    if not kind.is_class:
        return _FunctionPolicy(PluginFunction(kind, keys))
    instance = kind.maker(**keys)
    if not isinstance(instance, Policy):
        raise InputError(f"the {kind} is a class, so it must subclass iterlearn.agents.Policy.")
    if not kind.built_in:
        object.__setattr__(instance, "_kind", kind)  # the class may be frozen
    return instance


policy: Registry[Policy] = Registry(
    "policy",
    _make,
    Inputs(("language", "prior", "lesson", "generation"), ("rng", "traits"), main="posterior"),
    doc="""Register a function from a posterior to the chance of choosing each grammar.

    iterlearn fills in any parameter called `posterior`, `prior`, `lesson`, `generation`,
    `language`, `traits` or `rng`. A first parameter with any other name gets the posterior, and the
    rest become scenario keys. A policy that takes `rng` has no theory. You may also register a
    subclass of `iterlearn.agents.Policy`. docs/how-to/extending.md explains each parameter.

    Args:
        name: What scenarios call it. By default, the function's or class's name in lower case.
        batched: Whether the function takes many learners in one call, as arrays with a row for
            each. That is far quicker.

    Example:
        >>> @iterlearn.policy
        ... def sharpen(posterior, by=2.0):
        ...     return posterior**by / sum(posterior**by)
        >>> iterlearn.testing.check_policy(sharpen)
    """,
)


@dataclass
class _FunctionPolicy(Policy):
    """A user's function, wrapped so that it can be used as any other policy."""

    function: PluginFunction

    def choose(self, posterior: Belief, situation: Situation) -> Belief:
        language, prior, lesson, generation, rng, traits = situation
        if language.offers(Listed) and "prior" in self.plugin.wants:
            prior = np.asarray(prior)
        return self.function.beliefs(
            language,
            learner_axes(posterior),
            per_learner={"posterior": posterior, "lesson": lesson},
            shared={"prior": prior, "generation": generation, "rng": rng},
            traits=traits,
        )

    @property
    def plugin(self) -> Kind:
        return self.function.kind

    @property
    def is_deterministic(self) -> bool:
        return not self.names_rng and "traits" not in self.plugin.wants

    @property
    def names_rng(self) -> bool:
        return "rng" in self.plugin.wants

    def check(self, language: Language) -> None:
        if language.offers(Discrete) and not language.offers(Listed):
            raise InputError("needs a posterior over listed grammars. Use at most 8 bits.")

    @property
    def varies(self) -> bool:
        return "generation" in self.plugin.wants

    @property
    def slowness(self) -> int:
        return self.function.slowness


@policy
@dataclass
class Sample(Policy):
    """The sampling policy, which chooses each grammar with its posterior probability."""

    def choose(self, posterior: Belief, situation: Situation) -> Belief:
        return posterior

    @property
    def sharpness(self) -> float:
        return 1.0


@policy
@dataclass
class Map(Policy):
    """The MAP (maximum a posteriori) policy: it takes the most probable grammar, splitting ties."""

    def choose(self, posterior: Belief, situation: Situation) -> Belief:
        return posterior.mode() if isinstance(posterior, Distribution) else best(posterior)

    @property
    def sharpness(self) -> float:
        return math.inf

    @property
    def takes_one_grammar(self) -> bool:
        return True


@policy
@dataclass
class Mean(Policy):
    """A policy that takes the posterior's mean, where grammars are numbers."""

    def check(self, language: Language) -> None:
        if language.offers(Discrete):
            raise InputError("named grammars have no mean. Use sample or map.")

    def choose(self, posterior: Distribution, situation: Situation) -> Belief:
        return posterior.point(posterior.mean)

    @property
    def normal_quantile(self) -> float:
        return 0.5

    @property
    def takes_one_grammar(self) -> bool:
        return True

    @property
    def varies(self) -> bool:
        return False


@policy
@dataclass
class Always(Policy):
    """A policy that takes one grammar whatever it hears, like an immigrant or a stubborn speaker.

    Args:
        grammar: The grammar's name or, where grammars are numbers, its value.
    """

    grammar: str | float | list[float]

    def check(self, language: Language) -> None:
        with at("grammar"):
            self._held(language)

    def _held(self, language: Language) -> Array:
        """Return `grammar` as the language stores it, or raise InputError if it has no such one."""
        if discrete := language.offers(Discrete):
            # A name such as 1 may have been read from the scenario as the number 1.0.
            name = f"{self.grammar:g}" if isinstance(self.grammar, float) else str(self.grammar)
            return np.array(discrete.index(name))
        if isinstance(self.grammar, str):
            raise InputError(f"should be a number here, not {self.grammar!r}.")
        grammar = np.array(self.grammar, dtype=float)
        shape = language.grammar_shape
        if shape not in (None, grammar.shape) or not language.family.point(grammar).valid():
            size = f"a list of {shape[0]} numbers" if shape else "one number"
            raise InputError(f"is no grammar of this language. Give {size}, within its range.")
        return grammar

    def choose(self, posterior: Belief, situation: Situation) -> Belief:
        grammar, learner_shape = self._held(situation.language), learner_axes(posterior)
        return situation.language.point(np.broadcast_to(grammar, (*learner_shape, *grammar.shape)))

    @property
    def takes_one_grammar(self) -> bool:
        return True

    @property
    def varies(self) -> bool:
        return False


def best(weights: Array) -> Array:
    """Share the probability equally among the largest of `weights`, of shape (..., grammars).

    Weights that differ only by rounding error count as tied.
    """
    return normalised(weights >= fold(np.maximum, weights) * (1 - TIE))


@policy
@dataclass
class Power(Policy):
    """A policy that chooses in proportion to posterior^exponent. At 1 it samples, and at ∞ is MAP.

    Args:
        exponent: The power to which the posterior is raised, which must be at least 0.05.
    """

    # Below 0.05, posteriors that underflowed to 0 would deserve a visible share.
    exponent: Annotated[float, Field(ge=0.05)]

    def choose(self, posterior: Belief, situation: Situation) -> Belief:
        if self.exponent > 1 / TIE:
            return Map().choose(posterior, situation)
        if isinstance(posterior, Distribution):
            return posterior.power(self.exponent)
        return normalised((posterior / fold(np.maximum, posterior)) ** self.exponent)

    @property
    def sharpness(self) -> float:
        return self.exponent


@policy
@dataclass
class Utility(Policy):
    """A policy that takes the grammar with the highest expected utility, and splits ties evenly.

    Args:
        matrix: For listed grammars, the utilities, with a row for each grammar that is chosen and
            a column for each that may be true.
        cost: For clitics, a charge for each proclitic that a CIP speaker would say.
        loss: For grammars that are numbers, whether the loss is "squared" or "linear".
        under: The slope of a linear loss for falling below the truth.
        over: The slope of a linear loss for rising above the truth.
    """

    matrix: object = None
    cost: NonNegative = 0.0
    loss: Annotated[Literal["squared", "linear"], AnyCase] | None = None
    under: Positive | None = None
    over: Positive | None = None

    def check(self, language: Language) -> None:
        if listed := language.offers(Listed):
            self._check_matrix(listed)
        elif language.offers(Discrete):
            raise InputError("utility needs listed grammars. Use at most 8 bits, or map.")
        elif self.matrix is not None or self.cost:
            key = "cost" if self.cost else "matrix"
            raise InputError('needs listed grammars. Use loss = "squared" or "linear".', key)
        elif self.loss == "squared" and (self.under or self.over):
            raise InputError('`under` and `over` need loss = "linear".', "loss")
        elif self.level and language.family.quantile is Distribution.quantile:
            raise InputError('needs quantiles, which this language lacks. Use "squared".', "loss")
        elif not 1e-12 < (self.level or 0.5) < 1 - 1e-12:
            raise InputError("is too far from `over`. Keep their ratio under 10^12.", "under")

    def _check_matrix(self, language: Listed) -> None:
        """Check the policy's keys for listed grammars, and store the regrets that `choose` uses.

        `_regret[true, chosen]` is the utility that is lost by not making the best choice.
        """
        if self.loss or self.under or self.over:
            raise InputError("is for grammars that are numbers. Give `matrix` instead.", "loss")
        given = language.default_utility() if self.matrix is None else self.matrix
        if given is None:
            raise InputError(
                "is missing. Give a utility for each chosen and true grammar.", "matrix"
            )
        matrix = rectangular(given, 2, "matrix")
        if matrix.shape != (language.size,) * 2 or np.abs(matrix).max() > 1e50:
            size = language.size
            raise InputError(f"needs {size} rows of {size} numbers, each under 10^50.", "matrix")
        if self.cost and language.costly_speech(np.ones(2)) is None:
            raise InputError("is only for the clitics language. Remove it.", "cost")
        # Unlike utilities, regrets are never negative, so a relative tolerance can detect ties.
        self._regret = (matrix.max(axis=0) - matrix).T

    @property
    def level(self) -> float | None:
        """The posterior quantile that minimises a linear loss, or None for any other loss."""
        if self.loss != "linear" and not (self.under or self.over):
            return None
        under, over = self.under or 1.0, self.over or 1.0
        return under / (under + over)

    @property
    def normal_quantile(self) -> float:
        return self.level or 0.5

    @property
    def takes_one_grammar(self) -> bool:
        return True

    @property
    def varies(self) -> bool:
        return False

    def choose(self, posterior: Belief, situation: Situation) -> Belief:
        if isinstance(posterior, Distribution):
            level = self.level
            return posterior.point(posterior.mean if level is None else posterior.quantile(level))
        if not hasattr(self, "_regret"):
            self.check(situation.language)
        regret = posterior.dot(self._regret)
        if self.cost and situation.lesson is not None:
            costly = situation.language.offering(Listed).costly_speech(situation.lesson)
            regret = regret + self.cost * np.asarray(costly)
        return normalised(regret <= fold(np.minimum, regret) * (1 + TIE))
