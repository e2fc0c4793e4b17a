"""A scenario after it has been checked and built: everything that an engine or theory needs."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from iterlearn.agents.languages.base import Counted, Founders, Language
from iterlearn.agents.languages.discrete import Discrete
from iterlearn.agents.policies import Map, Utility
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.networks.network import Network
from iterlearn.networks.teachers import Teachers

MOST_SHARES = 100  # with more grammars than this, only the founders' are reported


class Stream(IntEnum):
    """Each kind of decision has a random stream of its own."""

    NETWORK = 0
    REPLICATE = 1
    BLOCK = 2
    CREDIT = 3  # which teacher said which item, drawn only when someone asks


def generator(seed: int, stream: Stream, *index: int) -> Rng:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(stream), *index)))


class Shock(NamedTuple):
    start: int
    stop: int | None
    bias: float


@dataclass(eq=False)
class World:
    generations: int
    seed: int
    language: Language
    types: tuple[LearnerType, ...]
    type_shares: Array  # for seats that no type is pinned to
    pinned: Array | None  # each seat's type, or −1
    founders: tuple[Founders, ...]
    founder_group: Array | None  # each seat's entry in `founders`
    teachers: Teachers
    many: bool
    redraw: str
    turnover: float
    shocks: tuple[Shock, ...]
    hops: bool  # whether every earlier generation teaches, however long the run
    delta: float | None = None  # the tolerance of the measure `within`
    items: Array = field(default_factory=lambda: np.zeros(1, dtype=np.int64))  # from generation 0

    @property
    def network(self) -> Network:
        return self.teachers.network

    @property
    def seats(self) -> int:
        return self.teachers.network.size

    @property
    def is_chain(self) -> bool:
        return self.seats == 1 and self.teachers.depth == 1 and self.turnover == 1

    @cached_property
    def total_items(self) -> Array:
        return self.items.astype(float).cumsum()

    @cached_property
    def keeps_weights(self) -> Array:
        """By type, whether its adults speak the mixture of their grammars."""
        return np.array([kind.rule.keeps_weights for kind in self.types])

    @cached_property
    def blends(self) -> bool:
        """Whether any adult chooses a grammar anew for each item."""
        return self.redraw == "item" or bool(self.keeps_weights.any())

    @cached_property
    def keeps_choice(self) -> bool:
        return self.blends or self.redraw != "never"

    @cached_property
    def aligns(self) -> bool:
        return any(kind.alignment for kind in self.types)

    @cached_property
    def may_fail(self) -> bool:
        """Whether a lesson can fit no grammar."""
        mixed = self.many or self.blends
        return any(self.language.may_fail(kind.prior, mixed) for kind in self.types)

    @cached_property
    def founding(self) -> Array:
        """The grammars that a founder may hold, in a discrete language."""
        return np.unique(np.concatenate([group.belief.grammars for group in self.founders]))

    @cached_property
    def reported(self) -> Array:
        """The grammars whose shares are measured."""
        if not isinstance(self.language, Discrete):
            return np.zeros(0, dtype=int)
        size = self.language.size
        return np.arange(size) if size <= MOST_SHARES else self.founding[:MOST_SHARES]

    @cached_property
    def guarantees(self) -> dict[str, float]:
        """Measures that are 1 until a learner strays from the founders, with their tolerances."""
        language: Any = self.language
        if not isinstance(language, Discrete) or self.keeps_weights.any():
            return {}
        watched = {"survival": 0.0} if len(self.founding) == 1 else {}
        if self.delta is not None or 1 < len(self.founding) < language.size:
            watched["within"] = self.delta or 0.0
        return watched

    @property
    def steady(self) -> bool:
        """Whether the language is the same in every generation."""
        return self.language.at(0) is self.language

    @cached_property
    def bias(self) -> Array:
        """The sum of the shocks that cover each generation."""
        total = np.zeros(self.generations + 1)
        for start, stop, bias in self.shocks:
            total[start : stop and stop + 1] += bias
        return total

    def draw_types(self, seats: Array, rng: Rng) -> Array:
        if len(self.types) == 1:
            return np.zeros(len(seats), dtype=np.int16)
        drawn = self.type_shares.cumsum()[:-1].searchsorted(rng.random(len(seats)), "right")
        if self.pinned is None:
            return drawn
        return np.where(self.pinned[seats] >= 0, self.pinned[seats], drawn)

    @cached_property
    def effort(self) -> int:
        """Roughly how many numbers one lesson needs at once, which sets the size of a chunk."""
        longest = int(self.items.max())
        decisive = all(isinstance(kind.policy, Map | Utility) for kind in self.types)
        redrawn = self.redraw == "item" and not decisive
        effort = self.language.effort(longest, redrawn)
        if self.many and not self.pools:
            effort *= 2 * min(longest, self.teachers.most)
        return max(effort, 2 * longest * any(kind.rule.online for kind in self.types))

    @cached_property
    def pools(self) -> bool:
        """Whether many teachers' speech can be averaged, so that none need be drawn."""
        independent = (
            self.redraw != "lesson" and not self.teachers.cohort
        )  # items, given the elders
        return self.many and independent and isinstance(self.language, Counted)
