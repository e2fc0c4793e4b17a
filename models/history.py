"""The past generations that can still be heard, and which of their members gave each lesson."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.state import Columns, State


class LessonParts(NamedTuple):
    """Which elder gave each part of some lessons. The arrays have an entry for each part.

    Args:
        learner: The row of the learner who heard the part.
        elder: The history index of the elder who spoke it.
        items: How many items it had, or one number for all the parts.
    """

    learner: Array
    elder: Array
    items: Array | int

    @classmethod
    def concatenated(cls, pieces: Sequence["LessonParts"]) -> "LessonParts":
        """Join several sets of parts into one, in the order given."""
        if not pieces:
            return cls(*np.zeros((3, 0), dtype=int))
        arrays = [np.broadcast_arrays(*piece) for piece in pieces]
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))


class Lessons(NamedTuple):
    """The lessons of some newcomers.

    Args:
        rows: The newcomers' rows of the state, in ascending order.
        heard: What each heard, which for most languages has the shape (rows, sentences).
        parts: Who spoke, in the order of the rows. It is None if the lessons were drawn from many
            teachers' pooled speech, and their source then works it out when it is asked.
        by_teacher: Each lesson with a row for each speaker, if a rule asks for that.
    """

    rows: Array
    heard: Array
    parts: LessonParts | None
    by_teacher: Sequence[Array] | None = None

    def between(self, start: int, stop: int) -> "Lessons":
        """Return the lessons of the rows from `start` up to, but not including, `stop`."""
        kept, parts = slice(*self.rows.searchsorted((start, stop))), self.parts
        if parts is not None:
            span = slice(*parts.learner.searchsorted((start, stop)))
            parts = LessonParts(*(column[span] for column in np.broadcast_arrays(*parts)))
        return Lessons(self.rows[kept], self.heard[kept], parts)

    def without(self, rows: Sequence[int]) -> "Lessons":
        """Return the lessons of all but these rows."""
        kept, parts = ~np.isin(self.rows, rows), self.parts
        if parts is not None:
            others = ~np.isin(parts.learner, rows)
            parts = LessonParts(*(column[others] for column in np.broadcast_arrays(*parts)))
        return Lessons(self.rows[kept], self.heard[kept], parts)


class History:
    """Copies of the state as each of the last `depth` generations ended, in a ring buffer.

    A row of the buffer is an *elder*, and its number is that elder's *history index*. An elder's
    *age* is 0 in the previous generation, 1 in the one before, and so on. A speaker who stayed in
    its seat for several generations is one elder in each of them.
    """

    def __init__(self, state: State, names: Iterable[str], depth: int) -> None:
        """Make room for the columns with these `names`."""
        self.seats, self.depth, self.rows = state.seats, depth, len(state.all_rows)
        self.trait_names, self.type_names = state.trait_names, state.type_names
        self.generation = 0  # of the learners who are listening
        self.columns = {
            name: np.empty((depth * self.rows, *values.shape[1:]), values.dtype)
            for name, values in state.columns.items()
            if name in names
        }

    def remember(self, latest: Columns) -> None:
        """Copy in the generation that has just ended, in place of the oldest one."""
        start = self.generation % self.depth * self.rows
        rows = ... if self.depth == 1 else slice(start, start + self.rows)
        for name, buffer in self.columns.items():
            buffer[rows] = latest[name]
        self.generation += 1

    def ages(self, depth: int) -> int:
        """Return how many generations a learner can hear, if it may listen `depth` back."""
        return min(self.generation, depth)

    def index(self, age: Array | int, row: Array) -> Array:
        """Return the history index of the elder of that `age` who held that `row` of the state."""
        if self.depth == 1:  # then the age is 0
            return row
        return (self.generation - 1 - age) % self.depth * self.rows + row

    def elders(self, indices: Array, names: Iterable[str]) -> Columns:
        """Return the named columns of the elders at these history indices."""
        return {name: self.columns[name].take(indices, axis=0) for name in names}

    def merged(self, parts: LessonParts, by_speaker: bool = False) -> LessonParts:
        """Sort the parts by learner, and add up those that one learner heard from one elder.

        With `by_speaker`, the elders that are the same speaker at different ages count as one.
        """
        learner, elder, items = np.broadcast_arrays(*parts)
        order = np.lexsort((elder, *self._learner_and_speaker(learner, elder)[::-1]))
        learner, elder = learner[order], elder[order]
        keys = self._learner_and_speaker(learner, elder) if by_speaker else (learner, elder)
        starts = _run_starts(keys)
        return LessonParts(learner[starts], elder[starts], np.add.reduceat(items[order], starts))

    def first_with_same_speaker(self, merged: LessonParts) -> Array:
        """For each merged part, return the first part that has the same learner and speaker."""
        starts = _run_starts(self._learner_and_speaker(merged.learner, merged.elder))
        return np.repeat(starts, np.diff(starts, append=len(merged.learner)))

    def _learner_and_speaker(self, learner: Array, elder: Array) -> tuple[Array, ...]:
        """Return sort keys. A speaker is identified by its generation of birth and its seat."""
        return learner, self.columns["born"][elder], elder % self.seats


def _run_starts(keys: tuple[Array, ...]) -> Array:
    """Return the positions at which any of the keys differs from the entry before."""
    return np.flatnonzero(np.diff(np.stack(keys), prepend=-1).any(axis=0))
