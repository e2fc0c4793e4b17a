"""The states of a finite population, and the step from one generation's to the next.

A state says how many seats of each group have each profile. On a complete network a group is all
the seats that nothing tells apart. On any other, it is one seat. Given a state, seats are
independent, so the next state's law is a product over groups of sums of multinomials.
"""

import math
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy import fft

from iterlearn.base.arrays import Array, normalised
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import Budget
from iterlearn.theory.finite.profiles import Profiles, changes, subset_marks
from iterlearn.theory.numerics import counts
from iterlearn.theory.numerics.seats import Groups

_CHUNK = 1_000_000  # cells
_FFT_NOISE = 1e-15


class Step(NamedTuple):
    """P(x → y) = left[x, y₁] · right[x, y₂], where y₁ and y₂ are two halves of the groups.

    `newcomers` is, by type, state and group, the law of a new learner's profile.
    """

    left: Array
    right: Array
    newcomers: Array

    def after(self, law: Array) -> Array:
        return flushed((self.left.T @ (law[:, None] * self.right)).ravel())

    def matrix(self) -> Array:
        return _product([self.left, self.right], len(self.left))


class States:
    def __init__(self, spec: Spec, profiles: Profiles, budget: Budget) -> None:
        self.spec, self.profiles = spec, profiles
        self.groups = Groups.by(spec, subset_marks(spec), every_seat=True)
        self.sizes: list[int] = self.groups.sizes.tolist()
        self._price(budget)
        self.count = math.prod(self._shape)

    def _price(self, budget: Budget) -> None:
        spec, sorts = self.spec, self.profiles.size
        why = f"{spec.seats:,} seats with {sorts:,} sorts of speaker have too many states"
        budget.spend(0, why, 2.0 ** min(len(self.sizes), 100) if sorts > 1 else 0)
        shape = [counts.how_many(size, sorts) for size in self.sizes]
        count, half = math.prod(min(each, 1e9) for each in shape), (len(shape) + 1) // 2
        budget.spend(0, why, count)
        self._shape = [int(each) for each in shape]
        kept = count * (math.prod(shape[:half]) + math.prod(shape[half:]))
        eras, types = [era.conditions for era in spec.eras], len(spec.opening.types)
        personal = any(now.teachers.parent or now.turnover < 1 for now in eras)
        rows = count * sum(sorts if personal and size > 1 else 1 for size in self.sizes)
        work = 4 * kept + 2 * rows * sorts * (types + 2)
        for size in (size for size in self.sizes if size > 1):
            # Founders of several sorts need one transform, and personal laws one for each state.
            mixed = count * sorts if personal else 0 if spec.founder_group is None else 1
            lattice = min(size + 1.0, 1e9) ** min(sorts - 1, 30)
            budget.spend(0, why, lattice * sorts if mixed else 0)
            work += 4 * mixed * lattice
        each = count**2 / (30 if len(shape) == 1 else 150) + kept / 10 + 2000
        total = len(changes(spec)) * work + spec.generations * each + 3 * count * spec.seats
        largest = max(kept, rows * sorts * types, count * (spec.generations + 1))
        budget.spend(total, why, largest)
        self._budget = budget

    @cached_property
    def _compositions(self) -> list[Array]:
        """For each group, its own states as counts of profiles."""
        return [counts.lessons(size, self.profiles.size)[0].astype(int) for size in self.sizes]

    @cached_property
    def _places(self) -> tuple[Array, ...]:
        """For each group, its own state in each of the whole population's."""
        return np.unravel_index(np.arange(self.count), self._shape)

    def seated(self, states: slice) -> Array:
        """For each of these states, a population that has it: the profile in each seat."""
        rows, of_seat = len(range(self.count)[states]), self.groups.of_seat
        held, profiles = np.empty((rows, self.spec.seats), int), np.arange(self.profiles.size)
        for group, (own, places) in enumerate(zip(self._compositions, self._places, strict=True)):
            seats = slice(None) if of_seat is None else of_seat == group
            repeats = own[places[states]].ravel()
            held[:, seats] = np.tile(profiles, rows).repeat(repeats).reshape(rows, -1)
        return held

    def founders(self) -> Array:
        """By group, how many of its seats have each entry of `Spec.founders`."""
        entry, of_seat = self.spec.founder_group, self.groups.of_seat
        if entry is None:
            return self.groups.sizes[:, None]
        found = np.zeros((len(self.sizes), len(self.spec.founders)), dtype=int)
        np.add.at(found, (np.zeros_like(entry) if of_seat is None else of_seat, entry), 1)
        return found

    def start(self) -> Array:
        laws, parts = self.profiles.founding, []
        for own, sizes in zip(self._compositions, self.founders(), strict=True):
            parts.append(_sum_of_multinomials(own, sizes[None, sizes > 0], laws[None, sizes > 0]))
        return _product(parts, 1).ravel()

    def step(self, t: int) -> Step:
        now, sorts = self.spec.at(t), self.profiles.size
        held = [own[places] for own, places in zip(self._compositions, self._places, strict=True)]
        shares = np.stack(held) / self.groups.sizes[:, None, None]  # group, state, profile
        pools = self.profiles.heard(t, self.groups, shares)
        parent, laws, newcomers = now.teachers.parent, [], []
        for group, (size, types) in enumerate(zip(self.sizes, self.groups.types(now), strict=True)):
            if size > 1 and (parent or now.turnover < 1):  # a seat's law depends on its own profile
                own, sizes = np.eye(sorts)[None], held[group]
            else:
                own, sizes = shares[group][:, None], np.full((self.count, 1), size)
            heard = parent * own + (1 - parent) * pools[group][:, None]
            by_type = self.profiles.learned(t, heard, self._budget)
            law = now.turnover * np.tensordot(types, by_type, 1) + (1 - now.turnover) * own
            laws.append(_sum_of_multinomials(self._compositions[group], sizes, law))
            newcomers.append(np.einsum("xp,kxpq->kxq", sizes / size, by_type))
        half = (len(laws) + 1) // 2
        left, right = (flushed(_product(part, self.count)) for part in (laws[:half], laws[half:]))
        return Step(left, right, np.stack(newcomers, axis=2))


