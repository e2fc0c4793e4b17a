"""The settings that hold in one generation."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from iterlearn.agents.agent_kinds import AgentSetting
from iterlearn.agents.languages.base import Language
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.models.mechanisms.base import Mechanism, MechanismWithOwnKeys, defines
from iterlearn.models.teaching import Teaching, preferred_network
from iterlearn.networks.network import Network
from iterlearn.networks.teachers import Teachers


@dataclass(frozen=True, eq=False)
class TypeAssignment:
    """How a new learner gets its type.

    Args:
        shares: The chance of each type.
        pinned: For each seat, the type that it always has, or −1 if that is drawn by the shares.
    """

    shares: Array
    pinned: Array | None = None

    def can_draw(self, learner_type: LearnerType) -> bool:
        """Say whether any newcomer can be of that type."""
        pinned = self.pinned is not None and (self.pinned == learner_type.index).any()
        return bool(pinned or self.shares[learner_type.index])

    def draw(self, seats: Array, rng: Rng) -> Array:
        """Return the index of a type for a new learner in each of these seats."""
        if len(self.shares) == 1:
            return np.zeros(len(seats), dtype=np.int16)
        drawn = self.shares.cumsum()[:-1].searchsorted(rng.random(len(seats)), "right")
        if self.pinned is None:
            return drawn
        return np.where(self.pinned[seats] >= 0, self.pinned[seats], drawn)


@dataclass(frozen=True, eq=False)
class Conditions:
    """Everything that a scenario may set differently from one generation to the next.

    Args:
        language: The language as this generation hears it.
        types: The types of learner, in the order of `[[learners]]`.
        type_assignment: How a newcomer gets one of those.
        network: Who may teach whom, before any preference is applied.
        teaching: How lessons are given.
        turnover: The chance that a seat gets a new learner.
        mechanisms: Whatever else happens in a generation, in order.
        agent: The class of the Mesa agents and its keys, if the scenario names one.
        items: The length of a lesson, for types that have no length of their own.
    """

    language: Language
    types: tuple[LearnerType, ...]
    type_assignment: TypeAssignment
    network: Network
    teaching: Teaching
    turnover: float
    mechanisms: tuple[Mechanism, ...] = ()
    agent: AgentSetting | None = None
    items: int = 0

    @property
    def teachers(self) -> Teachers:
        return self.teaching.teachers

    @cached_property
    def mechanisms_with_own_keys(self) -> list[MechanismWithOwnKeys]:
        return [x for x in self.mechanisms if isinstance(x, MechanismWithOwnKeys)]

    @cached_property
    def mechanism_chooses_leavers(self) -> bool:
        """Whether a mechanism says which seats are refilled, so that `turnover` is not used."""
        return any(defines(mechanism, "choose_leavers") for mechanism in self.mechanisms)

    @cached_property
    def later_items(self) -> int:
        """How many more items a learner may hear in this generation, after its lesson."""
        return sum(mechanism.later_items for mechanism in self.mechanisms_with_own_keys)

    @property
    def mixes_grammars(self) -> bool:
        """Whether what a learner hears can come from different grammars."""
        return self.teaching.mixes_grammars or self.later_items > 0

    @property
    def may_fail(self) -> bool:
        """Whether a lesson can fit no grammar."""
        return any(self.language.may_fail(x.prior, self.mixes_grammars) for x in self.types)

    def length(self, learner_type: LearnerType) -> int:
        """Return the number of items that a learner of this type hears."""
        return learner_type.items or self.items

    def by_length(self, rows: Array, types: Array) -> list[tuple[Array, int]]:
        """Group newcomers by the length of their lessons, as pairs of their rows and that length.

        `types` is the state's whole column of that name.
        """
        if len(self._lengths) == 1:
            return [(rows, self._lengths[0])]
        lengths = np.array([self.length(learner_type) for learner_type in self.types])[types[rows]]
        return [(rows[lengths == items], items) for items in np.unique(lengths).tolist()]

    @cached_property
    def _lengths(self) -> list[int]:
        return sorted(set(map(self.length, self.types)))

    def effort(self, items: int) -> int:
        """Return roughly how many numbers must be in memory at once for a lesson that long."""
        items = max(learner_type.items or items for learner_type in self.types)
        one_grammar = all(learner_type.policy.takes_one_grammar for learner_type in self.types)
        choosing_by_item = self.teaching.speech_model.redraw == "item" and not one_grammar
        in_order = 2 * items if any(learner_type.rule.online for learner_type in self.types) else 0
        return max(self.teaching.effort(self.language, items, choosing_by_item), in_order)

    def with_network(self, network: Network) -> "Conditions":
        """Return the same conditions on another network of the same seats."""
        old = self.teaching
        teachers = replace(self.teachers, network=preferred_network(network, old.preference))
        teaching = Teaching.of(old.mode, teachers, old.speech_model, self.language, old.preference)
        conditions = replace(self, network=network, teaching=teaching)
        if self.language.prepared(conditions.mixes_grammars) is not self.language:
            raise InputError(
                "this language was prepared for one teacher a lesson, and now a learner has "
                "several. Start from a network in which some seat has two.",
                "network",
            )
        return conditions
