"""How laws flow between seats. With one teacher a lesson this is linear on any network."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeAlias

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions, TypeAssignment
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import STEP

# A row for each group of seats. Keys tell apart generations whose states mean different things.
Law: TypeAlias = dict[Hashable, Array]


@dataclass
class Groups:
    """Seats that theory need not tell apart. `seats` has one of each group."""

    seats: Array
    sizes: Array
    founders: Array  # each group's entry in `Spec.founders`
    of_seat: Array | None = None  # each seat's group, unless there is only one
    apart: bool = False  # whether each seat is a group, so that the network matters
    _types: dict[TypeAssignment, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: Spec, every_seat: bool = False) -> "Groups":
        """Seats with the same founders and types have the same law, unless they are wired."""
        return cls.by(spec, [spec.founder_group], every_seat)

    @classmethod
    def by(cls, spec: Spec, marks: list[Array | None], every_seat: bool) -> "Groups":
        """Tells apart pinned types, and seats that differ in any of the `marks`."""
        eras = [era.conditions for era in spec.eras]
        columns = [
            x for x in (*marks, *(now.type_assignment.pinned for now in eras)) if x is not None
        ]
        apart = is_wired(spec) and (every_seat or bool(columns))
        seats: Array = np.zeros(1, dtype=int)
        sizes: Array = np.array([spec.seats])
        code: Array | None = None
        if apart:
            code = seats = np.arange(spec.seats)
            sizes = np.ones(spec.seats, dtype=int)
        elif columns:
            code = np.zeros(spec.seats, dtype=int)
            for column in columns:
                code = np.unique(code * (column.max() + 2) + column, return_inverse=True)[1]
            seats, sizes = np.unique(code, return_index=True, return_counts=True)[1:]
        founders = np.zeros_like(seats) if spec.founder_group is None else spec.founder_group[seats]
        return cls(seats, sizes, founders, code, apart)

    def parts(self, seats: Array) -> Array:
        """What part of these seats is in each group."""
        if self.of_seat is None:
            return np.ones(1)
        return np.bincount(self.of_seat[seats], minlength=len(self.sizes)) / len(seats)

    def types(self, now: Conditions) -> Array:
        """By group, a new learner's chance of each type."""
        type_assignment = now.type_assignment
        if type_assignment not in self._types:
            rows = np.vstack(
                [np.eye(len(type_assignment.shares)), type_assignment.shares]
            )  # −1 is the last
            free = np.full(len(self.seats), -1)
            self._types[type_assignment] = rows[
                free if type_assignment.pinned is None else type_assignment.pinned[self.seats]
            ]
        return self._types[type_assignment]

    def heard(self, now: Conditions, values: Array) -> Array:
        """By group, the mean of its teachers' values."""
        if self.apart and now.teachers.network.arcs is not None:
            return np.asarray(now.teachers.network.chances @ values)
        if len(self.sizes) == 1:
            return values
        return np.broadcast_to(self.mean(values), values.shape)

    def mean(self, values: Array) -> Array:
        return np.asarray(self.sizes @ values / self.sizes.sum())

    def cost(self, spec: Spec, states: float) -> float:
        """Of `flow`, for laws with that many columns."""
        networks = (era.conditions.teachers.network for era in spec.eras)
        wired = [n.chances.nnz for n in networks if self.apart and n.arcs is not None]
        window = _window(spec)
        each = STEP + window * 200 + (max([len(self.sizes), *wired]) + window) * states
        return float(spec.generations * each)


def is_wired(spec: Spec) -> bool:
    """Whether it ever matters who sits where."""
    return any(era.conditions.teachers.network.arcs is not None for era in spec.eras)


def depends_on_the_draw(spec: Spec) -> str | None:
    """With one teacher and seats that are all alike, means are the same on every network."""
    if spec.resampled and Groups.of(spec).apart:
        return "each replicate has another network, and who sits where matters"
    return None


def mix(*parts: tuple[float, Law]) -> Law:
    mixed: Law = {}
    for weight, law in parts:
        for key, values in law.items() if weight else ():
            mixed[key] = mixed[key] + weight * values if key in mixed else weight * values
    return mixed


def _window(spec: Spec) -> int:
    """How many past laws must be kept one by one. For all of them, their mean is enough."""
    depths = (era.conditions.teachers.depth for era in spec.eras)
    return max((depth for depth in depths if depth < spec.generations), default=1)


def flow(
    spec: Spec,
    groups: Groups,
    law: Law,
    learn: Callable[[int, Law], Law],
    hear: Callable[[int, Law], Law] | None = None,
) -> Iterator[Law]:
    """The law of each generation. `learn` maps the law of a teacher to that of its pupil:

    heard = parent · lawₜ₋₁ + (1 − parent) · W · (the mean of the last `depth` laws)
    lawₜ  = turnover · learn(heard) + (1 − turnover) · lawₜ₋₁

    where W holds each seat's chance of each teacher. `hear` may stand in for W.
    """
    window: deque[Law] = deque(maxlen=_window(spec))
    so_far = law
    yield law
    for t in range(1, spec.generations + 1):
        now = spec.at(t)
        depth, parent = now.teachers.depth, now.teachers.parent
        window.appendleft(law)
        if spec.depth >= spec.generations > 1:
            so_far = mix((1 - 1 / t, so_far), (1 / t, law))
        if depth == 1:
            recent = law
        elif depth >= spec.generations:
            recent = so_far
        else:
            recent = mix(*((1 / min(t, depth), earlier) for earlier in islice(window, depth)))
        heard = hear(t, recent) if hear else {k: groups.heard(now, x) for k, x in recent.items()}
        learned = learn(t, mix((parent, law), (1 - parent, heard)) if parent else heard)
        law = mix((now.turnover, learned), (1 - now.turnover, law)) if now.turnover < 1 else learned
        yield law


def founding_laws(spec: Spec, size: int) -> Array:
    """For each entry of `Spec.founders`, the chance of each grammar."""
    laws = np.zeros((len(spec.founders), size))
    for law, founders in zip(laws, spec.founders, strict=True):
        np.add.at(law, founders.belief.grammars, founders.belief.chances)
    return laws


def coin_sd(mean: Array) -> Array:
    return np.asarray(np.sqrt(np.maximum(mean * (1 - mean), 0)))