def flushed(chances: Array) -> Array:
    """Without what is so small that products of it would underflow, which is very slow."""
    return np.where(np.abs(chances) > 1e-100, chances, 0)


def power(base: Array, exponent: Array | int) -> Array:
    """By repeated squaring, which for complex numbers is several times quicker than NumPy's."""
    result = np.ones_like(base)
    for bit in reversed(range(int(np.max(exponent)).bit_length())):
        result *= result
        np.multiply(result, base, out=result, where=np.asarray(exponent >> bit & 1, dtype=bool))
    return result


def _product(laws: list[Array], rows: int) -> Array:
    """Row by row, the joint law of independent parts."""

    def joint(first: Array, second: Array) -> Array:
        return np.asarray((first[:, :, None] * second[:, None]).reshape(rows, -1))

    return reduce(joint, laws) if laws else np.ones((rows, 1))


def _sum_of_multinomials(outcomes: Array, sizes: Array, laws: Array) -> Array:
    """Row by row, the law over `outcomes` of Σₚ Multinomial(sizes[p], laws[p])."""
    total, sorts = int(outcomes[0].sum()), outcomes.shape[1]
    if total == 1:  # the outcomes are then the profiles, in order
        return np.asarray(np.einsum("xp,xpq->xq", sizes, laws))
    if sizes.shape[1] == 1:
        return counts.chances(laws[:, 0], total)
    # Counts are the digits of one whole number, whose law is a convolution.
    digits = np.append(0, (total + 1) ** np.arange(sorts - 1))
    length = fft.next_fast_len(total * int(digits[-1]) + 1, real=True)
    waves = np.exp(-2j * np.pi * (np.outer(digits, np.arange(length // 2 + 1)) % length) / length)
    found, rows = np.empty((len(sizes), len(outcomes))), max(_CHUNK // waves.size, 1)
    for part in (slice(start, start + rows) for start in range(0, len(sizes), rows)):
        transform = power(laws[part] @ waves, sizes[part, :, None]).prod(axis=1)
        found[part] = fft.irfft(transform, length)[:, outcomes @ digits]
    return normalised(np.where(found > _FFT_NOISE * total**0.5, found, 0))
