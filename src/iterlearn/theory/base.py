"""The interface of a solver, the result that it returns, and the checks that all solvers share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from scipy import sparse

from iterlearn.agents.languages.capabilities import Proportions, Rated
from iterlearn.agents.languages.optional import learns_at_random
from iterlearn.base.arrays import Array
from iterlearn.base.histogram import Histogram
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import Budget
from iterlearn.theory.features import change_points, features, users_model

# A solver refuses with this when the scenario is not its kind, so that another's reason is shown.
# A run stores its reasons for having no theory, so they must suit both kinds of user.
PREDICT_FINITE = "`iterlearn predict --finite` (in Python, `finite=True`)"
NOT_APPLICABLE = "iterlearn has no formula for this kind of language"

LABELS = {
    "exact": "exact for this network and size",
    "limit": "the infinite-population limit; a finite population can differ",
}

# A refusal uses these words for the features whose names would not explain themselves.
_FEATURE_WORDS = {
    "align": "alignment between neighbours",
    "conversation": "conversation between learners",
    "inheritance": "the inheritance of types",
    "many teachers": "lessons from many teachers",
    "one teacher": "lessons from one teacher",
    "overheard": "lessons that are overheard",
    "prefer": "a preference among teachers",
    "prefer by age, types or traits": "a preference for teachers by age, types or traits",
    "resample_network": "a new network in each replicate",
    "shock": "shocks",
    "stop": "replicates that stop early",
}

# A user's language may override these methods and still have theory, because solvers either call
# them or do not depend on them.
_SAFE_TO_OVERRIDE = frozenset(
    {
        "at",
        "compiled",
        "costly_speech",
        "default_classes",
        "default_utility",
        "depiction",
        "effort",
        "founders",
        "grammar_colour",
        "grammar_name",
        "grammar_shape",
        "index",
        "may_fail",
        "name",
        "near",
        "posterior_work",
        "prepared",
        "prior",
        "recorded",
        "sentence_names",
        "separation",
        "shares",
        "size",
        "summarise",
        "unexplained",
    }
)


class MeasuredChain(NamedTuple):
    """A population as a Markov chain, with the value of one measure in each state.

    Attributes:
        start: The distribution of generation 0, with the shape (states,).
        values: For each generation from 0, the measure in each state, with the shape (states,).
        steps: For each generation from 1, some matrices. Multiplying the previous generation's
            distribution by each of them in turn gives this generation's.
    """

    start: Array
    values: list[Array]
    steps: list[tuple[Array | sparse.csr_array, ...]]


class Laws(ABC):
    """The whole probability distributions of measures in a finite population.

    `measures` names the measures whose distribution is known.
    """

    measures: list[str]

    @abstractmethod
    def of(self, measure: str, generations: Array, rough: bool = False) -> Histogram:
        """Return a histogram of a measure, with one row for each of the given generations.

        A discrete measure has a bin for each value, and a continuous one has narrow bins. With
        `rough`, which is meant for pictures, values that are very close may be merged.
        """

    @abstractmethod
    def chain(self, measure: str) -> MeasuredChain:
        """Return the Markov chain from which the likelihood of an observed history is computed.

        The spec must have no `stop`.
        """

    def eventually(self, grammar: int) -> tuple[float, float] | None:
        """Return the chance that a grammar fixes only after the last generation, and the mean wait.

        The wait is in generations, given that the grammar does fix. The spec must stop when it
        fixes, and the last generation's conditions are taken to hold for ever. None means that the
        answer cannot be computed.
        """
        return None


@dataclass
class Theory:
    """What a solver predicts for each measure, from generation 0.

    Attributes:
        label: Whether this is exact for the population's size, or an infinite-population limit.
        means: Each measure's mean over replicates, with the shape (generations + 1,).
        sds: The standard deviations over replicates, for the measures where they are known.
        laws: The whole distributions, if the solver finds them.
    """

    label: Literal["exact", "limit"]
    means: dict[str, Array]
    sds: dict[str, Array] = field(default_factory=dict)
    laws: Laws | None = None


class Solver(ABC):
    """One mathematical method of predicting measures, with the scenarios that it covers.

    A solver refuses whatever it does not list, so a new feature never gets wrong theory silently.

    Attributes:
        supported_features: The names from `features` that the method takes into account.
        called_methods: The language's methods that the solver calls, which a user may therefore
            override.
    """

    supported_features: ClassVar[frozenset[str]]
    called_methods: ClassVar[frozenset[str]] = frozenset()

    @abstractmethod
    def objection(self, spec: Spec) -> str | None:
        """Return the reason why this solver's mathematics does not fit the spec, if any.

        The reason `NOT_APPLICABLE` leaves it to other solvers to give a better one.
        """

    @abstractmethod
    def solve(self, spec: Spec, budget: Budget) -> Theory:
        """Compute the theory of a spec that `refusal` accepts, charging the work to the budget.

        It may still raise NoTheory for an obstacle that appears only during the work.
        """

    def refusal(self, spec: Spec) -> str | None:
        """Return the reason why this solver does not cover the spec, or None if it does.

        This checks mechanisms, features and overridden methods as well as the solver's `objection`.
        """
        if users_code := users_model(spec):
            return users_code
        if objection := self.objection(spec):
            return objection
        if unknown := features(spec) - self.supported_features:
            uses = " and ".join(_FEATURE_WORDS.get(name, name) for name in sorted(unknown))
            return f"the formulas for this language and network do not allow for {uses}"
        return self.unknown_override(spec)

    def unknown_override(self, spec: Spec) -> str | None:
        """Return a refusal if a user's code changes something that the solver would skip."""
        if users_code := users_model(spec):
            return users_code
        if any(learns_at_random(era.conditions.language) for era in spec.eras):
            return "the language draws random numbers from `rng` when it learns"
        if unknown := overrides(spec) - _SAFE_TO_OVERRIDE - self.called_methods:
            return f"the language has its own {_quoted_names(unknown)}, which theory cannot follow"
        return None


def has_rates(spec: Spec) -> bool:
    """Say whether speakers have rates, so that their speech depends on the lesson they heard."""
    return bool(spec.language.offers(Rated) or spec.language.offers(Proportions))


def overrides(spec: Spec) -> frozenset[str]:
    """Return the names of the methods that a user has overridden in any generation's language."""
    languages = [era.conditions.language for era in spec.eras]
    if any("at" in language.overrides for language in languages):
        languages += [spec.at(t).language for t in change_points(spec)]
    return frozenset().union(*(language.overrides for language in languages))


def _quoted_names(names: frozenset[str]) -> str:
    """Join names for a message, as in "`prefer` and `stop`"."""
    return " and ".join(f"`{name}`" for name in sorted(names))
