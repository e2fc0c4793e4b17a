"""The elders of each row, grouped by grammar, so that a long past need not be read again."""

import numpy as np

from iterlearn.base.arrays import Array, Rng
from iterlearn.models.history import History, LessonParts
from iterlearn.models.teachers.base import ElderVectors
from iterlearn.networks.teachers import share_out


class ElderGroups:
    """Keeps, for each row of the state and each grammar, the elders of that row who had it.

    A preference that looks at grammars gives one weight to all the elders of such a *group*. So a
    learner can draw a group, and then one of its elders evenly. A group's number is its row ×
    `size` + its grammar.

    The groups lie end to end in one array, each with its oldest elder first and some room after its
    youngest. They are sorted anew when that room runs out, which is ever more rarely.

    Attributes:
        counts: The number of elders in each group.
    """

    counts: Array
    _members: Array  # history indices
    _first: Array  # where each group begins in `_members`

    def __init__(self, history: History, depth: int, size: int) -> None:
        """Group the last `depth` generations of the `history`, which has `size` grammars."""
        self.history, self.depth, self.size = history, depth, size
        self._rows = np.arange(history.rows)
        self._generation = self._room = 0
        self._totals, self._ages_in_totals = np.zeros(0), -1

    @property
    def ages(self) -> int:
        return self.history.ages(self.depth)

    def group_of(self, elders: Array) -> Array:
        """Return the group of each of these history indices."""
        grammars = self.history.columns["grammar"].take(elders).astype(int)
        return np.asarray(elders % self.history.rows * self.size + grammars)

    def update(self) -> None:
        """Bring the groups up to the history's present generation."""
        if self._room and self.history.generation == self._generation + 1:
            self._move_on()
        else:
            self._sort()
        self._generation = self.history.generation

    def draw(self, groups: Array, rng: Rng) -> Array:
        """Draw one elder evenly from each of these groups, and return their history indices."""
        return self._members.take(rng.integers(*self._ranges(groups)))

    def share_out(self, parts: LessonParts, rng: Rng) -> LessonParts:
        """Share each part's items evenly among the elders of the group that it has as `elder`."""
        items = np.asarray(parts.items)
        part, position, items = share_out(*self._ranges(parts.elder), items, None, rng)
        return LessonParts(parts.learner[part], self._members.take(position), items)

    def means(self, vectors: ElderVectors, same_as_before: bool) -> Array:
        """Average the `vectors` over each group, giving (groups, length). An empty group gets 0.

        `same_as_before` promises that an elder's vector is what it was in the last generation.
        """
        history, ages = self.history, self.ages
        if same_as_before and self._ages_in_totals + 1 == ages == history.generation:
            latest = history.index(0, self._rows)  # no elder has left, so the sums carry on
            self._totals[self.group_of(latest)] += vectors(latest)
        else:  # the oldest comes first, which rounds as the running sums do
            elders = self._oldest_first()
            groups, count = self.group_of(elders), len(self.counts)
            sums = [np.bincount(groups, column, count) for column in vectors(elders).T]
            self._totals = np.stack(sums, axis=1)
        self._ages_in_totals = ages
        return np.asarray(self._totals / np.maximum(self.counts, 1)[:, None])

    def _ranges(self, groups: Array) -> tuple[Array, Array]:
        """Return where each of these groups begins and ends in `_members`."""
        # Rounding can let a draw land on an empty group. Its room holds another elder of its row.
        first = self._first.take(groups)
        return first, first + np.maximum(self.counts.take(groups), 1)

    def _oldest_first(self) -> Array:
        """Return the history index of every elder who can be heard."""
        return self.history.index(np.arange(self.ages)[::-1, None], self._rows).ravel()

    def _sort(self) -> None:
        """Lay the groups out from the history, with about as much room again as they fill."""
        elders = self._oldest_first()
        groups = self.group_of(elders)
        self.counts = np.bincount(groups, minlength=len(self._rows) * self.size)
        self._room = self.ages // self.size + 4
        lengths = self.counts + self._room + 1
        self._first = lengths.cumsum() - lengths
        self._members = self.history.index(0, self._rows).repeat(self.size).repeat(lengths)
        order = groups.argsort(kind="stable")
        self._members[np.arange(len(order)) + groups[order] * (self._room + 1)] = elders[order]

    def _move_on(self) -> None:
        """Drop the generation that can no longer be heard, if there is one, and add the latest."""
        history = self.history
        if history.generation > self.depth:
            too_old = history.index(self.depth, self._rows).repeat(self.size)
            loses_one = (self._members.take(self._first) == too_old) & (self.counts > 0)
            self._first += loses_one
            self.counts -= loses_one
        latest = history.index(0, self._rows)
        groups = self.group_of(latest)
        self._members[self._first[groups] + self.counts[groups]] = latest
        self.counts[groups] += 1
        self._room -= 1
