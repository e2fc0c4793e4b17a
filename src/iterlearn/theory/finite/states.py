"""The states of a finite population, and the step from one generation's to the next.

A state says how many seats of each group have each profile. On a complete network a group is all
the seats that nothing tells apart. On any other, it is one seat. Given a state, seats are
independent, so the next state's distribution is a product over groups of sums of multinomials.
"""

import math
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy import fft

from iterlearn.base.arrays import Array, normalised
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import Budget
from iterlearn.theory.finite.profiles import Profiles, step_changes, subset_labels
from iterlearn.theory.numerics import counts
from iterlearn.theory.numerics.seats import Groups

_CHUNK = 1_000_000  # The most array cells that are computed at once.
_FFT_NOISE = 1e-15


class Step(NamedTuple):
    """One generation's transition matrix between population states, stored as two factors.

    The groups are split into two halves, whose next states y₁ and y₂ are independent. So
    P(x → y) = left[x, y₁] · right[x, y₂], which takes far less memory than the whole matrix.

    `newcomers` is a newcomer's chance of each profile, as (types, states, groups, profiles).
    """

    left: Array
    right: Array
    newcomers: Array

    def after(self, distribution: Array) -> Array:
        """Return the next generation's distribution over states, given this one's, as (states,)."""
        return without_tiny_chances((self.left.T @ (distribution[:, None] * self.right)).ravel())

    def matrix(self) -> Array:
        """Return the whole transition matrix, with the shape (states, states)."""
        return _product([self.left, self.right], len(self.left))


class States:
    """The list of all the states of a finite population, with the chances of moving between them.

    `sizes` is the number of seats in each group, and `count` is the number of states. Making this
    object charges the budget for following the population through every generation.
    """

    def __init__(self, spec: Spec, profiles: Profiles, budget: Budget) -> None:
        self.spec, self.profiles, self._budget = spec, profiles, budget
        self.groups = Groups.by(spec, subset_labels(spec), every_seat=True)
        self.sizes: list[int] = self.groups.sizes.tolist()
        # These are floats until they have been priced, because they can be astronomically large.
        group_states = [counts.how_many(size, profiles.size) for size in self.sizes]
        self._price(group_states, budget)
        self._shape = [int(states) for states in group_states]
        self.count = math.prod(self._shape)

    def _price(self, group_states: list[float], budget: Budget) -> None:
        """Charge the budget for the whole run, given the number of states that each group has."""
        spec, profile_count = self.spec, self.profiles.size
        why = f"{spec.seats:,} seats with {profile_count:,} kinds of speaker have too many states"
        budget.spend(0, why, 2.0 ** min(len(self.sizes), 100) if profile_count > 1 else 0)
        count = math.prod(min(states, 1e9) for states in group_states)
        budget.spend(0, why, count)

        half = (len(group_states) + 1) // 2
        step_cells = count * (math.prod(group_states[:half]) + math.prod(group_states[half:]))
        types = len(spec.opening.types)
        own_profile_matters = any(now.teachers.parent or now.turnover < 1 for _, now in spec.eras)
        rows = count * sum(
            profile_count if own_profile_matters and size > 1 else 1 for size in self.sizes
        )
        per_step = 4 * step_cells + 2 * rows * profile_count * (types + 2)
        # A group whose seats have different distributions needs Fourier transforms.
        if own_profile_matters:
            transforms = count * profile_count
        else:
            transforms = 0 if spec.founder_group is None else 1
        for size in self.sizes:
            if size > 1:
                transform_length = min(size + 1.0, 1e9) ** min(profile_count - 1, 30)
                budget.spend(0, why, transform_length * profile_count if transforms else 0)
                per_step += 4 * transforms * transform_length
        per_generation = count**2 / (30 if len(self.sizes) == 1 else 150) + step_cells / 10 + 2000
        total = (
            len(step_changes(spec)) * per_step
            + spec.generations * per_generation
            + 3 * count * spec.seats
        )
        largest = max(step_cells, rows * profile_count * types, count * (spec.generations + 1))
        budget.spend(total, why, largest)

    @cached_property
    def _compositions(self) -> list[Array]:
        """For each group, its possible counts of profiles, as (the group's states, profiles)."""
        return [counts.lessons(size, self.profiles.size)[0].astype(int) for size in self.sizes]

    @cached_property
    def _group_states(self) -> tuple[Array, ...]:
        """For each group, the index of its own state in each population state, as (states,)."""
        return np.unravel_index(np.arange(self.count), self._shape)

    def seated(self, states: slice) -> Array:
        """Return one population that is in each of these states, as (states, seats) of profiles."""
        rows, of_seat = len(range(self.count)[states]), self.groups.of_seat
        seat_profiles = np.empty((rows, self.spec.seats), int)
        profiles = np.tile(np.arange(self.profiles.size), rows)
        for group, compositions in enumerate(self._compositions):
            seats = slice(None) if of_seat is None else of_seat == group
            repeats = compositions[self._group_states[group][states]].ravel()
            seat_profiles[:, seats] = profiles.repeat(repeats).reshape(rows, -1)
        return seat_profiles

    def founders(self) -> Array:
        """Count the seats that have each entry of `spec.founders`, as (groups, entries)."""
        entry, of_seat = self.spec.founder_group, self.groups.of_seat
        if entry is None:
            return self.groups.sizes[:, None]
        seat_counts = np.zeros((len(self.sizes), len(self.spec.founders)), dtype=int)
        np.add.at(seat_counts, (np.zeros_like(entry) if of_seat is None else of_seat, entry), 1)
        return seat_counts

    def start(self) -> Array:
        """Return the founders' distribution over states, with the shape (states,)."""
        by_group = []
        for compositions, sizes in zip(self._compositions, self.founders(), strict=True):
            present = sizes > 0
            chances = self.profiles.founding[None, present]
            by_group.append(_sum_of_multinomials(compositions, sizes[None, present], chances))
        return _product(by_group, 1).ravel()

    def step(self, t: int) -> Step:
        """Compute the chances of moving from each state to each other in generation t."""
        now = self.spec.at(t)
        profile_counts = [
            compositions[group_states]
            for compositions, group_states in zip(
                self._compositions, self._group_states, strict=True
            )
        ]
        # `shares` and `teachers` have the shape (groups, states, profiles).
        shares = np.stack(profile_counts) / self.groups.sizes[:, None, None]
        teachers = self.profiles.heard(t, self.groups, shares)
        parent, by_group, newcomers = now.teachers.parent, [], []
        for group, (size, types) in enumerate(zip(self.sizes, self.groups.types(now), strict=True)):
            if size > 1 and (parent or now.turnover < 1):
                # A seat's future depends on its holder, so each profile's seats are drawn apart.
                holder, sizes = np.eye(self.profiles.size)[None], profile_counts[group]
            else:
                holder, sizes = shares[group][:, None], np.full((self.count, 1), size)
            heard = parent * holder + (1 - parent) * teachers[group][:, None]
            by_type = self.profiles.learned(t, heard, self._budget)
            chances = now.turnover * np.tensordot(types, by_type, 1) + (1 - now.turnover) * holder
            by_group.append(_sum_of_multinomials(self._compositions[group], sizes, chances))
            newcomers.append(np.einsum("xp,kxpq->kxq", sizes / size, by_type))
        half = (len(by_group) + 1) // 2
        left = without_tiny_chances(_product(by_group[:half], self.count))
        right = without_tiny_chances(_product(by_group[half:], self.count))
        return Step(left, right, np.stack(newcomers, axis=2))


