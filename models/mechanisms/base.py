"""What a mechanism is, and the decorator that lets a scenario name one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from numpy.typing import ArrayLike

from iterlearn.agents.languages.base import Language
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError, suggestion
from iterlearn.base.registry import Kind, Registry

if TYPE_CHECKING:
    from iterlearn.models.conditions import Conditions
    from iterlearn.models.measures.base import Measure
    from iterlearn.models.mechanisms.speakers import Speakers
    from iterlearn.models.simulation import Simulation
    from iterlearn.networks.network import Network
    from iterlearn.scenario.schema import ScenarioKeys

HOOKS = ("on_start", "choose_leavers", "on_birth", "on_adulthood")


class Mechanism:
    """Something that changes the population as a whole, on either engine.

    Subclass it under `@iterlearn.mechanism`, and write any of its four methods. Each is given the
    `Speakers` of one replicate, and a NumPy generator that follows the scenario's seed.

    Attributes:
        traits: The numbers or vectors that each speaker carries, by name, with a newcomer's value.
        rewires: Whether it may edit `speakers.graph`.
    """

    traits: ClassVar[Mapping[str, ArrayLike]] = {}
    rewires: ClassVar[bool] = False
    _kind: Kind

    def on_start(self, speakers: "Speakers", rng: Rng) -> None:
        """Act once on the founders, before they are measured."""

    def choose_leavers(self, speakers: "Speakers", rng: Rng) -> ArrayLike:
        """Return the indices of the seats to refill in this generation, in place of `turnover`."""
        raise NotImplementedError

    def on_birth(self, speakers: "Speakers", rng: Rng) -> None:
        """Act when the newcomers have their type, its prior and fresh traits, but no lesson yet."""

    def on_adulthood(self, speakers: "Speakers", rng: Rng) -> None:
        """Act after the lessons and any conversation, even if nobody is new."""


def defines(mechanism: Mechanism, hook: str) -> bool:
    """Say whether a mechanism has its own version of one of the four `HOOKS`."""
    return getattr(type(mechanism), hook) is not getattr(Mechanism, hook)


def kind_of(mechanism: Mechanism) -> Kind:
    """Return the registered kind that a `[[mechanisms]]` table made this mechanism from."""
    return mechanism._kind


def _make(kind: Kind, keys: dict[str, object]) -> Mechanism:
    if not (isinstance(kind.maker, type) and issubclass(kind.maker, Mechanism)):
        raise InputError(f"the {kind} must be a subclass of iterlearn.models.Mechanism.")
    if kind.batched:
        raise InputError(f"the {kind} is given one replicate at a time. Remove `batched`.")
    instance = kind.maker(**keys)
    if not (instance.traits or any(defines(instance, hook) for hook in HOOKS)):
        methods = [name for name, member in vars(kind.maker).items() if callable(member)]
        cure = suggestion(next((x for x in methods if x[0] != "_"), ""), HOOKS)
        raise InputError(f"the {kind} has no method that iterlearn calls. {cure}")
    for name in vars(kind.maker):
        if name.startswith("on_") and name not in HOOKS:
            raise InputError(f"the {kind} has `{name}`, never called. {suggestion(name, HOOKS)}")
    object.__setattr__(instance, "_kind", kind)  # the class may be frozen
    return instance


mechanism: Registry[Mechanism] = Registry(
    "mechanism",
    _make,
    doc="""Register a subclass of `iterlearn.models.Mechanism`, which acts on the whole population.

    A scenario names it in a `[[mechanisms]]` table, and its annotated fields become the keys of
    that table.

    Args:
        name: What scenarios call it. By default, the function's or class's name in lower case.

    Example:
        >>> @iterlearn.mechanism
        ... class Ageing(iterlearn.models.Mechanism):
        ...     step: float = 1.0
        ...     traits = {"age": 0.0}
        ...
        ...     def on_adulthood(self, speakers, rng):
        ...         speakers.traits["age"] += self.step
        >>> iterlearn.testing.check_mechanism(Ageing)
    """,
)


class MechanismWithOwnKeys(Mechanism, ABC):
    """A built-in mechanism that is switched on by keys of its own, such as `[conversation]`.

    It has the same four methods as any mechanism, but for speed its `speakers` hold all the
    replicates of a simulation at once, one after another, and what it writes is not checked.

    Attributes:
        key: The scenario key that errors about it name. Its first part is a top-level table.
        can_change: Whether `[[changes]]` may set the keys of that table.
        sets_types: Whether it has its own `newcomer_types`, which may read the elders' types.
        needs: The names of the state's columns that it reads, besides those that speech does.
    """

    key: ClassVar[str]
    can_change: ClassVar[bool] = True
    sets_types: ClassVar[bool] = False
    needs: ClassVar[frozenset[str]] = frozenset()

    @classmethod
    @abstractmethod
    def for_era(cls, keys: "ScenarioKeys", every_era: Sequence["ScenarioKeys"]) -> Self | None:
        """Make the mechanism from one era's `keys`, or return None if no era uses it."""

    @abstractmethod
    def check(self, keys: "ScenarioKeys", language: Language, types: Sequence[LearnerType]) -> None:
        """Raise InputError if it makes no sense with the rest of that era's settings."""

    def check_network(self, network: "Network") -> None:
        """Raise InputError, or give a notice, if it makes no sense on this network."""

    @abstractmethod
    def sentences(self) -> Iterator[str]:
        """Yield what `methods.md` says about it."""

    @property
    def later_items(self) -> int:
        """How many more items it has each learner hear in a generation, after the lesson."""
        return 0

    def columns(self, language: Language) -> dict[str, Array]:
        """Return a founder's value of each column that it adds to the state."""
        return {}

    def newcomer_types(self, simulation: "Simulation", rows: Array, drawn: Array) -> Array:
        """Return the types of the newcomers in these `rows`, given those `drawn` by the shares."""
        return drawn

    def measures(self, founding: "Conditions") -> list["Measure"]:
        """Return the measures that it adds to a run that starts in these conditions."""
        return []
