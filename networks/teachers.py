"""Drawing teachers on a network: from which seat, and from how many generations back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from iterlearn.base.arrays import Array, Rng, running_sums
from iterlearn.networks.network import Network

_WORTH_COMPILING = 200_000  # arrows


class Portions(NamedTuple):
    """The parts of some lessons, with an entry in each array for each part.

    `items` of the lesson of the `learner`, which is a position among those that were asked for,
    come from whoever held the `seat`, `age` generations before the previous one.
    """

    learner: Array
    age: Array
    seat: Array
    items: Array


@dataclass(frozen=True, eq=False)
class Teachers:
    """Each seat's chance of hearing each earlier speaker.

    Args:
        network: Gives the teacher's seat.
        parent: The chance of hearing the previous holder of one's own seat instead.
        depth: The teacher's generation is drawn evenly from the last `depth`. Its age is 0 if it
            is the previous generation.
        cohort: Whether a lesson's many teachers all come from one generation.
    """

    network: Network
    parent: float = 0.0
    depth: int = 1
    cohort: bool = False

    @property
    def most(self) -> int:
        """An upper bound on the number of different teachers that one learner can hear."""
        own_seat = 1 if self.parent and self.network.arcs is not None else 0
        return self.network.most_teachers * self.depth + own_seat

    def usual(self, items: int) -> float:
        """Return the most teachers that a lesson of that many items can have, averaged by seat."""
        if self.network.arcs is None:
            return min(items, self.most)
        possible = self.network.teacher_counts * self.depth + bool(self.parent)
        return float(np.minimum(possible, items).mean())

    def chances(self, seat: int, ages: int) -> tuple[Array, Array]:
        """Return the seats that may teach `seat`, and each holder's chance as (ages, seats)."""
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
        """Draw one teacher's age and seat for each of `seats`, if `ages` generations are heard."""
        network, count = self.network, len(seats)
        if network.size == 1:
            seat = seats
        elif network.arcs is None:
            seat = rng.integers(network.size, size=count)
        else:
            arcs = network.arcs if network.is_even else network.chances
            seat = self._draw_neighbours(arcs, seats, rng)
        only_the_latest = isinstance(ages, int) and ages == 1
        age = np.zeros(count, dtype=int) if only_the_latest else rng.integers(ages, size=count)
        if self.parent:
            hears_parent = rng.random(count) < self.parent
            return np.where(hears_parent, 0, age), np.where(hears_parent, seats, seat)
        return age, seat

    def _draw_neighbours(self, arcs: sparse.csr_array, seats: Array, rng: Rng) -> Array:
        """Draw a column from each of these rows of `arcs`, by its weight."""
        if self.network.running_chances is None and arcs.nnz >= _WORTH_COMPILING:
            from iterlearn.base.random_kernels import draw_evenly, seed_from

            return draw_evenly(arcs.indptr, arcs.indices, seats, seed_from(rng))
        first = arcs.indptr.take(seats)
        degree = arcs.indptr[1:].take(seats) - first
        if self.network.running_chances is None:
            arrow = first + (rng.random(len(seats)) * degree).astype(int)
        else:
            arrow = draw_from_ranges(self.network.running_chances, first, first + degree, rng)
        return np.asarray(arcs.indices.take(arrow), dtype=int)

    def pool(self, latest: Array, recent: Array) -> Array:
        """Average a value over each seat's teachers. All shapes are (replicates, seats, ...).

        `latest` is each seat's value in the previous generation, which is what a parent has.
        `recent` is its mean over all the generations that can be heard.
        """
        around = self.network.around(recent)
        return self.parent * latest + (1 - self.parent) * around if self.parent else around

    def split(
        self, seats: Array, items: Array, ages: int, rng: Rng, factors: Array | None = None
    ) -> Portions:
        """Draw a teacher for each of the `items` of each of `seats`. A teacher may appear twice.

        `factors`, of shape (ages, seats), multiplies each teacher's chance. The cost grows with
        the number of items only until that reaches the number of teachers.
        """
        learners = np.arange(len(seats))
        if self.cohort and ages > 1:
            portions = self.split(seats, items, 1, rng)
            return portions._replace(age=rng.integers(ages, size=len(seats))[portions.learner])
        if factors is None and items.max() <= min(self.most, 64):
            learner = np.repeat(learners, items)
            return Portions(learner, *self.draw(seats[learner], ages, rng), np.ones_like(learner))
        by_seat = None if factors is None else factors.mean(axis=0)
        parent_chance: float | Array = self.parent
        if self.parent and factors is not None and by_seat is not None:
            total = self.pool(factors[None, 0], by_seat[None])[0, seats]
            share = self.parent * factors[0, seats] / np.where(total > 0, total, 1)
            parent_chance = np.minimum(share, 1)
        from_parent = rng.binomial(items, parent_chance)
        learner, seat, counts = self._split_among_seats(seats, items - from_parent, by_seat, rng)
        sums = None if factors is None else running_sums(factors.T.ravel())
        part, seat_and_age, counts = share_out(seat * ages, (seat + 1) * ages, counts, sums, rng)
        others = Portions(learner[part], seat_and_age % ages, seat[part], counts)
        parents = Portions(learners, np.zeros_like(learners), seats, from_parent)
        pairs = zip(others, parents, strict=True)
        return Portions(*(np.concatenate([a, b[from_parent > 0]]) for a, b in pairs))

    def _split_among_seats(
        self, seats: Array, items: Array, factors: Array | None, rng: Rng
    ) -> tuple[Array, Array, Array]:
        """Share out items by the network's weights times `factors`, which are by teacher's seat.

        Returns the learner, the teacher's seat and the number of items of each share.
        """
        if self.network.arcs is None:
            sums, first = None if factors is None else running_sums(factors), np.zeros_like(seats)
            return share_out(first, first + self.network.size, items, sums, rng)
        chances, sums = self.network.chances, self.network.running_chances
        if factors is not None:
            weights = chances.data * factors[chances.indices]
            sums = running_sums(normalised_runs(weights, chances.indptr))
        first, end = chances.indptr[seats], chances.indptr[seats + 1]
        learner, arrow, counts = share_out(first, end, items, sums, rng)
        return learner, chances.indices[arrow].astype(int), counts


