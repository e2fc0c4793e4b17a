"""Lessons from teachers who are drawn by fixed weights."""

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.teaching.base import Pool, Sitting, Teaching
from iterlearn.models.transmission import Lessons, Sources, Transmission
from iterlearn.networks.teachers import Portions


class OneTeacher(Teaching):
    """A whole lesson comes from one teacher."""

    name = "one teacher"

    @property
    def mixes_grammars(self) -> bool:
        return not self.voice.one_grammar_a_lesson

    def most_teachers(self, items: int) -> int:
        return 1

    def assign(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Sources:
        past = sitting.past
        seats = rows if past.rows == past.seats else rows % past.seats
        age, seat = self.teachers.draw(seats, past.ages(self.teachers.depth), rng)
        return Sources(rows, past.place(age, seat if seats is rows else rows - seats + seat), items)


class ManyTeachers(Teaching):
    """Each item has a teacher of its own. The lesson is shared out, and each speaks its part."""

    name = "many teachers"

    @property
    def mixes_grammars(self) -> bool:
        return True

    def most_teachers(self, items: int) -> int:
        return min(items, self.teachers.most)

    def assign(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Sources:
        past, lengths = sitting.past, np.full(len(rows), items)
        ages = past.ages(self.teachers.depth)
        portions = self.teachers.split(rows % past.seats, lengths, ages, rng)
        return past.merged(sources_of(past, rows, portions))

    def effort(self, language: Language, items: int, choosing_by_item: bool) -> int:
        return language.effort(items, choosing_by_item) * 2 * self.most_teachers(items)


class PooledTeachers(ManyTeachers):
    """The same law for counted sentences, drawn from the teachers' mean speech in one go."""

    def open(self, past: Transmission, language: Language, before: Sitting | None) -> Sitting:
        ages, everyone = past.ages(self.teachers.depth), np.arange(past.rows)
        total = latest = self._speech(past, language, past.place(0, everyone))
        old = before.pool if before else None
        unchanged = before and before.language is language and old and old.voice is self.voice
        if old and unchanged and old.ages + 1 == ages == past.generation:
            total = old.total + latest  # nobody has left, so a running sum keeps long runs linear
        elif ages > 1:
            places = past.place(np.arange(ages)[:, None], everyone)
            total = self._speech(past, language, places).sum(axis=0)
        shape = (-1, past.seats, latest.shape[-1])
        recent = total / ages if ages > 1 else latest
        speech = self.teachers.pool(latest.reshape(shape), recent.reshape(shape))
        return Sitting(past, language, Pool(speech, total, ages, self.voice))

    def lessons(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Lessons:
        assert sitting.pool is not None
        speech = np.minimum(sitting.pool.speech[np.divmod(rows, sitting.past.seats)], 1)
        return Lessons(rows, sitting.language.offering(Counted).hear(speech, items, rng), None)

    def credit(self, sitting: Sitting, lessons: Lessons, rng: Rng) -> list[Sources]:
        """A sentence goes to a teacher by its chance of being picked and then of saying it."""
        past, rows, heard = sitting.past, lessons.rows, lessons.heard.astype(np.int64)
        ages, first = past.ages(self.teachers.depth), rows[0] - rows[0] % past.seats
        places = past.place(np.arange(ages)[:, None], first + np.arange(past.seats))
        speech = self._speech(past, sitting.language, places.reshape(ages, past.seats))
        split = self.teachers.split
        return [
            sources_of(past, rows, split(rows - first, heard[:, s], ages, rng, speech[..., s]))
            for s in np.flatnonzero(heard.any(axis=0))
        ]

    def effort(self, language: Language, items: int, choosing_by_item: bool) -> int:
        return language.effort(items, choosing_by_item)

    def _speech(self, past: Transmission, language: Language, places: Array) -> Array:
        elders = past.elders(places.ravel(), self.voice.needs)
        speech = language.offering(Counted).speech(self.voice.usual(language, elders))
        return speech.reshape(*places.shape, -1)


def sources_of(past: Transmission, rows: Array, portions: Portions) -> Sources:
    pupil = rows[portions.pupil]
    place = past.place(portions.age, pupil - pupil % past.seats + portions.seat)
    return Sources(pupil, place, portions.items)
