"""How laws flow between seats. With one teacher a lesson this is linear on any network."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.theory.budget import STEP
from iterlearn.models.world import World

# A row for each group of seats. Keys tell apart generations whose states mean different things.
Law: TypeAlias = dict[Hashable, Array]


@dataclass
class Theory:
    """Each measure's mean, and its standard deviation where known, from generation 0."""

    kind: Literal["exact", "limit"]
    means: dict[str, Array]
    sds: dict[str, Array] = field(default_factory=dict)


@dataclass
class Groups:
    """Seats that theory need not tell apart."""

    sizes: Array
    teachers: Any  # group × group: the chance of a teacher from each
    types: Array  # group × type
    founders: Array  # each group's entry in World.founders

    @classmethod
    def of(cls, world: World, every_seat: bool = False) -> "Groups":
        pinned, founders = world.pinned, world.founder_group
        arcs, shares = world.network.arcs, np.vstack([np.eye(len(world.types)), world.type_shares])
        if pinned is None and founders is None and not (every_seat and arcs is not None):
            return cls(
                np.array([world.seats]), np.ones((1, 1)), shares[-1:], np.zeros(1, dtype=int)
            )
        pinned = np.full(world.seats, -1) if pinned is None else pinned
        founders = np.zeros(world.seats, dtype=int) if founders is None else founders
        if arcs is not None:
            return cls(np.ones(world.seats), world.network.chances, shares[pinned], founders)
        pairs, sizes = np.unique(founders * len(shares) + pinned % len(shares), return_counts=True)
        teachers = np.tile(sizes / world.seats, (len(sizes), 1))
        return cls(sizes, teachers, shares[pairs % len(shares)], pairs // len(shares))

    def mean(self, values: Array) -> Array:
        return np.asarray(self.sizes @ values / self.sizes.sum())

    def cost(self, world: World, states: float) -> float:
        """Of `flow`, for laws with that many columns."""
        depth = world.teachers.depth if world.teachers.depth < world.generations else 1
        return float(
            world.generations * (STEP + depth * 200 + (self.teachers.size + depth) * states)
        )


def mix(*parts: tuple[float, Law]) -> Law:
    mixed: Law = {}
    for weight, law in parts:
        for key, values in law.items() if weight else ():
            mixed[key] = mixed[key] + weight * values if key in mixed else weight * values
    return mixed


def flow(world: World, groups: Groups, law: Law, learn: Callable[[int, Law], Law]) -> Iterator[Law]:
    """The law of each generation. `learn` maps the law of a teacher to that of its pupil."""
    depth, parent, turnover = world.teachers.depth, world.teachers.parent, world.turnover
    window: deque[Law] = deque(maxlen=depth)
    recent = law
    yield law
    for t in range(1, world.generations + 1):
        if depth == 1:
            recent = law
        elif depth >= world.generations:
            recent = mix((1 - 1 / t, recent), (1 / t, law))
        else:
            window.append(law)
            recent = mix(*((1 / len(window), earlier) for earlier in window))
        heard: Law = {key: groups.teachers @ values for key, values in recent.items()}
        learned = learn(t, mix((parent, law), (1 - parent, heard)) if parent else heard)
        law = mix((turnover, learned), (1 - turnover, law)) if turnover < 1 else learned
        yield law


def founding_laws(world: World, size: int) -> Array:
    """For each entry of World.founders, the chance of each grammar."""
    laws = np.zeros((len(world.founders), size))
    for law, founders in zip(laws, world.founders, strict=True):
        np.add.at(law, founders.belief.grammars, founders.belief.chances)
    return laws


def coin_sd(mean: Array) -> Array:
    return np.asarray(np.sqrt(np.maximum(mean * (1 - mean), 0)))