def draw_from_ranges(sums: Array, first: Array, end: Array, rng: Rng) -> Array:
    """Draw one index from each range `first[i]` up to `end[i]`, by chances with running `sums`.

    The chances in each range must add up to 1.
    """
    target, longest = sums.take(first) + rng.random(len(first)), int((end - first).max())
    if longest > 64:
        return np.clip(sums.searchsorted(target, "right") - 1, first, end - 1)
    index = first  # a short range is quicker to halve than all of them are to search
    for bit in reversed(range((longest - 1).bit_length())):
        further = np.minimum(index + 2**bit, end - 1)
        index = index + (further - index) * (sums.take(further) <= target)
    return index


def normalised_runs(weights: Array, starts: Array, otherwise: Array | float = 0.0) -> Array:
    """Scale each run of `weights`, from starts[i] up to starts[i + 1], so that it sums to 1.

    A run that is all zeros takes its values from `otherwise`.
    """
    totals = np.add.reduceat(weights, starts[:-1])
    if totals.all():
        return np.asarray(weights / np.repeat(totals, np.diff(starts)))
    totals = np.repeat(totals, np.diff(starts))
    return np.where(totals > 0, weights / np.where(totals > 0, totals, 1), otherwise)


def reweighted_runs(chances: Array, log_factors: Array, starts: Array) -> Array:
    """Multiply each run of `chances` by its factors, and scale it to sum to 1 again.

    A run whose factors are all 0 keeps its chances. Run i is from starts[i] up to starts[i + 1].
    """
    largest = np.repeat(np.maximum.reduceat(log_factors, starts[:-1]), np.diff(starts))
    factors = np.exp(log_factors - np.where(np.isfinite(largest), largest, 0))
    return normalised_runs(chances * factors, starts, chances)


def share_out(
    low: Array, high: Array, counts: Array, sums: Array | None, rng: Rng
) -> tuple[Array, Array, Array]:
    """Throw `counts[i]` items at random among the indices from `low[i]` up to `high[i]`.

    This is a sparse multinomial, drawn by halving each range. The indices' chances have the
    running `sums`, or are equal if that is None. For every index that gets any items, it returns
    the i that they came from, the index, and how many it got.
    """
    pending = np.stack([np.arange(len(counts)), low, high, counts]).astype(np.int64)
    done = [pending[:, :0]]
    while (pending := pending[:, pending[3] > 0]).size:
        single = pending[2] - pending[1] == 1
        done.append(pending[:, single])
        request, low, high, counts = pending[:, ~single]
        middle = (low + high) // 2
        a, b, c = (low, middle, high) if sums is None else (sums[low], sums[middle], sums[high])
        left = rng.binomial(counts, np.divide(b - a, c - a, np.full(len(a), 0.5), where=c > a))
        pending = np.hstack([[request, low, middle, left], [request, middle, high, counts - left]])
    request, index, _, counts = np.hstack(done)
    return request, index, counts
