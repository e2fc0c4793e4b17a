"""Drawing teachers: from which seat, and from how many generations back."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array, Rng
from iterlearn.networks.network import Network


class Portions(NamedTuple):
    """Parts of lessons: `items` of the lesson of `pupil` come from `seat`, `age` steps ago."""

    pupil: Array
    age: Array
    seat: Array
    items: Array


@dataclass(frozen=True, eq=False)
class Teachers:
    """With chance `parent`, a teacher is the previous occupant of one's own seat.

    Otherwise the network gives the seat, and one of the last `depth` generations is taken
    uniformly. Age 0 is the previous generation.
    """

    network: Network
    parent: float = 0.0
    depth: int = 1
    cohort: bool = False  # whether a lesson's many teachers all come from one generation

    @property
    def most(self) -> int:
        """An upper bound on the number of teachers that one learner can hear."""
        own = 1 if self.parent and self.network.arcs is not None else 0
        return self.network.most_teachers * self.depth + own

    def usual(self, items: int) -> float:
        """The same for a lesson of that many items, averaged over the seats."""
        if self.network.arcs is None:
            return min(items, self.most)
        return float(np.minimum(self._degrees * self.depth + bool(self.parent), items).mean())

    def chances(self, seat: int, ages: int) -> tuple[Array, Array]:
        """The seats that may teach `seat`, and the chance of each holder, by age and then seat."""
        if self.network.arcs is None:
            seats, chances = np.arange(self.network.size), np.ones(self.network.size)
        else:
            matrix = self.network.chances
            row = slice(*matrix.indptr[seat : seat + 2])
            seats, chances = matrix.indices[row], matrix.data[row]
        if self.parent and seat not in seats:
            seats, chances = np.append(seats, seat), np.append(chances, 0)
        by_age = np.tile(chances * (1 - self.parent) / (ages * chances.sum()), (ages, 1))
        by_age[0, seats == seat] += self.parent
        return seats, by_age

    def draw(self, seats: Array, ages: int | Array, rng: Rng) -> tuple[Array, Array]:
        """One teacher's age and seat for each learner, when `ages` generations can be heard."""
        network, count = self.network, len(seats)
        if network.size == 1:
            seat = seats
        elif network.arcs is None:
            seat = rng.integers(network.size, size=count)
        else:
            arcs = network.arcs if network.is_even else network.chances
            first = arcs.indptr.take(seats)
            degree = arcs.indptr[1:].take(seats) - first
            if self._running is None:
                place = (rng.random(count) * degree).astype(int)
                place += first
            else:
                place = draw_places(self._running, first, first + degree, rng)
            seat = arcs.indices.take(place).astype(int)
        latest = isinstance(ages, int) and ages == 1
        age = np.zeros(count, dtype=int) if latest else rng.integers(ages, size=count)
        if self.parent:
            own = rng.random(count) < self.parent
            return np.where(own, 0, age), np.where(own, seats, seat)
        return age, seat

    @cached_property
    def _degrees(self) -> Array:
        return np.asarray(np.maximum(np.diff(self.network.arcs.indptr), 1), dtype=np.int64)

    @cached_property
    def _running(self) -> Array | None:
        """Running sums of the teachers' chances, or None if each seat's are all equal."""
        if self.network.is_even:
            return None
        chances = self.network.chances.data
        even = np.allclose(chances * np.repeat(self._degrees, self._degrees), 1, 1e-12, 0)
        return None if even else running_sums(chances)

    def pool(self, latest: Array, recent: Array) -> Array:
        """Each seat's mean over its teachers, from the last generation and the recent mean."""
        around = self.network.around(recent)
        return self.parent * latest + (1 - self.parent) * around if self.parent else around

    def split(
        self, seats: Array, items: Array, ages: int, rng: Rng, appeal: Array | None = None
    ) -> Portions:
        """Share out lessons with a fresh teacher for each item. A teacher may appear twice.

        `appeal[age, seat]` multiplies a teacher's chance. The cost grows with the number of
        items only until it reaches the number of teachers.
        """
        network, pupils = self.network, np.arange(len(seats))
        if self.cohort and ages > 1:
            portions = self.split(seats, items, 1, rng)
            return portions._replace(age=rng.integers(ages, size=len(seats))[portions.pupil])
        if appeal is None and items.max() <= min(self.most, 64):
            pupil = np.repeat(pupils, items)
            return Portions(pupil, *self.draw(seats[pupil], ages, rng), np.ones_like(pupil))
        recent = None if appeal is None else appeal.mean(axis=0)
        chance: float | Array = self.parent
        if self.parent and appeal is not None and recent is not None:
            own = self.parent * appeal[0, seats]
            whole = self.pool(appeal[None, 0], recent[None])[0, seats]
            chance = np.minimum(own / np.where(whole > 0, whole, 1), 1)
        from_parent = rng.binomial(items, chance)
        if network.arcs is None:
            sums = None if recent is None else running_sums(recent)
            first = np.zeros_like(seats)
            pupil, seat, counts = share_out(
                first, first + network.size, items - from_parent, sums, rng
            )
        else:
            chances, sums = network.chances, self._running
            if recent is not None:
                weights = chances.data * recent[chances.indices]
                sums = running_sums(by_row(weights, chances.indptr))
            first, last = chances.indptr[seats], chances.indptr[seats + 1]
            pupil, place, counts = share_out(first, last, items - from_parent, sums, rng)
            seat = chances.indices[place].astype(int)
        sums = None if appeal is None else running_sums(appeal.T.ravel())
        part, place, counts = share_out(seat * ages, (seat + 1) * ages, counts, sums, rng)
        others = Portions(pupil[part], place % ages, seat[part], counts)
        parents = Portions(pupils, np.zeros_like(pupils), seats, from_parent)
        pairs = zip(others, parents, strict=True)
        return Portions(*(np.concatenate([a, b[from_parent > 0]]) for a, b in pairs))


