"""Where lessons come from: the generations that can still be heard, and what they say."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from iterlearn.agents.languages.base import Adults, Language
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.cohort import Cohort
from iterlearn.models.world import World
from iterlearn.networks.teachers import Shares


class Credits(NamedTuple):
    """Who taught whom: `items` went to `pupil` from the learner born to `seat` in `generation`."""

    pupil: Array
    generation: Array
    seat: Array
    items: Array


class Lessons(NamedTuple):
    """Lessons for some rows of a cohort. Pooled lessons have no teachers until someone asks."""

    rows: Array
    heard: Array
    credits: Credits | None


class Classroom:
    """Keeps the last `depth` generations in a ring."""

    def __init__(self, world: World, founders: Cohort, credited: bool) -> None:
        self.world, self.generation, self._credited = world, 0, credited
        self._count, self._slots = len(founders.grammar), world.teachers.depth
        speakers = replace(founders, posterior=None, unexplained=None)
        self._past = speakers.map(
            lambda a: np.empty((self._slots * len(a), *a.shape[1:]), dtype=a.dtype)
        )
        self._pool: Any = None
        self._speech_so_far: Any = 0

    def open(self, elders: Cohort, language: Language) -> None:
        """Start the next generation, whose latest teachers are `elders`."""
        start = self.generation % self._slots * self._count
        self._past.fill(slice(start, start + self._count), **vars(elders))
        self.generation += 1
        self.language: Any = language
        self.items = int(self.world.items[self.generation])
        self.ages = min(self.generation, self._slots)
        if self.world.pools:
            self._pool = self._pooled()

    def _place(self, age: Any, row: Any) -> Any:
        return (
            row
            if self._slots == 1
            else (self.generation - 1 - age) % self._slots * self._count + row
        )

    def _speech(self, places: Any) -> Array:
        voices = self._past.map(lambda array: array[places]).voices(self.world)
        return self.language.speech(voices)  # type: ignore[no-any-return]

    def _pooled(self) -> Array:
        world, start = self.world, self._place(0, 0)
        latest = recent = self._speech(slice(start, start + self._count))
        if self._slots >= world.generations > 1 and world.steady:
            # Nobody ever leaves, so a running sum keeps long runs linear.
            self._speech_so_far = self._speech_so_far + latest
            recent = self._speech_so_far / self.ages
        elif self.ages > 1:
            kept = self._speech(slice(0, self.ages * self._count))
            recent = kept.reshape(self.ages, *latest.shape).mean(axis=0)
        shape = (-1, world.seats, latest.shape[-1])
        return world.teachers.pool(latest.reshape(shape), recent.reshape(shape))

    def teach(self, rows: Array, rng: Rng) -> Lessons:
        world = self.world
        seats = rows if self._count == world.seats else rows % world.seats
        if world.pools:
            speech = np.minimum(self._pool[rows // world.seats, seats], 1)
            return Lessons(rows, self.language.hear(speech, self.items, rng), None)
        if not world.many:
            age, seat = world.teachers.draw(seats, self.ages, rng)
            places = self._place(age, seat if seats is rows else rows - seats + seat)
            heard = self.language.speak(self._speakers(places, rng), self.items, rng)
            if not self._credited:
                return Lessons(rows, heard, None)
            items = np.full(len(rows), self.items)
            return Lessons(rows, heard, Credits(rows, self._past.born.take(places), seat, items))
        shares = world.teachers.split(seats, np.full(len(rows), self.items), self.ages, rng)
        credits, places = self._merged(rows, shares)
        parts = self.language.speak(self._speakers(places, rng), credits.items, rng)
        return Lessons(rows, np.add.reduceat(parts, credits.pupil.searchsorted(rows)), credits)

    def _speakers(self, places: Array, rng: Rng) -> Adults:
        world, past = self.world, self._past
        if not world.keeps_choice:
            return Adults(past.grammar, None, past.rate).take(places)
        teachers = past.map(lambda array: array[places])
        if world.redraw != "lesson":
            return teachers.voices(world)
        grammar = self.language.draw(self.language.unpack(teachers.choice), rng)
        return Adults(
            grammar, teachers.weights(world, grammar) if world.blends else None, teachers.rate
        )

    def _merged(self, rows: Array, shares: Shares) -> tuple[Credits, Array]:
        """One entry for each pupil and teacher, in order, and where each teacher is kept."""
        pupil = rows[shares.pupil]
        places = self._place(shares.age, pupil - pupil % self.world.seats + shares.seat)
        born = self._past.born[places]
        order = np.lexsort((shares.seat, born, pupil))
        keys = np.stack([pupil, born, shares.seat])[:, order]
        first = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0))
        items = np.add.reduceat(shares.items[order], first)
        return Credits(keys[0, first], keys[1, first], keys[2, first], items), places[order[first]]

    def credit(self, lessons: list[Lessons], replicate: int, rng: Rng) -> Credits:
        """Who taught one replicate's newest learners. Pupils are given by seat.

        For pooled lessons the teachers are drawn now, given what was heard: a sentence is
        credited to a teacher in proportion to its chance of being picked and of saying it.
        """
        seats = self.world.seats
        first = replicate * seats
        mine = [(part, (part.rows >= first) & (part.rows < first + seats)) for part in lessons]
        rows = np.concatenate([part.rows[own] for part, own in mine] or [np.zeros(0, dtype=int)])
        if not len(rows):
            return Credits(rows, rows, rows, rows)
        if self.world.pools:
            heard = np.concatenate([part.heard[own] for part, own in mine]).astype(np.int64)
            places = self._place(np.arange(self.ages)[:, None], first + np.arange(seats))
            speech = self._speech(places.reshape(self.ages, seats))
            split = self.world.teachers.split
            parts = [
                split(rows - first, heard[:, s], self.ages, rng, speech[..., s])
                for s in np.flatnonzero(heard.any(axis=0))
            ]
            credits, _ = self._merged(rows, Shares(*map(np.concatenate, zip(*parts, strict=True))))
        else:
            drawn = [part.credits for part, own in mine if own.any() and part.credits]
            credits = Credits(*map(np.concatenate, zip(*drawn, strict=True)))
        own = credits.pupil // seats == replicate
        return Credits(credits.pupil[own] - first, *(column[own] for column in credits[1:]))
