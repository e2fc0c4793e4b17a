"""Lesson sources decide what a newcomer hears. Each holds a teacher sampler.

`base.py` draws a lesson teacher by teacher. `pooled.py` and `listed.py` give the same distribution
more quickly, and `overheard.py` repeats what was said in conversation. On Mesa, `hooks.py` takes
over when a subclass of `Learner` picks its teachers or speaks for itself.
"""

from iterlearn.agents.languages.base import Language
from iterlearn.models.history import History
from iterlearn.models.lessons.base import LessonSource
from iterlearn.models.lessons.listed import ListedLessons
from iterlearn.models.lessons.overheard import OverheardLessons
from iterlearn.models.lessons.pooled import PooledLessons
from iterlearn.models.teaching import Teaching


def lesson_source_for(teaching: Teaching, history: History, language: Language) -> LessonSource:
    """Return the quickest source that gives lessons their exact distribution."""
    if teaching.mode == "overheard":
        return OverheardLessons(teaching, history)
    if teaching.pooled:
        return PooledLessons(teaching, history)
    if ListedLessons.suits(teaching, history, language):
        return ListedLessons(teaching, history)
    return LessonSource(teaching, history)