def without_tiny_chances(chances: Array) -> Array:
    """Replace chances below 10⁻¹⁰⁰ with 0, because products that underflow are very slow."""
    return np.where(np.abs(chances) > 1e-100, chances, 0)


def power(base: Array, exponent: Array | int) -> Array:
    """Raise an array to whole powers by repeated squaring.

    For complex numbers this is several times faster than NumPy's own power.
    """
    result = np.ones_like(base)
    for bit in reversed(range(int(np.max(exponent)).bit_length())):
        result *= result
        np.multiply(result, base, out=result, where=np.asarray(exponent >> bit & 1, dtype=bool))
    return result


def _product(distributions: list[Array], rows: int) -> Array:
    """Return the joint distribution of independent variables, separately for each row.

    Each input is (rows, its outcomes), and the result is (rows, all combinations of outcomes).
    """

    def joint(first: Array, second: Array) -> Array:
        """Return the outer product of each pair of rows, flattened."""
        return np.asarray((first[:, :, None] * second[:, None]).reshape(rows, -1))

    return reduce(joint, distributions) if distributions else np.ones((rows, 1))


def _sum_of_multinomials(outcomes: Array, sizes: Array, distributions: Array) -> Array:
    """Return the distribution of Σₚ Multinomial(sizes[p], distributions[p]), for each row.

    `outcomes` lists every possible vector of counts, as (outcomes, profiles). `sizes` is (rows,
    terms), `distributions` is (rows, terms, profiles), and the result is (rows, outcomes).
    """
    total, profile_count = int(outcomes[0].sum()), outcomes.shape[1]
    if total == 1:  # The outcomes are then the profiles, in order.
        return np.asarray(np.einsum("xp,xpq->xq", sizes, distributions))
    if sizes.shape[1] == 1:
        return counts.chances(distributions[:, 0], total)
    # Reading the counts as the digits of one number makes its distribution a plain convolution.
    place_values = np.append(0, (total + 1) ** np.arange(profile_count - 1))
    length = fft.next_fast_len(total * int(place_values[-1]) + 1, real=True)
    phases = np.outer(place_values, np.arange(length // 2 + 1)) % length
    waves = np.exp(-2j * np.pi * phases / length)
    chances, rows = np.empty((len(sizes), len(outcomes))), max(_CHUNK // waves.size, 1)
    for start in range(0, len(sizes), rows):
        part = slice(start, start + rows)
        transform = power(distributions[part] @ waves, sizes[part, :, None]).prod(axis=1)
        chances[part] = fft.irfft(transform, length)[:, outcomes @ place_values]
    return normalised(np.where(chances > _FFT_NOISE * total**0.5, chances, 0))