def running_sums(weights: Array) -> Array:
    sums = np.zeros(len(weights) + 1)
    np.cumsum(weights, out=sums[1:])
    return sums


def draw_places(sums: Array, first: Array, end: Array, rng: Rng) -> Array:
    """One place in each range, whose chances sum to 1 and have these running `sums`."""
    target, longest = sums.take(first) + rng.random(len(first)), int((end - first).max())
    if longest > 64:
        return np.clip(sums.searchsorted(target, "right") - 1, first, end - 1)
    place = first  # a short range is quicker to halve than all of them are to search
    for bit in reversed(range((longest - 1).bit_length())):
        further = np.minimum(place + 2**bit, end - 1)
        place = place + (further - place) * (sums.take(further) <= target)
    return place


def by_row(weights: Array, starts: Array, otherwise: Array | float = 0.0) -> Array:
    """Each run of `weights` made to sum to 1. A run of zeros is `otherwise`."""
    totals = np.add.reduceat(weights, starts[:-1])
    if totals.all():
        return np.asarray(weights / np.repeat(totals, np.diff(starts)))
    totals = np.repeat(totals, np.diff(starts))
    return np.where(totals > 0, weights / np.where(totals > 0, totals, 1), otherwise)


def reweighted_rows(chances: Array, log_factors: Array, starts: Array) -> Array:
    """Multiply each run of `chances` by its factors, and make it sum to 1 again.

    A run whose factors are all 0 keeps its chances. Run i is from starts[i] to starts[i + 1].
    """
    largest = np.repeat(np.maximum.reduceat(log_factors, starts[:-1]), np.diff(starts))
    factors = np.exp(log_factors - np.where(np.isfinite(largest), largest, 0))
    return by_row(chances * factors, starts, chances)


def share_out(
    low: Array, high: Array, counts: Array, sums: Array | None, rng: Rng
) -> tuple[Array, Array, Array]:
    """A sparse multinomial over each range of places, found by halving the range.

    Returns the request, place and count of every share. Without `sums`, places are equally likely.
    """
    work = np.stack([np.arange(len(counts)), low, high, counts]).astype(np.int64)
    done = [work[:, :0]]
    while (work := work[:, work[3] > 0]).size:
        single = work[2] - work[1] == 1
        done.append(work[:, single])
        request, low, high, counts = work[:, ~single]
        middle = (low + high) // 2
        a, b, c = (low, middle, high) if sums is None else (sums[low], sums[middle], sums[high])
        left = rng.binomial(counts, np.divide(b - a, c - a, np.full(len(a), 0.5), where=c > a))
        work = np.hstack([[request, low, middle, left], [request, middle, high, counts - left]])
    request, place, _, counts = np.hstack(done)
    return request, place, counts
