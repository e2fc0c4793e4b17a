"""The generations that can still be heard, and the record of who heard them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.voice import Fields


class Sources(NamedTuple):
    """`items` of the lesson of the row `pupil` come from the elder kept at `place`."""

    pupil: Array
    place: Array
    items: Array | int


class Lessons(NamedTuple):
    """What some rows of the state heard. Pooled lessons have no sources until someone asks."""

    rows: Array
    heard: Array
    sources: Sources | None

    def among(self, wanted: Callable[[Array], Array]) -> "Lessons":
        """The lessons of the rows for which `wanted` is true."""
        own = wanted(self.rows)
        if self.sources is None:
            return Lessons(self.rows[own], self.heard[own], None)
        pupil, place, items = np.broadcast_arrays(*self.sources)
        kept = wanted(pupil)
        sources = Sources(pupil[kept], place[kept], items[kept])
        return Lessons(self.rows[own], self.heard[own], sources)


class Credits(NamedTuple):
    """Who taught whom: `items` went to `pupil` from the learner born to `seat` in `generation`."""

    pupil: Array
    generation: Array
    seat: Array
    items: Array


class Transmission:
    """The last `depth` generations in a ring. An elder's *place* is its row in the ring."""

    def __init__(self, founders: Fields, kept: Iterable[str], seats: int, depth: int) -> None:
        self.seats, self.depth, self.rows = seats, depth, len(founders["grammar"])
        self.generation = 0  # of the learners who listen
        self.fields = {
            name: np.empty((depth * self.rows, *founders[name].shape[1:]), founders[name].dtype)
            for name in kept
        }

    def remember(self, latest: Fields) -> None:
        """Begin a generation, whose youngest elders are `latest`."""
        start = self.generation % self.depth * self.rows
        rows = ... if self.depth == 1 else slice(start, start + self.rows)
        for name, ring in self.fields.items():
            ring[rows] = latest[name]
        self.generation += 1

    def ages(self, depth: int) -> int:
        """How many generations a learner can hear, if it may go back `depth`."""
        return min(self.generation, depth)

    def place(self, age: Array | int, row: Array) -> Array:
        """Where the holder of a row is kept, `age` generations before the previous one."""
        if self.depth == 1:  # then the age is 0
            return row
        return (self.generation - 1 - age) % self.depth * self.rows + row

    def elders(self, places: Array, names: Iterable[str]) -> Fields:
        return {name: self.fields[name].take(places, axis=0) for name in names}

    def merged(self, sources: Sources, by_teacher: bool = False) -> Sources:
        """One entry for each pupil and place, in order. One who stayed on has many places, which
        are next to each other, and are merged too if that is asked.
        """
        pupil, place, items = np.broadcast_arrays(*sources)
        order = np.lexsort((place, *self._who(pupil, place)[::-1]))
        pupil, place = pupil[order], place[order]
        first = _firsts(self._who(pupil, place) if by_teacher else (pupil, place))
        return Sources(pupil[first], place[first], np.add.reduceat(items[order], first))

    def same_teacher(self, merged: Sources) -> Array:
        """For each entry, the first of those with its pupil and its teacher."""
        first = _firsts(self._who(merged.pupil, merged.place))
        return np.repeat(first, np.diff(first, append=len(merged.pupil)))

    def _who(self, pupil: Array, place: Array) -> tuple[Array, ...]:
        return pupil, self.fields["born"][place], place % self.seats

    def credits(self, parts: list[Sources]) -> Credits:
        """The sources of one replicate, by seat."""
        parts = [Sources(*np.broadcast_arrays(*part)) for part in parts if len(part.pupil)]
        if not parts:
            return Credits(*np.zeros((4, 0), dtype=int))
        whole = Sources(*map(np.concatenate, zip(*parts, strict=True)))
        pupil, place, items = self.merged(whole, by_teacher=True)
        born = self.fields["born"][place]
        return Credits(pupil % self.seats, born, place % self.seats, np.asarray(items))


def _firsts(keys: tuple[Array, ...]) -> Array:
    """Where each run of equal keys begins."""
    return np.flatnonzero(np.diff(np.stack(keys), prepend=-1).any(axis=0))
