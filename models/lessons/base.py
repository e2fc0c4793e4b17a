"""The plain way to draw lessons, on which the other sources build."""

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.optional import joined_by_learner
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.history import History, LessonParts, Lessons
from iterlearn.models.teachers import teacher_sampler_for
from iterlearn.models.teaching import Teaching


class LessonSource:
    """Draws each newcomer's teachers, has each teacher speak its part, and joins the parts.

    A simulation keeps one source for as long as its teaching settings stay the same. `draw` may
    be called from several threads at once, so only `prepare` may change the source.
    """

    language: Language

    def __init__(self, teaching: Teaching, history: History) -> None:
        self.teaching, self.history = teaching, history
        self.sampler = teacher_sampler_for(teaching.teachers, teaching.preference, history)

    def prepare(self, language: Language) -> None:
        """Get ready for a generation that hears this `language`."""
        self.language = language
        self.sampler.prepare(language)

    @property
    def teachers_speak(self) -> bool:
        """Whether teachers speak for this generation's lessons, so that agents' hooks apply."""
        return True

    def draw_teachers(self, rows: Array, items: int, rng: Rng) -> LessonParts:
        """Decide which elders give the lessons of these rows, and how many items each gives."""
        if self.teaching.many:
            return self.sampler.one_per_item(rows, items, rng)
        return LessonParts(rows, self.sampler.one_each(rows, rng), items)

    def draw(self, rows: Array, items: int, rng: Rng) -> Lessons:
        """Draw a lesson of that many `items` for each of these rows, which must be ascending."""
        speech_model, parts = self.teaching.speech_model, self.draw_teachers(rows, items, rng)
        elders = self.history.elders(parts.elder, speech_model.needs)
        speakers = speech_model.for_a_lesson(self.language, elders, rng)
        several_parts = len(parts.learner) > len(rows)
        if several_parts and speech_model.redraw == "lesson":
            # A speaker who is heard at several ages still draws only one grammar for the lesson.
            first = self.history.first_with_same_speaker(parts)
            choice = None if speakers.choice is None else speakers.choice[first]
            speakers = Adults(speakers.grammar[first], choice, **speakers.traits)
        heard = self.language.speak(speakers, parts.items, rng)
        learners, by_teacher = parts.learner, None
        if self.teaching.by_teacher:
            speaker_starts = np.unique(self.history.first_with_same_speaker(parts))
            heard = joined_by_learner(self.language, heard, speaker_starts, rng)
            learners = learners[speaker_starts]
            by_teacher = np.split(heard, learners.searchsorted(rows[1:]))
        if several_parts:
            heard = joined_by_learner(self.language, heard, learners.searchsorted(rows), rng)
        return Lessons(rows, heard, parts, by_teacher)

    def parts_of(self, lessons: Lessons, rng: Rng) -> list[LessonParts]:
        """Return who gave some of one replicate's lessons, drawing that now if it is not known."""
        return [] if lessons.parts is None else [lessons.parts]
