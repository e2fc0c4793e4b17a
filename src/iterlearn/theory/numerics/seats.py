"""Groups of seats that theory can treat as one, and the founders' grammars."""

from dataclasses import dataclass, field

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions, TypeAssignment
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import STEP


@dataclass
class Groups:
    """A division of the seats into groups whose members all have the same distribution.

    Attributes:
        seats: One representative seat of each group, with the shape (groups,).
        sizes: The number of seats in each group.
        founders: Each group's entry in `Spec.founders`.
        of_seat: Each seat's group, with the shape (seats,), or None if nothing divides the seats.
        per_seat: Whether every seat is its own group, because its place in the network matters.
    """

    seats: Array
    sizes: Array
    founders: Array
    of_seat: Array | None = None
    per_seat: bool = False
    _types: dict[TypeAssignment, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: Spec, every_seat: bool = False) -> "Groups":
        """Group the seats that have the same founders and the same pinned type.

        See `by` for networks that are not complete, and for `every_seat`.
        """
        return cls.by(spec, [spec.founder_group], every_seat)

    @classmethod
    def by(cls, spec: Spec, labels: list[Array | None], every_seat: bool) -> "Groups":
        """Group the seats that have the same pinned type and agree in each array of `labels`.

        Each array has the shape (seats,), and None is skipped. On a network that is not complete,
        every seat is its own group if there are any labels or pinned types, or if `every_seat` is
        set.
        """
        eras = [era.conditions for era in spec.eras]
        pinned_types = [now.type_assignment.pinned for now in eras]
        columns = [column for column in (*labels, *pinned_types) if column is not None]
        per_seat = network_matters(spec) and (every_seat or bool(columns))
        seats: Array = np.zeros(1, dtype=int)
        sizes: Array = np.array([spec.seats])
        of_seat: Array | None = None
        if per_seat:
            of_seat = seats = np.arange(spec.seats)
            sizes = np.ones(spec.seats, dtype=int)
        elif columns:
            of_seat = np.zeros(spec.seats, dtype=int)
            for column in columns:
                of_seat = np.unique(of_seat * (column.max() + 2) + column, return_inverse=True)[1]
            seats, sizes = np.unique(of_seat, return_index=True, return_counts=True)[1:]
        founders = np.zeros_like(seats) if spec.founder_group is None else spec.founder_group[seats]
        return cls(seats, sizes, founders, of_seat, per_seat)

    def parts(self, seats: Array) -> Array:
        """Return the fraction of the given seats that is in each group, as (groups,)."""
        if self.of_seat is None:
            return np.ones(1)
        return np.bincount(self.of_seat[seats], minlength=len(self.sizes)) / len(seats)

    def types(self, now: Conditions) -> Array:
        """Return a newcomer's chance of each learner type, with the shape (groups, types)."""
        type_assignment = now.type_assignment
        if type_assignment not in self._types:
            shares, pinned = type_assignment.shares, type_assignment.pinned
            # A seat with no pinned type has the index −1, which picks the last row.
            rows = np.vstack([np.eye(len(shares)), shares])
            row_of_group = np.full(len(self.seats), -1) if pinned is None else pinned[self.seats]
            self._types[type_assignment] = rows[row_of_group]
        return self._types[type_assignment]

    def heard(self, now: Conditions, values: Array) -> Array:
        """Average values over each group's teachers.

        Both input and result are (groups, columns).
        """
        if self.per_seat and now.teachers.network.arcs is not None:
            return np.asarray(now.teachers.network.chances @ values)
        if len(self.sizes) == 1:
            return values
        return np.broadcast_to(self.mean(values), values.shape)

    def mean(self, values: Array) -> Array:
        """Average values of the shape (..., groups, columns), or (groups,), over all the seats."""
        return np.asarray(self.sizes @ values / self.sizes.sum())

    def cost(self, spec: Spec, states: float) -> float:
        """Estimate the work of `propagate` for distributions over this many states."""
        networks = (era.conditions.teachers.network for era in spec.eras)
        arc_counts = [
            network.chances.nnz
            for network in networks
            if self.per_seat and network.arcs is not None
        ]
        window = window_length(spec)
        per_generation = (
            STEP + window * 200 + (max([len(self.sizes), *arc_counts]) + window) * states
        )
        return float(spec.generations * per_generation)


def network_matters(spec: Spec) -> bool:
    """Say whether any era's network is other than complete, so that a seat's place matters."""
    return any(era.conditions.teachers.network.arcs is not None for era in spec.eras)


def resampling_refusal(spec: Spec) -> str | None:
    """Return a refusal if the means depend on which network a replicate happens to draw.

    With one teacher a lesson and seats that are all alike, they are the same on every network.
    """
    if spec.resampled and Groups.of(spec).per_seat:
        return "each replicate has another network, and who sits where matters"
    return None


def window_length(spec: Spec) -> int:
    """Return how many past generations' distributions must be stored separately.

    Learners who hear all earlier generations need only a running mean, and so do not count.
    """
    depths = (era.conditions.teachers.depth for era in spec.eras)
    return max((depth for depth in depths if depth < spec.generations), default=1)


def founder_distributions(spec: Spec, size: int) -> Array:
    """Return a founder's chance of each grammar, as (entries of `spec.founders`, `size`)."""
    distributions = np.zeros((len(spec.founders), size))
    for distribution, founders in zip(distributions, spec.founders, strict=True):
        np.add.at(distribution, founders.belief.grammars, founders.belief.chances)
    return distributions


def bernoulli_sd(mean: Array) -> Array:
    """Return the standard deviation of a variable that is 0 or 1 and has this mean."""
    return np.asarray(np.sqrt(np.maximum(mean * (1 - mean), 0)))
