"""Lessons for a single chain, picked from a list of all the lessons that can be heard.

With one learner at a time, NumPy's cost for each call outweighs the arithmetic. Picking from a
list makes a chain on Mesa about 3.5 times as fast.
"""

import bisect
import functools
from typing import NamedTuple

import numpy as np

from iterlearn.agents import counts
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.overrides import is_built_in
from iterlearn.models.history import History, LessonParts, Lessons
from iterlearn.models.lessons.base import LessonSource
from iterlearn.models.teaching import Teaching

_MOST_CELLS = 600  # grammars × lessons
_ONLY_ROW = np.zeros(1, dtype=int)


class ListedLessons(LessonSource):
    """The source for one seat in one replicate, whose only possible teacher is its last holder."""

    @staticmethod
    def suits(teaching: Teaching, history: History, language: Language) -> bool:
        """Say whether there is only one elder, who speaks one grammar of a built-in table."""
        one_elder = history.rows == history.depth == 1
        plain_table = is_built_in(type(language)) and not language.overrides
        plain_speech = teaching.speech_model.needs == {"grammar"}
        return one_elder and plain_table and plain_speech and bool(language.offers(Tabled))

    def draw(self, rows: Array, items: int, rng: Rng) -> Lessons:
        listing = _list_lessons(self.language, items)
        if listing is None:
            return super().draw(rows, items, rng)
        sums = listing.running_sums[self.history.columns["grammar"].item()]
        return listing.lessons[bisect.bisect_right(sums, rng.random() * sums[-1])]


class _Listing(NamedTuple):
    lessons: list[Lessons]  # each is read-only, since it is handed out many times
    running_sums: list[list[float]]  # for each teacher's grammar, of the lessons' chances


@functools.lru_cache(maxsize=1024)
def _list_lessons(language: Language, items: int) -> _Listing | None:
    """List every lesson of that many items with its chances, or return None if they are many."""
    table = language.offering(Tabled)
    if counts.how_many(items, table.sentence_count) * table.size > _MOST_CELLS:
        return None
    parts = LessonParts(_ONLY_ROW, _ONLY_ROW, items)
    every_lesson = counts.lessons(items, table.sentence_count)[0]
    lessons = [Lessons(_ONLY_ROW, heard, parts) for heard in every_lesson[:, None]]
    running_sums = counts.chances(table.spoken_table, items).cumsum(axis=1).tolist()
    return _Listing(lessons, running_sums)
