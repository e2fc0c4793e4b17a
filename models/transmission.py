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
        if self.depth == 1:
            return row
        return (self.generation - 1 - age) % self.depth * self.rows + row

    def elders(self, places: Array, names: Iterable[str]) -> Fields:
        return {name: self.fields[name].take(places, axis=0) for name in names}

    def merged(self, sources: Sources) -> Sources:
        """One entry for each pupil and teacher, in order. One who stayed on has many places."""
        pupil, place, items = np.broadcast_arrays(*sources)
        born, seat = self.fields["born"][place], place % self.seats
        order = np.lexsort((seat, born, pupil))
        keys = np.stack([pupil, born, seat])[:, order]
        first = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0))
        return Sources(keys[0, first], place[order[first]], np.add.reduceat(items[order], first))

    def credits(self, parts: list[Sources]) -> Credits:
        """The sources of one replicate, by seat."""
        parts = [Sources(*np.broadcast_arrays(*part)) for part in parts if len(part.pupil)]
        if not parts:
            return Credits(*np.zeros((4, 0), dtype=int))
        pupil, place, items = self.merged(Sources(*map(np.concatenate, zip(*parts, strict=True))))
        born = self.fields["born"][place]
        return Credits(pupil % self.seats, born, place % self.seats, np.asarray(items))
