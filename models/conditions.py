"""What holds in one generation."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.models.teaching import teaching_for
from iterlearn.models.teaching.base import Teaching
from iterlearn.networks.network import Network
from iterlearn.networks.teachers import Teachers


@dataclass(frozen=True, eq=False)
class Seating:
    """`pinned` is each seat's type, or −1 where a new learner's type is drawn by `shares`."""

    shares: Array
    pinned: Array | None = None

    def can_draw(self, learner_type: LearnerType) -> bool:
        """Say whether any newcomer can be of that type."""
        pinned = self.pinned is not None and (self.pinned == learner_type.index).any()
        return bool(pinned or self.shares[learner_type.index])

    def draw(self, seats: Array, rng: Rng) -> Array:
        if len(self.shares) == 1:
            return np.zeros(len(seats), dtype=np.int16)
        drawn = self.shares.cumsum()[:-1].searchsorted(rng.random(len(seats)), "right")
        if self.pinned is None:
            return drawn
        return np.where(self.pinned[seats] >= 0, self.pinned[seats], drawn)


@dataclass(frozen=True, eq=False)
class Conditions:
    """`items` is the length of a lesson, and `bias` the sum of the shocks in force."""

    language: Language
    types: tuple[LearnerType, ...]
    seating: Seating
    network: Network
    teaching: Teaching
    turnover: float
    rounds: int = 0  # of conversation
    items: int = 0
    bias: float = 0.0

    @property
    def teachers(self) -> Teachers:
        return self.teaching.teachers

    def length(self, learner_type: LearnerType) -> int:
        """Of that type's lessons."""
        return learner_type.items or self.items

    def by_length(self, rows: Array, types: Array) -> list[tuple[Array, int]]:
        """Some newcomers, in runs that hear lessons of one length. `types` is by row."""
        if len(self._lengths) == 1:
            return [(rows, self.length(self.types[0]))]
        own = np.array([self.length(each) for each in self.types])[types[rows]]
        return [(rows[own == items], items) for items in np.unique(own).tolist()]

    @cached_property
    def _lengths(self) -> set[int]:
        return set(map(self.length, self.types))

    @cached_property
    def aligns(self) -> bool:
        return any(learner_type.alignment for learner_type in self.types)

    @cached_property
    def may_fail(self) -> bool:
        """Whether a lesson can fit no grammar."""
        mixed = self.teaching.mixes_grammars or self.rounds > 0
        return any(self.language.may_fail(each.prior, mixed) for each in self.types)

    def effort(self, items: int) -> int:
        """Roughly how many numbers a lesson of that many items needs at once."""
        items = max(each.items or items for each in self.types)
        decisive = all(each.policy.takes_one_grammar for each in self.types)
        by_item = self.teaching.voice.redraw == "item" and not decisive
        in_order = 2 * items if any(each.rule.online for each in self.types) else 0
        return max(self.teaching.effort(self.language, items, by_item), in_order)

    def on(self, network: Network) -> "Conditions":
        """The same conditions on another network of the same seats."""
        old = self.teaching
        teachers = replace(old.teachers, network=network)
        teaching = teaching_for(old.asked, teachers, old.voice, self.language, old.preference)
        if self.language.prepared(teaching.mixes_grammars or self.rounds > 0) is not self.language:
            raise InputError(
                "this language was prepared for one teacher a lesson, and now a learner has "
                "several. Start from a network in which some seat has two.",
                "network",
            )
        return replace(self, network=network, teaching=teaching)
