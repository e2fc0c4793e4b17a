"""Lessons for a subclass of `Learner` that overrides `pick_teacher` or `speak`.

Those two methods are the *hooks*. They must be called on agents, so the elders are kept as copies
of agents, and each lesson is put together only when its learner asks for it in `step`.
"""

import inspect
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from iterlearn.agents.columns import row_of
from iterlearn.agents.languages.optional import joined
from iterlearn.agents.learner import Learner, Teacher
from iterlearn.base import limits
from iterlearn.base.arrays import Array, Rng, pick
from iterlearn.base.errors import InputError, brief
from iterlearn.base.overrides import cached_per_class, overridden
from iterlearn.models.history import LessonParts, Lessons
from iterlearn.models.lessons.base import LessonSource


@cached_per_class
def overridden_hooks(learner_class: type) -> frozenset[str]:
    """Return the names of the hooks that a subclass overrides.

    A method that only shares a hook's name, and cannot take its argument, is not counted.
    """
    hooks = set()
    for name in overridden(learner_class) & {"pick_teacher", "speak"}:
        with suppress(TypeError):
            inspect.signature(getattr(learner_class, name)).bind("self", "argument")
            hooks.add(name)
    return frozenset(hooks)


def checked_speech(speaker: Learner, items: int) -> Array:
    """Call an agent's `speak`, and refuse an answer that is not a lesson."""
    lesson = np.asarray(speaker.speak(items))
    if not lesson.ndim:
        raise InputError(
            f"{type(speaker).__name__}.speak returned {brief(lesson.item())}. "
            "Return a lesson, as `super().speak(items)` does."
        )
    return lesson


class _Candidates(NamedTuple):
    """The elders who may teach a seat, with the running sums of their chances."""

    elders: tuple[Learner, ...]
    running_sums: Array


