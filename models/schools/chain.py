"""The school for a chain over a table. With no teacher to draw, arrays would only slow it."""

import bisect
import functools
from typing import NamedTuple

import numpy as np

from iterlearn.agents import counts
from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.base.arrays import Array
from iterlearn.models.schools.base import School
from iterlearn.models.transmission import Lessons, Sources

_SEAT = np.zeros(1, dtype=int)
_MOST_CELLS = 600  # grammars × lessons that are listed


class ChainSchool(School):
    def open(self) -> None:
        now, state, rng = self._simulation.now, self._simulation.state, self._model.rng
        grammar = state.fields["grammar"]
        if listed := _every_lesson(now.language, now.items):
            sums = listed.sums[grammar.item()]
            lessons = listed.lessons[bisect.bisect_right(sums, rng.random() * sums[-1])]
        else:
            lessons = _from_the_last(now.language.speak(Adults(grammar), now.items, rng), now.items)
        state.lessons.append(lessons)
        self._unheard[0], self._credited = lessons.heard[0].copy(), False


class _Listed(NamedTuple):
    lessons: list[Lessons]
    sums: list[list[float]]  # by grammar, the running sums of their chances


def _from_the_last(heard: Array, items: int) -> Lessons:
    return Lessons(_SEAT, heard, Sources(_SEAT, _SEAT, items))


@functools.lru_cache(maxsize=1024)
def _every_lesson(language: Language, items: int) -> _Listed | None:
    """Where lessons are few, picking one is quicker than drawing its counts."""
    tabled = language.offering(Tabled)
    if counts.how_many(items, tabled.sentence_count) * tabled.size > _MOST_CELLS:
        return None
    lessons = counts.lessons(items, tabled.sentence_count)[0][:, None]
    sums = counts.chances(tabled.spoken_table, items).cumsum(axis=1).tolist()
    return _Listed([_from_the_last(heard, items) for heard in lessons], sums)
