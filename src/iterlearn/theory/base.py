"""What a solver is, and the checks by which each refuses what it does not know."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from scipy import sparse

from iterlearn.agents.languages.capabilities import Proportions, Rated
from iterlearn.base.arrays import Array
from iterlearn.base.histogram import Histogram
from iterlearn.models.mechanisms.base import kind_of
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import Budget
from iterlearn.theory.features import change_points, features

NOT_MINE = "no solver knows this language"  # a refusal that another solver may improve on

LABELS = {
    "exact": "exact for this network and size",
    "limit": "the infinite-population limit; a finite population can differ",
}

# Methods of a language that no solver goes around, or that have no bearing on what is learned.
_HARMLESS = frozenset(
    {"prior", "founders", "shares", "index", "name", "size", "sentence_names", "at", "prepared"}
    | {
        "near",
        "separation",
        "default_classes",
        "default_utility",
        "costly_speech",
        "may_fail",
        "unexplained",
    }
    | {
        "compiled",
        "effort",
        "posterior_work",
        "summarise",
        "depiction",
        "recorded",
        "grammar_shape",
    }
)


class MeasuredChain(NamedTuple):
    """A population as a Markov chain, with one measure's `values` by generation and state.

    Generation t's law is that of t − 1 times each matrix of `steps[t - 1]` in turn.
    """

    start: Array
    values: list[Array]
    steps: list[tuple[Array | sparse.csr_array, ...]]


class Laws(ABC):
    """The whole law of some `measures`, in a finite population."""

    measures: list[str]

    @abstractmethod
    def of(self, measure: str, generations: Array, rough: bool = False) -> Histogram:
        """On the measure's own values or, if it is continuous, in narrow bins.

        A `rough` law is only for a picture, so values that are very close may be merged.
        """

    @abstractmethod
    def chain(self, measure: str) -> MeasuredChain:
        """What the likelihood of one history needs. The spec must have no `stop`."""

    def eventually(self, grammar: int) -> tuple[float, float] | None:
        """The chance that a grammar fixes after the last generation, and its mean wait if so.

        The spec must stop when it does. The last generation's conditions are taken to hold.
        """
        return None


@dataclass
class Theory:
    """Each measure's mean, and its standard deviation where known, from generation 0."""

    label: Literal["exact", "limit"]
    means: dict[str, Array]
    sds: dict[str, Array] = field(default_factory=dict)
    laws: Laws | None = None


class Solver(ABC):
    """A new feature has no theory until some solver adds it to what it `knows`."""

    knows: ClassVar[frozenset[str]]  # among `Spec.features`
    calls: ClassVar[frozenset[str]] = frozenset()  # methods of the language, which may be a user's

    @abstractmethod
    def objection(self, spec: Spec) -> str | None:
        """Why its mathematics does not apply. `NOT_MINE` leaves the explaining to others."""

    @abstractmethod
    def solve(self, spec: Spec, budget: Budget) -> Theory:
        """May still raise NoTheory, for what only the work itself shows."""

    def refusal(self, spec: Spec) -> str | None:
        """Why it does not cover the spec, or None if it does."""
        now = spec.eras[0].conditions
        if listed := now.mechanisms[len(now.mechanisms_with_own_keys) :]:
            return f"theory cannot follow the {kind_of(listed[0])}"
        if objection := self.objection(spec):
            return objection
        if unknown := features(spec) - self.knows:
            return f"the theory of this language and network does not cover {_named(unknown)}"
        return self.unknown_override(spec)

    def unknown_override(self, spec: Spec) -> str | None:
        if unknown := overrides(spec) - _HARMLESS - self.calls:
            return f"the language has its own {_named(unknown)}, which theory cannot follow"
        return None


def of_rates(spec: Spec) -> bool:
    """Whether what a speaker says depends on the very lesson that it heard."""
    return bool(spec.language.offers(Rated) or spec.language.offers(Proportions))


def overrides(spec: Spec) -> frozenset[str]:
    """The methods that a plug-in has replaced, in the language of any generation."""
    languages = [era.conditions.language for era in spec.eras]
    if any("at" in language.overrides for language in languages):
        languages += [spec.at(t).language for t in change_points(spec)]
    return frozenset().union(*(language.overrides for language in languages))


def _named(names: frozenset[str]) -> str:
    return " and ".join(f"`{name}`" for name in sorted(names))