class HookLessons:
    """Builds each lesson by calling the learner's `pick_teacher` and its teachers' `speak`."""

    _source: LessonSource

    def __init__(self, depth: int, learners_pick: bool) -> None:
        """Without `learners_pick`, only `speak` is overridden, and teachers are drawn for them."""
        self._depth, self._learners_pick = depth, learners_pick
        self._generations: deque[list[Learner]] = deque()  # of elders, the youngest first
        self._elder_at: dict[int, Learner] = {}  # by history index
        self._index_of: dict[Learner, int] = {}
        self._lengths: dict[int, int] = {}  # by row, of each lesson that is still to be heard
        self._drawn_teachers: dict[int, Counter[Learner]] = {}  # by row, with their items
        self._last_candidates: dict[tuple[int | None, int | None], _Candidates] = {}
        self._grammars_in_use: dict[tuple[int, int], Array] | None = None

    def remember(self, elders: list[Learner]) -> None:
        """Keep the elders of the generation that has just ended, and forget any too old to hear."""
        self._generations.appendleft(elders)
        if len(self._generations) > self._depth:
            for elder in self._generations.pop():
                del self._index_of[elder]

    def prepare(self, source: LessonSource) -> None:
        """Get ready for a generation, whose `source` knows each seat's chance of each teacher."""
        self._source, youngest = source, self._generations[0]
        indices = source.history.index(0, np.arange(len(youngest))).tolist()
        for index, elder in zip(indices, youngest, strict=True):
            self._elder_at[index], self._index_of[elder] = elder, index
        self._lengths, self._drawn_teachers, self._last_candidates = {}, {}, {}

    def expect(self, rows: Array, items: int, rng: Rng) -> None:
        """Note that each of these rows is to hear a lesson of that many items."""
        self._lengths |= dict.fromkeys(rows.tolist(), items)
        if not self._learners_pick:
            parts = np.broadcast_arrays(*self._source.draw_teachers(rows, items, rng))
            for row, index, count in zip(*(column.tolist() for column in parts), strict=True):
                self._drawn_teachers.setdefault(row, Counter())[self._elder_at[index]] += count

    def lesson_for(self, learner: Learner) -> tuple[Lessons, list[Teacher]] | None:
        """Return a learner's lesson and who gave it, or None if it is not to hear one."""
        row = row_of(learner)
        if (items := self._lengths.pop(row, None)) is None:
            return None
        teachers = self._pick(learner, items) if self._learners_pick else self._drawn_teachers[row]
        once_a_lesson = self._source.teaching.speech_model.redraw == "lesson"
        self._grammars_in_use = {} if once_a_lesson else None
        spoken = np.array([checked_speech(elder, count) for elder, count in teachers.items()])
        language, rng = self._source.language, learner.model.rng
        if self._source.teaching.by_teacher:
            # A speaker who stayed on is several elders, but has only one row.
            speakers = [(elder.generation, row_of(elder)) for elder in teachers]
            distinct, which = np.unique(speakers, axis=0, return_inverse=True)
            each = (spoken[which.ravel() == speaker] for speaker in range(len(distinct)))
            spoken = np.array([joined(language, own, rng) for own in each])
        heard = joined(language, spoken, rng)
        self._grammars_in_use = None
        by_teacher = [spoken] if self._source.teaching.by_teacher else None
        indices = np.array([self._index_of[elder] for elder in teachers])
        parts = LessonParts(np.full(len(indices), row), indices, np.array(list(teachers.values())))
        by_speaker: Counter[tuple[int, int, str]] = Counter()
        for elder, count in teachers.items():
            by_speaker[elder.generation, row_of(elder), elder.seat] += count
        named = [Teacher(born, seat, n) for (born, _, seat), n in sorted(by_speaker.items())]
        return Lessons(np.array([row]), heard[None], parts, by_teacher), named

    def grammar_for_this_lesson(self, elder: Learner, drawn: Array) -> Array:
        """Return the grammar that this speaker already used in the lesson, or else the `drawn` one.

        A speaker who stayed on is several elders, but draws only one grammar for a lesson.
        """
        if self._grammars_in_use is None:
            return drawn
        return self._grammars_in_use.setdefault((elder.generation, row_of(elder)), drawn)

    def draw_teacher(self, learner: Learner, elders: Sequence[Learner], rng: Rng) -> Learner:
        """Draw one of these `elders` by the network's weights, as `Learner.pick_teacher` does."""
        for offered, sums in self._last_candidates.values():
            if elders is offered:
                return offered[int(sums.searchsorted(rng.random() * sums[-1], "right"))]
        offered, sums = self._candidates(row_of(learner), None)
        chance = dict(zip(offered, np.diff(sums, prepend=0).tolist(), strict=True))
        weights = np.array([chance.get(elder, 0.0) for elder in elders])
        if not weights.any():
            raise InputError("`pick_teacher` was given none of the elders who may teach this seat.")
        return elders[int(pick(weights, rng))]

    def _pick(self, learner: Learner, items: int) -> Counter[Learner]:
        """Ask the learner to pick its teachers, and return how many items each is to give."""
        teaching, ages = self._source.teaching, self._source.sampler.ages
        age = int(learner.model.rng.integers(ages)) if teaching.teachers.cohort else None
        elders = self._candidates(row_of(learner), age).elders
        if not teaching.many:
            return Counter({self._checked_pick(learner, elders): items})
        cure = "`pick_teacher` is asked for each one. Shorten the lessons."
        limits.within(items, limits.ITEMS_ONE_BY_ONE, "items in a lesson", cure, "teaching.items")
        return Counter(self._checked_pick(learner, elders) for _ in range(items))

    def _checked_pick(self, learner: Learner, elders: Sequence[Learner]) -> Learner:
        teacher = learner.pick_teacher(elders)
        if not isinstance(teacher, Learner) or teacher not in self._index_of:
            raise InputError(
                f"{type(learner).__name__}.pick_teacher returned {brief(teacher)}. "
                "Return one of the `elders` that it is given."
            )
        return teacher

    def _candidates(self, seat: int, age: int | None) -> _Candidates:
        """Return the elders who may teach a seat, and only those of one `age` if that is given."""
        teachers, history = self._source.teaching.teachers, self._source.history
        same_for_all_seats = teachers.network.arcs is None and not teachers.parent
        key = None if same_for_all_seats else seat, age
        if key not in self._last_candidates:
            indices, chances = self._source.sampler.chances(seat)
            offered = chances > 0
            if age is not None:
                offered &= indices == history.index(age, indices % history.seats)
            elders = tuple(self._elder_at[index] for index in indices[offered].tolist())
            self._last_candidates = {key: _Candidates(elders, chances[offered].cumsum())}
        return self._last_candidates[key]
