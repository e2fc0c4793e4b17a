"""Lessons from teachers who are drawn by fixed weights."""

import math
from functools import partial

import numpy as np

from iterlearn.agents import counts
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted, Tabled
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
        teachers = max(self.teachers.usual(items), min(items, self.teachers.most, 64))
        return math.ceil(language.effort(items, choosing_by_item) * 2 * teachers)


class PooledTeachers(ManyTeachers):
    """The same law for counted sentences, drawn from the teachers' mean speech in one go."""

    def open(self, past: Transmission, language: Language, before: Sitting | None) -> Sitting:
        ages, everyone = past.ages(self.teachers.depth), np.arange(past.rows)
        # Where a table may change, the running sum is of grammars, and the table comes last.
        table = language.offers(Tabled) if past.depth > 1 and not language.overrides else None
        each = partial(self._mixtures if table else self._speech, past, language)
        total = latest = each(past.place(0, everyone))
        old = before.pool if before else None
        unchanged = (
            before and (table or before.language is language) and old and old.voice is self.voice
        )
        if old and unchanged and old.ages + 1 == ages == past.generation:
            total = old.total + latest  # nobody has left, so a running sum keeps long runs linear
        elif ages > 1:  # the oldest first, which rounds as the running sum does
            total = each(past.place(np.arange(ages)[::-1, None], everyone)).sum(axis=0)
        shape = (-1, past.seats, latest.shape[-1])
        recent = total / ages if ages > 1 else latest
        speech = self.teachers.pool(latest.reshape(shape), recent.reshape(shape))
        speech = speech @ table.spoken_table if table else speech
        return Sitting(past, language, Pool(speech, total, ages, self.voice))

    def lessons(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Lessons:
        assert sitting.pool is not None
        language, pool, seats = sitting.language.offering(Counted), sitting.pool, sitting.past.seats
        if self.teachers.network.arcs is None and not self.teachers.parent:
            # A replicate's learners all hear the same speech, so its lessons can be listed once.
            replicates = rows // seats
            own = pool.speech[replicates[0] : replicates[-1] + 1, 0]
            if 8 * len(own) * counts.how_many(items, own.shape[1]) <= len(rows):
                return Lessons(
                    rows, counts.drawn(own, items, replicates - replicates[0], rng), None
                )
        speech = np.minimum(pool.speech[np.divmod(rows, seats)], 1)
        return Lessons(rows, language.hear(speech, items, rng), None)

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

    def _mixtures(self, past: Transmission, language: Language, places: Array) -> Array:
        adults = self.voice.usual(language, past.elders(places.ravel(), self.voice.needs))
        mixtures = language.point(adults.grammar) if adults.choice is None else adults.choice
        return np.asarray(mixtures).reshape(*places.shape, -1)

    def _speech(self, past: Transmission, language: Language, places: Array) -> Array:
        elders = past.elders(places.ravel(), self.voice.needs)
        speech = language.offering(Counted).speech(self.voice.usual(language, elders))
        return speech.reshape(*places.shape, -1)


def sources_of(past: Transmission, rows: Array, portions: Portions) -> Sources:
    pupil = rows[portions.pupil]
    place = past.place(portions.age, pupil - pupil % past.seats + portions.seat)
    return Sources(pupil, place, portions.items)
