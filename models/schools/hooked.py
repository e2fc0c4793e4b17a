"""The school for learners with a `pick_teacher` or a `speak` of their own, which it calls."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.learner import Community, Learner, Teacher
from iterlearn.base import limits
from iterlearn.base.arrays import Array, pick
from iterlearn.base.errors import InputError, brief
from iterlearn.models.schools.base import School
from iterlearn.models.simulation import Simulation
from iterlearn.models.teaching.base import Sitting
from iterlearn.models.teaching.plain import OneTeacher
from iterlearn.models.transmission import Lessons, Sources
from iterlearn.models.voice import Voice


class _Offer(NamedTuple):
    """Those who may teach a learner, with running sums of their chances."""

    elders: tuple[Learner, ...]
    sums: Array


class HookedSchool(School):
    """Keeps copies of the agents who can still be heard, as each generation left them."""

    def __init__(self, simulation: Simulation, model: Community, picks: bool) -> None:
        """`picks` says whether the learners pick their own teachers."""
        super().__init__(simulation, model)
        self._picks = picks
        self._by_age: deque[list[Learner]] = deque()
        self._at: dict[int, Learner] = {}  # by place in the past
        self._places: dict[Learner, int] = {}
        self._waiting: dict[int, int] = {}  # by row, the length of a lesson still to be heard
        self._assigned: dict[int, Counter[Learner]] = {}
        self._offered: tuple[object, _Offer] | None = None  # the latest, and whom it suits
        self._chosen: dict[tuple[int, int], Array] | None = None  # for this lesson, by teacher
        self._talking = False  # in conversation, a grammar is chosen for each item

    def remember(self, learners: Sequence[Learner]) -> None:
        store = self._model.store.copy()
        self._by_age.appendleft([learner._as_elder(store) for learner in learners])
        for gone in self._by_age.pop() if len(self._by_age) > self._simulation.spec.depth else ():
            del self._places[gone]

    def open(self) -> None:
        state = self._simulation.state
        places = state.past.place(0, state.everyone).tolist()
        for place, elder in zip(places, self._by_age[0], strict=True):
            self._at[place], self._places[elder] = elder, place
        self._waiting, self._assigned, self._offered = {}, {}, None
        super().open()

    def _prepare(self, sitting: Sitting, rows: Array, items: int) -> None:
        if not self._simulation.now.teaching.is_spoken(sitting):
            super()._prepare(sitting, rows, items)
            return
        self._waiting |= dict.fromkeys(rows.tolist(), items)
        self._teachers |= {row: [] for row in rows.tolist()}
        if not self._picks:
            sources = self._simulation.now.teaching.assign(sitting, rows, items, self._model.rng)
            columns = (column.tolist() for column in np.broadcast_arrays(*sources))
            for pupil, place, count in zip(*columns, strict=True):
                self._assigned.setdefault(pupil, Counter())[self._at[place]] += count

    def lesson_for(self, learner: Learner) -> Array | None:
        row = learner._row
        if (items := self._waiting.pop(row, None)) is None:
            return super().lesson_for(learner)
        heard = self._picked(learner, items) if self._picks else self._assigned[row]
        self._chosen = {} if self._simulation.now.teaching.voice.redraw == "lesson" else None
        lesson = np.add.reduce([_spoken(elder, count) for elder, count in heard.items()])
        self._chosen = None
        places = np.array([self._places[elder] for elder in heard])
        sources = Sources(np.full(len(places), row), places, np.array(list(heard.values())))
        self._simulation.state.lessons.append(Lessons(np.array([row]), lesson[None], sources))
        given: Counter[tuple[int, int]] = Counter()
        for elder, count in heard.items():
            given[elder.generation, elder._row] += count
        labels = self._simulation.now.network.labels
        self._teachers[row] = [Teacher(t, labels[s], n) for (t, s), n in sorted(given.items())]
        return np.asarray(lesson)

    def remarks(self, learners: Sequence[Learner], rows: Array) -> Array:
        self._talking = True
        try:
            return np.array([_spoken(learners[row], 1) for row in rows.tolist()])
        finally:
            self._talking = False

    def _voice(self) -> Voice:
        return replace(super()._voice(), redraw="lesson") if self._talking else super()._voice()

    def _speaker(self, learner: Learner) -> Adults:
        """One who stayed on is several elders, but chooses one grammar for a lesson."""
        speaker = super()._speaker(learner)
        if self._chosen is not None:
            teacher = learner.generation, learner._row
            speaker.grammar = self._chosen.setdefault(teacher, speaker.grammar)
        return speaker

    def draw_teacher(self, learner: Learner, elders: Sequence[Learner]) -> Learner:
        rng = self._model.rng
        if self._offered and elders is (offer := self._offered[1]).elders:
            place = int(offer.sums.searchsorted(rng.random() * offer.sums[-1], "right"))
            return offer.elders[place]
        offer = self._offer(learner._row, None)
        chance = dict(zip(offer.elders, np.diff(offer.sums, prepend=0).tolist(), strict=True))
        weights = np.array([chance.get(elder, 0.0) for elder in elders])
        if not weights.any():
            raise InputError("`pick_teacher` was given none of the elders who may teach this seat.")
        return elders[int(pick(weights, rng))]

    def _picked(self, learner: Learner, items: int) -> Counter[Learner]:
        teaching, past = self._simulation.now.teaching, self._simulation.state.past
        ages = past.ages(teaching.teachers.depth)
        age = int(self._model.rng.integers(ages)) if teaching.teachers.cohort else None
        elders = self._offer(learner._row, age).elders
        if isinstance(teaching, OneTeacher):
            return Counter({self._checked(learner, elders): items})
        cure = "`pick_teacher` is asked for each one. Shorten the lessons."
        limits.within(items, limits.ITEMS_ONE_BY_ONE, "items in a lesson", cure, "teaching.items")
        return Counter(self._checked(learner, elders) for _ in range(items))

    def _checked(self, learner: Learner, elders: Sequence[Learner]) -> Learner:
        teacher = learner.pick_teacher(elders)
        if not isinstance(teacher, Learner) or teacher not in self._places:
            raise InputError(
                f"{type(learner).__name__}.pick_teacher returned {brief(teacher)}. "
                "Return one of the `elders` that it is given."
            )
        return teacher

    def _offer(self, seat: int, age: int | None) -> _Offer:
        """The elders of a seat, of one age if that is given."""
        teaching, state = self._simulation.now.teaching, self._simulation.state
        same_for_all = teaching.teachers.network.arcs is None and not teaching.teachers.parent
        suits = (None if same_for_all else seat, age)
        if not self._offered or self._offered[0] != suits:
            assert state.sitting is not None
            places, chances = teaching.chances(state.sitting, seat)
            offered = chances > 0
            if age is not None:
                offered &= places == state.past.place(age, places % state.past.seats)
            elders = tuple(self._at[place] for place in places[offered].tolist())
            self._offered = suits, _Offer(elders, chances[offered].cumsum())
        return self._offered[1]


def _spoken(elder: Learner, items: int) -> Array:
    lesson = np.asarray(elder.speak(items))
    if not lesson.ndim:
        raise InputError(
            f"{type(elder).__name__}.speak returned {brief(lesson.item())}. "
            "Return a lesson, as `super().speak(items)` does."
        )
    return lesson
