"""Lessons from many teachers, drawn in one go from their mean speech.

If every item has its own teacher, the items are independent draws from the teachers' mean chance
of each sentence. For long lessons that is up to a thousand times quicker than having each speak.
"""

import numpy as np

from iterlearn.agents import counts
from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted, Tabled
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.history import LessonParts, Lessons
from iterlearn.models.lessons.base import LessonSource


class PooledLessons(LessonSource):
    """Draws lessons without drawing their teachers, who are drawn afterwards if someone asks."""

    _mean_speech: Array  # each seat's chance of hearing each sentence: (replicates, seats, ...)
    _last_language: Language | None = None

    def prepare(self, language: Language) -> None:
        super().prepare(language)
        table = language.offers(Tabled)
        if table and self.history.depth > 1 and not language.overrides:
            # The table may change, but elders' grammars do not, so their sum can be carried on.
            mean_weights = self.sampler.mean_over_teachers(self._grammar_weights, True)
            self._mean_speech = mean_weights @ table.spoken_table
        else:
            same_language = language is self._last_language
            self._mean_speech = self.sampler.mean_over_teachers(self._speech, same_language)
        self._last_language = language

    def draw(self, rows: Array, items: int, rng: Rng) -> Lessons:
        teachers, seats = self.teaching.teachers, self.history.seats
        if teachers.network.arcs is None and not teachers.parent:
            # A replicate's learners all hear the same speech. If they far outnumber the different
            # lessons, it is quicker to draw how many of them hear each lesson.
            replicates = rows // seats
            speech = self._mean_speech[replicates[0] : replicates[-1] + 1, 0]
            if 8 * len(speech) * counts.how_many(items, speech.shape[1]) <= len(rows):
                heard = counts.drawn(speech, items, replicates - replicates[0], rng)
                return Lessons(rows, heard, None)
        speech = np.minimum(self._mean_speech[np.divmod(rows, seats)], 1)
        return Lessons(rows, self.language.offering(Counted).hear(speech, items, rng), None)

    def parts_of(self, lessons: Lessons, rng: Rng) -> list[LessonParts]:
        if lessons.parts is not None:  # they came through an agent's hooks
            return [lessons.parts]
        heard = lessons.heard.astype(np.int64)
        return self.sampler.who_said(lessons.rows, heard, self._speech, rng)

    def _speech(self, elders: Array) -> Array:
        """Return each elder's chance of each sentence, along a new last axis."""
        speech = self.language.offering(Counted).speech(self._adults(elders))
        return speech.reshape(*elders.shape, -1)

    def _grammar_weights(self, elders: Array) -> Array:
        """Return each elder's weight on each grammar, along a new last axis."""
        adults = self._adults(elders)
        weights = self.language.point(adults.grammar) if adults.choice is None else adults.choice
        return np.asarray(weights).reshape(*elders.shape, -1)

    def _adults(self, elders: Array) -> Adults:
        speech_model = self.teaching.speech_model
        columns = self.history.elders(elders.ravel(), speech_model.needs)
        return speech_model.on_average(self.language, columns)
